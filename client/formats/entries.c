/* A sparse table that grows, on the heap or straight into the memory in which it is sent. */
#include "numbers.h"

#include "recipe_private.h"
#include "sealed.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A batch stays in the cache, and is more than a table that is sent inline. */
enum { BATCH = 16384, KEYS = 0, VALUES = 1 };

typedef void item_change(qog_item *items, int64_t count, int64_t width);

static void make_real(qog_item *items, int64_t count, int64_t width) {
    (void)width;
    for (int64_t k = 0; k < count; k++)
        items[k].real = (double)items[k].whole;
}

static void shorten_rows(qog_item *keys, int64_t count, int64_t width) {
    for (int64_t k = 0; k < count; k++)
        keys[k].whole =
            (keys[k].whole >> QOG_ROW_SHIFT) * width + (keys[k].whole & QOG_LONGEST_AXIS);
}

static qog_status change_sent(qog_entries *entries, int array, item_change *change, int64_t width) {
    qog_item items[BATCH / 4];
    int64_t room = QOG_COUNT(items);
    for (int64_t first = 0; first < entries->sent; first += room) {
        int64_t count = entries->sent - first < room ? entries->sent - first : room;
        size_t bytes = (size_t)count * sizeof *items;
        off_t place = first * (off_t)sizeof *items;
        bool done = pread(entries->descriptors[array], items, bytes, place) == (ssize_t)bytes;
        if (done)
            change(items, count, width);
        if (!done || pwrite(entries->descriptors[array], items, bytes, place) != (ssize_t)bytes)
            return QOG_FAIL(QOG_FAILED, "cannot rewrite shared memory: %s; free some memory",
                            strerror(errno));
    }
    return QOG_OK;
}

static qog_status send_batch(qog_entries *entries) {
    qog_numbers *arrays[] = {&entries->keys, &entries->values};
    int64_t count = entries->keys.count;
    for (; entries->opened < 2; entries->opened++)
        QOG_TRY(qog_sealed_create(&entries->descriptors[entries->opened]));
    if (entries->values.real && !entries->sent_real)
        QOG_TRY(change_sent(entries, VALUES, make_real, 0));
    entries->sent_real = entries->values.real;
    for (int array = KEYS; array <= VALUES; array++) {
        QOG_TRY(qog_sealed_append(entries->descriptors[array], arrays[array]->items,
                                  (size_t)count * sizeof(qog_item)));
        arrays[array]->count = 0;
    }
    entries->sent += count;
    return QOG_OK;
}

qog_status qog_entries_make_room(qog_entries *entries) {
    if (entries->streams && entries->keys.count >= BATCH)
        return send_batch(entries);
    return qog_numbers_prepare(&entries->keys, false);
}

qog_status qog_entries_set_width(qog_entries *entries, int64_t width) {
    shorten_rows(entries->keys.items, entries->keys.count, width);
    return change_sent(entries, KEYS, shorten_rows, width);
}

void qog_entries_free(qog_entries *entries) {
    qog_numbers_free(&entries->keys);
    qog_numbers_free(&entries->values);
    while (entries->opened)
        close(entries->descriptors[--entries->opened]);
    *entries = (qog_entries){0};
}

qog_status qog_entries_commit(qog_entries *entries, qog_recipe *recipe, const char *name, int rank,
                              const int64_t *shape) {
    qog_dtype dtype = entries->values.real ? QOG_F64 : QOG_I64;
    if (entries->sent)
        QOG_TRY(send_batch(entries));
    qog_entries given = *entries;
    *entries = (qog_entries){0};
    if (!given.sent)
        return qog_recipe_adopt_sparse(recipe, name, rank, shape, given.keys.count,
                                       (int64_t *)given.keys.items, dtype, given.values.items);
    qog_numbers_free(&given.keys);
    qog_numbers_free(&given.values);
    return qog_recipe_adopt_filled(recipe, name, rank, shape, given.sent, given.descriptors[KEYS],
                                   dtype, given.descriptors[VALUES]);
}

static int compare_keys(const void *a, const void *b) {
    int64_t left = ((const qog_item *)a)->whole;
    int64_t right = ((const qog_item *)b)->whole;
    return (left > right) - (left < right);
}

void qog_entries_drop_repeats(qog_entries *entries) {
    qog_item *keys = entries->keys.items;
    if (!entries->keys.count)
        return;
    qsort(keys, (size_t)entries->keys.count, sizeof *keys, compare_keys);
    int64_t kept = 1;
    for (int64_t k = 1; k < entries->keys.count; k++) {
        if (keys[k].whole != keys[kept - 1].whole)
            keys[kept++] = keys[k];
    }
    entries->keys.count = entries->values.count = kept;
}
