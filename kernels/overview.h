/* Reducing a finished view to an overview, on its device. */
#ifndef QOG_KERNELS_OVERVIEW_H
#define QOG_KERNELS_OVERVIEW_H

#include "arena.h"
#include "backend.h"

#include <qog/plot.h>

/* The view is a matrix in any layout, and `most_side` is at least 1. The answer is in `arena`. */
qog_status qog_overview_compute(const qog_job *job, const qog_memory *memory,
                                const qog_geometry *geometry, int64_t most_side, qog_arena *arena,
                                qog_overview *overview);

#endif
