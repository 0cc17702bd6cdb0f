/* The method `auto`, given time: it tries annealing and tabu search, and shares out the rest.
 *
 * Nothing that is cheap to read from a matrix tells which will win. Annealing leads on cuts and
 * spin glasses, and tabu search where penalties have been folded into the coefficients. Annealing
 * gains far more from time, so it has the longer trial, and always has the last word. */
#include "clock.h"
#include "fail.h"
#include "search.h"

#include <math.h>

/* Shares of the whole time. Tabu search has its second turn only if its trial did as well. */
static const double ANNEAL_TRIAL = 1.0 / 8, TABU_TRIAL = 1.0 / 32, TABU_TURN = 3.0 / 8;

/* A tabu chain weighs about this many flips a second, on a core or on a multiprocessor, and shows
 * nothing of its worth until it has made this many steps for each bit. */
static const double TABU_PACE = 4e9, TABU_STEPS = 16;

typedef struct entrant {
    const char *name;
    qog_status (*run)(qog_search *search);
    double lowest; /* energy that it has offered */
    int64_t replicas, sweeps;
} entrant;

typedef struct contest {
    qog_search *search;
    entrant anneal, tabu;
    const entrant *finder; /* of the best solution */
} contest;

/* The first turn is taken whatever has happened, so that there is an answer. */
static qog_status take_turn(contest *self, entrant *runner, double seconds) {
    qog_search *search = self->search;
    qog_solve_report *report = &search->report;
    if (!qog_search_allot(search, seconds) && self->finder)
        return QOG_OK;
    double found_before = report->seconds_to_best;
    report->method = runner->name;
    report->sweeps = runner->sweeps;
    search->lowest_offer = runner->lowest;
    QOG_TRY(runner->run(search));
    runner->lowest = search->lowest_offer;
    runner->replicas = report->replicas;
    runner->sweeps = report->sweeps;
    if (!self->finder || report->seconds_to_best != found_before)
        self->finder = runner;
    return QOG_OK;
}

static qog_status take_turns(contest *self) {
    double seconds = self->search->finish - qog_clock_seconds(), bits = (double)self->search->bits;
    if (TABU_STEPS * bits * bits <= TABU_PACE * TABU_TRIAL * seconds) {
        QOG_TRY(take_turn(self, &self->anneal, ANNEAL_TRIAL * seconds));
        QOG_TRY(take_turn(self, &self->tabu, TABU_TRIAL * seconds));
        if (self->tabu.lowest <= self->anneal.lowest)
            QOG_TRY(take_turn(self, &self->tabu, TABU_TURN * seconds));
    }
    return take_turn(self, &self->anneal, INFINITY);
}

qog_status qog_auto_run(qog_search *search) {
    contest self = {.search = search,
                    .anneal = {.name = "sa", .run = qog_anneal_run, .lowest = INFINITY},
                    .tabu = {.name = "tabu", .run = qog_tabu_run, .lowest = INFINITY}};
    QOG_TRY(take_turns(&self));
    search->report.method = self.finder->name;
    search->report.replicas = self.finder->replicas;
    search->report.sweeps = self.finder->sweeps;
    return QOG_OK;
}
