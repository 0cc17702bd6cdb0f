/* A file gives the same recipe however it was saved. */
#include "reading.h"

#include "fail.h"
#include "text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static const char *const samples[][2] = {
    {"a.conf", "resources: 2\njobs: 3\ntype_costs: Uniform\nbase_costs: 1.5\n"},
    {"costs.csv", "1,2\n0,0,5\n0,1,-2.5\n"},
    {"whole.csv", ",a,b\na,1,2\nb,3,4.5\n"},
    {"compact.txt", "1 2 3\n"},
    {"gset.txt", "3 2\n1 2 4\n3 2 -1\n"},
    {"qap.dat", "2\n\n1 2\n3 4\n\n5 6\n7 8\n"},
    {"a.qubo", "c offset : 2\np qubo 0 2 1 1\n1 1 4\n0 1 -3\n"}};

typedef struct way {
    const char *start, *line_end;
    size_t width; /* of a character, in bytes */
    bool big_endian;
} way;

static const char *save(const char *name, const char *text, way how) {
    qog_text file = {0};
    qog_text_print(&file, "%s", how.start);
    for (; *text; text++) {
        for (const char *c = *text == '\n' ? how.line_end : (char[]){*text, 0}; *c; c++) {
            char unit[4] = {0};
            unit[how.big_endian ? how.width - 1 : 0] = *c;
            qog_text_append(&file, unit, how.width);
        }
    }
    const char *path = qog_test_write_bytes(name, file.bytes, file.length);
    qog_text_free(&file);
    return path;
}

static const char *save_packed(const char *name, const char *text) {
    const char *path = qog_test_path(qog_test_format("%s.gz", name));
    gzFile file = gzopen(path, "wb");
    assert_int_equal(gzputs(file, text), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

static void encodings_and_line_ends_change_nothing(void **state) {
    (void)state;
    static const way ways[] = {
        {"", "\r\n", 1, false},         {"", "\r", 1, false},
        {"\n\n", " \n\n", 1, false},    {"\xef\xbb\xbf", "\n", 1, false},
        {"\xff\xfe", "\r\n", 2, false}, {"\xfe\xff", "\n", 2, true},
        {"", "\n", 2, false},           {"My data for May\n", "\n", 1, false}};
    for (size_t k = 0; k < QOG_COUNT(samples); k++) {
        const char *name = samples[k][0];
        const char *text = samples[k][1];
        const char *clean = READ_TEXT(name, text);
        assert_int_not_equal(*clean, '!');
        for (size_t w = 0; w < QOG_COUNT(ways); w++)
            assert_string_equal(READ(.path = save(name, text, ways[w])), clean);
        assert_string_equal(READ(.path = qog_test_write_bytes(name, text, strlen(text) - 1)),
                            clean);
        assert_string_equal(READ(.path = save_packed(name, text)), clean);
    }
}

static void standard_input_is_read_and_told_by_content(void **state) {
    (void)state;
    for (size_t k = 0; k < QOG_COUNT(samples); k++) {
        int file = open(save_packed(samples[k][0], samples[k][1]), O_RDONLY);
        assert_int_equal(dup2(file, STDIN_FILENO), STDIN_FILENO);
        close(file);
        assert_string_equal(READ(.path = "-"), READ_TEXT(samples[k][0], samples[k][1]));
    }
}

static const char *long_graph(int edges, const char *last) {
    qog_text text = {0};
    qog_text_print(&text, "1000 %d\n", edges + 1);
    for (int k = 0; k < edges; k++)
        qog_text_print(&text, "%d %d %d\n", 1 + k % 499, 500 + k % 500, k);
    const char *graph = qog_test_format("%s%s", text.bytes, last);
    qog_text_free(&text);
    return graph;
}

static void lines_are_counted_across_buffers(void **state) {
    (void)state;
    const char *good = long_graph(40000, "1 2 3\n");
    const char *bad = long_graph(40000, "1 2 x\n");
    for (size_t width = 1; width <= 2; width++) {
        way how = {"", "\r\n", width, false};
        assert_string_equal(READ(.path = save("g.txt", good, how)), "edge[1000,1000]~40001 values");
        QOG_ASSERT_CONTAINS(READ(.path = save("g.txt", bad, how)), "g.txt:40002: 'x'");
    }
}

static void a_line_may_be_longer_than_any_buffer(void **state) {
    (void)state;
    qog_text text = {0};
    for (int k = 0; k < 400 * 401 / 2; k++)
        qog_text_print(&text, "%d.5,", k);
    assert_string_equal(READ_TEXT("v.csv", text.bytes), "Q[400,400]~80200 values");
    qog_text_free(&text);
}

static void a_cut_off_encoding_is_refused(void **state) {
    (void)state;
    size_t size;
    const char *bytes = qog_test_read(save_packed("v.csv", "1,2,3\n"), &size);
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_bytes("v.csv.gz", bytes, size - 4)),
                        "gzip data is cut off");
    bytes = qog_test_read(save("v.csv", "1,2,34", (way){"\xff\xfe", "\n", 2, false}), &size);
    QOG_ASSERT_CONTAINS(READ(.path = qog_test_write_bytes("v.csv", bytes, size - 1)),
                        "damaged or cut off");
}

