/* Streams a packed view as delimited text, for the `whole` and `compact` formats. */
#include "triangle.h"

#include "matrix.h"

qog_status qog_triangle_write(const qog_writing *writing, bool square) {
    qog_output *output = writing->output;
    qog_matrix *matrix = writing->matrix;
    char separator = (char)(qog_path_has_extension(output->name, "txt")   ? ' '
                            : qog_path_has_extension(output->name, "tsv") ? '\t'
                                                                          : ',');
    for (int64_t i = 0, n = matrix->n, next = 0; i < n && output->status == QOG_OK; i++) {
        qog_matrix_progress(matrix, i);
        for (int64_t j = square ? 0 : i; j < n; j++) {
            if (j < i)
                qog_output_char(output, '0');
            else
                qog_output_decimal(output, qog_matrix_value(matrix, next++));
            qog_output_char(output, (char)(j == n - 1 && (square || i == j) ? '\n' : separator));
        }
    }
    return output->status;
}
