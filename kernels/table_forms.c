/* The other forms of a table that kernels read. */
#include "table_forms.h"

#include "cpu/narrow.h"
#include "task.h"

#include <stdlib.h>

/* A sparse table gets a dense form on the host if that is at most SPREAD times larger. */
enum { SPREAD = 16, LARGEST_SPREAD = 1 << 30, LARGEST_COPY = 1 << 26, TILE = 64 };

static int64_t key_of(const qog_table *table, int64_t entry) {
    return table->sparse ? ((const int64_t *)table->keys.host)[entry] : entry;
}

static qog_value element(const qog_table *table, int64_t position) {
    int64_t count = table->values.count;
    int64_t entry = table->sparse ? qog_search(table->keys.host, count, position) : position;
    bool present = entry < count && key_of(table, entry) == position;
    return present ? qog_column_read(&table->values, entry) : (qog_value){0};
}

bool qog_table_read(const qog_table *table, const int64_t *subscripts, qog_value *value) {
    if (!table->values.host)
        return false;
    int64_t position = 0;
    for (int k = 0; k < table->rank; k++)
        position =
            position * table->shape[k] + qog_most(0, qog_least(subscripts[k], table->shape[k] - 1));
    *value = element(table, position);
    return true;
}

qog_table *qog_table_reorder(qog_scope *s, qog_table *table, int axis, const int64_t *order) {
    int64_t stride = 1;
    for (int k = axis + 1; k < table->rank; k++)
        stride *= table->shape[k];
    int64_t count = table->values.count;
    int64_t *keys = table->sparse ? QOG_NEW(s, int64_t, count) : NULL;
    qog_value *values = QOG_NEW(s, qog_value, count);
    for (int64_t entry = 0; entry < count; entry++) {
        int64_t key = key_of(table, entry);
        int64_t along = key / stride % table->shape[axis];
        key += (order[along] - along) * stride;
        if (keys)
            keys[entry] = key;
        values[keys ? entry : key] = qog_column_read(&table->values, entry);
    }
    return qog_table_derive(s, table->rank, table->shape, count, keys, values, table->values.real);
}

/* Makes room for a form whose values lie in the table's bounds. The caller holds the lock. */
static void *start_form(qog_table *table, int form, qog_dtype dtype, int64_t count) {
    void *room = qog_arena_allocate(&table->arena, count, qog_dtype_size(dtype));
    table->forms[form] = (qog_column){dtype,
                                      count,
                                      room,
                                      table->values.real,
                                      table->low,
                                      table->high,
                                      table->nonzeros,
                                      .lock = table->values.lock};
    return room;
}

static void store(const qog_column *form, void *room, int64_t place, qog_value value) {
    if (form->real)
        qog_store_real(form->dtype, room, place, value.real);
    else
        qog_store_whole(form->dtype, room, place, value.whole);
}

/* Not bytes: a GPU finds a wider element's address in one instruction, and a byte's in two. */
static qog_dtype narrowest(const qog_table *table) {
    if (table->values.real)
        return table->values.dtype == QOG_F32 ? QOG_F32 : QOG_F64;
    long double size = fmaxl(-table->low, table->high);
    return size <= INT16_MAX ? QOG_I16 : size <= INT32_MAX ? QOG_I32 : QOG_I64;
}

static void make_entries(qog_table *table) {
    int64_t *keys = start_form(table, QOG_FORM_KEYS, QOG_I64, table->nonzeros);
    void *room =
        keys ? start_form(table, QOG_FORM_ENTRIES, narrowest(table), table->nonzeros) : NULL;
    if (!room)
        return;
    qog_column_bound(&table->forms[QOG_FORM_KEYS], 0, table->size - 1, true);
    for (int64_t position = 0, entry = 0; entry < table->nonzeros; position++) {
        qog_value value = qog_column_read(&table->values, position);
        if (table->values.real ? value.real == 0 : value.whole == 0)
            continue;
        keys[entry] = position;
        store(&table->forms[QOG_FORM_ENTRIES], room, entry++, value);
    }
}

/* Copies the values at first + places[k], which are evenly spaced. */
static void copy_run(const qog_column *from, int64_t first, const qog_value *places, int count,
                     const qog_column *form, void *out) {
    if (from->dtype == QOG_F64 && form->dtype == QOG_I16) { /* the usual case, in one pass */
        const double *doubles = (const double *)from->host + first;
        for (int64_t k = 0, step = places[1].whole; k < count; k++)
            ((int16_t *)out)[k] = (int16_t)doubles[k * step];
        return;
    }
    qog_value values[QOG_SPAN];
    qog_lanes_load(from, first, places, count, values);
    qog_span_store(form->dtype, form->real ? QOG_KIND_REAL : QOG_KIND_WHOLE, values, count, out);
}

