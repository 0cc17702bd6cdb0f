/* The method aco as its users meet it: through libqog-solve, qog-solve and files. */
#include "solving.h"

#include "fail.h"
#include "text.h"

#include <math.h>
#include <string.h>

enum { N = 41, STRIDE = 17 };

/* City c stands at place c * STRIDE % N of a ring, and the shortest tour goes round it. */
static const char ring_tour[] =
    "param n = 41\n"
    "let far[a in 0..n-1, b in 0..n-1] = min((17 * a - 17 * b) % n, (17 * b - 17 * a) % n)\n"
    "binary y[n, n]\n"
    "rows: for (s) sum(a) y[s, a] == 1\n";
#define ROUND_TRIP "sum(s, a, b) y[(s + 1) % n, b] * far[a, b] * y[s, a]\n"
#define COLUMNS "columns: for (a) 1 == sum(s) y[s, a]\n"

static qog_model *load_ring(const char *name, const char *rest, int n) {
    return load(server, name, qog_test_format("%s%s", ring_tour, rest), n);
}

static void walk_ring(int32_t *tour, int first) {
    for (int32_t city = 0; city < N; city++)
        tour[(city * STRIDE + N - first) % N] = city;
}

static double ring_length(const qog_result *result) {
    const double *stops = qog_result_tour(result)->values;
    uint64_t seen = 0;
    double length = 0;
    for (int k = 0; k < N; k++) {
        int gap = abs((int)stops[k] * STRIDE % N - (int)stops[(k + 1) % N] * STRIDE % N);
        length += fmin(gap, N - gap);
        seen |= UINT64_C(1) << (int)stops[k];
    }
    assert_true(seen == (UINT64_C(1) << N) - 1 && stops[0] == 0);
    return length;
}

/* Ants that wander at random, and so find nothing good by themselves. */
static const qog_solve_options blind = {
    .sweeps = 3, .ants = 4, .no_local_search = true, .has_alpha = true, .has_beta = true};

static void auto_picks_the_colony_by_the_algebra_and_builds_no_matrix(void **unused) {
    (void)unused;
    qog_model *model = load_ring("round", COLUMNS "minimize " ROUND_TRIP, 0);
    qog_solve_report *report = solve(model, (qog_solve_options){.sweeps = 2});
    assert_string_equal(report->method, "aco");
    assert_true(ring_length(report->results[0]) == N && report->results[0]->objective.value == N);
    assert_true(report->results[0]->bits == 0 && report->end == QOG_SOLVE_COMPLETE);
    qog_solve_report_free(report);

    qog_model_summary *summary;
    QOG_ASSERT_OK(qog_model_describe(model, false, &summary));
    assert_true(summary->view_count == 1 && strcmp(summary->views[0]->table, "far") == 0);
    qog_free(summary);
    qog_result_list *pool;
    QOG_ASSERT_OK(qog_model_best(model, 1, &pool));
    assert_true(pool->count && pool->results[0]->feasible &&
                pool->results[0]->objective.value == N);
    qog_solve_options options = blind;
    options.start = pool->results[0]->solution;
    report = solve(model, options);
    assert_true(ring_length(report->results[0]) == N);
    qog_solve_report_free(report);
    qog_free(pool);
    qog_model_close(model);
}

