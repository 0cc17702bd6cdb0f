/* Makes a dense table of a sheet, whose header and first column may label its axes. */
#include "table.h"

#include "fail.h"
#include "listener.h"
#include "number.h"
#include "recipe_private.h"
#include "unicode.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct grid {
    qog_sheet *sheet;
    const qog_array *declared;
    int64_t shape[2];
    qog_names labels[2]; /* of the rows, then of the columns; either may be empty */
} grid;

/* A vector has room for only one of two columns. */
static bool picks_label_and_value(const grid *table) {
    const qog_sheet *sheet = table->sheet;
    if (table->declared->rank != 1 || sheet->width != 2 || sheet->rows < 2)
        return false;
    qog_listener_note(sheet->listener, QOG_NOTICE, "%s: taking the column '%.*s' for labels",
                      sheet->path, QOG_LABEL(sheet->header.names[0]));
    return true;
}

/* Whether a first column of numbers is an index, rather than data. */
static bool is_index(const grid *table) {
    const qog_sheet *sheet = table->sheet;
    if (!sheet->header.count || sheet->width < 2 || sheet->text[0])
        return false;
    if (qog_declared_square(table->declared) && sheet->width == sheet->rows)
        return false;
    qog_span corner = qog_span_of(sheet->header.names[0]);
    if (sheet->picked)
        return qog_heading_is_id(corner) || picks_label_and_value(table);
    return !corner.length || qog_heading_is_index(corner, table->declared);
}

static bool counts_rows(const qog_sheet *sheet) {
    for (int64_t row = 1; row < sheet->rows; row++) {
        qog_decimal cell = qog_sheet_cell(sheet, row, 0);
        if (!cell.is_whole || cell.real != qog_sheet_cell(sheet, row - 1, 0).real + 1)
            return false;
    }
    return sheet->rows >= 3;
}

/* A first column of years or of item numbers is likely to be labels. */
static void doubt_first_column(const grid *table) {
    const qog_sheet *sheet = table->sheet;
    if (!sheet->header.count || sheet->picked || sheet->width < 2 || table->declared->rank != 2 ||
        qog_declared_square(table->declared))
        return;
    if (!counts_rows(sheet) && !qog_heading_may_be_id(qog_span_of(sheet->header.names[0])))
        return;
    qog_listener_note(sheet->listener, QOG_WARNING,
                      "%s: taking the column '%.*s' for data; if it labels the rows, head it 'id'",
                      sheet->path, QOG_LABEL(sheet->header.names[0]));
}

static bool count_from_zero(const qog_names *labels) {
    for (int64_t k = 0; k < labels->count; k++) {
        if (qog_names_find(labels, qog_number_from_whole(k).text) != k)
            return false;
    }
    return labels->count > 0;
}

static bool has_label(qog_axis axis, const qog_names *labels) {
    return axis.labels && axis.labels->count && qog_names_find(labels, axis.labels->names[0]) >= 0;
}

static int64_t count_distinct(const qog_names *names) {
    int64_t distinct = 0;
    for (int64_t k = 0; k < names->count; k++)
        distinct += *names->names[k] && qog_names_find(names, names->names[k]) == k;
    return distinct;
}

/* With picks, any column of text or of ids may label the rows. The best shares a label with another
 * table, and the next best tells all rows apart. One that does neither names kinds, not rows. */
static void choose_row_labels(grid *table, qog_context *context) {
    qog_sheet *sheet = table->sheet;
    qog_names *best = NULL;
    int best_score = 0;
    const char *doubted = NULL;
    for (int k = -1; k < sheet->aside_count; k++) {
        qog_names *names = k < 0 ? &table->labels[0] : &sheet->aside[k].names;
        int64_t distinct = count_distinct(names);
        bool shared = false;
        for (int axis = 0; axis < table->declared->rank; axis++) {
            qog_axis known = qog_context_axis(context, table->declared, axis);
            shared |= known.length == sheet->rows && has_label(known, names);
        }
        int score = 2 * shared + (distinct == sheet->rows);
        if (score > best_score) {
            best = names;
            best_score = score;
        }
        if (!doubted && distinct < sheet->rows && 2 * distinct > sheet->rows)
            doubted = names->names[0];
    }
    if (!best && doubted)
        qog_listener_note(sheet->listener, QOG_WARNING,
                          "%s: taking its rows in their order, since the column that starts with "
                          "'%.*s' has gaps or repeats; mend them if it is to label the rows",
                          sheet->path, QOG_LABEL(doubted));
    if (best == &table->labels[0])
        return;
    qog_names_free(&table->labels[0]);
    if (best) {
        table->labels[0] = *best;
        *best = (qog_names){0};
    }
}

