/* One thread's state for interpreting a program, a span of lanes at a time. */
#ifndef QOG_KERNELS_CPU_FRAME_H
#define QOG_KERNELS_CPU_FRAME_H

#include "lanes.h"

typedef struct qog_frame qog_frame;

/* `kept` may be NULL, or marks the steps besides the outputs that are read after a run. Returns
 * NULL when memory runs out. */
qog_frame *qog_frame_create(qog_arena *arena, const qog_program *program, int span,
                            const bool *kept, const atomic_bool *cancelled);

/* False for an input whose step has been made a constant. It must not be given a room. */
bool qog_frame_needs(const qog_frame *frame, int input);

/* Gives an input values that stay where they are; or first, first + 1 and so on; or whatever the
 * caller then puts in the room. */
void qog_frame_give(qog_frame *frame, int input, qog_lanes lanes);
void qog_frame_count(qog_frame *frame, int input, int64_t first, int count);
qog_value *qog_frame_room(qog_frame *frame, int input);

/* Names memory that will be written after the next run, which fetches it between its steps. */
void qog_frame_foretell(qog_frame *frame, const void *address, size_t bytes);

/* False once *cancelled, which may be NULL, is set. Then there is no output to read. */
bool qog_frame_run(qog_frame *frame, int count);

/* A step's value in one lane. */
qog_value qog_frame_read(const qog_frame *frame, int step, int lane);

/* A step's or an output's value in each of `count` lanes, until the next call. */
const qog_value *qog_frame_spread(qog_frame *frame, int step, int count);
const qog_value *qog_frame_output(qog_frame *frame, int output, int count);

#endif
