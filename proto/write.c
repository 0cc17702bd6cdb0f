/* The report structs as messages. read.c has the same functions in the same order. */
#include "convert.h"

#include <string.h>

void qog_response_init(qog_response *response) {
    *response = (qog_response){.body = QOG__REPLY__INIT};
}

static char *text(const char *string) {
    return (char *)(string ? string : "");
}

static int64_t *write_axes(qog_heap *heap, const int64_t *values, int rank, size_t *count) {
    *count = (size_t)rank;
    return qog_heap_copy(heap, values, *count, sizeof *values);
}

Qog__Number *qog_write_number(qog_heap *heap, const qog_number *number) {
    Qog__Number wire = QOG__NUMBER__INIT;
    wire.value = number->value;
    wire.whole = number->whole;
    wire.text = qog_heap_copy(heap, number->text, strlen(number->text) + 1, 1);
    return QOG_KEEP(heap, wire);
}

Qog__Geometry *qog_write_geometry(qog_heap *heap, const qog_geometry *geometry) {
    Qog__Geometry wire = QOG__GEOMETRY__INIT;
    wire.layout = geometry->layout;
    wire.dtype = geometry->dtype;
    wire.bits = geometry->bits;
    wire.bytes = geometry->bytes;
    wire.shape = write_axes(heap, geometry->shape, geometry->rank, &wire.n_shape);
    wire.strides = write_axes(heap, geometry->strides, geometry->rank, &wire.n_strides);
    wire.h_at = geometry->h_at;
    wire.row_start_at = geometry->row_start_at;
    wire.column_at = geometry->column_at;
    Qog__Range rows = QOG__RANGE__INIT;
    rows.first = geometry->rows.first;
    rows.end = geometry->rows.end;
    wire.rows = QOG_KEEP(heap, rows);
    wire.is_shard = geometry->is_shard;
    return QOG_KEEP(heap, wire);
}

Qog__Timing *qog_write_timing(qog_heap *heap, const qog_timing *timing) {
    Qog__Timing wire = QOG__TIMING__INIT;
    wire.seconds = timing->seconds;
    wire.device_seconds = timing->device_seconds;
    wire.compile_seconds = timing->compile_seconds;
    wire.compiles = timing->compiles;
    return QOG_KEEP(heap, wire);
}

Qog__ServerInfo *qog_write_server(qog_heap *heap, const qog_server_info *info) {
    Qog__ServerInfo wire = QOG__SERVER_INFO__INIT;
    wire.version = text(info->version);
    wire.socket = text(info->socket);
    wire.backend = text(info->backend);
    wire.device = text(info->device);
    wire.reason = text(info->reason);
    wire.pid = info->pid;
    wire.models = info->models;
    wire.views = info->views;
    wire.leases = info->leases;
    wire.bytes_used = info->bytes_used;
    wire.bytes_limit = info->bytes_limit;
    wire.builds = info->builds;
    wire.compiles = info->compiles;
    wire.threads = info->threads;
    wire.state_dir = text(info->state_dir);
    wire.n_warnings = info->warning_count;
    wire.warnings = (char **)info->warnings;
    return QOG_KEEP(heap, wire);
}

Qog__Event *qog_write_event(qog_heap *heap, const qog_event *event) {
    Qog__Event wire = QOG__EVENT__INIT;
    wire.kind = event->kind;
    wire.name = text(event->name);
    wire.version = event->version;
    wire.energy = qog_write_number(heap, &event->energy);
    wire.objective = qog_write_number(heap, &event->objective);
    wire.feasible = event->feasible;
    return QOG_KEEP(heap, wire);
}

/* Unlike the others this copies its string, since a view may be evicted at any time. */
Qog__ViewSummary *qog_write_view(qog_heap *heap, const qog_view_summary *view) {
    Qog__ViewSummary wire = QOG__VIEW_SUMMARY__INIT;
    wire.geometry = qog_write_geometry(heap, view->geometry);
    wire.table = qog_heap_copy(heap, view->table, strlen(view->table) + 1, 1);
    wire.sharing = view->sharing;
    wire.leases = view->leases;
    wire.n_holders = (size_t)view->leases;
    wire.holders = (int64_t *)view->holders;
    wire.timing = qog_write_timing(heap, view->timing);
    return QOG_KEEP(heap, wire);
}

static bool make_label_room(qog_response *response) {
    Qog__Reply *body = &response->body;
    qog_heap *heap = &response->frame.heap;
    if (body->n_labels < response->label_room)
        return true;
    size_t room = 2 * body->n_labels + 8;
    qog_labels *listed = qog_arena_allocate(&heap->arena, room, sizeof *listed);
    Qog__Labels **labels = qog_arena_allocate(&heap->arena, room, sizeof *labels);
    if (!listed || !labels)
        return qog_heap_note(heap, QOG_NO_MEMORY());
    for (size_t k = 0; k < body->n_labels; k++) {
        listed[k] = response->listed[k];
        labels[k] = body->labels[k];
    }
    response->listed = listed;
    response->label_room = room;
    body->labels = labels;
    return true;
}

