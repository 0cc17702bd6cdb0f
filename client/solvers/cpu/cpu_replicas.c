/* The CPU's row sweeper. Vectors run along a replica's rows, so it pays only for its own flips. */
#include "cpu_engine.h"
#include "fail.h"
#include "metropolis.h"

#include <math.h>
#include <stdlib.h>

/* How many bits have their thresholds drawn at once. The arrays are padded to a multiple. */
enum { STRETCH = 64 };

typedef struct replica {
    _Alignas(64) double energy;
    double best_energy;
    void *field; /* the state follows it */
    uint8_t *state, *best_state;
    const uint8_t *before, *after; /* the neighbouring slices' states */
    uint32_t number;
    float factor;
} replica;

#define FIELD int16_t
#define REAL float
#define TYPED(name) name##_i16
#include "cpu_passes.h"

#define FIELD int32_t
#define REAL float
#define TYPED(name) name##_i32
#include "cpu_passes.h"

#define FIELD double
#define REAL double
#define TYPED(name) name##_f64
#include "cpu_passes.h"

static const struct {
    size_t size;
    void (*restart)(const qog_matrix *matrix, qog_restart restart, replica *self);
    void (*sweep)(const qog_matrix *matrix, qog_sweep sweep, replica *self);
} types[] = {[QOG_FIELD_I16] = {2, restart_i16, sweep_i16},
             [QOG_FIELD_I32] = {4, restart_i32, sweep_i32},
             [QOG_FIELD_F64] = {8, restart_f64, sweep_f64}};

typedef struct job {
    const qog_replicas *replicas;
    const qog_restart *restart;
} job;

static size_t state_bytes(const qog_replicas *replicas) {
    return ((size_t)replicas->space->matrix.bits + STRETCH - 1) / STRETCH * STRETCH;
}

static size_t array_bytes(const qog_replicas *replicas) {
    return state_bytes(replicas) * (types[replicas->type].size + 2);
}

static qog_status suggest(qog_replicas *replicas) {
    /* Small models get several replicas a thread, since their sweeps cost so little. */
    int64_t busy = (4096 / (replicas->space->matrix.bits + 256) + 1) * replicas->space->threads;
    double affordable = 0x1p30 / (double)array_bytes(replicas);
    replicas->count =
        (int64_t)ceil(fmin((double)busy, affordable) / replicas->slices) * replicas->slices;
    return QOG_OK;
}

/* `own` is one allocation: the replicas, then their arrays. */
static qog_status create(qog_replicas *replicas) {
    size_t each = array_bytes(replicas);
    QOG_TRY(qog_cpu_allocate_replicas(replicas->count,
                                      (double)(sizeof(replica) + each) * (double)replicas->count,
                                      &replicas->own));
    replica *all = replicas->own;
    uint8_t *arrays = (uint8_t *)(all + replicas->count);
    for (int64_t r = 0; r < replicas->count; r++, arrays += each) {
        all[r] = (replica){.field = arrays,
                           .state = arrays + each - 2 * state_bytes(replicas),
                           .best_state = arrays + each - state_bytes(replicas),
                           .number = (uint32_t)r,
                           .factor = 1};
    }
    for (int64_t r = 0; r < replicas->count; r++) {
        all[r].before = all[qog_ring_step(r, replicas->slices, -1)].state;
        all[r].after = all[qog_ring_step(r, replicas->slices, 1)].state;
    }
    return QOG_OK;
}

static void destroy(qog_replicas *replicas) {
    free(replicas->own);
    replicas->own = NULL;
}

static void remember(const qog_matrix *matrix, replica *self) {
    self->best_energy = self->energy;
    memcpy(self->best_state, self->state, (size_t)matrix->bits);
}

static void restart_one(void *context, int64_t r) {
    const job *work = context;
    const qog_replicas *replicas = work->replicas;
    replica *self = (replica *)replicas->own + r;
    types[replicas->type].restart(&replicas->space->matrix, *work->restart, self);
    remember(&replicas->space->matrix, self);
}

static void sweep_one(const qog_replicas *replicas, qog_sweep sweep, int64_t r) {
    replica *self = (replica *)replicas->own + r;
    types[replicas->type].sweep(&replicas->space->matrix, sweep, self);
    if (self->energy < self->best_energy)
        remember(&replicas->space->matrix, self);
}

static qog_status restart(qog_replicas *replicas, const qog_restart *restart) {
    double visits = (double)replicas->count * (double)replicas->space->matrix.bits;
    qog_cpu_share(qog_cpu_threads(replicas->space, 4 * visits), replicas->count, restart_one,
                  &(job){replicas, restart});
    return QOG_OK;
}

static qog_status sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    qog_cpu_sweep_rings(replicas, replicas->count, 1, sweep_one, sweeps, count);
    return QOG_OK;
}

static qog_status temper(qog_replicas *replicas, const float *factors) {
    replica *all = replicas->own;
    for (int64_t r = 0; r < replicas->count; r++)
        all[r].factor = factors[r];
    return QOG_OK;
}

static qog_status copy(qog_replicas *replicas, const int32_t *sources) {
    replica *all = replicas->own;
    for (int64_t r = 0; r < replicas->count; r++) {
        if (sources[r] == r)
            continue;
        all[r].energy = all[sources[r]].energy;
        memcpy(all[r].field, all[sources[r]].field, array_bytes(replicas) - state_bytes(replicas));
    }
    return QOG_OK;
}

static qog_status read_energies(qog_replicas *replicas, bool best, double *energies) {
    const replica *all = replicas->own;
    for (int64_t r = 0; r < replicas->count; r++)
        energies[r] = best ? all[r].best_energy : all[r].energy;
    return QOG_OK;
}

static qog_status read_state(qog_replicas *replicas, bool best, int64_t r, uint8_t *state) {
    const replica *self = (const replica *)replicas->own + r;
    memcpy(state, best ? self->best_state : self->state, (size_t)replicas->space->matrix.bits);
    return QOG_OK;
}

const qog_sweeper qog_cpu_row_sweeper = {suggest, create, destroy,       restart,   sweep,
                                         temper,  copy,   read_energies, read_state};
