/* Round Gaussian blobs of width 1, whose right clustering is known. */
#include "blobs.h"

#include "fail.h"

#include <math.h>
#include <stdlib.h>

qog_status blobs_make(blob_shape shape, qog_points *points) {
    double *values = calloc((size_t)(shape.count * shape.dimensions), sizeof *values);
    if (!values)
        return QOG_NO_MEMORY();
    *points = (qog_points){sizeof *points, shape.count, shape.dimensions, .values = values};
    unsigned short state[3] = {0x330e, (unsigned short)shape.seed,
                               (unsigned short)(shape.seed >> 16)};
    int64_t side = shape.dimensions > 1 ? (int64_t)ceil(sqrt((double)shape.blobs)) : shape.blobs;
    for (int64_t i = 0; i < shape.count; i++) {
        const int64_t grid[2] = {i % shape.blobs % side, i % shape.blobs / side};
        for (int64_t k = 0; k < shape.dimensions; k++) {
            double radius = sqrt(-2 * log(1 - erand48(state)));
            *values++ = radius * cos(2 * M_PI * erand48(state)) +
                        (k < 2 ? shape.apart * (double)grid[k] : 0);
        }
    }
    return QOG_OK;
}

bool blobs_are_found(blob_shape shape, const int64_t *labels) {
    for (int64_t i = 0; i < shape.count; i++) {
        if (labels[i] != labels[i % shape.blobs])
            return false;
        for (int64_t j = 0; i < shape.blobs && j < i; j++) {
            if (labels[j] == labels[i])
                return false;
        }
    }
    return true;
}
