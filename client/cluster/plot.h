/* The picture of a clustering, and what it shares with the other files. */
#ifndef QOG_CLUSTER_PLOT_H
#define QOG_CLUSTER_PLOT_H

#include <qog/cluster.h>

enum { QOG_AXIS_NAME_BYTES = 32 };

/* write.c */
const char *qog_axis_name(const qog_points *points, const qog_cluster_report *report, int64_t axis,
                          char room[QOG_AXIS_NAME_BYTES]);

static inline const double *qog_track_place(const qog_cluster_report *report, int64_t track,
                                            int64_t frame) {
    return report->trajectories + (frame * report->tracks + track) * report->dimensions;
}

/* shadow.c: the trajectories of the tracks that are drawn, laid in a plane. One dimension is laid
 * against the frames, and three or more along the two directions in which the points vary most. */
typedef struct qog_shadow {
    int64_t tracks, frames; /* the start counts as a frame */
    int64_t *labels;        /* of each track */
    double (*places)[2];    /* for each track, each frame */
    double low[2], high[2];
} qog_shadow;

/* Free it even if this fails. */
qog_status qog_shadow_cast(const qog_cluster_report *report, qog_shadow *shadow);
void qog_shadow_free(qog_shadow *shadow);

/* plot.c */
qog_status qog_cluster_plot(const qog_points *points, const qog_cluster_report *report,
                            const char *path);

#endif
