/* What lets numeric.h, target.h and maths.h compile as C, and under nvcc. Generated kernels get
 * their back end's prelude instead. OpenCL's `long long` is not 64 bits, so those texts have none.
 */
#ifndef QOG_KERNELS_PORTABLE_H
#define QOG_KERNELS_PORTABLE_H

#include <qog/types.h>

#ifdef __CUDACC__
#include "cuda/prelude.cuh"
#else
#include "half.h"

#define QOG_INLINE static inline __attribute__((always_inline))
#define QOG_GLOBAL
#define qog_half_from_short qog_half_from_double
#endif

#include "numeric.h"

#include "target.h"

#endif
