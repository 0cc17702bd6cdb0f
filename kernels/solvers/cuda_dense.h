/* The GPU's sweepers for dense views. */
#ifndef QOG_SOLVERS_CUDA_DENSE_H
#define QOG_SOLVERS_CUDA_DENSE_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It sweeps by a stream or by panels while flips are many, and by rows once they are few. */
extern const qog_sweeper qog_cuda_dense_sweeper;

/* Each keeps to one of those ways, so that it can be tested and timed alone. Creating a stream
 * fails with QOG_LIMIT where there can be none. */
extern const qog_sweeper qog_cuda_dense_panel_sweeper, qog_cuda_dense_row_sweeper,
    qog_cuda_dense_stream_sweeper;

#ifdef __cplusplus
}
#endif

#endif
