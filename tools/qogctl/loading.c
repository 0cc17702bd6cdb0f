/* The verbs that make a model's next version: build, load and set; and problems. */
#include "clock.h"
#include "number.h"
#include "overview.h"
#include "summary.h"
#include "verbs.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

static struct {
    const char *name, *layout, *dtype, *rows, *shard;
    bool round, protect;
} flags = {.layout = "packed", .dtype = "f64"};

static const qog_option name_flag[] = {{"name", 0, QOG_OPTION_TEXT, &flags.name, "NAME",
                                        "the model's name (default: the file's stem)"},
                                       {0}};

static const qog_option view_flags[] = {
    {"layout", 0, QOG_OPTION_TEXT, &flags.layout, "L",
     "packed (the default), upper, symmetric or csr"},
    {"dtype", 0, QOG_OPTION_TEXT, &flags.dtype, "T",
     "f64 (the default), f32, f16, i64, i32, i16, i8 or auto"},
    {"round", 0, QOG_OPTION_FLAG, &flags.round, NULL,
     "round cells that the type cannot hold exactly"},
    {"protect", 0, QOG_OPTION_FLAG, &flags.protect, NULL, "share GPU memory read-only"},
    {"rows", 0, QOG_OPTION_TEXT, &flags.rows, "FROM:TO",
     "build only these rows, from 0 and without TO"},
    {"shard", 0, QOG_OPTION_TEXT, &flags.shard, "I/K",
     "build only shard I, from 0, of K of about the same size"},
    {0}};

/* What a build made, and how long each step took. */
typedef struct built {
    qog_geometry geometry;
    qog_timing timing;
    double read_seconds, handoff_seconds;
} built;

static void write_built(qog_json *json, const built *view) {
    qog_json_string(json, "layout", qog_layout_name(view->geometry.layout));
    qog_json_string(json, "dtype", qog_dtype_name(view->geometry.dtype));
    qog_json_whole(json, "bytes", view->geometry.bytes);
    qog_summary_write_rows(json, &view->geometry);
    qog_json_real(json, "read_seconds", view->read_seconds);
    qog_json_real(json, "build_seconds", view->timing.seconds);
    qog_json_real(json, "device_seconds", view->timing.device_seconds);
    qog_json_real(json, "compile_seconds", view->timing.compile_seconds);
    qog_json_whole(json, "compiles", view->timing.compiles);
    qog_json_real(json, "handoff_seconds", view->handoff_seconds);
}

static void print_built(const built *view) {
    const qog_timing *timing = &view->timing;
    qog_report_line("view", "%s %s%s, %s", qog_layout_name(view->geometry.layout),
                    qog_dtype_name(view->geometry.dtype), qog_summary_rows(&view->geometry).text,
                    qog_size_format((double)view->geometry.bytes).text);
    if (timing->compiles)
        qog_report_line("build", "%s, of which %s compiling kernels and %s writing",
                        qog_time_format(timing->seconds).text,
                        qog_time_format(timing->compile_seconds).text,
                        qog_time_format(timing->device_seconds).text);
    else
        qog_report_line("build", "%s", qog_time_format(timing->seconds).text);
    if (!isnan(view->handoff_seconds))
        qog_report_line("handoff", "%s", qog_time_format(view->handoff_seconds).text);
}

/* `view` is NULL when nothing was built. */
static qog_status report(qog_model *model, const built *view) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_summary_warn(summary, &qog_console_listener);
    if (qog_flags.json) {
        qog_json json = {.stream = stdout};
        qog_json_open_object(&json, NULL);
        qog_summary_write_members(&json, summary);
        if (view)
            write_built(&json, view);
        qog_json_close_object(&json);
    } else {
        qog_summary_print_head(summary);
        if (view)
            print_built(view);
    }
    qog_free(summary);
    return QOG_OK;
}

typedef struct input {
    qog_recipe *recipe; /* the caller frees it, if this succeeds */
    const char *name;
    char stem[256];
    double seconds;
} input;

/* Whoever starts a server without meaning to would not otherwise look. */
static void point_to_warnings(qog_server *server) {
    qog_server_info *info;
    if (!qog_server_started(server) || qog_server_status(server, &info) != QOG_OK)
        return;
    if (info->warning_count)
        qog_console_note(QOG_WARNING, "the state folder needs attention; 'qogctl status' says why");
    qog_free(info);
}

/* The input is read first, so that a wrong file starts no server. */
static qog_status read_and_connect(qog_call *call, input *read) {
    qog_input_options options =
        qog_flags_input(call->operands->count ? call->operands->words[0] : NULL);
    double start = qog_clock_seconds();
    QOG_TRY(qog_input_read(&options, &read->recipe));
    read->seconds = qog_clock_seconds() - start;
    qog_input_name(&options, read->stem, sizeof read->stem);
    read->name = flags.name ? flags.name : read->stem;
    qog_status status = qog_flags_connect(QOG_START_SHARED, NULL, &call->server);
    if (status == QOG_OK)
        point_to_warnings(call->server);
    else
        qog_recipe_free(read->recipe);
    return status;
}

/* What a solver waits for the built view: a request, and mapping the answer. On a GPU an untimed
 * round comes first, since that one also creates this process's context. */
static double time_handoff(qog_model *model, const qog_view_options *options, qog_sharing sharing) {
    double seconds = NAN;
    for (int rounds = sharing == QOG_SHARE_MEMFD ? 1 : 2; rounds > 0; rounds--) {
        qog_view *view;
        double start = qog_clock_seconds();
        if (qog_view_acquire(model, options, &view) != QOG_OK) {
            qog_console_note(QOG_WARNING, "the view is built, but this process cannot map it: %s",
                             qog_error_message());
            return NAN;
        }
        seconds = qog_clock_seconds() - start;
        qog_view_release(view);
    }
    return seconds;
}

