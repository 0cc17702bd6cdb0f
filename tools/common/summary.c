/* Shows what the server knows of a model, as text or as JSON. */
#include "summary.h"

#include "console.h"
#include "fail.h"
#include "number.h"

#include <inttypes.h>
#include <stdarg.h>

static void start_line(const char *word) {
    qog_console_pad(stdout, word, QOG_REPORT_COLUMN);
}

void qog_report_line(const char *word, const char *format, ...) {
    start_line(word);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

int qog_report_version(FILE *stream, const char *name, int64_t version) {
    char suffix[24];
    snprintf(suffix, sizeof suffix, "@%" PRId64, version);
    int width = qog_console_write(stream, name);
    return width + qog_console_write(stream, suffix);
}

const char *qog_sense_name(qog_sense sense) {
    return sense == QOG_MAXIMIZE ? "maximize" : "minimize";
}

const char *qog_kind_name(qog_variable_kind kind) {
    static const char *const names[] = {"binary", "spin", "integer", "slack", "auxiliary"};
    return (size_t)kind < QOG_COUNT(names) ? names[kind] : "other";
}

static const char *encoding_name(qog_encoding encoding) {
    static const char *const names[] = {"log", "unary", "onehot", "domainwall"};
    return (size_t)encoding < QOG_COUNT(names) ? names[encoding] : "other";
}

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

void qog_summary_print_head(const qog_model_summary *summary) {
    const qog_model_info *info = summary->info;
    start_line("model");
    qog_report_version(stdout, summary->name, summary->version);
    printf(": %" PRId64 " bit%s, %s\n", info->bits, plural(info->bits),
           qog_sense_name(info->sense));
    if (info->weighed)
        qog_report_line("offset", "%s", info->offset.text);
}

static void print_array(const qog_array *array) {
    qog_console_write(stdout, array->name);
    for (int axis = 0; axis < array->rank; axis++)
        printf("%s%" PRId64, axis ? ", " : "[", array->shape[axis]);
    if (array->rank)
        putchar(']');
}

static void print_variable(const qog_variable *variable) {
    printf("%s ", qog_kind_name(variable->kind));
    print_array(variable->array);
    if (variable->kind == QOG_INTEGER)
        printf(", encoding %s", encoding_name(variable->encoding));
    if (variable->bit_count > 1)
        printf(": bits %" PRId64 "..%" PRId64 "\n", variable->first_bit,
               variable->first_bit + variable->bit_count - 1);
    else if (variable->bit_count)
        printf(": bit %" PRId64 "\n", variable->first_bit);
    else
        puts(": no bits");
}

static void print_constraint(const qog_constraint *constraint, bool weighed) {
    qog_console_write(stdout, constraint->name);
    printf(": %s%s", constraint->soft ? "soft, " : "", constraint->form);
    if (weighed)
        printf(", weight %s%s (%s)\n", constraint->varies ? "up to " : "", constraint->weight.text,
               constraint->rule);
    else
        puts(", weight not yet needed");
}

qog_rows_text qog_summary_rows(const qog_geometry *geometry) {
    qog_rows_text rows = {""};
    if (geometry->is_shard)
        snprintf(rows.text, sizeof rows.text, ", rows %" PRId64 ":%" PRId64, geometry->rows.first,
                 geometry->rows.end);
    return rows;
}

static void print_view(const qog_view_summary *view) {
    qog_console_write(stdout, qog_layout_name(view->geometry->layout));
    if (*view->table) {
        putchar(' ');
        qog_console_write(stdout, view->table);
    }
    printf(" %s%s%s, %s, %" PRId64 " lease%s", qog_dtype_name(view->geometry->dtype),
           qog_summary_rows(view->geometry).text,
           view->sharing == QOG_SHARE_CUDA_FD ? ", protected" : "",
           qog_size_format((double)view->geometry->bytes).text, view->leases, plural(view->leases));
    for (int64_t k = 0; k < view->leases; k++)
        printf("%s%" PRId64,
               k                   ? ", "
               : view->leases == 1 ? ", held by process "
                                   : ", held by processes ",
               view->holders[k]);
    putchar('\n');
}

void qog_summary_print_parts(const qog_model_summary *summary) {
    const qog_model_info *info = summary->info;
    for (size_t k = 0; k < info->variable_count; k++) {
        start_line(k ? "" : "variables");
        print_variable(info->variables[k]);
    }
    for (size_t k = 0; k < info->table_count; k++) {
        start_line(k ? "" : "tables");
        print_array(info->tables[k]);
        putchar('\n');
    }
    for (size_t k = 0; k < info->param_count; k++) {
        start_line(k ? "" : "parameters");
        qog_console_write(stdout, info->params[k]->name);
        printf(" = %s\n", info->params[k]->automatic ? "auto" : info->params[k]->value.text);
    }
    for (size_t k = 0; k < info->constraint_count; k++) {
        start_line(k ? "" : "constraints");
        print_constraint(info->constraints[k], info->weighed);
    }
    for (size_t k = 0; k < summary->view_count; k++) {
        start_line(k ? "" : "views");
        print_view(summary->views[k]);
    }
}

void qog_summary_warn(const qog_model_summary *summary, const qog_listener *listener) {
    for (size_t k = 0; k < summary->info->warning_count; k++)
        listener->note(listener->context, QOG_WARNING, summary->info->warnings[k]);
}

static void open_array_object(qog_json *json, const qog_array *array) {
    qog_json_open_object(json, NULL);
    qog_json_string(json, "name", array->name);
    qog_json_open_array(json, "shape");
    for (int axis = 0; axis < array->rank; axis++)
        qog_json_whole(json, NULL, array->shape[axis]);
    qog_json_close_array(json);
}

static void write_declarations(qog_json *json, const qog_model_info *info) {
    qog_json_open_array(json, "variables");
    for (size_t k = 0; k < info->variable_count; k++) {
        const qog_variable *variable = info->variables[k];
        open_array_object(json, variable->array);
        qog_json_string(json, "kind", qog_kind_name(variable->kind));
        qog_json_string(json, "encoding",
                        variable->kind == QOG_INTEGER ? encoding_name(variable->encoding) : NULL);
        qog_json_whole(json, "first_bit", variable->first_bit);
        qog_json_whole(json, "bits", variable->bit_count);
        qog_json_close_object(json);
    }
    qog_json_close_array(json);
    qog_json_open_array(json, "tables");
    for (size_t k = 0; k < info->table_count; k++) {
        open_array_object(json, info->tables[k]);
        qog_json_close_object(json);
    }
    qog_json_close_array(json);
    qog_json_open_object(json, "params");
    for (size_t k = 0; k < info->param_count; k++) {
        if (info->params[k]->automatic)
            qog_json_string(json, info->params[k]->name, "auto");
        else
            qog_json_number(json, info->params[k]->name, &info->params[k]->value);
    }
    qog_json_close_object(json);
}

static void write_constraints(qog_json *json, const qog_model_info *info) {
    if (info->weighed) {
        qog_json_open_object(json, "weights");
        for (size_t k = 0; k < info->constraint_count; k++)
            qog_json_number(json, info->constraints[k]->name, &info->constraints[k]->weight);
        qog_json_close_object(json);
    } else {
        qog_json_null(json, "weights");
    }
    qog_json_open_array(json, "constraints");
    for (size_t k = 0; k < info->constraint_count; k++) {
        const qog_constraint *constraint = info->constraints[k];
        qog_json_open_object(json, NULL);
        qog_json_string(json, "name", constraint->name);
        qog_json_bool(json, "soft", constraint->soft);
        qog_json_string(json, "form", constraint->form);
        qog_json_string(json, "rule", info->weighed ? constraint->rule : NULL);
        qog_json_close_object(json);
    }
    qog_json_close_array(json);
}

void qog_summary_write_rows(qog_json *json, const qog_geometry *geometry) {
    if (!geometry->is_shard) {
        qog_json_null(json, "rows");
        return;
    }
    qog_json_open_array(json, "rows");
    qog_json_whole(json, NULL, geometry->rows.first);
    qog_json_whole(json, NULL, geometry->rows.end);
    qog_json_close_array(json);
}

static void write_view(qog_json *json, const qog_view_summary *view) {
    qog_json_open_object(json, NULL);
    qog_json_string(json, "layout", qog_layout_name(view->geometry->layout));
    qog_json_string(json, "dtype", qog_dtype_name(view->geometry->dtype));
    qog_json_whole(json, "bytes", view->geometry->bytes);
    qog_json_whole(json, "leases", view->leases);
    qog_json_open_array(json, "holders");
    for (int64_t k = 0; k < view->leases; k++)
        qog_json_whole(json, NULL, view->holders[k]);
    qog_json_close_array(json);
    qog_json_string(json, "table", *view->table ? view->table : NULL);
    qog_json_bool(json, "protected", view->sharing != QOG_SHARE_CUDA_IPC);
    qog_summary_write_rows(json, view->geometry);
    qog_json_close_object(json);
}

void qog_summary_write_members(qog_json *json, const qog_model_summary *summary) {
    const qog_model_info *info = summary->info;
    qog_json_string(json, "name", summary->name);
    qog_json_whole(json, "version", summary->version);
    qog_json_whole(json, "bits", info->bits);
    qog_json_string(json, "sense", qog_sense_name(info->sense));
    if (info->weighed)
        qog_json_number(json, "offset", &info->offset);
    else
        qog_json_null(json, "offset");
    write_constraints(json, info);
    write_declarations(json, info);
    qog_json_open_array(json, "views");
    for (size_t k = 0; k < summary->view_count; k++)
        write_view(json, summary->views[k]);
    qog_json_close_array(json);
    qog_json_open_array(json, "warnings");
    for (size_t k = 0; k < info->warning_count; k++)
        qog_json_string(json, NULL, info->warnings[k]);
    qog_json_close_array(json);
}
