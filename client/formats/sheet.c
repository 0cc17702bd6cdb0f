/* Reads the chosen columns of a sheet's rows. */
#include "sheet.h"

#include "fail.h"
#include "listener.h"
#include "number.h"
#include "unicode.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct reader {
    qog_scanner *scanner;
    qog_sheet *sheet;
    qog_sheet_layout layout;
    qog_fields fields;
    bool measurements, skips_diagonal;
} reader;

static int64_t source_of(const reader *from, int64_t column) {
    return from->sheet->sources.items[column].whole;
}

static qog_status add_column(reader *from, int64_t source) {
    qog_sheet *sheet = from->sheet;
    const qog_names *header = &from->layout.header;
    if (sheet->width < QOG_TEXT_COLUMNS)
        sheet->text[sheet->width] = from->layout.text[source];
    if (header->count)
        QOG_TRY(qog_names_append(&sheet->header, qog_span_of(header->names[source])));
    sheet->width++;
    return qog_numbers_add(&sheet->sources, qog_decimal_from_whole(source));
}

static qog_status fail_on_pick(const reader *from, qog_span pick) {
    const qog_names *header = &from->layout.header;
    qog_text names = {0};
    for (int64_t k = 0; k < header->count && k < 12; k++)
        qog_text_print(&names, "%s, ", header->names[k]);
    qog_status status = QOG_SCAN_FAIL(
        from->scanner, "there is no column '%.*s'; use %s%sa number from 1 to %" PRId64,
        QOG_SPAN(pick), names.bytes ? names.bytes : "", names.bytes ? "or " : "",
        from->layout.width);
    qog_text_free(&names);
    return status;
}

/* An exact name comes first, then a name in another case, then a number. */
static qog_status find_pick(const reader *from, qog_span pick, int64_t *source) {
    const qog_names *header = &from->layout.header;
    for (int exact = 1; exact >= 0; exact--) {
        int found = 0;
        for (int64_t k = 0; k < header->count; k++) {
            if (qog_span_matches(pick, qog_span_of(header->names[k])) &&
                (!exact || memcmp(pick.text, header->names[k], pick.length) == 0) && !found++)
                *source = k;
        }
        if (found > 1)
            return QOG_SCAN_FAIL(from->scanner,
                                 "several columns are called '%.*s'; pick one by "
                                 "its number",
                                 QOG_SPAN(pick));
        if (found)
            return QOG_OK;
    }
    qog_decimal number;
    if (!qog_decimal_parse(pick, &number) || !number.is_whole || number.whole < 1 ||
        number.whole > from->layout.width)
        return fail_on_pick(from, pick);
    *source = number.whole - 1;
    return QOG_OK;
}

/* Calls for each pick in turn; `rest` becomes NULL after the last. */
static qog_status take_pick(const reader *from, const char **rest, int64_t *source) {
    const char *end = strchrnul(*rest, ',');
    qog_span pick = qog_span_trim(qog_span_between(*rest, end));
    *rest = *end ? end + 1 : NULL;
    return find_pick(from, pick, source);
}

static bool is_chosen(const reader *from, int64_t source) {
    for (int64_t column = 0; column < from->sheet->width; column++) {
        if (source_of(from, column) == source)
            return true;
    }
    return false;
}

static void set_columns_aside(reader *from, const qog_array *declared) {
    const qog_sheet_layout *layout = &from->layout;
    qog_sheet *sheet = from->sheet;
    for (int text = 1; text >= 0; text--) {
        for (int64_t k = 0; k < layout->width && sheet->aside_count < QOG_MOST_ASIDE; k++) {
            const char *heading = layout->header.count ? layout->header.names[k] : NULL;
            bool is_index =
                heading &&
                (*heading ? qog_heading_is_index(qog_span_of(heading), declared) : k == 0);
            if (layout->text[k] == text && (text || is_index) && !is_chosen(from, k))
                sheet->aside[sheet->aside_count++].column = k;
        }
    }
}

