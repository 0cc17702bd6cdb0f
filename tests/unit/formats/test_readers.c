/* Each format's reader, and telling the formats apart. */
#include "reading.h"

#include "fail.h"

#include <string.h>

static void conf_is_read_in_all_its_spellings(void **state) {
    (void)state;
    const char *wanted = "resources=2 jobs=3 base_costs=1.5";
    CHECK_READ(
        {"a.conf", "resources: 2\njobs: 3\ntype_costs: Uniform\nbase_costs: 1.5\n", wanted},
        {"a.txt", "Resources Number = 2\nJOBS NUMBER=3\ntype cost=RANDOM\nbase cost = 1,5", wanted},
        {"a",
         "[problem]\nresources_number: 2 # two\n// c\njobs: 3;\ntype_cost: \"ascending\"\n"
         "base-cost: 15e-1\nlambda1: Auto\n",
         wanted});
}

static void a_wrong_conf_is_refused_with_its_line(void **state) {
    (void)state;
    CHECK_REFUSED({"a.conf", "resources: 2\njob count: 3\n", "a.conf:2: 'job count' is not a key"},
                  {"a.conf", "jobs: 2\njobs: 3\n", "a.conf:2: jobs is given twice"},
                  {"a.conf", "jobs: 2.5\n", "a.conf:1: jobs is 2.5"},
                  {"a.conf", "jobs: 2\nresources 2\n", "a.conf:2: 'resources 2' is not a setting"},
                  {"a.conf", "type_costs: steep\n", "'steep' is not a type"},
                  {"a.conf", "resources: 2\njobs: 2\nbase_costs: 1\n", "type_costs is missing"});
}

static void costs_are_cells_of_the_matrix(void **state) {
    (void)state;
    const char *wanted = "resources=1 jobs=2 cost[1,2,1,2]~5 -2.5 0 7";
    CHECK_READ(
        {"problem.csv", "1,2\n0,0,5\n0,1,-2.5\n1,1,7\n", wanted},
        {"saved.csv", "resources;jobs;\n1;2;\ni;j;cost\n0;0;5\n0;1;-2,5\n1;1;7\n;;\n", wanted},
        {"tabs.tsv", "1\t2\n0\t0\t5\n0\t1\t-2.5\n1\t1\t7\n", wanted},
        {"bare.csv", "1,1\n", "resources=1 jobs=1 cost[1,1,1,1]~0"});
    CHECK_REFUSED({"p.csv", "1,2\n0,0,5\n0,2,1\n", "p.csv:3: the cell's column is 2"},
                  {"p.csv", "1,2\n0,0,5\n1,1,\n", "p.csv:3: the cost is missing"},
                  {"p.csv", "1,2\nO,0,5\n1,1,1\n", "p.csv:2: 'O' is not a finite number"},
                  {"p.csv", "2,2\na,b,5\n0,1,1\n", "p.csv:2: 'a' is not"},
                  {"p.csv", "3,2\n1,2,1\n2,3,1\n", "--format costs or --format gset"});
}

static void a_whole_matrix_keeps_both_triangles_and_its_labels(void **state) {
    (void)state;
    CHECK_REFUSED({"m.csv", "i,j,value\n0,0,5\n0,1,1\n1,1,2\n", "give --problem qubo"});
    assert_memory_equal(READ_TEXT("m.csv", ",2\n3,4\n"), "!2 ", 3); /* no title above 3,4 */
    CHECK_READ({"m.csv", "1,2\n3,4\n", "Q[2,2]=1 2 3 4"},
               {"m.txt", " 1  2.5\n 3  4\n", "Q[2,2]=1 2.5 3 4"},
               {"m.csv", "1,2,3\n4,5,6\n7,8,9\n", "Q[3,3]=1 2 3 4 5 6 7 8 9"},
               {"m.csv", ",0,1\n0,1,2\n1,3,4\n", "Q[2,2]=1 2 3 4"},
               {"m.csv", ",a,b\na,1,2\nb,3,4\n", "Q[a|b,a|b]=1 2 3 4"},
               {"m.csv", "9007199254740993,0\n0,1\n", "Q[2,2]=9007199254740993 0 0 1"});
    CHECK_REFUSED({"m.csv", "1,2,3\n4,5,6\n", "2 by 3"},
                  {"m.csv", "1,2,3\n4,,6\n7,8,9\n", "m.csv:2: the cell in column 2 is empty"},
                  {"m.csv", "1,2\n3,NaN\n", "m.csv:2: 'NaN'"},
                  {"m.csv", "1,2\n3,1e999\n", "m.csv:2: '1e999'"},
                  {"m.csv", "1,x,3\n4,5,6\n7,8,9\n", "m.csv:1: 'x'"});
}

