/* Messages as the report structs. write.c has the same functions in the same order. */
#include "convert.h"

#include <stdio.h>

/* What reading the arrays of one Reply needs. */
typedef struct source {
    qog_incoming *frame;
    qog_heap *heap;
    const qog_labels **labels;
    size_t label_count;
} source;

static source open_source(qog_incoming *frame) {
    const Qog__Reply *reply = frame->body;
    source from = {.frame = frame, .heap = &frame->heap};
    from.labels = qog_heap_list(from.heap, reply->n_labels, &from.label_count);
    for (size_t k = 0; k < from.label_count; k++)
        from.labels[k] = qog_incoming_labels(frame, reply->labels[k]);
    return from;
}

#define INCOMPLETE() QOG_MALFORMED("a part missing")

static int read_axes(qog_heap *heap, const int64_t *values, size_t count, int64_t *axes) {
    if (count > QOG_MAX_RANK) {
        qog_heap_note(heap, QOG_MALFORMED("too many axes"));
        return 0;
    }
    for (size_t axis = 0; axis < count; axis++)
        axes[axis] = values[axis];
    return (int)count;
}

qog_number qog_read_number(const Qog__Number *number) {
    qog_number read = {.value = number ? number->value : 0, .whole = !number || number->whole};
    snprintf(read.text, sizeof read.text, "%s", number && *number->text ? number->text : "0");
    return read;
}

qog_geometry qog_read_geometry(qog_heap *heap, const Qog__Geometry *geometry) {
    if (!geometry) {
        qog_heap_note(heap, INCOMPLETE());
        return (qog_geometry){0};
    }
    qog_geometry read = {.layout = (qog_layout)geometry->layout,
                         .dtype = (qog_dtype)geometry->dtype,
                         .bits = geometry->bits,
                         .bytes = geometry->bytes,
                         .h_at = geometry->h_at,
                         .row_start_at = geometry->row_start_at,
                         .column_at = geometry->column_at,
                         .is_shard = geometry->is_shard};
    read.rank = read_axes(heap, geometry->shape, geometry->n_shape, read.shape);
    read_axes(heap, geometry->strides, geometry->n_strides, read.strides);
    if (geometry->rows)
        read.rows = (qog_range){geometry->rows->first, geometry->rows->end};
    else
        qog_heap_note(heap, INCOMPLETE());
    return read;
}

qog_timing qog_read_timing(const Qog__Timing *timing) {
    return timing ? (qog_timing){timing->seconds, timing->device_seconds, timing->compile_seconds,
                                 timing->compiles}
                  : (qog_timing){0};
}

qog_status qog_read_server(qog_incoming *frame, qog_server_info *info) {
    const Qog__ServerInfo *wire = ((const Qog__Reply *)frame->body)->server;
    if (!wire)
        return INCOMPLETE();
    *info = (qog_server_info){.version = wire->version,
                              .socket = wire->socket,
                              .backend = wire->backend,
                              .device = wire->device,
                              .reason = wire->reason,
                              .pid = wire->pid,
                              .models = wire->models,
                              .views = wire->views,
                              .leases = wire->leases,
                              .bytes_used = wire->bytes_used,
                              .bytes_limit = wire->bytes_limit,
                              .builds = wire->builds,
                              .compiles = wire->compiles,
                              .threads = wire->threads,
                              .state_dir = wire->state_dir,
                              .warning_count = wire->n_warnings,
                              .warnings = (const char *const *)wire->warnings};
    return QOG_OK;
}

qog_status qog_read_event(qog_incoming *frame, qog_event *event) {
    const Qog__Event *wire = ((const Qog__Reply *)frame->body)->event;
    if (!wire)
        return INCOMPLETE();
    *event = (qog_event){.kind = (qog_event_kind)wire->kind,
                         .name = wire->name,
                         .version = wire->version,
                         .energy = qog_read_number(wire->energy),
                         .objective = qog_read_number(wire->objective),
                         .feasible = wire->feasible};
    return QOG_OK;
}

static const qog_view_summary *read_view(qog_heap *heap, const Qog__ViewSummary *wire) {
    qog_geometry geometry = qog_read_geometry(heap, wire->geometry);
    qog_timing timing = qog_read_timing(wire->timing);
    qog_view_summary view = {.geometry = QOG_KEEP(heap, geometry),
                             .table = wire->table,
                             .sharing = (qog_sharing)wire->sharing,
                             .leases = wire->leases,
                             .timing = QOG_KEEP(heap, timing),
                             .holders = wire->holders};
    if (wire->n_holders != (size_t)wire->leases)
        qog_heap_note(heap, INCOMPLETE());
    return QOG_KEEP(heap, view);
}

