/* Choosing the view that a search works on. */
#include "choice.h"

#include "fail.h"
#include "number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROBED_BITS = 12,
    TELLING_BITS = 7,  /* with no coupling among this many, a model is sparse */
    SMALL_BITS = 4096, /* up to here, a dense view that exists is worth using for any model */
};

/* From this share of couplings, dense rows are faster than sparse ones and hardly larger. */
static const double DENSE_SHARE = 0.25;

/* Spread over the model, at offsets that follow no stride which an array might have. */
static int64_t probed_bit(int64_t bits, int count, int k) {
    int part = count == PROBED_BITS ? k * 5 % count : k; /* the first few are spread out too */
    int64_t first = bits * part / count, width = bits * (part + 1) / count - first;
    double offset = fmod(0.6180339887498949 * (k + 1) * (k + 1), 1);
    return first + (int64_t)(offset * (double)width);
}

/* Whether both - first - second + none is a coupling, rather than 0 or rounding. */
static bool are_coupled(const qog_number *both, const qog_number *first, const qog_number *second,
                        const qog_number *none) {
    if (both->whole && first->whole && second->whole && none->whole)
        return qog_number_whole(both) - qog_number_whole(first) !=
               qog_number_whole(second) - qog_number_whole(none);
    double size = fabs(both->value) + fabs(first->value) + fabs(second->value) + fabs(none->value);
    return fabs((both->value - first->value) - (second->value - none->value)) > size * 0x1p-48;
}

static qog_status read_energy(qog_model *model, const uint8_t *state, qog_number *energy) {
    qog_result_list *answer;
    QOG_TRY(qog_model_evaluate(model, state, 1, &answer));
    *energy = answer->results[0]->energy;
    qog_free(answer);
    return QOG_OK;
}

/* Samples the couplings among a few bits from the energies of states with one or two of them set,
 * which needs no matrix. `state` is all zeros. */
static qog_status probe(qog_model *model, uint8_t *state, bool *dense) {
    int64_t bits = qog_model_bits(model);
    int count = bits < PROBED_BITS ? (int)bits : PROBED_BITS;
    int pairs = count * (count - 1) / 2, coupled = 0, left = pairs;
    double enough = DENSE_SHARE * pairs;
    qog_number none, alone[PROBED_BITS], both;
    QOG_TRY(read_energy(model, state, &none));
    for (int a = 0; a < count && coupled < enough && coupled + left >= enough; a++) {
        if (a == TELLING_BITS && coupled == 0)
            break;
        state[probed_bit(bits, count, a)] = 1;
        QOG_TRY(read_energy(model, state, &alone[a]));
        for (int b = 0; b < a; b++, left--) {
            state[probed_bit(bits, count, b)] = 1;
            QOG_TRY(read_energy(model, state, &both));
            state[probed_bit(bits, count, b)] = 0;
            coupled += are_coupled(&both, &alone[a], &alone[b], &none);
        }
        state[probed_bit(bits, count, a)] = 0;
    }
    *dense = coupled >= enough;
    return QOG_OK;
}

static qog_status judge_layout(qog_model *model, qog_layout *layout) {
    qog_server_info *server;
    QOG_TRY(qog_server_status(qog_model_server(model), &server));
    double bits = (double)qog_model_bits(model);
    bool dense = false, might_fit = bits * bits <= (double)server->bytes_limit;
    qog_free(server);
    if (might_fit) {
        uint8_t *state = calloc((size_t)qog_model_bits(model), 1);
        qog_status status = state ? probe(model, state, &dense) : QOG_NO_MEMORY();
        free(state);
        QOG_TRY(status);
    }
    *layout = dense ? QOG_SYMMETRIC : QOG_CSR;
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
