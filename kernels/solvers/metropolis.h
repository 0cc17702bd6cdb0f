/* When a bit flips. Host and device code share this arithmetic, which rounds alike on both.
 *
 * A random number is a function of the sweep's key, the bit and the replica, so no result depends
 * on how the work is divided among lanes, threads or launches. */
#ifndef QOG_SOLVERS_METROPOLIS_H
#define QOG_SOLVERS_METROPOLIS_H

#include "cell.h"

/* A permutation of the 32-bit words that spreads each bit over all. Philox makes the keys; a
 * round of it for every visit would cost more than the visit. */
QOG_INLINE uint32_t qog_word_mix(uint32_t word) {
    word = (word ^ word >> 16) * 0x21f0aaadU;
    word = (word ^ word >> 15) * 0x735a2d97U;
    return word ^ word >> 15;
}

QOG_INLINE uint32_t qog_word_draw(uint32_t key, uint32_t bit, uint32_t replica) {
    return qog_word_mix(qog_word_mix(key + bit) ^ replica * 0x9e3779b9U);
}

/* -ln u, within 2e-4, for the uniform u that `word` stands for. A float's exponent is the whole
 * part of its logarithm, and a polynomial gives the rest. */
QOG_INLINE float qog_word_to_exponential(uint32_t word) {
    float u = (float)(int32_t)(word >> 1 | 1);
    int32_t bits;
    memcpy(&bits, &u, sizeof bits);
    float t = (float)(bits & 0x7fffff) * 0x1p-23F;
    float fraction = t + t * (1 - t) * (0.43807325F + t * (-0.23669342F + t * 0.0803073F));
    return ((float)(127 + 31 - (bits >> 23)) - fraction) * 0.69314718F;
}

/* One visit in 16 is passed over, which keeps detailed balance. Were every flip that costs nothing
 * made, the faults along a chain would all march in step with the sweep, and never meet. */
QOG_INLINE float qog_word_to_allowance(uint32_t word) {
    float exponential = qog_word_to_exponential(word);
    return word & 15 ? exponential : -0x1p90F;
}

/* In a sweep by colours, faults march both ways and meet. The further they get between stumbles,
 * the better the answers, so only one visit in 256 is passed over. */
QOG_INLINE float qog_word_to_pack_allowance(uint32_t word) {
    float exponential = qog_word_to_exponential(word);
    return word & 255 ? exponential : -0x1p90F;
}

/* What a flip adds to a slice's two bonds, in units of the temperature: 2 K s (s_up + s_down).
 * The bits are 0 or 1. With independent replicas it is 0. */
QOG_INLINE float qog_bond_cost(float bond, int own, int before, int after) {
    return 4 * bond * (float)((own == before) + (own == after) - 1);
}

/* The replica `step` slices further round the ring, for a step of 1 or -1. */
QOG_INLINE int64_t qog_ring_step(int64_t replica, int slices, int step) {
    int slice = (int)(replica % slices);
    return replica - slice + (slice + slices + step) % slices;
}

/* A flip is made when its cost, as a `real`, is below this. `real` is float for whole fields,
 * else double. `factor` is the replica's. */
#define QOG_WORD_THRESHOLD(real, sweep, factor, word, bond_cost) \
    ((real)(sweep).temperature * (real)(factor) * (real)(qog_word_to_allowance(word) - (bond_cost)))
#define QOG_THRESHOLD(real, sweep, factor, bit, replica, bond_cost)                      \
    QOG_WORD_THRESHOLD(real, sweep, factor,                                              \
                       qog_word_draw((sweep).key, (uint32_t)(bit), (uint32_t)(replica)), \
                       bond_cost)

/* Whether a restart sets the bit. */
#define QOG_RESTART_SETS(restart, bit, replica)                       \
    ((restart).state                                                  \
         ? (restart).state[(replica) * (restart).stride + (bit)] != 0 \
         : qog_word_draw((restart).key, (uint32_t)(bit), (uint32_t)(replica)) < (restart).chance)

#endif
