/* Makes sparse tables of sheets whose rows are key,...,value.
 *
 * Such a sheet names only some of an axis's positions. The axis comes from the dense tables that
 * share it, or else from all the keyed sheets together. */
#include "table.h"

#include "fail.h"
#include "listener.h"
#include "unicode.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct shared_axis {
    qog_axis known;
    qog_names labels;
    bool numbered;  /* a number in a key column is a position, not a label */
    int64_t length; /* so far */
    int64_t least;  /* position that a number gave */
} shared_axis;

typedef struct keying {
    qog_context *context;
    shared_axis *axes; /* a place for each axis of each file; the first of a name serves them all */
} keying;

static shared_axis *find_axis(const keying *all, size_t file, int axis) {
    const qog_table_file *files = all->context->files;
    const char *name = files[file].shape.axes[axis];
    for (size_t k = 0; *name && k <= file; k++) {
        for (int a = 0; files[k].keyed && a < files[k].shape.rank; a++) {
            if (strcmp(files[k].shape.axes[a], name) == 0)
                return &all->axes[k * QOG_MAX_RANK + (size_t)a];
        }
    }
    return &all->axes[file * QOG_MAX_RANK + (size_t)axis];
}

static qog_status prepare_axes(keying *all, size_t k) {
    const qog_table_file *file = &all->context->files[k];
    for (int a = 0; a < file->shape.rank; a++) {
        shared_axis *axis = find_axis(all, k, a);
        if (!axis->known.owner) {
            axis->known = qog_context_axis(all->context, &file->shape, a);
            const qog_labels *labels = axis->known.labels;
            for (int64_t at = 0; labels && at < labels->count; at++)
                QOG_TRY(qog_names_append(&axis->labels, qog_span_of(labels->names[at])));
            axis->numbered =
                !axis->labels.count || !qog_decimal_is_meant(qog_span_of(axis->labels.names[0]));
            axis->length = axis->known.length < 0 ? 0 : axis->known.length;
            axis->least = INT64_MAX;
        }
        if (file->sheet.text[file->first_key + a] && !axis->known.labels)
            axis->numbered = false;
    }
    return QOG_OK;
}

static qog_status place_number(shared_axis *axis, const qog_sheet *sheet, qog_decimal key,
                               int64_t *position) {
    int64_t limit =
        axis->known.firm && axis->known.length >= 0 ? axis->known.length : QOG_LONGEST_AXIS;
    if (!key.is_whole || key.whole < 0 || key.whole >= limit)
        return QOG_FAIL(
            QOG_INVALID,
            "%s has the key %.17g, which is no position in '%s'; count from 0 to %" PRId64,
            sheet->path, key.real, axis->known.owner, limit - 1);
    *position = key.whole;
    axis->least = key.whole < axis->least ? key.whole : axis->least;
    return QOG_OK;
}

/* The position of a key, which lengthens its axis if need be. */
static qog_status place(shared_axis *axis, const qog_sheet *sheet, int64_t row, int64_t column,
                        int64_t *position) {
    if (axis->numbered && !sheet->text[column]) {
        QOG_TRY(place_number(axis, sheet, qog_sheet_cell(sheet, row, column), position));
    } else {
        qog_number number;
        const char *label = qog_sheet_label(sheet, row, column, &number);
        QOG_TRY(qog_names_intern(&axis->labels, qog_span_of(label), position));
        if (axis->known.firm && axis->known.labels && *position >= axis->known.length) {
            QOG_TRY(
                qog_label_refuse_twin(sheet->path, label, axis->known.labels, axis->known.owner));
            bool may_be_header =
                !row && !sheet->header.count && sheet->width == 2 && sheet->text[1];
            return QOG_FAIL(QOG_INVALID,
                            "%s has the label '%.*s', which table '%s' does not; spell it the "
                            "same in both%s",
                            sheet->path, QOG_LABEL(label), axis->known.owner,
                            may_be_header ? ", or if that row is a header, make it 'from,to'" : "");
        }
    }
    axis->length = *position >= axis->length ? *position + 1 : axis->length;
    return QOG_OK;
}

/* With no `entries`, this only lets the axes grow. */
static qog_status visit_rows(keying *all, size_t k, qog_entries *entries) {
    const qog_table_file *file = &all->context->files[k];
    const qog_sheet *sheet = &file->sheet;
    int rank = file->shape.rank;
    int64_t value_column = file->first_key + rank;
    bool valued = value_column < sheet->width;
    shared_axis *axes[QOG_MAX_RANK];
    for (int a = 0; a < rank; a++)
        axes[a] = find_axis(all, k, a);
    for (int64_t row = 0; row < sheet->rows; row++) {
        int64_t key = 0;
        int64_t position = 0;
        for (int a = 0; a < rank; a++) {
            QOG_TRY(place(axes[a], sheet, row, file->first_key + a, &position));
            if (__builtin_mul_overflow(key, axes[a]->length, &key) ||
                __builtin_add_overflow(key, position, &key))
                return QOG_FAIL(QOG_LIMIT, "%s spans 2^63 cells or more; use smaller keys",
                                sheet->path);
        }
        qog_decimal value =
            valued ? qog_sheet_cell(sheet, row, value_column) : qog_decimal_from_whole(1);
        if (entries && !valued && rank == 2 && axes[0] == axes[1])
            QOG_TRY(qog_entries_add_edge(entries, axes[0]->length, key / axes[0]->length, position,
                                         value));
        else if (entries)
            QOG_TRY(qog_entries_add(entries, key, value));
    }
    if (entries && !valued)
        qog_entries_drop_repeats(entries);
    return QOG_OK;
}

