/* What the parts of the CUDA engine share. */
#ifndef QOG_SOLVERS_CUDA_ENGINE_CUH
#define QOG_SOLVERS_CUDA_ENGINE_CUH

#include "engine.h"
#include "fail.h"

#include <cuda_runtime.h>

constexpr int QOG_WARP = 32;
constexpr unsigned QOG_ALL_LANES = 0xffffffffU;

struct qog_cuda_space {
    int callers_device; /* made current again at the end */
    int multiprocessors;
    int shared_bytes; /* the most that a block can ask for */
    char *scratch;
    size_t scratch_bytes;
};

inline qog_cuda_space &qog_cuda_space_of(const qog_workspace *space) {
    return *static_cast<qog_cuda_space *>(space->own);
}

/* `doing` completes "the GPU failed while ...". */
qog_status qog_cuda_check(cudaError_t error, const char *doing);

#define QOG_CUDA_TRY(call, doing) QOG_TRY(qog_cuda_check(call, doing))

/* Waits for the kernels that were launched, and reports a failure of any. */
qog_status qog_cuda_finish(const char *doing);

/* Device memory that lasts until the next call. */
qog_status qog_cuda_borrow(qog_workspace *space, size_t bytes, char **memory);

/* How many replicas of this size a search may have: they take a quarter of the free memory. */
qog_status qog_cuda_count_affordable(size_t bytes, int64_t *count);

/* Lets a kernel ask for all the shared memory that it does not declare, and tells how much that is.
 * It is always the most: the limit is the kernel's, and other threads' searches launch it too. */
template <typename Kernel>
qog_status qog_cuda_allow_shared(const qog_workspace *space, Kernel kernel, size_t *room) {
    const char *doing = "preparing a kernel";
    cudaFuncAttributes attributes;
    QOG_CUDA_TRY(cudaFuncGetAttributes(&attributes, kernel), doing);
    *room = (size_t)qog_cuda_space_of(space).shared_bytes - attributes.sharedSizeBytes;
    return qog_cuda_check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)*room),
        doing);
}

inline size_t qog_cuda_align(size_t bytes) {
    return (bytes + 255) / 256 * 256;
}

inline unsigned qog_cuda_blocks(int64_t threads, int per_block) {
    return (unsigned)((threads + per_block - 1) / per_block);
}

qog_status qog_cuda_sum_rows(qog_workspace *space, qog_row_sums *rows);
qog_status qog_cuda_add_rows(qog_workspace *space, const int8_t *change, double *field);

/* Copies host memory to borrowed memory. */
qog_status qog_cuda_upload(qog_workspace *space, const void *host, size_t bytes, char **memory);

/* Gives the restart with its states, if it has any, in borrowed memory. */
qog_status qog_cuda_upload_restart(qog_replicas *replicas, const qog_restart *restart,
                                   qog_restart *there);

/* Of a csr matrix. */
qog_status qog_cuda_count_couplings(const qog_matrix &matrix, int64_t *count);

/* For a csr matrix that qog_colouring_suits. */
extern const qog_sweeper qog_cuda_colour_sweeper;

/* For any matrix: a block for each replica, which adds a row to its fields at each flip. */
extern const qog_sweeper qog_cuda_row_sweeper;

qog_status qog_cuda_minimize_cubes(qog_workspace *space, const qog_cubes *cubes, int64_t first,
                                   int64_t count, void *minima);

#endif