static uint32_t write_labels(qog_response *response, const qog_labels *labels) {
    Qog__Reply *body = &response->body;
    if (!labels)
        return 0;
    for (size_t k = 0; k < body->n_labels; k++)
        if (response->listed[k].names == labels->names &&
            response->listed[k].count == labels->count)
            return (uint32_t)k + 1;
    if (!make_label_room(response))
        return 0;
    response->listed[body->n_labels] = *labels;
    body->labels[body->n_labels] = qog_outgoing_labels(&response->frame, labels);
    return (uint32_t)++body->n_labels;
}

static Qog__Array *write_array(qog_response *response, const qog_array *array) {
    qog_heap *heap = &response->frame.heap;
    char *axes[QOG_MAX_RANK] = {0};
    uint32_t labels[QOG_MAX_RANK] = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        axes[axis] = text(array->axes[axis]);
        labels[axis] = write_labels(response, array->labels[axis]);
    }
    Qog__Array wire = QOG__ARRAY__INIT;
    wire.name = text(array->name);
    wire.shape = write_axes(heap, array->shape, array->rank, &wire.n_shape);
    wire.n_axes = wire.n_labels = wire.n_shape;
    wire.axes = QOG_KEEP(heap, axes);
    wire.labels = QOG_KEEP(heap, labels);
    return QOG_KEEP(heap, wire);
}

static Qog__Variable *write_variable(qog_response *response, const qog_variable *variable) {
    Qog__Variable wire = QOG__VARIABLE__INIT;
    wire.array = write_array(response, variable->array);
    wire.kind = variable->kind;
    wire.encoding = variable->encoding;
    wire.first_bit = variable->first_bit;
    wire.bit_count = variable->bit_count;
    return QOG_KEEP(&response->frame.heap, wire);
}

static Qog__Constraint *write_constraint(qog_heap *heap, const qog_constraint *constraint) {
    Qog__Constraint wire = QOG__CONSTRAINT__INIT;
    wire.name = text(constraint->name);
    wire.soft = constraint->soft;
    wire.form = text(constraint->form);
    wire.rule = text(constraint->rule);
    wire.varies = constraint->varies;
    wire.weight = qog_write_number(heap, &constraint->weight);
    return QOG_KEEP(heap, wire);
}

static Qog__Param *write_param(qog_heap *heap, const qog_param *param) {
    Qog__Param wire = QOG__PARAM__INIT;
    wire.name = text(param->name);
    wire.automatic = param->automatic;
    wire.value = qog_write_number(heap, &param->value);
    return QOG_KEEP(heap, wire);
}

Qog__ModelInfo *qog_write_info(qog_response *response, const qog_model_info *info) {
    qog_heap *heap = &response->frame.heap;
    Qog__ModelInfo wire = QOG__MODEL_INFO__INIT;
    wire.bits = info->bits;
    wire.sense = info->sense;
    wire.weighed = info->weighed;
    wire.offset = qog_write_number(heap, &info->offset);
    wire.variables = qog_heap_list(heap, info->variable_count, &wire.n_variables);
    for (size_t k = 0; k < wire.n_variables; k++)
        wire.variables[k] = write_variable(response, info->variables[k]);
    wire.constraints = qog_heap_list(heap, info->constraint_count, &wire.n_constraints);
    for (size_t k = 0; k < wire.n_constraints; k++)
        wire.constraints[k] = write_constraint(heap, info->constraints[k]);
    wire.params = qog_heap_list(heap, info->param_count, &wire.n_params);
    for (size_t k = 0; k < wire.n_params; k++)
        wire.params[k] = write_param(heap, info->params[k]);
    wire.tables = qog_heap_list(heap, info->table_count, &wire.n_tables);
    for (size_t k = 0; k < wire.n_tables; k++)
        wire.tables[k] = write_array(response, info->tables[k]);
    wire.n_warnings = info->warning_count;
    wire.warnings = (char **)info->warnings;
    wire.tour_table = (char *)info->tour_table;
    wire.tour_obstacle = (char *)info->tour_obstacle;
    return QOG_KEEP(heap, wire);
}

#define ITEMS(array, count) qog_outgoing_blob(frame, array, (size_t)(count) * sizeof *(array))

