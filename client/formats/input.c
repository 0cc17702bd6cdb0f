/* From an input and its flags to a recipe. */
#include "fail.h"
#include "format.h"
#include "recipe_private.h"
#include "sized.h"
#include "table.h"

#include <inttypes.h>
#include <stdio.h>

static qog_status use_problem(qog_context *context, const char *name) {
    const qog_problem *problem;
    char origin[64];
    QOG_TRY(qog_problem_find(name, &problem));
    snprintf(origin, sizeof origin, "<%s>", problem->name);
    return qog_recipe_set_source(context->recipe, problem->source, origin);
}

qog_status qog_reading_edit_source(const qog_reading *reading, const char *old, const char *text) {
    const char *source = reading->recipe->source;
    const char *at = *old ? strstr(source, old) : strchr(source, '\0');
    if (!at)
        return QOG_FAIL(QOG_FAILED, "a built-in model lacks a line that its reader replaces; "
                                    "report this as a bug");
    qog_text edited = {0};
    qog_text_print(&edited, "%.*s%s%s", (int)(at - source), source, text, at + strlen(old));
    qog_status status = edited.failed ? QOG_NO_MEMORY()
                                      : qog_recipe_set_source(reading->recipe, edited.bytes,
                                                              reading->recipe->origin);
    qog_text_free(&edited);
    return status;
}

static qog_status check_instance(const qog_input_options *options, const qog_format *format) {
    if (options->instance < 0 || (options->instance > 1 && !(format && format->has_instances)))
        return QOG_FAIL(QOG_INVALID,
                        "the input has no instance %" PRId64
                        "; it holds one, so leave out --instance",
                        options->instance);
    return QOG_OK;
}

/* Whether a file in this format can be read by its own reader, for the problem that was named. */
static bool suits(const qog_format *format, const char *problem, const char *table) {
    if (format->other_problem && qog_span_is_among(qog_span_of(problem), format->other_problem))
        return true;
    if (format->content == QOG_HOLDS_MODEL)
        return format->problem && qog_span_is_among(qog_span_of(problem), format->problem);
    return format->content == QOG_HOLDS_TABLE || qog_table_is_graph(table);
}

/* With --problem, a file that is in no other format is a sheet, as it would be for --data. */
static qog_status choose_for_problem(const qog_input_options *options, const qog_reading *reading,
                                     const qog_guess *guess, const qog_format **format) {
    *format = NULL;
    if (!guess->format || guess->format == &qog_format_whole || guess->match < QOG_MATCH_SHAPE)
        return QOG_OK;
    if (suits(guess->format, options->problem, reading->table))
        *format = guess->format;
    else if (guess->rival && suits(guess->rival, options->problem, reading->table))
        *format = guess->rival;
    else if (guess->match > QOG_MATCH_SHAPE || guess->format->content == QOG_HOLDS_GRAPH)
        return QOG_SCAN_FAIL(reading->scanner,
                             "a file in the %s format does not describe the problem '%s'; leave "
                             "out --problem, give another --format, or give the tables with --data",
                             guess->format->info.name, options->problem);
    return QOG_OK;
}

static qog_status read_scanner(const qog_input_options *options, qog_context *context,
                               qog_scanner *scanner) {
    qog_guess guess = {.match = QOG_MATCH_BOTH};
    const char *table = qog_context_first_table(context);
    if (!scanner->stream.head_length)
        return QOG_SCAN_FAIL(scanner, "it is empty; check that it is the right file");
    if (!options->format && qog_path_has_extension(scanner->stream.name, "sln sol tour"))
        return QOG_SCAN_FAIL(scanner, "a file with this extension holds a solution, not a model; "
                                      "name its problem's file, or give --format");
    qog_format_prepare(scanner);
    QOG_TRY(options->format ? qog_format_find(options->format, false, &guess.format)
                            : qog_format_guess(scanner, qog_table_is_graph(table), &guess));
    qog_reading reading = {.scanner = scanner,
                           .recipe = context->recipe,
                           .table = table,
                           .instance = options->instance ? options->instance : 1,
                           .settings = options->settings,
                           .guessed = !options->format,
                           .asked = options->problem,
                           .instance_given = options->instance,
                           .skips_diagonal = table && qog_context_skips_diagonal(context, table)};
    const qog_format *format = guess.format;
    QOG_TRY(options->problem ? choose_for_problem(options, &reading, &guess, &format)
                             : qog_format_confirm(scanner, &guess));
    QOG_TRY(check_instance(options, format));
    if (!format)
        return qog_tables_add_sheet(context, reading.table, scanner, NULL);
    if (!options->problem && format->problem) {
        QOG_TRY(use_problem(context, format->problem));
        reading.table = qog_context_first_table(context);
    }
    if (!reading.table && format->content != QOG_HOLDS_MODEL)
        return QOG_SCAN_FAIL(scanner, "a graph is not yet a problem; give --problem with maxcut, "
                                      "coloring, independent-set, clique, vertex-cover or "
                                      "graph-partition");
    return format->read(&reading);
}

