/* Tables for --data: grids, labels, picked columns and rows of keys. */
#include "reading.h"

#include <math.h>
#include <string.h>

/* Reads `text` as the table t of a model with these declarations. `picks` follows the path. */
static const char *read_as(const char *declarations, const char *text, const char *picks) {
    return READ(.path = qog_test_write("m.qog", declarations),
                .data = QOG_LIST(qog_test_format("t=%s%s", qog_test_write("t.csv", text), picks)));
}

/* The same, with a second table u. */
static const char *read_two(const char *declarations, const char *t, const char *u) {
    return READ(.path = qog_test_write("m.qog", declarations),
                .data = QOG_LIST(qog_test_format("t=%s", qog_test_write("t.csv", t)),
                                 qog_test_format("u=%s", qog_test_write("u.csv", u))));
}

static const char grid[] = "data t[nurses, days]\n";
static const char square[] = "data t[n, n]\n";
static const char vector[] = "data t[n]\n";

static void a_header_and_a_first_column_label_the_axes(void **state) {
    (void)state;
    static const char *const texts[] = {"nurse,Mon,Tue\nAnn,1,2\nBo,3,4\n",
                                        ",Mon,Tue\nAnn,1,2\nBo,3,4\n",
                                        "\"Mon\",\"Tue\"\n\"Ann\",1,2\n\"Bo\",3,4\n",
                                        "     Mon  Tue\nAnn    1    2\nBo     3    4\n",
                                        "\tMon\tTue\nAnn\t1\t2\nBo\t3\t4\n",
                                        "Week 12,,\n,,\nwho,Mon,Tue\nAnn,1,2\nBo,3,4\n",
                                        "Costs\nSaved,2024-03-01\nwho,Mon,Tue\nAnn,1,2\nBo,3,4\n",
                                        ",who,Mon,Tue\n0,Ann,1,2\n1,Bo,3,4\n",
                                        ",,Mon,Tue\n,Ann,1,2\n,Bo,3,4\n",
                                        "who ; Mon ; Tue\nAnn ; 1 ; 2\nBo\xc2\xa0; 3 ; 4\n"};
    for (size_t k = 0; k < sizeof texts / sizeof texts[0]; k++)
        assert_string_equal(read_as(grid, texts[k], ""), "t[Ann|Bo,Mon|Tue]=1 2 3 4");
    assert_string_equal(read_as(grid, "nurse,7,9\nAnn,1,2\nBo,3,4\n", ""), "t[Ann|Bo,7|9]=1 2 3 4");
    assert_string_equal(read_as(grid, "id,Mon,Tue\n17,1,2\n5,3,4\n", ""),
                        "t[17|5,Mon|Tue]=1 2 3 4");
    assert_string_equal(read_as(grid, "Ann,1,2\nBo,3,4\n", ""), "t[Ann|Bo,2]=1 2 3 4");
}

static const char *read_distances(const char *text) {
    return READ(.path = qog_test_write("d.csv", text), .problem = "tsp");
}

/* `form` has a * for each gap. */
static const char *with_gaps(const char *form, const char *gap) {
    const char *star = strchr(form, '*');
    return star ? qog_test_format("%.*s%s%s", (int)(star - form), form, gap,
                                  with_gaps(star + 1, gap))
                : form;
}

