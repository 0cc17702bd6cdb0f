/* What chains do together between runs: resampling as they cool, or exchanging temperatures. */
#ifndef QOG_SOLVERS_MIXING_H
#define QOG_SOLVERS_MIXING_H

#include "chains.h"

/* Population annealing: as the inverse temperature rises by `cooling`, each chain is copied in
 * proportion to exp(-cooling * energy). `parents` is room for a number for each chain. */
qog_status qog_chains_resample(qog_chains *chains, double cooling, uint32_t key, int32_t *parents);

/* Parallel tempering has ladders of about this many chains, from hot to cold. */
enum { QOG_LADDER_RUNGS = 16 };

/* Gives each chain its temperature. `rungs` gets the chains of each ladder in turn. */
void qog_chains_line_up(qog_chains *chains, double hot, double cold, int32_t *rungs);

/* Offers an exchange of temperatures to each two chains on neighbouring rungs. */
void qog_chains_exchange(qog_chains *chains, uint32_t key, int32_t *rungs);

#endif
