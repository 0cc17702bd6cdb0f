/* The method `auto`. Unless the model or the options point to one method, others challenge
 * annealing, and a winner gets a long turn.
 *
 * Nothing that is cheap to read from a matrix tells which will win. Annealing leads on sparse
 * graphs, bifurcation on large dense ones, and tabu search where penalties have been folded into
 * the coefficients. Annealing often loses a short trial and wins a long one, so it has the end. */
#include "clock.h"
#include "fail.h"
#include "methods.h"
#include "moves/moves.h"

#include <math.h>

enum { QUICK_EXACT_BITS = 26, LEAST_COLONY_CITIES = 33 };

/* Shares of the whole time. Tabu search shows its worth sooner than the others. */
static const double TRIAL = 1.0 / 8, TABU_TRIAL = 1.0 / 32, LONG_TURN = 3.0 / 8;

/* A model that gets fewer sweeps than this in a trial leaves no time for challenges. */
enum { TELLING_SWEEPS = 24 };

/* A tabu chain weighs about this many flips a second, on a core or on a multiprocessor, and shows
 * nothing of its worth until it has made this many steps for each bit. */
static const double TABU_PACE = 4e9, TABU_STEPS = 16;

qog_status qog_auto_choose(qog_model *model, const qog_solve_options *options,
                           const qog_solver **chosen) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    const qog_model_info *info = summary->info;
    int64_t cities = *info->tour_table ? info->variables[0]->array->shape[0] : 0;
    qog_free(summary);
    if (cities >= LEAST_COLONY_CITIES && !options->replicas)
        *chosen = &qog_solver_aco;
    else if (options->replicas || options->sweeps)
        *chosen = &qog_solver_sa;
    else if (qog_model_bits(model) <= QUICK_EXACT_BITS)
        *chosen = &qog_solver_exact;
    return QOG_OK;
}

typedef struct entrant {
    const qog_solver *solver;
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
    report->method = runner->solver->method.name;
    report->sweeps = runner->sweeps;
    search->lowest_offer = runner->lowest;
    QOG_TRY(runner->solver->run(search));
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

static qog_status run(qog_search *search) {
    contest self = {.search = search,
                    .anneal = {.solver = &qog_solver_sa, .lowest = INFINITY},
                    .tabu = {.solver = &qog_solver_tabu, .lowest = INFINITY},
                    .bifurcation = {.solver = &qog_solver_sb, .lowest = INFINITY}};
    QOG_TRY(take_turns(&self));
    search->report.method = self.finder->solver->method.name;
    search->report.replicas = self.finder->replicas;
    search->report.sweeps = self.finder->sweeps;
    return QOG_OK;
}

const qog_solver qog_solver_auto = {
    .method = {"auto", "exact if quick, aco for large tours, else sa with turns for tabu and sb"},
    .takes = QOG_TAKES_REPLICAS | QOG_TAKES_SWEEPS,
    .most_bits = INT32_MAX,
    .seconds = QOG_USUAL_SECONDS,
    .need = QOG_NEED_ROWS,
    .try_moves = qog_moves_try_annealing,
    .run = run,
};
