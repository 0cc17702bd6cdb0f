/* Simulated annealing.
 *
 * With a number of sweeps, the replicas are independent. Against the clock they are a population:
 * as it cools, those of low energy take the places of the others. */
#include "course.h"
#include "fail.h"
#include "methods.h"
#include "moves/moves.h"
#include "resample.h"

#include <math.h>
#include <stdlib.h>

/* An anneal resamples this many times, unless that would leave fewer sweeps than these between. */
static const double RESAMPLINGS = 200, FEWEST_SWEEPS = 16;

/* The share of the full Boltzmann weighting that is used. A gentler selection keeps more families
 * alive, and finds lower states than either the full one or none. */
static const double PRESSURE = 0.5;

typedef struct selection {
    qog_population *population;
    double temperature; /* at the last resampling */
    int32_t *sources;
} selection;

static qog_sweep plan(const qog_population *population, double progress) {
    double held = population->search->options.temperature,
           along = qog_population_along(population, progress);
    return (qog_sweep){
        .temperature = held > 0 ? held : qog_schedule_temperature(&population->schedule, along)};
}

static qog_status select_replicas(void *context, double temperature) {
    selection *self = context;
    qog_population *population = self->population;
    qog_replicas *replicas = &population->replicas;
    double cooling = PRESSURE * (1 / temperature - 1 / self->temperature);
    self->temperature = temperature;
    if (!(cooling > 0))
        return QOG_OK;
    QOG_TRY(replicas->sweeper->read_energies(replicas, false, population->energies));
    qog_resample(replicas->count, population->energies, cooling,
                 qog_search_key(population->search) * 0x1p-32, self->sources);
    return replicas->sweeper->copy(replicas, self->sources);
}

static qog_status anneal(qog_population *population, double sweeps, double expected) {
    /* A population ends as copies of one state. */
    if (population->fixed || population->search->options.solutions > 1)
        return qog_course_run(population, &(qog_course){.plan = plan}, sweeps);
    selection self = {population, 0, malloc((size_t)population->replicas.count * sizeof(int32_t))};
    if (!self.sources)
        return QOG_NO_MEMORY();
    qog_course course = {plan, select_replicas, &self,
                         (int64_t)fmax(expected / RESAMPLINGS, FEWEST_SWEEPS)};
    qog_status status = qog_course_run(population, &course, sweeps);
    free(self.sources);
    return status;
}

static qog_status run(qog_search *search) {
    return qog_course_repeat(search, 1, anneal);
}

const qog_solver qog_solver_sa = {
    .method = {"sa", "simulated annealing"},
    .takes = QOG_TAKES_REPLICAS | QOG_TAKES_SWEEPS | QOG_TAKES_SAMPLING,
    .most_bits = INT32_MAX,
    .seconds = QOG_USUAL_SECONDS,
    .need = QOG_NEED_ROWS,
    .try_moves = qog_moves_try_annealing,
    .run = run,
};
