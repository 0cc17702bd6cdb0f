/* Dense sweeps of an i8 view on Hopper, in a kernel past which the matrix streams once.
 *
 * Its blocks wait for each other, so each needs a multiprocessor from start to end. If there are
 * too few to keep all fields, the bits are swept in *bands*. After each, keepers alone add its
 * changes to the fields outside it. */
#include "cuda_dense_stream_chain.cuh"
#include "cuda_dense_stream_keeper.cuh"

#include <algorithm>

constexpr int SEAT_THREADS = 512;

template <int VECTORS>
static __global__ void __launch_bounds__(QOG_STREAM_THREADS, 1)
    sweep_by_stream(const __grid_constant__ qog_stream_job job) {
    using Chain = qog_stream_chain;
    using Keeper = qog_keeper<VECTORS>;
    extern __shared__ __align__(QOG_SWIZZLE_BYTES) char room[];
    int block = (int)blockIdx.x, warp = __shfl_sync(QOG_ALL_LANES, (int)threadIdx.x / QOG_WARP, 0);
    int chains = job.outside ? 0 : job.chains;
    if (block < chains)
        Chain{job, *reinterpret_cast<Chain::shared *>(room), block}.work(warp);
    else
        Keeper(job, *reinterpret_cast<typename Keeper::shared *>(room), block - chains, warp)
            .work();
}

/* A block for each seat makes the changes that were sent, and empties their mailboxes. */
static __global__ void __launch_bounds__(SEAT_THREADS)
    record_sweep(const __grid_constant__ qog_stream_job job) {
    const qog_dense &dense = job.dense;
    int seat = (int)blockIdx.x, replica = qog_seat_replica(seat), flips = 0;
    uint4 *state = reinterpret_cast<uint4 *>(dense.states + (size_t)replica * dense.pitch);
    uint4 *best = reinterpret_cast<uint4 *>(dense.best_states + (size_t)replica * dense.pitch);
    double energy = dense.energies[replica];
    bool improves = dense.restarting || energy < dense.best_energies[replica];
    for (int k = (int)threadIdx.x; k < dense.pitch / (int)sizeof(uint4); k += SEAT_THREADS) {
        constexpr uint32_t LOW = 0x01010101U;
        uint32_t *box = qog_changes_find(job, k / QOG_RUN_WORDS, seat) + k % QOG_RUN_WORDS;
        uint4 change = qog_changes_unpack(*box), bits = state[k];
        flips += __popc(*box & 0x55555555U);
        *box = QOG_MAIL_AWAITED;
        state[k] = bits = {bits.x ^ (change.x & LOW), bits.y ^ (change.y & LOW),
                           bits.z ^ (change.z & LOW), bits.w ^ (change.w & LOW)};
        if (improves)
            best[k] = bits;
    }
    flips = qog_warp_add(flips);
    if (threadIdx.x % QOG_WARP == 0 && flips)
        atomicAdd(dense.flips, (unsigned long long)flips);
    __syncthreads();
    if (threadIdx.x == 0 && improves)
        dense.best_energies[replica] = energy;
}

/* A block for each seat writes the fields of a state of zeros. */
static __global__ void reset_fields(qog_dense dense) {
    int32_t *fields = static_cast<int32_t *>(dense.fields) + (size_t)blockIdx.x * dense.pitch;
    for (int bit = (int)threadIdx.x; bit < dense.pitch; bit += SEAT_THREADS)
        fields[bit] = bit < dense.matrix.bits ? (int32_t)dense.matrix.h[bit] : 0;
}

static __global__ void empty_mailboxes(uint32_t *words, size_t count) {
    size_t k = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (k < count)
        words[k] = QOG_MAIL_AWAITED;
}

template <int VECTORS> static void use_keepers(const qog_dense &dense, qog_stream *stream) {
    qog_stream_job &job = stream->job;
    job.chains = 2 * (int)qog_cuda_blocks(dense.count, 2 * QOG_CHAIN_REPLICAS);
    job.across = (int)qog_cuda_blocks(dense.count, VECTORS);
    stream->kernel = sweep_by_stream<VECTORS>;
    stream->shared_bytes =
        std::max(sizeof(qog_stream_chain::shared), sizeof(typename qog_keeper<VECTORS>::shared));
}

