/* Reads the files of --data, and tells grids from rows of key,...,value. */
#include "table.h"

#include "fail.h"
#include "format.h"
#include "listener.h"

#include <stdlib.h>
#include <unistd.h>

qog_status qog_tables_add_sheet(qog_context *context, const char *name, qog_scanner *scanner,
                                const char *picks) {
    qog_array declared;
    QOG_TRY(qog_context_declaration(context, name, &declared));
    qog_table_file *files = realloc(context->files, (context->file_count + 1) * sizeof *files);
    if (!files)
        return QOG_NO_MEMORY();
    context->files = files;
    qog_table_file *file = &files[context->file_count++];
    *file = (qog_table_file){.shape = declared};
    return qog_sheet_read(scanner, picks, &declared, qog_context_skips_diagonal(context, name),
                          &file->sheet);
}

static qog_status read_file(qog_context *context, const qog_array *declared, qog_scanner *scanner,
                            const char *picks) {
    qog_guess guess;
    qog_format_prepare(scanner);
    QOG_TRY(qog_format_guess(scanner, qog_declared_square(declared) && !picks, &guess));
    /* Its keywords would pass for titles. But a sheet's own title may look like a line of `conf`.
     */
    if (guess.match > QOG_MATCH_SHAPE && guess.format->content == QOG_HOLDS_MODEL &&
        !qog_scan_is_spreadsheet(scanner) && guess.format != &qog_format_conf && !picks)
        return QOG_SCAN_FAIL(scanner,
                             "a file in the %s format holds a model, not a table; give it as the "
                             "input, or save the table as CSV",
                             guess.format->info.name);
    bool is_sheet = guess.match < QOG_MATCH_SHAPE || guess.format->content == QOG_HOLDS_MODEL ||
                    (guess.match == QOG_MATCH_SHAPE && (picks || !qog_declared_square(declared)));
    if (is_sheet)
        return qog_tables_add_sheet(context, declared->name, scanner, picks);
    if (picks)
        return QOG_SCAN_FAIL(scanner,
                             "a file in the %s format has no columns to pick; leave out "
                             "':%s'",
                             guess.format->info.name, picks);
    return guess.format->read(&(qog_reading){
        scanner, context->recipe, declared->name, 1, .guessed = true, .asked = true,
        .for_data = true, .skips_diagonal = qog_context_skips_diagonal(context, declared->name)});
}

static qog_status check_once(const qog_context *context, const char *name) {
    for (size_t k = 0; k < context->file_count; k++) {
        if (strcmp(context->files[k].shape.name, name) == 0)
            return QOG_FAIL(QOG_INVALID, "table '%s' is given twice; leave out one", name);
    }
    return QOG_OK;
}

/* Ends FILE:COLUMN at its colon, and returns that place or NULL. A path may have colons of its own,
 * and so may a column's name. */
static char *cut_columns(char *path, const qog_listener *listener) {
    char *colon = NULL;
    for (char *before;
         (qog_listener_opens(listener) || access(path, F_OK) != 0) && (before = strrchr(path, ':'));
         colon = before) {
        if (colon)
            *colon = ':';
        *before = '\0';
    }
    return colon;
}

qog_status qog_tables_add(qog_context *context, const char *name, const char *file) {
    qog_array declared;
    QOG_TRY(qog_context_declaration(context, name, &declared));
    QOG_TRY(check_once(context, name));
    char *path = qog_arena_string(&context->arena, file);
    if (!path)
        return QOG_NO_MEMORY();
    const char *colon = cut_columns(path, context->listener);
    qog_scanner scanner;
    qog_status status = qog_scan_open(&scanner, path, context->listener);
    if (status == QOG_OK)
        status = read_file(context, &declared, &scanner, colon && colon[1] ? colon + 1 : NULL);
    return qog_scan_close(&scanner, status);
}

static qog_span heading(const qog_sheet *sheet, int64_t column) {
    return qog_span_of(sheet->header.count ? sheet->header.names[column] : "");
}

/* One more than the column's largest value, or 0 unless all are whole and not negative. */
static double span_of_keys(const qog_sheet *sheet, int64_t column) {
    double most = 0;
    for (int64_t row = 0; row < sheet->rows; row++) {
        qog_decimal key = qog_sheet_cell(sheet, row, column);
        if (!key.is_whole || key.whole < 0)
            return 0;
        most = key.real > most ? key.real : most;
    }
    return most + 1;
}

/* Whether a small square of numbers could as well be a list of edges. */
static bool resembles_edges(const qog_sheet *sheet) {
    bool symmetric = true;
    for (int64_t row = 0; row < sheet->rows; row++) {
        if (qog_sheet_cell(sheet, row, 0).real == qog_sheet_cell(sheet, row, 1).real)
            return false;
        for (int64_t column = 0; column < row; column++)
            symmetric &=
                qog_sheet_cell(sheet, row, column).real == qog_sheet_cell(sheet, column, row).real;
    }
    return !symmetric && !sheet->header.count;
}

