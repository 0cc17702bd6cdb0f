/* The engine under test. The tests are compiled once, and linked with target_cpu.c and with
 * target_cuda.c. */
#ifndef QOG_TESTS_TARGET_H
#define QOG_TESTS_TARGET_H

#include "engine.h"
#include "tabu.h"

typedef struct qog_test_target {
    const qog_engine *engine;
    const qog_tabu_ops *tabu;
    int device;
} qog_test_target;

extern const qog_test_target qog_test_on;

#define ENGINE (qog_test_on.engine)
#define DEVICE (qog_test_on.device)

#endif
