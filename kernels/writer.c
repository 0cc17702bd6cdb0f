/* A view's geometry and memory, and writing checked cells into it. */
#include "writer.h"

#include "number.h"

/* Arrays start on ARRAY_BYTES, and the rows of `symmetric` on the tensor cores' ROW_BYTES. */
enum { ARRAY_BYTES = 256, ROW_BYTES = 128, MOST_SLICE_ROWS = 1 << 19, SAMPLE_ROWS = 32 };

static const double slice_seconds = 0.05;

/* The cells of a dense matrix that come before row i. */
static int64_t cells_before(const qog_geometry *g, int64_t stride, int64_t i) {
    return g->layout == QOG_PACKED ? qog_row_place(stride, true, i) + i : stride * i;
}

static void set_shape(qog_geometry *g, int64_t entries) {
    int64_t n = g->bits;
    if (g->layout == QOG_PACKED || g->layout == QOG_CSR) {
        g->rank = 1;
        g->shape[0] = g->layout == QOG_CSR
                          ? entries
                          : cells_before(g, n, g->rows.end) - cells_before(g, n, g->rows.first);
    } else if (g->layout != QOG_TABLE) {
        g->rank = 2;
        g->shape[0] = qog_range_size(g->rows);
        g->shape[1] = n;
    }
    int64_t stride = 1;
    for (int k = g->rank - 1; k >= 0; stride *= g->shape[k--])
        g->strides[k] = stride;
    if (g->layout == QOG_SYMMETRIC)
        g->strides[0] = qog_round_up(n, ROW_BYTES / (int64_t)qog_dtype_size(g->dtype));
}

static int64_t value_bytes(const qog_geometry *g) {
    return (g->rank ? g->shape[0] * g->strides[0] : 1) * (int64_t)qog_dtype_size(g->dtype);
}

static int64_t append(qog_geometry *g, int64_t bytes) {
    int64_t place = qog_round_up(g->bytes, ARRAY_BYTES);
    g->bytes = place + bytes;
    return place;
}

static void lay_out(qog_scope *s, qog_geometry *g, int64_t entries) {
    double n = (double)g->bits;
    int64_t rows = qog_range_size(g->rows);
    double width = g->layout == QOG_PACKED ? n - (double)g->rows.first - (double)(rows - 1) / 2 : n;
    double cells = g->layout == QOG_CSR ? 0 : (double)rows * width;
    for (int k = 0; g->layout == QOG_TABLE && k < g->rank; k++)
        cells = (k ? cells : 1) * (double)g->shape[k];
    if (cells > 0x1p56)
        QOG_RAISE(s, QOG_LIMIT, "the view needs %s, which no machine has; use a smaller model",
                  qog_size_format(cells * (double)qog_dtype_size(g->dtype)).text);
    if (g->bits > INT32_MAX)
        QOG_RAISE(s, QOG_LIMIT,
                  "the model has %.0f bits, and a matrix can have 2^31 - 1; use a smaller model",
                  n);
    set_shape(g, entries);
    g->bytes = value_bytes(g);
    bool sparse = g->layout == QOG_CSR;
    g->h_at = sparse || g->layout == QOG_SYMMETRIC ? append(g, rows * 8) : -1;
    g->row_start_at = sparse ? append(g, (rows + 1) * 8) : -1;
    g->column_at = sparse ? append(g, entries * 4) : -1;
}

static void take_memory(qog_scope *s, qog_build *build, int64_t entries) {
    lay_out(s, &build->geometry, entries);
    qog_scope_check(s, qog_memory_create(s->job->backend, build->geometry.bytes, build->use,
                                         "the view", &build->memory));
}

void qog_build_start(qog_scope *s, qog_build *build) {
    qog_geometry least = build->geometry;
    if (least.dtype != QOG_AUTO && least.layout != QOG_CSR) {
        take_memory(s, build, 0);
        return;
    }
    least.dtype = QOG_I8;
    lay_out(s, &least, 0);
    qog_scope_check(
        s, qog_backend_reserve(s->job->backend, least.bytes, "even the smallest form of the view"));
    qog_backend_unreserve(s->job->backend, least.bytes);
}

qog_writer qog_writer_start(qog_scope *s, qog_build *build) {
    qog_target target = {.checks = QOG_ALL_TYPES,
                         .shift = qog_bits_for(build->geometry.bits),
                         .first_row = build->geometry.rows.first};
    return (qog_writer){s, build, target, .faults.key = ~0ULL};
}

static void set_bytes(qog_writer *writer, int byte, int64_t first, int64_t end) {
    qog_memory *memory = &writer->build->memory;
    if (first < end)
        memory->backend->ops->set(writer->scope, (char *)memory->address + first, byte, end - first,
                                  end - first, 1);
}

void qog_writer_clear_gaps(qog_writer *writer) {
    const qog_geometry *g = &writer->build->geometry;
    int64_t starts[] = {g->h_at, g->row_start_at, g->column_at, writer->build->memory.bytes};
    int64_t rows = qog_range_size(g->rows);
    int64_t ends[] = {g->h_at + rows * 8, g->row_start_at + (rows + 1) * 8, g->bytes, 0};
    int64_t end = value_bytes(g);
    for (size_t k = 0; k < QOG_COUNT(starts); k++) {
        if (starts[k] >= 0) {
            set_bytes(writer, 0, end, starts[k]);
            end = ends[k];
        }
    }
}

