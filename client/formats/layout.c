/* Finds a sheet's titles, its header and its columns of text, from its first rows. */
#include "sheet.h"

#include "fail.h"
#include "table.h"

#include <stdlib.h>

typedef struct survey {
    qog_scanner *scanner;
    const qog_array *declared;
    const char *picks;
    bool skips_diagonal;
    qog_sheet_layout *layout;
    qog_sheet_head head;
    bool any_numbers; /* some column holds numbers */
} survey;

qog_status qog_fields_append(qog_fields *fields, qog_span field) {
    if (fields->count == fields->capacity) {
        int64_t capacity = 2 * fields->capacity + 16;
        qog_span *spans = realloc(fields->spans, (size_t)capacity * sizeof *spans);
        if (!spans)
            return QOG_NO_MEMORY();
        fields->spans = spans;
        fields->capacity = capacity;
    }
    fields->spans[fields->count++] = field;
    return QOG_OK;
}

qog_status qog_fields_append_row(qog_fields *fields, qog_scanner *scanner) {
    for (qog_span field; qog_scan_field(scanner, &field);)
        QOG_TRY(qog_fields_append(fields, field));
    return QOG_OK;
}

/* The rows are read twice, since the first reading may move the scanner's buffer. */
static qog_status look(survey *seen) {
    seen->head.count = 0;
    seen->head.fields.count = 0;
    qog_hold hold = qog_scan_hold(seen->scanner);
    while (seen->head.count < QOG_HEAD_ROWS && qog_scan_row(seen->scanner))
        seen->head.count++;
    qog_scan_rewind(seen->scanner, hold);
    hold = qog_scan_hold(seen->scanner);
    qog_status status = seen->scanner->status;
    for (int row = 0; status == QOG_OK && row < seen->head.count; row++) {
        qog_scan_row(seen->scanner);
        status = qog_fields_append_row(&seen->head.fields, seen->scanner);
        seen->head.starts[row + 1] = seen->head.fields.count;
    }
    qog_scan_rewind(seen->scanner, hold);
    return status;
}

static int64_t length_of(const survey *seen, int row) {
    return seen->head.starts[row + 1] - seen->head.starts[row] - seen->layout->margin;
}

static qog_span cell_at(const survey *seen, int row, int64_t column) {
    if (column >= length_of(seen, row))
        return qog_span_of("");
    return seen->head.fields.spans[seen->head.starts[row] + seen->layout->margin + column];
}

static bool is_word(qog_span cell) {
    return cell.length && !qog_decimal_is_meant(cell) && !qog_cell_is_truth(cell);
}

/* The rows of the later half stand for the data. Their commonest length is the width. */
static void measure(survey *seen) {
    qog_sheet_layout *layout = seen->layout;
    int64_t margin = INT64_MAX;
    for (int row = seen->head.count / 2; row < seen->head.count; row++) {
        int64_t empty = 0;
        while (empty < length_of(seen, row) - 1 && !cell_at(seen, row, empty).length)
            empty++;
        margin = empty < margin ? empty : margin;
    }
    for (int row = 0; row < seen->head.count / 2;
         row++) { /* only a title may stand in the margin */
        for (int64_t column = 0; column < margin && length_of(seen, row) > margin; column++)
            margin = cell_at(seen, row, column).length ? column : margin;
    }
    layout->margin = margin;
    int most = 0;
    for (int row = seen->head.count / 2; row < seen->head.count; row++) {
        int same = 0;
        for (int other = 0; other < seen->head.count; other++)
            same += length_of(seen, other) == length_of(seen, row);
        if (same > most || (same == most && length_of(seen, row) > layout->width)) {
            most = same;
            layout->width = length_of(seen, row);
        }
    }
}

static int64_t count_filled(const survey *seen, int row) {
    int64_t filled = 1; /* a header's corner may be empty */
    for (int64_t column = 1; column < length_of(seen, row); column++)
        filled += cell_at(seen, row, column).length > 0;
    return filled;
}

/* Doubled tabs make rows look longer than they are. Rows without them show the width. */
static void discount_tabs(survey *seen) {
    int64_t widest = 0;
    for (int row = 0; row < seen->head.count; row++) {
        if (count_filled(seen, row) == length_of(seen, row) && length_of(seen, row) > widest)
            widest = length_of(seen, row);
    }
    if (widest < seen->layout->width && widest == count_filled(seen, seen->head.count - 1))
        seen->layout->width = widest;
}

/* One column with decimal commas looks like two, but for its heading and its whole numbers. */
static bool has_decimal_commas(const survey *seen) {
    int rows[3] = {0, 0, 0}; /* by length */
    if (seen->declared->rank != 1 || seen->scanner->separator != ',' || seen->scanner->mark)
        return false;
    for (int row = 0; row < seen->head.count; row++) {
        int64_t length = length_of(seen, row);
        qog_span first = cell_at(seen, row, 0);
        qog_span second = cell_at(seen, row, 1);
        if (length > 2 ||
            (length == 2 &&
             !qog_decimal_respell(qog_span_between(first.text, second.text + second.length)).valid))
            return false;
        rows[length]++;
    }
    return rows[1] && rows[2];
}

