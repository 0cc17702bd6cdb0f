/* The compiler on the CPU back end, in the test's own process. */
#ifndef QOG_TESTS_MODEL_HARNESS_H
#define QOG_TESTS_MODEL_HARNESS_H

#include "model.h"
#include "support.h"

enum { MOST_TABLES = 4 };

/* Dense, unless it has keys. */
typedef struct table {
    const char *name;
    int rank;
    int64_t shape[2];
    const double *values;
    int64_t count;
    const int64_t *keys;
    const qog_labels *labels[2];
} table;

typedef struct harness {
    qog_job job;
    qog_checked *model;
    qog_built built;
    qog_arena arena;
} harness;

/* cmocka fixtures, with a harness in *state. */
int harness_setup(void **state);
int harness_teardown(void **state);
#define HARNESS_TEST(test) cmocka_unit_test_setup_teardown(test, harness_setup, harness_teardown)

/* Each replaces the harness's model, or its view. `tables` is NULL, or ends with a NULL name. */
qog_status harness_load(harness *h, const char *source, const table *tables);
qog_status harness_build(harness *h, qog_layout layout);

/* A copy of the view's values, which are doubles. It lasts as long as the harness. */
const double *harness_values(harness *h);

#endif
