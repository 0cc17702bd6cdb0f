/* What the solver's integration tests share. */
#include "solving.h"

qog_server *server;

const char ring_source[] = "param n = 8\n"
                           "spin s[n]\n"
                           "maximize sum(i) (1 - s[i] * s[(i + 1) % n]) / 2\n";

const char glass_source[] =
    "param n = 8\n"
    "param unit = 1\n"
    "binary x[n]\n"
    "minimize sum(i, j where i <= j) unit * (2 * floor(20 * random(1, i, j)) - 19) * x[i] * x[j]\n";

qog_model *load(qog_server *into, const char *name, const char *source, int n) {
    qog_recipe *recipe;
    qog_model *model;
    QOG_ASSERT_OK(qog_recipe_create(source, "test.qog", &recipe));
    if (n)
        QOG_ASSERT_OK(qog_recipe_set_number(recipe, "n", n));
    QOG_ASSERT_OK(qog_model_load(into, recipe, name, &model));
    qog_recipe_free(recipe);
    return model;
}

qog_solve_report *solve(qog_model *model, qog_solve_options options) {
    qog_solve_report *report;
    options.size = sizeof options;
    QOG_ASSERT_OK(qog_model_solve(model, &options, &report));
    return report;
}

json_t *parse(qog_test_output output) {
    static json_t *last;
    if (output.status != 0)
        QOG_TEST_FAIL("exit status %d: %s", output.status, output.err);
    json_decref(last);
    json_error_t error;
    last = json_loads(output.out, JSON_DECODE_INT_AS_REAL, &error);
    if (!last)
        QOG_TEST_FAIL("not JSON (%s): %s", error.text, output.out);
    return last;
}

double number_at(const json_t *object, const char *key) {
    if (!json_is_number(json_object_get(object, key)))
        QOG_TEST_FAIL("no number under \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

const char *text_at(const json_t *object, const char *key) {
    if (!json_is_string(json_object_get(object, key)))
        QOG_TEST_FAIL("no string under \"%s\"", key);
    return json_string_value(json_object_get(object, key));
}
