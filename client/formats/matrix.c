/* Reads a view's cells through small windows. */
#include "matrix.h"

#include "fail.h"
#include "number.h"

#include <stdlib.h>

static void aim(qog_window *window, qog_dtype dtype, int64_t at, int64_t count) {
    window->dtype = dtype;
    window->at = at;
    window->count = count;
}

qog_status qog_matrix_create(const qog_view *view, qog_output *output, qog_matrix **matrix) {
    qog_matrix *made = *matrix = calloc(1, sizeof *made);
    if (!made)
        return QOG_NO_MEMORY();
    const qog_geometry *geometry = made->geometry = qog_view_describe(view)->geometry;
    int64_t count = geometry->shape[0] * (geometry->rank == 2 ? geometry->strides[0] : 1);
    made->view = view;
    made->output = output;
    made->n = geometry->bits;
    aim(&made->values, geometry->dtype, 0, count);
    aim(&made->column, QOG_I32, geometry->column_at, count);
    aim(&made->h, QOG_F64, geometry->h_at, made->n);
    aim(&made->row_start, QOG_I64, geometry->row_start_at, made->n + 1);
    return QOG_OK;
}

/* Brings the element into the window, and returns its place there. */
static int64_t look(qog_matrix *matrix, qog_window *window, int64_t position) {
    if (position >= window->first && position < window->first + window->held)
        return position - window->first;
    qog_output *output = matrix->output;
    int64_t size = (int64_t)qog_dtype_size(window->dtype);
    int64_t room = (int64_t)sizeof window->block / size;
    window->first = position;
    window->held = window->count - position < room ? window->count - position : room;
    if (output->status == QOG_OK)
        output->status = qog_view_read(matrix->view, window->at + position * size,
                                       (size_t)(window->held * size), window->block);
    if (output->status != QOG_OK)
        memset(window->block, 0, sizeof window->block);
    return 0;
}

static qog_decimal read_element(qog_matrix *matrix, qog_window *window, int64_t position) {
    int64_t place = look(matrix, window, position);
    return window->dtype == QOG_I64
               ? qog_decimal_from_whole(window->block[place])
               : qog_decimal_from_double(qog_dtype_read(window->dtype, window->block, place));
}

qog_decimal qog_matrix_value(qog_matrix *matrix, int64_t position) {
    return read_element(matrix, &matrix->values, position);
}

const void *qog_matrix_bytes(qog_matrix *matrix, int64_t position) {
    size_t place = (size_t)look(matrix, &matrix->values, position);
    return (const char *)matrix->values.block + place * qog_dtype_size(matrix->values.dtype);
}

qog_decimal qog_matrix_diagonal(qog_matrix *matrix, int64_t i) {
    return read_element(matrix, &matrix->h, i);
}

static bool is_sparse(const qog_matrix *matrix) {
    return matrix->geometry->layout == QOG_CSR;
}

bool qog_matrix_row(qog_matrix *matrix, int64_t i, int64_t least_column) {
    matrix->next = matrix->end = 0;
    if (i >= matrix->n || matrix->output->status != QOG_OK)
        return false;
    matrix->least_column = least_column;
    if (is_sparse(matrix)) {
        matrix->next = read_element(matrix, &matrix->row_start, i).whole;
        matrix->end = read_element(matrix, &matrix->row_start, i + 1).whole;
    } else {
        matrix->row_first = i * matrix->geometry->strides[0];
        matrix->next = matrix->row_first + least_column;
        matrix->end = matrix->row_first + matrix->n;
    }
    return true;
}

bool qog_matrix_next(qog_matrix *matrix, int64_t *column, qog_decimal *value) {
    while (matrix->next < matrix->end) {
        int64_t position = matrix->next++;
        *column = is_sparse(matrix) ? read_element(matrix, &matrix->column, position).whole
                                    : position - matrix->row_first;
        if (*column < matrix->least_column)
            continue;
        *value = qog_matrix_value(matrix, position);
        if (value->real != 0)
            return true;
    }
    return false;
}

/* A csr view may hold a zero where a cell was rounded, so its length is not the count. */
static int64_t count_rest(qog_matrix *matrix) {
    int64_t count = 0;
    for (; matrix->next < matrix->end; matrix->next++)
        count += qog_matrix_value(matrix, matrix->next).real != 0;
    return count;
}

int64_t qog_matrix_degree(qog_matrix *matrix, int64_t i) {
    qog_matrix_row(matrix, i, 0);
    return count_rest(matrix);
}

int64_t qog_matrix_couplings(qog_matrix *matrix) {
    int64_t count = 0;
    for (int64_t i = 0; qog_matrix_row(matrix, i, 0); i++)
        count += count_rest(matrix);
    return count / 2;
}

void qog_matrix_progress(qog_matrix *matrix, int64_t i) {
    double left = 1 - (double)i / (double)matrix->n;
    if (i % (matrix->n / 1024 + 1) == 0)
        qog_output_progress(matrix->output, 1 - left * left);
}

void qog_output_decimal(qog_output *output, qog_decimal value) {
    if (value.is_whole)
        qog_output_whole(output, value.whole);
    else
        qog_output_real(output, value.real);
}

/* The same digits as the shortest decimal has, with zeros in the place of an exponent. */
static void write_plainly(qog_output *output, double value) {
    qog_number number = qog_number_from_real(value);
    const char *mark = strchr(number.text, 'e');
    if (!mark) {
        qog_output_text(output, number.text);
        return;
    }
    long exponent = strtol(mark + 1, NULL, 10);
    if (value < 0)
        qog_output_char(output, '-');
    for (long place = 0; place > exponent; place--)
        qog_output_text(output, place ? "0" : "0.");
    long written = 0;
    for (const char *at = number.text; at < mark; at++) {
        if (!qog_is_digit(*at))
            continue;
        if (exponent >= 0 && written == exponent + 1)
            qog_output_char(output, '.');
        qog_output_char(output, *at);
        written++;
    }
    for (; written <= exponent; written++)
        qog_output_char(output, '0');
}

void qog_matrix_write_cell(qog_matrix *matrix, qog_line_style style, int64_t i, int64_t j,
                           qog_decimal value) {
    qog_output *output = matrix->output;
    double size = value.real < 0 ? -value.real : value.real;
    qog_output_whole(output, i + style.base);
    qog_output_char(output, ' ');
    qog_output_whole(output, j + style.base);
    qog_output_char(output, ' ');
    if (style.plain && !value.is_whole && (size < 1e-3 || size > 1e14))
        write_plainly(output, value.real);
    else
        qog_output_decimal(output, value);
    qog_output_char(output, '\n');
}

void qog_matrix_write_row(qog_matrix *matrix, qog_line_style style, int64_t i) {
    int64_t j;
    qog_decimal value;
    qog_matrix_progress(matrix, i);
    for (qog_matrix_row(matrix, i, i + 1); qog_matrix_next(matrix, &j, &value);)
        qog_matrix_write_cell(matrix, style, i, j, value);
}
