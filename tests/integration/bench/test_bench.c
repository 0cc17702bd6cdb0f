/* qog-bench runs every case, reports every figure, and times no wrong matrix. */
#include "problem.h"
#include "support.h"

#include <jansson.h>
#include <string.h>

static const json_t *find_case(const json_t *cases, const char *name) {
    for (size_t at = 0; at < json_array_size(cases); at++) {
        const json_t *item = json_array_get(cases, at);
        if (strcmp(json_string_value(json_object_get(item, "name")), name) == 0)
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
    if (output.status != 0)
        QOG_TEST_FAIL("%s%s", output.out, output.err);
    json_t *report = json_loads(output.out, 0, NULL);
    assert_string_equal(json_string_value(json_object_get(report, "backend")), "cpu");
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
    json_decref(report);
}

static void cases_are_chosen_by_name_or_pattern(void **state) {
    (void)state;
    assert_string_equal(QOG_RUN("qog-bench", "--list", "handoff/small", "build/tsp-*").out,
                        "build/tsp-f64\nbuild/tsp-f32\nhandoff/small\n");
    qog_test_output output = QOG_RUN("qog-bench", "build", "build/nothing");
    assert_int_equal(output.status, QOG_INVALID);
    QOG_ASSERT_CONTAINS(output.err, "build/nothing");
}

static void a_case_that_fails_is_reported_and_the_others_run(void **state) {
    (void)state;
    qog_test_output output = QOG_RUN("qog-bench", "--backend", "cpu", "--bits", "1000000", "--runs",
                                     "1", "build/assignment-upper", "handoff/small");
    assert_int_equal(output.status, QOG_FAILED);
    QOG_ASSERT_CONTAINS(output.out, "build/assignment-upper\n    FAILED: ");
    QOG_ASSERT_CONTAINS(output.out, "bare map");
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
        cmocka_unit_test(cases_are_chosen_by_name_or_pattern),
        cmocka_unit_test(a_case_that_fails_is_reported_and_the_others_run),
        cmocka_unit_test(one_wrong_cell_fails_the_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
