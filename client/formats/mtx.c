/* The `mtx` format: Matrix Market, as a list of entries from 1 or as columns of values. */
#include "fail.h"
#include "matrix.h"
#include "numbers.h"

#include <inttypes.h>

static const char banner_form[] = "%%MatrixMarket matrix coordinate real general";

typedef struct market {
    bool dense, pattern, whole;
    int mirror; /* the sign of (j, i) in a file that lists only (i, j); else 0 */
    int64_t shape[2], count;
    bool sides[2]; /* it has entries below, and above, the diagonal */
    qog_entries entries;
    qog_numbers listed, cells;
} market;

static bool take_banner(qog_span *line) {
    qog_span_take(line, '"');
    bool marked = qog_span_take(line, '%');
    qog_span_take(line, '%');
    return marked && qog_span_is_among(qog_span_take_word(line), "matrixmarket");
}

static bool is_banner(qog_span line) {
    return take_banner(&line);
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_banner) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

static qog_status read_banner(qog_scanner *scanner, market *found) {
    qog_span line, words[4];
    do {
        if (!qog_scan_any_line(scanner)) {
            scanner->line = 0;
            return QOG_SCAN_FAIL(scanner, "the banner is missing; start with one such as '%s'",
                                 banner_form);
        }
        line = qog_scan_rest(scanner);
    } while (!take_banner(&line));
    for (int k = 0; k < 4; k++) {
        qog_span_take(&line, scanner->separator);
        line = qog_span_trim(line);
        words[k] = qog_span_take_word(&line);
    }
    if (qog_span_is_among(words[2], "complex"))
        return QOG_SCAN_FAIL(scanner, "the matrix is complex, and a model's numbers are real; "
                                      "save its real part");
    found->dense = qog_span_is_among(words[1], "array");
    found->pattern = qog_span_is_among(words[2], "pattern");
    found->whole = qog_span_is_among(words[2], "integer");
    found->mirror = qog_span_is_among(words[3], "symmetric hermitian") -
                    (qog_span_is_among(words[3], "skew skew_symmetric"));
    if (!qog_span_is_among(words[0], "matrix") ||
        !qog_span_is_among(words[1], found->pattern ? "coordinate" : "coordinate array") ||
        !qog_span_is_among(words[2], "real double integer pattern") ||
        (!found->mirror && !qog_span_is_among(words[3], "general")))
        return QOG_SCAN_FAIL(scanner, "the banner is not understood; write one such as '%s'",
                             banner_form);
    return QOG_OK;
}

static qog_status read_sizes(const qog_reading *reading, market *found) {
    qog_scanner *scanner = reading->scanner;
    int64_t *shape = found->shape;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the number of rows", 0, QOG_LONGEST_AXIS, &shape[0]));
    QOG_TRY(qog_scan_whole(scanner, "the number of columns", 0, QOG_LONGEST_AXIS, &shape[1]));
    found->count = found->mirror ? shape[0] * (shape[0] + found->mirror) / 2 : shape[0] * shape[1];
    if (!found->dense)
        QOG_TRY(qog_scan_whole(scanner, "the number of entries", 0, INT64_MAX, &found->count));
    if (shape[0] != shape[1] && (found->mirror || !reading->asked))
        return QOG_SCAN_FAIL(scanner, "the matrix is %" PRId64 " by %" PRId64 ", so %s", shape[0],
                             shape[1],
                             found->mirror ? "it is not symmetric; correct the banner"
                                           : "it is no QUBO; give --problem to say what it is");
    return qog_scan_end_row(scanner, found->dense ? "rows columns" : "rows columns entries");
}

static qog_status read_value(qog_scanner *scanner, const market *found, qog_decimal *value) {
    QOG_TRY(qog_scan_number(scanner, "the value", value));
    if (found->whole && !value->is_whole && value->real > -0x1p63 && value->real < 0x1p63)
        return QOG_SCAN_FAIL(scanner, "the value has a fraction, but the banner says integer; "
                                      "make it say real");
    return QOG_OK;
}

static qog_decimal mirrored(const market *found, qog_decimal value) {
    return found->mirror < 0 ? qog_decimal_negate(value) : value;
}

