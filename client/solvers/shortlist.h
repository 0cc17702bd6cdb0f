/* The best few solutions of a search, as the server evaluated them. */
#ifndef QOG_SOLVERS_SHORTLIST_H
#define QOG_SOLVERS_SHORTLIST_H

#include <qog/solve.h>

typedef struct qog_listed {
    qog_result_list *answer; /* owned, with one result */
    uint64_t hash;           /* of its values */
    double estimate;         /* the solver's own figure for it, or NAN */
} qog_listed;

/* In the order of qog_result_compare. No two have the same values. */
typedef struct qog_shortlist {
    qog_sense sense;
    size_t count, room;
    qog_listed *entries;
    void (*release)(void *answer); /* qog_free, unless its user makes the answers */
} qog_shortlist;

qog_status qog_shortlist_create(qog_sense sense, size_t room, qog_shortlist *list);
void qog_shortlist_free(qog_shortlist *list);

/* Keeps `answer` or frees it. Returns whether it is the new best. */
bool qog_shortlist_add(qog_shortlist *list, qog_result_list *answer, double estimate);

/* NULL past the end. */
const qog_result *qog_shortlist_at(const qog_shortlist *list, size_t index);

/* Whether it is full, of feasible solutions. */
bool qog_shortlist_settled(const qog_shortlist *list);

#endif
