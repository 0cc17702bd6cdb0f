/* A step of a swarm on the GPU: one product with the matrix, which ends by moving the oscillators.
 */
#ifndef QOG_SOLVERS_CUDA_SWARM_CUH
#define QOG_SOLVERS_CUDA_SWARM_CUH

#include "cuda_product.cuh"
#include "cuda_relay.cuh"
#include "oscillator.h"

/* All pointers are the device's. */
struct qog_swarm_job {
    qog_matrix matrix;
    int vectors, pitch; /* the replicas and the bits, both padded */
    int levels;
    const qog_drive *drives;
    qog_gait *gaits;
    float *x, *y, *p; /* by bit and then by replica */

    /* The last step's, and this one's. Sparse rows want them by bit, and dense ones by replica. */
    int8_t *heard, *sent;
    float share;
};

/* A bit's oscillators in replicas that are side by side. */
template <int COUNT> struct qog_neighbours {
    struct alignas(COUNT * sizeof(float)) floats {
        float at[COUNT];
    };
    floats x, y, p;

    __device__ __forceinline__ void load(const qog_swarm_job &job, size_t first) {
        x = *reinterpret_cast<const floats *>(job.x + first);
        y = *reinterpret_cast<const floats *>(job.y + first);
        p = *reinterpret_cast<const floats *>(job.p + first);
    }

    /* Returns the signal. */
    __device__ __forceinline__ int step(const qog_swarm_job &job, int k, qog_gait gait,
                                        qog_drive drive, double product) {
        qog_oscillator next =
            qog_oscillator_step({x.at[k], y.at[k], p.at[k]}, gait, drive, product, job.share);
        x.at[k] = next.x, y.at[k] = next.y, p.at[k] = next.p;
        return qog_oscillator_signal(next.x, gait, job.levels);
    }

    __device__ __forceinline__ void store(const qog_swarm_job &job, size_t first) const {
        *reinterpret_cast<floats *>(job.x + first) = x;
        *reinterpret_cast<floats *>(job.y + first) = y;
        *reinterpret_cast<floats *>(job.p + first) = p;
    }
};

QOG_INLINE qog_gait qog_gait_load(const qog_swarm_job &job, int replica) {
    float4 got = reinterpret_cast<const float4 *>(job.gaits)[replica];
    return {got.x, got.y, got.z, got.w};
}

constexpr int QOG_SWARM_OCTETS = 8;

/* A block for each tile. */
template <qog_dtype D>
static __global__ void __launch_bounds__(QOG_PRODUCT_THREADS, 1)
    qog_swarm_dense(qog_swarm_job job) {
    constexpr int OCTETS = QOG_SWARM_OCTETS;
    using Tile = qog_tile<D, OCTETS>;
    constexpr int PARTS = 2 * Tile::BANDS;
    __shared__ typename Tile::shared room;
    int across = job.vectors / Tile::VECTORS, lane = (int)threadIdx.x % QOG_WARP;
    int first_vector = (int)blockIdx.x % across * Tile::VECTORS;
    Tile tile(job.matrix, (int)blockIdx.x / across * Tile::ROWS, job.pitch);
    qog_relay_wait();
    tile.multiply(job.matrix, job.heard + (size_t)first_vector * job.pitch,
                  {0, job.pitch, job.pitch}, room);
    if (tile.first_row >= job.matrix.bits)
        return;

    int row = tile.first_row + lane / 4, replica = first_vector + lane % 4 * 2;
    auto place = [&](int octet, int part) {
        return (size_t)(row + 8 * part) * job.vectors + replica + 8 * octet;
    };
    qog_drive drives[PARTS];
    qog_neighbours<2> pairs[2][PARTS];
#pragma unroll
    for (int part = 0; part < PARTS; part++) {
        drives[part] = job.drives[row + 8 * part];
        pairs[0][part].load(job, place(0, part));
    }
#pragma unroll
    for (int octet = 0; octet < OCTETS; octet++) {
        int first = replica + 8 * octet;
        qog_gait gaits[2] = {qog_gait_load(job, first), qog_gait_load(job, first + 1)};
#pragma unroll
        for (int part = 0; part < PARTS && octet + 1 < OCTETS; part++)
            pairs[(octet + 1) % 2][part].load(job, place(octet + 1, part));
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            qog_neighbours<2> &pair = pairs[octet % 2][part];
#pragma unroll
            for (int k = 0; k < 2; k++) {
                double product =
                    tile.sums[part / 2][octet].template total<double>(part % 2 * 2 + k);
                int signal = pair.step(job, k, gaits[k], drives[part], product);
                if (row + 8 * part < job.matrix.bits)
                    job.sent[(size_t)(first + k) * job.pitch + row + 8 * part] = (int8_t)signal;
            }
            pair.store(job, place(octet, part));
        }
    }
}

