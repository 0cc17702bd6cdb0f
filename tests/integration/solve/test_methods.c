/* What every method promises, whichever it is: each test runs once for each. */
#include "fail.h"
#include "solving.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { MOST_METHODS = 16, RING = 6000 };

/* `exact` takes no more bits, and takes long over these. */
enum { GLASS = 40 };

/* Some methods search a model with constraints in another way. */
static const char matching_source[] =
    "param n = 6\n"
    "binary x[n, n]\n"
    "minimize sum(i, j, k, l) floor(9 * random(2, i, j)) * abs(k - l) * x[i, k] * x[j, l]\n"
    "for (i) sum(k) x[i, k] == 1\nfor (k) sum(i) x[i, k] == 1\n";

static bool is_exact(const char *method) {
    return strcmp(method, "exact") == 0;
}

static void it_uses_its_time_and_then_ends(void **state) {
    qog_model *model = load(server, NULL, glass_source, GLASS);
    qog_solve_report *report =
        solve(model, (qog_solve_options){.method = *state, .seconds = 0.08, .threads = 1});
    if (!report->optimal) {
        assert_int_equal(report->end, QOG_SOLVE_TIME);
        assert_true(report->seconds >= 0.04);
    }
    assert_true(report->results[0]->objective.value < 0);
    assert_true(strcmp(*state, "auto") == 0 ? strcmp(report->method, "auto") != 0
                                            : strcmp(report->method, *state) == 0);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void it_stops_at_its_target(void **state) {
    const struct {
        const char *source;
        int n;
        double target;
    } cases[] = {{glass_source, GLASS, -200}, {matching_source, 5, 1000}};
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        qog_model *model = load(server, NULL, cases[k].source, cases[k].n);
        qog_solve_report *report = solve(model, (qog_solve_options){.method = *state,
                                                                    .seconds = 60,
                                                                    .has_target = true,
                                                                    .target = cases[k].target});
        assert_int_equal(report->end, QOG_SOLVE_TARGET);
        assert_true(report->results[0]->feasible);
        assert_true(report->results[0]->objective.value <= cases[k].target);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
}

typedef struct rival {
    qog_model *model;
    bool submitted;
} rival;

static void alternate(uint8_t state[RING]) {
    for (int bit = 0; bit < RING; bit++)
        state[bit] = bit % 2;
}

/* Plays another process, which puts the ring's best cut in the pool once the search has begun. */
static bool submit_the_best(void *context, const qog_solve_progress *progress) {
    rival *other = context;
    if (!other->submitted) {
        uint8_t state[RING];
        alternate(state);
        QOG_ASSERT_OK(qog_model_submit(other->model, state, 1, NULL));
        other->submitted = true;
    }
    return !progress->best || progress->best->objective.value < RING;
}

static void a_seed_and_sweeps_fix_its_answer_whatever_the_threads_and_the_pool(void **state) {
    qog_model *model = load(server, "fixed", ring_source, RING);
    qog_solve_options options = {.method = *state, .seed = 5, .sweeps = 12, .threads = 1};
    qog_solve_report *one = solve(model, options);
    options.threads = 3;
    options.seconds = 600;
    options.progress = submit_the_best;
    options.context = &(rival){model, false};
    qog_solve_report *same = solve(model, options);
    options.seed = 6;
    qog_solve_report *other = solve(model, options);
    assert_memory_equal(one->results[0]->solution, same->results[0]->solution, RING);
    assert_memory_not_equal(one->results[0]->solution, other->results[0]->solution, RING);
    assert_int_equal(same->sweeps, 12);
    assert_int_equal(same->end, QOG_SOLVE_COMPLETE);
    qog_solve_report_free(one);
    qog_solve_report_free(same);
    qog_solve_report_free(other);
    qog_model_close(model);
}

static bool stop_at_the_second_call(void *calls, const qog_solve_progress *progress) {
    (void)progress;
    return ++*(int *)calls < 2;
}

/* This ring has one best state, and its opposite is a trap that is all but as good. */
static void it_takes_up_what_another_has_just_found_but_not_old_news(void **state) {
    const char *source = "param n\nspin s[n]\n"
                         "maximize sum(i) (1 - s[i] * s[(i + 1) % n]) / 2 + (s[1] - 1) / 4\n";
    qog_model *model = load(server, "helped", source, RING);
    uint8_t best[RING];
    alternate(best);
    qog_solve_options options = {.method = *state,
                                 .seconds = 20,
                                 .threads = 1,
                                 .progress = submit_the_best,
                                 .context = &(rival){model, false}};
    qog_solve_report *report = solve(model, options);
    assert_memory_equal(report->results[0]->solution, best, RING);
    qog_solve_report_free(report);

    /* A search visits the pool as it begins, and no two steps of its own find the best. */
    options.progress = stop_at_the_second_call;
    options.context = &(int){0};
    report = solve(model, options);
    assert_memory_not_equal(report->results[0]->solution, best, RING);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static bool suggest_the_best(void *calls, const qog_solve_progress *progress) {
    uint8_t state[RING] = {0, 2};
    QOG_ASSERT_STATUS(qog_solve_suggest(progress, state), QOG_INVALID);
    alternate(state);
    QOG_ASSERT_OK(qog_solve_suggest(progress, state));
    memset(state, 0, RING);
    QOG_ASSERT_OK(qog_solve_suggest(progress, state));
    assert_true(!progress->best || progress->best->objective.value < RING);
    return ++*(int *)calls < 2;
}

static void it_takes_up_a_suggestion_which_may_meet_the_target(void **state) {
    qog_model *model = load(server, NULL, ring_source, RING);
    int calls = 0;
    qog_solve_report *report = solve(model, (qog_solve_options){.method = *state,
                                                                .seconds = 600,
                                                                .threads = 1,
                                                                .has_target = true,
                                                                .target = RING,
                                                                .progress = suggest_the_best,
                                                                .context = &calls});
    assert_int_equal(calls, 1);
    assert_int_equal(report->end, QOG_SOLVE_TARGET);
    assert_true(report->results[0]->objective.value == RING);
    qog_solve_report_free(report);
    qog_model_close(model);
}

/* Two sweeps from random states leave hundreds of faults. */
static void it_improves_on_a_start(void **state) {
    qog_model *model = load(server, NULL, ring_source, RING);
    uint8_t start[RING];
    alternate(start);
    start[100] = start[4000] = 1;
    qog_solve_report *report =
        solve(model, (qog_solve_options){.method = *state, .sweeps = 2, .start = start});
    assert_true(report->results[0]->objective.value == RING);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void it_writes_several_solutions_for_each_point_of_a_sweep(void **state) {
    const char *path = qog_test_path("points.csv");
    const json_t *answers =
        SOLVE(qog_test_write("ring.qog", ring_source), "--method", *state, "--sweep",
              is_exact(*state) ? "n=10:12:2" : "n=400:402:2", "--solutions", "3", "-o", path,
              is_exact(*state) ? "--time" : "--sweeps", "10");
    assert_int_equal(json_array_size(answers), 6);
    const char *file = qog_test_read(path, NULL);
    for (size_t k = 0; k < 6; k++) {
        const json_t *answer = json_array_get(answers, k), *before = json_array_get(answers, k - 1);
        const char *bits = qog_test_string(answer, "solution");
        assert_true((double)strlen(bits) == qog_test_number(json_object_get(answer, "sweep"), "n"));
        QOG_ASSERT_CONTAINS(file, qog_test_format("'%s\n", bits));
        if (k % 3 > 0) {
            assert_true(qog_test_number(answer, "objective") <=
                        qog_test_number(before, "objective"));
            assert_string_not_equal(bits, qog_test_string(before, "solution"));
        }
    }
}

static bool read_until(int terminal, const char *wanted) {
    char shown[1 << 16] = "";
    size_t length = 0;
    while (!strstr(shown, wanted) && poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 60000) == 1) {
        ssize_t count = read(terminal, shown + length, sizeof shown - 1 - length);
        if (count <= 0)
            break;
        length += (size_t)count;
    }
    return strstr(shown, wanted);
}

static void it_shows_a_bar_on_a_terminal_and_its_best_at_ctrl_c(void **state) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && unlockpt(terminal) == 0);
    qog_model *model = load(server, "watched", glass_source, GLASS);
    qog_test_process process = qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST("/bin/sh", "-c", "exec \"$@\" 2>\"$0\"", ptsname(terminal),
                              qog_test_program("qog-solve"), "watched", "--method", *state,
                              "--time", "200", "--threads", "1", "--json"),
        .environment = QOG_LIST("TERM=xterm")});
    bool shown = read_until(terminal, "%");
    kill(process.pid, SIGINT);
    const json_t *answer = qog_test_answer(qog_test_wait(&process));
    close(terminal);
    if (!json_is_true(json_object_get(answer, "optimal"))) {
        assert_true(shown);
        assert_string_equal(qog_test_string(answer, "end"), "cancelled");
    }
    qog_result_list *pool;
    QOG_ASSERT_OK(qog_model_best(model, 1, &pool));
    assert_true(pool->results[0]->objective.value == qog_test_number(answer, "objective"));
    qog_free(pool);
    qog_model_close(model);
}

