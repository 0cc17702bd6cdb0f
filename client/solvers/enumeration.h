/* The lowest states of a small model, found by trying them all. */
#ifndef QOG_SOLVERS_ENUMERATION_H
#define QOG_SOLVERS_ENUMERATION_H

#include "arena.h"
#include "engine.h"
#include "number.h"

/* A state as a word, with bit 0 lowest, or a cube's number. */
typedef struct qog_scored {
    qog_wide energy; /* in the enumeration's own units */
    uint64_t word;
} qog_scored;

typedef struct qog_enumeration {
    qog_scored *lowest; /* so far, in order */
    size_t count;
    int64_t cubes_done, cube_count;
    bool lossless; /* the coefficients fit in 128 bits on one scale */

    qog_workspace *space;
    size_t room;
    uint64_t mask;
    int bits;
    qog_cubes exact;  /* for the host */
    qog_cubes quick;  /* for the engine: in doubles, where they are enough */
    qog_wide *listed; /* the energies of one cube */
    void *minima;
    qog_scored *promising;
    qog_arena arena;
} qog_enumeration;

/* `packed` is the upper triangle, on the host, of a model with 1 to QOG_CUBES_MAX_BITS bits. Of
 * states that agree in their first `told_bits` bits, only the lowest counts. It keeps `room` of
 * them. Free the enumeration even if this fails. */
qog_status qog_enumeration_create(qog_workspace *space, int bits, qog_dtype dtype,
                                  const void *packed, int told_bits, size_t room,
                                  qog_enumeration *enumeration);
void qog_enumeration_free(qog_enumeration *enumeration);

/* Does the next few cubes. */
qog_status qog_enumeration_advance(qog_enumeration *enumeration);

#endif
