/* qog-bench runs every case, reports every figure, and times no wrong matrix. */
#include "answers.h"
#include "problem.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const json_t *find_case(const json_t *cases, const char *name) {
    for (size_t at = 0; at < json_array_size(cases); at++) {
        const json_t *item = json_array_get(cases, at);
        if (strcmp(qog_test_string(item, "name"), name) == 0)
            return item;
    }
    QOG_TEST_FAIL("there is no case %s", name);
}

static void assert_figures(const json_t *cases, const char *name, const char *const *keys) {
    for (; *keys; keys++)
        if (!(json_number_value(json_object_get(find_case(cases, name), *keys)) > 0))
            QOG_TEST_FAIL("%s has no %s", name, *keys);
}

static void every_listed_case_passes_its_check_and_has_its_figures(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN("qog-bench", "--backend", "cpu", "--shrink", "50", "--runs",
                                     "1", "--json", "build", "handoff");
    json_t *report = qog_test_answer(output);
    assert_string_equal(qog_test_string(report, "backend"), "cpu");
    const json_t *cases = json_object_get(report, "cases");
    size_t listed = 0;
    for (const char *letter = QOG_RUN("qog-bench", "--list", "build", "handoff").out; *letter;
         letter++)
        listed += *letter == '\n';
    assert_int_equal(json_array_size(cases), listed);
    assert_figures(cases, "assignment-f64",
                   QOG_LIST("bits", "bytes", "device_seconds", "fill_seconds", "fill_speed_share",
                            "dissertation_seconds", "acquire_seconds", "load_and_build_seconds"));
    assert_figures(cases, "reweigh-tsp", QOG_LIST("set_and_acquire_seconds"));
    assert_figures(cases, "csr-maxcut", QOG_LIST("nonzeros", "peak_bytes", "time_ratio"));
    assert_figures(cases, "large", QOG_LIST("acquire_seconds", "bare_map_seconds"));
    assert_figures(cases, "memory", QOG_LIST("server_resident_bytes", "client_resident_bytes"));
}

static void a_dense_build_is_timed_against_another_back_end(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN("qog-bench", "--backend", "cpu", "--versus", "cpu", "--shrink",
                                     "50", "--runs", "1", "--json", "build/qap-f32");
    json_t *report = qog_test_answer(output);
    assert_string_equal(qog_test_string(report, "versus"), "cpu");
    assert_figures(json_object_get(report, "cases"), "qap-f32",
                   QOG_LIST("device_seconds", "versus_device_seconds", "versus_speed_share",
                            "acquire_seconds", "versus_acquire_seconds"));
    assert_int_equal(QOG_RUN("qog-bench", "--versus", "abacus", "build").status, QOG_INVALID);
}

static void cases_are_chosen_by_name_or_pattern(void **state) {
    (void)state;
    assert_string_equal(QOG_RUN("qog-bench", "--list", "handoff/small", "build/tsp-f*").out,
                        "build/tsp-f64\nbuild/tsp-f32\nhandoff/small\n");
    assert_string_equal(QOG_RUN("qog-bench", "--list", "--json", "handoff/small").out,
                        "[{\"suite\": \"handoff\", \"name\": \"small\"}]\n");
    qog_test_output output = QOG_RUN("qog-bench", "build", "build/nothing");
    assert_int_equal(output.status, QOG_INVALID);
    QOG_ASSERT_CONTAINS(output.err, "build/nothing");
}

static void a_suite_that_is_not_built_says_how_to_get_it(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN(qog_test_companion("bench_without_cluster"), "cluster/stages");
    assert_int_equal(output.status, QOG_LIMIT);
    QOG_ASSERT_CONTAINS(output.err, "cluster is not built; install libopenblas-dev");
}

static void a_case_that_fails_is_reported_and_the_others_run(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN("qog-bench", "--backend", "cpu", "--bits", "1000000", "--runs",
                                     "1", "build/assignment-upper", "handoff/small");
    assert_int_equal(output.status, QOG_FAILED);
    QOG_ASSERT_CONTAINS(output.out, "build/assignment-upper\n    FAILED: ");
    QOG_ASSERT_CONTAINS(output.out, "bare map");
}

static json_t *run_solve_cases(const char *data, const char *python, const char *const *names) {
    qog_test_output output = qog_test_run(
        (qog_test_command){.arguments = QOG_LIST("qog-bench", "--json", "--shrink", "10", "--runs",
                                                 "1", names[0], names[1], names[2]),
                           .environment = QOG_LIST(qog_test_format("QOG_DATA_DIR=%s", data),
                                                   qog_test_format("QOG_PYTHON=%s", python))});
    return qog_test_answer(output);
}

static const json_t *member(const json_t *report, const char *name, const char *key) {
    const json_t *value = json_object_get(find_case(json_object_get(report, "cases"), name), key);
    if (!value)
        QOG_TEST_FAIL("%s has no %s", name, key);
    return value;
}

