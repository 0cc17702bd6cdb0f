/* Annealing and tempering by moves that keep a model's constraints.
 *
 * A first round only descends from random states, which gives an answer at once, and temperatures.
 * Given a number of sweeps, one more round follows, and nothing in it depends on the clock.
 * Otherwise rounds fill the time, each three times as long as the last. One that brings nothing new
 * is first tried again for a while, and every other time from hotter. */
#include "moves.h"

#include "clock.h"
#include "fail.h"
#include "heat.h"
#include "mixing.h"
#include "walk.h"

#include <math.h>
#include <stdlib.h>

enum {
    GENERATIONS = 32,     /* times in an anneal that its chains are resampled */
    LEAST_POPULATION = 8, /* that is worth resampling */
    GROWTH = 3,
    EXCHANGE_SWEEPS = 4,       /* between exchanges of temperatures */
    EXCHANGE_PROPOSALS = 2048, /* at least, or runs would be all overhead */
};

static const double LOOK_SECONDS = 0.05, LEAST_ROUND_SECONDS = 0.02;

/* The share of the time left that may go on rounds of one length which bring nothing new. */
static const double PATIENCE = 0.125;

/* Tempering takes its ladder from an anneal, which has this share of the round. */
static const double PILOT = 0.125;

typedef struct mover {
    qog_search *search;
    qog_walk walk;
    bool temper;
    qog_heat heat;
    int32_t *order; /* room for qog_chains_resample, or the rungs of the ladders */
    double reserve; /* the seconds that ending a round takes */

    /* Of the round. */
    int stage, generation;
    bool resamples, lined_up;
    double resampled_at; /* a temperature */
} mover;

static qog_status restart(mover *self, qog_heat_start start) {
    qog_search *search = self->search;
    qog_chains *chains = &self->walk.chains;
    uint32_t key = qog_search_key(search);
    const uint8_t *origin = qog_search_origin(search);
    const qog_result *best = qog_shortlist_at(&search->shortlist, 0);
    QOG_TRY(qog_chains_restart(chains, key, origin));
    QOG_TRY(qog_chains_run(chains, 0));
    qog_heat_begin(&self->heat,
                   origin                   ? QOG_HEAT_WARM
                   : best && best->feasible ? start
                                            : QOG_HEAT_TOP,
                   chains);
    self->walk.batch = 0;
    self->stage = self->generation = 0;
    self->lined_up = false;
    self->resampled_at = INFINITY;
    self->resamples =
        chains->job.count >= LEAST_POPULATION && search->options.solutions == 1 && !self->temper;
    return QOG_OK;
}

/* Whether `progress` has come to the next of so many steps, which `*next` numbers. */
static bool is_due(double progress, int steps, int *next) {
    bool due = progress * steps >= *next;
    *next = due ? (int)(progress * steps) + 1 : *next;
    return due;
}

static qog_status cool(mover *self, double progress) {
    qog_chains *chains = &self->walk.chains;
    if (is_due(progress, QOG_HEAT_STAGES, &self->stage))
        qog_heat_steer(&self->heat, progress, chains);
    if (!self->resamples || !is_due(progress, GENERATIONS, &self->generation))
        return QOG_OK;
    double temperature = self->heat.temperature, before = self->resampled_at;
    bool settled = progress > self->heat.lead + 0.1;
    self->resampled_at = settled ? fmin(temperature, before) : temperature;
    if (!settled || temperature >= before)
        return QOG_OK;
    return qog_chains_resample(chains, 1 / temperature - 1 / before, qog_search_key(self->search),
                               self->order);
}

