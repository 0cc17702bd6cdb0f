/* Swarms on the GPU: their memory, and the shape of a step's launch. */
#include "cuda_swarm.cuh"

#include <algorithm>
#include <stdlib.h>

constexpr int THREADS = 256;
constexpr size_t OSCILLATOR_BYTES = 3 * sizeof(float) + 2;

namespace {

struct own_swarm {
    qog_swarm_job job;
    qog_relay<qog_swarm_job> relay;
    dim3 blocks;
    int threads;
};

} // namespace

/* Enough oscillators to outweigh a launch, or for a dense view, a tile for each multiprocessor. */
static qog_status suggest(qog_swarm *swarm) {
    int64_t pitch = (int64_t)qog_product_pad(swarm->space->matrix.bits);
    int multiprocessors = qog_cuda_space_of(swarm->space).multiprocessors;
    int64_t each = swarm->space->matrix.row_start ? 8192 : 16384;
    int64_t busy = std::min(multiprocessors * each / pitch, (int64_t)2048);
    int64_t affordable;
    QOG_TRY(qog_cuda_count_affordable(pitch * OSCILLATOR_BYTES, &affordable));
    swarm->count =
        std::max(std::min(busy, affordable) / QOG_PRODUCT_PAD, (int64_t)1) * QOG_PRODUCT_PAD;
    return QOG_OK;
}

template <qog_dtype D> static qog_status use_tile(own_swarm *own) {
    using Tile = qog_tile<D, QOG_SWARM_OCTETS>;
    own->blocks =
        qog_cuda_blocks(own->job.matrix.bits, Tile::ROWS) * (own->job.vectors / Tile::VECTORS);
    own->threads = QOG_PRODUCT_THREADS;
    return own->relay.prepare(qog_swarm_dense<D>);
}

static qog_status choose_kernel(own_swarm *own) {
    const qog_matrix &matrix = own->job.matrix;
    if (matrix.row_start) {
        own->threads = QOG_SWARM_SPARSE_THREADS;
        own->blocks = dim3(qog_cuda_blocks(matrix.bits * QOG_WARP, own->threads),
                           own->job.vectors / QOG_PRODUCT_PAD);
        return own->relay.prepare(matrix.dtype == QOG_I8 ? qog_swarm_sparse<int32_t>
                                                         : qog_swarm_sparse<double>);
    }
    return qog_with_dtype(matrix.dtype,
                          [&](auto dtype) { return use_tile<decltype(dtype)::value>(own); });
}

static qog_status create(qog_swarm *swarm, const qog_drive *drives) {
    const char *doing = "making room for the replicas";
    auto *own = static_cast<own_swarm *>(calloc(1, sizeof(own_swarm)));
    if (!own)
        return QOG_NO_MEMORY();
    swarm->own = own;
    qog_swarm_job &job = own->job;
    job.matrix = swarm->space->matrix;
    job.vectors = (int)qog_product_pad(swarm->count);
    job.pitch = (int)qog_product_pad(job.matrix.bits);
    job.levels = swarm->levels;
    size_t all = (size_t)job.vectors * job.pitch;
    size_t bytes =
        all * OSCILLATOR_BYTES + job.vectors * sizeof(qog_gait) + job.pitch * sizeof *drives;
    QOG_CUDA_TRY(cudaMalloc(&job.x, bytes), doing);
    QOG_CUDA_TRY(cudaMemset(job.x, 0, bytes), doing);
    job.y = job.x + all;
    job.p = job.y + all;
    job.heard = reinterpret_cast<int8_t *>(job.p + all);
    job.sent = job.heard + all;
    job.gaits = reinterpret_cast<qog_gait *>(job.sent + all);
    job.drives = reinterpret_cast<qog_drive *>(job.gaits + job.vectors);
    QOG_CUDA_TRY(cudaMemcpy(job.gaits + job.vectors, drives, job.matrix.bits * sizeof *drives,
                            cudaMemcpyHostToDevice),
                 doing);
    return choose_kernel(own);
}

static void destroy(qog_swarm *swarm) {
    auto *own = static_cast<own_swarm *>(swarm->own);
    if (own)
        cudaFree(own->job.x);
    free(own);
    swarm->own = nullptr;
}

static __global__ void start_oscillators(qog_swarm_job job, const uint8_t *state, uint32_t key) {
    int64_t at = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int64_t bit = at / job.vectors, replica = at % job.vectors;
    if (bit >= job.matrix.bits)
        return;
    qog_oscillator one = qog_oscillator_start(state, key, bit, replica);
    job.x[at] = one.x, job.y[at] = one.y, job.p[at] = one.p;
    job.heard[job.matrix.row_start ? at : replica * job.pitch + bit] =
        (int8_t)qog_oscillator_signal(one.x, job.gaits[replica], job.levels);
}

static qog_status start(qog_swarm *swarm, const qog_swarm_start *from) {
    const char *doing = "starting the oscillators";
    const qog_swarm_job &job = static_cast<own_swarm *>(swarm->own)->job;
    QOG_CUDA_TRY(cudaMemcpy(job.gaits, from->gaits, (size_t)swarm->count * sizeof(qog_gait),
                            cudaMemcpyHostToDevice),
                 doing);
    char *state = nullptr;
    if (from->state)
        QOG_TRY(qog_cuda_upload(swarm->space, from->state, (size_t)job.matrix.bits, &state));
    start_oscillators<<<qog_cuda_blocks(job.matrix.bits * job.vectors, THREADS), THREADS>>>(
        job, reinterpret_cast<const uint8_t *>(state), from->key);
    return qog_cuda_finish(doing);
}

static qog_status step(qog_swarm *swarm, const float *shares, int count) {
    auto *own = static_cast<own_swarm *>(swarm->own);
    for (int k = 0; k < count; k++) {
        own->job.share = shares[k];
        own->relay.launch(own->blocks, own->threads, own->job);
        std::swap(own->job.heard, own->job.sent);
    }
    return qog_cuda_finish("moving the oscillators");
}

/* A thread for each of the first `count` elements of the result. */
template <typename Element>
static __global__ void transpose(qog_swarm_job job, int64_t count, Element *to) {
    int64_t at = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= count)
        return;
    float x = job.x[at % job.matrix.bits * job.vectors + at / job.matrix.bits];
    to[at] = std::is_same_v<Element, float> ? (Element)x : x > 0;
}

template <typename Element> static qog_status read_as(qog_swarm *swarm, Element *host) {
    const char *doing = "returning the oscillators";
    const qog_swarm_job &job = static_cast<own_swarm *>(swarm->own)->job;
    int64_t count = swarm->count * job.matrix.bits;
    char *there;
    QOG_TRY(qog_cuda_borrow(swarm->space, count * sizeof *host, &there));
    transpose<<<qog_cuda_blocks(count, THREADS), THREADS>>>(job, count,
                                                            reinterpret_cast<Element *>(there));
    QOG_TRY(qog_cuda_finish(doing));
    return qog_cuda_check(cudaMemcpy(host, there, count * sizeof *host, cudaMemcpyDeviceToHost),
                          doing);
}

static qog_status read_swarm(qog_swarm *swarm, float *places, uint8_t *states) {
    QOG_TRY(places ? read_as(swarm, places) : QOG_OK);
    return states ? read_as(swarm, states) : QOG_OK;
}

const qog_swarm_ops qog_cuda_swarm = {suggest, create, destroy, start, step, read_swarm};
