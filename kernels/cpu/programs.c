/* Running programs on the CPU's threads: over a range of slots, or over a region of a view. */
#include "cpu.h"

#include "clock.h"
#include "cuda/compiler.h"
#include "emit.h"
#include "frame.h"
#include "pages.h"

#include <omp.h>

/* A thread takes a band of rows, and goes down it one span of columns at a time. What depends on
 * the column alone is then computed once for the band. */
enum { BAND_ROWS = 32, TEAM_OPERATIONS = 1 << 21 };

/* Waking the team can cost milliseconds on a busy machine, so short work does without it. */
static int threads_for(const qog_scope *s, double operations) {
    int threads = operations < TEAM_OPERATIONS ? 1 : omp_get_max_threads();
    return threads - (threads > 1 && qog_clock_seconds() < s->job->backend->host->sparing_until);
}

static qog_frame **create_frames(qog_scope *s, qog_arena *arena, const qog_program *program,
                                 int span, bool hoists, int threads) {
    qog_frame **frames = qog_arena_allocate(arena, (size_t)threads, sizeof *frames);
    for (int k = 0; frames && k < threads; k++) {
        frames[k] = qog_frame_create(arena, program, span, hoists, s->job->cancelled);
        frames = frames[k] ? frames : NULL;
    }
    if (!frames) {
        qog_arena_free(arena);
        qog_scope_leave(s, QOG_NO_MEMORY());
    }
    return frames;
}

void qog_cpu_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                  void *const *outputs) {
    if (s->job->backend->debug & QOG_DEBUG_COMPILE)
        qog_compiler_try(s, qog_emit_fill(s, &qog_cuda_dialect, program).source);
    int threads = (int)qog_least(threads_for(s, program->work * (double)count), count);
    int span = (int)qog_least(QOG_SPAN, (count + threads - 1) / threads);
    qog_arena arena = {0};
    qog_frame **frames = create_frames(s, &arena, program, span, false, threads);
#pragma omp parallel for if (threads > 1)
    for (int part = 0; part < threads; part++) {
        qog_frame *frame = frames[part];
        for (int64_t done = (int64_t)part * span; done < count; done += (int64_t)threads * span) {
            int lanes = (int)qog_least(span, count - done);
            qog_frame_count(frame, 0, first + done, lanes);
            if (!qog_frame_run(frame, lanes))
                break;
            for (int k = 0; k < program->output_count; k++)
                memcpy((qog_value *)outputs[k] + done, qog_frame_output(frame, k, lanes),
                       (size_t)lanes * sizeof(qog_value));
        }
    }
    qog_arena_free(&arena);
    qog_scope_poll(s);
}

#define STORE(dtype)                                                  \
    case dtype:                                                       \
        for (int k = 0; k < count && real; k++)                       \
            qog_store_real(dtype, out, k, values[k].real);            \
        for (int k = 0; k < count && is_short; k++)                   \
            qog_store_short(dtype, out, k, (int32_t)values[k].whole); \
        for (int k = 0; k < count && !real && !is_short; k++)         \
            qog_store_whole(dtype, out, k, values[k].whole);          \
        break

QOG_VECTORISED static void store(int dtype, bool real, bool is_short,
                                 const qog_value *restrict values, int count, void *restrict out) {
    switch (dtype) {
        STORE(QOG_F64);
        STORE(QOG_F32);
        STORE(QOG_F16);
        STORE(QOG_I64);
        STORE(QOG_I32);
        STORE(QOG_I16);
    default: STORE(QOG_I8);
    }
}

/* A quick test that clears most spans. If it fails, each value is looked at. */
QOG_VECTORISED static bool surely_fit(unsigned checks, bool round, bool real,
                                      const qog_value *values, int count) {
    int64_t bits = 0;
    int64_t mask = real ? INT64_MAX : -1;
    for (int k = 0; k < count; k++) { /* the bits of positive doubles sort as the doubles do */
        int64_t size = values[k].whole & mask;
        size = size < 0 ? -size : size;
        bits = size > bits ? size : bits;
    }
    if (real)
        return (round || !(checks & ~(1U << QOG_F64))) &&
               !qog_misfits_real(checks, true, (qog_value){bits}.real);
    return !qog_misfits_whole(checks, round, bits | 1);
}

