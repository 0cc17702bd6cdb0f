/* Hopper's copy engine, its barriers, and products that four warps make from shared memory.
 *
 * Only for files that are compiled for sm_90a. A uint32_t address is one in shared memory. */
#ifndef QOG_SOLVERS_CUDA_HOPPER_CUH
#define QOG_SOLVERS_CUDA_HOPPER_CUH

#include "cuda_dense.cuh"

#include <cuda.h>
#include <dlfcn.h>

constexpr int QOG_TEAM = 4 * QOG_WARP, QOG_TEAM_ROWS = 64; /* who makes a product, and its height */

/* A box is some rows of this many bytes. If swizzled, it starts at a multiple of the pattern. */
constexpr int QOG_BOX_COLUMNS = 128, QOG_SWIZZLE_BYTES = 8 * QOG_BOX_COLUMNS;

/* The cache's policies. The matrix streams past once, and should push nothing else out. */
constexpr uint64_t QOG_EVICT_NORMALLY = 0x1000000000000000, QOG_EVICT_FIRST = 0x12f0000000000000;

QOG_INLINE uint32_t qog_shared_address(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* Where a byte is in a swizzled box, whose columns then avoid bank conflicts. */
QOG_INLINE int qog_swizzle(int row, int column) {
    return row * QOG_BOX_COLUMNS + (column ^ row % 8 * 16);
}

/* Shows the thread's stores in shared memory to the copy engine and the tensor cores. */
QOG_INLINE void qog_shared_publish() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

QOG_INLINE void qog_barrier_init(uint32_t barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
    qog_shared_publish();
}

QOG_INLINE void qog_barrier_arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/* Arrives, and makes the barrier wait for boxes of so many bytes. */
QOG_INLINE void qog_barrier_expect(uint32_t barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

QOG_INLINE void qog_barrier_wait(uint32_t barrier, int phase) {
    for (uint32_t done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(barrier), "r"(phase)
                     : "memory");
}

/* What lies outside the map, on any side, arrives as zeros. */
QOG_INLINE void qog_box_copy(uint32_t to, const qog_tensor_map &map, int column, int row,
                             uint32_t barrier, uint64_t policy) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(&map), "r"(column), "r"(row), "r"(barrier), "l"(policy)
                 : "memory");
}

/* A swizzled box from `column` on, as a product takes it. */
QOG_INLINE uint64_t qog_box_describe(uint32_t address, int column) {
    return (((address & 0x3ffff) >> 4 | 1U << 16) + column / 16) |
           (uint64_t)(QOG_SWIZZLE_BYTES >> 4) << 32 | 1ULL << 62;
}

#define FOUR(k) "+r"(sums[k]), "+r"(sums[k + 1]), "+r"(sums[k + 2]), "+r"(sums[k + 3])
#define SIXTEEN(k) FOUR(k), FOUR(k + 4), FOUR(k + 8), FOUR(k + 12)

/* Starts to add the product of 64 rows with 128 vectors, over 32 columns of two swizzled boxes. A
 * warp has 16 of the rows, and for each 8 vectors, four sums a lane as in cuda_mma.cuh. */
QOG_INLINE void qog_team_multiply(int32_t (&sums)[64], uint64_t rows, uint64_t vectors) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k32.s32.s8.s8 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
                 "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,"
                 "%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,"
                 "%62,%63}, %64, %65, 1;"
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
                 : "l"(rows), "l"(vectors)
                 : "memory");
}

/* With 32 vectors. */
QOG_INLINE void qog_team_multiply(int32_t (&sums)[16], uint64_t rows, uint64_t vectors) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k32.s32.s8.s8 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, %16, %17, 1;"
                 : SIXTEEN(0)
                 : "l"(rows), "l"(vectors)
                 : "memory");
}

/* With 8. */
QOG_INLINE void qog_team_multiply(int32_t (&sums)[4], uint64_t rows, uint64_t vectors) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0,%1,%2,%3}, %4, %5, 1;"
                 : FOUR(0)
                 : "l"(rows), "l"(vectors)
                 : "memory");
}

#undef SIXTEEN
#undef FOUR

/* Products stand between these two. */
QOG_INLINE void qog_team_begin() {
    __syncwarp();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

QOG_INLINE void qog_team_finish() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

/* Keeps the compiler from moving any use of the sums across this point. */
template <int COUNT> QOG_INLINE void qog_team_settle(int32_t (&sums)[COUNT]) {
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        asm volatile("" : "+r"(sums[k])::"memory");
}

/* Tells the copy engine of `count` rows of bytes, from which it takes `box_rows` at a time. */
inline bool qog_tensor_map_make(qog_tensor_map *map, const void *rows, int64_t width, int64_t count,
                                int box_rows, CUtensorMapSwizzle swizzle) {
    static_assert(sizeof *map == sizeof(CUtensorMap) &&
                  alignof(qog_tensor_map) >= alignof(CUtensorMap));
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    auto *encode = reinterpret_cast<decltype(cuTensorMapEncodeTiled) *>(
        driver ? dlsym(driver, "cuTensorMapEncodeTiled") : nullptr);
    const cuuint64_t sizes[] = {(cuuint64_t)width, (cuuint64_t)count};
    const cuuint32_t box[] = {QOG_BOX_COLUMNS, (cuuint32_t)box_rows}, steps[] = {1, 1};
    return encode &&
           encode(reinterpret_cast<CUtensorMap *>(map), CU_TENSOR_MAP_DATA_TYPE_UINT8, 2,
                  const_cast<void *>(rows), sizes, sizes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                  swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

#endif
