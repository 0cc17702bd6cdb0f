/* The clustering's kernels. They are queued on the default stream. */
#ifndef QOG_CLUSTER_CUDA_CELLS_H
#define QOG_CLUSTER_CUDA_CELLS_H

#include "formulas.h"

#ifdef __cplusplus
extern "C" {
#endif

void qog_cuda_fill_cells(const qog_cells *cells);
void qog_cuda_dot_columns(const qog_cells *cells);

#ifdef __cplusplus
}
#endif

#endif
