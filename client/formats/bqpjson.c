/* The `bqpjson` format: scale * (offset + linear terms + quadratic terms), over listed ids. */
#include "fail.h"
#include "labels.h"
#include "matrix.h"
#include "number.h"
#include "quadratic.h"

#include <math.h>

/* The format has no names for variables, but its metadata may hold anything. */
#define LABELS_KEY "variable_labels"

static bool has_key(qog_span line) {
    static const char *const keys[] = {"\"variable_ids\"", "\"variable_domain\"",
                                       "\"linear_terms\""};
    bool found = false;
    for (size_t k = 0; k < QOG_COUNT(keys); k++)
        found |= memmem(line.text, line.length, keys[k], strlen(keys[k])) != NULL;
    return found;
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, has_key) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

/* Feeds jansson from the scanner, which undoes gzip, encodings and line ends. */
static size_t feed(void *buffer, size_t room, void *context) {
    qog_scanner *scanner = context;
    if (!scanner->at) {
        if (!qog_scan_any_line(scanner))
            return 0;
        qog_span line = qog_scan_rest(scanner);
        if (qog_span_take(&line, '`') || qog_span_take(&line, '/')) /* a fence, or a comment */
            scanner->at = scanner->end;
    }
    qog_span rest = qog_scan_rest(scanner);
    size_t length = rest.length < room ? rest.length : room;
    if (length)
        memcpy(buffer, rest.text, length);
    scanner->at = rest.text + length;
    if (length < room) {
        ((char *)buffer)[length++] = '\n';
        scanner->at = NULL;
    }
    return length;
}

static qog_decimal decimal_of(const json_t *number) {
    return json_is_integer(number) ? qog_decimal_from_whole(json_integer_value(number))
                                   : qog_decimal_from_double(json_real_value(number));
}

/* An id may be spelled 2.0, as it is after a trip through a table of reals. */
static bool spell_id(const json_t *id, qog_number *spelled) {
    *spelled = qog_number_from_whole(decimal_of(id).whole);
    return json_is_number(id) && decimal_of(id).is_whole;
}

static qog_status find_variable(qog_scanner *scanner, const qog_quadratic *model,
                                const json_t *term, const char *key, const char *list, size_t k,
                                int64_t *position) {
    qog_number id;
    *position =
        spell_id(json_object_get(term, key), &id) ? qog_names_find(&model->labels, id.text) : -1;
    if (*position < 0)
        return QOG_SCAN_FAIL(
            scanner, "%s[%zu] has no \"%s\" that is among variable_ids; correct it", list, k, key);
    return QOG_OK;
}

static qog_status read_terms(qog_scanner *scanner, const json_t *root, bool linear,
                             qog_quadratic *model) {
    const char *list = linear ? "linear_terms" : "quadratic_terms";
    const json_t *terms = json_object_get(root, list);
    if (!json_is_array(terms))
        return QOG_SCAN_FAIL(scanner, "the array \"%s\" is missing; add it, even if empty", list);
    for (size_t k = 0; k < json_array_size(terms); k++) {
        const json_t *term = json_array_get(terms, k), *coeff = json_object_get(term, "coeff");
        int64_t i, j;
        QOG_TRY(find_variable(scanner, model, term, linear ? "id" : "id_tail", list, k, &i));
        QOG_TRY(find_variable(scanner, model, term, linear ? "id" : "id_head", list, k, &j));
        if (!json_is_number(coeff))
            return QOG_SCAN_FAIL(scanner, "%s[%zu] has no number for \"coeff\"; give it one", list,
                                 k);
        if (!linear && i == j)
            return QOG_SCAN_FAIL(scanner,
                                 "%s[%zu] couples a variable to itself; give it two different ids",
                                 list, k);
        QOG_TRY(qog_quadratic_add(model, i, j, decimal_of(coeff)));
    }
    return QOG_OK;
}

static qog_status read_variables(qog_scanner *scanner, const json_t *root, qog_quadratic *model) {
    const json_t *ids = json_object_get(root, "variable_ids");
    const char *domain = json_string_value(json_object_get(root, "variable_domain"));
    if (!json_is_array(ids))
        return QOG_SCAN_FAIL(scanner,
                             "the array \"variable_ids\" is missing, so it is not bqpjson; "
                             "check that it is the right file");
    if (!domain || !qog_span_is_among(qog_span_of(domain), "boolean spin"))
        return QOG_SCAN_FAIL(scanner, "\"variable_domain\" is missing or unknown; make it "
                                      "\"boolean\" or \"spin\"");
    model->spin = qog_span_is_among(qog_span_of(domain), "spin");
    model->n = (int64_t)json_array_size(ids);
    for (size_t k = 0; k < json_array_size(ids); k++) {
        qog_number id;
        if (!spell_id(json_array_get(ids, k), &id))
            return QOG_SCAN_FAIL(scanner, "variable_ids[%zu] is not an integer; make it one", k);
        QOG_TRY(qog_names_append(&model->labels, qog_span_of(id.text)));
    }
    return QOG_OK;
}

