/* Arrays that grow as a file is read. */
#include "numbers.h"

#include "fail.h"
#include "number.h"
#include "recipe_private.h"

#include <inttypes.h>
#include <stdlib.h>

static qog_status grow(qog_numbers *numbers) {
    int64_t capacity = numbers->capacity + numbers->capacity / 2 + 64;
    qog_item *items = realloc(numbers->items, (size_t)capacity * sizeof *items);
    if (!items)
        return QOG_NO_MEMORY();
    numbers->items = items;
    numbers->capacity = capacity;
    return QOG_OK;
}

qog_status qog_numbers_prepare(qog_numbers *numbers, bool real) {
    if (real && !numbers->real) {
        for (int64_t k = 0; k < numbers->count; k++)
            numbers->items[k].real = (double)numbers->items[k].whole;
        numbers->real = true;
    }
    return numbers->count == numbers->capacity ? grow(numbers) : QOG_OK;
}

qog_decimal qog_numbers_get(const qog_numbers *numbers, int64_t index) {
    qog_item item = numbers->items[index];
    return numbers->real ? qog_decimal_from_double(item.real) : qog_decimal_from_whole(item.whole);
}

void qog_numbers_free(qog_numbers *numbers) {
    free(numbers->items);
    *numbers = (qog_numbers){0};
}

qog_status qog_recipe_set_decimal(qog_recipe *recipe, const char *name, qog_decimal number) {
    if (number.is_whole)
        return qog_recipe_set_param(recipe, name, qog_number_from_whole(number.whole).text);
    return qog_recipe_set_number(recipe, name, number.real);
}

qog_status qog_numbers_transpose(qog_numbers *numbers, int rank, int64_t *shape) {
    qog_item *items = malloc(((size_t)numbers->count + 1) * sizeof *items);
    if (!items)
        return QOG_NO_MEMORY();
    for (int64_t from = 0; from < numbers->count; from++) {
        int64_t to = 0;
        int64_t rest = from;
        for (int axis = rank - 1; axis >= 0; axis--) {
            to = to * shape[axis] + rest % shape[axis];
            rest /= shape[axis];
        }
        items[to] = numbers->items[from];
    }
    free(numbers->items);
    numbers->items = items;
    numbers->capacity = numbers->count;
    for (int axis = 0; axis < rank / 2; axis++) {
        int64_t length = shape[axis];
        shape[axis] = shape[rank - 1 - axis];
        shape[rank - 1 - axis] = length;
    }
    return QOG_OK;
}

qog_status qog_numbers_commit(qog_numbers *numbers, qog_recipe *recipe, const char *name, int rank,
                              const int64_t *shape) {
    qog_numbers given = *numbers;
    *numbers = (qog_numbers){0};
    return qog_recipe_adopt_table(recipe, name, rank, shape, given.real ? QOG_F64 : QOG_I64,
                                  given.items);
}

qog_status qog_numbers_read(qog_numbers *numbers, qog_scanner *scanner, const char *name,
                            int64_t count, const char *stops) {
    while (numbers->count < count) {
        bool ended = !scanner->at && !qog_scan_row(scanner);
        qog_span rest = qog_scan_rest(scanner);
        qog_decimal number;
        if (ended || qog_scan_number(scanner, "a number", &number) != QOG_OK) {
            if (!ended && !qog_span_is_among(qog_span_take_word(&rest), stops))
                return QOG_INVALID;
            return QOG_SCAN_FAIL(scanner,
                                 "the %s table ends after %" PRId64 " of its %" PRId64
                                 " numbers; get a whole copy, or correct the size",
                                 name, numbers->count, count);
        }
        QOG_TRY(qog_numbers_add(numbers, number));
    }
    return QOG_OK;
}

qog_status qog_table_read_wrapped(qog_scanner *scanner, qog_recipe *recipe, const char *name,
                                  int rank, const int64_t *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= shape[axis];
    qog_numbers cells = {0};
    qog_status status = qog_numbers_read(&cells, scanner, name, count, "");
    if (status == QOG_OK && recipe)
        status = qog_numbers_commit(&cells, recipe, name, rank, shape);
    qog_numbers_free(&cells);
    return status;
}