static void the_diagonal_of_distances_needs_no_numbers(void **state) {
    (void)state;
    static const char *const gaps[] = {"-", "inf", "NaN", "x", "\xe2\x80\x94", ""};
    static const qog_test_example forms[] = {
        {"", "*,1,2\n3,*,4\n5,6,*\n", "3,3"},
        {"", "*\t1\t2\n3\t*\t4\n5\t6\t*\n", "3,3"},
        {"", ",A,B,X\nA,*,1,2\nB,3,*,4\nX,5,6,*\n", "A|B|X,A|B|X"},
        {"", "In km\nfrom;A;B;C\nA;*;1;2\nB;3;*;4\nC;5;6;*\n", "A|B|C,A|B|C"},
        {"", "A\t*\t1\t2\nB\t3\t*\t4\nC\t5\t6\t*\n", "A|B|C,3"},
        {"", "A,B,C\n*,1,2\n3,*,4\n5,6,*\n", "3,A|B|C"},
        {"", ",0,1,2\n0,*,1,2\n1,3,*,4\n2,5,6,*\n", "3,3"},
        {"", ",1,2,3\n1,*,1,2\n2,3,*,4\n3,5,6,*\n", "1|2|3,1|2|3"},
        {"marks", ",7,9,8\n7,*,1,2\n9,3,*,4\n8,5,6,*\n", "7|9|8,7|9|8"},
        {"marks", "* 1 2\n3 * 4\n5 6 *\n", "3,3"}};
    for (size_t k = 0; k < sizeof forms / sizeof *forms; k++) {
        for (size_t g = 0; g < sizeof gaps / sizeof *gaps - !!*forms[k].name; g++)
            assert_string_equal(read_distances(with_gaps(forms[k].text, gaps[g])),
                                qog_test_format("distance[%s]=0 1 2 3 0 4 5 6 0", forms[k].wanted));
    }
    assert_string_equal(read_distances(",0,1\n0,,7\n1,8,\n"), "distance[2,2]=0 7 8 0");
    const char *longer = ""; /* than the rows that are surveyed */
    for (int k = 0; k < 900; k++)
        longer = qog_test_format("%s%s%c", longer, k % 31 ? "7" : "", k % 30 == 29 ? '\n' : ',');
    assert_string_equal(read_distances(longer), "distance[30,30]=900 values");
    const double cells[] = {INFINITY, 1, 2, NAN};
    const char *array = qog_test_write_npy(
        "d.npy", "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 2)}", cells, sizeof cells);
    assert_string_equal(
        READ(.problem = "tsp", .data = QOG_LIST(qog_test_format("distance=%s", array))),
        "distance[2,2]=0 1 2 0");
    QOG_ASSERT_CONTAINS(READ(.path = array), "not a finite number");
}

static void no_other_gap_reads_as_zero(void **state) {
    (void)state;
    static const char *const texts[] = {
        "-,1,2\n3,-,-\n5,6,-\n", ",1,2\n3,,4\n,6,\n", "0,inf,2\n3,0,inf\n5,6,0\n",
        "-,1,2\n3,-,4\n",        "0,-,7\n1,8,-\n",    "-,0,1\n0,-,7\n1,8,-\n"};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++)
        QOG_ASSERT_CONTAINS(read_distances(texts[k]), "!2 ");
    QOG_ASSERT_CONTAINS(read_as(square, "-,1,2\n3,-,4\n5,6,-\n", ""), "!2 ");
    qog_test_notes();
    read_distances(",1,2,3\n1,,4,5\n2,4,,6\n3,5,6,\n");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "for the cities' numbers");
    read_distances(",7,8,9\n7,,4,5\n8,4,,6\n9,5,6,\n");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "for distances");
}

static void a_column_of_ids_is_never_data(void **state) {
    (void)state;
    static const char *const corners[] = {"Employee ID", "user_id", "staffId", "Unnamed: 0", "idx"};
    for (size_t k = 0; k < sizeof corners / sizeof *corners; k++) {
        const char *text = qog_test_format("%s,Mon,Tue\n17,1,2\n5,3,4\n", corners[k]);
        assert_string_equal(read_as(grid, text, ""), "t[17|5,Mon|Tue]=1 2 3 4");
        assert_string_equal(read_as(grid, text, ":1,Tue,Mon"), "t[17|5,Tue|Mon]=2 1 4 3");
    }
    assert_string_equal(read_as(grid, "Paid,Owed\n17,1\n5,3\n", ""), "t[2,Paid|Owed]=17 1 5 3");
    const char *items = "SKU,Price,Kind\n1001,12,tool\n1007,30,tool\n";
    assert_string_equal(read_as(vector, items, ":SKU,Price"), "t[1001|1007]=12 30");
    QOG_ASSERT_CONTAINS(read_as(vector, items, ":Kind"), "column 3 holds text");
}

static void a_first_row_that_lacks_its_number_is_no_header(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(read_as(vector, "Item,Price\nA,\nB,2\nC,3\nD,4\n", ""),
                        "t.csv:2: the cell");
    QOG_ASSERT_CONTAINS(read_as(vector, "Item,Price\nA,TBD\nB,TBD\nC,3\nD,4\nE,5\n", ""),
                        "t.csv:2: 'TBD'");
    qog_test_notes();
    assert_string_equal(read_as(vector, "Item,Price\nA,ask\nB,2\nC,3\n", ""), "t[B|C]=2 3");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "t.csv:2: taking this row for the header");
}

