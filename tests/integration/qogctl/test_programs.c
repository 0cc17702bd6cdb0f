/* LP files through the server and back, and the public files of other tools. */
#include "ctl.h"

#include "fail.h"
#include "text.h"

#include <glob.h>
#include <string.h>

static const char *export_source(const char *source) {
    CTL("load", qog_test_write("m.qog", source));
    return CTL("export", "m", "--to", "lp").out;
}

static void export_keeps_the_sense_the_bounds_and_each_constraint(void **state) {
    (void)state;
    assert_string_equal(
        export_source("binary x[3]\ninteger k in -2..5 encoding onehot\nfix x[2] = 1\n"
                      "maximize 0.5 - (k - x[0])^2\nnext: for (i in 1..2) x[i] >= x[i - 1]\n"
                      "span: 1 <= k * x[1] + 1 <= 2.5\nnever: x[0] - x[0] == 1\n"),
        "Maximize\n obj: - x(0) + 0 x(1) + 0 x(2) + 0 k + [ + 4 x(0) * k - 2 k ^ 2 ] / 2\n"
        "   + 0.5\nSubject To\n next(1): - x(0) + x(1) >= 0\n next(2): - x(1) + x(2) >= 0\n"
        " span.low: + [ + x(1) * k ] >= 0\n span.high: + [ + x(1) * k ] <= 1.5\n"
        " never: + 0 x(0) = 1\nBounds\n 1 <= x(2) <= 1\n -2 <= k <= 5\nBinaries\n x(0) x(1)\n"
        "Generals\n x(2) k\nEnd\n");
    QOG_ASSERT_CONTAINS(CTL("export", "m", "--to", "lp").err, "no place for weights or encodings");
}

static void spins_become_bits_and_a_soft_equality_a_cost(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(export_source("spin s[2]\nminimize s[0] * s[1]\nup: s[0] >= 1\n"),
                        " obj: - 2 s(0) - 2 s(1) + [ + 8 s(0) * s(1) ] / 2 + 1\nSubject To\n"
                        " up: + 2 s(0) >= 2\n");
    QOG_ASSERT_CONTAINS(export_source("binary a\nbinary b\nmaximize a\na + b == 1 soft weight 3\n"),
                        " obj: + 4 a + 3 b + [ - 12 a * b ] / 2 - 3\nSubject To\nBinaries");
    QOG_ASSERT_CONTAINS(export_source("binary a\nbinary b\nminimize a * b * a\n"),
                        "[ + 2 a * b ] / 2");
}

static void a_soft_inequality_prices_a_variable_for_its_excess(void **state) {
    (void)state;
    const char *text = export_source("integer k in -1..5\nbinary b\nmaximize 4 * k + b\n"
                                     "near: 0 <= k + b <= 2 soft weight 0.75\n");
    QOG_ASSERT_CONTAINS(text, " near.low: + k + b + near.low.excess >= 0\n"
                              " near.high: + k + b - near.high.excess <= 2\n");
    QOG_ASSERT_CONTAINS(text, " 0 <= near.high.excess <= 4\n");
    CTL("load", qog_test_write("back.lp", text));
    assert_true(qog_test_number(qog_test_ground_state("m"), "objective") == 13.25);
    assert_true(qog_test_number(qog_test_ground_state("back"), "objective") == 13.25);
}

static void what_lp_cannot_hold_is_refused_and_the_old_file_stays(void **state) {
    (void)state;
    const char *path = qog_test_write("kept.lp", "old");
    CTL("load", "tests/cases/quartic.qog");
    CTL_REFUSED(5, "the objective multiplies three or more", "export", "quartic", "-o", path);
    CTL("load", qog_test_write("m.qog", "binary x[3]\nwish: sum(i) x[i] <= 1.5 soft weight 2\n"));
    CTL_REFUSED(5, "constraint 'wish' is a soft inequality", "export", "m", "-o", path);
    assert_string_equal(qog_test_read(path, NULL), "old");
}

static void names_come_back_in_values_violations_and_export(void **state) {
    (void)state;
    CTL("load",
        qog_test_write("m.lp", "Maximize\n map + 2 tent\nSubject To\n light: map + tent <= 1\n"
                               " some: map + tent >= 1\nBinary\n map tent\nEnd\n"));
    json_t *result = CTL_JSON("eval", "m", "--bits", "11");
    assert_string_equal(qog_test_member(result, "labels"), "{\"x\":[[\"map\",\"tent\"]]}");
    QOG_ASSERT_CONTAINS(qog_test_member(result, "violations"), "\"labels\":[\"light\"]");
    QOG_ASSERT_CONTAINS(CTL("eval", "m", "--bits", "00").out, "[some] by 1\n");
    QOG_ASSERT_CONTAINS(CTL("export", "m", "--to", "lp").out, "\n light: + map + tent <= 1\n");
}

