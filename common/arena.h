/* Many allocations that are freed together. */
#ifndef QOG_COMMON_ARENA_H
#define QOG_COMMON_ARENA_H

#include <stddef.h>

/* All zeros is an empty arena. */
typedef struct qog_arena {
    struct qog_arena_block *blocks;
    char *next;
    size_t left;
    size_t bytes; /* of all its blocks */
} qog_arena;

/* Zeroed room for `count` items, aligned for any type, or NULL when memory runs out. */
void *qog_arena_allocate(qog_arena *arena, size_t count, size_t size);
void *qog_arena_copy(qog_arena *arena, const void *items, size_t count, size_t size);
char *qog_arena_string(qog_arena *arena, const char *string);

/* Leaves the arena empty, and ready for use. */
void qog_arena_free(qog_arena *arena);

#endif
