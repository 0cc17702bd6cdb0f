/* Random small models mean what a naive evaluator says, however and wherever they are built.
 *
 * QOG_TEST_MODELS sets how many, and QOG_TEST_SEED the first one's seed. */
#include "random/landscape.h"
#include "random/meaning.h"
#include "session.h"
#include "shards.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MODELS = 2000 }; /* the slower tests take a share of them */

enum { LAYOUTS = QOG_CSR + 1, MOST_SERVERS = 3, SHOWN = 3, LISTED = 40 };

/* One puzzle, loaded on each of the test's servers. */
typedef struct attempt {
    puzzle made;
    uint64_t seed;
    qog_model *models[MOST_SERVERS];
    snapshot first, second;
    tally *done;
} attempt;

static int64_t setting(const char *name, int64_t otherwise) {
    const char *text = getenv(name);
    char *end = NULL;
    int64_t value = text ? strtoll(text, &end, 10) : otherwise;
    if (text && (end == text || *end || value < 0))
        QOG_TEST_FAIL("%s is not a whole number", name);
    return value;
}

static qog_status take(attempt *run, int server, qog_view_options options, snapshot *copy) {
    snapshot_free(copy);
    qog_status status = snapshot_acquire(run->models[server], options, copy);
    if (status != QOG_OK)
        return QOG_FAIL(status, "%s on server %d: %s", qog_layout_name(options.layout), server,
                        qog_error_message());
    return QOG_OK;
}

/* Equal cells and offsets give equal energies for every bit string. */
static qog_status compare_cells(const attempt *run, const char *what) {
    const snapshot *a = &run->first, *b = &run->second;
    /* Each path adds up its own partial products, which may be far larger than the cell. */
    double noise = run->made.decimals ? 50 * rounding_noise(a) : 0;
    if (a->geometry.bits != b->geometry.bits || !(fabs(a->offset.value - b->offset.value) <= noise))
        return QOG_FAIL(QOG_FAILED, "%s has another size or offset", what);
    for (int64_t place = 0; place < triangle_size(a->geometry.bits); place++)
        if (!(fabsl(a->cells[place] - b->cells[place]) <= noise))
            return QOG_FAIL(QOG_FAILED, "%s %s has %.17Lg at place %d of the triangle, not %.17Lg",
                            what, qog_layout_name(b->geometry.layout), b->cells[place], (int)place,
                            a->cells[place]);
    return QOG_OK;
}

/* The servers are as usual, gathering and scattering. */
static qog_status check_meaning(attempt *run) {
    QOG_TRY(take(run, 0, (qog_view_options){0}, &run->first));
    QOG_TRY(meaning_check(&run->made, run->models[0], &run->first, run->done));
    for (qog_layout layout = QOG_UPPER; layout <= QOG_CSR; layout++) {
        qog_dtype dtype = (run->seed + layout) % 2 ? QOG_AUTO : QOG_F64;
        QOG_TRY(take(run, 0, (qog_view_options){.layout = layout, .dtype = dtype}, &run->second));
        QOG_TRY(compare_cells(run, "the layout"));
    }
    qog_view_options options = {.layout = (qog_layout)(run->seed % LAYOUTS)};
    QOG_TRY(take(run, 1, options, &run->second));
    QOG_TRY(compare_cells(run, "gathered"));
    QOG_TRY(take(run, 2, options, &run->second));
    return compare_cells(run, "scattered");
}

static qog_status compare_results(attempt *run) {
    enum { SAMPLES = 4 };
    int64_t bits = run->first.geometry.bits;
    uint8_t *samples = allocate(SAMPLES * bits, 1);
    for (int64_t bit = 0; bit < SAMPLES * bits; bit++)
        samples[bit] = draw_bits(&run->made.seed) & 1;
    qog_result_list *lists[2] = {NULL, NULL};
    qog_status status = QOG_OK;
    for (int server = 0; server < 2 && status == QOG_OK; server++)
        status = qog_model_evaluate(run->models[server], samples, SAMPLES, &lists[server]);
    for (int sample = 0; sample < SAMPLES && status == QOG_OK; sample++) {
        const qog_result *a = lists[0]->results[sample], *b = lists[1]->results[sample];
        if (strcmp(a->energy.text, b->energy.text) != 0 || a->feasible != b->feasible ||
            strcmp(a->objective.text, b->objective.text) != 0)
            status = QOG_FAIL(QOG_FAILED, "one sample has energies %s and %s, objectives %s and %s",
                              a->energy.text, b->energy.text, a->objective.text, b->objective.text);
    }
    qog_free(lists[0]);
    qog_free(lists[1]);
    free(samples);
    return status;
}

/* The servers are the CPU and the target. */
static qog_status check_bytes(attempt *run) {
    qog_view_options options = {.layout = (qog_layout)(run->seed / 8 % LAYOUTS),
                                .dtype = run->seed % 3 ? QOG_F64 : QOG_AUTO};
    QOG_TRY(take(run, 0, options, &run->first));
    QOG_TRY(take(run, 1, options, &run->second));
    QOG_TRY(snapshot_compare_bytes(&run->first, &run->second));
    return compare_results(run);
}

/* The servers are as usual, gathering and scattering. */
static qog_status check_shards(attempt *run) {
    for (int server = 0; server < MOST_SERVERS; server++) {
        qog_view_options options = {.layout = (qog_layout)((run->seed + server) % LAYOUTS)};
        QOG_TRY(take(run, server, options, &run->first));
        QOG_TRY(shards_check(run->models[server], options, run->seed + server, &run->first));
    }
    return QOG_OK;
}