#define REAL_ROW "Maximize\n x + 2 y\nSubject To\n c: 0.123456789 x + 0.2 y %s\nBinary\n x y\nEnd\n"

static void long_decimals_ask_for_the_setting_that_admits_them(void **state) {
    (void)state;
    const char *path = qog_test_write("m.lp", qog_test_format(REAL_ROW, "<= 0.3"));
    CTL_REFUSED(2, "m.lp:4: constraint 'c' has numbers with more than 6 decimals", "load", path);
    CTL_REFUSED(2, "--set resolution=", "load", path);
    CTL("load", path, "--set", "resolution=0.01");
    assert_true(qog_test_number(qog_test_ground_state("m"), "objective") == 2);
    qog_test_write("m.lp", qog_test_format(REAL_ROW, "= 0.123456789"));
    CTL_REFUSED(2, "--set penalty=", "load", path);
    CTL("load", path, "--set", "penalty=1000");
    assert_true(qog_test_number(qog_test_ground_state("m"), "objective") == 1);
}

enum { VARIABLES = 3, ROWS = 2, STATES = 27 };

/* Row 0 is the objective. Each variable takes three values, from its `low` on. */
typedef struct program {
    int low[VARIABLES], halves[1 + ROWS][VARIABLES], product[1 + ROWS];
    int least[1 + ROWS], most[1 + ROWS];
} program;

static int draw(unsigned short *seed, int least, int most) {
    return least + (int)(erand48(seed) * (most - least + 1));
}

static double value_of(const program *p, int row, int state) {
    int x[] = {p->low[0] + state % 3, p->low[1] + state / 3 % 3, p->low[2] + state / 9};
    double value = p->product[row] * x[0] * x[1];
    for (int k = 0; k < VARIABLES; k++)
        value += p->halves[row][k] * x[k] / 2.0;
    return value;
}

static void print_sum(qog_text *text, const program *p, int row) {
    for (int k = 0; k < VARIABLES; k++)
        qog_text_print(text, " %+g v%d", p->halves[row][k] / 2.0, k);
    qog_text_print(text, " + [ %d v0 * v1 ]%s", p->product[row] * (row ? 1 : 2), row ? "" : " / 2");
}

/* The rows' bounds lie around one state's values, so that there is a solution. */
static const char *draw_program(unsigned short *seed, program *p) {
    qog_text text = {0};
    int state = draw(seed, 0, STATES - 1);
    for (int k = 0; k < VARIABLES; k++)
        p->low[k] = draw(seed, -2, 1);
    for (int row = 0; row <= ROWS; row++) {
        int step = draw(seed, 1, 2), sides = draw(seed, 0, 2);
        for (int k = 0; k < VARIABLES; k++)
            p->halves[row][k] = step * draw(seed, -1, 1);
        p->product[row] = row < ROWS ? draw(seed, -1, 1) : 0;
        int twice = (int)(2 * value_of(p, row, state));
        p->least[row] = sides == 1 ? -999 : twice - draw(seed, 0, 1);
        p->most[row] = sides == 2 ? 999 : twice + draw(seed, 0, 1);
        qog_text_print(&text, "%s", row == 0 ? "Maximize\n" : row == 1 ? "\nSubject To\n" : "\n");
        if (row)
            qog_text_print(&text, "r%d: %g <=", row, sides == 1 ? -1e30 : p->least[row] / 2.0);
        print_sum(&text, p, row);
        if (row && sides != 2)
            qog_text_print(&text, " <= %g", p->most[row] / 2.0);
    }
    qog_text_print(&text, "\nBounds\n");
    for (int k = 0; k < VARIABLES; k++)
        qog_text_print(&text, "%d <= v%d <= %d\n", p->low[k], k, p->low[k] + 2);
    qog_text_print(&text, "General\nv0 v1 v2\nEnd\n");
    const char *path = qog_test_write("drawn.lp", text.bytes);
    qog_text_free(&text);
    return path;
}

