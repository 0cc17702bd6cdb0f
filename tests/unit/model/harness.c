/* The compiler on the CPU back end, in the test's own process. */
#include "harness.h"

#include <unistd.h>

int harness_setup(void **state) {
    harness *h = *state = calloc(1, sizeof *h);
    return h ? (int)qog_backend_open(&(qog_backend_options){.name = "cpu", .debug = "poison"},
                                     &h->job.backend)
             : -1;
}

int harness_teardown(void **state) {
    harness *h = *state;
    qog_memory_free(&h->built.memory);
    qog_checked_free(h->model);
    qog_arena_free(&h->arena);
    qog_backend_close(h->job.backend);
    free(h);
    return 0;
}

qog_status harness_load(harness *h, const char *source, const table *tables) {
    qog_checked_free(h->model);
    h->model = NULL;
    qog_named_table named[MOST_TABLES];
    size_t count = 0;
    for (const table *t = tables; t && t->name; t++, count++) {
        int64_t size = t->shape[0] * (t->rank > 1 ? t->shape[1] : 1);
        qog_table_spec spec = {t->name, t->rank,         {t->shape[0], t->shape[1]},
                               QOG_F64, t->keys != NULL, t->keys ? t->count : size,
                               t->keys, t->values,       .labels = {t->labels[0], t->labels[1]}};
        named[count].name = t->name;
        QOG_ASSERT_OK(qog_table_create(&spec, &named[count].table));
    }
    qog_source recipe = {.text = source, .origin = "m.qog", .table_count = count, .tables = named};
    qog_status status = qog_checked_create(&h->job, &recipe, &h->model);
    for (size_t k = 0; k < count; k++)
        qog_table_release(named[k].table);
    return status;
}

qog_status harness_build(harness *h, qog_layout layout) {
    qog_memory_free(&h->built.memory);
    return qog_checked_build(&h->job, h->model, &(qog_view_request){.layout = layout}, &h->built);
}

const double *harness_values(harness *h) {
    size_t bytes = (size_t)h->built.geometry.bytes;
    double *values = qog_arena_allocate(&h->arena, bytes, 1);
    assert_non_null(values);
    assert_int_equal(pread(h->built.memory.descriptor, values, bytes, 0), bytes);
    return values;
}
