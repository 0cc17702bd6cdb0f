/* Population annealing's step: as the temperature falls, replicas of low energy take the places of
 * others, in proportion to their Boltzmann weights. */
#ifndef QOG_SOLVERS_RESAMPLE_H
#define QOG_SOLVERS_RESAMPLE_H

#include <stdint.h>

/* Gives each replica its source, as a sweeper's `copy` takes them. `cooling` is the rise in 1 / T,
 * and `uniform` a random number below 1. `energies` are overwritten. */
void qog_resample(int64_t count, double *energies, double cooling, double uniform,
                  int32_t *sources);

#endif
