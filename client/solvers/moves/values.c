/* Between the values of slots and the bits of a state. */
#include "chain_bits.h"
#include "fail.h"
#include "moveset.h"

#include <stdlib.h>

void qog_moveset_shuffle(const qog_moveset *set, uint64_t seed, int32_t *values) {
    for (int32_t k = 0; k < set->board.slot_count; k++) {
        const qog_slot *slot = &set->slots[k];
        values[k] = slot->kind == QOG_SLOT_SEAT
                        ? set->dealt[k]
                        : qog_draw_below(qog_draw_at(seed, k).slot, slot->values);
    }
    for (const qog_circle *circle = set->circles; circle < set->circles + set->circle_count;
         circle++) {
        int32_t *seats = values + circle->first;
        for (int32_t k = 0; k < circle->real; k++) {
            uint32_t word = qog_draw_at(seed, circle->first + k).slot;
            int32_t other = k + qog_draw_below(word, circle->count - k), value = seats[other];
            seats[other] = seats[k];
            seats[k] = value;
        }
    }
}

/* The first value from `from` on whose bit is set, else one that has no bit, else -1. `left`,
 * unless it is NULL, tells how many of each are to be had. */
static int32_t find_option(const qog_moveset *set, const qog_slot *slot, const uint8_t *state,
                           int32_t from, const int32_t *left) {
    int32_t empty = -1;
    for (int32_t value = from; value < slot->values; value++) {
        int32_t bit = set->options[slot->first + value];
        if (left && left[value] == 0)
            continue;
        if (bit >= 0 && state[bit])
            return value;
        empty = bit < 0 ? value : empty;
    }
    return empty;
}

static int32_t read_slot(const qog_moveset *set, const qog_slot *slot, const uint8_t *state) {
    if (!qog_slot_is_number(slot)) {
        int32_t value = find_option(set, slot, state, 0, NULL);
        return value < 0 ? 0 : value;
    }
    int32_t value = 0;
    for (int32_t part = 0; part < slot->width; part++) {
        int32_t weight = slot->kind == QOG_SLOT_UNARY ? 1
                         : part + 1 < slot->width     ? 1 << part
                                                      : slot->values - (1 << part);
        value += state[slot->first + part] * weight;
    }
    return value;
}

/* Real seats take the values that they ask for while those last, and the rest are dealt out. */
static qog_status read_circle(const qog_moveset *set, const qog_circle *circle,
                              const uint8_t *state, int32_t *values) {
    const qog_slot *seats = set->slots + circle->first;
    int32_t *left = calloc((size_t)seats->values, sizeof *left);
    if (!left)
        return QOG_NO_MEMORY();
    for (int32_t k = 0; k < circle->count; k++)
        left[set->dealt[circle->first + k]]++;
    for (int32_t k = 0; k < circle->count; k++) {
        bool resumes = k > 0 && seats[k].first == seats[k - 1].first; /* in a quota */
        values[k] = k >= circle->real || (resumes && values[k - 1] < 0)
                        ? -1
                        : find_option(set, &seats[k], state, resumes ? values[k - 1] : 0, left);
        if (values[k] >= 0)
            left[values[k]]--;
    }
    for (int32_t k = 0, value = 0; k < circle->count; k++) {
        if (values[k] >= 0)
            continue;
        while (left[value] == 0)
            value++;
        left[values[k] = value]--;
    }
    free(left);
    return QOG_OK;
}

qog_status qog_moveset_read(const qog_moveset *set, const uint8_t *state, int32_t *values) {
    for (int32_t k = 0; k < set->board.slot_count; k++) {
        if (set->slots[k].kind != QOG_SLOT_SEAT)
            values[k] = read_slot(set, &set->slots[k], state);
    }
    for (int32_t c = 0; c < set->circle_count; c++)
        QOG_TRY(read_circle(set, &set->circles[c], state, values + set->circles[c].first));
    return QOG_OK;
}

static qog_status settle_auxiliaries(const qog_moveset *set, uint8_t *state) {
    const qog_board *board = &set->board;
    double *level = calloc((size_t)board->follower_count, sizeof *level);
    if (!level)
        return QOG_NO_MEMORY();
    for (int64_t bit = 0; bit < set->first_auxiliary; bit++) {
        for (int64_t at = board->term_start[bit]; state[bit] && at < board->term_start[bit + 1];
             at++)
            level[board->terms[at].follower] += board->terms[at].step;
    }
    for (int64_t bit = set->first_auxiliary; bit < set->bits; bit++) {
        int64_t follower = board->follower_count - (set->bits - bit);
        state[bit] = board->followers[follower].base + level[follower] < 0;
    }
    free(level);
    return QOG_OK;
}

qog_status qog_moveset_write(const qog_moveset *set, const int32_t *values, uint8_t *state) {
    memset(state, 0, (size_t)set->bits);
    for (int32_t k = 0; k < set->board.slot_count; k++) {
        for (int32_t part = 0; part < set->slots[k].width; part++) {
            int32_t bit = qog_slot_bit(&set->board, &set->slots[k], values[k], part);
            if (bit >= 0)
                state[bit] = 1;
        }
    }
    return set->first_auxiliary < set->bits ? settle_auxiliaries(set, state) : QOG_OK;
}
