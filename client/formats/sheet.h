/* A CSV, TSV or blank-separated table, as people save it: with titles, a header and labels.
 *
 * Functions here take the table's declaration as a qog_array: an axis has its size name or "", and
 * its length or -1. */
#ifndef QOG_FORMATS_SHEET_H
#define QOG_FORMATS_SHEET_H

#include "names.h"
#include "numbers.h"
#include "scanner.h"

/* Text may stand in the key columns of any rank, after an index column. */
enum { QOG_TEXT_COLUMNS = QOG_MAX_RANK + 1 };

/* A column that was not picked, but may label the rows. It has a name for each, which may be "". */
typedef struct qog_aside {
    int64_t column; /* in the file, from 0 */
    qog_names names;
} qog_aside;

enum { QOG_MOST_ASIDE = 8 };

typedef struct qog_sheet {
    const char *path;
    const qog_listener *listener;
    int64_t rows, width;
    qog_numbers cells;   /* row-major; a text cell holds its position among its column's `keys` */
    qog_names header;    /* a name for each column, or none */
    qog_numbers sources; /* the file's column for each of the sheet's */
    bool text[QOG_TEXT_COLUMNS];
    qog_names keys[QOG_TEXT_COLUMNS];
    bool gapped;     /* its diagonal had no numbers, so it is a grid */
    bool picked;     /* the user chose the columns, but for a first one of labels */
    int aside_count; /* those of text come first */
    qog_aside aside[QOG_MOST_ASIDE];
} qog_sheet;

/* `picks` is NULL, or lists columns by name or by number from 1, such as "cost,3". With
 * `skips_diagonal`, a diagonal of gaps reads as zeros. Free the sheet even if this fails. */
qog_status qog_sheet_read(qog_scanner *scanner, const char *picks, const qog_array *declared,
                          bool skips_diagonal, qog_sheet *sheet);

/* The same for columns of numbers alone. With no picks, those of ids or classes are left out too.
 * Both kinds are set aside, in the file's order and as they are spelled. */
qog_status qog_sheet_read_measurements(qog_scanner *scanner, const char *picks, qog_sheet *sheet);
void qog_sheet_free(qog_sheet *sheet);

static inline qog_decimal qog_sheet_cell(const qog_sheet *sheet, int64_t row, int64_t column) {
    return qog_numbers_get(&sheet->cells, row * sheet->width + column);
}

static inline bool qog_sheet_is_text(const qog_sheet *sheet, int64_t column) {
    return column < QOG_TEXT_COLUMNS && sheet->text[column];
}

/* The cell as a label. `number` holds the text of one that is a number. */
const char *qog_sheet_label(const qog_sheet *sheet, int64_t row, int64_t column,
                            qog_number *number);

/* words.c */

/* TRUE or FALSE, in any case, which stand for 1 and 0. */
bool qog_cell_is_truth(qog_span cell);

/* Whether a cell is empty, or says that there is no number, as "-" and "inf" do. */
bool qog_cell_is_gap(qog_span cell);

/* Whether a column's heading says that it holds keys, as "from" does, or an axis's name. */
bool qog_heading_is_key(qog_span heading, const qog_array *declared);

/* Whether it says that a column of numbers names the rows, as "id" and "Employee ID" do. */
bool qog_heading_is_id(qog_span heading);

/* Whether it ends as "Staff No." does, which may head amounts as well. */
bool qog_heading_may_be_id(qog_span heading);

/* An id's heading, or a key's of more than one letter. */
bool qog_heading_is_index(qog_span heading, const qog_array *declared);

/* Where a sheet's parts lie (layout.c). */
typedef struct qog_sheet_layout {
    int64_t margin; /* empty columns at the left */
    int64_t width;  /* after those */
    qog_names header;
    bool *text;       /* for each column */
    int64_t diagonal; /* the file's column in which a diagonal of gaps starts, or -1 */
} qog_sheet_layout;

/* Leaves the scanner before the first row of data. */
qog_status qog_sheet_survey(qog_scanner *scanner, const char *picks, const qog_array *declared,
                            bool skips_diagonal, qog_sheet_layout *layout);
void qog_sheet_layout_free(qog_sheet_layout *layout);

/* The fields of one row, or of several. All zeros is an empty list. */
typedef struct qog_fields {
    qog_span *spans;
    int64_t count, capacity;
} qog_fields;

qog_status qog_fields_append(qog_fields *fields, qog_span field);

/* Adds what is left of the scanner's row. */
qog_status qog_fields_append_row(qog_fields *fields, qog_scanner *scanner);

enum { QOG_HEAD_ROWS = 24 };

/* A sheet's first rows. */
typedef struct qog_sheet_head {
    qog_fields fields;
    int count;
    int64_t starts[QOG_HEAD_ROWS + 1]; /* of each row in `fields` */
} qog_sheet_head;

/* diagonal.c: if these rows have a diagonal of gaps, puts zeros there, and gives the column of the
 * first. */
qog_status qog_diagonal_fill(qog_sheet_head *head, qog_scanner *scanner, int64_t *first_column);

#endif
