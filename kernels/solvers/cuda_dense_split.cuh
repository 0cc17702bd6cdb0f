/* A block's part in the product of the next panel's rows with the bits outside the swept panel. */
#ifndef QOG_SOLVERS_CUDA_DENSE_SPLIT_CUH
#define QOG_SOLVERS_CUDA_DENSE_SPLIT_CUH

#include "cuda_dense.cuh"

struct qog_split {
    int number, first_row, first_vector;
    qog_span span;

    /* Blocks that share rows are neighbours, so all but one find them in the cache. */
    __device__ __forceinline__ qog_split(const qog_panel_job &job, int rows, int vectors) {
        int block = (int)blockIdx.x, pitch = job.dense.pitch;
        int across = job.vectors / vectors, down = (job.next.count + rows - 1) / rows;
        number = job.first_split + block / across / down;
        first_row = job.next.first + block / across % down * rows;
        first_vector = block % across * vectors;
        int pads = (pitch - job.swept.count) / QOG_PRODUCT_PAD;
        int from = pads * number / job.splits * QOG_PRODUCT_PAD;
        int to = pads * (number + 1) / job.splits * QOG_PRODUCT_PAD;
        span = {(job.swept.first + job.swept.count + from) % pitch, to - from, pitch};
    }

    /* The first split takes the linear terms along. */
    template <typename Field>
    __device__ __forceinline__ Field linear(const qog_panel_job &job, int row) const {
        return number == 0 && row < job.dense.matrix.bits ? (Field)job.dense.matrix.h[row] : 0;
    }

    /* Where a sum belongs. The vector is counted from the block's first. */
    template <typename Field>
    __device__ __forceinline__ Field *find(const qog_panel_job &job, int vector, int row) const {
        size_t before = (size_t)number * job.vectors + first_vector + vector;
        return static_cast<Field *>(job.partials) + before * job.width + (row - job.next.first);
    }

    /* Stores a lane's sums in one row. In lane 4g + t, sum(k) is vector 8 (k / 2) + 2t + k % 2's.
     */
    template <typename Field, int OCTETS, typename Sum>
    __device__ __forceinline__ void store(const qog_panel_job &job, int row, Sum sum) const {
        if (row - job.next.first >= job.next.count)
            return;
        Field added = linear<Field>(job, row), *to = find<Field>(job, threadIdx.x % 4 * 2, row);
#pragma unroll
        for (int k = 0; k < 2 * OCTETS; k++) {
            *to = added + sum(k);
            to += k % 2 ? 7 * job.width : job.width;
        }
    }
};

/* The product runs beside the chain that was launched before it, whose start shows that all earlier
 * kernels have ended. With no chain, it has to wait for those itself. */
QOG_INLINE void qog_split_begin(const qog_panel_job &job) {
    if (job.swept.count == 0)
        qog_relay_wait();
    else
        qog_relay_pass();
}

/* So that the product's end stands for the chain's too. */
QOG_INLINE void qog_split_end() {
    if (blockIdx.x == gridDim.x - 1)
        qog_relay_wait();
}

#endif
