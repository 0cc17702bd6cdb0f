/* An engine's sweeps, against a plain sequential sweep that recomputes every field. */
#include "fail.h"
#include "test_engine.h"
#include "twins.h"

#include <math.h>
#include <stdlib.h>

typedef qog_test_trial trial;

static void run_trial(trial setting) {
    qog_test_trial_run(ENGINE, NULL, setting);
}

/* Gives replicas that are not yet created. */
static qog_replicas place(qog_test_qubo *qubo, bool sparse, int64_t count) {
    qog_test_qubo_place(qubo, ENGINE, sparse, QOG_I8);
    qog_replicas replicas = {
        .space = &qubo->space, .type = QOG_FIELD_I16, .count = count, .slices = 1};
    QOG_ASSERT_OK(ENGINE->choose_sweeper(&replicas));
    return replicas;
}

static void run_types(bool sparse) {
    for (int k = 0; k < 3 * QOG_AUTO; k++) {
        qog_dtype dtype = (qog_dtype)(k / 3);
        qog_field_type type = (qog_field_type)(k % 3);
        double unit = type == QOG_FIELD_F64 && dtype <= QOG_F16 ? 0.125 : 1;
        run_trial((trial){{70, 70, sparse ? 0.2 : 0.9, 100, unit}, sparse, dtype, type, 19, 1});
    }
}

static void sparse_sweeps_are_sequential_in_every_type(void **unused) {
    (void)unused;
    run_types(true);
}

static void dense_sweeps_are_sequential_in_every_type(void **unused) {
    (void)unused;
    run_types(false);
}

static void sweeps_are_sequential_at_sizes_around_a_vector(void **unused) {
    (void)unused;
    const int64_t sizes[] = {1, 2, 31, 32, 33, 64, 65};
    for (size_t k = 0; k < 2 * QOG_COUNT(sizes); k++) {
        int64_t bits = sizes[k / 2];
        run_trial((trial){{bits, bits, 0.5, 9, 1}, k % 2, QOG_I8, QOG_FIELD_I16, 33, 1});
    }
    run_trial((trial){{40, 40, 0, 9, 1}, true, QOG_I8, QOG_FIELD_I16, 1, 1}); /* no couplings */
}

static void slices_are_swept_even_before_odd(void **unused) {
    (void)unused;
    for (int sparse = 0; sparse < 2; sparse++) {
        run_trial((trial){{70, 70, 0.2, 9, 1}, sparse, QOG_I8, QOG_FIELD_I16, 6, 2});
        run_trial((trial){{33, 33, 0.2, 9, 1}, sparse, QOG_I8, QOG_FIELD_I32, 102, 6});
        run_trial((trial){{1400, 3, 0.5, 9, 0.5}, sparse, QOG_F32, QOG_FIELD_F64, 32, 32});
    }
}

static void wide_fields_stay_exact(void **unused) {
    (void)unused;
    for (int sparse = 0; sparse < 2; sparse++) {
        run_trial((trial){{50, 50, 0.8, 4e7, 1}, sparse, QOG_I32, QOG_FIELD_I32, 5, 1});
        run_trial((trial){{50, 50, 0.8, 1e12, 1}, sparse, QOG_I64, QOG_FIELD_F64, 5, 1});
        run_trial((trial){{50, 50, 0.8, 1e6, 0x1p-600}, sparse, QOG_F64, QOG_FIELD_F64, 5, 1});
    }
}

/* The sparse rows are too long to sweep by colours. */
static void sweeps_are_sequential_when_rows_are_long(void **unused) {
    (void)unused;
    run_trial((trial){{300, 300, 0.9, 50, 1}, false, QOG_I8, QOG_FIELD_I32, 3, 1});
    run_trial((trial){{700, 700, 0.9, 50, 0.25}, true, QOG_F32, QOG_FIELD_F64, 2, 1});
    run_trial((trial){{2500, 2500, 0.02, 50, 1}, false, QOG_I8, QOG_FIELD_I16, 2, 1});
}

/* On a GPU the first takes more than 48 KB of shared memory, the second has places of over 16 bits,
 * and the third does not fit there. */
