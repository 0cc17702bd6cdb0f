/* What one pass over a matrix tells a search about it. */
#ifndef QOG_SOLVERS_LANDSCAPE_H
#define QOG_SOLVERS_LANDSCAPE_H

#include "engine.h"

typedef struct qog_landscape {
    int64_t bits;
    double *h;           /* on the host */
    double *noise;       /* what rounding may add to each bit's field; 0 where fields are exact */
    qog_field_type type; /* the narrowest that holds every field */
    double density;      /* the share of set bits at which random states are best */
    double spread;       /* how far the most varied field strays among such states */
} qog_landscape;

/* The matrix has at least one bit. Free the landscape even if this fails. */
qog_status qog_landscape_survey(qog_workspace *space, qog_landscape *landscape);
void qog_landscape_free(qog_landscape *landscape);

#endif
