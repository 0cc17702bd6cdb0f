/* An arena that remembers its first failure, so that converting a tree needs one check. */
#ifndef QOG_PROTO_HEAP_H
#define QOG_PROTO_HEAP_H

#include "arena.h"
#include "fail.h"

#include <stdbool.h>

/* All zeros is an empty heap. */
typedef struct qog_heap {
    qog_arena arena;
    qog_status status;
} qog_heap;

/* Whether all has gone well so far, `status` included. */
static inline bool qog_heap_note(qog_heap *heap, qog_status status) {
    if (heap->status == QOG_OK)
        heap->status = status;
    return heap->status == QOG_OK;
}

static inline void *qog_heap_copy(qog_heap *heap, const void *items, size_t count, size_t size) {
    void *copy = qog_arena_copy(&heap->arena, items, count, size);
    if (!copy)
        qog_heap_note(heap, QOG_NO_MEMORY());
    return copy;
}

#define QOG_KEEP(heap, local) qog_heap_copy(heap, &(local), 1, sizeof(local))

/* Room for `wanted` pointers. Loop up to *count, which is 0 if there was no room. */
static inline void *qog_heap_list(qog_heap *heap, size_t wanted, size_t *count) {
    void *list = qog_arena_allocate(&heap->arena, wanted, sizeof(void *));
    if (!list)
        qog_heap_note(heap, QOG_NO_MEMORY());
    *count = list ? wanted : 0;
    return list;
}

#endif
