/* The tabu kernel: a block for each chain, whose bits are dealt to the threads in fours.
 *
 * On a dense matrix a thread adds the last flip's row to its fields and bids for the next flip in
 * one pass, so a step has one barrier. A sparse row is scattered first, which takes a second. */
#ifndef QOG_SOLVERS_CUDA_TABU_CUH
#define QOG_SOLVERS_CUDA_TABU_CUH

#include "cuda_engine.cuh"
#include "tabu_rules.h"

#include <type_traits>

constexpr int QOG_TABU_MAX_THREADS = 1024;

namespace {

QOG_INLINE int32_t warp_least(int32_t bid) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(QOG_ALL_LANES, bid);
#else
    for (int apart = QOG_WARP / 2; apart > 0; apart /= 2)
        bid = min(bid, __shfl_xor_sync(QOG_ALL_LANES, bid, apart));
    return bid;
#endif
}

QOG_INLINE int64_t warp_least(int64_t bid) {
    int32_t high = warp_least((int32_t)(bid >> 32));
    int32_t low = warp_least(bid >> 32 == high ? (int32_t)bid ^ INT32_MIN : INT32_MAX);
    return (int64_t)high * 0x100000000 | (uint32_t)(low ^ INT32_MIN);
}

/* Four neighbours, which one instruction or two can move. Every array is padded to whole ones. */
template <typename T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) quad { T at[4]; };

template <typename T> QOG_INLINE quad<T> *quads(T *array) {
    return reinterpret_cast<quad<T> *>(array);
}

template <typename Cell, typename Field>
QOG_INLINE quad<Field> widen(qog_dtype dtype, const void *values, int64_t at) {
    quad<Cell> cells = static_cast<const quad<Cell> *>(values)[at];
    quad<Field> wide;
#pragma unroll
    for (int k = 0; k < 4; k++)
        wide.at[k] =
            dtype == QOG_F16 ? (Field)qog_half_widen((uint16_t)cells.at[k]) : (Field)cells.at[k];
    return wide;
}

template <typename Field>
QOG_INLINE quad<Field> read_cells(qog_dtype dtype, const void *values, int64_t at) {
    switch (dtype) {
    case QOG_I8: return widen<int8_t, Field>(dtype, values, at);
    case QOG_I16: return widen<int16_t, Field>(dtype, values, at);
    case QOG_I32: return widen<int32_t, Field>(dtype, values, at);
    case QOG_I64: return widen<int64_t, Field>(dtype, values, at);
    case QOG_F16: return widen<uint16_t, Field>(dtype, values, at);
    case QOG_F32: return widen<float, Field>(dtype, values, at);
    default: return widen<double, Field>(dtype, values, at);
    }
}

template <qog_bid_kind kind> struct chain {
    using Field = std::conditional_t<kind == QOG_BID_REAL, double, int32_t>;
    using Bid = std::conditional_t<kind == QOG_BID_NARROW, int32_t, int64_t>;
    static constexpr Bid NO_BID = kind == QOG_BID_NARROW ? INT32_MAX : INT64_MAX;

    const qog_tabu_job &job;
    Field *field;
    int32_t *mark;
    int bits;
    double energy, best; /* the same in every thread, as are the next two */
    int row;             /* of the last flip */
    Field sign;          /* of that row, or 0 once it is in the fields */

    /* Also adds a dense row that is owed. Each load of it is made a turn ahead of its use. */
    __device__ __forceinline__ void bid(qog_dtype dtype, int step, uint32_t salt, Bid &least) {
        Field gap = kind == QOG_BID_REAL ? best - energy : qog_tabu_whole_gap(best, energy);
        int64_t first = row * (job.matrix.stride / 4);
        int threads = (int)blockDim.x, q = (int)threadIdx.x;
        quad<Field> next = {};
        if (sign && 4 * q < bits)
            next = read_cells<Field>(dtype, job.matrix.values, first + q);
        for (; 4 * q < bits; q += threads) {
            quad<Field> sums = quads(field)[q];
            if (sign) {
#pragma unroll
                for (int k = 0; k < 4; k++)
                    sums.at[k] += sign * next.at[k];
                quads(field)[q] = sums;
                if (4 * (q + threads) < bits)
                    next = read_cells<Field>(dtype, job.matrix.values, first + q + threads);
            }
            quad<int32_t> marks = quads(mark)[q];
#pragma unroll
            for (int k = 0; k < 4; k++) {
                int32_t value = marks.at[k] & 1, bit = 4 * q + k;
                Field cost = value ? -sums.at[k] : sums.at[k];
                Bid offer = QOG_TABU_BID(Bid, kind, cost, bit, value, salt, job.mask);
                if (((marks.at[k] <= 2 * step + 1) | (cost < gap)) & (bit < bits))
                    least = min(least, offer);
            }
        }
        sign = 0;
    }

    __device__ __forceinline__ void scatter(qog_dtype dtype) {
        int64_t end = job.matrix.row_start[row + 1];
        for (int64_t k = job.matrix.row_start[row] + threadIdx.x; k < end; k += blockDim.x)
            field[job.matrix.column[k]] += sign * QOG_CELL(Field, dtype, job.matrix.values, k);
        sign = 0;
        __syncthreads();
    }

    /* A barrier. There are two sets of slots, since a warp may be one step ahead of another. */
    __device__ __forceinline__ Bid elect(Bid least, int step) {
        __shared__ Bid slots[2][QOG_WARP];
        least = warp_least(least);
        if (blockDim.x == QOG_WARP) {
            __syncwarp();
            return least;
        }
        unsigned lane = threadIdx.x % QOG_WARP;
        if (lane == 0)
            slots[step & 1][threadIdx.x / QOG_WARP] = least;
        __syncthreads();
        return warp_least(lane < blockDim.x / QOG_WARP ? slots[step & 1][lane] : NO_BID);
    }

    __device__ __forceinline__ void remember() {
        for (int q = (int)threadIdx.x; 4 * q < bits; q += (int)blockDim.x) {
            quad<int32_t> marks = quads(mark)[q];
            quad<uint8_t> values;
#pragma unroll
            for (int k = 0; k < 4; k++)
                values.at[k] = marks.at[k] & 1;
            quads(job.best_states + blockIdx.x * job.stride)[q] = values;
        }
    }

    /* A best state is copied only once the chain is about to leave it for one that is no better. */
    __device__ __forceinline__ void walk(qog_dtype dtype, int end) {
        uint32_t longest_rest = qog_tabu_longest_rest(&job, blockIdx.x);
        bool unsaved = false;
        for (int step = job.first_step;; step++) {
            uint32_t word = qog_tabu_word(&job, blockIdx.x, step);
            Bid least = NO_BID;
            bid(dtype, step, word & job.mask, least);
            if (step == end)
                break;
            least = elect(least, step);
            row = qog_tabu_bidder(least, word & job.mask, job.mask);
            sign = least & 1 ? -1 : 1;
            energy += sign * field[row]; /* which its own row leaves alone */
            if (unsaved && energy >= best)
                remember();
            unsaved = energy < best;
            best = unsaved ? energy : best;
            if (threadIdx.x == (row / 4 & (blockDim.x - 1)))
                mark[row] = qog_tabu_mark(step, word, longest_rest, sign > 0);
            if (job.matrix.row_start)
                scatter(dtype);
        }
        if (unsaved)
            remember();
    }

    /* J is symmetric, so a bit's row and column are the same. Neighbours read a dense row. */
    __device__ __forceinline__ void sum_fields(qog_dtype dtype, const qog_matrix &matrix) {
        for (int bit = (int)threadIdx.x; bit < bits; bit += (int)blockDim.x) {
            Field sum = (Field)matrix.h[bit];
            if (matrix.row_start) {
                for (int64_t k = matrix.row_start[bit]; k < matrix.row_start[bit + 1]; k++)
                    sum += mark[matrix.column[k]] ? QOG_CELL(Field, dtype, matrix.values, k) : 0;
            } else {
#pragma unroll 8
                for (int other = 0; other < bits; other++) {
                    int64_t at = other * matrix.stride + bit;
                    sum += mark[other] ? QOG_CELL(Field, dtype, matrix.values, at) : 0;
                }
            }
            field[bit] = sum;
        }
    }
};

