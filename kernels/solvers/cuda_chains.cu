/* Chains on the GPU: a block for each, with its arrays in shared memory if they fit. */
#include "chain_run.h"
#include "cuda_engine.cuh"

#include <algorithm>

constexpr int LEAST_THREADS = 128, MOST_THREADS = QOG_MOST_TEAM;
constexpr int LOADS = 4; /* from each row, that a thread has in flight */

/* It begins with the votes, and then has the chain's values and its numbers. */
QOG_INLINE double *block_memory() {
    extern __shared__ double memory[];
    return memory;
}

/* A warp's part in an election. There are two for each, so that one barrier is enough. */
struct vote {
    qog_move move;
    int64_t rank;
};

static __host__ __device__ size_t vote_bytes(int threads) {
    return 2 * (size_t)(threads / QOG_WARP) * sizeof(vote);
}

QOG_INLINE int qog_team_elect(bool passes, int round, qog_move *move) {
    int warps = QOG_TEAM_SIZE / QOG_WARP, lane = QOG_TEAM_RANK % QOG_WARP;
    vote *votes = reinterpret_cast<vote *>(block_memory()) + round * warps;
    unsigned passed = __ballot_sync(QOG_ALL_LANES, passes);
    if (lane == (passed ? __ffs((int)passed) - 1 : 0)) {
        votes[QOG_TEAM_RANK / QOG_WARP].rank = passed ? QOG_TEAM_RANK : -1;
        if (passed)
            votes[QOG_TEAM_RANK / QOG_WARP].move = *move;
    }
    __syncthreads();
    passed = __ballot_sync(QOG_ALL_LANES, lane < warps && votes[lane].rank >= 0);
    if (!passed)
        return -1;
    const vote *first = &votes[__ffs((int)passed) - 1];
    *move = first->move;
    return (int)first->rank;
}

template <int COUNT>
QOG_INLINE void add_rows(const qog_matrix *matrix, const qog_rows *rows, double *field) {
    int bits = (int)matrix->bits, step = QOG_TEAM_SIZE;
    for (int64_t first = QOG_TEAM_RANK; first < bits; first += LOADS * step) {
        double sums[LOADS];
#pragma unroll
        for (int k = 0; k < LOADS; k++) { /* a branch here would keep the loads apart */
            int64_t column = first + k * step < bits ? first + k * step : first;
            sums[k] = qog_rows_sum(matrix->dtype, matrix->values, rows, COUNT, column);
        }
#pragma unroll
        for (int k = 0; k < LOADS; k++) {
            if (first + k * step < bits)
                field[first + k * step] += sums[k];
        }
    }
}

QOG_INLINE void qog_team_add_rows(const qog_matrix *matrix, const qog_rows *rows, int count,
                                  double *field) {
    if (count == 1)
        add_rows<1>(matrix, rows, field);
    else if (count == 2)
        add_rows<2>(matrix, rows, field);
    else
        add_rows<QOG_MOVE_FLIPS>(matrix, rows, field);
}

template <typename T> QOG_INLINE void copy_array(T *to, const T *from, int64_t count) {
    QOG_TEAM_EACH (k, 0, to == from ? 0 : count) {
        to[k] = from[k];
    }
}

/* How many of a chain's arrays, its values and then its numbers, shared memory holds. */
enum held { HELD_NONE, HELD_VALUES, HELD_ALL };

static __host__ __device__ size_t value_bytes(const qog_board *board) {
    return ((size_t)board->slot_count + 1) / 2 * sizeof(double);
}

/* Dense rows get a kernel for each type, so that nothing comes between a move's loads. */
enum { ANY_SPARSE = -1, ANY_PATH = -2 };

template <int KIND>
static __global__ void __launch_bounds__(MOST_THREADS) run_chains(qog_chain_job job, held holds) {
    int64_t chain = blockIdx.x, slots = job.board.slot_count;
    int32_t *values = job.values + chain * job.value_stride;
    double *numbers = job.numbers + chain * job.number_count;
    char *room = reinterpret_cast<char *>(block_memory()) + vote_bytes(QOG_TEAM_SIZE);
    qog_team team = {job.matrix,
                     &job.board,
                     job.chains[chain],
                     job.level_chance,
                     job.price,
                     holds >= HELD_VALUES ? reinterpret_cast<int32_t *>(room) : values,
                     job.best_values + chain * job.value_stride,
                     holds == HELD_ALL ? reinterpret_cast<double *>(room + value_bytes(&job.board))
                                       : numbers};
    if (KIND >= 0) {
        team.matrix.dtype = (qog_dtype)KIND;
        team.matrix.row_start = nullptr;
    } else if (KIND == ANY_SPARSE && !team.matrix.row_start) {
        return;
    }
    copy_array(team.values, values, slots);
    copy_array(team.numbers, numbers, team.chain.stale ? 0 : job.number_count);
    __syncthreads();
    qog_team_run(&team, KIND == ANY_PATH, job.proposals,
                 job.costs ? job.costs + chain * job.proposals : nullptr);
    __syncthreads();
    copy_array(values, team.values, slots);
    copy_array(numbers, team.numbers, job.number_count);
    if (QOG_TEAM_RANK == 0)
        job.chains[chain] = team.chain;
}

