/* Shows a solution in the user's own variables, as text or as JSON. */
#include "result.h"

#include "console.h"
#include "number.h"

#include <inttypes.h>
#include <qog/tour.h>

enum { MOST_ROWS = 32, MOST_IN_ROW = 64, MOST_BITS = 128 };

/* Its label, or else its number. */
static void print_position(FILE *stream, const qog_array *array, int axis, int64_t position) {
    const qog_labels *labels = array->labels[axis];
    if (labels && position < labels->count)
        qog_console_write(stream, labels->names[position]);
    else
        fprintf(stream, "%" PRId64, position);
}

void qog_array_locate(const qog_array *array, int rank, int64_t element, int64_t *index) {
    for (int axis = rank - 1; axis >= 0; axis--) {
        int64_t length = array->shape[axis] ? array->shape[axis] : 1;
        index[axis] = element % length;
        element /= length;
    }
}

void qog_array_print_element(FILE *stream, const qog_array *array, int rank, int64_t element) {
    int64_t index[QOG_MAX_RANK];
    qog_array_locate(array, rank, element, index);
    qog_console_write(stream, array->name);
    for (int axis = 0; axis < rank; axis++) {
        fputs(axis ? ", " : "[", stream);
        print_position(stream, array, axis, index[axis]);
    }
    if (rank)
        fputc(']', stream);
}

/* Zeros and ones read best as the places of the ones, unless they are a plain vector. */
static bool reads_as_choices(const qog_values *values) {
    for (int64_t k = 0; k < values->count; k++) {
        if (values->values[k] != 0 && values->values[k] != 1)
            return false;
    }
    return values->array->rank > 1 || values->array->labels[0];
}

static void print_row(FILE *stream, const qog_array *array, const double *row, bool choices) {
    int axis = array->rank - 1;
    bool named = choices || array->labels[axis];
    int64_t listed = 0;
    for (int64_t k = 0; k < array->shape[axis]; k++) {
        if ((choices && row[k] == 0) || ++listed > MOST_IN_ROW)
            continue;
        if (listed > 1)
            fputs(named ? ", " : " ", stream);
        else
            fputs(choices ? " = 1 at " : " = ", stream);
        if (named)
            print_position(stream, array, axis, k);
        if (!choices)
            fprintf(stream, "%s%s", named ? ": " : "", qog_number_from_double(row[k]).text);
    }
    if (listed > MOST_IN_ROW)
        fprintf(stream, " ... and %" PRId64 " more (--json has all)", listed - MOST_IN_ROW);
    fputs(listed ? "\n" : " = 0 everywhere\n", stream);
}

static void print_values(FILE *stream, const qog_values *values) {
    const qog_array *array = values->array;
    if (!values->count)
        return;
    if (!array->rank) {
        qog_console_write(stream, array->name);
        fprintf(stream, " = %s\n", qog_number_from_double(values->values[0]).text);
        return;
    }
    bool choices = reads_as_choices(values);
    int64_t width = array->shape[array->rank - 1];
    int64_t rows = values->count / width;
    for (int64_t row = 0; row < rows && row < MOST_ROWS; row++) {
        qog_array_print_element(stream, array, array->rank - 1, row);
        print_row(stream, array, values->values + row * width, choices);
    }
    if (rows > MOST_ROWS)
        fprintf(stream, "... and %" PRId64 " more rows (--json has all)\n", rows - MOST_ROWS);
}

static void print_violations(FILE *stream, const qog_result *result) {
    for (size_t v = 0; v < result->violations_listed; v++) {
        const qog_violation *violation = result->violations[v];
        qog_console_pad(stream, v ? "" : "violated", QOG_REPORT_COLUMN);
        qog_console_write(stream, violation->constraint);
        for (int axis = 0; axis < violation->rank; axis++) {
            fputs(axis ? ", " : "[", stream);
            if (violation->labels[axis])
                qog_console_write(stream, violation->labels[axis]);
            else
                fprintf(stream, "%" PRId64, violation->index[axis]);
        }
        fprintf(stream, "%s by %s\n", violation->rank ? "]" : "",
                qog_number_from_double(violation->amount).text);
    }
    int64_t unlisted = result->violation_count - (int64_t)result->violations_listed;
    if (unlisted > 0)
        fprintf(stream, "%*s... and %" PRId64 " more\n", QOG_REPORT_COLUMN, "", unlisted);
}

/* As the ant colony gives. */
static bool is_bare_tour(const qog_result *result) {
    return !result->solution && result->values_count == 1 && qog_result_tour(result);
}

