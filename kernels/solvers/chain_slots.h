/* Moves of one or two slots, costed from the chain's fields.
 *
 * The chain's numbers are the field of each bit, and then the level of each follower. The fields
 * are those of the state with every follower's bits clear. */
#ifndef QOG_SOLVERS_CHAIN_SLOTS_H
#define QOG_SOLVERS_CHAIN_SLOTS_H

#include "chain_team.h"

enum { QOG_UNARY_STEP = 4, QOG_NUMBER_FLIPS = 2 * QOG_SLOT_LOG_WIDTH + QOG_MOVE_FLIPS };

/* What a follower at its best adds to the energy of the state in which its bits are clear. Its part
 * of the breach is added to that, times `sign`. */
QOG_INLINE double qog_follower_energy(const qog_follower *follower, double level, int sign,
                                      qog_breach *breach) {
    if (follower->auxiliary)
        return level < 0 ? level : 0;
    double slack = level < 0 ? 0 : level > follower->most ? follower->most : level;
    if (slack != level && follower->strain > 0) {
        breach->penalty += sign * follower->weight * (level - slack) * (level - slack);
        breach->strain += sign * follower->strain * fabs(level - slack);
    }
    return follower->weight * slack * (slack - 2 * level);
}

/* From here on, flips are `count` bits with a sign each, and a bit of -1 is passed over. */

/* Merges the bits' terms, since a follower's energy is not linear in its level. */
QOG_INLINE double qog_flips_follow(const qog_team *team, const int32_t *bit, const int32_t *sign,
                                   int count, int64_t *at, qog_breach *breach) {
    const qog_board *board = team->board;
    const double *level = team->numbers + team->matrix.bits;
    QOG_SPELL_OUT
    for (int k = 0; k < count; k++)
        at[k] = bit[k] < 0 ? -1 : board->term_start[bit[k]];
    for (double cost = 0;;) {
        int64_t next = INT64_MAX;
        QOG_SPELL_OUT
        for (int k = 0; k < count; k++) {
            if (at[k] >= 0 && at[k] == board->term_start[bit[k] + 1])
                at[k] = -1;
            if (at[k] >= 0 && board->terms[at[k]].follower < next)
                next = board->terms[at[k]].follower;
        }
        if (next == INT64_MAX)
            return cost;
        double moved = level[next];
        QOG_SPELL_OUT
        for (int k = 0; k < count; k++) {
            if (at[k] >= 0 && board->terms[at[k]].follower == next)
                moved += sign[k] * board->terms[at[k]++].step;
        }
        cost += qog_follower_energy(&board->followers[next], moved, 1, breach) -
                qog_follower_energy(&board->followers[next], level[next], -1, breach);
    }
}

/* The cost but for the couplings among the flips. `at` is room for `count` places. */
QOG_INLINE double qog_flips_cost(const qog_team *team, const int32_t *bit, const int32_t *sign,
                                 int count, int64_t *at, qog_breach *breach) {
    double cost = 0;
    QOG_SPELL_OUT
    for (int k = 0; k < count; k++)
        cost += bit[k] < 0 ? 0 : sign[k] * team->numbers[bit[k]];
    return team->board->term_start ? cost + qog_flips_follow(team, bit, sign, count, at, breach)
                                   : cost;
}

QOG_INLINE void qog_flips_add_dense(qog_team *team, const int32_t *bit, const int32_t *sign) {
    qog_rows rows = {{0}, {0}};
    int count = 0;
    QOG_SPELL_OUT
    for (int k = 0; k < QOG_MOVE_FLIPS; k++) {
        if (bit[k] < 0)
            continue;
        QOG_SPELL_OUT
        for (int place = QOG_MOVE_FLIPS - 1; place > 0; place--) { /* no index varies */
            rows.at[place] = rows.at[place - 1];
            rows.sign[place] = rows.sign[place - 1];
        }
        rows.at[0] = bit[k] * team->matrix.stride;
        rows.sign[0] = sign[k];
        count++;
    }
    if (count > 0)
        qog_team_add_rows(&team->matrix, &rows, count == 3 ? 4 : count, team->numbers);
}

