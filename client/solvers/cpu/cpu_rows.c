/* Sums along the matrix's rows, and sums of its rows, on the CPU. */
#include "cell.h"
#include "cpu_engine.h"

#include <math.h>

enum { TASK_ROWS = 256 };

typedef struct summing {
    const qog_matrix *matrix;
    qog_row_sums *rows;
} summing;

QOG_INLINE void sum_row(qog_dtype dtype, const qog_matrix *matrix, int64_t row,
                        qog_row_sums *sums) {
    const void *values = matrix->values;
    int64_t first = matrix->row_start ? matrix->row_start[row] : row * matrix->stride;
    int64_t end = matrix->row_start ? matrix->row_start[row + 1] : first + matrix->bits;
    bool integers = dtype != QOG_F16 && dtype != QOG_F32 && dtype != QOG_F64;
    double h = matrix->h[row];
    double sum = 0, size = 0, largest = 0, squares = 0, fractions = fabs(h - rint(h));
#pragma omp simd reduction(+ : sum, size, squares, fractions) reduction(max : largest)
    for (int64_t k = first; k < end; k++) {
        double cell = QOG_CELL(double, dtype, values, k);
        sum += cell;
        size += fabs(cell);
        squares += cell * cell;
        largest = largest > fabs(cell) ? largest : fabs(cell);
        fractions += integers ? 0 : fabs(cell - rint(cell));
    }
    *sums = (qog_row_sums){h, sum, size, largest > 0 ? largest : 0, squares, fractions == 0};
}

QOG_VECTORISED static void sum_some_rows(void *context, int64_t task) {
    const summing *work = context;
    const qog_matrix *matrix = work->matrix;
    for (int64_t row = task * TASK_ROWS; row < (task + 1) * TASK_ROWS && row < matrix->bits; row++)
        QOG_WITH_DTYPE(matrix->dtype, sum_row, matrix, row, &work->rows[row]);
}

qog_status qog_cpu_sum_rows(qog_workspace *space, qog_row_sums *rows) {
    summing work = {&space->matrix, rows};
    qog_cpu_share(space->threads, (space->matrix.bits + TASK_ROWS - 1) / TASK_ROWS, sum_some_rows,
                  &work);
    return QOG_OK;
}

QOG_INLINE void add_row(qog_dtype dtype, const qog_matrix *matrix, int64_t row, double sign,
                        double *field) {
    const void *values = matrix->values;
    if (matrix->row_start) {
        for (int64_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++)
            field[matrix->column[k]] += sign * QOG_CELL(double, dtype, values, k);
        return;
    }
    int64_t first = row * matrix->stride, bits = matrix->bits;
#pragma omp simd
    for (int64_t bit = 0; bit < bits; bit++)
        field[bit] += sign * QOG_CELL(double, dtype, values, first + bit);
}

QOG_VECTORISED static void add_rows(const qog_matrix *matrix, const int8_t *change, double *field) {
    for (int64_t row = 0; row < matrix->bits; row++) {
        if (change[row])
            QOG_WITH_DTYPE(matrix->dtype, add_row, matrix, row, change[row], field);
    }
}

qog_status qog_cpu_add_rows(qog_workspace *space, const int8_t *change, double *field) {
    add_rows(&space->matrix, change, field);
    return QOG_OK;
}