static void check(const qog_target *target, bool real, int64_t key, const qog_value *values,
                  int count, qog_faults *faults) {
    if (surely_fit(target->checks & ~faults->types, target->round, real, values, count))
        return;
    for (int k = 0; k < count && real; k++)
        QOG_CHECK_CELL(qog_misfits_real, target, target->checks, target->round, *faults, key + k,
                       values[k].real);
    for (int k = 0; k < count && !real; k++)
        QOG_CHECK_CELL(qog_misfits_whole, target, target->checks, target->round, *faults, key + k,
                       values[k].whole);
}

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

/* Where huge pages cannot be had, small ones are taken as the cells are written. */
void qog_cpu_claim(qog_scope *s, qog_memory *memory) {
    qog_cpu_lane_of(s);
    bool granted = memory->descriptor >= 0;
    for (int64_t done = 0; granted && memory->bytes - done >= QOG_HUGE_PAGE;) {
        int threads = threads_for(s, (double)(memory->bytes - done) / 8);
        int64_t share = qog_least(QOG_CLAIM_BYTES, (memory->bytes - done) / threads);
        share = qog_round_up(share, QOG_HUGE_PAGE);
#pragma omp parallel for if (threads > 1) reduction(&& : granted)
        for (int part = 0; part < threads; part++) {
            int64_t first = done + part * share, bytes = qog_least(share, memory->bytes - first);
            granted &=
                bytes <= 0 || qog_pages_claim((char *)memory->address + first, (size_t)bytes);
        }
        done += threads * share;
        qog_scope_poll(s);
    }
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
    int threads = (int)qog_least(threads_for(s, 4 * (double)(rows * pitch)), rows);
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

static void write_band(qog_frame *frame, const qog_step *value, const qog_region *band,
                       const qog_target *target, qog_faults *faults) {
    int64_t last_row = band->end_row - 1;
    int64_t start = first_column(band, band->first_row);
    int64_t end = end_column(band, last_row);
    populate(band, target);
    bool is_short = qog_step_is_short(value);
    for (int64_t left = start; left < end; left += QOG_SPAN) {
        int lanes = (int)qog_least(QOG_SPAN, end - left);
        qog_frame_count(frame, 1, left, lanes);
        if (!qog_frame_prepare(frame, lanes))
            return;
        for (int64_t row = band->first_row; row <= last_row; row++) {
            int64_t first = qog_most(left, first_column(band, row));
            int count = (int)qog_most(0, qog_least(left + lanes, end_column(band, row)) - first);
            if (!count)
                continue;
            qog_frame_set(frame, 0, row);
            if (!qog_frame_run(frame, lanes))
                return;
            const qog_value *values = qog_frame_output(frame, 0, lanes) + (first - left);
            if (target->checks)
                check(target, value->real, row << target->shift | first, values, count, faults);
            if (target->address)
                store(target->dtype, value->real, is_short, values, count,
                      cell_address(target, row, first));
        }
    }
}

void qog_cpu_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                   const qog_target *target) {
    if (s->job->backend->debug & QOG_DEBUG_COMPILE)
        qog_compiler_try(s, qog_emit_cells(s, &qog_cuda_dialect, program, region, target).source);
    qog_cpu_lane *lane = qog_cpu_lane_of(s);
    int64_t rows = region->end_row - region->first_row;
    int threads = threads_for(s, (program->work + 8) * (double)rows *
                                     (double)(region->end_column - region->first_column));
    int64_t band_rows = qog_least(BAND_ROWS, (rows + threads - 1) / threads);
    qog_arena arena = {0};
    qog_frame **frames = create_frames(s, &arena, program, QOG_SPAN, true, threads);
    atomic_llong next_row = region->first_row;
    unsigned long long key = lane->faults.key;
    unsigned types = lane->faults.types;
#pragma omp parallel for if (threads > 1) reduction(min : key) reduction(| : types)
    for (int part = 0; part < threads; part++) {
        qog_faults faults = {.key = ~0ULL};
        qog_region band = *region;
        while ((band.first_row = atomic_fetch_add(&next_row, band_rows)) < region->end_row) {
            band.end_row = qog_least(band.first_row + band_rows, region->end_row);
            write_band(frames[part], qog_program_output(program, 0), &band, target, &faults);
        }
        key = faults.key < key ? faults.key : key;
        types |= faults.types;
    }
    lane->faults = (qog_faults){key, types};
    qog_arena_free(&arena);
    qog_scope_poll(s);
}
