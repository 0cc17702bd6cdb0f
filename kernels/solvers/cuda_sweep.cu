/* The GPU's row sweeper: its replicas' memory, and the shape of its kernel's launches. */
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
    int64_t couplings;
    QOG_TRY(qog_cuda_count_couplings(matrix, &couplings));
    /* Where bits are many, weighing them is much of the work, whatever the rows' length. */
    int64_t wanted = std::max(couplings / matrix.bits / 8, matrix.bits / 256);
    *threads = QOG_WARP;
    while (*threads < wanted && *threads < QOG_SWEEP_MAX_THREADS)
        *threads *= 2;
    return QOG_OK;
}

static qog_status choose_shape(qog_workspace *space, qog_field_type type, shape *launch) {
    bool real = type == QOG_FIELD_F64;
    launch->kernel = real ? qog_sweep_kernel<double> : qog_sweep_kernel<int32_t>;
    launch->field_bytes = real ? sizeof(double) : sizeof(int32_t);
    QOG_TRY(choose_threads(space->matrix, &launch->threads));

    size_t room;
    QOG_TRY(qog_cuda_allow_shared(space, launch->kernel, &room));
    size_t needed = (size_t)space->matrix.bits * (launch->field_bytes + 1);
    launch->shared_bytes = needed <= room ? needed : 0;
    return QOG_OK;
}

static qog_status suggest(qog_replicas *replicas) {
    qog_workspace *space = replicas->space;
    const char *doing = "choosing the number of replicas";
    shape launch;
    QOG_TRY(choose_shape(space, replicas->type, &launch));
    int resident;
    QOG_CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, launch.kernel,
                                                               launch.threads, launch.shared_bytes),
                 doing);
    /* More warps than these slow every sweep down, and long anneals matter more than many. */
    constexpr int BUSY_THREADS = 8 * QOG_WARP;
    resident = std::clamp(BUSY_THREADS / launch.threads, 1, std::max(resident, 1));

    size_t replica_bytes = (size_t)space->matrix.bits * (launch.field_bytes + 2);
    int64_t affordable;
    QOG_TRY(qog_cuda_count_affordable(replica_bytes, &affordable));
    int multiprocessors = qog_cuda_space_of(space).multiprocessors;
    /* Only half of a ring is swept at a time. */
    int64_t busy = (int64_t)resident * multiprocessors * std::min(replicas->slices, 2);
    replicas->count =
        std::max<int64_t>(std::min(busy, affordable) / replicas->slices, 1) * replicas->slices;
    return QOG_OK;
}

static qog_status create(qog_replicas *replicas) {
    auto *own = static_cast<own_replicas *>(calloc(1, sizeof(own_replicas)));
    if (!own)
        return QOG_NO_MEMORY();
    replicas->own = own;
    QOG_TRY(choose_shape(replicas->space, replicas->type, &own->launch));

    size_t count = (size_t)replicas->count;
    size_t state_bytes = qog_cuda_align(count * (size_t)replicas->space->matrix.bits);
    size_t field_bytes = state_bytes * own->launch.field_bytes;
    QOG_CUDA_TRY(
        cudaMalloc(&own->memory, field_bytes + 2 * state_bytes + 3 * count * sizeof(double)),
        "making room for the replicas");
    qog_sweep_job &job = own->job;
    job.matrix = replicas->space->matrix;
    job.slices = replicas->slices;
    job.cached = own->launch.shared_bytes > 0;
    job.fields = own->memory;
    job.states = (uint8_t *)own->memory + field_bytes;
    job.best_states = job.states + state_bytes;
    job.energies = (double *)(job.best_states + state_bytes);
    job.best_energies = job.energies + count;
    return QOG_OK;
}

static void destroy(qog_replicas *replicas) {
    auto *own = static_cast<own_replicas *>(replicas->own);
    if (own)
        cudaFree(own->memory);
    free(own);
    replicas->own = nullptr;
}

static void launch(qog_replicas *replicas, const qog_sweep_job &job, int64_t blocks) {
    const shape &launch = static_cast<own_replicas *>(replicas->own)->launch;
    launch.kernel<<<(unsigned)blocks, launch.threads, launch.shared_bytes>>>(job);
}

static qog_status restart(qog_replicas *replicas, const qog_restart *restart) {
    qog_sweep_job job = static_cast<own_replicas *>(replicas->own)->job;
    job.slices = 1;
    QOG_TRY(qog_cuda_upload_restart(replicas, restart, &job.restart));
    launch(replicas, job, replicas->count);
    return qog_cuda_finish("restarting the replicas");
}

static qog_status sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    qog_sweep_job job = static_cast<own_replicas *>(replicas->own)->job;
    char *there;
    QOG_TRY(qog_cuda_upload(replicas->space, sweeps, (size_t)count * sizeof *sweeps, &there));
    job.sweeps = (const qog_sweep *)there;
    job.count = job.slices == 1 ? count : 1;
    if (job.slices == 1)
        launch(replicas, job, replicas->count);
    for (int k = 0; job.slices > 1 && k < count; k++, job.sweeps++) {
        for (job.parity = 0; job.parity < 2; job.parity++)
            launch(replicas, job, replicas->count / 2);
    }
    return qog_cuda_finish("annealing");
}

static qog_status temper(qog_replicas *replicas, const float *factors) {
    qog_sweep_job &job = static_cast<own_replicas *>(replicas->own)->job;
    job.factors = (float *)(job.best_energies + replicas->count);
    return qog_cuda_check(cudaMemcpy(job.factors, factors,
                                     (size_t)replicas->count * sizeof *factors,
                                     cudaMemcpyHostToDevice),
                          "receiving temperatures");
}

static qog_status copy(qog_replicas *replicas, const int32_t *sources) {
    const qog_sweep_job &job = static_cast<own_replicas *>(replicas->own)->job;
    char *there;
    QOG_TRY(qog_cuda_upload(replicas->space, sources, (size_t)replicas->count * sizeof *sources,
                            &there));
    auto kernel =
        replicas->type == QOG_FIELD_F64 ? qog_copy_kernel<double> : qog_copy_kernel<int32_t>;
    kernel<<<(unsigned)replicas->count, QOG_SWEEP_MAX_THREADS>>>(job, (const int32_t *)there);
    return qog_cuda_finish("copying replicas");
}

static qog_status read_energies(qog_replicas *replicas, bool best, double *energies) {
    const qog_sweep_job &job = static_cast<own_replicas *>(replicas->own)->job;
    return qog_cuda_check(cudaMemcpy(energies, best ? job.best_energies : job.energies,
                                     (size_t)replicas->count * sizeof *energies,
                                     cudaMemcpyDeviceToHost),
                          "returning energies");
}

static qog_status read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state) {
    const qog_sweep_job &job = static_cast<own_replicas *>(replicas->own)->job;
    const uint8_t *states = best ? job.best_states : job.states;
    return qog_cuda_check(cudaMemcpy(state, states + replica * job.matrix.bits,
                                     (size_t)job.matrix.bits, cudaMemcpyDeviceToHost),
                          "returning a state");
}

const qog_sweeper qog_cuda_row_sweeper = {suggest, create, destroy,       restart,   sweep,
                                          temper,  copy,   read_energies, read_state};
