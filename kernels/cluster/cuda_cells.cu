/* The clustering's kernels: a warp takes a column, so that its lanes touch neighbouring cells. */
#include "cuda_cells.h"

enum { WARP = 32, WARPS = 8 };

static __global__ void fill_cells(const __grid_constant__ qog_cells cells) {
    int64_t column = (int64_t)blockIdx.x * WARPS + threadIdx.y;
    if (column >= cells.columns)
        return;
    for (int64_t row = threadIdx.x; row < cells.rows; row += WARP)
        cells.out[column * cells.rows + row] = qog_cell(&cells, row, column);
}

static __global__ void dot_columns(const __grid_constant__ qog_cells cells) {
    int64_t column = (int64_t)blockIdx.x * WARPS + threadIdx.y;
    if (column >= cells.columns)
        return;
    const double *a = cells.a + column * cells.rows, *b = cells.b + column * cells.rows;
    double sum = 0;
#pragma unroll 4
    for (int64_t row = threadIdx.x; row < cells.rows; row += WARP)
        sum += a[row] * b[row];
    for (int apart = WARP / 2; apart; apart /= 2)
        sum += __shfl_down_sync(~0U, sum, apart);
    if (threadIdx.x == 0)
        cells.out[column] = sum;
}

static unsigned blocks_for(const qog_cells *cells) {
    return (unsigned)((cells->columns + WARPS - 1) / WARPS);
}

void qog_cuda_fill_cells(const qog_cells *cells) {
    fill_cells<<<blocks_for(cells), dim3(WARP, WARPS)>>>(*cells);
}

void qog_cuda_dot_columns(const qog_cells *cells) {
    dot_columns<<<blocks_for(cells), dim3(WARP, WARPS)>>>(*cells);
}
