/* Tabu chains: each makes the cheapest flip that it has not made lately, even if that is uphill.
 *
 * Given the same arguments, the CPU and CUDA make the same moves. tabu_rules.h says which. */
#ifndef QOG_SOLVERS_TABU_H
#define QOG_SOLVERS_TABU_H

#include "engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Its user fills in all but `own`, then calls `create`. Each chain remembers its best state. */
typedef struct qog_tabu {
    qog_workspace *space;
    qog_field_type type;
    int64_t count; /* 0 for `create` to set what keeps the device busy */
    void *own;
} qog_tabu;

typedef enum qog_tabu_start {
    QOG_TABU_AFRESH, /* from random states, with no best yet */
    QOG_TABU_GIVEN,  /* from near `state`, with no best yet */
    QOG_TABU_OWN     /* from near each chain's best, which it keeps */
} qog_tabu_start;

/* A round's key decides each chain's start, tenures and ties. */
typedef struct qog_tabu_round {
    qog_tabu_start start;
    const uint8_t *state;
    uint32_t key;
    uint32_t chance; /* of a random bit being set, out of 2^32 */
} qog_tabu_round;

enum { QOG_TABU_MOST_STEPS = 1 << 29 }; /* in a round */

typedef struct qog_tabu_ops {
    qog_status (*create)(qog_tabu *tabu);
    void (*destroy)(qog_tabu *tabu); /* also after `create` has failed */
    qog_status (*begin)(qog_tabu *tabu, const qog_tabu_round *round);
    qog_status (*step)(qog_tabu *tabu, int count);

    /* Every chain's best energy, and one chain's best state. */
    qog_status (*read_energies)(qog_tabu *tabu, double *energies);
    qog_status (*read_state)(qog_tabu *tabu, int64_t chain, uint8_t *state);
} qog_tabu_ops;

extern const qog_tabu_ops qog_cpu_tabu, qog_cuda_tabu;

#ifdef __cplusplus
}
#endif

#endif