/* Makes QOG_MOVE_FLIPS flips. */
QOG_INLINE void qog_flips_make(qog_team *team, const int32_t *bit, const int32_t *sign) {
    const qog_matrix *matrix = &team->matrix;
    const qog_board *board = team->board;
    double *field = team->numbers, *level = field + matrix->bits;
    if (!matrix->row_start)
        qog_flips_add_dense(team, bit, sign);
    if (!matrix->row_start && !board->term_start)
        return;
    QOG_SPELL_OUT
    for (int k = 0; k < QOG_MOVE_FLIPS; k++) {
        if (bit[k] < 0)
            continue;
        if (matrix->row_start) {
            int64_t end = matrix->row_start[bit[k] + 1];
            QOG_TEAM_EACH (at, matrix->row_start[bit[k]], end) {
                field[matrix->column[at]] +=
                    sign[k] * QOG_CELL(double, matrix->dtype, matrix->values, at);
            }
        }
        if (board->term_start) {
            QOG_TEAM_EACH (at, board->term_start[bit[k]], board->term_start[bit[k] + 1]) {
                level[board->terms[at].follower] += sign[k] * board->terms[at].step;
            }
        }
        QOG_TEAM_SYNC();
    }
}

/* Lists the flips of a move of integers, and returns their number. */
QOG_INLINE int qog_numbers_list(const qog_board *board, const qog_move *move, int32_t *bit,
                                int32_t *sign) {
    int count = 0;
    QOG_SPELL_OUT
    for (int k = 0; k < 2; k++) {
        if (move->slot[k] < 0)
            continue;
        const qog_slot *slot = &board->slots[move->slot[k]];
        int32_t from = move->from[k], to = move->to[k], first = 0, end = slot->width;
        if (slot->kind == QOG_SLOT_UNARY) {
            first = from < to ? from : to;
            end = from + to - first;
        }
        for (int32_t part = first; part < end; part++) {
            bit[count] = slot->first + part;
            sign[count] = qog_number_sets(slot, to, part) - qog_number_sets(slot, from, part);
            count += sign[count] != 0;
        }
    }
    return count;
}

/* Likewise for any other move, which has QOG_MOVE_FLIPS: a clearing and a setting for each slot. */
QOG_INLINE void qog_options_list(const qog_board *board, const qog_move *move, int32_t *bit) {
    QOG_SPELL_OUT
    for (int k = 0; k < QOG_MOVE_FLIPS; k += 2) {
        bit[k] = bit[k + 1] = -1;
        if (move->slot[k / 2] >= 0) {
            const int32_t *options = board->options + board->slots[move->slot[k / 2]].first;
            bit[k] = options[move->from[k / 2]];
            bit[k + 1] = options[move->to[k / 2]];
        }
    }
}

/* `flips` is QOG_MOVE_FLIPS, or may be 2 for a move of one slot. */
QOG_INLINE void qog_options_cost(const qog_team *team, int flips, qog_move *move) {
    const int32_t sign[QOG_MOVE_FLIPS] = {-1, 1, -1, 1};
    int32_t bit[QOG_MOVE_FLIPS];
    int64_t at[QOG_MOVE_FLIPS];
    qog_options_list(team->board, move, bit);
    /* Rows of bits that are set come first, since they are the likeliest to be in a cache. */
    const int32_t row[QOG_MOVE_PAIRS] = {bit[0], bit[0], bit[0], bit[2], bit[2], bit[1]};
    const int32_t column[QOG_MOVE_PAIRS] = {bit[1], bit[2], bit[3], bit[1], bit[3], bit[3]};
    double cell[QOG_MOVE_PAIRS] = {0};
    qog_matrix_couplings(&team->matrix, flips * (flips - 1) / 2, row, column, cell);
    move->cost = qog_flips_cost(team, bit, sign, flips, at, &move->breach) - cell[0] + cell[1] -
                 cell[2] - cell[3] - cell[4] + cell[5];
}

/* An integer takes a step, and a partner takes the opposite one. */
QOG_INLINE bool qog_numbers_propose(const qog_team *team, const qog_slot *slot, qog_draw draw,
                                    qog_move *move) {
    int32_t size = slot->kind == QOG_SLOT_LOG ? 1 << qog_draw_below(draw.style, slot->width)
                                              : 1 + qog_draw_below(draw.style, QOG_UNARY_STEP);
    int32_t step = draw.style & QOG_SLOT_TRADES ? size : -size;
    move->to[0] = move->from[0] + step;
    move->to[1] = move->from[1] - step;
    if ((uint32_t)move->to[0] >= (uint32_t)slot->values ||
        (move->slot[1] >= 0 &&
         (uint32_t)move->to[1] >= (uint32_t)team->board->slots[move->slot[1]].values))
        return false;
    int32_t bit[QOG_NUMBER_FLIPS], sign[QOG_NUMBER_FLIPS];
    int64_t at[QOG_NUMBER_FLIPS];
    int count = qog_numbers_list(team->board, move, bit, sign);
    move->cost = qog_flips_cost(team, bit, sign, count, at, &move->breach);
    for (int k = 1; k < count; k++) {
        for (int before = 0; before < k; before++)
            move->cost +=
                sign[k] * sign[before] * qog_matrix_coupling(&team->matrix, bit[before], bit[k]);
    }
    return true;
}

