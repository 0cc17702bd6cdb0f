/* Reading a matrix cell of any element type, in host and device code alike. */
#ifndef QOG_SOLVERS_CELL_H
#define QOG_SOLVERS_CELL_H

#include <qog/types.h>
#include <string.h>

#ifdef __CUDACC__
#define QOG_INLINE static __device__ __forceinline__
#define QOG_UNROLL _Pragma("unroll")
#else
#define QOG_INLINE static inline __attribute__((always_inline))
#define QOG_UNROLL _Pragma("omp simd")
#endif

/* For finite values. It has no branch, so loops over it vectorise. */
QOG_INLINE float qog_half_widen(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7fff) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112F;
}

/* Element k as a `type`. With a constant `dtype`, one load and one conversion are left. */
#define QOG_CELL(type, dtype, values, k)                         \
    ((dtype) == QOG_I8    ? (type)((const int8_t *)(values))[k]  \
     : (dtype) == QOG_I16 ? (type)((const int16_t *)(values))[k] \
     : (dtype) == QOG_I32 ? (type)((const int32_t *)(values))[k] \
     : (dtype) == QOG_I64 ? (type)((const int64_t *)(values))[k] \
     : (dtype) == QOG_F32 ? (type)((const float *)(values))[k]   \
     : (dtype) == QOG_F64 ? (type)((const double *)(values))[k]  \
                          : (type)qog_half_widen(((const uint16_t *)(values))[k]))

/* Calls an inline function with `dtype` as a constant first argument: a loop for each type. */
#define QOG_WITH_DTYPE(dtype, function, ...)                 \
    do {                                                     \
        switch (dtype) {                                     \
        case QOG_I8: function(QOG_I8, __VA_ARGS__); break;   \
        case QOG_I16: function(QOG_I16, __VA_ARGS__); break; \
        case QOG_I32: function(QOG_I32, __VA_ARGS__); break; \
        case QOG_I64: function(QOG_I64, __VA_ARGS__); break; \
        case QOG_F16: function(QOG_F16, __VA_ARGS__); break; \
        case QOG_F32: function(QOG_F32, __VA_ARGS__); break; \
        default: function(QOG_F64, __VA_ARGS__); break;      \
        }                                                    \
    } while (0)

#endif