/* What the chains do together at that point of the round. */
static qog_status mix(mover *self, double progress) {
    qog_chains *chains = &self->walk.chains;
    if (!self->temper || progress < PILOT)
        return cool(self, self->temper ? progress / PILOT : progress);
    if (!self->lined_up) {
        qog_chains_line_up(chains, self->heat.hot, self->heat.cold, self->order);
        self->lined_up = true;
        self->stage = 0;
    }
    if (is_due(progress, QOG_HEAT_STAGES, &self->stage))
        qog_heat_hold(chains);
    qog_chains_exchange(chains, qog_search_key(self->search), self->order);
    return QOG_OK;
}

/* The most proposals between one mix and the next. */
static double find_interval(const mover *self) {
    double sweep = (double)self->walk.chains.set->sweep;
    return self->temper ? fmax(EXCHANGE_SWEEPS * sweep, EXCHANGE_PROPOSALS) : INFINITY;
}

static qog_status mix_by_count(mover *self) {
    qog_search *search = self->search;
    qog_walk *walk = &self->walk;
    double total = (double)search->options.sweeps * (double)walk->chains.set->sweep;
    double stage = total / QOG_HEAT_STAGES * (self->temper ? PILOT : 1);
    self->resamples &= search->options.sweeps >= QOG_HEAT_STAGES;
    for (int looks = 1; walk->proposed < total;) {
        QOG_TRY(mix(self, walk->proposed / total));
        double left = ceil(self->lined_up ? fmin(find_interval(self), stage / PILOT) : stage);
        for (left = fmin(left, total - walk->proposed); left > 0;) {
            if (!qog_search_continue(search, walk->proposed / total))
                return QOG_OK;
            QOG_TRY(qog_walk_step(walk, &left));
        }
        if (is_due(walk->proposed / total, GENERATIONS, &looks))
            QOG_TRY(qog_walk_harvest(walk));
    }
    return QOG_OK;
}

static qog_status mix_by_clock(mover *self, double end) {
    qog_walk *walk = &self->walk;
    double began = qog_clock_seconds(), seconds = end - began;
    double between = fmin(LOOK_SECONDS, seconds / 8), next_look = began + between;
    for (double now = began; now < end && qog_search_continue(self->search, 0);) {
        QOG_TRY(mix(self, (now - began) / seconds));
        bool piloting = self->temper && !self->lined_up;
        walk->span = fmin(QOG_WALK_SPAN, seconds / QOG_HEAT_STAGES * (piloting ? PILOT : 1));
        QOG_TRY(qog_walk_step(walk, &(double){find_interval(self)}));
        now = qog_clock_seconds();
        if (now >= next_look) {
            QOG_TRY(qog_walk_harvest(walk));
            next_look = now + fmax(between, 20 * (qog_clock_seconds() - now));
        }
    }
    return QOG_OK;
}

static qog_status end_round(mover *self, double quench_deadline) {
    qog_walk *walk = &self->walk;
    QOG_TRY(qog_walk_quench(walk, quench_deadline));
    return qog_walk_harvest(walk);
}

/* The shortest of a growing series of rounds that fills the time, and is at least `least` long. */
static double plan_round(double left, double least) {
    double series = 1;
    while (left / (1 + GROWTH * series) >= least)
        series = 1 + GROWTH * series;
    return left / series;
}

static qog_status fill_time(mover *self, double least_seconds) {
    qog_search *search = self->search;
    double wasted = 0; /* on rounds of this length */
    for (int repeat = 0; qog_search_continue(search, 0); repeat++) {
        double lowest = self->walk.lowest;
        QOG_TRY(restart(self, repeat % 2 ? QOG_HEAT_HOTTER : QOG_HEAT_HOT));
        double began = qog_clock_seconds(), left = search->deadline - began - self->reserve;
        double seconds = plan_round(left, least_seconds);
        QOG_TRY(mix_by_clock(self, began + seconds));
        QOG_TRY(end_round(self, qog_clock_seconds() + fmax(self->reserve, seconds / 16)));
        if (!qog_search_continue(search, 0))
            break;
        if (seconds == left) {
            search->report.end = QOG_SOLVE_TIME;
            break;
        }
        QOG_TRY(qog_heat_measure(&self->walk.chains, &self->heat));
        wasted += qog_clock_seconds() - began;
        if (self->walk.lowest < lowest - self->walk.chains.set->board.noise ||
            wasted + seconds > PATIENCE * left) {
            least_seconds *= GROWTH;
            wasted = 0;
            repeat = -1;
        }
    }
    return QOG_OK;
}

