/* A program of a row and a column, taken apart so that the least is left to do in each cell. */
#ifndef QOG_KERNELS_CPU_STAGES_H
#define QOG_KERNELS_CPU_STAGES_H

#include "program.h"

/* A test of whether a row's value is a column's, which few cells of a row pass: that two bits of a
 * tour are the same city, say. The values are given by their places in their lists. */
typedef struct qog_match {
    int row_value, column_value;
} qog_match;

/* The four programs keep the whole one's numbers for their steps. */
typedef struct qog_stages {
    qog_program rows, columns; /* each has one input, and computes the values that are `kept` */
    qog_program exact;         /* its inputs are the row's values, and then the column's */
    qog_program usual;         /* the same, but right only in the cells where nothing matches */

    bool *kept;    /* for each step */
    bool *offsets; /* for each step, whether it is the column's part of a place in a table */
    int *row_values, *column_values; /* steps */
    int row_count, column_count;
    qog_match *matches;
    int match_count;
} qog_stages;

/* Returns NULL when memory runs out. */
const qog_stages *qog_stages_make(qog_arena *arena, const qog_program *program);

#endif