/* A few of the table's rows at a time, which stay in the cache for all of the lines. */
static void copy_lines(const qog_column *from, int64_t lines, const qog_column *form, char *room) {
    int64_t length = from->count / lines, size = (int64_t)qog_dtype_size(form->dtype);
    int step = lines > 1 ? TILE : QOG_SPAN;
    qog_value places[QOG_SPAN];
    for (int k = 0; k < step; k++)
        places[k].whole = k * lines;
    for (int64_t first = 0; first < length; first += step) {
        int count = (int)qog_least(step, length - first);
        for (int64_t line = 0; line < lines; line++)
            copy_run(from, first * lines + line, places, count, form,
                     room + (line * length + first) * size);
    }
}

static void make_dense(qog_table *table, int form) {
    void *room = start_form(table, form, narrowest(table), table->size);
    if (room && !table->sparse)
        copy_lines(&table->values, form == QOG_FORM_TRANSPOSED ? table->shape[1] : 1,
                   &table->forms[form], room);
    for (int64_t k = 0; room && table->sparse && k < table->values.count; k++)
        store(&table->forms[form], room, key_of(table, k), qog_column_read(&table->values, k));
}

static qog_column *get_form(qog_scope *s, qog_table *table, int form) {
    pthread_mutex_lock(&table->lock);
    if (!table->forms[form].host && form == QOG_FORM_ENTRIES)
        make_entries(table);
    else if (!table->forms[form].host)
        make_dense(table, form);
    bool made = table->forms[form].host != NULL;
    pthread_mutex_unlock(&table->lock);
    if (!made)
        qog_scope_leave(s, QOG_NO_MEMORY());
    return &table->forms[form];
}

bool qog_table_spreads(const qog_table *table) {
    return table->size / SPREAD <= table->nonzeros;
}

bool qog_table_spreads_for(const qog_table *table, double cells) {
    return (double)table->size <= 2 * cells &&
           table->size * (int64_t)qog_dtype_size(narrowest(table)) <= LARGEST_SPREAD;
}

bool qog_table_is_thin(const qog_table *table) {
    return table->sparse || (table->values.host && table->nonzeros <= table->size / 4);
}

void qog_table_entries(qog_scope *s, qog_table *table, qog_column **keys, qog_column **values) {
    *values = table->sparse ? &table->values : get_form(s, table, QOG_FORM_ENTRIES);
    *keys = table->sparse ? &table->keys : &table->forms[QOG_FORM_KEYS];
}

QOG_INLINE bool same_bytes(const qog_column *column, size_t size, int64_t one, int64_t other) {
    const char *bytes = column->host;
    return memcmp(bytes + (size_t)one * size, bytes + (size_t)other * size, size) == 0;
}

/* A band of rows, in tiles, since a column of a large table is one cache miss after another. */
QOG_INLINE bool tiles_mirror(const qog_column *dense, size_t size, int64_t n, int64_t top) {
    for (int64_t left = top; left < n; left += TILE)
        for (int64_t i = top; i < qog_least(top + TILE, n); i++)
            for (int64_t j = left; j < qog_least(left + TILE, n); j++)
                if (!same_bytes(dense, size, i * n + j, j * n + i))
                    return false;
    return true;
}

/* With a constant size, each comparison is one instruction. */
static bool band_mirrors(const qog_column *dense, int64_t n, int64_t top) {
    switch (qog_dtype_size(dense->dtype)) {
    case 8: return tiles_mirror(dense, 8, n, top);
    case 4: return tiles_mirror(dense, 4, n, top);
    case 2: return tiles_mirror(dense, 2, n, top);
    default: return tiles_mirror(dense, 1, n, top);
    }
}

/* Most tables that are not symmetric show it at once, before any thread is woken. */
static bool mirrors_itself(const qog_column *dense, int64_t n) {
    if (!band_mirrors(dense, n, 0))
        return false;
    bool mirrored = true;
#pragma omp parallel for if (n * n > QOG_COLUMN_SHARED) schedule(dynamic) reduction(&& : mirrored)
    for (int64_t top = TILE; top < n; top += TILE)
        mirrored = mirrored && band_mirrors(dense, n, top);
    return mirrored;
}

/* Walking the entries in order meets each row's mirror images in order too. */
static bool entries_mirror(const qog_table *table, int64_t n) {
    const int64_t *keys = table->keys.host;
    int64_t count = table->keys.count;
    int64_t *next = n / SPREAD <= count ? calloc((size_t)n, sizeof *next) : NULL;
    for (int64_t entry = count - 1; next && entry >= 0; entry--)
        next[keys[entry] / n] = entry;
    size_t size = qog_dtype_size(table->values.dtype);
    bool mirrored = true;
    for (int64_t entry = 0; entry < count && mirrored; entry++) {
        int64_t image = keys[entry] % n * n + keys[entry] / n;
        int64_t other = next ? next[keys[entry] % n]++ : qog_search(keys, count, image);
        mirrored =
            other < count && keys[other] == image && same_bytes(&table->values, size, other, entry);
    }
    free(next);
    return mirrored;
}

