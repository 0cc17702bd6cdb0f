/* Holds what the server made of a puzzle against the naive evaluator, state by state. */
#ifndef QOG_CONFORMANCE_MEANING_H
#define QOG_CONFORMANCE_MEANING_H

#include "puzzle.h"
#include "snapshot.h"

/* How much was checked, so that a run which checks next to nothing can fail. */
typedef struct tally {
    int64_t searched;   /* puzzles whose every state was judged */
    int64_t exhaustive; /* of those, the ones for which the server evaluated every bit string */
    int64_t optima;     /* of those, the ones whose automatic weights were put to the test */
    int64_t strings;    /* that the server evaluated */
} tally;

/* Gives QOG_FAILED, with the finding as libqog's error message, if the two disagree. */
qog_status meaning_check(puzzle *made, qog_model *model, const snapshot *matrix, tally *done);

#endif
