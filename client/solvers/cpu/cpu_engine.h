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

qog_status qog_cpu_suggest(qog_workspace *space, qog_field_type type, int64_t *count);
qog_status qog_cpu_create(qog_replicas *replicas);
void qog_cpu_destroy(qog_replicas *replicas);
qog_status qog_cpu_restart(qog_replicas *replicas, const qog_restart *restart);
qog_status qog_cpu_sweep(qog_replicas *replicas, const qog_sweep *sweeps, int count);
qog_status qog_cpu_read_energies(qog_replicas *replicas, bool best, double *energies);
qog_status qog_cpu_read_state(qog_replicas *replicas, bool best, int64_t replica, uint8_t *state);

qog_status qog_cpu_minimize_cubes(qog_workspace *space, const qog_cubes *cubes, int64_t first,
                                  int64_t count, void *minima);

#endif
