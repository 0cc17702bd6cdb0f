/* The temperature of chains that are annealed, and the price at which they break inequalities. */
#ifndef QOG_SOLVERS_HEAT_H
#define QOG_SOLVERS_HEAT_H

#include "chains.h"

/* An anneal is steered this many times. */
enum { QOG_HEAT_STAGES = 128 };

typedef struct qog_heat {
    /* From qog_heat_measure. */
    double top;   /* a temperature at which no move is out of reach */
    double guess; /* at the hot end */
    double price; /* likewise */
    double unit;  /* a share of the proposals: one in a sweep for each slot that is in play */
    uint32_t level_chance;

    /* Of the anneal. */
    double lead;
    double first_rate, last_rate; /* of uphill moves */
    double temperature, progress;
    double hot, cold; /* the temperatures that its main stretch began and ended at */
} qog_heat;

/* The chains are at local minima, or near them. */
qog_status qog_heat_measure(qog_chains *chains, qog_heat *heat);

typedef enum qog_heat_start {
    QOG_HEAT_HOT,
    QOG_HEAT_HOTTER,
    QOG_HEAT_TOP, /* hotter, and from the top, for a penalty that has yet to be avoided */
    QOG_HEAT_WARM /* so as not to melt a good state */
} qog_heat_start;

/* For chains that have just been restarted. */
void qog_heat_begin(qog_heat *heat, qog_heat_start start, qog_chains *chains);

/* Sets their temperature and price from what they did since the last call. */
void qog_heat_steer(qog_heat *heat, double progress, qog_chains *chains);

/* Sets their price alone. */
void qog_heat_hold(qog_chains *chains);

#endif
