/* The GPU's colour sweeper: its packs' memory, and the shape of its launches. */
#include "cuda_pack_kernels.cuh"
#include "cuda_visit_plan.cuh"
#include "shapes.h"

#include <algorithm>
#include <stdlib.h>

namespace {

struct kernels {
    void (*resident)(qog_pack_job);
    void (*colour)(qog_pack_job, int, int);
    void (*measure)(qog_pack_job, int, int);
};

template <typename Link, typename Field>
constexpr kernels kernels_for = {qog_pack_resident_kernel<Link, Field>,
                                 qog_pack_colour_kernel<Link, Field>,
                                 qog_pack_measure_kernel<Link, Field>};

/* By qog_link_type. */
const kernels all_kernels[] = {kernels_for<qog_short_link, int32_t>,
                               kernels_for<qog_long_link, int32_t>,
                               kernels_for<qog_wide_link, long long>};

struct own_packs {
    qog_planned planned;
    qog_pack_job job;
    int64_t packs;
    int multiprocessors;
    int warps;     /* of a block that holds a pack, or 0 to spread each colour over the device */
    char *memory;  /* the packs' one allocation */
    void *staging; /* on the host: room for a state, a number a slot, or a batch of sweeps */
};

} // namespace

static own_packs &own_of(const qog_replicas *replicas) {
    return *static_cast<own_packs *>(replicas->own);
}

/* A pack or two for each multiprocessor. Where that would make a sweep slow, a few packs share the
 * whole device instead: long anneals matter more than many. */
static qog_status suggest(qog_replicas *replicas) {
    constexpr int64_t FEW_BITS = 4096, MANY_BITS = 32768, SPREAD_WORDS = 1 << 20;
    int64_t bits = replicas->space->matrix.bits;
    int64_t packs = qog_cuda_space_of(replicas->space).multiprocessors;
    packs = bits <= FEW_BITS ? 2 * packs : bits <= MANY_BITS ? packs : SPREAD_WORDS / bits;
    packs *= std::min(replicas->slices, 2); /* only half of a ring is swept at a time */
    replicas->count = std::max<int64_t>(packs / replicas->slices, 1) * replicas->slices * QOG_PACK;
    return QOG_OK;
}

/* Enough blocks to fill the device, unless there are too few `threads`' worth of work in a pack. */
static dim3 spread(const own_packs &own, const qog_pack_job &job, int64_t threads) {
    int64_t packs = job.parity < 0 ? own.packs : own.packs / 2;
    int64_t each = std::min<int64_t>(qog_cuda_blocks(threads, QOG_PACK_THREADS),
                                     qog_cuda_blocks(8 * own.multiprocessors, (int)packs));
    return {(unsigned)packs, (unsigned)each};
}

static void launch_sweeps(const own_packs &own, const qog_pack_job &job) {
    const kernels &kernel = all_kernels[own.planned.type];
    unsigned packs = spread(own, job, 1).x;
    if (own.warps > 0) {
        kernel.resident<<<packs, own.warps * QOG_WARP, (size_t)job.stride * sizeof(uint16_t)>>>(
            job);
        return;
    }
    const int32_t *start = own.planned.colouring.colour_start;
    for (int colour = 0; colour < job.plan.colours; colour++, start++)
        kernel.colour<<<spread(own, job, (int64_t)(start[1] - start[0]) * QOG_WARP),
                        QOG_PACK_THREADS>>>(job, start[0], start[1]);
    qog_pack_keep_kernel<<<spread(own, job, job.stride / 8), QOG_PACK_THREADS>>>(job);
    qog_pack_note_kernel<<<packs, QOG_PACK>>>(job, false);
}

