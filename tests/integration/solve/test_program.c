/* qog-solve's flags, output and exit statuses. */
#include "fail.h"
#include "solving.h"

#include <string.h>

static const char *const pick_source = "param k = 2\n"
                                       "binary x[5]\n"
                                       "maximize sum(i) (i + 1) * x[i]\n"
                                       "few: sum(i) x[i] <= k\n";

static void a_file_is_solved_with_no_server_running(void **unused) {
    (void)unused;
    const char *socket = qog_test_path("nobody.sock");
    const json_t *answer = SOLVE(qog_test_write("pick.qog", pick_source), "--socket", socket);
    const char *const keys[] = {"version", "energy", "violation_count", "violations",     "values",
                                "labels",  "seed",   "seconds",         "seconds_to_best"};
    for (size_t k = 0; k < QOG_COUNT(keys); k++)
        assert_non_null(json_object_get(answer, keys[k]));
    assert_string_equal(qog_test_string(answer, "name"), "pick");
    assert_string_equal(qog_test_string(answer, "method"), "exact");
    assert_memory_equal(qog_test_string(answer, "solution"), "00011", 5);
    assert_true(qog_test_number(answer, "objective") == 9);
    assert_true(json_is_true(json_object_get(answer, "feasible")));
    assert_int_equal(QOG_RUN("qog-solve", "pick", "--socket", socket).status, QOG_NO_SERVER);
    QOG_ASSERT_CONTAINS(QOG_RUN("qog-solve", qog_test_path("pick.qog")).out, "objective   9\n");
}

static void set_and_sweep_leave_the_shared_model_alone(void **unused) {
    (void)unused;
    qog_model *model = load(server, "pick", pick_source, 0), *latest;
    assert_true(qog_test_number(SOLVE("pick", "--set", "k=3"), "objective") == 12);
    assert_true(qog_test_number(SOLVE(qog_test_write("pick.qog", pick_source), "--set", "k=1"),
                                "objective") == 5);
    const json_t *answers = SOLVE("pick", "--sweep", "k=4:1:4");
    const double objectives[] = {14, 12, 9, 5};
    assert_int_equal(json_array_size(answers), 4);
    for (size_t k = 0; k < 4; k++) {
        const json_t *answer = json_array_get(answers, k);
        assert_true(qog_test_number(answer, "objective") == objectives[k]);
        assert_true(qog_test_number(json_object_get(answer, "sweep"), "k") == 4 - (double)k);
    }
    qog_result_list *pool;
    QOG_ASSERT_OK(qog_model_open(server, "pick", &latest));
    QOG_ASSERT_OK(qog_model_best(latest, 1, &pool));
    assert_int_equal(qog_model_version(latest), qog_model_version(model));
    assert_int_equal(pool->count, 0);
    qog_free(pool);
    qog_model_close(latest);
    qog_model_close(model);
}

static void a_search_ends_by_time_or_at_its_target(void **unused) {
    (void)unused;
    qog_model_close(load(server, "ring", ring_source, 100));
    QOG_ASSERT_CONTAINS(QOG_RUN("qog-solve", "ring", "--target", "9007199254740993").err,
                        "the nearest is 9007199254740992");
    const json_t *answer = SOLVE("ring", "--target", "100", "--time", "20");
    assert_string_equal(qog_test_string(answer, "end"), "target");
    assert_true(qog_test_number(answer, "objective") == 100);

    qog_test_output output =
        QOG_RUN("qog-solve", "ring", "--json", "--target", "101", "--time", "0.2");
    QOG_ASSERT_CONTAINS(output.err, "target was not reached");
    answer = qog_test_answer(output);
    assert_string_equal(qog_test_string(answer, "end"), "time");
    assert_true(qog_test_number(answer, "seconds") >= 0.15);
    assert_true(qog_test_number(answer, "seconds_to_best") <= qog_test_number(answer, "seconds"));
}