/* Stand-ins under the real names: a triangle, whose best cut is 2. */
static const char *write_data(void) {
    mkdir(qog_test_path("gset"), 0700);
    for (const char *const *name = QOG_LIST("G9", "G13", "G22"); *name; name++)
        qog_test_write(qog_test_format("gset/%s.txt", *name), "3 3\n1 2 1\n2 3 1\n1 3 1\n");
    qog_test_write("best_known.tsv", "file\tinstance\tsense\tbest_known\n"
                                     "gset/G9.txt\tG9\tmax\t2\n"
                                     "gset/G13.txt\tG13\tmax\t4\n"
                                     "gset/G22.txt\tG22\tmax\t2\n");
    return qog_test_folder();
}

static void a_goal_is_met_or_missed_by_the_table_of_best_values(void **state) {
    (void)state;
    json_t *report = run_solve_cases(write_data(), "",
                                     QOG_LIST("solve/cut-G9", "solve/cut-G13", "solve/cold-*"));
    const json_t *missed = member(report, "cut-G13", "gap_share");
    assert_true(json_is_true(json_object_get(member(report, "cut-G9", "gap_share"), "met")));
    assert_true(json_is_false(json_object_get(missed, "met")));
    assert_true(json_number_value(json_object_get(missed, "value")) == 0.5);
    assert_true(json_number_value(member(report, "cold-G22", "fastest_seconds")) > 0);
    assert_int_equal(json_integer_value(json_object_get(report, "goals")), 3);
}

static void a_sweep_passes_its_check_and_is_timed(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN("qog-bench", "--backend", "cpu", "--shrink", "100", "--runs",
                                     "1", "--json", "solve/sweep-32", "solve/sweep-slices");
    json_t *report = qog_test_answer(output);
    assert_true(json_number_value(member(report, "sweep-32", "sweep_seconds")) > 0);
    assert_true(json_number_value(member(report, "sweep-slices", "replicas")) == 128);
}

static void a_case_that_lacks_its_data_or_its_rival_says_so(void **state) {
    (void)state;
    const char *const *names = QOG_LIST("solve/cut-tally", "solve/cpu-dwave", "solve/cut-G9");
    json_t *report = run_solve_cases("", "", names);
    QOG_ASSERT_CONTAINS(json_string_value(member(report, "cut-G9", "skipped")), "QOG_DATA_DIR");
    report = run_solve_cases(write_data(), qog_test_path("no-python"), names);
    QOG_ASSERT_CONTAINS(json_string_value(member(report, "cpu-dwave", "skipped")),
                        "dwave-samplers");
    QOG_ASSERT_CONTAINS(json_string_value(member(report, "cut-tally", "skipped")), "solve/cut-*");
}

static void the_rivals_cuts_are_evaluated_by_the_server(void **state) {
    (void)state;
    const char *python = "build-venv/bin/python";
    if (access(python, X_OK) != 0) {
        print_message("skipped: it needs build-venv, which tools/check makes\n");
        skip();
    }
    const char *name = "solve/cpu-dwave";
    json_t *report = run_solve_cases(write_data(), python, QOG_LIST(name, name, name));
    const json_t *cut = member(report, "cpu-dwave", "average_cut");
    assert_true(json_number_value(json_object_get(cut, "at_least")) == 2);
}

/* The dissertation's figure 4.18. */
static double matrix[] = {-1, 2, 1, 0, -1, 0, 1, -1, 2, -1};

static qog_status read_matrix(int64_t at, size_t bytes, void *host) {
    memcpy(host, (const char *)matrix + at, bytes);
    return QOG_OK;
}

static void one_wrong_cell_fails_the_check(void **state) {
    (void)state;
    problem made = {0};
    QOG_ASSERT_OK(make_assignment(&made, 4));
    made.rows = made.columns = 2;
    made.bits = 4;
    made.a = (const double[4]){0};
    made.weights[0] = made.weights[1] = 1;
    readable view = {.geometry = &(qog_geometry){.bits = 4, .h_at = -1}, .read = read_matrix};
    QOG_ASSERT_OK(verify_rows(&made, &view));
    for (size_t cell = 0; cell < sizeof matrix / sizeof *matrix; cell++) {
        matrix[cell] += 1;
        QOG_ASSERT_STATUS(verify_rows(&made, &view), QOG_FAILED);
        matrix[cell] -= 1;
    }
    problem_free(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_listed_case_passes_its_check_and_has_its_figures),
        cmocka_unit_test(a_dense_build_is_timed_against_another_back_end),
        cmocka_unit_test(cases_are_chosen_by_name_or_pattern),
        cmocka_unit_test(a_suite_that_is_not_built_says_how_to_get_it),
        cmocka_unit_test(a_case_that_fails_is_reported_and_the_others_run),
        cmocka_unit_test(a_goal_is_met_or_missed_by_the_table_of_best_values),
        cmocka_unit_test(a_sweep_passes_its_check_and_is_timed),
        cmocka_unit_test(a_case_that_lacks_its_data_or_its_rival_says_so),
        cmocka_unit_test(the_rivals_cuts_are_evaluated_by_the_server),
        cmocka_unit_test(one_wrong_cell_fails_the_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