constexpr int QOG_SWARM_QUAD = 4; /* a lane's replicas: a word of signals */
constexpr int QOG_SWARM_SPARSE_THREADS = 128;

/* A lane's entry in a stretch of a sparse row. Past the row's end it is a zero in column 0. */
template <typename Cell> struct qog_entry {
    int column = 0;
    Cell cell = 0;

    __device__ __forceinline__ qog_entry(const qog_matrix &matrix, int64_t first, int64_t end) {
        int64_t k = first + threadIdx.x % QOG_WARP;
        if (k < end) {
            column = matrix.column[k];
            cell = std::is_same_v<Cell, double> ? QOG_CELL(Cell, matrix.dtype, matrix.values, k)
                                                : static_cast<const uint8_t *>(matrix.values)[k];
        }
    }
};

/* A warp for each row and 128 replicas. `Sum` is int32_t for i8 cells, else double. */
template <typename Sum>
static __global__ void __launch_bounds__(QOG_SWARM_SPARSE_THREADS)
    qog_swarm_sparse(qog_swarm_job job) {
    constexpr int IN_FLIGHT = 8;
    int quads = job.vectors / QOG_SWARM_QUAD;
    int row = (int)blockIdx.x * (QOG_SWARM_SPARSE_THREADS / QOG_WARP) + (int)threadIdx.x / QOG_WARP;
    int quad = (int)blockIdx.y * QOG_WARP + (int)threadIdx.x % QOG_WARP;
    bool inside = row < job.matrix.bits;
    int64_t first = inside ? job.matrix.row_start[row] : 0;
    int64_t end = inside ? job.matrix.row_start[row + 1] : 0;
    qog_entry<Sum> entry(job.matrix, first, end);
    qog_relay_wait();
    if (!inside)
        return;

    size_t place = (size_t)row * quads + quad;
    qog_neighbours<QOG_SWARM_QUAD> own;
    own.load(job, place * QOG_SWARM_QUAD);
    const int *heard = reinterpret_cast<const int *>(job.heard) + quad;
    Sum sums[QOG_SWARM_QUAD] = {};
    for (; first < end; first += QOG_WARP) {
        qog_entry<Sum> next(job.matrix, first + QOG_WARP, end);
        int count = (int)min(end - first, (int64_t)QOG_WARP);
        for (int done = 0; done < count; done += IN_FLIGHT) {
            int words[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                words[k] =
                    heard[(size_t)__shfl_sync(QOG_ALL_LANES, entry.column, done + k) * quads];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                Sum cell = __shfl_sync(QOG_ALL_LANES, entry.cell, done + k);
#pragma unroll
                for (int byte = 0; byte < QOG_SWARM_QUAD; byte++) {
                    if constexpr (std::is_same_v<Sum, double>)
                        sums[byte] += cell * (int8_t)(words[k] >> 8 * byte);
                    else
                        sums[byte] =
                            __dp4a(words[k], (int)((unsigned)cell << 8 * byte), sums[byte]);
                }
            }
        }
        entry = next;
    }

    qog_drive drive = job.drives[row];
    uint32_t signals = 0;
#pragma unroll
    for (int k = 0; k < QOG_SWARM_QUAD; k++) {
        int signal =
            own.step(job, k, qog_gait_load(job, quad * QOG_SWARM_QUAD + k), drive, sums[k]);
        signals |= (uint32_t)(uint8_t)signal << 8 * k;
    }
    own.store(job, place * QOG_SWARM_QUAD);
    reinterpret_cast<uint32_t *>(job.sent)[place] = signals;
}

#endif