static void a_model_that_only_resembles_a_tour_is_refused_with_the_reason(void **unused) {
    (void)unused;
    static const char *const cases[][2] = {
        {COLUMNS "maximize " ROUND_TRIP, "it maximizes"},
        {COLUMNS "early: y[1, 5] == 1\nminimize " ROUND_TRIP, "the constraint 'early'"},
        {COLUMNS "fix y[1, 5] = 1\nminimize " ROUND_TRIP, "it fixes more"},
        {COLUMNS "fix y[0, 0] = 0\nminimize " ROUND_TRIP, "it fixes more"},
        {COLUMNS "binary z\nminimize " ROUND_TRIP, "its variables"},
        {"minimize " ROUND_TRIP, "does not demand both"},
        {"c: for (a) sum(s) y[s, a] <= 1\nminimize " ROUND_TRIP, "constraint 'c'"},
        {"c: for (a) sum(s) y[s, a] == 1 soft weight 1\nminimize " ROUND_TRIP, "constraint 'c'"},
        {"c: for (a in 1..n-1) sum(s) y[s, a] == 1\nminimize " ROUND_TRIP, "constraint 'c'"},
        {"c: for (a) sum(s where s != a) y[s, a] == 1\nminimize " ROUND_TRIP, "constraint 'c'"},
        {COLUMNS "minimize 2 * " ROUND_TRIP, "its objective"},
        {COLUMNS "minimize 7 + " ROUND_TRIP, "its objective"},
        {COLUMNS "minimize y[3, 3] + " ROUND_TRIP, "its objective"},
        {COLUMNS "minimize sum(s, a, b) far[a, b] * y[s, a] * y[(s + 2) % n, b]", "its objective"},
        {COLUMNS "minimize sum(s in 0..n-2, a, b) far[a, b] * y[s, a] * y[s + 1, b]",
         "its objective"},
        {COLUMNS "minimize sum(s, a, b where a < b) far[a, b] * y[s, a] * y[(s + 1) % n, b]",
         "its objective"},
        {COLUMNS "minimize sum(s, a, b) s * far[a, b] * y[s, a] * y[(s + 1) % n, b]",
         "its objective"},
        {COLUMNS, "its objective"},
    };
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        qog_model *model = load_ring(NULL, cases[k][0], 33);
        qog_solve_report *report;
        qog_solve_options options = {.size = sizeof options, .method = "aco"};
        QOG_ASSERT_STATUS(qog_model_solve(model, &options, &report), QOG_LIMIT);
        QOG_ASSERT_CONTAINS(qog_error_message(), cases[k][1]);
        if (k == 1) {
            report = solve(model, (qog_solve_options){.sweeps = 1});
            assert_string_equal(report->method, "sa");
            qog_solve_report_free(report);
        }
        qog_model_close(model);
    }
}

static bool suggest_the_ring(void *context, const qog_solve_progress *progress) {
    int32_t tour[N];
    assert_int_equal(progress->cities, N);
    assert_true(progress->tour[1] == qog_result_tour(progress->best)->values[1]);
    *(double *)context = ring_length(progress->best);
    walk_ring(tour, 5);
    QOG_ASSERT_OK(qog_solve_suggest_tour(progress, tour));
    tour[3] = tour[4];
    QOG_ASSERT_STATUS(qog_solve_suggest_tour(progress, tour), QOG_INVALID);
    return true;
}

static void a_suggested_tour_is_checked_and_may_meet_the_target(void **unused) {
    (void)unused;
    qog_model *model = load_ring(NULL, COLUMNS "minimize " ROUND_TRIP, 0);
    double before = 0;
    qog_solve_options options = blind;
    options.progress = suggest_the_ring;
    options.context = &before;
    options.has_target = true;
    options.target = N;
    qog_solve_report *report = solve(model, options);
    assert_true(before > 2 * N && ring_length(report->results[0]) == N);
    assert_true(report->end == QOG_SOLVE_TARGET && report->sweeps == 1);
    qog_solve_report_free(report);
    qog_model_close(model);
}

typedef struct courier {
    qog_model *pooled; /* or NULL, to suggest the bits */
    bool sent;
} courier;

static bool send_the_ring(void *context, const qog_solve_progress *progress) {
    courier *own = context;
    int32_t tour[N];
    uint8_t bits[N * N] = {0};
    walk_ring(tour, 9);
    for (int stop = 0; stop < N; stop++)
        bits[stop * N + tour[stop]] = 1;
    if (!own->sent)
        QOG_ASSERT_OK(own->pooled ? qog_model_submit(own->pooled, bits, 1, NULL)
                                  : qog_solve_suggest(progress, bits));
    own->sent = true;
    return true;
}

static void bits_from_the_pool_or_the_callback_are_taken_up_as_a_tour(void **unused) {
    (void)unused;
    for (int pooled = 0; pooled < 2; pooled++) {
        qog_model *model = load_ring("relay", COLUMNS "minimize " ROUND_TRIP, 0);
        qog_solve_options options = blind;
        options.sweeps = 0;
        options.seconds = 60;
        options.has_target = true;
        options.target = N;
        options.progress = send_the_ring;
        options.context = &(courier){pooled ? model : NULL, false};
        qog_solve_report *report = solve(model, options);
        assert_true(report->end == QOG_SOLVE_TARGET && ring_length(report->results[0]) == N);
        qog_solve_report_free(report);
        qog_model_close(model);
    }
}

