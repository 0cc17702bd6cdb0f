/* Streams a packed view as delimited text, for the `whole` and `compact` formats. */
#include "triangle.h"

#include "fail.h"

#include <stdlib.h>

enum { BLOCK_CELLS = 1 << 16 };

typedef struct cursor {
    const qog_writing *writing;
    qog_dtype dtype;
    int64_t total, next;
    void *block;
} cursor;

static qog_status write_next_cell(cursor *cells) {
    qog_output *output = cells->writing->output;
    int64_t place = cells->next % BLOCK_CELLS;
    if (place == 0) {
        int64_t left = cells->total - cells->next;
        size_t size = qog_dtype_size(cells->dtype);
        QOG_TRY(qog_output_progress(output, (double)cells->next / (double)cells->total));
        QOG_TRY(qog_view_read(cells->writing->view, cells->next * (int64_t)size,
                              (size_t)(left < BLOCK_CELLS ? left : BLOCK_CELLS) * size,
                              cells->block));
    }
    cells->next++;
    if (cells->dtype == QOG_I64)
        qog_output_whole(output, ((const int64_t *)cells->block)[place]);
    else
        qog_output_real(output, qog_dtype_read(cells->dtype, cells->block, place));
    return QOG_OK;
}

static qog_status write_rows(cursor *cells, int64_t n, bool square) {
    qog_output *output = cells->writing->output;
    char separator = (char)(qog_path_has_extension(output->name, "txt")   ? ' '
                            : qog_path_has_extension(output->name, "tsv") ? '\t'
                                                                          : ',');
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = square ? 0 : i; j < n; j++) {
            if (j < i)
                qog_output_char(output, '0');
            else
                QOG_TRY(write_next_cell(cells));
            qog_output_char(output, (char)(j == n - 1 && (square || i == j) ? '\n' : separator));
        }
    }
    return output->status;
}

qog_status qog_triangle_write(const qog_writing *writing, bool square) {
    const qog_geometry *geometry = qog_view_describe(writing->view)->geometry;
    cursor cells = {.writing = writing, .dtype = geometry->dtype, .total = geometry->shape[0]};
    cells.block = malloc(BLOCK_CELLS * sizeof(double));
    qog_status status = cells.block ? write_rows(&cells, geometry->bits, square) : QOG_NO_MEMORY();
    free(cells.block);
    return status;
}
