/* What one thread of the dissertation's kernel does, for the CPU and the GPU. */
#ifndef QOG_BENCH_DISSERTATION_H
#define QOG_BENCH_DISSERTATION_H

#include "baseline.h"

#include <math.h>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

/* The original finds the row with sqrtf and 32-bit products, which is wrong from a few thousand
 * bits on. A double's root is right up to 2^25 bits, since it tells whole squares from others. */
static inline ANYWHERE void add_to_cell(assignment problem, int64_t place, double *matrix) {
    int64_t twice = 2 * (int64_t)problem.resources * problem.jobs + 1;
    int row = (int)(((double)twice - sqrt((double)(twice * twice - 8 * place))) / 2);
    int column = (int)(place + row - row * (twice - row) / 2);
    if (row == column)
        matrix[place] += problem.cost[row] - problem.lambda1;
    else if (row / problem.jobs == column / problem.jobs)
        matrix[place] += 2 * problem.lambda1;
    else if (row % problem.jobs == column % problem.jobs)
        matrix[place] += problem.lambda2;
}

#endif
