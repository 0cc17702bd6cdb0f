/* The readers of the benchmark libraries' formats, and telling their look-alikes apart. */
#include "reading.h"

#include "fail.h"
#include "recipe_private.h"
#include "text.h"

#define PLANE "TYPE : TSP\nDIMENSION : 3\nEDGE_WEIGHT_TYPE : EUC_2D\nNODE_COORD_SECTION\n"
#define LISTED(format)                                                           \
    "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: " format "\n" \
    "EDGE_WEIGHT_SECTION\n"

/* The built-in `qubo` is minimised, unless its reader says otherwise. */
static qog_sense sense_of(const char *path, const char *format) {
    qog_input_options options = {.size = sizeof options, .path = path, .format = format};
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_input_read(&options, &recipe));
    qog_sense sense = recipe->has_sense ? recipe->sense : QOG_MINIMIZE;
    qog_recipe_free(recipe);
    return sense;
}

static void tsplib_keeps_coordinates_in_the_order_of_their_numbers(void **state) {
    (void)state;
    const char *wanted = "city[3,2]=0 0 3 0.5 0 40";
    CHECK_READ(
        {"a.tsp", PLANE "1 0 0\n2 3 0.5\n3 0 40\nEOF\n", wanted},
        {"a", PLANE "3 0 4.0e+01\n1 0 0\n2 3 .5", wanted},
        {"a.txt",
         "Three towns\r\ncomment: a, b; 1,5\r\ndimension 3\r\nedge_weight_type:euc_2d\r\n\r\n"
         "Node_Coord_Section :\r\n1\t0\t0\r\n2\t3\t0.5\r\n3\t0\t40\r\n eof\r\n",
         wanted},
        {"a.tsp", PLANE "1 0 0\n2 3 0,5\n3 0 40\n", wanted},
        {"a.tsp", PLANE "1 0 0\n2 3 0\n3 0 4\nFIXED_EDGES_SECTION\n1 3\n-1\n",
         "city[3,2]=0 0 3 0 0 4 link[1,2]=0 2"});
}

static void tsplib_reads_every_order_of_a_matrix(void **state) {
    (void)state;
    static const char *const listings[][2] = {{"FULL_MATRIX", "9 1 2 3 1 9 4 5 2 4\n9 6 3 5 6 9"},
                                              {"UPPER_ROW", "1 2 3\n4 5\n6"},
                                              {"LOWER_COL", "1 2 3 4 5 6"},
                                              {"LOWER_ROW", "1\n2 4\n3 5 6"},
                                              {"UPPER_COL", "1 2 4 3 5 6"},
                                              {"UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"},
                                              {"LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"},
                                              {"LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"},
                                              {"UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0\nEOF"}};
    for (size_t k = 0; k < QOG_COUNT(listings); k++) {
        CHECK_READ({"m.tsp",
                    qog_test_format("TYPE: TSP (by me)\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
                                    "EDGE_WEIGHT_FORMAT: %s\nEDGE_WEIGHT_SECTION\n%s\n",
                                    listings[k][0], listings[k][1]),
                    "distance[4,4]=0 1 2 3 1 0 4 5 2 4 0 6 3 5 6 0"});
        assert_string_equal(qog_test_notes(), "");
    }
    const char *wanted = "distance[3,3]=0 1 2 3 0 4 5 6 0";
    CHECK_READ({"m.atsp", "TYPE: ATSP\n" LISTED("FULL_MATRIX") "9999 1 2 3 -1 4 5 6 7", wanted});
    assert_string_equal(qog_test_notes(), "");
    CHECK_READ({"m.tsp", LISTED("FULL_MATRIX") "0 1 2 3 0 4 5 6 0", wanted});
    QOG_ASSERT_CONTAINS(qog_test_notes(), "not symmetric");
    CHECK_READ({"m.atsp",
                "TYPE: ATSP\n" LISTED(
                    "FULL_MATRIX") "0 1 2 3 0 4 5 6 0\nDISPLAY_DATA_SECTION\n1 0 0\n2 1 1\nEOF",
                wanted});
    QOG_ASSERT_CONTAINS(qog_test_notes(), "passing over the places for drawing");
}

