/* What the library's searches find. */
#include "fail.h"
#include "solving.h"
#include "text.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static void expect_objective(const char *source, const char *method, const char *objective) {
    qog_model *model = load(server, NULL, source, 0);
    bool anneals = strcmp(method, "exact") != 0;
    qog_solve_report *report =
        solve(model, (qog_solve_options){.method = method, .sweeps = anneals ? 200 : 0});
    const qog_result *best = report->results[0];
    if (!best->feasible || strcmp(best->objective.text, objective) != 0)
        QOG_TEST_FAIL("%s gave %s%s, not %s, for:\n%s", method,
                      best->feasible ? "" : "an infeasible ", best->objective.text, objective,
                      source);
    assert_string_equal(report->method, method);
    assert_true(anneals || report->optimal);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void methods_solve_the_smallest_and_oddest_models(void **unused) {
    (void)unused;
    const char *const cases[][2] = {
        {"binary x\nminimize 3 * x + 4\nfix x = 1\n", "7"},
        {"binary x\nminimize 1 - 3 * x\n", "-2"},
        {"binary x[20]\nminimize sum(i) 0 * x[i]\n", "0"},
        {"binary x\nbinary y\nmaximize 0.25 * x + 0.5 * y - x * y\n", "0.5"},
        {"binary x\nbinary y\nminimize -x - 2 * y\none: x + y == 1 weight 1e15\n", "-2"},
        {"binary x[3]\nminimize x[0] * x[1] * x[2] - x[0] - x[1] - 3 * x[0] * x[1] * x[2]\n", "-4"},
        {"integer v in -5..9\nminimize (v - 12)^2\nlow: 2 * v <= 13\n", "36"},
    };
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        expect_objective(cases[k][0], "exact", cases[k][1]);
        expect_objective(cases[k][0], "sa", cases[k][1]);
        expect_objective(cases[k][0], "sb", cases[k][1]);
    }
}

static void exact_tells_apart_what_doubles_cannot(void **unused) {
    (void)unused;
    expect_objective(
        "binary x[3]\n"
        "minimize -sum(i) (1e18 + i % 2) * x[i] + 2e18 * sum(i, j where i < j) x[i] * x[j]\n",
        "exact", "-1000000000000000001");
}

static void annealing_works_on_numbers_past_every_exact_view(void **unused) {
    (void)unused;
    qog_model *model =
        load(server, NULL,
             "binary x[40]\n"
             "minimize -sum(i) (1e17 + 1) * x[i] + sum(i in 0..38) (3e17 + 1) * x[i] * x[i + 1]\n",
             0);
    qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = 500});
    assert_string_equal(report->results[0]->objective.text, "-2000000000000000020");
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void the_best_few_are_those_of_all_states(void **unused) {
    (void)unused;
    enum { BITS = 8, STATES = 1 << BITS, KEPT = 6 };
    qog_model *model = load(server, NULL, glass_source, BITS);
    uint8_t states[STATES * BITS];
    for (int k = 0; k < STATES * BITS; k++)
        states[k] = k / BITS >> k % BITS & 1;
    qog_result_list *all;
    QOG_ASSERT_OK(qog_model_evaluate(model, states, STATES, &all));
    qog_solve_report *report = solve(model, (qog_solve_options){.solutions = KEPT});
    assert_string_equal(report->method, "exact");
    assert_int_equal(report->count, KEPT);
    for (size_t rank = 0; rank < KEPT; rank++) {
        size_t below = 0, level = 0;
        for (int k = 0; k < STATES; k++) {
            below += all->results[k]->energy.value < report->results[rank]->energy.value;
            level += all->results[k]->energy.value == report->results[rank]->energy.value;
        }
        assert_in_range(rank, below, below + level - 1);
    }
    qog_free(all);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void solutions_differ_in_value_and_not_just_in_bits(void **unused) {
    (void)unused;
    qog_model *model =
        load(server, NULL, "integer v in 0..4 encoding unary\nmaximize v\ncap: 3 * v <= 10\n", 0);
    qog_solve_report *report = solve(model, (qog_solve_options){.solutions = 4});
    assert_int_equal(report->count, 4);
    for (size_t rank = 0; rank < 4; rank++)
        assert_true(report->results[rank]->objective.value == 3 - (double)rank);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void annealing_agrees_with_exact_on_whole_and_real_models(void **unused) {
    (void)unused;
    qog_model *whole = load(server, NULL, glass_source, 24), *real;
    qog_recipe *changes;
    QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &changes));
    QOG_ASSERT_OK(qog_recipe_set_param(changes, "unit", "3.3e-9"));
    QOG_ASSERT_OK(qog_model_set(whole, changes, false, &real));
    qog_recipe_free(changes);
    qog_model *models[] = {whole, real};
    for (int k = 0; k < 2; k++) {
        qog_solve_report *exact = solve(models[k], (qog_solve_options){.method = "exact"});
        qog_solve_report *annealed = solve(models[k], (qog_solve_options){.sweeps = 100});
        assert_true(exact->results[0]->energy.value < 0);
        assert_true(fabs(annealed->results[0]->energy.value / exact->results[0]->energy.value - 1) <
                    1e-12);
        qog_solve_report_free(exact);
        qog_solve_report_free(annealed);
        qog_model_close(models[k]);
    }
}

