/* Taking a population along a course of sweeps, paced by their count or by the clock. */
#include "course.h"

#include "clock.h"
#include "fail.h"

#include <math.h>

enum {
    FIXED_LOOKS = 8, /* at the replicas, in the course of a fixed number of sweeps */
    FIRST_SWEEPS = 24,
    GROWTH = 3,
    PATIENCE = 8, /* anneals that bring nothing new, before a longer one is tried */
};

static const double BATCH_SECONDS = 0.02, LOOK_SECONDS = 0.1;

typedef struct runner {
    qog_population *population;
    const qog_course *course;
    int64_t made;
    int count;            /* of the next batch, at most */
    double sweep_seconds; /* in the last batch */
    double progress;
} runner;

/* Makes up to `most` sweeps, and works out how many the next batch should have. Hot sweeps can cost
 * a hundred times more than cold ones, so each course feels its way up from one. */
static qog_status run_batch(runner *self, double step, double most) {
    qog_population *population = self->population;
    qog_search *search = population->search;
    const qog_course *course = self->course;
    if (course->pause)
        most = fmin(most, (double)(course->between - self->made % course->between));
    qog_sweep batch[QOG_SWEEP_BATCH];
    int count = (int)fmin(self->count, most);
    double began = qog_clock_seconds();
    for (int k = 0; k < count; k++) {
        double done = population->fixed ? (double)self->made * step : self->progress;
        batch[k] = course->plan(population, fmin(done + step / 2, 1));
        batch[k].key = qog_search_key(search);
        self->progress += step;
        self->made++;
    }
    QOG_TRY(population->replicas.sweeper->sweep(&population->replicas, batch, count));
    search->report.sweeps += count;
    if (course->pause && self->made % course->between == 0)
        QOG_TRY(course->pause(course->context, batch[count - 1].temperature));

    double now = qog_clock_seconds(), span = fmin(BATCH_SECONDS, (search->deadline - now) / 4);
    self->sweep_seconds = fmax(now - began, 1e-7) / count;
    self->count =
        (int)fmax(fmin(fmin(span / self->sweep_seconds, 8.0 * self->count), QOG_SWEEP_BATCH), 1);
    return QOG_OK;
}

static qog_status run_by_count(runner *self, int64_t sweeps) {
    int64_t between = sweeps / FIXED_LOOKS + 1;
    while (self->made < sweeps && qog_search_continue(self->population->search, self->progress)) {
        double most = fmin((double)(sweeps - self->made), (double)(between - self->made % between));
        QOG_TRY(run_batch(self, 1 / (double)sweeps, most));
        if (self->made % between == 0)
            QOG_TRY(qog_population_look(self->population));
    }
    return QOG_OK;
}

static qog_status run_by_clock(runner *self, double sweeps) {
    qog_population *population = self->population;
    double next_look = qog_clock_seconds() + LOOK_SECONDS;
    while (self->progress < 1 - 1e-9 && qog_search_continue(population->search, 0)) {
        double left = population->search->deadline - population->reserve - qog_clock_seconds();
        if (left <= 0)
            break;
        double step = fmax(1 / sweeps, (1 - self->progress) * self->sweep_seconds / left);
        QOG_TRY(run_batch(self, step, ceil((1 - self->progress) / step)));

        double now = qog_clock_seconds();
        if (now >= next_look && left > population->reserve) {
            QOG_TRY(qog_population_look(population));
            next_look = now + fmax(LOOK_SECONDS, 20 * (qog_clock_seconds() - now));
        }
    }
    return QOG_OK;
}

qog_status qog_course_run(qog_population *population, const qog_course *course, double sweeps) {
    runner self = {.population = population, .course = course, .count = 1};
    return population->fixed ? run_by_count(&self, (int64_t)sweeps) : run_by_clock(&self, sweeps);
}

static qog_status repeat_until_deadline(qog_population *population, qog_round *anneal,
                                        double expected_seconds) {
    qog_search *search = population->search;
    double sweeps = FIRST_SWEEPS, best_mean = population->mean;
    for (int fruitless = 0; qog_search_continue(search, 0);) {
        double began = qog_clock_seconds(), left = search->deadline - began;
        if (left < 2 * population->reserve) {
            search->report.end = QOG_SOLVE_TIME;
            break;
        }
        /* Unless a longer anneal would fit after this one, this one takes all that is left. */
        bool last = left < (1 + GROWTH) * expected_seconds;
        QOG_TRY(qog_population_restart(population));
        QOG_TRY(anneal(population, last ? INFINITY : sweeps,
                       last ? sweeps * left / expected_seconds : sweeps));
        QOG_TRY(qog_population_harvest(population, began, INFINITY));

        expected_seconds = qog_clock_seconds() - began;
        if (population->mean < best_mean || ++fruitless == PATIENCE) {
            best_mean = fmin(best_mean, population->mean);
            fruitless = 0;
            sweeps *= GROWTH;
            expected_seconds *= GROWTH;
        }
    }
    return QOG_OK;
}

/* A ring's sample is its best state, or at a held temperature the present one of its first slice.
 */
static qog_status sample_rings(qog_population *population) {
    qog_replicas *replicas = &population->replicas;
    bool best = population->search->options.temperature == 0;
    QOG_TRY(replicas->sweeper->read_energies(replicas, true, population->energies));
    for (int64_t first = 0; first < replicas->count; first += replicas->slices) {
        int64_t chosen = first;
        for (int64_t r = first; best && r < first + replicas->slices; r++)
            chosen = population->energies[r] < population->energies[chosen] ? r : chosen;
        QOG_TRY(qog_population_sample(population, chosen, best));
    }
    return QOG_OK;
}

static qog_status repeat(qog_population *population, qog_round *anneal) {
    double began = qog_clock_seconds(), sweeps = (double)population->search->options.sweeps;
    QOG_TRY(qog_population_scout(population));
    if (!population->fixed)
        return repeat_until_deadline(population, anneal, qog_clock_seconds() - began);
    if (!qog_search_continue(population->search, 0))
        return QOG_OK;
    QOG_TRY(qog_population_restart(population));
    QOG_TRY(anneal(population, sweeps, sweeps));
    QOG_TRY(sample_rings(population));
    return qog_population_harvest(population, began, INFINITY);
}

qog_status qog_course_repeat(qog_search *search, int slices, qog_round *anneal) {
    qog_population population;
    qog_status status = qog_population_open(search, 0, slices, &population);
    if (status == QOG_OK)
        status = repeat(&population, anneal);
    qog_population_close(&population);
    return status;
}
