/* The tokenizer's numbers, against the C library's. */
#include "support.h"

#include "decimal.h"
#include "fail.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 31;
}

static void check_against_strtod(const char *text) {
    qog_decimal number;
    if (!qog_decimal_parse(qog_span_of(text), &number) || number.real != strtod(text, NULL))
        QOG_TEST_FAIL("%s is misread", text);
}

static void every_decimal_is_correctly_rounded(void **state) {
    (void)state;
    uint64_t seed = 1;
    char text[80];
    for (int k = 0; k < 200000; k++) {
        uint64_t digits = next_random(&seed) >> next_random(&seed) % 24;
        int exponent = (int)(next_random(&seed) % 70) - 40;
        snprintf(text, sizeof text, "%s%" PRIu64 "e%d", k % 2 ? "-." : "", digits, exponent);
        check_against_strtod(text);
    }
    static const char *const edges[] = {"4.9e-324",
                                        "1.7976931348623157e308",
                                        "0e999999999999999999999",
                                        "1e-999999999999999999999",
                                        "000000000000000000000001.50",
                                        "5.",
                                        "0.1000000000000000055511151231257827",
                                        "18446744073709551616"};
    for (size_t k = 0; k < QOG_COUNT(edges); k++)
        check_against_strtod(edges[k]);
}

static void whole_numbers_are_exact(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } wholes[] = {{"9223372036854775807", INT64_MAX},
                  {"-9223372036854775807", -INT64_MAX},
                  {"9007199254740993.00", 9007199254740993},
                  {"-46.0", -46},
                  {"1e8", 100000000},
                  {"-0", 0}};
    for (size_t k = 0; k < QOG_COUNT(wholes); k++) {
        qog_decimal number;
        assert_true(qog_decimal_parse(qog_span_of(wholes[k].text), &number) && number.is_whole);
        assert_int_equal(number.whole, wholes[k].value);
    }
}

static void what_is_no_finite_decimal_is_refused(void **state) {
    (void)state;
    static const char *const texts[] = {"",    "-",     ".",         "e5",        "1e",
                                        "1e+", "1.2.3", "0x1",       "nan",       "1e999",
                                        "--1", "1 2",   "12,34,567", "2024-01-05"};
    for (size_t k = 0; k < QOG_COUNT(texts); k++) {
        qog_decimal number;
        assert_false(qog_decimal_parse(qog_span_of(texts[k]), &number));
        assert_false(qog_decimal_respell(qog_span_of(texts[k])).valid);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_decimal_is_correctly_rounded),
        cmocka_unit_test(whole_numbers_are_exact),
        cmocka_unit_test(what_is_no_finite_decimal_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
