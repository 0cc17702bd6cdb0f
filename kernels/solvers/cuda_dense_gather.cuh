/* The next panel's fields: the product's splits, and the product with the panel just swept.
 *
 * A block has a few rows and 32 replicas. Each warp takes one run of the swept panel's columns. */
#ifndef QOG_SOLVERS_CUDA_DENSE_GATHER_CUH
#define QOG_SOLVERS_CUDA_DENSE_GATHER_CUH

#include "cuda_dense_visit.cuh"

constexpr int QOG_GATHER_VECTORS = 32;

template <qog_dtype D, typename Field> struct qog_gather {
    static constexpr int BANDS = D == QOG_I8 && sizeof(Field) == 4 ? 2 : 1, ROWS = 16 * BANDS;
    static constexpr int CHUNKS = QOG_RUN / QOG_CHUNK, OCTETS = QOG_GATHER_VECTORS / 8;
    static constexpr int WIDTH = 16 / sizeof(Field);

    /* A thread's fields. */
    struct alignas(16) piece {
        Field fields[WIDTH];

        __device__ __forceinline__ void add(piece other) {
#pragma unroll
            for (int k = 0; k < WIDTH; k++)
                fields[k] += other.fields[k];
        }
    };
    using share = piece[QOG_GATHER_VECTORS][ROWS / WIDTH + 1];

    int offset, first_vector, column;
    qog_strips<D> strips[BANDS][CHUNKS];
    uint4 elements[OCTETS][CHUNKS] = {};

    /* The matrix never changes, so it can be read before the last kernel has ended. */
    __device__ __forceinline__ explicit qog_gather(const qog_panel_job &job)
        : offset((int)blockIdx.x % (job.next.count / ROWS) * ROWS),
          first_vector((int)blockIdx.x / (job.next.count / ROWS) * QOG_GATHER_VECTORS),
          column((int)threadIdx.x / QOG_WARP * QOG_RUN) {
        int first_row = job.next.first + offset;
#pragma unroll
        for (int k = 0; k < BANDS; k++) {
            qog_band<D> band;
            band.find(job.dense.matrix, first_row, first_row + 16 * k);
#pragma unroll
            for (int chunk = 0; chunk < CHUNKS; chunk++)
                strips[k][chunk].load(job.dense.matrix, band,
                                      job.swept.first + column + chunk * QOG_CHUNK);
        }
    }

    /* The next chain will wait for each of these lines. */
    __device__ __forceinline__ void prefetch(const qog_panel_job &job) const {
        constexpr int BYTES = QOG_CELL_BYTES<D>, LINE = 128 / BYTES;
        const qog_matrix &matrix = job.dense.matrix;
        const char *row =
            qog_row_find<D>(matrix, job.next.first + offset + (int)threadIdx.x % ROWS);
        int end = min(job.next.first + offset / QOG_RUN * QOG_RUN + QOG_RUN, (int)matrix.bits);
        for (int at = job.next.first + (int)threadIdx.x / ROWS * LINE; at < end;
             at += QOG_PRODUCT_THREADS / ROWS * LINE)
            qog_line_prefetch(row + (size_t)at * BYTES);
    }

    __device__ __forceinline__ void load_bits(const qog_panel_job &job) {
        const qog_dense &dense = job.dense;
#pragma unroll
        for (int k = 0; k < OCTETS * CHUNKS; k++) {
            if (column < job.swept.count)
                elements[k / CHUNKS][k % CHUNKS] = qog_elements_load(
                    dense.states + (size_t)(first_vector + k / CHUNKS * 8) * dense.pitch,
                    dense.pitch, job.swept.first + column + k % CHUNKS * QOG_CHUNK);
        }
    }

    __device__ __forceinline__ void multiply(share &own) const {
#pragma unroll
        for (int k = 0; k < BANDS * OCTETS; k++) {
            qog_sums<D> sums;
#pragma unroll
            for (int chunk = 0; chunk < CHUNKS; chunk++)
                sums.add(strips[k % BANDS][chunk], elements[k / BANDS][chunk]);
            sums.template each<Field>(k % BANDS * 16, k / BANDS * 8,
                                      [&](int row, int vector, Field sum) {
                                          own[vector][row / WIDTH].fields[row % WIDTH] = sum;
                                      });
        }
    }
};

template <qog_dtype D, typename Field>
static __global__ void __launch_bounds__(QOG_PRODUCT_THREADS) qog_gather_kernel(qog_panel_job job) {
    using Gather = qog_gather<D, Field>;
    using Piece = typename Gather::piece;
    __shared__ typename Gather::share shares[QOG_PRODUCT_WARPS];
    Gather gather(job);
    if (gather.first_vector == 0)
        gather.prefetch(job);
    qog_relay_wait();
    gather.load_bits(job);

    constexpr int PIECES = Gather::ROWS / Gather::WIDTH;
    int vector = (int)threadIdx.x / PIECES, place = (int)threadIdx.x % PIECES;
    size_t at =
        ((size_t)(gather.first_vector + vector) * job.width + gather.offset) / Gather::WIDTH +
        place;
    size_t apart = (size_t)job.vectors * job.width / Gather::WIDTH;
    Piece total = {};
#pragma unroll 10
    for (int split = 0; split < (vector < QOG_GATHER_VECTORS ? job.splits : 0); split++)
        total.add(static_cast<const Piece *>(job.partials)[split * apart + at]);
    gather.multiply(shares[threadIdx.x / QOG_WARP]);
    __syncthreads();
    if (vector >= QOG_GATHER_VECTORS)
        return;
#pragma unroll
    for (int warp = 0; warp < QOG_PRODUCT_WARPS; warp++)
        total.add(shares[warp][vector][place]);
    static_cast<Piece *>(job.outer)[at] = total;
}

#endif
