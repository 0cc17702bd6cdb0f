/* Running one chain, in host and device code alike.
 *
 * Most proposals are refused, and change nothing. So the members of a team each judge one of the
 * next proposals, the first that passes is made, and the team goes on from the one after it. */
#ifndef QOG_SOLVERS_CHAIN_RUN_H
#define QOG_SOLVERS_CHAIN_RUN_H

#include "chain_path.h"
#include "chain_slots.h"

/* A chain copies its values when it leaves a new best state, but a large one that is cooling does
 * that all the time. So a copy must be earned: by a proposal for this many values, or a move for
 * this many more. */
enum { QOG_VALUES_PER_PROPOSAL = 4, QOG_VALUES_PER_MOVE = 128 };

QOG_INLINE bool qog_team_propose(const qog_team *team, bool path, qog_draw draw, qog_move *move) {
    return path ? qog_path_propose(team, draw, move) : qog_slots_propose(team, draw, move);
}

QOG_INLINE void qog_team_keep_best(qog_team *team) {
    QOG_TEAM_EACH (slot, 0, team->board->slot_count) {
        team->best_values[slot] = team->values[slot];
    }
    team->chain.best_energy = team->chain.energy;
    team->chain.effort = 0;
    QOG_TEAM_SYNC();
}

/* For a move that has passed, and is the last that the chain has proposed. */
QOG_INLINE void qog_team_make(qog_team *team, bool path, qog_move *move) {
    qog_chain *chain = &team->chain;
    if (path && !qog_path_confirm(team, move, qog_draw_at(~chain->seed, chain->proposed).chance))
        return;
    chain->effort += QOG_VALUES_PER_MOVE;
    if (move->cost > team->board->noise && chain->energy < chain->best_energy &&
        chain->effort >= team->board->slot_count)
        qog_team_keep_best(team);
    if (path)
        qog_path_make(team, move);
    else
        qog_slots_make(team, move);
    chain->energy += move->cost;
    chain->breach.penalty += move->breach.penalty;
    chain->breach.strain += move->breach.strain;
    chain->accepted++;
    chain->tally.climbs +=
        qog_breach_charge(&move->breach, move->cost, team->price) > team->board->noise;
    QOG_TEAM_SYNC();
}

/* `costs` is NULL, or the chain's part of the job's. */
QOG_INLINE void qog_team_run(qog_team *team, bool path, int64_t proposals, double *costs) {
    qog_chain *chain = &team->chain;
    if (chain->stale) {
        chain->energy = path ? qog_path_survey(team) : qog_slots_survey(team);
        chain->stale = false;
    }
    chain->tally.proposals += proposals;
    /* Judging too far ahead wastes reads, so the window follows the gaps between moves. */
    int window = QOG_TEAM_SIZE, round = 0;
    for (int64_t left = proposals; left > 0;) {
        int width = left < window ? (int)left : window;
        qog_move move = {0, {0, 0}, {0}, {0}, {0}, 0};
        bool passes = false;
        if (QOG_TEAM_RANK < width) {
            qog_draw draw = qog_draw_at(chain->seed, chain->proposed + QOG_TEAM_RANK);
            bool drawn = qog_team_propose(team, path, draw, &move);
            if (costs)
                costs[proposals - left + QOG_TEAM_RANK] =
                    drawn ? qog_breach_charge(&move.breach, move.cost, team->price) : (double)NAN;
            passes = drawn && !costs && qog_team_accepts(team, &move, draw.chance);
        }
        int first = qog_team_elect(passes, round ^= 1, &move);
        int used = first < 0 ? width : first + 1;
        left -= used;
        chain->proposed += used;
        chain->tally.inside += chain->breach.penalty <= team->board->noise ? used : 0;
        chain->effort += (int64_t)used * QOG_VALUES_PER_PROPOSAL;
        if (first >= 0)
            qog_team_make(team, path, &move);
        window = first < 0 ? 2 * window : window / 2 + 2 * first + QOG_LEAST_TEAM;
        window = window < QOG_TEAM_SIZE ? window / QOG_LEAST_TEAM * QOG_LEAST_TEAM : QOG_TEAM_SIZE;
    }
}

#endif