/* A first column of text labels the rows, even if it is not picked. It may follow an index. */
static qog_status choose_columns(reader *from, const char *picks, const qog_array *declared) {
    const qog_sheet_layout *layout = &from->layout;
    for (int64_t source = 0; !picks && source < layout->width; source++)
        QOG_TRY(add_column(from, source));
    if (!picks)
        return QOG_OK;
    int64_t source = 0;
    int64_t labels = !layout->text[0] && layout->header.count && !*layout->header.names[0];
    bool labelled = labels < layout->width && layout->text[labels];
    bool picks_text = false;
    for (const char *rest = picks; rest;) {
        QOG_TRY(take_pick(from, &rest, &source));
        picks_text |= layout->text[source];
    }
    if (labelled && !picks_text)
        QOG_TRY(add_column(from, labels));
    for (const char *rest = picks; rest;) {
        QOG_TRY(take_pick(from, &rest, &source));
        QOG_TRY(add_column(from, source));
    }
    from->sheet->picked = true;
    if (!picks_text)
        set_columns_aside(from, declared);
    return QOG_OK;
}

/* Whether its heading says that a column of numbers measures nothing. */
static bool names_ids(const qog_sheet_layout *layout, int64_t source) {
    if (!layout->header.count)
        return false;
    qog_span name = qog_span_of(layout->header.names[source]);
    if (!name.length)
        return source == 0;
    return qog_heading_is_id(name) || qog_span_is_among(name, "class cluster target");
}

static qog_status pick_measurements(reader *from, const char *picks) {
    for (const char *rest = picks; rest;) {
        int64_t source = 0;
        QOG_TRY(take_pick(from, &rest, &source));
        if (from->layout.text[source] || is_chosen(from, source))
            return QOG_SCAN_FAIL(from->scanner, "column %" PRId64 " %s; leave it out", source + 1,
                                 from->layout.text[source] ? "holds text" : "is picked twice");
        QOG_TRY(add_column(from, source));
    }
    return QOG_OK;
}

static qog_status choose_measurements(reader *from, const char *picks) {
    const qog_sheet_layout *layout = &from->layout;
    qog_sheet *sheet = from->sheet;
    QOG_TRY(pick_measurements(from, picks));
    for (int64_t k = 0; k < layout->width; k++) {
        if (!layout->text[k] && !names_ids(layout, k)) {
            if (!picks)
                QOG_TRY(add_column(from, k));
            continue;
        }
        if (sheet->aside_count < QOG_MOST_ASIDE && !(picks && is_chosen(from, k)))
            sheet->aside[sheet->aside_count++].column = k;
        const char *name = layout->header.count ? layout->header.names[k] : "";
        if (!picks)
            qog_listener_note(sheet->listener, QOG_NOTICE,
                              "%s: leaving out column %" PRId64 "%s%.*s%s, which %s", sheet->path,
                              k + 1, *name ? " (" : "", QOG_LABEL(name), *name ? ")" : "",
                              layout->text[k] ? "holds text" : "names or classes the rows");
    }
    if (!sheet->width)
        return QOG_SCAN_FAIL(from->scanner, "no column holds measurements; pick the columns of "
                                            "numbers, or check that it is the right file");
    return QOG_OK;
}

static qog_status read_cell(reader *from, int64_t column) {
    qog_sheet *sheet = from->sheet;
    int64_t source = source_of(from, column);
    int64_t at = from->layout.margin + source;
    qog_span cell = at < from->fields.count ? from->fields.spans[at] : qog_span_of("");
    if (from->layout.diagonal >= 0 && at == from->layout.diagonal + sheet->rows &&
        qog_cell_is_gap(cell))
        cell = qog_span_of("0");
    if (!cell.length) {
        const char *name = sheet->header.count ? sheet->header.names[column] : "";
        return QOG_SCAN_FAIL(from->scanner,
                             "the cell in column %" PRId64 "%s%s%s is empty; fill it in", at + 1,
                             *name ? " (" : "", name, *name ? ")" : "");
    }
    qog_decimal number = {.is_whole = true};
    if (qog_sheet_is_text(sheet, column)) {
        QOG_TRY(qog_names_intern(&sheet->keys[column], cell, &number.whole));
        number.real = (double)number.whole;
    } else if (qog_is_letter(*cell.text) && qog_cell_is_truth(cell)) {
        number = qog_decimal_from_whole(qog_to_lower(*cell.text) == 't');
    } else {
        QOG_TRY(qog_scan_convert(from->scanner, cell, &number));
    }
    return qog_numbers_add(&sheet->cells, number);
}