bool qog_table_is_symmetric(qog_table *table) {
    int64_t n = table->shape[0];
    if (n != table->shape[1] || !table->values.host)
        return false;
    pthread_mutex_lock(&table->lock);
    if (table->symmetry == QOG_UNTESTED) {
        bool mirrored =
            table->sparse ? entries_mirror(table, n) : mirrors_itself(&table->values, n);
        table->symmetry = mirrored ? QOG_IS_SYMMETRIC : QOG_IS_ASYMMETRIC;
    }
    bool symmetric = table->symmetry == QOG_IS_SYMMETRIC;
    pthread_mutex_unlock(&table->lock);
    return symmetric;
}

static qog_expr transposed_position(qog_scope *s, const qog_table *table, const qog_expr *at) {
    return qog_expr_flatten(s, 2, (int64_t[]){table->shape[1], table->shape[0]},
                            (qog_expr[]){at[1], at[0]});
}

static qog_expr search_entries(qog_scope *s, qog_table *table, qog_expr position) {
    qog_expr entry = qog_expr_search(s, &table->keys, position);
    qog_expr present = qog_equal(s, qog_expr_load(s, &table->keys, entry), position);
    return qog_when(s, present, qog_expr_load(s, &table->values, entry));
}

/* A dense form that is made on the device, and lasts for this run of the scope. */
static qog_column *spread_on_device(qog_scope *s, qog_table *table, bool transposed) {
    const qog_column *name = &table->forms[transposed ? QOG_FORM_TRANSPOSED : QOG_FORM_DENSE];
    qog_column *dense = (qog_column *)qog_map_get(&s->spread, name);
    if (dense)
        return dense;
    qog_backend *backend = s->job->backend;
    qog_expr entry = qog_expr_index(s, 0, table->keys.count - 1);
    qog_expr outputs[] = {qog_expr_load(s, &table->keys, entry),
                          qog_expr_load(s, &table->values, entry)};
    if (transposed) {
        qog_expr at[2];
        qog_expr_unflatten(s, 2, table->shape, outputs[0], at);
        outputs[0] = transposed_position(s, table, at);
    }
    qog_task task = qog_task_make(s, entry, (qog_exprs){2, outputs});
    qog_entries entries = qog_entries_create(s, backend, task.count, table->values.real);
    qog_task_fill(s, &task, 0, task.count, backend,
                  (void *[]){entries.keys->address, entries.values->address});

    qog_dtype dtype = narrowest(table);
    int64_t bytes = table->size * (int64_t)qog_dtype_size(dtype);
    void *room = qog_buffer_create(s, backend, bytes)->address;
    backend->ops->set(s, room, 0, bytes, bytes, 1);
    backend->ops->place(s, qog_entries_pairs(&entries), entries.real,
                        &(qog_target){.address = room, .dtype = dtype, .shift = 62});
    dense = QOG_NEW(s, qog_column, 1);
    *dense = (qog_column){dtype,
                          table->size,
                          backend->ops->host_memory ? room : NULL,
                          table->values.real,
                          table->low,
                          table->high,
                          table->nonzeros,
                          .device = room};
    qog_map_put(s, &s->spread, name, dense);
    return dense;
}

static qog_column *form_for_cells(qog_scope *s, qog_table *table, bool transposed) {
    if (table->sparse)
        return spread_on_device(s, table, transposed);
    bool narrows = table->values.host && table->size <= LARGEST_COPY &&
                   narrowest(table) != table->values.dtype;
    return transposed ? get_form(s, table, QOG_FORM_TRANSPOSED)
           : narrows  ? get_form(s, table, QOG_FORM_DENSE)
                      : &table->values;
}

qog_expr qog_table_lower(qog_scope *s, qog_table *table, const qog_expr *subscripts,
                         qog_cell_kernel kernel) {
    qog_expr position = qog_expr_flatten(s, table->rank, table->shape, subscripts);
    qog_expr fast = kernel.column;
    bool every_cell = fast && qog_expr_uses(position, fast) && position->free.count > 1;
    if (!every_cell || (table->sparse && !qog_table_spreads_for(table, kernel.cells))) {
        if (table->sparse && !qog_table_spreads(table))
            return search_entries(s, table, position);
        return qog_expr_load(s, table->sparse ? get_form(s, table, QOG_FORM_DENSE) : &table->values,
                             position);
    }
    bool strided = table->rank == 2 && table->values.host && qog_expr_uses(subscripts[0], fast) &&
                   !qog_expr_uses(subscripts[1], fast);
    bool mirrors = strided && qog_table_is_symmetric(table);
    bool transposed = strided && !mirrors && (table->sparse || table->size <= LARGEST_COPY);
    return qog_expr_load(s, form_for_cells(s, table, transposed),
                         mirrors || transposed ? transposed_position(s, table, subscripts)
                                               : position);
}
