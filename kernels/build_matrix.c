/* Writing a plan as a matrix, in any layout and type. */
#include "writer.h"

enum { MOST_OVERRUN = 256 };

typedef struct matrix {
    qog_scope *scope;
    const qog_plan *plan;
    qog_writer writer;
    int64_t bits;
    qog_range rows;
    qog_entries entries;  /* the finished values of the cells that have listed entries */
    qog_entries lower;    /* the same below the diagonal, for csr and for a shard of symmetric */
    qog_entries diagonal; /* all are computed when first needed */
} matrix;

static qog_region region_of(const qog_pass *pass) {
    return (qog_region){(int64_t)pass->row->low,
                        (int64_t)pass->row->high + 1,
                        (int64_t)pass->column->low,
                        (int64_t)pass->column->high + 1,
                        1,
                        QOG_UNBOUNDED};
}

static qog_region within_view(const matrix *m, qog_region region) {
    region.first_row = qog_most(region.first_row, m->rows.first);
    region.end_row = qog_least(region.end_row, m->rows.end);
    return region;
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
static void add_gathered(matrix *m, qog_entries *entries) {
    qog_scope *s = m->scope;
    qog_expr entry = qog_expr_index(s, 0, entries->count - 1);
    qog_expr key = qog_entries_load(s, entries->keys, entry, false, 0,
                                    (m->bits << m->writer.target.shift) - 1);
    qog_expr listed =
        qog_entries_load(s, entries->values, entry, entries->real, -QOG_SUM_LIMIT, QOG_SUM_LIMIT);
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

static qog_entries collect(matrix *m, const qog_listings *listings) {
    qog_entries entries =
        qog_listings_collect(m->scope, listings, m->writer.target.shift, m->writer.build->round);
    if (entries.count)
        add_gathered(m, &entries);
    return entries;
}

static qog_entries *entries_of(matrix *m) {
    if (!m->entries.engine)
        m->entries = collect(m, &m->plan->listings);
    return &m->entries;
}

/* The lower triangle is the upper one sorted by column, so both hold the same bytes. */
static qog_entries *lower_of(matrix *m) {
    qog_scope *s = m->scope;
    if (m->lower.engine)
        return &m->lower;
    int shift = m->writer.target.shift;
    bool shard = m->writer.build->geometry.is_shard;
    qog_entries upper = shard ? collect(m, &m->plan->mirrored) : *entries_of(m);
    m->lower = qog_entries_create(s, upper.engine, upper.count, upper.real);
    upper.engine->ops->transpose(s, qog_entries_pairs(&m->lower), qog_entries_pairs(&upper), shift);
    if (shard)
        qog_entries_free(&upper);
    m->lower.engine->ops->sort(s, &m->lower, shift, 2 * shift);
    return &m->lower;
}

static qog_entries *diagonal_of(matrix *m) {
    qog_scope *s = m->scope;
    if (!m->diagonal.engine) {
        qog_vector vector = m->plan->diagonal(s, m->plan->context);
        qog_backend *host = s->job->backend->host;
        m->diagonal =
            (qog_entries){.engine = host, .count = qog_range_size(m->rows), .real = vector.real};
        m->diagonal.values = qog_buffer_upload(s, host, vector.values,
                                               m->diagonal.count * (int64_t)sizeof(qog_value));
    }
    return &m->diagonal;
}

/* A gathered value need not fit where entries will change it. */
static void exempt(matrix *m, qog_entries *entries) {
    qog_entries_move(m->scope, entries, m->scope->job->backend);
    m->writer.target.patched = entries->count ? entries->keys->address : NULL;
    m->writer.target.patched_count = entries->count;
}

static void write_passes(matrix *m) {
    qog_writer *writer = &m->writer;
    const qog_geometry *g = &writer->build->geometry;
    bool mirrored = g->layout == QOG_SYMMETRIC && writer->target.address;
    for (size_t k = 0; k < m->plan->passes.count; k++) {
        const qog_pass *pass = &m->plan->passes.items[k];
        qog_region above = region_of(pass);
        exempt(m, entries_of(m));
        int64_t later = m->bits - above.end_column;
        writer->target.overrun = writer->target.packed && later <= MOST_OVERRUN ? (int)later : 0;
        qog_writer_cells(writer, pass->row, pass->column, pass->value, within_view(m, above), true);
        /* The same formula with the roles exchanged gives the same bytes in both places. Only a
         * shard has cells there whose images it has not checked. */
        qog_region below = {above.first_column, above.end_column, above.first_row,
                            above.end_row,      -QOG_UNBOUNDED,   0};
        if (mirrored && g->is_shard)
            exempt(m, lower_of(m));
        if (mirrored)
            qog_writer_cells(writer, pass->column, pass->row, pass->value, within_view(m, below),
                             g->is_shard);
    }
    qog_writer_sweep(writer);
}

static void write_zeros(matrix *m) {
    qog_scope *s = m->scope;
    const qog_geometry *g = &m->writer.build->geometry;
    const qog_backend_ops *ops = s->job->backend->ops;
    char *values = m->writer.target.address;
    int64_t n = m->bits, rows = qog_range_size(m->rows);
    int64_t size = (int64_t)qog_dtype_size(g->dtype);
    int64_t pitch = g->strides[0] * size;
    if (!rows)
        return;
    if (!m->plan->passes.count) {
        ops->set(s, values, 0, g->shape[0] * pitch, g->shape[0] * pitch, 1);
    } else if (g->layout == QOG_SYMMETRIC) {
        ops->set(s, values + m->rows.first * size, 0, size, pitch + size, rows);
        ops->set(s, values + n * size, 0, pitch - n * size, pitch, rows);
    } else if (g->layout == QOG_UPPER) {
        qog_expr row = qog_expr_index(s, 0, n - 1);
        qog_expr column = qog_expr_index(s, 0, n - 1);
        qog_writer_cells(&m->writer, row, column, qog_whole(s, 0),
                         (qog_region){m->rows.first, m->rows.end, 0, n, -QOG_UNBOUNDED, 0}, false);
        qog_writer_sweep(&m->writer);
    }
}

static void check_faults(matrix *m, qog_dtype dtype) {
    qog_writer_wait(&m->writer);
    if (!m->writer.faults.types)
        return;
    int shift = m->writer.target.shift;
    int64_t row = (int64_t)(m->writer.faults.key >> shift);
    int64_t column = (int64_t)m->writer.faults.key - (row << shift);
    double value;
    const char *subject = m->plan->explain(m->scope, m->plan->context, qog_least(row, column),
                                           qog_most(row, column), &value);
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
                                  .origin = m->rows.first,
                                  .first_row = m->rows.first,
                                  .shift = writer->target.shift,
                                  .checks = 1U << QOG_F64,
                                  .round = writer->build->round};
    qog_writer_place(writer, diagonal);
    check_faults(m, QOG_F64);
}

static void choose_type(matrix *m) {
    qog_geometry *g = &m->writer.build->geometry;
    qog_writer_place(&m->writer, entries_of(m));
    if (g->layout == QOG_PACKED || g->layout == QOG_UPPER)
        qog_writer_place(&m->writer, diagonal_of(m));
    write_passes(m);
    qog_writer_wait(&m->writer);
    g->dtype = qog_writer_narrowest(&m->writer);
}

static void write_dense(matrix *m) {
    const qog_geometry *g = &m->writer.build->geometry;
    qog_writer_open(&m->writer, 0);
    qog_entries_move(m->scope, entries_of(m), m->scope->job->backend);
    write_passes(m);
    write_zeros(m);
    qog_writer_clear_gaps(&m->writer);
    qog_writer_place(&m->writer, entries_of(m));
    if (g->layout == QOG_SYMMETRIC && g->is_shard)
        qog_writer_place(&m->writer, lower_of(m));
    /* The host computes the diagonal while the device writes the rest. */
    if (g->layout == QOG_SYMMETRIC) {
        write_h(m);
        return;
    }
    qog_writer_place(&m->writer, diagonal_of(m));
    check_faults(m, g->dtype);
}

static void write_sparse(matrix *m) {
    qog_scope *s = m->scope;
    qog_backend *backend = s->job->backend;
    qog_writer *writer = &m->writer;
    int shift = writer->target.shift;
    qog_entries *upper = entries_of(m);
    qog_entries *lower = lower_of(m);
    qog_entries_move(s, upper, backend);
    qog_entries_move(s, lower, backend);

    qog_writer_open(writer, upper->count + lower->count);
    qog_writer_clear_gaps(writer);
    const qog_geometry *g = &writer->build->geometry;
    char *base = writer->target.address;
    writer->target.address = NULL;
    qog_writer_place(writer, upper);
    if (g->is_shard)
        qog_writer_place(writer, lower);
    qog_sparse_target target = {.values = base,
                                .dtype = g->dtype,
                                .row_start = (int64_t *)(base + g->row_start_at),
                                .column = (int32_t *)(base + g->column_at),
                                .rows = qog_range_size(m->rows),
                                .first_row = m->rows.first,
                                .shift = shift};
    backend->ops->weave(s, qog_entries_pairs(upper), qog_entries_pairs(lower), upper->real,
                        &target);
    write_h(m);
}

void qog_build_matrix(qog_scope *s, qog_build *build, const qog_plan *plan) {
    matrix m = {s, plan, qog_writer_start(s, build), build->geometry.bits,
                .rows = build->geometry.rows};
    if (build->geometry.dtype == QOG_AUTO)
        choose_type(&m);
    if (build->geometry.layout == QOG_CSR)
        write_sparse(&m);
    else
        write_dense(&m);
    const qog_geometry *g = &build->geometry;
    bool has_h = g->layout == QOG_SYMMETRIC || g->layout == QOG_CSR;
    qog_writer_note_rounding(&m.writer, &m.entries, g->dtype);
    if (g->is_shard)
        qog_writer_note_rounding(&m.writer, &m.lower, g->dtype);
    qog_writer_note_rounding(&m.writer, &m.diagonal, has_h ? QOG_F64 : g->dtype);
    qog_scope_check(s, s->job->backend->ops->publish(&build->memory));
}