static void columns_that_may_not_be_data_are_mentioned(void **state) {
    (void)state;
    qog_test_notes();
    read_as(grid, "Staff,Mon,Tue,Total\nAnn,3,2,5\nBo,5,4,9\n", "");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "taking the column 'Total' for data");
    read_as(grid, "Staff No.,Mon,Tue\n1017,3,2\n1023,5,4\n", "");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "taking the column 'Staff No.' for data");
}

static void a_square_table_may_have_any_numbers_for_ids(void **state) {
    (void)state;
    assert_string_equal(read_as(square, ",20,10\n10,1,2\n20,3,4\n", ""), "t[10|20,20|10]=1 2 3 4");
    QOG_ASSERT_CONTAINS(read_as(square, ",20,10\n10,1,2\n30,3,4\n", ""), "is empty");
}

static void a_row_that_passes_for_a_comment_is_mentioned(void **state) {
    (void)state;
    qog_test_notes();
    assert_string_equal(read_as(vector, "Item,Price\n#1,4\n# 2,30\nC,5\n", ""), "t[#1|C]=4 5");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "t.csv:3: passing over this line");
    assert_string_equal(read_as(vector, "# May,2024\nItem,Price\n\"# 2\",30\nC,5\n", ""),
                        "t[# 2|C]=30 5");
    assert_string_equal(qog_test_notes(), "");
}

static void labels_keep_their_text(void **state) {
    (void)state;
    assert_string_equal(
        read_as(vector, "\"Lee, \"\"Al\"\"\",1\n\"two\nlines\",2\nJos\xe9,3\n007,4\nc,5\n", ""),
        "t[Lee, \"Al\"|two\nlines|Jos\xc3\xa9|007|c]=1 2 3 4 5");
}

static void a_vector_may_be_a_row_or_a_column(void **state) {
    (void)state;
    assert_string_equal(read_as(vector, "1\n2\n3\n", ""), "t[3]=1 2 3");
    assert_string_equal(read_as(vector, "size\n1\n2\n3\n", ""), "t[3]=1 2 3");
    assert_string_equal(read_as(vector, "4,5\n", ""), "t[2]=4 5");
    assert_string_equal(read_as(vector, "a,b\n4,5\n", ""), "t[a|b]=4 5");
    assert_string_equal(read_as(vector, "size\n1,5\n2,5\n", ""), "t[2]=1.5 2.5");
    assert_string_equal(read_as("data t\n", "4\n", ""), "t[]=4");
    QOG_ASSERT_CONTAINS(read_as(vector, "profit,size\n1,2\n3,4\n", ""), "pick one column");
}

static void columns_are_picked_by_name_or_number(void **state) {
    (void)state;
    const char *items =
        "item,note,Profit,size,bulk\nmap,,5,1,7\nrope,\"long, red\",6,2,\ntent,x,7,3,9\n";
    assert_string_equal(read_as(vector, items, ":profit"), "t[map|rope|tent]=5 6 7");
    assert_string_equal(read_as(vector, items, ":4"), "t[map|rope|tent]=1 2 3");
    assert_string_equal(read_as("data t[n, 2]\n", items, ":size,Profit"),
                        "t[map|rope|tent,size|Profit]=1 5 2 6 3 7");
    QOG_ASSERT_CONTAINS(read_as(vector, items, ":bulk"),
                        "t.csv:3: the cell in column 5 (bulk) is empty");
    QOG_ASSERT_CONTAINS(read_as(vector, items, ":price"),
                        "no column 'price'; use item, note, Profit");
    const char *path = qog_test_write("a:b.csv", "x,y:z\n1,2\n");
    assert_string_equal(READ(.problem = "number-partition",
                             .data = QOG_LIST(qog_test_format("number=%s:y:z", path))),
                        "number[1]=2");
}

