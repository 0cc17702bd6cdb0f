/* The grid of blocks with which templates/cells.h covers a region. */
#include "grid.h"

#include "sort.h"

enum { MOST_GRID_ROWS = 65535, HEAVY_WORK = 1000, FEW_ROWS = 512 };

/* The least distance between rows that start alike modulo `alignment`, a power of two. A packed
 * row's place has the term i(i+1)/2, which repeats after twice that. */
static int period_of(const qog_target *target, int alignment) {
    if (!target->address)
        return 1;
    if (target->packed)
        return 2 * alignment;
    int period = 1;
    while (period * target->stride % alignment)
        period *= 2;
    return period;
}

/* The most blocks that any group of rows needs in band number k, which has `band` rows. */
static int64_t blocks_across(const qog_region *region, qog_tiling t, int64_t band, int64_t k) {
    int64_t top = region->first_row + k * band;
    int64_t width = (int64_t)t.threads * t.vector * t.stores;
    int64_t columns = qog_least(region->end_column, top + band + region->end_offset) -
                      qog_most(region->first_column, top + region->first_offset);
    return columns > 0 ? (columns + t.alignment + width - 1) / width : 0;
}

qog_grid qog_grid_take(qog_region *rest, const qog_program *program, qog_tiling tiling,
                       const qog_target *target) {
    qog_grid grid = {.region = *rest, .period = period_of(target, tiling.alignment)};
    /* A few rows of heavy cells fill the GPU only if each row has blocks of its own. */
    int64_t rows = rest->end_row - rest->first_row;
    while (program->work > HEAVY_WORK && rows <= FEW_ROWS && grid.period < rows)
        grid.period *= 2;
    int64_t band = (int64_t)grid.period * tiling.rows;
    rows = qog_least(rows, MOST_GRID_ROWS / grid.period * band);
    grid.region.end_row = rest->first_row += rows;
    int64_t bands = (rows + band - 1) / band;
    for (int64_t k = 0; 2 * k < bands; k++)
        grid.across =
            qog_most(grid.across, blocks_across(&grid.region, tiling, band, k) +
                                      blocks_across(&grid.region, tiling, band, bands - 1 - k));
    grid.groups = (unsigned)(bands * grid.period);
    grid.down = (grid.groups + 1) / 2;
    return grid;
}
