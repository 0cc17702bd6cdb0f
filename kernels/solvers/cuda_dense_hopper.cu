/* A panel's product with an i8 view on Hopper, where the copy engine feeds the tensor cores through
 * shared memory. Its portable twin is in cuda_dense_panels.cu.
 *
 * One thread keeps a ring of stages filled. Two teams multiply 128 rows each. */
#include "cuda_dense_split.cuh"
#include "cuda_hopper.cuh"

constexpr int ROWS = QOG_HOPPER_ROWS, VECTORS = QOG_HOPPER_VECTORS, COLUMNS = QOG_BOX_COLUMNS;
constexpr int STAGES = 4, STAGE_BYTES = (ROWS + VECTORS) * COLUMNS;
constexpr int SHARE = 2 * QOG_TEAM_ROWS, MULTIPLIERS = ROWS / SHARE * QOG_TEAM;

namespace {

/* Addresses in shared memory. */
struct ring {
    uint32_t stages, barriers;

    __device__ uint32_t rows(int k) const {
        return stages + k % STAGES * STAGE_BYTES;
    }
    __device__ uint32_t vectors(int k) const {
        return rows(k) + ROWS * COLUMNS;
    }
    __device__ uint32_t filled(int k) const {
        return barriers + k % STAGES * 8;
    }
    __device__ uint32_t drained(int k) const {
        return filled(k) + STAGES * 8;
    }
};

} // namespace

QOG_INLINE void fill_stages(const qog_hopper_job &job, const qog_split &split, ring room) {
    for (int k = 0; k < split.span.count / COLUMNS; k++) {
        if (k >= STAGES)
            qog_barrier_wait(room.drained(k), (k / STAGES - 1) % 2);
        qog_barrier_expect(room.filled(k), STAGE_BYTES);
        int column = split.span.at(k * COLUMNS);
        qog_box_copy(room.rows(k), job.matrix, column, split.first_row, room.filled(k),
                     QOG_EVICT_FIRST);
        qog_box_copy(room.vectors(k), job.states, column, split.first_vector, room.filled(k),
                     QOG_EVICT_NORMALLY);
    }
}

QOG_INLINE void drain_stages(const qog_panel_job &job, const qog_split &split, ring room) {
    int first_row = (int)threadIdx.x / QOG_TEAM * SHARE;
    int32_t sums[2][64] = {};
    qog_team_settle(sums[0]), qog_team_settle(sums[1]);
    for (int k = 0; k < split.span.count / COLUMNS; k++) {
        qog_barrier_wait(room.filled(k), k / STAGES % 2);
        qog_team_begin();
#pragma unroll
        for (int part = 0; part < 2 * COLUMNS / 32; part++)
            qog_team_multiply(sums[part % 2],
                              qog_box_describe(room.rows(k) + (first_row + part % 2 * 64) * COLUMNS,
                                               part / 2 * 32),
                              qog_box_describe(room.vectors(k), part / 2 * 32));
        qog_team_finish();
        if (threadIdx.x % QOG_WARP == 0)
            qog_barrier_arrive(room.drained(k));
    }
    qog_team_settle(sums[0]), qog_team_settle(sums[1]);
    int own = (int)threadIdx.x % QOG_TEAM;
    int row = split.first_row + first_row + own / QOG_WARP * 16 + own % QOG_WARP / 4;
#pragma unroll
    for (int part = 0; part < 4; part++)
        split.store<int32_t, VECTORS / 8>(job, row + part / 2 * 64 + part % 2 * 8, [&](int k) {
            return sums[part / 2][k / 2 * 4 + part % 2 * 2 + k % 2];
        });
}

static __global__ void __launch_bounds__(MULTIPLIERS + QOG_WARP, 1)
    multiply_split(const __grid_constant__ qog_hopper_job job) {
    extern __shared__ uint4 stages[];
    __shared__ uint64_t barriers[2 * STAGES];
    uint32_t start = qog_shared_address(stages) + QOG_SWIZZLE_BYTES - 1;
    ring room = {start - start % QOG_SWIZZLE_BYTES, qog_shared_address(barriers)};
    if (threadIdx.x < 2 * STAGES) {
        int arrivals = threadIdx.x < STAGES ? 1 : MULTIPLIERS / QOG_WARP;
        qog_barrier_init(room.barriers + 8 * threadIdx.x, arrivals);
    }
    qog_split split(job.panel, ROWS, VECTORS);
    __syncthreads();
    qog_split_begin(job.panel);
    if (threadIdx.x < MULTIPLIERS)
        drain_stages(job.panel, split, room);
    else if (threadIdx.x == MULTIPLIERS)
        fill_stages(job, split, room);
    qog_split_end();
}

bool qog_hopper_prepare(const qog_dense &dense, qog_hopper *hopper) {
    constexpr int SHARED_BYTES = STAGES * STAGE_BYTES + QOG_SWIZZLE_BYTES;
    int vectors = (int)qog_cuda_blocks(dense.count, VECTORS) * VECTORS;
    hopper->threads = MULTIPLIERS + QOG_WARP;
    /* No other GPU has code for the kernel, so asking about it fails there. */
    bool usable = qog_tensor_map_make(&hopper->job.matrix, dense.matrix.values, dense.matrix.stride,
                                      dense.matrix.bits, ROWS, CU_TENSOR_MAP_SWIZZLE_128B) &&
                  qog_tensor_map_make(&hopper->job.states, dense.states, dense.pitch, vectors,
                                      VECTORS, CU_TENSOR_MAP_SWIZZLE_128B) &&
                  cudaFuncSetAttribute(multiply_split, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       SHARED_BYTES) == cudaSuccess &&
                  hopper->relay.prepare(multiply_split, SHARED_BYTES) == QOG_OK;
    cudaGetLastError();
    return usable;
}
