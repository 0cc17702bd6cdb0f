/* One frame: each point starts as a packet at rest, evolves, and moves to its mean position.
 *
 * With P the states, a packet that has overlaps g with the basis has amplitudes a = P'g, and state
 * k then turns by E[k] t. Along an axis on which the basis lies at c, the position operator is
 * X = P' (c N + N c) P / 2. There are two ways to its mean, and the factors are what each needs:
 *
 * - By axis: a' (X .* cos((E[j] - E[k]) t)) a, which takes an r by r factor for each axis.
 * - By packet: the sum of c .* u .* N u over the real and the imaginary part u of the evolved
 *   state, which takes P and N P times the cosines, and then times the sines, for any d. */
#include "run.h"

#include "fail.h"

#include <string.h>

/* A packet with less than this share in the basis is not moved, since it has no direction. */
static const double LEAST_SHARE = 1e-40;

static void set_factors_by_axis(qog_run *run, qog_motion *motion, const double *overlapped,
                                const double *phases) {
    qog_linear *linear = &run->linear;
    int size = (int)run->basis.count, kept = (int)run->report.states;
    int64_t cells = (int64_t)kept * kept;
    double *turns = qog_linear_allocate(linear, kept, phases);
    double *scaled = qog_linear_allocate(linear, (int64_t)size * kept, NULL);
    double *position = qog_linear_allocate(linear, cells, NULL);
    motion->factors = qog_linear_allocate(linear, run->basis.dimensions * cells, NULL);
    for (int64_t k = 0; k < run->basis.dimensions && linear->status == QOG_OK; k++) {
        qog_linear_fill(linear, (qog_cells){QOG_CELL_SCALE_ROWS, size, kept, scaled,
                                            .a = run->states, .b = motion->basis + k * size});
        qog_linear_multiply(linear, (qog_product){kept, kept, size, position, scaled, overlapped,
                                                  .left_turned = true});
        qog_linear_fill(linear, (qog_cells){QOG_CELL_BEAT, kept, kept, motion->factors + k * cells,
                                            .a = position, .b = turns});
    }
    qog_linear_release(linear, turns);
    qog_linear_release(linear, scaled);
    qog_linear_release(linear, position);
}

/* `phases` has room for as many again. */
static void set_factors_by_packet(qog_run *run, qog_motion *motion, const double *overlapped,
                                  double *phases) {
    qog_linear *linear = &run->linear;
    int64_t size = run->basis.count, kept = run->report.states;
    for (int64_t k = 0; k < kept; k++) {
        phases[kept + k] = sin(phases[k]);
        phases[k] = cos(phases[k]);
    }
    double *parts = qog_linear_allocate(linear, 2 * kept, phases);
    motion->factors = qog_linear_allocate(linear, 4 * size * kept, NULL);
    for (int64_t k = 0; k < 4 && linear->status == QOG_OK; k++)
        qog_linear_fill(linear, (qog_cells){QOG_CELL_SCALE_COLUMNS, size, kept,
                                            motion->factors + k * size * kept,
                                            .a = k % 2 ? overlapped : run->states,
                                            .b = parts + k / 2 * kept});
    qog_linear_release(linear, parts);
}

static qog_status make_room(qog_run *run, qog_motion *motion) {
    qog_linear *linear = &run->linear;
    int64_t size = run->basis.count, kept = run->report.states;
    int64_t places = run->basis.dimensions * run->batch, sums = places + run->batch;
    motion->places = qog_linear_allocate(linear, places, NULL);
    motion->packets = qog_linear_allocate(linear, size * run->batch, NULL);
    motion->amplitudes = qog_linear_allocate(linear, kept * run->batch, NULL);
    motion->work = qog_linear_allocate(linear, (motion->by_axis ? kept : size) * run->batch, NULL);
    motion->sums = qog_linear_allocate(linear, sums, NULL);
    motion->host_places = qog_arena_allocate(&run->scratch, (size_t)places, sizeof(double));
    motion->host_sums = qog_arena_allocate(&run->scratch, (size_t)sums, sizeof(double));
    motion->moving = qog_arena_allocate(&run->scratch, (size_t)run->points.count, sizeof(int64_t));
    if (!motion->host_places || !motion->host_sums || !motion->moving)
        return QOG_NO_MEMORY();
    for (; motion->moving_count < run->points.count; motion->moving_count++)
        motion->moving[motion->moving_count] = motion->moving_count;
    return QOG_OK;
}