static const qog_array *read_array(const source *from, const Qog__Array *wire) {
    if (!wire || wire->n_axes != wire->n_shape || wire->n_labels != wire->n_shape) {
        qog_heap_note(from->heap, INCOMPLETE());
        return NULL;
    }
    qog_array array = {.name = wire->name};
    array.rank = read_axes(from->heap, wire->shape, wire->n_shape, array.shape);
    for (int axis = 0; axis < QOG_MAX_RANK; axis++) {
        uint32_t place = axis < array.rank ? wire->labels[axis] : 0;
        array.axes[axis] = axis < array.rank ? wire->axes[axis] : "";
        array.labels[axis] = place && place <= from->label_count ? from->labels[place - 1] : NULL;
    }
    return QOG_KEEP(from->heap, array);
}

static const qog_variable *read_variable(const source *from, const Qog__Variable *wire) {
    qog_variable variable = {.array = read_array(from, wire->array),
                             .kind = (qog_variable_kind)wire->kind,
                             .encoding = (qog_encoding)wire->encoding,
                             .first_bit = wire->first_bit,
                             .bit_count = wire->bit_count};
    return QOG_KEEP(from->heap, variable);
}

static const qog_constraint *read_constraint(qog_heap *heap, const Qog__Constraint *wire) {
    qog_constraint constraint = {.name = wire->name,
                                 .soft = wire->soft,
                                 .form = wire->form,
                                 .rule = wire->rule,
                                 .varies = wire->varies,
                                 .weight = qog_read_number(wire->weight)};
    return QOG_KEEP(heap, constraint);
}

static const qog_param *read_param(qog_heap *heap, const Qog__Param *wire) {
    qog_param param = {wire->name, wire->automatic, qog_read_number(wire->value)};
    return QOG_KEEP(heap, param);
}

static const qog_model_info *read_info(const source *from, const Qog__ModelInfo *wire) {
    qog_heap *heap = from->heap;
    if (!wire) {
        qog_heap_note(heap, INCOMPLETE());
        return NULL;
    }
    qog_model_info info = {.bits = wire->bits,
                           .sense = (qog_sense)wire->sense,
                           .weighed = wire->weighed,
                           .offset = qog_read_number(wire->offset),
                           .warning_count = wire->n_warnings,
                           .warnings = (const char *const *)wire->warnings,
                           .tour_table = wire->tour_table,
                           .tour_obstacle = wire->tour_obstacle};
    const qog_variable **variables = qog_heap_list(heap, wire->n_variables, &info.variable_count);
    for (size_t k = 0; k < info.variable_count; k++)
        variables[k] = read_variable(from, wire->variables[k]);
    const qog_constraint **constraints =
        qog_heap_list(heap, wire->n_constraints, &info.constraint_count);
    for (size_t k = 0; k < info.constraint_count; k++)
        constraints[k] = read_constraint(heap, wire->constraints[k]);
    const qog_param **params = qog_heap_list(heap, wire->n_params, &info.param_count);
    for (size_t k = 0; k < info.param_count; k++)
        params[k] = read_param(heap, wire->params[k]);
    const qog_array **tables = qog_heap_list(heap, wire->n_tables, &info.table_count);
    for (size_t k = 0; k < info.table_count; k++)
        tables[k] = read_array(from, wire->tables[k]);
    info.variables = variables;
    info.constraints = constraints;
    info.params = params;
    info.tables = tables;
    return QOG_KEEP(heap, info);
}

static const qog_model_summary *read_summary(const source *from, const Qog__ModelSummary *wire) {
    qog_model_summary summary = {
        .name = wire->name, .version = wire->version, .info = read_info(from, wire->info)};
    const qog_view_summary **views = qog_heap_list(from->heap, wire->n_views, &summary.view_count);
    for (size_t k = 0; k < summary.view_count; k++)
        views[k] = read_view(from->heap, wire->views[k]);
    summary.views = views;
    return QOG_KEEP(from->heap, summary);
}

qog_status qog_read_summaries(qog_incoming *frame, qog_model_list *list) {
    const Qog__Reply *reply = frame->body;
    source from = open_source(frame);
    const qog_model_summary **models = qog_heap_list(from.heap, reply->n_summaries, &list->count);
    for (size_t k = 0; k < list->count; k++)
        models[k] = read_summary(&from, reply->summaries[k]);
    list->models = models;
    return frame->heap.status;
}

#define ITEMS(field, count) \
    structure->field = qog_incoming_blob(frame, wire->field, count, sizeof *structure->field)

qog_status qog_read_structure(qog_incoming *frame, qog_structure *structure) {
    const Qog__Structure *wire = ((const Qog__Reply *)frame->body)->structure;
    if (!wire || (uint64_t)wire->group_count >= INT64_MAX ||
        (uint64_t)wire->slack_count >= INT64_MAX || (uint64_t)wire->quota_count >= INT64_MAX)
        return INCOMPLETE();
    int64_t groups = wire->group_count, slacks = wire->slack_count, quotas = wire->quota_count;
    *structure = (qog_structure){
        .bits = wire->bits, .group_count = groups, .slack_count = slacks, .quota_count = quotas};
    ITEMS(group_start, groups + 1);
    ITEMS(slack_start, slacks + 1);
    ITEMS(quota_start, quotas + 1);
    if (!structure->group_start || !structure->slack_start || !structure->quota_start)
        return frame->heap.status;
    ITEMS(bit_element, wire->bits);
    ITEMS(bit_weight, wire->bits);
    ITEMS(group_bits, structure->group_start[groups]);
    ITEMS(group_exact, groups);
    ITEMS(group_constraint, groups);
    ITEMS(slack_first_bit, slacks);
    ITEMS(slack_width, slacks);
    ITEMS(slack_constant, slacks);
    ITEMS(slack_constraint, slacks);
    ITEMS(term_bit, structure->slack_start[slacks]);
    ITEMS(term_weight, structure->slack_start[slacks]);
    ITEMS(quota_bits, structure->quota_start[quotas]);
    ITEMS(quota_total, quotas);
    return frame->heap.status;
}

