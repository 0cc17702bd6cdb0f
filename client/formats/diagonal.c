/* A table of distances with no numbers on its diagonal, which a tour never uses. */
#include "sheet.h"

#include "fail.h"

static qog_span cell_at(const qog_sheet_head *head, int row, int64_t column) {
    int64_t at = head->starts[row] + column;
    return at < head->starts[row + 1] ? head->fields.spans[at] : qog_span_of("");
}

/* Whether gaps, all spelled alike, run down from this cell, with a number on its right and below.
 */
static bool starts_diagonal(const qog_sheet_head *head, int row, int64_t column) {
    qog_span gap = cell_at(head, row, column);
    if (!qog_cell_is_gap(gap) || !qog_decimal_is_meant(cell_at(head, row, column + 1)) ||
        !qog_decimal_is_meant(cell_at(head, row + 1, column)))
        return false;
    for (int k = 1; row + k < head->count; k++) {
        int64_t length = head->starts[row + k + 1] - head->starts[row + k];
        bool may_be_short = row + k + 1 == head->count; /* rows lose their last empty cells */
        if (length + may_be_short <= column + k ||
            !qog_span_matches(cell_at(head, row + k, column + k), gap))
            return false;
    }
    return true;
}

static bool starts_row(const qog_sheet_head *head, int row, int64_t column) {
    while (column > 0 && !cell_at(head, row, column - 1).length)
        column--;
    return !column;
}

/* Whether the cells after this one number the cities from `first`. Two from 1 are more likely to be
 * the first distances of three. */
static bool numbers_cities(const qog_sheet_head *head, int row, int64_t column, int64_t first) {
    int64_t cities = head->starts[row + 1] - head->starts[row] - column - 1;
    for (int64_t k = 0; k < cities; k++) {
        qog_decimal number;
        if (!qog_decimal_parse(cell_at(head, row, column + 1 + k), &number) ||
            number.real != (double)(first + k))
            return false;
    }
    return cities >= 2 + first;
}

/* A gap before numbers may start the diagonal, or be the corner of a header. */
static bool is_header(const qog_sheet_head *head, int row, int64_t column, qog_scanner *scanner) {
    if (!starts_row(head, row, column))
        return false;
    if (numbers_cities(head, row, column, 0))
        return true;
    bool empty = !cell_at(head, row, column).length, counts = numbers_cities(head, row, column, 1);
    bool numbered = empty && counts;
    if (numbered)
        qog_scan_note(scanner, QOG_WARNING,
                      "taking the first row and column for the cities' numbers; if they are "
                      "distances, put 0 on the diagonal");
    else if (!row && (empty || counts))
        qog_scan_note(scanner, QOG_NOTICE,
                      "taking the first row and column for distances; if they label the cities, "
                      "remove them");
    return numbered;
}

static qog_status put_zeros(qog_sheet_head *head, int row, int64_t column) {
    for (; row < head->count; row++, column++) {
        if (head->starts[row] + column == head->starts[row + 1]) {
            QOG_TRY(qog_fields_append(&head->fields, qog_span_of("")));
            head->starts[row + 1]++;
        }
        head->fields.spans[head->starts[row] + column] = qog_span_of("0");
    }
    return QOG_OK;
}

qog_status qog_diagonal_fill(qog_sheet_head *head, qog_scanner *scanner, int64_t *first_column) {
    for (int row = 0; row + 1 < head->count; row++) {
        for (int64_t column = 0; column < QOG_TEXT_COLUMNS; column++) {
            if (!starts_diagonal(head, row, column) || is_header(head, row, column, scanner))
                continue;
            *first_column = column;
            return put_zeros(head, row, column);
        }
    }
    return QOG_OK;
}
