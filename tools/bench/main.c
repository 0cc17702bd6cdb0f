/* qog-bench: runs the chosen cases against a private server. */
#include "bench.h"

#include "console.h"
#include "flags.h"
#include "json.h"

#include <fnmatch.h>
#include <string.h>

enum { GPU_BITS = 30000, CPU_BITS = 10000, MOST_BITS = 1000000 };

static const bench_case no_cases[1];

/* A suite may have several rows, of which the first has the summary. That of one with no cases says
 * how to build it. */
static const struct suite {
    const char *name, *summary;
    const bench_case *cases;
} suites[] = {
    {"build", "writing matrices, against a plain fill of the same bytes", build_cases},
    {"handoff", "mapping a built view, against a bare mapping; host memory", handoff_cases},
    {"solve", "the solvers' exactness and speed, and their answers to public instances",
     solve_cases},
    {"solve", NULL, exactness_cases},
    {"solve", NULL, rival_cases},
    {"solve", NULL, sweep_cases},
    {"tours", "the ant colony's answers to TSPLIB's instances, and its speed", tour_cases},
#ifdef QOG_HAVE_CLUSTER
    {"cluster", "clustering, against its bare linear algebra and against the CPU", cluster_cases},
#else
    {"cluster",
     "not built; install libopenblas-dev and liblapacke-dev, and build with "
     "-DQOG_CLUSTER=ON",
     no_cases},
#endif
    {"soak", "killed clients and servers, crowds and long runs: nothing is lost or leaked",
     soak_cases},
};

static bench context = {.backend = "auto", .plain = &cpu_baseline, .shrink = 1, .runs = 15};
static bench versus;
static bool list_only;

static const qog_option options[] = {
    {"backend", 0, QOG_OPTION_TEXT, &context.backend, "B",
     "auto (the default), cuda, opencl or cpu"},
    {"device", 0, QOG_OPTION_TEXT, &context.device, "N|UUID", "which GPU (default: the first)"},
    {"versus", 0, QOG_OPTION_TEXT, &versus.backend, "B",
     "time dense builds against this back end, instead of a fill"},
    {"runs", 0, QOG_OPTION_COUNT, &context.runs, "N",
     "the most timed runs for a median (default: 15)"},
    {"bits", 0, QOG_OPTION_COUNT, &context.dense_bits, "N",
     "of dense cases (default: 30000 on a GPU, 10000 on the CPU)"},
    {"shrink", 0, QOG_OPTION_COUNT, &context.shrink, "K", "divide each case's bits or time by K"},
    {"seed", 0, QOG_OPTION_WHOLE, &context.seed, "N", "of the searches (default: 0)"},
    {"list", 0, QOG_OPTION_FLAG, &list_only, NULL, "name the chosen cases, and run none"},
    {0},
};

static void explain_suites(void) {
    printf("\nSuites (all of them, if none is named):\n");
    for (size_t at = 0; at < QOG_COUNT(suites); at++)
        if (suites[at].summary)
            printf("  %-9s %s\n", suites[at].name, suites[at].summary);
    printf("\nSUITE/CASE runs one case, and may be a pattern: 'build/qap-*'.\n");
}

static const qog_command command = {
    .name = "qog-bench",
    .operands = "[SUITE[/CASE]...]",
    .about = "Check and then time QoG on this machine, beside plain ways of doing the same work.",
    .most = SIZE_MAX,
    .tables = {options, qog_json_flag},
    .more_help = explain_suites,
};

static bool names_suite(const char *word, const struct suite *suite) {
    size_t length = strlen(suite->name);
    return strncmp(word, suite->name, length) == 0 && (!word[length] || word[length] == '/');
}

static bool matches(const char *word, const struct suite *suite, const bench_case *item) {
    const char *slash = strchr(word, '/');
    return names_suite(word, suite) && (!slash || fnmatch(slash + 1, item->name, 0) == 0);
}

static qog_status check_word(const char *word) {
    for (const struct suite *suite = suites; suite < suites + QOG_COUNT(suites); suite++) {
        if (suite->cases == no_cases && names_suite(word, suite))
            return QOG_FAIL(QOG_LIMIT, "the suite %s is %s", suite->name, suite->summary);
        for (const bench_case *item = suite->cases; item->name; item++)
            if (matches(word, suite, item))
                return QOG_OK;
    }
    return QOG_FAIL(QOG_INVALID, "there is no suite or case '%s'; --list names them all", word);
}

