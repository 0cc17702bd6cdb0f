/* An ant colony's memory, and what an engine does with it.
 *
 * The rules in ant_*.h are the same for the CPU and for CUDA, so the same colony finds the same
 * tours on both. */
#ifndef QOG_SOLVERS_ANTS_H
#define QOG_SOLVERS_ANTS_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sixteen bits let a tour of thousands of cities fit in shared memory several times over. */
typedef uint16_t qog_city;

enum {
    QOG_MOST_CITIES = UINT16_MAX,
    QOG_RANK_BITS = 7,
    QOG_MOST_CANDIDATES = 1 << QOG_RANK_BITS,
    QOG_MIRROR_ROWS = 32, /* that are compared with their columns together */

    /* An edge's aversion is -ln of its weight in an ant's choice, in these units. */
    QOG_AVERSION_UNIT = 1024,
    QOG_MOST_AVERSION = 1 << 23
};

/* What an iteration passes on to the next. */
typedef struct qog_colony_state {
    int64_t iteration;
    int64_t best_iteration;  /* how many had been made when the best tour was found */
    int64_t round_iteration; /* the same for the best since the trails were last made level */
    double best_length, round_length, lead_length;

    /* The verdict on the last iteration. */
    int32_t active; /* how many ants took part */
    int32_t winner; /* the ant whose tour becomes the lead, or -1 to keep it */
    bool is_best;
    bool fresh; /* the trails are level, and there is no lead */
} qog_colony_state;

/* A city's place on the lead: the tour that lays the pheromone, and that focused ants vary. */
typedef struct qog_link {
    qog_city next, before, place;
    uint16_t settled; /* another deposit would leave its trails as they are */
    double step;      /* the distance to `next` */
} qog_link;

/* Its pointers are to the engine's memory. */
typedef struct qog_colony {
    int32_t cities, candidates, ants;
    qog_dtype dtype;
    const void *distances;
    bool directed;
    bool improves;    /* by local search */
    int32_t focus;    /* the new edges after which an ant follows the lead, or 0 for no limit */
    int64_t patience; /* the iterations with no gain after which the trails are made level */
    float alpha, rho;
    float floor; /* the weakest trail. The strongest is 1 */
    uint32_t key;

    /* For each city, its candidates, nearest first. */
    qog_city *near;
    double *near_distance;
    int32_t *remoteness; /* the aversion that comes from distance */
    float *trail;
    int32_t *aversion;

    qog_link *links;
    qog_city *lead, *best;
    qog_city *tours; /* each ant's last */
    double *lengths;
    uint8_t *novel; /* whether it differs from the lead that the ant had */
    qog_colony_state *state;
    int32_t *lopsided; /* not 0 once a distance is known to differ from its reverse */

    char *rooms; /* for ants whose work the engine has no better place for */
} qog_colony;

/* The bytes that an ant works in. */
static inline size_t qog_ant_room(const qog_colony *colony) {
    size_t marks = 2 * sizeof(uint32_t) * (((size_t)colony->cities + 31) / 32);
    size_t arrays = colony->improves ? 2 * sizeof(qog_city) * (size_t)colony->cities : 0;
    return (marks + arrays + 63) / 64 * 64;
}

struct qog_ant_ops {
    /* How many ants keep the device busy; and whether they need `rooms`. */
    qog_status (*suggest)(qog_workspace *space, const qog_colony *colony, int32_t *ants,
                          bool *needs_rooms);

    /* Zeroed memory. */
    qog_status (*allocate)(const qog_colony *colony, size_t bytes, void **memory);
    void (*free)(void *memory);

    /* Either may be the host's. */
    qog_status (*copy)(void *to, const void *from, size_t bytes);

    /* Fills in `near`, `near_distance` and `lopsided`. */
    qog_status (*survey)(qog_workspace *space, const qog_colony *colony);

    /* Makes that many iterations. With none, it carries out the verdict in `state`. */
    qog_status (*iterate)(qog_workspace *space, const qog_colony *colony, int count);

    /* Copies the table's cells at `cities` places to the host, as they are. */
    qog_status (*gather)(qog_workspace *space, const qog_colony *colony, const int64_t *places,
                         void *cells);
};

extern const qog_ant_ops qog_cpu_ants;
extern const qog_ant_ops qog_cuda_ants;

#ifdef __cplusplus
}
#endif

#endif
