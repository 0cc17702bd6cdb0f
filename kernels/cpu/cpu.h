/* The parts of the CPU back end. Each function is a row of qog_backend_ops. */
#ifndef QOG_KERNELS_CPU_CPU_H
#define QOG_KERNELS_CPU_CPU_H

#include "engine.h"

/* What a scope has written since its last `finish`. */
typedef struct qog_cpu_lane {
    qog_faults faults;
    double started;
} qog_cpu_lane;

qog_cpu_lane *qog_cpu_lane_of(qog_scope *s);

/* Takes the pages of a range that is about to be written, in one call instead of a fault each. */
void qog_cpu_populate(void *address, int64_t bytes);

/* programs.c */
void qog_cpu_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                  void *const *outputs);
void qog_cpu_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                   const qog_target *target);

/* entries.c */
int64_t qog_cpu_keep(qog_scope *s, qog_pairs to, qog_pairs from);
void qog_cpu_sort(qog_scope *s, qog_entries *entries, int first_bit, int end_bit);
int64_t qog_cpu_merge(qog_scope *s, qog_entries *entries);
void qog_cpu_transpose(qog_scope *s, qog_pairs to, qog_pairs from, int shift);
void qog_cpu_place(qog_scope *s, qog_pairs pairs, bool real, const qog_target *target);
void qog_cpu_weave(qog_scope *s, qog_pairs upper, qog_pairs lower, bool real,
                   const qog_sparse_target *target);

/* tiles.c */
void qog_cpu_tiles(qog_scope *s, const qog_memory *memory, const qog_geometry *geometry,
                   const qog_tiles *tiles);

#endif