int test_methods(void) {
    static const struct {
        struct CMUnitTest test;
        bool needs_sweeps;
    } promises[] = {
        {cmocka_unit_test(it_uses_its_time_and_then_ends), false},
        {cmocka_unit_test(it_stops_at_its_target), false},
        {cmocka_unit_test(a_seed_and_sweeps_fix_its_answer_whatever_the_threads_and_the_pool),
         true},
        {cmocka_unit_test(it_takes_up_what_another_has_just_found_but_not_old_news), true},
        {cmocka_unit_test(it_takes_up_a_suggestion_which_may_meet_the_target), true},
        {cmocka_unit_test(it_improves_on_a_start), true},
        {cmocka_unit_test(it_writes_several_solutions_for_each_point_of_a_sweep), false},
        {cmocka_unit_test(it_shows_a_bar_on_a_terminal_and_its_best_at_ctrl_c), false},
    };
    struct CMUnitTest tests[MOST_METHODS * QOG_COUNT(promises)];
    size_t count = 0;
    for (size_t m = 0; m < MOST_METHODS && qog_method_at(m); m++) {
        const char *method = qog_method_at(m)->name;
        for (size_t k = 0; k < QOG_COUNT(promises); k++) {
            /* The colony takes only tours, and has tests of its own. */
            if ((promises[k].needs_sweeps && is_exact(method)) || strcmp(method, "aco") == 0)
                continue;
            tests[count] = promises[k].test;
            tests[count].name = qog_test_format("%s: %s", method, promises[k].test.name);
            tests[count++].initial_state = (void *)method;
        }
    }
    return _cmocka_run_group_tests("methods", tests, count, NULL, NULL);
}
