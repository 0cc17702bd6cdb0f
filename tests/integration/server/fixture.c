/* A server with a connection, and a model whose every cell is known. */
#include "fixture.h"

#include <stdio.h>

qog_test_server daemon_under_test;
qog_server *server;

void start_server(const char *const *flags) {
    const char *backend = getenv("QOG_TEST_BACKEND");
    daemon_under_test = qog_test_server_start(
        &(qog_test_server_options){.backend = backend ? backend : "auto", .flags = flags});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
}

int usual_server(void **state) {
    (void)state;
    start_server(NULL);
    return 0;
}

int end_server(void **state) {
    (void)state;
    qog_server_close(server);
    server = NULL;
    qog_test_server_stop(&daemon_under_test);
    return 0;
}

qog_recipe *pattern_recipe(int64_t n, double w) {
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(
        "param n\nparam w\nbinary x[n]\n"
        "minimize 7 + sum(i, j where i <= j) w * ((i + 2 * j) % 5 - 2) * x[i] * x[j]\n",
        "pattern.qog", &recipe));
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "n", (double)n));
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "w", w));
    return recipe;
}

qog_model *load_recipe(qog_recipe *recipe, const char *name) {
    qog_model *model;
    QOG_ASSERT_OK(qog_model_load(server, recipe, name, &model));
    qog_recipe_free(recipe);
    return model;
}

qog_model *load_pattern(const char *name, int64_t n, double w) {
    return load_recipe(pattern_recipe(n, w), name);
}

qog_model *load_source(const char *source, const char *name) {
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(source, NULL, &recipe));
    return load_recipe(recipe, name);
}

qog_model *open_model(const char *name) {
    qog_model *model;
    QOG_ASSERT_OK(qog_model_open(server, name, &model));
    return model;
}

qog_view *acquire(qog_model *model, const qog_view_options *options) {
    qog_view *view;
    QOG_ASSERT_OK(qog_view_acquire(model, options, &view));
    return view;
}

static double cell_in(const qog_geometry *geometry, const char *bytes, int64_t i, int64_t j) {
    if (geometry->layout == QOG_PACKED)
        return qog_dtype_read(geometry->dtype, bytes, j + geometry->bits * i - i * (i + 1) / 2);
    if (i == j && geometry->h_at >= 0)
        return qog_dtype_read(QOG_F64, bytes + geometry->h_at, i);
    if (geometry->layout != QOG_CSR)
        return qog_dtype_read(geometry->dtype, bytes, i * geometry->strides[0] + j);
    const int64_t *start = (const int64_t *)(bytes + geometry->row_start_at);
    for (int64_t k = start[i]; k < start[i + 1]; k++)
        if (((const int32_t *)(bytes + geometry->column_at))[k] == j)
            return qog_dtype_read(geometry->dtype, bytes, k);
    return 0;
}

void assert_pattern(const qog_view *view, double w) {
    const qog_view_info *info = qog_view_describe(view);
    const qog_geometry *geometry = info->geometry;
    assert_string_equal(info->offset.text, "7");
    char *bytes = malloc((size_t)geometry->bytes);
    if (!bytes)
        QOG_TEST_FAIL("out of memory");
    QOG_ASSERT_OK(qog_view_read(view, 0, (size_t)geometry->bytes, bytes));
    if (info->device < 0)
        assert_int_equal(memcmp(bytes, info->values, (size_t)geometry->bytes), 0);
    for (int64_t i = 0; i < geometry->bits; i++)
        for (int64_t j = i; j < geometry->bits; j++)
            if (cell_in(geometry, bytes, i, j) != pattern_cell(i, j, w))
                QOG_TEST_FAIL("cell (%d, %d) is %g", (int)i, (int)j,
                              cell_in(geometry, bytes, i, j));
    free(bytes);
}

qog_server_info status_now(void) {
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    qog_server_info numbers = *info;
    numbers.version = numbers.socket = numbers.backend = numbers.device = numbers.reason = NULL;
    qog_free(info);
    return numbers;
}

bool has_ended(int64_t pid) {
    char path[64], state = 'Z';
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%*d (%*[^)]) %c", &state) != 1)
        state = 'Z';
    if (file)
        fclose(file);
    return state == 'Z' || state == 'X';
}

qog_model *reweigh(qog_model *model, double w, bool shared) {
    qog_recipe *changes;
    qog_model *next;
    QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &changes));
    QOG_ASSERT_OK(qog_recipe_set_number(changes, "w", w));
    QOG_ASSERT_OK(qog_model_set(model, changes, shared, &next));
    qog_recipe_free(changes);
    return next;
}
