/* Searches on models with constraints, which move between feasible states. */
#include "fail.h"
#include "solving.h"

#include <math.h>
#include <string.h>

enum { SIDE = 24, SWEEPS = 200, LONG_SWEEPS = 400 };

static double next_uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

/* An element of a table of a built-in problem, by the table's name. Graphs can be colored. */
static double make_element(const char *table, int row, int column, double uniform) {
    if (strcmp(table, "edge") == 0)
        return row < column && row % 4 != column % 4 && uniform < 0.4;
    if (strcmp(table, "J") == 0)
        return row < column ? uniform - 0.5 : 0;
    if (strcmp(table, "covers") == 0)
        return row == column || uniform < 0.15;
    if (strcmp(table, "literal") == 0)
        return uniform < 0.1 ? -1 : uniform < 0.2;
    return floor(100 * uniform) + (strcmp(table, "capacity") == 0 ? 300 : 1);
}

/* Gives a table to each line `data NAME[...]` that has no default. */
static qog_model *load_problem(const qog_problem *problem) {
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(problem->source, problem->name, &recipe));
    uint64_t random = 1;
    for (const char *line = problem->source; (line = strstr(line, "\ndata ")); line++) {
        const char *open = strchr(line, '['), *close = strchr(line, ']');
        const char *table = qog_test_format("%.*s", (int)(open - line - 6), line + 6);
        double values[SIDE * SIDE];
        for (int k = 0; k < SIDE * SIDE; k++)
            values[k] = make_element(table, k / SIDE, k % SIDE, next_uniform(&random));
        int rank = memchr(open, ',', (size_t)(close - open)) ? 2 : 1;
        if (strncmp(close, "] =", 3) != 0)
            QOG_ASSERT_OK(qog_recipe_set_table(recipe, table, rank, (int64_t[]){SIDE, SIDE},
                                               QOG_F64, values));
    }
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(server, recipe, NULL, &model));
    qog_recipe_free(recipe);
    return model;
}

static void every_built_in_problem_ends_feasible(void **unused) {
    (void)unused;
    size_t count = 0;
    for (const qog_problem *problem; (problem = qog_problem_at(count)); count++) {
        qog_model *model = load_problem(problem);
        qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = 40});
        if (!report->results[0]->feasible)
            QOG_TEST_FAIL("%s ends infeasible", problem->name);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
    assert_true(count >= 16);
}

#define PERMUTATION "for (i) sum(j) x[i, j] == 1\nfor (j) sum(i) x[i, j] == 1\n"

/* 30 stops on a line, in a shuffled order: no tour is shorter than there and back. */
static const char tour_source[] = "binary x[30, 30]\n"
                                  "minimize sum(t, i, j) abs(i * 7 % 30 - j * 7 % 30) * x[t, i] * "
                                  "x[(t + 1) % 30, j]\n" PERMUTATION;

static const struct {
    const char *source, *objective;
} known[] = {
    {tour_source, "58"},
    /* A chain of 12 facilities, shuffled, on sites along a line. */
    {"binary x[12, 12]\nminimize sum(i, j, k, l where j * 5 % 12 == i * 5 % 12 + 1) abs(k - l) * "
     "x[i, k] * x[j, l]\n" PERMUTATION,
     "11"},
    /* Each item is worth its size, and the sizes can fill the knapsack. */
    {"binary x[40]\nmaximize sum(j) (100 + 7 * j) * x[j]\nsum(j) (100 + 7 * j) * x[j] <= 2400\n",
     "2400"},
    /* A ring in two equal parts. */
    {"binary x[40]\nminimize sum(i) (x[i] - x[(i + 7) % 40])^2\nsum(i) x[i] == 20\n", "2"},
    /* Each integer is 1 from what it would like to be. */
    {"integer v[6] in 0..100\nminimize sum(i) (v[i] - 16 * i - 1)^2\nsum(i) v[i] == 240\n", "6"},
};

