/* Chains: Markov chains whose moves keep a model's constraints, and the engines that run them.
 *
 * A chain's state is a value for each *slot*, and a value stands for the bits that it sets. Slack
 * and auxiliary bits have no slot: they are *followers*, which are taken to be at their best.
 * Proposal number t of a chain depends only on its seed, so a chain makes the same moves on either
 * engine, with any size of block, and however its proposals are split among runs. */
#ifndef QOG_SOLVERS_CHAIN_H
#define QOG_SOLVERS_CHAIN_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum qog_slot_kind {
    QOG_SLOT_CHOICE, /* value v sets the bit options[first + v], or none if that is -1 */
    QOG_SLOT_SEAT,   /* the same, but it changes only by trading values with a partner */
    QOG_SLOT_LOG,    /* an integer in the `width` bits from `first` on */
    QOG_SLOT_UNARY   /* likewise: value v sets the first v bits */
} qog_slot_kind;

enum { QOG_SLOT_LOG_WIDTH = 30, QOG_SLOT_TRADES = 8 };

typedef struct qog_slot {
    int32_t kind;
    int32_t first;
    int32_t values; /* from 0 up to this */
    int32_t width;
    int32_t partner, partners; /* the first slot that it trades with, and their number */
    int32_t trades;            /* how many of QOG_SLOT_TRADES proposals are trades */
} qog_slot;

/* Its level is `base` plus a step for each set bit. For slack, that is the value which would leave
 * no penalty. For an auxiliary bit it is the bit's field. */
typedef struct qog_follower {
    double base;
    double weight; /* of the penalty */
    double most;   /* that the slack can be */
    double strain; /* of each unit by which a hard inequality is broken, else 0 */
    bool auxiliary;
} qog_follower;

typedef struct qog_follower_term {
    double step;
    int64_t follower;
} qog_follower_term;

/* What all of a model's chains share. A run reads it from the device's memory. */
typedef struct qog_board {
    int32_t slot_count, option_count, ticket_count, follower_count;
    const qog_slot *slots;
    const int32_t *options;
    const int32_t *tickets; /* a proposal draws one, which names a slot */
    const qog_follower *followers;
    const int64_t *term_start;      /* of each bit, and one more; NULL with no followers */
    const qog_follower_term *terms; /* by bit, and then by follower */

    /* A *path* is one square permutation in which only seats that are next to each other are
     * coupled. Its `near` has slot_count + 1 rows and columns: about what it costs for one value
     * to follow another, where the last stands for an open end. NULL for any other board. */
    const double *near;
    bool closed;   /* the last seat is coupled to the first */
    bool directed; /* `near` is not symmetric */

    bool walled;  /* it has hard inequalities */
    double noise; /* a cost no larger than this is none */
} qog_board;

/* The hard inequalities that are broken: their penalty in the matrix, and how far they are out, in
 * about the steps that one bit makes. */
typedef struct qog_breach {
    double penalty, strain;
} qog_breach;

typedef struct qog_tally {
    int64_t proposals;
    int64_t inside; /* of those, with no breach */
    int64_t climbs; /* moves that went uphill */
} qog_tally;

typedef struct qog_chain {
    uint64_t seed;
    int64_t proposed; /* so far */
    int64_t effort;   /* since the best state was last copied */
    double temperature;
    double energy, best_energy; /* without the offset */
    qog_breach breach;
    int64_t accepted;
    qog_tally tally; /* the host clears it */
    bool stale;      /* the values are new, so the next run works the rest out from them */
} qog_chain;

enum { QOG_LEAST_TEAM = 32, QOG_MOST_TEAM = 1024 };
enum { QOG_PATH_NUMBERS = 3 }; /* for each seat */

/* The arrays are in the device's memory, and go by chain. */
typedef struct qog_chain_job {
    qog_matrix matrix;
    qog_board board;
    int32_t count;
    qog_chain *chains;
    int32_t *values, *best_values;
    double *numbers;                    /* what a chain keeps in order to cost its moves */
    int64_t value_stride, number_count; /* of a chain, rounded up to whole cache lines */

    int64_t proposals;     /* for each chain */
    uint32_t level_chance; /* of making a move that costs nothing, out of 2^32 */
    double price;  /* unless negative, moves pay this for a unit of strain, and not the penalty */
    double *costs; /* if set, no move is made, and each one's cost or NAN is put here */
    int team;      /* the threads that share a chain: a power of two, or 0 on the CPU */
} qog_chain_job;

/* A permutation's seats, for telling whether they are a path. */
typedef struct qog_seating {
    qog_matrix matrix;
    int32_t seats;
    const int32_t *seat, *value; /* of each bit, or -1; in the device's memory */
} qog_seating;

enum { QOG_REACH_NEXT = 1, QOG_REACH_AROUND = 2, QOG_REACH_FAR = 4 };

typedef struct qog_chain_engine {
    qog_status (*allocate)(size_t bytes, void **memory);
    void (*release)(void *memory);
    qog_status (*copy)(void *to, const void *from, size_t bytes); /* either way */

    /* Sets `team`, and `count` to the chains that keep the device busy. `row` is the mean length of
     * a row of the matrix. */
    qog_status (*suggest)(qog_workspace *space, double row, qog_chain_job *job);
    qog_status (*run)(qog_workspace *space, const qog_chain_job *job);

    /* Chain k takes the values and numbers of parents[k], which keeps its own. */
    qog_status (*inherit)(qog_workspace *space, const qog_chain_job *job, const int32_t *parents);

    /* The QOG_REACH flags of all couplings between different seats with different values. */
    qog_status (*find_reach)(qog_workspace *space, const qog_seating *seating, int *reach);
} qog_chain_engine;

extern const qog_chain_engine qog_cpu_chain_engine;
extern const qog_chain_engine qog_cuda_chain_engine;

#ifdef __cplusplus
}
#endif

#endif
