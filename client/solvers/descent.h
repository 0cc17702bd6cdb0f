/* Steepest descent from one state, by single flips that the slack bits follow. */
#ifndef QOG_SOLVERS_DESCENT_H
#define QOG_SOLVERS_DESCENT_H

#include "arena.h"
#include "landscape.h"

#include <qog/report.h>

typedef struct qog_descent {
    /* Where the last run ended. */
    uint8_t *state;
    double *field;
    double energy; /* without the offset */
    double noise;  /* what rounding may have added to it */

    qog_workspace *space;
    const qog_landscape *landscape;
    const qog_structure *structure;
    int8_t *change;
    double *cost;
    double *penalty; /* each slack's weight in the matrix */
    qog_arena arena;
} qog_descent;

/* `structure` may be NULL. Free the descent even if this fails. */
qog_status qog_descent_create(qog_workspace *space, const qog_landscape *landscape,
                              const qog_structure *structure, qog_descent *descent);
void qog_descent_free(qog_descent *descent);

/* It gives up when qog_clock_seconds passes `deadline`, or when `state` proves far from any
 * minimum of a large model, since each flip looks at every bit. */
qog_status qog_descent_run(qog_descent *descent, const uint8_t *state, double deadline);

#endif
