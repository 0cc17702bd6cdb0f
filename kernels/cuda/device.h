/* The parts of the CUDA back end. */
#ifndef QOG_KERNELS_CUDA_DEVICE_H
#define QOG_KERNELS_CUDA_DEVICE_H

#include "engine.h"
#include "loader.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

/* What the runtime API lacks. The driver is loaded on first use, so that the server starts
 * without one. */
/* clang-format off */
#define QOG_DRIVER_FUNCTIONS(X) \
    X(cuGetErrorString) X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) \
    X(cuLaunchKernel) X(cuMemCreate) X(cuMemRelease) X(cuMemAddressReserve) X(cuMemAddressFree) \
    X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess) X(cuMemExportToShareableHandle)
/* clang-format on */

#define QOG_DRIVER_FIELD(name) __typeof__(name) *(name);

/* One scope's streams. Views are written on `writing`. All else runs on `working`, which has
 * priority, so that it need not wait for another scope's view. Each write waits for the work that
 * came before it. */
typedef struct qog_lane {
    struct qog_lane *next;
    qog_backend *backend;
    cudaStream_t writing, working;
    cudaEvent_t fence, started, ended;
    bool worked;        /* since the last write */
    bool timing;        /* `started` is recorded, and `finish` is still to come */
    bool checking;      /* a write since then may have set `faults` */
    bool clear;         /* `faults` needs no resetting */
    qog_faults *faults; /* on the device */
    int64_t *answers;   /* a few words on the device, for counts and the like */
} qog_lane;

typedef struct qog_gpu {
    int ordinal;
    int architecture;
    cudaMemPool_t pool;
    QOG_DRIVER_FUNCTIONS(QOG_DRIVER_FIELD)

    pthread_mutex_t lock; /* over `idle` */
    qog_lane *idle;
    qog_loader kernels;
} qog_gpu;

/* device.c. Both turn a result into a status with its message. */
qog_status qog_cuda_check(qog_backend *backend, cudaError_t result, const char *action);
qog_status qog_cuda_check_driver(qog_backend *backend, CUresult result, const char *action);
qog_status qog_cuda_enter(qog_backend *backend); /* makes the device this thread's */

/* lane.c */
qog_lane *qog_cuda_lane(qog_scope *s);
/* Ask for it each time, so that the next write knows to wait. */
cudaStream_t qog_cuda_working(qog_scope *s);
/* Each write goes on the stream that the first gives, and is followed by the second. */
cudaStream_t qog_cuda_writing(qog_scope *s, bool checks);
void qog_cuda_written(qog_scope *s, cudaError_t result);
void qog_cuda_need(qog_scope *s, cudaError_t result, const char *action);
qog_faults qog_cuda_finish(qog_scope *s);
void qog_cuda_free_lanes(qog_gpu *gpu);

/* memory.c */
qog_status qog_cuda_create(qog_memory *memory);
qog_status qog_cuda_zero(qog_memory *memory);
qog_status qog_cuda_write(qog_memory *memory, const void *host, int64_t bytes);
qog_status qog_cuda_publish(qog_memory *memory);
void qog_cuda_free(qog_memory *memory);
void *qog_cuda_borrow(qog_scope *s, int64_t bytes);
void qog_cuda_give_back(qog_buffer *buffer);
void qog_cuda_copy(qog_scope *s, void *to, const void *from, int64_t bytes);
void qog_cuda_set(qog_scope *s, void *address, int byte, int64_t width, int64_t pitch,
                  int64_t rows);

/* programs.c */
void qog_cuda_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                   void *const *outputs);
void qog_cuda_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                    const qog_target *target);
qog_code qog_cuda_load(qog_scope *s, const char *source);
void qog_cuda_unload(qog_backend *backend, qog_code code);

/* entries.c */
void qog_cuda_survey(qog_scope *s, qog_column *column);
int64_t qog_cuda_keep(qog_scope *s, qog_pairs to, qog_pairs from);
void qog_cuda_sort(qog_scope *s, qog_entries *entries, int first_bit, int end_bit);
int64_t qog_cuda_merge(qog_scope *s, qog_entries *entries);
void qog_cuda_transpose(qog_scope *s, qog_pairs to, qog_pairs from, int shift);
void qog_cuda_place(qog_scope *s, qog_pairs pairs, bool real, const qog_target *target);
void qog_cuda_weave(qog_scope *s, qog_pairs upper, qog_pairs lower, bool real,
                    const qog_sparse_target *target);
void qog_cuda_tiles(qog_scope *s, const qog_memory *memory, const qog_geometry *geometry,
                    const qog_tiles *tiles);

#endif