void qog_writer_open(qog_writer *writer, int64_t entries) {
    qog_build *build = writer->build;
    const qog_geometry *g = &build->geometry;
    if (!build->memory.backend)
        take_memory(writer->scope, build, entries);
    if (build->memory.backend->debug & QOG_DEBUG_POISON) {
        set_bytes(writer, QOG_POISON, 0, build->memory.bytes);
        qog_writer_wait(writer);
    }
    qog_target *target = &writer->target;
    target->address = build->memory.address;
    target->dtype = g->dtype;
    target->packed = g->layout == QOG_PACKED;
    target->mirrored = g->layout == QOG_SYMMETRIC && !g->is_shard;
    target->stride = g->layout == QOG_SYMMETRIC ? g->strides[0] : g->bits;
    target->origin = cells_before(g, target->stride, g->rows.first);
    target->checks = 1U << g->dtype;
    target->round = build->round;
    writer->faults = (qog_faults){.key = ~0ULL};
}

/* The types that the bounds alone do not show to hold every value. */
static unsigned doubtful(qog_expr value, bool round) {
    /* Each holds every whole number up to this. */
    static const long double exact[QOG_AUTO] = {0x1p53L,   0x1p24L,   2048,    QOG_WHOLE_LIMIT,
                                                INT32_MAX, INT16_MAX, INT8_MAX};
    long double size = qog_expr_magnitude(value);
    if (value->real && !round)
        return isfinite(size) ? QOG_ALL_TYPES & ~(1U << QOG_F64) : QOG_ALL_TYPES;
    if (round)
        return value->real ? qog_misfits_real(QOG_ALL_TYPES, true, (double)size * (1 + 0x1p-50))
                           : qog_misfits_whole(QOG_ALL_TYPES, true, (int64_t)size);
    unsigned types = 0;
    for (int dtype = 0; dtype < QOG_AUTO; dtype++)
        types |= size > exact[dtype] ? 1U << dtype : 0;
    return types;
}

static void upload_columns(qog_scope *s, const qog_program *program) {
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        if (step->body)
            upload_columns(s, step->body);
        else if (step->op == QOG_OP_LOAD || step->op == QOG_OP_SEARCH)
            qog_column_upload(s, step->expr->column);
    }
}

/* Exact for a rectangle, and close for a part that the diagonal cuts from corner to corner. */
static double count_cells(const qog_region *region) {
    double middle = (double)(region->first_row + region->end_row - 1) / 2;
    double width = fmin((double)region->end_column, middle + (double)region->end_offset) -
                   fmax((double)region->first_column, middle + (double)region->first_offset);
    return (double)(region->end_row - region->first_row) * fmax(width, 1);
}

void qog_writer_cells(qog_writer *writer, qog_expr row, qog_expr column, qog_expr value,
                      qog_region region, bool checked) {
    qog_scope *s = writer->scope;
    qog_backend *backend = s->job->backend;
    qog_target target = writer->target;
    /* A survey looks for all types or none, so that new bounds need no new kernel. */
    unsigned doubts = doubtful(value, target.round);
    target.checks = checked && (doubts & target.checks) ? target.checks : 0;
    writer->build->rounded |= target.round && doubtful(value, false) >> target.dtype & 1;
    int64_t rows = region.end_row - region.first_row;
    if (rows <= 0 || region.end_column <= region.first_column ||
        (!target.address && !target.checks))
        return;
    const qog_program *program =
        qog_program_make(s, (qog_exprs){2, (qog_expr[]){row, column}}, (qog_exprs){1, &value},
                         (double)rows * (double)qog_index_size(column));
    double seconds = qog_task_admit(s, backend, count_cells(&region) * program->work);
    int64_t slice = (int64_t)fmin((double)rows * slice_seconds / seconds + 1, MOST_SLICE_ROWS);
    /* Freeing memory and loading a kernel wait for a running slice, as a cancellation does. */
    int fewest = backend->host == backend ? backend->info.threads : 32;
    slice = qog_round_up(slice, slice < 512 ? fewest : 512);
    if (!backend->ops->host_memory)
        upload_columns(s, program);
    QOG_PUSH(s, &writer->sweeps, ((qog_sweep){program, region, target, slice, doubts}));
}

static void sweep_rows(qog_writer *writer, const qog_sweep *sweep, int64_t first, int64_t end) {
    qog_region part = sweep->region;
    for (part.first_row = first; part.first_row < end; part.first_row += sweep->slice) {
        if (part.first_row > first)
            qog_writer_wait(writer);
        qog_scope_poll(writer->scope);
        part.end_row = qog_least(part.first_row + sweep->slice, end);
        writer->scope->job->backend->ops->cells(writer->scope, sweep->program, &part,
                                                &sweep->target);
    }
}

