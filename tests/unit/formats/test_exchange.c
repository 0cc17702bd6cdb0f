/* The formats that other tools hand a matrix over in: coo, mtx, bqpjson and bqm. */
#include "reading.h"

#include <math.h>
#include <string.h>

static void coo_adds_reversed_pairs_and_tells_spins_from_bits(void **state) {
    (void)state;
    CHECK_READ(
        {"a.coo", "# vartype=BINARY\n1 0 2\n0 1 .5\n2 2 1e-3\n", "Q[3,3]~0 2.5 0 0 0 0 0 0 0.001"},
        {"a.txt", "Model A\n#  VarType: spin\r\n1\t0\t2\r\n1 1 -3", "J[2,2]~0 2 0 0 h[2]~0 -3"},
        {"a.qubo", "# vartype=BINARY\n1 1 0\n", "Q[2,2]~0 0 0 0"});
    const char *bare = qog_test_write("bare.coo", "0 0 1\n0 1 2\n");
    assert_string_equal(READ(.path = bare), "Q[2,2]~1 2 0 0");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "give --problem ising if it has spins");
    assert_string_equal(READ(.path = bare, .problem = "ising"), "J[2,2]~0 2 0 0 h[2]~1 0");
    assert_string_equal(qog_test_notes(), "");
    QOG_ASSERT_CONTAINS(
        READ(.path = qog_test_write("s.coo", "# vartype=SPIN\n0 0 1\n"), .problem = "qubo"),
        "its variables are spins");
}

static void a_broken_coo_is_refused_at_its_line(void **state) {
    (void)state;
    CHECK_REFUSED({"a.coo", "# vartype=INTEGER\n", "a.coo:1: the vartype is 'INTEGER'"},
                  {"a.coo", "# vartype=SPIN\n0 0 1\n# vartype=BINARY\n", ":3: this is a second"},
                  {"a.coo", "Saved week 12\n# vartype=SPIN\na b 1\n0 1 2\n", "a.coo:3: 'a' is not"},
                  {"a.coo", "0 0 1\n0 1 inf\n", ":2: 'inf' is not a finite"},
                  {"a.coo", "0 0 1\n-1 1 1\n", ":2: the first variable is -1"},
                  {"a.coo", "0 0 1\n0 4000000000 1\n", ":2: the second variable is 4000000000"},
                  {"a.coo", "0 0 1\n0 1", ":2: the bias is missing"},
                  {"a.coo", "# a note\n", "has no line"});
}

#define BANNER "%%MatrixMarket matrix "

static void mtx_mirrors_a_triangle_and_reads_arrays_by_column(void **state) {
    (void)state;
    CHECK_READ(
        {"a.mtx", BANNER "coordinate real general\n% note\n2 2 3\n1 2 5\n1 2 .5\n2 2 1\n",
         "Q[2,2]~0 5.5 0 1"},
        {"a.txt", BANNER "coordinate integer symmetric\n2 2 2\n2 1 3\n2 2 4\n", "Q[2,2]~0 3 3 4"},
        {"a.mtx", BANNER "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", "Q[2,2]~0 -3 3 0"},
        {"a.mtx", BANNER "COORDINATE\xc2\xa0Pattern general\n2 2 1\n2 1\n", "Q[2,2]~0 0 1 0"},
        {"a.mtx", BANNER "array real general\n2 2\n1\n2\n3\n4\n", "Q[2,2]=1 3 2 4"},
        {"a.mtx", BANNER "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
         "Q[3,3]=1 2 3 2 4 5 3 5 6"},
        {"a.mtx", BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n",
         "Q[3,3]=0 -1 -2 1 0 -3 2 3 0"});
    const char *wide = qog_test_write("w.mtx", BANNER "array integer general\n1 2\n7\n8\n");
    assert_string_equal(
        READ(.problem = "assignment", .data = QOG_LIST(qog_test_format("cost=%s", wide))),
        "cost[1,2]=7 8");
    qog_test_notes();
    READ_TEXT("a.mtx", BANNER "coordinate real symmetric\n2 2 2\n2 1 3\n1 2 3\n");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "lists both triangles");
}

