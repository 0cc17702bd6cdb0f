/* Writes a model to a file, and says what the file's format loses. */
#include "fail.h"
#include "labels.h"
#include "listener.h"
#include "matrix.h"
#include "sized.h"

#include <stdlib.h>

/* The type of a whole view that is already built in that layout, or else QOG_AUTO. */
static qog_dtype find_built(const qog_model_summary *summary, qog_layout layout) {
    for (size_t k = 0; k < summary->view_count; k++) {
        const qog_geometry *geometry = summary->views[k]->geometry;
        if (geometry->layout == layout && !geometry->is_shard)
            return geometry->dtype;
    }
    return QOG_AUTO;
}

/* With QOG_AUTO, an exact view that is already built saves building another. */
static qog_status acquire_layout(qog_model *model, const qog_model_summary *summary,
                                 qog_layout layout, const qog_export_options *options,
                                 qog_view **view) {
    qog_view_options request = {
        .size = sizeof request, .layout = layout, .dtype = find_built(summary, layout)};
    if (options->dtype == QOG_AUTO && request.dtype != QOG_AUTO &&
        qog_view_acquire(model, &request, view) == QOG_OK)
        return QOG_OK;
    request.dtype = options->dtype;
    request.round = options->round;
    return qog_view_acquire(model, &request, view);
}

/* Dense rows stand in for sparse ones if they are built already, or if only they fit. */
static qog_status acquire(qog_model *model, const qog_model_summary *summary, qog_layout layout,
                          const qog_export_options *options, qog_view **view) {
    if (layout != QOG_CSR)
        return acquire_layout(model, summary, layout, options, view);
    bool dense =
        find_built(summary, QOG_CSR) == QOG_AUTO && find_built(summary, QOG_SYMMETRIC) != QOG_AUTO;
    qog_status status =
        acquire_layout(model, summary, dense ? QOG_SYMMETRIC : QOG_CSR, options, view);
    char *refusal = status == QOG_LIMIT ? strdup(qog_error_message()) : NULL;
    if (refusal) {
        status = acquire_layout(model, summary, dense ? QOG_CSR : QOG_SYMMETRIC, options, view);
        if (status == QOG_LIMIT)
            qog_error_set("%s", refusal);
    }
    free(refusal);
    return status;
}

static void tell_losses(const qog_listener *listener, const qog_format *format,
                        const qog_model_info *info, const qog_number *offset) {
    const char *name = format->info.name;
    if (!format->keeps_offset && offset->value != 0)
        qog_listener_note(listener, QOG_WARNING,
                          "the %s format has no place for the offset; add %s to the matrix's "
                          "value to get the energy",
                          name, offset->text);
    if (!format->keeps_labels && qog_model_info_has_labels(info))
        qog_listener_note(listener, QOG_WARNING,
                          "the %s format has no place for labels; 'qogctl show --bits' lists "
                          "what each bit stands for",
                          name);
    if (info->sense == QOG_MAXIMIZE)
        qog_listener_note(listener, QOG_NOTICE,
                          "the matrix is to be minimised: the objective is negated in it");
}

static void doubt_extension(const qog_listener *listener, const char *path) {
    const char *slash = strrchr(path, '/');
    if (strchr(slash ? slash : path, '.') && !qog_path_has_extension(path, "csv tsv txt"))
        qog_listener_note(listener, QOG_WARNING,
                          "no format has the extension of %s, so it holds the whole matrix as CSV; "
                          "--to chooses another",
                          path);
}

qog_status qog_model_export(qog_model *model, const qog_export_options *given) {
    qog_export_options options = {0};
    QOG_TRY(qog_options_read(given, &options, sizeof options));
    const qog_format *format;
    QOG_TRY(options.format ? qog_format_find(options.format, true, &format)
                           : qog_format_for_output(options.path ? options.path : "", &format));
    qog_model_summary *summary = NULL;
    qog_view *view = NULL;
    qog_output output;
    qog_writing writing = {model, .output = &output, .listener = options.listener,
                           .dtype = options.dtype};
    qog_status status = qog_output_open(&output, options.path, options.listener);
    if (status == QOG_OK)
        status = qog_model_describe(model, false, &summary);
    writing.info = summary ? summary->info : NULL;
    if (status == QOG_OK && summary && !format->algebraic)
        status = acquire(model, summary, format->layout, &options, &view);
    if (status == QOG_OK && view)
        status = qog_matrix_create(view, &output, &writing.matrix);
    /* A file that fails loses nothing. But a stream's owner may have to send the notes first. */
    bool early = qog_listener_opens(options.listener);
    if (status == QOG_OK && view && writing.info && early)
        tell_losses(options.listener, format, writing.info, &qog_view_describe(view)->offset);
    bool guessed = format == &qog_format_whole && !options.format && options.path;
    if (status == QOG_OK && guessed && early)
        doubt_extension(options.listener, options.path);
    if (status == QOG_OK)
        status = format->write(&writing);
    status = qog_output_close(&output, status);
    if (status == QOG_OK && view && writing.info && !early)
        tell_losses(options.listener, format, writing.info, &qog_view_describe(view)->offset);
    if (status == QOG_OK && guessed && !early)
        doubt_extension(options.listener, options.path);
    free(writing.matrix);
    qog_view_release(view);
    qog_free(summary);
    return status;
}
