/* The sweep of one panel: a block for each 8 replicas, with two warps for each.
 *
 * It is given the panel's fields as they stand before its first bit. One warp of a pair visits a
 * run of bits. Meanwhile the other draws the next run's thresholds, and for 16 of its rows, works
 * out what the panel's earlier flips have done to the fields of all 8 replicas. */
#include "cuda_dense_visit.cuh"

constexpr int RUN_CHUNKS = QOG_RUN / QOG_CHUNK;
constexpr int CHANGES_PITCH = QOG_PANEL_MOST_BITS + QOG_CHUNK; /* padded against bank conflicts */

namespace {

template <qog_dtype D, typename Field> struct exchange {
    using Pulled = std::conditional_t<D == QOG_I8, int32_t, Field>;
    alignas(16) int8_t changes[QOG_CHAIN_REPLICAS][CHANGES_PITCH];
    alignas(16) int8_t couplings[D == QOG_I8 ? QOG_RUN : 1][QOG_RUN]; /* within the run */
    Pulled pulled[QOG_CHAIN_REPLICAS][QOG_RUN + 4];
    Field fields[QOG_CHAIN_REPLICAS][QOG_RUN];
    typename qog_run_visit<Field>::Real thresholds[QOG_CHAIN_REPLICAS][QOG_RUN];
    int8_t signs[QOG_CHAIN_REPLICAS][QOG_RUN];
};

/* Here and below, `offset` is a run's place in the panel. */
template <qog_dtype D, typename Field> struct helper {
    static constexpr int BYTES = QOG_CELL_BYTES<D>;
    static constexpr int BATCH = BYTES == 1 ? 6 : 8 / BYTES; /* of chunks that load together */
    static constexpr bool HOLDS_LAST = BYTES <= 2;

    const qog_panel_job &job;
    exchange<D, Field> &room;
    int pair;
    qog_run_visit<Field> visit;
    qog_band<D> band;
    qog_sums<D> sums;
    qog_strips<D> last[HOLDS_LAST ? RUN_CHUNKS : 1], within[D == QOG_I8 ? RUN_CHUNKS : 1];

    __device__ __forceinline__ void load(qog_strips<D> &strips, int column) const {
        strips.load(job.dense.matrix, band, job.swept.first + column);
    }

    __device__ __forceinline__ void add(const qog_strips<D> &strips, int column) {
        sums.add(strips, qog_elements_load(room.changes[0], CHANGES_PITCH, column));
    }

    __device__ __forceinline__ void pull(int from, int to) {
#pragma unroll 1
        for (int column = from; column < to; column += BATCH * QOG_CHUNK) {
            qog_strips<D> strips[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                if (column + k * QOG_CHUNK < to)
                    load(strips[k], column + k * QOG_CHUNK);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                if (column + k * QOG_CHUNK < to)
                    add(strips[k], column + k * QOG_CHUNK);
            }
        }
    }

    /* All that can be done while the run before is being visited. */
    __device__ __forceinline__ void prepare(const qog_visitor &who, int offset) {
        int first = job.swept.first + offset;
        qog_run_bits bits;
        bits.load(who, job.dense.states + (size_t)who.replica * job.dense.pitch, first);
        const Field *outer = static_cast<Field *>(job.outer) + (size_t)who.replica * job.width;
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++)
            visit.field[group] = outer[offset + qog_run_bit(group)];
        band.find(job.dense.matrix, first, first + 16 * pair);
#pragma unroll
        for (int k = 0; k < RUN_CHUNKS; k++) {
            if constexpr (D == QOG_I8)
                load(within[k], offset + k * QOG_CHUNK);
            if constexpr (HOLDS_LAST)
                load(last[k], max(offset - QOG_RUN, 0) + k * QOG_CHUNK);
        }
        sums = {};
        pull(0, offset - QOG_RUN);
        /* The run's own columns add nothing yet, but they bring its couplings into the cache. */
        if constexpr (D != QOG_I8)
            pull(offset, offset + QOG_RUN);
        visit.draw(job.dense, who, job.sweep, first, bits);
    }

    __device__ __forceinline__ void hand_over(int offset) {
        int lane = (int)threadIdx.x % QOG_WARP, before = max(offset - QOG_RUN, 0);
        if constexpr (HOLDS_LAST) {
#pragma unroll
            for (int k = 0; k < RUN_CHUNKS; k++)
                add(last[k], before + k * QOG_CHUNK);
        } else {
            pull(before, offset);
        }
#pragma unroll
        for (int k = 0; k < (D == QOG_I8 ? 2 * RUN_CHUNKS : 0); k++) {
            const uint32_t *words = within[k / 2].words[k % 2];
            int8_t *row = room.couplings[16 * pair + k % 2 * 8 + lane / 4] + k / 2 * QOG_CHUNK;
            reinterpret_cast<uint4 *>(row)[lane % 4] = {words[0], words[1], words[2], words[3]};
        }
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            room.fields[pair][qog_run_bit(group)] = visit.field[group];
            room.thresholds[pair][qog_run_bit(group)] = visit.threshold[group];
            room.signs[pair][qog_run_bit(group)] = (int8_t)visit.sign[group];
        }
        using Pulled = typename exchange<D, Field>::Pulled;
        sums.template each<Pulled>(16 * pair, 0, [&](int row, int replica, Pulled sum) {
            room.pulled[replica][row] = sum;
        });
    }
};

} // namespace

