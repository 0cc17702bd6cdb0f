/* A program of a row and a column, taken apart so that the least is left to do in each cell. */
#ifndef QOG_KERNELS_CPU_STAGES_H
#define QOG_KERNELS_CPU_STAGES_H

#include "program.h"

/* A step that joins a row's value and a column's, which are given by their places in their lists.
 */
typedef struct qog_meeting {
    int step, row_value, column_value;
} qog_meeting;

/* The four programs keep the whole one's numbers for their steps. */
typedef struct qog_stages {
    qog_program rows, columns; /* each has one input, and computes the values that are `kept` */
    qog_program exact; /* its inputs are the row's values, the column's, and then the lookups */
    qog_program usual; /* the same, but right only in the cells where nothing matches */

    bool *kept;                      /* for each step */
    int *row_values, *column_values; /* steps */
    int row_count, column_count;

    /* A lookup reads a table at the sum of the two values. A match tests whether they are equal,
     * which few cells of a row pass: that two bits of a tour are the same city, say. */
    qog_meeting *lookups, *matches;
    int lookup_count, match_count;
} qog_stages;

/* Returns NULL when memory runs out. */
const qog_stages *qog_stages_make(qog_arena *arena, const qog_program *program);

#endif