static void a_compact_vector_fills_the_upper_triangle(void **state) {
    (void)state;
    const char *wanted = "Q[3,3]~1 2 3 0 0 5 0 0 6";
    CHECK_READ({"v.csv", "1,2,3,0,5,6\n", wanted}, {"v.txt", "1\n2\n3\n0\n5\n6", wanted},
               {"v.txt", "1 2 3\n0 5\n6\n", wanted}, {"v.txt", "7", "Q[1,1]~7"});
    CHECK_REFUSED({"v.csv", "1,2,3,4,5\n", "5 values do not fill"});
}

static void gset_is_a_graph(void **state) {
    (void)state;
    CHECK_READ({"g.txt", "3 2 \n1 2 4\n3 2 -1\n", "edge[3,3]~0 4 0 0 0 -1 0 0 0"});
    QOG_ASSERT_CONTAINS(qog_test_notes(), "max-cut");
    assert_string_equal(READ(.path = qog_test_write("g", "2 1\n2 2 5\n"), .format = "GSET"),
                        "edge[2,2]~0 0 0 5");
    assert_string_equal(qog_test_notes(), "");
    CHECK_READ({"g.txt", "2 2\n1 2 1\n2 1 1\n", "edge[2,2]~0 2 0 0"},
               {"g.txt", "2000000000 1\n1 2 1\n", "edge[2000000000,2000000000]~1 values"});
    READ_TEXT("g.txt", "2 2\n1 2 1\n2 1 1\n");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "both directions");
    CHECK_REFUSED({"g.txt", "3 2\n1 2 4\n", "counts 2 edges, but the file has 1"},
                  {"g.txt", "3 9000000000000\n1 2 4\n", "counts 9000000000000 edges"},
                  {"g.txt", "3 2\n1 2 4\n0 2 1\n", "g.txt:3: the first vertex is 0"},
                  {"g.txt", "3 2\n1 2 4\n2 2 1\n", "g.txt:3: the entry '2 2' suggests a QUBO"},
                  {"g.txt", "3 2\n1 2 4\n1 3 1 1\n", "g.txt:3: the line goes on"});
}

static void a_dimacs_edge_counts_once(void **state) {
    (void)state;
    const char *path = qog_test_write("g.col", "c a, b\np col 3 3\ne 1 2\ne 2 1\ne 2 3\n");
    assert_string_equal(READ(.path = path, .problem = "clique"), "edge[3,3]~0 1 0 1 0 1 0 1 0");
    assert_string_equal(READ(.path = path, .problem = "ising"), "J[3,3]~0 1 0 1 0 1 0 1 0");
    QOG_ASSERT_CONTAINS(READ(.path = path), "give --problem");
    QOG_ASSERT_CONTAINS(READ(.path = path, .problem = "qubo"), "does not describe the problem");
}

static void qaplib_tables_may_wrap_anywhere(void **state) {
    (void)state;
    const char *wanted = "flow[2,2]=1 2 3 4 distance[2,2]=5 6 7 8";
    CHECK_READ({"q.dat", " 2\n\n1 2\n3 4\n\n5 6\n7 8\n", wanted},
               {"q", "2\n1 2 3\n4 5 6\n7 8", wanted});
    CHECK_REFUSED({"q.dat", "2\n1 2\n3 4\n5 6\n7\n", "distance table ends after 3 of its 4"},
                  {"q.dat", "2000000000\n1 2\n3 4\n", "flow table ends after 4"},
                  {"q.dat", "2\n1 2\n3 4\n5 6\n7 8\n9\n", "q.dat:6: '9' follows"});
}

static void qbsolv_keeps_gaps_scale_and_offset(void **state) {
    (void)state;
    CHECK_READ({"a.qubo",
                "c scale : 2.5\nc offset : -1\np qubo 0 3 1 1\n2 2 4\nc links\n0 2 -3.0\n",
                "scale=2.5 offset=-1 Q[3,3]~0 0 -3 0 0 0 0 0 4"},
               {"a.txt", "c a, b; c\nP QUBO unconstrained 1 1 0\n0\t0\t1e2", "Q[1,1]~100"});
    CHECK_REFUSED({"a.qubo", "0 0 1\n0 1 1\n1 1 1\n", "a.qubo:1: the header is missing"},
                  {"a.qubo", "p qubo 0 2 1 1\n0 0 1\n", "counts 1 couplers, but the file has 0"},
                  {"a.qubo", "p qubo 0 2 1 0\n2 2 1\n", "a.qubo:2: the first variable is 2"},
                  {"a.qubo", "p qubo 0 2 1 0\n1 1 inf\n", "a.qubo:2: 'inf'"});
}

