/* The settings of simulated bifurcation, which come from the matrix and from what has worked. */
#include "gaits.h"

#include "fail.h"
#include "metropolis.h"

#include <math.h>
#include <stdlib.h>

/* The root of the sum of the squares, or a bound on it where they overflow or vanish. */
static double row_norm(const qog_row_sums *row) {
    return isnormal(row->squares) ? sqrt(row->squares) : sqrt(row->size) * sqrt(row->largest);
}

/* The most at which no engine's sum can overflow 32 bits. Dense cells are summed a byte at a time,
 * and sparse ones in 32 bits only if they are i8. */
static int choose_levels(const qog_matrix *matrix, const qog_row_sums *rows) {
    double largest = matrix->row_start ? 1 : 255 * (double)matrix->bits;
    for (int64_t bit = 0; matrix->row_start && matrix->dtype == QOG_I8 && bit < matrix->bits; bit++)
        largest = fmax(largest, rows[bit].size);
    return (int)fmax(fmin(INT32_MAX / largest, INT8_MAX), 1);
}

/* With x = (1 + s) / 2, the energy's slope along spin i is (J s + 2 h + J 1)[i] / 4. So the linear
 * terms act as one more spin that stays at its wall.
 *
 * Twice a row's norm is the largest eigenvalue of a random matrix of such rows. Scaled by its own,
 * every oscillator bifurcates at about the same time, and hubs do not freeze first. */
static void set_drives(const qog_row_sums *rows, int64_t bits, qog_gaits *self) {
    for (int64_t bit = 0; bit < bits; bit++) {
        double linear = 2 * rows[bit].h + rows[bit].sum, scale = 2 * row_norm(&rows[bit]);
        if (!isnormal(scale)) {
            self->drives[bit] = (qog_drive){0, linear < 0 ? -1 : 1};
            continue;
        }
        self->drives[bit] =
            (qog_drive){1 / scale / self->levels, fmin(fmax(linear / scale, -1e30), 1e30)};
        self->stiffness += rows[bit].sum / scale / (double)bits;
    }
    self->stiffness = fmax(self->stiffness, 1);
}

/* From -1 to 1. */
static double draw(uint32_t key, int64_t replica, int what) {
    return (int32_t)qog_word_draw(key, (uint32_t)what, (uint32_t)replica) * 0x1p-31;
}

static double stable_step(const qog_gaits *self, double strength) {
    return sqrt(2 / (1 + strength * self->stiffness));
}

static qog_gait first_gait(const qog_gaits *self, uint32_t key, int64_t replica) {
    enum { BALLISTIC, DISCRETE, GENERALISED, KINDS };
    int kind = (int)(replica % KINDS);
    double strength = 0.9 * exp2(0.6 * draw(key, replica, 0));
    double pace = 1 + 0.25 * draw(key, replica, 1);
    double chaos = kind == GENERALISED ? 0.35 + 0.31 * draw(key, replica, 2) : 0;
    return (qog_gait){(float)(pace * stable_step(self, strength)), (float)strength, (float)chaos,
                      (float)(kind == DISCRETE)};
}

qog_status qog_gaits_create(qog_workspace *space, int64_t count, uint32_t key, qog_gaits *self) {
    int64_t bits = space->matrix.bits;
    *self = (qog_gaits){.drives = malloc((size_t)bits * sizeof *self->drives),
                        .gaits = malloc((size_t)count * sizeof *self->gaits)};
    qog_row_sums *rows = malloc((size_t)bits * sizeof *rows);
    qog_status status = rows && self->drives && self->gaits ? space->engine->sum_rows(space, rows)
                                                            : QOG_NO_MEMORY();
    if (status == QOG_OK) {
        self->levels = choose_levels(&space->matrix, rows);
        set_drives(rows, bits, self);
    }
    for (int64_t replica = 0; status == QOG_OK && replica < count; replica++)
        self->gaits[replica] = first_gait(self, key, replica);
    free(rows);
    return status;
}

void qog_gaits_free(qog_gaits *self) {
    free(self->drives);
    free(self->gaits);
}

void qog_gaits_breed(qog_gaits *self, int64_t parent, int64_t child, uint32_t key) {
    qog_gait gait = self->gaits[parent];
    double pace = gait.step / stable_step(self, gait.strength) * exp2(0.15 * draw(key, child, 1));
    gait.strength *= (float)exp2(0.3 * draw(key, child, 0));
    gait.step = (float)(pace * stable_step(self, gait.strength));
    gait.chaos = (float)fmin(fmax(gait.chaos + 0.12 * draw(key, child, 2), 0), 0.9);
    self->gaits[child] = gait;
}
