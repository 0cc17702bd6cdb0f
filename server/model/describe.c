/* What a checked model says about itself. */
#include "checked.h"

static const char *const form_names[] = {"square", "pairs", "linear"};

static void describe_array(qog_array *array, const char *name, const qog_shape *shape) {
    *array = (qog_array){.name = name, .rank = shape->rank};
    for (int k = 0; k < shape->rank; k++) {
        array->shape[k] = shape->lengths[k];
        array->axes[k] = shape->axes[k] ? shape->axes[k]->name : "";
        array->labels[k] = shape->axes[k] ? shape->axes[k]->labels : NULL;
    }
}

static const qog_variable *const *describe_variables(qog_checked *model) {
    qog_scope *s = &model->scope;
    const qog_variable **list = QOG_NEW(s, const qog_variable *, model->vars.count);
    qog_variable *variables = QOG_NEW(s, qog_variable, model->vars.count);
    qog_array *arrays = QOG_NEW(s, qog_array, model->vars.count);
    for (size_t k = 0; k < model->vars.count; k++) {
        const qog_var *var = model->vars.items[k];
        describe_array(&arrays[k], var->name, &var->shape);
        variables[k] =
            (qog_variable){&arrays[k], var->kind, var->encoding, var->first_bit, var->bit_count};
        list[k] = &variables[k];
    }
    return list;
}

static qog_constraint *describe_constraints(qog_checked *model, qog_model_info *info) {
    qog_scope *s = &model->scope;
    info->constraint_count = model->pieces.count - 1;
    const qog_constraint **list = QOG_NEW(s, const qog_constraint *, info->constraint_count);
    qog_constraint *constraints = QOG_NEW(s, qog_constraint, info->constraint_count);
    for (size_t k = 0; k < info->constraint_count; k++) {
        const qog_piece *piece = &model->pieces.items[k + 1];
        qog_expr weight = piece->judge.weight;
        constraints[k] = (qog_constraint){piece->label,
                                          piece->judge.soft,
                                          piece->tightened && piece->form == QOG_FORM_SQUARE
                                              ? "tightened"
                                              : form_names[piece->form],
                                          weight ? "given" : "",
                                          weight && !weight->known,
                                          qog_total_number(piece->largest)};
        list[k] = &constraints[k];
    }
    info->constraints = list;
    return constraints;
}

void qog_checked_publish(qog_checked *model) {
    qog_scope *s = &model->scope;
    const qog_array **tables = QOG_NEW(s, const qog_array *, model->tables.count);
    for (size_t k = 0; k < model->tables.count + model->reports.count; k++) {
        qog_named *named = k < model->tables.count ? model->tables.items[k]
                                                   : model->reports.items[k - model->tables.count];
        describe_array(&named->array, named->name, &named->shape);
        if (k < model->tables.count)
            tables[k] = &named->array;
    }
    model->infos[0] = model->infos[1] = (qog_model_info){.bits = model->bits,
                                                         .sense = model->sense,
                                                         .offset = qog_number_from_whole(0),
                                                         .variable_count = model->vars.count,
                                                         .variables = describe_variables(model),
                                                         .param_count = model->params.count,
                                                         .params = model->params.items,
                                                         .table_count = model->tables.count,
                                                         .tables = tables,
                                                         .warning_count = model->warnings.count,
                                                         .warnings = model->warnings.items,
                                                         .tour_table = model->tour_table,
                                                         .tour_obstacle = model->tour_obstacle};
    describe_constraints(model, &model->infos[0]);
    model->weighed_constraints = describe_constraints(model, &model->infos[1]);
    model->weights = QOG_NEW(s, qog_weight, model->pieces.count);
    atomic_store(&model->info, &model->infos[0]);
}

void qog_checked_publish_weights(qog_checked *model, qog_total offset) {
    for (size_t k = 1; k < model->pieces.count; k++) {
        const qog_piece *piece = &model->pieces.items[k];
        if (piece->judge.weight)
            continue;
        qog_total unit = piece->scale == floorl(piece->scale) && piece->scale < 0x1p62L
                             ? qog_total_whole((int64_t)piece->scale)
                             : qog_total_real(piece->scale);
        unit = piece->form == QOG_FORM_LINEAR ? unit : qog_total_multiply(unit, unit);
        model->weighed_constraints[k - 1].rule = model->weights[k].rule;
        model->weighed_constraints[k - 1].weight =
            qog_total_number(qog_total_multiply(model->weights[k].value, unit));
    }
    model->infos[1].weighed = true;
    model->infos[1].offset = qog_total_number(offset);
    atomic_store(&model->info, &model->infos[1]);
}

const qog_model_info *qog_checked_describe(const qog_checked *model) {
    return atomic_load(&model->info);
}