static void npy_is_read_in_any_order_of_bytes_and_axes(void **state) {
    (void)state;
    const char *path =
        qog_test_write_npy("a.npy", "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 2), }",
                           (double[]){1, 2.5, 3, 4}, 32);
    assert_string_equal(READ(.path = path), "Q[2,2]=1 2.5 3 4");
    const char *header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }";
    const char cells[] = "\0\1\0\4\0\2\0\5\0\3\xff\xfa";
    path = qog_test_write_npy("b", header, cells, 12);
    assert_string_equal(READ(.path = path, .problem = "assignment"), "cost[2,3]=1 2 3 4 5 -6");
    QOG_ASSERT_CONTAINS(READ(.path = path), "not a square matrix");
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_npy("c.npy", header, cells, 11)), "cut off");
    path = qog_test_write_npy("d.npy", "{'descr': '<c16', 'fortran_order': False, 'shape': (), }",
                              cells, 12);
    QOG_ASSERT_CONTAINS(READ(.path = path), "not of booleans, integers or reals");
    path = qog_test_write_npy(
        "e.npy", "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1), }", "\0\0\xc0\x7f", 4);
    QOG_ASSERT_CONTAINS(READ(.path = path), "element 0 is not a finite number");
}

static void source_is_told_from_its_declarations(void **state) {
    (void)state;
    qog_input_options options = {.size = sizeof options};
    options.path = qog_test_write("model.txt", "\xef\xbb\xbf# 1 2\r\nbinary x\r\n\r\nminimize x");
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_input_read(&options, &recipe));
    assert_string_equal(qog_recipe_source(recipe), "# 1 2\nbinary x\n\nminimize x\n");
    qog_recipe_free(recipe);
}

static void an_unclear_file_is_refused_with_the_choices(void **state) {
    (void)state;
    CHECK_REFUSED({"a.txt", "", "is empty"},
                  {"a.txt", "dear reader\n", "give --format with one of qog, conf"},
                  {"a.dat", "1\n2\n3\n", "--format compact or --format qaplib"});
    QOG_ASSERT_CONTAINS(READ_TEXT("a.mps", "0 0 1\n0 1 1\n1 1 1\n"), "!5 ");
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_bytes("a.xlsx", "PK\3\4\0\0a", 7)),
                        "save a workbook as CSV");
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_path("absent")), "!2 cannot open");
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_folder()), "is a folder");
}

static void wrong_flags_are_refused(void **state) {
    (void)state;
    const char *path = qog_test_write("m.csv", "1,2\n3,4\n");
    QOG_ASSERT_CONTAINS(READ(.path = NULL), "!2 there is no input");
    QOG_ASSERT_CONTAINS(READ(.path = path, .format = "xls"), "!2 'xls' is not a format");
    QOG_ASSERT_CONTAINS(READ(.path = path, .problem = "sudoku"), "!2 there is no built-in problem");
    QOG_ASSERT_CONTAINS(READ(.path = path, .instance = 2), "!2 the input has no instance 2");
    QOG_ASSERT_CONTAINS(READ(.path = path, .settings = QOG_LIST("scale")), "write KEY=VALUE");
    QOG_ASSERT_CONTAINS(READ(.path = path, .settings = QOG_LIST("scale=big")), "!2 'big'");
    QOG_ASSERT_CONTAINS(READ(.problem = "qap", .data = QOG_LIST("flows=x")),
                        "its tables are flow, distance");
}

static void a_model_is_named_after_the_stem(void **state) {
    (void)state;
    static const char *const names[][2] = {{"a.b/G22.txt", "G22"},
                                           {"bqp.1.txt.GZ", "bqp.1"},
                                           {"x.y/.rc", ".rc"},
                                           {"me@home.qog", "me_home"},
                                           {"-", "stdin"}};
    char name[16];
    for (size_t k = 0; k < QOG_COUNT(names); k++) {
        qog_input_name(&(qog_input_options){sizeof(qog_input_options), .path = names[k][0]}, name,
                       sizeof name);
        assert_string_equal(name, names[k][1]);
    }
    qog_input_name(&(qog_input_options){sizeof(qog_input_options), .problem = "tsp"}, name,
                   sizeof name);
    assert_string_equal(name, "tsp");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conf_is_read_in_all_its_spellings),
        cmocka_unit_test(a_wrong_conf_is_refused_with_its_line),
        cmocka_unit_test(costs_are_cells_of_the_matrix),
        cmocka_unit_test(a_whole_matrix_keeps_both_triangles_and_its_labels),
        cmocka_unit_test(a_compact_vector_fills_the_upper_triangle),
        cmocka_unit_test(gset_is_a_graph),
        cmocka_unit_test(a_dimacs_edge_counts_once),
        cmocka_unit_test(qaplib_tables_may_wrap_anywhere),
        cmocka_unit_test(qbsolv_keeps_gaps_scale_and_offset),
        cmocka_unit_test(npy_is_read_in_any_order_of_bytes_and_axes),
        cmocka_unit_test(source_is_told_from_its_declarations),
        cmocka_unit_test(an_unclear_file_is_refused_with_the_choices),
        cmocka_unit_test(wrong_flags_are_refused),
        cmocka_unit_test(a_model_is_named_after_the_stem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