/* Looks at each region's first rows, or at the rest, unless the narrowest type that is left is sure
 * to hold them all. */
static void survey(qog_writer *writer, bool sample) {
    qog_writer_wait(writer);
    unsigned doubts = 0;
    for (size_t k = 0; k < writer->sweeps.count; k++)
        doubts |= writer->sweeps.items[k].doubts;
    if (!(doubts >> qog_writer_narrowest(writer) & 1))
        return;
    for (size_t k = 0; k < writer->sweeps.count; k++) {
        qog_sweep *sweep = &writer->sweeps.items[k];
        int64_t first = sweep->region.first_row, end = sweep->region.end_row;
        int64_t cut = qog_least(first + SAMPLE_ROWS, end);
        sweep->target.settled = writer->faults.types | (QOG_ALL_TYPES & ~sweep->doubts);
        sweep_rows(writer, sweep, sample ? first : cut, sample ? cut : end);
    }
}

void qog_writer_sweep(qog_writer *writer) {
    const qog_backend_ops *ops = writer->scope->job->backend->ops;
    if (writer->target.address) {
        if (ops->claim && !writer->claimed)
            ops->claim(writer->scope, &writer->build->memory);
        writer->claimed = true;
        for (size_t k = 0; k < writer->sweeps.count; k++) {
            const qog_sweep *sweep = &writer->sweeps.items[k];
            sweep_rows(writer, sweep, sweep->region.first_row, sweep->region.end_row);
        }
    } else {
        survey(writer, true);
        survey(writer, false);
    }
    writer->sweeps.count = 0;
}

static void note_faults(qog_writer *writer, qog_faults faults) {
    writer->faults.types |= faults.types;
    writer->faults.key = faults.key < writer->faults.key ? faults.key : writer->faults.key;
}

/* For entries on the host. A device with nothing to check has no faults to send back. */
static unsigned doubtful_entries(qog_scope *s, const qog_entries *entries, bool round) {
    qog_column *values =
        qog_column_wrap(s, entries->values->address, entries->count, entries->real);
    return doubtful(qog_expr_load(s, values, qog_expr_index(s, 0, entries->count - 1)), round);
}

void qog_writer_place(qog_writer *writer, qog_entries *entries) {
    qog_scope *s = writer->scope;
    qog_target target = writer->target;
    target.patched_count = 0;
    if (!entries->count)
        return;
    if (target.address && entries->engine != s->job->backend && entries->engine->ops->host_memory)
        target.checks &= doubtful_entries(s, entries, target.round);
    if (target.address)
        qog_entries_move(s, entries, s->job->backend);
    entries->engine->ops->place(s, qog_entries_pairs(entries), entries->real, &target);
}

void qog_writer_note_rounding(qog_writer *writer, qog_entries *entries, qog_dtype dtype) {
    qog_build *build = writer->build;
    if (!build->round || build->rounded || !entries->count ||
        dtype == (entries->real ? QOG_F64 : QOG_I64))
        return;
    qog_writer trial = qog_writer_start(writer->scope, build);
    trial.target.checks = 1U << dtype;
    trial.target.round = false;
    qog_writer_place(&trial, entries);
    qog_writer_wait(&trial);
    build->rounded = trial.faults.types != 0;
}

void qog_writer_wait(qog_writer *writer) {
    qog_backend *backend = writer->scope->job->backend;
    note_faults(writer, backend->ops->finish(writer->scope));
    if (backend->host != backend)
        note_faults(writer, backend->host->ops->finish(writer->scope));
}

qog_dtype qog_writer_narrowest(const qog_writer *writer) {
    static const qog_dtype order[] = {QOG_I8, QOG_I16, QOG_F16, QOG_I32, QOG_F32, QOG_F64, QOG_I64};
    for (size_t k = 0; k < QOG_COUNT(order); k++)
        if (!(writer->faults.types >> order[k] & 1))
            return order[k];
    return QOG_F64;
}

void qog_writer_refuse(qog_writer *writer, qog_dtype dtype, const char *subject, double value) {
    qog_scope *s = writer->scope;
    const char *type = qog_dtype_name(dtype);
    if (!isfinite(value))
        QOG_RAISE(s, QOG_INVALID,
                  "%s is %s; look for a division by zero or a function outside its domain, and "
                  "guard it with 'where' or 'if'",
                  subject, isnan(value) ? "NaN" : "infinite");
    bool approximate = fabs(value) >= 0x1p53;
    const char *shown =
        qog_scope_print(s, "%s%s", approximate ? "about " : "", qog_number_from_real(value).text);
    const char *wider = s->for_shard ? "use a wider --dtype" : "use a wider --dtype or auto";
    if (!qog_holds_real(dtype, true, value))
        QOG_RAISE(s, QOG_LIMIT, "%s is %s, which is outside the range of %s; %s", subject, shown,
                  type, wider);
    QOG_RAISE(s, QOG_LIMIT, "%s is %s, which %s cannot hold exactly; %s, or pass --round", subject,
              shown, type,
              dtype != QOG_F64
                  ? wider
                  : "use --dtype i64 with the packed or upper layout, scale the model down");
}
