/* Simulated quantum annealing: path-integral Monte Carlo for H = E - Gamma * (the sum of sigma_x).
 *
 * At an inverse temperature beta, M Trotter slices are classical replicas at T = M / beta, each
 * bound to the next by K = -ln(tanh(Gamma / T)) / 2. As Gamma falls, the slices draw together. */
#include "course.h"
#include "methods.h"

#include <math.h>

enum { DEFAULT_TROTTERS = 16 };

/* The slices' temperature falls from a share of the schedule's hot end to a multiple of its cold
 * end, and in the last share of the sweeps to 0. */
static const double HOT_SHARE = 0.44, COLD_SHARE = 1.3, TAIL = 0.02;

/* Gamma / T falls between these, at first faster than at the end. */
static const double FIRST_RATIO = 2.3, LAST_RATIO = 0.15, BEND = 1.15;

/* Beyond this a slice never leaves its neighbours, and the bond must stay finite. */
static const double STRONGEST_BOND = 1e6;

static qog_sweep plan(const qog_population *population, double progress) {
    const qog_solve_options *options = &population->search->options;
    double along = qog_population_along(population, progress);
    double temperature = options->temperature * population->replicas.slices;
    if (temperature == 0)
        temperature = pow(HOT_SHARE * qog_schedule_hot(&population->schedule), 1 - along) *
                      pow(COLD_SHARE * qog_schedule_cold(&population->schedule), along) *
                      fmin((1 - progress) / TAIL, 1);
    double ratio = options->transverse_field > 0
                       ? options->transverse_field / temperature
                       : LAST_RATIO + (FIRST_RATIO - LAST_RATIO) * pow(1 - along, BEND);
    return (qog_sweep){.temperature = temperature,
                       .bond = (float)fmin(-log(tanh(ratio)) / 2, STRONGEST_BOND)};
}

static qog_status anneal(qog_population *population, double sweeps, double expected) {
    (void)expected;
    return qog_course_run(population, &(qog_course){.plan = plan}, sweeps);
}

static qog_status run(qog_search *search) {
    search->report.trotters =
        search->options.trotters ? search->options.trotters : DEFAULT_TROTTERS;
    return qog_course_repeat(search, (int)search->report.trotters, anneal);
}

const qog_solver qog_solver_sqa = {
    .method = {"sqa", "simulated quantum annealing"},
    .takes = QOG_TAKES_REPLICAS | QOG_TAKES_SWEEPS | QOG_TAKES_SAMPLING | QOG_TAKES_SLICES,
    .most_bits = INT32_MAX,
    .seconds = QOG_USUAL_SECONDS,
    .need = QOG_NEED_ROWS,
    .run = run,
};