/* With no header to say so, three columns of numbers may be a grid, or two keys and a value. */
static bool guess_keyed(qog_context *context, const qog_table_file *file) {
    const qog_sheet *sheet = &file->sheet;
    double cells = span_of_keys(sheet, 0) * span_of_keys(sheet, 1);
    int64_t rows = qog_context_axis(context, &file->shape, 0).length;
    int64_t width = qog_context_axis(context, &file->shape, 1).length;
    if (!cells || (rows == sheet->width && width == sheet->rows))
        return false;
    if (qog_declared_square(&file->shape)) {
        if (sheet->rows == sheet->width && cells <= 16 && resembles_edges(sheet))
            qog_listener_note(
                sheet->listener, QOG_NOTICE,
                "%s: reading it as a square grid; add the header 'from,to%s' if it lists edges",
                sheet->path, sheet->width == 3 ? ",value" : "");
        return sheet->rows != sheet->width;
    }
    if (rows >= 0 || width >= 0)
        return (rows >= 0 && rows != sheet->rows) || (width >= 0 && width != sheet->width);
    bool keyed = sheet->width == 3 && sheet->rows > 3 && cells == (double)sheet->rows;
    if (sheet->width == 3 && (keyed || (sheet->rows > 3 && cells <= 16 * (double)sheet->rows)))
        qog_listener_note(sheet->listener, QOG_NOTICE,
                          "%s: reading it as %s; a header 'i,j,value' means rows of keys, and any "
                          "other a grid",
                          sheet->path, keyed ? "rows of key,key,value" : "a grid of 3 columns");
    return keyed;
}

static bool guess_keyed_vector(const qog_sheet *sheet) {
    if (sheet->header.count || sheet->rows < 2)
        return false;
    qog_listener_note(sheet->listener, QOG_WARNING,
                      "%s: reading it as rows of key,value; add the header 'i,value' if that is "
                      "right, or a header of one word if these are decimal commas",
                      sheet->path);
    return true;
}

/* Columns called i, j and k may be the labels of a 3 by 3 grid. */
static bool could_be_square(const qog_table_file *file) {
    const qog_sheet *sheet = &file->sheet;
    return qog_declared_square(&file->shape) && sheet->rows == 3 && sheet->width == 3 &&
           qog_heading_is_key(heading(sheet, 2), &file->shape) && heading(sheet, 2).length == 1 &&
           !qog_span_is_among(heading(sheet, 2), "v");
}

bool qog_table_names_keys(const qog_table_file *file) {
    return qog_heading_is_key(heading(&file->sheet, file->first_key), &file->shape) &&
           qog_heading_is_key(heading(&file->sheet, file->first_key + 1), &file->shape) &&
           !could_be_square(file);
}

static bool is_keyed(qog_context *context, const qog_table_file *file) {
    const qog_sheet *sheet = &file->sheet;
    const qog_array *declared = &file->shape;
    int first = file->first_key;
    int rank = declared->rank;
    int64_t width = sheet->width - first;
    if (!rank || sheet->gapped || (width != rank + 1 && (width != rank || rank == 1)))
        return false;
    for (int axis = 1; axis < rank; axis++) {
        if (sheet->text[first + axis])
            return true;
    }
    if (rank != 2)
        return rank > 2 ||
               (!sheet->text[first] && span_of_keys(sheet, first) &&
                (qog_heading_is_key(heading(sheet, first), declared) || guess_keyed_vector(sheet)));
    if (qog_table_names_keys(file))
        return true;
    if (sheet->text[0] || first || (sheet->header.count && !qog_declared_square(declared)))
        return false;
    return guess_keyed(context, file);
}

/* pandas writes its row numbers first, under an empty heading. Picks may bring labels along. */
static void classify(qog_context *context, qog_table_file *file) {
    const qog_sheet *sheet = &file->sheet;
    bool indexed = sheet->header.count && !heading(sheet, 0).length && !sheet->text[0];
    file->keyed = !indexed && is_keyed(context, file);
    if (file->keyed || !(indexed || (sheet->picked && sheet->text[0] && file->shape.rank > 1)))
        return;
    file->first_key = 1;
    file->keyed = is_keyed(context, file);
}

/* Vectors go first, since their lengths and labels show which way round the others lie. */
qog_status qog_tables_commit(qog_context *context) {
    for (int vectors = 1; vectors >= 0; vectors--) {
        for (size_t k = 0; k < context->file_count; k++) {
            qog_table_file *file = &context->files[k];
            if ((file->shape.rank <= 1) != vectors)
                continue;
            classify(context, file);
            if (!file->keyed)
                QOG_TRY(qog_grid_commit(file, context));
        }
    }
    QOG_TRY(qog_grids_finish(context));
    return qog_keyed_commit(context);
}

qog_status qog_recipe_read_table(qog_recipe *recipe, const char *name, const char *file,
                                 const qog_listener *listener) {
    qog_context context = {.recipe = recipe, .listener = listener};
    qog_status status = qog_tables_add(&context, name, file);
    if (status == QOG_OK)
        status = qog_tables_commit(&context);
    qog_context_free(&context);
    return status;
}
