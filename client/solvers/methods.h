/* The methods: what each takes and needs. Each is defined beside its code. */
#ifndef QOG_SOLVERS_METHODS_H
#define QOG_SOLVERS_METHODS_H

#include "search.h"

/* The options that only some methods take. */
enum {
    QOG_TAKES_REPLICAS = 1,
    QOG_TAKES_SWEEPS = 2,
    QOG_TAKES_SAMPLING = 4, /* a temperature to hold, and samples to keep */
    QOG_TAKES_SLICES = 8,   /* their number, and a transverse field */
    QOG_TAKES_ANTS = 16,    /* and the colony's other settings */
};

enum { QOG_USUAL_SECONDS = 2 };

typedef struct qog_solver {
    qog_method method;
    unsigned takes;
    int64_t most_bits;
    double seconds; /* its default budget, or 0 if it ends by itself */

    /* It searches among tours, and so maps what it needs and takes up a start by itself. */
    bool tours;
    qog_view_need need; /* otherwise, what is mapped for it */

    /* May be NULL. If this sets `ran`, it has made the search in place of `run`. */
    qog_status (*try_moves)(qog_search *search, bool *ran);
    qog_status (*run)(qog_search *search);
} qog_solver;

extern const qog_solver qog_solver_auto, qog_solver_sa, qog_solver_pt, qog_solver_sqa,
    qog_solver_exact, qog_solver_sb, qog_solver_tabu, qog_solver_aco;

/* NULL names `auto`. */
qog_status qog_solver_find(const char *name, const qog_solver **solver);

/* Picks a method for the model, or leaves `*chosen` as `auto`, whose run is a contest. */
qog_status qog_auto_choose(qog_model *model, const qog_solve_options *options,
                           const qog_solver **chosen);

#endif
