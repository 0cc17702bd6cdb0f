/* Makes a dense table of a sheet, whose header and first column may label its axes. */
#include "table.h"

#include "fail.h"
#include "listener.h"
#include "number.h"

#include <inttypes.h>

typedef struct grid {
    qog_sheet *sheet;
    const qog_array *declared;
    int64_t shape[2];
    qog_names labels[2]; /* of the rows, then of the columns; either may be empty */
} grid;

/* Whether a first column of numbers is an index, rather than data. */
static bool is_index(const grid *table) {
    const qog_sheet *sheet = table->sheet;
    if (!sheet->header.count || sheet->picked || sheet->width < 2 || sheet->text[0])
        return false;
    if (qog_declared_square(table->declared) && sheet->width == sheet->rows)
        return false;
    qog_span corner = qog_span_of(sheet->header.names[0]);
    return !corner.length || qog_span_is_among(corner, "id index rownames name label") ||
           (corner.length > 1 && qog_heading_is_key(corner, table->declared));
}

/* Labels that only count from 0 say nothing. */
static void drop_if_counting(qog_names *labels) {
    for (int64_t k = 0; k < labels->count; k++) {
        if (strcmp(labels->names[k], qog_number_from_whole(k).text) != 0)
            return;
    }
    qog_names_free(labels);
}

static qog_status fail_on_text(const qog_sheet *sheet, int64_t column) {
    qog_number number;
    const char *first = qog_sheet_label(sheet, 0, column, &number);
    return QOG_FAIL(QOG_INVALID,
                    "%s: column %" PRId64 " holds text, such as '%.*s'; correct it, or pick the "
                    "columns of numbers with FILE:COLUMN,...",
                    sheet->path, column + 1, QOG_LABEL(first));
}

/* Moves the labels out of the sheet, and leaves it the numbers alone. */
static qog_status take_labels(grid *table) {
    qog_sheet *sheet = table->sheet;
    int64_t first = is_index(table);
    first += sheet->text[first];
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
    if (sheet->picked && qog_names_find_repeat(&table->labels[0])) /* it names kinds, not rows */
        qog_names_free(&table->labels[0]);
    drop_if_counting(&table->labels[0]);
    drop_if_counting(&table->labels[1]);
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

static bool has_label(qog_axis axis, const qog_names *labels) {
    return axis.labels && axis.labels->count && qog_names_find(labels, axis.labels->names[0]) >= 0;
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

static qog_status commit(grid *table, qog_context *context) {
    const qog_array *declared = table->declared;
    const qog_sheet *sheet = table->sheet;
    QOG_TRY(take_labels(table));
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
    for (int axis = 0; axis < declared->rank; axis++) {
        const qog_names *labels = &table->labels[axis];
        const char *repeat = qog_names_find_repeat(labels);
        if (repeat)
            return QOG_FAIL(QOG_INVALID, "%s has the label '%.*s' twice; make the labels differ",
                            sheet->path, QOG_LABEL(repeat));
        if (labels->count)
            QOG_TRY(qog_recipe_set_labels(context->recipe, declared->name, axis, labels->names));
    }
    return QOG_OK;
}

qog_status qog_grid_commit(qog_table_file *file, qog_context *context) {
    grid table = {.sheet = &file->sheet, .declared = &file->shape};
    qog_status status = commit(&table, context);
    qog_names_free(&table.labels[0]);
    qog_names_free(&table.labels[1]);
    return status;
}
