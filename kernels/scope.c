/* The memory and the way out of one piece of compiler work. */
#include "scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct qog_deferred {
    struct qog_deferred *next;
    void (*undo)(void *);
    void *object;
};

struct qog_map_slot {
    const void *key, *value;
};

static void undo_all(struct qog_deferred **list) {
    for (; *list; *list = (*list)->next)
        (*list)->undo((*list)->object);
}

qog_status qog_scope_run(qog_scope *scope, const qog_job *job, qog_scope_body *body,
                         void *context) {
    scope->job = job;
    scope->status = QOG_OK;
    if (scope->parent)
        scope->next_id = scope->parent->next_id;
    if (!setjmp(scope->exit))
        body(scope, context);
    undo_all(&scope->deferred_device);
    scope->uploads = scope->spread = (qog_map){0};
    scope->job = scope->lane = NULL;
    return scope->status;
}

void qog_scope_close(qog_scope *scope) {
    undo_all(&scope->deferred);
    qog_arena_free(&scope->arena);
}

qog_status qog_scope_call(const qog_scope *parent, const qog_job *job, qog_scope_body *body,
                          void *context) {
    qog_scope scope = {.parent = parent};
    qog_status status = qog_scope_run(&scope, job, body, context);
    qog_scope_close(&scope);
    return status;
}

void qog_scope_leave(qog_scope *scope, qog_status status) {
    scope->status = status;
    longjmp(scope->exit, 1);
}

void qog_scope_poll(qog_scope *scope) {
    if (scope->job->cancelled && atomic_load(scope->job->cancelled))
        QOG_RAISE(scope, QOG_FAILED, "the work was cancelled; ask again if it is still wanted");
}

void *qog_scope_allocate(qog_scope *scope, size_t count, size_t size) {
    void *room = qog_arena_allocate(&scope->arena, count, size);
    if (!room)
        qog_scope_leave(scope, QOG_NO_MEMORY());
    return room;
}

char *qog_scope_print(qog_scope *scope, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = QOG_NEW(scope, char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

static void defer(qog_scope *scope, struct qog_deferred **list, void (*undo)(void *),
                  void *object) {
    struct qog_deferred *item = qog_arena_allocate(&scope->arena, 1, sizeof *item);
    if (!item) {
        undo(object);
        qog_scope_leave(scope, QOG_NO_MEMORY());
    }
    *item = (struct qog_deferred){*list, undo, object};
    *list = item;
}

void qog_scope_defer(qog_scope *scope, void (*undo)(void *), void *object) {
    defer(scope, &scope->deferred, undo, object);
}

void qog_scope_defer_device(qog_scope *scope, void (*undo)(void *), void *object) {
    defer(scope, &scope->deferred_device, undo, object);
}

void *qog_scope_grow(qog_scope *scope, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = 2 * count + 4;
    void *larger = qog_scope_allocate(scope, *capacity, size);
    if (items)
        memcpy(larger, items, count * size);
    return larger;
}

static struct qog_map_slot *find(const qog_map *map, const void *key) {
    size_t place = (size_t)(((uintptr_t)key * 0x9e3779b97f4a7c15ULL) >> 32);
    for (;; place++) {
        struct qog_map_slot *slot = &map->slots[place & (map->capacity - 1)];
        if (!slot->key || slot->key == key)
            return slot;
    }
}

const void *qog_map_get(const qog_map *map, const void *key) {
    return map->count ? find(map, key)->value : NULL;
}

void qog_map_put(qog_scope *scope, qog_map *map, const void *key, const void *value) {
    if (2 * map->count >= map->capacity) {
        qog_map larger = {.count = map->count, .capacity = map->capacity ? 4 * map->capacity : 8};
        larger.slots = QOG_NEW(scope, struct qog_map_slot, larger.capacity);
        for (size_t k = 0; k < map->capacity; k++)
            if (map->slots[k].key)
                *find(&larger, map->slots[k].key) = map->slots[k];
        *map = larger;
    }
    struct qog_map_slot *slot = find(map, key);
    map->count += !slot->key;
    *slot = (struct qog_map_slot){key, value};
}
