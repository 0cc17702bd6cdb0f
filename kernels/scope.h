/* The memory and the way out of one piece of compiler work.
 *
 * A compiler makes thousands of small allocations, and can fail deep in a recursion. So all that
 * it makes belongs to a scope, and a failure jumps straight to qog_scope_run. Never fail inside a
 * parallel region, or while holding a lock or anything else that has not been deferred. */
#ifndef QOG_KERNELS_SCOPE_H
#define QOG_KERNELS_SCOPE_H

#include "arena.h"
#include "backend.h"
#include "fail.h"

#include <setjmp.h>

/* From pointers to pointers. All zeros is an empty map. */
typedef struct qog_map {
    struct qog_map_slot *slots;
    size_t count, capacity;
} qog_map;

enum { QOG_SMALL_WHOLES = 66 };

typedef struct qog_scope {
    const qog_job *job; /* while it runs */
    qog_arena arena;
    struct qog_deferred *deferred, *deferred_device;
    jmp_buf exit;
    qog_status status;
    qog_timing timing;
    bool approximated; /* whole numbers overflowed, and were let through as reals */
    bool for_shard;    /* it builds only some of a view's rows */
    bool on_host;      /* even large tasks stay off the device, so that they compile nothing */

    /* Expressions (expr.c). Those of the parent, which no longer changes, may be used here. */
    const struct qog_scope *parent;
    const struct qog_node **nodes;
    const struct qog_node *smalls[QOG_SMALL_WHOLES]; /* from -1 up, which are asked for most */
    size_t node_count, node_capacity;
    uint32_t next_id;

    qog_map tabulated; /* from an expression to the table lookup that stands for it */
    qog_map spread;    /* from a table's form to the column that holds it on the device */
    qog_map uploads;   /* from a column to its address on the device */
    void *lane;        /* the device back end's own */
    void *host_lane;   /* the CPU back end's own */
} qog_scope;

typedef void qog_scope_body(qog_scope *scope, void *context);

/* `scope` starts as zeros but for `parent`. Close it whatever the status. */
qog_status qog_scope_run(qog_scope *scope, const qog_job *job, qog_scope_body *body, void *context);
void qog_scope_close(qog_scope *scope);

/* Runs `body` in a scope of its own, and closes that. */
qog_status qog_scope_call(const qog_scope *parent, const qog_job *job, qog_scope_body *body,
                          void *context);

/* Leaves the scope with a status whose message is already set. */
_Noreturn void qog_scope_leave(qog_scope *scope, qog_status status);

#define QOG_RAISE(scope, status, ...) qog_scope_leave(scope, QOG_FAIL(status, __VA_ARGS__))

static inline void qog_scope_check(qog_scope *scope, qog_status status) {
    if (status != QOG_OK)
        qog_scope_leave(scope, status);
}

/* Leaves the scope if the job has been cancelled. */
void qog_scope_poll(qog_scope *scope);

/* Zeroed, and never NULL. */
void *qog_scope_allocate(qog_scope *scope, size_t count, size_t size)
    __attribute__((returns_nonnull));
char *qog_scope_print(qog_scope *scope, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define QOG_NEW(scope, type, count) ((type *)qog_scope_allocate(scope, count, sizeof(type)))

/* Calls undo(object) when the scope closes, latest first, or at once if this call fails. */
void qog_scope_defer(qog_scope *scope, void (*undo)(void *), void *object);

/* The same for a back end's resources, which are given back as soon as the scope's run ends. */
void qog_scope_defer_device(qog_scope *scope, void (*undo)(void *), void *object);

/* A list that grows. All zeros is an empty one. */
#define QOG_GROWING(type)       \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    } /* NOLINT(*-parentheses) */

void *qog_scope_grow(qog_scope *scope, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* The item must not push to the same list. */
#define QOG_PUSH(scope, list, item)                                                         \
    ((list)->items = qog_scope_grow(scope, (list)->items, (list)->count, &(list)->capacity, \
                                    sizeof *(list)->items),                                 \
     (list)->items[(list)->count] = (item), (void)(list)->count++)

/* NULL if the key is absent. */
const void *qog_map_get(const qog_map *map, const void *key);
void qog_map_put(qog_scope *scope, qog_map *map, const void *key, const void *value);

#endif
