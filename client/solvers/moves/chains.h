/* A set of chains on a device, as the host holds it. */
#ifndef QOG_SOLVERS_CHAINS_H
#define QOG_SOLVERS_CHAINS_H

#include "moveset.h"

enum { QOG_CHAINS_ARRAYS = 12 };

typedef struct qog_chains {
    const qog_moveset *set;
    qog_workspace *space;
    const qog_chain_engine *engine;
    qog_chain_job job; /* set its `level_chance` */
    qog_chain *chains; /* each run takes them from here and brings them back; set temperatures */
    int32_t *values;   /* room for those of every chain, job.value_stride apart */

    void *arrays[QOG_CHAINS_ARRAYS]; /* on the device */
    int array_count;
} qog_chains;

/* With a `count` of 0 there are enough to keep the device busy, and at least `least`. Close them
 * even if this fails. */
qog_status qog_chains_open(const qog_moveset *set, qog_workspace *space, int64_t count,
                           int64_t least, qog_chains *chains);
void qog_chains_close(qog_chains *chains);

/* Every chain becomes `state`, or if that is NULL, a random state of its own. Each gets a new
 * seed, and has no energy until it has run. */
qog_status qog_chains_restart(qog_chains *chains, uint64_t seed, const uint8_t *state);

/* Chain k takes the state of chain parents[k], and a parent keeps its own. They have all run. */
qog_status qog_chains_inherit(qog_chains *chains, const int32_t *parents);

void qog_chains_set_temperature(qog_chains *chains, double temperature);

qog_status qog_chains_run(qog_chains *chains, int64_t proposals);

/* Picks the size of team that runs them fastest at their temperature. It leaves them in any state.
 */
qog_status qog_chains_tune(qog_chains *chains);

/* The costs of each chain's next proposals, which are not made. Some are NAN, being no move. */
qog_status qog_chains_sample(qog_chains *chains, int64_t proposals, double *costs);

/* The energy of the best state that the chain has been in. */
static inline double qog_chain_lowest(const qog_chain *chain) {
    return chain->best_energy < chain->energy ? chain->best_energy : chain->energy;
}

/* Puts the values of that state, or of the present one, at the start of `values`. */
qog_status qog_chains_fetch(qog_chains *chains, int32_t chain, bool best);

/* Likewise its bits, with those of slack clear. */
qog_status qog_chains_read(qog_chains *chains, int32_t chain, bool best, uint8_t *state);

#endif