static void separators_quotes_and_decimal_commas_are_understood(void **state) {
    (void)state;
    static const char *const texts[] = {
        "1234.5,-2\n3,4\n",           "1234,5;-2\n3;4\n",       "1234,5\t-2\n3\t\t4\n",
        "1234,5 -2\n3 4\n",           "1234.5, -2\n3, 4,\n",    "\"1,234.5\",\"-2\"\n\"3\",\"4\"\n",
        "sep=;\n1.234,5;-2\n3;+4\n",  "1 234,5;\u22122\n3;4\n", "1.2345E+03|-2.\n3|4\n",
        ",,\n,1234.5,-2\n,3,4\n,,\n", "\"1234,5\",-2\n3,4\n",   "# a note\n1234.5,-2\n\n3,4\n"};
    for (size_t k = 0; k < QOG_COUNT(texts); k++)
        assert_string_equal(READ_TEXT("m.csv", texts[k]), "Q[2,2]=1234.5 -2 3 4");
}

static void a_mark_that_could_group_thousands_is_never_guessed_in_silence(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(READ_TEXT("m.csv", "\"1,234\",2\n3,4\n"), "m.csv:1: the comma in '1,234'");
    QOG_ASSERT_CONTAINS(READ_TEXT("m.csv", "1.5;2\n3;4,5\n"), "m.csv:2: '4,5' has ','");
    assert_string_equal(READ_TEXT("m.csv", "\"1,234\",2\n3,4.5\n"), "Q[2,2]=1234 2 3 4.5");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "as 1234");
    assert_string_equal(READ_TEXT("m.csv", "1.234;2\n3;4,5\n"), "Q[2,2]=1234 2 3 4.5");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "as 1234");
    assert_string_equal(READ_TEXT("m.csv", "1.234;2\n3;4\n"), "Q[2,2]=1.234 2 3 4");
    QOG_ASSERT_CONTAINS(qog_test_notes(), "as a decimal mark");
}

static bool give_up(void *context, const char *path, double done) {
    (void)path;
    *(double *)context = done;
    return false;
}

static void a_listener_can_end_a_read(void **state) {
    (void)state;
    double last = 0;
    qog_listener listener = {.size = sizeof listener, .context = &last, .progress = give_up};
    qog_input_options options = {.size = sizeof options, .listener = &listener};
    options.path = qog_test_write("v.csv", "1,2,3\n");
    qog_recipe *recipe;
    QOG_ASSERT_STATUS(qog_input_read(&options, &recipe), QOG_FAILED);
    assert_null(recipe);
    assert_true(last == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_and_line_ends_change_nothing),
        cmocka_unit_test(standard_input_is_read_and_told_by_content),
        cmocka_unit_test(lines_are_counted_across_buffers),
        cmocka_unit_test(a_line_may_be_longer_than_any_buffer),
        cmocka_unit_test(a_cut_off_encoding_is_refused),
        cmocka_unit_test(separators_quotes_and_decimal_commas_are_understood),
        cmocka_unit_test(a_mark_that_could_group_thousands_is_never_guessed_in_silence),
        cmocka_unit_test(a_listener_can_end_a_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
