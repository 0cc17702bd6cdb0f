/* A flat array that kernels read: what is known of its values, and where its copies are. */
#include "column.h"

#include "cpu/lanes.h"
#include "engine.h"

enum { KEPT_BYTES = 1 << 20, BLOCK = 1 << 14 };

typedef struct survey {
    long double low, high;
    int64_t nonzeros, fractions, wild;
} survey;

QOG_VECTORISED static survey survey_reals(const double *values, int count) {
    double low = INFINITY, high = -INFINITY;
    int64_t nonzeros = 0, fractions = 0, wild = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : nonzeros, fractions, wild)
    for (int k = 0; k < count; k++) {
        double value = values[k];
        low = value < low ? value : low;
        high = value > high ? value : high;
        nonzeros += value != 0;
        fractions += value != rint(value);
        wild += !(fabs(value) < INFINITY);
    }
    return (survey){low, high, nonzeros, fractions, wild};
}

QOG_VECTORISED static survey survey_wholes(const int64_t *values, int count) {
    int64_t low = INT64_MAX, high = INT64_MIN, nonzeros = 0;
    for (int k = 0; k < count; k++) {
        low = values[k] < low ? values[k] : low;
        high = values[k] > high ? values[k] : high;
        nonzeros += values[k] != 0;
    }
    return (survey){low, high, nonzeros, 0, 0};
}

static survey survey_block(const qog_column *column, int64_t first, int count) {
    if (column->dtype == QOG_I64)
        return survey_wholes((const int64_t *)column->host + first, count);
    if (column->dtype == QOG_F64)
        return survey_reals((const double *)column->host + first, count);
    qog_value values[BLOCK];
    qog_column as_reals = {.dtype = column->dtype, .host = column->host, .real = true};
    qog_lanes_load_run(&as_reals, first, count, values);
    return survey_reals(&values[0].real, count);
}

void qog_column_bound(qog_column *column, long double low, long double high, bool whole) {
    column->low = low;
    column->high = high;
    column->real = !whole || low < -QOG_WHOLE_LIMIT || high > QOG_WHOLE_LIMIT;
}

void qog_column_survey(qog_column *column) {
    long double low = column->count ? INFINITY : 0;
    long double high = -low;
    int64_t nonzeros = 0, fractions = 0, wild = 0;
#pragma omp parallel for if (column->count > QOG_COLUMN_SHARED) reduction(min : low) reduction(max : high) reduction(+ : nonzeros, fractions, wild)
    for (int64_t first = 0; first < column->count; first += BLOCK) {
        survey part = survey_block(column, first, (int)qog_least(BLOCK, column->count - first));
        low = fminl(low, part.low);
        high = fmaxl(high, part.high);
        nonzeros += part.nonzeros;
        fractions += part.fractions;
        wild += part.wild;
    }
    column->nonzeros = nonzeros;
    qog_column_bound(column, wild ? -INFINITY : low, wild ? INFINITY : high, !fractions);
}

qog_column *qog_column_wrap(qog_scope *s, const void *values, int64_t count, bool real) {
    qog_column *column = QOG_NEW(s, qog_column, 1);
    *column = (qog_column){.dtype = real ? QOG_F64 : QOG_I64, .count = count, .host = values};
    qog_column_survey(column);
    return column;
}

qog_value qog_column_read(const qog_column *column, int64_t place) {
    if (column->dtype == QOG_I64 && !column->real)
        return (qog_value){.whole = ((const int64_t *)column->host)[place]};
    double value = qog_dtype_read(column->dtype, column->host, place);
    return column->real ? (qog_value){.real = value} : (qog_value){.whole = (int64_t)value};
}

static void stop_reading(void *object) {
    qog_column *column = object;
    pthread_mutex_lock(column->lock);
    column->readers--;
    pthread_mutex_unlock(column->lock);
}

static const void *keep_on_device(qog_scope *s, qog_column *column, int64_t bytes) {
    qog_backend *backend = s->job->backend;
    qog_status status = QOG_OK;
    pthread_mutex_lock(column->lock);
    column->readers++;
    if (!column->kept.backend) {
        status = qog_memory_create(backend, bytes, QOG_USE_PRIVATE, "a table", &column->kept);
        if (status == QOG_OK)
            status = backend->ops->write(&column->kept, column->host, bytes);
        if (status != QOG_OK)
            qog_memory_free(&column->kept);
    }
    pthread_mutex_unlock(column->lock);
    qog_scope_defer_device(s, stop_reading, column);
    qog_scope_check(s, status);
    return column->kept.address;
}

const void *qog_column_upload(qog_scope *s, qog_column *column) {
    const void *address = column->host ? qog_map_get(&s->uploads, column) : column->device;
    if (address)
        return address;
    int64_t bytes = column->count * (int64_t)qog_dtype_size(column->dtype);
    if (column->lock && bytes >= KEPT_BYTES)
        address = keep_on_device(s, column, bytes);
    else
        address = qog_buffer_upload(s, s->job->backend, column->host, bytes)->address;
    qog_map_put(s, &s->uploads, column, address);
    return address;
}

void qog_column_trim(qog_column *column) {
    if (!column->device && !column->readers)
        qog_memory_free(&column->kept);
}