static void several_tours_differ_and_stagnation_ends_the_search(void **unused) {
    (void)unused;
    qog_model *model = load_ring(NULL, COLUMNS "minimize " ROUND_TRIP, 0);
    qog_solve_options options = blind;
    options.solutions = 5;
    qog_solve_report *report = solve(model, options), *again = solve(model, options);
    assert_int_equal(report->count, 5);
    for (size_t k = 0; k < report->count; k++) {
        const double *stops = qog_result_tour(report->results[k])->values;
        assert_true(ring_length(report->results[k]) == report->results[k]->objective.value);
        assert_memory_equal(stops, qog_result_tour(again->results[k])->values, N * sizeof *stops);
        if (k > 0)
            assert_memory_not_equal(stops, qog_result_tour(report->results[k - 1])->values,
                                    N * sizeof *stops);
    }
    qog_solve_report_free(again);
    qog_solve_report_free(report);
    report = solve(model, (qog_solve_options){.stagnation = 9, .ants = 8});
    assert_true(report->end == QOG_SOLVE_STAGNATION && report->sweeps == 1 + 9);
    qog_solve_report_free(report);
    qog_model_close(model);
}

static const json_t *solve_table(const char *csv) {
    return SOLVE("--problem", "tsp", "--method", "aco", "--sweeps", "3", "--data",
                 qog_test_format("distance=%s", qog_test_write("distances.csv", csv)));
}

static void unusual_distances_give_the_right_length(void **unused) {
    (void)unused;
    assert_true(qog_test_number(solve_table("0,0,0\n0,0,0\n0,0,0\n"), "length") == 0);
    assert_true(qog_test_number(solve_table("0,4,4\n4,0,4\n4,4,0\n"), "length") == 12);
    assert_true(qog_test_number(solve_table("0,0,5,5\n0,0,5,5\n5,5,0,0\n5,5,0,0\n"), "length") ==
                10);
    assert_true(qog_test_number(solve_table("0,-1,-2\n-9,0,-1\n-1,-8,0\n"), "length") == -19);
    assert_true(qog_test_number(solve_table("0,0.5,1e30\n1e30,0,0.25\n1.5,1e30,0\n"), "length") ==
                2.25);
    const char *huge = "3000000000000000001";
    const char *table =
        qog_test_write("huge.csv", qog_test_format("0,%s,%s\n%s,0,%s\n%s,%s,0\n", huge, huge, huge,
                                                   huge, huge, huge));
    QOG_ASSERT_CONTAINS(
        QOG_RUN("qog-solve", table, "--problem", "tsp", "--ants", "2", "--sweeps", "1").out,
        "9000000000000000003");
}

static const char *write_circle(void) {
    qog_text text = {0};
    qog_text_print(&text, "DIMENSION: %d\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n", N);
    for (int city = 0; city < N; city++) {
        double angle = 2 * M_PI * (city * STRIDE % N) / N;
        qog_text_print(&text, "%d %.3f %.3f\n", city + 1, 1000 * cos(angle), 1000 * sin(angle));
    }
    const char *path = qog_test_write("circle.tsp", text.bytes);
    qog_text_free(&text);
    return path;
}

static void a_tour_goes_to_a_file_and_starts_any_method(void **unused) {
    (void)unused;
    const char *input = write_circle(), *tour = qog_test_path("circle.tour");
    const json_t *answer = SOLVE(input, "--sweeps", "2", "-o", tour);
    assert_true(qog_test_number(answer, "length") == N * 153);
    assert_true(json_is_null(json_object_get(answer, "solution")));
    QOG_ASSERT_CONTAINS(qog_test_read(tour, NULL),
                        "NAME : circle.tour\nCOMMENT : Length = 6273\nTYPE : TOUR\n"
                        "DIMENSION : 41\nTOUR_SECTION\n1\n13\n25\n");
    const char *start = qog_test_format("@%s", tour);
    answer = SOLVE(input, "--start", start, "--sweeps", "1", "--no-local-search", "--beta", "0");
    assert_true(qog_test_number(answer, "length") == N * 153 &&
                qog_test_number(answer, "beta") == 0);
    answer = SOLVE(input, "--start", start, "--method", "sa", "--sweeps", "1", "--replicas", "1");
    assert_true(qog_test_number(answer, "objective") == N * 153);
}