qog_status qog_motion_prepare(qog_run *run, bool by_axis, qog_motion *motion) {
    qog_linear *linear = &run->linear;
    int size = (int)run->basis.count, kept = (int)run->report.states;
    int64_t dimensions = run->basis.dimensions;
    double *turned = qog_arena_allocate(&run->scratch, (size_t)(size * dimensions), sizeof(double));
    double *phases = qog_arena_allocate(&run->scratch, 2 * (size_t)kept, sizeof(double));
    if (!turned || !phases)
        return QOG_NO_MEMORY();
    *motion = (qog_motion){.by_axis = by_axis};
    for (int64_t k = 0; k < size * dimensions; k++)
        turned[k % dimensions * size + k / dimensions] = run->basis.values[k];
    for (int k = 0; k < kept; k++)
        phases[k] = (run->energies[k] - run->energies[0]) * run->report.time_step;
    motion->basis = qog_linear_allocate(linear, size * dimensions, turned);
    double *overlapped = qog_linear_allocate(linear, (int64_t)size * kept, NULL);
    qog_linear_multiply(
        linear, (qog_product){size, kept, size, overlapped, run->overlap, .right = run->states});
    if (by_axis)
        set_factors_by_axis(run, motion, overlapped, phases);
    else
        set_factors_by_packet(run, motion, overlapped, phases);
    qog_linear_release(linear, overlapped);
    QOG_TRY(make_room(run, motion));
    qog_run_lap(run, QOG_STAGE_POSITION);
    return linear->status;
}

static void sum_by_axis(qog_run *run, const qog_motion *motion, int count) {
    int kept = (int)run->report.states;
    for (int64_t k = 0; k < run->basis.dimensions; k++) {
        qog_linear_multiply(&run->linear, (qog_product){kept, count, kept, motion->work,
                                                        motion->factors + k * kept * kept,
                                                        .right = motion->amplitudes});
        qog_linear_dot_columns(
            &run->linear,
            (qog_cells){
                .rows = kept, count, motion->sums + k * count, motion->work, motion->amplitudes});
    }
}

static void sum_by_packet(qog_run *run, const qog_motion *motion, int count) {
    qog_linear *linear = &run->linear;
    int size = (int)run->basis.count, kept = (int)run->report.states;
    int64_t cells = (int64_t)size * kept;
    for (int64_t part = 0; part < 2; part++) {
        const double *factors = motion->factors + 2 * part * cells;
        qog_linear_multiply(linear, (qog_product){size, count, kept, motion->packets, factors,
                                                  .right = motion->amplitudes});
        qog_linear_multiply(linear, (qog_product){size, count, kept, motion->work, factors + cells,
                                                  .right = motion->amplitudes});
        qog_linear_fill(linear, (qog_cells){QOG_CELL_PRODUCT, size, count, motion->work,
                                            .a = motion->work, .b = motion->packets});
        qog_linear_multiply(linear, (qog_product){count, (int)run->basis.dimensions, size,
                                                  motion->sums, motion->work, motion->basis,
                                                  .left_turned = true, .adds = part});
    }
}

/* Leaves in `host_sums` a column for each axis, and then one of the squared norms. */
static qog_status evolve_batch(qog_run *run, const qog_motion *motion, const qog_places *batch) {
    qog_linear *linear = &run->linear;
    int size = (int)run->basis.count, kept = (int)run->report.states, count = (int)batch->count;
    int64_t cells = batch->dimensions * count;
    qog_linear_copy(linear, motion->places, batch->values, cells);
    qog_linear_fill(linear,
                    (qog_cells){QOG_CELL_PACKET, size, count, motion->packets, motion->basis,
                                motion->places, .dimensions = batch->dimensions});
    qog_linear_multiply(linear, (qog_product){kept, count, size, motion->amplitudes, run->states,
                                              motion->packets, .left_turned = true});
    qog_linear_dot_columns(
        linear,
        (qog_cells){
            .rows = kept, count, motion->sums + cells, motion->amplitudes, motion->amplitudes});
    (motion->by_axis ? sum_by_axis : sum_by_packet)(run, motion, count);
    return qog_linear_copy(linear, motion->host_sums, motion->sums, cells + count);
}

/* Returns the length of the move. `sums` is the point's row of them. */
static double move(double *place, int64_t dimensions, const double *sums, int64_t stride) {
    double norm = sums[dimensions * stride], squared = 0;
    for (int64_t k = 0; k < dimensions && !(norm < LEAST_SHARE); k++) {
        double mean = sums[k * stride] / norm;
        squared += (mean - place[k]) * (mean - place[k]);
        place[k] = mean;
    }
    return sqrt(squared);
}

qog_status qog_motion_step(qog_run *run, qog_motion *motion, double rest, double *longest) {
    int64_t total = motion->moving_count, dimensions = run->points.dimensions;
    motion->moving_count = 0;
    *longest = 0;
    for (int64_t first = 0; first < total; first += run->batch) {
        qog_places batch = {total - first < run->batch ? total - first : run->batch, dimensions,
                            motion->host_places};
        for (int64_t i = 0; i < batch.count; i++)
            memcpy(qog_place(&batch, i), qog_place(&run->points, motion->moving[first + i]),
                   (size_t)dimensions * sizeof(double));
        QOG_TRY(evolve_batch(run, motion, &batch));
        for (int64_t i = 0; i < batch.count; i++) {
            int64_t point = motion->moving[first + i];
            double length = move(qog_place(&run->points, point), dimensions, motion->host_sums + i,
                                 batch.count);
            if (!isfinite(length))
                return QOG_FAIL(QOG_FAILED, "a point's place is no longer a number; try the "
                                            "default mass and time step");
            if (length >= rest)
                motion->moving[motion->moving_count++] = point;
            *longest = length > *longest ? length : *longest;
        }
    }
    return QOG_OK;
}
