/* LP files: the dialects that solvers write, and the mistakes that people make. */
#include "reading.h"

#include <string.h>

#define OBJECTIVE(text) "Minimize\n " text "\nBinary\n x y\nEnd\n"
#define ROWS(text) "Minimize\n x + y\nSubject To\n " text "\nBinary\n x y\nEnd\n"
#define BOUNDS(text) "Minimize\n x\nBounds\n " text "\nGeneral\n x\nEnd\n"
#define XY "offset=0 cost[x|y]~1 1 "

static void the_objectives_bracket_is_halved_and_a_constraints_is_not(void **state) {
    (void)state;
    CHECK_READ(
        {"a.lp", OBJECTIVE("obj: 2x -.5 y + 3 + [ x^2 + 6 x*y ]/2 - 1"),
         "offset=2 cost[x|y]~2 -0.5 Q[2,2]~0.5 3 0 0"},
        {"a.lp", OBJECTIVE("- [ 4 x y - 2 y ^ 2 ] / 2 + - 1e1 x"),
         "offset=0 cost[x|y]~-10 0 Q[2,2]~0 -2 0 1"},
        {"a.lp", ROWS("c: x + [ 4 x * y ] = 1"),
         XY
         "equal_quadratic_A[c,2]~1 0 equal_quadratic_Q[1,2,2]~0 4 0 0 equal_quadratic_high[1]=1"});
}

static void a_row_may_be_spelled_in_many_ways(void **state) {
    (void)state;
    static const char *const spellings[] = {
        ROWS("c1: 2 x + 3 y <= 4"),
        ROWS("2x+3y<4"),
        ROWS("c1 : +2 * x\n + 3 y \\ note\n =< +4"),
        ROWS("x + 3 y + x + 1 <= 5"),
        ROWS("4 >= 2 x + 3 y"),
        ROWS("-inf <= 2 x + 3 y <= 4"),
        ROWS("2\xc2\xa0x + 3 y \xe2\x89\xa4 4"),
        ROWS("-1e30 <= 2 x + 3 y <= 4\n x >= -1e30"),
        "My model\nMIN x + y\ns.t. 2 x + 3 y <= 4\nbin x y\nsemi\nsos\nend"};
    for (size_t k = 0; k < sizeof spellings / sizeof spellings[0]; k++)
        assert_string_equal(READ_TEXT("a.lp", spellings[k]),
                            XY "at_most_A[c1,2]~2 3 at_most_high[1]=4");
    assert_string_equal(READ_TEXT("a.txt", spellings[0]), READ_TEXT("a.lp", spellings[0]));
}

static void rows_that_can_share_a_penalty_form_a_family(void **state) {
    (void)state;
    CHECK_READ({"a.lp", ROWS("a: x + y <= 1\n job-2: x + y >= 1\n 3: x - y <= 0"),
                XY "at_most_narrow_A[a|3,2]~1 1 1 -1 at_most_narrow_high[2]=1 0 "
                   "at_least_narrow_A[job-2,2]~1 1 at_least_narrow_low[1]=1"},
               {"a.lp", ROWS("r: -1 <= x - 0.25 y + 1 <= 4"),
                XY "range_d2_A[r,2]~1 -0.25 range_d2_low[1]=-2 range_d2_high[1]=3"},
               {"a.lp", ROWS("<= 9\n x + y = 1"),
                XY "equal_A[c2,2]~1 1 equal_high[1]=1 at_most_A[c1,2]~0 0 at_most_high[1]=9"});
}

static void bounds_are_rounded_inwards_and_the_last_counts(void **state) {
    (void)state;
    CHECK_READ({"a.lp", BOUNDS("-3 <= x <= 2"), "offset=0 lower[1]=-3 upper[1]=2 cost[x]~1"},
               {"a.lp", BOUNDS("x free\n 2.5 >= x\n x >= -3.5"),
                "offset=0 lower[1]=-3 upper[1]=2 cost[x]~1"},
               {"a.lp", BOUNDS("x <= 1\n x <= 9007199254740993"),
                "offset=0 lower[1]=0 upper[1]=9007199254740993 cost[x]~1"},
               {"a.lp", "Minimize\n 5 Constant\nBounds\n Constant = 1\nEnd\n",
                "offset=0 lower[1]=1 upper[1]=1 cost[Constant]~5"});
}

