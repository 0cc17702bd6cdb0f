/* An ant's local search: 3-opt along candidate edges, which takes in 2-opt and Or-opt.
 *
 * A move removes the edges (t2, t1), (t4, t3) and (t6, t5), and adds (t2, t3), (t4, t5) and
 * (t6, t1). Every improving move has a starting point from which each partial gain is positive,
 * so the search stops at the first candidate that is too far. */
#ifndef QOG_SOLVERS_ANT_SEARCH_H
#define QOG_SOLVERS_ANT_SEARCH_H

#include "ant.h"

enum {
    QOG_SECOND_CANDIDATES = 8, /* that are tried as t5 */
    QOG_MOST_GATES = 512       /* since the work grows with their square */
};

typedef enum qog_rewiring_kind {
    QOG_REWIRE_NONE,
    QOG_REWIRE_FLIP,      /* 2-opt, where t5 and t6 play no part */
    QOG_REWIRE_FLIP_FLIP, /* 2-opt, and then 2-opt on the edge that closed it */
    QOG_REWIRE_BOTH,      /* two adjacent paths are each reversed */
    QOG_REWIRE_SWAP       /* two adjacent paths change places; the only kind that keeps direction */
} qog_rewiring_kind;

typedef struct qog_rewiring {
    int kind;
    int t1, t2, t3, t4, t5, t6;
    double gain;
} qog_rewiring;

QOG_INLINE int qog_ant_beside(const qog_ant *ant, int city, int step) {
    return ant->tour[qog_ant_wrap(ant, ant->place[city] + step)];
}

/* A city's candidate of that rank, or else that gate; and the distance to it. */
QOG_INLINE int qog_ant_reach(const qog_ant *ant, int city, int rank, double *distance) {
    const qog_colony *colony = ant->colony;
    if (ant->gate_count) {
        int gate = ant->gates[rank];
        *distance = gate == city ? INFINITY : qog_ant_distance(ant, city, gate);
        return gate;
    }
    *distance = colony->near_distance[city * colony->candidates + rank];
    return colony->near[city * colony->candidates + rank];
}

/* Reverses `count` cities from a place on. */
QOG_INLINE void qog_ant_reverse(const qog_ant *ant, int first, int count) {
    QOG_LANES_SYNC();
    QOG_LANES_EACH (k, count / 2) {
        int low = qog_ant_wrap(ant, first + k), high = qog_ant_wrap(ant, first + count - 1 - k);
        qog_city at_low = ant->tour[low], at_high = ant->tour[high];
        ant->tour[low] = at_high;
        ant->tour[high] = at_low;
        ant->place[at_high] = (qog_city)low;
        ant->place[at_low] = (qog_city)high;
    }
    QOG_LANES_SYNC();
}

/* Reverses the path from `first` to `last`, or the rest of the tour if that is shorter. `outside`
 * is the neighbour of `first` that is off the path. */
QOG_INLINE void qog_ant_flip(const qog_ant *ant, int outside, int first, int last) {
    bool forward = qog_ant_beside(ant, outside, 1) == first;
    int low = ant->place[forward ? first : last], high = ant->place[forward ? last : first];
    int count = qog_ant_wrap(ant, high - low) + 1;
    bool rest = 2 * count > ant->cities;
    qog_ant_reverse(ant, rest ? qog_ant_wrap(ant, high + 1) : low,
                    rest ? ant->cities - count : count);
}

/* Three paths start at these places, in order round the tour. Exchanging any two gives the same
 * cycle, so the longest stays where it is. */
QOG_INLINE void qog_ant_swap(const qog_ant *ant, int a, int b, int c) {
    int ab = qog_ant_wrap(ant, b - a), bc = qog_ant_wrap(ant, c - b), ca = ant->cities - ab - bc;
    int first = ca >= ab && ca >= bc ? a : ab >= bc ? b : c;
    int left = first == a ? ab : first == b ? bc : ca;
    int right = first == a ? bc : first == b ? ca : ab;
    qog_ant_reverse(ant, first, left);
    qog_ant_reverse(ant, qog_ant_wrap(ant, first + left), right);
    qog_ant_reverse(ant, first, left + right);
}