/* The energy is added up in order, as on the CPU. */
template <qog_bid_kind kind>
__global__ void __launch_bounds__(QOG_TABU_MAX_THREADS) begin_chains(qog_tabu_job job) {
    using Field = typename chain<kind>::Field;
    int64_t at = blockIdx.x * job.stride;
    chain<kind> self = {job, static_cast<Field *>(job.fields) + at, job.marks + at,
                        (int)job.matrix.bits};
    bool own = job.round.start == QOG_TABU_OWN;
    const uint8_t *kept =
        job.round.start == QOG_TABU_GIVEN ? job.round.state : job.best_states + at;
    for (int bit = (int)threadIdx.x; bit < self.bits; bit += (int)blockDim.x)
        self.mark[bit] = qog_tabu_shake(&job.round, blockIdx.x, bit, kept[bit]);
    __syncthreads();
    QOG_WITH_DTYPE(job.matrix.dtype, self.sum_fields, job.matrix);
    __syncthreads();
    bool better = false;
    if (threadIdx.x == 0) {
        double twice = 0;
#pragma unroll 8
        for (int bit = 0; bit < self.bits; bit++)
            twice += self.mark[bit] * (job.matrix.h[bit] + self.field[bit]);
        job.energies[blockIdx.x] = twice / 2;
        better = !own || twice / 2 < job.best_energies[blockIdx.x];
        if (better)
            job.best_energies[blockIdx.x] = twice / 2;
    }
    if (__syncthreads_or(better))
        self.remember();
}

/* A block's threads are a power of two. When `cached`, it has room for fields and marks. */
template <qog_bid_kind kind, bool cached>
__global__ void __launch_bounds__(QOG_TABU_MAX_THREADS) step_chains(qog_tabu_job job) {
    using Field = typename chain<kind>::Field;
    extern __shared__ int4 cache[];
    int bits = (int)job.matrix.bits;
    Field *field = static_cast<Field *>(job.fields) + blockIdx.x * job.stride;
    int32_t *mark = job.marks + blockIdx.x * job.stride;
    chain<kind> self = {
        job, field, mark, bits, job.energies[blockIdx.x], job.best_energies[blockIdx.x]};
    if (cached) {
        self.field = reinterpret_cast<Field *>(cache);
        self.mark = reinterpret_cast<int32_t *>(self.field + job.stride);
    }
    for (int q = (int)threadIdx.x; cached && 4 * q < bits; q += (int)blockDim.x) {
        quads(self.field)[q] = quads(field)[q];
        quads(self.mark)[q] = quads(mark)[q];
    }
    QOG_WITH_DTYPE(job.matrix.dtype, self.walk, job.first_step + job.count);
    for (int q = (int)threadIdx.x; cached && 4 * q < bits; q += (int)blockDim.x) {
        quads(field)[q] = quads(self.field)[q];
        quads(mark)[q] = quads(self.mark)[q];
    }
    if (threadIdx.x == 0) {
        job.energies[blockIdx.x] = self.energy;
        job.best_energies[blockIdx.x] = self.best;
    }
}

} // namespace

#endif
