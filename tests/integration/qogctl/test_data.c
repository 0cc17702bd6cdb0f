/* Public instances: each stored solution evaluates to its recorded value. */
#include "ctl.h"

#include "text.h"

#include <glob.h>
#include <string.h>

static double objective_of(const char *input, const char *samples) {
    CTL("load", input, "--name", "m");
    json_t *result = CTL_JSON("eval", "m", "--bits", qog_test_format("@%s", samples));
    assert_string_equal(qog_test_member(result, "feasible"), "true");
    return qog_test_number(result, "objective");
}

static void stored_cuts_have_their_values(void **state) {
    (void)state;
    assert_true(objective_of(qog_test_data("gset/G55.txt"),
                             qog_test_data("gset/cuts/solution_ubqp_G55_score_-10299.csv")) ==
                10299);
    qog_text bits = {0};
    for (const char *hex = qog_test_read(qog_test_data("gset/cuts/G81_bit_stream.txt"), NULL);
         *hex > ' '; hex++) {
        long digit = strtol((char[]){*hex, 0}, NULL, 16);
        qog_text_print(&bits, "%ld%ld%ld%ld", digit >> 3, digit >> 2 & 1, digit >> 1 & 1,
                       digit & 1);
    }
    const char *path = qog_test_write("cut.txt", bits.bytes);
    qog_text_free(&bits);
    assert_true(objective_of(qog_test_data("gset/G81.txt"), path) == 14060);
}

/* A .sln file is n, the cost, and each facility's site from 1. */
static void check_placement(const char *solution) {
    char *next = (char *)qog_test_read(solution, NULL);
    long n = strtol(next, &next, 10);
    double cost = strtod(next, &next);
    qog_text bits = {0};
    for (long facility = 0; facility < n; facility++) {
        long site = strtol(next + strspn(next, " ,\r\n"), &next, 10) - 1;
        for (long k = 0; k < n; k++)
            qog_text_append(&bits, k == site ? "1" : "0", 1);
    }
    const char *path = qog_test_write("placement.txt", bits.bytes);
    qog_text_free(&bits);
    const char *input = qog_test_format("%.*sdat", (int)strlen(solution) - 3, solution);
    qog_test_assert_near(objective_of(input, path), cost, solution);
}

static void stored_placements_have_their_costs(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(glob(qog_test_format("%s/*.sln", qog_test_data("qaplib")), 0, NULL, &found),
                     0);
    for (size_t k = 0; k < found.gl_pathc; k++)
        check_placement(found.gl_pathv[k]);
    globfree(&found);
}

static void real_files_load_with_their_sizes(void **state) {
    (void)state;
    static const char *const files[][3] = {{"gset/variants/G11_crlf.txt", "maxcut", "800"},
                                           {"qubo/mqlib/sampleMaxCut.txt", "maxcut", "3"},
                                           {"qubo/qbsolv/factoring.qubo", "qubo", "127"},
                                           {"qubo/qbsolv/bqp1000_1.qubo", "qubo", "1000"},
                                           {"qubo/bqpjson/001b.qubo", "qubo", "112"},
                                           {"dimacs/anna.col", "coloring", "552"},
                                           {"dimacs/keller4.clq", "clique", "171"}};
    for (size_t k = 0; k < sizeof files / sizeof files[0]; k++) {
        json_t *model = CTL_JSON("load", qog_test_data(files[k][0]), "--problem", files[k][1]);
        assert_string_equal(qog_test_member(model, "bits"), files[k][2]);
    }
    CTL_REFUSED(2, "suggests a QUBO", "load", qog_test_data("qubo/mqlib/sampleQUBO.txt"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(stored_cuts_have_their_values),
        QOG_WITH_SERVER(stored_placements_have_their_costs),
        QOG_WITH_SERVER(real_files_load_with_their_sizes),
    };
    return qog_test_has_data() ? cmocka_run_group_tests(tests, NULL, NULL) : QOG_TEST_SKIPPED;
}
