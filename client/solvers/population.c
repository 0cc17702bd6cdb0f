/* The replicas of one search: restarting them, and handing in the best. */
#include "population.h"

#include "clock.h"
#include "fail.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIXED_RINGS = 32, /* with a number of sweeps, so that the answer is the same on any device */
    MOST_REPLICAS = 1 << 24,
    QUENCH_SWEEPS = 100,
};

qog_status qog_population_open(qog_search *search, int64_t rings, int slices,
                               qog_population *self) {
    *self = (qog_population){
        .search = search,
        .replicas = {.space = &search->space, .type = search->landscape.type, .slices = slices},
        .fixed = search->options.sweeps > 0,
        .seconds = search->deadline - qog_clock_seconds(),
        .schedule_basis = INFINITY,
        .lowest = INFINITY};
    qog_replicas *replicas = &self->replicas;
    rings = rings ? rings : search->options.replicas;
    if (rings == 0 && self->fixed)
        rings = (int64_t)fmax(FIXED_RINGS, (double)search->options.solutions);
    replicas->count = rings * slices;
    if (replicas->count > MOST_REPLICAS)
        return QOG_FAIL(
            QOG_LIMIT,
            "%lld replicas of %d slices are too many; use fewer, %d slices in all at most",
            (long long)rings, slices, MOST_REPLICAS);
    QOG_TRY(search->space.engine->choose_sweeper(replicas));
    if (rings == 0)
        QOG_TRY(replicas->sweeper->suggest(replicas));
    search->report.replicas = replicas->count / slices;

    self->energies = malloc((size_t)replicas->count * sizeof *self->energies);
    self->ranking = malloc((size_t)replicas->count * sizeof *self->ranking);
    self->state = malloc((size_t)search->bits);
    if (!self->energies || !self->ranking || !self->state)
        return QOG_NO_MEMORY();
    return replicas->sweeper->create(replicas);
}

void qog_population_close(qog_population *self) {
    if (self->replicas.sweeper)
        self->replicas.sweeper->destroy(&self->replicas);
    free(self->state);
    free(self->ranking);
    free(self->energies);
}

qog_status qog_population_restart(qog_population *self) {
    qog_restart from = {.key = qog_search_key(self->search),
                        .chance = (uint32_t)(self->search->landscape.density * 0x1p32)};
    from.state = qog_search_origin(self->search);
    self->warm = from.state != NULL;
    return self->replicas.sweeper->restart(&self->replicas, &from);
}

static qog_status rank_replicas(qog_population *self) {
    int64_t count = self->replicas.count;
    QOG_TRY(self->replicas.sweeper->read_energies(&self->replicas, true, self->energies));
    self->mean = 0;
    for (int64_t replica = 0; replica < count; replica++) {
        self->ranking[replica] = (qog_ranked){self->energies[replica], replica};
        self->mean += self->energies[replica] / (double)count;
    }
    qsort(self->ranking, (size_t)count, sizeof *self->ranking, qog_ranked_compare);
    return QOG_OK;
}

static qog_status offer_rank(qog_population *self, int64_t rank) {
    self->lowest = fmin(self->lowest, self->ranking[rank].energy);
    QOG_TRY(self->replicas.sweeper->read_state(&self->replicas, true, self->ranking[rank].replica,
                                               self->state));
    return qog_search_offer(self->search, self->state);
}

qog_status qog_population_look(qog_population *self) {
    QOG_TRY(rank_replicas(self));
    return self->ranking[0].energy < self->lowest ? offer_rank(self, 0) : QOG_OK;
}

/* Sweeps at a temperature of 0 until no replica moves. */
static qog_status quench(qog_population *self, double deadline) {
    double before = NAN;
    for (int sweep = 0; sweep < QUENCH_SWEEPS; sweep++) {
        QOG_TRY(self->replicas.sweeper->sweep(&self->replicas, &(qog_sweep){0}, 1));
        QOG_TRY(self->replicas.sweeper->read_energies(&self->replicas, false, self->energies));
        double mean = 0;
        for (int64_t replica = 0; replica < self->replicas.count; replica++)
            mean += self->energies[replica] / (double)self->replicas.count;
        if (mean == before || qog_clock_seconds() > deadline)
            break;
        before = mean;
    }
    return QOG_OK;
}

qog_status qog_population_harvest(qog_population *self, double round_began,
                                  double quench_deadline) {
    qog_search *search = self->search;
    double began = qog_clock_seconds();
    QOG_TRY(quench(self, fmin(quench_deadline, qog_search_last_moment(search))));
    QOG_TRY(rank_replicas(self));
    QOG_TRY(offer_rank(self, 0));
    if (search->descent.energy < self->schedule_basis) {
        self->schedule_basis = search->descent.energy;
        self->schedule =
            qog_schedule_derive(&search->landscape, search->descent.state, search->descent.field);
    }
    double now = qog_clock_seconds();
    self->reserve = fmin(1.25 * (now - began), self->seconds / 8);

    double until = self->fixed ? INFINITY : 2 * now - round_began;
    for (int64_t rank = 1; rank < self->replicas.count; rank++) {
        bool going = qog_search_continue(search, self->fixed && search->report.sweeps > 0);
        now = qog_clock_seconds();
        bool needed = rank < search->options.solutions && now < qog_search_last_moment(search);
        if (!needed && !(going && now < until && qog_search_wants_more(search)))
            break;
        QOG_TRY(offer_rank(self, rank));
    }
    return QOG_OK;
}

qog_status qog_population_scout(qog_population *self) {
    double began = qog_clock_seconds();
    qog_search_continue(self->search, 0);
    QOG_TRY(qog_population_restart(self));
    QOG_TRY(
        qog_population_harvest(self, began, self->fixed ? INFINITY : began + self->seconds / 8));
    qog_search_note_ready(self->search);
    return QOG_OK;
}

qog_status qog_population_sample(qog_population *self, int64_t replica, bool best) {
    qog_search *search = self->search;
    if (!search->options.keep_samples)
        return QOG_OK;
    if (!search->samples)
        search->samples = calloc((size_t)search->report.replicas, (size_t)search->bits);
    if (!search->samples)
        return QOG_NO_MEMORY();
    uint8_t *sample = search->samples + search->report.sample_count++ * search->bits;
    return self->replicas.sweeper->read_state(&self->replicas, best, replica, sample);
}