QOG_INLINE void qog_ant_rewire(const qog_ant *ant, const qog_rewiring *m) {
    if (m->kind == QOG_REWIRE_SWAP) {
        bool forward = qog_ant_beside(ant, m->t1, 1) == m->t2;
        qog_ant_swap(ant, ant->place[forward ? m->t2 : m->t1], ant->place[forward ? m->t6 : m->t3],
                     ant->place[forward ? m->t4 : m->t5]);
    } else {
        bool both = m->kind == QOG_REWIRE_BOTH;
        qog_ant_flip(ant, m->t1, m->t2, both ? m->t6 : m->t4);
        if (m->kind != QOG_REWIRE_FLIP)
            qog_ant_flip(ant, both ? m->t2 : m->t1, both ? m->t5 : m->t4, both ? m->t3 : m->t6);
    }
    const int ends[] = {m->t1, m->t2, m->t3, m->t4, m->t5, m->t6};
    for (int k = 0; k < 6; k++)
        qog_marks_set(ant->awake, ends[k], true);
}

/* Keeps the move that closes with (t6, t1) if it is the best so far. `open` is its gain before t6,
 * and `size` bounds the numbers that went into that. A gain that rounding could explain does not
 * count, or the search might never end. */
QOG_INLINE void qog_ant_weigh(const qog_ant *ant, qog_rewiring *best, qog_rewiring_kind kind,
                              int t5, int t6, double open, double size) {
    double removed = qog_ant_distance(ant, t6, t5), added = qog_ant_distance(ant, t6, best->t1);
    double gain = open + removed - added;
    if (gain > best->gain && gain > 1e-14 * (size + fabs(removed) + fabs(added))) {
        best->kind = kind;
        best->t5 = t5;
        best->t6 = t6;
        best->gain = gain;
    }
}

/* Finds the best t5 and t6 for a move whose first four cities are set. `step` leads from t1 to t2,
 * and with `split` from t3 to t4 too, which leaves a loop from t2 to t3 that t5 must open. */
QOG_INLINE void qog_ant_finish_move(const qog_ant *ant, qog_rewiring *m, int step, bool split,
                                    double open, double size) {
    const qog_colony *colony = ant->colony;
    int origin = ant->place[m->t2];
    int reach = qog_ant_wrap(ant, (ant->place[m->t3] - origin) * step);
    int breadth = colony->directed || colony->candidates < QOG_SECOND_CANDIDATES
                      ? colony->candidates
                      : QOG_SECOND_CANDIDATES;
    for (int rank = 0; rank < (ant->gate_count ? ant->gate_count : breadth); rank++) {
        double added;
        int t5 = qog_ant_reach(ant, m->t4, rank, &added);
        if (!(added < open)) {
            if (ant->gate_count) /* which are in no order */
                continue;
            break;
        }
        bool inside = qog_ant_wrap(ant, (ant->place[t5] - origin) * step) < reach;
        if (split ? !inside : t5 == m->t3 || t5 == m->t1)
            continue;
        int t6 = qog_ant_beside(ant, t5, inside ? step : -step);
        if (t6 != m->t4)
            qog_ant_weigh(ant, m, split ? QOG_REWIRE_SWAP : QOG_REWIRE_FLIP_FLIP, t5, t6,
                          open - added, size + fabs(added));
        if (split && !colony->directed && t5 != m->t2)
            qog_ant_weigh(ant, m, QOG_REWIRE_BOTH, t5, qog_ant_beside(ant, t5, -step), open - added,
                          size + fabs(added));
    }
}

/* The best move that replaces the edge from t2 to t1, of length `removed`, by one to a candidate.
 */
QOG_INLINE qog_rewiring qog_ant_try(const qog_ant *ant, int t2, int rank, int step, bool split,
                                    double removed) {
    double added;
    int t3 = qog_ant_reach(ant, t2, rank, &added);
    qog_rewiring m = {QOG_REWIRE_NONE, 0, t2, t3, 0, 0, 0, 0};
    if (!(added < removed) || t3 == qog_ant_beside(ant, t2, step))
        return m;
    m.t1 = qog_ant_beside(ant, t2, -step);
    m.t4 = qog_ant_beside(ant, t3, split ? step : -step);
    double size = fabs(removed) + fabs(added), second = qog_ant_distance(ant, m.t4, t3);
    if (!split)
        qog_ant_weigh(ant, &m, QOG_REWIRE_FLIP, t3, m.t4, removed - added, size);
    qog_ant_finish_move(ant, &m, step, split, removed - added + second, size + fabs(second));
    return m;
}

/* Makes the first improving move that starts at the city, and tells whether there was one. The
 * lanes try the next few candidates at once, each in up to four ways. */