/* One sweep could never find this ring's best cut by itself. */
static void a_start_is_never_made_worse(void **unused) {
    (void)unused;
    enum { BITS = 500 };
    qog_model_close(load(server, "long", ring_source, BITS));
    char rows[2 * (BITS + 1) + 1] = "";
    for (int bit = 0; bit < BITS; bit++) {
        rows[bit] = '0';
        rows[BITS + 1 + bit] = bit % 2 ? '1' : '0';
    }
    rows[BITS] = '\n';
    assert_true(qog_test_number(SOLVE("long", "--sweeps", "1", "--start", "best"), "objective") <
                BITS);
    const char *start = qog_test_format("@%s", qog_test_write("start.txt", rows));
    assert_true(qog_test_number(SOLVE("long", "--sweeps", "1", "--start", start), "objective") ==
                BITS);
    assert_true(qog_test_number(SOLVE("long", "--sweeps", "1", "--start", "best"), "objective") ==
                BITS);
}

static void the_file_has_labels_as_text_and_reads_back(void **unused) {
    (void)unused;
    qog_recipe *recipe;
    qog_model *model;
    QOG_ASSERT_OK(qog_recipe_create("data gain[n]\nbinary x[n]\nmaximize sum(i) gain[i] * x[i]\n",
                                    NULL, &recipe));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "gain", 1, &(int64_t){3}, QOG_F64,
                                       (const double[]){4, -1, 2}));
    QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "gain", 0, QOG_LIST("=1+1", "a,\"b\"", "c\033")));
    QOG_ASSERT_OK(qog_model_load(server, recipe, "gains", &model));
    qog_recipe_free(recipe);
    qog_model_close(model);

    const char *path = qog_test_path("solution.csv");
    assert_int_equal(json_array_size(SOLVE("gains", "--solutions", "2", "-o", path)), 2);
    assert_string_equal(qog_test_read(path, NULL),
                        "solution,objective,feasible,variable,index_1,value,bits\n"
                        "1,6,true,x,\"'=1+1\",1,'101\n"
                        "1,6,true,x,\"a,\"\"b\"\"\",0,\n"
                        "1,6,true,x,c\xef\xbf\xbd,1,\n"
                        "2,5,true,x,\"'=1+1\",1,'111\n"
                        "2,5,true,x,\"a,\"\"b\"\"\",1,\n"
                        "2,5,true,x,c\xef\xbf\xbd,1,\n");
    qog_samples *samples;
    QOG_ASSERT_OK(qog_samples_read(qog_test_format("@%s", path), 3, NULL, &samples));
    assert_int_equal(samples->count, 2);
    assert_memory_equal(samples->rows, "\1\0\1\1\1\1", 6);
    qog_samples_free(samples);
}

static void labels_that_look_like_numbers_stay_text(void **unused) {
    (void)unused;
    const char *path = qog_test_path("solution.csv");
    const char *gains =
        qog_test_write("g.csv", "007,1\n3-4,1\n1e5,1\n12,1\na1,1\nb,1\nc,1\nd,1\ne2,1\n");
    SOLVE(qog_test_write("m.qog", "data g[n]\nbinary x[n]\nmaximize sum(i) g[i] * x[i]\n"),
          "--data", qog_test_format("g=%s", gains), "-o", path);
    for (const char *const *cell = QOG_LIST("\"'007\"", "\"'3-4\"", "\"'1e5\"", "12", "a1", "e2");
         *cell; cell++)
        QOG_ASSERT_CONTAINS(qog_test_read(path, NULL), qog_test_format(",x,%s,1,", *cell));
}

static void a_tour_is_reported(void **unused) {
    (void)unused;
    const char *table = qog_test_write("ways.csv", "0,9,1,9\n9,0,9,1\n9,1,0,9\n1,9,9,0\n");
    const json_t *answer =
        SOLVE("--problem", "tsp", "--data", qog_test_format("distance=%s", table));
    const json_t *tour = json_object_get(answer, "tour");
    const double cities[] = {0, 2, 1, 3};
    assert_int_equal(json_array_size(tour), 4);
    for (size_t stop = 0; stop < 4; stop++)
        assert_true(json_number_value(json_array_get(tour, stop)) == cities[stop]);
}

