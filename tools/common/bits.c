/* Shows what each bit of a model stands for. */
#include "summary.h"

#include <inttypes.h>

static void print_bit(const qog_variable *variable, const qog_structure *structure, int64_t bit) {
    printf("%-*" PRId64, QOG_REPORT_COLUMN, bit);
    qog_array_print_element(stdout, variable->array, variable->array->rank,
                            structure->bit_element[bit]);
    if (variable->kind == QOG_SPIN)
        fputs(" = +1", stdout);
    else if (variable->kind == QOG_INTEGER || variable->kind == QOG_SLACK)
        printf(" += %" PRId64, structure->bit_weight[bit]);
    putchar('\n');
}

void qog_bits_print(const qog_model_info *info, const qog_structure *structure) {
    qog_report_line("bit", "stands for");
    for (size_t k = 0; k < info->variable_count; k++) {
        const qog_variable *variable = info->variables[k];
        for (int64_t b = 0; b < variable->bit_count; b++)
            print_bit(variable, structure, variable->first_bit + b);
    }
}

static void write_bit(qog_json *json, const qog_variable *variable, const qog_structure *structure,
                      int64_t bit) {
    const qog_array *array = variable->array;
    int64_t index[QOG_MAX_RANK];
    qog_array_locate(array, array->rank, structure->bit_element[bit], index);
    qog_json_open_object(json, NULL);
    qog_json_string(json, "variable", array->name);
    qog_json_string(json, "kind", qog_kind_name(variable->kind));
    qog_json_open_array(json, "index");
    for (int axis = 0; axis < array->rank; axis++)
        qog_json_whole(json, NULL, index[axis]);
    qog_json_close_array(json);
    qog_json_open_array(json, "labels");
    for (int axis = 0; axis < array->rank; axis++)
        qog_json_string(json, NULL,
                        array->labels[axis] ? array->labels[axis]->names[index[axis]] : NULL);
    qog_json_close_array(json);
    qog_json_whole(json, "weight", structure->bit_weight[bit]);
    qog_json_close_object(json);
}

void qog_bits_write_member(qog_json *json, const qog_model_info *info,
                           const qog_structure *structure) {
    qog_json_open_array(json, "bit_meanings");
    for (size_t k = 0; k < info->variable_count; k++) {
        const qog_variable *variable = info->variables[k];
        for (int64_t b = 0; b < variable->bit_count; b++)
            write_bit(json, variable, structure, variable->first_bit + b);
    }
    qog_json_close_array(json);
}
