/* Baselines on the GPU, timed with events. */
#include "dissertation.h"

#include "clock.h"
#include "fail.h"

#include <cuda_runtime.h>
#include <string.h>

#define CUDA_TRY(call)                                                                \
    do {                                                                              \
        cudaError_t error = (call);                                                   \
        if (error != cudaSuccess)                                                     \
            return QOG_FAIL(QOG_FAILED, "a baseline failed (%s) at %s; try --shrink", \
                            cudaGetErrorString(error), #call);                        \
    } while (0)

namespace {

const int BLOCK = 256;

int device;
char *memory;
int64_t size;
cudaEvent_t started, ended;

/* Not zeros, and not all alike: some memory writes those faster. */
__device__ uint4 pattern(int64_t place) {
    unsigned low = (unsigned)place;
    return make_uint4(low, ~low, low * 2654435761U, 0x3ff00000U);
}

template <int STORES> __global__ void fill_by_pieces(uint4 *words, int64_t count) {
    int64_t first = (int64_t)blockIdx.x * blockDim.x * STORES + threadIdx.x;
#pragma unroll
    for (int store = 0; store < STORES; store++) {
        int64_t place = first + store * blockDim.x;
        if (place < count)
            words[place] = pattern(place);
    }
}

__global__ void fill_by_strides(uint4 *words, int64_t count) {
    for (int64_t place = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; place < count;
         place += (int64_t)gridDim.x * blockDim.x)
        words[place] = pattern(place);
}

__global__ void add_to_cells(assignment problem, int64_t cells, double *matrix) {
    int64_t place = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (place < cells)
        add_to_cell(problem, place, matrix);
}

const struct {
    void (*kernel)(uint4 *, int64_t);
    int threads, stores; /* of a block, and of a thread */
} fills[] = {{fill_by_pieces<1>, 256, 1}, {fill_by_pieces<1>, 512, 1}, {fill_by_pieces<2>, 256, 2},
             {fill_by_pieces<4>, 128, 4}, {fill_by_pieces<4>, 256, 4}, {fill_by_pieces<8>, 256, 8},
             {fill_by_strides, 256, 64}};

unsigned blocks_for(int64_t count, int each) {
    return (unsigned)((count + each - 1) / each);
}

qog_status stop_clock(double *seconds) {
    float milliseconds;
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaEventRecord(ended));
    CUDA_TRY(cudaEventSynchronize(ended));
    CUDA_TRY(cudaEventElapsedTime(&milliseconds, started, ended));
    *seconds = milliseconds / 1e3;
    return QOG_OK;
}

qog_status select_device(const qog_view_info *view) {
    CUDA_TRY(cudaSetDevice(device = view->device));
    if (!ended) {
        CUDA_TRY(cudaEventCreate(&started));
        CUDA_TRY(cudaEventCreate(&ended));
    }
    return QOG_OK;
}

qog_status reserve(int64_t bytes, int) {
    char *old = memory;
    memory = nullptr;
    size = (bytes + 15) / 16 * 16;
    CUDA_TRY(cudaFree(old));
    if (size)
        CUDA_TRY(cudaMalloc(&memory, size));
    return QOG_OK;
}

qog_status read_back(int64_t at, size_t bytes, void *host) {
    CUDA_TRY(cudaMemcpy(host, memory + at, bytes, cudaMemcpyDeviceToHost));
    return QOG_OK;
}

qog_status fill(int way, double *seconds) {
    int64_t count = size / 16;
    unsigned blocks = blocks_for(count, fills[way].threads * fills[way].stores);
    CUDA_TRY(cudaEventRecord(started));
    fills[way].kernel<<<blocks, fills[way].threads>>>((uint4 *)memory, count);
    return stop_clock(seconds);
}

qog_status add_with_costs(assignment problem, const double *costs, double *seconds) {
    int64_t n = (int64_t)problem.resources * problem.jobs, cells = n * (n + 1) / 2;
    CUDA_TRY(cudaMemcpy((void *)problem.cost, costs, n * sizeof(double), cudaMemcpyHostToDevice));
    CUDA_TRY(cudaEventRecord(started));
    CUDA_TRY(cudaMemsetAsync(memory, 0, cells * sizeof(double)));
    add_to_cells<<<blocks_for(cells, BLOCK), BLOCK>>>(problem, cells, (double *)memory);
    return stop_clock(seconds);
}

qog_status clear_then_add(const assignment *problem, double *seconds) {
    double *costs;
    CUDA_TRY(cudaMalloc(&costs, sizeof(double) * problem->resources * problem->jobs));
    assignment on_device = *problem;
    on_device.cost = costs;
    qog_status status = add_with_costs(on_device, problem->cost, seconds);
    cudaFree(costs);
    return status;
}

qog_status map(const qog_view_info *view, double *seconds) {
    cudaIpcMemHandle_t handle;
    static_assert(sizeof handle == sizeof view->ipc_handle, "a handle has 64 bytes");
    memcpy(&handle, view->ipc_handle, sizeof handle);
    void *address;
    double start = qog_clock_seconds();
    CUDA_TRY(cudaIpcOpenMemHandle(&address, handle, cudaIpcMemLazyEnablePeerAccess));
    *seconds = qog_clock_seconds() - start;
    CUDA_TRY(cudaIpcCloseMemHandle(address));
    return QOG_OK;
}

int64_t device_bytes_used() {
    size_t free_bytes, total;
    if (cudaSetDevice(device) != cudaSuccess || cudaMemGetInfo(&free_bytes, &total) != cudaSuccess)
        return 0;
    return (int64_t)(total - free_bytes);
}

} // namespace

const baseline cuda_baseline = {select_device, reserve,        read_back, QOG_COUNT(fills),
                                fill,          clear_then_add, map,       device_bytes_used};
