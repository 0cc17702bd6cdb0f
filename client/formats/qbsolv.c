/* The `qbsolv` format: `p qubo 0 n diagonals couplers`, then `i j value`, counted from 0. */
#include "fail.h"
#include "matrix.h"
#include "numbers.h"

#include <inttypes.h>

static const char header_form[] = "p qubo 0 VARIABLES DIAGONALS COUPLERS";

typedef struct qubo {
    bool has_header;
    int64_t n;
    int64_t counted[2], listed[2]; /* diagonals, then couplers */
    qog_entries cells;
} qubo;

static bool is_header(qog_span line) {
    return qog_span_is_among(qog_span_take_word(&line), "p") &&
           qog_span_is_among(qog_span_take_word(&line), "qubo");
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_header) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

/* bqpjson writes `c scale : 2.7` and `c offset : 1.93`. */
static qog_status read_comment(const qog_reading *reading, qog_span line) {
    qog_span_take_word(&line);
    qog_span key = qog_span_take_word(&line);
    if (!qog_span_is_among(key, "scale offset") ||
        !(qog_span_take(&line, ':') || qog_span_take(&line, '=')))
        return QOG_OK;
    qog_decimal number;
    QOG_TRY(qog_scan_convert(reading->scanner, qog_span_trim(line), &number));
    return qog_recipe_set_decimal(reading->recipe,
                                  qog_span_is_among(key, "scale") ? "scale" : "offset", number);
}

static qog_status read_header(qog_scanner *scanner, qubo *found) {
    qog_span word;
    if (found->has_header)
        return QOG_SCAN_FAIL(scanner, "this is a second header; keep one model in a file");
    found->has_header = true;
    for (int k = 0; k < 3; k++) /* the third is a topology, which changes no value */
        qog_scan_field(scanner, &word);
    QOG_TRY(qog_scan_whole(scanner, "the number of variables", 0, QOG_LONGEST_AXIS, &found->n));
    QOG_TRY(qog_scan_whole(scanner, "the number of diagonals", 0, INT64_MAX, &found->counted[0]));
    QOG_TRY(qog_scan_whole(scanner, "the number of couplers", 0, INT64_MAX, &found->counted[1]));
    return qog_scan_end_row(scanner, header_form);
}

static qog_status read_cell(qog_scanner *scanner, qubo *found) {
    int64_t i, j;
    qog_decimal value;
    if (!found->has_header)
        return QOG_SCAN_FAIL(scanner, "the header is missing; start with '%s'", header_form);
    QOG_TRY(qog_scan_whole(scanner, "the first variable", 0, found->n - 1, &i));
    QOG_TRY(qog_scan_whole(scanner, "the second variable", 0, found->n - 1, &j));
    QOG_TRY(qog_scan_number(scanner, "the value", &value));
    QOG_TRY(qog_scan_end_row(scanner, "i j value"));
    found->listed[i != j]++;
    return qog_entries_add(&found->cells, i * found->n + j, value);
}

static qog_status read_lines(const qog_reading *reading, qubo *found) {
    qog_scanner *scanner = reading->scanner;
    scanner->separator = ' ';
    scanner->comments = "#%";
    while (qog_scan_row(scanner)) {
        qog_span line = qog_span_trim(qog_scan_rest(scanner));
        if (!line.length)
            continue;
        if (qog_to_lower(*line.text) == 'c')
            QOG_TRY(read_comment(reading, line));
        else if (qog_to_lower(*line.text) == 'p' && is_header(line))
            QOG_TRY(read_header(scanner, found));
        else if (found->has_header || qog_is_digit(*line.text)) /* else it is a title */
            QOG_TRY(read_cell(scanner, found));
    }
    if (!found->has_header)
        return QOG_SCAN_FAIL(scanner, "the header is missing; start with '%s'", header_form);
    for (int kind = 0; kind < 2; kind++) {
        if (found->listed[kind] != found->counted[kind])
            return qog_scan_fail_count(scanner, kind ? "couplers" : "diagonals",
                                       found->counted[kind], found->listed[kind]);
    }
    return qog_entries_commit(&found->cells, reading->recipe, "Q", 2,
                              (int64_t[]){found->n, found->n});
}

static qog_status read_qbsolv(const qog_reading *reading) {
    qubo found = {0};
    qog_status status = read_lines(reading, &found);
    qog_entries_free(&found.cells);
    return status;
}

static qog_status write_qbsolv(const qog_writing *writing) {
    const qog_line_style style = {0};
    qog_matrix *matrix = writing->matrix;
    qog_output_print(writing->output,
                     "c scale : 1\nc offset : %s\np qubo 0 %" PRId64 " %" PRId64 " %" PRId64 "\n",
                     qog_view_describe(matrix->view)->offset.text, matrix->n, matrix->n,
                     qog_matrix_couplings(matrix));
    for (int64_t i = 0; i < matrix->n; i++)
        qog_matrix_write_cell(matrix, style, i, i, qog_matrix_diagonal(matrix, i));
    for (int64_t i = 0; i < matrix->n && writing->output->status == QOG_OK; i++)
        qog_matrix_write_row(matrix, style, i);
    return writing->output->status;
}

const qog_format qog_format_qbsolv = {
    .info = {"qbsolv", "a sparse QUBO: p qubo ..., then i j value, from 0", .reads = true,
             .writes = true},
    .extensions = "qubo",
    .probe = probe,
    .problem = "qubo",
    .read = read_qbsolv,
    .layout = QOG_CSR,
    .keeps_offset = true,
    .write = write_qbsolv,
};
