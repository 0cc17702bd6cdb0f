/* The bare product that a dense sweep is set against. */
#ifndef QOG_BENCH_SWEEP_GEMM_H
#define QOG_BENCH_SWEEP_GEMM_H

#include "engine.h"

/* The least time that cuBLAS takes to multiply an i8 matrix on the current GPU by `count` vectors
 * of bits. It is 0 if cuBLAS is not installed, or does not take that shape. */
qog_status time_bare_gemm(const qog_matrix *matrix, int64_t count, double *seconds);

#endif
