/* Reads samples: rows of 0 and 1, or of -1 and +1, as text, CSV or a NumPy array. */
#include "columns.h"
#include "fail.h"
#include "npy.h"
#include "scanner.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct gathering {
    qog_scanner *scanner;
    int64_t bits;
    qog_text values; /* a byte for each */
    bool has_zero, has_minus;
    int64_t first_column, end_column; /* a header may show that other columns are no bits */
    int64_t rows, first_length;
    qog_names headings; /* of the columns that hold the bits */
} gathering;

static qog_status add_value(gathering *found, double value) {
    if (value != 0 && value != 1 && value != -1)
        return QOG_SCAN_FAIL(found->scanner, "%g is not a bit; use 0 and 1, or -1 and +1", value);
    found->has_zero |= value == 0;
    found->has_minus |= value < 0;
    if (found->has_zero && found->has_minus)
        return QOG_SCAN_FAIL(found->scanner, "both 0 and -1 appear; use 0 and 1, or -1 and +1");
    qog_text_append(&found->values, &(char){(char)(value > 0)}, 1);
    return QOG_OK;
}

static bool consists_of(qog_span field, const char *symbols) {
    for (size_t k = 0; k < field.length; k++) {
        if (!qog_is_among(field.text[k], symbols))
            return false;
    }
    return field.length;
}

/* Lists that were printed by a program come in brackets. */
static qog_span strip_brackets(qog_span field) {
    while (field.length && qog_is_among(*field.text, "[(' ")) {
        field.text++;
        field.length--;
    }
    while (field.length && qog_is_among(field.text[field.length - 1], "])', "))
        field.length--;
    return field;
}

static qog_status add_field(gathering *found, qog_span field) {
    if (consists_of(field, "01") || consists_of(field, "+-")) {
        for (size_t k = 0; k < field.length; k++)
            QOG_TRY(add_value(found, field.text[k] == '-' ? -1 : field.text[k] != '0'));
        return QOG_OK;
    }
    if (qog_span_is_among(field, "true false"))
        return add_value(found, qog_to_lower(*field.text) == 't');
    qog_decimal number;
    QOG_TRY(qog_scan_convert(found->scanner, field, &number));
    return add_value(found, number.real);
}

static bool is_value(qog_span field) {
    return consists_of(field, "01") || consists_of(field, "+-") || qog_decimal_is_meant(field) ||
           qog_span_is_among(field, "true false");
}

static qog_status list_headings(gathering *found, int64_t first, int64_t end) {
    qog_scanner *scanner = found->scanner;
    const char *start = scanner->at;
    int64_t column = 0;
    for (qog_span field; column < end && qog_scan_field(scanner, &field); column++) {
        if (column >= first)
            QOG_TRY(qog_names_append(&found->headings, field));
    }
    scanner->at = start;
    return QOG_OK;
}

static qog_status find_numbering(const qog_names *headings, bool *numbered) {
    int64_t *places = calloc((size_t)headings->count + 1, sizeof *places);
    if (!places)
        return QOG_NO_MEMORY();
    *numbered = qog_columns_are_numbered(headings, true, places);
    free(places);
    return QOG_OK;
}

/* Tells whether the row is a title or a header, which also shows which columns hold the bits. It
 * may be names, or the bits' numbers. */
static qog_status take_heading(gathering *found, bool *taken) {
    qog_scanner *scanner = found->scanner;
    const char *start = scanner->at;
    int64_t first = 0, end = INT64_MAX, column = 0, values = 0, words = 0;
    for (qog_span field; qog_scan_field(scanner, &field); column++) {
        if (!column && (!field.length || qog_span_is_among(field, "index id"))) {
            first = 1;
        } else if (qog_span_is_among(field, "solution bits bitstring sample")) {
            first = column;
            end = column + 1;
            words = INT32_MAX;
        } else if (qog_span_is_among(field,
                                     "energy objective num_occurrences chain_break_fraction")) {
            first += column == first;
            end = column >= first && column < end ? column : end;
            words = INT32_MAX;
        } else if (strip_brackets(field).length) {
            ++*(is_value(strip_brackets(field)) ? &values : &words);
        }
    }
    scanner->at = start;
    *taken = words > values;
    qog_names above = found->headings;
    found->headings = (qog_names){0};
    qog_status status = list_headings(found, first, end);
    if (status == QOG_OK && !*taken && (first || values > 2))
        status = find_numbering(&found->headings, taken);
    qog_names_free(*taken ? &above : &found->headings);
    if (*taken) {
        found->first_column = first;
        found->end_column = end;
    } else {
        found->headings = above;
    }
    return status;
}

static qog_status fail_on_length(const gathering *found, int64_t length) {
    return QOG_SCAN_FAIL(found->scanner,
                         "a sample has %" PRId64 " bits, but the model has %" PRId64
                         "; 'qogctl show --bits' lists them",
                         length, found->bits);
}

