/* Writing a plan as a matrix, in any layout and type. */
#include "writer.h"

typedef struct matrix {
    qog_scope *scope;
    const qog_plan *plan;
    qog_writer writer;
    int64_t bits;
    qog_entries entries;  /* the finished values of the cells that have listed entries */
    qog_entries diagonal; /* both are computed when first needed */
} matrix;

static qog_region region_of(const qog_pass *pass) {
    return (qog_region){(int64_t)pass->row->low,
                        (int64_t)pass->row->high + 1,
                        (int64_t)pass->column->low,
                        (int64_t)pass->column->high + 1,
                        1,
                        QOG_UNBOUNDED};
}

static qog_expr load_entries(matrix *m, const qog_buffer *buffer, qog_expr entry, bool real,
                             int64_t low, int64_t high) {
    qog_column *column = QOG_NEW(m->scope, qog_column, 1);
    *column = (qog_column){.dtype = real ? QOG_F64 : QOG_I64, .count = m->entries.count};
    *(buffer->engine->ops->host_memory ? &column->host : &column->device) = buffer->address;
    qog_column_bound(column, real ? -INFINITY : (long double)low,
                     real ? INFINITY : (long double)high, !real);
    return qog_expr_load(m->scope, column, entry);
}

static qog_expr gathered_at(matrix *m, qog_expr key) {
    qog_scope *s = m->scope;
    qog_expr unit = qog_whole(s, 1LL << m->writer.target.shift);
    qog_expr row = qog_quotient(s, key, unit);
    qog_expr column = qog_remainder(s, key, unit);
    qog_expr value = qog_whole(s, 0);
    for (size_t k = 0; k < m->plan->passes.count; k++) {
        const qog_pass *pass = &m->plan->passes.items[k];
        qog_region block = region_of(pass);
        qog_expr at[] = {qog_clamp(s, row, block.first_row, block.end_row - 1),
                         qog_clamp(s, column, block.first_column, block.end_column - 1)};
        qog_expr inside = qog_and(s, qog_equal(s, at[0], row), qog_equal(s, at[1], column));
        qog_rewriter *move =
            qog_substitution(s, (qog_exprs){2, (qog_expr[]){pass->row, pass->column}}, at);
        value = qog_select(s, inside, qog_expr_rewrite(move, pass->value), value);
    }
    return value;
}

/* Adds each listed cell's gathered value to its entry, so that the cell is narrowed only once. */
static void add_gathered(matrix *m) {
    qog_scope *s = m->scope;
    qog_entries *entries = &m->entries;
    qog_expr entry = qog_expr_index(s, 0, entries->count - 1);
    qog_expr key =
        load_entries(m, entries->keys, entry, false, 0, (m->bits << m->writer.target.shift) - 1);
    qog_expr listed =
        load_entries(m, entries->values, entry, entries->real, -QOG_SUM_LIMIT, QOG_SUM_LIMIT);
    qog_expr value = qog_add(s, gathered_at(m, key), listed);
    if (value == listed)
        return;
    qog_task task = qog_task_make(s, entry, (qog_exprs){1, &value});
    qog_buffer *sums =
        qog_buffer_create(s, entries->engine, entries->count * (int64_t)sizeof(qog_value));
    qog_task_fill(s, &task, 0, entries->count, entries->engine, &sums->address);
    qog_buffer_free(entries->values);
    entries->values = sums;
    entries->real = value->real;
}

static qog_entries *entries_of(matrix *m) {
    if (!m->entries.engine) {
        m->entries = qog_listings_collect(m->scope, &m->plan->listings, m->writer.target.shift,
                                          m->writer.build->round);
        if (m->entries.count)
            add_gathered(m);
    }
    return &m->entries;
}

static qog_entries *diagonal_of(matrix *m) {
    qog_scope *s = m->scope;
    if (!m->diagonal.engine) {
        qog_vector vector = m->plan->diagonal(s, m->plan->context);
        qog_backend *host = s->job->backend->host;
        m->diagonal = (qog_entries){.engine = host, .count = m->bits, .real = vector.real};
        m->diagonal.values =
            qog_buffer_upload(s, host, vector.values, m->bits * (int64_t)sizeof(qog_value));
    }
    return &m->diagonal;
}

static void write_passes(matrix *m) {
    qog_writer *writer = &m->writer;
    /* A gathered value need not fit where entries will change it. */
    if (m->plan->passes.count && entries_of(m)->count) {
        qog_entries_move(m->scope, &m->entries, m->scope->job->backend);
        writer->target.patched = m->entries.keys->address;
        writer->target.patched_count = m->entries.count;
    }
    for (size_t k = 0; k < m->plan->passes.count; k++) {
        const qog_pass *pass = &m->plan->passes.items[k];
        qog_region above = region_of(pass);
        qog_writer_cells(writer, pass->row, pass->column, pass->value, above, true);
        /* The same formula with the roles exchanged gives the same bytes in both places. */
        qog_region below = {above.first_column, above.end_column, above.first_row,
                            above.end_row,      -QOG_UNBOUNDED,   0};
        if (writer->target.mirrored)
            qog_writer_cells(writer, pass->column, pass->row, pass->value, below, false);
    }
    qog_writer_sweep(writer);
}

