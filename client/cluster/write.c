/* A clustering's files: its labels and trajectories as CSV, and its plot. */
#include "plot.h"

#include "fail.h"
#include "formats/output.h"
#include "path.h"
#include "plot/canvas.h"
#include "sized.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ROWS_A_REPORT = 1 << 14 };

typedef void (*writer)(qog_output *output, const qog_points *points,
                       const qog_cluster_report *report);

const char *qog_axis_name(const qog_points *points, const qog_cluster_report *report, int64_t axis,
                          char room[QOG_AXIS_NAME_BYTES]) {
    if (!report->components && points->columns)
        return points->columns[axis];
    snprintf(room, QOG_AXIS_NAME_BYTES, "%s_%" PRId64, report->components ? "component" : "column",
             axis + 1);
    return room;
}

static void write_point(qog_output *output, const qog_points *points,
                        const qog_cluster_report *report, int64_t point) {
    if (points->rows)
        qog_output_label(output, points->rows[point]);
    else
        qog_output_whole(output, point);
    qog_output_char(output, ',');
    qog_output_whole(output, report->labels[point]);
}

static void write_labels(qog_output *output, const qog_points *points,
                         const qog_cluster_report *report) {
    qog_output_text(output, "point,cluster\n");
    for (int64_t i = 0; i < report->count && output->status == QOG_OK; i++) {
        write_point(output, points, report, i);
        qog_output_char(output, '\n');
        if (i % ROWS_A_REPORT == 0)
            qog_output_progress(output, (double)i / (double)report->count);
    }
}

static void write_trajectories(qog_output *output, const qog_points *points,
                               const qog_cluster_report *report) {
    char room[QOG_AXIS_NAME_BYTES];
    qog_output_text(output, "point,cluster,frame");
    for (int64_t k = 0; k < report->dimensions; k++) {
        qog_output_char(output, ',');
        qog_output_label(output, qog_axis_name(points, report, k, room));
    }
    qog_output_char(output, '\n');
    int64_t rows = report->tracks * (report->frames + 1);
    for (int64_t row = 0; row < rows && output->status == QOG_OK; row++) {
        int64_t track = row / (report->frames + 1), frame = row % (report->frames + 1);
        write_point(output, points, report, report->tracked[track]);
        qog_output_char(output, ',');
        qog_output_whole(output, frame);
        for (int64_t k = 0; k < report->dimensions; k++) {
            qog_output_char(output, ',');
            qog_output_real(output, qog_track_place(report, track, frame)[k]);
        }
        qog_output_char(output, '\n');
        if (row % ROWS_A_REPORT == 0)
            qog_output_progress(output, (double)row / (double)rows);
    }
}

static qog_status write_file(const char *path, writer write, const qog_points *points,
                             const qog_cluster_report *report, const qog_listener *listener) {
    if (!path)
        return QOG_OK;
    qog_output output;
    qog_status status = qog_output_open(&output, path, listener);
    if (status == QOG_OK)
        write(&output, points, report);
    return qog_output_close(&output, status);
}

qog_status qog_cluster_files_check(const qog_cluster_files *files) {
    qog_cluster_files own = {0};
    QOG_TRY(qog_options_read(files, &own, sizeof own));
    const char *paths[] = {own.labels, own.trajectories, own.plot};
    for (size_t k = 0; k < QOG_COUNT(paths); k++) {
        const char *next = paths[(k + 1) % QOG_COUNT(paths)];
        /* A pipe or a device is not replaced, and so collides with nothing, but its reader could
         * not tell two outputs apart. */
        if (paths[k] && next && (strcmp(paths[k], next) == 0 || qog_paths_collide(paths[k], next)))
            return QOG_FAIL(QOG_INVALID, "two outputs would go to %s; give each its own file",
                            strcmp(next, "-") == 0 ? "standard output" : next);
    }
    return own.plot ? qog_canvas_check_path(own.plot) : QOG_OK;
}

qog_status qog_cluster_write(const qog_points *points, const qog_cluster_report *report,
                             const qog_cluster_files *files) {
    qog_points named = {0};
    qog_cluster_files own = {0};
    QOG_TRY(qog_cluster_files_check(files));
    QOG_TRY(qog_options_read(files, &own, sizeof own));
    QOG_TRY(qog_options_read(points, &named, sizeof named));
    if (named.count != report->count ||
        (!report->components && named.dimensions != report->dimensions))
        return QOG_FAIL(QOG_INVALID, "the report is of other points; give those that it is of");
    if ((own.trajectories || own.plot) && !report->tracks)
        return QOG_FAIL(QOG_INVALID, "no trajectories were kept; cluster again, with some tracks");
    QOG_TRY(write_file(own.labels, write_labels, &named, report, own.listener));
    QOG_TRY(write_file(own.trajectories, write_trajectories, &named, report, own.listener));
    return own.plot ? qog_cluster_plot(&named, report, own.plot) : QOG_OK;
}
