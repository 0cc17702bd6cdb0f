/* The verbs about the server as a whole: start, stop, status, devices and watch. */
#include "number.h"
#include "overview.h"
#include "summary.h"
#include "verbs.h"

#include <inttypes.h>
#include <signal.h>

static void print_text_line(const char *word, const char *text) {
    qog_console_pad(stdout, word, QOG_REPORT_COLUMN);
    qog_console_write(stdout, text);
    putchar('\n');
}

static void print_status(const qog_server_info *info) {
    qog_report_line("server", "qogd %s, pid %" PRId64, info->version, info->pid);
    print_text_line("socket", info->socket);
    qog_report_line("backend", "%s, on %s", info->backend, info->device);
    if (*info->reason)
        print_text_line("no GPU", info->reason);
    qog_report_line("memory", "%s of %s", qog_size_format((double)info->bytes_used).text,
                    qog_size_format((double)info->bytes_limit).text);
    qog_report_line("models", "%" PRId64, info->models);
    qog_report_line("views", "%" PRId64, info->views);
    qog_report_line("leases", "%" PRId64, info->leases);
    print_text_line("state", *info->state_dir ? info->state_dir : "not kept");
    for (size_t k = 0; k < info->warning_count; k++)
        print_text_line(k ? "" : "warnings", info->warnings[k]);
}

static qog_status run_status(qog_call *call) {
    qog_server_info *info;
    QOG_TRY(qog_server_status(call->server, &info));
    if (qog_flags.json)
        qog_overview_write_server(&(qog_json){.stream = stdout}, info);
    else
        print_status(info);
    qog_free(info);
    return QOG_OK;
}

const qog_verb qog_verb_status = {{"qogctl status", "",
                                   "Show the server's device, its memory, and how much it holds.",
                                   .tables = {qog_socket_flag, qog_json_flag}},
                                  QOG_NEEDS_SERVER,
                                  run_status};

/* qogd checks these itself. */
static const char *server_values[7];
static const qog_option server_flags[QOG_COUNT(server_values) + 1] = {
    {"backend", 0, QOG_OPTION_TEXT, &server_values[0], "B",
     "auto (the default), cuda, opencl or cpu"},
    {"device", 0, QOG_OPTION_TEXT, &server_values[1], "N|UUID", "which GPU (default: the first)"},
    {"memory-limit", 0, QOG_OPTION_TEXT, &server_values[2], "SIZE",
     "for all views, such as 8G (default: half of the device's free memory)"},
    {"host-limit", 0, QOG_OPTION_TEXT, &server_values[3], "SIZE",
     "for models and their tables (default: half of the host's free memory)"},
    {"work-limit", 0, QOG_OPTION_TEXT, &server_values[4], "SECONDS",
     "refuse work estimated to take longer; 0 for no limit (default: 60)"},
    {"state-dir", 0, QOG_OPTION_TEXT, &server_values[5], "DIR",
     "where models outlive the server; none keeps nothing (default: your state folder)"},
    {"allow-group", 0, QOG_OPTION_TEXT, &server_values[6], "GROUP",
     "let the group's members use this server too"}};

static qog_status run_start(qog_call *call) {
    char names[QOG_COUNT(server_values)][24];
    const char *arguments[2 * QOG_COUNT(server_values) + 1] = {NULL};
    size_t count = 0;
    for (size_t k = 0; k < QOG_COUNT(server_values); k++) {
        if (!server_values[k])
            continue;
        snprintf(names[k], sizeof names[k], "--%s", server_flags[k].name);
        arguments[count++] = names[k];
        arguments[count++] = server_values[k];
    }
    QOG_TRY(qog_flags_connect(QOG_START_SHARED, arguments, &call->server));
    if (!qog_server_started(call->server))
        qog_console_note(count ? QOG_WARNING : QOG_NOTICE, "a server is already running%s",
                         count ? ", with flags of its own; 'qogctl stop' ends it" : "");
    return run_status(call);
}

const qog_verb qog_verb_start = {{"qogctl start", "",
                                  "Start the server, and return once it answers.",
                                  .tables = {server_flags, qog_socket_flag, qog_json_flag}},
                                 QOG_NEEDS_NOTHING,
                                 run_start};

static bool force;
static const qog_option stop_flags[] = {
    {"force", 0, QOG_OPTION_FLAG, &force, NULL, "stop even while leases are held"}, {0}};

static qog_status run_stop(qog_call *call) {
    QOG_TRY(qog_server_stop(call->server, force));
    if (qog_flags.json)
        puts("{\"stopped\": true}");
    else
        qog_console_note(QOG_NOTICE, "the server has stopped");
    return QOG_OK;
}

