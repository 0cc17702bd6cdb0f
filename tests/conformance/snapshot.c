/* A host copy of a view, checked against the rules of its layout. */
#include "snapshot.h"

#include "session.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#ifdef QOG_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition))                                                   \
            return QOG_FAIL(QOG_FAILED, "the view breaks: %s", #condition); \
    } while (0)

#define BAD_CELL(what, i, j) \
    QOG_FAIL(QOG_FAILED, "cell (%" PRId64 ", %" PRId64 ") %s", (int64_t)(i), (int64_t)(j), what)

enum { ARRAY_ALIGNMENT = 256, ROW_ALIGNMENT = 16, GPU_BLOCK = 2 << 20 };

exact number_value(const qog_number *number) {
    return number->whole ? strtold(number->text, NULL) : number->value;
}

static exact half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent ? (1024 + fraction) * (double)(1U << (exponent - 1)) : fraction;
    return exponent == 31 ? NAN : (bits >> 15 ? -size : size) / (1 << 24);
}

static inline exact value_at(const snapshot *copy, int64_t place) {
    const void *values = copy->bytes;
    switch (copy->geometry.dtype) {
    case QOG_F64: return ((const double *)values)[place];
    case QOG_F32: return ((const float *)values)[place];
    case QOG_F16: return half_value(((const uint16_t *)values)[place]);
    case QOG_I64: return ((const int64_t *)values)[place];
    case QOG_I32: return ((const int32_t *)values)[place];
    case QOG_I16: return ((const int16_t *)values)[place];
    default: return ((const int8_t *)values)[place];
    }
}

static qog_status check_zeros(const uint8_t *bytes, int64_t from, int64_t to, const char *what) {
    uint8_t any = 0;
    for (int64_t at = from; at < to; at++)
        any |= bytes[at];
    if (any)
        return QOG_FAIL(QOG_FAILED, "bytes %" PRId64 " to %" PRId64 ", %s, are not all zero", from,
                        to, what);
    return QOG_OK;
}

static qog_status check_shape(const qog_geometry *g) {
    int64_t n = g->bits, size = (int64_t)qog_dtype_size(g->dtype);
    bool square = g->layout == QOG_UPPER || g->layout == QOG_SYMMETRIC;
    REQUIRE(size > 0 && g->rank == (square ? 2 : 1) && g->strides[g->rank - 1] == 1);
    REQUIRE(!g->is_shard && g->rows.first == 0 && g->rows.end == n);
    REQUIRE(!square || (g->shape[0] == n && g->shape[1] == n && g->strides[0] >= n));
    REQUIRE(g->layout != QOG_PACKED || g->shape[0] == triangle_size(n));
    REQUIRE(g->layout != QOG_UPPER || g->strides[0] == n || n == 0);
    REQUIRE(g->layout != QOG_SYMMETRIC || n == 0 || g->strides[0] * size % ROW_ALIGNMENT == 0);
    REQUIRE((g->h_at >= 0) == (g->layout == QOG_SYMMETRIC || g->layout == QOG_CSR));
    REQUIRE((g->row_start_at >= 0) == (g->layout == QOG_CSR));
    REQUIRE((g->column_at >= 0) == (g->layout == QOG_CSR));
    return QOG_OK;
}

typedef struct span {
    int64_t at, bytes;
} span;

static int compare_spans(const void *left, const void *right) {
    const span *a = left, *b = right;
    int64_t order = a->at != b->at ? a->at - b->at : a->bytes - b->bytes;
    return (order > 0) - (order < 0);
}

/* The arrays are aligned and apart, and every byte outside them is zero. */
static qog_status check_arrays(const snapshot *copy) {
    const qog_geometry *g = &copy->geometry;
    span arrays[] = {{0, g->shape[0] * g->strides[0] * (int64_t)qog_dtype_size(g->dtype)},
                     {g->h_at, 8 * g->bits},
                     {g->row_start_at, 8 * (g->bits + 1)},
                     {g->column_at, 4 * g->shape[0]}};
    qsort(arrays, QOG_COUNT(arrays), sizeof *arrays, compare_spans);
    int64_t end = 0;
    for (const span *array = arrays; array < arrays + QOG_COUNT(arrays); array++) {
        if (array->at < 0)
            continue;
        REQUIRE(array->at % ARRAY_ALIGNMENT == 0 && array->at >= end);
        REQUIRE(array->at + array->bytes <= g->bytes);
        QOG_TRY(check_zeros(copy->bytes, end, array->at, "between two arrays"));
        end = array->at + array->bytes;
    }
    return check_zeros(copy->bytes, end, g->bytes, "after the last array");
}

/* A mapping shows whole pages, or whole blocks of a GPU, so what follows the contents is public. */
qog_status snapshot_check_tail(const qog_view_info *info) {
    int64_t bytes = info->geometry->bytes, unit = info->device < 0 ? getpagesize() : GPU_BLOCK;
    int64_t length = (unit - bytes % unit) % unit;
    if (length == 0)
        return QOG_OK;
    const uint8_t *tail = (const uint8_t *)info->values + bytes;
#ifdef QOG_HAVE_CUDA
    static uint8_t copied[GPU_BLOCK];
    if (info->device >= 0) {
        REQUIRE(cudaSetDevice(info->device) == cudaSuccess);
        REQUIRE(cudaMemcpy(copied, tail, (size_t)length, cudaMemcpyDeviceToHost) == cudaSuccess);
        tail = copied;
    }
#endif
    return check_zeros(tail, 0, length, "counted from the end of the view's contents");
}

