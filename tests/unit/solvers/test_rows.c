/* An engine's sums along rows and of rows, against plain loops. */
#include "test_engine.h"

#include <math.h>
#include <string.h>

static void on_every_view(void (*check)(qog_test_qubo *qubo, const char *view)) {
    const int64_t sizes[] = {1, 31, 300};
    for (int k = 0; k < 3 * 2 * QOG_AUTO; k++) {
        qog_dtype dtype = (qog_dtype)(k / 6);
        bool sparse = k % 2;
        int64_t bits = sizes[k / 2 % 3];
        double unit = dtype <= QOG_F16 ? 0.5 : 1;
        qog_test_qubo qubo = qog_test_qubo_random(
            (qog_test_shape){bits, bits, bits < 100 ? 0.05 : 0.4, 100, unit}, (uint64_t)k);
        qog_test_qubo_place(&qubo, ENGINE, sparse, dtype);
        check(&qubo, qog_test_format("%s %s, %d bits", sparse ? "csr" : "symmetric",
                                     qog_dtype_name(dtype), (int)bits));
        qog_test_qubo_free(&qubo);
    }
}

static void check_sums(qog_test_qubo *qubo, const char *view) {
    qog_row_sums *rows = qog_test_qubo_allocate(qubo, qubo->bits, sizeof *rows);
    QOG_ASSERT_OK(ENGINE->sum_rows(&qubo->space, rows));
    for (int64_t i = 0; i < qubo->bits; i++) {
        qog_row_sums want = {.h = qubo->h[i], .whole = qubo->h[i] == floor(qubo->h[i])};
        for (int64_t k = qubo->row_start[i]; k < qubo->row_start[i + 1]; k++) {
            want.sum += qubo->coupling[k];
            want.size += fabs(qubo->coupling[k]);
            want.squares += qubo->coupling[k] * qubo->coupling[k];
            want.largest = fmax(want.largest, fabs(qubo->coupling[k]));
            want.whole &= qubo->coupling[k] == floor(qubo->coupling[k]);
        }
        const qog_row_sums *got = &rows[i];
        assert_true(got->squares == want.squares || fabs(got->squares / want.squares - 1) < 1e-13);
        if (got->h != want.h || got->sum != want.sum || got->size != want.size ||
            got->largest != want.largest || got->whole != want.whole)
            QOG_TEST_FAIL("%s, row %d: h, sum, size, largest, whole are %g %g %g %g %d, not "
                          "%g %g %g %g %d",
                          view, (int)i, got->h, got->sum, got->size, got->largest, got->whole,
                          want.h, want.sum, want.size, want.largest, want.whole);
    }
}

/* The second round starts from the first's state, so it clears bits too. */
static void check_fields(qog_test_qubo *qubo, const char *view) {
    uint8_t *state = qog_test_qubo_allocate(qubo, qubo->bits, 1);
    int8_t *change = qog_test_qubo_allocate(qubo, qubo->bits, 1);
    double *field = qog_test_qubo_allocate(qubo, qubo->bits, sizeof *field);
    memcpy(field, qubo->h, (size_t)qubo->bits * sizeof *field);
    for (uint64_t round = 0; round < 2; round++) {
        for (int64_t i = 0; i < qubo->bits; i++) {
            uint8_t next = qog_test_uniform(round, (uint64_t)i) < 0.5;
            change[i] = (int8_t)(next - state[i]);
            state[i] = next;
        }
        QOG_ASSERT_OK(ENGINE->add_rows(&qubo->space, change, field));
        for (int64_t i = 0; i < qubo->bits; i++) {
            if (field[i] != qog_test_qubo_field(qubo, state, i))
                QOG_TEST_FAIL("%s, round %d: field %d is %g, not %g", view, (int)round, (int)i,
                              field[i], qog_test_qubo_field(qubo, state, i));
        }
    }
}

static void row_sums_are_right_in_every_layout_and_type(void **unused) {
    (void)unused;
    on_every_view(check_sums);
}

static void adding_rows_keeps_the_fields_true(void **unused) {
    (void)unused;
    on_every_view(check_fields);
}

int test_rows(void) {
    const struct CMUnitTest rows[] = {
        cmocka_unit_test(row_sums_are_right_in_every_layout_and_type),
        cmocka_unit_test(adding_rows_keeps_the_fields_true),
    };
    return cmocka_run_group_tests(rows, NULL, NULL);
}