static qog_status fail_on_text(const qog_sheet *sheet, int64_t column) {
    qog_number number;
    const char *first = qog_sheet_label(sheet, 0, column, &number);
    return QOG_FAIL(QOG_INVALID,
                    "%s: column %" PRId64 " holds text, such as '%.*s'; correct it, or pick the "
                    "columns of numbers with FILE:COLUMN,...",
                    sheet->path, sheet->sources.items[column].whole + 1, QOG_LABEL(first));
}

/* Moves the labels out of the sheet, and leaves it the numbers alone. */
static qog_status take_labels(grid *table, qog_context *context) {
    qog_sheet *sheet = table->sheet;
    int64_t first = is_index(table);
    first += sheet->text[first];
    if (!first)
        doubt_first_column(table);
    for (int64_t column = first; column < sheet->width; column++) {
        if (qog_sheet_is_text(sheet, column))
            return fail_on_text(sheet, column);
    }
    if (first == sheet->width)
        return fail_on_text(sheet, first - 1);
    qog_number number;
    for (int64_t row = 0; first && row < sheet->rows; row++)
        QOG_TRY(qog_names_append(&table->labels[0],
                                 qog_span_of(qog_sheet_label(sheet, row, first - 1, &number))));
    for (int64_t column = first; column < sheet->header.count; column++)
        QOG_TRY(qog_names_append(&table->labels[1], qog_span_of(sheet->header.names[column])));
    if (sheet->picked)
        choose_row_labels(table, context);
    int64_t width = sheet->width - first;
    for (int64_t row = 0; first && row < sheet->rows; row++)
        memmove(sheet->cells.items + row * width, sheet->cells.items + row * sheet->width + first,
                (size_t)width * sizeof *sheet->cells.items);
    sheet->cells.count = sheet->rows * width;
    table->shape[0] = sheet->rows;
    table->shape[1] = width;
    if (width == 1) /* a lone column's heading names the table, not a position */
        qog_names_free(&table->labels[1]);
    return QOG_OK;
}

/* A list of items has a row for each, where size[m, n] wants a column for each. */
static bool lies_across(const grid *table, qog_context *context) {
    if (qog_declared_square(table->declared))
        return false;
    qog_axis rows = qog_context_axis(context, table->declared, 0);
    qog_axis columns = qog_context_axis(context, table->declared, 1);
    if (has_label(rows, &table->labels[0]) || has_label(columns, &table->labels[1]))
        return false;
    if (has_label(rows, &table->labels[1]) || has_label(columns, &table->labels[0]))
        return true;
    return table->shape[0] != table->shape[1] && columns.length == table->shape[0] &&
           (rows.length == table->shape[1] || (rows.length < 0 && table->shape[1] == 1));
}

static qog_status turn(grid *table) {
    qog_names rows = table->labels[0];
    table->labels[0] = table->labels[1];
    table->labels[1] = rows;
    return qog_numbers_transpose(&table->sheet->cells, 2, table->shape);
}

static qog_status check_shape(const grid *table) {
    const qog_array *declared = table->declared;
    int64_t rows = table->shape[0];
    int64_t width = table->shape[1];
    const char *remedy = NULL;
    if (declared->rank == 0 && rows * width != 1)
        remedy = "is one number; give just that";
    else if (declared->rank == 1 && rows > 1 && width > 1)
        remedy = "is a vector; pick one column with FILE:COLUMN";
    else if (qog_declared_square(declared) && rows != width)
        remedy = "is square; complete it, or give --format or --problem if it is something else";
    else if (declared->rank > 2)
        remedy = "has more than two axes; give rows of key,...,value, or a .npy file";
    if (remedy)
        return QOG_FAIL(QOG_INVALID, "%s has %" PRId64 " by %" PRId64 " numbers, but table '%s' %s",
                        table->sheet->path, rows, width, declared->name, remedy);
    return QOG_OK;
}

