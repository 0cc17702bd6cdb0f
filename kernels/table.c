/* Making, checking and freeing tables. */
#include "table_forms.h"

#include "engine.h"
#include "sort.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void release_table(void *table) {
    qog_table_release(table);
}

qog_table *qog_table_retain(qog_table *table) {
    atomic_fetch_add(&table->references, 1);
    return table;
}

void qog_table_hold(qog_scope *s, qog_table *table) {
    qog_scope_defer(s, release_table, qog_table_retain(table));
}

static void each_column(qog_table *table, void (*visit)(qog_column *)) {
    visit(&table->values);
    visit(&table->keys);
    for (int k = 0; k < QOG_FORMS; k++)
        visit(&table->forms[k]);
}

static void free_copy(qog_column *column) {
    qog_memory_free(&column->kept);
}

void qog_table_release(qog_table *table) {
    if (!table || atomic_fetch_sub(&table->references, 1) != 1)
        return;
    each_column(table, free_copy);
    if (table->release)
        table->release(table->context);
    qog_arena_free(&table->arena);
    if (table->payer)
        qog_host_unreserve(table->payer, table->paid);
    pthread_mutex_destroy(&table->lock);
    free(table);
}

void qog_table_trim(qog_table *table) {
    /* The thread that holds the lock may be the one that is asking for room. */
    if (pthread_mutex_trylock(&table->lock) != 0)
        return;
    each_column(table, qog_column_trim);
    pthread_mutex_unlock(&table->lock);
}

static qog_status check_spec(const qog_table_spec *spec, int64_t *size) {
    if (spec->rank < 0 || spec->rank > QOG_MAX_RANK || !qog_dtype_size(spec->dtype))
        return QOG_FAIL(QOG_INVALID,
                        "table '%s' has an unknown type or too many axes; use at most %d",
                        spec->name, QOG_MAX_RANK);
    int64_t room = 1; /* counts an empty axis as 1, so that every stride fits too */
    *size = 1;
    for (int k = 0; k < spec->rank; k++) {
        int64_t length = spec->shape[k];
        if (length < 0 || __builtin_mul_overflow(room, qog_most(length, 1), &room) ||
            room > 1LL << 60)
            return QOG_FAIL(
                QOG_INVALID,
                "table '%s' has a negative axis, or over 2^60 elements; correct its shape",
                spec->name);
        *size *= length;
        if (spec->labels[k] && spec->labels[k]->count != length)
            return QOG_FAIL(QOG_INVALID,
                            "table '%s' has %" PRId64 " labels on an axis of %" PRId64
                            "; give one for each position",
                            spec->name, spec->labels[k]->count, length);
    }
    if (spec->count < 0 || (!spec->sparse && spec->count != *size))
        return QOG_FAIL(QOG_INVALID,
                        "table '%s' has %" PRId64 " values for %" PRId64
                        " elements; correct its shape",
                        spec->name, spec->count, *size);
    return QOG_OK;
}

static qog_status copy_labels(qog_table *table, const qog_table_spec *spec) {
    for (int axis = 0; axis < spec->rank; axis++) {
        if (!spec->labels[axis])
            continue;
        int64_t count = spec->labels[axis]->count;
        qog_labels *labels = qog_arena_allocate(&table->arena, 1, sizeof *labels);
        const char **names = qog_arena_allocate(&table->arena, count, sizeof *names);
        if (!labels || !names)
            return QOG_NO_MEMORY();
        for (int64_t k = 0; k < count; k++) {
            names[k] = qog_arena_string(&table->arena, spec->labels[axis]->names[k]);
            if (!names[k])
                return QOG_NO_MEMORY();
        }
        *labels = (qog_labels){count, names};
        table->labels[axis] = labels;
    }
    return QOG_OK;
}

/* Leaves the entries in `to`: sorted, with repeated ones added up and zeros dropped. */
static qog_status merge_entries(const qog_table *table, const char *name, bool ordered,
                                qog_pairs *to) {
    const qog_column *values = &table->values;
    qog_pairs from = {(int64_t *)table->keys.host, (qog_value *)values->host, values->count};
    int key_bits = qog_bits_for(table->size);
    if (values->dtype != (values->real ? QOG_F64 : QOG_I64)) {
        memcpy(to->keys, from.keys, (size_t)from.count * sizeof *from.keys);
        for (int64_t k = 0; k < from.count; k++)
            to->values[k] = qog_column_read(values, k);
        QOG_TRY(qog_pairs_sort(*to, 0, key_bits));
        from = *to;
    } else if (!ordered) {
        QOG_TRY(qog_pairs_sort_into(*to, from, key_bits));
        from = *to;
    }
    if (qog_pairs_merge(to, from, values->real) >= 0)
        return QOG_FAIL(QOG_LIMIT, "entries of table '%s' add up past 2^62; scale them down", name);
    return QOG_OK;
}