qog_status qog_read_algebra(qog_incoming *frame, qog_algebra *algebra) {
    const Qog__Algebra *wire = ((const Qog__Reply *)frame->body)->algebra;
    if (!wire || !wire->variable_names || !wire->row_names)
        return INCOMPLETE();
    *algebra = (qog_algebra){.variable_names = qog_incoming_labels(frame, wire->variable_names),
                             .row_names = qog_incoming_labels(frame, wire->row_names)};
    algebra->low =
        qog_incoming_blob(frame, wire->low, wire->variable_names->count, sizeof(int64_t));
    algebra->high =
        qog_incoming_blob(frame, wire->high, wire->variable_names->count, sizeof(int64_t));
    algebra->rows =
        qog_incoming_blob(frame, wire->rows, wire->row_names->count, sizeof *algebra->rows);
    return frame->heap.status;
}

qog_algebra_place qog_read_place(const Qog__Place *wire) {
    return wire ? (qog_algebra_place){wire->part, wire->instance, wire->first, wire->reach}
                : (qog_algebra_place){.first = -1};
}

qog_status qog_read_terms(qog_incoming *frame, qog_algebra_page *page) {
    const Qog__Terms *wire = ((const Qog__Reply *)frame->body)->terms;
    if (!wire || !wire->next)
        return INCOMPLETE();
    *page = (qog_algebra_page){
        wire->count, qog_incoming_blob(frame, wire->terms, wire->count, sizeof *page->terms),
        qog_read_place(wire->next)};
    return frame->heap.status;
}

static const qog_violation *read_violation(qog_heap *heap, const Qog__Violation *wire) {
    qog_violation violation = {.constraint = wire->constraint, .amount = wire->amount};
    violation.rank = read_axes(heap, wire->index, wire->n_index, violation.index);
    for (size_t k = 0; k < wire->n_labels && k < QOG_MAX_RANK; k++)
        violation.labels[k] = *wire->labels[k] ? wire->labels[k] : NULL;
    return QOG_KEEP(heap, violation);
}

static const qog_values *read_values(qog_incoming *frame, const Qog__Blob *wire,
                                     const qog_array *array) {
    qog_values values = {.array = array, .count = (int64_t)(qog_blob_size(wire) / sizeof(double))};
    values.values = qog_incoming_blob(frame, wire, values.count, sizeof(double));
    return QOG_KEEP(&frame->heap, values);
}

static const qog_result *read_result(qog_incoming *frame, const Qog__Result *wire,
                                     const qog_array *const *arrays, size_t array_count) {
    qog_heap *heap = &frame->heap;
    if (wire->n_values != array_count) {
        qog_heap_note(heap, INCOMPLETE());
        return NULL;
    }
    qog_result result = {.energy = qog_read_number(wire->energy),
                         .objective = qog_read_number(wire->objective),
                         .feasible = wire->feasible,
                         .violation_count = wire->violation_count,
                         .bits = (int64_t)qog_blob_size(wire->solution)};
    const qog_violation **violations =
        qog_heap_list(heap, wire->n_violations, &result.violations_listed);
    for (size_t k = 0; k < result.violations_listed; k++)
        violations[k] = read_violation(heap, wire->violations[k]);
    const qog_values **values = qog_heap_list(heap, array_count, &result.values_count);
    for (size_t k = 0; k < result.values_count; k++)
        values[k] = read_values(frame, wire->values[k], arrays[k]);
    result.violations = violations;
    result.values = values;
    result.solution = qog_incoming_blob(frame, wire->solution, result.bits, 1);
    return QOG_KEEP(heap, result);
}

qog_status qog_read_results(qog_incoming *frame, qog_result_list *list) {
    const Qog__Results *wire = ((const Qog__Reply *)frame->body)->results;
    if (!wire)
        return INCOMPLETE();
    source from = open_source(frame);
    size_t array_count;
    const qog_array **arrays = qog_heap_list(from.heap, wire->n_arrays, &array_count);
    for (size_t k = 0; k < array_count; k++)
        arrays[k] = read_array(&from, wire->arrays[k]);
    QOG_TRY(frame->heap.status);
    const qog_result **results = qog_heap_list(from.heap, wire->n_results, &list->count);
    for (size_t k = 0; k < list->count; k++)
        results[k] = read_result(frame, wire->results[k], arrays, array_count);
    list->results = results;
    return frame->heap.status;
}
