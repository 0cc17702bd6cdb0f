/* A recipe's source and parameters. */
#include "recipe_private.h"

#include "fail.h"
#include "number.h"

#include <math.h>
#include <stdlib.h>

qog_status qog_recipe_create(const char *source, const char *origin, qog_recipe **recipe) {
    *recipe = calloc(1, sizeof **recipe);
    if (!*recipe)
        return QOG_NO_MEMORY();
    qog_status status = qog_recipe_set_source(*recipe, source, origin);
    if (status != QOG_OK) {
        free(*recipe);
        *recipe = NULL;
    }
    return status;
}

void qog_recipe_free(qog_recipe *recipe) {
    if (!recipe)
        return;
    for (size_t k = 0; k < recipe->param_count; k++) {
        free(recipe->params[k].name);
        free(recipe->params[k].value);
    }
    for (size_t k = 0; k < recipe->table_count; k++)
        qog_recipe_table_clear(&recipe->tables[k]);
    free(recipe->params);
    free(recipe->tables);
    free(recipe->source);
    free(recipe->origin);
    free(recipe);
}

qog_status qog_recipe_set_source(qog_recipe *recipe, const char *source, const char *origin) {
    char *new_source = source ? strdup(source) : NULL;
    char *new_origin = origin ? strdup(origin) : NULL;
    if ((source && !new_source) || (origin && !new_origin)) {
        free(new_source);
        free(new_origin);
        return QOG_NO_MEMORY();
    }
    free(recipe->source);
    free(recipe->origin);
    recipe->source = new_source;
    recipe->origin = new_origin;
    return QOG_OK;
}

const char *qog_recipe_source(const qog_recipe *recipe) {
    return recipe->source;
}

void qog_recipe_set_sense(qog_recipe *recipe, qog_sense sense) {
    recipe->has_sense = true;
    recipe->sense = sense;
}

static qog_recipe_param *add_param(qog_recipe *recipe, const char *name) {
    qog_recipe_param *params = realloc(recipe->params, (recipe->param_count + 1) * sizeof *params);
    if (!params)
        return NULL;
    recipe->params = params;
    params[recipe->param_count] = (qog_recipe_param){.name = strdup(name)};
    return params[recipe->param_count].name ? &params[recipe->param_count++] : NULL;
}

qog_status qog_recipe_set_param(qog_recipe *recipe, const char *name, const char *value) {
    qog_number number;
    if (!name || !*name || !value)
        return QOG_FAIL(QOG_INVALID, "a parameter lacks its name or its value; give both");
    if (strcmp(value, "auto") != 0 && !qog_number_parse(value, &number))
        return QOG_FAIL(QOG_INVALID,
                        "'%s' is not a value for the parameter '%s'; give a finite decimal "
                        "number, or auto for a weight",
                        value, name);
    char *copy = strdup(value);
    qog_recipe_param *param = qog_recipe_find_param(recipe, name);
    if (copy && !param)
        param = add_param(recipe, name);
    if (!copy || !param) {
        free(copy);
        return QOG_NO_MEMORY();
    }
    free(param->value);
    param->value = copy;
    return QOG_OK;
}

qog_status qog_recipe_set_number(qog_recipe *recipe, const char *name, double value) {
    if (!isfinite(value))
        return qog_recipe_set_param(recipe, name, isnan(value) ? "nan" : "inf");
    qog_number number = qog_number_from_double(value);
    return qog_recipe_set_param(recipe, name, number.text);
}