static qog_status run_rounds(mover *self) {
    qog_search *search = self->search;
    qog_walk *walk = &self->walk;
    double began = qog_clock_seconds(), budget = search->deadline - began;
    qog_search_continue(search, 0);
    QOG_TRY(restart(self, QOG_HEAT_HOT));
    QOG_TRY(end_round(self, walk->fixed ? INFINITY : began + budget / 8));
    /* On a very large model, a descent that is left to finish is the best hope of feasibility. */
    if (!walk->fixed && qog_clock_seconds() > began + budget / 8 &&
        !qog_shortlist_at(&search->shortlist, 0)->feasible)
        QOG_TRY(end_round(self, began + budget * 3 / 4));
    double seconds = qog_clock_seconds() - began;
    self->reserve = fmin(seconds / 2, budget / 32);
    if (!qog_search_continue(search, 0))
        return QOG_OK;
    QOG_TRY(qog_heat_measure(&walk->chains, &self->heat));
    qog_heat_begin(&self->heat, QOG_HEAT_WARM, &walk->chains);
    qog_chains_set_temperature(&walk->chains, self->heat.guess / 2);
    QOG_TRY(qog_chains_tune(&walk->chains));
    if (!walk->fixed)
        return fill_time(self, fmax(LEAST_ROUND_SECONDS, 4 * seconds));
    QOG_TRY(restart(self, QOG_HEAT_HOT));
    QOG_TRY(mix_by_count(self));
    return end_round(self, INFINITY);
}

static qog_status search_by(qog_search *search, const qog_moveset *set, double offset,
                            bool temper) {
    mover self = {.search = search, .temper = temper, .heat = {.top = 1, .guess = 1}};
    qog_status status =
        qog_walk_open(search, set, offset, temper ? QOG_LADDER_RUNGS : 1, &self.walk);
    if (status == QOG_OK) {
        self.order = malloc((size_t)self.walk.chains.job.count * sizeof *self.order);
        status = self.order ? run_rounds(&self) : QOG_NO_MEMORY();
    }
    search->report.sweeps += (int64_t)(self.walk.proposed / (double)set->sweep);
    qog_walk_close(&self.walk);
    free(self.order);
    return status;
}

static qog_status try_moves(qog_search *search, bool temper, bool *ran) {
    const qog_solve_options *options = &search->options;
    *ran = false;
    if (options->keep_samples || options->temperature > 0) /* samples are of the matrix itself */
        return QOG_OK;
    qog_model_summary *summary;
    qog_structure *structure = NULL;
    qog_moveset set = {0};
    QOG_TRY(qog_model_describe(search->model, true, &summary));
    qog_status status = qog_model_structure(search->model, &structure);
    if (status == QOG_OK)
        status = qog_moveset_create(structure, summary->info, &set);
    else if (status == QOG_LIMIT) /* too large to list, so single flips must do */
        status = QOG_OK;
    *ran = status == QOG_OK && set.constrained;
    if (*ran)
        status =
            qog_moveset_fit(&set, structure, summary->info, &search->space, &search->landscape);
    if (*ran && status == QOG_OK)
        status = search_by(search, &set, summary->info->offset.value, temper);
    qog_moveset_free(&set);
    qog_free(structure);
    qog_free(summary);
    return status;
}

qog_status qog_moves_try_annealing(qog_search *search, bool *ran) {
    return try_moves(search, false, ran);
}

qog_status qog_moves_try_tempering(qog_search *search, bool *ran) {
    return try_moves(search, true, ran);
}
