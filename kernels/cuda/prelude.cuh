/* What CUDA C needs before the text that all back ends share. */
#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#define INFINITY __longlong_as_double(0x7ff0000000000000LL)
#define NAN __longlong_as_double(0x7ff8000000000000LL)
#endif

#define QOG_INLINE static __device__ __forceinline__
#define QOG_GLOBAL
#define QOG_LOCAL

#define QOG_THREAD threadIdx.x
#define QOG_BLOCK_ACROSS blockIdx.x
#define QOG_BLOCK_DOWN blockIdx.y
#define QOG_BARRIER() __syncthreads()
#define QOG_LOG2(power) (__ffs(power) - 1)
#define QOG_STORE_VECTOR(to, vector) qog_stream((stored_vector *)(to), vector)

/* Marks the cells as the first to leave the cache, which makes a long run of stores quicker. */
template <typename cells> QOG_INLINE void qog_stream(cells *to, const cells &from) {
    uint4 bits;
    memcpy(&bits, &from, sizeof from);
    if (sizeof from == sizeof(uint4))
        __stcs((uint4 *)to, bits);
    else if (sizeof from == sizeof(uint2))
        __stcs((uint2 *)to, uint2{bits.x, bits.y});
    else
        *to = from;
}

QOG_INLINE uint16_t qog_half_from_double(double value) {
    uint16_t half;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(value));
    return half;
}

/* Two quick conversions for one slow one. Whatever a float would round is past a half's range. */
QOG_INLINE uint16_t qog_half_from_short(int32_t value) {
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"((float)value));
    return half;
}

QOG_INLINE double qog_half_to_double(uint16_t half) {
    double value;
    asm("cvt.f64.f16 %0, %1;" : "=d"(value) : "h"(half));
    return value;
}

#define QOG_LOAD(address) __ldg(address)
#define QOG_REAL(bits) __longlong_as_double((long long)(bits))