static qog_status read_aside(reader *from, qog_aside *aside) {
    int64_t at = from->layout.margin + aside->column;
    qog_span cell = at < from->fields.count ? from->fields.spans[at] : qog_span_of("");
    qog_decimal number;
    if (!from->measurements && !from->layout.text[aside->column] &&
        qog_decimal_parse(cell, &number) && number.is_whole)
        return qog_names_append(&aside->names,
                                qog_span_of(qog_number_from_whole(number.whole).text));
    return qog_names_append(&aside->names, cell);
}

/* Typists double a tab to line up columns. */
static void close_gaps(qog_fields *fields, int64_t margin) {
    int64_t kept = margin;
    for (int64_t k = margin; k < fields->count; k++) {
        if (fields->spans[k].length)
            fields->spans[kept++] = fields->spans[k];
    }
    fields->count = kept;
}

static qog_status read_row(reader *from) {
    const qog_sheet_layout *layout = &from->layout;
    qog_fields *fields = &from->fields;
    int64_t full = layout->margin + layout->width;
    fields->count = 0;
    QOG_TRY(qog_fields_append_row(fields, from->scanner));
    if (fields->count > full && from->scanner->separator == '\t')
        close_gaps(fields, layout->margin);
    bool shifted = fields->count < full && from->scanner->separator == ' ';
    for (int64_t k = 0; k < layout->margin && k < fields->count; k++)
        shifted |= fields->spans[k].length > 0;
    if (fields->count > full || shifted)
        return QOG_SCAN_FAIL(from->scanner,
                             "this row has %" PRId64 " cells, where the others have %" PRId64
                             "; make the rows alike",
                             fields->count, full);
    for (int64_t column = 0; column < from->sheet->width; column++)
        QOG_TRY(read_cell(from, column));
    for (int k = 0; k < from->sheet->aside_count; k++)
        QOG_TRY(read_aside(from, &from->sheet->aside[k]));
    from->sheet->rows++;
    return QOG_OK;
}

/* A label such as "# 2" makes a comment of its row. */
static void doubt_comment(const reader *from, int64_t first_line) {
    const qog_scanner *scanner = from->scanner;
    if (scanner->comment_line > first_line && from->layout.text[0] &&
        scanner->comment_fields == from->layout.margin + from->layout.width)
        qog_listener_note(from->sheet->listener, QOG_WARNING,
                          "%s:%" PRId64
                          ": passing over this line as a comment; if it is a row, put "
                          "its label in double quotes",
                          from->sheet->path, scanner->comment_line);
}

static void doubt_total(const reader *from) {
    static const char totals[] = "total totals total: sum";
    const qog_sheet *sheet = from->sheet;
    qog_number number;
    const char *last = from->measurements && sheet->aside_count
                           ? sheet->aside[0].names.names[sheet->rows - 1]
                           : qog_sheet_label(sheet, sheet->rows - 1, 0, &number);
    if (qog_span_is_among(qog_span_of(last), totals))
        qog_scan_note(from->scanner, QOG_WARNING,
                      "taking the row '%s' for data; remove it if it adds up the others", last);
    if (sheet->picked || from->measurements || sheet->width - sheet->text[0] < 3 ||
        !sheet->header.count)
        return;
    last = sheet->header.names[sheet->width - 1];
    if (qog_span_is_among(qog_span_of(last), totals))
        qog_listener_note(sheet->listener, QOG_WARNING,
                          "%s: taking the column '%s' for data; remove it if it adds up the others",
                          sheet->path, last);
}

