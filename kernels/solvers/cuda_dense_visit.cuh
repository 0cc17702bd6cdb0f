/* A warp's visit to a run of 128 bits of one replica: the serial part of a dense sweep.
 *
 * The lanes weigh 32 bits at once, and vote. The first bit that wants to flip does, the later bits
 * of the run add its couplings to their fields, and the rest of the 32 vote again. */
#ifndef QOG_SOLVERS_CUDA_DENSE_VISIT_CUH
#define QOG_SOLVERS_CUDA_DENSE_VISIT_CUH

#include "cuda_dense.cuh"
#include "metropolis.h"

constexpr int QOG_RUN = 128, QOG_RUN_GROUPS = QOG_RUN / QOG_WARP;

/* The lane's bit in a run's group. The last lane has the first, since the highest vote is the
 * quickest to find. */
QOG_INLINE int qog_run_bit(int group) {
    return group * QOG_WARP + QOG_WARP - 1 - (int)threadIdx.x % QOG_WARP;
}

/* What stays the same for a replica throughout a launch. */
struct qog_visitor {
    int replica;
    float factor;
    const int8_t *before, *after; /* the neighbouring slices, or NULL */

    __device__ __forceinline__ qog_visitor(const qog_dense &dense, int own)
        : replica(own), factor(dense.factors[own]), before(nullptr), after(nullptr) {
        if (dense.active() < dense.count) {
            before = dense.states + qog_ring_step(own, dense.slices, -1) * dense.pitch;
            after = dense.states + qog_ring_step(own, dense.slices, 1) * dense.pitch;
        }
    }
};

/* A lane's bits in a run, and those of the neighbouring slices. */
struct qog_run_bits {
    int own[QOG_RUN_GROUPS], before[QOG_RUN_GROUPS], after[QOG_RUN_GROUPS];

    __device__ __forceinline__ void load(const qog_visitor &who, const int8_t *state, int first) {
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            int bit = first + qog_run_bit(group);
            own[group] = state[bit];
            before[group] = who.before ? who.before[bit] : 0;
            after[group] = who.before ? who.after[bit] : 1; /* bonds that cancel */
        }
    }
};

template <typename Field> struct qog_run_visit {
    using Real = std::conditional_t<std::is_same_v<Field, double>, double, float>;
    Field field[QOG_RUN_GROUPS];
    Real threshold[QOG_RUN_GROUPS];
    int sign[QOG_RUN_GROUPS]; /* what a flip adds to the bit; after `flip`, 0 if there was none */

    __device__ __forceinline__ void draw(const qog_dense &dense, const qog_visitor &who,
                                         qog_sweep sweep, int first, const qog_run_bits &bits) {
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            int bit = first + qog_run_bit(group);
            float bonds =
                qog_bond_cost(sweep.bond, bits.own[group], bits.before[group], bits.after[group]);
            Real drawn = QOG_THRESHOLD(Real, sweep, who.factor, bit, who.replica, bonds);
            threshold[group] = bit < (int)dense.matrix.bits ? drawn : -INFINITY;
            sign[group] = 1 - 2 * bits.own[group];
        }
        if (!dense.restarting)
            return;
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            int bit = first + qog_run_bit(group);
            bool sets =
                bit < dense.matrix.bits && QOG_RESTART_SETS(dense.restart, bit, who.replica);
            threshold[group] = sets ? INFINITY : -INFINITY;
        }
    }

    /* coupling(row, group) joins bit `row` of the run to the lane's bit in that group. Returns what
     * the lane's flips cost. */
    template <typename Coupling> __device__ __forceinline__ double flip(Coupling coupling) {
        int lane = (int)threadIdx.x % QOG_WARP;
        double spent = 0;
#pragma unroll
        for (int group = 0; group < QOG_RUN_GROUPS; group++) {
            Field cost = sign[group] * field[group];
            unsigned set = __ballot_sync(QOG_ALL_LANES, sign[group] < 0);
            unsigned wanting = __ballot_sync(QOG_ALL_LANES, (Real)cost < threshold[group]);
            while (wanting) {
                int first = __clz((int)wanting), row = group * QOG_WARP + first;
                int direction = (int)(set << first) >> 31 | 1;
                bool waiting = lane < QOG_WARP - 1 - first;
                cost += (waiting ? sign[group] * direction : 0) * coupling(row, group);
#pragma unroll
                for (int later = group + 1; later < QOG_RUN_GROUPS; later++)
                    field[later] += direction * coupling(row, later);
                wanting = __ballot_sync(QOG_ALL_LANES, waiting & ((Real)cost < threshold[group]));
            }
            bool flipped = (Real)cost < threshold[group];
            sign[group] = flipped ? sign[group] : 0;
            spent += flipped ? cost : 0;
        }
        return spent;
    }

    /* With the couplings read from the view. */
    template <qog_dtype D>
    __device__ __forceinline__ double flip_in_place(const qog_matrix &matrix, int first) {
        const char *corner = qog_row_find<D>(matrix, first);
        int last = (int)matrix.bits - 1;
        return flip([&](int row, int group) {
            return QOG_CELL(Field, D, corner,
                            row * matrix.stride + min(first + qog_run_bit(group), last));
        });
    }
};

template <typename Number> QOG_INLINE Number qog_warp_add(Number own) {
#pragma unroll
    for (int apart = QOG_WARP / 2; apart > 0; apart /= 2)
        own += __shfl_xor_sync(QOG_ALL_LANES, own, apart);
    return own;
}

/* `threads` threads, of which this is number `thread`, copy a multiple of 16 bytes. */
QOG_INLINE void qog_bytes_copy(void *__restrict__ to, const void *__restrict__ from, size_t bytes,
                               int thread, int threads) {
#pragma unroll 4
    for (int k = thread; k < (int)(bytes / sizeof(uint4)); k += threads)
        static_cast<uint4 *>(to)[k] = static_cast<const uint4 *>(from)[k];
}

#endif