static void penalty_models_end_feasible_with_their_slack_set(void **unused) {
    (void)unused;
    const char *const sources[] = {
        "binary x[12, 15]\n"
        "minimize sum(r, j) floor(100 * random(1, r, j)) * x[r, j]\n"
        "for (r) sum(j) x[r, j] == 1\nfor (j) sum(r) x[r, j] <= 1\n",

        "binary x[9, 9]\n"
        "minimize sum(i, j, k, l) floor(9 * random(2, i, j)) * abs(k - l) * x[i, k] * x[j, l]\n"
        "for (i) sum(k) x[i, k] == 1\nfor (k) sum(i) x[i, k] == 1\n",

        "binary x[60]\n"
        "maximize sum(j) (1 + floor(500 * random(3, j))) * x[j]\n"
        "for (c in 0..7) sum(j) (1 + floor(300 * random(4, c, j))) * x[j] <= 2000\n",

        "binary x[10, 10]\n"
        "minimize sum(t, i, j where i != j) floor(900 * random(5, i, j)) * x[t, i] * x[(t + 1) % "
        "10, j]\n"
        "for (t) sum(i) x[t, i] == 1\nfor (i) sum(t) x[t, i] == 1\n",

        "binary x[40, 3]\n"
        "for (v) sum(c) x[v, c] == 1\n"
        "for (u, v, c where u < v and u % 3 != v % 3 and random(6, u, v) < 0.2) x[u, c] + x[v, c] "
        "<= 1\n",
    };
    for (size_t k = 0; k < QOG_COUNT(sources); k++) {
        qog_model *model = load(server, NULL, sources[k], 0);
        qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = 300});
        const qog_result *best = report->results[0];
        if (!best->feasible || fabs(best->energy.value) != best->objective.value)
            QOG_TEST_FAIL("%d violations, energy %s and objective %s, for:\n%s",
                          (int)best->violation_count, best->energy.text, best->objective.text,
                          sources[k]);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
}

static bool stop_once_the_pool_has_the_best(void *context, const qog_solve_progress *progress) {
    qog_result_list *pool;
    QOG_ASSERT_OK(qog_model_best(context, 1, &pool));
    assert_true(progress->done >= 0 && progress->done < 1);
    assert_int_equal(pool->count, progress->best != NULL);
    if (progress->best)
        assert_string_equal(pool->results[0]->energy.text, progress->best->energy.text);
    qog_free(pool);
    return !progress->best;
}

