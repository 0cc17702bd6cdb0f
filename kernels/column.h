/* A flat array that kernels read: what is known of its values, and where its copies are. */
#ifndef QOG_KERNELS_COLUMN_H
#define QOG_KERNELS_COLUMN_H

#include "expr.h"
#include "portable.h"

#include <pthread.h>

/* A pass over more values than this is worth sharing among threads. */
enum { QOG_COLUMN_SHARED = 1 << 18 };

typedef struct qog_column {
    qog_dtype dtype;
    int64_t count;
    const void *host;      /* NULL if it exists only on the device */
    bool real;             /* false if every value is whole, however it is stored */
    long double low, high; /* infinite if a value is not finite */
    int64_t nonzeros;

    const void *device; /* set if its home is the back end's own memory */

    /* A large column of a table keeps its copy on the device between builds. The others have no
     * lock, and are uploaded by each scope that needs them. */
    pthread_mutex_t *lock;
    qog_memory kept;
    int readers;
} qog_column;

/* Sets all that is known of the values from `host`, `dtype` and `count`. */
void qog_column_survey(qog_column *column);

/* Sets `real`, `low` and `high` from the extremes, and whether every value is whole. */
void qog_column_bound(qog_column *column, long double low, long double high, bool whole);

/* A surveyed column over 64-bit values that last as long as the scope. */
qog_column *qog_column_wrap(qog_scope *s, const void *values, int64_t count, bool real);

qog_value qog_column_read(const qog_column *column, int64_t place);

/* Where the scope's device can read it, until the scope's run ends. */
const void *qog_column_upload(qog_scope *s, qog_column *column);

/* Frees the kept copy if nothing reads it. The caller holds the lock. */
void qog_column_trim(qog_column *column);

#endif
