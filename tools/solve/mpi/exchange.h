/* What the ranks tell each other during one search.
 *
 * A rank that beats all it has heard of tells every other, and never waits for one: a rank that has
 * not taken its last letter gets the latest news when it has. */
#ifndef QOG_SOLVE_MPI_EXCHANGE_H
#define QOG_SOLVE_MPI_EXCHANGE_H

#include <qog/solve.h>

typedef enum qog_letter_kind {
    QOG_LETTER_NEWS,
    QOG_LETTER_RESULT, /* one of a search's last, for rank 0 */
    QOG_LETTER_DONE,   /* the last from its rank, as is the next */
    QOG_LETTER_STOP    /* and the other searches should end too */
} qog_letter_kind;

typedef struct qog_letter {
    struct qog_letter *next;
    qog_letter_kind kind;
    int rank;
    int64_t place;    /* of a result, in its rank's report */
    qog_result score; /* only what qog_result_compare reads */
    bool is_tour;     /* the solution is the cities, as int32_t, and not the bits */
    size_t size;
    _Alignas(8) uint8_t solution[];
} qog_letter;

typedef struct qog_exchange {
    qog_model *model;
    bool shares;       /* a search of a set length keeps to itself, so that its seed fixes it */
    bool begun;        /* the search has reported progress */
    bool stopped;      /* by another rank */
    qog_status status; /* of the server, and of this rank's memory */
    int ended;         /* other ranks */
    int64_t taken_up;  /* letters that beat this rank's best */

    qog_letter *known; /* the best that this rank has found or heard of */
    bool unread;       /* it is another's, and the search has not seen it */
    bool *untold;      /* for each rank: it is our own, and has not been sent there */
    double next_look, next_post, next_check;

    qog_letter *results; /* on rank 0 */
} qog_exchange;

/* Close it even if this fails. */
qog_status qog_exchange_open(qog_exchange *exchange, qog_model *model, bool shares);
void qog_exchange_close(qog_exchange *exchange);

/* The failure for a letter whose solution is of another kind than this rank's. */
qog_status qog_exchange_mismatch(const qog_letter *letter);

/* The callbacks of a search, and of its connection. The context is the exchange. */
bool qog_exchange_progress(void *context, const qog_solve_progress *progress);
bool qog_exchange_gives_up(void *context);

/* A collective, which leaves no letter on its way. `report` is NULL if the search gave none. */
void qog_exchange_finish(qog_exchange *exchange, const qog_solve_report *report);

#endif
