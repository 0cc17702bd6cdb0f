/* The annealing kernel for csr views with long rows: a block for each replica, with its fields.
 *
 * The threads weigh a stretch of bits at once, one each, and vote. The first bit that wants to flip
 * does, all threads add its row to the fields, and the bits after it vote again. That makes exactly
 * the flips of a sequential sweep, and reads only the rows of bits that flip. */
#ifndef QOG_SOLVERS_CUDA_SWEEP_CUH
#define QOG_SOLVERS_CUDA_SWEEP_CUH

#include "cuda_engine.cuh"
#include "metropolis.h"

#include <type_traits>

constexpr int QOG_SWEEP_MAX_THREADS = 512;

/* One launch: a restart if `count` is 0, else that many sweeps. All pointers are the device's. */
struct qog_sweep_job {
    qog_matrix matrix;
    qog_restart restart;
    const qog_sweep *sweeps;
    int count;
    int slices, parity; /* with several slices, a launch sweeps those of one parity */
    float *factors;     /* NULL while all are 1 */
    bool cached;        /* a replica's fields and state fit in shared memory */
    void *fields;
    uint8_t *states, *best_states; /* like the fields, by replica and then by bit */
    double *energies, *best_energies;
};

/* A warp's first thread that wants to flip its bit. */
struct qog_vote {
    double cost;
    int thread; /* -1 if there is none */
    int sign;   /* 1 to set the bit, -1 to clear it */
};

template <typename Field> struct qog_replica {
    int64_t number;
    Field *field;
    uint8_t *state; /* bit i belongs to thread i % blockDim.x, so it needs no barrier */
    double energy;  /* the same in every thread */
    qog_vote (*votes)[QOG_SWEEP_MAX_THREADS / QOG_WARP];
    int turn; /* which of two sets of votes is next: a warp may be one barrier ahead of another */
};

template <typename Field>
QOG_INLINE void add_row(qog_dtype dtype, const qog_matrix &matrix, int64_t row, Field sign,
                        Field *field) {
    constexpr int IN_FLIGHT = 4;
    int64_t first = matrix.row_start[row], length = matrix.row_start[row + 1] - first;
    int64_t threads = blockDim.x;
    for (int64_t start = threadIdx.x; start < length; start += IN_FLIGHT * threads) {
        /* All loads come before the first store, which the compiler cannot move them past. */
        Field cells[IN_FLIGHT];
        int columns[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            int64_t at = start + k * threads;
            cells[k] = at < length ? QOG_CELL(Field, dtype, matrix.values, first + at) : 0;
            columns[k] = at < length ? matrix.column[first + at] : -1;
        }
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            if (columns[k] >= 0)
                field[columns[k]] += sign * cells[k];
        }
    }
}

/* The block's first vote, in every thread. It is a barrier. */
template <typename Field>
QOG_INLINE qog_vote elect(qog_replica<Field> &replica, bool wants, double cost, int sign) {
    int thread = (int)threadIdx.x, lane = thread % QOG_WARP;
    qog_vote *votes = replica.votes[replica.turn];
    replica.turn ^= 1;
    unsigned wanting = __ballot_sync(QOG_ALL_LANES, wants);
    if (lane == (wanting ? __ffs((int)wanting) - 1 : 0))
        votes[thread / QOG_WARP] = {cost, wants ? thread : -1, sign};
    __syncthreads();
    if (blockDim.x == QOG_WARP)
        return votes[0];
    unsigned warps =
        __ballot_sync(QOG_ALL_LANES, lane < (int)blockDim.x / QOG_WARP && votes[lane].thread >= 0);
    return votes[warps ? __ffs((int)warps) - 1 : 0];
}

