/* Lays the trajectories in a plane, for a plot. */
#include "plot.h"

#include "fail.h"
#include "run.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 60 }; /* of power iteration; a picture needs no exact axes */

typedef struct plane {
    const qog_cluster_report *report;
    int64_t tracks;
    double *middle, *axes[2], *next;
} plane;

static const double *place_of(const plane *p, int64_t track, int64_t frame) {
    return qog_track_place(p->report, qog_sample(track, p->tracks, p->report->tracks), frame);
}

static double along(const plane *p, const double *place, const double *axis) {
    double sum = 0;
    for (int64_t k = 0; k < p->report->dimensions; k++)
        sum += (place[k] - p->middle[k]) * axis[k];
    return sum;
}

/* Makes `next` the axis, at right angles to the first one, unless nothing is left of it. */
static void turn_axis(plane *p, int axis) {
    int64_t dimensions = p->report->dimensions;
    double shared = 0, before = 0, length = 0;
    for (int64_t k = 0; k < dimensions; k++) {
        shared += axis * p->next[k] * p->axes[0][k];
        before = hypot(before, p->next[k]);
    }
    for (int64_t k = 0; k < dimensions; k++)
        length = hypot(length, p->next[k] -= shared * p->axes[0][k]);
    for (int64_t k = 0; length > 1e-9 * before && k < dimensions; k++)
        p->axes[axis][k] = p->next[k] / length;
}

static void find_axes(plane *p) {
    int64_t dimensions = p->report->dimensions;
    for (int64_t track = 0; track < p->tracks; track++) {
        for (int64_t k = 0; k < dimensions; k++)
            p->middle[k] += place_of(p, track, 0)[k] / (double)p->tracks;
    }
    for (int axis = 0; axis < 2; axis++) {
        for (int64_t k = 0; k < dimensions; k++)
            p->next[k] = sin((double)((k + 1) * (axis + 1)));
        turn_axis(p, axis);
        for (int round = 0; round < ROUNDS; round++) {
            memset(p->next, 0, (size_t)dimensions * sizeof *p->next);
            for (int64_t track = 0; track < p->tracks; track++) {
                const double *place = place_of(p, track, 0);
                double score = along(p, place, p->axes[axis]);
                for (int64_t k = 0; k < dimensions; k++)
                    p->next[k] += score * (place[k] - p->middle[k]);
            }
            turn_axis(p, axis);
        }
    }
}

static void cast_track(const plane *p, qog_shadow *shadow, int64_t track) {
    const qog_cluster_report *report = p->report;
    shadow->labels[track] =
        report->labels[report->tracked[qog_sample(track, p->tracks, report->tracks)]];
    for (int64_t frame = 0; frame < shadow->frames; frame++) {
        const double *place = place_of(p, track, frame);
        for (int axis = 0; axis < 2; axis++) {
            double value = report->dimensions > 2      ? along(p, place, p->axes[axis])
                           : axis < report->dimensions ? place[axis]
                                                       : (double)frame;
            shadow->places[track * shadow->frames + frame][axis] = value;
            shadow->low[axis] = fmin(shadow->low[axis], value);
            shadow->high[axis] = fmax(shadow->high[axis], value);
        }
    }
}

qog_status qog_shadow_cast(const qog_cluster_report *report, qog_shadow *shadow) {
    int64_t dimensions = report->dimensions, frames = report->frames + 1;
    int64_t tracks =
        report->tracks < QOG_CLUSTER_PLOT_TRACKS ? report->tracks : QOG_CLUSTER_PLOT_TRACKS;
    *shadow = (qog_shadow){tracks,
                           frames,
                           calloc((size_t)tracks, sizeof *shadow->labels),
                           calloc((size_t)(tracks * frames), sizeof *shadow->places),
                           {INFINITY, INFINITY},
                           {-INFINITY, -INFINITY}};
    double *room = calloc(4 * (size_t)dimensions, sizeof *room);
    if (!room || !shadow->labels || !shadow->places) {
        free(room);
        return QOG_NO_MEMORY();
    }
    plane p = {
        report, tracks, room, {room + dimensions, room + 2 * dimensions}, room + 3 * dimensions};
    if (dimensions > 2)
        find_axes(&p);
    for (int64_t track = 0; track < tracks; track++)
        cast_track(&p, shadow, track);
    free(room);
    return QOG_OK;
}

void qog_shadow_free(qog_shadow *shadow) {
    free(shadow->labels);
    free(shadow->places);
}
