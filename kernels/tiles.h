/* What a back end is told in order to reduce a view to the extremes of its tiles. */
#ifndef QOG_KERNELS_TILES_H
#define QOG_KERNELS_TILES_H

#include <qog/report.h>

/* The arrays are on the device. A back end clears them first. */
typedef struct qog_tiles {
    int64_t span, side; /* as in qog_overview */
    double *low, *high;
    int64_t *nonzeros; /* one number */
} qog_tiles;

/* A view's arrays. Those that its layout lacks are NULL. */
typedef struct qog_cells {
    const void *values;
    const double *h;
    const int64_t *row_start;
    const int32_t *column;
    int64_t bits;
    int64_t count;  /* of a csr view's values */
    int64_t stride; /* of any other's rows, for qog_row_place */
    bool packed;
    qog_dtype dtype;
} qog_cells;

static inline qog_cells qog_cells_at(const void *address, const qog_geometry *g) {
    const char *base = (const char *)address;
    qog_cells cells = {address,
                       g->h_at < 0 ? NULL : (const double *)(base + g->h_at),
                       g->row_start_at < 0 ? NULL : (const int64_t *)(base + g->row_start_at),
                       g->column_at < 0 ? NULL : (const int32_t *)(base + g->column_at),
                       g->bits,
                       g->shape[0],
                       g->layout == QOG_PACKED ? g->bits : g->strides[0],
                       g->layout == QOG_PACKED,
                       g->dtype};
    return cells;
}

#endif
