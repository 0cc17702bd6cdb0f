/* Arrays that grow as a file is read, so that no count in a header drives an allocation. */
#ifndef QOG_FORMATS_NUMBERS_H
#define QOG_FORMATS_NUMBERS_H

#include "fail.h"
#include "scanner.h"

#include <qog/recipe.h>

/* The most that an axis may have in a file's header. Its square fits in 63 bits. */
#define QOG_LONGEST_AXIS INT32_MAX

typedef union qog_item {
    int64_t whole;
    double real;
} qog_item;

/* All zeros is an empty array. It holds exact integers until it meets a fraction. */
typedef struct qog_numbers {
    qog_item *items;
    int64_t count, capacity;
    bool real;
} qog_numbers;

/* Makes room for one more. With `real`, the array holds reals from now on. */
qog_status qog_numbers_prepare(qog_numbers *numbers, bool real);

static inline qog_status qog_numbers_add(qog_numbers *numbers, qog_decimal number) {
    if (numbers->count == numbers->capacity || !(number.is_whole || numbers->real))
        QOG_TRY(qog_numbers_prepare(numbers, !number.is_whole));
    numbers->items[numbers->count++] =
        numbers->real ? (qog_item){.real = number.real} : (qog_item){.whole = number.whole};
    return QOG_OK;
}

qog_decimal qog_numbers_get(const qog_numbers *numbers, int64_t index);
void qog_numbers_free(qog_numbers *numbers);

qog_status qog_recipe_set_decimal(qog_recipe *recipe, const char *name, qog_decimal number);

/* Reverses the order of the axes, and `shape` with them. */
qog_status qog_numbers_transpose(qog_numbers *numbers, int rank, int64_t *shape);

/* Moves the numbers into a dense table of the recipe, and leaves the array empty. */
qog_status qog_numbers_commit(qog_numbers *numbers, qog_recipe *recipe, const char *name, int rank,
                              const int64_t *shape);

/* Fills an empty array with `count` numbers of the table `name`, from rows that wrap anywhere. The
 * words in `stops`, such as "eof", end the text early. */
qog_status qog_numbers_read(qog_numbers *numbers, qog_scanner *scanner, const char *name,
                            int64_t count, const char *stops);

/* Reads a whole dense table in that way. With no `recipe` it is only checked. */
qog_status qog_table_read_wrapped(qog_scanner *scanner, qog_recipe *recipe, const char *name,
                                  int rank, const int64_t *shape);

/* A sparse table that grows (entries.c). A key is a row-major position. */
typedef struct qog_entries {
    qog_numbers keys, values;
    /* Set it if entries are only added and committed. The arrays then hold just the last few, and
     * the rest go straight to shared memory, which halves the pages that a large file touches. */
    bool streams;

    /* Private. */
    int64_t sent;
    bool sent_real;
    int opened, descriptors[2];
} qog_entries;

qog_status qog_entries_make_room(qog_entries *entries);

static inline qog_status qog_entries_add(qog_entries *entries, int64_t key, qog_decimal value) {
    if (entries->keys.count == entries->keys.capacity)
        QOG_TRY(qog_entries_make_room(entries));
    entries->keys.items[entries->keys.count++].whole = key;
    return qog_numbers_add(&entries->values, value);
}

/* While a matrix's width is unknown, a key is row << QOG_ROW_SHIFT | column. This mends them. */
enum { QOG_ROW_SHIFT = 31 };
qog_status qog_entries_set_width(qog_entries *entries, int64_t width);

void qog_entries_free(qog_entries *entries);
qog_status qog_entries_commit(qog_entries *entries, qog_recipe *recipe, const char *name, int rank,
                              const int64_t *shape);

/* Fills both triangles of an n by n table. */
static inline qog_status qog_entries_add_edge(qog_entries *entries, int64_t n, int64_t u, int64_t v,
                                              qog_decimal weight) {
    QOG_TRY(qog_entries_add(entries, u * n + v, weight));
    return u == v ? QOG_OK : qog_entries_add(entries, v * n + u, weight);
}

/* For entries whose values are all the same: keeps one of each key. */
void qog_entries_drop_repeats(qog_entries *entries);

#endif
