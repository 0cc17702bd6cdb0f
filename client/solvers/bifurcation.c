/* Simulated bifurcation.
 *
 * A round lets the oscillators fall to their walls, and hands their signs to ordinary replicas,
 * which are quenched and ranked. Given a number of sweeps, there is one round of that many steps.
 * Otherwise rounds grow until time is up, and between them the gaits that did well replace others.
 */
#include "clock.h"
#include "fail.h"
#include "gaits.h"
#include "methods.h"
#include "population.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_STEPS = 64 };

static const double GROWTH = 1.5, BATCH_SECONDS = 0.02;

typedef struct bifurcator {
    qog_search *search;
    const qog_swarm_ops *ops;
    qog_swarm swarm;
    qog_population population;
    qog_gaits gaits;
    uint8_t *states;
    double step_seconds;
    float shares[QOG_SWEEP_BATCH];
} bifurcator;

/* Takes `steps`, which may be infinite, or unless the search is fixed, as many as there is time
 * for. Either way the springs end slack. */
static qog_status fall(bifurcator *self, double steps) {
    qog_search *search = self->search;
    bool fixed = self->population.fixed;
    double left = steps;
    while (left >= 1 && qog_search_continue(search, fixed ? 1 - left / steps : 0)) {
        double began = qog_clock_seconds();
        double seconds = search->deadline - self->population.reserve - began;
        double affordable = fmax(floor(seconds / self->step_seconds), 1);
        double paced = fixed || self->step_seconds == 0 ? left : fmin(left, affordable);
        double batch =
            self->step_seconds ? fmin(BATCH_SECONDS, seconds / 4) / self->step_seconds : 1;
        int count = (int)fmax(fmin(fmin(batch, paced), QOG_SWEEP_BATCH), 1);
        for (int k = 0; k < count; k++)
            self->shares[k] = (float)(1 / (paced - k));
        QOG_TRY(self->ops->step(&self->swarm, self->shares, count));
        self->step_seconds = fmax(qog_clock_seconds() - began, 1e-7) / count;
        search->report.sweeps += count;
        left = count == paced ? 0 : left - count;
    }
    return QOG_OK;
}

static qog_status run_round(bifurcator *self, double steps) {
    qog_search *search = self->search;
    qog_population *population = &self->population;
    double began = qog_clock_seconds();
    qog_swarm_start start = {.gaits = self->gaits.gaits, .key = qog_search_key(search)};
    start.state = qog_search_origin(search);
    QOG_TRY(self->ops->start(&self->swarm, &start));
    QOG_TRY(fall(self, steps));

    double fallen = qog_clock_seconds();
    QOG_TRY(self->ops->read(&self->swarm, NULL, self->states));
    qog_restart signs = {.state = self->states, .stride = search->bits};
    QOG_TRY(population->replicas.sweeper->restart(&population->replicas, &signs));
    double handing = qog_clock_seconds() - fallen;
    QOG_TRY(qog_population_harvest(population, began, INFINITY));
    population->reserve += handing;
    return QOG_OK;
}

static qog_status run_until_deadline(bifurcator *self) {
    qog_search *search = self->search;
    const qog_population *population = &self->population;
    double steps = FIRST_STEPS;
    do {
        /* Unless a longer round would fit after this one, this one takes all that is left. */
        double left = search->deadline - qog_clock_seconds();
        bool last = left < (1 + GROWTH) * steps * self->step_seconds + 2 * population->reserve;
        QOG_TRY(run_round(self, last && self->step_seconds > 0 ? INFINITY : steps));
        for (int64_t rank = 0, count = self->swarm.count; rank < count / 2; rank++)
            qog_gaits_breed(&self->gaits, population->ranking[rank / 2].replica,
                            population->ranking[count - 1 - rank].replica, qog_search_key(search));
        steps = ceil(steps * GROWTH);
        if (search->deadline - qog_clock_seconds() < 2 * population->reserve) {
            if (qog_search_continue(search, 0))
                search->report.end = QOG_SOLVE_TIME;
            break;
        }
    } while (qog_search_continue(search, 0));
    return QOG_OK;
}

static qog_status prepare(bifurcator *self) {
    qog_search *search = self->search;
    self->swarm = (qog_swarm){.space = &search->space};
    if (!search->options.replicas && !search->options.sweeps) {
        QOG_TRY(self->ops->suggest(&self->swarm));
        self->swarm.count =
            (int64_t)fmax((double)self->swarm.count, (double)search->options.solutions);
    }
    QOG_TRY(qog_population_open(search, self->swarm.count, 1, &self->population));
    self->swarm.count = self->population.replicas.count;
    self->states = malloc((size_t)(self->swarm.count * search->bits));
    if (!self->states)
        return QOG_NO_MEMORY();
    QOG_TRY(
        qog_gaits_create(&search->space, self->swarm.count, qog_search_key(search), &self->gaits));
    self->swarm.levels = self->gaits.levels;
    return self->ops->create(&self->swarm, self->gaits.drives);
}

static qog_status run(qog_search *search) {
    bifurcator self = {.search = search, .ops = search->space.engine->swarm};
    qog_status status = prepare(&self);
    if (status == QOG_OK)
        status = self.population.fixed ? run_round(&self, (double)search->options.sweeps)
                                       : run_until_deadline(&self);
    self.ops->destroy(&self.swarm);
    qog_gaits_free(&self.gaits);
    qog_population_close(&self.population);
    free(self.states);
    return status;
}

const qog_solver qog_solver_sb = {
    .method = {"sb", "simulated bifurcation"},
    .takes = QOG_TAKES_REPLICAS | QOG_TAKES_SWEEPS,
    .most_bits = INT32_MAX - 128,
    .seconds = QOG_USUAL_SECONDS,
    .need = QOG_NEED_ROWS,
    .run = run,
};
