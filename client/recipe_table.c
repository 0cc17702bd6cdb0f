/* A recipe's tables, kept in the form in which they are sent. */
#include "recipe_private.h"

#include "fail.h"
#include "sealed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOVE_BYTES = 4 << 20 };

static void free_array(const void *array, size_t bytes, int descriptor) {
    if (descriptor < 0) {
        free((void *)array);
        return;
    }
    qog_sealed_unmap(&(qog_mapped){array, bytes});
    close(descriptor);
}

void qog_recipe_table_clear(qog_recipe_table *table) {
    size_t count = (size_t)table->count;
    free_array(table->keys, count * sizeof *table->keys, table->keys_descriptor);
    free_array(table->values, count * qog_dtype_size(table->dtype), table->values_descriptor);
    for (int axis = 0; axis < QOG_MAX_RANK; axis++)
        free(table->labels[axis]);
    free(table->name);
}

/* Gives back the whole pages among bytes that will not be read again. */
static void discard(const char *bytes, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skip = (page - (uintptr_t)bytes % page) % page;
    if (size >= skip + page)
        madvise((void *)(bytes + skip), (size - skip) / page * page, MADV_DONTNEED);
}

static qog_status seal_array(int descriptor, const void **kept) {
    qog_mapped mapped;
    QOG_TRY(qog_sealed_finish(descriptor));
    QOG_TRY(qog_sealed_map(descriptor, &mapped));
    *kept = mapped.bytes;
    return QOG_OK;
}

static qog_status keep_array(const void *array, size_t bytes, bool ours, const void **kept,
                             int *descriptor) {
    if (bytes <= QOG_INLINE_BYTES) {
        void *copy = malloc(bytes + 1);
        if (copy && bytes)
            memcpy(copy, array, bytes);
        *kept = copy;
        return copy ? QOG_OK : QOG_NO_MEMORY();
    }
    QOG_TRY(qog_sealed_create(descriptor));
    for (size_t at = 0; at < bytes; at += MOVE_BYTES) {
        size_t step = bytes - at < MOVE_BYTES ? bytes - at : MOVE_BYTES;
        QOG_TRY(qog_sealed_append(*descriptor, (const char *)array + at, step));
        if (ours && bytes > MOVE_BYTES)
            discard((const char *)array + at, step);
    }
    return seal_array(*descriptor, kept);
}

/* Fills in all of a dense table but its name and its values. */
static qog_status outline(const char *name, int rank, const int64_t *shape, qog_dtype dtype,
                          qog_recipe_table *table) {
    if (!name || !*name)
        return QOG_FAIL(QOG_INVALID, "a table has no name; use the one that the source declares");
    if (rank < 0 || rank > QOG_MAX_RANK || (rank && !shape))
        return QOG_FAIL(QOG_INVALID, "table '%s' has %d axes; give from 0 to %d, with their sizes",
                        name, rank, QOG_MAX_RANK);
    if (!qog_dtype_size(dtype))
        return QOG_FAIL(QOG_INVALID, "table '%s' has no element type; name that of its values",
                        name);
    *table = (qog_recipe_table){
        .rank = rank, .dtype = dtype, .count = 1, .keys_descriptor = -1, .values_descriptor = -1};
    for (int axis = 0; axis < rank; axis++) {
        table->shape[axis] = shape[axis];
        if (shape[axis] < 0)
            return QOG_FAIL(QOG_INVALID, "axis %d of table '%s' has a negative size; check it",
                            axis, name);
        if (__builtin_mul_overflow(table->count, shape[axis], &table->count))
            return QOG_FAIL(QOG_LIMIT, "table '%s' has 2^63 cells or more; use smaller axes", name);
    }
    return QOG_OK;
}

static qog_status check_count(const char *name, int64_t count, bool has_arrays) {
    if (count < 0 || (count && !has_arrays))
        return QOG_FAIL(QOG_INVALID, "table '%s' lacks its values; give an array and its count",
                        name);
    return count > PTRDIFF_MAX / 16 ? QOG_NO_MEMORY() : QOG_OK;
}

static qog_status place(qog_recipe *recipe, const qog_recipe_table *table) {
    qog_recipe_table *slot = qog_recipe_find_table(recipe, table->name);
    if (slot) {
        qog_recipe_table_clear(slot);
    } else {
        slot = realloc(recipe->tables, (recipe->table_count + 1) * sizeof *slot);
        if (!slot)
            return QOG_NO_MEMORY();
        recipe->tables = slot;
        slot += recipe->table_count++;
    }
    *slot = *table;
    return QOG_OK;
}

static qog_status place_or_clear(qog_recipe *recipe, const char *name, qog_recipe_table *table,
                                 qog_status status) {
    if (status == QOG_OK) {
        table->name = strdup(name);
        status = table->name ? place(recipe, table) : QOG_NO_MEMORY();
    }
    if (status != QOG_OK)
        qog_recipe_table_clear(table);
    return status;
}

static qog_status keep_table(qog_recipe *recipe, const char *name, qog_recipe_table table,
                             const int64_t *keys, const void *values, bool values_ours) {
    size_t count = (size_t)table.count;
    const void *kept_keys = NULL;
    qog_status status = keep_array(values, count * qog_dtype_size(table.dtype), values_ours,
                                   &table.values, &table.values_descriptor);
    if (status == QOG_OK && table.sparse)
        status = keep_array(keys, count * sizeof *keys, true, &kept_keys, &table.keys_descriptor);
    table.keys = kept_keys;
    return place_or_clear(recipe, name, &table, status);
}