static qog_status read_model(const qog_input_options *options, qog_context *context) {
    if (options->problem)
        QOG_TRY(use_problem(context, options->problem));
    if (!options->path && !options->problem)
        return QOG_FAIL(QOG_INVALID,
                        "there is no input; name a file, or give --problem and --data");
    if (!options->path && options->format)
        return QOG_FAIL(QOG_INVALID, "--format has no input file to describe; leave it out");
    if (!options->path)
        return check_instance(options, NULL);
    qog_scanner scanner;
    qog_status status = qog_scan_open(&scanner, options->path, options->listener);
    if (status == QOG_OK)
        status = read_scanner(options, context, &scanner);
    return qog_scan_close(&scanner, status);
}

/* Splits KEY=VALUE. `form` shows a right one. */
static qog_status split(qog_context *context, const char *pair, const char *form, char **key,
                        const char **value) {
    *key = qog_arena_string(&context->arena, pair);
    if (!*key)
        return QOG_NO_MEMORY();
    char *sign = strchr(*key, '=');
    if (!sign || sign == *key || !sign[1])
        return QOG_FAIL(QOG_INVALID, "'%s' lacks a name or a value; write %s", pair, form);
    *sign = '\0';
    *value = sign + 1;
    return QOG_OK;
}

static qog_status apply_flags(const qog_input_options *options, qog_context *context) {
    char *key;
    const char *value;
    for (const char *const *pair = options->settings; pair && *pair; pair++) {
        QOG_TRY(split(context, *pair, "KEY=VALUE", &key, &value));
        QOG_TRY(qog_recipe_set_param(context->recipe, key, value));
    }
    bool piped = options->path && strcmp(options->path, "-") == 0;
    for (const char *const *pair = options->data; pair && *pair; pair++) {
        QOG_TRY(split(context, *pair, "--data KEY=FILE", &key, &value));
        bool pipes = value[0] == '-' && (!value[1] || value[1] == ':');
        if (piped && pipes)
            return QOG_FAIL(QOG_INVALID,
                            "standard input is named twice; put one of them in a file");
        piped |= pipes;
        QOG_TRY(qog_tables_add(context, key, value));
    }
    if (options->maximize)
        qog_recipe_set_sense(context->recipe, QOG_MAXIMIZE);
    return qog_tables_commit(context);
}

static qog_status read_recipe(const qog_input_options *given, const qog_model_info *model,
                              qog_recipe **recipe) {
    qog_input_options options = {0};
    *recipe = NULL;
    QOG_TRY(qog_options_read(given, &options, sizeof options));
    qog_context context = {.model = model, .listener = options.listener};
    QOG_TRY(qog_recipe_create(NULL, NULL, &context.recipe));
    qog_status status = model ? QOG_OK : read_model(&options, &context);
    if (status == QOG_OK)
        status = apply_flags(&options, &context);
    qog_context_free(&context);
    if (status == QOG_OK)
        *recipe = context.recipe;
    else
        qog_recipe_free(context.recipe);
    return status;
}

qog_status qog_input_read(const qog_input_options *options, qog_recipe **recipe) {
    return read_recipe(options, NULL, recipe);
}

qog_status qog_input_read_changes(const qog_input_options *options, qog_model *model,
                                  qog_recipe **changes) {
    qog_model_summary *summary;
    *changes = NULL;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_status status = read_recipe(options, summary->info, changes);
    qog_free(summary);
    return status;
}

void qog_input_name(const qog_input_options *options, char *name, size_t room) {
    const char *path = options->path;
    qog_span stem = qog_span_of(options->problem ? options->problem : "stdin");
    if (path && strcmp(path, "-") != 0) {
        const char *slash = strrchr(path, '/');
        const char *start = slash ? slash + 1 : path;
        size_t length = qog_path_length(start);
        const char *dot = memrchr(start, '.', length);
        stem = qog_span_between(start, dot && dot > start ? dot : start + length);
    }
    snprintf(name, room, "%.*s", (int)stem.length, stem.text);
    for (char *at = name; room && *at; at++) {
        if (*at == '@' || *at == '\x7f' || (unsigned char)*at < ' ')
            *at = '_'; /* a model's name cannot have these */
    }
}
