/* One clustering, and its steps in their order. */
#ifndef QOG_CLUSTER_RUN_H
#define QOG_CLUSTER_RUN_H

#include "arena.h"
#include "linear.h"

#include <qog/cluster.h>
#include <qog/view.h>

typedef enum qog_stage {
    QOG_STAGE_START,
    QOG_STAGE_COMPONENTS,
    QOG_STAGE_BASIS,
    QOG_STAGE_DISTANCES,
    QOG_STAGE_OVERLAP,
    QOG_STAGE_HAMILTONIAN,
    QOG_STAGE_EIGEN,
    QOG_STAGE_CHANGE,
    QOG_STAGE_POSITION,
    QOG_STAGE_EVOLUTION,
    QOG_STAGE_LABELS,
    QOG_STAGES
} qog_stage;

/* LAPACK counts its workspace, of twice the cells, in 32 bits. */
enum { QOG_LARGEST_MATRIX = 32000 };

/* `count` places, one after another. */
typedef struct qog_places {
    int64_t count, dimensions;
    double *values;
} qog_places;

static inline double *qog_place(const qog_places *places, int64_t index) {
    return places->values + index * places->dimensions;
}

static inline double qog_squared_distance(const double *a, const double *b, int64_t dimensions) {
    double sum = 0;
    for (int64_t k = 0; k < dimensions; k++)
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    return sum;
}

/* The report is first, so that a run is freed by it. */
typedef struct qog_run {
    qog_cluster_report report;
    qog_cluster_options options;
    qog_server *server;
    qog_linear linear;
    int64_t limit;           /* the server's, in bytes */
    qog_arena kept, scratch; /* what the report points to, and what ends with the work */
    double *trajectories;    /* it grows, so it is in neither */
    qog_cluster_stage stages[QOG_STAGES];
    const qog_cluster_stage *stage_list[QOG_STAGES];
    double lap; /* when the last stage ended */

    /* From qog_basis_choose until qog_labels_assign, both are measured from `middle`, in sigmas. */
    qog_places points, basis;
    double *middle;
    double *starts; /* the tracked points as they were given, which rescaling would round */
    int64_t batch;  /* the points that are worked on at once */

    /* On the device, with b points in the basis and r states. */
    double *overlap, *hamiltonian; /* b by b */
    double *states;                /* b by r: those of definite energy, as sums of packets */
    double *energies;              /* r, on the host */
} qog_run;

/* run.c */

/* Checks the input, opens the device and copies the points. Free the run even if this fails. */
qog_status qog_run_open(qog_server *server, const qog_points *points,
                        const qog_cluster_options *options, qog_run **opened);

/* Frees all that the report does not point to. */
void qog_run_close(qog_run *run);

/* Charges the time since the last call to a stage. */
void qog_run_lap(qog_run *run, qog_stage stage);

/* Fails if the listener gives up. */
qog_status qog_run_progress(const qog_run *run, double done);

/* Fails if so many numbers are past the limit. */
qog_status qog_run_check_size(const qog_run *run, double numbers, const char *what,
                              const char *remedy);

/* The `index`th of `chosen` numbers that are spread, in rising order, over 0 to `count`. */
int64_t qog_sample(int64_t index, int64_t chosen, int64_t count);

/* components.c: replaces the points by their leading components. */
qog_status qog_components_take(qog_run *run);

/* sigma.c. `distinct` lists `count` of the points, of which no two are the same. */
qog_status qog_sigma_estimate(const qog_places *points, const int64_t *distinct, int64_t count,
                              double *sigma);

/* cover.c: a few of the points, each the farthest from those before it. */
typedef struct qog_cover {
    int64_t count;
    int64_t *centres;
    int32_t *owners; /* for each point, the nearest of them */
    double radius;   /* the farthest that a point is from its owner */
} qog_cover;

/* It stops at `most` centres, or once every point is within `radius` of one. */
qog_status qog_cover_find(qog_run *run, int64_t most, double radius, qog_cover *cover);

/* basis.c: settles sigma, rescales the points, picks the basis and checks that the work fits. */
qog_status qog_basis_choose(qog_run *run);

/* distances.c */

/* Learns where the server keeps its tables. */
qog_status qog_distances_find_device(qog_server *server, int *device);

/* Maps the squared distances from the basis, by row, to `count` places, by column. */
qog_status qog_distances_map(qog_run *run, const double *places, int64_t count, qog_view **view);
void qog_distances_release(qog_run *run, qog_view *view);

/* operators.c: the first fills `overlap` and `hamiltonian`, and the second turns the latter into
 * `states` and `energies`. */
qog_status qog_operators_build(qog_run *run);
qog_status qog_operators_diagonalise(qog_run *run);

/* motion.c: what moves a packet by one frame. */
typedef struct qog_motion {
    bool by_axis;
    double *basis;                                       /* b by d */
    double *factors;                                     /* see motion.c */
    double *places, *packets, *amplitudes, *work, *sums; /* for a batch */
    double *host_places, *host_sums;
    int64_t *moving, moving_count; /* the points that are still evolved */
} qog_motion;

/* With `by_axis` a frame takes a GEMM for each dimension, and without it four larger ones. */
qog_status qog_motion_prepare(qog_run *run, bool by_axis, qog_motion *motion);

/* Moves the points, and gives the longest move. One that moves by less than `rest` stays there. */
qog_status qog_motion_step(qog_run *run, qog_motion *motion, double rest, double *longest);

/* evolve.c: makes the frames, and keeps the trajectories of the points that were chosen. */
qog_status qog_tracks_choose(qog_run *run);
qog_status qog_evolve(qog_run *run);

/* labels.c: groups the points by where they are, and puts all places back in the user's units. */
qog_status qog_labels_assign(qog_run *run);

#endif