/* On failure, `report` says what went wrong and how to see it again. */
static qog_status try_puzzle(attempt run, const session *servers, int count,
                             qog_status (*check)(attempt *), qog_text *report) {
    puzzle_draw(&run.made, run.seed);
    qog_recipe *recipe;
    qog_status status = puzzle_recipe(&run.made, &recipe);
    for (int at = 0; at < count && status == QOG_OK; at++)
        status = qog_model_load(servers[at].server, recipe, NULL, &run.models[at]);
    if (status == QOG_OK)
        status = check(&run);
    if (status != QOG_OK) {
        qog_text_print(report, "QOG_TEST_SEED=%" PRIu64 " QOG_TEST_MODELS=1: %s\n", run.seed,
                       qog_error_message());
        puzzle_print_source(&run.made, report);
        puzzle_print_tables(&run.made, report);
    }
    for (int at = 0; at < count && run.models[at]; at++)
        qog_model_close(run.models[at]);
    snapshot_free(&run.first);
    snapshot_free(&run.second);
    qog_recipe_free(recipe);
    puzzle_free(&run.made);
    return status;
}

static int by_length(const void *left, const void *right) {
    const qog_text *a = left, *b = right;
    return (a->length > b->length) - (a->length < b->length);
}

/* Among many failures the shortest are nearly minimal, so those are the ones shown in full. */
static void show_failures(qog_text *reports, int64_t count) {
    qsort(reports, (size_t)count, sizeof *reports, by_length);
    for (int64_t at = 0; at < count; at++) {
        const char *text = reports[at].bytes;
        if (at < LISTED)
            fprintf(stderr, "%.*s\n", (int)(at < SHOWN ? strlen(text) : strcspn(text, "\n")), text);
        qog_text_free(&reports[at]);
    }
}

static tally try_puzzles(int64_t models, session *servers, int count,
                         qog_status (*check)(attempt *)) {
    int64_t first_seed = setting("QOG_TEST_SEED", 1), failures = 0;
    qog_text *reports = allocate(models, sizeof *reports);
    tally done = {0};
    qog_status status = QOG_OK;
    for (int64_t number = 0; number < models && status != QOG_NO_SERVER; number++) {
        if (!target_takes(number))
            continue;
        attempt run = {.seed = (uint64_t)(first_seed + number), .done = &done};
        status = try_puzzle(run, servers, count, check, &reports[failures]);
        if (status == QOG_NO_SERVER)
            fprintf(stderr, "The server was lost at %s\n", reports[failures].bytes);
        failures += status != QOG_OK;
    }
    show_failures(reports, failures);
    free(reports);
    if (the_target.kind != TARGET_CPU && status != QOG_NO_SERVER)
        print_message("%" PRId64 " kernels compiled\n", session_compiles(&servers[count - 1]));
    for (int at = 0; at < count; at++)
        session_close(&servers[at]);
    if (failures)
        QOG_TEST_FAIL("%" PRId64 " models failed", failures);
    return done;
}

static void every_state_of_a_random_model_means_what_its_source_says(void **state) {
    (void)state;
    int64_t models = setting("QOG_TEST_MODELS", MODELS);
    session servers[] = {session_open(TARGET_CPU, NULL), session_open(TARGET_CPU, "gather"),
                         session_open(TARGET_CPU, "scatter")};
    tally done = try_puzzles(models, servers, QOG_COUNT(servers), check_meaning);
    print_message("%" PRId64 " models searched, %" PRId64 " at every bit string; %" PRId64
                  " strings; %" PRId64 " optima under automatic weights\n",
                  done.searched, done.exhaustive, done.strings, done.optima);
    int64_t share = models / the_target.shards;
    if (share >= 500)
        assert_true(done.searched > share * 9 / 10 && done.exhaustive > share * 2 / 3 &&
                    done.optima > share / 3);
}

/* Without a GPU this still shows that the same model always gives the same bytes. */
static void a_random_model_has_the_same_bytes_on_the_cpu_and_the_target(void **state) {
    (void)state;
    static const int64_t usual[] = {[TARGET_CPU] = 200, [TARGET_CUDA] = 96, [TARGET_NVRTC] = 20};
    session servers[] = {session_open(TARGET_CPU, "offload"),
                         session_open(the_target.kind, "offload")};
    int64_t models = usual[target_effort()] * setting("QOG_TEST_MODELS", MODELS);
    try_puzzles((models + MODELS - 1) / MODELS, servers, QOG_COUNT(servers), check_bytes);
}

static void the_shards_of_a_random_model_equal_the_whole(void **state) {
    (void)state;
    session servers[] = {session_open(TARGET_CPU, NULL), session_open(TARGET_CPU, "gather"),
                         session_open(TARGET_CPU, "scatter")};
    try_puzzles((setting("QOG_TEST_MODELS", MODELS) + 7) / 8, servers, QOG_COUNT(servers),
                check_shards);
}

int main(int count, char **arguments) {
    target_choose(count, arguments);
    const struct CMUnitTest meaning[] = {
        cmocka_unit_test(every_state_of_a_random_model_means_what_its_source_says),
        cmocka_unit_test(the_shards_of_a_random_model_equal_the_whole)};
    const struct CMUnitTest bytes[] = {
        cmocka_unit_test(a_random_model_has_the_same_bytes_on_the_cpu_and_the_target)};
    int failed = the_target.kind == TARGET_CPU ? cmocka_run_group_tests(meaning, NULL, NULL) : 0;
    return failed + cmocka_run_group_tests(bytes, NULL, NULL);
}
