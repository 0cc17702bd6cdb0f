/* Enumeration on an engine, against summing the cells of every state. */
#include "enumeration.h"
#include "test_engine.h"

#include <math.h>

enum { MOST_CELLS = 30 * 31 / 2 };

/* Each cell is whole[k] * unit. */
typedef struct packed_model {
    int bits;
    int64_t whole[MOST_CELLS];
    double unit;
} packed_model;

static packed_model random_model(int bits, double most, double unit) {
    packed_model model = {.bits = bits, .unit = unit};
    for (int k = 0; k < bits * (bits + 1) / 2; k++) {
        double share = 2 * qog_test_uniform((uint64_t)bits, (uint64_t)k) - 1;
        /* Large parts that often cancel leave the small ones to decide. */
        model.whole[k] = (int64_t)(rint(share) * most) + (int64_t)rint(share * 1e4) % 50;
    }
    return model;
}

static qog_wide sum_cells(const packed_model *model, uint64_t word) {
    qog_wide energy = 0;
    for (int i = 0, k = 0; i < model->bits; k += model->bits - i, i++) {
        for (uint64_t rest = word >> i & 1 ? word >> i : 0; rest; rest &= rest - 1)
            energy += model->whole[k + __builtin_ctzll(rest)];
    }
    return energy;
}

static void enumerate(const packed_model *model, int told_bits, size_t room, bool wide,
                      qog_enumeration *enumeration) {
    double reals[MOST_CELLS];
    for (int k = 0; k < MOST_CELLS; k++)
        reals[k] = (double)model->whole[k] * model->unit;
    qog_workspace space = {.engine = ENGINE, .device = DEVICE, .threads = 2};
    QOG_ASSERT_OK(ENGINE->open(&space));
    bool whole = model->unit == 1;
    QOG_ASSERT_OK(qog_enumeration_create(&space, model->bits, whole ? QOG_I64 : QOG_F64,
                                         whole ? (const void *)model->whole : reals, told_bits,
                                         room, enumeration));
    assert_true(enumeration->lossless);
    assert_int_equal(enumeration->quick.wide, wide);
    while (enumeration->cubes_done < enumeration->cube_count)
        QOG_ASSERT_OK(qog_enumeration_advance(enumeration));
    ENGINE->close(&space);
}

static int compare_wide(const void *a, const void *b) {
    return (*(const qog_wide *)a > *(const qog_wide *)b) -
           (*(const qog_wide *)a < *(const qog_wide *)b);
}

static void check_lowest(const packed_model *model, int told_bits, size_t room, bool wide) {
    qog_enumeration enumeration;
    enumerate(model, told_bits, room, wide, &enumeration);
    size_t kinds = (size_t)1 << told_bits;
    qog_wide *lowest = qog_arena_allocate(&enumeration.arena, kinds, sizeof *lowest);
    for (uint64_t word = 0; word < UINT64_C(1) << model->bits; word++) {
        qog_wide energy = sum_cells(model, word);
        if (word < kinds || energy < lowest[word & (kinds - 1)])
            lowest[word & (kinds - 1)] = energy;
    }
    qsort(lowest, kinds, sizeof *lowest, compare_wide);
    assert_int_equal(enumeration.count, room < kinds ? room : kinds);
    for (size_t rank = 0; rank < enumeration.count; rank++) {
        uint64_t word = enumeration.lowest[rank].word;
        if (sum_cells(model, word) != lowest[rank])
            QOG_TEST_FAIL("%d bits, %s: rank %zu is state %#llx, with energy %s, not %s",
                          model->bits, wide ? "128-bit" : "doubles", rank, (unsigned long long)word,
                          qog_number_from_whole(sum_cells(model, word)).text,
                          qog_number_from_whole(lowest[rank]).text);
        for (size_t other = 0; other < rank; other++)
            assert_int_not_equal((enumeration.lowest[other].word ^ word) & (kinds - 1), 0);
    }
    qog_enumeration_free(&enumeration);
}