void qog_result_print(FILE *stream, const qog_result *result) {
    fprintf(stream, "%-*s%s\n", QOG_REPORT_COLUMN, "objective", result->objective.text);
    fprintf(stream, "%-*s%s\n", QOG_REPORT_COLUMN, "energy", result->energy.text);
    fprintf(stream, "%-*s%s\n", QOG_REPORT_COLUMN, "feasible", result->feasible ? "yes" : "no");
    print_violations(stream, result);
    if (result->bits <= MOST_BITS && !is_bare_tour(result)) {
        qog_console_pad(stream, "solution", QOG_REPORT_COLUMN);
        for (int64_t b = 0; b < result->bits; b++)
            fputc(result->solution[b] ? '1' : '0', stream);
        fputc('\n', stream);
    }
    for (size_t k = 0; k < result->values_count; k++)
        print_values(stream, result->values[k]);
}

/* Returns the first value that it did not write. */
static const double *write_nested(qog_json *json, const char *key, const qog_array *array, int axis,
                                  const double *values) {
    if (axis == array->rank) {
        qog_json_real(json, key, *values);
        return values + 1;
    }
    qog_json_open_array(json, key);
    for (int64_t k = 0; k < array->shape[axis]; k++)
        values = write_nested(json, NULL, array, axis + 1, values);
    qog_json_close_array(json);
    return values;
}

/* For an array with any labels: a list for each axis, or null for one that has none. */
static void write_labels(qog_json *json, const qog_array *array) {
    bool any = false;
    for (int axis = 0; axis < array->rank; axis++)
        any = any || array->labels[axis];
    if (!any)
        return;
    qog_json_open_array(json, array->name);
    for (int axis = 0; axis < array->rank; axis++) {
        const qog_labels *labels = array->labels[axis];
        if (!labels) {
            qog_json_null(json, NULL);
            continue;
        }
        qog_json_open_array(json, NULL);
        for (int64_t k = 0; k < labels->count; k++)
            qog_json_string(json, NULL, labels->names[k]);
        qog_json_close_array(json);
    }
    qog_json_close_array(json);
}

/* If any index has a label: one for each index, or null for one that has none. */
static void write_violation_labels(qog_json *json, const qog_violation *violation) {
    bool any = false;
    for (int axis = 0; axis < violation->rank; axis++)
        any = any || violation->labels[axis];
    if (!any)
        return;
    qog_json_open_array(json, "labels");
    for (int axis = 0; axis < violation->rank; axis++) {
        if (violation->labels[axis])
            qog_json_string(json, NULL, violation->labels[axis]);
        else
            qog_json_null(json, NULL);
    }
    qog_json_close_array(json);
}

static void write_violation(qog_json *json, const qog_violation *violation) {
    qog_json_open_object(json, NULL);
    qog_json_string(json, "constraint", violation->constraint);
    qog_json_open_array(json, "index");
    for (int axis = 0; axis < violation->rank; axis++)
        qog_json_whole(json, NULL, violation->index[axis]);
    qog_json_close_array(json);
    qog_json_real(json, "amount", violation->amount);
    write_violation_labels(json, violation);
    qog_json_close_object(json);
}

void qog_result_write_members(qog_json *json, const char *name, int64_t version,
                              const qog_result *result) {
    qog_json_string(json, "name", name);
    qog_json_whole(json, "version", version);
    qog_json_number(json, "energy", &result->energy);
    qog_json_number(json, "objective", &result->objective);
    qog_json_bool(json, "feasible", result->feasible);
    qog_json_whole(json, "violation_count", result->violation_count);
    qog_json_open_array(json, "violations");
    for (size_t v = 0; v < result->violations_listed; v++)
        write_violation(json, result->violations[v]);
    qog_json_close_array(json);
    qog_json_open_object(json, "values");
    for (size_t k = 0; k < result->values_count; k++) {
        const qog_values *values = result->values[k];
        write_nested(json, values->array->name, values->array, 0, values->values);
    }
    qog_json_close_object(json);
    qog_json_open_object(json, "labels");
    for (size_t k = 0; k < result->values_count; k++)
        write_labels(json, result->values[k]->array);
    qog_json_close_object(json);
    if (is_bare_tour(result))
        qog_json_null(json, "solution");
    else
        qog_json_bits(json, "solution", result->solution, result->bits);
}

void qog_result_write_list(qog_json *json, const qog_model *model, const qog_result_list *list,
                           bool several) {
    if (several)
        qog_json_open_array(json, NULL);
    for (size_t k = 0; k < list->count; k++) {
        qog_json_open_object(json, NULL);
        qog_result_write_members(json, qog_model_name(model), qog_model_version(model),
                                 list->results[k]);
        qog_json_close_object(json);
    }
    if (several)
        qog_json_close_array(json);
}
