/* Choosing the view that a search works on. */
#include "choice.h"

#include "fail.h"

#include <stdio.h>

enum { SMALL_BITS = 4096 }; /* up to here, a dense view that exists is worth using for any model */

/* From this share of couplings, dense rows are faster than sparse ones and hardly larger. */
static const double DENSE_SHARE = 0.25;

static qog_status judge_layout(qog_model *model, qog_layout *layout) {
    double density;
    QOG_TRY(qog_model_estimate_density(model, &density));
    *layout = density >= DENSE_SHARE ? QOG_SYMMETRIC : QOG_CSR;
    return QOG_OK;
}

/* The narrowest of the model's views in that layout, or NULL. */
static const qog_view_summary *find_view(const qog_model_summary *summary, qog_layout layout) {
    const qog_view_summary *found = NULL;
    int least = 0;
    for (size_t k = 0; k < summary->view_count; k++) {
        const qog_view_summary *view = summary->views[k];
        qog_dtype dtype = view->geometry->dtype;
        int rank = (int)qog_dtype_size(dtype) * 64 + (int)dtype * 4 + (int)view->sharing;
        if (view->geometry->layout == layout && (!found || rank < least)) {
            found = view;
            least = rank;
        }
    }
    return found;
}

/* Sparse rows serve a dense model well enough to save building it a second time. Dense rows serve
 * a sparse model only while it is small. */
static qog_status choose_layout(qog_model *model, const qog_model_summary *summary,
                                qog_layout *layout) {
    bool has_sparse = find_view(summary, QOG_CSR), has_dense = find_view(summary, QOG_SYMMETRIC);
    if (has_sparse == has_dense || (has_dense && qog_model_bits(model) > SMALL_BITS))
        return judge_layout(model, layout);
    *layout = has_sparse ? QOG_CSR : QOG_SYMMETRIC;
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
    qog_status status = need == QOG_NEED_ROWS ? choose_layout(model, summary, &layout) : QOG_OK;
    if (status == QOG_OK)
        status = acquire_any(model, layout, find_view(summary, layout), view, rounded);
    qog_free(summary);
    return status;
}
