/* The annealers' samples of five spins, against the exact thermal state. */
#ifndef QOG_BENCH_SAMPLING_H
#define QOG_BENCH_SAMPLING_H

#include <qog/solve.h>

/* With 31 degrees of freedom, chance passes this once in a hundred thousand times. */
#define SAMPLING_CHI_SQUARE_LIMIT 77

typedef struct sampling_fit {
    int64_t samples;
    double chi_square;
    double classical_chi_square; /* against the same model with no transverse field */
    double energy, exact_energy; /* the mean of the classical part */
} sampling_fit;

/* Samples a view in that layout. `options` hold a temperature, and for sqa a transverse field. The
 * model's energies spread by about 5. */
qog_status sampling_measure(qog_server *server, qog_layout layout, qog_solve_options options,
                            sampling_fit *fit);

#endif
