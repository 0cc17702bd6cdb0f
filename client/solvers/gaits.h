/* The settings of simulated bifurcation, which come from the matrix and from what has worked. */
#ifndef QOG_SOLVERS_GAITS_H
#define QOG_SOLVERS_GAITS_H

#include "swarm.h"

typedef struct qog_gaits {
    int levels;
    qog_drive *drives; /* one for each bit */
    qog_gait *gaits;   /* one for each replica */
    double stiffness;  /* the pull against moving all bits together, over the pull to bifurcate */
} qog_gaits;

/* The replicas get a spread of ballistic, discrete and generalised gaits. Free them even if this
 * fails. */
qog_status qog_gaits_create(qog_workspace *space, int64_t count, uint32_t key, qog_gaits *self);
void qog_gaits_free(qog_gaits *self);

/* The child's gait becomes one near the parent's. */
void qog_gaits_breed(qog_gaits *self, int64_t parent, int64_t child, uint32_t key);

#endif