/* Returns what the lane's flips cost. */
template <qog_dtype D, typename Field>
QOG_INLINE double visit_run(const qog_panel_job &job, exchange<D, Field> &room, int pair,
                            int offset) {
    qog_run_visit<Field> visit;
#pragma unroll
    for (int group = 0; group < QOG_RUN_GROUPS; group++) {
        int bit = qog_run_bit(group);
        visit.field[group] = room.fields[pair][bit] + room.pulled[pair][bit];
        visit.threshold[group] = room.thresholds[pair][bit];
        visit.sign[group] = room.signs[pair][bit];
    }
    double spent;
    if constexpr (D == QOG_I8)
        spent = visit.flip(
            [&](int row, int group) { return (Field)room.couplings[row][qog_run_bit(group)]; });
    else
        spent = visit.template flip_in_place<D>(job.dense.matrix, job.swept.first + offset);
#pragma unroll
    for (int group = 0; group < QOG_RUN_GROUPS; group++)
        room.changes[pair][offset + qog_run_bit(group)] = (int8_t)visit.sign[group];
    return spent;
}

/* By the replica's visiting warp, once the panel is swept. A change is 0, 1 or -1, so its lowest
 * bit tells whether the bit flipped. */
QOG_INLINE void record_panel(const qog_panel_job &job, int replica, const int8_t *changes,
                             double spent, double energy, double best) {
    const qog_dense &dense = job.dense;
    int lane = (int)threadIdx.x % QOG_WARP, flips = 0;
    int8_t *state = dense.states + (size_t)replica * dense.pitch;
    for (int k = lane; k < job.swept.count / (int)sizeof(uint4); k += QOG_WARP) {
        uint4 change = reinterpret_cast<const uint4 *>(changes)[k];
        uint4 *there = reinterpret_cast<uint4 *>(state + job.swept.first) + k, bits = *there;
        auto apply = [&](uint32_t word, uint32_t changed) {
            flips += __popc(changed & 0x01010101U);
            return word ^ (changed & 0x01010101U);
        };
        *there = {apply(bits.x, change.x), apply(bits.y, change.y), apply(bits.z, change.z),
                  apply(bits.w, change.w)};
    }
    energy += qog_warp_add(spent);
    flips = qog_warp_add(flips);
    if (job.next.first == 0 && (dense.restarting || energy < best)) {
        best = energy;
        __syncwarp();
        qog_bytes_copy(dense.best_states + (size_t)replica * dense.pitch, state, dense.pitch, lane,
                       QOG_WARP);
    }
    if (lane == 0) {
        dense.energies[replica] = energy;
        dense.best_energies[replica] = best;
        atomicAdd(dense.flips, (unsigned long long)flips);
    }
}

/* A pair with no replica of its own helps with the last, and visits nothing. */
template <qog_dtype D, typename Field>
static __global__ void __launch_bounds__(QOG_CHAIN_THREADS, 1)
    sweep_panel(const __grid_constant__ qog_panel_job job) {
    __shared__ exchange<D, Field> room;
    const qog_dense &dense = job.dense;
    int warp = __shfl_sync(QOG_ALL_LANES, (int)threadIdx.x / QOG_WARP, 0);
    int pair = warp % QOG_CHAIN_REPLICAS, place = (int)blockIdx.x * QOG_CHAIN_REPLICAS + pair;
    bool helps = warp < QOG_CHAIN_REPLICAS, visits = !helps && place < dense.active();
    for (int k = (int)threadIdx.x; k < (int)sizeof room.changes / 16; k += QOG_CHAIN_THREADS)
        reinterpret_cast<uint4 *>(room.changes)[k] = {};
    qog_visitor who(dense, dense.replica(min(place, dense.active() - 1)));
    helper<D, Field> own = {job, room, pair};
    __syncthreads();
    qog_relay_wait();

    double spent = 0, energy = dense.energies[who.replica], best = dense.best_energies[who.replica];
#pragma unroll 1
    for (int offset = -QOG_RUN;; offset += QOG_RUN) {
        bool more = offset + QOG_RUN < job.swept.count;
        if (helps && more)
            own.prepare(who, offset + QOG_RUN);
        else if (visits && offset >= 0)
            spent += visit_run(job, room, pair, offset);
        __syncthreads();
        if (!more)
            break;
        if (helps)
            own.hand_over(offset + QOG_RUN);
        __syncthreads();
    }
    if (visits)
        record_panel(job, who.replica, room.changes[pair], spent, energy, best);
}

qog_status qog_chain_prepare(const qog_replicas *replicas, qog_relay<qog_panel_job> *chain) {
    return chain->prepare(qog_with_types(replicas, [](auto dtype, auto field) {
        return &sweep_panel<decltype(dtype)::value, decltype(field)>;
    }));
}
