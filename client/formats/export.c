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

typedef struct exporting {
    qog_export_options options;
    const qog_format *format;
    qog_model_summary *summary;
    qog_view *view; /* NULL for an algebraic format */
} exporting;

static void tell(const exporting *job) {
    const qog_export_options *options = &job->options;
    if (job->view)
        tell_losses(options->listener, job->format, job->summary->info,
                    &qog_view_describe(job->view)->offset);
    if (job->format == &qog_format_whole && !options->format && options->path)
        doubt_extension(options->listener, options->path);
}

static qog_status write_model(qog_model *model, exporting *job, qog_output *output) {
    QOG_TRY(qog_model_describe(model, false, &job->summary));
    qog_writing writing = {model, job->summary->info, .output = output,
                           .listener = job->options.listener, .dtype = job->options.dtype};
    if (!job->format->algebraic) {
        QOG_TRY(acquire(model, job->summary, job->format->layout, &job->options, &job->view));
        QOG_TRY(qog_matrix_create(job->view, output, &writing.matrix));
    }
    /* A file that fails loses nothing, so its notes wait. A stream's owner may need them first. */
    if (qog_listener_opens(job->options.listener))
        tell(job);
    qog_status status = job->format->write(&writing);
    free(writing.matrix);
    return status;
}

qog_status qog_model_export(qog_model *model, const qog_export_options *given) {
    exporting job = {0};
    const qog_export_options *options = &job.options;
    QOG_TRY(qog_options_read(given, &job.options, sizeof job.options));
    QOG_TRY(options->format
                ? qog_format_find(options->format, true, &job.format)
                : qog_format_for_output(options->path ? options->path : "", &job.format));
    qog_output output;
    qog_status status = qog_output_open(&output, options->path, options->listener);
    if (status == QOG_OK)
        status = write_model(model, &job, &output);
    status = qog_output_close(&output, status);
    if (status == QOG_OK && !qog_listener_opens(options->listener))
        tell(&job);
    qog_view_release(job.view);
    qog_free(job.summary);
    return status;
}
