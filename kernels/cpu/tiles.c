/* The extremes of a view's tiles, on the CPU. Each thread takes whole rows of tiles. */
#include "cpu.h"

#include <errno.h>
#include <sys/mman.h>

enum { MANY_BYTES = 1 << 20 };

typedef struct tile_row {
    double *low, *high;
    int64_t nonzeros;
} tile_row;

static void widen(tile_row *row, int64_t tile, double value) {
    row->low[tile] = value < row->low[tile] ? value : row->low[tile];
    row->high[tile] = value > row->high[tile] ? value : row->high[tile];
}

static void take_cell(tile_row *row, int64_t tile, double value) {
    widen(row, tile, value);
    row->nonzeros += value != 0;
}

/* Comparing in the view's own type lets the loop be vectorised. */
#define TAKE_RUN(type)                                  \
    do {                                                \
        const type *values = cells->values;             \
        type low = 0, high = 0;                         \
        int64_t nonzeros = 0;                           \
        for (int64_t k = first; k < end; k++) {         \
            low = values[k] < low ? values[k] : low;    \
            high = values[k] > high ? values[k] : high; \
            nonzeros += values[k] != 0;                 \
        }                                               \
        widen(row, tile, (double)low);                  \
        widen(row, tile, (double)high);                 \
        row->nonzeros += nonzeros;                      \
    } while (0)

static void take_run(tile_row *row, int64_t tile, const qog_cells *cells, int64_t first,
                     int64_t end) {
    switch (cells->dtype) {
    case QOG_F64: TAKE_RUN(double); break;
    case QOG_F32: TAKE_RUN(float); break;
    case QOG_I32: TAKE_RUN(int32_t); break;
    case QOG_I16: TAKE_RUN(int16_t); break;
    case QOG_I8: TAKE_RUN(int8_t); break;
    default:
        for (int64_t k = first; k < end; k++)
            take_cell(row, tile, qog_dtype_read(cells->dtype, cells->values, k));
    }
}

static void take_row(tile_row *row, const qog_cells *cells, int64_t span, int64_t i) {
    if (cells->h)
        take_cell(row, i / span, cells->h[i]);
    if (cells->row_start) {
        for (int64_t k = cells->row_start[i]; k < cells->row_start[i + 1]; k++)
            if (cells->column[k] > i)
                take_cell(row, cells->column[k] / span,
                          qog_dtype_read(cells->dtype, cells->values, k));
        return;
    }
    int64_t place = qog_row_place(cells->stride, cells->packed, i);
    for (int64_t tile = i / span; tile * span < cells->bits; tile++)
        take_run(row, tile, cells, place + qog_most(tile * span, i),
                 place + qog_least((tile + 1) * span, cells->bits));
}

void qog_cpu_tiles(qog_scope *s, const qog_memory *memory, const qog_geometry *geometry,
                   const qog_tiles *tiles) {
    /* A sealed view is no longer mapped. */
    void *address =
        mmap(NULL, (size_t)memory->bytes, PROT_READ, MAP_PRIVATE, memory->descriptor, 0);
    if (address == MAP_FAILED)
        QOG_RAISE(s, QOG_LIMIT, "the server cannot map the view (%s); raise its `ulimit -v`",
                  strerror(errno));
    qog_cells cells = qog_cells_at(address, geometry);
    const atomic_bool *cancelled = s->job->cancelled;
    int64_t side = tiles->side, span = tiles->span, nonzeros = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : nonzeros) if (memory->bytes > MANY_BYTES)
    for (int64_t r = 0; r < side; r++) {
        if (cancelled && *cancelled)
            continue;
        tile_row row = {tiles->low + r * side, tiles->high + r * side, 0};
        memset(row.low, 0, (size_t)side * sizeof *row.low);
        memset(row.high, 0, (size_t)side * sizeof *row.high);
        for (int64_t i = r * span; i < qog_least((r + 1) * span, cells.bits); i++)
            take_row(&row, &cells, span, i);
        nonzeros += row.nonzeros;
    }
    *tiles->nonzeros = nonzeros;
    munmap(address, (size_t)memory->bytes);
    qog_scope_poll(s);
}