static void check_minima(double most, bool wide) {
    packed_model model = random_model(17, most, 1);
    qog_enumeration enumeration;
    enumerate(&model, model.bits, 1, wide, &enumeration);
    for (uint64_t cube = 0; cube < (uint64_t)enumeration.cube_count; cube++) {
        qog_wide want = sum_cells(&model, cube << QOG_CUBE_BITS);
        for (uint64_t low = 1; low < QOG_CUBE_STATES; low++) {
            qog_wide energy = sum_cells(&model, cube << QOG_CUBE_BITS | low);
            want = energy < want ? energy : want;
        }
        qog_wide got = wide ? ((const qog_wide *)enumeration.minima)[cube]
                            : (qog_wide)((const double *)enumeration.minima)[cube];
        if (got != want)
            QOG_TEST_FAIL("%s: the minimum of cube %d is %s, not %s", wide ? "128-bit" : "doubles",
                          (int)cube, qog_number_from_whole(got).text,
                          qog_number_from_whole(want).text);
    }
    qog_enumeration_free(&enumeration);
}

static void each_cube_gets_its_minimum(void **unused) {
    (void)unused;
    check_minima(100, false);
    check_minima(4e18, true);
}

static void the_lowest_states_are_found_in_order(void **unused) {
    (void)unused;
    const int sizes[] = {1, 2, 7, 14, 16};
    for (int k = 0; k < 5; k++) {
        packed_model model = random_model(sizes[k], 0, 1);
        check_lowest(&model, model.bits, 20, false);
    }
}

static void whole_numbers_past_2_to_the_64_are_told_apart(void **unused) {
    (void)unused;
    packed_model model = random_model(16, 4e18, 1);
    check_lowest(&model, model.bits, 20, true);
}

static void real_numbers_of_any_size_are_told_apart(void **unused) {
    (void)unused;
    packed_model tiny = random_model(15, 1000, 0x1p-1000), huge = random_model(15, 1000, 0x1p1000);
    packed_model stiff = random_model(15, 1e15, 0x1p-7);
    check_lowest(&tiny, 15, 5, false);
    check_lowest(&huge, 15, 5, true);
    check_lowest(&stiff, 15, 5, true);
}

static void states_that_differ_only_in_added_bits_count_once(void **unused) {
    (void)unused;
    packed_model model = random_model(16, 0, 1);
    check_lowest(&model, 3, 20, false);
    check_lowest(&model, 9, 20, false);
}

/* The model is a chain whose only state with no broken link is `planted`. */
static void a_planted_state_is_found_among_many_cubes(void **unused) {
    (void)unused;
    const uint64_t planted = 0x5a3c96b;
    packed_model model = {.bits = 27, .unit = 1, .whole = {-1}};
    for (int i = 0, k = 0; i + 1 < model.bits; k += model.bits - i, i++) {
        int64_t sign = (planted >> i ^ planted >> (i + 1)) & 1 ? -1 : 1;
        model.whole[k] += sign;
        model.whole[k + 1] -= 2 * sign;
        model.whole[k + model.bits - i] += sign;
    }
    qog_enumeration enumeration;
    enumerate(&model, model.bits, 1, false, &enumeration);
    assert_int_equal(enumeration.lowest[0].word, planted);
    qog_enumeration_free(&enumeration);
}

int test_enumeration(void) {
    const struct CMUnitTest enumeration[] = {
        cmocka_unit_test(each_cube_gets_its_minimum),
        cmocka_unit_test(the_lowest_states_are_found_in_order),
        cmocka_unit_test(whole_numbers_past_2_to_the_64_are_told_apart),
        cmocka_unit_test(real_numbers_of_any_size_are_told_apart),
        cmocka_unit_test(states_that_differ_only_in_added_bits_count_once),
        cmocka_unit_test(a_planted_state_is_found_among_many_cubes),
    };
    return cmocka_run_group_tests(enumeration, NULL, NULL);
}
