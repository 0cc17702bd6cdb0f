/* Simulated annealing.
 *
 * A first round only descends from random states, which gives an answer at once and a schedule.
 * Given a number of sweeps, one anneal follows, and nothing in it depends on the clock. Otherwise
 * anneals follow until time is up, growing for as long as that helps. The last is paced by the
 * clock, so it ends cold and on time however busy the device is. */
#include "clock.h"
#include "fail.h"
#include "schedule.h"
#include "search.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdlib.h>

enum {
    FIXED_REPLICAS = 32, /* with a number of sweeps, so that the answer is the same on any device */
    FIXED_LOOKS = 8,     /* at the replicas in the course of that anneal */
    FIRST_SWEEPS = 24,
    GROWTH = 3,
    PATIENCE = 24, /* anneals that bring nothing new, before a longer one is tried */
    QUENCH_SWEEPS = 100,
};

static const double BATCH_SECONDS = 0.02, LOOK_SECONDS = 0.1;

/* How far along the schedule an anneal from a given solution begins, so as not to melt it. */
static const double WARM_START = 1.0 / 3;

typedef struct ranked {
    double energy;
    int64_t replica;
} ranked;

typedef struct annealer {
    qog_search *search;
    qog_replicas replicas;
    bool fixed; /* by a number of sweeps */
    qog_schedule schedule;
    uint64_t keys_drawn;
    double lowest;         /* the energy of the best replica that has been offered */
    double schedule_basis; /* the energy of the state that gave the schedule */
    double mean;           /* of the replicas' best energies, when they were last ranked */
    double reserve;        /* the seconds that ending a round takes */
    double *energies;
    ranked *ranking;
    uint8_t *state;
    qog_sweep batch[QOG_SWEEP_BATCH];
} annealer;

static uint32_t draw_key(annealer *self) {
    uint64_t seed = self->search->options.seed, count = self->keys_drawn++;
    philox4x32_ctr_t counter = {{(uint32_t)count, (uint32_t)(count >> 32)}};
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    return philox4x32(counter, key).v[0];
}

static qog_status restart(annealer *self) {
    const qog_search *search = self->search;
    qog_restart from = {.key = draw_key(self),
                        .chance = (uint32_t)(search->landscape.density * 0x1p32)};
    if (search->options.start)
        from.state = qog_shortlist_at(&search->shortlist, 0)->solution;
    return self->replicas.sweeper->restart(&self->replicas, &from);
}

static int compare_ranked(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->energy != b->energy)
        return a->energy < b->energy ? -1 : 1;
    return a->replica < b->replica ? -1 : 1;
}

static qog_status rank_replicas(annealer *self) {
    int64_t count = self->replicas.count;
    QOG_TRY(self->replicas.sweeper->read_energies(&self->replicas, true, self->energies));
    self->mean = 0;
    for (int64_t replica = 0; replica < count; replica++) {
        self->ranking[replica] = (ranked){self->energies[replica], replica};
        self->mean += self->energies[replica] / (double)count;
    }
    qsort(self->ranking, (size_t)count, sizeof *self->ranking, compare_ranked);
    return QOG_OK;
}

static qog_status offer_rank(annealer *self, int64_t rank) {
    self->lowest = fmin(self->lowest, self->ranking[rank].energy);
    QOG_TRY(self->replicas.sweeper->read_state(&self->replicas, true, self->ranking[rank].replica,
                                               self->state));
    return qog_search_offer(self->search, self->state);
}

/* Hands in a new best in the middle of an anneal. */
static qog_status look(annealer *self) {
    QOG_TRY(rank_replicas(self));
    return self->ranking[0].energy < self->lowest ? offer_rank(self, 0) : QOG_OK;
}

/* Runs the batch, and works out how many sweeps the next should have. Hot sweeps can cost a
 * hundred times more than cold ones, so each anneal feels its way up from one. */
static qog_status run_batch(annealer *self, int *count, double *sweep_seconds) {
    double began = qog_clock_seconds();
    QOG_TRY(self->replicas.sweeper->sweep(&self->replicas, self->batch, *count));
    double now = qog_clock_seconds();
    self->search->report.sweeps += *count;
    *sweep_seconds = fmax(now - began, 1e-7) / *count;
    double span = fmin(BATCH_SECONDS, (self->search->deadline - now) / 4);
    *count = (int)fmax(fmin(fmin(span / *sweep_seconds, 8.0 * *count), QOG_SWEEP_BATCH), 1);
    return QOG_OK;
}

static void plan_sweep(annealer *self, int k, double progress) {
    double entry = self->search->options.start ? WARM_START : 0;
    self->batch[k].temperature =
        qog_schedule_temperature(&self->schedule, entry + (1 - entry) * progress);
    self->batch[k].key = draw_key(self);
}

