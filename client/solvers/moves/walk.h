/* A search by chains: running them within its limits, and handing in what they find. */
#ifndef QOG_SOLVERS_WALK_H
#define QOG_SOLVERS_WALK_H

#include "chains.h"
#include "ranking.h"
#include "search.h"

/* The longest that a run should take, so that a search can be stopped. */
#define QOG_WALK_SPAN 0.02

typedef struct qog_walk {
    qog_search *search;
    qog_chains chains;
    bool fixed;      /* by a number of sweeps, so that nothing may depend on the clock */
    double offset;   /* of the model's energy */
    double span;     /* the seconds that a run should take */
    double batch;    /* the proposals that it is thought to have room for */
    double proposed; /* by each chain, in all */
    double lowest;   /* of the energies that have been handed in */
    qog_ranked *ranking;
    uint8_t *state;
} qog_walk;

/* Close the walk even if this fails. `least` is as for qog_chains_open. */
qog_status qog_walk_open(qog_search *search, const qog_moveset *set, double offset, int64_t least,
                         qog_walk *walk);
void qog_walk_close(qog_walk *walk);

/* One run of about `span`, with at most `*left` proposals, which it takes from that. */
qog_status qog_walk_step(qog_walk *walk, double *left);

/* Makes downhill moves until there are none, or until `deadline` or the search's last moment. */
qog_status qog_walk_quench(qog_walk *walk, double deadline);

/* Hands in the best state so far if it is new, and others while they might make the shortlist. */
qog_status qog_walk_harvest(qog_walk *walk);

#endif
