/* Drawing the data of an example. */
#include "example.h"

#include "session.h"

void example_begin(example *made, int64_t bits, const char *source) {
    QOG_ASSERT_OK(qog_recipe_create(source, "example.qog", &made->recipe));
    made->want = oracle_create(bits);
}

void example_free(example *made) {
    qog_recipe_free(made->recipe);
    oracle_free(&made->want);
    qog_arena_free(&made->arena);
}

void example_param(example *made, const char *name, int64_t value) {
    QOG_ASSERT_OK(qog_recipe_set_number(made->recipe, name, (double)value));
}

static void *room(example *made, int64_t count, size_t size) {
    void *memory = qog_arena_allocate(&made->arena, (size_t)count + 1, size);
    if (!memory)
        QOG_TEST_FAIL("no memory for a table");
    return memory;
}

const void *example_convert(example *made, const double *values, int64_t count, qog_dtype dtype) {
    if (dtype == QOG_F64)
        return values;
    void *converted = room(made, count, qog_dtype_size(dtype));
    for (int64_t at = 0; at < count; at++) {
        switch (dtype) {
        case QOG_F32: ((float *)converted)[at] = (float)values[at]; break;
        case QOG_I64: ((int64_t *)converted)[at] = (int64_t)values[at]; break;
        case QOG_I32: ((int32_t *)converted)[at] = (int32_t)values[at]; break;
        case QOG_I16: ((int16_t *)converted)[at] = (int16_t)values[at]; break;
        default: ((int8_t *)converted)[at] = (int8_t)values[at]; break;
        }
    }
    return converted;
}

static qog_dtype draw_type(example *made, int64_t low, int64_t high, double step) {
    static const qog_dtype types[] = {QOG_F64, QOG_I64, QOG_F32, QOG_I32, QOG_I16, QOG_I8};
    int64_t last = step != 1 ? 0 : low < INT8_MIN || high > INT8_MAX ? 1 : 5;
    return types[draw_between(&made->seed, 0, last)];
}

const double *example_table(example *made, const char *name, int64_t rows, int64_t columns,
                            int64_t low, int64_t high, double step) {
    int64_t shape[] = {rows, columns}, count = rows == VECTOR ? columns : rows * columns;
    double *values = room(made, count, sizeof *values);
    for (int64_t at = 0; at < count; at++)
        values[at] = (double)draw_between(&made->seed, low, high) * step;
    qog_dtype dtype = draw_type(made, low, high, step);
    QOG_ASSERT_OK(qog_recipe_set_table(made->recipe, name, rows == VECTOR ? 1 : 2,
                                       rows == VECTOR ? shape + 1 : shape, dtype,
                                       example_convert(made, values, count, dtype)));
    return values;
}

const double *example_sparse(example *made, const char *name, int64_t rows, int64_t columns,
                             int64_t low, int64_t high) {
    int64_t shape[] = {rows, columns}, count = rows && columns ? 3 * rows + columns : 0;
    double *dense = room(made, rows * columns, sizeof *dense);
    double *values = room(made, count, sizeof *values);
    int64_t(*places)[2] = room(made, count, sizeof *places);
    for (int64_t entry = 0; entry < count; entry++) {
        int64_t *place = places[entry];
        bool full_row = entry < columns, repeated = entry % 7 == 6;
        place[0] = full_row   ? rows / 3
                   : repeated ? places[entry / 2][0]
                              : draw_between(&made->seed, 0, rows - 1);
        place[1] = full_row   ? columns - 1 - entry
                   : repeated ? places[entry / 2][1]
                              : draw_between(&made->seed, 0, columns - 1);
        values[entry] = (double)draw_between(&made->seed, low, high);
        dense[place[0] * columns + place[1]] += values[entry];
    }
    qog_dtype dtype = draw_type(made, low, high, 1);
    QOG_ASSERT_OK(qog_recipe_set_sparse(made->recipe, name, 2, shape, count, places[0], dtype,
                                        example_convert(made, values, count, dtype)));
    return dense;
}
