/* What the host and the device both know of a chain: its random numbers, price and bits. */
#ifndef QOG_SOLVERS_CHAIN_BITS_H
#define QOG_SOLVERS_CHAIN_BITS_H

#include "cell.h"
#include "chain.h"

typedef struct qog_draw {
    uint32_t slot, other, style, chance;
} qog_draw;

/* The finaliser of SplitMix64. */
QOG_INLINE uint64_t qog_draw_mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

QOG_INLINE qog_draw qog_draw_at(uint64_t seed, int64_t proposal) {
    const uint64_t stride = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t at = seed + 2 * stride * (uint64_t)proposal;
    uint64_t first = qog_draw_mix(at), second = qog_draw_mix(at + stride);
    qog_draw draw = {(uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second,
                     (uint32_t)(second >> 32)};
    return draw;
}

QOG_INLINE int32_t qog_draw_below(uint32_t word, int32_t count) {
    return (int32_t)((uint64_t)word * (uint32_t)count >> 32);
}

/* An energy or a cost as a chain feels it, at the job's price. */
QOG_INLINE double qog_breach_charge(const qog_breach *breach, double energy, double price) {
    return price >= 0 ? energy - breach->penalty + price * breach->strain : energy;
}

QOG_INLINE bool qog_slot_is_number(const qog_slot *slot) {
    return slot->kind >= QOG_SLOT_LOG;
}

/* The top bit of a log encoding is worth what the others leave of the span. */
QOG_INLINE bool qog_number_sets(const qog_slot *slot, int32_t value, int32_t part) {
    if (slot->kind == QOG_SLOT_UNARY)
        return part < value;
    int32_t top = 1 << (slot->width - 1);
    return (value < top ? value : (value - (slot->values - top)) | top) >> part & 1;
}

/* The bit that a slot's value sets in that part of it, or -1. Only integers have several parts. */
QOG_INLINE int32_t qog_slot_bit(const qog_board *board, const qog_slot *slot, int32_t value,
                                int32_t part) {
    if (!qog_slot_is_number(slot))
        return board->options[slot->first + value];
    return qog_number_sets(slot, value, part) ? slot->first + part : -1;
}

#endif
