/* Round Gaussian blobs of width 1, whose right clustering is known. */
#ifndef QOG_BENCH_BLOBS_H
#define QOG_BENCH_BLOBS_H

#include <qog/formats.h>

/* Point i is in blob i % blobs. Their centres are on a square grid in the first two dimensions. */
typedef struct blob_shape {
    int64_t count, dimensions, blobs;
    double apart;
    uint64_t seed;
} blob_shape;

/* Free `points->values` with free. */
qog_status blobs_make(blob_shape shape, qog_points *points);

/* Whether the labels group the points exactly as the blobs do. */
bool blobs_are_found(blob_shape shape, const int64_t *labels);

#endif