static qog_status sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    const own_packs &own = own_of(replicas);
    auto *scaled = static_cast<qog_sweep *>(own.staging);
    for (int k = 0; k < count; k++) {
        scaled[k] = sweeps[k];
        scaled[k].temperature /= own.planned.colouring.unit;
    }
    char *there;
    QOG_TRY(qog_cuda_upload(replicas->space, scaled, (size_t)count * sizeof *scaled, &there));
    qog_pack_job job = own.job;
    job.count = own.warps > 0 && job.slices == 1 ? count : 1;
    for (int k = 0; k < count; k += job.count) {
        job.sweeps = (const qog_sweep *)there + k;
        for (int parity = 0; parity < std::min(job.slices, 2); parity++) {
            job.parity = job.slices > 1 ? parity : -1;
            launch_sweeps(own, job);
        }
    }
    return qog_cuda_finish("annealing");
}

/* A sweep takes as long from any state and at any temperature. A flip costs about as much as 30
 * couplings, and the trial lasts about a millisecond, or one sweep if that is longer. */
static qog_status try_shape(void *context, int warps) {
    constexpr int MOST_SWEEPS = 16;
    constexpr double FLIP_COUPLINGS = 30, TRIAL_COUPLINGS = 2e8;
    auto *replicas = static_cast<qog_replicas *>(context);
    own_packs &own = own_of(replicas);
    const qog_colouring &colouring = own.planned.colouring;
    double work = (colouring.row_start[colouring.bits] + FLIP_COUPLINGS * colouring.bits) *
                  (double)std::max<int64_t>(own.packs, own.multiprocessors);
    const qog_sweep sweeps[MOST_SWEEPS] = {};
    own.warps = warps;
    return sweep(replicas, sweeps, (int)std::clamp<double>(TRIAL_COUPLINGS / work, 1, MOST_SWEEPS));
}

static qog_status choose_shape(qog_replicas *replicas) {
    own_packs &own = own_of(replicas);
    size_t room;
    QOG_TRY(qog_cuda_allow_shared(replicas->space, all_kernels[own.planned.type].resident, &room));
    if ((size_t)own.job.stride * sizeof(uint16_t) > room)
        return QOG_OK;
    const int shapes[] = {0, 2, 4, 8, QOG_PACK_MAX_WARPS};
    const qog_colouring &colouring = own.planned.colouring;
    qog_shape_choice choice = {"colours",
                               {colouring.bits,
                                colouring.colour_start[colouring.colours] / colouring.colours,
                                own.packs, 2 * own.planned.type + (replicas->slices > 1)},
                               shapes,
                               (int)QOG_COUNT(shapes),
                               try_shape,
                               replicas};
    return qog_shape_pick(replicas->space, &choice, &own.warps);
}

static qog_status temper(qog_replicas *replicas, const float *factors) {
    const own_packs &own = own_of(replicas);
    auto *slots = static_cast<float *>(own.staging);
    std::fill_n(slots, own.packs * QOG_PACK, 1.0F);
    for (int64_t r = 0; factors && r < replicas->count; r++)
        slots[qog_pack_slot(replicas, r)] = factors[r];
    return qog_cuda_check(cudaMemcpy(own.job.factors, slots,
                                     (size_t)own.packs * QOG_PACK * sizeof *slots,
                                     cudaMemcpyHostToDevice),
                          "receiving temperatures");
}

static qog_status create(qog_replicas *replicas) {
    const char *doing = "making room for the replicas";
    replicas->own = calloc(1, sizeof(own_packs));
    if (!replicas->own)
        return QOG_NO_MEMORY();
    own_packs &own = own_of(replicas);
    qog_pack_job &job = own.job;
    QOG_TRY(qog_planned_create(replicas->space->matrix, &own.planned));
    own.packs = qog_pack_count(replicas);
    own.multiprocessors = qog_cuda_space_of(replicas->space).multiprocessors;
    job.plan = own.planned.plan;
    job.stride = (job.plan.bits + 7) / 8 * 8;
    job.slices = replicas->slices;
    job.parity = -1;

    size_t slots = (size_t)own.packs * QOG_PACK, words = (size_t)(own.packs * job.stride);
    size_t bytes = 2 * words * sizeof(uint16_t) + slots * (2 * sizeof(long long) + sizeof(float));
    QOG_CUDA_TRY(cudaMalloc(&own.memory, bytes), doing);
    QOG_CUDA_TRY(cudaMemset(own.memory, 0, bytes), doing);
    job.states = (uint16_t *)own.memory;
    job.best_states = job.states + words;
    job.energies = (long long *)(job.best_states + words);
    job.best_energies = job.energies + slots;
    job.factors = (float *)(job.best_energies + slots);
    own.staging = malloc(std::max({slots * sizeof(long long), (size_t)job.stride * sizeof(uint16_t),
                                   QOG_SWEEP_BATCH * sizeof(qog_sweep)}));
    if (!own.staging)
        return QOG_NO_MEMORY();
    QOG_TRY(temper(replicas, nullptr));
    return choose_shape(replicas);
}