/* Judges each column by the rows from `first` on. A stray word among numbers is a mistake. */
static qog_status find_text_columns(survey *seen, int first) {
    qog_sheet_layout *layout = seen->layout;
    free(layout->text);
    layout->text = calloc(layout->width > 0 ? (size_t)layout->width : 1, sizeof *layout->text);
    if (!layout->text)
        return QOG_NO_MEMORY();
    seen->any_numbers = false;
    for (int64_t column = 0; column < layout->width; column++) {
        int lead = 0; /* of words over numbers */
        for (int row = first; row < seen->head.count; row++) {
            qog_span cell = cell_at(seen, row, column);
            lead += is_word(cell) ? 1 : cell.length ? -1 : 0;
        }
        layout->text[column] = lead > 0;
        seen->any_numbers |= lead < 0;
    }
    return QOG_OK;
}

static bool names_a_pick(const survey *seen, int row) {
    for (const char *pick = seen->picks; pick && *pick;) {
        const char *end = strchrnul(pick, ',');
        qog_span name = qog_span_trim(qog_span_between(pick, end));
        for (int64_t column = 0; is_word(name) && column < length_of(seen, row); column++) {
            if (qog_span_matches(name, cell_at(seen, row, column)))
                return true;
        }
        pick = *end ? end + 1 : end;
    }
    return false;
}

/* The cell in column `from`, if the row counts up from there in whole steps of 1; or else NaN. */
static double count_start(const survey *seen, int row, int64_t from) {
    qog_decimal first, number;
    if (!qog_decimal_parse(cell_at(seen, row, from), &first) || !first.is_whole)
        return NAN;
    for (int64_t column = from + 1; column < length_of(seen, row); column++) {
        if (!qog_decimal_parse(cell_at(seen, row, column), &number) ||
            number.real != first.real + (double)(column - from))
            return NAN;
    }
    return first.real;
}

/* Whether the cells after the first are 0, 1, 2... or 1, 2, 3... */
static bool counts_up(const survey *seen, int row) {
    double first = count_start(seen, row, 1);
    return first == 0 || first == 1;
}

/* Whether each row below starts with one of this row's cells, as in a square table of ids. */
static bool repeats_down(const survey *seen, int row) {
    int64_t length = length_of(seen, row);
    for (int below = row + 1; below < seen->head.count; below++) {
        int64_t column = 1;
        while (column < length &&
               !qog_span_matches(cell_at(seen, below, 0), cell_at(seen, row, column)))
            column++;
        if (column >= length)
            return false;
    }
    return qog_declared_square(seen->declared) && length > 2;
}

/* Whether the row is a title or a header. */
static bool is_heading(const survey *seen, int row) {
    const qog_sheet_layout *layout = seen->layout;
    int64_t length = length_of(seen, row);
    qog_span corner = cell_at(seen, row, 0);
    int64_t numbers = 0;
    int64_t words = 0; /* where the data has numbers */
    for (int64_t column = 0; column < length; column++) {
        qog_span cell = cell_at(seen, row, column);
        if (column >= layout->width || !layout->text[column])
            *(is_word(cell) ? &words : &numbers) += cell.length > 0;
    }
    if (length <= 0 || (length == 1 && layout->width > 1 && is_word(corner)))
        return true;
    if (!corner.length && (layout->text[0] || counts_up(seen, row) || repeats_down(seen, row)))
        return true;
    if (!seen->any_numbers)
        return qog_heading_is_key(corner, seen->declared) &&
               qog_heading_is_key(cell_at(seen, row, 1), seen->declared);
    if (layout->text[0] && length > 2 && qog_heading_is_id(corner))
        return true;
    if (layout->text[0] && corner.length > 1 && qog_heading_is_key(corner, seen->declared))
        return true;
    return words && (!numbers || (is_word(corner) && length != layout->width && !layout->text[0]) ||
                     (seen->scanner->separator == ' ' && words >= numbers && is_word(corner)));
}

/* Whether a row under a full header is data with a number mistyped or left out. */
static bool is_faulty_data(const survey *seen, int row) {
    const qog_sheet_layout *layout = seen->layout;
    if (length_of(seen, row) < layout->width && seen->scanner->separator != ' ')
        return true;
    for (int64_t column = 0; column < length_of(seen, row); column++) {
        qog_span cell = cell_at(seen, row, column);
        if (column < layout->width && layout->text[column])
            continue;
        if (qog_span_is_among(cell, "- ? tbd tba tbc todo missing unknown none"))
            return true;
        for (size_t k = 0; k < cell.length; k++) {
            if (qog_is_digit(cell.text[k]) || cell.text[k] == '\xef') /* or a full-width one */
                return true;
        }
    }
    return false;
}