static void any_column_may_label_picked_ones(void **state) {
    (void)state;
    const char *wanted = "t[map|rope|tent]=5 6 7";
    assert_string_equal(read_as(vector, "profit,item\n5,map\n6,rope\n7,tent\n", ":profit"), wanted);
    assert_string_equal(read_as(vector, "kind,p,item\na,5,map\na,6,rope\na,7,tent\n", ":p"),
                        wanted);
    assert_string_equal(read_as(vector, "p,id\n5,30\n6,10\n", ":p"), "t[30|10]=5 6");
    assert_string_equal(read_as(vector, "p,kind\n5,a\n6,a\n7,b\n8,b\n", ":p"), "t[4]=5 6 7 8");
    assert_string_equal(qog_test_notes(), "");
    assert_string_equal(read_as(vector, "p,item\n5,a\n6,b\n7,a\n", ":p"), "t[3]=5 6 7");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "has gaps or repeats");
    const char *both = qog_test_write("both.csv", "name,p,code\nmap,5,M\nrope,6,R\n");
    assert_string_equal(
        READ(.path = qog_test_write("m.qog", "data u[n]\ndata t[n]\n"),
             .data = QOG_LIST(qog_test_format("u=%s", qog_test_write("u.csv", "R,1\nM,2\n")),
                              qog_test_format("t=%s:p", both))),
        "u[R|M]=1 2 t[M|R]=5 6");
}

static void ids_from_zero_are_matched_against_other_ids(void **state) {
    (void)state;
    const char *model = "data t[n]\ndata u[n]\n";
    const char *counted = "id,p\n0,5\n1,6\n";
    assert_string_equal(read_two(model, counted, "id,q\n1,7\n0,8\n"), "t[0|1]=5 6 u[1|0]=7 8");
    assert_string_equal(read_two(model, counted, "a,7\nb,8\n"), "t[2]=5 6 u[a|b]=7 8");
    assert_string_equal(READ_TEXT("m.csv", ",0,1\n1,1,2\n0,3,4\n"), "Q[1|0,0|1]=1 2 3 4");
}

static void labels_match_in_any_unicode_form(void **state) {
    (void)state;
    const char *model = "data t[n]\ndata u[n]\n";
    assert_string_equal(read_two(model, "Zoe\xcc\x88,1\nAl,2\n", "Al,3\nZo\xc3\xab,4\n"),
                        "t[Zo\xc3\xab|Al]=1 2 u[Al|Zo\xc3\xab]=3 4");
    assert_string_equal(read_as(square, "Zoe\xcc\x88,Al\nAl,Zo\xc3\xab\n", ""),
                        "t[Zo\xc3\xab|Al,Zo\xc3\xab|Al]~0 1 1 0");
    assert_string_equal(read_as(vector, "x,e\xcc\x81\n1,2\n3,4\n", ":e\xcc\x81"), "t[2]=2 4");
    QOG_ASSERT_CONTAINS(read_two(model, "Al\xe2\x80\x8b,1\nBo,2\n", "Bo,3\nAl,4\n"),
                        "the label 'Al', where table 't' has 'Al\\u200b'; spell it");
    QOG_ASSERT_CONTAINS(
        read_two("data t[n, m]\ndata u[n]\n", "St\xc2\xa0Jo,x,1\nBo,y,2\n", "St Jo,3\nBo,4\n"),
        "the label 'St\\u00a0Jo', where table 'u' has 'St Jo'");
}

static void a_models_file_is_no_table(void **state) {
    (void)state;
    const char *path = qog_test_write("a.tsp", "DIMENSION: 2\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n");
    QOG_ASSERT_CONTAINS(
        READ(.problem = "tsp", .data = QOG_LIST(qog_test_format("distance=%s", path))),
        "tsplib format holds a model, not a table");
}

static void a_list_of_items_is_turned_to_fit_its_declaration(void **state) {
    (void)state;
    const char *model = "data t[m, n]\ndata u[n]\n";
    assert_string_equal(read_two(model, "1\n2\n3\n", "7\n8\n9\n"), "u[3]=7 8 9 t[1,3]=1 2 3");
    assert_string_equal(read_two(model, "item,kg,litres\na,1,2\nb,3,4\n", "a,7\nb,8\n"),
                        "u[a|b]=7 8 t[kg|litres,a|b]=1 3 2 4");
    assert_string_equal(read_two(model, "1,2\n3,4\n", "7\n8\n"), "u[2]=7 8 t[2,2]=1 2 3 4");
}

