/* A swarm: the replicas of simulated bifurcation, in each of which every bit is an oscillator.
 *
 * An oscillator has a place x from -1 to 1, whose sign is its bit, a speed y, and a spring p that
 * slackens from 1 to 0. It feels the others through their signals, which are signed bytes. So with
 * whole couplings every sum is exact, and the CPU and the GPU take the same steps. */
#ifndef QOG_SOLVERS_SWARM_H
#define QOG_SOLVERS_SWARM_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What pulls on a bit is `bias`, plus `gain` times its row's product with the signals. */
typedef struct qog_drive {
    double gain, bias;
} qog_drive;

/* How one replica moves. */
typedef struct qog_gait {
    float step;     /* of time */
    float strength; /* of the pull, against the spring's */
    float chaos; /* how far an oscillator at a wall holds its spring back; 0 unless generalised */
    float discrete; /* 1 if a signal is the sign of x, 0 if it is x */
} qog_gait;

/* Its user fills in all but `own`, then calls `create`. */
typedef struct qog_swarm {
    qog_workspace *space;
    int64_t count;
    int levels; /* the signal at a wall */
    void *own;
} qog_swarm;

/* Oscillators start near 0 with their springs taut, or if there is a state, on their way to it. */
typedef struct qog_swarm_start {
    const qog_gait *gaits; /* one for each replica */
    const uint8_t *state;
    uint32_t key;
} qog_swarm_start;

struct qog_swarm_ops {
    /* Sets `count` to what keeps the device busy, within its memory. */
    qog_status (*suggest)(qog_swarm *swarm);
    qog_status (*create)(qog_swarm *swarm, const qog_drive *drives);
    void (*destroy)(qog_swarm *swarm); /* also after `create` has failed */
    qog_status (*start)(qog_swarm *swarm, const qog_swarm_start *start);

    /* Takes `count` steps. Each slackens the springs by its share, so the last of a run has 1. */
    qog_status (*step)(qog_swarm *swarm, const float *shares, int count);

    /* Every x, or just the states, by replica and then by bit. Either may be NULL. */
    qog_status (*read)(qog_swarm *swarm, float *places, uint8_t *states);
};

extern const qog_swarm_ops qog_cpu_swarm, qog_cuda_swarm;

#ifdef __cplusplus
}
#endif

#endif
