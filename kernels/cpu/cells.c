/* Writing a region of a view on the CPU's threads. Each takes a band of rows at a time, within one
 * strip of columns, and writes it in the order of memory. */
#include "cpu.h"

#include "cuda/compiler.h"
#include "emit.h"
#include "narrow.h"
#include "strip.h"

enum { BAND_ROWS = 32 };

static int64_t first_column(const qog_region *region, int64_t row) {
    return qog_most(region->first_column, row + region->first_offset);
}

static int64_t end_column(const qog_region *region, int64_t row) {
    return qog_least(region->end_column, row + region->end_offset);
}

static char *cell_address(const qog_target *target, int64_t row, int64_t column) {
    int64_t place = qog_target_row(target, row) + column;
    return (char *)target->address + place * (int64_t)qog_dtype_size(target->dtype);
}

/* Takes the pages of the band's rows, unless most of those would go unwritten. */
static void populate(const qog_region *band, const qog_target *target) {
    int64_t start = first_column(band, band->first_row);
    int64_t end = end_column(band, band->end_row - 1);
    if (target->address && start < end &&
        4 * (end - start) > target->stride - (target->packed ? band->first_row : 0)) {
        char *top = cell_address(target, band->first_row, start);
        qog_cpu_populate(top, cell_address(target, band->end_row - 1, end) - top);
    }
}

void qog_cpu_paste(qog_scope *s, const qog_region *region, const qog_target *target,
                   const char *from, int64_t pitch) {
    int64_t rows = region->end_row - region->first_row;
    int64_t size = (int64_t)qog_dtype_size(target->dtype);
    int threads = (int)qog_least(qog_cpu_threads(s, 4 * (double)(rows * pitch)), rows);
#pragma omp parallel for if (threads > 1)
    for (int part = 0; part < threads; part++) {
        qog_region band = *region;
        band.first_row = region->first_row + rows * part / threads;
        band.end_row = region->first_row + rows * (part + 1) / threads;
        populate(&band, target);
        for (int64_t row = band.first_row; row < band.end_row; row++) {
            int64_t first = first_column(region, row), count = end_column(region, row) - first;
            if (count > 0)
                memcpy(cell_address(target, row, first),
                       from + (row - region->first_row) * pitch +
                           (first - region->first_column) * size,
                       (size_t)(count * size));
        }
    }
}

/* One thread's state. */
typedef struct worker {
    const qog_stages *stages;
    const qog_target *target;
    qog_kind kind;
    int64_t size; /* of a cell */
    bool zeroed;  /* the view starts as zeros, so none need be stored */
    qog_frame *rows, *exact, *usual;
    qog_strip *strip;
    qog_value *row_values;
    int64_t left, row; /* the strip's first column, or -1; and the row in hand */
    char *cells;       /* that row's cell in that column, if there is a view to write */
    qog_faults faults;
} worker;

static bool start_worker(worker *w, qog_arena *arena, int width, const atomic_bool *cancelled) {
    const qog_stages *stages = w->stages;
    w->rows = qog_frame_create(arena, &stages->rows, BAND_ROWS, stages->kept, cancelled);
    w->exact = qog_frame_create(arena, &stages->exact, QOG_SPAN, NULL, cancelled);
    w->usual = qog_frame_create(arena, &stages->usual, QOG_SPAN, NULL, cancelled);
    w->strip = qog_strip_create(arena, stages, width, cancelled);
    w->row_values = qog_lanes_allocate(arena, stages->row_count);
    if (!w->rows || !w->exact || !w->usual || !w->strip || !w->row_values)
        return false;
    for (int k = 0; k < stages->row_count; k++) {
        qog_frame_give(w->exact, k, (qog_lanes){&w->row_values[k], true});
        qog_frame_give(w->usual, k, (qog_lanes){&w->row_values[k], true});
    }
    return true;
}

static bool is_zero(const qog_step *step) {
    return qog_step_is_known(step) && step->value.whole == 0;
}

/* Writes a stretch of the row. Values that are not `final` may be ones that no cell has, so it
 * gives up on any that might not fit. It also gives up when it is cancelled. */
static bool write_stretch(worker *w, qog_frame *frame, bool final, int first, int end) {
    const qog_target *target = w->target;
    for (; first < end; first += QOG_SPAN) {
        int count = (int)qog_least(QOG_SPAN, end - first);
        char *out = w->cells ? w->cells + first * w->size : NULL;
        qog_frame_foretell(frame, out, out ? (size_t)(count * w->size) : 0);
        qog_strip_give(w->strip, frame, w->row_values, first, count);
        if (!qog_frame_run(frame, count))
            return false;
        const qog_value *values = qog_frame_output(frame, 0, count);
        if (!qog_span_surely_fits(target, w->kind == QOG_KIND_REAL, values, count, &w->faults)) {
            if (!final)
                return false;
            qog_span_check(target, w->kind == QOG_KIND_REAL,
                           w->row << target->shift | (w->left + first), values, count, &w->faults);
        }
        if (out)
            qog_span_store(target->dtype, w->kind, values, count, out);
    }
    return true;
}

/* Writes the listed cells of the row, and gives up as write_stretch does. */
static bool write_listed(worker *w, const int16_t *columns, int total) {
    const qog_target *target = w->target;
    for (int done = 0; done < total; done += QOG_SPAN) {
        int count = (int)qog_least(QOG_SPAN, total - done);
        qog_strip_give_listed(w->strip, w->exact, w->row_values, columns + done, count);
        if (!qog_frame_run(w->exact, count))
            return false;
        const qog_value *values = qog_frame_output(w->exact, 0, count);
        if (!qog_span_surely_fits(target, w->kind == QOG_KIND_REAL, values, count, &w->faults))
            return false;
        if (w->cells)
            qog_span_scatter(target->dtype, w->kind, values, count, w->cells, columns + done);
    }
    return true;
}