static void destroy(qog_replicas *replicas) {
    if (!replicas->own)
        return;
    qog_planned_free(&own_of(replicas).planned);
    cudaFree(own_of(replicas).memory);
    free(own_of(replicas).staging);
    free(replicas->own);
    replicas->own = nullptr;
}

static qog_status restart(qog_replicas *replicas, const qog_restart *restart) {
    const own_packs &own = own_of(replicas);
    const qog_pack_job &job = own.job;
    qog_restart there;
    QOG_TRY(qog_cuda_upload_restart(replicas, restart, &there));
    int visits = own.planned.colouring.colour_start[job.plan.colours];
    auto measure = all_kernels[own.planned.type].measure;
    qog_pack_restart_kernel<<<spread(own, job, job.plan.bits), QOG_PACK_THREADS>>>(job, there,
                                                                                   replicas->count);
    measure<<<spread(own, job, (int64_t)visits * QOG_WARP), QOG_PACK_THREADS>>>(job, 0, visits);
    qog_pack_note_kernel<<<(unsigned)own.packs, QOG_PACK>>>(job, true);
    return qog_cuda_finish("restarting the replicas");
}

static qog_status copy(qog_replicas *replicas, const int32_t *sources) {
    const own_packs &own = own_of(replicas);
    auto *slots = static_cast<int32_t *>(own.staging);
    for (int32_t slot = 0; slot < own.packs * QOG_PACK; slot++)
        slots[slot] = slot;
    for (int64_t r = 0; r < replicas->count; r++)
        slots[qog_pack_slot(replicas, r)] = (int32_t)qog_pack_slot(replicas, sources[r]);
    char *there;
    QOG_TRY(qog_cuda_upload(replicas->space, slots, (size_t)own.packs * QOG_PACK * sizeof *slots,
                            &there));
    qog_pack_copy_kernel<<<spread(own, own.job, own.job.plan.bits), QOG_PACK_THREADS>>>(
        own.job, (const int32_t *)there);
    return qog_cuda_finish("copying replicas");
}

static qog_status read_energies(qog_replicas *replicas, bool best, double *energies) {
    const own_packs &own = own_of(replicas);
    auto *slots = static_cast<long long *>(own.staging);
    QOG_CUDA_TRY(cudaMemcpy(slots, best ? own.job.best_energies : own.job.energies,
                            (size_t)own.packs * QOG_PACK * sizeof *slots, cudaMemcpyDeviceToHost),
                 "returning energies");
    for (int64_t r = 0; r < replicas->count; r++)
        energies[r] = (double)slots[qog_pack_slot(replicas, r)] * own.planned.colouring.unit;
    return QOG_OK;
}

static qog_status read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state) {
    const own_packs &own = own_of(replicas);
    const qog_pack_job &job = own.job;
    auto *words = static_cast<uint16_t *>(own.staging);
    int64_t slot = qog_pack_slot(replicas, replica);
    QOG_CUDA_TRY(cudaMemcpy(words,
                            (best ? job.best_states : job.states) + slot / QOG_PACK * job.stride,
                            (size_t)job.plan.bits * sizeof *words, cudaMemcpyDeviceToHost),
                 "returning a state");
    for (int32_t place = 0; place < job.plan.bits; place++)
        state[own.planned.colouring.bit[place]] = words[place] >> slot % QOG_PACK & 1;
    return QOG_OK;
}

const qog_sweeper qog_cuda_colour_sweeper = {suggest, create, destroy,       restart,   sweep,
                                             temper,  copy,   read_energies, read_state};
