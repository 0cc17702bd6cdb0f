/* Checks a matrix against its problem's own rule, so that only right answers get timed. */
#include "problem.h"

#include "fail.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 24 };

/* One row as stored, as read into doubles, and as it should be. */
typedef struct rows {
    void *stored;
    int32_t *columns;
    double *got, *want;
} rows;

static qog_status copy_out(const readable *matrix, int64_t at, int64_t count, size_t size,
                           int64_t first, void *host) {
    at += first * (int64_t)size;
    return matrix->read ? matrix->read(at, (size_t)count * size, host)
                        : qog_view_read(matrix->view, at, (size_t)count * size, host);
}

static qog_status read_csr_row(const readable *matrix, int64_t i, const rows *row) {
    const qog_geometry *g = matrix->geometry;
    int64_t span[2];
    QOG_TRY(copy_out(matrix, g->row_start_at, 2, sizeof *span, i, span));
    int64_t count = span[1] - span[0];
    if (count < 0 || count > g->bits)
        return QOG_FAIL(QOG_FAILED, "row %" PRId64 " has %" PRId64 " entries", i, count);
    QOG_TRY(copy_out(matrix, g->column_at, count, sizeof *row->columns, span[0], row->columns));
    QOG_TRY(copy_out(matrix, 0, count, qog_dtype_size(g->dtype), span[0], row->stored));
    for (int64_t entry = 0; entry < count; entry++) {
        int64_t j = row->columns[entry];
        if (j < 0 || j >= g->bits || (entry > 0 && j <= row->columns[entry - 1]))
            return QOG_FAIL(QOG_FAILED, "row %" PRId64 " has its columns out of order", i);
        row->got[j] = qog_dtype_read(g->dtype, row->stored, entry);
    }
    return QOG_OK;
}

static qog_status read_row(const readable *matrix, int64_t i, const rows *row) {
    const qog_geometry *g = matrix->geometry;
    int64_t n = g->bits, from = g->layout == QOG_PACKED ? i : 0;
    memset(row->got, 0, (size_t)n * sizeof *row->got);
    if (g->layout == QOG_CSR) {
        QOG_TRY(read_csr_row(matrix, i, row));
    } else {
        int64_t first = g->layout == QOG_PACKED ? i + n * i - i * (i + 1) / 2 : i * g->strides[0];
        QOG_TRY(copy_out(matrix, 0, n - from, qog_dtype_size(g->dtype), first, row->stored));
        for (int64_t j = from; j < n; j++)
            row->got[j] = qog_dtype_read(g->dtype, row->stored, j - from);
    }
    double linear = 0;
    if (g->h_at >= 0)
        QOG_TRY(copy_out(matrix, g->h_at, 1, sizeof linear, i, &linear));
    row->got[i] += linear;
    return QOG_OK;
}

static qog_status verify_row(const problem *made, const readable *matrix, int64_t i,
                             const rows *row) {
    const qog_geometry *g = matrix->geometry;
    QOG_TRY(read_row(matrix, i, row));
    made->fill_row(made, i, row->want);
    if (g->h_at < 0)
        memset(row->want, 0, (size_t)i * sizeof *row->want);
    double error = !matrix->round        ? 0
                   : g->dtype == QOG_F16 ? 0x1p-11
                   : g->dtype == QOG_F32 ? 0x1p-24
                                         : 0;
    for (int64_t j = 0; j < g->bits; j++)
        if (!(fabs(row->got[j] - row->want[j]) <= error * fabs(row->want[j])))
            return QOG_FAIL(QOG_FAILED, "cell (%" PRId64 ", %" PRId64 ") is %.17g, not %.17g", i, j,
                            row->got[j], row->want[j]);
    return QOG_OK;
}

qog_status verify_rows(const problem *made, const readable *matrix) {
    int64_t n = matrix->geometry->bits;
    size_t room = (size_t)n + 1;
    rows row = {malloc(room * sizeof(double)), malloc(room * sizeof(int32_t)),
                malloc(room * sizeof(double)), malloc(room * sizeof(double))};
    qog_status status = row.stored && row.columns && row.got && row.want ? QOG_OK : QOG_NO_MEMORY();
    for (int64_t sample = 0; status == QOG_OK && sample < ROWS; sample++)
        status = verify_row(made, matrix, (n - 1) * sample / (ROWS - 1), &row);
    free(row.stored);
    free(row.columns);
    free(row.got);
    free(row.want);
    if (status == QOG_FAILED)
        qog_error_set("%s; the result is wrong, so it was not timed", qog_error_message());
    return status;
}

qog_status verify_view(problem *made, qog_model *model, const qog_view *view, bool round) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, true, &summary));
    const qog_model_info *info = summary->info;
    made->bits = info->bits;
    for (size_t rule = 0; rule < info->constraint_count && rule < QOG_COUNT(made->weights); rule++)
        made->weights[rule ^ made->reversed] = info->constraints[rule]->weight.value;
    qog_free(summary);
    int64_t declared = made->rows * made->columns;
    if (made->bits < declared - 1 || (made->bits > declared && !made->needs_structure))
        return QOG_FAIL(QOG_FAILED, "%" PRId64 " variables took %" PRId64 " bits; it was not timed",
                        declared, made->bits);
    if (made->needs_structure && !made->structure)
        QOG_TRY(qog_model_structure(model, &made->structure));
    return verify_rows(
        made,
        &(readable){.geometry = qog_view_describe(view)->geometry, .round = round, .view = view});
}