static auto choose_kernel(const qog_chain_job *job) {
    if (job->board.near)
        return run_chains<ANY_PATH>;
    if (job->matrix.row_start)
        return run_chains<ANY_SPARSE>;
    switch (job->matrix.dtype) {
    case QOG_I8: return run_chains<QOG_I8>;
    case QOG_I16: return run_chains<QOG_I16>;
    case QOG_I32: return run_chains<QOG_I32>;
    case QOG_I64: return run_chains<QOG_I64>;
    case QOG_F16: return run_chains<QOG_F16>;
    case QOG_F32: return run_chains<QOG_F32>;
    default: return run_chains<QOG_F64>;
    }
}

/* Returns the shared memory that a block needs. */
static size_t plan_memory(const qog_workspace *space, const qog_chain_job *job, held *holds) {
    auto most = (size_t)qog_cuda_space_of(space).shared_bytes;
    size_t votes = vote_bytes(job->team), values = votes + value_bytes(&job->board);
    size_t bytes[] = {votes, values, values + (size_t)job->number_count * sizeof(double)};
    *holds = bytes[HELD_ALL] <= most      ? HELD_ALL
             : bytes[HELD_VALUES] <= most ? HELD_VALUES
                                          : HELD_NONE;
    return bytes[*holds];
}

static qog_status run(qog_workspace *space, const qog_chain_job *job) {
    const char *doing = "moving between feasible states";
    held holds;
    size_t bytes = plan_memory(space, job, &holds);
    auto kernel = choose_kernel(job);
    int most = qog_cuda_space_of(space).shared_bytes;
    QOG_CUDA_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
                 doing);
    kernel<<<(unsigned)job->count, (unsigned)job->team, bytes>>>(*job, holds);
    return qog_cuda_finish(doing);
}

/* A team has a thread for a few cells of a row, and enough to find the next move in a pass or two.
 * The chains fill the device once, but leave part of its shared memory to be a cache. */
static qog_status suggest(qog_workspace *space, double row, qog_chain_job *job) {
    const qog_cuda_space &device = qog_cuda_space_of(space);
    double wanted = job->board.near
                        ? job->board.slot_count
                        : std::max(row / LOADS, std::min(job->board.ticket_count / 4.0, 256.0));
    for (job->team = LEAST_THREADS; job->team < MOST_THREADS && job->team * 1.5 < wanted;)
        job->team *= 2;
    held holds;
    int fitting = device.shared_bytes / 8 * 7 / (int)plan_memory(space, job, &holds);
    int each = std::clamp(fitting, 1, MOST_THREADS / job->team);
    size_t bytes = (size_t)(job->number_count + job->value_stride) * sizeof(double);
    int64_t affordable;
    QOG_TRY(qog_cuda_count_affordable(bytes, &affordable));
    job->count = (int32_t)std::clamp<int64_t>(affordable, 1, each * device.multiprocessors);
    return QOG_OK;
}

static __global__ void inherit_arrays(qog_chain_job job, const int32_t *parents) {
    int64_t heir = blockIdx.x, parent = parents[heir];
    copy_array(job.values + heir * job.value_stride, job.values + parent * job.value_stride,
               job.value_stride);
    copy_array(job.numbers + heir * job.number_count, job.numbers + parent * job.number_count,
               job.number_count);
}

static qog_status inherit(qog_workspace *space, const qog_chain_job *job, const int32_t *parents) {
    char *there;
    QOG_TRY(qog_cuda_upload(space, parents, (size_t)job->count * sizeof *parents, &there));
    inherit_arrays<<<(unsigned)job->count, (unsigned)job->team>>>(*job, (const int32_t *)there);
    return qog_cuda_finish("copying replicas");
}

/* A warp for each bit. */
static __global__ void reach_bits(qog_seating seating, int *reach) {
    int64_t bit = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) / QOG_WARP;
    if (bit >= seating.matrix.bits)
        return;
    int found = qog_seating_reach(&seating, bit, (int)threadIdx.x % QOG_WARP, QOG_WARP);
    if (found & ~*(volatile int *)reach)
        atomicOr(reach, found);
}

static qog_status find_reach(qog_workspace *space, const qog_seating *seating, int *reach) {
    const char *doing = "looking for a path";
    constexpr int THREADS = 128;
    char *memory;
    *reach = 0;
    QOG_TRY(qog_cuda_upload(space, reach, sizeof *reach, &memory));
    reach_bits<<<qog_cuda_blocks(seating->matrix.bits * QOG_WARP, THREADS), THREADS>>>(
        *seating, (int *)memory);
    QOG_CUDA_TRY(cudaGetLastError(), doing);
    return qog_cuda_check(cudaMemcpy(reach, memory, sizeof *reach, cudaMemcpyDeviceToHost), doing);
}

static qog_status allocate(size_t bytes, void **memory) {
    return qog_cuda_check(cudaMalloc(memory, bytes), "making room for replicas");
}

static void release(void *memory) {
    cudaFree(memory);
}

static qog_status copy(void *to, const void *from, size_t bytes) {
    return qog_cuda_check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying replicas");
}

const qog_chain_engine qog_cuda_chain_engine = {allocate, release, copy,      suggest,
                                                run,      inherit, find_reach};