static void finding_nothing_feasible_is_a_warning(void **unused) {
    (void)unused;
    const char *path =
        qog_test_write("odd.qog", "binary x[3]\nsum(i) x[i] == 1\nsum(i) x[i] == 2\n");
    qog_test_output output = QOG_RUN("qog-solve", path, "--json");
    QOG_ASSERT_CONTAINS(output.err, "no feasible solution");
    assert_true(json_is_false(json_object_get(qog_test_answer(output), "feasible")));
}

static void each_refusal_has_its_status_and_one_line(void **unused) {
    (void)unused;
    qog_model_close(load(server, "wide", ring_source, 41));
    const struct {
        const char *const *arguments;
        int status;
        const char *says;
    } refusals[] = {
        {QOG_LIST("qog-solve", "--json"), 2, "nothing to solve"},
        {QOG_LIST("qog-solve", "absent"), 4, "absent"},
        {QOG_LIST("qog-solve", "absent.txt"), 2, "absent.txt"},
        {QOG_LIST("qog-solve", "wide", "--method", "aco"), 5, "use auto or sa"},
        {QOG_LIST("qog-solve", "wide", "--method", "magic"), 2, "use auto, sa, "},
        {QOG_LIST("qog-solve", "wide", "--method", "sa", "--trotters", "8"), 2, "use sqa"},
        {QOG_LIST("qog-solve", "wide", "--method", "sqa", "--trotters", "7"), 2, "even"},
        {QOG_LIST("qog-solve", "wide", "--method", "exact"), 5, "at most 40 bits"},
        {QOG_LIST("qog-solve", "wide", "--method", "exact", "--sweeps", "9"), 2, "sweeps"},
        {QOG_LIST("qog-solve", "wide", "--replicas", "99999999999"), 5, "replicas"},
        {QOG_LIST("qog-solve", "wide", "--sweep", "n=1:2"), 2, "KEY=FROM:TO:COUNT"},
        {QOG_LIST("qog-solve", "wide", "--sweep", "nothing=1:2:2"), 2, "nothing"},
        {QOG_LIST("qog-solve", "wide", "--start", "0101"), 2, "41"},
        {QOG_LIST("qog-solve", "wide", "-o", qog_test_path("no/such.csv")), 2, "cannot write"},
    };
    for (size_t k = 0; k < QOG_COUNT(refusals); k++) {
        qog_test_output output =
            qog_test_run((qog_test_command){.arguments = refusals[k].arguments});
        QOG_ASSERT_CONTAINS(output.err, refusals[k].says);
        QOG_ASSERT_CONTAINS(output.err, "; ");
        assert_int_equal(output.status, refusals[k].status);
        assert_string_equal(strchr(output.err, '\n'), "\n");
        assert_string_equal(output.out, "");
    }
}

static void a_few_hundred_sweeps_cut_g22_well(void **unused) {
    (void)unused;
    const json_t *answer = SOLVE(qog_test_data("gset/G22.txt"), "--sweeps", "300", "--seed", "1");
    assert_true(qog_test_number(answer, "objective") >= 13300);
}

int test_program(void) {
    const struct CMUnitTest program[] = {
        cmocka_unit_test(a_file_is_solved_with_no_server_running),
        cmocka_unit_test(set_and_sweep_leave_the_shared_model_alone),
        cmocka_unit_test(a_search_ends_by_time_or_at_its_target),
        cmocka_unit_test(a_start_is_never_made_worse),
        cmocka_unit_test(the_file_has_labels_as_text_and_reads_back),
        cmocka_unit_test(labels_that_look_like_numbers_stay_text),
        cmocka_unit_test(a_tour_is_reported),
        cmocka_unit_test(finding_nothing_feasible_is_a_warning),
        cmocka_unit_test(each_refusal_has_its_status_and_one_line),
        cmocka_unit_test(a_few_hundred_sweeps_cut_g22_well),
    };
    return cmocka_run_group_tests(program, NULL, NULL);
}
