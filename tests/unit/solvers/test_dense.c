/* Each way of the GPU's dense sweeper, against a plain sequential sweep. */
#include "cuda_dense.h"
#include "fail.h"
#include "twins.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

typedef qog_test_trial trial;

static void by_panels(trial setting) {
    qog_test_trial_run(&qog_cuda_engine, &qog_cuda_dense_panel_sweeper, setting);
}

static void by_rows(trial setting) {
    qog_test_trial_run(&qog_cuda_engine, &qog_cuda_dense_row_sweeper, setting);
}

/* Only Hopper streams, and not while its driver is told to run the portable code. */
static void by_stream(trial setting) {
    int major = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    if (major != 9 || getenv("CUDA_FORCE_PTX_JIT"))
        skip();
    qog_test_trial_run(&qog_cuda_engine, &qog_cuda_dense_stream_sweeper, setting);
}

/* Every pair is as likely to be coupled, but few are, which keeps the plain sweep quick. */
static qog_test_shape scattered(int64_t bits, double most, double unit) {
    return (qog_test_shape){bits, bits, 40.0 / (double)bits, most, unit};
}

/* The cells fill every byte of their type that the fields allow. */
static void run_types(void (*run)(trial), int64_t bits) {
    static const struct {
        qog_dtype dtype;
        double whole, real, unit;
    } types[] = {{QOG_I8, 127, 127, 1},         {QOG_I16, 32767, 32767, 1},
                 {QOG_I32, 2e7, 2e9, 1},        {QOG_I64, 2e7, 1e11, 1},
                 {QOG_F16, 2048, 2048, 0.25},   {QOG_F32, 1e7, 1e7, 0x1p-30},
                 {QOG_F64, 2e7, 1e11, 0x1p-600}};
    for (size_t k = 0; k < QOG_COUNT(types); k++) {
        run((trial){scattered(bits, types[k].whole, 1), false, types[k].dtype, QOG_FIELD_I32, 3,
                    1});
        run((trial){scattered(bits, types[k].real, types[k].unit), false, types[k].dtype,
                    QOG_FIELD_F64, 3, 1});
    }
}

static void rows_are_sequential_in_every_type(void **unused) {
    (void)unused;
    run_types(by_rows, 300);
}

static void panels_are_sequential_in_every_type(void **unused) {
    (void)unused;
    run_types(by_panels, 1100);
}

static void sizes_around_a_run_and_a_panel_are_sequential(void **unused) {
    (void)unused;
    const int64_t sizes[] = {1, 127, 128, 129, 1024, 1025, 2049};
    for (size_t k = 0; k < QOG_COUNT(sizes); k++) {
        trial setting = {scattered(sizes[k], 9, 1), false, QOG_I8, QOG_FIELD_I16, 9, 1};
        by_rows(setting);
        by_panels(setting);
    }
}

static void fully_coupled_models_are_sequential(void **unused) {
    (void)unused;
    trial setting = {{1200, 1200, 1, 127, 1}, false, QOG_I8, QOG_FIELD_I32, 4, 1};
    by_rows(setting);
    by_panels(setting);
}

static void panels_take_any_number_of_replicas(void **unused) {
    (void)unused;
    by_panels((trial){scattered(1100, 9, 1), false, QOG_I8, QOG_FIELD_I16, 33, 1});
    by_panels((trial){scattered(1100, 9, 1), false, QOG_I8, QOG_FIELD_I16, 132, 2});
    by_panels((trial){scattered(1100, 900, 1), false, QOG_I16, QOG_FIELD_I32, 70, 1});
}

static void slices_are_swept_even_before_odd(void **unused) {
    (void)unused;
    const int slices[] = {2, 6, 18};
    for (size_t k = 0; k < QOG_COUNT(slices); k++) {
        trial setting = {scattered(1100, 9, 1), false, QOG_I8, QOG_FIELD_I16, 18, slices[k]};
        by_rows(setting);
        by_panels(setting);
    }
}

/* Around a team's rows, a run, a keeper's rows, and the runs that fields are sent early by. */
static void streams_of_any_length_are_sequential(void **unused) {
    (void)unused;
    const int64_t sizes[] = {1, 65, 128, 129, 321, 640, 641, 4001};
    for (size_t k = 0; k < QOG_COUNT(sizes); k++)
        by_stream((trial){scattered(sizes[k], 99, 1), false, QOG_I8, QOG_FIELD_I16, 9, 1});
    by_stream((trial){{1200, 1200, 1, 127, 1}, false, QOG_I8, QOG_FIELD_I32, 4, 1});
    by_stream((trial){{33001, 1100, 0.02, 99, 1}, false, QOG_I8, QOG_FIELD_I32, 2, 1});
}

/* Rings lie within two chains, across chains, and across keepers. */
static void streams_take_any_replicas_and_rings(void **unused) {
    (void)unused;
    const int settings[][2] = {{1, 1}, {32, 1}, {33, 1}, {128, 16}, {18, 2}, {18, 18}, {138, 6}};
    for (size_t k = 0; k < QOG_COUNT(settings); k++)
        by_stream((trial){scattered(1100, 9, 1), false, QOG_I8, QOG_FIELD_I16, settings[k][0],
                          settings[k][1]});
}

