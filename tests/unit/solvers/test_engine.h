/* The tests that every engine must pass. */
#ifndef QOG_TESTS_ENGINE_H
#define QOG_TESTS_ENGINE_H

#include "qubo.h"

#ifdef QOG_TEST_ON_GPU
#define ENGINE (&qog_cuda_engine)
#define DEVICE 0
#else
#define ENGINE (&qog_cpu_engine)
#define DEVICE (-1)
#endif

/* Each returns the number of failures. */
int test_rows(void);
int test_swarm(void);
int test_sweeps(void);
int test_enumeration(void);

#endif
