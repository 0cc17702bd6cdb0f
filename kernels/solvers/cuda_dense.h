/* The GPU's sweepers for dense views. */
#ifndef QOG_SOLVERS_CUDA_DENSE_H
#define QOG_SOLVERS_CUDA_DENSE_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It sweeps by panels while flips are many, and by rows once they are few. */
extern const qog_sweeper qog_cuda_dense_sweeper;

/* Each keeps to one of those ways, so that it can be tested and timed alone. */
extern const qog_sweeper qog_cuda_dense_panel_sweeper, qog_cuda_dense_row_sweeper;

#ifdef __cplusplus
}
#endif

#endif