static void names_may_have_subscripts_or_be_keywords(void **state) {
    (void)state;
    CHECK_READ({"a.lp", "Minimize\n [ x[0,-1]*y(a-b)]/2 + 2 e\nBinary\n x[0,-1] y(a-b) e\nEnd",
                "offset=0 cost[x[0,-1]|y(a-b)|e]~0 0 2 Q[3,3]~0 0.5 0 0 0 0 0 0 0"},
               {"a.lp", "Minimize\n max + 2 bin + 3 end\nBinary\n bin\n end\n max\nEnd",
                "offset=0 cost[max|bin|end]~1 2 3"});
}

static void a_broken_file_is_refused_at_its_line(void **state) {
    (void)state;
    CHECK_REFUSED(
        {"a.lp", ROWS("x + z <= 1"), "a.lp:4: variable 'z' is continuous"},
        {"a.lp", BOUNDS("x >= 1"), ":2: integer variable 'x' is unbounded; give it an upper"},
        {"a.lp", BOUNDS("-1e30 <= x <= 1"), "give it a lower bound"},
        {"a.lp", BOUNDS("x <= -1"), "'x' has no whole value"},
        {"a.lp", OBJECTIVE("[ x * y ]"), ":2: the objective's [ ] lacks its '/ 2'"},
        {"a.lp", OBJECTIVE("[ x * y ] / 4"), ":2: '4' is out of place"},
        {"a.lp", OBJECTIVE("[ x ^ 3 ] / 2"), ":2: '3' is out of place"},
        {"a.lp", OBJECTIVE("x * y"), ":2: a square or a product stands outside"},
        {"a.lp", OBJECTIVE("x y"), ":2: 'y' is out of place"},
        {"a.lp", OBJECTIVE("1,5 x"), ":2: '1,5' is out of place"},
        {"a.lp", OBJECTIVE("1e999 x"), ":2: '1e999' is out of place"},
        {"a.lp", OBJECTIVE("NaN x"), ":2: 'NaN' is not a finite"},
        {"a.lp", ROWS("[ x * y ] / 2 <= 1"), ":4: only the objective's"},
        {"a.lp", ROWS("x >= 2 y"), ":4: 'y' is out of place"},
        {"a.lp", ROWS("c: x >= inf"), ":4: constraint 'c' demands an infinite"},
        {"a.lp", "obj: x\nSubject To\nBinary\n x\nEnd\n", ":1: there is no line 'Minimize'"},
        {"a.lp", "max: 3x + 2y;\nc1: x + y <= 4;\n", "lp_solve"});
    QOG_ASSERT_CONTAINS(READ_TEXT("a.lp", ROWS("x = 1 -> y <= 0")), "!5 ");
    QOG_ASSERT_CONTAINS(READ_TEXT("a.lp", ROWS("SOS\n s: S1:: x:1 y:2")), "!5 ");
}

static void a_file_that_is_cut_anywhere_is_refused(void **state) {
    (void)state;
    const char *path = "tests/fuzz/corpus/formats/program.lp";
    const char *text = qog_test_read(path, NULL);
    assert_int_not_equal(*READ(.path = path), '!');
    for (size_t cut = 0; cut < strlen(text) - 1; cut++)
        QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_bytes("a.lp", text, cut)), "!2 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_objectives_bracket_is_halved_and_a_constraints_is_not),
        cmocka_unit_test(a_row_may_be_spelled_in_many_ways),
        cmocka_unit_test(rows_that_can_share_a_penalty_form_a_family),
        cmocka_unit_test(bounds_are_rounded_inwards_and_the_last_counts),
        cmocka_unit_test(names_may_have_subscripts_or_be_keywords),
        cmocka_unit_test(a_broken_file_is_refused_at_its_line),
        cmocka_unit_test(a_file_that_is_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
