/* What the parts of the CPU engine share. */
#ifndef QOG_SOLVERS_CPU_ENGINE_H
#define QOG_SOLVERS_CPU_ENGINE_H

#include "engine.h"

/* Compiles a function for several instruction sets. The loader picks the best that runs. A
 * sanitized build has the plain one alone, which is how the tests reach it on a modern CPU. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define QOG_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define QOG_VECTORISED
#endif

/* Calls task(context, k) for each k below `count`, on up to `threads` threads. */
void qog_cpu_share(int threads, int64_t count, void (*task)(void *context, int64_t k),
                   void *context);

qog_status qog_cpu_sum_rows(qog_workspace *space, qog_row_sums *rows);
qog_status qog_cpu_add_rows(qog_workspace *space, const int8_t *change, double *field);

/* How many threads `visits` to bits are worth. */
int qog_cpu_threads(const qog_workspace *space, double visits);

/* Zeroed memory for `count` replicas, on a cache line. */
qog_status qog_cpu_allocate_replicas(int64_t count, double bytes, void **memory);

/* Makes the sweeps of `units` replicas or packs, which form rings. A visit to one takes as long as
 * `weight` visits to a replica. */
void qog_cpu_sweep_rings(const qog_replicas *replicas, int64_t units, double weight,
                         void (*sweep_one)(const qog_replicas *replicas, qog_sweep sweep,
                                           int64_t unit),
                         const qog_sweep *sweeps, int count);

/* For a csr matrix that qog_colouring_suits. */
extern const qog_sweeper qog_cpu_colour_sweeper;

/* For any matrix: each replica adds a row to its fields at each flip. */
extern const qog_sweeper qog_cpu_row_sweeper;

qog_status qog_cpu_minimize_cubes(qog_workspace *space, const qog_cubes *cubes, int64_t first,
                                  int64_t count, void *minima);

#endif
