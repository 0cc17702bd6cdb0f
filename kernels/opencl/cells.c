/* Writing a region of a view: the device fills a slab of it at a time, which is copied into place.
 */
#include "device.h"

#include "grid.h"

/* A slab's rows start on multiples of ALIGNED cells, which suits every tiling. A place in it must
 * fit in 32 bits, even when its cells are only checked. */
enum { ALIGNED = 32, MOST_CELLS = 1 << 30 };

typedef struct sweep {
    qog_scope *scope;
    const qog_program *program;
    const qog_target *target;
    qog_tiling tiling;
    qog_cl_call call;
    int64_t size; /* of a cell */
} sweep;

/* A rectangle of cells on the device, laid out by `target`. */
typedef struct slab {
    qog_region region;
    qog_target target;
    int64_t left; /* the column at which its rows start */
    cl_mem buffer;
} slab;

/* The same cells, with only the columns in which there are some. */
static qog_region narrowed(qog_region region) {
    region.first_column = qog_most(region.first_column, region.first_row + region.first_offset);
    region.end_column = qog_least(region.end_column, region.end_row - 1 + region.end_offset);
    return region;
}

/* Up to `rows` rows off the top of `rest`. */
static qog_region take_rows(qog_region *rest, int64_t rows) {
    qog_region part = *rest;
    part.end_row = rest->first_row = qog_least(rest->end_row, rest->first_row + rows);
    return narrowed(part);
}

static int64_t width_of(const qog_region *region) {
    return region->end_column - region->first_column;
}

static qog_cl_buffer *upload_patched(const sweep *w, const qog_region *region, int64_t *count) {
    const qog_target *t = w->target;
    int64_t first = qog_search(t->patched, t->patched_count, region->first_row << t->shift);
    int64_t end = qog_search(t->patched, t->patched_count, region->end_row << t->shift);
    *count = end - first;
    return *count ? qog_cl_upload(w->scope, t->patched + first, *count * (int64_t)sizeof(int64_t),
                                  "the list of scattered cells")
                  : NULL;
}

static void note_faults(const sweep *w, const slab *part, cl_mem buffer) {
    qog_scope *s = w->scope;
    cl_uint found[2];
    qog_cl_need(s,
                qog_cl.clEnqueueReadBuffer(qog_cl_lane_of(s)->queue, buffer, CL_TRUE, 0,
                                           sizeof found, found, 0, NULL, NULL),
                "check the view");
    int64_t row = part->region.first_row + found[1] / part->target.stride;
    int64_t column = part->left + found[1] % part->target.stride;
    if (!found[0])
        return;
    uint64_t key = (uint64_t)(row << w->target->shift | column);
    qog_faults *faults = &qog_cpu_lane_of(s)->faults;
    *faults = (qog_faults){key < faults->key ? key : faults->key, faults->types | found[0]};
}

static void compute(const sweep *w, const slab *part) {
    static const cl_uint none[] = {0, ~0U};
    qog_scope *s = w->scope;
    bool checks = w->target->checks;
    int64_t patched_count = 0;
    qog_cl_buffer *keys = checks ? upload_patched(w, &part->region, &patched_count) : NULL;
    qog_cl_buffer *faults = checks ? qog_cl_upload(s, none, sizeof none, "a check's result") : NULL;
    cl_mem patched = keys ? keys->handle : NULL, found = faults ? faults->handle : NULL;
    for (qog_region rest = part->region; rest.first_row < rest.end_row;) {
        qog_grid grid = qog_grid_take(&rest, w->program, w->tiling, &part->target);
        const qog_cl_parameter parameters[] = {
            QOG_CL_PARAMETER(grid.region),         QOG_CL_PARAMETER(part->buffer),
            QOG_CL_PARAMETER(part->target.stride), QOG_CL_PARAMETER(part->target.origin),
            QOG_CL_PARAMETER(w->target->shift),    QOG_CL_PARAMETER(patched),
            QOG_CL_PARAMETER(patched_count),       QOG_CL_PARAMETER(grid.period),
            QOG_CL_PARAMETER(grid.groups),         QOG_CL_PARAMETER(found)};
        if (grid.across)
            s->timing.device_seconds +=
                qog_cl_launch(s, w->call, grid.across, grid.down, w->tiling.threads, parameters,
                              QOG_COUNT(parameters));
    }
    if (checks)
        note_faults(w, part, found);
    qog_cl_buffer_free(keys);
    qog_cl_buffer_free(faults);
}

