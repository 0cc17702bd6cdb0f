/* How a GPU kernel covers a region of cells: the shape of a block, and what most blocks can skip.
 */
#ifndef QOG_KERNELS_TILING_H
#define QOG_KERNELS_TILING_H

#include "program.h"

/* What a step of a program of a row and a column depends on: its `uses`. */
enum { QOG_ROW = 1, QOG_COLUMN = 2, QOG_CELL = QOG_ROW | QOG_COLUMN };

/* See templates/cells.h. */
typedef struct qog_tiling {
    int threads, rows;
    int vector;    /* cells in one store */
    int stores;    /* by each thread in each row */
    int alignment; /* of a block's first cell in a row, in cells */
} qog_tiling;

/* A comparison of a row's value with a column's that comes out alike in nearly every cell, such as
 * whether two bits of a tour are at the same stop. A thread settles it once for all its columns,
 * from their least and greatest values. So a wrong guess costs time, and changes no cell. */
typedef struct qog_guess {
    int step, row, column; /* the comparison and its operands */
    bool outcome;
    bool if_less, if_greater; /* whether a row's value on that side of a column's gives it */
} qog_guess;

typedef QOG_GROWING(qog_guess) qog_guesses;

qog_guesses qog_guesses_make(qog_scope *s, const qog_program *program, const qog_region *region);

/* `size` is a stored cell's, in bytes. The words are the registers that the two parts take. */
qog_tiling qog_tiling_choose(qog_scope *s, const qog_program *program, const qog_guesses *guesses,
                             int size, int row_words, int column_words);

#endif
