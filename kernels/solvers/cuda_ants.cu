/* The ant colony on a GPU: a warp for each ant, and three kernels for each iteration. */
#include "cuda_engine.cuh"

#include "ant_colony.h"

#include <algorithm>

namespace {

/* Small blocks waste the least shared memory, and two warps let the most be resident. */
constexpr int MOST_WARPS = 2, THREADS = 128;

/* Beyond this many on each multiprocessor, ants with local search only make iterations longer. */
constexpr int MOST_IMPROVING_ANTS = 16;

__device__ int warp_number() {
    return (int)((blockIdx.x * blockDim.x + threadIdx.x) / QOG_WARP);
}

__global__ void survey_cities(const __grid_constant__ qog_colony colony) {
    int city = warp_number();
    bool lopsided = false;
    if (city < colony.cities)
        qog_colony_list_near(colony.dtype, &colony, city);
    if (city * QOG_MIRROR_ROWS < colony.cities)
        qog_colony_mirror(colony.dtype, &colony, city, &lopsided);
    if (lopsided)
        atomicOr(colony.lopsided, 1);
}

/* `dtype` is QOG_AUTO in the kernel for the rarer types, which also serves for rooms in device
 * memory. */
template <qog_dtype dtype, bool improves>
__global__ void __launch_bounds__(MOST_WARPS *QOG_WARP)
    run_ants(qog_colony colony, size_t room_bytes) {
    extern __shared__ __align__(16) char shared_rooms[];
    int number = warp_number();
    char *room = shared_rooms + threadIdx.x / QOG_WARP * room_bytes;
    if (dtype == QOG_AUTO && colony.rooms)
        room = colony.rooms + number * room_bytes;
    colony.improves = improves;
    qog_ant_run(dtype == QOG_AUTO ? colony.dtype : dtype, &colony, number, room);
}

__global__ void judge(const __grid_constant__ qog_colony colony) {
    qog_colony_judge(&colony);
}

__global__ void update(const __grid_constant__ qog_colony colony) {
    int place = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (place < colony.cities)
        qog_colony_update(colony.dtype, &colony, colony.state, place);
}

__global__ void gather_cells(const char *table, int size, int count, const int64_t *places,
                             char *cells) {
    int byte = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (byte < count * size)
        cells[byte] = table[places[byte / size] * size + byte % size];
}

struct ant_launch {
    void (*kernel)(qog_colony, size_t);
    int warps;
    size_t shared_bytes;
};

qog_status plan_launch(qog_workspace *space, const qog_colony *colony, bool in_shared,
                       ant_launch *launch) {
    size_t room = qog_ant_room(colony);
    qog_dtype dtype = in_shared ? colony->dtype : QOG_AUTO;
    launch->kernel = !colony->improves  ? run_ants<QOG_AUTO, false>
                     : dtype == QOG_I16 ? run_ants<QOG_I16, true>
                     : dtype == QOG_I32 ? run_ants<QOG_I32, true>
                                        : run_ants<QOG_AUTO, true>;
    launch->warps = colony->improves ? 1 : MOST_WARPS;
    launch->shared_bytes = in_shared ? launch->warps * room : 0;
    return qog_cuda_check(cudaFuncSetAttribute(launch->kernel,
                                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               qog_cuda_space_of(space).shared_bytes),
                          "preparing the ants");
}

qog_status suggest(qog_workspace *space, const qog_colony *colony, int32_t *ants,
                   bool *needs_rooms) {
    const qog_cuda_space &device = qog_cuda_space_of(space);
    *needs_rooms = qog_ant_room(colony) > (size_t)device.shared_bytes;
    ant_launch launch;
    QOG_TRY(plan_launch(space, colony, !*needs_rooms, &launch));
    int blocks;
    QOG_CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                     &blocks, launch.kernel, launch.warps * QOG_WARP, launch.shared_bytes),
                 "preparing the ants");
    blocks = colony->improves ? std::min(blocks, MOST_IMPROVING_ANTS) : blocks;
    *ants = device.multiprocessors * std::max(blocks, 1) * launch.warps;
    return QOG_OK;
}

qog_status allocate(const qog_colony *colony, size_t bytes, void **memory) {
    if (cudaMalloc(memory, bytes) != cudaSuccess) {
        cudaGetLastError();
        return QOG_FAIL(QOG_LIMIT,
                        "%d ants need %.0f MB, which the GPU does not have free; use fewer ants",
                        colony->ants, (double)bytes / 1e6);
    }
    return qog_cuda_check(cudaMemset(*memory, 0, bytes), "making room for the ants");
}

void release(void *memory) {
    cudaFree(memory);
}

qog_status copy(void *to, const void *from, size_t bytes) {
    return qog_cuda_check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying a tour");
}

qog_status survey(qog_workspace *, const qog_colony *colony) {
    survey_cities<<<qog_cuda_blocks((int64_t)colony->cities * QOG_WARP, THREADS), THREADS>>>(
        *colony);
    return qog_cuda_finish("finding each city's neighbours");
}

qog_status iterate(qog_workspace *space, const qog_colony *colony, int count) {
    ant_launch launch;
    QOG_TRY(plan_launch(space, colony, !colony->rooms, &launch));
    for (int k = 0; k < std::max(count, 1); k++) {
        if (count) {
            launch.kernel<<<qog_cuda_blocks(colony->ants, launch.warps), launch.warps * QOG_WARP,
                            launch.shared_bytes>>>(*colony, qog_ant_room(colony));
            judge<<<1, QOG_WARP>>>(*colony);
        }
        update<<<qog_cuda_blocks(colony->cities, THREADS), THREADS>>>(*colony);
    }
    return qog_cuda_finish("running the ants");
}

qog_status gather(qog_workspace *space, const qog_colony *colony, const int64_t *places,
                  void *cells) {
    int count = colony->cities, size = (int)qog_dtype_size(colony->dtype);
    size_t bytes = count * sizeof *places;
    char *there;
    QOG_TRY(qog_cuda_borrow(space, 2 * bytes, &there));
    QOG_TRY(copy(there, places, bytes));
    gather_cells<<<qog_cuda_blocks((int64_t)count * size, THREADS), THREADS>>>(
        (const char *)colony->distances, size, count, (const int64_t *)there, there + bytes);
    QOG_TRY(qog_cuda_finish("reading a tour's distances"));
    return copy(cells, there + bytes, (size_t)count * size);
}

} // namespace

const qog_ant_ops qog_cuda_ants = {suggest, allocate, release, copy, survey, iterate, gather};
