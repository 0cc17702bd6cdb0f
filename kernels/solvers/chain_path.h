/* Moves along a path: reversing a run of seats, or turning it so that its two parts change places.
 *
 * Such a move flips many bits, but a path's energy is a sum of links between neighbouring seats, so
 * it needs no fields and costs one look at the matrix for each seat of the run. Most proposals are
 * spared even that. They first have to pass a screen, which is their cost by the board's `near` at
 * the ends of the run alone, and then a second test on the rest of their cost. A move and its
 * undoing have opposite screens, so the two tests keep detailed balance (Christen and Fox, 2005).
 *
 * The chain's numbers are each seat's link from the seat before, then room for a move's change to
 * each link, and for its values. */
#ifndef QOG_SOLVERS_CHAIN_PATH_H
#define QOG_SOLVERS_CHAIN_PATH_H

#include "chain_team.h"

QOG_INLINE int32_t qog_path_bit(const qog_board *board, int32_t seat, int32_t value) {
    return board->options[board->slots[seat].first + value];
}

/* The link into seat 0 also has what the two ends' linear terms differ by from those inside. */
QOG_INLINE double qog_path_link(const qog_team *team, int32_t seat, int32_t before, int32_t value) {
    const qog_board *board = team->board;
    const double *h = team->matrix.h;
    int32_t from = qog_path_bit(board, seat ? seat - 1 : board->slot_count - 1, before);
    int32_t to = qog_path_bit(board, seat, value);
    double link = qog_matrix_coupling(&team->matrix, from, to);
    if (seat > 0)
        return link;
    return link + (h[from] - h[qog_path_bit(board, 1, before)]) +
           (h[to] - h[qog_path_bit(board, 1, value)]);
}

QOG_INLINE double qog_path_near(const qog_board *board, int32_t before, int32_t value) {
    return board->near[before * (board->slot_count + 1) + value];
}

/* Half of the runs have any length. The others favour short ones, which pass more often. */
QOG_INLINE void qog_path_draw(const qog_board *board, qog_draw draw, qog_move *move) {
    int32_t lengths = board->slot_count - 2;
    int32_t length =
        2 + qog_draw_below(draw.other >> (draw.style & 1 ? draw.style >> 1 & 3 : 0) * 2, lengths);
    move->slot[0] = qog_draw_below(draw.slot, board->slot_count - length + 1);
    move->slot[1] = move->slot[0] + length - 1;
    bool reverses = (draw.style >> 3 & 15) < (board->directed ? 1U : 8U);
    int32_t most = draw.style >> 7 & 1 || length <= 4 ? length - 1 : 3;
    int32_t turn = 1 + qog_draw_below(draw.style, most);
    move->turn = reverses ? 0 : draw.style >> 8 & 1 ? turn : length - turn;
}

/* The move's cost is its screen. */
QOG_INLINE bool qog_path_propose(const qog_team *team, qog_draw draw, qog_move *move) {
    const qog_board *board = team->board;
    const int32_t *values = team->values;
    qog_path_draw(board, draw, move);
    int32_t seats = board->slot_count, first = move->slot[0], last = move->slot[1];
    int32_t before = first > 0 ? values[first - 1] : board->closed ? values[seats - 1] : seats;
    int32_t after = last + 1 < seats ? values[last + 1] : board->closed ? values[0] : seats;
    int32_t head = values[first], tail = values[last];
    int32_t new_head = move->turn ? values[first + move->turn] : tail;
    int32_t new_tail = move->turn ? values[first + move->turn - 1] : head;
    move->cost = (qog_path_near(board, before, new_head) - qog_path_near(board, before, head)) +
                 (qog_path_near(board, new_tail, after) - qog_path_near(board, tail, after));
    if (move->turn)
        move->cost += qog_path_near(board, tail, head) - qog_path_near(board, new_tail, new_head);
    return true;
}

QOG_INLINE int32_t qog_path_value_after(const qog_team *team, const qog_move *move, int32_t seat) {
    int32_t first = move->slot[0], last = move->slot[1];
    if (seat < first || seat > last)
        return team->values[seat];
    if (move->turn == 0)
        return team->values[first + last - seat];
    seat += move->turn;
    return team->values[seat > last ? seat - (last - first + 1) : seat];
}

/* Replaces the move's screen by its cost, and tells whether it passes the second test. */
QOG_INLINE bool qog_path_confirm(qog_team *team, qog_move *move, uint32_t word) {
    int32_t seats = team->board->slot_count, first = move->slot[0], end = move->slot[1] + 2;
    double *link = team->numbers, *change = link + seats, *fresh = change + seats;
    QOG_TEAM_EACH (place, first, end) {
        int32_t seat = place < seats ? (int32_t)place : 0;
        int32_t before = qog_path_value_after(team, move, seat ? seat - 1 : seats - 1);
        int32_t value = qog_path_value_after(team, move, seat);
        change[place - first] = qog_path_link(team, seat, before, value) - link[seat];
        fresh[place - first] = value;
    }
    QOG_TEAM_SYNC();
    double screen = move->cost;
    move->cost = 0;
    for (int32_t k = 0; k < end - first; k++)
        move->cost += change[k];
    double rest = move->cost - screen;
    return rest <= team->board->noise ||
           rest < team->chain.temperature * (double)qog_word_to_exponential(word);
}

/* It must follow qog_path_confirm. */
QOG_INLINE void qog_path_make(qog_team *team, const qog_move *move) {
    int32_t seats = team->board->slot_count, first = move->slot[0];
    double *link = team->numbers, *change = link + seats, *fresh = change + seats;
    QOG_TEAM_EACH (place, first, move->slot[1] + 2) {
        int64_t seat = place < seats ? place : 0;
        link[seat] += change[place - first];
        team->values[seat] = (int32_t)fresh[place - first];
    }
}

/* Works out the numbers from the values, and returns the energy. */
QOG_INLINE double qog_path_survey(qog_team *team) {
    int32_t seats = team->board->slot_count;
    double *link = team->numbers, energy = 0;
    QOG_TEAM_EACH (seat, 0, seats) {
        link[seat] = qog_path_link(team, (int32_t)seat, team->values[(seat ? seat : seats) - 1],
                                   team->values[seat]);
    }
    QOG_TEAM_SYNC();
    for (int32_t seat = 0; seat < seats; seat++)
        energy += link[seat] + team->matrix.h[qog_path_bit(team->board, 1, seat)];
    return energy;
}

/* The QOG_REACH flags of a bit's couplings, from the `first` on and `step` apart. */
QOG_INLINE int qog_seating_reach(const qog_seating *seating, int64_t bit, int first, int step) {
    const qog_matrix *matrix = &seating->matrix;
    int32_t seat = seating->seat[bit], value = seating->value[bit];
    int64_t begin = matrix->row_start ? matrix->row_start[bit] : bit * matrix->stride;
    int64_t end = matrix->row_start ? matrix->row_start[bit + 1] : begin + matrix->bits;
    int reach = 0;
    for (int64_t at = begin + first; seat >= 0 && at < end && reach < QOG_REACH_FAR; at += step) {
        int64_t other = matrix->row_start ? matrix->column[at] : at - begin;
        int32_t apart = seating->seat[other] - seat;
        if (apart > 0 && seating->value[other] != value &&
            QOG_CELL(double, matrix->dtype, matrix->values, at) != 0)
            reach |= apart == 1                    ? QOG_REACH_NEXT
                     : apart == seating->seats - 1 ? QOG_REACH_AROUND
                                                   : QOG_REACH_FAR;
    }
    return reach;
}

#endif
