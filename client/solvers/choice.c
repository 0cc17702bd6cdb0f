/* Choosing the view that a search works on. */
#include "choice.h"

#include "fail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLED_ROWS = 16,
    SMALL_BITS = 4096, /* up to here, a dense view that exists is worth using for any model */
};

/* From this share of couplings, dense rows are faster than sparse ones and hardly larger. */
static const double DENSE_SHARE = 0.25;

/* With no constraints to move within, long rows are better swept as dense ones from a lower one. */
static const double LONG_ROW = 200, LONG_ROW_SHARE = 1.0 / 16;

static qog_layout layout_for(const qog_model_info *info, double density) {
    bool long_rows = info->constraint_count == 0 && density * (double)info->bits >= LONG_ROW;
    return density >= (long_rows ? LONG_ROW_SHARE : DENSE_SHARE) ? QOG_SYMMETRIC : QOG_CSR;
}

/* The narrowest of the model's whole views in that layout, or NULL. */
static const qog_view_summary *find_view(const qog_model_summary *summary, qog_layout layout) {
    const qog_view_summary *found = NULL;
    int least = 0;
    for (size_t k = 0; k < summary->view_count; k++) {
        const qog_view_summary *view = summary->views[k];
        qog_dtype dtype = view->geometry->dtype;
        int rank = (int)qog_dtype_size(dtype) * 64 + (int)dtype * 4 + (int)view->sharing;
        if (view->geometry->layout == layout && !view->geometry->is_shard &&
            (!found || rank < least)) {
            found = view;
            least = rank;
        }
    }
    return found;
}

/* Sparse rows serve a dense model well enough to save building it a second time. Dense rows serve
 * a sparse model only while it is small. `estimated` tells that the server's estimate decided. */
static qog_status choose_layout(qog_model *model, const qog_model_summary *summary,
                                qog_layout *layout, bool *estimated) {
    const qog_view_summary *sparse = find_view(summary, QOG_CSR);
    const qog_view_summary *dense = find_view(summary, QOG_SYMMETRIC);
    double bits = (double)qog_model_bits(model), density = sparse ? 0 : 1;
    *estimated = !sparse && (!dense || bits > SMALL_BITS);
    if (*estimated)
        QOG_TRY(qog_model_estimate_density(model, &density));
    else if (sparse && dense)
        density = (double)sparse->geometry->shape[0] / (bits * bits);
    *layout = layout_for(summary->info, density);
    return QOG_OK;
}

/* The share of non-zeros in a few rows of a dense view, at offsets that follow no array's stride.
 */
static qog_status sample_density(qog_view *view, double *density) {
    const qog_geometry *geometry = qog_view_describe(view)->geometry;
    int64_t bits = geometry->bits, size = (int64_t)qog_dtype_size(geometry->dtype), count = 0;
    void *cells = malloc((size_t)(bits * size));
    qog_status status = cells ? QOG_OK : QOG_NO_MEMORY();
    for (int k = 1; k <= SAMPLED_ROWS && status == QOG_OK; k++) {
        int64_t row = (int64_t)(fmod(0.6180339887498949 * k, 1) * (double)bits);
        status =
            qog_view_read(view, row * geometry->strides[0] * size, (size_t)(bits * size), cells);
        for (int64_t bit = 0; bit < bits && status == QOG_OK; bit++)
            count += qog_dtype_read(geometry->dtype, cells, bit) != 0;
    }
    free(cells);
    *density = (double)count / (double)(SAMPLED_ROWS * bits);
    return status;
}

/* The estimate counts every cell that a formula might fill, so a dense view may prove far emptier.
 */
static qog_status reconsider(qog_model *model, const qog_model_info *info, qog_view **view) {
    double density;
    qog_view *sparse;
    QOG_TRY(sample_density(*view, &density));
    qog_view_options options = {.size = sizeof options, .layout = QOG_CSR, .dtype = QOG_AUTO};
    if (layout_for(info, 2 * density) == QOG_CSR &&
        qog_view_acquire(model, &options, &sparse) == QOG_OK) {
        qog_view_release(*view);
        *view = sparse;
    }
    return QOG_OK;
}

/* Tries each view in turn while the server refuses them as too large or too narrow. */
static qog_status acquire_any(qog_model *model, qog_layout layout, const qog_view_summary *existing,
                              qog_view **view, bool *rounded) {
    qog_layout other = layout == QOG_CSR ? QOG_SYMMETRIC : layout == QOG_PACKED ? layout : QOG_CSR;
    const qog_view_options tries[] = {
        {.layout = layout,
         .dtype = existing ? existing->geometry->dtype : QOG_AUTO,
         .protect = existing && existing->sharing == QOG_SHARE_CUDA_FD},
        {.layout = layout, .dtype = QOG_AUTO},
        {.layout = layout, .dtype = QOG_F64, .round = true},
        {.layout = other, .dtype = QOG_AUTO},
        {.layout = layout, .dtype = QOG_F32, .round = true},
        {.layout = other, .dtype = QOG_F32, .round = true},
    };
    char first_refusal[1024] = "";
    for (size_t k = existing ? 0 : 1; k < QOG_COUNT(tries); k++) {
        qog_view_options options = tries[k];
        options.size = sizeof options;
        qog_status status = qog_view_acquire(model, &options, view);
        *rounded = options.round;
        if (status != QOG_LIMIT)
            return status;
        if (k == 1)
            snprintf(first_refusal, sizeof first_refusal, "%s", qog_error_message());
    }
    return QOG_FAIL(QOG_LIMIT, "%s", first_refusal);
}

qog_status qog_view_choose(qog_model *model, qog_view_need need, qog_view **view, bool *rounded) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_layout layout = QOG_PACKED;
    bool estimated = false;
    qog_status status =
        need == QOG_NEED_ROWS ? choose_layout(model, summary, &layout, &estimated) : QOG_OK;
    if (status == QOG_OK)
        status = acquire_any(model, layout, find_view(summary, layout), view, rounded);
    if (status == QOG_OK && estimated && !*rounded &&
        qog_view_describe(*view)->geometry->layout != QOG_CSR)
        status = reconsider(model, summary->info, view);
    qog_free(summary);
    return status;
}
