/* A search in progress: what the driver does for every method.
 *
 * It owns the time budget, the target, cancellation, progress, the view and the solutions. A method
 * is a function that takes a search with its view mapped, works in steps of a few milliseconds
 * while qog_search_continue allows, and hands in at least one state whatever happens. */
#ifndef QOG_SOLVERS_SEARCH_H
#define QOG_SOLVERS_SEARCH_H

#include "choice.h"
#include "descent.h"
#include "shortlist.h"

#include <qog/solve.h>

enum { QOG_SEARCH_MEMORY = 4096 };

typedef struct qog_search {
    /* For a method to read. */
    qog_solve_options options;
    int64_t bits;
    int64_t declared_bits; /* those before the slack and auxiliary bits */
    bool has_aliases;      /* some values of its integers can be spelt in several ways */
    double deadline;       /* on qog_clock_seconds, or infinity */
    qog_view *view;
    qog_workspace space;
    qog_structure *structure; /* NULL for a model with no slack */
    qog_shortlist shortlist;
    qog_landscape landscape; /* with QOG_NEED_ROWS */
    qog_descent descent;     /* likewise: where the last offer ended */

    /* A method sets `replicas`, `sweeps` and `optimal`, and `end` when time cuts its work short. */
    qog_solve_report report;
    uint8_t *samples; /* the report's, from malloc */

    /* The driver's own. */
    qog_model *model;
    double started, stopped; /* `stopped` is infinity until a target or the caller stops it */
    bool opened;             /* `space` */
    bool ready;              /* qog_search_note_ready has been called */
    double done;             /* the most that has been reported, since `finish` may move */
    qog_number lowest;       /* energy of all that was submitted */
    double finish;           /* the deadline of the whole search */
    double lowest_offer;     /* of the energies that descents have ended at */
    uint64_t keys_drawn;
    double next_visit;     /* to the pool, or infinity in a search that keeps to itself */
    qog_result_list *seen; /* the pool's best at the last visit */
    bool adopted;          /* it led the shortlist, and no round has started from it yet */
    uint8_t *suggested;    /* the states that the callback in progress has handed in */
    size_t suggested_count;
    struct qog_touring *touring;           /* while `aco` runs, which takes states up as tours */
    uint64_t submitted[QOG_SEARCH_MEMORY]; /* hashes of states, each in the slot that it picks */
} qog_search;

/* `options` are checked, and have their defaults filled in. Close the search even if this fails. */
qog_status qog_search_open(qog_model *model, const qog_solve_options *options, qog_search *search);

/* Hands in the start, if there is one, and maps the matrix. */
qog_status qog_search_map(qog_search *search, qog_view_need need);

/* Maps one of the model's tables instead, whose cells are then the workspace's `values`. */
qog_status qog_search_map_table(qog_search *search, const char *table);
void qog_search_close(qog_search *search);

/* Reports progress, looks at the pool, and tells whether to go on. `done` is the share of the
 * method's work that is behind it, or 0 if only time bounds that. */
bool qog_search_continue(qog_search *search, double done);

/* Gives the next method that many seconds, or those that are left. It tells whether there are any,
 * and neither a target nor the caller has ended the search. */
bool qog_search_allot(qog_search *search, double seconds);

/* A method is set up. If it is the first, and under half of the time is left, it gets that half. */
void qog_search_note_ready(qog_search *search);

/* The next of the seed's random keys. */
uint32_t qog_search_key(qog_search *search);

/* The state that the next round should improve on, or NULL for random ones. It is the best so far,
 * if the caller gave a start or another process has just found it, and it lasts until the next call
 * that is given the search. */
const uint8_t *qog_search_origin(qog_search *search);

/* When even the work of finishing a candidate must end. */
double qog_search_last_moment(const qog_search *search);

/* Hands in a state as it is, but for its slack bits, which are set in place. */
qog_status qog_search_submit(qog_search *search, uint8_t *state);

/* Puts an evaluated solution on the shortlist, which takes it over, and holds it against the
 * target. It tells whether that is the new best. */
bool qog_search_enter(qog_search *search, qog_result_list *answer, double estimate);

/* Descends from a state, and hands in the result if it might make the shortlist. It needs rows. */
qog_status qog_search_offer(qog_search *search, const uint8_t *state);

/* Whether states other than the lowest in energy are worth offering. */
bool qog_search_wants_more(const qog_search *search);

#endif
