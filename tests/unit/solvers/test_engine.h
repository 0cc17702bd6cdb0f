/* The tests that every engine must pass. */
#ifndef QOG_TESTS_ENGINE_H
#define QOG_TESTS_ENGINE_H

#include "qubo.h"
#include "target.h"

/* Each returns the number of failures. */
int test_rows(void);
int test_swarm(void);
int test_sweeps(void);
int test_enumeration(void);

#endif