static void a_broken_tsplib_file_is_refused_with_its_line(void **state) {
    (void)state;
    CHECK_REFUSED({"a.tsp", PLANE "1 0 0\n2 3 0\nEOF\n", "a.tsp:7: the header counts 3 cities"},
                  {"a.tsp", PLANE "1 0 0\n2 3 0\n3 0", "a.tsp:7: the y coordinate is missing"},
                  {"a.tsp", PLANE "1 0 0\n2 3 0\n3 0 4\n4 1 1\n", "a.tsp:8: '4 1 1' belongs to no"},
                  {"a.tsp", PLANE "0 0 0\n", "a.tsp:5: the city's number is 0"},
                  {"a.tsp", PLANE "1 0 0 7\n", "a.tsp:5: the line goes on"},
                  {"a.tsp", PLANE "1 0 nan\n", "a.tsp:5: 'nan'"},
                  {"a.tsp", PLANE "2 0 0\n3 3 0\n2 0 4\n", "city 2 is listed twice"},
                  {"a.tsp", PLANE "1 0 0\n2 3 0\n3 0 4\nDIMENSION: 4\n", "given twice"},
                  {"a.tsp", PLANE "1 0 0\n2 3 0\n3 0 4\nFIXED_EDGES_SECTION\n1 2\n", "do not end"},
                  {"a.tsp", "DIMENSION: 1\nNODE_COORD_SECTION\n", "EDGE_WEIGHT_TYPE is missing"},
                  {"a.tsp", "EDGE_WEIGHT_TYPE: SPECIAL\n", "no known formula"},
                  {"a.tsp", "DIMENSION: 3\n", "no NODE_COORD_SECTION"},
                  {"a.tsp", LISTED("UPPER_ROW") "1 2\nEOF\n", "a.tsp:6: the distance table ends"},
                  {"a.tsp", LISTED("UPPER_ROW") "1 2 3 4\n", "a.tsp:5: '4' follows"},
                  {"a.tsp", LISTED("UPPER_ROW") "1 2 3\n4\n", "a.tsp:6: '4' belongs to no"},
                  {"a.tsp", LISTED("FUNCTION") "1 2 3\n", "does not say how"},
                  {"a.tsp",
                   "DIMENSION: 2000000000\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
                   "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1\n",
                   "ends after 1 of"},
                  {"a.txt", "TYPE : TOUR\nTOUR_SECTION\n1\n-1\n", "which is a solution"},
                  {"a.tsp", "", "it is empty"}, {"a.sln", "2 5\n1 2\n", "holds a solution"});
    QOG_ASSERT_CONTAINS(READ_TEXT("a.vrp", "TYPE : CVRP\nEDGE_WEIGHT_TYPE : EUC_2D\n"), "!5 ");
}

static void a_clause_has_each_variable_once(void **state) {
    (void)state;
    const char *wanted = "literal[2,3]~1 -1 0 0 1 1";
    CHECK_READ(
        {"f.cnf", "c two\np cnf 3  2 \n 1 -2 0\n3 2 0\n%\n0\n\n", wanted},
        {"f", "P CNF 3 2\n1 -2 1 0 3\nc between\n2 2\t0", wanted},
        {"f.cnf", "p cnf 2 3\n1 2 -1 0\n0\n-2 0\n", "literal[3,2]~0 0 0 0 0 -1 settled[3]=1 0 0"});
    CHECK_REFUSED({"f.cnf", "1 2 0\n", "f.cnf:1: the header is missing"},
                  {"f.cnf", "p cnf 2 1\n1 3 0\n", "f.cnf:2: a literal is 3"},
                  {"f.cnf", "p cnf 2 2\n1 2 0\n", "counts 2 clauses, but the file has 1"},
                  {"f.cnf", "p cnf 2 1\n1 2 0\n1 0\n", "counts 1 clauses, but the file has 2"},
                  {"f.cnf", "p cnf 2 2\n1 2 0\n%\n0\n", "counts 2 clauses, but the file has 1"},
                  {"f.cnf", "p cnf 2 2\n1 2 0\n-1", "f.cnf:3: the last clause does not end"});
}

static void weighted_clauses_may_be_hard(void **state) {
    (void)state;
    const char *wanted = "literal[2,2]~-1 0 0 -1 importance[2]=3 4 required[1,2]~1 1";
    CHECK_READ({"f.wcnf", "p wcnf 2 3 10\n10 1 2 0\n3 -1 0\n4 -2 0\n", wanted},
               {"f", "c new\nh 1 2 0\n3 -1 0\nh 1 -1 0\n4 -2 0\n", wanted},
               {"f", "p wcnf 1 1\n99 1 0\n", "literal[1,1]~1 importance[1]=99"},
               {"f.wcnf", "2 1 0\n", "literal[1,1]~1 importance[1]=2"});
    CHECK_REFUSED({"f.wcnf", "p wcnf 2 1\n-1 2 0\n", "f.wcnf:2: the clause's weight is -1"});
}

