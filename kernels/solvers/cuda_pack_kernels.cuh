/* The colour sweeper's kernels. A pack is swept either by one block, which keeps it in shared
 * memory for many sweeps, or by many blocks in a launch for each colour. Both make the same flips.
 */
#ifndef QOG_SOLVERS_CUDA_PACK_KERNELS_CUH
#define QOG_SOLVERS_CUDA_PACK_KERNELS_CUH

#include "cuda_visit.cuh"

constexpr int QOG_PACK_MAX_WARPS = 16, QOG_PACK_THREADS = 128;

/* All pointers are the device's. blockIdx.x counts packs, and blockIdx.y divides a pack's work. */
struct qog_pack_job {
    qog_visit_plan plan;
    int64_t stride; /* of a pack's state, in words: a multiple of 8 */
    uint16_t *states, *best_states;
    long long *energies, *best_energies; /* these and the factors go by slot */
    float *factors;
    int slices;
    int parity;              /* of the slices that a launch takes, or -1 for all */
    const qog_sweep *sweeps; /* with temperatures in the colouring's units */
    int count;
};

QOG_INLINE int64_t find_pack(const qog_pack_job &job) {
    return job.parity < 0 ? blockIdx.x : 2 * blockIdx.x + job.parity;
}

template <typename Field>
QOG_INLINE qog_pack_pass<Field> join_pack(const qog_pack_job &job, uint16_t *state) {
    unsigned pack = (unsigned)find_pack(job), slices = (unsigned)job.slices;
    qog_pack_pass<Field> pass = {};
    pass.state = state;
    pass.first_ring = pack / slices * QOG_PACK;
    pass.slice = pack % slices;
    if (slices > 1) {
        pass.before = job.states + qog_ring_step(pack, job.slices, -1) * job.stride;
        pass.after = job.states + qog_ring_step(pack, job.slices, 1) * job.stride;
    }
    return pass;
}

template <typename Field>
QOG_INLINE void begin_sweep(const qog_pack_job &job, qog_sweep sweep, qog_pack_pass<Field> &pass) {
    const float *factors = job.factors + find_pack(job) * QOG_PACK;
    pass.key = sweep.key;
    pass.bond = sweep.bond;
#pragma unroll
    for (int lane = 0; lane < QOG_PACK; lane++) {
        pass.heat[lane] = (float)sweep.temperature * factors[lane];
        pass.change[lane] = 0;
    }
}

/* Copies the lanes in `lanes`, eight words at a time. */
QOG_INLINE void copy_lanes(uint16_t *to, const uint16_t *from, int64_t words, unsigned lanes) {
    unsigned mask = lanes * 0x10001U;
    for (int64_t k = blockIdx.y * blockDim.x + threadIdx.x; k < words / 8;
         k += gridDim.y * blockDim.x) {
        uint4 fresh = reinterpret_cast<const uint4 *>(from)[k];
        uint4 old = lanes == 0xffff ? fresh : reinterpret_cast<uint4 *>(to)[k];
        reinterpret_cast<uint4 *>(to)[k] = {
            (old.x & ~mask) | (fresh.x & mask), (old.y & ~mask) | (fresh.y & mask),
            (old.z & ~mask) | (fresh.z & mask), (old.w & ~mask) | (fresh.w & mask)};
    }
}

/* A block for each pack, with room for its state. Each warp keeps lane t % 16's energies in thread
 * t. */
template <typename Link, typename Field>
static __global__ void __launch_bounds__(QOG_PACK_MAX_WARPS *QOG_WARP, 1)
    qog_pack_resident_kernel(qog_pack_job job) {
    extern __shared__ uint4 resident[];
    __shared__ float allowances[QOG_PACK_MAX_WARPS][QOG_VISIT_WORDS];
    __shared__ Field changes[QOG_PACK_MAX_WARPS][QOG_PACK];
    int warp = (int)threadIdx.x / QOG_WARP, warps = (int)blockDim.x / QOG_WARP;
    int64_t pack = find_pack(job), slot = pack * QOG_PACK + threadIdx.x % QOG_PACK;
    auto pass = join_pack<Field>(job, reinterpret_cast<uint16_t *>(resident));
    Field energy = (Field)job.energies[slot], best = (Field)job.best_energies[slot];
    copy_lanes(pass.state, job.states + pack * job.stride, job.stride, 0xffff);
    for (int k = 0; k < job.count; k++) {
        begin_sweep(job, job.sweeps[k], pass);
        for (int colour = 0, first = 0; colour < job.plan.colours; colour++) {
            int end = job.plan.colour_start[colour + 1];
            __syncthreads();
            for (int v = first + warp; v < end; v += warps)
                qog_visit_make<Link>(job.plan, job.plan.visits[v], pass, allowances[warp]);
            first = end;
        }
        Field change = qog_pack_sum(pass.change);
        if (threadIdx.x % 2 == 0)
            changes[warp][threadIdx.x % QOG_WARP / 2] = change;
        __syncthreads();
        for (int other = 0; other < warps; other++)
            energy += changes[other][threadIdx.x % QOG_PACK];
        unsigned better = __ballot_sync(QOG_ALL_LANES, energy < best) & 0xffff;
        best = energy < best ? energy : best;
        if (better)
            copy_lanes(job.best_states + pack * job.stride, pass.state, job.stride, better);
    }
    copy_lanes(job.states + pack * job.stride, pass.state, job.stride, 0xffff);
    if (threadIdx.x < QOG_PACK) {
        job.energies[slot] = energy;
        job.best_energies[slot] = best;
    }
}

