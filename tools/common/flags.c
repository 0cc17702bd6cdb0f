/* The flags that the programs share. */
#include "flags.h"

#include "console.h"
#include "fail.h"
#include "path.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

qog_shared_flags qog_flags;

const qog_option qog_socket_flag[] = {
    {"socket", 0, QOG_OPTION_TEXT, &qog_flags.socket, "PATH",
     "the server's socket (default: $QOG_SOCKET, else in your runtime folder)"},
    {0}};

const qog_option qog_json_flag[] = {
    {"json", 0, QOG_OPTION_FLAG, &qog_flags.json, NULL, "report in JSON"}, {0}};

#define CHANGE_FLAGS                                                                               \
    {"set", 0, QOG_OPTION_LIST, &qog_flags.settings, "KEY=VALUE", "a parameter; may be repeated"}, \
    {                                                                                              \
        "data", 0, QOG_OPTION_LIST, &qog_flags.data, "KEY=FILE[:COLUMN,...]",                      \
            "a table, from CSV, TSV, .npy or a graph file; may be repeated"                        \
    }

const qog_option qog_change_flags[] = {CHANGE_FLAGS, {0}};

const qog_option qog_input_flags[] = {
    {"format", 0, QOG_OPTION_TEXT, &qog_flags.format, "F",
     "the input's format (default: told from content and extension)"},
    {"problem", 0, QOG_OPTION_TEXT, &qog_flags.problem, "P",
     "a built-in problem; the input, if any, is its first table"},
    {"instance", 0, QOG_OPTION_COUNT, &qog_flags.instance, "K",
     "which instance of a file that holds several, from 1"},
    {"maximize", 0, QOG_OPTION_FLAG, &qog_flags.maximize, NULL, "maximise the objective"},
    CHANGE_FLAGS,
    {0}};

qog_input_options qog_flags_input(const char *path) {
    return (qog_input_options){.size = sizeof(qog_input_options),
                               .path = path,
                               .format = qog_flags.format,
                               .problem = qog_flags.problem,
                               .instance = qog_flags.instance,
                               .maximize = qog_flags.maximize,
                               .settings = qog_flags.settings.words,
                               .data = qog_flags.data.words,
                               .listener = &qog_console_listener};
}

qog_status qog_flags_connect(qog_start start, const char *const *arguments, qog_server **server) {
    qog_connect_options options = {
        .size = sizeof options, .socket = qog_flags.socket, .start = start, .arguments = arguments};
    QOG_TRY(qog_server_connect(&options, server));
    if (start == QOG_START_SHARED && qog_server_started(*server))
        qog_console_note(QOG_NOTICE, "started a server; 'qogctl stop' ends it");
    return QOG_OK;
}

void qog_flags_explain_input(void) {
    puts("\nFormats (any may be gzipped; - is standard input):");
    for (size_t k = 0; qog_format_at(k); k++) {
        if (qog_format_at(k)->reads)
            printf("  %-10s%s\n", qog_format_at(k)->name, qog_format_at(k)->summary);
    }
    puts("\n'qogctl problems' lists the built-in problems.");
}

static void check_not_input(const char *path, const char *input) {
    if (qog_paths_collide(path, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
        qog_console_fail(QOG_INVALID, "%s is an input, and would be lost; write to another file",
                         path);
}

/* Any colon in KEY=FILE:COLUMN,... may be the one that ends the file's name. */
static void check_not_data(const char *path, const char *pair) {
    char file[PATH_MAX];
    const char *sign = strchr(pair, '=');
    snprintf(file, sizeof file, "%s", sign ? sign + 1 : "");
    for (char *colon; access(file, F_OK) != 0 && (colon = strrchr(file, ':'));)
        *colon = '\0';
    check_not_input(path, file);
}

void qog_flags_check_output(const char *path, const char *input) {
    char copy[PATH_MAX];
    struct stat found;
    snprintf(copy, sizeof copy, "%s", path);
    bool exists = stat(path, &found) == 0;
    if (strcmp(path, "-") == 0 && qog_flags.json)
        qog_console_fail(QOG_INVALID, "the file - and --json both take standard output; give one");
    if (strcmp(path, "-") == 0)
        return;
    if (exists && input)
        check_not_input(path, input);
    for (size_t k = 0; exists && k < qog_flags.data.count; k++)
        check_not_data(path, qog_flags.data.words[k]);
    if (exists && S_ISDIR(found.st_mode))
        errno = EISDIR;
    else if (*path && access(exists ? path : dirname(copy), W_OK) == 0)
        return;
    qog_console_fail(QOG_INVALID, "cannot write %s: %s; check the path", path, strerror(errno));
}

bool qog_path_ends_with(const char *path, const char *end) {
    size_t length = strlen(path);
    return length >= strlen(end) && strcasecmp(path + length - strlen(end), end) == 0;
}
