/* Writing a table's formula as a view, with the kernel that writes matrices. */
#include "writer.h"

#include <inttypes.h>

/* A table is written as rows of its last axis, or of WIDTH elements if that axis does not suit. */
enum { WIDTH = 4096, NARROWEST = 256, WIDEST = 1 << 30 };

typedef struct table {
    qog_writer writer;
    int64_t size, width;
    qog_expr row, column, value;
} table;

static void write_rows(table *t) {
    int64_t rows = t->size / t->width;
    qog_region whole = {0, rows, 0, t->width, -QOG_UNBOUNDED, QOG_UNBOUNDED};
    qog_region rest = {rows, rows + 1, 0, t->size % t->width, -QOG_UNBOUNDED, QOG_UNBOUNDED};
    t->writer.target.stride = t->width;
    t->writer.target.shift = qog_bits_for(t->width);
    qog_writer_cells(&t->writer, t->row, t->column, t->value, whole, true);
    qog_writer_cells(&t->writer, t->row, t->column, t->value, rest, true);
    qog_writer_sweep(&t->writer);
    qog_writer_wait(&t->writer);
}

/* A shard's subscripts have the whole table's bounds, which decide whether a step is in f64. */
static void arrange(qog_scope *s, table *t, qog_exprs subscripts, qog_expr value) {
    const qog_geometry *g = &t->writer.build->geometry;
    int64_t shape[QOG_MAX_RANK];
    memcpy(shape, g->shape, sizeof shape);
    if (g->is_shard)
        shape[0] = qog_index_size(subscripts.items[0]);
    int64_t last = g->rank ? g->shape[g->rank - 1] : 1;
    bool natural = last >= NARROWEST && last <= WIDEST && !(g->is_shard && g->rank == 1);
    t->width = natural ? last : WIDTH;
    int64_t rows = (t->size + t->width - 1) / t->width;
    if (rows > WIDEST)
        QOG_RAISE(s, QOG_LIMIT, "the table has over 2^30 rows; use a smaller one");
    if (g->is_shard)
        rows = (int64_t)fmin(ceil(qog_exprs_volume(subscripts) / (double)t->width), WIDEST);
    t->row = qog_expr_index(s, 0, rows - 1);
    t->column = qog_expr_index(s, 0, t->width - 1);
    qog_expr at[QOG_MAX_RANK];
    qog_expr position = qog_add(s, qog_multiply(s, t->row, qog_whole(s, t->width)), t->column);
    qog_expr_unflatten(s, g->rank - natural, shape, natural ? t->row : position, at);
    if (natural)
        at[g->rank - 1] = t->column;
    if (g->rows.first) {
        qog_expr first = qog_expr_parameter(s, false, (qog_value){g->rows.first});
        at[0] = qog_remainder(s, qog_add(s, at[0], first), qog_whole(s, shape[0]));
    }
    t->value = qog_expr_rewrite(qog_substitution(s, subscripts, at), value);
}

_Noreturn static void refuse(qog_scope *s, table *t, const char *name) {
    int shift = t->writer.target.shift;
    int64_t row = (int64_t)(t->writer.faults.key >> shift);
    int64_t column = (int64_t)t->writer.faults.key - (row << shift);
    qog_expr x = qog_expr_substitute(s, t->value, t->row, qog_whole(s, row));
    x = qog_expr_substitute(s, x, t->column, qog_whole(s, column));
    qog_value value = *qog_task_compute(s, qog_expr_index(s, 0, 0), x);
    const qog_geometry *g = &t->writer.build->geometry;
    int64_t element = g->rows.first * g->strides[0] + row * t->width + column;
    const char *subject = qog_scope_print(s, "element %" PRId64 " of table '%s'", element, name);
    qog_writer_refuse(&t->writer, t->writer.build->geometry.dtype, subject,
                      x->real ? value.real : (double)value.whole);
}

void qog_build_table(qog_scope *s, qog_build *build, const char *name, qog_exprs subscripts,
                     qog_expr value) {
    table t = {.writer = qog_writer_start(s, build), .size = 1};
    for (int k = 0; k < build->geometry.rank; k++)
        t.size *= build->geometry.shape[k];
    if (t.size)
        arrange(s, &t, subscripts, value);
    if (t.size && build->geometry.dtype == QOG_AUTO)
        write_rows(&t);
    if (build->geometry.dtype == QOG_AUTO)
        build->geometry.dtype = qog_writer_narrowest(&t.writer);
    qog_writer_open(&t.writer, 0);
    qog_writer_clear_gaps(&t.writer);
    if (t.size)
        write_rows(&t);
    qog_writer_wait(&t.writer);
    if (t.writer.faults.types)
        refuse(s, &t, name);
    qog_scope_check(s, s->job->backend->ops->publish(&build->memory));
}
