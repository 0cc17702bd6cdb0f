/* A panel's product with an i8 view on Hopper, where the copy engine feeds the tensor cores through
 * shared memory. Its portable twin is in cuda_dense_panels.cu.
 *
 * One thread keeps a ring of stages filled. Two groups of four warps multiply 128 rows each. */
#include "cuda_dense_split.cuh"

#include <cuda.h>
#include <dlfcn.h>

constexpr int ROWS = QOG_HOPPER_ROWS, VECTORS = QOG_HOPPER_VECTORS, COLUMNS = QOG_PRODUCT_PAD;
constexpr int STAGES = 4, STAGE_BYTES = (ROWS + VECTORS) * COLUMNS;
constexpr int GROUP = 4 * QOG_WARP, GROUP_ROWS = 128, MULTIPLIERS = ROWS / GROUP_ROWS * GROUP;
constexpr int SWIZZLE_BYTES = 8 * COLUMNS; /* the pattern in which 8 rows avoid bank conflicts */

QOG_INLINE void wait_for(uint32_t barrier, int phase) {
    for (uint32_t done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(barrier), "r"(phase)
                     : "memory");
}

/* The cache's policies. The matrix streams past once, and should not push the splits out. */
constexpr uint64_t EVICT_NORMALLY = 0x1000000000000000, EVICT_FIRST = 0x12f0000000000000;

QOG_INLINE void copy_box(uint32_t to, const void *map, int column, int row, uint32_t barrier,
                         uint64_t policy) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(map), "r"(column), "r"(row), "r"(barrier), "l"(policy)
                 : "memory");
}

/* Of rows of 128 bytes that are swizzled. */
QOG_INLINE uint64_t describe(uint32_t address) {
    return (address & 0x3ffff) >> 4 | 1ULL << 16 | (uint64_t)(SWIZZLE_BYTES >> 4) << 32 |
           1ULL << 62;
}

#define FOUR(k) "+r"(sums[k]), "+r"(sums[k + 1]), "+r"(sums[k + 2]), "+r"(sums[k + 3])
#define SIXTEEN(k) FOUR(k), FOUR(k + 4), FOUR(k + 8), FOUR(k + 12)

/* 64 rows by 128 vectors, over 32 columns. */
QOG_INLINE void multiply(int32_t (&sums)[64], uint32_t rows, uint32_t vectors) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k32.s32.s8.s8 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
                 "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,"
                 "%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,"
                 "%62,%63}, %64, %65, 1;"
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
                 : "l"(describe(rows)), "l"(describe(vectors))
                 : "memory");
}

/* Keeps the compiler from reading the sums before this point. */
QOG_INLINE void settle(int32_t (&sums)[64]) {
    asm volatile("" : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)::"memory");
}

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
            wait_for(room.drained(k), (k / STAGES - 1) % 2);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(room.filled(k)),
                     "r"(STAGE_BYTES)
                     : "memory");
        int column = split.span.at(k * COLUMNS);
        copy_box(room.rows(k), &job.matrix, column, split.first_row, room.filled(k), EVICT_FIRST);
        copy_box(room.vectors(k), &job.states, column, split.first_vector, room.filled(k),
                 EVICT_NORMALLY);
    }
}

QOG_INLINE void drain_stages(const qog_panel_job &job, const qog_split &split, ring room) {
    int first_row = (int)threadIdx.x / GROUP * GROUP_ROWS;
    int32_t sums[2][64] = {};
    settle(sums[0]), settle(sums[1]);
    for (int k = 0; k < split.span.count / COLUMNS; k++) {
        wait_for(room.filled(k), k / STAGES % 2);
        __syncwarp();
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int part = 0; part < 2 * COLUMNS / 32; part++)
            multiply(sums[part % 2],
                     room.rows(k) + (first_row + part % 2 * 64) * COLUMNS + part / 2 * 32,
                     room.vectors(k) + part / 2 * 32);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        if (threadIdx.x % QOG_WARP == 0)
            asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(room.drained(k))
                         : "memory");
    }
    settle(sums[0]), settle(sums[1]);
    int own = (int)threadIdx.x % GROUP;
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
    uint32_t start = (uint32_t)__cvta_generic_to_shared(stages) + SWIZZLE_BYTES - 1;
    ring room = {start - start % SWIZZLE_BYTES, (uint32_t)__cvta_generic_to_shared(barriers)};
    if (threadIdx.x < 2 * STAGES) {
        int arrivals = threadIdx.x < STAGES ? 1 : MULTIPLIERS / QOG_WARP;
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(room.barriers + 8 * threadIdx.x),
            "r"(arrivals)
            : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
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

/* Tells the copy engine of `count` rows of bytes, from which it takes `box_rows` at a time. */
static bool map_rows(qog_tensor_map *map, const void *rows, int64_t width, int64_t count,
                     int box_rows) {
    static_assert(sizeof *map == sizeof(CUtensorMap) &&
                  alignof(qog_tensor_map) >= alignof(CUtensorMap));
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    auto *encode = reinterpret_cast<decltype(cuTensorMapEncodeTiled) *>(
        driver ? dlsym(driver, "cuTensorMapEncodeTiled") : nullptr);
    const cuuint64_t sizes[] = {(cuuint64_t)width, (cuuint64_t)count};
    const cuuint32_t box[] = {COLUMNS, (cuuint32_t)box_rows}, steps[] = {1, 1};
    return encode &&
           encode(reinterpret_cast<CUtensorMap *>(map), CU_TENSOR_MAP_DATA_TYPE_UINT8, 2,
                  const_cast<void *>(rows), sizes, sizes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                  CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

bool qog_hopper_prepare(const qog_dense &dense, qog_hopper *hopper) {
    constexpr int SHARED_BYTES = STAGES * STAGE_BYTES + SWIZZLE_BYTES;
    int vectors = (int)qog_cuda_blocks(dense.count, VECTORS) * VECTORS;
    hopper->threads = MULTIPLIERS + QOG_WARP;
    /* No other GPU has code for the kernel, so asking about it fails there. */
    bool usable = map_rows(&hopper->job.matrix, dense.matrix.values, dense.matrix.stride,
                           dense.matrix.bits, ROWS) &&
                  map_rows(&hopper->job.states, dense.states, dense.pitch, vectors, VECTORS) &&
                  cudaFuncSetAttribute(multiply_split, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       SHARED_BYTES) == cudaSuccess &&
                  hopper->relay.prepare(multiply_split, SHARED_BYTES) == QOG_OK;
    cudaGetLastError();
    return usable;
}
