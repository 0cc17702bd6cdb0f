/* An engine: the few operations on a mapped matrix that the methods are made of.
 *
 * There is one for the CPU and one for CUDA. Given the same arguments, both make the same moves.
 * Every pointer here is to host memory, except those in qog_matrix. */
#ifndef QOG_SOLVERS_ENGINE_H
#define QOG_SOLVERS_ENGINE_H

#include <qog/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A symmetric or csr view. The energy of x is h'x + x'Jx/2, and the field of bit i is
 * h[i] + (Jx)[i]: what setting it costs. */
typedef struct qog_matrix {
    int64_t bits;
    qog_dtype dtype;
    const void *values;
    const double *h;
    int64_t stride;           /* of a dense row, in elements */
    const int64_t *row_start; /* NULL when dense */
    const int32_t *column;
} qog_matrix;

typedef struct qog_engine qog_engine;
typedef struct qog_swarm_ops qog_swarm_ops;
typedef struct qog_ant_ops qog_ant_ops;

/* Where one search works. Its user fills in all but `own`, then calls the engine's `open`. */
typedef struct qog_workspace {
    const qog_engine *engine;
    qog_matrix matrix;
    int device;  /* for CUDA */
    int threads; /* for the CPU */
    void *own;
} qog_workspace;

typedef struct qog_row_sums {
    double h;
    double sum, size, largest; /* of the row's couplings, of their sizes, and the largest size */
    double squares;            /* their sum, which may overflow or vanish */
    bool whole;                /* h and every coupling */
} qog_row_sums;

/* A type that holds every field of a model. Each gives the same moves as any wider integer. */
typedef enum qog_field_type { QOG_FIELD_I16, QOG_FIELD_I32, QOG_FIELD_F64 } qog_field_type;

typedef struct qog_sweeper qog_sweeper;

/* States that are annealed side by side. Each remembers the best that it has been in at the end
 * of a sweep. Its user fills in all but `own`, then calls the sweeper's `create`.
 *
 * Replica r is slice r % slices of ring r / slices. A slice is bound to the one before it and the
 * one after it, round the ring, but those bonds are no part of its energy. */
typedef struct qog_replicas {
    qog_workspace *space;
    qog_field_type type;
    int64_t count; /* a multiple of `slices` */
    int slices;    /* 1 for independent replicas, else even */
    const qog_sweeper *sweeper;
    void *own;
} qog_replicas;

/* One visit to each bit, in order or by colours: first in the even slices, then in the odd ones.
 * metropolis.h says when a bit flips. At a temperature of 0 only downhill flips are made. */
typedef struct qog_sweep {
    double temperature;
    uint32_t key;
    float bond; /* K, between neighbouring slices, in units of the temperature */
} qog_sweep;

enum { QOG_SWEEP_BATCH = 1024 };

/* Every replica becomes `state`, or if that is NULL, a random state of its own. */
typedef struct qog_restart {
    const uint8_t *state;
    uint32_t key;
    uint32_t chance; /* of a bit being set, out of 2^32 */
    int64_t stride;  /* from one replica's `state` to the next's, or 0 if they share one */
} qog_restart;

/* One way to hold replicas and sweep them. */
struct qog_sweeper {
    /* Sets `count` to what keeps the device busy, within its memory. */
    qog_status (*suggest)(qog_replicas *replicas);
    qog_status (*create)(qog_replicas *replicas);
    void (*destroy)(qog_replicas *replicas); /* also after `create` has failed */

    qog_status (*restart)(qog_replicas *replicas, const qog_restart *restart);

    /* Up to QOG_SWEEP_BATCH of them. It returns when they are made. */
    qog_status (*sweep)(qog_replicas *replicas, const qog_sweep *sweeps, int count);

    /* From now on, each replica's temperature is a sweep's times its factor. At first that is 1. */
    qog_status (*temper)(qog_replicas *replicas, const float *factors);

    /* Replica r takes the present state of replica sources[r], and keeps its own best state and
     * factor. A replica that is another's source is also its own. */
    qog_status (*copy)(qog_replicas *replicas, const int32_t *sources);

    /* Each replica's present or best energy, and one replica's present or best state. */
    qog_status (*read_energies)(qog_replicas *replicas, bool best, double *energies);
    qog_status (*read_state)(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state);
};

/* A small model, cut into cubes for enumeration. The states of a cube differ in the low
 * QOG_CUBE_BITS bits, and the others spell the cube's number. */
enum { QOG_CUBE_BITS = 14, QOG_CUBE_STATES = 1 << QOG_CUBE_BITS, QOG_CUBES_MAX_BITS = 40 };

typedef struct qog_cubes {
    int bits;           /* at least QOG_CUBE_BITS */
    bool wide;          /* numbers are __int128, not double */
    const void *cells;  /* bits by bits: linear terms on the diagonal, couplings on both sides */
    const void *corner; /* the energy of each state of cube 0 */
} qog_cubes;

struct qog_engine {
    qog_status (*open)(qog_workspace *space);
    void (*close)(qog_workspace *space);

    qog_status (*sum_rows)(qog_workspace *space, qog_row_sums *rows);

    /* field += J * change, whose elements are -1, 0 or 1. Rows are added in order. */
    qog_status (*add_rows)(qog_workspace *space, const int8_t *change, double *field);

    /* Sets `sweeper` to the one that suits the matrix and `type`. */
    qog_status (*choose_sweeper)(qog_replicas *replicas);

    /* The lowest energy in each of `count` cubes, from `first` on. It needs no matrix. */
    qog_status (*minimize_cubes)(qog_workspace *space, const qog_cubes *cubes, int64_t first,
                                 int64_t count, void *minima);

    const qog_swarm_ops *swarm;
    const qog_ant_ops *ants;
};

extern const qog_engine qog_cpu_engine;
extern const qog_engine qog_cuda_engine;

#ifdef __cplusplus
}
#endif

#endif
