/* qogctl: finds the verb, opens what it needs, and runs it. */
#include "verbs.h"

#include <stdint.h>
#include <string.h>

static const qog_verb *const verbs[] = {
    &qog_verb_start, &qog_verb_stop,    &qog_verb_status, &qog_verb_devices, &qog_verb_build,
    &qog_verb_load,  &qog_verb_list,    &qog_verb_show,   &qog_verb_set,     &qog_verb_drop,
    &qog_verb_eval,  &qog_verb_submit,  &qog_verb_best,   &qog_verb_watch,   &qog_verb_export,
    &qog_verb_plot,  &qog_verb_problems};

static const char *word_of(const qog_verb *verb) {
    return strchr(verb->command.name, ' ') + 1;
}

static void list_verbs(void) {
    puts("\nVerbs:");
    for (size_t k = 0; k < QOG_COUNT(verbs); k++) {
        const char *about = verbs[k]->command.about;
        printf("  %-10s%.*s\n", word_of(verbs[k]), (int)strcspn(about, "\n"), about);
    }
    puts("\n'qogctl VERB --help' explains one.\n\n"
         "Exit status: 0 done, 1 failed, 2 wrong usage or input, 3 no server, 4 no such model,\n"
         "5 over a limit or unsupported.");
}

static const qog_command program = {
    .name = "qogctl",
    .operands = "VERB ...",
    .about = "Control the QoG server, which builds QUBO matrices and shares them with solvers.",
    .most = SIZE_MAX,
    .tables = {qog_socket_flag, qog_json_flag},
    .more_help = list_verbs};

/* The place of the verb among the arguments, after any flags that every verb has. */
static int find_verb(int argc, char **argv) {
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += strcmp(argv[at], "--socket") == 0 ? 2 : 1;
    return at < argc ? at : argc;
}

static qog_status run(const qog_verb *verb, int argc, char **argv) {
    qog_call call = {.operands = qog_command_parse(&verb->command, argc, argv)};
    qog_status status = QOG_OK;
    if (verb->need != QOG_NEEDS_NOTHING)
        status = qog_flags_connect(QOG_START_NEVER, NULL, &call.server);
    if (status == QOG_OK && verb->need == QOG_NEEDS_MODEL)
        status = qog_model_open(call.server, call.operands->words[0], &call.model);
    if (status == QOG_OK)
        status = verb->run(&call);
    status = (qog_status)qog_console_finish(status); /* closing could replace the message */
    qog_model_close(call.model);
    qog_server_close(call.server);
    return status;
}

int main(int argc, char **argv) {
    int at = find_verb(argc, argv);
    qog_command_parse(&program, at, argv);
    if (at == argc)
        qog_console_fail(QOG_INVALID, "a verb is missing; see 'qogctl --help'");
    bool help = strcmp(argv[at], "help") == 0;
    if (help && ++at == argc)
        qog_command_help(&program);
    for (size_t k = 0; k < QOG_COUNT(verbs); k++) {
        if (strcmp(argv[at], word_of(verbs[k])) != 0)
            continue;
        if (help)
            qog_command_help(&verbs[k]->command);
        return (int)run(verbs[k], argc - at, argv + at);
    }
    qog_console_fail(QOG_INVALID, "there is no verb '%s'; see 'qogctl --help'", argv[at]);
}