static void annealing_and_tempering_reach_known_optima(void **unused) {
    (void)unused;
    for (size_t k = 0; k < 2 * QOG_COUNT(known); k++) {
        qog_model *model = load(server, NULL, known[k / 2].source, 0);
        qog_solve_report *report =
            solve(model, (qog_solve_options){.method = k % 2 ? "pt" : "sa",
                                             .sweeps = LONG_SWEEPS,
                                             .has_target = true,
                                             .target = strtod(known[k / 2].objective, NULL)});
        const qog_result *best = report->results[0];
        if (!best->feasible || strcmp(best->objective.text, known[k / 2].objective) != 0)
            QOG_TEST_FAIL("%s gave %s for:\n%s", report->method, best->objective.text,
                          known[k / 2].source);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
}

static const char packing_source[] =
    "binary x[16, 4]\nminimize sum(p, b) floor(50 * random(1, p, b)) * x[p, b]\n"
    "for (p) sum(b) x[p, b] == 1 weight 1\n"
    "for (b) sum(p) (2 + p % 5) * x[p, b] <= 17 weight 0.125\n";

static void weights_that_are_too_weak_still_give_feasible_solutions(void **unused) {
    (void)unused;
    qog_model *model = load(server, NULL, packing_source, 0);
    qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = SWEEPS, .solutions = 12});
    assert_int_equal(report->count, 12);
    assert_true(report->results[11]->feasible);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void the_seed_and_the_sweeps_fix_the_answer_with_any_threads(void **unused) {
    (void)unused;
    for (int k = 0; k < 4; k++) {
        qog_model *model = load(server, NULL, k / 2 ? packing_source : tour_source, 0);
        qog_solve_options options = {
            .method = k % 2 ? "pt" : "sa", .sweeps = k / 2 ? SWEEPS : 10, .seed = 5, .threads = 1};
        qog_solve_report *first = solve(model, options);
        options.threads = 3;
        qog_solve_report *again = solve(model, options);
        assert_memory_equal(first->results[0]->solution, again->results[0]->solution,
                            (size_t)qog_model_bits(model));
        assert_true(again->sweeps == options.sweeps && again->end == QOG_SOLVE_COMPLETE);
        qog_solve_report_free(again);
        qog_solve_report_free(first);
        qog_model_close(model);
    }
}

static void overlapping_quotas_are_left_to_single_flips(void **unused) {
    (void)unused;
    qog_model *model = load(server, NULL,
                            "binary x[8, 8]\nminimize sum(i, j) random(1, i, j) * x[i, j]\n"
                            "for (i) sum(j) x[i, j] == 3\nfor (j) sum(i) x[i, j] == 3\n",
                            0);
    qog_solve_options options = {.method = "sa", .sweeps = 20, .seed = 1};
    qog_solve_report *plain = solve(model, options);
    options.keep_samples = true; /* which always flips single bits */
    qog_solve_report *sampled = solve(model, options);
    assert_memory_equal(plain->results[0]->solution, sampled->results[0]->solution, 64);
    qog_solve_report_free(sampled);
    qog_solve_report_free(plain);
    qog_model_close(model);
}

static bool stop_at_the_third_call(void *context, const qog_solve_progress *progress) {
    (void)progress;
    return ++*(int *)context < 3;
}

static void time_and_the_caller_end_a_search_at_a_feasible_state(void **unused) {
    (void)unused;
    qog_model *model = load(server, NULL, tour_source, 0);
    int calls = 0;
    const qog_solve_options options[] = {
        {.seconds = 1e-6},
        {.seconds = 0.1},
        {.seconds = 1000, .progress = stop_at_the_third_call, .context = &calls}};
    for (size_t k = 0; k < QOG_COUNT(options); k++) {
        qog_solve_report *report = solve(model, options[k]);
        assert_true(report->results[0]->feasible);
        assert_int_equal(report->end, options[k].progress ? QOG_SOLVE_CANCELLED : QOG_SOLVE_TIME);
        qog_solve_report_free(report);
    }
    qog_model_close(model);
}

int test_constraints(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_problem_ends_feasible),
        cmocka_unit_test(annealing_and_tempering_reach_known_optima),
        cmocka_unit_test(weights_that_are_too_weak_still_give_feasible_solutions),
        cmocka_unit_test(the_seed_and_the_sweeps_fix_the_answer_with_any_threads),
        cmocka_unit_test(overlapping_quotas_are_left_to_single_flips),
        cmocka_unit_test(time_and_the_caller_end_a_search_at_a_feasible_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
