/* Sums along the matrix's rows, and sums of its rows, on the GPU. */
#include "cell.h"
#include "cuda_engine.cuh"

constexpr int THREADS = 128;

/* A warp for each row. */
static __global__ void sum_rows(qog_matrix matrix, qog_row_sums *rows) {
    int64_t row = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) / QOG_WARP;
    int lane = (int)threadIdx.x % QOG_WARP;
    if (row >= matrix.bits)
        return;
    int64_t first = matrix.row_start ? matrix.row_start[row] : row * matrix.stride;
    int64_t end = matrix.row_start ? matrix.row_start[row + 1] : first + matrix.bits;
    double h = matrix.h[row];
    double sum = 0, size = 0, largest = 0, squares = 0;
    bool whole = h == rint(h);
    for (int64_t k = first + lane; k < end; k += QOG_WARP) {
        double cell = QOG_CELL(double, matrix.dtype, matrix.values, k);
        sum += cell;
        size += fabs(cell);
        squares += cell * cell;
        largest = fmax(largest, fabs(cell));
        whole = whole && cell == rint(cell);
    }
    for (int apart = QOG_WARP / 2; apart > 0; apart /= 2) {
        sum += __shfl_xor_sync(QOG_ALL_LANES, sum, apart);
        size += __shfl_xor_sync(QOG_ALL_LANES, size, apart);
        squares += __shfl_xor_sync(QOG_ALL_LANES, squares, apart);
        largest = fmax(largest, __shfl_xor_sync(QOG_ALL_LANES, largest, apart));
    }
    whole = __ballot_sync(QOG_ALL_LANES, !whole) == 0;
    if (lane == 0)
        rows[row] = {h, sum, size, largest, squares, whole};
}

qog_status qog_cuda_sum_rows(qog_workspace *space, qog_row_sums *rows) {
    const char *doing = "measuring the matrix";
    int64_t bits = space->matrix.bits;
    size_t bytes = (size_t)bits * sizeof *rows;
    char *memory;
    QOG_TRY(qog_cuda_borrow(space, bytes, &memory));
    sum_rows<<<qog_cuda_blocks(bits * QOG_WARP, THREADS), THREADS>>>(space->matrix,
                                                                     (qog_row_sums *)memory);
    QOG_CUDA_TRY(cudaGetLastError(), doing);
    return qog_cuda_check(cudaMemcpy(rows, memory, bytes, cudaMemcpyDeviceToHost), doing);
}

/* A thread for each field. J is symmetric, so a sparse row stands for its column. */
static __global__ void add_sparse_rows(qog_matrix matrix, const int8_t *change, double *field) {
    int64_t bit = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (bit >= matrix.bits)
        return;
    double sum = field[bit];
    for (int64_t k = matrix.row_start[bit]; k < matrix.row_start[bit + 1]; k++) {
        int sign = change[matrix.column[k]];
        if (sign)
            sum += sign * QOG_CELL(double, matrix.dtype, matrix.values, k);
    }
    field[bit] = sum;
}

/* A thread for each field. Its warp looks at 32 changes at a time, since most are zero. */
static __global__ void add_dense_rows(qog_matrix matrix, const int8_t *change, double *field) {
    int64_t bit = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int lane = (int)threadIdx.x % QOG_WARP;
    bool inside = bit < matrix.bits;
    double sum = inside ? field[bit] : 0;
    for (int64_t first = 0; first < matrix.bits; first += QOG_WARP) {
        unsigned changed =
            __ballot_sync(QOG_ALL_LANES, first + lane < matrix.bits && change[first + lane]);
        for (; changed && inside; changed &= changed - 1) {
            int64_t row = first + __ffs((int)changed) - 1;
            sum += change[row] *
                   QOG_CELL(double, matrix.dtype, matrix.values, row *matrix.stride + bit);
        }
    }
    if (inside)
        field[bit] = sum;
}

qog_status qog_cuda_add_rows(qog_workspace *space, const int8_t *change, double *field) {
    const char *doing = "computing fields";
    size_t bits = (size_t)space->matrix.bits;
    size_t field_bytes = bits * sizeof *field;
    char *memory;
    QOG_TRY(qog_cuda_borrow(space, field_bytes + bits, &memory));
    QOG_CUDA_TRY(cudaMemcpy(memory, field, field_bytes, cudaMemcpyHostToDevice), doing);
    QOG_CUDA_TRY(cudaMemcpy(memory + field_bytes, change, bits, cudaMemcpyHostToDevice), doing);
    auto kernel = space->matrix.row_start ? add_sparse_rows : add_dense_rows;
    kernel<<<qog_cuda_blocks(space->matrix.bits, THREADS), THREADS>>>(
        space->matrix, (const int8_t *)(memory + field_bytes), (double *)memory);
    QOG_CUDA_TRY(cudaGetLastError(), doing);
    return qog_cuda_check(cudaMemcpy(field, memory, field_bytes, cudaMemcpyDeviceToHost), doing);
}
