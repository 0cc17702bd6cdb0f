/* A server that keeps state, and models to keep. */
#include "saved.h"

#include <glob.h>

const char *state_folder;

void choose_state_folder(void) {
    static int serial;
    state_folder = qog_test_path(qog_test_format("kept %d/below", ++serial));
}

void start_saving_server(void) {
    start_server(QOG_LIST("--state-dir", state_folder));
}

int saving_server(void **state) {
    (void)state;
    choose_state_folder();
    start_saving_server();
    return 0;
}

void kill_server(void) {
    qog_test_server_kill(&daemon_under_test);
    qog_server_close(server);
    server = NULL;
}

void kill_and_restart(void) {
    kill_server();
    start_saving_server();
}

static size_t match(const char *pattern, const char **first) {
    glob_t found = {0};
    glob(qog_test_format("%s/%s", state_folder, pattern), 0, NULL, &found);
    size_t count = found.gl_pathc;
    *first = qog_test_format("%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

size_t count_saved(const char *pattern) {
    const char *first;
    return match(pattern, &first);
}

const char *saved_path(const char *pattern) {
    const char *path;
    size_t count = match(pattern, &path);
    if (count != 1)
        QOG_TEST_FAIL("%zu paths match %s", count, pattern);
    return path;
}

const char *warnings_now(void) {
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    const char *lines = "";
    for (size_t k = 0; k < info->warning_count; k++)
        lines = qog_test_format("%s%s\n", lines, info->warnings[k]);
    qog_free(info);
    return lines;
}

qog_recipe *table_recipe(int64_t n, double w) {
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create("param w\ndata c[n, n]\nbinary x[n]\n"
                                    "minimize 7 + sum(i, j where i <= j) w * c[i, j] * x[i] * x[j]",
                                    "table.qog", &recipe));
    double *cells = calloc((size_t)(n * n), sizeof *cells);
    if (!cells)
        QOG_TEST_FAIL("out of memory");
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            cells[i * n + j] = i <= j ? pattern_cell(i, j, 1) : 9;
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "c", 2, (int64_t[]){n, n}, QOG_F64, cells));
    free(cells);
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "w", w));
    return recipe;
}

void assert_restored(const char *name, int64_t version, double w) {
    qog_model *model = open_model(name);
    assert_int_equal(qog_model_version(model), version);
    qog_view *view = acquire(model, NULL);
    assert_pattern(view, w);
    qog_view_release(view);
    qog_model_close(model);
}

qog_model *load_counter(const char *name, int bits) {
    double worth[64];
    for (int k = 0; k < bits; k++)
        worth[k] = (double)(UINT64_C(1) << k);
    qog_recipe *recipe;
    QOG_ASSERT_OK(
        qog_recipe_create("data v[n]\nbinary x[n]\nminimize sum(i) v[i] * x[i]", NULL, &recipe));
    qog_recipe_set_sense(recipe, QOG_MAXIMIZE);
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "v", 1, (int64_t[]){bits}, QOG_F64, worth));
    return load_recipe(recipe, name);
}

qog_status submit_count(qog_model *model, uint64_t count) {
    uint8_t bits[64];
    for (int k = 0; k < 64; k++)
        bits[k] = count >> k & 1;
    return qog_model_submit(model, bits, 1, NULL);
}

const char *best_counts(const char *name) {
    qog_model *model = open_model(name);
    qog_result_list *best;
    QOG_ASSERT_OK(qog_model_best(model, 100, &best));
    const char *text = "";
    for (size_t k = 0; k < best->count; k++)
        text = qog_test_format("%s%s%s", text, k ? " " : "", best->results[k]->objective.text);
    qog_free(best);
    qog_model_close(model);
    return text;
}