/* Labels that differ only in case, say, or in an invisible character are likely to be meant as one.
 */
static qog_status warn_of_twins(const qog_sheet *sheet, const qog_names *labels) {
    qog_names plain = {0};
    qog_status status = QOG_OK;
    for (int64_t k = 0, twin = 0; status == QOG_OK && k < labels->count; k++) {
        char *folded = qog_label_fold(labels->names[k]);
        status = folded ? qog_names_intern(&plain, qog_span_of(folded), &twin) : QOG_NO_MEMORY();
        free(folded);
        if (status == QOG_OK && twin != k) {
            qog_listener_note(
                sheet->listener, QOG_WARNING,
                "%s: '%s' and '%s' are two labels; spell them the same if they are one",
                sheet->path, qog_label_escape(labels->names[twin]).text,
                qog_label_escape(labels->names[k]).text);
            break;
        }
    }
    qog_names_free(&plain);
    return status;
}

static qog_status finish_axis(qog_context *context, const qog_table_file *file, int a,
                              shared_axis *axis) {
    const qog_sheet *sheet = &file->sheet;
    if (axis->least == 1 && axis->known.length < 0)
        qog_listener_note(sheet->listener, QOG_NOTICE,
                          "%s: keys count from 0, so axis '%s' starts with an empty position",
                          sheet->path, file->shape.axes[a]);
    if (axis->least > 1 && axis->least < INT64_MAX && axis->known.length < 0)
        qog_listener_note(sheet->listener, QOG_WARNING,
                          "%s: keys count from 0, so axis '%s' starts with %" PRId64
                          " empty positions; if they are ids, put a letter before each",
                          sheet->path, file->shape.axes[a], axis->least);
    if (axis->least >= 0 && !axis->known.labels)
        QOG_TRY(warn_of_twins(sheet, &axis->labels));
    axis->least = -1; /* each axis is spoken of once */
    if (!axis->labels.count)
        return QOG_OK;
    if (axis->labels.count != axis->length)
        return QOG_FAIL(QOG_INVALID,
                        "%s names %" PRId64 " of the %" PRId64 " positions that '%s' has; label "
                        "that table too",
                        sheet->path, axis->labels.count, axis->length, axis->known.owner);
    return qog_recipe_set_labels(context->recipe, file->shape.name, a, axis->labels.names);
}

static qog_status commit_file(keying *all, size_t k) {
    const qog_table_file *file = &all->context->files[k];
    int rank = file->shape.rank;
    if (qog_sheet_is_text(&file->sheet, file->first_key + rank))
        return QOG_FAIL(QOG_INVALID, "%s has text in its last column; put the values there",
                        file->sheet.path);
    int64_t shape[QOG_MAX_RANK];
    for (int a = 0; a < rank; a++)
        shape[a] = find_axis(all, k, a)->length;
    if (qog_declared_square(&file->shape))
        qog_edges_doubt(file, shape[0]);
    qog_entries entries = {0};
    qog_status status = visit_rows(all, k, &entries);
    if (status == QOG_OK)
        status = qog_entries_commit(&entries, all->context->recipe, file->shape.name, rank, shape);
    qog_entries_free(&entries);
    for (int a = 0; status == QOG_OK && a < rank; a++)
        status = finish_axis(all->context, file, a, find_axis(all, k, a));
    return status;
}

static qog_status measure_file(keying *all, size_t k) {
    return visit_rows(all, k, NULL);
}

qog_status qog_keyed_commit(qog_context *context) {
    static qog_status (*const passes[])(keying *, size_t) = {prepare_axes, measure_file,
                                                             commit_file};
    size_t places = context->file_count * QOG_MAX_RANK;
    keying all = {context, calloc(places + 1, sizeof *all.axes)};
    if (!all.axes)
        return QOG_NO_MEMORY();
    qog_status status = QOG_OK;
    for (size_t pass = 0; pass < QOG_COUNT(passes); pass++) {
        for (size_t k = 0; status == QOG_OK && k < context->file_count; k++)
            status = context->files[k].keyed ? passes[pass](&all, k) : QOG_OK;
    }
    for (size_t k = 0; k < places; k++)
        qog_names_free(&all.axes[k].labels);
    free(all.axes);
    return status;
}