/* Visits every bit. A restart's pass begins from zeros, and flips the bits that it is to set. */
template <typename Field>
QOG_INLINE void pass(const qog_sweep_job &job, qog_sweep sweep, qog_replica<Field> &replica) {
    using Real = std::conditional_t<std::is_same_v<Field, double>, double, float>;
    float factor = job.factors ? job.factors[replica.number] : 1;
    const uint8_t *before =
        job.states + qog_ring_step(replica.number, job.slices, -1) * job.matrix.bits;
    const uint8_t *after =
        job.states + qog_ring_step(replica.number, job.slices, 1) * job.matrix.bits;
    for (int64_t first = 0; first < job.matrix.bits; first += blockDim.x) {
        int64_t bit = first + threadIdx.x;
        bool waiting = bit < job.matrix.bits;
        int sign = waiting && replica.state[bit] ? -1 : 1;
        float bonds = waiting && job.slices > 1
                          ? qog_bond_cost(sweep.bond, sign < 0, before[bit], after[bit])
                          : 0;
        Real threshold = QOG_THRESHOLD(Real, sweep, factor, bit, replica.number, bonds);
        if (job.count == 0 && waiting)
            threshold = QOG_RESTART_SETS(job.restart, bit, replica.number) ? INFINITY : -INFINITY;
        for (;;) {
            Field cost = waiting ? sign * replica.field[bit] : 0;
            qog_vote vote = elect(replica, waiting && (Real)cost < threshold, cost, sign);
            if (vote.thread < 0)
                break;
            if (vote.thread == (int)threadIdx.x)
                replica.state[bit] = sign > 0;
            waiting = waiting && (int)threadIdx.x > vote.thread;
            replica.energy += vote.cost;
            QOG_WITH_DTYPE(job.matrix.dtype, add_row, job.matrix, first + vote.thread,
                           (Field)vote.sign, replica.field);
            __syncthreads();
        }
    }
}

template <typename To, typename From>
QOG_INLINE void copy_bits(To *to, const From *from, int64_t bits) {
    for (int64_t bit = threadIdx.x; bit < bits; bit += blockDim.x)
        to[bit] = (To)from[bit];
}

/* A block has a whole number of warps. When `cached`, it has room for a field and a byte a bit. */
template <typename Field>
static __global__ void __launch_bounds__(QOG_SWEEP_MAX_THREADS, 1)
    qog_sweep_kernel(qog_sweep_job job) {
    extern __shared__ double cache[];
    __shared__ qog_vote votes[2][QOG_SWEEP_MAX_THREADS / QOG_WARP];
    int64_t number = job.slices > 1 ? 2 * blockIdx.x + job.parity : blockIdx.x;
    int64_t bits = job.matrix.bits, at = number * bits;
    Field *field = static_cast<Field *>(job.fields) + at;
    uint8_t *state = job.states + at;
    qog_replica<Field> replica = {number, field, state, 0, votes, 0};
    if (job.cached) {
        replica.field = reinterpret_cast<Field *>(cache);
        replica.state = reinterpret_cast<uint8_t *>(replica.field + bits);
    }

    double best = INFINITY;
    if (job.count == 0) {
        copy_bits(replica.field, job.matrix.h, bits);
        for (int64_t bit = threadIdx.x; bit < bits; bit += blockDim.x)
            replica.state[bit] = 0;
    } else {
        replica.energy = job.energies[number];
        best = job.best_energies[number];
        if (job.cached) {
            copy_bits(replica.field, field, bits);
            copy_bits(replica.state, state, bits);
        }
    }
    __syncthreads();

    for (int k = 0; k < max(job.count, 1); k++) {
        pass(job, job.count ? job.sweeps[k] : qog_sweep{}, replica);
        if (job.count == 0 || replica.energy < best) {
            best = replica.energy;
            copy_bits(job.best_states + at, replica.state, bits);
        }
    }

    if (job.cached) {
        copy_bits(field, replica.field, bits);
        copy_bits(state, replica.state, bits);
    }
    if (threadIdx.x == 0) {
        job.energies[number] = replica.energy;
        job.best_energies[number] = best;
    }
}

/* A block for each replica. */
template <typename Field>
static __global__ void qog_copy_kernel(qog_sweep_job job, const int32_t *sources) {
    int64_t bits = job.matrix.bits, to = blockIdx.x, from = sources[to];
    if (from == to)
        return;
    Field *fields = static_cast<Field *>(job.fields);
    copy_bits(fields + to * bits, fields + from * bits, bits);
    copy_bits(job.states + to * bits, job.states + from * bits, bits);
    if (threadIdx.x == 0)
        job.energies[to] = job.energies[from];
}

#endif
