/* What a colony does before its first ants and between its iterations. */
#ifndef QOG_SOLVERS_ANT_COLONY_H
#define QOG_SOLVERS_ANT_COLONY_H

#include "ant_walk.h"

QOG_INLINE double qog_colony_distance(qog_dtype dtype, const qog_colony *colony, int from, int to) {
    return QOG_CELL(double, dtype, colony->distances, (int64_t)from * colony->cities + to);
}

/* Lists a city's candidates. Among equals, those that follow it in number come first, so that
 * cities at one spot do not all list the same few. */
QOG_INLINE void qog_colony_list_near(qog_dtype dtype, const qog_colony *colony, int city) {
    int cities = colony->cities, last = colony->candidates - 1, listed = 0;
    qog_city *near = colony->near + (int64_t)city * colony->candidates;
    double *distances = colony->near_distance + (int64_t)city * colony->candidates, worst = 0;
    for (int base = 1; base < cities; base += QOG_LANES) {
        int k = base + QOG_LANE, other = city + k < cities ? city + k : city + k - cities;
        double own = k < cities ? qog_colony_distance(dtype, colony, city, other) : 0;
        uint32_t nearer = qog_lanes_vote(k < cities && (listed <= last || own < worst));
        for (; nearer; nearer &= nearer - 1) {
            double distance = qog_lanes_share(own, qog_bits_lowest(nearer));
            int candidate = qog_lanes_share(other, qog_bits_lowest(nearer));
            if (listed > last && !(distance < worst))
                continue;
            int rank = listed > last ? last : listed++;
            if (QOG_LANE == 0) {
                for (; rank > 0 && distance < distances[rank - 1]; rank--) {
                    near[rank] = near[rank - 1];
                    distances[rank] = distances[rank - 1];
                }
                near[rank] = (qog_city)candidate;
                distances[rank] = distance;
                worst = distances[last];
            }
            worst = qog_lanes_share(worst, 0);
        }
    }
}

/* Sets `lopsided` if a distance in a band of rows differs from its reverse. */
QOG_INLINE void qog_colony_mirror(qog_dtype dtype, const qog_colony *colony, int band,
                                  bool *lopsided) {
    int first = band * QOG_MIRROR_ROWS;
    bool differs = false;
    QOG_LANES_EACH (k, colony->cities - first) {
        for (int row = first; row < first + k && row < first + QOG_MIRROR_ROWS; row++)
            differs |= qog_colony_distance(dtype, colony, row, first + k) !=
                       qog_colony_distance(dtype, colony, first + k, row);
    }
    *lopsided = differs;
}

/* The ant with the shortest tour, and the lowest number among equals; or -1. Ants that only found
 * the lead again are passed over, so that the colony moves on. */
QOG_INLINE int qog_colony_find_winner(const qog_colony *colony, int active) {
    double least = 0;
    int winner = -1;
    QOG_OVERLAP
    QOG_LANES_EACH (number, active) {
        double length = colony->lengths[number];
        bool wins = colony->novel[number] && (winner < 0 || length < least);
        least = wins ? length : least;
        winner = wins ? number : winner;
    }
    double all_least = 0;
    int all_winner = -1;
    for (int lane = 0; lane < QOG_LANES; lane++) {
        double length = qog_lanes_share(least, lane);
        int number = qog_lanes_share(winner, lane);
        bool wins = number >= 0 && (all_winner < 0 || length < all_least ||
                                    (length == all_least && number < all_winner));
        all_least = wins ? length : all_least;
        all_winner = wins ? number : all_winner;
    }
    return all_winner;
}

/* The same tour may add up a little differently from another city. */
QOG_INLINE bool qog_length_beats(double length, double rival) {
    return length < rival - 1e-14 * fabs(rival);
}

/* Ends an iteration with its verdict. */
QOG_INLINE void qog_colony_judge(const qog_colony *colony) {
    qog_colony_state state = *colony->state;
    state.active = qog_colony_active(colony, state.fresh);
    int winner = qog_colony_find_winner(colony, state.active);
    double length = winner < 0 ? state.lead_length : colony->lengths[winner];
    state.is_best = state.iteration == 0 || qog_length_beats(length, state.best_length);
    state.iteration++;
    if (state.is_best) {
        state.best_length = length;
        state.best_iteration = state.iteration;
    }
    if (state.fresh || qog_length_beats(length, state.round_length)) {
        state.round_length = length;
        state.round_iteration = state.iteration;
    }
    /* The lead may wander up to a mean edge above the best of its round. */
    bool stays = length > state.round_length + fabs(state.round_length) / colony->cities;
    state.winner = stays ? -1 : winner;
    state.lead_length = stays ? state.lead_length : length;
    state.fresh = state.iteration - state.round_iteration >= colony->patience;
    QOG_LANES_SYNC();
    if (QOG_LANE == 0)
        *colony->state = state;
}

/* Evaporates a city's trails, and adds to those on the lead. It tells whether none changed. */
QOG_INLINE bool qog_colony_lay_trails(const qog_colony *colony, int city, const qog_link *link,
                                      bool level) {
    bool settled = !level;
    for (int at = city * colony->candidates; at < (city + 1) * colony->candidates; at++) {
        float deposit = qog_link_leads_to(colony, link, colony->near[at]) ? colony->rho : 0;
        float trail = colony->trail[at] * (1 - colony->rho) + deposit;
        trail = level || trail > 1 ? 1 : trail < colony->floor ? colony->floor : trail;
        if (trail == colony->trail[at])
            continue;
        settled = false;
        colony->trail[at] = trail;
        colony->aversion[at] =
            colony->remoteness[at] +
            (int32_t)(colony->alpha * qog_share_to_exponential(trail) * QOG_AVERSION_UNIT);
    }
    return settled;
}

/* Carries out the verdict for one place of the tour. Any thread may take any place. */
QOG_INLINE void qog_colony_update(qog_dtype dtype, const qog_colony *colony,
                                  const qog_colony_state *state, int place) {
    int last = colony->cities - 1;
    const qog_city *tour =
        state->winner < 0 ? colony->lead : colony->tours + (int64_t)state->winner * colony->cities;
    qog_city city = tour[place];
    qog_link old = colony->links[city];
    qog_link link = {tour[place < last ? place + 1 : 0], tour[place ? place - 1 : last],
                     (qog_city)place, old.settled, old.step};
    if (link.next != old.next || state->iteration == 0)
        link.step = qog_colony_distance(dtype, colony, city, link.next);
    if (!old.settled || state->fresh || !qog_link_leads_to(colony, &old, link.next) ||
        (!colony->directed && !qog_link_leads_to(colony, &old, link.before)))
        link.settled = qog_colony_lay_trails(colony, city, &link, state->fresh);
    colony->links[city] = link;
    if (state->winner >= 0)
        colony->lead[place] = city;
    if (state->is_best)
        colony->best[place] = city;
}

#endif
