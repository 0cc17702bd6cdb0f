/* Temperatures for an anneal, from the model's own coefficients. */
#ifndef QOG_SOLVERS_SCHEDULE_H
#define QOG_SOLVERS_SCHEDULE_H

#include "landscape.h"

enum { QOG_SCHEDULE_KNOTS = 4 };

/* Cooling is geometric from each knot to the next. */
typedef struct qog_schedule {
    double temperature[QOG_SCHEDULE_KNOTS];
    double progress[QOG_SCHEDULE_KNOTS]; /* from 0 to 1 */
} qog_schedule;

/* `state` is a local minimum, or near one, and `field` holds its fields. */
qog_schedule qog_schedule_derive(const qog_landscape *landscape, const uint8_t *state,
                                 const double *field);

double qog_schedule_temperature(const qog_schedule *schedule, double progress);

/* The two ends of the main stretch. */
static inline double qog_schedule_hot(const qog_schedule *schedule) {
    return schedule->temperature[1];
}

static inline double qog_schedule_cold(const qog_schedule *schedule) {
    return schedule->temperature[2];
}

#endif