static bool is_chosen(const qog_words *words, const struct suite *suite, const bench_case *item) {
    for (size_t at = 0; at < words->count; at++)
        if (matches(words->words[at], suite, item))
            return true;
    return words->count == 0;
}

/* A view says which GPU the server has, and mapping it gives this process its context there. */
static qog_status join_device(const baseline *plain) {
    qog_recipe *recipe;
    qog_model *model;
    qog_view *view;
    QOG_TRY(qog_recipe_create("binary x\nminimize x\n", NULL, &recipe));
    qog_status status = qog_model_build(context.server, recipe, NULL, NULL, &model, &view);
    qog_recipe_free(recipe);
    QOG_TRY(status);
    status = plain->select(qog_view_describe(view));
    qog_view_release(view);
    qog_model_close(model);
    return status;
}

static qog_status start_versus(void) {
    versus.device = strcmp(versus.backend, "cpu") == 0 ? NULL : context.device;
    context.versus = &versus;
    if (context.dense_bits == 0 && strcmp(versus.backend, "cuda") == 0)
        context.dense_bits = GPU_BITS;
    return bench_start_server(&versus, &versus.server);
}

static qog_status start(void) {
    qog_server_info *info;
    if (versus.backend)
        QOG_TRY(start_versus());
    QOG_TRY(bench_start_server(&context, &context.server));
    QOG_TRY(qog_server_status(context.server, &info));
    context.threads = info->threads;
    context.copied = strcmp(info->backend, "opencl") == 0;
#ifdef QOG_HAVE_CUDA
    if (strcmp(info->backend, "cuda") == 0)
        context.plain = &cuda_baseline;
#endif
    if (context.dense_bits == 0)
        context.dense_bits = context.plain == &cpu_baseline ? CPU_BITS : GPU_BITS;
    if (info->reason[0])
        qog_console_note(QOG_NOTICE, "running on the CPU: %s", info->reason);
    qog_status status = join_device(context.plain);
    if (status == QOG_OK)
        report_begin(&context, info, qog_flags.json);
    qog_free(info);
    return status;
}

static void list_case(qog_json *json, const struct suite *suite, const bench_case *item) {
    if (!qog_flags.json) {
        printf("%s/%s\n", suite->name, item->name);
        return;
    }
    qog_json_open_object(json, NULL);
    qog_json_string(json, "suite", suite->name);
    qog_json_string(json, "name", item->name);
    qog_json_close_object(json);
}

static void list_chosen(const qog_words *words) {
    qog_json json = {.stream = stdout};
    if (qog_flags.json)
        qog_json_open_array(&json, NULL);
    for (const struct suite *suite = suites; suite < suites + QOG_COUNT(suites); suite++)
        for (const bench_case *item = suite->cases; item->name; item++)
            if (is_chosen(words, suite, item))
                list_case(&json, suite, item);
    if (qog_flags.json)
        qog_json_close_array(&json);
}

/* A case that fails does not stop the others. */
static qog_status run_chosen(const qog_words *words) {
    int failed = 0;
    for (const struct suite *suite = suites; suite < suites + QOG_COUNT(suites); suite++) {
        for (const bench_case *item = suite->cases; item->name; item++) {
            if (!is_chosen(words, suite, item))
                continue;
            report_case_begin(suite->name, item->name);
            qog_status status = run_case(&context, item);
            report_case_end(status);
            failed += status != QOG_OK;
        }
    }
    report_end();
    return failed ? QOG_FAIL(QOG_FAILED, "%d of the cases failed; the report says why", failed)
                  : QOG_OK;
}

int main(int argc, char **argv) {
    soak_play_peer(argc, argv);
    const qog_words *words = qog_command_parse(&command, argc, argv);
    for (size_t at = 0; at < words->count; at++) {
        qog_status status = check_word(words->words[at]);
        if (status != QOG_OK)
            qog_console_exit(status);
    }
    if (list_only) {
        list_chosen(words);
        qog_console_exit(QOG_OK);
    }
    if (context.dense_bits > MOST_BITS)
        qog_console_fail(QOG_LIMIT, "--bits is too large; give at most %d", MOST_BITS);
    qog_status status = start();
    if (status == QOG_OK)
        status = run_chosen(words);
    if (context.server)
        qog_server_close(context.server);
    if (versus.server)
        qog_server_close(versus.server);
    bench_clean_up();
    return qog_console_finish(status);
}