QOG_INLINE bool qog_ant_look(const qog_ant *ant, int city) {
    const qog_colony *colony = ant->colony;
    double ahead = qog_ant_distance(ant, city, qog_ant_beside(ant, city, 1));
    double behind =
        colony->directed ? ahead : qog_ant_distance(ant, city, qog_ant_beside(ant, city, -1));
    double longer = ahead > behind ? ahead : behind;
    int way_bits = colony->directed ? 0 : 2;
    int tries = (ant->gate_count ? ant->gate_count : colony->candidates) << way_bits;
    for (int base = 0; base < tries; base += QOG_LANES) {
        if (!ant->gate_count &&
            !(colony->near_distance[city * colony->candidates + (base >> way_bits)] < longer))
            break;
        int k = base + QOG_LANE, way = k & ((1 << way_bits) - 1);
        qog_rewiring m = {QOG_REWIRE_NONE, 0, city, 0, 0, 0, 0, 0};
        if (k < tries)
            m = qog_ant_try(ant, city, k >> way_bits, way & 1 ? 1 : -1, way < 2,
                            way & 1 ? behind : ahead);
        uint32_t found = qog_lanes_vote(m.kind != QOG_REWIRE_NONE);
        if (!found)
            continue;
        int lane = qog_bits_lowest(found);
        m.kind = qog_lanes_share(m.kind, lane);
        m.t1 = qog_lanes_share(m.t1, lane);
        m.t3 = qog_lanes_share(m.t3, lane);
        m.t4 = qog_lanes_share(m.t4, lane);
        m.t5 = qog_lanes_share(m.t5, lane);
        m.t6 = qog_lanes_share(m.t6, lane);
        qog_ant_rewire(ant, &m);
        return true;
    }
    return false;
}

/* The first city that is awake in the words from `word` on, round to where they began; or -1. */
QOG_INLINE int qog_ant_next_awake(const qog_ant *ant, int word) {
    int words = (ant->cities + 31) / 32;
    for (int base = 0; base < words; base += QOG_LANES) {
        int k = base + QOG_LANE, at = word + k < words ? word + k : word + k - words;
        uint32_t bits = k < words ? ant->awake[at] : 0, found = qog_lanes_vote(bits != 0);
        if (found)
            return qog_lanes_share(at * 32 + (bits ? qog_bits_lowest(bits) : 0),
                                   qog_bits_lowest(found));
    }
    return -1;
}

/* Whether the edge after a place is longer than all of either end's candidates. */
QOG_INLINE bool qog_ant_leaps(const qog_ant *ant, int place) {
    const qog_colony *colony = ant->colony;
    const double *farthest = colony->near_distance + colony->candidates - 1;
    int from = ant->tour[place], to = ant->tour[qog_ant_wrap(ant, place + 1)];
    double distance = qog_ant_distance(ant, from, to);
    return distance > farthest[(int64_t)from * colony->candidates] ||
           distance > farthest[(int64_t)to * colony->candidates];
}

/* Lists the ends of such edges as gates, and returns their number, or 0 if they are too many. */
QOG_INLINE int qog_ant_list_gates(const qog_ant *ant) {
    int count = 0;
    for (int base = 0; base < ant->cities; base += QOG_LANES) {
        int place = base + QOG_LANE;
        bool is_gate = place < ant->cities && (qog_ant_leaps(ant, place) ||
                                               qog_ant_leaps(ant, qog_ant_wrap(ant, place - 1)));
        uint32_t all = qog_lanes_vote(is_gate);
        if (is_gate)
            ant->gates[count + qog_bits_count(all & ((1U << QOG_LANE) - 1))] = ant->tour[place];
        count += qog_bits_count(all);
    }
    QOG_LANES_SYNC();
    return count <= QOG_MOST_GATES ? count : 0;
}

/* In a cluster of more cities than there are candidates, no candidate leads out, so nothing would
 * ever change the order of the clusters. A `thorough` search therefore alternates with one among
 * the gates, until that finds nothing. */
QOG_INLINE void qog_ant_improve(qog_ant *ant, bool thorough) {
    for (;;) {
        bool moved = false;
        for (int city = 0; (city = qog_ant_next_awake(ant, city / 32)) >= 0;) {
            qog_marks_set(ant->awake, city, false);
            moved |= qog_ant_look(ant, city);
        }
        int before = ant->gate_count;
        if (!thorough || (before && !moved))
            return;
        ant->gate_count = before ? 0 : qog_ant_list_gates(ant);
        if (!before && !ant->gate_count)
            return;
        for (int k = 0; k < before + ant->gate_count; k++)
            qog_marks_set(ant->awake, ant->gates[k], true);
    }
}

#endif