static void rows_of_keys_are_a_sparse_table_of_any_rank(void **state) {
    (void)state;
    assert_string_equal(read_as(grid, "Ann,Mon,1\nBo,Tue,2.5\nAnn,Mon,1\n", ""),
                        "t[Ann|Bo,Mon|Tue]~2 0 0 2.5");
    assert_string_equal(read_as(grid, "nurse,day,cost\nAnn,0,1\nBo,2,4\n", ""),
                        "t[Ann|Bo,3]~1 0 0 0 0 4");
    assert_string_equal(read_as(grid, "i,j,value\n0,1,5\n1,0,6\n", ""), "t[2,2]~0 5 6 0");
    assert_string_equal(read_as(grid, ",i,j,value\n0,0,1,5\n1,1,0,6\n", ""), "t[2,2]~0 5 6 0");
    assert_string_equal(read_as(square, "0,2,5\n1,0,6\n", ""), "t[3,3]~0 0 5 6 0 0 0 0 0");
    assert_string_equal(read_as(square, "u,v,w\n0,1,5\n1,0,6\n1,1,7\n", ""), "t[2,2]~0 5 6 7");
    assert_string_equal(read_as("data t[a, b, c]\n", "0,0,1,5\n1,0,0,6\n", ""), "t[2,1,2]~0 5 6 0");
    assert_string_equal(read_as("param n = 4\ndata t[n]\n", "i,value\n2,5\n", ""), "t[4]~0 0 5 0");
}

static void three_columns_are_a_grid_unless_something_says_otherwise(void **state) {
    (void)state;
    assert_string_equal(read_as(square, "0,1,2\n1,0,1\n2,1,0\n", ""), "t[3,3]=0 1 2 1 0 1 2 1 0");
    assert_string_equal(read_as(grid, "0,1,5\n1,0,6\n", ""), "t[2,3]=0 1 5 1 0 6");
    assert_string_equal(read_as(grid, "0,0,1\n0,1,2\n1,0,3\n1,1,4\n", ""), "t[2,2]~1 2 3 4");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "rows of key,key,value");
    assert_string_equal(read_two("data t[r, s]\ndata u[r]\n", "0,1,5\n1,0,6\n", "1\n1\n1\n"),
                        "u[3]=1 1 1 t[3,2]~0 5 6 0 0 0");
}

static void a_list_of_pairs_is_an_undirected_graph(void **state) {
    (void)state;
    const char *wanted = "t[a|b|c,a|b|c]~0 1 0 1 0 1 0 1 0";
    assert_string_equal(read_as(square, "from,to\na,b\nc,b\nb,a\n", ""), wanted);
    assert_string_equal(read_as(square, "a b\nc b\n", ""), wanted);
    assert_string_equal(read_as(square, "2 1\n1 2 7\n", ""), "t[2,2]~0 7 7 0");
    assert_string_equal(read_as(square, "p edge 2 1\ne 1 2\n", ""), "t[2,2]~0 1 1 0");
}

static void keyed_rows_take_their_axes_from_the_other_tables(void **state) {
    (void)state;
    const char *model = "data t[nurses, days]\ndata u[nurses, days]\n";
    const char *cost = ",Mon,Tue\nAnn,1,2\nBo,3,4\n";
    assert_string_equal(read_two(model, "Bo,Tue,1\n", cost),
                        "u[Ann|Bo,Mon|Tue]=1 2 3 4 t[Ann|Bo,Mon|Tue]~0 0 0 1");
    assert_string_equal(read_two(model, "Bo,Tue,1\n", "Al,Tue,2\n"),
                        "t[Bo|Al,Tue]~1 0 u[Bo|Al,Tue]~0 2");
    QOG_ASSERT_CONTAINS(read_two(model, "Bob,Tue,1\n", cost),
                        "label 'Bob', which table 'u' does not");
    QOG_ASSERT_CONTAINS(read_two(model, "i,j,value\n2,0,1\n", cost),
                        "key 2, which is no position in 'u'");
    QOG_ASSERT_CONTAINS(read_two(model, "Bo,Tue,1\n", "1,2\n3,4\n"), "label that table too");
}