/* Whole rings, whose chains of 8 replicas leave at least so many multiprocessors to the keepers. */
static int count_replicas(int keepers, int slices) {
    int multiprocessors = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    return (multiprocessors - keepers) / 2 * 16 / slices * slices;
}

/* On 132 multiprocessors, the bands have at most 640, 640, 256 and 41,600 bits. */
static void streams_in_bands_are_sequential(void **unused) {
    (void)unused;
    by_stream(
        (trial){scattered(1500, 9, 1), false, QOG_I8, QOG_FIELD_I16, count_replicas(20, 1), 1});
    by_stream(
        (trial){{700, 700, 1, 127, 1}, false, QOG_I8, QOG_FIELD_I32, count_replicas(20, 18), 18});
    by_stream(
        (trial){scattered(600, 9, 1), false, QOG_I8, QOG_FIELD_I16, count_replicas(10, 2), 2});
    by_stream((trial){{41700, 1100, 0.02, 99, 1}, false, QOG_I8, QOG_FIELD_I32, 2, 1});
}

enum { COURSE_BITS = 1100, MOST_COURSE_REPLICAS = 1200, COURSE_SWEEPS = 40 };

/* Hot, then frozen for long enough that rows take over, then copied, and all that again. */
static void run_course(const qog_sweeper *sweeper, bool real, int count, double *energies,
                       uint8_t *state) {
    qog_test_qubo qubo = qog_test_qubo_random(scattered(COURSE_BITS, 9, real ? 0.5 : 1), 4);
    qog_test_qubo_place(&qubo, &qog_cuda_engine, false, real ? QOG_F32 : QOG_I8);
    qog_replicas replicas = {.space = &qubo.space,
                             .type = real ? QOG_FIELD_F64 : QOG_FIELD_I16,
                             .count = count,
                             .slices = 1 + real};
    QOG_ASSERT_OK(sweeper->create(&replicas));
    QOG_ASSERT_OK(sweeper->restart(&replicas, &(qog_restart){.key = 1, .chance = 1U << 31}));
    int32_t sources[MOST_COURSE_REPLICAS];
    for (int replica = 0; replica < count; replica++)
        sources[replica] = replica / 2 * 2;
    qog_sweep sweeps[COURSE_SWEEPS];
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t k = 0; k < COURSE_SWEEPS; k++)
            sweeps[k] = (qog_sweep){k < 2 ? 30 : 0.5, 5000 * (k + COURSE_SWEEPS * round), 0.2F};
        QOG_ASSERT_OK(sweeper->sweep(&replicas, sweeps, COURSE_SWEEPS));
        QOG_ASSERT_OK(sweeper->copy(&replicas, sources));
        QOG_ASSERT_OK(sweeper->sweep(&replicas, sweeps + 2, 3));
    }
    QOG_ASSERT_OK(sweeper->read_energies(&replicas, false, energies));
    QOG_ASSERT_OK(sweeper->read_state(&replicas, false, 1, state));
    assert_true(energies[1] == qog_test_qubo_energy(&qubo, state));
    sweeper->destroy(&replicas);
    qog_test_qubo_free(&qubo);
}

/* On Hopper the first is streamed, and the second has too many replicas for that. */
static void changing_the_way_changes_no_flip(void **unused) {
    (void)unused;
    static const struct {
        bool real;
        int count;
    } courses[] = {{false, 4}, {false, MOST_COURSE_REPLICAS}, {true, 4}};
    for (size_t k = 0; k < QOG_COUNT(courses); k++) {
        double energies[2][MOST_COURSE_REPLICAS] = {0};
        uint8_t states[2][COURSE_BITS];
        run_course(&qog_cuda_dense_sweeper, courses[k].real, courses[k].count, energies[0],
                   states[0]);
        run_course(&qog_cuda_dense_row_sweeper, courses[k].real, courses[k].count, energies[1],
                   states[1]);
        assert_memory_equal(energies[0], energies[1], sizeof *energies);
        assert_memory_equal(states[0], states[1], sizeof *states);
    }
}

/* The product is split many ways, and the fields of the second outgrow shared memory. */
static void large_models_are_sequential(void **unused) {
    (void)unused;
    by_panels((trial){scattered(4001, 99, 1), false, QOG_I8, QOG_FIELD_I16, 10, 2});
    trial setting = {{33001, 1100, 0.02, 99, 1}, false, QOG_I8, QOG_FIELD_F64, 2, 1};
    by_rows(setting);
    by_panels(setting);
}

int main(void) {
    if (!qog_test_has_gpu())
        return QOG_TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_sequential_in_every_type),
        cmocka_unit_test(sizes_around_a_run_and_a_panel_are_sequential),
        cmocka_unit_test(fully_coupled_models_are_sequential),
        cmocka_unit_test(slices_are_swept_even_before_odd),
        cmocka_unit_test(streams_of_any_length_are_sequential),
        cmocka_unit_test(streams_take_any_replicas_and_rings),
        cmocka_unit_test(streams_in_bands_are_sequential),
        cmocka_unit_test(changing_the_way_changes_no_flip),
        cmocka_unit_test(panels_take_any_number_of_replicas),
        cmocka_unit_test(panels_are_sequential_in_every_type),
        cmocka_unit_test(large_models_are_sequential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
