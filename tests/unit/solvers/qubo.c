/* Hand-made models for the solvers' tests, and their places on an engine's device. */
#include "qubo.h"

#include "half.h"

#ifdef QOG_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

double qog_test_uniform(uint64_t a, uint64_t b) {
    uint64_t word = a * 0x9e3779b97f4a7c15U + b * 0xd1b54a32d192ed03U + 1;
    for (int round = 0; round < 3; round++)
        word = (word ^ word >> 31) * 0xbf58476d1ce4e5b9U;
    return (double)(word >> 11) * 0x1p-53;
}

void *qog_test_qubo_allocate(qog_test_qubo *qubo, int64_t count, size_t size) {
    void *room = qog_arena_allocate(&qubo->arena, (size_t)count + 1, size);
    if (!room)
        QOG_TEST_FAIL("no memory for %lld items", (long long)count);
    return room;
}

static qog_test_qubo gather(int64_t bits, int64_t reach,
                            double (*cell)(const void *, int64_t, int64_t), const void *context) {
    qog_test_qubo qubo = {.bits = bits};
    int64_t most = bits * (2 * reach < bits ? 2 * reach : bits), count = 0;
    qubo.h = qog_test_qubo_allocate(&qubo, bits, sizeof(double));
    qubo.row_start = qog_test_qubo_allocate(&qubo, bits + 1, sizeof(int64_t));
    qubo.column = qog_test_qubo_allocate(&qubo, most, sizeof(int32_t));
    qubo.coupling = qog_test_qubo_allocate(&qubo, most, sizeof(double));
    for (int64_t i = 0; i < bits; i++) {
        qubo.h[i] = cell(context, i, i);
        for (int64_t j = i > reach ? i - reach : 0; j < bits && j <= i + reach; j++) {
            double value = i == j ? 0 : i < j ? cell(context, i, j) : cell(context, j, i);
            if (value != 0) {
                qubo.column[count] = (int32_t)j;
                qubo.coupling[count++] = value;
            }
        }
        qubo.row_start[i + 1] = count;
    }
    return qubo;
}

typedef struct seeded {
    qog_test_shape shape;
    uint64_t seed;
} seeded;

static double random_cell(const void *context, int64_t i, int64_t j) {
    const seeded *model = context;
    uint64_t place = (uint64_t)(i * model->shape.bits + j);
    if (i != j && qog_test_uniform(2 * model->seed, place) >= model->shape.share)
        return 0;
    double units = rint((2 * qog_test_uniform(2 * model->seed + 1, place) - 1) * model->shape.most);
    return units * model->shape.unit;
}

qog_test_qubo qog_test_qubo_random(qog_test_shape shape, uint64_t seed) {
    return gather(shape.bits, shape.reach, random_cell, &(seeded){shape, seed});
}

typedef struct square {
    int64_t bits;
    const double *cells;
} square;

static double square_cell(const void *context, int64_t i, int64_t j) {
    const square *upper = context;
    return upper->cells[i * upper->bits + j];
}

qog_test_qubo qog_test_qubo_from_upper(int64_t bits, const double *upper) {
    return gather(bits, bits, square_cell, &(square){bits, upper});
}

static void store(qog_dtype dtype, void *values, int64_t k, double value) {
    switch (dtype) {
    case QOG_I8: ((int8_t *)values)[k] = (int8_t)value; break;
    case QOG_I16: ((int16_t *)values)[k] = (int16_t)value; break;
    case QOG_I32: ((int32_t *)values)[k] = (int32_t)value; break;
    case QOG_I64: ((int64_t *)values)[k] = (int64_t)value; break;
    case QOG_F16: ((uint16_t *)values)[k] = qog_half_from_double(value); break;
    case QOG_F32: ((float *)values)[k] = (float)value; break;
    default: ((double *)values)[k] = value; break;
    }
    if (qog_dtype_read(dtype, values, k) != value)
        QOG_TEST_FAIL("%s cannot hold the test's %.17g", qog_dtype_name(dtype), value);
}

static const void *send(qog_test_qubo *qubo, int slot, const void *host, int64_t count,
                        size_t size) {
#ifdef QOG_HAVE_CUDA
    if (qubo->space.device >= 0) {
        size_t bytes = (size_t)count * size;
        assert_int_equal(cudaMalloc(&qubo->on_device[slot], bytes ? bytes : 1), cudaSuccess);
        assert_int_equal(cudaMemcpy(qubo->on_device[slot], host, bytes, cudaMemcpyHostToDevice),
                         cudaSuccess);
        return qubo->on_device[slot];
    }
#endif
    (void)qubo, (void)slot, (void)count, (void)size;
    return host;
}

void qog_test_qubo_place(qog_test_qubo *qubo, const qog_engine *engine, bool sparse,
                         qog_dtype dtype) {
    int64_t bits = qubo->bits, stride = (bits + 15) / 16 * 16;
    int64_t count = sparse ? qubo->row_start[bits] : bits * stride;
    void *values = qog_test_qubo_allocate(qubo, count, qog_dtype_size(dtype));
    for (int64_t i = 0; i < bits; i++) {
        for (int64_t k = qubo->row_start[i]; k < qubo->row_start[i + 1]; k++)
            store(dtype, values, sparse ? k : i * stride + qubo->column[k], qubo->coupling[k]);
    }
    qubo->space = (qog_workspace){.device = engine == &qog_cpu_engine ? -1 : 0, .threads = 3};
    qog_matrix *matrix = &qubo->space.matrix;
    *matrix = (qog_matrix){.bits = bits,
                           .dtype = dtype,
                           .values = send(qubo, 0, values, count, qog_dtype_size(dtype)),
                           .h = send(qubo, 1, qubo->h, bits, sizeof(double)),
                           .stride = sparse ? 1 : stride};
    if (sparse) {
        matrix->row_start = send(qubo, 2, qubo->row_start, bits + 1, sizeof(int64_t));
        matrix->column = send(qubo, 3, qubo->column, count, sizeof(int32_t));
    }
    qubo->space.engine = engine;
    QOG_ASSERT_OK(engine->open(&qubo->space));
}

void qog_test_qubo_free(qog_test_qubo *qubo) {
    if (qubo->space.engine)
        qubo->space.engine->close(&qubo->space);
#ifdef QOG_HAVE_CUDA
    for (int slot = 0; slot < 4; slot++) {
        if (qubo->on_device[slot])
            cudaFree(qubo->on_device[slot]);
    }
#endif
    qog_arena_free(&qubo->arena);
}

double qog_test_qubo_field(const qog_test_qubo *qubo, const uint8_t *state, int64_t bit) {
    double field = qubo->h[bit];
    for (int64_t k = qubo->row_start[bit]; k < qubo->row_start[bit + 1]; k++)
        field += state[qubo->column[k]] ? qubo->coupling[k] : 0;
    return field;
}

double qog_test_qubo_energy(const qog_test_qubo *qubo, const uint8_t *state) {
    double energy = 0;
    for (int64_t bit = 0; bit < qubo->bits; bit++)
        energy += state[bit] ? (qubo->h[bit] + qog_test_qubo_field(qubo, state, bit)) / 2 : 0;
    return energy;
}
