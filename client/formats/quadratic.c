/* A quadratic model over bits or spins, as coo, bqm and bqpjson hold one. */
#include "quadratic.h"

#include "fail.h"

qog_status qog_quadratic_add(qog_quadratic *model, int64_t i, int64_t j, qog_decimal value) {
    int64_t row = i < j ? i : j, column = i < j ? j : i;
    model->n = column < model->n ? model->n : column + 1;
    if (value.real == 0)
        return QOG_OK;
    return model->spin && i == j
               ? qog_entries_add(&model->linear, i, value)
               : qog_entries_add(&model->pairs, row << QOG_ROW_SHIFT | column, value);
}

static qog_status commit(qog_quadratic *model, const qog_reading *reading) {
    const char *table = model->spin ? "J" : "Q";
    const qog_problem *problem;
    if (reading->asked && model->spin != qog_reading_asks_spins(reading))
        return QOG_SCAN_FAIL(reading->scanner, "its variables are %s; leave out --problem",
                             model->spin ? "spins" : "binary");
    const char *repeat = qog_names_find_repeat(&model->labels);
    if (repeat)
        return QOG_SCAN_FAIL(reading->scanner, "two variables have the label '%.*s'; rename one",
                             QOG_LABEL(repeat));
    QOG_TRY(qog_problem_find(model->spin ? "ising" : "qubo", &problem));
    QOG_TRY(qog_recipe_set_source(reading->recipe, problem->source,
                                  model->spin ? "<ising>" : "<qubo>"));
    QOG_TRY(qog_entries_set_width(&model->pairs, model->n));
    int64_t shape[] = {model->n, model->n};
    QOG_TRY(qog_entries_commit(&model->pairs, reading->recipe, table, 2, shape));
    if (model->spin)
        QOG_TRY(qog_entries_commit(&model->linear, reading->recipe, "h", 1, shape));
    if (!model->labels.count)
        return QOG_OK;
    if (model->spin)
        QOG_TRY(qog_recipe_set_labels(reading->recipe, "h", 0, model->labels.names));
    return qog_recipe_set_labels(reading->recipe, table, 0, model->labels.names);
}

qog_status qog_quadratic_read(const qog_reading *reading,
                              qog_status (*read)(const qog_reading *, qog_quadratic *)) {
    qog_quadratic model = {.pairs.streams = true};
    qog_status status = read(reading, &model);
    reading->scanner->line = 0;
    if (status == QOG_OK)
        status = commit(&model, reading);
    qog_names_free(&model.labels);
    qog_entries_free(&model.linear);
    qog_entries_free(&model.pairs);
    return status;
}
