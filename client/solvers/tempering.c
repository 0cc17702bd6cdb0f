/* Parallel tempering. The replicas stand on ladders of temperatures, and neighbours on a ladder
 * trade places now and then, by the rule that leaves each rung at its Boltzmann distribution.
 *
 * Place p is rung p / ladders of ladder p % ladders, and rung 0 is the coldest. States stay where
 * they are, and only their temperatures move. */
#include "clock.h"
#include "course.h"
#include "fail.h"
#include "methods.h"
#include "metropolis.h"
#include "moves/moves.h"

#include <math.h>
#include <stdlib.h>

enum { SWEEPS_BETWEEN = 8, FEWEST_RUNGS = 8 };

typedef struct tempering {
    qog_population population;
    int64_t ladders, rungs;
    int64_t *replica_at; /* each place */
    float *factors;      /* each replica's temperature, over the coldest */
    int parity;          /* of the lower rungs in the next trades */
} tempering;

static double find_coldest(const qog_population *population) {
    double held = population->search->options.temperature;
    return held > 0 ? held : qog_schedule_cold(&population->schedule);
}

static qog_sweep plan(const qog_population *population, double progress) {
    (void)progress;
    return (qog_sweep){.temperature = find_coldest(population)};
}

static qog_status trade(void *context, double coldest) {
    tempering *self = context;
    qog_replicas *replicas = &self->population.replicas;
    double *energies = self->population.energies;
    QOG_TRY(replicas->sweeper->read_energies(replicas, false, energies));
    uint32_t key = qog_search_key(self->population.search);
    for (int64_t place = 0; place + self->ladders < replicas->count; place++) {
        if (place / self->ladders % 2 != self->parity)
            continue;
        int64_t cold = self->replica_at[place], hot = self->replica_at[place + self->ladders];
        float cold_factor = self->factors[cold], hot_factor = self->factors[hot];
        double cost = (energies[hot] - energies[cold]) * (1.0 / cold_factor - 1.0 / hot_factor);
        if (cost > coldest * qog_word_to_exponential(qog_word_draw(key, (uint32_t)place, 0)))
            continue;
        self->replica_at[place] = hot;
        self->replica_at[place + self->ladders] = cold;
        self->factors[hot] = cold_factor;
        self->factors[cold] = hot_factor;
    }
    self->parity ^= 1;
    return replicas->sweeper->temper(replicas, self->factors);
}

/* Energies spread as the root of the number of bits, and trades need neighbours' to overlap. */
static qog_status build_ladders(tempering *self) {
    qog_population *population = &self->population;
    int64_t count = population->replicas.count;
    double wanted = fmax(FEWEST_RUNGS, sqrt((double)population->search->bits));
    self->ladders = (int64_t)fmax((double)count / wanted, 1);
    self->rungs = (count + self->ladders - 1) / self->ladders;
    self->replica_at = malloc((size_t)count * sizeof *self->replica_at);
    self->factors = malloc((size_t)count * sizeof *self->factors);
    if (!self->replica_at || !self->factors)
        return QOG_NO_MEMORY();
    double span =
        fmin(fmax(qog_schedule_hot(&population->schedule) / find_coldest(population), 2), 0x1p64);
    for (int64_t place = 0; place < count; place++) {
        int64_t rung = place / self->ladders;
        self->replica_at[place] = place;
        self->factors[place] = (float)pow(span, (double)rung / fmax((double)self->rungs - 1, 1));
    }
    return population->replicas.sweeper->temper(&population->replicas, self->factors);
}

static qog_status temper(tempering *self) {
    qog_population *population = &self->population;
    qog_search *search = population->search;
    double began = qog_clock_seconds();
    QOG_TRY(qog_population_scout(population));
    if (!qog_search_continue(search, 0))
        return QOG_OK;
    QOG_TRY(build_ladders(self));
    qog_course course = {plan, trade, self, SWEEPS_BETWEEN};
    QOG_TRY(qog_course_run(population, &course,
                           population->fixed ? (double)search->options.sweeps : INFINITY));
    if (!population->fixed && search->report.end == QOG_SOLVE_COMPLETE)
        search->report.end = QOG_SOLVE_TIME;
    bool held = search->options.temperature > 0;
    for (int64_t place = 0; place < (held ? self->ladders : population->replicas.count); place++)
        QOG_TRY(qog_population_sample(population, self->replica_at[place], !held));
    return qog_population_harvest(population, began, INFINITY);
}

static qog_status run(qog_search *search) {
    tempering self = {0};
    qog_status status = qog_population_open(search, 0, 1, &self.population);
    if (status == QOG_OK)
        status = temper(&self);
    free(self.factors);
    free(self.replica_at);
    qog_population_close(&self.population);
    return status;
}

const qog_solver qog_solver_pt = {
    .method = {"pt", "parallel tempering"},
    .takes = QOG_TAKES_REPLICAS | QOG_TAKES_SWEEPS | QOG_TAKES_SAMPLING,
    .most_bits = INT32_MAX,
    .seconds = QOG_USUAL_SECONDS,
    .need = QOG_NEED_ROWS,
    .try_moves = qog_moves_try_tempering,
    .run = run,
};
