/* Samples, as samplers and people write them. */
#include "reading.h"

#include "fail.h"

/* The samples' bits one after the other, or the error's message. */
static const char *read_samples(const char *text, int64_t bits) {
    qog_samples *samples;
    if (qog_samples_read(text, bits, NULL, &samples) != QOG_OK)
        return qog_test_format("%s", qog_error_message());
    char digits[64] = "";
    for (size_t k = 0; k < samples->count * (size_t)bits && k + 1 < sizeof digits; k++)
        digits[k] = (char)('0' + samples->rows[k]);
    qog_samples_free(samples);
    return qog_test_format("%s", digits);
}

static const char *read_file(const char *text, int64_t bits) {
    return read_samples(qog_test_format("@%s", qog_test_write("s.csv", text)), bits);
}

static void one_sample_may_be_typed_in_many_ways(void **state) {
    (void)state;
    static const char *const texts[] = {"0110",       "0,1,1,0",      "01 10",
                                        "-1 +1 1 -1", "[0, 1, 1, 0]", "-++-"};
    for (size_t k = 0; k < QOG_COUNT(texts); k++)
        assert_string_equal(read_samples(texts[k], 4), "0110");
    assert_string_equal(read_file("0.0e+00\n1.0e+00\n1.0e+00\n0.0e+00\n", 4), "0110");
}

static void a_file_may_hold_many_rows(void **state) {
    (void)state;
    static const char *const texts[] = {
        "011\r\n100",
        "a,b,c\n0,1,1\n1,0,0\n",
        "0,1,2\n0,1,1\n1,0,0\n",
        "-1;1;1\n1;-1;-1\n",
        "[[0 1 1]\n [1 0 0]]\n",
        "FALSE,TRUE,TRUE\nTRUE,FALSE,FALSE\n",
        ",0,1,2,energy,num_occurrences\n0,0,1,1,-3.5,2\n1,1,0,0,7,1\n",
        ",2,0,1,energy,num_occurrences\n0,1,0,1,-3.5,2\n1,0,1,0,7,1\n",
        "Run 4\n1,2,0\n1,1,0\n0,0,1\n",
        "x3,x2,x1\n1,1,0\n0,0,1\n",
        "x3,y2,x1\n0,1,1\n1,0,0\n",
        "energy,bitstring\n-3,011\n5,100\n"};
    for (size_t k = 0; k < QOG_COUNT(texts); k++)
        assert_string_equal(read_file(texts[k], 3), "011100");
    const char *path =
        qog_test_write_npy("s.npy", "{'descr': '|i1', 'fortran_order': False, 'shape': (2, 3), }",
                           (int8_t[]){-1, 1, 1, 1, -1, -1}, 6);
    assert_string_equal(read_samples(qog_test_format("@%s", path), 3), "011100");
    QOG_ASSERT_CONTAINS(read_samples(qog_test_format("@%s", path), 2), "a sample has 3 bits");
}

static void a_wrong_sample_is_refused(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(read_samples("011", 4), "a sample has 3 bits, but the model has 4");
    QOG_ASSERT_CONTAINS(read_samples("01101", 4), "a sample has 5 bits");
    QOG_ASSERT_CONTAINS(read_samples("0,2", 2), "2 is not a bit");
    QOG_ASSERT_CONTAINS(read_samples("0,-1", 2), "both 0 and -1");
    QOG_ASSERT_CONTAINS(read_samples("", 2), "there is no sample");
    QOG_ASSERT_CONTAINS(read_file("011\n10\n", 3), "s.csv:2: a sample has 2 bits");
    QOG_ASSERT_CONTAINS(read_file("0,1\n1,0\n0,0\n", 4), "a sample has 2 bits");
    QOG_ASSERT_CONTAINS(read_file("2,0,0\n1,0,0\n", 3), "2 is not a bit");
    QOG_ASSERT_CONTAINS(read_file("0,,1\n", 2), "a cell is empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sample_may_be_typed_in_many_ways),
        cmocka_unit_test(a_file_may_hold_many_rows),
        cmocka_unit_test(a_wrong_sample_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
