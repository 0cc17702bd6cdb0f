/* A recipe as a message. */
#include "connection.h"
#include "recipe_private.h"

static Qog__Setting *write_param(qog_heap *heap, const qog_recipe_param *param) {
    Qog__Setting wire = QOG__SETTING__INIT;
    wire.name = param->name;
    wire.value = param->value;
    return QOG_KEEP(heap, wire);
}

static Qog__Table *write_table(qog_outgoing *frame, const qog_recipe_table *table) {
    size_t count = (size_t)table->count;
    Qog__Table wire = QOG__TABLE__INIT;
    wire.name = table->name;
    wire.n_shape = (size_t)table->rank;
    wire.shape = (int64_t *)table->shape;
    wire.dtype = table->dtype;
    wire.count = table->count;
    wire.values = qog_outgoing_sealed(frame, table->values, count * qog_dtype_size(table->dtype),
                                      table->values_descriptor);
    if (table->sparse)
        wire.keys = qog_outgoing_sealed(frame, table->keys, count * sizeof *table->keys,
                                        table->keys_descriptor);
    Qog__AxisLabels *axes[QOG_MAX_RANK] = {0};
    for (int axis = 0; axis < table->rank; axis++) {
        if (!table->labels[axis])
            continue;
        Qog__AxisLabels labelled = QOG__AXIS_LABELS__INIT;
        labelled.axis = (uint32_t)axis;
        labelled.labels = qog_outgoing_labels(frame, table->labels[axis]);
        axes[wire.n_axes++] = QOG_KEEP(&frame->heap, labelled);
    }
    wire.axes = QOG_KEEP(&frame->heap, axes);
    return QOG_KEEP(&frame->heap, wire);
}

Qog__Recipe *qog_write_recipe(qog_outgoing *frame, const qog_recipe *recipe) {
    Qog__Recipe wire = QOG__RECIPE__INIT;
    wire.has_source = recipe->source != NULL;
    if (recipe->source)
        wire.source = recipe->source;
    if (recipe->origin)
        wire.origin = recipe->origin;
    wire.has_sense = recipe->has_sense;
    wire.sense = recipe->sense;
    wire.params = qog_heap_list(&frame->heap, recipe->param_count, &wire.n_params);
    for (size_t k = 0; k < wire.n_params; k++)
        wire.params[k] = write_param(&frame->heap, &recipe->params[k]);
    wire.tables = qog_heap_list(&frame->heap, recipe->table_count, &wire.n_tables);
    for (size_t k = 0; k < wire.n_tables; k++)
        wire.tables[k] = write_table(frame, &recipe->tables[k]);
    return QOG_KEEP(&frame->heap, wire);
}