static void sweeps_are_sequential_when_bits_are_many(void **unused) {
    (void)unused;
    run_trial((trial){{30001, 3, 0.7, 50, 0.5}, true, QOG_F64, QOG_FIELD_F64, 2, 1});
    run_trial((trial){{70001, 3, 0.7, 50, 1}, true, QOG_I16, QOG_FIELD_I32, 2, 1});
    run_trial((trial){{130001, 2, 0.7, 50, 1}, true, QOG_I8, QOG_FIELD_I16, 2, 2});
}

/* Bit i is coupled to one in i + 1 of the later bits, so degrees run from all to hardly any. */
static void sweeps_are_sequential_around_hubs(void **unused) {
    (void)unused;
    enum { BITS = 1700 };
    const double scales[] = {1, 4000, 1e9};
    double *upper = test_calloc((size_t)BITS * BITS, sizeof *upper);
    for (size_t k = 0; k < QOG_COUNT(scales); k++) {
        for (uint64_t i = 0; i < BITS; i++) {
            for (uint64_t j = i; j < BITS; j += i + 1)
                upper[i * BITS + j] = scales[k] * rint(16 * qog_test_uniform(i, j) - 8);
        }
        trial setting = {{.most = 8, .unit = scales[k]}, true, QOG_I64, QOG_FIELD_F64, 17, 1};
        qog_test_trial_run_on(ENGINE, NULL, setting, qog_test_qubo_from_upper(BITS, upper));
    }
    test_free(upper);
}

static void every_launch_shape_makes_the_same_flips(void **unused) {
    (void)unused;
    for (int shape = 0; shape < (DEVICE < 0 ? 1 : 5); shape++) {
        setenv("QOG_DEBUG_SHAPE", qog_test_format("%d", shape), 1);
        run_trial((trial){{600, 40, 0.1, 9, 1}, true, QOG_I8, QOG_FIELD_I16, 20, 1});
        run_trial((trial){{90, 40, 0.3, 9, 0.5}, true, QOG_F32, QOG_FIELD_F64, 68, 4});
    }
    unsetenv("QOG_DEBUG_SHAPE");
}

static void the_suggested_replicas_run_and_too_many_are_refused(void **unused) {
    (void)unused;
    for (int sparse = 0; sparse < 2; sparse++) {
        trial setting = {{40, 40, 0.3, 9, 1}, sparse, QOG_I8, QOG_FIELD_I16, 0, 1};
        qog_test_qubo qubo = qog_test_qubo_random(setting.shape, 5);
        qog_replicas replicas = place(&qubo, sparse, 0);
        QOG_ASSERT_OK(replicas.sweeper->suggest(&replicas));
        setting.replicas = replicas.count;
        assert_in_range(setting.replicas, 2, 100000);
        replicas.count = INT64_C(1) << 38;
        QOG_ASSERT_STATUS(replicas.sweeper->create(&replicas), QOG_LIMIT);
        QOG_ASSERT_CONTAINS(qog_error_message(), "fewer");
        replicas.sweeper->destroy(&replicas);
        qog_test_qubo_free(&qubo);
        run_trial(setting);
    }
}

int test_sweeps(void) {
    const struct CMUnitTest sweeps[] = {
        cmocka_unit_test(sparse_sweeps_are_sequential_in_every_type),
        cmocka_unit_test(dense_sweeps_are_sequential_in_every_type),
        cmocka_unit_test(sweeps_are_sequential_at_sizes_around_a_vector),
        cmocka_unit_test(slices_are_swept_even_before_odd),
        cmocka_unit_test(wide_fields_stay_exact),
        cmocka_unit_test(every_launch_shape_makes_the_same_flips),
        cmocka_unit_test(the_suggested_replicas_run_and_too_many_are_refused),
        cmocka_unit_test(sweeps_are_sequential_when_rows_are_long),
        cmocka_unit_test(sweeps_are_sequential_around_hubs),
        cmocka_unit_test(sweeps_are_sequential_when_bits_are_many),
    };
    return cmocka_run_group_tests(sweeps, NULL, NULL);
}