/* The first row of data. The last row always is one, and so is a mistyped one under a header. */
static int find_start(const survey *seen) {
    int start = 0;
    for (int row = 0; row < seen->head.count - 1; row++) {
        if (names_a_pick(seen, row))
            return row + 1;
        bool under_header = start && length_of(seen, start - 1) == seen->layout->width;
        if (is_heading(seen, row) && !(under_header && is_faulty_data(seen, row)))
            start = row + 1;
        else if (length_of(seen, row) >= seen->layout->width || !is_word(cell_at(seen, row, 0)))
            break;
    }
    return start;
}

/* R leaves out the corner, and so does a table whose columns are set apart by blanks. */
static qog_status take_header(survey *seen, int row) {
    qog_sheet_layout *layout = seen->layout;
    int64_t length = length_of(seen, row);
    bool cornerless = length == layout->width - 1 && layout->text[0] && length > 1;
    if (length > layout->width && seen->scanner->separator != ' ')
        layout->width = length;
    if (cornerless)
        QOG_TRY(qog_names_append(&layout->header, qog_span_of("")));
    for (int64_t column = 0; (cornerless || length == layout->width) && column < length; column++)
        QOG_TRY(qog_names_append(&layout->header, cell_at(seen, row, column)));
    return QOG_OK;
}

/* Headings that are numbers, such as years or a data frame's positions, look like data. Returns how
 * to settle it if the first row of data may be such a header. */
static const char *doubt_first_row(const survey *seen, int row) {
    const qog_sheet_layout *layout = seen->layout;
    if (layout->header.count || row + 1 >= seen->head.count)
        return NULL;
    double first = count_start(seen, row, layout->text[0]);
    if (isnan(first))
        return NULL;
    if (layout->text[0])
        return layout->width > 3 || (layout->width == 3 && first >= 1900) ? "empty its first cell"
                                                                          : NULL;
    bool square = qog_declared_square(seen->declared); /* then the shape tells */
    /* A short row may count up by chance, but seldom does above fractions. */
    qog_span below = cell_at(seen, row + 1, 0);
    bool fraction = memchr(below.text, '.', below.length) || memchr(below.text, ',', below.length);
    bool stands_out = layout->width > 3 || (layout->width > 1 && fraction);
    return first == 0 && stands_out && seen->declared->rank == 2 && !square ? "remove it" : NULL;
}

/* Above a lone column, a mistyped number passes for a heading. */
static void doubt_heading(const survey *seen) {
    const qog_names *header = &seen->layout->header;
    if (header->count == 1 && qog_is_among(*header->names[0], "0123456789+-."))
        qog_scan_note(seen->scanner, QOG_WARNING,
                      "taking '%.*s' for a heading; correct it if it is the first number",
                      QOG_LABEL(header->names[0]));
}

/* A title as wide as the table may be the real header, above a row that lacks its numbers. */
static void doubt_title(const survey *seen, int header) {
    const qog_sheet_layout *layout = seen->layout;
    if (header > 0 && layout->header.count > 1 && length_of(seen, header - 1) == layout->width)
        qog_scan_note(seen->scanner, QOG_WARNING,
                      "taking this row for the header; if it is data, fill in its numbers");
}

static qog_status find_layout(survey *seen) {
    qog_scanner *scanner = seen->scanner;
    qog_sheet_layout *layout = seen->layout;
    QOG_TRY(look(seen));
    if (!seen->head.count)
        return QOG_SCAN_FAIL(scanner, "it is empty; check that it is the right file");
    if (has_decimal_commas(seen)) {
        scanner->separator = ';';
        QOG_TRY(look(seen));
    }
    if (seen->skips_diagonal)
        QOG_TRY(qog_diagonal_fill(&seen->head, scanner, &layout->diagonal));
    measure(seen);
    if (scanner->separator == '\t')
        discount_tabs(seen);
    QOG_TRY(find_text_columns(seen, seen->head.count - (seen->head.count + 2) / 3));
    int start = find_start(seen);
    if (start)
        QOG_TRY(take_header(seen, start - 1));
    QOG_TRY(find_text_columns(seen, start));
    const char *remedy = doubt_first_row(seen, start);
    for (int row = 0; row < start - (layout->header.count > 0) && qog_scan_row(scanner); row++)
        qog_scan_note(scanner, QOG_NOTICE, "taking '%.*s' for a title",
                      QOG_SPAN(qog_scan_rest(scanner)));
    if (layout->header.count)
        qog_scan_row(scanner);
    doubt_title(seen, start - 1);
    doubt_heading(seen);
    if (remedy)
        qog_scan_note(scanner, QOG_WARNING, "taking the first row for data; if it is a header, %s",
                      remedy);
    return QOG_OK;
}

qog_status qog_sheet_survey(qog_scanner *scanner, const char *picks, const qog_array *declared,
                            bool skips_diagonal, qog_sheet_layout *layout) {
    *layout = (qog_sheet_layout){.diagonal = -1};
    survey seen = {.scanner = scanner,
                   .declared = declared,
                   .picks = picks,
                   .skips_diagonal = skips_diagonal && !picks,
                   .layout = layout};
    qog_status status = find_layout(&seen);
    free(seen.head.fields.spans);
    return status;
}

void qog_sheet_layout_free(qog_sheet_layout *layout) {
    qog_names_free(&layout->header);
    free(layout->text);
}
