/* Which flip a tabu chain makes, and how chains lie in memory, for host and device code alike.
 *
 * A bid packs a flip's cost, a tie-break and the bit's value into one integer, so the step's flip
 * is a plain minimum, whichever way the bits are divided among lanes and threads. */
#ifndef QOG_SOLVERS_TABU_RULES_H
#define QOG_SOLVERS_TABU_RULES_H

#include "metropolis.h"
#include "tabu.h"

#include <math.h>

/* Narrow bids are int32_t, and the others int64_t. Real fields are double, the others int32_t. */
typedef enum qog_bid_kind { QOG_BID_NARROW, QOG_BID_WIDE, QOG_BID_REAL } qog_bid_kind;

/* What one call works on: a round's start if `count` is 0, else that many steps. */
typedef struct qog_tabu_job {
    qog_matrix matrix;
    qog_bid_kind kind;
    uint32_t mask;  /* all ones, covering every bit's number */
    int64_t stride; /* from one chain to the next in the arrays that go by bit */
    void *fields;
    int32_t *marks; /* twice the step from which a bit may flip again, plus its value */
    uint8_t *best_states;
    double *energies, *best_energies;

    qog_tabu_round round;
    int first_step, count;
} qog_tabu_job;

static inline qog_tabu_job qog_tabu_plan(const qog_tabu *tabu) {
    qog_tabu_job job;
    memset(&job, 0, sizeof job);
    job.matrix = tabu->space->matrix;
    job.kind = tabu->type == QOG_FIELD_F64                               ? QOG_BID_REAL
               : tabu->type == QOG_FIELD_I16 && job.matrix.bits <= 32768 ? QOG_BID_NARROW
                                                                         : QOG_BID_WIDE;
    while (job.mask < job.matrix.bits - 1)
        job.mask = 2 * job.mask + 1;
    job.stride = (job.matrix.bits + 63) / 64 * 64;
    return job;
}

static inline size_t qog_tabu_field_bytes(const qog_tabu_job *job) {
    return job->kind == QOG_BID_REAL ? sizeof(double) : sizeof(int32_t);
}

static inline size_t qog_tabu_chain_bytes(const qog_tabu_job *job) {
    return (size_t)job->stride * (qog_tabu_field_bytes(job) + sizeof(int32_t) + 1) +
           2 * sizeof(double);
}

/* Divides `count` times that many bytes among the arrays. */
static inline void qog_tabu_lay_out(qog_tabu_job *job, int64_t count, void *memory) {
    size_t cells = (size_t)(count * job->stride);
    job->fields = memory;
    job->marks = (int32_t *)((char *)memory + cells * qog_tabu_field_bytes(job));
    job->best_states = (uint8_t *)(job->marks + cells);
    job->energies = (double *)(job->best_states + cells);
    job->best_energies = job->energies + count;
}

/* No one tenure or shake suits every model, so each chain draws its own for each round. */
QOG_INLINE uint32_t qog_tabu_temper(const qog_tabu_round *round, uint32_t chain) {
    return qog_word_draw(~round->key, 0, chain);
}

/* A chain draws from all of its bits afresh down to one in 32; after a given state, an eighth of
 * that. `kept` is the value that the bit has otherwise. */
QOG_INLINE int32_t qog_tabu_shake(const qog_tabu_round *round, uint32_t chain, uint32_t bit,
                                  bool kept) {
    uint32_t halvings = (qog_tabu_temper(round, chain) >> 16) % 6;
    halvings += round->start == QOG_TABU_GIVEN ? 3 : 0;
    uint32_t word = qog_word_draw(round->key ^ 0x80000000U, bit, chain);
    bool drawn = round->start == QOG_TABU_AFRESH || word <= UINT32_MAX >> halvings;
    return drawn ? qog_word_mix(word) < round->chance : kept;
}

/* A flipped bit rests for 1 to this many steps, which always leaves a bit that is free. */
QOG_INLINE uint32_t qog_tabu_longest_rest(const qog_tabu_job *job, uint32_t chain) {
    uint32_t bits = (uint32_t)job->matrix.bits;
    uint32_t longest = 12 + (bits >> (2 + (qog_tabu_temper(&job->round, chain) & 0xffff) % 5));
    return longest < bits / 2 ? longest : bits / 2;
}

/* The low bits of a step's word break its ties, and the high ones choose the rest. */
QOG_INLINE uint32_t qog_tabu_word(const qog_tabu_job *job, uint32_t chain, int step) {
    return qog_word_draw(job->round.key, (uint32_t)step, chain);
}

QOG_INLINE int32_t qog_tabu_mark(int step, uint32_t word, uint32_t longest_rest, int32_t value) {
    uint32_t rest = (uint32_t)((uint64_t)word * longest_rest >> 32) + (longest_rest > 0);
    return 2 * (step + 1 + (int32_t)rest) + value;
}

/* A bit that rests may still flip at a cost below this, which would make a new best. */
QOG_INLINE int32_t qog_tabu_whole_gap(double best, double energy) {
    return (int32_t)fmax(best - energy, -0x1p31);
}

/* The bits of a double order it by size, apart from its sign. The last make way for the tie. */
QOG_INLINE int64_t qog_tabu_real_rank(double cost, uint32_t mask) {
    int64_t bits;
    memcpy(&bits, &cost, sizeof bits);
    return (bits < 0 ? -(bits & INT64_MAX) : bits) & ~(2 * (int64_t)mask + 1);
}

#define QOG_TABU_BID(type, kind, cost, bit, value, salt, mask)                    \
    ((type)((kind) == QOG_BID_REAL     ? qog_tabu_real_rank((double)(cost), mask) \
            : (kind) == QOG_BID_NARROW ? (int32_t)(cost)*0x10000                  \
                                       : (int64_t)(cost)*0x100000000) |           \
     (type)(((uint32_t)(bit) ^ (salt)) << 1 | (uint32_t)(value)))

QOG_INLINE int32_t qog_tabu_bidder(int64_t bid, uint32_t salt, uint32_t mask) {
    return (int32_t)(((uint32_t)bid >> 1 & mask) ^ salt);
}

#endif
