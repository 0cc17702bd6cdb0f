/* The parts of the OpenCL back end.
 *
 * OpenCL cannot share a buffer with another process, so a view must end up on the host. It lives
 * there from the start, as does all else that the engine has an address for, and the steps that
 * only move values are the CPU's. The device runs the programs: it gets copies of the columns that
 * they read, and writes a slab at a time, which is copied to its place. So a view may be larger
 * than the device's largest buffer, or than its memory. */
#ifndef QOG_KERNELS_OPENCL_DEVICE_H
#define QOG_KERNELS_OPENCL_DEVICE_H

#include "cpu/cpu.h"
#include "emit.h"
#include "loader.h"
#include "opencl.h"

enum { QOG_TRAY_BYTES = 16 << 20 };

/* A buffer on the device. It is freed when its scope's run ends, if not before. */
typedef struct qog_cl_buffer {
    qog_backend *backend;
    cl_mem handle;
    int64_t bytes;
} qog_cl_buffer;

/* One scope's queue. */
typedef struct qog_cl_lane {
    qog_backend *backend;
    cl_command_queue queue;
    cl_mem pinned;
    char *trays;         /* two of them, in `pinned`: one is filled while the other is emptied */
    bool charged;        /* this run counts them against the host's limit */
    qog_cl_buffer *slab; /* for this run */
} qog_cl_lane;

typedef struct qog_cl_state {
    cl_device_id id;
    cl_context context;
    qog_dialect dialect;
    qog_loader kernels;
    _Atomic(qog_cl_lane *) idle; /* one is kept, since pinning memory is slow */

    bool unified; /* its memory is the host's */
    int64_t bytes, largest_buffer, largest_slab;
    atomic_llong bytes_used;
} qog_cl_state;

static inline qog_cl_state *qog_cl_state_of(const qog_scope *s) {
    return s->job->backend->state;
}

/* lane.c */
qog_cl_lane *qog_cl_lane_of(qog_scope *s);
void qog_cl_lane_free(qog_cl_lane *lane);
void qog_cl_need(qog_scope *s, cl_int result, const char *action);
char *qog_cl_trays(qog_scope *s);

/* memory.c. `what` is a noun for messages. */
qog_cl_buffer *qog_cl_upload(qog_scope *s, const void *host, int64_t bytes, const char *what);
void qog_cl_buffer_free(qog_cl_buffer *buffer);
cl_mem qog_cl_column(qog_scope *s, const qog_column *column);
cl_mem qog_cl_slab(qog_scope *s, int64_t bytes);

/* programs.c */
qog_code qog_cl_load(qog_scope *s, const char *source);
void qog_cl_unload(qog_backend *backend, qog_code code);

/* A kernel whose own arguments are set. Those of the launch come from `first` on. */
typedef struct qog_cl_call {
    cl_kernel kernel;
    cl_uint first;
} qog_cl_call;

typedef struct qog_cl_parameter {
    size_t size;
    const void *value;
} qog_cl_parameter;

#define QOG_CL_PARAMETER(variable) \
    { sizeof(variable), &(variable) }

qog_cl_call qog_cl_prepare(qog_scope *s, const qog_emitted *emitted);

/* Runs a grid of blocks to its end, and returns the seconds that it took. */
double qog_cl_launch(qog_scope *s, qog_cl_call call, int64_t across, int64_t down, int threads,
                     const qog_cl_parameter *parameters, size_t count);

void qog_cl_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                 void *const *outputs);

/* cells.c */
void qog_cl_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                  const qog_target *target);

#endif
