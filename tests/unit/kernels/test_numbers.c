/* The arithmetic that all back ends share, against the C library's long double functions. */
#include "support.h"

#include "sort.h"

#include "portable.h"

#include "maths.h"

#include <float.h>

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 11;
}

static double between(double low, double high) {
    return low + (high - low) * (double)next_random() * 0x1p-53;
}

static void assert_close(const char *name, double x, double got, long double wanted, double units) {
    if (!(fabsl(got - wanted) <= units * DBL_EPSILON * fabsl(wanted)))
        QOG_TEST_FAIL("%s(%a) is %a, not %La", name, x, got, wanted);
}

static void maths_functions_are_right_to_a_few_last_places(void **state) {
    (void)state;
    for (int k = 0; k < 50000; k++) {
        double x = between(-1, 1) * exp(between(-20, 6.5)), y = between(-9, 9),
               size = exp(between(-700, 700));
        assert_close("exp", x, qog_exp(x), expl(x), 2);
        assert_close("log", size, qog_log(size), logl(size), 3);
        assert_close("log", fabs(y), qog_log(fabs(y)), logl(fabs(y)), 3);
        assert_close("log2", size, qog_log2(size), log2l(size), 4);
        assert_close("log10", size, qog_log10(size), log10l(size), 4);
        assert_close("sin", x, qog_sine(x, 0), sinl(x), 3);
        assert_close("cos", x * 1e6, qog_sine(x * 1e6, 1), cosl(x * 1e6), 3);
        assert_close("tanh", x, qog_tanh(x), tanhl(x), 6);
        assert_close("atan2", x, qog_atan2(x, y), atan2l(x, y), 6);
        assert_close("pow", y, qog_power(fabs(x), y), powl(fabs(x), y),
                     4 + 4 * fabs(y * log(fabs(x))));
    }
}

static void what_has_an_exact_answer_gets_it(void **state) {
    (void)state;
    assert_true(qog_log2(1024) == 10 && qog_log10(1000) == 3 && qog_log(1) == 0 && qog_exp(0) == 1);
    assert_true(qog_power(3, 20) == 3486784401 && qog_power(-2, -3) == -0.125);
    assert_true(qog_round(0.49999999999999994) == 0 && qog_round(-2.5) == -3);
    assert_true(isnan(qog_log(-1)) && isinf(qog_exp(1000)) && qog_exp(-1000) == 0);
    assert_true(qog_floor_divide(-7, 2) == -4 && qog_modulo(-7, 2) == 1 && qog_modulo(-7, -3) == 2);
}

static void every_half_reads_back_and_ties_go_to_even(void **state) {
    (void)state;
    for (int half = 0; half < 0x7bff; half++) {
        double here = qog_half_to_double((uint16_t)half),
               above = qog_half_to_double((uint16_t)(half + 1));
        assert_int_equal(qog_half_from_double(-here), half | 0x8000);
        assert_int_equal(qog_half_from_double((here + above) / 2), half + half % 2);
        assert_int_equal(qog_half_from_double(nextafter((here + above) / 2, 0)), half);
    }
}

static void a_float_holds_a_whole_number_if_converting_keeps_it(void **state) {
    (void)state;
    for (int k = 0; k < 100000; k++) {
        int64_t value =
            (int64_t)((next_random() << 10) >> next_random() % 63 << next_random() % 63 &
                      INT64_MAX) *
            (k % 2 ? 1 : -1);
        assert_int_equal(qog_holds_whole(QOG_F64, false, value),
                         (long double)(double)value == value);
        assert_int_equal(qog_holds_whole(QOG_F32, false, value),
                         (long double)(float)value == value);
    }
}

static void sorting_keeps_equal_keys_in_order(void **state) {
    (void)state;
    enum { MOST = 100000 };
    static int64_t keys[MOST], before[MOST];
    static qog_value values[MOST];
    for (int64_t count = 1; count <= MOST; count *= 10) {
        for (int bits = 3; bits < 50; bits += 11) {
            for (int64_t k = 0; k < count; k++) {
                keys[k] = before[k] = (int64_t)(next_random() >> (53 - bits));
                values[k].whole = k;
            }
            QOG_ASSERT_OK(qog_pairs_sort((qog_pairs){keys, values, count}, 2, bits));
            for (int64_t k = 0; k < count; k++) {
                assert_true(keys[k] == before[values[k].whole]);
                assert_true(
                    k == 0 || keys[k - 1] >> 2 < keys[k] >> 2 ||
                    (keys[k - 1] >> 2 == keys[k] >> 2 && values[k - 1].whole < values[k].whole));
            }
        }
    }
}

static void sorting_into_other_memory_leaves_the_source(void **state) {
    (void)state;
    enum { MOST = 100000 };
    static int64_t keys[MOST], given[MOST];
    static qog_value values[MOST], places[MOST];
    for (int64_t count = 10; count <= MOST; count *= 100) {
        for (int bits = 3; bits < 50; bits += 11) {
            for (int64_t k = 0; k < count; k++) {
                given[k] = (int64_t)(next_random() >> (53 - bits));
                places[k].whole = k;
            }
            QOG_ASSERT_OK(qog_pairs_sort_into((qog_pairs){keys, values, count},
                                              (qog_pairs){given, places, count}, bits));
            for (int64_t k = 0; k < count; k++) {
                assert_true(places[k].whole == k && keys[k] == given[values[k].whole]);
                assert_true(k == 0 || keys[k - 1] < keys[k] ||
                            (keys[k - 1] == keys[k] && values[k - 1].whole < values[k].whole));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maths_functions_are_right_to_a_few_last_places),
        cmocka_unit_test(what_has_an_exact_answer_gets_it),
        cmocka_unit_test(every_half_reads_back_and_ties_go_to_even),
        cmocka_unit_test(a_float_holds_a_whole_number_if_converting_keeps_it),
        cmocka_unit_test(sorting_keeps_equal_keys_in_order),
        cmocka_unit_test(sorting_into_other_memory_leaves_the_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