static qog_status cool_by_count(annealer *self) {
    qog_search *search = self->search;
    int64_t sweeps = search->options.sweeps, between = sweeps / FIXED_LOOKS + 1, made = 0;
    int count = 1;
    while (made < sweeps && qog_search_continue(search, (double)made / (double)sweeps)) {
        count = (int)fmin(count, fmin((double)(sweeps - made), (double)(between - made % between)));
        for (int k = 0; k < count; k++, made++)
            plan_sweep(self, k, ((double)made + 0.5) / (double)sweeps);
        double sweep_seconds;
        QOG_TRY(run_batch(self, &count, &sweep_seconds));
        if (made % between == 0)
            QOG_TRY(look(self));
    }
    return QOG_OK;
}

/* Takes `sweeps`, which may be infinite, or as many as there is time for. */
static qog_status cool_by_clock(annealer *self, double sweeps) {
    qog_search *search = self->search;
    double progress = 0, sweep_seconds = 0, next_look = qog_clock_seconds() + LOOK_SECONDS;
    int count = 1;
    while (progress < 1 - 1e-9 && qog_search_continue(search, 0)) {
        double left = search->deadline - self->reserve - qog_clock_seconds();
        if (left <= 0)
            break;
        double step = fmax(1 / sweeps, (1 - progress) * sweep_seconds / left);
        count = (int)fmin(count, ceil((1 - progress) / step));
        for (int k = 0; k < count; k++)
            plan_sweep(self, k, progress + (k + 0.5) * step);
        progress += count * step;
        QOG_TRY(run_batch(self, &count, &sweep_seconds));

        double now = qog_clock_seconds();
        if (now >= next_look && left > self->reserve) {
            QOG_TRY(look(self));
            next_look = now + fmax(LOOK_SECONDS, 20 * (qog_clock_seconds() - now));
        }
    }
    return QOG_OK;
}

/* Sweeps at a temperature of 0 until no replica moves. */
static qog_status quench(annealer *self, double deadline) {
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

/* Offers the best replica. Others follow for as long again as the round took, if they can help. */
static qog_status end_round(annealer *self, double round_began, double quench_deadline) {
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
    self->reserve = fmin(1.25 * (now - began), search->options.seconds / 8);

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

static qog_status anneal_until_deadline(annealer *self, double expected_seconds) {
    qog_search *search = self->search;
    double sweeps = FIRST_SWEEPS, best_mean = self->mean;
    for (int fruitless = 0; qog_search_continue(search, 0);) {
        double began = qog_clock_seconds(), left = search->deadline - began;
        if (left < 2 * self->reserve) {
            search->report.end = QOG_SOLVE_TIME;
            break;
        }
        /* Unless a longer anneal would fit after this one, this one takes all that is left. */
        bool last = left < (1 + GROWTH) * expected_seconds;
        QOG_TRY(restart(self));
        QOG_TRY(cool_by_clock(self, last ? INFINITY : sweeps));
        QOG_TRY(end_round(self, began, INFINITY));

        expected_seconds = qog_clock_seconds() - began;
        if (self->mean < best_mean || ++fruitless == PATIENCE) {
            best_mean = fmin(best_mean, self->mean);
            fruitless = 0;
            sweeps *= GROWTH;
            expected_seconds *= GROWTH;
        }
    }
    return QOG_OK;
}

static qog_status run_rounds(annealer *self) {
    qog_search *search = self->search;
    double began = qog_clock_seconds();
    qog_search_continue(search, 0);
    QOG_TRY(restart(self));
    QOG_TRY(end_round(self, began, self->fixed ? INFINITY : began + search->options.seconds / 8));
    if (!self->fixed)
        return anneal_until_deadline(self, qog_clock_seconds() - began);
    if (!qog_search_continue(search, 0))
        return QOG_OK;
    QOG_TRY(restart(self));
    QOG_TRY(cool_by_count(self));
    return end_round(self, began, INFINITY);
}

static qog_status prepare(annealer *self) {
    qog_search *search = self->search;
    qog_replicas *replicas = &self->replicas;
    *replicas = (qog_replicas){.space = &search->space,
                               .type = search->landscape.type,
                               .count = search->options.replicas,
                               .slices = 1};
    QOG_TRY(search->space.engine->choose_sweeper(replicas));
    if (replicas->count == 0 && self->fixed)
        replicas->count = (int64_t)fmax(FIXED_REPLICAS, (double)search->options.solutions);
    else if (replicas->count == 0)
        QOG_TRY(replicas->sweeper->suggest(replicas));
    search->report.replicas = replicas->count;

    self->energies = malloc((size_t)replicas->count * sizeof *self->energies);
    self->ranking = malloc((size_t)replicas->count * sizeof *self->ranking);
    self->state = malloc((size_t)search->bits);
    if (!self->energies || !self->ranking || !self->state)
        return QOG_NO_MEMORY();
    return self->replicas.sweeper->create(replicas);
}

qog_status qog_anneal_run(qog_search *search) {
    annealer self = {.search = search,
                     .fixed = search->options.sweeps > 0,
                     .lowest = INFINITY,
                     .schedule_basis = INFINITY};
    qog_status status = prepare(&self);
    if (status == QOG_OK)
        status = run_rounds(&self);
    if (self.replicas.sweeper)
        self.replicas.sweeper->destroy(&self.replicas);
    free(self.state);
    free(self.ranking);
    free(self.energies);
    return status;
}
