/* libqog-solve: search for a model's best solutions, on the device that holds its matrix.
 *
 * A search is an ordinary client. It maps a view, works on it in place, and submits what it finds
 * to the version's pool as it goes. On a named model, and unless `sweeps` is set, it also takes
 * up better solutions that others put there meanwhile. */
#ifndef QOG_SOLVE_H
#define QOG_SOLVE_H

#include <qog/model.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qog_solve_progress {
    const char *method;
    double seconds;            /* since the call */
    double done;               /* from 0 to 1. It never falls */
    const qog_result *best;    /* so far, or NULL. It lasts until the callback returns */
    struct qog_search *search; /* the library's own */
    int64_t cities;
    const int32_t *tour; /* as in the report: `best` as a tour, or NULL */
} qog_solve_progress;

/* From the progress callback: hands the search a solution that was found elsewhere, as a byte, 0 or
 * 1, for each bit. They are copied. When the callback has returned, the server evaluates them. If
 * they beat the search's best, its next round starts from there, and they may meet its target. */
QOG_API qog_status qog_solve_suggest(const qog_solve_progress *progress, const uint8_t *bits);

/* The same for `aco`, with each of `progress->cities` cities once. It is checked, measured and
 * copied. If it is shorter than the colony's best, the ants go on from there. */
QOG_API qog_status qog_solve_suggest_tour(const qog_solve_progress *progress, const int32_t *tour);

/* Zero it, then set `size` to its sizeof. A zero leaves that choice to the library. */
typedef struct qog_solve_options {
    size_t size;
    const char *method; /* NULL is "auto" */

    /* The time for the whole call. The search gets at least half of it, however long the view
     * takes to build. With 0, `exact` runs to its end, and the others take 2 s unless `sweeps` is
     * set.
     */
    double seconds;

    /* Stop at a feasible solution whose objective is at least this good. */
    bool has_target;
    double target;

    uint64_t seed;
    int64_t replicas;     /* searched side by side */
    int64_t sweeps;       /* stop after this many; the seed then fixes the answer */
    int64_t solutions;    /* how many to report, at most; they differ in the model's variables */
    int threads;          /* on the CPU */
    const uint8_t *start; /* a solution to improve on: a byte, 0 or 1, for each bit */

    /* Called on the calling thread, many times a second once the view is mapped. Returning false
     * ends the search, which reports the best so far. */
    bool (*progress)(void *context, const qog_solve_progress *progress);
    void *context;

    int64_t trotters; /* the slices of each replica, for `sqa`: an even number */

    /* For `sa`, `pt` and `sqa` with `sweeps`. A temperature is held instead of falling, so that the
     * samples follow exp(-energy / temperature). For `pt` it is that of the coldest replicas. */
    bool keep_samples;
    double temperature;
    double transverse_field; /* for `sqa` to hold, in the units of the energy */

    /* For `aco`, whose iterations `sweeps` counts. An ant takes an edge with a chance in proportion
     * to pheromone^alpha / distance^beta. Either power may be 0, so each has a flag. */
    bool has_alpha, has_beta;
    double alpha, beta;
    double rho; /* the share of the pheromone that evaporates in an iteration */
    int64_t ants;
    int64_t candidates; /* the nearest cities that an ant chooses among */
    bool no_local_search;
    int64_t stagnation; /* stop after this many iterations in a row with no shorter tour */

    /* Instead of `start`, for any method on a tour problem: each of its cities once. */
    const int32_t *start_tour;
} qog_solve_options;

typedef enum qog_solve_end {
    QOG_SOLVE_COMPLETE = 0, /* every state was tried, or the sweeps were made */
    QOG_SOLVE_TIME = 1,
    QOG_SOLVE_TARGET = 2,
    QOG_SOLVE_CANCELLED = 3,
    QOG_SOLVE_STAGNATION = 4
} qog_solve_end;

/* The library allocates it, and later releases may add fields at its end. */
typedef struct qog_solve_report {
    size_t count;                     /* at least 1 */
    const qog_result *const *results; /* as the server evaluated them; feasible first, best first */
    const char *method;               /* never "auto" */
    uint64_t seed;
    double seconds, seconds_to_best;
    qog_solve_end end;
    bool optimal;     /* no state has a lower energy than the first result */
    int64_t replicas; /* 0 for a method that has none */
    int64_t sweeps;   /* that each replica made */

    /* The view that was searched. */
    qog_layout layout;
    qog_dtype dtype;
    bool rounded; /* no exact view could be had, so the search saw rounded cells */
    int device;   /* the CUDA ordinal in this process, or -1 for the CPU */

    int64_t trotters; /* 0 for a method that has none */

    /* With `keep_samples`: a state for each replica, a byte a bit, one after another. It is the
     * best that the replica was in, or with `temperature` its last (for `pt`, of the coldest
     * replicas only). No descent has touched them. A search that ends before its first sweep may
     * have none. */
    int64_t sample_count;
    const uint8_t *samples;

    /* From `aco`, and otherwise zeros. Its results have no bits, and one array, `tour`, whose
     * labels are the cities' in the order of the visits. Their objective is the tour's length,
     * which the host has added up from the table. */
    int64_t cities;
    const int32_t *tour; /* that of the first result, from city 0 */
    int64_t ants, candidates;
    double alpha, beta, rho;
    bool local_search;
} qog_solve_report;

/* `options` may be NULL. Running out of time, or finding nothing feasible, is not a failure. */
QOG_API qog_status qog_model_solve(qog_model *model, const qog_solve_options *options,
                                   qog_solve_report **report);

/* Checks and measures a tour of a problem that `aco` takes, with no search and no bits. The report
 * has one result, as `aco` gives them, which goes the tour's own way round from city 0. */
QOG_API qog_status qog_model_evaluate_tour(qog_model *model, const int32_t *tour,
                                           qog_solve_report **report);

/* NULL is allowed. */
QOG_API void qog_solve_report_free(qog_solve_report *report);

/* Negative if `a` is the better, positive if `b` is. Feasible solutions come first, by objective,
 * and then the others, by energy. */
QOG_API int qog_result_compare(qog_sense sense, const qog_result *a, const qog_result *b);

typedef struct qog_method {
    const char *name;
    const char *summary;
} qog_method;

/* The methods, "auto" first. Past the last, NULL. */
QOG_API const qog_method *qog_method_at(size_t index);

/* Fails as qog_model_solve would for options that suit no model. It needs no server. */
QOG_API qog_status qog_solve_options_check(const qog_solve_options *options);

/* "complete", "time", "target", "cancelled" or "stagnation". An unknown value gives NULL. */
QOG_API const char *qog_solve_end_name(qog_solve_end end);

#ifdef __cplusplus
}
#endif

#endif
