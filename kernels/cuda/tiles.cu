/* The extremes of a view's tiles, on the GPU. */
#include "fixed.h"

#include "read.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int WARP = 32;

/* Among doubles of one sign, the one farthest from zero has the largest bits, and a cleared tile
 * has the smallest. A plain read first spares most threads the atomic. */
__device__ void widen(const qog_tiles &tiles, int64_t tile, double value) {
    if (value == 0)
        return;
    auto *extreme = (unsigned long long *)(value < 0 ? tiles.low : tiles.high) + tile;
    auto bits = (unsigned long long)__double_as_longlong(value);
    if (bits > *extreme)
        atomicMax(extreme, bits);
}

/* Every thread of the warp must call it. */
__device__ void count(const qog_tiles &tiles, unsigned long long nonzeros) {
    for (int distance = WARP / 2; distance; distance /= 2)
        nonzeros += __shfl_down_sync(~0U, nonzeros, distance);
    if (threadIdx.x % WARP == 0 && nonzeros)
        atomicAdd((unsigned long long *)tiles.nonzeros, nonzeros);
}

/* A thread goes down one column of one row of tiles, so that a warp reads neighbouring cells. */
__global__ void take_columns(qog_cells cells, qog_tiles tiles) {
    int64_t j = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    int64_t first = blockIdx.y * tiles.span;
    int64_t end = j >= cells.bits ? 0 : j < first + tiles.span ? j + 1 : first + tiles.span;
    double low = 0, high = 0;
    unsigned long long nonzeros = 0;
    for (int64_t i = first; i < end; i++) {
        double value = qog_read_real(cells.values, cells.dtype,
                                     qog_row_place(cells.stride, cells.packed, i) + j);
        low = fmin(low, value);
        high = fmax(high, value);
        nonzeros += value != 0;
    }
    int64_t tile = blockIdx.y * tiles.side + j / tiles.span;
    widen(tiles, tile, low);
    widen(tiles, tile, high);
    count(tiles, nonzeros);
}

__global__ void take_entries(qog_cells cells, qog_tiles tiles) {
    int64_t k = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    double value = 0;
    if (k < cells.count) {
        int64_t i = qog_search(cells.row_start, cells.bits + 1, k + 1) - 1;
        int64_t j = cells.column[k];
        value = j > i ? qog_read_real(cells.values, cells.dtype, k) : 0;
        widen(tiles, i / tiles.span * tiles.side + j / tiles.span, value);
    }
    count(tiles, value != 0);
}

__global__ void take_diagonal(qog_cells cells, qog_tiles tiles) {
    int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    double value = i < cells.bits ? cells.h[i] : 0;
    widen(tiles, i / tiles.span * (tiles.side + 1), value);
    count(tiles, value != 0);
}

unsigned blocks_for(int64_t threads) {
    return (unsigned)((threads + THREADS - 1) / THREADS);
}

} // namespace

cudaError_t qog_fixed_tiles(qog_cells cells, qog_tiles tiles, cudaStream_t stream) {
    size_t bytes = (size_t)(tiles.side * tiles.side) * sizeof(double);
    cudaError_t result = cudaMemsetAsync(tiles.nonzeros, 0, sizeof *tiles.nonzeros, stream);
    if (result || !cells.bits)
        return result;
    result = cudaMemsetAsync(tiles.low, 0, bytes, stream);
    result = result ? result : cudaMemsetAsync(tiles.high, 0, bytes, stream);
    if (result)
        return result;
    dim3 columns(blocks_for(cells.bits), (unsigned)tiles.side);
    if (!cells.row_start)
        take_columns<<<columns, THREADS, 0, stream>>>(cells, tiles);
    else if (cells.count)
        take_entries<<<blocks_for(cells.count), THREADS, 0, stream>>>(cells, tiles);
    if (cells.h)
        take_diagonal<<<blocks_for(cells.bits), THREADS, 0, stream>>>(cells, tiles);
    return cudaGetLastError();
}
