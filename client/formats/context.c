/* What a model says about its tables before the server has seen them.
 *
 * Only `data` and `param` statements are looked at here. The server checks the rest. */
#include "table.h"

#include "fail.h"
#include "recipe_private.h"

#include <stdlib.h>

static const char *keep(qog_context *context, qog_span span) {
    char *copy = qog_arena_allocate(&context->arena, span.length + 1, 1);
    return copy ? memcpy(copy, span.text, span.length) : "";
}

/* Passes blanks, line ends and comments. */
static const char *skip_gap(const char *at) {
    for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n"))
        at += strcspn(at, "\r\n");
    return at;
}

/* The first of `stops` that lies in no bracket and no comment. */
static const char *find_item_end(const char *at, const char *stops) {
    for (int depth = 0; *at && (depth || !qog_is_among(*at, stops));) {
        depth += qog_is_among(*at, "([") - qog_is_among(*at, ")]");
        at += *at == '#' ? strcspn(at, "\r\n") : 1;
    }
    return at;
}

/* A name may have letters of any alphabet. */
static qog_span name_at(const char *at) {
    const char *end = at;
    while (qog_is_letter(*end) || qog_is_digit(*end) || *end == '_' ||
           (*end & 0x80 && strncmp(end, "\u00a0", 2) != 0))
        end++;
    return qog_span_between(at, end);
}

typedef struct declarations {
    const char *keyword;
    const char *at; /* NULL if there is no source */
    bool listing;   /* `at` follows a name, and a comma may bring another */
} declarations;

/* Finds the next name that the keyword declares. `rest` is all that follows that name. */
static bool next_declaration(declarations *walk, qog_span *name, qog_span *rest) {
    while (walk->at && *walk->at) {
        const char *at = skip_gap(walk->listing ? find_item_end(walk->at, ",\r\n") : walk->at);
        qog_span word = name_at(at);
        walk->listing = (walk->listing && *at == ',') || qog_span_is_among(word, walk->keyword);
        if (!walk->listing) {
            walk->at = at + strcspn(at, "\r\n");
            continue;
        }
        *name = name_at(skip_gap(at + (word.length ? word.length : 1)));
        walk->at = name->text + name->length;
        *rest = qog_span_of(walk->at);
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
    declarations walk = {keyword, source, false};
    for (qog_span found; next_declaration(&walk, &found, rest);) {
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
    return parse_length(qog_span_between(rest.text, rest.text + strcspn(rest.text, "#,\r\n")));
}

static void add_axis(qog_context *context, qog_span text, qog_array *declared) {
    qog_span word = name_at(text.text);
    bool named = word.length && !qog_is_digit(*word.text) &&
                 skip_gap(word.text + word.length) == text.text + text.length;
    declared->axes[declared->rank] = named ? keep(context, word) : "";
    declared->shape[declared->rank] =
        named ? param_length(context, declared->axes[declared->rank]) : parse_length(text);
    declared->rank++;
}

static void parse_axes(qog_context *context, qog_span rest, qog_array *declared) {
    if (!qog_span_take(&rest, '['))
        return;
    for (const char *at = rest.text; declared->rank < QOG_MAX_RANK; at++) {
        const char *start = skip_gap(at);
        at = find_item_end(start, ",)]");
        add_axis(context, qog_span_between(start, at), declared);
        if (*at != ',')
            return;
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
    if (find_declaration(context->recipe->source, "param", name, &(qog_span){0}))
        return QOG_FAIL(QOG_INVALID,
                        "'%s' is a parameter, not a table; give it with --set %s=VALUE", name,
                        name);
    qog_text names = {0};
    declarations walk = {"data", context->recipe->source, false};
    for (qog_span found, rest; next_declaration(&walk, &found, &rest);)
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
    declarations walk = {"data", context->recipe->source, false};
    qog_span name, rest;
    return next_declaration(&walk, &name, &rest) ? keep(context, name) : NULL;
}

bool qog_context_skips_diagonal(const qog_context *context, const char *name) {
    if (context->model)
        return strcmp(context->model->tour_table, name) == 0 && *name;
    const qog_problem *tsp;
    return context->recipe->source && qog_problem_find("tsp", &tsp) == QOG_OK &&
           strcmp(context->recipe->source, tsp->source) == 0;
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
