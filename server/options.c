/* qogd's command line. */
#include "options.h"

#include "fail.h"
#include "number.h"

#include <stddef.h>
#include <string.h>

typedef qog_status reader(const char *flag, const char *value, void *field);

static qog_status read_switch(const char *flag, const char *value, void *field) {
    if (value)
        return QOG_FAIL(QOG_INVALID, "%s takes no value; leave out '=%s'", flag, value);
    *(bool *)field = true;
    return QOG_OK;
}

static qog_status read_text(const char *flag, const char *value, void *field) {
    if (!*value)
        return QOG_FAIL(QOG_INVALID, "the value of %s is empty; give one", flag);
    *(const char **)field = value;
    return QOG_OK;
}

static qog_status read_backend(const char *flag, const char *value, void *field) {
    static const char *const names[] = {"auto", "cuda", "opencl", "cpu"};
    for (size_t k = 0; k < QOG_COUNT(names); k++)
        if (strcmp(value, names[k]) == 0)
            return read_text(flag, value, field);
    return QOG_FAIL(QOG_INVALID, "'%s' is not a back end; give %s auto, cuda, opencl or cpu", value,
                    flag);
}

static qog_status read_size(const char *flag, const char *value, void *field) {
    if (!qog_size_parse(value, field))
        return QOG_FAIL(QOG_INVALID, "'%s' is not a size; give %s one such as 512M or 20GB", value,
                        flag);
    return QOG_OK;
}

static qog_status read_seconds(const char *flag, const char *value, void *field) {
    qog_number number;
    if (!qog_number_parse(value, &number) || number.value < 0)
        return QOG_FAIL(QOG_INVALID, "'%s' is not a time; give %s a number of seconds", value,
                        flag);
    *(double *)field = number.value;
    return QOG_OK;
}

#define FIELD(name) offsetof(qog_daemon_options, name)

static const struct flag {
    const char *name, *value; /* NULL for a switch */
    reader *read;
    size_t field;
    const char *help; /* NULL for those that only libqog gives */
} flags[] = {
    {"--socket", "PATH", read_text, FIELD(socket),
     "where to listen (default: $QOG_SOCKET, else in your runtime folder)"},
    {"--backend", "auto|cuda|opencl|cpu", read_backend, FIELD(backend),
     "what builds the views (default: cuda if there is a GPU for it, else cpu)"},
    {"--device", "N|UUID", read_text, FIELD(device), "which GPU (default: the first)"},
    {"--memory-limit", "SIZE", read_size, FIELD(memory_limit),
     "such as 512M or 20GB (default: half of the device's free memory)"},
    {"--host-limit", "SIZE", read_size, FIELD(host_limit),
     "for models and their tables (default: half of the host's free memory)"},
    {"--work-limit", "SECONDS", read_seconds, FIELD(work_limit),
     "refuse work estimated to take longer; 0 for no limit (default: 60)"},
    {"--state-dir", "DIR", read_text, FIELD(state_dir),
     "keep models there over restarts; auto is in your state folder (default: none)"},
    {"--allow-group", "GROUP", read_text, FIELD(allow_group),
     "let the group's members use this server too"},
    {"--help", NULL, read_switch, FIELD(help), "show this help"},
    {"--version", NULL, read_switch, FIELD(version), "show the version"},
    {"-h", NULL, read_switch, FIELD(help), NULL},
    {"--private", NULL, read_switch, FIELD(is_private), NULL},
    {"--joinable", NULL, read_switch, FIELD(joinable), NULL},
    {"--detach", NULL, read_switch, FIELD(detach), NULL},
};

static const struct flag *find_flag(const char *argument) {
    size_t length = strcspn(argument, "=");
    for (size_t k = 0; k < QOG_COUNT(flags); k++)
        if (strlen(flags[k].name) == length && strncmp(flags[k].name, argument, length) == 0)
            return &flags[k];
    return NULL;
}

/* A server that a client starts keeps state unless it is told not to; a private one never does. */
static qog_status settle_state(qog_daemon_options *options) {
    options->is_private |= options->joinable;
    if (!options->state_dir && options->detach)
        options->state_dir = "auto";
    if (options->state_dir && strcmp(options->state_dir, "none") == 0)
        options->state_dir = NULL;
    if (options->is_private && (options->state_dir || options->allow_group))
        return QOG_FAIL(QOG_INVALID,
                        "a private server keeps no state and lets nobody in; leave out "
                        "--state-dir and --allow-group, or start a shared one");
    return QOG_OK;
}

qog_status qog_daemon_options_parse(int count, char **arguments, qog_daemon_options *options) {
    *options = (qog_daemon_options){.work_limit = 60};
    for (int k = 1; k < count; k++) {
        const struct flag *flag = find_flag(arguments[k]);
        if (!flag)
            return QOG_FAIL(QOG_INVALID, "'%s' is not one of qogd's flags; see `qogd --help`",
                            arguments[k]);
        const char *equals = strchr(arguments[k], '=');
        if (flag->value && !equals && k + 1 == count)
            return QOG_FAIL(QOG_INVALID, "%s lacks its value; write %s %s", flag->name, flag->name,
                            flag->value);
        const char *value = equals ? equals + 1 : flag->value ? arguments[++k] : NULL;
        QOG_TRY(flag->read(flag->name, value, (char *)options + flag->field));
    }
    return settle_state(options);
}

void qog_daemon_options_help(FILE *out) {
    fputs("Usage: qogd [options]\n"
          "Build QUBO matrices, and share them with solver processes with no copy.\n"
          "It stays in the foreground; `qogctl start` runs it in the background.\n\nOptions:\n",
          out);
    for (const struct flag *flag = flags; flag < flags + QOG_COUNT(flags); flag++)
        if (flag->help)
            fprintf(out, "  %s %-*s  %s\n", flag->name, 23 - (int)strlen(flag->name),
                    flag->value ? flag->value : "", flag->help);
}
