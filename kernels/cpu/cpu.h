/* The parts of the CPU back end. Most are rows of qog_backend_ops. */
#ifndef QOG_KERNELS_CPU_CPU_H
#define QOG_KERNELS_CPU_CPU_H

#include "engine.h"

/* What a scope has written since its last `finish`. */
typedef struct qog_cpu_lane {
    qog_faults faults;
    double started;
} qog_cpu_lane;

qog_cpu_lane *qog_cpu_lane_of(qog_scope *s);

/* How many threads that much work should have. */
int qog_cpu_threads(const qog_scope *s, double operations);

/* Takes the pages of a range that is about to be written, in one call instead of a fault each. */
void qog_cpu_populate(void *address, int64_t bytes);

/* backend.c */
qog_status qog_cpu_create(qog_memory *memory);
qog_status qog_cpu_zero(qog_memory *memory);
qog_status qog_cpu_write(qog_memory *memory, const void *host, int64_t bytes);
qog_status qog_cpu_publish(qog_memory *memory);
void qog_cpu_free(qog_memory *memory);
void qog_cpu_enter(qog_scope *s);
void *qog_cpu_borrow(qog_scope *s, int64_t bytes);
void qog_cpu_give_back(qog_buffer *buffer);
void qog_cpu_copy(qog_scope *s, void *to, const void *from, int64_t bytes);
void qog_cpu_survey(qog_scope *s, qog_column *column);
void qog_cpu_claim(qog_scope *s, qog_memory *memory);
void qog_cpu_set(qog_scope *s, void *address, int byte, int64_t width, int64_t pitch, int64_t rows);
qog_faults qog_cpu_finish(qog_scope *s);

/* fill.c */
void qog_cpu_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                  void *const *outputs);

/* cells.c */
void qog_cpu_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                   const qog_target *target);
/* Copies the region's cells into the view, from a rectangle whose rows are `pitch` bytes apart. */
void qog_cpu_paste(qog_scope *s, const qog_region *region, const qog_target *target,
                   const char *from, int64_t pitch);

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

/* The rows that any back end has if its memory is the host's. */
#define QOG_HOST_MEMORY_OPS                                                                       \
    .host_memory = true, .create = qog_cpu_create, .zero = qog_cpu_zero, .write = qog_cpu_write,  \
    .claim = qog_cpu_claim, .publish = qog_cpu_publish, .free = qog_cpu_free,                     \
    .enter = qog_cpu_enter, .borrow = qog_cpu_borrow, .give_back = qog_cpu_give_back,             \
    .copy = qog_cpu_copy, .survey = qog_cpu_survey, .set = qog_cpu_set, .finish = qog_cpu_finish, \
    .keep = qog_cpu_keep, .sort = qog_cpu_sort, .merge = qog_cpu_merge,                           \
    .transpose = qog_cpu_transpose, .place = qog_cpu_place, .weave = qog_cpu_weave,               \
    .tiles = qog_cpu_tiles

#endif
