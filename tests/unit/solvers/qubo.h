/* Hand-made models for the solvers' tests, and their places on an engine's device. */
#ifndef QOG_TESTS_QUBO_H
#define QOG_TESTS_QUBO_H

#include "arena.h"
#include "engine.h"
#include "support.h"

/* The couplings as lists of neighbours, in plain doubles. */
typedef struct qog_test_qubo {
    int64_t bits;
    double *h;
    int64_t *row_start;
    int32_t *column;
    double *coupling;

    /* Once it is placed. */
    qog_workspace space;
    void *on_device[4];
    qog_arena arena;
} qog_test_qubo;

typedef struct qog_test_shape {
    int64_t bits;
    int64_t reach; /* bits that are further apart are not coupled */
    double share;  /* of the other pairs that are */
    double most;   /* coefficients are up to this many units, of either sign */
    double unit;
} qog_test_shape;

/* From 0 up to 1. The same arguments give the same number. */
double qog_test_uniform(uint64_t a, uint64_t b);

qog_test_qubo qog_test_qubo_random(qog_test_shape shape, uint64_t seed);

/* From a row-major upper triangle in an n by n array. */
qog_test_qubo qog_test_qubo_from_upper(int64_t bits, const double *upper);

/* Lays it out as a view would be, on the engine's device, and opens `space`. */
void qog_test_qubo_place(qog_test_qubo *qubo, const qog_engine *engine, bool sparse,
                         qog_dtype dtype);
void qog_test_qubo_free(qog_test_qubo *qubo);

void *qog_test_qubo_allocate(qog_test_qubo *qubo, int64_t count, size_t size);
double qog_test_qubo_field(const qog_test_qubo *qubo, const uint8_t *state, int64_t bit);
double qog_test_qubo_energy(const qog_test_qubo *qubo, const uint8_t *state);

#endif
