/* A search by chains: running them within its limits, and handing in what they find. */
#include "walk.h"

#include "clock.h"
#include "fail.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIXED_CHAINS = 32, /* with a number of sweeps, so that the answer is the same on any device */
    LEAST_BATCH = 32,
    QUENCH_SWEEPS = 24,
    QUIET_SWEEPS = 3, /* in a row, that end a quench */
    SPARE_OFFERS = 4,
};

qog_status qog_walk_open(qog_search *search, const qog_moveset *set, double offset, int64_t least,
                         qog_walk *walk) {
    const qog_solve_options *options = &search->options;
    *walk = (qog_walk){
        .search = search, .fixed = options->sweeps > 0, .offset = offset, .lowest = INFINITY};
    least = options->solutions > least ? options->solutions : least;
    int64_t fixed = least > FIXED_CHAINS ? least : FIXED_CHAINS;
    int64_t count = options->replicas ? options->replicas : walk->fixed ? fixed : 0;
    QOG_TRY(qog_chains_open(set, &search->space, count, least, &walk->chains));
    search->report.replicas = walk->chains.job.count;
    walk->ranking = malloc((size_t)walk->chains.job.count * sizeof *walk->ranking);
    walk->state = malloc((size_t)search->bits);
    return walk->ranking && walk->state ? QOG_OK : QOG_NO_MEMORY();
}

void qog_walk_close(qog_walk *walk) {
    qog_chains_close(&walk->chains);
    free(walk->state);
    free(walk->ranking);
}

qog_status qog_walk_step(qog_walk *walk, double *left) {
    walk->batch = fmax(walk->batch, LEAST_BATCH);
    double proposals = floor(fmin(walk->batch, *left)), began = qog_clock_seconds();
    QOG_TRY(qog_chains_run(&walk->chains, (int64_t)proposals));
    double fitting = proposals * walk->span / fmax(qog_clock_seconds() - began, 1e-7);
    if (*left >= walk->batch || fitting > walk->batch)
        walk->batch = fmin(fmax(fitting, walk->batch / 4), 4 * walk->batch);
    *left -= proposals;
    walk->proposed += proposals;
    return QOG_OK;
}

static int64_t count_moves(const qog_chains *chains) {
    int64_t moves = 0;
    for (int32_t k = 0; k < chains->job.count; k++)
        moves += chains->chains[k].accepted;
    return moves;
}

qog_status qog_walk_quench(qog_walk *walk, double deadline) {
    qog_chains *chains = &walk->chains;
    double proposed = walk->proposed;
    walk->span = QOG_WALK_SPAN;
    chains->job.level_chance = 0;
    chains->job.price = -1;
    qog_chains_set_temperature(chains, 0);
    QOG_TRY(qog_chains_run(chains, 0)); /* so that they have energies, however late it is */
    for (int sweep = 0, quiet = 0; sweep < QUENCH_SWEEPS && quiet < QUIET_SWEEPS; sweep++) {
        int64_t moves = count_moves(chains);
        for (double left = (double)chains->set->sweep; left > 0;) {
            if (qog_clock_seconds() > fmin(deadline, qog_search_last_moment(walk->search)))
                break;
            QOG_TRY(qog_walk_step(walk, &left));
            qog_search_continue(walk->search, walk->fixed && proposed > 0);
        }
        quiet = count_moves(chains) == moves ? quiet + 1 : 0;
    }
    walk->proposed = proposed;
    return QOG_OK;
}

static qog_status hand_in(qog_walk *walk, int32_t chain, bool best) {
    QOG_TRY(qog_chains_read(&walk->chains, chain, best, walk->state));
    return qog_search_submit(walk->search, walk->state);
}

static bool might_be_listed(const qog_walk *walk, double energy) {
    const qog_shortlist *list = &walk->search->shortlist;
    return !qog_shortlist_settled(list) || walk->search->report.rounded ||
           energy + walk->offset + walk->chains.set->board.noise <
               qog_shortlist_at(list, list->count - 1)->energy.value;
}

/* Present states are the more varied. They also give a feasible solution, where a weight is too
 * weak to keep the lowest state so. */
static qog_status harvest_present(qog_walk *walk) {
    qog_search *search = walk->search;
    int32_t count = walk->chains.job.count;
    for (int32_t k = 0; k < count; k++)
        walk->ranking[k] = (qog_ranked){walk->chains.chains[k].energy, k};
    qsort(walk->ranking, (size_t)count, sizeof *walk->ranking, qog_ranked_compare);
    int64_t offers = search->options.solutions + SPARE_OFFERS, alike = 0;
    for (const qog_ranked *at = walk->ranking; at < walk->ranking + count && offers > 0; at++) {
        if (!might_be_listed(walk, at->energy) ||
            qog_clock_seconds() > qog_search_last_moment(search))
            break;
        alike = at > walk->ranking && at[-1].energy == at->energy ? alike + 1 : 0;
        if (alike >= search->options.solutions)
            continue;
        offers -= alike == 0;
        QOG_TRY(hand_in(walk, (int32_t)at->replica, false));
    }
    return QOG_OK;
}

qog_status qog_walk_harvest(qog_walk *walk) {
    const qog_chain *chains = walk->chains.chains;
    int32_t best = 0;
    for (int32_t k = 1; k < walk->chains.job.count; k++)
        best = qog_chain_lowest(&chains[k]) < qog_chain_lowest(&chains[best]) ? k : best;
    if (qog_chain_lowest(&chains[best]) < walk->lowest) {
        walk->lowest = qog_chain_lowest(&chains[best]);
        QOG_TRY(hand_in(walk, best, true));
    }
    return might_be_listed(walk, walk->lowest) ? harvest_present(walk) : QOG_OK;
}
