/* Requests for drafts, and for sealing one as a model. */
#include "state.h"

#include "number.h"

#include <inttypes.h>
#include <math.h>

/* Keeps the bytes of n by n doubles below 2^63. */
#define MOST_BITS INT64_C(1000000000)

static const char packed_source[] =
    "param n\nparam offset\nparam constant\n"
    "data q[cells]\n"
    "binary x[n]\n"
    "minimize offset + constant + sum(i in 0..n-1, j in 0..n-1 where i <= j)\n"
    "    q[j + n*i - i*(i+1)//2] * x[i] * x[j]\n";

static const char upper_source[] = "param n\nparam offset\nparam constant\n"
                                   "data q[n, n]\n"
                                   "binary x[n]\n"
                                   "minimize offset + constant + sum(i, j) q[i, j] * x[i] * x[j]\n";

static qog_geometry blank_geometry(const qog_view_request *choice, int64_t n) {
    bool packed = choice->layout == QOG_PACKED;
    int64_t cells = packed ? n * (n + 1) / 2 : n * n;
    return (qog_geometry){.layout = choice->layout,
                          .dtype = choice->dtype,
                          .bits = n,
                          .bytes = cells * (int64_t)qog_dtype_size(choice->dtype),
                          .rank = packed ? 1 : 2,
                          .shape = {packed ? cells : n, packed ? 0 : n},
                          .strides = {packed ? 1 : n, packed ? 0 : 1},
                          .h_at = -1,
                          .row_start_at = -1,
                          .column_at = -1,
                          .rows = {0, n}};
}

static qog_status run_draft(qog_task *task) {
    if (task->model)
        return qog_task_build(task);
    qog_built built = {.geometry =
                           blank_geometry(&task->choice, qog_task_request(task)->draft->bits)};
    QOG_TRY(qog_memory_create_draft(task->job.backend, built.geometry.bytes, &built.memory));
    return qog_task_keep_view(task, &built);
}

static qog_status check_draft(const qog_view_request *choice, const qog_stored_model *model,
                              int64_t bits) {
    if (choice->layout != QOG_PACKED && choice->layout != QOG_UPPER)
        return QOG_FAIL(QOG_INVALID, "a draft cannot have the %s layout; use packed or upper",
                        qog_layout_name(choice->layout));
    if (choice->has_rows || choice->shard || choice->shards)
        return QOG_FAIL(QOG_INVALID, "a draft cannot be a shard; leave its rows out");
    if (choice->dtype == QOG_AUTO && !model)
        return QOG_FAIL(QOG_INVALID, "a draft of zeros has nothing to choose its element type by; "
                                     "name one");
    int64_t n = model ? qog_checked_describe(model->checked)->bits : bits;
    if (bits && bits != n)
        return QOG_FAIL(QOG_INVALID,
                        "the draft asks for %" PRId64 " bits, but its model has %" PRId64
                        "; leave `bits` zero",
                        bits, n);
    if (n < 1 || n > MOST_BITS)
        return QOG_FAIL(n < 1 ? QOG_INVALID : QOG_LIMIT,
                        "a draft cannot have %" PRId64 " bits; give from 1 to %" PRId64, n,
                        MOST_BITS);
    return QOG_OK;
}

qog_status qog_handle_draft(qog_call *call) {
    static const qog_task_kind drafting = {run_draft, qog_answer_view};
    const Qog__Draft *draft = call->request->draft;
    qog_stored_model *model = NULL;
    qog_view_request choice;
    if (draft->pin)
        QOG_TRY(qog_session_pinned(call->session, draft->pin, &model));
    QOG_TRY(qog_choice_read(call, draft->view, &choice));
    QOG_TRY(check_draft(&choice, model, draft->bits));
    choice.draft = true;
    choice.protect = false;
    return qog_task_run(call, &drafting, model, &choice);
}

static qog_status run_seal(qog_task *task) {
    const Qog__Seal *seal = qog_task_request(task)->seal;
    const qog_built *draft = &task->view->built;
    const qog_geometry *geometry = &draft->geometry;
    qog_named_table table = {.name = "q"};
    QOG_TRY(qog_table_snapshot(&task->job, &draft->memory, geometry->dtype, geometry->rank,
                               geometry->shape, &table.table));
    qog_number n = qog_number_from_whole(geometry->bits);
    qog_number constant = qog_number_from_double(seal->constant);
    qog_named_param params[] = {
        {"n", n.text}, {"offset", task->view->offset.text}, {"constant", constant.text}};
    qog_source source = {.text = geometry->layout == QOG_PACKED ? packed_source : upper_source,
                         .origin = "draft",
                         .param_count = QOG_COUNT(params),
                         .params = params,
                         .table_count = 1,
                         .tables = &table};
    qog_status status = qog_task_create_model(task, &source, seal->shared ? seal->name : "");
    qog_table_release(table.table);
    return status == QOG_OK ? qog_state_save(task) : status;
}

qog_status qog_handle_seal(qog_call *call) {
    static const qog_task_kind sealing = {run_seal, qog_answer_model};
    const Qog__Seal *seal = call->request->seal;
    qog_hold *hold;
    qog_task *task;
    QOG_TRY(qog_session_find(call->session, seal->lease, &hold));
    if (!hold->view || hold->view->model)
        return QOG_MALFORMED("something other than a draft to seal");
    if (seal->shared)
        QOG_TRY(qog_name_check(seal->name));
    if (!isfinite(seal->constant))
        return QOG_FAIL(QOG_INVALID, "the draft's constant is not finite; give a number");
    QOG_TRY(qog_task_create(call, &sealing, NULL, NULL, &task));
    task->view = qog_store_hold_view(call->store, hold->view);
    qog_task_start(task);
    return QOG_OK;
}
