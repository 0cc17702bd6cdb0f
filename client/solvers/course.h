/* Taking a population along a course of sweeps, paced by their count or by the clock. */
#ifndef QOG_SOLVERS_COURSE_H
#define QOG_SOLVERS_COURSE_H

#include "population.h"

typedef struct qog_course {
    /* The temperature and the bond at a point from 0 to 1. */
    qog_sweep (*plan)(const qog_population *population, double progress);

    /* If not NULL, it is called after every `between` sweeps, with the last one's temperature. */
    qog_status (*pause)(void *context, double temperature);
    void *context;
    int64_t between;
} qog_course;

/* Makes `sweeps`, which may be infinite. Unless the population is fixed, it hurries as much as it
 * must to reach the end on time, however busy the device is. */
qog_status qog_course_run(qog_population *population, const qog_course *course, double sweeps);

/* A whole method, whose rounds are made by `anneal`. Given a number of sweeps, there is one round.
 * Otherwise they grow for as long as that helps, and the last takes the time that is left.
 * `sweeps` may be infinite, and `expected` is how many there will be time for. */
typedef qog_status qog_round(qog_population *population, double sweeps, double expected);
qog_status qog_course_repeat(qog_search *search, int slices, qog_round *anneal);

#endif