/* The server matches labels too, but it would show two look-alikes as they look. */
static qog_status refuse_twins(const char *path, const qog_names *labels, qog_axis known) {
    qog_names theirs = {0};
    qog_status status = QOG_OK;
    for (int64_t k = 0; known.firm && known.labels && status == QOG_OK && k < known.length; k++)
        status = qog_names_append(&theirs, qog_span_of(known.labels->names[k]));
    for (int64_t k = 0; theirs.count && status == QOG_OK && k < labels->count; k++) {
        if (qog_names_find(&theirs, labels->names[k]) < 0) {
            status = qog_label_refuse_twin(path, labels->names[k], known.labels, known.owner);
            break;
        }
    }
    qog_names_free(&theirs);
    return status;
}

static qog_status set_labels(grid *table, qog_context *context, int axis) {
    const qog_names *labels = &table->labels[axis];
    const char *path = table->sheet->path;
    const char *repeat = qog_names_find_repeat(labels);
    if (repeat)
        return QOG_FAIL(QOG_INVALID, "%s has the label '%.*s' twice; make the labels differ", path,
                        QOG_LABEL(repeat));
    bool counted = count_from_zero(labels);
    qog_recipe_find_table(context->recipe, table->declared->name)->counted[axis] = counted;
    if (!labels->names || counted)
        return QOG_OK;
    QOG_TRY(refuse_twins(path, labels, qog_context_axis(context, table->declared, axis)));
    return qog_recipe_set_labels(context->recipe, table->declared->name, axis, labels->names);
}

static qog_status commit(grid *table, qog_context *context) {
    const qog_array *declared = table->declared;
    const qog_sheet *sheet = table->sheet;
    QOG_TRY(take_labels(table, context));
    QOG_TRY(check_shape(table));
    bool across = declared->rank == 2 && lies_across(table, context);
    if (across && table->shape[1] > 1 && !sheet->picked)
        qog_listener_note(sheet->listener, QOG_NOTICE,
                          "%s: reading its rows as the columns of '%s', to match the other tables",
                          sheet->path, declared->name);
    if (across || (declared->rank == 1 && table->shape[1] > 1))
        QOG_TRY(turn(table));
    QOG_TRY(qog_numbers_commit(&table->sheet->cells, context->recipe, declared->name,
                               declared->rank, table->shape));
    for (int axis = 0; axis < declared->rank; axis++)
        QOG_TRY(set_labels(table, context, axis));
    return QOG_OK;
}

static qog_status label_with_positions(qog_recipe *recipe, const qog_recipe_table *table,
                                       int axis) {
    qog_names labels = {0};
    qog_status status = QOG_OK;
    for (int64_t k = 0; status == QOG_OK && k < table->shape[axis]; k++)
        status = qog_names_append(&labels, qog_span_of(qog_number_from_whole(k).text));
    if (status == QOG_OK)
        status = qog_recipe_set_labels(recipe, table->name, axis, labels.names);
    qog_names_free(&labels);
    return status;
}

static qog_status finish_axis(qog_context *context, const qog_recipe_table *table, int axis) {
    qog_array declared;
    if (!table->counted[axis] || table->labels[axis] ||
        qog_context_declaration(context, table->name, &declared) != QOG_OK ||
        declared.rank != table->rank)
        return QOG_OK;
    const qog_labels *others = qog_declared_square(&declared) && table->labels[!axis]
                                   ? table->labels[!axis]
                                   : qog_context_axis(context, &declared, axis).labels;
    if (others && others->count && qog_decimal_is_meant(qog_span_of(others->names[0])))
        return label_with_positions(context->recipe, table, axis);
    return QOG_OK;
}

qog_status qog_grids_finish(qog_context *context) {
    for (size_t k = 0; k < context->recipe->table_count; k++)
        for (int axis = 0; axis < 2; axis++)
            QOG_TRY(finish_axis(context, &context->recipe->tables[k], axis));
    return QOG_OK;
}

qog_status qog_grid_commit(qog_table_file *file, qog_context *context) {
    grid table = {.sheet = &file->sheet, .declared = &file->shape};
    qog_status status = commit(&table, context);
    qog_names_free(&table.labels[0]);
    qog_names_free(&table.labels[1]);
    return status;
}
