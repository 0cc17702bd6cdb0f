/* What lets numeric.h, target.h and maths.h compile as C, and under nvcc. Generated kernels get
 * cuda/prelude.cuh instead. */
#ifndef QOG_KERNELS_PORTABLE_H
#define QOG_KERNELS_PORTABLE_H

#include <qog/types.h>

#ifdef __CUDACC__
#include "cuda/prelude.cuh"
#else
#include "half.h"

#define QOG_INLINE static inline __attribute__((always_inline))
#define qog_half_from_short qog_half_from_double
#endif

#include "numeric.h"

#include "target.h"

#endif
