/* The CUDA engine's table, its hold on a device, and its errors. */
#include "cuda_engine.cuh"

#include "ants.h"
#include "colouring.h"
#include "cuda_dense.h"
#include "swarm.h"

#include <stdlib.h>

qog_status qog_cuda_check(cudaError_t error, const char *doing) {
    if (error == cudaSuccess)
        return QOG_OK;
    cudaGetLastError(); /* or the next launch would report it again */
    if (error == cudaErrorMemoryAllocation)
        return QOG_FAIL(QOG_LIMIT,
                        "the GPU ran out of memory while %s; free some, or use fewer replicas",
                        doing);
    return QOG_FAIL(QOG_FAILED,
                    "the GPU failed while %s (%s); try again, or use a server with --backend cpu",
                    doing, cudaGetErrorString(error));
}

qog_status qog_cuda_finish(const char *doing) {
    QOG_CUDA_TRY(cudaGetLastError(), doing);
    return qog_cuda_check(cudaStreamSynchronize(nullptr), doing);
}

qog_status qog_cuda_borrow(qog_workspace *space, size_t bytes, char **memory) {
    auto *own = static_cast<qog_cuda_space *>(space->own);
    if (bytes > own->scratch_bytes) {
        cudaFree(own->scratch);
        own->scratch = nullptr;
        own->scratch_bytes = 0;
        QOG_CUDA_TRY(cudaMalloc(&own->scratch, bytes), "making room to work");
        own->scratch_bytes = bytes;
    }
    *memory = own->scratch;
    return QOG_OK;
}

qog_status qog_cuda_count_affordable(size_t bytes, int64_t *count) {
    size_t free_bytes, total_bytes;
    QOG_CUDA_TRY(cudaMemGetInfo(&free_bytes, &total_bytes), "choosing the number of replicas");
    *count = (int64_t)(free_bytes / 4 / bytes);
    return QOG_OK;
}

qog_status qog_cuda_upload(qog_workspace *space, const void *host, size_t bytes, char **memory) {
    QOG_TRY(qog_cuda_borrow(space, bytes, memory));
    return qog_cuda_check(cudaMemcpy(*memory, host, bytes, cudaMemcpyHostToDevice),
                          "receiving the next steps");
}

qog_status qog_cuda_upload_restart(qog_replicas *replicas, const qog_restart *restart,
                                   qog_restart *there) {
    *there = *restart;
    if (!restart->state)
        return QOG_OK;
    int64_t bytes = (replicas->count - 1) * restart->stride + replicas->space->matrix.bits;
    char *states;
    QOG_TRY(qog_cuda_upload(replicas->space, restart->state, (size_t)bytes, &states));
    there->state = (const uint8_t *)states;
    return QOG_OK;
}

qog_status qog_cuda_count_couplings(const qog_matrix &matrix, int64_t *count) {
    return qog_cuda_check(
        cudaMemcpy(count, matrix.row_start + matrix.bits, sizeof *count, cudaMemcpyDeviceToHost),
        "counting the couplings");
}

static qog_status open_space(qog_workspace *space) {
    const char *doing = "starting the solver";
    qog_cuda_space found = {};
    QOG_CUDA_TRY(cudaGetDevice(&found.callers_device), doing);
    QOG_CUDA_TRY(cudaDeviceGetAttribute(&found.multiprocessors, cudaDevAttrMultiProcessorCount,
                                        space->device),
                 doing);
    QOG_CUDA_TRY(cudaDeviceGetAttribute(&found.shared_bytes,
                                        cudaDevAttrMaxSharedMemoryPerBlockOptin, space->device),
                 doing);
    QOG_CUDA_TRY(cudaSetDevice(space->device), doing);
    auto *own = static_cast<qog_cuda_space *>(malloc(sizeof found));
    if (!own)
        return QOG_NO_MEMORY();
    *own = found;
    space->own = own;
    return QOG_OK;
}

static void close_space(qog_workspace *space) {
    auto *own = static_cast<qog_cuda_space *>(space->own);
    cudaFree(own->scratch);
    /* Device 0 is also what a thread with no context reports, and setting it would start one. */
    if (own->callers_device != space->device && own->callers_device != 0)
        cudaSetDevice(own->callers_device);
    free(own);
    space->own = nullptr;
}

static qog_status choose_sweeper(qog_replicas *replicas) {
    replicas->sweeper = &qog_cuda_dense_sweeper;
    if (replicas->space->matrix.row_start) {
        replicas->sweeper = &qog_cuda_row_sweeper;
        int64_t couplings;
        QOG_TRY(qog_cuda_count_couplings(replicas->space->matrix, &couplings));
        if (qog_colouring_suits(replicas->space->matrix.bits, couplings))
            replicas->sweeper = &qog_cuda_colour_sweeper;
    }
    return QOG_OK;
}

const qog_engine qog_cuda_engine = {
    open_space,        close_space,    qog_cuda_sum_rows,
    qog_cuda_add_rows, choose_sweeper, qog_cuda_minimize_cubes,
    &qog_cuda_swarm,   &qog_cuda_ants,
};
