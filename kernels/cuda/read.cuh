/* Reading an array of any element type, for the kernels that do not depend on the model. */
#ifndef QOG_KERNELS_CUDA_READ_CUH
#define QOG_KERNELS_CUDA_READ_CUH

#include "portable.h"

QOG_INLINE double qog_read_real(const void *values, int dtype, int64_t k) {
    switch (dtype) {
    case QOG_F64: return ((const double *)values)[k];
    case QOG_F32: return ((const float *)values)[k];
    case QOG_F16: return qog_half_to_double(((const uint16_t *)values)[k]);
    case QOG_I64: return (double)((const int64_t *)values)[k];
    case QOG_I32: return ((const int32_t *)values)[k];
    case QOG_I16: return ((const int16_t *)values)[k];
    default: return ((const int8_t *)values)[k];
    }
}

#endif
