/* Steepest descent from one state, by single flips that the slack bits follow.
 *
 * In the matrix, a flip under an inequality is uphill until several slack bits have moved too. So
 * the cost of a flip here is the matrix's, less the penalty with the slack as it stands, plus the
 * penalty with the slack at its best. The matrix stays on its device, which adds up the rows. */
#include "descent.h"

#include "clock.h"
#include "fail.h"
#include "slack.h"

#include <math.h>
#include <string.h>

static int64_t count_slacks(const qog_descent *descent) {
    return descent->structure ? descent->structure->slack_count : 0;
}

qog_status qog_descent_create(qog_workspace *space, const qog_landscape *landscape,
                              const qog_structure *structure, qog_descent *descent) {
    *descent = (qog_descent){.space = space, .landscape = landscape, .structure = structure};
    size_t bits = (size_t)landscape->bits;
    qog_arena *arena = &descent->arena;
    descent->state = qog_arena_allocate(arena, bits, 1);
    descent->change = qog_arena_allocate(arena, bits, 1);
    descent->field = qog_arena_allocate(arena, bits, sizeof(double));
    descent->cost = qog_arena_allocate(arena, bits, sizeof(double));
    descent->penalty = qog_arena_allocate(arena, (size_t)count_slacks(descent) + 1, sizeof(double));
    if (!descent->state || !descent->change || !descent->field || !descent->cost ||
        !descent->penalty)
        return QOG_NO_MEMORY();
    return QOG_OK;
}

void qog_descent_free(qog_descent *descent) {
    qog_arena_free(&descent->arena);
}

/* Brings the fields up to date with `change`, and clears it. */
static qog_status apply_change(qog_descent *descent) {
    QOG_TRY(descent->space->engine->add_rows(descent->space, descent->change, descent->field));
    memset(descent->change, 0, (size_t)descent->landscape->bits);
    return QOG_OK;
}

/* A slack bit is in no term but its penalty, W * miss^2, so its field gives W away. */
static void read_penalties(qog_descent *descent) {
    const qog_structure *structure = descent->structure;
    for (int64_t s = 0; s < count_slacks(descent); s++) {
        if (structure->slack_width[s] == 0)
            continue;
        int64_t bit = structure->slack_first_bit[s];
        double weight = (double)structure->bit_weight[bit];
        double miss = (double)(qog_slack_needed(structure, s, descent->state) -
                               qog_slack_value(structure, s, descent->state)) +
                      descent->state[bit] * weight;
        double rise = weight * (weight - 2 * miss);
        descent->penalty[s] = rise != 0 ? descent->field[bit] / rise : 0;
    }
}

static double square_outside(double value, double most) {
    double outside = value < 0 ? value : value > most ? value - most : 0;
    return outside * outside;
}

static void let_slack_follow(qog_descent *descent, int64_t s) {
    const qog_structure *structure = descent->structure;
    double needed = (double)qog_slack_needed(structure, s, descent->state);
    double miss = needed - (double)qog_slack_value(structure, s, descent->state);
    double most = (double)qog_slack_value(structure, s, NULL);
    double before = square_outside(needed, most);
    for (int64_t t = structure->slack_start[s]; t < structure->slack_start[s + 1]; t++) {
        int64_t bit = structure->term_bit[t];
        double step = (double)structure->term_weight[t] * (descent->state[bit] ? -1 : 1);
        double following = square_outside(needed - step, most) - before;
        descent->cost[bit] += descent->penalty[s] * (following - step * (step - 2 * miss));
    }
    for (int64_t k = 0; k < structure->slack_width[s]; k++)
        descent->cost[structure->slack_first_bit[s] + k] = INFINITY;
}

/* The bit whose flip gains most, or -1. */
static int64_t find_steepest(qog_descent *descent) {
    const qog_landscape *landscape = descent->landscape;
    for (int64_t bit = 0; bit < landscape->bits; bit++)
        descent->cost[bit] = (1 - 2 * descent->state[bit]) * descent->field[bit];
    for (int64_t s = 0; s < count_slacks(descent); s++)
        let_slack_follow(descent, s);
    int64_t steepest = -1;
    double least = 0;
    for (int64_t bit = 0; bit < landscape->bits; bit++) {
        if (descent->cost[bit] < least && descent->cost[bit] < -landscape->noise[bit]) {
            least = descent->cost[bit];
            steepest = bit;
        }
    }
    return steepest;
}

static qog_status settle_slack(qog_descent *descent) {
    int64_t bits = descent->landscape->bits;
    memcpy(descent->change, descent->state, (size_t)bits);
    qog_slack_settle(descent->structure, descent->state);
    for (int64_t bit = 0; bit < bits; bit++)
        descent->change[bit] = (int8_t)(descent->state[bit] - descent->change[bit]);
    return apply_change(descent);
}

static void sum_energy(qog_descent *descent) {
    const qog_landscape *landscape = descent->landscape;
    double size = 0;
    descent->energy = descent->noise = 0;
    for (int64_t bit = 0; bit < landscape->bits; bit++) {
        if (!descent->state[bit])
            continue;
        double share = (landscape->h[bit] + descent->field[bit]) / 2;
        descent->energy += share;
        descent->noise += landscape->noise[bit];
        size += fabs(share);
    }
    descent->noise += size < 0x1p52 ? 0 : size * 0x1p-50;
}

qog_status qog_descent_run(qog_descent *descent, const uint8_t *state, double deadline) {
    int64_t bits = descent->landscape->bits, slacks = count_slacks(descent);
    memcpy(descent->state, state, (size_t)bits);
    qog_slack_settle(descent->structure, descent->state);
    memcpy(descent->field, descent->landscape->h, (size_t)bits * sizeof(double));
    memcpy(descent->change, descent->state, (size_t)bits);
    QOG_TRY(apply_change(descent));
    read_penalties(descent);

    int64_t looks = bits + (slacks ? descent->structure->slack_start[slacks] : 0);
    int64_t flips = (int64_t)fmin(8.0 * (double)bits, 4 + (slacks ? 1e9 : 3e7) / (double)looks);
    for (int64_t bit; flips > 0 && (bit = find_steepest(descent)) >= 0; flips--) {
        descent->change[bit] = (int8_t)(1 - 2 * descent->state[bit]);
        descent->state[bit] ^= 1;
        QOG_TRY(apply_change(descent));
        if (qog_clock_seconds() > deadline)
            break;
    }
    if (slacks)
        QOG_TRY(settle_slack(descent));
    sum_energy(descent);
    return QOG_OK;
}