static qog_status tidy_entries(qog_table *table, const char *name, bool ordered) {
    int64_t count = table->values.count;
    int64_t *room = qog_host_allocate(2 * (size_t)count * sizeof *room);
    if (!room)
        return QOG_NO_MEMORY();
    qog_pairs pairs = {room, (qog_value *)(room + count), count};
    qog_status status = merge_entries(table, name, ordered, &pairs);
    if (table->release)
        table->release(table->context);
    table->release = free;
    table->context = room;
    QOG_TRY(status);
    table->keys.host = pairs.keys;
    table->values.host = pairs.values;
    table->values.dtype = table->values.real ? QOG_F64 : QOG_I64;
    table->keys.count = table->values.count = pairs.count;
    qog_column_survey(&table->values);
    return QOG_OK;
}

static qog_status check_keys(qog_table *table, const char *name) {
    const int64_t *keys = table->keys.host;
    bool distinct = true, ordered = true;
    for (int64_t k = 0, last = -1; k < table->keys.count; last = keys[k++]) {
        if (keys[k] < 0 || keys[k] >= table->size)
            return QOG_FAIL(QOG_INVALID,
                            "entry %" PRId64
                            " of table '%s' is outside its shape; subscripts count from 0",
                            k, name);
        distinct &= last != keys[k];
        ordered &= last <= keys[k];
    }
    qog_column_bound(&table->keys, 0, qog_most(table->size - 1, 0), true);
    bool tidy = distinct && ordered && table->values.nonzeros == table->values.count;
    return tidy ? QOG_OK : tidy_entries(table, name, ordered);
}

static void set_bounds(qog_table *table) {
    bool has_zero = table->values.count < table->size;
    table->low = has_zero ? fminl(table->values.low, 0) : table->values.low;
    table->high = has_zero ? fmaxl(table->values.high, 0) : table->values.high;
    table->nonzeros = table->values.nonzeros;
}

/* Before any value is read, since reading a memfd's holes gives them pages. */
static qog_status pay(qog_table *table, const qog_table_spec *spec) {
    size_t each = spec->sparse ? sizeof(int64_t) + sizeof(qog_value) : qog_dtype_size(spec->dtype);
    int64_t bytes = qog_least(spec->count, 1LL << 56) * (int64_t)each;
    for (int axis = 0; axis < spec->rank; axis++)
        for (int64_t k = 0; spec->labels[axis] && k < spec->labels[axis]->count; k++)
            bytes += (int64_t)(strlen(spec->labels[axis]->names[k]) + 1 + sizeof(char *));
    char what[96];
    snprintf(what, sizeof what, "table '%.64s'", spec->name);
    QOG_TRY(qog_host_reserve(spec->payer, bytes, what));
    table->payer = spec->payer;
    table->paid = bytes;
    return QOG_OK;
}

static qog_status take_arrays(qog_table *table, const qog_table_spec *spec) {
    if (spec->payer)
        QOG_TRY(pay(table, spec));
    table->values.host = spec->values;
    table->keys.host = spec->keys;
    if (!spec->release || !spec->count) {
        table->values.host =
            qog_arena_copy(&table->arena, spec->values, spec->count, qog_dtype_size(spec->dtype));
        table->keys.host =
            qog_arena_copy(&table->arena, spec->keys, table->keys.count, sizeof(int64_t));
        if (!table->values.host || !table->keys.host)
            return QOG_NO_MEMORY();
    }
    qog_column_survey(&table->values);
    if (spec->sparse)
        QOG_TRY(check_keys(table, spec->name));
    set_bounds(table);
    return copy_labels(table, spec);
}

/* On failure too, `table` is set or the arrays have been given back. */
static qog_status start_table(const qog_table_spec *spec, qog_table **made) {
    qog_table *table = *made = calloc(1, sizeof *table);
    if (!table) {
        if (spec->release)
            spec->release(spec->context);
        return QOG_NO_MEMORY();
    }
    atomic_init(&table->references, 1);
    pthread_mutex_init(&table->lock, NULL);
    table->release = spec->release;
    table->context = spec->context;
    QOG_TRY(check_spec(spec, &table->size));
    table->rank = spec->rank;
    memcpy(table->shape, spec->shape, (size_t)spec->rank * sizeof *table->shape);
    table->sparse = spec->sparse;
    table->values = (qog_column){.dtype = spec->dtype, .count = spec->count, .lock = &table->lock};
    table->keys = (qog_column){
        .dtype = QOG_I64, .count = spec->sparse ? spec->count : 0, .lock = &table->lock};
    return QOG_OK;
}