static qog_status read_row(gathering *found) {
    size_t before = found->values.length;
    int64_t column = 0;
    for (qog_span field; column < found->end_column && qog_scan_field(found->scanner, &field);
         column++) {
        qog_span bare = strip_brackets(field);
        /* A column that holds whole samples is empty in the other rows of a solutions file. */
        bool alone = found->first_column > 0 && found->end_column == found->first_column + 1;
        if (column >= found->first_column && (bare.length || (!field.length && !alone)))
            QOG_TRY(add_field(found, bare));
    }
    if (found->values.failed)
        return QOG_NO_MEMORY();
    int64_t length = (int64_t)(found->values.length - before);
    if (length && !found->rows++)
        found->first_length = length;
    /* Short rows may be one sample that is wrapped, or set in a column. */
    bool wrapped = found->first_length < found->bits;
    if (wrapped ? (int64_t)found->values.length > found->bits : length && length != found->bits)
        return fail_on_length(found, wrapped && found->first_length > 1 ? found->first_length
                                     : wrapped ? (int64_t)found->values.length
                                               : length);
    return QOG_OK;
}

static qog_status read_text(gathering *found, bool from_file) {
    qog_scanner *scanner = found->scanner;
    qog_scan_sniff(scanner);
    while (qog_scan_row(scanner)) {
        bool heading = false;
        if (from_file && !found->rows)
            QOG_TRY(take_heading(found, &heading));
        if (!heading)
            QOG_TRY(read_row(found));
    }
    if (!found->rows && found->bits && found->first_column > 0 && scanner->line > 1)
        return QOG_SCAN_FAIL(scanner, "its column of bits is empty, as it is for the tours of aco; "
                                      "write and give a tour as a .tour file");
    if (!found->rows && found->bits)
        return QOG_SCAN_FAIL(scanner, "there is no sample; give %" PRId64 " bits, such as 0110...",
                             found->bits);
    if (found->first_length < found->bits && (int64_t)found->values.length != found->bits)
        return fail_on_length(found, found->first_length > 1 ? found->first_length
                                                             : (int64_t)found->values.length);
    if (found->first_length > 1 && found->first_length < found->bits)
        qog_scan_note(scanner, QOG_NOTICE, "taking these %" PRId64 " rows for one sample",
                      found->rows);
    return QOG_OK;
}

static qog_status read_array(gathering *found) {
    qog_npy array;
    qog_status status = qog_npy_read(&found->scanner->stream, false, &array);
    int64_t length = array.rank ? array.shape[array.rank - 1] : 1;
    if (status == QOG_OK && array.cells.count != found->bits &&
        (length != found->bits || !array.cells.count))
        status = fail_on_length(found, array.cells.count ? length : 0);
    for (int64_t k = 0; status == QOG_OK && k < array.cells.count; k++)
        status = add_value(found, qog_numbers_get(&array.cells, k).real);
    qog_numbers_free(&array.cells);
    return status;
}

static qog_status read_samples(const char *text, int64_t bits, qog_model *model,
                               const qog_listener *listener, qog_samples **samples) {
    qog_scanner scanner;
    gathering found = {.scanner = &scanner, .bits = bits, .end_column = INT64_MAX};
    bool from_file = *text == '@';
    qog_text_append(&found.values, "", 0);
    qog_status status = from_file ? qog_scan_open(&scanner, text + 1, listener)
                                  : qog_scan_open_text(&scanner, "the bits", text);
    if (status == QOG_OK && from_file && qog_path_has_extension(text + 1, "tour"))
        status = QOG_SCAN_FAIL(&scanner, "it holds a tour, not bits; give it to qog-solve --start, "
                                         "or measure it with Python's evaluate_tour");
    if (status == QOG_OK)
        status =
            qog_npy_starts(&scanner.stream) ? read_array(&found) : read_text(&found, from_file);
    if (status == QOG_OK && bits > 1 && found.headings.count == bits && found.first_length == bits)
        status = qog_columns_reorder(&found.headings, model, scanner.stream.name, listener,
                                     found.values.bytes, (size_t)found.rows);
    qog_names_free(&found.headings);
    status = qog_scan_close(&scanner, status);
    *samples = status == QOG_OK && !found.values.failed ? malloc(sizeof **samples) : NULL;
    if (!*samples) {
        qog_text_free(&found.values);
        return status == QOG_OK ? QOG_NO_MEMORY() : status;
    }
    **samples = (qog_samples){.count = bits ? found.values.length / (size_t)bits : 1,
                              .bits = bits,
                              .rows = (const uint8_t *)found.values.bytes};
    return QOG_OK;
}

qog_status qog_samples_read(const char *text, int64_t bits, const qog_listener *listener,
                            qog_samples **samples) {
    return read_samples(text, bits, NULL, listener, samples);
}

qog_status qog_model_read_samples(qog_model *model, const char *text, const qog_listener *listener,
                                  qog_samples **samples) {
    return read_samples(text, qog_model_bits(model), model, listener, samples);
}

void qog_samples_free(qog_samples *samples) {
    if (samples)
        free((void *)samples->rows);
    free(samples);
}
