/* Frame after frame until the points settle, keeping the trajectories that were asked for. */
#include "run.h"

#include "fail.h"
#include "formats/listener.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_FRAMES = 1000, FIRST_ROOM = 16 };

/* In sigmas a frame, for a step of 1. A packet at rest falls by t^2 / m, so the rest follows. */
static const double STILL = 1e-3;

/* A point that is this much stiller is left where it is, so a few slow ones cost little. */
static const double AT_REST = 0.1;

qog_status qog_tracks_choose(qog_run *run) {
    qog_cluster_report *report = &run->report;
    report->tracks = run->options.tracks < report->count ? run->options.tracks : report->count;
    if (!report->tracks)
        return QOG_OK;
    int64_t *tracked = qog_arena_allocate(&run->kept, (size_t)report->tracks, sizeof *tracked);
    size_t bytes = (size_t)report->dimensions * sizeof(double);
    run->starts = qog_arena_allocate(&run->scratch, (size_t)report->tracks, bytes);
    if (!tracked || !run->starts)
        return QOG_NO_MEMORY();
    for (int64_t k = 0; k < report->tracks; k++) {
        tracked[k] = qog_sample(k, report->tracks, report->count);
        memcpy(run->starts + k * report->dimensions, qog_place(&run->points, tracked[k]), bytes);
    }
    report->tracked = tracked;
    return QOG_OK;
}

/* `room` counts frames. With a fixed number of them, a size past the limit fails at the first. */
static qog_status record(qog_run *run, int64_t *room) {
    qog_cluster_report *report = &run->report;
    int64_t each = report->tracks * report->dimensions;
    if (!each)
        return QOG_OK;
    if (report->frames == *room) {
        double wanted =
            run->options.frames ? (double)run->options.frames + 1 : (double)(*room + FIRST_ROOM);
        QOG_TRY(qog_run_check_size(run, wanted * (double)each, "the trajectories",
                                   "ask for fewer frames or tracks"));
        *room = (int64_t)wanted;
        double *grown = realloc(run->trajectories, (size_t)(*room * each) * sizeof *grown);
        if (!grown)
            return QOG_NO_MEMORY();
        report->trajectories = run->trajectories = grown;
    }
    for (int64_t k = 0; k < report->tracks; k++)
        memcpy(run->trajectories + report->frames * each + k * report->dimensions,
               qog_place(&run->points, report->tracked[k]),
               (size_t)report->dimensions * sizeof(double));
    return QOG_OK;
}

qog_status qog_evolve(qog_run *run) {
    qog_cluster_report *report = &run->report;
    int64_t most = run->options.frames ? run->options.frames : USUAL_FRAMES, room = 0;
    double pace = report->time_step / report->sigma;
    double still = STILL * fmin(1, pace * pace / report->mass), longest = 0;
    qog_motion motion;
    QOG_TRY(record(run, &room));
    QOG_TRY(
        qog_motion_prepare(run, report->dimensions * report->states <= 4 * report->basis, &motion));
    while (report->frames < most && (run->options.frames || !report->settled)) {
        QOG_TRY(qog_motion_step(run, &motion, run->options.frames ? 0 : AT_REST * still, &longest));
        report->frames++;
        report->settled = longest < still;
        QOG_TRY(record(run, &room));
        QOG_TRY(qog_run_progress(run, 0.999 * (double)report->frames / (double)most));
    }
    if (!report->settled)
        qog_listener_note(run->options.listener, QOG_WARNING,
                          "some points were still moving after %" PRId64 " frame%s, by up to %.2g "
                          "times sigma, so clusters may be split; give more frames",
                          report->frames, report->frames == 1 ? "" : "s", longest);
    qog_run_lap(run, QOG_STAGE_EVOLUTION);
    return QOG_OK;
}