/* Gaps that do not end in the last cell were no diagonal, and so are not zeros. */
static qog_status check_diagonal(const reader *from) {
    const qog_sheet_layout *layout = &from->layout;
    int64_t columns = layout->margin + layout->width - layout->diagonal;
    if (layout->diagonal < 0 || columns == from->sheet->rows)
        return QOG_OK;
    return QOG_SCAN_FAIL(from->scanner,
                         "there are %" PRId64 " rows of distances, but %" PRId64
                         " columns from the first gap on; complete the table",
                         from->sheet->rows, columns);
}

static qog_status read_rows(reader *from, const char *picks, const qog_array *declared) {
    qog_sheet *sheet = from->sheet;
    QOG_TRY(qog_sheet_survey(from->scanner, picks, declared, from->skips_diagonal, &from->layout));
    qog_text composed = {0}; /* as the header's names are */
    if (picks)
        qog_text_print(&composed, "%s", picks);
    qog_unicode_compose(&composed);
    qog_status status = composed.failed      ? QOG_NO_MEMORY()
                        : from->measurements ? choose_measurements(from, composed.bytes)
                                             : choose_columns(from, composed.bytes, declared);
    qog_text_free(&composed);
    QOG_TRY(status);
    bool doubted = from->layout.width > 1; /* in a lone column, an empty cell is a blank line */
    int64_t first_line = from->scanner->line;
    for (int64_t line = first_line; qog_scan_row(from->scanner); line = from->scanner->line) {
        if (!doubted && (sheet->rows || sheet->header.count) && from->scanner->line > line + 1) {
            qog_scan_note(from->scanner, QOG_WARNING,
                          "passing over the line before this; if it is an empty cell, fill it in");
            doubted = true;
        }
        QOG_TRY(read_row(from));
    }
    QOG_TRY(from->scanner->status);
    sheet->gapped = from->layout.diagonal >= 0;
    doubt_comment(from, first_line);
    doubt_total(from);
    return check_diagonal(from);
}

static qog_status read_sheet(reader from, const char *picks, const qog_array *declared) {
    const qog_infile *stream = &from.scanner->stream;
    *from.sheet = (qog_sheet){.path = stream->name, .listener = stream->listener};
    qog_status status = read_rows(&from, picks, declared);
    qog_sheet_layout_free(&from.layout);
    free(from.fields.spans);
    return status;
}

qog_status qog_sheet_read(qog_scanner *scanner, const char *picks, const qog_array *declared,
                          bool skips_diagonal, qog_sheet *sheet) {
    return read_sheet(
        (reader){.scanner = scanner, .sheet = sheet, .skips_diagonal = skips_diagonal}, picks,
        declared);
}

qog_status qog_sheet_read_measurements(qog_scanner *scanner, const char *picks, qog_sheet *sheet) {
    static const qog_array declared = {"points", 2, {-1, -1}, .axes = {"", ""}};
    return read_sheet((reader){.scanner = scanner, .sheet = sheet, .measurements = true}, picks,
                      &declared);
}

const char *qog_sheet_label(const qog_sheet *sheet, int64_t row, int64_t column,
                            qog_number *number) {
    qog_decimal cell = qog_sheet_cell(sheet, row, column);
    if (qog_sheet_is_text(sheet, column))
        return sheet->keys[column].names[cell.whole];
    *number = cell.is_whole ? qog_number_from_whole(cell.whole) : qog_number_from_real(cell.real);
    return number->text;
}

void qog_sheet_free(qog_sheet *sheet) {
    qog_numbers_free(&sheet->cells);
    qog_numbers_free(&sheet->sources);
    qog_names_free(&sheet->header);
    for (int column = 0; column < QOG_TEXT_COLUMNS; column++)
        qog_names_free(&sheet->keys[column]);
    for (int k = 0; k < sheet->aside_count; k++)
        qog_names_free(&sheet->aside[k].names);
}
