/* What the tests of clustering share. */
#ifndef QOG_TESTS_CLUSTERING_H
#define QOG_TESTS_CLUSTERING_H

#include "blobs.h"
#include "fail.h"
#include "support.h"

#include <math.h>
#include <qog/cluster.h>

/* On the GPU, if there is one. $QOG_SOCKET names it. */
extern qog_server *server;

/* NaN is near nothing. */
#define ASSERT_NEAR(found, wanted, tolerance)                                                   \
    do {                                                                                        \
        double is = (found), should = (wanted);                                                 \
        if (!(fabs(is - should) <= (tolerance)))                                                \
            QOG_TEST_FAIL("%s is %.12g, not %.12g within %g", #found, is, should, (tolerance)); \
    } while (0)

/* A private server on the CPU, with that memory limit. */
qog_server *start_on_cpu(const char *limit);

int test_physics(void);
int test_answers(void);
int test_program(void);

#endif