/* Both bits of a variable weigh 1, and its slack and auxiliary bits do not count. */
static void check_program(const program *p, const char *path, int seed) {
    int bits = (int)qog_test_number(CTL_JSON("load", path, "--name", "m"), "bits");
    qog_text states = {0};
    for (int state = 0; state < STATES; state++) {
        for (int bit = 0, rest = state; bit < bits; rest /= bit++ % 2 ? 3 : 1)
            qog_text_print(&states, "%d%s", rest % 3 > bit % 2, bit == bits - 1 ? "\n" : "");
    }
    json_t *results = CTL_JSON("eval", "m", "--bits",
                               qog_test_format("@%s", qog_test_write("s.txt", states.bytes)));
    qog_text_free(&states);
    for (int state = 0; state < STATES; state++) {
        const json_t *result = json_array_get(results, (size_t)state);
        bool feasible = true;
        for (int row = 1; row <= ROWS; row++)
            feasible &= p->least[row] <= 2 * value_of(p, row, state) &&
                        2 * value_of(p, row, state) <= p->most[row];
        if (qog_test_number(result, "objective") != value_of(p, 0, state) ||
            json_is_true(json_object_get(result, "feasible")) != feasible)
            QOG_TEST_FAIL("seed %d, state %d of:\n%s", seed, state, qog_test_read(path, NULL));
    }
}

static void random_programs_mean_the_same_before_and_after_export(void **state) {
    (void)state;
    for (int number = 0; number < 16; number++) {
        unsigned short seed[] = {(unsigned short)number, 5, (unsigned short)(4099 * number)};
        program p = {0};
        check_program(&p, draw_program(seed, &p), number);
        CTL("export", "m", "-o", qog_test_path("back.lp"));
        check_program(&p, qog_test_path("back.lp"), number);
    }
}

static void every_public_file_loads_or_is_refused_for_its_reason(void **state) {
    (void)state;
    static const char *const refusals[][2] = {{"/coo_qubo.qubo", "but the file has 4"},
                                              {"/test_quadratic_variables.lp", "'i0' is unbounded"},
                                              {"/qiskit/", "is continuous"},
                                              {"/scip/", "is semi-continuous"},
                                              {"_complex_", "is complex"},
                                              {"/sampleQUBO.txt", "--format mqlib"}};
    glob_t found;
    assert_int_equal(glob(qog_test_format("%s/*/*", qog_test_data("qubo")), 0, NULL, &found), 0);
    for (size_t k = 0; k < found.gl_pathc; k++) {
        const char *reason = NULL;
        for (size_t r = 0; r < QOG_COUNT(refusals); r++)
            reason = strstr(found.gl_pathv[k], refusals[r][0]) ? refusals[r][1] : reason;
        if (reason)
            CTL_REFUSED(2, reason, "load", found.gl_pathv[k]);
        else
            CTL("build", found.gl_pathv[k], "--name", "m");
    }
    globfree(&found);
}

/* bqpjson's own tool made 001s.qubo from 001s.json, whose variables are 2, 4 and 6. */
static void bqpjson_agrees_with_its_makers_conversion(void **state) {
    (void)state;
    CTL("load", qog_test_data("qubo/bqpjson/001s.json"), "--name", "json");
    CTL("load", qog_test_data("qubo/bqpjson/001s.qubo"), "--name", "qubo");
    for (int k = 0; k < 8; k++) {
        const char *few = qog_test_format("%d%d%d", k & 1, k >> 1 & 1, k >> 2);
        const char *all = qog_test_format("00%c0%c0%c", few[0], few[1], few[2]);
        qog_test_assert_near(qog_test_number(CTL_JSON("eval", "json", "--bits", few), "energy"),
                             qog_test_number(CTL_JSON("eval", "qubo", "--bits", all), "energy"),
                             few);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(export_keeps_the_sense_the_bounds_and_each_constraint),
        QOG_WITH_SERVER(spins_become_bits_and_a_soft_equality_a_cost),
        QOG_WITH_SERVER(a_soft_inequality_prices_a_variable_for_its_excess),
        QOG_WITH_SERVER(what_lp_cannot_hold_is_refused_and_the_old_file_stays),
        QOG_WITH_SERVER(names_come_back_in_values_violations_and_export),
        QOG_WITH_SERVER(long_decimals_ask_for_the_setting_that_admits_them),
        QOG_WITH_SERVER(random_programs_mean_the_same_before_and_after_export),
        QOG_WITH_SERVER(every_public_file_loads_or_is_refused_for_its_reason),
        QOG_WITH_SERVER(bqpjson_agrees_with_its_makers_conversion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
