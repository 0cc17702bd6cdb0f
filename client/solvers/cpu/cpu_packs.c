/* The CPU's colour sweeper. It keeps no fields: a visit sums its neighbours in all lanes at once.
 */
#include "colouring.h"
#include "cpu_engine.h"
#include "fail.h"
#include "metropolis.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

/* How many places have their thresholds drawn at once. */
enum { STRETCH = 64 };

typedef struct pack {
    _Alignas(64) int64_t energy[QOG_PACK];
    int64_t best_energy[QOG_PACK];
    int64_t replica[QOG_PACK]; /* a spare lane restarts as replica 0 does */
    float factor[QOG_PACK];
    void *state, *best_state;
    const void *before, *after; /* the neighbouring slices' states */
    uint32_t first_ring, slice;
} pack;

typedef struct own_packs {
    qog_colouring colouring;
    const struct width *width;
    void *couplings; /* as wide as the fields */
    pack *packs;     /* the one allocation: these, their states, and the couplings */
    const qog_restart *restart;
} own_packs;

typedef struct width {
    size_t size;
    void (*narrow)(const qog_colouring *colouring, void *couplings);
    void (*restart)(const own_packs *own, qog_restart restart, pack *self);
    void (*sweep)(const own_packs *own, qog_sweep sweep, pack *self);
    void (*copy_lane)(int64_t bits, void *to, int to_lane, const void *from, int from_lane);
} width;

#define FIELD int16_t
#define SUM int32_t
#define TYPED(name) name##_16
#include "cpu_pack_pass.h"

#define FIELD int32_t
#define SUM int64_t
#define TYPED(name) name##_32
#include "cpu_pack_pass.h"

#define FIELD int64_t
#define SUM int64_t
#define TYPED(name) name##_64
#include "cpu_pack_pass.h"

static qog_status suggest(qog_replicas *replicas) {
    double affordable =
        0x1p31 / (2.0 * QOG_PACK * sizeof(int64_t) * (double)replicas->space->matrix.bits);
    double packs = fmin(replicas->space->threads, affordable);
    replicas->count = (int64_t)ceil(packs / replicas->slices) * replicas->slices * QOG_PACK;
    return QOG_OK;
}

static void lay_out(const qog_replicas *replicas, size_t state_bytes) {
    own_packs *own = replicas->own;
    int64_t count = qog_pack_count(replicas);
    char *states = (char *)(own->packs + count);
    for (int64_t p = 0; p < count; p++) {
        pack *self = &own->packs[p];
        self->state = states + 2 * state_bytes * (size_t)p;
        self->best_state = (char *)self->state + state_bytes;
        self->before = states + 2 * state_bytes * (size_t)qog_ring_step(p, replicas->slices, -1);
        self->after = states + 2 * state_bytes * (size_t)qog_ring_step(p, replicas->slices, 1);
        self->first_ring = (uint32_t)(p / replicas->slices * QOG_PACK);
        self->slice = (uint32_t)(p % replicas->slices);
        for (int lane = 0; lane < QOG_PACK; lane++) {
            int64_t replica = QOG_PACK_REPLICA(replicas->slices, p, lane);
            self->replica[lane] = replica < replicas->count ? replica : 0;
            self->factor[lane] = 1;
        }
    }
    own->couplings = states + 2 * state_bytes * (size_t)count;
    own->width->narrow(&own->colouring, own->couplings);
}

static qog_status create(qog_replicas *replicas) {
    own_packs *own = replicas->own = calloc(1, sizeof *own);
    if (!own)
        return QOG_NO_MEMORY();
    const qog_colouring *colouring = &own->colouring;
    QOG_TRY(qog_colouring_create(&replicas->space->matrix, &own->colouring));
    own->width = colouring->widest <= INT16_MAX   ? &width_16
                 : colouring->widest <= INT32_MAX ? &width_32
                                                  : &width_64;
    size_t state_bytes = (size_t)colouring->bits * QOG_PACK * own->width->size;
    double bytes = (double)(sizeof(pack) + 2 * state_bytes) * (double)qog_pack_count(replicas) +
                   (double)own->width->size * colouring->row_start[colouring->bits];
    void *memory;
    QOG_TRY(qog_cpu_allocate_replicas(replicas->count, bytes, &memory));
    own->packs = memory;
    lay_out(replicas, state_bytes);
    return QOG_OK;
}

static void destroy(qog_replicas *replicas) {
    own_packs *own = replicas->own;
    if (own) {
        qog_colouring_free(&own->colouring);
        free(own->packs);
    }
    free(own);
    replicas->own = NULL;
}

static void restart_one(void *context, int64_t p) {
    const own_packs *own = context;
    own->width->restart(own, *own->restart, &own->packs[p]);
}

static qog_status restart(qog_replicas *replicas, const qog_restart *restart) {
    own_packs *own = replicas->own;
    int64_t count = qog_pack_count(replicas);
    own->restart = restart;
    qog_cpu_share(qog_cpu_threads(replicas->space, (double)count * QOG_PACK * own->colouring.bits),
                  count, restart_one, own);
    return QOG_OK;
}

static void sweep_one(const qog_replicas *replicas, qog_sweep sweep, int64_t p) {
    const own_packs *own = replicas->own;
    sweep.temperature /= own->colouring.unit;
    own->width->sweep(own, sweep, &own->packs[p]);
}

static qog_status sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count) {
    /* A pack takes about as long as two replicas on their own. */
    qog_cpu_sweep_rings(replicas, qog_pack_count(replicas), 2, sweep_one, sweeps, count);
    return QOG_OK;
}

static pack *find(const qog_replicas *replicas, int64_t replica, int *lane) {
    int64_t slot = qog_pack_slot(replicas, replica);
    *lane = (int)(slot % QOG_PACK);
    return &((own_packs *)replicas->own)->packs[slot / QOG_PACK];
}

static qog_status temper(qog_replicas *replicas, const float *factors) {
    for (int64_t r = 0; r < replicas->count; r++) {
        int lane;
        pack *self = find(replicas, r, &lane);
        self->factor[lane] = factors[r];
    }
    return QOG_OK;
}

static qog_status copy(qog_replicas *replicas, const int32_t *sources) {
    const own_packs *own = replicas->own;
    for (int64_t r = 0; r < replicas->count; r++) {
        if (sources[r] == r)
            continue;
        int to_lane, from_lane;
        pack *to = find(replicas, r, &to_lane), *from = find(replicas, sources[r], &from_lane);
        own->width->copy_lane(own->colouring.bits, to->state, to_lane, from->state, from_lane);
        to->energy[to_lane] = from->energy[from_lane];
    }
    return QOG_OK;
}

static qog_status read_energies(qog_replicas *replicas, bool best, double *energies) {
    const own_packs *own = replicas->own;
    for (int64_t r = 0; r < replicas->count; r++) {
        int lane;
        const pack *self = find(replicas, r, &lane);
        energies[r] = (double)(best ? self->best_energy : self->energy)[lane] * own->colouring.unit;
    }
    return QOG_OK;
}

static qog_status read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state) {
    const own_packs *own = replicas->own;
    int lane;
    const pack *self = find(replicas, replica, &lane);
    const uint8_t *masks = best ? self->best_state : self->state;
    for (int64_t place = 0; place < own->colouring.bits; place++)
        state[own->colouring.bit[place]] =
            masks[(size_t)(place * QOG_PACK + lane) * own->width->size] & 1;
    return QOG_OK;
}

const qog_sweeper qog_cpu_colour_sweeper = {suggest, create, destroy,       restart,   sweep,
                                            temper,  copy,   read_energies, read_state};