static void write_zeros(matrix *m) {
    qog_scope *s = m->scope;
    const qog_geometry *g = &m->writer.build->geometry;
    const qog_backend_ops *ops = s->job->backend->ops;
    char *values = m->writer.target.address;
    int64_t n = m->bits;
    int64_t size = (int64_t)qog_dtype_size(g->dtype);
    int64_t pitch = g->strides[0] * size;
    if (!m->plan->passes.count) {
        ops->set(s, values, 0, g->shape[0] * pitch, g->shape[0] * pitch, 1);
    } else if (g->layout == QOG_SYMMETRIC) {
        ops->set(s, values, 0, size, pitch + size, n);
        ops->set(s, values + n * size, 0, pitch - n * size, pitch, n);
    } else if (g->layout == QOG_UPPER) {
        qog_expr row = qog_expr_index(s, 0, n - 1);
        qog_expr column = qog_expr_index(s, 0, n - 1);
        qog_writer_cells(&m->writer, row, column, qog_whole(s, 0),
                         (qog_region){0, n, 0, n, -QOG_UNBOUNDED, 0}, false);
        qog_writer_sweep(&m->writer);
    }
}

static void check_faults(matrix *m, qog_dtype dtype) {
    qog_writer_wait(&m->writer);
    if (!m->writer.faults.types)
        return;
    int shift = m->writer.target.shift;
    int64_t row = (int64_t)(m->writer.faults.key >> shift);
    double value;
    const char *subject = m->plan->explain(m->scope, m->plan->context, row,
                                           (int64_t)m->writer.faults.key - (row << shift), &value);
    qog_writer_refuse(&m->writer, dtype, subject, value);
}

/* `h` is the diagonal of a matrix whose rows all start at the same place. */
static void write_h(matrix *m) {
    qog_writer *writer = &m->writer;
    qog_entries *diagonal = diagonal_of(m);
    check_faults(m, writer->build->geometry.dtype);
    writer->target = (qog_target){.address = (char *)writer->build->memory.address +
                                             writer->build->geometry.h_at,
                                  .dtype = QOG_F64,
                                  .shift = writer->target.shift,
                                  .checks = 1U << QOG_F64,
                                  .round = writer->build->round};
    qog_writer_place(writer, diagonal);
    check_faults(m, QOG_F64);
}

static void choose_type(matrix *m) {
    qog_geometry *g = &m->writer.build->geometry;
    write_passes(m);
    qog_writer_place(&m->writer, entries_of(m));
    if (g->layout == QOG_PACKED || g->layout == QOG_UPPER)
        qog_writer_place(&m->writer, diagonal_of(m));
    qog_writer_wait(&m->writer);
    g->dtype = qog_writer_narrowest(&m->writer);
}

static void write_dense(matrix *m) {
    qog_writer_open(&m->writer, 0);
    qog_entries_move(m->scope, entries_of(m), m->scope->job->backend);
    write_passes(m);
    write_zeros(m);
    qog_writer_clear_gaps(&m->writer);
    qog_writer_place(&m->writer, entries_of(m));
    /* The host computes the diagonal while the device writes the rest. */
    if (m->writer.target.mirrored) {
        write_h(m);
        return;
    }
    qog_writer_place(&m->writer, diagonal_of(m));
    check_faults(m, m->writer.build->geometry.dtype);
}

/* The lower triangle is the upper one sorted by column, so both hold the same bytes. */
static void write_sparse(matrix *m) {
    qog_scope *s = m->scope;
    qog_backend *backend = s->job->backend;
    qog_writer *writer = &m->writer;
    int shift = writer->target.shift;
    qog_entries *upper = entries_of(m);
    qog_entries lower = qog_entries_create(s, upper->engine, upper->count, upper->real);
    upper->engine->ops->transpose(s, qog_entries_pairs(&lower), qog_entries_pairs(upper), shift);
    upper->engine->ops->sort(s, &lower, shift, 2 * shift);
    qog_entries_move(s, upper, backend);
    qog_entries_move(s, &lower, backend);

    qog_writer_open(writer, 2 * upper->count);
    qog_writer_clear_gaps(writer);
    const qog_geometry *g = &writer->build->geometry;
    char *base = writer->target.address;
    writer->target.address = NULL;
    qog_writer_place(writer, upper);
    qog_sparse_target target = {.values = base,
                                .dtype = g->dtype,
                                .row_start = (int64_t *)(base + g->row_start_at),
                                .column = (int32_t *)(base + g->column_at),
                                .rows = m->bits,
                                .shift = shift};
    backend->ops->weave(s, qog_entries_pairs(upper), qog_entries_pairs(&lower), upper->real,
                        &target);
    write_h(m);
}

void qog_build_matrix(qog_scope *s, qog_build *build, const qog_plan *plan) {
    matrix m = {s, plan, qog_writer_start(s, build), build->geometry.bits, {0}, {0}};
    if (build->geometry.dtype == QOG_AUTO)
        choose_type(&m);
    if (build->geometry.layout == QOG_CSR)
        write_sparse(&m);
    else
        write_dense(&m);
    const qog_geometry *g = &build->geometry;
    bool has_h = g->layout == QOG_SYMMETRIC || g->layout == QOG_CSR;
    qog_writer_note_rounding(&m.writer, &m.entries, g->dtype);
    qog_writer_note_rounding(&m.writer, &m.diagonal, has_h ? QOG_F64 : g->dtype);
    qog_scope_check(s, s->job->backend->ops->publish(&build->memory));
}
