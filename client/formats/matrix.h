/* Reads a view's cells through small windows, so that a writer's memory does not grow with it.
 *
 * A failure is kept in the output's status. After one, rows are empty and values are zero. */
#ifndef QOG_FORMATS_MATRIX_H
#define QOG_FORMATS_MATRIX_H

#include "format.h"

typedef struct qog_window {
    qog_dtype dtype;
    int64_t at, count;   /* the array's place in the view, and its length */
    int64_t first, held; /* the elements that are in `block` */
    int64_t block[1 << 15];
} qog_window;

typedef struct qog_matrix {
    const qog_view *view;
    qog_output *output;
    const qog_geometry *geometry;
    int64_t n;

    /* Private. */
    qog_window values, h, row_start, column;
    int64_t row_first, next, end, least_column;
} qog_matrix;

/* Free it with free. */
qog_status qog_matrix_create(const qog_view *view, qog_output *output, qog_matrix **matrix);

/* For any layout: the value at a position in the view, and its bytes. */
qog_decimal qog_matrix_value(qog_matrix *matrix, int64_t position);
const void *qog_matrix_bytes(qog_matrix *matrix, int64_t position);

/* The rest is for the layouts csr and symmetric. */

qog_decimal qog_matrix_diagonal(qog_matrix *matrix, int64_t i);

/* Moves to the couplings of bit i with the bits from `least_column` on. Returns false after a
 * failure, or past the last row. */
bool qog_matrix_row(qog_matrix *matrix, int64_t i, int64_t least_column);

/* Takes the row's next coupling that is not zero. */
bool qog_matrix_next(qog_matrix *matrix, int64_t *column, qog_decimal *value);

/* The number of bits that bit i is coupled to, and the number of coupled pairs. */
int64_t qog_matrix_degree(qog_matrix *matrix, int64_t i);
int64_t qog_matrix_couplings(qog_matrix *matrix);

/* Tells the listener that the writer has come to row i of the upper triangle. */
void qog_matrix_progress(qog_matrix *matrix, int64_t i);

typedef struct qog_line_style {
    int64_t base; /* the number of the first bit */
    bool plain;   /* no exponents */
} qog_line_style;

/* Write the lines `i j value`: one, and those of row i above the diagonal. */
void qog_matrix_write_cell(qog_matrix *matrix, qog_line_style style, int64_t i, int64_t j,
                           qog_decimal value);
void qog_matrix_write_row(qog_matrix *matrix, qog_line_style style, int64_t i);

void qog_output_decimal(qog_output *output, qog_decimal value);

#endif
