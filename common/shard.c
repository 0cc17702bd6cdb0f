/* Cutting a view's rows into shards of about the same size. */
#include <qog/view.h>

#include "fail.h"
#include "number.h"

#include <inttypes.h>

static qog_wide cells_before(qog_layout layout, int64_t rows, qog_wide row) {
    return layout == QOG_PACKED ? row * rows - row * (row - 1) / 2 : row;
}

/* The first row that has at least that share of the cells before it. It uses whole numbers alone,
 * so that every machine cuts in the same place. */
static int64_t cut_before(qog_layout layout, int64_t rows, int64_t shard, int64_t shards) {
    qog_wide all = cells_before(layout, rows, rows);
    qog_wide share = all / shards * shard + (all % shards * shard + shards - 1) / shards;
    int64_t low = 0, high = rows;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (cells_before(layout, rows, middle) < share)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

qog_status qog_shard_rows(qog_layout layout, int64_t rows, int64_t shard, int64_t shards,
                          qog_range *range) {
    if (!qog_layout_name(layout) || rows < 0)
        return QOG_FAIL(QOG_INVALID, "shards need a layout from qog/types.h, and 0 or more rows");
    if (shards < 1)
        return QOG_FAIL(QOG_INVALID, "a view cannot have %" PRId64 " shards; ask for 1 or more",
                        shards);
    if (shard < 0 || shard >= shards)
        return QOG_FAIL(QOG_INVALID,
                        "there is no shard %" PRId64 " of %" PRId64 "; count from 0 to %" PRId64,
                        shard, shards, shards - 1);
    *range = (qog_range){cut_before(layout, rows, shard, shards),
                         cut_before(layout, rows, shard + 1, shards)};
    return QOG_OK;
}
