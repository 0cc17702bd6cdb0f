/* One thread's state for interpreting a program, a span of lanes at a time. */
#ifndef QOG_KERNELS_CPU_FRAME_H
#define QOG_KERNELS_CPU_FRAME_H

#include "lanes.h"

typedef struct qog_frame qog_frame;

/* Steps that use the first input run at each qog_frame_run. With `hoists`, the others run at
 * qog_frame_prepare instead. Returns NULL when memory runs out. */
qog_frame *qog_frame_create(qog_arena *arena, const qog_program *program, int span, bool hoists,
                            const atomic_bool *cancelled);

/* Gives an input one value in every lane, or first, first + 1 and so on. */
void qog_frame_set(qog_frame *frame, int input, int64_t value);
void qog_frame_count(qog_frame *frame, int input, int64_t first, int count);

/* False once *cancelled, which may be NULL, is set. Then there is no output to read. */
bool qog_frame_prepare(qog_frame *frame, int count);
bool qog_frame_run(qog_frame *frame, int count);

/* An output's value in each of `count` lanes. */
const qog_value *qog_frame_output(qog_frame *frame, int output, int count);

#endif
