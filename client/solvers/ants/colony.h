/* A MAX-MIN ant system over a table of distances. It needs no server. */
#ifndef QOG_SOLVERS_ANTS_COLONY_H
#define QOG_SOLVERS_ANTS_COLONY_H

#include "ants.h"

#include <qog/solve.h>

/* Its user fills in `space`, `ops`, and the colony's `cities`, `dtype`, `distances` and `key`. */
typedef struct qog_nest {
    qog_workspace *space;
    const qog_ant_ops *ops;
    qog_colony colony;
    qog_colony_state state; /* the host's copy */
    double alpha, beta, rho;

    void *memory;
    qog_city *stops; /* room for one tour on the host, and for its cells and their places */
    int64_t *places, *cells;
} qog_nest;

/* Chooses what the options leave open, and lists the candidates. Close the nest even if this
 * fails. */
qog_status qog_nest_open(qog_nest *nest, const qog_solve_options *options);

/* Instead, only what qog_nest_measure needs. */
qog_status qog_nest_prepare(qog_nest *nest);
void qog_nest_close(qog_nest *nest);

qog_status qog_nest_iterate(qog_nest *nest, int count);

/* Makes a valid tour the lead and the best. It needs an iteration before it. */
qog_status qog_nest_adopt(qog_nest *nest, const int32_t *tour, double length);

/* An ant's last tour, or with -1 the best of all. Neither is checked. */
qog_status qog_nest_read_tour(qog_nest *nest, int ant, int32_t *tour);

/* Adds up a valid tour's distances on the host: exactly, if they are whole. */
qog_status qog_nest_measure(qog_nest *nest, const int32_t *tour, qog_number *length);

#endif
