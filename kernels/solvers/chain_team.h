/* What the moves of a chain are written in, for host and device code alike.
 *
 * A *team* runs one chain: a block on the GPU, and one thread on the CPU. Every member holds the
 * same copy of the chain's record, and they share its arrays. */
#ifndef QOG_SOLVERS_CHAIN_TEAM_H
#define QOG_SOLVERS_CHAIN_TEAM_H

#include "chain_bits.h"
#include "metropolis.h"

#include <math.h>

#ifdef __CUDACC__
#define QOG_TEAM_RANK ((int)threadIdx.x)
#define QOG_TEAM_SIZE ((int)blockDim.x)
#define QOG_TEAM_SYNC() __syncthreads()
#define QOG_SPELL_OUT _Pragma("unroll")
#else
#define QOG_TEAM_RANK 0
#define QOG_TEAM_SIZE 1
#define QOG_TEAM_SYNC() (void)0
#define QOG_SPELL_OUT _Pragma("GCC unroll 6")
#endif

#define QOG_TEAM_EACH(k, first, end) \
    for (int64_t k = (first) + QOG_TEAM_RANK; (k) < (end); (k) += QOG_TEAM_SIZE)

typedef struct qog_team {
    qog_matrix matrix;
    const qog_board *board;
    qog_chain chain;
    uint32_t level_chance;
    double price;
    int32_t *values, *best_values;
    double *numbers;
} qog_team;

enum { QOG_MOVE_FLIPS = 4 };

typedef struct qog_move {
    double cost;
    qog_breach breach; /* the change */
    /* Two slots change, or one if the second is -1. On a path, they are the ends of a run. */
    int32_t slot[2], from[2], to[2];
    int32_t turn; /* on a path: how far the run turns towards its start, or 0 to reverse it */
} qog_move;

/* The Metropolis rule, but for moves that cost nothing. A model can have so many of those that
 * making them all would leave no time for the rest. */
QOG_INLINE bool qog_team_accepts(const qog_team *team, const qog_move *move, uint32_t word) {
    double cost = qog_breach_charge(&move->breach, move->cost, team->price);
    if (fabs(cost) <= team->board->noise)
        return word < team->level_chance;
    return cost < team->chain.temperature * (double)qog_word_to_exponential(word) || cost < 0;
}

enum { QOG_MOVE_PAIRS = QOG_MOVE_FLIPS * (QOG_MOVE_FLIPS - 1) / 2 };

/* Up to QOG_MOVE_PAIRS couplings, each 0 if either of its bits is -1. The searches of sparse rows
 * go in step, so that their reads overlap. */
QOG_INLINE void qog_matrix_couplings(const qog_matrix *matrix, int count, const int32_t *row,
                                     const int32_t *column, double *cell) {
    int64_t at[QOG_MOVE_PAIRS];
    int32_t left[QOG_MOVE_PAIRS], longest = 0;
    QOG_SPELL_OUT
    for (int k = 0; k < count; k++) {
        left[k] = (row[k] | column[k]) >= 0;
        int64_t safe = left[k] ? row[k] : 0;
        at[k] = matrix->row_start ? matrix->row_start[safe] : safe * matrix->stride + column[k];
        if (matrix->row_start)
            left[k] *= (int32_t)(matrix->row_start[safe + 1] - at[k]);
        longest = left[k] > longest ? left[k] : longest;
    }
    for (; matrix->row_start && longest > 1; longest -= longest / 2) {
        QOG_SPELL_OUT
        for (int k = 0; k < count; k++) {
            int32_t half =
                left[k] / 2; /* with none, it reads the first column of all, for nothing */
            at[k] += matrix->column[half ? at[k] + half : 0] <= column[k] ? half : 0;
            left[k] -= half;
        }
    }
    QOG_SPELL_OUT
    for (int k = 0; k < count; k++) {
        bool found = left[k] && (!matrix->row_start || matrix->column[at[k]] == column[k]);
        cell[k] = found ? QOG_CELL(double, matrix->dtype, matrix->values, at[k]) : 0;
    }
}

QOG_INLINE double qog_matrix_coupling(const qog_matrix *matrix, int32_t row, int32_t column) {
    double cell;
    qog_matrix_couplings(matrix, 1, &row, &column, &cell);
    return cell;
}

/* Dense rows that are added to a chain's fields together. */
typedef struct qog_rows {
    int64_t at[QOG_MOVE_FLIPS];
    int32_t sign[QOG_MOVE_FLIPS];
} qog_rows;

QOG_INLINE double qog_rows_sum(qog_dtype dtype, const void *values, const qog_rows *rows, int count,
                               int64_t column) {
    int32_t narrow = 0;
    double wide = 0;
    QOG_SPELL_OUT
    for (int k = 0; k < count; k++) {
        if (dtype == QOG_I8 || dtype == QOG_I16)
            narrow += rows->sign[k] * QOG_CELL(int32_t, dtype, values, rows->at[k] + column);
        else
            wide += rows->sign[k] * QOG_CELL(double, dtype, values, rows->at[k] + column);
    }
    return dtype == QOG_I8 || dtype == QOG_I16 ? narrow : wide;
}

/* Each engine defines these two. */

/* Adds 1, 2 or 4 rows. A member of the team always takes the same fields. */
QOG_INLINE void qog_team_add_rows(const qog_matrix *matrix, const qog_rows *rows, int count,
                                  double *field);

/* The lowest rank that `passes`, or -1. That member's move becomes everyone's. It is a barrier. */
QOG_INLINE int qog_team_elect(bool passes, int round, qog_move *move);

#endif