static qog_status check_finite(const qog_table *table, const char *name) {
    if (isfinite(table->low) && isfinite(table->high))
        return QOG_OK;
    return QOG_FAIL(QOG_INVALID,
                    "table '%s' holds a NaN or an infinite value; replace it with a number", name);
}

static qog_status conclude(qog_status status, qog_table **table) {
    if (status != QOG_OK) {
        qog_table_release(*table);
        *table = NULL;
    }
    return status;
}

static qog_status make_table(const qog_table_spec *spec, qog_table **table) {
    qog_status status = start_table(spec, table);
    return conclude(status == QOG_OK ? take_arrays(*table, spec) : status, table);
}

qog_status qog_table_create(const qog_table_spec *spec, qog_table **table) {
    QOG_TRY(make_table(spec, table));
    return conclude(check_finite(*table, spec->name), table);
}

static void keep_arrays(void *context) {
    (void)context;
}

static qog_table_spec borrowing_spec(int rank, const int64_t *shape, qog_dtype dtype,
                                     int64_t count) {
    qog_table_spec spec = {
        .name = "(computed)", .rank = rank, .dtype = dtype, .count = count, .release = keep_arrays};
    for (int k = 0; k < rank && k < QOG_MAX_RANK; k++)
        spec.shape[k] = shape[k];
    return spec;
}

qog_table *qog_table_derive(qog_scope *s, int rank, const int64_t *shape, int64_t count,
                            const int64_t *keys, const qog_value *values, bool real) {
    qog_table_spec spec = borrowing_spec(rank, shape, real ? QOG_F64 : QOG_I64, count);
    spec.sparse = keys != NULL;
    spec.keys = keys;
    spec.values = values;
    qog_table *table;
    qog_scope_check(s, make_table(&spec, &table));
    qog_scope_defer(s, release_table, table);
    table->values.lock = table->keys.lock = NULL; /* no one could trim its device copies */
    return table;
}

static qog_column borrow(const qog_column *column) {
    return (qog_column){column->dtype, column->count,    column->host,   column->real, column->low,
                        column->high,  column->nonzeros, column->device, .lock = NULL};
}

qog_table *qog_table_reshape(qog_scope *s, qog_table *table, int rank, const int64_t *shape) {
    qog_table_spec spec = borrowing_spec(rank, shape, table->values.dtype, table->values.count);
    spec.sparse = table->sparse;
    qog_table *alias;
    qog_scope_check(s, conclude(start_table(&spec, &alias), &alias));
    qog_scope_defer(s, release_table, alias);
    alias->values = borrow(&table->values);
    alias->keys = borrow(&table->keys);
    set_bounds(alias);
    return alias;
}

typedef struct snapshot {
    const qog_memory *memory;
    qog_table *table;
} snapshot;

static void take_snapshot(qog_scope *s, void *context) {
    const snapshot *self = context;
    qog_backend *backend = s->job->backend;
    qog_column *values = &self->table->values;
    int64_t bytes = values->count * (int64_t)qog_dtype_size(values->dtype);
    if (bytes > self->memory->bytes)
        QOG_RAISE(s, QOG_INVALID, "the draft is smaller than its shape; create it again");
    qog_scope_check(s,
                    qog_memory_create(backend, bytes, QOG_USE_PRIVATE, "a table", &values->kept));
    backend->ops->copy(s, values->kept.address, self->memory->address, bytes);
    values->device = values->kept.address;
    backend->ops->survey(s, values);
    set_bounds(self->table);
}

qog_status qog_table_snapshot(const qog_job *job, const qog_memory *memory, qog_dtype dtype,
                              int rank, const int64_t *shape, qog_table **table) {
    qog_table_spec spec = borrowing_spec(rank, shape, dtype, 0);
    spec.name = "draft";
    spec.sparse = true; /* until the count is known */
    QOG_TRY(conclude(start_table(&spec, table), table));
    (*table)->sparse = false;
    (*table)->values.count = (*table)->size;
    qog_status status = qog_scope_call(NULL, job, take_snapshot, &(snapshot){memory, *table});
    return conclude(status == QOG_OK ? check_finite(*table, spec.name) : status, table);
}