static qog_status read_root(const qog_reading *reading, const json_t *root, qog_quadratic *model) {
    static const char *const params[] = {"scale", "offset"};
    qog_scanner *scanner = reading->scanner;
    QOG_TRY(read_variables(scanner, root, model));
    for (size_t k = 0; k < QOG_COUNT(params); k++) {
        const json_t *number = json_object_get(root, params[k]);
        if (!json_is_number(number))
            return QOG_SCAN_FAIL(scanner, "there is no number for \"%s\"; give it one, such as %d",
                                 params[k], !k);
        QOG_TRY(qog_recipe_set_decimal(reading->recipe, params[k], decimal_of(number)));
    }
    QOG_TRY(read_terms(scanner, root, true, model));
    QOG_TRY(read_terms(scanner, root, false, model));
    const json_t *labels = json_object_get(json_object_get(root, "metadata"), LABELS_KEY);
    if ((int64_t)json_array_size(labels) == model->n && !qog_names_find_repeat(&model->labels)) {
        qog_names_free(&model->labels);
        QOG_TRY(qog_labels_from_json(labels, &model->labels));
    }
    qog_labels_drop_positions(&model->labels);
    return QOG_OK;
}

static qog_status read_model(const qog_reading *reading, qog_quadratic *model) {
    qog_scanner *scanner = reading->scanner;
    json_error_t error;
    scanner->at = NULL;
    json_t *root = json_load_callback(feed, scanner, JSON_REJECT_DUPLICATES, &error);
    if (!root) {
        bool cut = json_error_code(&error) == json_error_premature_end_of_input;
        scanner->line = error.line < scanner->line ? error.line : scanner->line;
        return QOG_SCAN_FAIL(scanner, "%s; %s", cut ? "the JSON is cut off" : error.text,
                             cut ? "get a whole copy" : "correct the JSON");
    }
    scanner->line = 0;
    qog_status status = read_root(reading, root, model);
    json_decref(root);
    return status;
}

static qog_status read_bqpjson(const qog_reading *reading) {
    return qog_quadratic_read(reading, read_model);
}

/* Labels that are whole numbers, as those of a bqpjson file are, serve as the ids. */
static bool are_ids(const qog_names *labels) {
    for (int64_t k = 0; k < labels->count; k++) {
        qog_decimal id;
        if (!qog_decimal_parse(qog_span_of(labels->names[k]), &id) || !id.is_whole ||
            id.whole < 0 || strcmp(qog_number_from_whole(id.whole).text, labels->names[k]) != 0)
            return false;
    }
    return true;
}

static void write_id(qog_output *output, const char *before, const qog_names *ids, int64_t bit) {
    qog_output_text(output, before);
    if (ids->count)
        qog_output_text(output, ids->names[bit]);
    else
        qog_output_whole(output, bit);
}

static void write_coeff(qog_output *output, int64_t *count, qog_decimal coeff) {
    qog_output_text(output, (*count)++ ? "},\n    {\"coeff\": " : "\n    {\"coeff\": ");
    qog_output_decimal(output, coeff);
}

static void write_terms(qog_matrix *matrix, const qog_names *ids) {
    qog_output *output = matrix->output;
    int64_t linear = 0, quadratic = 0;
    qog_output_text(output, "  \"variable_ids\": [");
    for (int64_t i = 0; i < matrix->n; i++)
        write_id(output, !i ? "" : i % 16 ? ", " : ",\n    ", ids, i);
    qog_output_text(output, "],\n  \"linear_terms\": [");
    for (int64_t i = 0; i < matrix->n; i++) {
        qog_decimal coeff = qog_matrix_diagonal(matrix, i);
        if (coeff.real == 0)
            continue;
        write_coeff(output, &linear, coeff);
        write_id(output, ", \"id\": ", ids, i);
    }
    qog_output_print(output, "%s],\n  \"quadratic_terms\": [", linear ? "}\n  " : "");
    for (int64_t i = 0, j; qog_matrix_row(matrix, i, i + 1); i++) {
        qog_matrix_progress(matrix, i);
        for (qog_decimal coeff; qog_matrix_next(matrix, &j, &coeff);) {
            write_coeff(output, &quadratic, coeff);
            write_id(output, ", \"id_tail\": ", ids, i);
            write_id(output, ", \"id_head\": ", ids, j);
        }
    }
    qog_output_print(output, "%s]\n}\n", quadratic ? "}\n  " : "");
}

static qog_status write_bqpjson(const qog_writing *writing) {
    qog_names labels = {0};
    qog_text listed = {0};
    qog_status status = qog_labels_of_bits(writing, &labels);
    if (status == QOG_OK && !are_ids(&labels)) {
        qog_text_print(&listed, "\"" LABELS_KEY "\": ");
        status = qog_labels_to_json(&labels, &listed);
        qog_names_free(&labels);
    }
    if (status == QOG_OK) {
        /* Many parsers refuse an integer past 64 bits, but take the same digits as a real. */
        const qog_number *offset = &qog_view_describe(writing->matrix->view)->offset;
        qog_output_print(writing->output,
                         "{\n  \"version\": \"1.0.0\",\n  \"id\": 0,\n"
                         "  \"variable_domain\": \"boolean\",\n  \"scale\": 1,\n"
                         "  \"offset\": %s%s,\n  \"metadata\": {%s},\n",
                         offset->text, offset->whole && fabs(offset->value) >= 0x1p63 ? ".0" : "",
                         listed.bytes ? listed.bytes : "");
        write_terms(writing->matrix, &labels);
    }
    qog_names_free(&labels);
    qog_text_free(&listed);
    return status == QOG_OK ? writing->output->status : status;
}

const qog_format qog_format_bqpjson = {
    .info = {"bqpjson", "terms over bits or spins, in JSON", .reads = true, .writes = true},
    .extensions = "json",
    .probe = probe,
    .problem = "qubo",
    .other_problem = "ising",
    .read = read_bqpjson,
    .layout = QOG_CSR,
    .keeps_offset = true,
    .keeps_labels = true,
    .write = write_bqpjson,
};