static void pairs_count_twice_in_either_sense(void **state) {
    (void)state;
    const char *text = "# c\n2 2\n1 1 5\n# d\n1 2 -6\n";
    const char *wanted = "Q[2,2]~5 -12 0 0";
    const char *path = qog_test_write("q.txt", text);
    assert_string_equal(READ(.path = path, .format = "biqmac"), wanted);
    assert_string_equal(READ(.path = path, .format = "mqlib"), wanted);
    assert_int_equal(sense_of(path, "biqmac"), QOG_MINIMIZE);
    assert_int_equal(sense_of(path, "mqlib"), QOG_MAXIMIZE);
    CHECK_READ({"q.sparse", text, wanted}, {"q.sparse", "2 1\n2 1 3\n", "Q[2,2]~0 6 0 0"});
    CHECK_REFUSED({"q.txt", text, "--format biqmac to minimise it, --format mqlib to maximise"},
                  {"q.sparse", "2 2\n1 2 1\n", "counts 2 entries, but the file has 1"},
                  {"q.sparse", "2 1\n#N/A 1 1\n1 2 1\n", "q.sparse:2: '#N/A' is not"},
                  {"q.sparse", "2 1\n1 3 1\n", "q.sparse:2: the second variable is 3"});
}

static void an_instance_is_picked_and_the_others_are_checked(void **state) {
    (void)state;
    const char *path = qog_test_write("b.txt", " 2 \n 2 2\n1 1 3\n1 2 -4\n\n 1 1\n1 1 7\n");
    assert_string_equal(READ(.path = path), "Q[2,2]~3 -8 0 0");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "first of 2 instances; --instance");
    assert_string_equal(READ(.path = path, .instance = 2), "Q[1,1]~7");
    assert_string_equal(qog_test_notes(), "");
    assert_int_equal(sense_of(path, NULL), QOG_MAXIMIZE);
    QOG_ASSERT_CONTAINS(READ(.path = path, .instance = 3), "give --instance from 1 to 2");
    CHECK_REFUSED({"b.txt", "2\n2 1\n1 1 3\n", "b.txt:3: the header counts 2 instances"},
                  {"b.txt", "2\n2 1\n1 1 3\n2 2\n1 1 1\n", "b.txt:5: the header counts 2 entries"},
                  {"b.txt", "1\n2 1\n1 1 3\n1 2 1\n", "b.txt:4: '1 2 1' follows"});
}

static void knapsacks_wrap_anywhere(void **state) {
    (void)state;
    const char *path =
        qog_test_write("k.txt", "2\n\n3 2 9\n4 5 6\n1 2 3 3\n2 1\n7 8\n2 1 0\n1.5 2\n1 1\n1\n");
    const char *wanted = "profit[3]=4 5 6 size[2,3]=1 2 3 3 2 1 capacity[2]=7 8";
    assert_string_equal(READ(.path = path), wanted);
    assert_string_equal(READ(.path = path, .problem = "knapsack", .instance = 2),
                        "profit[2]=1.5 2 size[1,2]=1 1 capacity[1]=1");
    path = qog_test_write("one.txt", "3 2 9\n4 5 6\n1 2 3 3\n2 1\n7 8\n");
    assert_string_equal(READ(.path = path, .format = "mknap"), wanted);
    CHECK_REFUSED({"k.txt", "2\n2 1 0\n1 2\n3 4\n5\n2 1 0\n1 2\n3", "size table ends after 1"},
                  {"k.txt", "1\n2 1 0\n1 2\n3 4\n5 6\n", "--format qaplib or --format mknap"},
                  {"k.txt", "3\n1 1 0\n1 2 3\n1 1 0\n1 2 3\n1 1 0\n1 2 3\n",
                   "--format qaplib or --format mknap"});
    CHECK_READ({"q.dat", "3\n0 1 2\n1 0 3\n2 3 0\n0 4 5\n4 0 6\n5 6 0\n",
                "flow[3,3]=0 1 2 1 0 3 2 3 0 distance[3,3]=0 4 5 4 0 6 5 6 0"});
}

static void correlations_become_covariances(void **state) {
    (void)state;
#define ASSETS "2\n .25 .5\n -.125 2\n"
    CHECK_READ({"p.txt", ASSETS "1 1 1.0\n1 2 -.5\n2 2 1.0\n",
                "cov[2,2]=0.25 -0.5 -0.5 4 mu[2]=0.25 -0.125"},
               {"p.txt", "1\n.5 3\n1 1 1\n", "cov[1,1]=9 mu[1]=0.5"},
               {"q.txt", "2\n0 .5\n1 0\n0 2\n3 0\n", "flow[2,2]=0 0.5 1 0 distance[2,2]=0 2 3 0"});
    CHECK_REFUSED({"p.txt", ASSETS "1 1 1\n1 2 .5\n", "3 correlations, but the file has 2"},
                  {"p.txt", ASSETS "1 1 1\n1 2 .5\n2 1 .5\n", "1 and 2 have two correlations"},
                  {"p.txt", ASSETS "1 1 .25\n", "p.txt:4: 0.25 is no correlation"},
                  {"p.txt", "2000000000\n.1 .2\n", "counts 2000000000 assets"});
}

