/* A model's moves: its board on the host, and the way between bits and the values of slots. */
#ifndef QOG_SOLVERS_MOVESET_H
#define QOG_SOLVERS_MOVESET_H

#include "arena.h"
#include "chain.h"
#include "landscape.h"

#include <qog/report.h>

/* Seats that trade values among themselves, and so always hold the same ones. The first `real` of
 * them set bits, and the others keep the values that those are not using. */
typedef struct qog_circle {
    int32_t first, count, real;
} qog_circle;

typedef struct qog_moveset {
    qog_board board;
    int64_t bits;
    bool constrained; /* it has moves or followers that single flips lack */
    int32_t movers;   /* slots that have tickets */
    int64_t sweep;    /* proposals */

    /* The board's arrays, to write to. */
    qog_slot *slots;
    int32_t *options;

    int32_t *dealt; /* a value for each slot, in which every circle has its own */
    int32_t circle_count;
    qog_circle *circles;
    int64_t first_auxiliary; /* the bits from here on are the last followers */
    qog_arena arena;
} qog_moveset;

/* Makes the slots. Free the set even if this fails. */
qog_status qog_moveset_create(const qog_structure *structure, const qog_model_info *info,
                              qog_moveset *set);
void qog_moveset_free(qog_moveset *set);

/* Completes the board from the matrix: its followers, its noise, and whether it is a path. */
qog_status qog_moveset_fit(qog_moveset *set, const qog_structure *structure,
                           const qog_model_info *info, qog_workspace *space,
                           const qog_landscape *landscape);

/* Random values. */
void qog_moveset_shuffle(const qog_moveset *set, uint64_t seed, int32_t *values);

/* The values that `state` spells, or if it breaks what the moves keep, some that are near it. */
qog_status qog_moveset_read(const qog_moveset *set, const uint8_t *state, int32_t *values);

/* Writes every bit. Auxiliary bits are at their best, and slack bits are clear. */
qog_status qog_moveset_write(const qog_moveset *set, const int32_t *values, uint8_t *state);

/* For the parts of this folder. */

const qog_chain_engine *qog_chain_engine_of(const qog_workspace *space);

/* Zeroed room that lasts as long as the set. It returns from the caller if there is none. */
#define QOG_MOVESET_NEW(set, array, count)                                                 \
    do {                                                                                   \
        (array) = qog_arena_allocate(&(set)->arena, (size_t)(count) + 1, sizeof *(array)); \
        if (!(array))                                                                      \
            return QOG_NO_MEMORY();                                                        \
    } while (0)

#endif
