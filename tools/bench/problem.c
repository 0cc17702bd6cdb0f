/* What seeded instances are made of: random numbers, tables and a recipe. */
#include "problem.h"

#include "fail.h"

#include <Random123/philox.h>
#include <qog/formats.h>

int64_t problem_draw(uint32_t stream, int64_t place, int64_t limit) {
    philox2x32_ctr_t counter = {{(uint32_t)place, (uint32_t)(place >> 32)}};
    return philox2x32(counter, (philox2x32_key_t){{stream}}).v[0] % limit;
}

double *problem_draw_values(problem *made, uint32_t stream, int64_t count, int64_t most) {
    double *values = qog_arena_allocate(&made->arena, (size_t)count, sizeof *values);
    for (int64_t place = 0; values && place < count; place++)
        values[place] = (double)(1 + problem_draw(stream, place, most));
    return values;
}

qog_status problem_set_table(problem *made, const char *name, int64_t rows, int64_t columns,
                             const double *values) {
    int64_t shape[] = {rows, columns};
    if (!values)
        return QOG_NO_MEMORY();
    return qog_recipe_set_table(made->recipe, name, rows ? 2 : 1, shape + !rows, QOG_F64, values);
}

qog_status problem_begin(problem *made, const char *name, int64_t rows, int64_t columns) {
    const qog_problem *built_in;
    made->rows = rows;
    made->columns = columns;
    QOG_TRY(qog_problem_find(name, &built_in));
    return qog_recipe_create(built_in->source, name, &made->recipe);
}

void problem_free(problem *made) {
    qog_recipe_free(made->recipe);
    qog_free(made->structure);
    qog_arena_free(&made->arena);
}
