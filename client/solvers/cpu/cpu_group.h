/* A group: the replicas that one thread sweeps together. */
#ifndef QOG_SOLVERS_CPU_GROUP_H
#define QOG_SOLVERS_CPU_GROUP_H

#include "engine.h"

/* On a sparse matrix a vector's lanes are this many replicas. On a dense one a group is a single
 * replica, and vectors run along its rows: that way it pays only for its own flips. */
enum { QOG_LANES = 16 };

static inline int qog_group_lanes(const qog_matrix *matrix) {
    return matrix->row_start ? QOG_LANES : 1;
}

/* The arrays go by bit and then by lane. They are padded to a multiple of QOG_GROUP_STRETCH bits,
 * which is how many have their thresholds drawn at once. */
enum { QOG_GROUP_STRETCH = 64 };

typedef struct qog_group {
    _Alignas(64) double energy[QOG_LANES];
    double best_energy[QOG_LANES];
    void *field;
    uint8_t *state, *best_state;
    uint32_t first_replica;
} qog_group;

/* Makes the restart if there is one, else the sweeps. */
typedef struct qog_group_job {
    const qog_matrix *matrix;
    const qog_restart *restart;
    const qog_sweep *sweeps;
    int count;
} qog_group_job;

void qog_group_run(const qog_group_job *job, qog_field_type type, qog_group *group);

#endif
