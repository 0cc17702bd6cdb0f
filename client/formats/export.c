/* Writes a model to a file, and says what the file's format loses. */
#include "fail.h"
#include "format.h"
#include "listener.h"
#include "sized.h"

/* With QOG_AUTO, an exact view that is already built saves building another. */
static qog_dtype choose_dtype(const qog_model_summary *summary, qog_layout layout) {
    for (size_t k = 0; k < summary->view_count; k++) {
        const qog_geometry *geometry = summary->views[k]->geometry;
        if (geometry->layout == layout)
            return geometry->dtype;
    }
    return QOG_AUTO;
}

static qog_status acquire(qog_model *model, const qog_model_summary *summary,
                          const qog_format *format, const qog_export_options *options,
                          qog_view **view) {
    qog_view_options request = {.size = sizeof request,
                                .layout = format->layout,
                                .dtype = choose_dtype(summary, format->layout)};
    if (options->dtype == QOG_AUTO && request.dtype != QOG_AUTO &&
        qog_view_acquire(model, &request, view) == QOG_OK)
        return QOG_OK;
    request.dtype = options->dtype;
    request.round = options->round;
    return qog_view_acquire(model, &request, view);
}

static bool has_labels(const qog_model_info *info) {
    for (size_t k = 0; k < info->variable_count; k++) {
        for (int axis = 0; axis < info->variables[k]->array->rank; axis++) {
            if (info->variables[k]->array->labels[axis])
                return true;
        }
    }
    return false;
}

static void tell_losses(const qog_listener *listener, const qog_format *format,
                        const qog_model_info *info, const qog_number *offset) {
    const char *name = format->info.name;
    if (!format->keeps_offset && offset->value != 0)
        qog_listener_note(listener, QOG_WARNING,
                          "the %s format has no place for the offset; add %s to the matrix's "
                          "value to get the energy",
                          name, offset->text);
    if (!format->keeps_labels && has_labels(info))
        qog_listener_note(listener, QOG_WARNING,
                          "the %s format has no place for labels; 'qogctl show --bits' lists "
                          "what each bit stands for",
                          name);
    if (info->sense == QOG_MAXIMIZE)
        qog_listener_note(listener, QOG_NOTICE,
                          "the matrix is to be minimised: the objective is negated in it");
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
    qog_status status = qog_output_open(&output, options.path, options.listener);
    if (status == QOG_OK)
        status = qog_model_describe(model, false, &summary);
    if (status == QOG_OK)
        status = acquire(model, summary, format, &options, &view);
    if (status == QOG_OK)
        status = format->write(&(qog_writing){model, view, &output});
    status = qog_output_close(&output, status);
    if (status == QOG_OK && summary)
        tell_losses(options.listener, format, summary->info, &qog_view_describe(view)->offset);
    qog_view_release(view);
    qog_free(summary);
    return status;
}