static void a_broken_mtx_is_refused_at_its_line(void **state) {
    (void)state;
    CHECK_REFUSED(
        {"a.mtx", "2 2 1\n1 1 1\n", "the banner is missing"},
        {"a.mtx", BANNER "array pattern general\n1 1\n", ":1: the banner is not understood"},
        {"a.mtx", BANNER "coordinate complex general\n", ":1: the matrix is complex"},
        {"a.mtx", BANNER "coordinate real general\n2 3 0\n", ":2: the matrix is 2 by 3"},
        {"a.mtx", BANNER "coordinate real general\n2 2 1\n0 1 1\n", ":3: the row is 0"},
        {"a.mtx", BANNER "coordinate real general\n2 2 1\n1 1 1 2\n", ":3: the line goes on"},
        {"a.mtx", BANNER "coordinate integer general\n2 2 1\n1 1 1.5\n",
         ":3: the value has a fraction"},
        {"a.mtx", BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", ":3: a skew-symmetric"},
        {"a.mtx", BANNER "coordinate real general\n2 2 999999999999\n1 1 1\n",
         "but the file has 1"},
        {"a.mtx", BANNER "array real symmetric\n2000000000 2000000000\n1\n", "but the file has 1"});
}

#define BQP(domain, ids, linear, quadratic)                          \
    "{\"scale\": 2, \"offset\": 0.5, \"variable_domain\": \"" domain \
    "\",\n\"variable_ids\": [" ids "],\n\"linear_terms\": [" linear  \
    "], \"quadratic_terms\": [" quadratic "]}\n"
#define PAIR(tail, head) "{\"id_tail\": " #tail ", \"id_head\": " #head ", \"coeff\": -1}"

static void bqpjson_keeps_its_ids_scale_and_offset(void **state) {
    (void)state;
    CHECK_READ({"a.json", BQP("spin", "7, 2", "{\"id\": 2, \"coeff\": 3}", PAIR(2, 7)),
                "scale=2 offset=0.5 J[7|2,2]~0 -1 0 0 h[7|2]~0 3"},
               {"a.txt", "```json\n// a note\n" BQP("boolean", "0, 1.0", "", PAIR(0.0, 1)) "```\n",
                "scale=2 offset=0.5 Q[2,2]~0 -1 0 0"});
    CHECK_REFUSED(
        {"a.json", BQP("spin", "1", "", PAIR(1, 2)), "quadratic_terms[0] has no \"id_head\""},
        {"a.json", BQP("spin", "1", "", PAIR(1, 1)), "couples a variable to itself"},
        {"a.json", BQP("spin", "1, 1", "", ""), "two variables have the label '1'"},
        {"a.json", BQP("spin", "1", "{\"id\": 1}", ""), "linear_terms[0] has no number"},
        {"a.json", BQP("spin", "1", "{\"id\": 1, \"coeff\": NaN}", ""), "a.json:3: invalid token"},
        {"a.json", BQP("real", "1", "", ""), "\"variable_domain\" is missing or unknown"},
        {"a.json", "{\"variable_ids\": [1,\n2", "a.json:2: the JSON is cut off"},
        {"a.json", "[1, 2]", "it is not bqpjson"});
}

static const char bqm_path[] = "tests/fuzz/corpus/formats/labelled-v2.bqm";

/* Reads that file with `size` bytes put in the place of those that follow `after`. */
static const char *read_patched(const char *after, size_t skipped, const void *bytes, size_t size) {
    size_t length;
    char *file = (char *)qog_test_read(bqm_path, &length);
    char *at = memmem(file, length, after, strlen(after));
    if (!at)
        QOG_TEST_FAIL("the sample lacks '%s'", after);
    memcpy(at + strlen(after) + skipped, bytes, size);
    return READ(.path = qog_test_write_bytes("a.bqm", file, length));
}

static void a_bqm_keeps_its_labels_and_is_refused_if_cut_anywhere(void **state) {
    (void)state;
    size_t length;
    const char *file = qog_test_read(bqm_path, &length);
    assert_string_equal(READ(.path = bqm_path),
                        "offset=1.5 J[a|3|[0,1],3]~0 4 0 0 0 0 0 0 0 h[a|3|[0,1]]~1 0 -2.5");
    for (size_t cut = 1; cut < length; cut++)
        QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_bytes("a.bqm", file, cut)), "cut off");
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_bytes("a.bqm", file, length + 1)),
                        "more follows");
}

static void a_damaged_bqm_is_refused(void **state) {
    (void)state;
    enum { BODY = 192 - 8, COUPLINGS = BODY + 4 + 3 * 8 }; /* past the magic string */
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", 0, "\3", 1), "!5 ");
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", 2, "\xff\xff\xff\xff", 4), "cut off");
    QOG_ASSERT_CONTAINS(read_patched("\"shape\": [", 0, "3, 9", 4), "the header is damaged");
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", BODY, &(float){NAN}, 4), "the offset is not");
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", BODY + 8, &(float){NAN}, 4), "the bias at (0, 0)");
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", BODY + 12, "\x09", 1), "list of variables");
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", COUPLINGS, "\x09", 1), "list of couplings");
    QOG_ASSERT_CONTAINS(read_patched("DIMODBQM", COUPLINGS + 4, &(float){5}, 4), "two copies");
    QOG_ASSERT_CONTAINS(read_patched("VARS", 5, "\"3\"", 3), "two variables have the label '3'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coo_adds_reversed_pairs_and_tells_spins_from_bits),
        cmocka_unit_test(a_broken_coo_is_refused_at_its_line),
        cmocka_unit_test(mtx_mirrors_a_triangle_and_reads_arrays_by_column),
        cmocka_unit_test(a_broken_mtx_is_refused_at_its_line),
        cmocka_unit_test(bqpjson_keeps_its_ids_scale_and_offset),
        cmocka_unit_test(a_bqm_keeps_its_labels_and_is_refused_if_cut_anywhere),
        cmocka_unit_test(a_damaged_bqm_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