Qog__Structure *qog_write_structure(qog_outgoing *frame, const qog_structure *structure) {
    static const int64_t no_starts[] = {0};
    int64_t groups = structure->group_count, slacks = structure->slack_count;
    const int64_t *group_start = groups ? structure->group_start : no_starts;
    const int64_t *slack_start = slacks ? structure->slack_start : no_starts;
    Qog__Structure wire = QOG__STRUCTURE__INIT;
    wire.bits = structure->bits;
    wire.bit_element = ITEMS(structure->bit_element, structure->bits);
    wire.bit_weight = ITEMS(structure->bit_weight, structure->bits);
    wire.group_count = groups;
    wire.group_start = ITEMS(group_start, groups + 1);
    wire.group_bits = ITEMS(structure->group_bits, group_start[groups]);
    wire.group_exact = ITEMS(structure->group_exact, groups);
    wire.group_constraint = ITEMS(structure->group_constraint, groups);
    wire.slack_count = slacks;
    wire.slack_first_bit = ITEMS(structure->slack_first_bit, slacks);
    wire.slack_width = ITEMS(structure->slack_width, slacks);
    wire.slack_constant = ITEMS(structure->slack_constant, slacks);
    wire.slack_constraint = ITEMS(structure->slack_constraint, slacks);
    wire.slack_start = ITEMS(slack_start, slacks + 1);
    wire.term_bit = ITEMS(structure->term_bit, slack_start[slacks]);
    wire.term_weight = ITEMS(structure->term_weight, slack_start[slacks]);
    int64_t quotas = wire.quota_count = structure->quota_count;
    const int64_t *quota_start = quotas ? structure->quota_start : no_starts;
    wire.quota_start = ITEMS(quota_start, quotas + 1);
    wire.quota_bits = ITEMS(structure->quota_bits, quota_start[quotas]);
    wire.quota_total = ITEMS(structure->quota_total, quotas);
    return QOG_KEEP(&frame->heap, wire);
}

Qog__Algebra *qog_write_algebra(qog_outgoing *frame, const qog_algebra *algebra) {
    Qog__Algebra wire = QOG__ALGEBRA__INIT;
    wire.variable_names = qog_outgoing_labels(frame, algebra->variable_names);
    wire.row_names = qog_outgoing_labels(frame, algebra->row_names);
    wire.low = ITEMS(algebra->low, algebra->variable_names->count);
    wire.high = ITEMS(algebra->high, algebra->variable_names->count);
    wire.rows = ITEMS(algebra->rows, algebra->row_names->count);
    return QOG_KEEP(&frame->heap, wire);
}

Qog__Place qog_write_place(qog_algebra_place place) {
    Qog__Place wire = QOG__PLACE__INIT;
    wire.part = place.part;
    wire.instance = place.instance;
    wire.first = place.first;
    wire.reach = place.reach;
    return wire;
}

Qog__Terms *qog_write_terms(qog_outgoing *frame, const qog_algebra_page *page) {
    Qog__Terms wire = QOG__TERMS__INIT;
    Qog__Place next = qog_write_place(page->next);
    wire.count = page->count;
    wire.terms = ITEMS(page->terms, page->count);
    wire.next = QOG_KEEP(&frame->heap, next);
    return QOG_KEEP(&frame->heap, wire);
}

static Qog__Violation *write_violation(qog_heap *heap, const qog_violation *violation) {
    Qog__Violation wire = QOG__VIOLATION__INIT;
    wire.constraint = text(violation->constraint);
    wire.index = write_axes(heap, violation->index, violation->rank, &wire.n_index);
    wire.amount = violation->amount;
    wire.labels = qog_heap_list(heap, (size_t)violation->rank, &wire.n_labels);
    for (size_t k = 0; k < wire.n_labels; k++)
        wire.labels[k] = text(violation->labels[k]);
    return QOG_KEEP(heap, wire);
}

void qog_write_results(qog_response *response, size_t count) {
    Qog__Results wire = QOG__RESULTS__INIT;
    wire.results = qog_heap_list(&response->frame.heap, count, &count);
    response->body.results = QOG_KEEP(&response->frame.heap, wire);
}

void qog_write_result(qog_response *response, const qog_result *result) {
    qog_outgoing *frame = &response->frame;
    qog_heap *heap = &frame->heap;
    Qog__Results *list = response->body.results;
    if (heap->status != QOG_OK)
        return;
    if (!list->n_results) {
        list->arrays = qog_heap_list(heap, result->values_count, &list->n_arrays);
        for (size_t k = 0; k < list->n_arrays; k++)
            list->arrays[k] = write_array(response, result->values[k]->array);
    }
    Qog__Result wire = QOG__RESULT__INIT;
    wire.energy = qog_write_number(heap, &result->energy);
    wire.objective = qog_write_number(heap, &result->objective);
    wire.feasible = result->feasible;
    wire.violation_count = result->violation_count;
    wire.violations = qog_heap_list(heap, result->violations_listed, &wire.n_violations);
    for (size_t k = 0; k < wire.n_violations; k++)
        wire.violations[k] = write_violation(heap, result->violations[k]);
    wire.values = qog_heap_list(heap, result->values_count, &wire.n_values);
    for (size_t k = 0; k < wire.n_values; k++)
        wire.values[k] = ITEMS(result->values[k]->values, result->values[k]->count);
    wire.solution = ITEMS(result->solution, result->bits);
    list->results[list->n_results++] = QOG_KEEP(heap, wire);
}