const qog_verb qog_verb_stop = {{"qogctl stop", "", "Stop the server, unless a solver is using it.",
                                 .tables = {stop_flags, qog_socket_flag, qog_json_flag}},
                                QOG_NEEDS_SERVER,
                                run_stop};

static void write_device(qog_json *json, const qog_device *device) {
    char capability[24];
    snprintf(capability, sizeof capability, "%d.%d", device->major, device->minor);
    qog_json_open_object(json, NULL);
    qog_json_string(json, "backend", device->backend);
    qog_json_whole(json, "index", device->index);
    qog_json_string(json, "name", device->name);
    qog_json_string(json, "uuid", *device->uuid ? device->uuid : NULL);
    qog_json_whole(json, "bytes", device->bytes);
    qog_json_string(json, "capability", device->major ? capability : NULL);
    qog_json_close_object(json);
}

static void print_device(const qog_device *device) {
    printf("%-7s%-3d%s, %s", device->backend, device->index, device->name,
           qog_size_format((double)device->bytes).text);
    if (device->major)
        printf(", compute capability %d.%d", device->major, device->minor);
    if (*device->uuid)
        printf(", %s", device->uuid);
    putchar('\n');
}

static qog_status run_devices(qog_call *call) {
    (void)call;
    qog_device_list *list;
    QOG_TRY(qog_device_list_read(&list));
    qog_json json = {.stream = stdout};
    if (qog_flags.json)
        qog_json_open_array(&json, NULL);
    for (size_t k = 0; k < list->count; k++) {
        if (qog_flags.json)
            write_device(&json, list->devices[k]);
        else
            print_device(list->devices[k]);
    }
    if (qog_flags.json)
        qog_json_close_array(&json);
    if (*list->reason)
        qog_console_note(QOG_NOTICE, "no CUDA GPU: %s", list->reason);
    qog_free(list);
    return QOG_OK;
}

const qog_verb qog_verb_devices = {{"qogctl devices", "",
                                    "List the devices that a server could use.",
                                    .tables = {qog_socket_flag, qog_json_flag}},
                                   QOG_NEEDS_NOTHING,
                                   run_devices};

static int64_t most_events = INT64_MAX;
static const qog_option watch_flags[] = {
    {"count", 0, QOG_OPTION_COUNT, &most_events, "N", "end after this many events"}, {0}};

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    (void)number;
    interrupted = 1;
}

static void write_event(const qog_event *event) {
    qog_json json = {.stream = stdout};
    qog_json_open_object(&json, NULL);
    qog_json_string(&json, "kind",
                    event->kind == QOG_EVENT_VERSION ? "version"
                    : event->kind == QOG_EVENT_DROP  ? "drop"
                                                     : "solution");
    qog_json_string(&json, "name", event->name);
    qog_json_whole(&json, "version", event->version);
    if (event->kind == QOG_EVENT_SOLUTION) {
        qog_json_number(&json, "energy", &event->energy);
        qog_json_number(&json, "objective", &event->objective);
        qog_json_bool(&json, "feasible", event->feasible);
    }
    qog_json_close_object(&json);
}

static void print_event(const qog_event *event) {
    qog_report_version(stdout, event->name, event->version);
    if (event->kind == QOG_EVENT_SOLUTION)
        printf(": new best, objective %s, energy %s, %s\n", event->objective.text,
               event->energy.text, event->feasible ? "feasible" : "infeasible");
    else
        puts(event->kind == QOG_EVENT_DROP ? ": dropped" : ": new version");
}

static qog_status run_watch(qog_call *call) {
    struct sigaction action = {.sa_handler = interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    QOG_TRY(
        qog_server_watch(call->server, call->operands->count ? call->operands->words[0] : NULL));
    qog_console_note(QOG_NOTICE, "watching; Ctrl-C ends it");
    /* The wait is bounded, since a signal may come just before it. */
    for (int64_t seen = 0; seen < most_events && !interrupted && fflush(stdout) == 0;) {
        qog_event *event;
        QOG_TRY(qog_server_next_event(call->server, 1, &event));
        if (event->kind >= QOG_EVENT_VERSION && event->kind <= QOG_EVENT_DROP) {
            (qog_flags.json ? write_event : print_event)(event);
            seen++;
        }
        qog_free(event);
    }
    return QOG_OK;
}

const qog_verb qog_verb_watch = {{"qogctl watch", "[NAME]",
                                  "Announce new versions and better solutions as they come.\nWith "
                                  "--json, each is an object on a line of its own.",
                                  .most = 1,
                                  .tables = {watch_flags, qog_socket_flag, qog_json_flag}},
                                 QOG_NEEDS_SERVER,
                                 run_watch};