/* Whether the draw gives a move. Any move is as likely to be drawn as the one that undoes it. */
QOG_INLINE bool qog_slots_propose(const qog_team *team, qog_draw draw, qog_move *move) {
    const qog_board *board = team->board;
    int32_t own = board->tickets[qog_draw_below(draw.slot, board->ticket_count)];
    const qog_slot *slot = &board->slots[own];
    bool trades = (int32_t)(draw.style % QOG_SLOT_TRADES) < slot->trades;
    int32_t other = trades ? slot->partner + qog_draw_below(draw.other, slot->partners) : -1;
    move->slot[0] = own;
    move->slot[1] = other;
    move->from[0] = move->to[1] = team->values[own];
    move->from[1] = move->to[0] = trades ? team->values[other] : 0;
    if (qog_slot_is_number(slot))
        return other != own && qog_numbers_propose(team, slot, draw, move);
    if (!trades) {
        move->to[0] = qog_draw_below(draw.other, slot->values - 1);
        move->to[0] += move->to[0] >= move->from[0];
    }
    if (move->to[0] == move->from[0])
        return false;
    if (trades || QOG_TEAM_SIZE > 1) /* the lanes of a warp had better not part */
        qog_options_cost(team, QOG_MOVE_FLIPS, move);
    else
        qog_options_cost(team, 2, move);
    return true;
}

QOG_INLINE void qog_slots_make(qog_team *team, const qog_move *move) {
    if (qog_slot_is_number(&team->board->slots[move->slot[0]])) {
        int32_t bit[QOG_NUMBER_FLIPS], sign[QOG_NUMBER_FLIPS];
        int count = qog_numbers_list(team->board, move, bit, sign);
        for (; count % QOG_MOVE_FLIPS; count++)
            bit[count] = sign[count] = -1;
        for (int k = 0; k < count; k += QOG_MOVE_FLIPS)
            qog_flips_make(team, bit + k, sign + k);
    } else {
        const int32_t sign[QOG_MOVE_FLIPS] = {-1, 1, -1, 1};
        int32_t bit[QOG_MOVE_FLIPS];
        qog_options_list(team->board, move, bit);
        qog_flips_make(team, bit, sign);
    }
    if (QOG_TEAM_RANK == 0) {
        team->values[move->slot[0]] = move->to[0];
        if (move->slot[1] >= 0)
            team->values[move->slot[1]] = move->to[1];
    }
}

/* Works out the numbers from the values, and returns the energy. */
QOG_INLINE double qog_slots_survey(qog_team *team) {
    const qog_board *board = team->board;
    double *field = team->numbers, *level = field + team->matrix.bits, energy = 0;
    QOG_TEAM_EACH (bit, 0, team->matrix.bits) {
        field[bit] = team->matrix.h[bit];
    }
    QOG_TEAM_EACH (k, 0, board->follower_count) {
        level[k] = board->followers[k].base;
    }
    QOG_TEAM_SYNC();
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t k = 0; k < board->slot_count; k++) {
            for (int32_t part = 0; part < board->slots[k].width; part++) {
                int32_t set = qog_slot_bit(board, &board->slots[k], team->values[k], part);
                const int32_t bit[QOG_MOVE_FLIPS] = {set, -1, -1, -1}, sign[QOG_MOVE_FLIPS] = {1};
                if (set >= 0 && pass == 0)
                    qog_flips_make(team, bit, sign);
                else if (set >= 0)
                    energy += (team->matrix.h[set] + field[set]) / 2;
            }
        }
        QOG_TEAM_SYNC();
    }
    team->chain.breach.penalty = team->chain.breach.strain = 0;
    for (int32_t k = 0; k < board->follower_count; k++)
        energy += qog_follower_energy(&board->followers[k], level[k], 1, &team->chain.breach);
    return energy;
}

#endif
