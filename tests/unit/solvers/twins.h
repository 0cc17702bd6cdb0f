/* A sweeper's replicas, and beside them those of a plain sequential sweep that recomputes every
 * field. Each step is made by both, and the test fails unless all states and energies agree. */
#ifndef QOG_TESTS_TWINS_H
#define QOG_TESTS_TWINS_H

#include "qubo.h"

typedef struct qog_test_trial {
    qog_test_shape shape;
    bool sparse;
    qog_dtype dtype;
    qog_field_type type;
    int64_t replicas;
    int slices; /* 0 stands for 1 */
} qog_test_trial;

/* Restarts, sweeps, factors and copies on a random model. With a NULL `sweeper`, the engine
 * chooses. */
void qog_test_trial_run(const qog_engine *engine, const qog_sweeper *sweeper, qog_test_trial trial);

/* The same on a given model, which it frees. Of the trial's shape, only the scale counts. */
void qog_test_trial_run_on(const qog_engine *engine, const qog_sweeper *sweeper,
                           qog_test_trial trial, qog_test_qubo qubo);

#endif
