/* A sparse matrix, put in the order in which the colour sweepers visit it.
 *
 * No two bits of one colour are coupled, so visiting them all at once makes the same flips as
 * visiting them in turn. Coefficients are whole numbers of a unit, so no sum depends on its order.
 *
 * Replicas are swept in packs. A pack is one slice of each of QOG_PACK rings: its lanes. */
#ifndef QOG_SOLVERS_COLOURING_H
#define QOG_SOLVERS_COLOURING_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { QOG_PACK = 16 };

/* Bits go by their places: by colour, and within a colour by falling degree. */
typedef struct qog_colouring {
    int32_t bits, colours;
    int32_t *bit;          /* at each place */
    int32_t *colour_start; /* colours + 1 places */
    int32_t *row_start, *neighbour;
    int64_t *coupling, *h;

    /* A power of two. It is 1 for whole coefficients whose sizes add up to less than 2^60.
     * Otherwise they are rounded to about 2^-60 of that sum. */
    double unit;

    /* In units: the largest coupling, a bound on fields, and a bound on energies. */
    int64_t largest, widest, total;
} qog_colouring;

/* A sweep by colours reads every coupling, whether or not a bit flips, and copies them first. */
bool qog_colouring_suits(int64_t bits, int64_t couplings);

/* `matrix` is csr, in host memory. Free the colouring even if this fails. */
qog_status qog_colouring_create(const qog_matrix *matrix, qog_colouring *colouring);
void qog_colouring_free(qog_colouring *colouring);

static inline int64_t qog_pack_count(const qog_replicas *replicas) {
    return (replicas->count / replicas->slices + QOG_PACK - 1) / QOG_PACK * replicas->slices;
}

/* A replica's pack * QOG_PACK + its lane. */
static inline int64_t qog_pack_slot(const qog_replicas *replicas, int64_t replica) {
    int64_t ring = replica / replicas->slices, slice = replica % replicas->slices;
    return (ring / QOG_PACK * replicas->slices + slice) * QOG_PACK + ring % QOG_PACK;
}

/* The replica in a lane. Lanes past the last ring give `count` or more. */
#define QOG_PACK_REPLICA(slices, pack, lane) \
    (((pack) / (slices)*QOG_PACK + (lane)) * (slices) + (pack) % (slices))

/* The word for a visit's threshold. Each ring reads one sequence from a point of its own, so a pack
 * draws one word a bit instead of 16. No ring meets a word twice, so each is an exact chain.
 * A flip is made when its cost, in units and as a float, is below
 * temperature * factor * (qog_word_to_pack_allowance(word) - the bonds' cost). */
#define QOG_PACK_WORD(key, place, ring, slice) \
    qog_word_draw(key, (uint32_t)(place) + (uint32_t)(ring), (uint32_t)(slice))

#ifdef __cplusplus
}
#endif

#endif
