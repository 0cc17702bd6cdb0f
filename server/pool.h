/* A version's best solutions: feasible ones first, then by objective in the model's sense. */
#ifndef QOG_SERVER_POOL_H
#define QOG_SERVER_POOL_H

#include "arena.h"

#include <pthread.h>
#include <qog/report.h>

enum { QOG_POOL_SIZE = 16 };

typedef struct qog_pool_entry {
    qog_result result;
    qog_arena arena; /* all that the result points to, but for the model's own */
} qog_pool_entry;

typedef struct qog_pool {
    pthread_mutex_t lock; /* may be held for long, so never on the loop */
    qog_sense sense;
    int64_t own_bits; /* those of declared variables, which come before slack and auxiliary ones */
    int64_t records;  /* how often the best has improved */
    size_t count;
    qog_pool_entry *entries[QOG_POOL_SIZE + 1]; /* best first */
} qog_pool;

void qog_pool_init(qog_pool *pool, const qog_model_info *info);

/* Takes over the entry, which came from malloc. Of solutions that differ only in slack and
 * auxiliary bits, the one of least energy stays. If it is the best yet, this returns its number
 * among the pool's records, from 1; else 0. */
int64_t qog_pool_offer(qog_pool *pool, qog_pool_entry *entry);

/* Whether offering that result would change the pool. */
bool qog_pool_wants(qog_pool *pool, const qog_result *result);

/* NULL is allowed. */
void qog_pool_entry_free(qog_pool_entry *entry);

void qog_pool_clear(qog_pool *pool);

#endif