static qog_status set_dense(qog_recipe *recipe, const char *name, int rank, const int64_t *shape,
                            qog_dtype dtype, const void *values, bool ours) {
    qog_recipe_table table;
    QOG_TRY(outline(name, rank, shape, dtype, &table));
    QOG_TRY(check_count(name, table.count, values));
    return keep_table(recipe, name, table, NULL, values, ours);
}

qog_status qog_recipe_set_table(qog_recipe *recipe, const char *name, int rank,
                                const int64_t *shape, qog_dtype dtype, const void *values) {
    return set_dense(recipe, name, rank, shape, dtype, values, false);
}

qog_status qog_recipe_adopt_table(qog_recipe *recipe, const char *name, int rank,
                                  const int64_t *shape, qog_dtype dtype, void *values) {
    qog_status status = set_dense(recipe, name, rank, shape, dtype, values, true);
    free(values);
    return status;
}

static qog_status to_keys(const char *name, const qog_recipe_table *table,
                          const int64_t *subscripts, int64_t *keys) {
    for (int64_t entry = 0; entry < table->count; entry++) {
        keys[entry] = 0;
        for (int axis = 0; axis < table->rank; axis++) {
            int64_t subscript = subscripts[entry * table->rank + axis];
            if (subscript < 0 || subscript >= table->shape[axis])
                return QOG_FAIL(QOG_INVALID,
                                "entry %" PRId64 " of table '%s' has subscript %" PRId64
                                " on axis %d, whose size is %" PRId64 "; count from 0",
                                entry, name, subscript, axis, table->shape[axis]);
            keys[entry] = keys[entry] * table->shape[axis] + subscript;
        }
    }
    return QOG_OK;
}

qog_status qog_recipe_set_sparse(qog_recipe *recipe, const char *name, int rank,
                                 const int64_t *shape, int64_t count, const int64_t *subscripts,
                                 qog_dtype dtype, const void *values) {
    qog_recipe_table table;
    QOG_TRY(outline(name, rank, shape, dtype, &table));
    QOG_TRY(check_count(name, count, values && (subscripts || !rank)));
    table.sparse = true;
    table.count = count;
    int64_t *keys = malloc(((size_t)count + 1) * sizeof *keys);
    qog_status status = keys ? to_keys(name, &table, subscripts, keys) : QOG_NO_MEMORY();
    if (status == QOG_OK)
        status = keep_table(recipe, name, table, keys, values, false);
    free(keys);
    return status;
}

qog_status qog_recipe_adopt_sparse(qog_recipe *recipe, const char *name, int rank,
                                   const int64_t *shape, int64_t count, int64_t *keys,
                                   qog_dtype dtype, void *values) {
    qog_recipe_table table;
    qog_status status = outline(name, rank, shape, dtype, &table);
    if (status == QOG_OK)
        status = check_count(name, count, keys && values);
    if (status == QOG_OK) {
        table.sparse = true;
        table.count = count;
        status = keep_table(recipe, name, table, keys, values, true);
    }
    free(keys);
    free(values);
    return status;
}

qog_status qog_recipe_adopt_filled(qog_recipe *recipe, const char *name, int rank,
                                   const int64_t *shape, int64_t count, int keys, qog_dtype dtype,
                                   int values) {
    qog_recipe_table table = {0};
    const void *kept_keys = NULL;
    qog_status status = outline(name, rank, shape, dtype, &table);
    table.sparse = true;
    table.count = count;
    table.keys_descriptor = keys;
    table.values_descriptor = values;
    if (status == QOG_OK)
        status = seal_array(values, &table.values);
    if (status == QOG_OK)
        status = seal_array(keys, &kept_keys);
    table.keys = kept_keys;
    return place_or_clear(recipe, name, &table, status);
}

qog_status qog_recipe_set_labels(qog_recipe *recipe, const char *table, int axis,
                                 const char *const *names) {
    qog_recipe_table *found = table ? qog_recipe_find_table(recipe, table) : NULL;
    if (!found || axis < 0 || axis >= found->rank)
        return QOG_FAIL(QOG_INVALID,
                        "the recipe has no table '%s' with an axis %d; set the table first, and "
                        "count axes from 0",
                        table ? table : "", axis);
    size_t count = (size_t)found->shape[axis];
    size_t bytes = sizeof(qog_labels);
    for (size_t k = 0; k < count; k++) {
        if (!names || !names[k])
            return QOG_FAIL(QOG_INVALID, "axis %d of table '%s' lacks label %zu; give all %zu",
                            axis, table, k, count);
        bytes += sizeof(char *) + strlen(names[k]) + 1;
    }
    qog_labels *labels = malloc(bytes); /* then the pointers, then the text */
    if (!labels)
        return QOG_NO_MEMORY();
    const char **copies = (const char **)(labels + 1);
    char *text = (char *)(copies + count);
    for (size_t k = 0; k < count; k++) {
        copies[k] = text;
        text = stpcpy(text, names[k]) + 1;
    }
    *labels = (qog_labels){(int64_t)count, copies};
    free(found->labels[axis]);
    found->labels[axis] = labels;
    return QOG_OK;
}
