/* Writes solutions as CSV, in the model's own variables: a row for each element. */
#include "fail.h"
#include "output.h"
#include "sized.h"
#include "utf8.h"

#include <string.h>

static void write_word(qog_output *output, const char *word) {
    qog_output_bytes(output, word, strlen(word));
}

/* Whether a spreadsheet would show it as something else: a formula, or a number or a date that it
 * spells in its own way, such as 007, 1e5 or 3-4. A short whole number comes through as it is. */
static bool needs_guard(const char *text) {
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    if (!text[digits])
        return digits > 11 || (digits > 1 && *text == '0');
    return strchr("=+-@", *text) ||
           (strpbrk(text, "0123456789") && !strchr("eE", *text) &&
            !text[strspn(text, "0123456789eE+-.,/:%$() ")]) ||
           strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

/* An apostrophe keeps such a label text. Control characters and
 * broken UTF-8 become U+FFFD, since the file may go to a terminal. */
static void write_label(qog_output *output, const char *text) {
    bool guarded = needs_guard(text);
    bool quoted = guarded || strpbrk(text, ",;\" ");
    write_word(output, guarded ? "\"'" : quoted ? "\"" : "");
    while (*text) {
        uint32_t code;
        size_t length = qog_utf8_decode(text, &code);
        if (!length || qog_utf8_is_control(code))
            write_word(output, "\xef\xbf\xbd");
        else if (code == '"')
            write_word(output, "\"\"");
        else
            qog_output_bytes(output, text, length);
        text += length ? length : 1;
    }
    write_word(output, quoted ? "\"" : "");
}

static void write_header(qog_output *output, const char *parameter, int rank) {
    write_word(output, "solution,");
    if (parameter) {
        write_label(output, parameter);
        qog_output_char(output, ',');
    }
    write_word(output, "objective,feasible,variable,");
    for (int axis = 0; axis < rank; axis++) {
        write_word(output, "index_");
        qog_output_whole(output, axis + 1);
        qog_output_char(output, ',');
    }
    write_word(output, "value,bits\n");
}

static void write_element(qog_output *output, const qog_values *values, int64_t element, int rank) {
    const qog_array *array = values->array;
    write_label(output, array->name);
    int64_t stride = values->count;
    for (int axis = 0; axis < rank; axis++) {
        qog_output_char(output, ',');
        if (axis >= array->rank)
            continue;
        stride /= array->shape[axis];
        int64_t position = element / stride % array->shape[axis];
        if (array->labels[axis])
            write_label(output, array->labels[axis]->names[position]);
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
            write_word(output, result->objective.text);
            write_word(output, result->feasible ? ",true," : ",false,");
            write_element(output, result->values[k], element, rank);
            write_word(output, first ? ",'" : ","); /* or a spreadsheet would round the bits */
            for (int64_t bit = 0; first && bit < result->bits; bit++)
                qog_output_char(output, result->solution[bit] ? '1' : '0');
            qog_output_char(output, '\n');
        }
    }
}

qog_status qog_solutions_write(const qog_result *const *results, size_t count,
                               const qog_solutions_options *options) {
    qog_solutions_options own;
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
