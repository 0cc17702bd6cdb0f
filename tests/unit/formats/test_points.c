/* Which of a table's columns are coordinates, and what labels its rows. */
#include "reading.h"

#include "text.h"

/* Such as "x|y a|b=1 2 3 4", for columns, rows and values. A failure gives its message. */
static const char *spell(const char *path, const char *picks) {
    qog_points *points;
    qog_test_notes();
    qog_status status = qog_points_read(path, picks, &qog_test_listener, &points);
    if (status != QOG_OK)
        return qog_test_format("!%d %s", status, qog_error_message());
    qog_text text = {0};
    for (int64_t k = 0; k < points->dimensions; k++)
        qog_text_print(&text, "%s%s", k ? "|" : "", points->columns[k]);
    for (int64_t k = 0; points->rows && k < points->count; k++)
        qog_text_print(&text, "%s%s", k ? "|" : " ", points->rows[k]);
    for (int64_t k = 0; k < points->count * points->dimensions; k++)
        qog_text_print(&text, "%s%g", k ? " " : "=", points->values[k]);
    const char *spelled = qog_test_format("%s", text.bytes);
    qog_text_free(&text);
    qog_points_free(points);
    return spelled;
}

#define SPELL(text, picks) spell(qog_test_write("points.csv", text), picks)

static void text_ids_and_classes_are_no_coordinates(void **state) {
    (void)state;
    const char *text = "kind,UserID,x,grid,class,note\na,007,1.5,2,1,\na,012,3,4,2,late\n";
    assert_string_equal(SPELL(text, NULL), "x|grid 007|012=1.5 2 3 4");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "leaving out column 5 (class)");
    assert_string_equal(SPELL(text, "class,3"), "class|x 007|012=1 1.5 2 3");
    assert_string_equal(SPELL(",x,y\n0,5,6\n1,7,9\n", NULL), "x|y 0|1=5 6 7 9");
    assert_string_equal(SPELL("x;y;town\n1,5;2;Ayr\n3;4,5;Ely\n", NULL), "x|y Ayr|Ely=1.5 2 3 4.5");
    assert_string_equal(SPELL("who,x\nAnn,1\nAnn,5\n", NULL), "x Ann|Ann=1 5");
}

static void a_column_that_counts_the_rows_labels_them_unless_it_is_picked(void **state) {
    (void)state;
    const char *text = "11,.5,2\n12,1,2\n13,4,2\n14,0,2\n15,9,2\n";
    assert_string_equal(SPELL(text, NULL),
                        "column_2|column_3 11|12|13|14|15=0.5 2 1 2 4 2 0 2 9 2");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "'column_1', which counts the rows");
    assert_string_equal(SPELL(text, "1"), "column_1=11 12 13 14 15");
}

static void a_column_that_may_hold_classes_is_warned_of(void **state) {
    (void)state;
    qog_text text = {0};
    for (int k = 0; k < 24; k++)
        qog_text_print(&text, "%d.5\t%s%d.25\t%d\r\n", k, k == 1 ? "\t" : "", k * k, 1 + k / 8);
    const char *path = qog_test_write("shapes.txt", text.bytes);
    qog_text_free(&text);
    QOG_ASSERT_CONTAINS(spell(path, NULL), "column_1|column_2|column_3=0.5 0.25 1 1.5 1.25 1 ");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "taking 'column_3' for a coordinate");
    QOG_ASSERT_CONTAINS(spell(path, "1,2"), "column_1|column_2=0.5 0.25 1.5 1.25 ");
    assert_string_equal(qog_test_notes(), "");
}

static void a_data_frames_numbered_header_is_warned_of(void **state) {
    (void)state;
    SPELL("0,1\n5.5,6.25\n7.5,9\n", NULL);
    QOG_ASSERT_CONTAINS(qog_test_notes(), "if it is a header, remove it");
    SPELL("0;1;2\n5,5;6,25;1\n7,5;9;3\n", NULL);
    QOG_ASSERT_CONTAINS(qog_test_notes(), "if it is a header, remove it");
    assert_string_equal(SPELL("0,1\n5,6.25\n", NULL), "column_1|column_2=0 1 5 6.25");
    assert_string_equal(qog_test_notes(), "");
}

static void arrays_are_read_dense_or_sparse_and_picked_by_number(void **state) {
    (void)state;
    const char *npy =
        qog_test_write_npy("points.npy", "{'descr': '<f4', 'fortran_order': True, 'shape': (3, 2)}",
                           (float[]){1, 2, 4, 8, 16, 0.5F}, 6 * sizeof(float));
    const char *mtx = qog_test_write(
        "points.mtx", "%%MatrixMarket matrix coordinate real general\n3 2 2\n1 2 7.5\n3 1 -2\n");
    assert_string_equal(spell(npy, NULL), "column_1|column_2=1 8 2 16 4 0.5");
    assert_string_equal(spell(npy, "2"), "column_2=8 16 0.5");
    assert_string_equal(spell(mtx, NULL), "column_1|column_2=0 7.5 0 0 -2 0");
    assert_string_equal(spell(mtx, "2,1"), "column_2|column_1=7.5 0 0 0 0 -2");
    QOG_ASSERT_CONTAINS(spell(npy, "3"), "there is no column '3'; use a number from 1 to 2");
}

static void what_holds_no_points_is_refused(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(SPELL("x,y\n1,2\n3,NA\n5,6\n7,8\n", NULL), "points.csv:3:");
    QOG_ASSERT_CONTAINS(SPELL("id,name\n1,Ann\n2,Bo\n", NULL), "no column holds measurements");
    QOG_ASSERT_CONTAINS(SPELL("x,y\n1,2\n3,5\n", "x,1"), "column 1 is picked twice");
    QOG_ASSERT_CONTAINS(spell("tests/cases/triangle.tsp", NULL), "the tsplib format");
    QOG_ASSERT_CONTAINS(
        spell(qog_test_write("vast.mtx", "%%MatrixMarket matrix coordinate real general\n"
                                         "2000000000 2000000000 1\n1 2 7.5\n"),
              NULL),
        "more than this machine's memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_ids_and_classes_are_no_coordinates),
        cmocka_unit_test(a_column_that_counts_the_rows_labels_them_unless_it_is_picked),
        cmocka_unit_test(a_column_that_may_hold_classes_is_warned_of),
        cmocka_unit_test(a_data_frames_numbered_header_is_warned_of),
        cmocka_unit_test(arrays_are_read_dense_or_sparse_and_picked_by_number),
        cmocka_unit_test(what_holds_no_points_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