/* Two whole numbers, with `mark` between them. */
static bool read_pair(const char *text, char mark, int64_t *first, int64_t *second) {
    char *end;
    errno = 0;
    *first = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != mark || !isdigit((unsigned char)end[1]))
        return false;
    *second = strtoll(end + 1, &end, 10);
    return !*end && !errno;
}

static qog_status choose_rows(qog_view_options *options, qog_range *rows) {
    if (flags.rows && flags.shard)
        return QOG_FAIL(QOG_INVALID, "--rows and --shard both choose the rows; give only one");
    if (flags.rows && !read_pair(flags.rows, ':', &rows->first, &rows->end))
        return QOG_FAIL(QOG_INVALID, "'%s' is not a range of rows; give FROM:TO, such as 0:1000",
                        flags.rows);
    options->rows = flags.rows ? rows : NULL;
    if (!flags.shard)
        return QOG_OK;
    if (!read_pair(flags.shard, '/', &options->shard, &options->shards))
        return QOG_FAIL(QOG_INVALID, "'%s' is not a shard; give I/K, such as 0/4", flags.shard);
    /* Only to check the numbers: the server, which counts the bits, makes the cut. */
    return qog_shard_rows(options->layout, 0, options->shard, options->shards, rows);
}

static qog_status run_build(qog_call *call) {
    qog_view_options options = {
        .size = sizeof options, .round = flags.round, .protect = flags.protect, .unmapped = true};
    QOG_TRY(qog_layout_parse(flags.layout, &options.layout));
    QOG_TRY(qog_dtype_parse(flags.dtype, &options.dtype));
    if (options.layout == QOG_TABLE)
        return QOG_FAIL(
            QOG_INVALID,
            "'table' is not a layout of the matrix; use packed, upper, symmetric or csr");
    qog_range rows;
    QOG_TRY(choose_rows(&options, &rows));
    input read;
    QOG_TRY(read_and_connect(call, &read));
    qog_view *view;
    qog_status status =
        qog_model_build(call->server, read.recipe, read.name, &options, &call->model, &view);
    qog_recipe_free(read.recipe);
    QOG_TRY(status);
    const qog_view_info *info = qog_view_describe(view);
    options.unmapped = false;
    built made = {*info->geometry, *info->timing, read.seconds,
                  time_handoff(call->model, &options, info->sharing)};
    qog_view_release(view);
    return report(call->model, &made);
}

const qog_verb qog_verb_build = {
    {"qogctl build", "[INPUT]",
     "Read a model and build its matrix.\nIt starts a server if none runs. Using a name again "
     "makes its next version.",
     .most = 1, .tables = {qog_input_flags, name_flag, view_flags, qog_socket_flag, qog_json_flag},
     .more_help = qog_flags_explain_input},
    QOG_NEEDS_NOTHING,
    run_build};

static qog_status run_load(qog_call *call) {
    input read;
    QOG_TRY(read_and_connect(call, &read));
    qog_status status = qog_model_load(call->server, read.recipe, read.name, &call->model);
    qog_recipe_free(read.recipe);
    return status == QOG_OK ? report(call->model, NULL) : status;
}

const qog_verb qog_verb_load = {
    {"qogctl load", "[INPUT]",
     "Read a model, and leave its views to be built when they are asked for.\nIt starts a server "
     "if none runs.",
     .most = 1, .tables = {qog_input_flags, name_flag, qog_socket_flag, qog_json_flag},
     .more_help = qog_flags_explain_input},
    QOG_NEEDS_NOTHING,
    run_load};

static qog_status run_set(qog_call *call) {
    for (size_t k = 1; k < call->operands->count; k++)
        qog_words_add(&qog_flags.settings, call->operands->words[k]);
    if (!qog_flags.settings.count && !qog_flags.data.count)
        return QOG_FAIL(QOG_INVALID,
                        "there is nothing to change; give KEY=VALUE or --data KEY=FILE");
    qog_input_options options = qog_flags_input(NULL);
    qog_recipe *changes;
    QOG_TRY(qog_input_read_changes(&options, call->model, &changes));
    qog_model *next;
    qog_status status = qog_model_set(call->model, changes, true, &next);
    qog_recipe_free(changes);
    QOG_TRY(status);
    qog_model_close(call->model);
    call->model = next;
    return report(next, NULL);
}

const qog_verb qog_verb_set = {{"qogctl set", "NAME [KEY=VALUE...]",
                                "Change parameters or tables, as the model's next "
                                "version.\nWhoever holds the old version keeps it unchanged.",
                                .least = 1, .most = SIZE_MAX,
                                .tables = {qog_change_flags, qog_socket_flag, qog_json_flag}},
                               QOG_NEEDS_MODEL,
                               run_set};

static qog_status run_problems(qog_call *call) {
    qog_json json = {.stream = stdout};
    const qog_problem *problem;
    if (call->operands->count) {
        QOG_TRY(qog_problem_find(call->operands->words[0], &problem));
        if (qog_flags.json)
            qog_overview_write_problem(&json, problem);
        else
            fputs(problem->source, stdout);
    } else if (qog_flags.json) {
        qog_overview_write_problems(&json);
    } else {
        for (size_t k = 0; (problem = qog_problem_at(k)); k++)
            printf("%-18s%s\n", problem->name, problem->summary);
    }
    return QOG_OK;
}

const qog_verb qog_verb_problems = {{"qogctl problems", "[PROBLEM]",
                                     "List the built-in problems, or print one's source to adapt.",
                                     .most = 1, .tables = {qog_socket_flag, qog_json_flag}},
                                    QOG_NEEDS_NOTHING,
                                    run_problems};
