/* One operation over a span of values, in vectorised loops. */
#ifndef QOG_KERNELS_CPU_LANES_H
#define QOG_KERNELS_CPU_LANES_H

#include "program.h"

/* Compiles a function for several processors, and picks one when the program starts. That happens
 * before ThreadSanitizer is ready, so it does without. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define QOG_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define QOG_VECTORISED
#endif

/* Long enough to hide the interpreter, and short enough that a few fit in the first cache. */
enum { QOG_SPAN = 512 };

typedef struct qog_lanes {
    const qog_value *values;
    bool uniform; /* values[0] stands for every lane */
} qog_lanes;

/* Room that is aligned for vectors, or NULL when memory runs out. */
qog_value *qog_lanes_allocate(qog_arena *arena, int count);

/* For each k: element first + k or base + places[k] of a column, or places[k] of an array. */
void qog_lanes_load_run(const qog_column *column, int64_t first, int count,
                        qog_value *restrict out);
void qog_lanes_load(const qog_column *column, int64_t base, const qog_value *places, int count,
                    qog_value *restrict out);
void qog_lanes_pick(const qog_value *values, const int16_t *places, int count,
                    qog_value *restrict out);

/* Any step but an input, a known value or a loop. If all of `args` are uniform, `count` is 1. */
void qog_lanes_apply(const qog_step *step, const qog_lanes *const *args, int count,
                     qog_value *restrict out);

/* The operation on single values. */
qog_value qog_lanes_fold(qog_op op, bool on_reals, const qog_value *operands);

#endif
