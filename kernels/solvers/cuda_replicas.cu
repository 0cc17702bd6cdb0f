/* Replicas on the GPU: their memory, and the shape of the annealing kernel's launches. */
#include "cuda_sweep.cuh"

#include <algorithm>
#include <stdlib.h>

namespace {

struct shape {
    void (*kernel)(qog_sweep_job);
    size_t field_bytes; /* of one field */
    int threads;
    size_t shared_bytes; /* 0 when a replica does not fit */
};

struct own_replicas {
    shape launch;
    qog_sweep_job job;
    char *memory; /* the one allocation */
};

} // namespace

/* A block is as wide as a typical row can keep busy. */
static qog_status choose_threads(const qog_matrix &matrix, int *threads) {
    int64_t row = matrix.bits;
    if (matrix.row_start) {
        QOG_CUDA_TRY(
            cudaMemcpy(&row, matrix.row_start + matrix.bits, sizeof row, cudaMemcpyDeviceToHost),
            "counting the couplings");
        row /= matrix.bits;
    }
    /* Where bits are many, weighing them is much of the work, whatever the rows' length. */
    int64_t wanted = std::max(row / 8, matrix.bits / 256);
    *threads = QOG_WARP;
    while (*threads < wanted && *threads < QOG_SWEEP_MAX_THREADS)
        *threads *= 2;
    return QOG_OK;
}

static qog_status choose_shape(qog_workspace *space, qog_field_type type, shape *launch) {
    const char *doing = "preparing the annealing kernel";
    bool real = type == QOG_FIELD_F64;
    launch->kernel = real ? qog_sweep_kernel<double> : qog_sweep_kernel<int32_t>;
    launch->field_bytes = real ? sizeof(double) : sizeof(int32_t);
    QOG_TRY(choose_threads(space->matrix, &launch->threads));

    cudaFuncAttributes attributes;
    QOG_CUDA_TRY(cudaFuncGetAttributes(&attributes, launch->kernel), doing);
    size_t room = (size_t) static_cast<qog_cuda_space *>(space->own)->shared_bytes -
                  attributes.sharedSizeBytes;
    size_t needed = (size_t)space->matrix.bits * (launch->field_bytes + 1);
    launch->shared_bytes = needed <= room ? needed : 0;
    /* Always the most: the limit is the kernel's, and other threads' searches launch it too. */
    return qog_cuda_check(cudaFuncSetAttribute(launch->kernel,
                                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               (int)room),
                          doing);
}

qog_status qog_cuda_suggest(qog_workspace *space, qog_field_type type, int64_t *count) {
    const char *doing = "choosing the number of replicas";
    shape launch;
    QOG_TRY(choose_shape(space, type, &launch));
    int resident;
    QOG_CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, launch.kernel,
                                                               launch.threads, launch.shared_bytes),
                 doing);
    /* More warps than these slow every sweep down, and long anneals matter more than many. */
    constexpr int BUSY_THREADS = 8 * QOG_WARP;
    resident = std::clamp(BUSY_THREADS / launch.threads, 1, std::max(resident, 1));

    size_t free_bytes, total_bytes;
    QOG_CUDA_TRY(cudaMemGetInfo(&free_bytes, &total_bytes), doing);
    size_t replica_bytes = (size_t)space->matrix.bits * (launch.field_bytes + 2);
    int64_t affordable = std::max<int64_t>((int64_t)(free_bytes / 4 / replica_bytes), 1);
    int multiprocessors = static_cast<qog_cuda_space *>(space->own)->multiprocessors;
    *count = std::min((int64_t)resident * multiprocessors, affordable);
    return QOG_OK;
}

qog_status qog_cuda_create(qog_replicas *replicas) {
    auto *own = static_cast<own_replicas *>(calloc(1, sizeof(own_replicas)));
    if (!own)
        return QOG_NO_MEMORY();
    replicas->own = own;
    QOG_TRY(choose_shape(replicas->space, replicas->type, &own->launch));

    size_t count = (size_t)replicas->count;
    size_t state_bytes = qog_cuda_align(count * (size_t)replicas->space->matrix.bits);
    size_t field_bytes = state_bytes * own->launch.field_bytes;
    QOG_CUDA_TRY(
        cudaMalloc(&own->memory, field_bytes + 2 * state_bytes + 2 * count * sizeof(double)),
        "making room for the replicas");
    qog_sweep_job &job = own->job;
    job.matrix = replicas->space->matrix;
    job.cached = own->launch.shared_bytes > 0;
    job.fields = own->memory;
    job.states = (uint8_t *)own->memory + field_bytes;
    job.best_states = job.states + state_bytes;
    job.energies = (double *)(job.best_states + state_bytes);
    job.best_energies = job.energies + count;
    return QOG_OK;
}

void qog_cuda_destroy(qog_replicas *replicas) {
    auto *own = static_cast<own_replicas *>(replicas->own);
    if (own)
        cudaFree(own->memory);
    free(own);
    replicas->own = nullptr;
}

static qog_status run(qog_replicas *replicas, const qog_sweep_job &job) {
    const shape &launch = static_cast<own_replicas *>(replicas->own)->launch;
    launch.kernel<<<(unsigned)replicas->count, launch.threads, launch.shared_bytes>>>(job);
    QOG_CUDA_TRY(cudaGetLastError(), "launching the annealing kernel");
    return qog_cuda_check(cudaStreamSynchronize(nullptr), "annealing");
}

static qog_status upload(qog_replicas *replicas, const void *host, size_t bytes, char **memory) {
    QOG_TRY(qog_cuda_borrow(replicas->space, bytes, memory));
    return qog_cuda_check(cudaMemcpy(*memory, host, bytes, cudaMemcpyHostToDevice),
                          "receiving the next steps");
}

qog_status qog_cuda_restart(qog_replicas *replicas, const qog_restart *restart) {
    qog_sweep_job job = static_cast<own_replicas *>(replicas->own)->job;
    job.restart = *restart;
    if (restart->state) {
        char *state;
        QOG_TRY(upload(replicas, restart->state, (size_t)job.matrix.bits, &state));
        job.restart.state = (const uint8_t *)state;
    }
    return run(replicas, job);
}

qog_status qog_cuda_sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    qog_sweep_job job = static_cast<own_replicas *>(replicas->own)->job;
    char *there;
    QOG_TRY(upload(replicas, sweeps, (size_t)count * sizeof *sweeps, &there));
    job.sweeps = (const qog_sweep *)there;
    job.count = count;
    return run(replicas, job);
}

qog_status qog_cuda_read_energies(qog_replicas *replicas, bool best, double *energies) {
    const qog_sweep_job &job = static_cast<own_replicas *>(replicas->own)->job;
    return qog_cuda_check(cudaMemcpy(energies, best ? job.best_energies : job.energies,
                                     (size_t)replicas->count * sizeof *energies,
                                     cudaMemcpyDeviceToHost),
                          "returning energies");
}

qog_status qog_cuda_read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state) {
    const qog_sweep_job &job = static_cast<own_replicas *>(replicas->own)->job;
    const uint8_t *states = best ? job.best_states : job.states;
    return qog_cuda_check(cudaMemcpy(state, states + replica * job.matrix.bits,
                                     (size_t)job.matrix.bits, cudaMemcpyDeviceToHost),
                          "returning a state");
}