static void labels_follow_the_route_and_stay_text(void **unused) {
    (void)unused;
    const qog_problem *tsp;
    QOG_ASSERT_OK(qog_problem_find("tsp", &tsp));
    const char *source = qog_test_write(
        "towns.qog",
        qog_test_format("param penalty = auto\ndata place[n, 2]\n"
                        "let distance[i, j] = sum(d) abs(place[i, d] - place[j, d])\n%s",
                        strstr(tsp->source, "let stops")));
    const char *places = qog_test_write("towns.csv", "town,x,y\nA,0,0\n<b>&,4,2\n=C,4,0\nD,0,2\n");
    const char *plot = qog_test_path("towns.svg"), *csv = qog_test_path("route.csv");
    SOLVE(source, "--data", qog_test_format("place=%s", places), "--stagnation", "2", "--plot",
          plot, "-o", csv);
    QOG_ASSERT_CONTAINS(qog_test_read(csv, NULL), "tour,A,0,\n1,12,true,tour,\"'=C\",2,\n");
    const char *data = qog_test_format("place=%s", places);
    QOG_ASSERT_CONTAINS(QOG_RUN("qog-solve", source, "--data", data).out, "x[2] = 1 at <b>&\n");
    QOG_ASSERT_CONTAINS(
        QOG_RUN("qog-solve", source, "--data", data, "--start", qog_test_format("@%s", csv)).err,
        "as a .tour file");
    const char *svg = qog_test_read(plot, NULL);
    QOG_ASSERT_CONTAINS(svg, "points=\"300,5200 9300,5200 9300,700 300,700 \"");
    QOG_ASSERT_CONTAINS(svg, ">&#60;b&#62;&#38;</text>");
}

static void display_data_and_geography_are_drawn(void **unused) {
    (void)unused;
    const char *plot = qog_test_path("route.svg");
    SOLVE(qog_test_write("shown.tsp",
                         "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: "
                         "UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3\n"
                         "DISPLAY_DATA_SECTION\n1 0 0\n2 9 0\n3 0 1\n"),
          "--stagnation", "1", "--plot", plot);
    QOG_ASSERT_CONTAINS(qog_test_read(plot, NULL), "points=\"300,1700 9300,1700 300,700 \"");
    SOLVE(qog_test_write("earth.tsp", "DIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n"
                                      "1 0 0\n2 0 20\n3 10 0\n"),
          "--stagnation", "1", "--plot", plot);
    QOG_ASSERT_CONTAINS(qog_test_read(plot, NULL), "points=\"300,5200 9300,5200 300,700 \"");
}

static void gaps_in_sparse_costs_get_a_warning(void **unused) {
    (void)unused;
    const char *gaps = qog_test_write("gaps.csv", "from,to,km\nA,B,1\nB,C,2\nC,A,3\nA,A,7\n");
    const char *full =
        qog_test_write("full.csv", "from,to,km\nA,B,1\nB,C,2\nC,A,3\nB,A,1\nC,B,2\nA,C,3\n");
    QOG_ASSERT_CONTAINS(QOG_RUN("qog-solve", gaps, "--problem", "tsp").err,
                        "3 of its pairs are not listed");
    QOG_ASSERT_CONTAINS(QOG_RUN("qog-solve", gaps, "--problem", "assignment").err,
                        "5 of its pairs are not listed");
    assert_string_equal(QOG_RUN("qog-solve", full, "--problem", "tsp").err, "");
}

static void bad_input_is_refused_with_its_cause(void **unused) {
    (void)unused;
    const char *circle = write_circle(), *svg = qog_test_path("never.svg");
    const char *three = qog_test_write("three.csv", "0,1,2\n1,0,3\n2,3,0\n");
    QOG_RUN("qogctl", "load", three, "--problem", "tsp", "--name", "trio");
#define TOUR(name, stops) qog_test_write(name ".tour", "TOUR_SECTION\n" stops "\n-1\n")
#define TSP(...) QOG_LIST("qog-solve", "--problem", "tsp", "--method", "aco", __VA_ARGS__)
    const struct {
        const char *const *arguments;
        int status;
        const char *message;
    } cases[] = {
        {TSP(qog_test_write("two.csv", "0,1\n1,0\n")), 5, "fewer than 3 cities"},
        {TSP(qog_test_write("hole.csv", "0,1,2\n1,0,\n2,3,0\n")), 2, "hole.csv:2"},
        {TSP(three, "--plot", svg), 2, "no coordinates"},
        {TSP(three, "--start", TOUR("twice", "1 2 2")), 2, "visits city 2 twice"},
        {TSP(three, "--start", TOUR("short", "1 2")), 2, "has 2 stops"},
        {TSP(three, "--start", TOUR("long", "1 2 3 4")), 2, "city 4 is past"},
        {TSP(three, "--start", TOUR("zero", "0 1 2")), 2, "counts from 1"},
        {TSP(three, "--start", "00000000"), 2, "the start is not a tour"},
        {TSP(circle, "--plot", qog_test_path("route.png")), 2, "ends in .svg"},
        {TSP(circle, "--plot", svg, "-o", qog_test_path("./never.svg")), 2, "its own file"},
        {QOG_LIST("qogctl", "eval", "trio", "--bits", qog_test_format("@%s", TOUR("ok", "1 2 3"))),
         2, "qog-solve --start"},
        {TSP(circle, "--rho", "1.5"), 2, "rho is 1.5"},
        {TSP(circle, "--alpha", "-1"), 2, "alpha is -1"},
        {TSP(circle, "--candidates", "129"), 5, "at most 128"},
        {TSP(circle, "--replicas", "4"), 2, "give its ants"},
        {QOG_LIST("qog-solve", circle, "--method", "sa", "--ants", "4"), 2, "use aco"},
    };
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        qog_test_output output = qog_test_run((qog_test_command){.arguments = cases[k].arguments});
        QOG_ASSERT_CONTAINS(output.err, cases[k].message);
        assert_int_equal(output.status, cases[k].status);
    }
}