bool qog_stream_prepare(const qog_replicas *replicas, const qog_dense &dense, int narrowest,
                        qog_stream *stream) {
    const qog_matrix &matrix = dense.matrix;
    if (matrix.dtype != QOG_I8 || dense.real)
        return false;
    dense.count <= 32 ? use_keepers<32>(dense, stream) : use_keepers<128>(dense, stream);
    int keepers = qog_cuda_space_of(replicas->space).multiprocessors - stream->job.chains;
    int widest = keepers / stream->job.across * QOG_KEEPER_ROWS / QOG_RUN * QOG_RUN;
    if (widest < std::min(narrowest, dense.pitch))
        return false;
    int bands = (int)qog_cuda_blocks(dense.pitch, widest), cooperates = 0;
    stream->width = (int)qog_cuda_blocks(dense.pitch, bands * QOG_RUN) * QOG_RUN;
    cudaDeviceGetAttribute(&cooperates, cudaDevAttrCooperativeLaunch, replicas->space->device);
    /* No other GPU has code for the kernel, so asking about it fails there. */
    bool usable = cooperates &&
                  cudaFuncSetAttribute(stream->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       stream->shared_bytes) == cudaSuccess &&
                  qog_tensor_map_make(&stream->job.swizzled, matrix.values, matrix.stride,
                                      matrix.bits, QOG_TEAM_ROWS, CU_TENSOR_MAP_SWIZZLE_128B) &&
                  qog_tensor_map_make(&stream->job.plain, matrix.values, matrix.stride, matrix.bits,
                                      QOG_RUN, CU_TENSOR_MAP_SWIZZLE_NONE);
    cudaGetLastError();
    return usable;
}

qog_status qog_stream_create(const qog_dense &dense, qog_stream *stream) {
    const char *doing = "making room for the replicas";
    qog_stream_job &job = stream->job;
    size_t seats = (size_t)job.chains * QOG_CHAIN_REPLICAS, fields = seats * stream->width;
    size_t words = fields + seats * (dense.pitch / QOG_RUN) * QOG_RUN_WORDS;
    QOG_CUDA_TRY(cudaMalloc(&job.early_fields, words * sizeof(uint32_t)), doing);
    uint32_t *mailboxes = reinterpret_cast<uint32_t *>(job.early_fields);
    job.changes = mailboxes + fields;
    empty_mailboxes<<<qog_cuda_blocks((int64_t)words, SEAT_THREADS), SEAT_THREADS>>>(mailboxes,
                                                                                     words);
    return qog_cuda_finish(doing);
}

void qog_stream_free(qog_stream *stream) {
    cudaFree(stream->job.early_fields);
}

static qog_status sweep_band(const qog_stream &stream, qog_stream_job job, int first) {
    auto count_keepers = [&](int rows) {
        return job.across * qog_cuda_blocks(rows, QOG_KEEPER_ROWS);
    };
    job.band = {first, std::min(stream.width, job.dense.pitch - first)};
    job.runs = job.band.count / QOG_RUN;
    job.changes += (size_t)first / QOG_RUN * job.chains * QOG_CHAIN_REPLICAS * QOG_RUN_WORDS;
    void *arguments[] = {&job};
    QOG_CUDA_TRY(cudaLaunchCooperativeKernel(stream.kernel,
                                             job.chains + count_keepers(job.band.count),
                                             QOG_STREAM_THREADS, arguments, stream.shared_bytes),
                 "annealing");
    job.outside = true;
    if (int rest = job.dense.pitch - job.band.count)
        stream.kernel<<<count_keepers(rest), QOG_STREAM_THREADS, stream.shared_bytes>>>(job);
    return QOG_OK;
}

qog_status qog_stream_sweep(const qog_stream &stream, const qog_dense &dense, qog_sweep sweep) {
    qog_stream_job job = stream.job;
    job.dense = dense;
    job.sweep = sweep;
    unsigned seats = (unsigned)job.chains * QOG_CHAIN_REPLICAS;
    if (dense.restarting)
        reset_fields<<<seats, SEAT_THREADS>>>(dense);
    for (int first = 0; first < dense.pitch; first += stream.width)
        QOG_TRY(sweep_band(stream, job, first));
    record_sweep<<<seats, SEAT_THREADS>>>(job);
    return QOG_OK;
}
