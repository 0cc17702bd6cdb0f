/* What a program takes from the column alone, for a strip of neighbouring columns. A thread
 * computes it once, and then reads it in every row. */
#ifndef QOG_KERNELS_CPU_STRIP_H
#define QOG_KERNELS_CPU_STRIP_H

#include "frame.h"
#include "stages.h"

typedef struct qog_strip qog_strip;

/* The most columns that a strip should have, if it is to stay in a core's own cache. */
int qog_strip_width(const qog_stages *stages);

/* Returns NULL when memory runs out. */
qog_strip *qog_strip_create(qog_arena *arena, const qog_stages *stages, int width,
                            const atomic_bool *cancelled);

/* Moves it to `count` columns from `left` on. The calls below count columns from there. False once
 * *cancelled is set. */
bool qog_strip_move(qog_strip *strip, int64_t left, int count);

/* Gives a frame of `exact` or `usual` its other inputs, in a row with these values: for the columns
 * from `first` on, or for a list of them. */
void qog_strip_give(qog_strip *strip, qog_frame *frame, const qog_value *row_values, int first,
                    int count);
void qog_strip_give_listed(const qog_strip *strip, qog_frame *frame, const qog_value *row_values,
                           const int16_t *columns, int count);

/* Lists every column in first..end-1 that matches a row with these values. It may list others, and
 * some twice. Returns how many, or -1 if they are too many to be worth computing apart. */
int qog_strip_match(const qog_strip *strip, const qog_value *row_values, int first, int end,
                    const int16_t **columns);

#endif