static void a_broken_table_is_refused_by_name(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(read_as(grid, "who,Mon,Tue\nAnn,1\nBo,3,4\n", ""),
                        "t.csv:2: the cell in column 3 (Tue) is empty");
    QOG_ASSERT_CONTAINS(read_as(grid, "1,2\n3,4\n5,6,7\n8,9\n", ""),
                        "t.csv:3: this row has 3 cells");
    QOG_ASSERT_CONTAINS(read_as(grid, "Ann,1,2\nAnn,3,4\n", ""), "the label 'Ann' twice");
    QOG_ASSERT_CONTAINS(read_as(vector, "a,1\nb,5%\n", ""), "t.csv:2: '5%'");
    QOG_ASSERT_CONTAINS(read_as(vector, "a,#N/A\nb,5\n", ""), "t.csv:1: '#N/A'");
    QOG_ASSERT_CONTAINS(read_as(vector, "size\nabout 5\n6\n7\n", ""), "t.csv:2: ");
    QOG_ASSERT_CONTAINS(read_as(vector, "item,size\n,kg\na,6\nb,7\n", ":size"), "t.csv:2: ");
    QOG_ASSERT_CONTAINS(read_as(vector, "a\nb\n", ""), "holds text");
    QOG_ASSERT_CONTAINS(read_as(vector, "\n\n", ""), "is empty");
}

static void rows_that_may_not_be_what_they_seem_are_mentioned(void **state) {
    (void)state;
    assert_string_equal(read_as(vector, "Ann,\nBo,2\nCy,3\n", ""), "t[Bo|Cy]=2 3");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "t.csv:1: taking 'Ann' for a title");
    assert_string_equal(read_as(vector, "a,1\nb,2\nTotal,3\n", ""), "t[a|b|Total]=1 2 3");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "taking the row 'Total' for data");
    read_as(square, "town,neighbour\na,b\nb,c\n", "");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "taking the first row for an edge");
    read_as(square, "0,1,5\n1,2,6\n0,2,7\n", "");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "reading it as a square grid");
    assert_string_equal(read_as(vector, "1\n\n3\n", ""), "t[2]=1 3");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "t.csv:3: passing over the line before");
    assert_string_equal(read_as(grid, "Al,Mon,1\nBo,MON,2\n", ""), "t[Al|Bo,Mon|MON]~1 0 0 2");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "'Mon' and 'MON' are two labels");
}

static void numbers_that_may_mean_something_else_are_mentioned(void **state) {
    (void)state;
    static const struct {
        const char *declaration, *text, *note;
    } doubts[] = {{grid, "town,2020,2021\nA,1,5\nB,3,9\n", "taking the first row for data"},
                  {grid, "0,1,2,3\n5,1,5,2\n7,3,9,2\n", "if it is a header, remove it"},
                  {grid, "year,a\n2020,1\n2021,3\n2022,3\n", "taking the column 'year' for data"},
                  {square, "4 3\n1 2\n2 3\n2 4\n", "if it counts the vertices"},
                  {square, "x,y\n0,0\n0,4\n3,0\n", "reading each row as an edge"},
                  {square, "from,to,km\nA,B,1\nB,C,2\nA,C,3\n", "half of 't' is 0"},
                  {vector, "1O\n2\n3\n", "taking '1O' for a heading"},
                  {square, "from,to\n101,205\n205,300\n", "starts with 101 empty positions"}};
    for (size_t k = 0; k < sizeof doubts / sizeof doubts[0]; k++) {
        read_as(doubts[k].declaration, doubts[k].text, "");
        QOG_ASSERT_CONTAINS(qog_test_notes(), doubts[k].note);
    }
    read_as(square, "from,to,km\nA,B,1\nB,C,2\nA,A,3\n", "");
    read_as(square, "from,to\n0,2\n1,2\n0,1\n", "");
    assert_string_equal(read_as(grid, "name,2020,2021\nA,1,5\n", ""), "t[A,2020|2021]=1 5");
    assert_string_equal(read_as(grid, "a,b\n1,5\n2,5\n4,5\n", ""), "t[3,a|b]=1 5 2 5 4 5");
    assert_string_equal(qog_test_notes(), "");
}

