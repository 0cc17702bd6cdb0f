/* Tabu chains on the GPU: their memory, and the shape of their kernel's launches. */
#include "cuda_tabu.cuh"

#include "shapes.h"

#include <algorithm>
#include <stdlib.h>

namespace {

struct own_chains {
    qog_tabu_job job;
    void (*begin)(qog_tabu_job);
    void (*step)(qog_tabu_job);
    size_t shared_bytes; /* 0 when a chain does not fit */
    int threads;
};

} // namespace

static own_chains &own_of(const qog_tabu *tabu) {
    return *static_cast<own_chains *>(tabu->own);
}

template <qog_bid_kind kind> static void choose_kernels(own_chains &own) {
    own.begin = begin_chains<kind>;
    own.step = own.shared_bytes ? step_chains<kind, true> : step_chains<kind, false>;
}

static qog_status prepare_kernels(const qog_cuda_space &device, own_chains &own) {
    constexpr int SLOT_BYTES = 1024; /* of the kernel's own shared memory, at most */
    int room = device.shared_bytes - SLOT_BYTES;
    size_t needed = (size_t)own.job.stride * (qog_tabu_field_bytes(&own.job) + sizeof(int32_t));
    own.shared_bytes = needed <= (size_t)room ? needed : 0;
    switch (own.job.kind) {
    case QOG_BID_NARROW: choose_kernels<QOG_BID_NARROW>(own); break;
    case QOG_BID_WIDE: choose_kernels<QOG_BID_WIDE>(own); break;
    case QOG_BID_REAL: choose_kernels<QOG_BID_REAL>(own); break;
    }
    return qog_cuda_check(
        cudaFuncSetAttribute(own.step, cudaFuncAttributeMaxDynamicSharedMemorySize, room),
        "preparing the tabu kernel");
}

/* Several chains on a multiprocessor hide each other's waits, but slow each other's steps. */
static qog_status suggest(const qog_cuda_space &device, const qog_tabu_job &job, int64_t *count) {
    int64_t affordable;
    QOG_TRY(qog_cuda_count_affordable(qog_tabu_chain_bytes(&job), &affordable));
    int64_t each = std::clamp<int64_t>(4096 / job.matrix.bits, 1, 8);
    *count = std::clamp<int64_t>(affordable, 1, each * device.multiprocessors);
    return QOG_OK;
}

static qog_status begin(qog_tabu *tabu, const qog_tabu_round *round) {
    qog_tabu_job &job = own_of(tabu).job;
    job.round = *round;
    job.first_step = job.count = 0;
    if (round->start == QOG_TABU_GIVEN) {
        char *state;
        QOG_TRY(qog_cuda_upload(tabu->space, round->state, (size_t)job.matrix.bits, &state));
        job.round.state = (const uint8_t *)state;
    }
    unsigned threads = (unsigned)std::min<int64_t>(job.stride, QOG_TABU_MAX_THREADS);
    own_of(tabu).begin<<<(unsigned)tabu->count, threads>>>(job);
    return qog_cuda_finish("starting tabu chains");
}

static qog_status step(qog_tabu *tabu, int count) {
    own_chains &own = own_of(tabu);
    own.job.first_step += own.job.count;
    own.job.count = count;
    own.step<<<(unsigned)tabu->count, own.threads, own.shared_bytes>>>(own.job);
    return qog_cuda_finish("running tabu chains");
}

static qog_status try_threads(void *context, int threads) {
    auto *tabu = static_cast<qog_tabu *>(context);
    own_of(tabu).threads = threads;
    return step(tabu, (int)std::clamp<int64_t>(200000 / tabu->space->matrix.bits, 2, 100));
}

/* The trials run on chains whose bits and fields are all zero, which takes no time to set up. */
static qog_status choose_threads(qog_tabu *tabu) {
    const qog_tabu_job &job = own_of(tabu).job;
    QOG_CUDA_TRY(cudaMemset(job.fields, 0, (size_t)tabu->count * qog_tabu_chain_bytes(&job)),
                 "clearing the chains");
    int shapes[QOG_MOST_SHAPES], count = 0;
    for (int threads = QOG_WARP; threads <= QOG_TABU_MAX_THREADS; threads *= 2) {
        bool idle = threads > QOG_WARP && 2 * threads >= job.matrix.bits;
        bool swamped = threads < QOG_TABU_MAX_THREADS && threads * 128 < job.matrix.bits;
        if (!idle && !swamped)
            shapes[count++] = threads;
    }
    qog_shape_choice choice = {
        "tabu", {job.matrix.bits, tabu->count, 1 << job.kind}, shapes, count, try_threads, tabu};
    int threads;
    QOG_TRY(qog_shape_pick(tabu->space, &choice, &threads));
    own_of(tabu).threads = threads;
    return QOG_OK;
}

static qog_status create(qog_tabu *tabu) {
    tabu->own = calloc(1, sizeof(own_chains));
    if (!tabu->own)
        return QOG_NO_MEMORY();
    own_chains &own = own_of(tabu);
    const auto &device = qog_cuda_space_of(tabu->space);
    own.job = qog_tabu_plan(tabu);
    QOG_TRY(prepare_kernels(device, own));
    if (tabu->count == 0)
        QOG_TRY(suggest(device, own.job, &tabu->count));
    void *memory;
    QOG_CUDA_TRY(cudaMalloc(&memory, (size_t)tabu->count * qog_tabu_chain_bytes(&own.job)),
                 "making room for the chains");
    qog_tabu_lay_out(&own.job, tabu->count, memory);
    return choose_threads(tabu);
}

static void destroy(qog_tabu *tabu) {
    if (tabu->own)
        cudaFree(own_of(tabu).job.fields);
    free(tabu->own);
    tabu->own = nullptr;
}

static qog_status read_energies(qog_tabu *tabu, double *energies) {
    return qog_cuda_check(cudaMemcpy(energies, own_of(tabu).job.best_energies,
                                     (size_t)tabu->count * sizeof *energies,
                                     cudaMemcpyDeviceToHost),
                          "returning energies");
}

static qog_status read_state(qog_tabu *tabu, int64_t chain, uint8_t *state) {
    const qog_tabu_job &job = own_of(tabu).job;
    return qog_cuda_check(cudaMemcpy(state, job.best_states + chain * job.stride,
                                     (size_t)job.matrix.bits, cudaMemcpyDeviceToHost),
                          "returning a state");
}

const qog_tabu_ops qog_cuda_tabu = {create, destroy, begin, step, read_energies, read_state};
