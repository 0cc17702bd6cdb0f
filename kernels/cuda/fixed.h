/* The kernels that do not depend on the model. Each function queues one on a stream. */
#ifndef QOG_KERNELS_CUDA_FIXED_H
#define QOG_KERNELS_CUDA_FIXED_H

#include "portable.h"
#include "tiles.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Values are moved as their bits. */
typedef struct qog_span {
    int64_t *keys;
    int64_t *values;
    int64_t count;
} qog_span;

/* The extremes are whole numbers for i64, and otherwise doubles made to sort as integers: a
 * negative one has all bits but its sign flipped. */
typedef struct qog_survey {
    long long low, high;
    unsigned long long nonzeros, fractions, wild;
} qog_survey;

cudaError_t qog_fixed_survey(const void *values, int dtype, int64_t count, qog_survey *survey,
                             cudaStream_t stream);

/* As with CUB, these two only set `*bytes` when `room` is NULL. */
cudaError_t qog_fixed_keep(void *room, size_t *bytes, qog_span to, qog_span from, int64_t *kept,
                           cudaStream_t stream);
cudaError_t qog_fixed_sort(void *room, size_t *bytes, qog_span pairs, qog_span spare, int first_bit,
                           int end_bit, bool *in_spare, cudaStream_t stream);

/* Gives the first of each run of equal keys the run's sum, and all others, and zero sums, the key
 * -1. A whole sum past `limit` puts its key in `*overflow`. */
cudaError_t qog_fixed_add_runs(qog_span to, qog_span from, bool real, int64_t limit,
                               int64_t *overflow, cudaStream_t stream);

cudaError_t qog_fixed_transpose(qog_span to, qog_span from, int shift, cudaStream_t stream);
cudaError_t qog_fixed_place(qog_span pairs, bool real, const qog_target *target, qog_faults *faults,
                            cudaStream_t stream);

/* `starts` is room for 2 * (rows + 1) numbers. */
cudaError_t qog_fixed_weave(qog_span upper, qog_span lower, bool real,
                            const qog_sparse_target *target, int64_t *starts, cudaStream_t stream);

cudaError_t qog_fixed_tiles(qog_cells cells, qog_tiles tiles, cudaStream_t stream); /* tiles.cu */

#ifdef __cplusplus
}
#endif

#endif
