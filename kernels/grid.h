/* The grid of blocks with which templates/cells.h covers a region. */
#ifndef QOG_KERNELS_GRID_H
#define QOG_KERNELS_GRID_H

#include "tiling.h"

typedef struct qog_grid {
    qog_region region; /* the rows that one launch takes */
    int period;
    unsigned groups;
    int64_t across, down; /* in blocks; none across if the rows have no cells */
} qog_grid;

/* Takes as many rows off the top of `rest` as a launch can. */
qog_grid qog_grid_take(qog_region *rest, const qog_program *program, qog_tiling tiling,
                       const qog_target *target);

#endif
