/* Iterated tabu search.
 *
 * In each round every chain shakes its best state and walks from there. A sweep is one step, which
 * weighs every bit and flips one. The clock only cuts a round into batches, so a number of sweeps
 * fixes the answer. */
#include "tabu.h"
#include "clock.h"
#include "fail.h"
#include "methods.h"

#include <math.h>
#include <stdlib.h>

enum { FIXED_CHAINS = 32, STEPS_PER_BIT = 12, LEAST_STEPS = 500 };

static const double BATCH_SECONDS = 0.01, LOOK_SECONDS = 0.05;

typedef struct walker {
    qog_search *search;
    const qog_tabu_ops *ops;
    qog_tabu chains;
    int64_t steps_left; /* of the search */
    int batch;
    double lowest;    /* the energy of the best chain that has been offered */
    double *energies; /* of each chain's best */
    double *offered;  /* that, when the chain was last offered */
    uint8_t *state;
} walker;

static bool is_fixed(const walker *self) {
    return self->search->options.sweeps > 0;
}

static bool may_continue(walker *self) {
    double sweeps = (double)self->search->options.sweeps;
    return qog_search_continue(self->search,
                               sweeps > 0 ? 1 - (double)self->steps_left / sweeps : 0);
}

/* The lowest of the chains whose best is new, or -1. */
static int64_t find_fresh(const walker *self) {
    int64_t found = -1;
    for (int64_t chain = 0; chain < self->chains.count; chain++) {
        if (self->energies[chain] != self->offered[chain] &&
            (found < 0 || self->energies[chain] < self->energies[found]))
            found = chain;
    }
    return found;
}

static qog_status offer(walker *self, int64_t chain) {
    self->offered[chain] = self->energies[chain];
    self->lowest = fmin(self->lowest, self->energies[chain]);
    QOG_TRY(self->ops->read_state(&self->chains, chain, self->state));
    return qog_search_offer(self->search, self->state);
}

/* Offers a new lowest chain. Until `until`, others follow if they can help. */
static qog_status look(walker *self, double until) {
    qog_search *search = self->search;
    QOG_TRY(self->ops->read_energies(&self->chains, self->energies));
    for (int64_t rank = 0, chain; (chain = find_fresh(self)) >= 0; rank++) {
        double now = qog_clock_seconds();
        bool needed = self->energies[chain] < self->lowest ||
                      (until > 0 && rank < search->options.solutions &&
                       search->options.solutions > 1 && now < qog_search_last_moment(search));
        if (!needed && !(now < until && qog_search_wants_more(search) && may_continue(self)))
            break;
        QOG_TRY(offer(self, chain));
    }
    return QOG_OK;
}

static qog_status walk(walker *self, int64_t steps) {
    qog_search *search = self->search;
    double next_look = is_fixed(self) ? INFINITY : qog_clock_seconds() + LOOK_SECONDS;
    while (steps > 0 && may_continue(self)) {
        int count = steps < self->batch ? (int)steps : self->batch;
        double began = qog_clock_seconds();
        QOG_TRY(self->ops->step(&self->chains, count));
        double now = qog_clock_seconds();
        self->batch = (int)fmax(fmin(count * BATCH_SECONDS / (now - began), 8.0 * self->batch), 1);
        steps -= count;
        self->steps_left -= count;
        search->report.sweeps += count;
        if (now >= next_look) {
            QOG_TRY(look(self, 0));
            next_look = now + fmax(LOOK_SECONDS, 20 * (qog_clock_seconds() - now));
        }
    }
    return QOG_OK;
}

static qog_status run_rounds(walker *self) {
    qog_search *search = self->search;
    int64_t length =
        (int64_t)fmin(LEAST_STEPS + STEPS_PER_BIT * (double)search->bits, QOG_TABU_MOST_STEPS);
    qog_tabu_start start = QOG_TABU_AFRESH;
    do {
        double began = qog_clock_seconds();
        qog_tabu_round round = {.state = qog_search_origin(search),
                                .key = qog_search_key(search),
                                .chance = (uint32_t)(search->landscape.density * 0x1p32)};
        round.start = round.state ? QOG_TABU_GIVEN : start;
        start = QOG_TABU_OWN;
        QOG_TRY(self->ops->begin(&self->chains, &round));
        QOG_TRY(walk(self, length < self->steps_left ? length : self->steps_left));
        QOG_TRY(look(self, is_fixed(self) ? INFINITY : 2 * qog_clock_seconds() - began));
    } while (self->steps_left > 0 && may_continue(self));
    return QOG_OK;
}

static qog_status prepare(walker *self) {
    qog_search *search = self->search;
    self->chains =
        (qog_tabu){&search->space, search->landscape.type, search->options.replicas, NULL};
    if (self->chains.count == 0 && is_fixed(self))
        self->chains.count = (int64_t)fmax(FIXED_CHAINS, (double)search->options.solutions);
    QOG_TRY(self->ops->create(&self->chains));
    size_t count = (size_t)self->chains.count;
    search->report.replicas = self->chains.count;
    self->energies = malloc(count * sizeof *self->energies);
    self->offered = malloc(count * sizeof *self->offered);
    self->state = malloc((size_t)search->bits);
    if (!self->energies || !self->offered || !self->state)
        return QOG_NO_MEMORY();
    for (size_t chain = 0; chain < count; chain++)
        self->offered[chain] = INFINITY;
    return QOG_OK;
}

static qog_status run(qog_search *search) {
    walker self = {.search = search,
                   .ops = &qog_cpu_tabu,
                   .steps_left = search->options.sweeps ? search->options.sweeps : INT64_MAX,
                   .batch = 4,
                   .lowest = INFINITY};
#ifdef QOG_HAVE_CUDA
    if (search->space.device >= 0)
        self.ops = &qog_cuda_tabu;
#endif
    qog_status status = prepare(&self);
    if (status == QOG_OK)
        status = run_rounds(&self);
    self.ops->destroy(&self.chains);
    free(self.state);
    free(self.offered);
    free(self.energies);
    return status;
}

const qog_solver qog_solver_tabu = {
    .method = {"tabu", "tabu search"},
    .takes = QOG_TAKES_REPLICAS | QOG_TAKES_SWEEPS,
    .most_bits = INT32_MAX - 64,
    .seconds = QOG_USUAL_SECONDS,
    .need = QOG_NEED_ROWS,
    .run = run,
};
