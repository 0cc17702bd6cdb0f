/* Sorting (key, value) pairs on the host, and adding up those with equal keys. */
#ifndef QOG_KERNELS_SORT_H
#define QOG_KERNELS_SORT_H

#include "expr.h"

/* Sums stay within this, so that one more such value can be added safely. */
#define QOG_SUM_LIMIT ((1LL << 62) - 1)

typedef struct qog_pairs {
    int64_t *keys; /* never negative */
    qog_value *values;
    int64_t count;
} qog_pairs;

static inline int64_t qog_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t qog_most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t qog_round_up(int64_t value, int64_t unit) {
    return (value + unit - 1) / unit * unit;
}

/* The bits that hold every number below `count`; at least 1. */
static inline int qog_bits_for(int64_t count) {
    return count <= 2 ? 1 : 64 - __builtin_clzll((uint64_t)count - 1);
}

/* A stable sort, in place, by the bits of each key from `first_bit` up. None is set from `end_bit`
 * on. */
qog_status qog_pairs_sort(qog_pairs pairs, int first_bit, int end_bit);

/* The same by whole keys, from pairs that are only read. It needs next to no spare memory. */
qog_status qog_pairs_sort_into(qog_pairs to, qog_pairs from, int end_bit);

/* Adds up, in order, each run of equal keys, and drops those that come to zero. `to` may be `from`.
 * Returns the first key whose whole sum is past QOG_SUM_LIMIT, or -1. */
int64_t qog_pairs_merge(qog_pairs *to, qog_pairs from, bool real);

/* Memory that is quick to touch for the first time, and is not zeroed. Release it with free. */
void *qog_host_allocate(size_t bytes);

#endif
