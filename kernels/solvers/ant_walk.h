/* An ant's turn: it builds a tour, improves it and measures it. */
#ifndef QOG_SOLVERS_ANT_WALK_H
#define QOG_SOLVERS_ANT_WALK_H

#include "ant_search.h"

enum {
    QOG_LEAST_SCOUTS = 4,
    QOG_ANTS_PER_SCOUT = 8,
    QOG_PART_SUMS = 32 /* a length is added up in this many parts, however many lanes there are */
};

/* How many ants take part in the iteration. With no lead to vary, focused ants leave it to a few
 * scouts, which build and improve whole tours. */
QOG_INLINE int qog_colony_active(const qog_colony *colony, bool fresh) {
    int scouts = colony->ants / QOG_ANTS_PER_SCOUT;
    scouts = scouts > QOG_LEAST_SCOUTS ? scouts : QOG_LEAST_SCOUTS;
    return fresh && colony->focus && colony->ants > scouts ? scouts : colony->ants;
}

/* An unvisited candidate, or -1. Each draws an exponential time at a rate of its weight, and the
 * earliest wins, which picks in proportion to weight with no sum. A `greedy` ant draws nothing. */
QOG_INLINE int qog_ant_choose(const qog_ant *ant, int city, uint32_t key, bool greedy) {
    const qog_colony *colony = ant->colony;
    int row = city * colony->candidates;
    uint32_t least = UINT32_MAX;
    QOG_LANES_EACH (rank, colony->candidates) {
        int32_t aversion = colony->aversion[row + rank];
        if (qog_marks_have(ant->visited, colony->near[row + rank]))
            continue;
        float time = qog_word_to_exponential(qog_word_mix(key + (uint32_t)rank * 0x9e3779b9U));
        float delay = 22 - qog_share_to_exponential(time / 32); /* ln(time), and a constant */
        uint32_t bid = greedy ? 0 : (uint32_t)(aversion + (int32_t)(delay * QOG_AVERSION_UNIT));
        bid = bid << QOG_RANK_BITS | (uint32_t)rank;
        least = bid < least ? bid : least;
    }
    least = qog_lanes_least(least);
    return least == UINT32_MAX ? -1 : colony->near[row + (int)(least % QOG_MOST_CANDIDATES)];
}

/* A word that sorts as the number does, to a float's precision. */
QOG_INLINE uint32_t qog_real_to_order(float real) {
    uint32_t word;
    memcpy(&word, &real, sizeof word);
    return word >> 31 ? ~word : word | 1U << 31;
}

QOG_INLINE int qog_ant_nearest_unvisited(const qog_ant *ant, int city) {
    uint32_t least = UINT32_MAX, nearest = UINT32_MAX;
    QOG_LANES_EACH (word, (ant->cities + 31) / 32) {
        for (uint32_t left = ~ant->visited[word]; left; left &= left - 1) {
            int other = word * 32 + qog_bits_lowest(left);
            if (other >= ant->cities)
                break;
            uint32_t order = qog_real_to_order((float)qog_ant_distance(ant, city, other));
            nearest = order < least ? (uint32_t)other : nearest;
            least = order < least ? order : least;
        }
    }
    uint32_t all_least = qog_lanes_least(least);
    return (int)qog_lanes_least(least == all_least ? nearest : UINT32_MAX);
}

/* Where to go when every candidate has been visited. Only candidate edges hold pheromone, so the
 * lead's own edges are tried here. */
QOG_INLINE int qog_ant_escape(const qog_ant *ant, int city, bool fresh) {
    const qog_link *link = &ant->colony->links[city];
    if (!fresh && !qog_marks_have(ant->visited, link->next))
        return link->next;
    if (!fresh && !ant->colony->directed && !qog_marks_have(ant->visited, link->before))
        return link->before;
    return qog_ant_nearest_unvisited(ant, city);
}

QOG_INLINE void qog_ant_wake_edge(const qog_ant *ant, int from, int to) {
    qog_marks_set(ant->awake, from, true);
    qog_marks_set(ant->awake, to, true);
}

/* Walks from a random city until it has seen them all, or has taken `focus` edges that the lead
 * lacks. It returns how many it has seen. */
QOG_INLINE int qog_ant_walk(const qog_ant *ant, uint32_t key, bool fresh, int focus) {
    const qog_colony *colony = ant->colony;
    int first = (int)((uint64_t)key * (uint32_t)ant->cities >> 32), city = first, count = 0;
    for (int new_edges = 0;;) {
        if (QOG_LANE == 0)
            ant->tour[count] = (qog_city)city;
        qog_marks_set(ant->visited, city, true);
        if (++count == ant->cities || (focus && new_edges == focus))
            break;
        int next = qog_ant_choose(ant, city, qog_word_draw(key, (uint32_t)count, 1),
                                  fresh && colony->focus);
        next = next < 0 ? qog_ant_escape(ant, city, fresh) : next;
        if (colony->improves && (fresh || !qog_link_leads_to(colony, &colony->links[city], next))) {
            qog_ant_wake_edge(ant, city, next);
            new_edges++;
        }
        city = next;
    }
    qog_ant_wake_edge(ant, city, first);
    return count;
}

