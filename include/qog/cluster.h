/* libqog-cluster: dynamic quantum clustering, on the server's device.
 *
 * Each point becomes a Gaussian wave packet, which rolls down the potential that all the points
 * make. Those that settle in one place are a cluster. The server builds the tables of distances,
 * and this library maps them as any client would. A build may leave the library out. */
#ifndef QOG_CLUSTER_H
#define QOG_CLUSTER_H

#include <qog/formats.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For `tracks`: as many as a plot shows. */
#define QOG_CLUSTER_PLOT_TRACKS 2000

/* Zero it, then set `size` to its sizeof. A zero leaves that choice to the library. */
typedef struct qog_cluster_options {
    size_t size;
    double sigma; /* the packets' width, after any SVD; by default from neighbour distances */

    /* First replace the points by this many columns of U, from their uncentred SVD, with each row
     * scaled to length 1. With `pca`, by their principal components instead. */
    int64_t components;
    bool pca;

    /* The points whose packets span the states. By default as many as bring every point within
     * sigma / 4 of one, but at most 1,024. */
    int64_t basis;

    int64_t frames;   /* make exactly so many; by default up to 1,000, until the points settle */
    double time_step; /* of a frame; 1 by default */
    double mass;      /* 1 / sigma^2 by default */
    int64_t tracks;   /* keep the trajectories of up to this many points; none by default */
    int threads;      /* on the CPU */
    const qog_listener *listener; /* its progress has "clustering" for a path */
} qog_cluster_options;

typedef struct qog_cluster_stage {
    const char *name;
    double seconds;
} qog_cluster_stage;

/* The library allocates it, and later releases may add fields at its end. A place is `dimensions`
 * numbers, in the points' own units or else those of the components. */
typedef struct qog_cluster_report {
    int64_t count, dimensions;
    int64_t components; /* as in the options */
    double sigma, time_step, mass;

    int64_t clusters;
    const int64_t *labels; /* each point's cluster, from 0 for the largest */
    const int64_t *sizes;  /* of each cluster */
    const double *centers; /* for each cluster, the mean place where its points ended */
    const double *ends;    /* for each point, the place where it ended */

    int64_t duplicates; /* points that repeat an earlier one */
    int64_t basis;
    int64_t states; /* what the cut-off left of the basis */
    int64_t frames;
    bool settled; /* no point was still moving in the last frame */

    int64_t tracks;
    const int64_t *tracked;     /* those points, in rising order */
    const double *trajectories; /* their places at the start, then after each frame */

    int device;         /* the CUDA ordinal in this process, or -1 for the CPU */
    int64_t peak_bytes; /* of its matrices and the mapped table, on that device */
    double seconds;
    double product_seconds, eigen_seconds; /* of those, inside GEMMs and eigendecompositions */
    size_t stage_count;
    const qog_cluster_stage *const *stages; /* their times add up to `seconds` */
} qog_cluster_report;

/* `options` may be NULL. The work must fit the server's memory limit. Points that have not settled
 * are a warning to the listener, not a failure. */
QOG_API qog_status qog_points_cluster(qog_server *server, const qog_points *points,
                                      const qog_cluster_options *options,
                                      qog_cluster_report **report);

/* NULL is allowed. */
QOG_API void qog_cluster_report_free(qog_cluster_report *report);

/* Zero it, then set `size` to its sizeof. Each is a path, "-" for standard output, or NULL. */
typedef struct qog_cluster_files {
    size_t size;
    const char *labels;       /* CSV: point, cluster */
    const char *trajectories; /* CSV: point, cluster, frame, and the place. It needs `tracks` */
    const char *plot;         /* PNG. It needs `tracks` too */
    const qog_listener *listener;
} qog_cluster_files;

/* `points` are those that were clustered, of which only the names are read. Each file is replaced
 * only once the new one is complete. */
QOG_API qog_status qog_cluster_write(const qog_points *points, const qog_cluster_report *report,
                                     const qog_cluster_files *files);

/* Fails as qog_cluster_write would for names that suit no report. It writes nothing. */
QOG_API qog_status qog_cluster_files_check(const qog_cluster_files *files);

#ifdef __cplusplus
}
#endif

#endif