static void a_search_submits_as_it_goes_and_stops_when_told(void **unused) {
    (void)unused;
    const char *const methods[] = {"sa", "exact"};
    for (int k = 0; k < 2; k++) {
        qog_model *model = load(server, NULL, glass_source, 38);
        qog_solve_report *report =
            solve(model, (qog_solve_options){.method = methods[k],
                                             .seconds = 1000,
                                             .progress = stop_once_the_pool_has_the_best,
                                             .context = model});
        assert_int_equal(report->end, QOG_SOLVE_CANCELLED);
        assert_false(report->optimal);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
}

typedef struct turns {
    qog_text names; /* each followed by a space */
    const char *last, *until;
    double done;
} turns;

static bool note_turn(void *context, const qog_solve_progress *progress) {
    turns *seen = context;
    assert_true(progress->done >= seen->done);
    seen->done = progress->done;
    if (!seen->last || strcmp(seen->last, progress->method) != 0)
        qog_text_print(&seen->names, "%s ", progress->method);
    seen->last = progress->method;
    return strcmp(progress->method, seen->until) != 0;
}

/* Once it is cancelled, no other turn may follow. */
static void auto_tries_the_methods_that_suit_the_model_and_the_time(void **unused) {
    (void)unused;
    const struct {
        const char *source;
        int bits;
        double seconds;
        const char *until, *names;
        qog_solve_end end;
    } cases[] = {{ring_source, 100, 1.5, "tabu", "sa tabu ", QOG_SOLVE_CANCELLED},
                 {ring_source, 5000, 0.1, "", "sa ", QOG_SOLVE_TIME},
                 {glass_source, 30, 4, "sb", "sa tabu sb ", QOG_SOLVE_CANCELLED}};
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        qog_model *model = load(server, NULL, cases[k].source, cases[k].bits);
        turns seen = {.until = cases[k].until};
        qog_solve_report *report = solve(model, (qog_solve_options){.seconds = cases[k].seconds,
                                                                    .threads = 1,
                                                                    .progress = note_turn,
                                                                    .context = &seen});
        assert_string_equal(seen.names.bytes, cases[k].names);
        assert_int_equal(report->end, cases[k].end);
        qog_text_free(&seen.names);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
}

typedef struct dawdling {
    int calls;
    double done, setback;
} dawdling;

/* The first call comes while the replicas are being set up. */
static bool dawdle_once(void *context, const qog_solve_progress *progress) {
    dawdling *seen = context;
    seen->setback = fmax(seen->setback, seen->done - progress->done);
    seen->done = progress->done;
    if (seen->calls++ == 0)
        usleep(650000);
    return true;
}

static void a_slow_set_up_leaves_time_to_anneal(void **unused) {
    (void)unused;
    dawdling seen = {0};
    qog_model *model = load(server, NULL, glass_source, 200);
    qog_solve_report *report = solve(
        model, (qog_solve_options){
                   .method = "sa", .seconds = 0.6, .progress = dawdle_once, .context = &seen});
    assert_true(report->sweeps > 0);
    assert_true(seen.setback == 0);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static void wrong_options_are_refused(void **unused) {
    (void)unused;
    qog_model *model = load(server, NULL, ring_source, 4);
    const qog_solve_options wrong[] = {
        {.size = 0},
        {.size = sizeof wrong[0], .seconds = NAN},
        {.size = sizeof wrong[0], .replicas = -1},
        {.size = sizeof wrong[0], .has_target = true, .target = INFINITY},
        {.size = sizeof wrong[0], .start = (const uint8_t[]){0, 1, 255, 1}},
    };
    qog_solve_report *report;
    for (size_t k = 0; k < QOG_COUNT(wrong); k++)
        QOG_ASSERT_STATUS(qog_model_solve(model, &wrong[k], &report), QOG_INVALID);
    QOG_ASSERT_OK(qog_model_solve(model, NULL, &report));
    assert_string_equal(report->results[0]->objective.text, "4");
    qog_solve_report_free(report);
    qog_model_close(model);
}

int test_answers(void) {
    const struct CMUnitTest answers[] = {
        cmocka_unit_test(methods_solve_the_smallest_and_oddest_models),
        cmocka_unit_test(exact_tells_apart_what_doubles_cannot),
        cmocka_unit_test(annealing_works_on_numbers_past_every_exact_view),
        cmocka_unit_test(the_best_few_are_those_of_all_states),
        cmocka_unit_test(solutions_differ_in_value_and_not_just_in_bits),
        cmocka_unit_test(annealing_agrees_with_exact_on_whole_and_real_models),
        cmocka_unit_test(penalty_models_end_feasible_with_their_slack_set),
        cmocka_unit_test(a_search_submits_as_it_goes_and_stops_when_told),
        cmocka_unit_test(auto_tries_the_methods_that_suit_the_model_and_the_time),
        cmocka_unit_test(a_slow_set_up_leaves_time_to_anneal),
        cmocka_unit_test(wrong_options_are_refused),
    };
    return cmocka_run_group_tests(answers, NULL, NULL);
}
