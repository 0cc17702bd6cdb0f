/* What a model says about its tables before the server has seen them.
 *
 * Only lines that start with `data` or `param` are looked at here. The server checks the rest. */
#include "table.h"

#include "fail.h"
#include "recipe_private.h"

#include <stdlib.h>

static const char *keep(qog_context *context, qog_span span) {
    char *copy = qog_arena_allocate(&context->arena, span.length + 1, 1);
    return copy ? memcpy(copy, span.text, span.length) : "";
}

/* Finds the next line that starts with `keyword`. `rest` is all that follows the declared name. */
static bool next_declaration(const char **source, const char *keyword, qog_span *name,
                             qog_span *rest) {
    while (*source && **source) {
        const char *end = strchrnul(*source, '\n');
        *rest = qog_span_between(*source, end);
        *source = *end ? end + 1 : end;
        if (!qog_span_is_among(qog_span_take_word(rest), keyword))
            continue;
        *name = qog_span_take_word(rest);
        *rest = qog_span_of(rest->text);
        if (name->length)
            return true;
    }
    return false;
}

static bool is_named(qog_span span, const char *name) {
    return span.length == strlen(name) && memcmp(span.text, name, span.length) == 0;
}

static bool find_declaration(const char *source, const char *keyword, const char *name,
                             qog_span *rest) {
    for (qog_span found; next_declaration(&source, keyword, &found, rest);) {
        if (is_named(found, name))
            return true;
    }
    return false;
}

static int64_t parse_length(qog_span text) {
    qog_decimal number;
    return qog_decimal_parse(qog_span_trim(text), &number) && number.is_whole && number.whole >= 0
               ? number.whole
               : -1;
}

/* -1 unless `name` is a parameter with a plain whole value. */
static int64_t param_length(const qog_context *context, const char *name) {
    const qog_recipe_param *given = qog_recipe_find_param(context->recipe, name);
    if (given)
        return parse_length(qog_span_of(given->value));
    for (size_t k = 0; context->model && k < context->model->param_count; k++) {
        if (strcmp(context->model->params[k]->name, name) == 0)
            return parse_length(qog_span_of(context->model->params[k]->value.text));
    }
    qog_span rest;
    if (!find_declaration(context->recipe->source, "param", name, &rest) ||
        !qog_span_take(&rest, '='))
        return -1;
    return parse_length(qog_span_between(rest.text, rest.text + strcspn(rest.text, "#\n")));
}

static void add_axis(qog_context *context, qog_span text, qog_array *declared) {
    qog_span rest = text;
    qog_span word = qog_span_take_word(&rest);
    bool named = word.length && !qog_is_digit(*word.text) && !qog_span_trim(rest).length;
    declared->axes[declared->rank] = named ? keep(context, word) : "";
    declared->shape[declared->rank] =
        named ? param_length(context, declared->axes[declared->rank]) : parse_length(text);
    declared->rank++;
}

static void parse_axes(qog_context *context, qog_span rest, qog_array *declared) {
    if (!qog_span_take(&rest, '['))
        return;
    const char *start = rest.text;
    int depth = 0;
    for (const char *at = start; *at && depth >= 0 && declared->rank < QOG_MAX_RANK; at++) {
        depth += qog_is_among(*at, "([") - qog_is_among(*at, ")]");
        if (depth < 0 || (!depth && *at == ',')) {
            add_axis(context, qog_span_between(start + strspn(start, " \t\n"), at), declared);
            start = at + 1;
        }
    }
}

static bool declares(qog_context *context, const char *name, qog_array *declared) {
    *declared = (qog_array){.name = name};
    for (size_t k = 0; context->model && k < context->model->table_count; k++) {
        const qog_array *table = context->model->tables[k];
        if (strcmp(table->name, name) != 0)
            continue;
        for (declared->rank = 0; declared->rank < table->rank; declared->rank++) {
            const char *axis = declared->axes[declared->rank] = table->axes[declared->rank];
            declared->shape[declared->rank] = *axis ? param_length(context, axis) : -1;
        }
        return true;
    }
    qog_span rest;
    if (!find_declaration(context->recipe->source, "data", name, &rest))
        return false;
    parse_axes(context, rest, declared);
    return true;
}

qog_status qog_context_declaration(qog_context *context, const char *name, qog_array *declared) {
    if (declares(context, keep(context, qog_span_of(name)), declared))
        return QOG_OK;
    qog_text names = {0};
    const char *source = context->recipe->source;
    for (qog_span found, rest; next_declaration(&source, "data", &found, &rest);)
        qog_text_print(&names, "%s%.*s", names.length ? ", " : "", QOG_SPAN(found));
    for (size_t k = 0; context->model && k < context->model->table_count; k++)
        qog_text_print(&names, "%s%s", k ? ", " : "", context->model->tables[k]->name);
    qog_error_set("the model has no table '%s'; %s%s", name,
                  names.bytes ? "its tables are " : "it declares none with 'data'",
                  names.bytes ? names.bytes : "");
    qog_text_free(&names);
    return QOG_INVALID;
}

const char *qog_context_first_table(qog_context *context) {
    const char *source = context->recipe->source;
    qog_span name, rest;
    return next_declaration(&source, "data", &name, &rest) ? keep(context, name) : NULL;
}

static bool is_replaced(const qog_context *context, const char *name) {
    for (size_t k = 0; k < context->file_count; k++) {
        if (strcmp(context->files[k].shape.name, name) == 0)
            return true;
    }
    return qog_recipe_find_table(context->recipe, name);
}

/* Labels say more than a length alone. */
static void prefer(qog_axis *best, qog_axis offered) {
    if (best->length < 0 || (offered.labels && !best->labels && offered.length == best->length))
        *best = offered;
}

qog_axis qog_context_axis(qog_context *context, const qog_array *declared, int axis) {
    const char *name = declared->axes[axis];
    qog_axis best = {declared->shape[axis], NULL, *name ? name : declared->name, true};
    for (size_t k = 0; *name && k < context->recipe->table_count; k++) {
        const qog_recipe_table *table = &context->recipe->tables[k];
        qog_array other;
        if (strcmp(table->name, declared->name) == 0 || !declares(context, table->name, &other))
            continue;
        for (int a = 0; a < other.rank && other.rank == table->rank; a++) {
            if (strcmp(other.axes[a], name) == 0)
                prefer(&best, (qog_axis){table->shape[a], table->labels[a],
                                         keep(context, qog_span_of(table->name)), true});
        }
    }
    for (size_t k = 0; *name && context->model && k < context->model->table_count; k++) {
        const qog_array *table = context->model->tables[k];
        for (int a = 0; a < table->rank && !is_replaced(context, table->name); a++) {
            if (strcmp(table->axes[a], name) == 0)
                prefer(&best, (qog_axis){table->shape[a], table->labels[a], table->name, false});
        }
    }
    return best;
}

void qog_context_free(qog_context *context) {
    for (size_t k = 0; k < context->file_count; k++)
        qog_sheet_free(&context->files[k].sheet);
    free(context->files);
    qog_arena_free(&context->arena);
}
