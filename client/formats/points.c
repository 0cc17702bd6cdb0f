/* Reads a table with a row for each point, and tells its coordinates from its other columns. */
#include "fail.h"
#include "format.h"
#include "listener.h"
#include "number.h"
#include "recipe_private.h"
#include "sheet.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Fewer rows than these may count up, or repeat a few whole numbers, by chance. */
enum { LEAST_COUNTED = 5, LEAST_CLASSED = 20, MOST_CLASSES = 64 };

/* The points are first, so that all of it is freed by them. */
typedef struct reading {
    qog_points points;
    double *values;
    qog_names columns, rows;
    const char *path;
    const qog_listener *listener;
} reading;

static double value_at(const reading *r, int64_t row, int64_t column) {
    return r->values[row * r->points.dimensions + column];
}

static qog_status allocate(reading *r, int64_t count, int64_t dimensions) {
    double bytes = (double)count * (double)dimensions * sizeof(double);
    if (bytes > (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        return QOG_FAIL(QOG_LIMIT,
                        "%s: its points would take %s, which is more than this machine's memory; "
                        "give fewer points or columns",
                        r->path, qog_size_format(bytes).text);
    r->points.count = count;
    r->points.dimensions = dimensions;
    r->values = calloc((size_t)(count * dimensions) + 1, sizeof(double));
    return r->values ? QOG_OK : QOG_NO_MEMORY();
}

static qog_status name_column(reading *r, const char *heading, int64_t source) {
    char name[32];
    snprintf(name, sizeof name, "column_%" PRId64, source + 1);
    return qog_names_append(&r->columns, qog_span_of(*heading ? heading : name));
}

/* The first column that tells all rows apart labels them, or else the file's first column. */
static void take_row_labels(reading *r, qog_sheet *sheet) {
    qog_aside *best = sheet->aside_count && !sheet->aside[0].column ? &sheet->aside[0] : NULL;
    for (int k = sheet->aside_count - 1; k >= 0; k--) {
        const qog_names *names = &sheet->aside[k].names;
        if (!qog_names_find_repeat(names) && qog_names_find(names, "") < 0)
            best = &sheet->aside[k];
    }
    if (best) {
        r->rows = best->names;
        best->names = (qog_names){0};
    }
}

static qog_status take_sheet(reading *r, qog_sheet *sheet) {
    QOG_TRY(allocate(r, sheet->rows, sheet->width));
    for (int64_t k = 0; k < sheet->rows * sheet->width; k++)
        r->values[k] = qog_numbers_get(&sheet->cells, k).real;
    for (int64_t k = 0; k < sheet->width; k++)
        QOG_TRY(name_column(r, sheet->header.count ? sheet->header.names[k] : "",
                            sheet->sources.items[k].whole));
    take_row_labels(r, sheet);
    return QOG_OK;
}

static qog_status read_sheet(reading *r, qog_scanner *scanner, const char *picks) {
    qog_sheet sheet;
    qog_status status = qog_sheet_read_measurements(scanner, picks, &sheet);
    if (status == QOG_OK)
        status = take_sheet(r, &sheet);
    qog_sheet_free(&sheet);
    return status;
}

static qog_status read_picks(const reading *r, const char *picks, int64_t width,
                             qog_numbers *sources) {
    for (const char *rest = picks; rest;) {
        const char *end = strchrnul(rest, ',');
        qog_span pick = qog_span_trim(qog_span_between(rest, end));
        qog_decimal number;
        if (!qog_decimal_parse(pick, &number) || !number.is_whole || number.whole < 1 ||
            number.whole > width)
            return QOG_FAIL(QOG_INVALID,
                            "%s: there is no column '%.*s'; use a number from 1 to %" PRId64,
                            r->path, QOG_SPAN(pick), width);
        QOG_TRY(qog_numbers_add(sources, qog_decimal_from_whole(number.whole - 1)));
        rest = *end ? end + 1 : NULL;
    }
    return QOG_OK;
}

/* With no `sources`, it takes every column. */
static qog_status take_array(reading *r, const qog_recipe_table *table, int64_t width,
                             const qog_numbers *sources) {
    int64_t dimensions = sources->count ? sources->count : width;
    QOG_TRY(allocate(r, table->shape[0], dimensions));
    for (int64_t e = 0; e < table->count; e++) {
        int64_t key = table->sparse ? table->keys[e] : e;
        double value = qog_dtype_read(table->dtype, table->values, e);
        if (!sources->count)
            r->values[key] += value;
        for (int64_t k = 0; k < sources->count; k++)
            r->values[key / width * dimensions + k] +=
                sources->items[k].whole == key % width ? value : 0;
    }
    for (int64_t k = 0; k < dimensions; k++)
        QOG_TRY(name_column(r, "", sources->count ? sources->items[k].whole : k));
    return QOG_OK;
}

static qog_status pick_from_array(reading *r, const qog_recipe_table *table, const char *picks) {
    if (table->rank < 1 || table->rank > 2 || !table->shape[0])
        return QOG_FAIL(QOG_INVALID, "%s: the array %s; save one with a row for each point",
                        r->path, table->rank > 2 ? "has over two axes" : "has no rows");
    int64_t width = table->rank == 2 ? table->shape[1] : 1;
    qog_numbers sources = {0};
    qog_status status = read_picks(r, picks, width, &sources);
    if (status == QOG_OK)
        status = take_array(r, table, width, &sources);
    qog_numbers_free(&sources);
    return status;
}

static qog_status read_array(reading *r, qog_scanner *scanner, const qog_format *format,
                             const char *picks) {
    qog_recipe *recipe;
    QOG_TRY(qog_recipe_create(NULL, NULL, &recipe));
    qog_status status = format->read(&(qog_reading){scanner, recipe, "points", 1, .guessed = true,
                                                    .asked = true, .for_data = true});
    if (status == QOG_OK)
        status = pick_from_array(r, qog_recipe_find_table(recipe, "points"), picks);
    qog_recipe_free(recipe);
    return status;
}

static qog_status read_file(reading *r, qog_scanner *scanner, const char *picks) {
    qog_guess guess;
    qog_format_prepare(scanner);
    QOG_TRY(qog_format_guess(scanner, false, &guess));
    if (guess.format == &qog_format_npy || guess.format == &qog_format_mtx)
        return read_array(r, scanner, guess.format, picks);
    if (guess.match > QOG_MATCH_SHAPE && !qog_scan_is_spreadsheet(scanner) &&
        guess.format != &qog_format_conf && !picks)
        return QOG_SCAN_FAIL(scanner,
                             "this looks like the %s format, which holds no table of points; save "
                             "them as CSV, or pick the columns if it is such a table",
                             guess.format->info.name);
    return read_sheet(r, scanner, picks);
}

static bool counts_rows(const reading *r, int64_t column) {
    for (int64_t row = 0; row < r->points.count; row++) {
        double value = value_at(r, row, column);
        if (value != trunc(value) || value != value_at(r, 0, column) + (double)row)
            return false;
    }
    return r->points.count >= LEAST_COUNTED;
}

/* The column labels the rows, unless another does. */
static qog_status drop_column(reading *r, int64_t column) {
    qog_points *points = &r->points;
    for (int64_t row = r->rows.count; row < points->count; row++)
        QOG_TRY(qog_names_append(
            &r->rows, qog_span_of(qog_number_from_double(value_at(r, row, column)).text)));
    double *next = r->values;
    for (int64_t k = 0; k < points->count * points->dimensions; k++) {
        if (k % points->dimensions != column)
            *next++ = r->values[k];
    }
    points->dimensions--;
    memmove((void *)(r->columns.names + column), (void *)(r->columns.names + column + 1),
            (size_t)(points->dimensions - column) * sizeof *r->columns.names);
    return QOG_OK;
}

/* Whether it has a few small whole numbers, each many times over, as a column of classes does. */
static bool holds_classes(const reading *r, int64_t column) {
    uint64_t seen = 0;
    for (int64_t row = 0; row < r->points.count; row++) {
        double value = value_at(r, row, column) + 1; /* -1 often stands for noise */
        if (!(value >= 0 && value < MOST_CLASSES && value == trunc(value)))
            return false;
        seen |= (uint64_t)1 << (int)value;
    }
    int64_t classes = __builtin_popcountll(seen);
    return classes > 1 && r->points.count >= LEAST_CLASSED && 4 * classes <= r->points.count;
}

static qog_status review_columns(reading *r) {
    for (int64_t k = 0; k < r->points.dimensions && r->points.dimensions > 1;) {
        if (!counts_rows(r, k)) {
            k++;
            continue;
        }
        qog_listener_note(
            r->listener, QOG_NOTICE,
            "%s: leaving out '%.*s', which counts the rows; pick the columns to use it", r->path,
            QOG_LABEL(r->columns.names[k]));
        QOG_TRY(drop_column(r, k));
    }
    int64_t doubted = 0, found = 0;
    for (int64_t k = 0; k < r->points.dimensions; k++) {
        if (holds_classes(r, k) && !found++)
            doubted = k;
    }
    if (found == 1 && r->points.dimensions > 1)
        qog_listener_note(r->listener, QOG_WARNING,
                          "%s: taking '%.*s' for a coordinate, though it has only a few whole "
                          "numbers; if those are classes, pick the other columns",
                          r->path, QOG_LABEL(r->columns.names[doubted]));
    return QOG_OK;
}

qog_status qog_points_read(const char *path, const char *columns, const qog_listener *listener,
                           qog_points **points) {
    *points = NULL;
    reading *r = calloc(1, sizeof *r);
    if (!r)
        return QOG_NO_MEMORY();
    qog_scanner scanner;
    qog_status status = qog_scan_open(&scanner, path, listener);
    r->path = scanner.stream.name;
    r->listener = listener;
    if (status == QOG_OK)
        status = read_file(r, &scanner, columns);
    if (status == QOG_OK && !columns)
        status = review_columns(r);
    status = qog_scan_close(&scanner, status);
    if (status != QOG_OK) {
        qog_points_free(&r->points);
        return status;
    }
    r->points.size = sizeof r->points;
    r->points.values = r->values;
    r->points.columns = r->columns.names;
    r->points.rows = r->rows.names;
    *points = &r->points;
    return QOG_OK;
}

void qog_points_free(qog_points *points) {
    reading *r = (reading *)points;
    if (!r)
        return;
    free(r->values);
    qog_names_free(&r->columns);
    qog_names_free(&r->rows);
    free(r);
}
