/* A recipe that has arrived, as the compiler's input. */
#include "session.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 16384 };

/* A table reads its arrays where they arrived. */
typedef struct arrays {
    qog_kept keys, values;
} arrays;

static void release_arrays(void *context) {
    arrays *kept = context;
    qog_kept_free(&kept->keys);
    qog_kept_free(&kept->values);
    free(kept);
}

static qog_status read_spec(qog_incoming *frame, const Qog__Table *wire, qog_table_spec *spec) {
    if (wire->n_shape > QOG_MAX_RANK || !qog_dtype_size((qog_dtype)wire->dtype))
        return QOG_MALFORMED("a table of an unknown rank or type");
    *spec = (qog_table_spec){.name = wire->name,
                             .rank = (int)wire->n_shape,
                             .dtype = (qog_dtype)wire->dtype,
                             .sparse = wire->keys != NULL,
                             .count = wire->count};
    for (int axis = 0; axis < spec->rank; axis++)
        spec->shape[axis] = wire->shape[axis];
    for (size_t k = 0; k < wire->n_axes; k++) {
        if (wire->axes[k]->axis >= wire->n_shape)
            return QOG_MALFORMED("labels for an axis that its table lacks");
        spec->labels[wire->axes[k]->axis] = qog_incoming_labels(frame, wire->axes[k]->labels);
    }
    return frame->heap.status;
}

static qog_status read_table(const qog_job *job, qog_incoming *frame, const Qog__Table *wire,
                             qog_table **table) {
    qog_table_spec spec;
    QOG_TRY(read_spec(frame, wire, &spec));
    arrays *kept = calloc(1, sizeof *kept);
    if (!kept)
        return QOG_NO_MEMORY();
    qog_status status = qog_incoming_keep(frame, wire->values, spec.count,
                                          qog_dtype_size(spec.dtype), &kept->values);
    if (status == QOG_OK && spec.sparse)
        status = qog_incoming_keep(frame, wire->keys, spec.count, sizeof(int64_t), &kept->keys);
    if (status != QOG_OK) {
        release_arrays(kept);
        return status;
    }
    spec.keys = kept->keys.bytes;
    spec.values = kept->values.bytes;
    spec.release = release_arrays;
    spec.context = kept;
    spec.payer = job->backend;
    return qog_table_create(&spec, table);
}

static void set_param(qog_source *source, qog_named_param *params, qog_named_param param) {
    size_t place = 0;
    while (place < source->param_count && strcmp(params[place].name, param.name) != 0)
        place++;
    params[place] = param;
    source->param_count += place == source->param_count;
}

/* Takes over the reference. */
static void set_table(qog_source *source, qog_named_table *tables, qog_named_table table) {
    size_t place = 0;
    while (place < source->table_count && strcmp(tables[place].name, table.name) != 0)
        place++;
    if (place < source->table_count)
        qog_table_release(tables[place].table);
    tables[place] = table;
    source->table_count += place == source->table_count;
}

static qog_status read_entries(const qog_job *job, qog_incoming *frame, const Qog__Recipe *recipe,
                               const qog_source *parent, qog_source *source) {
    if (recipe->n_params + recipe->n_tables > MOST_ENTRIES)
        return QOG_FAIL(QOG_LIMIT,
                        "the recipe is over the limit of %d parameters and tables; gather them "
                        "into fewer tables",
                        MOST_ENTRIES);
    qog_arena *arena = &frame->heap.arena;
    qog_named_param *params =
        qog_arena_allocate(arena, parent->param_count + recipe->n_params, sizeof *params);
    qog_named_table *tables =
        qog_arena_allocate(arena, parent->table_count + recipe->n_tables, sizeof *tables);
    if (!params || !tables)
        return QOG_NO_MEMORY();
    source->params = params;
    source->tables = tables;
    for (size_t k = 0; k < parent->param_count; k++)
        params[source->param_count++] = parent->params[k];
    for (size_t k = 0; k < parent->table_count; k++)
        tables[source->table_count++] =
            (qog_named_table){parent->tables[k].name, qog_table_retain(parent->tables[k].table)};
    for (size_t k = 0; k < recipe->n_params; k++)
        set_param(source, params,
                  (qog_named_param){recipe->params[k]->name, recipe->params[k]->value});
    for (size_t k = 0; k < recipe->n_tables; k++) {
        qog_named_table table = {.name = recipe->tables[k]->name};
        QOG_TRY(read_table(job, frame, recipe->tables[k], &table.table));
        set_table(source, tables, table);
    }
    return QOG_OK;
}

qog_status qog_source_read(const qog_job *job, qog_incoming *frame, const Qog__Recipe *recipe,
                           const qog_stored_model *parent, qog_source *source) {
    static const Qog__Recipe no_changes = QOG__RECIPE__INIT;
    static const qog_source no_parent;
    recipe = recipe ? recipe : &no_changes;
    const qog_source *former = parent ? &parent->source : &no_parent;
    *source = (qog_source){.text = former->text,
                           .origin = former->origin,
                           .has_sense = former->has_sense || recipe->has_sense,
                           .sense = recipe->has_sense ? (qog_sense)recipe->sense : former->sense};
    if (recipe->has_source) {
        source->text = recipe->source;
        source->origin = *recipe->origin ? recipe->origin : "model";
    }
    if (!source->text)
        return QOG_FAIL(QOG_INVALID, "the recipe has no source; give it one, or apply it to a "
                                     "model with qog_model_set");
    if (source->sense != QOG_MINIMIZE && source->sense != QOG_MAXIMIZE)
        return QOG_FAIL(QOG_INVALID, "%d is not a sense; use QOG_MINIMIZE or QOG_MAXIMIZE",
                        (int)source->sense);
    QOG_TRY(read_entries(job, frame, recipe, former, source));
    if (!parent || !recipe->n_tables || recipe->has_source)
        return QOG_OK;
    return qog_source_keep_order(parent, source, (qog_named_table *)source->tables);
}

void qog_source_release(qog_source *source) {
    while (source->table_count)
        qog_table_release(source->tables[--source->table_count].table);
}
