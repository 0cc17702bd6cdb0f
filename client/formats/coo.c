/* The `coo` format, dimod's text: `# vartype=BINARY` or SPIN, then `i j bias`, counted from 0. */
#include "fail.h"
#include "matrix.h"
#include "quadratic.h"

/* Takes what follows `vartype=` in a comment. */
static bool find_vartype(qog_span line, qog_span *vartype) {
    qog_span_take(&line, '"'); /* a spreadsheet may have quoted it */
    if (!qog_span_take(&line, '#'))
        return false;
    while (line.length) {
        qog_span word = qog_span_take_word(&line);
        if (qog_span_is_among(word, "vartype") &&
            (qog_span_take(&line, '=') || qog_span_take(&line, ':'))) {
            *vartype = qog_span_take_word(&line);
            return true;
        }
        if (!word.length && line.length)
            line = qog_span_between(line.text + 1, line.text + line.length);
    }
    return false;
}

static bool is_header(qog_span line) {
    qog_span vartype;
    return find_vartype(line, &vartype);
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_header) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

static qog_status read_term(qog_scanner *scanner, qog_quadratic *model) {
    int64_t i, j;
    qog_decimal bias;
    QOG_TRY(qog_scan_whole(scanner, "the first variable", 0, QOG_LONGEST_AXIS - 1, &i));
    QOG_TRY(qog_scan_whole(scanner, "the second variable", 0, QOG_LONGEST_AXIS - 1, &j));
    QOG_TRY(qog_scan_number(scanner, "the bias", &bias));
    QOG_TRY(qog_scan_end_row(scanner, "i j bias"));
    return qog_quadratic_add(model, i, j, bias);
}

/* The header is a comment, which rows pass over, so this looks ahead for it. */
static qog_status read_header(qog_scanner *scanner, int64_t *line, qog_quadratic *model) {
    enum { LOOKED_LINES = 1000 };
    qog_hold hold = qog_scan_hold(scanner);
    while (scanner->line < LOOKED_LINES && qog_scan_any_line(scanner)) {
        qog_span vartype;
        if (!find_vartype(qog_scan_rest(scanner), &vartype))
            continue;
        bool spin = qog_span_is_among(vartype, "spin");
        if (!spin && !qog_span_is_among(vartype, "binary"))
            return QOG_SCAN_FAIL(scanner, "the vartype is '%.*s'; write BINARY or SPIN",
                                 QOG_SPAN(vartype));
        if (*line && spin != model->spin)
            return QOG_SCAN_FAIL(scanner, "this is a second vartype; keep one model in a file");
        model->spin = spin;
        *line = *line ? *line : scanner->line;
    }
    qog_scan_rewind(scanner, hold);
    return QOG_OK;
}

static qog_status read_lines(const qog_reading *reading, qog_quadratic *model) {
    qog_scanner *scanner = reading->scanner;
    int64_t header = 0; /* its line, if there is one */
    model->spin = qog_reading_asks_spins(reading);
    QOG_TRY(read_header(scanner, &header, model));
    qog_scan_expect_numbers(scanner, "#%");
    for (bool more = qog_scan_first_entry(scanner, header ? header : 1); more;
         more = qog_scan_row(scanner))
        QOG_TRY(read_term(scanner, model));
    scanner->line = 0;
    if (!header && !model->n)
        return QOG_SCAN_FAIL(scanner, "it has no line 'i j bias'; check that it is the right file");
    if (!header && !reading->asked)
        qog_scan_note(scanner, QOG_NOTICE,
                      "with no '# vartype=' line, reading it as BINARY; give --problem ising if "
                      "it has spins");
    return QOG_OK;
}

static qog_status read_coo(const qog_reading *reading) {
    return qog_quadratic_read(reading, read_lines);
}

/* Every bit has a line of its own, so that none goes missing. dimod skips a line that has an
 * exponent, and says nothing. */
static qog_status write_coo(const qog_writing *writing) {
    const qog_line_style style = {.plain = true};
    qog_matrix *matrix = writing->matrix;
    qog_output_text(writing->output, "# vartype=BINARY\n");
    for (int64_t i = 0; i < matrix->n && writing->output->status == QOG_OK; i++) {
        qog_matrix_write_cell(matrix, style, i, i, qog_matrix_diagonal(matrix, i));
        qog_matrix_write_row(matrix, style, i);
    }
    return writing->output->status;
}

const qog_format qog_format_coo = {
    .info = {"coo", "dimod's text: # vartype=..., then i j bias, from 0", .reads = true,
             .writes = true},
    .extensions = "coo",
    .probe = probe,
    .problem = "qubo",
    .other_problem = "ising",
    .read = read_coo,
    .layout = QOG_CSR,
    .write = write_coo,
};
