/* From the points as given to those that are worked on: sigma, the units, and the basis. */
#include "run.h"

#include "fail.h"
#include "formats/listener.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_BASIS = 1024 };

/* The most b by b matrices that are held at once, and the b-long columns for a point of a batch. */
enum { MATRICES = 9, BATCH_COLUMNS = 3 };

/* These are in sigmas. */
static const double FINE_ENOUGH = 0.25; /* the cut-off would drop what a finer basis adds */
static const double TOO_COARSE = 2;     /* a packet so far off has little overlap with the basis */
static const double WIDEST = 1e8;       /* beyond it, rounding would move the points */

/* Past these, separate blobs begin to merge or split, and still settle. The mass is a multiple of
 * its default; with that, a packet swings right across its well in a step of pi. */
static const double HEAVIEST = 3, LONGEST_STEP = 3;

static uint64_t hash_place(const double *place, int64_t dimensions) {
    uint64_t hash = 0;
    for (int64_t k = 0; k < dimensions; k++) {
        double value = place[k] + 0.0; /* which makes -0 into 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = (hash ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

/* Lists the first of each set of equal points. */
static qog_status list_distinct(const qog_places *points, int64_t *distinct, int64_t *count) {
    uint64_t slot_count = 2 * (uint64_t)points->count;
    uint32_t *slots = calloc(slot_count, sizeof *slots); /* a point's number plus 1 */
    if (!slots)
        return QOG_NO_MEMORY();
    *count = 0;
    for (int64_t i = 0; i < points->count; i++) {
        const double *place = qog_place(points, i);
        uint64_t at = hash_place(place, points->dimensions) % slot_count;
        while (slots[at] && qog_squared_distance(qog_place(points, slots[at] - 1), place,
                                                 points->dimensions) > 0)
            at = (at + 1) % slot_count;
        if (!slots[at]) {
            slots[at] = (uint32_t)i + 1;
            distinct[(*count)++] = i;
        }
    }
    free(slots);
    return QOG_OK;
}

static qog_status tell_duplicates(qog_run *run, int64_t distinct) {
    int64_t count = run->points.count, repeats = count - distinct;
    run->report.duplicates = repeats;
    if (distinct == 1)
        return QOG_FAIL(QOG_INVALID,
                        "all %" PRId64 " points are duplicates of one, so there is nothing to tell "
                        "apart; give columns in which they differ",
                        count);
    if (repeats)
        qog_listener_note(run->options.listener, QOG_NOTICE,
                          "%" PRId64 " of the %" PRId64 " points %s of an earlier one; a duplicate "
                          "adds weight to its place, and gets the same label",
                          repeats, count, repeats == 1 ? "is a duplicate" : "are duplicates");
    return QOG_OK;
}

static void doubt_motion(const qog_run *run) {
    const qog_cluster_report *report = &run->report;
    double usual = 1 / (report->sigma * report->sigma), mass = report->mass / usual;
    double longest = LONGEST_STEP * sqrt(fmin(1, mass));
    if (mass > HEAVIEST || mass < 1 / HEAVIEST)
        qog_listener_note(run->options.listener, QOG_WARNING,
                          "the mass is %.3g times 1 / sigma^2, so clusters may merge or split; "
                          "leave it out, or give one near %.3g",
                          mass, usual);
    else if (report->time_step > longest)
        qog_listener_note(run->options.listener, QOG_WARNING,
                          "in a time step of %g a point swings past its well, so clusters may "
                          "merge or split; give one under %.2g",
                          report->time_step, longest);
}

static qog_status rescale(qog_run *run) {
    qog_places *points = &run->points;
    double sigma = run->report.sigma;
    for (int64_t i = 0; i < points->count; i++) {
        for (int64_t k = 0; k < points->dimensions; k++)
            run->middle[k] += (qog_place(points, i)[k] - points->values[k]) / (double)points->count;
    }
    for (int64_t k = 0; k < points->dimensions; k++)
        run->middle[k] += points->values[k];
    for (int64_t i = 0; i < points->count; i++) {
        double *place = qog_place(points, i);
        for (int64_t k = 0; k < points->dimensions; k++) {
            place[k] = (place[k] - run->middle[k]) / sigma;
            if (!(fabs(place[k]) <= WIDEST))
                return QOG_FAIL(QOG_INVALID,
                                "the points are spread over more than %g times sigma, which is %g; "
                                "remove far outliers, or give a larger sigma",
                                WIDEST, sigma);
        }
    }
    return QOG_OK;
}

/* The matrices come first, and the batch takes what is left, down to one point. */
static qog_status plan_memory(qog_run *run, int64_t size) {
    double side = (double)size, dimensions = (double)run->points.dimensions;
    double fixed = side * (MATRICES * side + 2 * dimensions);
    double each = BATCH_COLUMNS * side + 2 * dimensions + 1;
    char what[64];
    snprintf(what, sizeof what, "a basis of %" PRId64 " points", size);
    QOG_TRY(qog_run_check_size(run, fixed + each, what, "ask for a smaller basis"));
    if (size > QOG_LARGEST_MATRIX)
        return QOG_FAIL(QOG_LIMIT, "%s is too large; ask for at most %d", what, QOG_LARGEST_MATRIX);
    double room = fmin(((double)run->limit / sizeof(double) - fixed) / 2,
                       BATCH_COLUMNS * (double)run->linear.ops->batch_bytes / sizeof(double));
    int64_t most = (int64_t)fmax(1, room / each), count = run->points.count;
    int64_t batches = (count + most - 1) / most;
    run->batch = (count + batches - 1) / batches;
    return QOG_OK;
}

static qog_status pick(qog_run *run, int64_t *distinct, int64_t count) {
    int64_t asked = run->options.basis, dimensions = run->points.dimensions;
    qog_cover cover = {.count = count, .centres = distinct};
    if (asked)
        QOG_TRY(plan_memory(run, asked < count ? asked : count));
    if (asked < count)
        QOG_TRY(qog_cover_find(run, asked ? asked : USUAL_BASIS, asked ? 0 : FINE_ENOUGH, &cover));
    QOG_TRY(plan_memory(run, cover.count));
    if (cover.radius > TOO_COARSE)
        qog_listener_note(
            run->options.listener, QOG_WARNING,
            "some points are %.1f times sigma from the nearest of the %" PRId64
            " in the basis, so their labels are doubtful; give a larger basis or sigma",
            cover.radius, cover.count);
    run->basis = (qog_places){
        cover.count, dimensions,
        qog_arena_allocate(&run->scratch, (size_t)(cover.count * dimensions), sizeof(double))};
    if (!run->basis.values)
        return QOG_NO_MEMORY();
    for (int64_t k = 0; k < cover.count; k++)
        memcpy(qog_place(&run->basis, k), qog_place(&run->points, cover.centres[k]),
               (size_t)dimensions * sizeof(double));
    run->report.basis = cover.count;
    return QOG_OK;
}

qog_status qog_basis_choose(qog_run *run) {
    qog_cluster_report *report = &run->report;
    const qog_cluster_options *options = &run->options;
    report->count = run->points.count;
    report->dimensions = run->points.dimensions;
    int64_t count,
        *distinct = qog_arena_allocate(&run->scratch, (size_t)report->count, sizeof count);
    run->middle = qog_arena_allocate(&run->scratch, (size_t)report->dimensions, sizeof(double));
    if (!distinct || !run->middle)
        return QOG_NO_MEMORY();
    QOG_TRY(list_distinct(&run->points, distinct, &count));
    QOG_TRY(tell_duplicates(run, count));
    report->sigma = options->sigma;
    if (options->sigma == 0)
        QOG_TRY(qog_sigma_estimate(&run->points, distinct, count, &report->sigma));
    report->mass = options->mass > 0 ? options->mass : 1 / (report->sigma * report->sigma);
    report->time_step = options->time_step > 0 ? options->time_step : 1;
    doubt_motion(run);
    QOG_TRY(qog_tracks_choose(run));
    QOG_TRY(rescale(run));
    QOG_TRY(pick(run, distinct, count));
    qog_run_lap(run, QOG_STAGE_BASIS);
    return QOG_OK;
}
