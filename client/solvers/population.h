/* The replicas of one search, and what every annealing method does with them: restart them, take
 * them along a course of sweeps, and hand in the best. */
#ifndef QOG_SOLVERS_POPULATION_H
#define QOG_SOLVERS_POPULATION_H

#include "ranking.h"
#include "schedule.h"
#include "search.h"

typedef struct qog_population {
    qog_search *search;
    qog_replicas replicas;
    bool fixed;            /* by a number of sweeps, so that nothing may depend on the clock */
    bool warm;             /* the last restart was from a solution */
    double seconds;        /* the method's budget */
    qog_schedule schedule; /* once there has been a harvest */
    double schedule_basis; /* the energy of the state that gave the schedule */
    double lowest;         /* the energy of the best replica that has been offered */
    double mean;           /* of the replicas' best energies, when they were last ranked */
    double reserve;        /* the seconds that a harvest takes */
    double *energies;      /* room for a number a replica */
    qog_ranked *ranking;
    uint8_t *state;
} qog_population;

/* There are `rings` of `slices` replicas. With 0 rings, it takes the options' or chooses. Close the
 * population even if this fails. */
qog_status qog_population_open(qog_search *search, int64_t rings, int slices, qog_population *self);
void qog_population_close(qog_population *self);

/* From the search's origin if it has one, else from random states. */
qog_status qog_population_restart(qog_population *self);

/* Where in its schedule a round is. One from a solution begins a third of the way along, so as not
 * to melt it. */
static inline double qog_population_along(const qog_population *self, double progress) {
    return self->warm ? (1 + 2 * progress) / 3 : progress;
}

/* Ends a round: quenches the replicas, ranks them, and offers the best. Others follow for as long
 * again as the round took, if they can help. */
qog_status qog_population_harvest(qog_population *self, double round_began, double quench_deadline);

/* A round that only descends, which gives an answer at once, and a schedule. */
qog_status qog_population_scout(qog_population *self);

/* Hands in a new best in the middle of a round. */
qog_status qog_population_look(qog_population *self);

/* Adds a replica's present or best state to the report's samples, if the caller wants them. */
qog_status qog_population_sample(qog_population *self, int64_t replica, bool best);

#endif
