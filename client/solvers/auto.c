/* The method `auto`, given time: other methods challenge annealing, and a winner gets a long turn.
 *
 * Nothing that is cheap to read from a matrix tells which will win. Annealing leads on sparse
 * graphs, bifurcation on large dense ones, and tabu search where penalties have been folded into
 * the coefficients. Annealing often loses a short trial and wins a long one, so it has the end. */
#include "clock.h"
#include "fail.h"
#include "search.h"

#include <math.h>

/* Shares of the whole time. Tabu search shows its worth sooner than the others. */
static const double TRIAL = 1.0 / 8, TABU_TRIAL = 1.0 / 32, LONG_TURN = 3.0 / 8;

/* A model that gets fewer sweeps than this in a trial leaves no time for challenges. */
enum { TELLING_SWEEPS = 24 };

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
    entrant anneal, tabu, bifurcation;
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

/* One that lacks the memory only loses. */
static qog_status challenge(contest *self, entrant *runner, double seconds) {
    qog_status status = take_turn(self, runner, seconds);
    return status == QOG_LIMIT ? QOG_OK : status;
}

static qog_status take_turns(contest *self) {
    double seconds = self->search->finish - qog_clock_seconds(), bits = (double)self->search->bits;
    bool small = TABU_STEPS * bits * bits <= TABU_PACE * TABU_TRIAL * seconds;
    bool dense = !self->search->space.matrix.row_start;
    if (small || dense)
        QOG_TRY(take_turn(self, &self->anneal, TRIAL * seconds));
    if (small)
        QOG_TRY(challenge(self, &self->tabu, TABU_TRIAL * seconds));
    if (dense && self->anneal.sweeps >= TELLING_SWEEPS)
        QOG_TRY(challenge(self, &self->bifurcation, TRIAL * seconds));
    entrant *rival =
        self->bifurcation.lowest < self->tabu.lowest ? &self->bifurcation : &self->tabu;
    if (isfinite(rival->lowest) && rival->lowest <= self->anneal.lowest)
        QOG_TRY(challenge(self, rival, LONG_TURN * seconds));
    return take_turn(self, &self->anneal, INFINITY);
}

qog_status qog_auto_run(qog_search *search) {
    contest self = {.search = search,
                    .anneal = {.name = "sa", .run = qog_anneal_run, .lowest = INFINITY},
                    .tabu = {.name = "tabu", .run = qog_tabu_run, .lowest = INFINITY},
                    .bifurcation = {.name = "sb", .run = qog_bifurcation_run, .lowest = INFINITY}};
    QOG_TRY(take_turns(&self));
    search->report.method = self.finder->name;
    search->report.replicas = self.finder->replicas;
    search->report.sweeps = self.finder->sweeps;
    return QOG_OK;
}