/* First as if nothing matched, and then the few cells that do. Failing that, all of it exactly. */
static void write_row(worker *w, int first, int end) {
    const int16_t *columns;
    int count = qog_strip_match(w->strip, w->row_values, first, end, &columns);
    bool blank = is_zero(qog_program_output(&w->stages->usual, 0)) && w->zeroed;
    bool written = count >= 0 && (blank || write_stretch(w, w->usual, !count, first, end)) &&
                   write_listed(w, columns, count);
    if (!written)
        write_stretch(w, w->exact, true, first, end);
}

/* The band's columns are a strip's. */
static void write_band(worker *w, const qog_region *band) {
    int rows = (int)(band->end_row - band->first_row);
    int64_t left = band->first_column;
    if (first_column(band, band->first_row) >= end_column(band, band->end_row - 1))
        return;
    if (w->left != left && !qog_strip_move(w->strip, left, (int)(band->end_column - left)))
        return;
    w->left = left;
    qog_frame_count(w->rows, 0, band->first_row, rows);
    if (!qog_frame_run(w->rows, rows))
        return;
    for (int lane = 0; lane < rows; lane++) {
        w->row = band->first_row + lane;
        w->cells = w->target->address ? cell_address(w->target, w->row, left) : NULL;
        for (int k = 0; k < w->stages->row_count; k++)
            w->row_values[k] = qog_frame_read(w->rows, w->stages->row_values[k], lane);
        int64_t first = first_column(band, w->row), end = end_column(band, w->row);
        if (first < end)
            write_row(w, (int)(first - left), (int)(end - left));
    }
}

/* How a region is dealt out: band after band of one strip, and then of the next. */
typedef struct division {
    qog_region region;
    int64_t band_rows, bands;
    int64_t width, strips;
    atomic_llong dealt;
} division;

static void work(worker *w, division *d, const atomic_bool *cancelled) {
    for (int64_t k; !(cancelled && *cancelled) && (k = d->dealt++) < d->bands * d->strips;) {
        qog_region band = d->region;
        band.first_row += k % d->bands * d->band_rows;
        band.end_row = qog_least(band.first_row + d->band_rows, band.end_row);
        if (k < d->bands)
            populate(&band, w->target);
        band.first_column += k / d->bands * d->width;
        band.end_column = qog_least(band.first_column + d->width, band.end_column);
        write_band(w, &band);
    }
}

static worker *start_workers(qog_scope *s, qog_arena *arena, const qog_program *program,
                             const qog_target *target, division *d, int threads) {
    const qog_stages *stages = qog_stages_make(arena, program);
    worker *workers = stages ? qog_arena_allocate(arena, (size_t)threads, sizeof *workers) : NULL;
    int64_t columns = d->region.end_column - d->region.first_column;
    d->width = stages ? qog_least(qog_strip_width(stages), columns) : 1;
    d->strips = (columns + d->width - 1) / d->width;
    const qog_step *value = qog_program_output(program, 0);
    worker first = {.stages = stages,
                    .target = target,
                    .kind = value->real                ? QOG_KIND_REAL
                            : qog_step_is_short(value) ? QOG_KIND_SHORT
                                                       : QOG_KIND_WHOLE,
                    .size = (int64_t)qog_dtype_size(target->dtype),
                    .zeroed = !target->address || !(s->job->backend->debug & QOG_DEBUG_POISON),
                    .left = -1,
                    .faults = {~0ULL, target->settled}};
    for (int k = 0; workers && k < threads; k++) {
        workers[k] = first;
        if (!start_worker(&workers[k], arena, (int)d->width, s->job->cancelled))
            workers = NULL;
    }
    if (!workers) {
        qog_arena_free(arena);
        qog_scope_leave(s, QOG_NO_MEMORY());
    }
    return workers;
}

void qog_cpu_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                   const qog_target *target) {
    if (s->job->backend->debug & QOG_DEBUG_COMPILE)
        qog_compiler_try(s, qog_emit_cells(s, &qog_cuda_dialect, program, region, target).source);
    qog_cpu_lane *lane = qog_cpu_lane_of(s);
    division d = {.region = *region};
    d.region.first_column = first_column(region, region->first_row);
    d.region.end_column = end_column(region, region->end_row - 1);
    int64_t rows = region->end_row - region->first_row;
    int64_t columns = d.region.end_column - d.region.first_column;
    if (columns <= 0)
        return;
    int threads = qog_cpu_threads(s, (program->work + 8) * (double)rows * (double)columns);
    d.band_rows = qog_least(BAND_ROWS, (rows + threads - 1) / threads);
    d.bands = (rows + d.band_rows - 1) / d.band_rows;
    qog_arena arena = {0};
    worker *workers = start_workers(s, &arena, program, target, &d, threads);
    unsigned long long key = lane->faults.key;
    unsigned types = lane->faults.types;
#pragma omp parallel for if (threads > 1) reduction(min : key) reduction(| : types)
    for (int part = 0; part < threads; part++) {
        worker own = workers[part]; /* out of its neighbours' cache lines */
        work(&own, &d, s->job->cancelled);
        key = own.faults.key < key ? own.faults.key : key;
        types |= own.faults.types & ~target->settled;
    }
    lane->faults = (qog_faults){key, types};
    qog_arena_free(&arena);
    qog_scope_poll(s);
}