template <typename Field>
QOG_INLINE void add_energies(const qog_pack_job &job, Field (&changes)[QOG_PACK]) {
    long long change = qog_pack_sum(changes);
    long long *energy = job.energies + find_pack(job) * QOG_PACK + threadIdx.x % QOG_WARP / 2;
    if (threadIdx.x % 2 == 0 && change != 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(energy), (unsigned long long)change);
}

/* One colour of one sweep. */
template <typename Link, typename Field>
static __global__ void __launch_bounds__(QOG_PACK_THREADS)
    qog_pack_colour_kernel(qog_pack_job job, int first, int end) {
    constexpr int WARPS = QOG_PACK_THREADS / QOG_WARP;
    __shared__ float allowances[WARPS][QOG_VISIT_WORDS];
    int warp = (int)threadIdx.x / QOG_WARP;
    auto pass = join_pack<Field>(job, job.states + find_pack(job) * job.stride);
    begin_sweep(job, *job.sweeps, pass);
    for (int v = first + (int)blockIdx.y * WARPS + warp; v < end; v += (int)gridDim.y * WARPS)
        qog_visit_make<Link>(job.plan, job.plan.visits[v], pass, allowances[warp]);
    add_energies(job, pass.change);
}

/* Adds twice its energy to each lane's. */
template <typename Link, typename Field>
static __global__ void __launch_bounds__(QOG_PACK_THREADS)
    qog_pack_measure_kernel(qog_pack_job job, int first, int end) {
    constexpr int WARPS = QOG_PACK_THREADS / QOG_WARP;
    const uint16_t *state = job.states + find_pack(job) * job.stride;
    Field twice[QOG_PACK] = {}, field[QOG_PACK];
    for (int v = first + (int)(blockIdx.y * WARPS + threadIdx.x / QOG_WARP); v < end;
         v += (int)gridDim.y * WARPS) {
        int place = qog_visit_pull<Link>(job.plan, job.plan.visits[v], state, field);
        unsigned word = place < 0 ? 0 : state[place];
        Field h = word ? static_cast<const Field *>(job.plan.h)[place] : 0;
#pragma unroll
        for (int lane = 0; lane < QOG_PACK; lane++)
            twice[lane] += word >> lane & 1 ? h + field[lane] : 0;
    }
    add_energies(job, twice);
}

/* Keeps the states that are the best so far. Their energies follow in a launch of their own. */
static __global__ void qog_pack_keep_kernel(qog_pack_job job) {
    int64_t pack = find_pack(job), slot = pack * QOG_PACK + threadIdx.x % QOG_PACK;
    unsigned better =
        __ballot_sync(QOG_ALL_LANES, job.energies[slot] < job.best_energies[slot]) & 0xffff;
    if (better)
        copy_lanes(job.best_states + pack * job.stride, job.states + pack * job.stride, job.stride,
                   better);
}

/* A thread for each lane. After a restart, the energies stand doubled. */
static __global__ void qog_pack_note_kernel(qog_pack_job job, bool restarted) {
    int64_t slot = find_pack(job) * QOG_PACK + threadIdx.x;
    if (restarted)
        job.energies[slot] /= 2;
    if (restarted || job.energies[slot] < job.best_energies[slot])
        job.best_energies[slot] = job.energies[slot];
}

/* A spare lane restarts as replica 0 does. */
static __global__ void qog_pack_restart_kernel(qog_pack_job job, qog_restart restart,
                                               int64_t count) {
    int64_t pack = find_pack(job), first = QOG_PACK_REPLICA(job.slices, pack, 0);
    for (int64_t place = blockIdx.y * blockDim.x + threadIdx.x; place < job.plan.bits;
         place += gridDim.y * blockDim.x) {
        unsigned word = 0;
        for (int64_t lane = 0, replica = first; lane < QOG_PACK; lane++, replica += job.slices)
            word |= (unsigned)QOG_RESTART_SETS(restart, job.plan.bit[place],
                                               replica < count ? replica : 0)
                    << lane;
        job.states[pack * job.stride + place] = job.best_states[pack * job.stride + place] =
            (uint16_t)word;
    }
    if (blockIdx.y == 0 && threadIdx.x < QOG_PACK)
        job.energies[pack * QOG_PACK + threadIdx.x] = 0;
}

/* `sources` goes by slot. A word may be read while it is rewritten, but a source's bit in it stays.
 */
static __global__ void qog_pack_copy_kernel(qog_pack_job job, const int32_t *sources) {
    int64_t pack = find_pack(job);
    sources += pack * QOG_PACK;
    for (int64_t place = blockIdx.y * blockDim.x + threadIdx.x; place < job.plan.bits;
         place += gridDim.y * blockDim.x) {
        unsigned word = 0;
#pragma unroll
        for (int lane = 0; lane < QOG_PACK; lane++)
            word |= (job.states[sources[lane] / QOG_PACK * job.stride + place] >>
                         sources[lane] % QOG_PACK &
                     1U)
                    << lane;
        job.states[pack * job.stride + place] = (uint16_t)word;
    }
    if (blockIdx.y == 0 && threadIdx.x < QOG_PACK)
        job.energies[pack * QOG_PACK + threadIdx.x] = job.energies[sources[threadIdx.x]];
}

#endif