/* Starts to copy the next rows to the tray, and returns them. */
static qog_region fetch(const sweep *w, const slab *part, qog_region *rest, char *tray) {
    int64_t pitch = part->target.stride * w->size;
    qog_region piece = take_rows(rest, QOG_TRAY_BYTES / pitch);
    if (piece.first_row == piece.end_row || width_of(&piece) <= 0)
        return (qog_region){0};
    size_t from[] = {(size_t)((piece.first_column - part->left) * w->size),
                     (size_t)(piece.first_row - part->region.first_row), 0};
    size_t extent[] = {(size_t)(width_of(&piece) * w->size),
                       (size_t)(piece.end_row - piece.first_row), 1};
    cl_command_queue queue = qog_cl_lane_of(w->scope)->queue;
    cl_int result =
        qog_cl.clEnqueueReadBufferRect(queue, part->buffer, CL_FALSE, from, (size_t[3]){0}, extent,
                                       (size_t)pitch, 0, (size_t)pitch, 0, tray, 0, NULL, NULL);
    qog_cl_need(w->scope, result ? result : qog_cl.clFlush(queue), "copy the view");
    return piece;
}

/* The host empties one tray into the view while the device fills the other. */
static void deliver(const sweep *w, const slab *part) {
    qog_scope *s = w->scope;
    char *trays[] = {qog_cl_trays(s), qog_cl_trays(s) + QOG_TRAY_BYTES};
    qog_region rest = part->region, arrived = {0};
    for (int k = 0; rest.first_row < rest.end_row || arrived.end_row; k ^= 1) {
        qog_region coming = fetch(w, part, &rest, trays[k]);
        qog_cpu_paste(s, &arrived, w->target, trays[!k], part->target.stride * w->size);
        qog_cl_need(s, qog_cl.clFinish(qog_cl_lane_of(s)->queue), "copy the view");
        qog_scope_poll(s);
        arrived = coming;
    }
}

/* The stride of a slab that has these columns. */
static int64_t stride_for(const qog_region *region) {
    return qog_round_up(region->end_column, ALIGNED) - region->first_column / ALIGNED * ALIGNED;
}

static void write_strip(const sweep *w, qog_region rest, int64_t most_cells) {
    while (rest.first_row < rest.end_row) {
        qog_region all = narrowed(rest);
        if (width_of(&all) <= 0)
            return;
        slab part = {.region = take_rows(&rest, most_cells / stride_for(&all))};
        if (width_of(&part.region) <= 0)
            continue;
        int64_t stride = stride_for(&part.region), top = part.region.first_row;
        part.left = part.region.first_column / ALIGNED * ALIGNED;
        part.target = (qog_target){.stride = stride, .origin = top * stride + part.left};
        qog_scope_poll(w->scope);
        if (w->target->address)
            part.buffer = qog_cl_slab(w->scope, (part.region.end_row - top) * stride * w->size);
        compute(w, &part);
        if (w->target->address)
            deliver(w, &part);
    }
}

void qog_cl_cells(qog_scope *s, const qog_program *program, const qog_region *region,
                  const qog_target *target) {
    const qog_cl_state *state = qog_cl_state_of(s);
    qog_emitted emitted = qog_emit_cells(s, &state->dialect, program, region, target);
    sweep w = {s,
               program,
               target,
               emitted.tiling,
               qog_cl_prepare(s, &emitted),
               (int64_t)qog_dtype_size(target->dtype)};
    int64_t most_cells = target->address ? state->largest_slab / w.size : MOST_CELLS;
    /* A row must fit in a slab and in a tray, so very long ones are cut into strips. */
    int64_t widest = qog_least(most_cells, QOG_TRAY_BYTES / w.size) - 2L * ALIGNED;
    for (qog_region strip = *region; strip.first_column < region->end_column;
         strip.first_column += widest) {
        strip.end_column = qog_least(strip.first_column + widest, region->end_column);
        write_strip(&w, strip, most_cells);
    }
}
