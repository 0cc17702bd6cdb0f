/* A label for each bit, and labels in JSON. */
#include "labels.h"

#include "answer.h"
#include "fail.h"
#include "number.h"

#include <inttypes.h>
#include <stdlib.h>

bool qog_model_info_has_labels(const qog_model_info *info) {
    for (size_t k = 0; k < info->variable_count; k++) {
        for (int axis = 0; axis < info->variables[k]->array->rank; axis++) {
            if (info->variables[k]->array->labels[axis])
                return true;
        }
    }
    return false;
}

static void print_subscripts(qog_text *name, const qog_array *array, int axis, int64_t element) {
    int64_t position = element % array->shape[axis];
    if (axis) {
        print_subscripts(name, array, axis - 1, element / array->shape[axis]);
        qog_text_print(name, ",");
    }
    if (array->labels[axis])
        qog_text_print(name, "%s", array->labels[axis]->names[position]);
    else
        qog_text_print(name, "%" PRId64, position);
}

/* The bits of an integer are told apart by a last number, as in take[Ann].2 */
static qog_status name_variable(const qog_variable *variable, const int64_t *elements, bool bare,
                                qog_text *name, qog_names *labels) {
    const qog_array *array = variable->array;
    bare &= array->rank == 1 && array->labels[0];
    for (int64_t k = 0, part = 0; k < variable->bit_count; k++) {
        part = k && elements[k - 1] == elements[k] ? part + 1 : 0;
        name->length = 0;
        qog_text_print(name, "%s%s", bare ? "" : array->name, bare || !array->rank ? "" : "[");
        if (array->rank)
            print_subscripts(name, array, array->rank - 1, elements[k]);
        qog_text_print(name, "%s", bare || !array->rank ? "" : "]");
        if (part || (k + 1 < variable->bit_count && elements[k + 1] == elements[k]))
            qog_text_print(name, ".%" PRId64, part);
        QOG_TRY(qog_names_append_distinct(labels, name));
    }
    return QOG_OK;
}

qog_status qog_labels_name_bits(qog_model *model, const qog_model_info *info, qog_names *labels) {
    qog_structure *structure;
    QOG_TRY(qog_model_structure(model, &structure));
    bool alone = info->variable_count <= 1 || info->variables[1]->kind >= QOG_SLACK;
    qog_text name = {0};
    qog_status status = QOG_OK;
    for (size_t k = 0; k < info->variable_count && status == QOG_OK; k++)
        status = name_variable(info->variables[k],
                               structure->bit_element + info->variables[k]->first_bit, alone && !k,
                               &name, labels);
    qog_text_free(&name);
    qog_free(structure);
    return status;
}

qog_status qog_labels_of_bits(const qog_writing *writing, qog_names *labels) {
    return qog_model_info_has_labels(writing->info)
               ? qog_labels_name_bits(writing->model, writing->info, labels)
               : QOG_OK;
}

static qog_status keep_names(const qog_names *names, qog_labels *labels) {
    qog_arena *arena = qog_answer_arena(labels);
    const char **kept = qog_arena_allocate(arena, (size_t)names->count + 1, sizeof *kept);
    if (!kept)
        return QOG_NO_MEMORY();
    for (int64_t k = 0; k < names->count; k++) {
        kept[k] = qog_arena_string(arena, names->names[k]);
        if (!kept[k])
            return QOG_NO_MEMORY();
    }
    *labels = (qog_labels){names->count, kept};
    return QOG_OK;
}

qog_status qog_model_label_bits(qog_model *model, qog_labels **labels) {
    qog_model_summary *summary;
    qog_names names = {0};
    *labels = NULL;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_labels *answer = qog_answer_create(sizeof *answer);
    qog_writing writing = {model, .info = summary->info};
    qog_status status = answer ? qog_labels_of_bits(&writing, &names) : QOG_NO_MEMORY();
    if (status == QOG_OK)
        status = keep_names(&names, answer);
    if (status == QOG_OK)
        *labels = answer;
    else
        qog_free(answer);
    qog_names_free(&names);
    qog_free(summary);
    return status;
}

qog_status qog_labels_from_json(const json_t *array, qog_names *labels) {
    for (size_t k = 0; k < json_array_size(array); k++) {
        const json_t *label = json_array_get(array, k);
        const char *text = json_string_value(label);
        char *spelled = text ? NULL : json_dumps(label, JSON_COMPACT | JSON_ENCODE_ANY);
        qog_status status = text || spelled
                                ? qog_names_append(labels, qog_span_of(text ? text : spelled))
                                : QOG_NO_MEMORY();
        free(spelled);
        QOG_TRY(status);
    }
    return QOG_OK;
}

/* Python can make a variable of a number, or of a tuple of such things, but not of a dictionary. */
static json_t *parse_label(const char *label) {
    json_t *parsed = qog_is_among(*label, "-0123456789[") && !strchr(label, '{')
                         ? json_loads(label, JSON_DECODE_ANY, NULL)
                         : NULL;
    char *spelled = json_is_integer(parsed) || json_is_array(parsed)
                        ? json_dumps(parsed, JSON_COMPACT | JSON_ENCODE_ANY)
                        : NULL;
    bool same = spelled && strcmp(spelled, label) == 0;
    free(spelled);
    if (same)
        return parsed;
    json_decref(parsed);
    return json_string(label);
}

static int append_bytes(const char *bytes, size_t size, void *text) {
    qog_text_append(text, bytes, size);
    return 0;
}

qog_status qog_labels_to_json(const qog_names *labels, qog_text *text) {
    qog_text_print(text, "[");
    for (int64_t k = 0; k < labels->count; k++) {
        json_t *label = parse_label(labels->names[k]);
        qog_text_print(text, "%s", k ? ", " : "");
        text->failed |= !label || json_dump_callback(label, append_bytes, text,
                                                     JSON_ENCODE_ANY | JSON_ENSURE_ASCII) != 0;
        json_decref(label);
    }
    qog_text_print(text, "]");
    return text->failed ? QOG_NO_MEMORY() : QOG_OK;
}

void qog_labels_drop_positions(qog_names *labels) {
    for (int64_t k = 0; k < labels->count; k++) {
        if (strcmp(labels->names[k], qog_number_from_whole(k).text) != 0)
            return;
    }
    qog_names_free(labels);
}