static qog_status check_pointers(const qog_view_info *info) {
    const qog_geometry *g = info->geometry;
    const char *base = info->values;
    REQUIRE(base || g->bytes == 0);
    if (!base)
        return QOG_OK;
    REQUIRE((const char *)info->h == (g->h_at < 0 ? NULL : base + g->h_at));
    REQUIRE((const char *)info->row_start == (g->row_start_at < 0 ? NULL : base + g->row_start_at));
    REQUIRE((const char *)info->column == (g->column_at < 0 ? NULL : base + g->column_at));
    return QOG_OK;
}

static qog_status unpack_square(snapshot *copy) {
    const qog_geometry *g = &copy->geometry;
    int64_t n = g->bits, stride = g->strides[0], size = (int64_t)qog_dtype_size(g->dtype);
    bool upper = g->layout == QOG_UPPER;
    for (int64_t i = 0; i < n; i++) {
        int64_t row = i * stride;
        QOG_TRY(check_zeros(copy->bytes, (row + n) * size, (row + stride) * size, "after a row"));
        QOG_TRY(check_zeros(copy->bytes, (upper ? row : row + i) * size,
                            (upper ? row + i : row + i + 1) * size,
                            upper ? "below the diagonal" : "on the diagonal"));
        for (int64_t j = i; j < n; j++) {
            exact value = value_at(copy, row + j);
            copy->cells[triangle_place(n, i, j)] = value;
            if (!upper && value != value_at(copy, j * stride + i))
                return BAD_CELL("differs from its mirror image", i, j);
        }
    }
    return QOG_OK;
}

static qog_status unpack_csr(snapshot *copy) {
    const qog_geometry *g = &copy->geometry;
    const int64_t *start = (const int64_t *)(copy->bytes + g->row_start_at);
    const int32_t *column = (const int32_t *)(copy->bytes + g->column_at);
    int64_t n = g->bits, above = 0, below = 0;
    REQUIRE(start[0] == 0 && start[n] == g->shape[0]);
    for (int64_t i = 0; i < n; i++) {
        REQUIRE(start[i] <= start[i + 1] && start[i + 1] <= start[n]);
        for (int64_t entry = start[i]; entry < start[i + 1]; entry++) {
            int64_t j = column[entry];
            if (j < 0 || j >= n || j == i || (entry > start[i] && j <= column[entry - 1]))
                return BAD_CELL("is out of place in its csr row", i, j);
            exact value = value_at(copy, entry);
            if (j > i)
                copy->cells[triangle_place(n, i, j)] = value;
            else if (copy->cells[triangle_place(n, j, i)] != value)
                return BAD_CELL("differs from its mirror image", i, j);
            above += j > i && value != 0;
            below += j < i && value != 0;
        }
    }
    REQUIRE(above == below);
    return QOG_OK;
}

static qog_status unpack(snapshot *copy) {
    const qog_geometry *g = &copy->geometry;
    copy->cells = allocate(triangle_size(g->bits), sizeof(exact));
    if (g->layout == QOG_PACKED) {
        for (int64_t place = 0; place < g->shape[0]; place++)
            copy->cells[place] = value_at(copy, place);
        return QOG_OK;
    }
    QOG_TRY(g->layout == QOG_CSR ? unpack_csr(copy) : unpack_square(copy));
    for (int64_t i = 0; g->h_at >= 0 && i < g->bits; i++)
        copy->cells[triangle_place(g->bits, i, i)] = ((const double *)(copy->bytes + g->h_at))[i];
    return QOG_OK;
}

qog_status snapshot_take(const qog_view *view, snapshot *copy) {
    const qog_view_info *info = qog_view_describe(view);
    *copy = (snapshot){.geometry = *info->geometry, .offset = info->offset};
    QOG_TRY(check_shape(info->geometry));
    QOG_TRY(check_pointers(info));
    copy->bytes = allocate(copy->geometry.bytes, 1);
    QOG_TRY(qog_view_read(view, 0, (size_t)copy->geometry.bytes, copy->bytes));
    QOG_TRY(check_arrays(copy));
    QOG_TRY(snapshot_check_tail(info));
    return unpack(copy);
}

void snapshot_free(snapshot *copy) {
    free(copy->bytes);
    free(copy->cells);
    *copy = (snapshot){0};
}

static qog_status check_request(const qog_view_info *info, const qog_view_options *options) {
    REQUIRE(info->geometry->layout == options->layout);
    REQUIRE(info->geometry->dtype == options->dtype || options->dtype == QOG_AUTO);
    REQUIRE(info->sharing == (info->device < 0   ? QOG_SHARE_MEMFD
                              : options->protect ? QOG_SHARE_CUDA_FD
                                                 : QOG_SHARE_CUDA_IPC));
    return QOG_OK;
}

qog_status snapshot_acquire(qog_model *model, qog_view_options options, snapshot *copy) {
    *copy = (snapshot){0};
    options.size = sizeof options;
    qog_view *view;
    QOG_TRY(qog_view_acquire(model, &options, &view));
    qog_status status = check_request(qog_view_describe(view), &options);
    if (status == QOG_OK)
        status = snapshot_take(view, copy);
    qog_view_release(view);
    QOG_TRY(status);
    REQUIRE(copy->geometry.bits == qog_model_bits(model));
    return QOG_OK;
}

qog_status snapshot_compare_bytes(const snapshot *a, const snapshot *b) {
    REQUIRE(a->geometry.dtype == b->geometry.dtype && a->geometry.bytes == b->geometry.bytes);
    if (strcmp(a->offset.text, b->offset.text) != 0)
        return QOG_FAIL(QOG_FAILED, "the offsets are %s and %s", a->offset.text, b->offset.text);
    for (int64_t at = 0; at < a->geometry.bytes; at++)
        if (a->bytes[at] != b->bytes[at])
            return QOG_FAIL(QOG_FAILED, "the views differ at byte %" PRId64, at);
    return QOG_OK;
}