static qog_status read_entry(qog_scanner *scanner, market *found) {
    int64_t i, j, width = found->shape[1];
    qog_decimal value = qog_decimal_from_whole(1);
    QOG_TRY(qog_scan_whole(scanner, "the row", 1, found->shape[0], &i));
    QOG_TRY(qog_scan_whole(scanner, "the column", 1, width, &j));
    if (!found->pattern)
        QOG_TRY(read_value(scanner, found, &value));
    if (scanner->at)
        QOG_TRY(qog_scan_end_row(scanner, found->pattern ? "row column" : "row column value"));
    if (i == j && found->mirror < 0 && value.real != 0)
        return QOG_SCAN_FAIL(scanner, "a skew-symmetric matrix has nothing on its diagonal; "
                                      "correct the banner");
    if (i != j && found->mirror) {
        found->sides[i < j] = true;
        QOG_TRY(qog_entries_add(&found->entries, (j - 1) * width + i - 1, mirrored(found, value)));
    }
    return qog_entries_add(&found->entries, (i - 1) * width + j - 1, value);
}

static qog_status read_entries(const qog_reading *reading, market *found) {
    qog_scanner *scanner = reading->scanner;
    int64_t listed = 0;
    for (; qog_scan_row(scanner); listed++)
        QOG_TRY(read_entry(scanner, found));
    if (listed != found->count)
        return qog_scan_fail_count(scanner, "entries", found->count, listed);
    scanner->line = 0;
    if (found->sides[0] && found->sides[1])
        qog_scan_note(scanner, QOG_WARNING,
                      "it lists both triangles, and each entry is mirrored too; make the banner "
                      "say general if they should not be");
    return qog_entries_commit(&found->entries, reading->recipe, reading->table, 2, found->shape);
}

/* The file has the columns one after another: whole, or from the diagonal down, or from below it.
 */
static qog_decimal cell_of(const market *found, int64_t i, int64_t j) {
    int64_t rows = found->shape[0], skipped = found->mirror < 0;
    if (!found->mirror)
        return qog_numbers_get(&found->listed, j * rows + i);
    if (i < j)
        return mirrored(found, cell_of(found, j, i));
    if (i == j && skipped)
        return qog_decimal_from_whole(0);
    return qog_numbers_get(&found->listed, j * (rows - skipped) - j * (j + 1) / 2 + i - skipped);
}

static qog_status read_columns(const qog_reading *reading, market *found) {
    qog_scanner *scanner = reading->scanner;
    while (qog_scan_row(scanner)) {
        qog_decimal value;
        QOG_TRY(read_value(scanner, found, &value));
        QOG_TRY(qog_scan_end_row(scanner, "value"));
        QOG_TRY(qog_numbers_add(&found->listed, value));
    }
    if (found->listed.count != found->count)
        return qog_scan_fail_count(scanner, "values", found->count, found->listed.count);
    for (int64_t k = 0, width = found->shape[1]; k < found->shape[0] * width; k++)
        QOG_TRY(qog_numbers_add(&found->cells, cell_of(found, k / width, k % width)));
    return qog_numbers_commit(&found->cells, reading->recipe, reading->table, 2, found->shape);
}

static qog_status read_mtx(const qog_reading *reading) {
    market found = {.entries.streams = true};
    QOG_TRY(read_banner(reading->scanner, &found));
    QOG_TRY(read_sizes(reading, &found));
    qog_status status = (found.dense ? read_columns : read_entries)(reading, &found);
    qog_entries_free(&found.entries);
    qog_numbers_free(&found.listed);
    qog_numbers_free(&found.cells);
    return status;
}

/* The upper triangle as a general matrix: a symmetric one would need every coupling halved. */
static qog_status write_mtx(const qog_writing *writing) {
    const qog_line_style style = {.base = 1};
    qog_matrix *matrix = writing->matrix;
    int64_t count = qog_matrix_couplings(matrix);
    for (int64_t i = 0; i < matrix->n; i++)
        count += qog_matrix_diagonal(matrix, i).real != 0;
    qog_output_print(writing->output, "%s\n%" PRId64 " %" PRId64 " %" PRId64 "\n", banner_form,
                     matrix->n, matrix->n, count);
    for (int64_t i = 0; i < matrix->n && writing->output->status == QOG_OK; i++) {
        qog_decimal diagonal = qog_matrix_diagonal(matrix, i);
        if (diagonal.real != 0)
            qog_matrix_write_cell(matrix, style, i, i, diagonal);
        qog_matrix_write_row(matrix, style, i);
    }
    return writing->output->status;
}

const qog_format qog_format_mtx = {
    .info = {"mtx", "Matrix Market; a square matrix means x'Qx", .reads = true, .writes = true},
    .extensions = "mtx",
    .probe = probe,
    .content = QOG_HOLDS_TABLE,
    .problem = "qubo",
    .read = read_mtx,
    .layout = QOG_CSR,
    .write = write_mtx,
};
