/* Holding a shard against the whole view. */
#include "shards.h"

#include "session.h"

#include <inttypes.h>
#include <string.h>

#define REQUIRE(condition)                                        \
    do {                                                          \
        if (!(condition))                                         \
            return QOG_FAIL(QOG_FAILED, "breaks %s", #condition); \
    } while (0)

static int64_t values_before(const snapshot *whole, int64_t row) {
    const qog_geometry *g = &whole->geometry;
    if (g->layout == QOG_CSR)
        return ((const int64_t *)(whole->bytes + g->row_start_at))[row];
    return g->layout == QOG_PACKED ? triangle_size(g->bits) - triangle_size(g->bits - row)
                                   : row * g->strides[0];
}

static qog_status check_geometry(const qog_geometry *g, qog_range rows, const snapshot *whole) {
    const qog_geometry *all = &whole->geometry;
    int64_t count = rows.end - rows.first;
    int64_t values = values_before(whole, rows.end) - values_before(whole, rows.first);
    REQUIRE(g->layout == all->layout && g->dtype == all->dtype && g->bits == all->bits);
    REQUIRE(g->rows.first == rows.first && g->rows.end == rows.end);
    REQUIRE(g->is_shard == (count < g->bits));
    REQUIRE(g->rank == all->rank && g->shape[0] == (g->rank == 1 ? values : count));
    REQUIRE(g->shape[1] == all->shape[1] && !memcmp(g->strides, all->strides, sizeof g->strides));
    int64_t places[] = {g->h_at, g->row_start_at, g->column_at};
    int64_t present[] = {all->h_at, all->row_start_at, all->column_at};
    int64_t sizes[] = {8 * count, 8 * (count + 1), 4 * values};
    int64_t end = values * (int64_t)qog_dtype_size(g->dtype);
    for (size_t k = 0; k < QOG_COUNT(places); k++) {
        REQUIRE(places[k] == (present[k] < 0 ? -1 : (end + 255) / 256 * 256));
        end = places[k] < 0 ? end : places[k] + sizes[k];
    }
    REQUIRE(g->bytes == end);
    return QOG_OK;
}

static void cut_out(const snapshot *whole, const qog_geometry *g, uint8_t *bytes) {
    const qog_geometry *all = &whole->geometry;
    int64_t first = values_before(whole, g->rows.first), rows = g->rows.end - g->rows.first;
    size_t count = (size_t)(values_before(whole, g->rows.end) - first);
    size_t size = qog_dtype_size(g->dtype);
    memcpy(bytes, whole->bytes + (size_t)first * size, count * size);
    if (g->h_at >= 0)
        memcpy(bytes + g->h_at, whole->bytes + all->h_at + 8 * g->rows.first, 8 * (size_t)rows);
    if (g->layout != QOG_CSR)
        return;
    memcpy(bytes + g->column_at, whole->bytes + all->column_at + 4 * first, 4 * count);
    for (int64_t k = 0; k <= rows; k++)
        ((int64_t *)(bytes + g->row_start_at))[k] = values_before(whole, g->rows.first + k) - first;
}

static qog_status check_view(const qog_view *view, qog_range rows, const snapshot *whole) {
    const qog_view_info *info = qog_view_describe(view);
    QOG_TRY(check_geometry(info->geometry, rows, whole));
    QOG_TRY(snapshot_check_tail(info));
    snapshot got = {*info->geometry, info->offset, .bytes = allocate(info->geometry->bytes, 1)};
    snapshot want = {*info->geometry, whole->offset, .bytes = allocate(info->geometry->bytes, 1)};
    cut_out(whole, info->geometry, want.bytes);
    qog_status status = qog_view_read(view, 0, (size_t)info->geometry->bytes, got.bytes);
    if (status == QOG_OK)
        status = snapshot_compare_bytes(&got, &want);
    snapshot_free(&got);
    snapshot_free(&want);
    return status;
}

qog_status shard_check(qog_model *model, qog_view_options options, qog_range rows,
                       const snapshot *whole) {
    options.size = sizeof options;
    options.layout = whole->geometry.layout;
    options.dtype = whole->geometry.dtype;
    qog_view *view;
    qog_status status = qog_view_acquire(model, &options, &view);
    if (status == QOG_OK)
        status = check_view(view, rows, whole);
    qog_view_release(view);
    if (status == QOG_OK)
        return QOG_OK;
    return QOG_FAIL(status, "rows %" PRId64 ":%" PRId64 " of %" PRId64 ", %s %s: %s", rows.first,
                    rows.end, whole->geometry.bits, qog_layout_name(options.layout),
                    qog_dtype_name(options.dtype), qog_error_message());
}

qog_status shards_check(qog_model *model, qog_view_options options, uint64_t seed,
                        const snapshot *whole) {
    int64_t n = whole->geometry.bits, last = n ? n - 1 : 0;
    int64_t cut = draw_between(&seed, 0, last), next = cut < last ? cut + 1 : cut;
    int64_t cuts[] = {0, cut, next, next, last, n};
    size_t count = QOG_COUNT(cuts) - 1;
    if (the_target.kind != TARGET_CPU) { /* there, each shard compiles kernels */
        cuts[2] = n;
        count = 2;
    }
    for (size_t k = 0; k < count; k++) {
        qog_range rows = {cuts[k], cuts[k + 1]};
        options.rows = &rows;
        QOG_TRY(shard_check(model, options, rows, whole));
    }
    return QOG_OK;
}