/* Its entries leave the heap in batches, and its one fraction comes after several. */
static void a_long_file_keeps_every_entry(void **state) {
    (void)state;
    enum { COUNT = 70000 };
    qog_text graph = {0}, clauses = {0};
    qog_text_print(&graph, "%d %d\n", COUNT + 1, COUNT);
    for (int k = 1; k <= COUNT; k++) {
        qog_text_print(&graph, "1 %d %d%s\n", k + 1, -k, k == 60000 ? ".5" : "");
        qog_text_print(&clauses, "1 %d 0\n", k);
    }
    for (int is_graph = 0; is_graph < 2; is_graph++) {
        qog_input_options options = {.size = sizeof options,
                                     .path = is_graph ? qog_test_write("g", graph.bytes)
                                                      : qog_test_write("f.wcnf", clauses.bytes)};
        qog_recipe *recipe;
        QOG_ASSERT_OK(qog_input_read(&options, &recipe));
        const qog_recipe_table *table = &recipe->tables[0];
        assert_int_equal(table->count, COUNT);
        for (int64_t k = 1; k <= COUNT; k++) {
            double value = qog_dtype_read(table->dtype, table->values, k - 1);
            assert_int_equal(table->keys[k - 1], is_graph ? k : (k - 1) * (COUNT + 1));
            assert_true(value == (is_graph ? (double)-k - (k == 60000) * 0.5 : 1));
        }
        qog_recipe_free(recipe);
    }
    qog_text_free(&graph);
    qog_text_free(&clauses);
}

static const char *draw_number(unsigned *seed) {
    static const char *const exponents[] = {"",     "",    "e0",  "E-3",  "e+07",
                                            "e-30", "E25", "E-1", "e-012"};
    char digits[2][24] = {""};
    for (int part = 0; part < 2; part++) {
        for (int k = rand_r(seed) % (part ? 21 : 11); k >= 0; k--)
            digits[part][k] = (char)('0' + (rand_r(seed) % 4 ? rand_r(seed) % 10 : 0));
    }
    bool point = rand_r(seed) % 4;
    return qog_test_format("%s%s%s%s%s", rand_r(seed) % 2 ? "-" : "", digits[0], point ? "." : "",
                           point ? digits[1] : "", exponents[rand_r(seed) % QOG_COUNT(exponents)]);
}

static void numbers_of_every_length_are_rounded_as_strtod_does(void **state) {
    (void)state;
    enum { COUNT = 20000 };
    static double wanted[COUNT];
    unsigned seed = 1;
    qog_text text = {0};
    qog_text_print(&text, "2 %d", COUNT);
    for (int k = 0; k < COUNT; k++) {
        const char *number = draw_number(&seed);
        wanted[k] = strtod(number, NULL);
        qog_text_print(&text, "\n1 2 %s", number);
    }
    qog_input_options options = {.size = sizeof options, .path = qog_test_write("g", text.bytes)};
    qog_text_free(&text);
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_input_read(&options, &recipe));
    for (int k = 0; k < COUNT; k++) {
        double got = qog_dtype_read(recipe->tables[0].dtype, recipe->tables[0].values, k);
        if (got != wanted[k])
            QOG_TEST_FAIL("number %d is %.17g, not %.17g", k, got, wanted[k]);
    }
    qog_recipe_free(recipe);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tsplib_keeps_coordinates_in_the_order_of_their_numbers),
        cmocka_unit_test(tsplib_reads_every_order_of_a_matrix),
        cmocka_unit_test(a_broken_tsplib_file_is_refused_with_its_line),
        cmocka_unit_test(a_clause_has_each_variable_once),
        cmocka_unit_test(weighted_clauses_may_be_hard),
        cmocka_unit_test(pairs_count_twice_in_either_sense),
        cmocka_unit_test(an_instance_is_picked_and_the_others_are_checked),
        cmocka_unit_test(knapsacks_wrap_anywhere),
        cmocka_unit_test(correlations_become_covariances),
        cmocka_unit_test(a_long_file_keeps_every_entry),
        cmocka_unit_test(numbers_of_every_length_are_rounded_as_strtod_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