static void true_and_false_are_one_and_zero(void **state) {
    (void)state;
    assert_string_equal(read_as(grid, "Mon,Tue\nTRUE,FALSE\nFALSE,TRUE\n", ""),
                        "t[2,Mon|Tue]=1 0 0 1");
    assert_string_equal(read_as(grid, ",Mon,Tue\nAnn,True,False\n", ""), "t[Ann,Mon|Tue]=1 0");
    assert_string_equal(read_as(vector, "false\ntrue\n", ""), "t[2]=0 1");
}

static void a_table_is_found_however_it_is_declared(void **state) {
    (void)state;
    static const char *const sources[] = {"data u[m] = max(1, 2), t[n, n]\n",
                                          "data u[m], # t[n], too\n  t[n, n]\n",
                                          "data u\ndata\n  t[n, # rows, then\n  n] # columns\n",
                                          "data \u03bc[m], t[\u03bd, \u03bd]\n",
                                          "param a = 1, n = 3\nbinary y, t0\n  data t [ n , n ]"};
    for (size_t k = 0; k < sizeof sources / sizeof sources[0]; k++)
        assert_string_equal(read_as(sources[k], "from,to\n0,2\n", ""), "t[3,3]~0 0 1 0 0 0 1 0 0");
    QOG_ASSERT_CONTAINS(read_as("data u[t], v\nbinary y, t\n", "1\n", ""), "its tables are u, v");
    QOG_ASSERT_CONTAINS(read_as("param s, t\n", "1\n", ""), "give it with --set t=VALUE");
}

static void a_table_can_be_read_into_a_recipe_of_ones_own(void **state) {
    (void)state;
    qog_recipe *recipe;
    const char *path = qog_test_write("t.csv", "1,2\n3,4\n");
    QOG_ASSERT_OK(qog_recipe_create("data t[n,\n  n]\ndata u[n]\n", NULL, &recipe));
    QOG_ASSERT_OK(qog_recipe_read_table(recipe, "t", path, NULL));
    QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "t", 1, QOG_LIST("a", "b")));
    QOG_ASSERT_STATUS(qog_recipe_read_table(recipe, "u", path, NULL), QOG_INVALID);
    qog_recipe_free(recipe);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_header_and_a_first_column_label_the_axes),
        cmocka_unit_test(the_diagonal_of_distances_needs_no_numbers),
        cmocka_unit_test(no_other_gap_reads_as_zero),
        cmocka_unit_test(a_column_of_ids_is_never_data),
        cmocka_unit_test(a_row_that_passes_for_a_comment_is_mentioned),
        cmocka_unit_test(a_square_table_may_have_any_numbers_for_ids),
        cmocka_unit_test(a_first_row_that_lacks_its_number_is_no_header),
        cmocka_unit_test(columns_that_may_not_be_data_are_mentioned),
        cmocka_unit_test(labels_keep_their_text),
        cmocka_unit_test(a_vector_may_be_a_row_or_a_column),
        cmocka_unit_test(columns_are_picked_by_name_or_number),
        cmocka_unit_test(any_column_may_label_picked_ones),
        cmocka_unit_test(ids_from_zero_are_matched_against_other_ids),
        cmocka_unit_test(labels_match_in_any_unicode_form),
        cmocka_unit_test(a_models_file_is_no_table),
        cmocka_unit_test(a_list_of_items_is_turned_to_fit_its_declaration),
        cmocka_unit_test(rows_of_keys_are_a_sparse_table_of_any_rank),
        cmocka_unit_test(three_columns_are_a_grid_unless_something_says_otherwise),
        cmocka_unit_test(a_list_of_pairs_is_an_undirected_graph),
        cmocka_unit_test(keyed_rows_take_their_axes_from_the_other_tables),
        cmocka_unit_test(a_broken_table_is_refused_by_name),
        cmocka_unit_test(rows_that_may_not_be_what_they_seem_are_mentioned),
        cmocka_unit_test(numbers_that_may_mean_something_else_are_mentioned),
        cmocka_unit_test(true_and_false_are_one_and_zero),
        cmocka_unit_test(a_table_is_found_however_it_is_declared),
        cmocka_unit_test(a_table_can_be_read_into_a_recipe_of_ones_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
