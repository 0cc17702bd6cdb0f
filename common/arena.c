/* Many allocations that are freed together. */
#include "arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each allocation is a block of its own, so that an overrun shows. */
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 0, ALIGNMENT = 1 };
#else
enum { BLOCK_BYTES = 32768, ALIGNMENT = _Alignof(max_align_t) };
#endif

struct qog_arena_block {
    struct qog_arena_block *next;
    max_align_t room[];
};

static char *add_block(qog_arena *arena, size_t bytes) {
    struct qog_arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += bytes;
    return (char *)block->room;
}

void *qog_arena_allocate(qog_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    bytes = bytes ? (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (bytes > BLOCK_BYTES / 4)
        return add_block(arena, bytes);
    if (bytes > arena->left) {
        char *room = add_block(arena, BLOCK_BYTES);
        if (!room)
            return NULL;
        arena->next = room;
        arena->left = BLOCK_BYTES;
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *qog_arena_copy(qog_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = qog_arena_allocate(arena, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

char *qog_arena_string(qog_arena *arena, const char *string) {
    return qog_arena_copy(arena, string, strlen(string) + 1, 1);
}

void qog_arena_free(qog_arena *arena) {
    while (arena->blocks) {
        struct qog_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (qog_arena){0};
}
