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
