/* Putting replicas in order of energy. */
#ifndef QOG_SOLVERS_RANKING_H
#define QOG_SOLVERS_RANKING_H

#include <stdint.h>

typedef struct qog_ranked {
    double energy;
    int64_t replica;
} qog_ranked;

/* For qsort: the lowest energy first, and among equals the lowest number. */
static inline int qog_ranked_compare(const void *left, const void *right) {
    const qog_ranked *a = left, *b = right;
    if (a->energy != b->energy)
        return a->energy < b->energy ? -1 : 1;
    return a->replica < b->replica ? -1 : 1;
}

#endif