/* Visits the other cities in the lead's order, from where the walk ended. */
QOG_INLINE void qog_ant_follow(const qog_ant *ant, int walked, int step) {
    const qog_colony *colony = ant->colony;
    int origin = colony->links[ant->tour[walked - 1]].place, count = walked;
    QOG_OVERLAP
    for (int base = 0; base < ant->cities; base += QOG_LANES) {
        int k = base + QOG_LANE;
        int city = colony->lead[qog_ant_wrap(ant, origin + (k < ant->cities ? k : 0) * step)];
        bool due = !qog_marks_have(ant->visited, city);
        uint32_t all_due = qog_lanes_vote(due);
        int place = count + qog_bits_count(all_due & ((1U << QOG_LANE) - 1));
        if (due) {
            ant->tour[place] = (qog_city)city;
            ant->place[city] = (qog_city)place;
        }
        count += qog_bits_count(all_due);
    }
    for (int k = 0; k < walked; k++) { /* the gaps that the walk left have closed by new edges */
        int next = colony->links[ant->tour[k]].next, before = colony->links[ant->tour[k]].before;
        if (!qog_marks_have(ant->visited, next))
            qog_marks_set(ant->awake, next, true);
        if (!qog_marks_have(ant->visited, before))
            qog_marks_set(ant->awake, before, true);
    }
}

/* Leaves the tour, its length and whether it is novel in the colony. The lead's edges are looked
 * up in its links, which stay in cache when the table does not. */
QOG_INLINE void qog_ant_report(const qog_ant *ant, int number, bool fresh) {
    const qog_colony *colony = ant->colony;
    qog_city *kept = colony->tours + (int64_t)number * ant->cities;
    double sums[QOG_PART_SUMS / QOG_LANES] = {0};
    bool novel = false;
    QOG_OVERLAP
    QOG_LANES_EACH (k, ant->cities) {
        int from = ant->tour[k], to = ant->tour[k + 1 < ant->cities ? k + 1 : 0];
        const qog_link *link = &colony->links[from];
        bool known = !fresh && qog_link_leads_to(colony, link, to);
        double step = colony->links[link->next == to ? from : to].step;
        sums[(unsigned)k / QOG_LANES % (QOG_PART_SUMS / QOG_LANES)] +=
            known ? step : qog_ant_distance(ant, from, to);
        novel |= !known;
        if (colony->improves)
            kept[k] = (qog_city)from;
    }
    double length = 0;
    for (int part = 0; part < QOG_PART_SUMS; part++)
        length += qog_lanes_share(sums[part / QOG_LANES], part % QOG_LANES);
    novel = qog_lanes_vote(novel) != 0;
    if (QOG_LANE == 0) {
        colony->lengths[number] = length;
        colony->novel[number] = novel;
    }
}

/* `room` has qog_ant_room bytes. */
QOG_INLINE void qog_ant_run(qog_dtype dtype, const qog_colony *colony, int number, void *room) {
    bool fresh = colony->state->fresh;
    if (number >= qog_colony_active(colony, fresh))
        return;
    int cities = colony->cities, words = (cities + 31) / 32;
    uint32_t *marks = (uint32_t *)room;
    qog_city *arrays = (qog_city *)(marks + words + words);
    qog_city *kept =
        colony->tours + (int64_t)number * cities; /* free for the gates until the end */
    qog_ant ant = {colony, dtype, cities,        colony->improves ? arrays + cities : kept,
                   arrays, marks, marks + words, kept,
                   0};
    QOG_LANES_EACH (word, 2 * words)
        marks[word] = 0;
    uint32_t key = qog_word_draw(colony->key, (uint32_t)colony->state->iteration, (uint32_t)number);
    int walked = qog_ant_walk(&ant, key, fresh, fresh ? 0 : colony->focus);
    if (colony->improves) {
        QOG_LANES_EACH (k, walked)
            ant.place[ant.tour[k]] = (qog_city)k;
        if (walked < cities)
            qog_ant_follow(&ant, walked, colony->directed || key & 1 ? 1 : -1);
        QOG_LANES_SYNC();
        qog_ant_improve(&ant, fresh);
        QOG_LANES_SYNC();
    }
    qog_ant_report(&ant, number, fresh);
}

#endif
