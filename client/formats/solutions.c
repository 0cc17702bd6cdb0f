/* Writes solutions as CSV, in the model's own variables: a row for each element. */
#include "fail.h"
#include "output.h"
#include "sized.h"

static void write_header(qog_output *output, const char *parameter, int rank) {
    qog_output_text(output, "solution,");
    if (parameter) {
        qog_output_label(output, parameter);
        qog_output_char(output, ',');
    }
    qog_output_text(output, "objective,feasible,variable,");
    for (int axis = 0; axis < rank; axis++) {
        qog_output_text(output, "index_");
        qog_output_whole(output, axis + 1);
        qog_output_char(output, ',');
    }
    qog_output_text(output, "value,bits\n");
}

static void write_element(qog_output *output, const qog_values *values, int64_t element, int rank) {
    const qog_array *array = values->array;
    qog_output_label(output, array->name);
    int64_t stride = values->count;
    for (int axis = 0; axis < rank; axis++) {
        qog_output_char(output, ',');
        if (axis >= array->rank)
            continue;
        stride /= array->shape[axis];
        int64_t position = element / stride % array->shape[axis];
        if (array->labels[axis])
            qog_output_label(output, array->labels[axis]->names[position]);
        else
            qog_output_whole(output, position);
    }
    qog_output_char(output, ',');
    qog_output_real(output, values->values[element]);
}

static void write_solution(qog_output *output, const qog_solutions_options *options, size_t index,
                           const qog_result *result, int rank) {
    bool first = true;
    for (size_t k = 0; k < result->values_count; k++) {
        for (int64_t element = 0; element < result->values[k]->count; element++, first = false) {
            qog_output_whole(output, (int64_t)index + 1);
            qog_output_char(output, ',');
            if (options->parameter) {
                qog_output_real(output, options->parameter_values[index]);
                qog_output_char(output, ',');
            }
            qog_output_text(output, result->objective.text);
            qog_output_text(output, result->feasible ? ",true," : ",false,");
            write_element(output, result->values[k], element, rank);
            /* The apostrophe keeps a spreadsheet from rounding the bits. */
            qog_output_text(output, first && result->solution ? ",'" : ",");
            for (int64_t bit = 0; first && result->solution && bit < result->bits; bit++)
                qog_output_char(output, result->solution[bit] ? '1' : '0');
            qog_output_char(output, '\n');
        }
    }
}

qog_status qog_solutions_write(const qog_result *const *results, size_t count,
                               const qog_solutions_options *options) {
    qog_solutions_options own = {0};
    QOG_TRY(qog_options_read(options, &own, sizeof own));
    options = &own;
    int rank = 0;
    for (size_t index = 0; index < count; index++) {
        for (size_t k = 0; k < results[index]->values_count; k++) {
            int axes = results[index]->values[k]->array->rank;
            rank = axes > rank ? axes : rank;
        }
    }
    qog_output output;
    qog_status status = qog_output_open(&output, options->path, options->listener);
    if (status == QOG_OK)
        write_header(&output, options->parameter, rank);
    for (size_t index = 0; status == QOG_OK && index < count; index++) {
        write_solution(&output, options, index, results[index], rank);
        status = qog_output_progress(&output, (double)index / (double)count);
    }
    return qog_output_close(&output, status);
}
