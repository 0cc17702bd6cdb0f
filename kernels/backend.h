/* A back end as the server sees it: a device, and memory on it that can be shared.
 *
 * Every function here may be called from any thread. */
#ifndef QOG_KERNELS_BACKEND_H
#define QOG_KERNELS_BACKEND_H

#include <qog/report.h>

#include <stdatomic.h>

typedef struct qog_backend qog_backend;
typedef struct qog_memory qog_memory;

static inline int64_t qog_range_size(qog_range range) {
    return range.end - range.first;
}

static inline bool qog_range_equals(qog_range a, qog_range b) {
    return a.first == b.first && a.end == b.end;
}

/* Told of all memory on the back end's device before it is taken, and after it is given back.
 * `reserve` may free other memory of the back end to make room. If it cannot, it sets the error
 * message and fails. `what` is a noun for that message, such as "the view".
 *
 * `relieve` is called when the device refuses memory that was reserved, as when another program has
 * taken it. It frees a little, and returns false if there was nothing to free.
 *
 * `reuse` may replace `wanted`, in place of `reserve`, with spare memory of its bytes and use. */
typedef struct qog_ledger {
    qog_status (*reserve)(void *context, int64_t bytes, const char *what);
    void (*release)(void *context, int64_t bytes);
    bool (*relieve)(void *context);
    bool (*reuse)(void *context, qog_memory *wanted);
    void *context;
} qog_ledger;

typedef struct qog_backend_options {
    const char *name;   /* "auto" (or NULL), "cuda", "opencl" or "cpu" */
    const char *device; /* an ordinal or a UUID; NULL for the first */
    /* Switches for tests, separated by commas, or NULL:
     *   poison   fill new memory with a pattern before building in it
     *   offload  run even small steps on the device, not on the host
     *   gather   send every term that can go either way through gather; `scatter` is the reverse
     *   compile  on the CPU, also compile the CUDA kernel of every step with NVRTC
     *   forget   unload each kernel that is not in use when another is loaded */
    const char *debug;
} qog_backend_options;

typedef struct qog_backend_info {
    const char *name;
    char device[256];
    char reason[512]; /* why `auto` chose the CPU, or "" */
    uint8_t uuid[16];
    int64_t free_bytes; /* when it was opened */
    int64_t host_free_bytes;
    int threads;
} qog_backend_info;

qog_status qog_backend_open(const qog_backend_options *options, qog_backend **backend);

/* All of its memory, and every table that it has read, must have been freed. */
void qog_backend_close(qog_backend *backend);

const qog_backend_info *qog_backend_describe(const qog_backend *backend);

/* Call it before the first allocation. Without a ledger there is no limit. */
void qog_backend_set_ledger(qog_backend *backend, qog_ledger ledger);

/* Host memory for models, their tables and the host's part of a GPU's work has an account of its
 * own, in which nothing can be evicted. Set its limit before the first use, or there is none. */
void qog_backend_limit_host(qog_backend *backend, int64_t bytes);
qog_status qog_host_reserve(qog_backend *backend, int64_t bytes, const char *what);
void qog_host_unreserve(qog_backend *backend, int64_t bytes);

/* A thread calls this before it works for the back end. */
void qog_backend_enter(const qog_backend *backend);

/* Until that time on qog_clock_seconds, long steps on the host leave one core to others. */
void qog_backend_spare_core(qog_backend *backend, double until);

/* Kernels compiled so far. */
int64_t qog_backend_compiles(const qog_backend *backend);

/* Whether the device has had an error that only a new process can clear. */
bool qog_backend_lost(const qog_backend *backend);

/* The circumstances of one piece of work. */
typedef struct qog_job {
    qog_backend *backend;
    const atomic_bool *cancelled; /* looked at between steps; may be NULL */
    double work_limit;            /* a step estimated at more seconds is refused; 0 for no limit */
    bool thrifty; /* steps of a few milliseconds stay on the host too, and so compile nothing */
} qog_job;

/* One allocation, with what another process needs in order to map it. */
struct qog_memory {
    qog_backend *backend;
    void *address; /* on the device; NULL once host memory has been sealed */
    int64_t bytes; /* as reserved and as mapped: the contents, rounded up and padded with zeros */
    qog_sharing sharing;
    int descriptor; /* owned; -1 with QOG_SHARE_CUDA_IPC */
    uint8_t ipc_handle[64];
    uint64_t handle; /* the back end's own */
    int use;         /* the back end's own */
    bool reusable;   /* it has been shared, and another view could be written over it */
    bool huge;       /* so much of the device that other programs may be waiting for it */
    bool recurs;     /* the ledger's own */
};

/* Zeros that another process may map and write. */
qog_status qog_memory_create_draft(qog_backend *backend, int64_t bytes, qog_memory *memory);

/* Freeing zeroed or already freed memory does nothing. It may wait for the device. */
void qog_memory_free(qog_memory *memory);

/* The same for memory that the ledger no longer counts. */
void qog_memory_free_spare(qog_memory *memory);

#endif
