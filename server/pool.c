/* A version's best solutions. */
#include "pool.h"

#include "number.h"

#include <stdlib.h>
#include <string.h>

void qog_pool_init(qog_pool *pool, const qog_model_info *info) {
    *pool = (qog_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .sense = info->sense};
    for (size_t k = 0; k < info->variable_count; k++)
        if (info->variables[k]->kind != QOG_SLACK && info->variables[k]->kind != QOG_AUXILIARY)
            pool->own_bits += info->variables[k]->bit_count;
}

/* Negative if a is the better answer to the user's problem. An objective says little of a state
 * that breaks constraints, which is the best way to gain, so those go by energy. */
static int compare_merit(const qog_pool *pool, const qog_result *a, const qog_result *b) {
    if (a->feasible != b->feasible)
        return a->feasible ? -1 : 1;
    if (!a->feasible)
        return qog_number_compare(&a->energy, &b->energy);
    int order = qog_number_compare(&a->objective, &b->objective);
    return pool->sense == QOG_MAXIMIZE ? -order : order;
}

static bool comes_before(const qog_pool *pool, const qog_result *a, const qog_result *b) {
    int order = compare_merit(pool, a, b);
    return (order ? order : qog_number_compare(&a->energy, &b->energy)) < 0;
}

static bool is_same_solution(const qog_pool *pool, const qog_result *a, const qog_result *b) {
    return !pool->own_bits || memcmp(a->solution, b->solution, (size_t)pool->own_bits) == 0;
}

/* The pool's count if there is none. */
static size_t find_twin(const qog_pool *pool, const qog_result *result) {
    size_t place = 0;
    while (place < pool->count && !is_same_solution(pool, result, &pool->entries[place]->result))
        place++;
    return place;
}

bool qog_pool_wants(qog_pool *pool, const qog_result *result) {
    pthread_mutex_lock(&pool->lock);
    size_t rival = find_twin(pool, result);
    if (rival == QOG_POOL_SIZE)
        rival--;
    bool wanted = rival == pool->count || comes_before(pool, result, &pool->entries[rival]->result);
    pthread_mutex_unlock(&pool->lock);
    return wanted;
}

/* Returns the entry that there is no place for, if any. */
static qog_pool_entry *insert(qog_pool *pool, qog_pool_entry *entry) {
    size_t place = find_twin(pool, &entry->result);
    qog_pool_entry *twin = place < pool->count ? pool->entries[place] : NULL;
    if (twin && !comes_before(pool, &entry->result, &twin->result))
        return entry;
    for (; place && comes_before(pool, &entry->result, &pool->entries[place - 1]->result); place--)
        pool->entries[place] = pool->entries[place - 1];
    pool->entries[place] = entry;
    if (twin || pool->count == QOG_POOL_SIZE)
        return twin ? twin : pool->entries[QOG_POOL_SIZE];
    pool->count++;
    return NULL;
}

int64_t qog_pool_offer(qog_pool *pool, qog_pool_entry *entry) {
    pthread_mutex_lock(&pool->lock);
    bool best = !pool->count || compare_merit(pool, &entry->result, &pool->entries[0]->result) < 0;
    int64_t record = best ? ++pool->records : 0;
    qog_pool_entry *spare = insert(pool, entry);
    pthread_mutex_unlock(&pool->lock);
    qog_pool_entry_free(spare);
    return record;
}

void qog_pool_entry_free(qog_pool_entry *entry) {
    if (entry)
        qog_arena_free(&entry->arena);
    free(entry);
}

void qog_pool_clear(qog_pool *pool) {
    while (pool->count)
        qog_pool_entry_free(pool->entries[--pool->count]);
}
