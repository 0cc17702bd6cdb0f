/* One ant, and what its rules are written in, for host and device code alike.
 *
 * An ant is a warp on the GPU, and one thread on the CPU. Its *lanes* hold the same copy of every
 * scalar, and share its arrays. No result depends on how many lanes there are. */
#ifndef QOG_SOLVERS_ANT_H
#define QOG_SOLVERS_ANT_H

#include "ants.h"
#include "metropolis.h"

#include <math.h>

/* qog_lanes_vote gives a bit for each lane; qog_lanes_share, one lane's value; qog_lanes_least,
 * the least of all lanes' values. */
#ifdef __CUDACC__
#define QOG_LANES 32
#define QOG_LANE ((int)threadIdx.x % QOG_LANES)
#define QOG_LANES_SYNC() __syncwarp()
#define qog_lanes_vote(holds) __ballot_sync(~0U, holds)
#define qog_lanes_share(value, lane) __shfl_sync(~0U, value, lane)
#define qog_bits_count(word) __popc(word)
#define qog_bits_lowest(word) (__ffs((int)(word)) - 1)
#define QOG_OVERLAP _Pragma("unroll 4")

QOG_INLINE uint32_t qog_lanes_least(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0U, value);
#else
    for (int step = QOG_LANES / 2; step > 0; step /= 2)
        value = min(value, __shfl_xor_sync(~0U, value, step));
    return value;
#endif
}
#else
#define QOG_LANES 1
#define QOG_LANE 0
#define QOG_LANES_SYNC() (void)0
#define qog_lanes_vote(holds) ((uint32_t)(holds))
#define qog_lanes_share(value, lane) ((void)(lane), (value))
#define qog_lanes_least(value) (value)
#define qog_bits_count(word) ((int)(word)) /* of a vote */
#define qog_bits_lowest(word) __builtin_ctz(word)
#define QOG_OVERLAP
#endif

/* NOLINTNEXTLINE(*-macro-parentheses): k is a name that it declares */
#define QOG_LANES_EACH(k, count) for (int k = QOG_LANE; (k) < (count); (k) += QOG_LANES)

typedef struct qog_ant {
    const qog_colony *colony;
    qog_dtype dtype; /* the colony's, and a constant where the engine can make it one */
    int cities;
    qog_city *tour;
    qog_city *place;   /* of each city in `tour`, during local search */
    uint32_t *visited; /* a bit for each city */
    uint32_t *awake;   /* the cities that local search has yet to look at */

    /* While there are any, local search tries these in place of each city's candidates. */
    qog_city *gates;
    int gate_count;
} qog_ant;

QOG_INLINE double qog_ant_distance(const qog_ant *ant, int from, int to) {
    return QOG_CELL(double, ant->dtype, ant->colony->distances, (int64_t)from * ant->cities + to);
}

/* A place that is less than one turn off the tour, brought back onto it. */
QOG_INLINE int qog_ant_wrap(const qog_ant *ant, int place) {
    return place < 0 ? place + ant->cities : place >= ant->cities ? place - ant->cities : place;
}

QOG_INLINE bool qog_marks_have(const uint32_t *marks, int city) {
    return marks[city >> 5] >> (city & 31) & 1;
}

QOG_INLINE void qog_marks_set(uint32_t *marks, int city, bool on) {
    QOG_LANES_SYNC();
    if (QOG_LANE == 0)
        marks[city >> 5] = (marks[city >> 5] & ~(1U << (city & 31))) | (uint32_t)on << (city & 31);
    QOG_LANES_SYNC();
}

/* Whether the lead has the edge. */
QOG_INLINE bool qog_link_leads_to(const qog_colony *colony, const qog_link *link, int to) {
    return link->next == to || (!colony->directed && link->before == to);
}

/* -ln x, for x from 0 to 1. Unlike the C library's logarithm, it rounds alike on both engines. */
QOG_INLINE float qog_share_to_exponential(float share) {
    return qog_word_to_exponential((uint32_t)(int32_t)(fminf(fmaxf(share, 0), 0.9999999F) * 0x1p31F)
                                   << 1);
}

#endif