static void an_output_never_replaces_an_input(void **unused) {
    (void)unused;
    const char *text = "a,b,c\n0,1,2\n1,0,3\n2,3,0\n", *table = qog_test_write("own.csv", text);
    const char *again = qog_test_path("./own.csv");
    const qog_test_command commands[] = {
        {.arguments = TSP(table, "-o", again)},
        {.arguments = TSP("--data", qog_test_format("distance=%s:a,b,c", table), "-o", again)},
        {.arguments = TSP("-", "-o", again), .input = table}};
    for (size_t k = 0; k < QOG_COUNT(commands); k++) {
        qog_test_output output = qog_test_run(commands[k]);
        assert_string_equal(qog_test_read(table, NULL), text);
        QOG_ASSERT_CONTAINS(output.err, "is an input");
        assert_int_equal(output.status, QOG_INVALID);
    }
}

static void only_a_model_that_reports_a_tour_is_searched_for_one(void **unused) {
    (void)unused;
    const char *three = qog_test_write("three.csv", "0,1,2\n1,0,3\n2,3,0\n");
    const char *tour = qog_test_path("longest.tour");
    qog_test_output output = QOG_RUN("qog-solve", three, "--problem", "assignment", "-o", tour);
    QOG_ASSERT_CONTAINS(output.err, "reports no tour");
    assert_string_equal(output.out, "");
    SOLVE(three, "--problem", "tsp", "--maximize", "-o", tour);
    QOG_ASSERT_CONTAINS(qog_test_read(tour, NULL), "Length = 6\n");
}

static void a_problem_that_is_too_large_is_refused(void **unused) {
    (void)unused;
    qog_solve_report *report;
    qog_model *model = load_ring(NULL, COLUMNS "minimize " ROUND_TRIP, 70000);
    QOG_ASSERT_STATUS(qog_model_solve(model, NULL, &report), QOG_LIMIT);
    QOG_ASSERT_CONTAINS(qog_error_message(), "at most 65535 cities");
    qog_model_close(model);

    const char *shared = qog_test_format("%s", getenv("QOG_SOCKET"));
    qog_test_server small = qog_test_server_start(
        &(qog_test_server_options){.flags = QOG_LIST("--memory-limit", "1M")});
    const char *source = qog_test_format("%s%s", ring_tour, COLUMNS "minimize " ROUND_TRIP);
    qog_test_output output =
        QOG_RUN("qog-solve", qog_test_write("wide.qog", source), "--set", "n=999");
    qog_test_server_stop(&small);
    setenv("QOG_SOCKET", shared, 1);
    QOG_ASSERT_CONTAINS(output.err, "--memory-limit");
    assert_int_equal(output.status, QOG_LIMIT);
}

int test_tours(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_picks_the_colony_by_the_algebra_and_builds_no_matrix),
        cmocka_unit_test(a_model_that_only_resembles_a_tour_is_refused_with_the_reason),
        cmocka_unit_test(a_suggested_tour_is_checked_and_may_meet_the_target),
        cmocka_unit_test(bits_from_the_pool_or_the_callback_are_taken_up_as_a_tour),
        cmocka_unit_test(several_tours_differ_and_stagnation_ends_the_search),
        cmocka_unit_test(unusual_distances_give_the_right_length),
        cmocka_unit_test(a_tour_goes_to_a_file_and_starts_any_method),
        cmocka_unit_test(labels_follow_the_route_and_stay_text),
        cmocka_unit_test(display_data_and_geography_are_drawn),
        cmocka_unit_test(gaps_in_sparse_costs_get_a_warning),
        cmocka_unit_test(bad_input_is_refused_with_its_cause),
        cmocka_unit_test(an_output_never_replaces_an_input),
        cmocka_unit_test(only_a_model_that_reports_a_tour_is_searched_for_one),
        cmocka_unit_test(a_problem_that_is_too_large_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
