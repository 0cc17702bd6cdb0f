/* The table of functions that each back end fills in, and the memory that they work on.
 *
 * Functions that take a scope leave it on failure. On a device they may only queue their work:
 * results are sure after `copy` to the host, or `finish`. */
#ifndef QOG_KERNELS_ENGINE_H
#define QOG_KERNELS_ENGINE_H

#include "program.h"
#include "sort.h"
#include "tiles.h"

enum {
    QOG_DEBUG_POISON = 1,
    QOG_DEBUG_OFFLOAD = 2,
    QOG_DEBUG_GATHER = 4,
    QOG_DEBUG_SCATTER = 8,
    QOG_DEBUG_COMPILE = 16,
    QOG_DEBUG_FORGET = 32
};

enum { QOG_POISON = 0xa5 };

typedef enum qog_use { QOG_USE_PRIVATE, QOG_USE_VIEW, QOG_USE_PROTECTED, QOG_USE_DRAFT } qog_use;

/* Scratch memory, which is freed when its scope's run ends, if not before. */
typedef struct qog_buffer {
    qog_backend *engine;
    qog_scope *scope;
    void *address;
    int64_t bytes;
} qog_buffer;

/* Cells and their values. A cell's key is row << shift | column. */
typedef struct qog_entries {
    qog_backend *engine; /* where they are */
    qog_buffer *keys;    /* NULL for the diagonal, in order */
    qog_buffer *values;
    int64_t count;
    bool real;
} qog_entries;

typedef struct qog_backend_ops {
    const char *name;
    double operations_per_second; /* for each thread; it only serves the work limit and slicing */
    bool host_memory;             /* its addresses are the host's, whatever runs its programs */
    qog_status (*open)(qog_backend *backend, const char *device);
    void (*close)(qog_backend *backend);

    /* `memory` comes with its backend, bytes and use. A failure leaves what `free` can undo. */
    qog_status (*create)(qog_memory *memory);
    qog_status (*zero)(qog_memory *memory);
    qog_status (*write)(qog_memory *memory, const void *host, int64_t bytes);
    qog_status (*publish)(qog_memory *memory);
    void (*free)(qog_memory *memory);

    void (*enter)(qog_scope *s); /* readies the scope for `borrow`, which must not leave it */
    void *(*borrow)(qog_scope *s, int64_t bytes); /* NULL, with the message set, on failure */
    void (*give_back)(qog_buffer *buffer);
    void (*copy)(qog_scope *s, void *to, const void *from,
                 int64_t bytes);                      /* either may be the host's */
    void (*survey)(qog_scope *s, qog_column *column); /* one whose `device` is set */

    /* Runs the program for each input from `first` on. Output k goes to the array outputs[k]. */
    void (*fill)(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                 void *const *outputs);
    /* Copies the pairs whose key is not negative, in order, and returns how many there were. */
    int64_t (*keep)(qog_scope *s, qog_pairs to, qog_pairs from);
    /* As qog_pairs_sort and qog_pairs_merge. They may replace the entries' buffers. */
    void (*sort)(qog_scope *s, qog_entries *entries, int first_bit, int end_bit);
    int64_t (*merge)(qog_scope *s, qog_entries *entries);
    /* Swaps the row and the column in each key. */
    void (*transpose)(qog_scope *s, qog_pairs to, qog_pairs from, int shift);

    /* Told before all of a view is written. It may be NULL. */
    void (*claim)(qog_scope *s, qog_memory *memory);

    /* These write a view, in the order in which they are called. In host memory, `cells` is given
     * only cells that are still zeros, or poisoned. In a packed view it may leave anything on the
     * diagonal and in the target's overrun, which are written afterwards. */
    void (*set)(qog_scope *s, void *address, int byte, int64_t width, int64_t pitch, int64_t rows);
    void (*cells)(qog_scope *s, const qog_program *program, const qog_region *region,
                  const qog_target *target);
    void (*place)(qog_scope *s, qog_pairs pairs, bool real, const qog_target *target);
    void (*weave)(qog_scope *s, qog_pairs upper, qog_pairs lower, bool real,
                  const qog_sparse_target *target);
    /* Waits for them, adds their time to the scope's, and hands over the faults that they found. */
    qog_faults (*finish)(qog_scope *s);

    /* Reads a published matrix. */
    void (*tiles)(qog_scope *s, const qog_memory *memory, const qog_geometry *geometry,
                  const qog_tiles *tiles);
} qog_backend_ops;

struct qog_backend {
    const qog_backend_ops *ops;
    qog_backend_info info;
    qog_backend *host; /* for steps too small to be worth a launch; itself on the CPU */
    qog_ledger ledger;
    int64_t host_limit; /* these three count only in `host` */
    atomic_llong host_bytes;
    _Atomic double sparing_until;
    double operations_per_second; /* that of `ops`, unless `open` knows better */
    unsigned debug;
    int64_t granule; /* shared memory comes in multiples of this */
    atomic_llong compiles;
    atomic_bool lost;
    void *state;
};

extern const qog_backend_ops qog_cpu_ops, qog_cuda_ops, qog_opencl_ops;

/* Whether `name` is the device's number, or its UUID if it has one. */
bool qog_device_has_name(const char *name, int ordinal, const uint8_t *uuid);

qog_status qog_backend_reserve(qog_backend *backend, int64_t bytes, const char *what);
void qog_backend_unreserve(qog_backend *backend, int64_t bytes);

/* The contents are undefined. */
qog_status qog_memory_create(qog_backend *backend, int64_t bytes, qog_use use, const char *what,
                             qog_memory *memory);

/* Replaces mapped host memory with a published copy on the device. A failure frees it. */
qog_status qog_memory_move(qog_backend *backend, qog_use use, qog_memory *memory);

qog_buffer *qog_buffer_create(qog_scope *s, qog_backend *engine, int64_t bytes);
qog_buffer *qog_buffer_upload(qog_scope *s, qog_backend *engine, const void *host, int64_t bytes);
void qog_buffer_free(qog_buffer *buffer);

qog_entries qog_entries_create(qog_scope *s, qog_backend *engine, int64_t count, bool real);
void qog_entries_free(qog_entries *entries);

/* Moves the entries to the engine, unless it can reach them where they are. */
void qog_entries_move(qog_scope *s, qog_entries *entries, qog_backend *engine);

static inline qog_pairs qog_entries_pairs(const qog_entries *entries) {
    return (qog_pairs){entries->keys ? entries->keys->address : NULL, entries->values->address,
                       entries->count};
}

#endif
