/* The tensor cores' instructions, each with a twin for the GPUs that lack it.
 *
 * All add a warp's product of 16 rows by 8 columns to `sum`. Lane 4g + t holds rows g and g + 8 of
 * the left factor, column g of the right, and a quarter of the terms of each. Its sums are those of
 * row g and then of row g + 8, in columns 2t and 2t + 1. */
#ifndef QOG_SOLVERS_CUDA_MMA_CUH
#define QOG_SOLVERS_CUDA_MMA_CUH

#include "cell.h"
#include "cuda_engine.cuh"

/* Four bytes a lane, of 8 rows. */
template <bool SIGNED>
QOG_INLINE void qog_mma_word(int32_t &first, int32_t &second, uint32_t left, uint32_t right) {
    if constexpr (SIGNED)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(first), "+r"(second)
            : "r"(left), "r"(right));
    else
        asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(first), "+r"(second)
            : "r"(left), "r"(right));
}

/* Eight bytes a lane. Those on the right are always signed. */
template <bool SIGNED>
QOG_INLINE void qog_mma_bytes(int32_t (&sum)[4], uint2 upper, uint2 lower, uint2 right) {
#if __CUDA_ARCH__ >= 800
    if constexpr (SIGNED)
        asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
            : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(right.x), "r"(right.y));
    else
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
            : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(right.x), "r"(right.y));
#else
    qog_mma_word<SIGNED>(sum[0], sum[1], upper.x, right.x);
    qog_mma_word<SIGNED>(sum[2], sum[3], lower.x, right.x);
    qog_mma_word<SIGNED>(sum[0], sum[1], upper.y, right.y);
    qog_mma_word<SIGNED>(sum[2], sum[3], lower.y, right.y);
#endif
}

/* Two f16 cells a lane on the left, and on the right two signed bytes: a word's low or high ones.
 */
QOG_INLINE void qog_mma_halves(float (&sum)[4], uint32_t upper, uint32_t lower, uint32_t bytes,
                               bool high) {
    /* As f16, 0x6400 + b is 1024 + b, and 0x6480 is 1152. */
    uint32_t right = __byte_perm(bytes ^ 0x80808080U, 0x64646464U, high ? 0x4342 : 0x4140);
    asm("sub.f16x2 %0, %0, %1;" : "+r"(right) : "r"(0x64806480U));
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(upper), "r"(lower), "r"(right));
}

struct qog_four_doubles {
    double at[4];
};

/* It is a call, since a tile has hundreds of them. */
[[maybe_unused]] static __device__ __noinline__ qog_four_doubles qog_mma_by_shuffles(double upper,
                                                                                     double lower,
                                                                                     double right) {
    int lane = (int)threadIdx.x % QOG_WARP;
    qog_four_doubles sums = {};
#pragma unroll
    for (int k = 0; k < 16; k++) {
        double row = __shfl_sync(QOG_ALL_LANES, k % 4 < 2 ? upper : lower, lane / 4 * 4 + k / 4);
        double column = __shfl_sync(QOG_ALL_LANES, right, (lane % 4 * 2 + k % 2) * 4 + k / 4);
        sums.at[k % 4] = fma(row, column, sums.at[k % 4]);
    }
    return sums;
}

/* One double a lane. */
QOG_INLINE void qog_mma_doubles(double (&sum)[4], double upper, double lower, double right) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
        : "d"(upper), "d"(lower), "d"(right));
#else
    qog_four_doubles product = qog_mma_by_shuffles(upper, lower, right);
    sum[0] += product.at[0], sum[1] += product.at[1];
    sum[2] += product.at[2], sum[3] += product.at[3];
#endif
}

#endif
