/* A table of a recipe: immutable, counted by reference, and shared between model versions. */
#ifndef QOG_KERNELS_TABLE_H
#define QOG_KERNELS_TABLE_H

#include "backend.h"

typedef struct qog_table qog_table;

typedef struct qog_table_spec {
    const char *name; /* for messages */
    int rank;
    int64_t shape[QOG_MAX_RANK];
    qog_dtype dtype;
    bool sparse;
    int64_t count;       /* of values */
    const int64_t *keys; /* if sparse: row-major positions, in any order; repeated ones add */
    const void *values;
    const qog_labels *labels[QOG_MAX_RANK]; /* copied; NULL for an axis without labels */
    qog_backend *payer; /* whose host limit the table counts against; may be NULL */

    /* With `release`, the arrays are borrowed and must never change. It is called exactly once,
     * from any thread, even if creation fails. Without it they are copied. */
    void (*release)(void *context);
    void *context;
} qog_table_spec;

/* Checks the shape, the count, the keys and the labels, and that every value is finite. */
qog_status qog_table_create(const qog_table_spec *spec, qog_table **table);

/* A dense table that is a copy, made on the device, of the start of `memory`. */
qog_status qog_table_snapshot(const qog_job *job, const qog_memory *memory, qog_dtype dtype,
                              int rank, const int64_t *shape, qog_table **table);

/* It points into the table. `values` is NULL if they are only on the device. */
qog_table_spec qog_table_describe(const qog_table *table);

/* Copies a span, in bytes, of values that are only on the device. */
qog_status qog_table_download(const qog_job *job, const qog_table *table, int64_t at, int64_t bytes,
                              void *to);

qog_table *qog_table_retain(qog_table *table);

/* NULL is allowed. The last release may free device memory, and so wait for the device. */
void qog_table_release(qog_table *table);

/* Frees the device's copies of the table, unless a build is reading them or they are the only
 * ones. A ledger may call it to make room. */
void qog_table_trim(qog_table *table);

#endif
