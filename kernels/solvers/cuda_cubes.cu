/* Enumeration on the GPU: a thread for each cube. A warp's threads read the same energies of
 * cube 0 at the same time, so each load serves them all. */
#include "cuda_engine.cuh"

#define NUMBER double
#define TYPED(name) name##_real
#include "cube.h"

#define NUMBER __int128
#define TYPED(name) name##_wide
#include "cube.h"

constexpr int THREADS = 128;

template <bool wide>
static __global__ void __launch_bounds__(THREADS)
    minimize(qog_cubes cubes, int64_t first, int64_t count, void *minima) {
    int64_t k = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (k >= count)
        return;
    if constexpr (wide)
        static_cast<__int128 *>(minima)[k] = qog_cube_minimize_wide(&cubes, first + k);
    else
        static_cast<double *>(minima)[k] = qog_cube_minimize_real(&cubes, first + k);
}

qog_status qog_cuda_minimize_cubes(qog_workspace *space, const qog_cubes *cubes, int64_t first,
                                   int64_t count, void *minima) {
    const char *doing = "enumerating states";
    size_t size = cubes->wide ? sizeof(__int128) : sizeof(double);
    size_t corner_bytes = size * QOG_CUBE_STATES;
    size_t cell_bytes = size * (size_t)cubes->bits * (size_t)cubes->bits;
    size_t minima_bytes = size * (size_t)count;
    char *corner;
    QOG_TRY(qog_cuda_borrow(space, corner_bytes + cell_bytes + minima_bytes, &corner));
    char *cells = corner + corner_bytes;
    char *found = cells + cell_bytes;
    QOG_CUDA_TRY(cudaMemcpy(corner, cubes->corner, corner_bytes, cudaMemcpyHostToDevice), doing);
    QOG_CUDA_TRY(cudaMemcpy(cells, cubes->cells, cell_bytes, cudaMemcpyHostToDevice), doing);
    qog_cubes there = {cubes->bits, cubes->wide, cells, corner};
    auto kernel = cubes->wide ? minimize<true> : minimize<false>;
    kernel<<<qog_cuda_blocks(count, THREADS), THREADS>>>(there, first, count, found);
    QOG_CUDA_TRY(cudaGetLastError(), doing);
    return qog_cuda_check(cudaMemcpy(minima, found, minima_bytes, cudaMemcpyDeviceToHost), doing);
}
