/* Drafts: writable matrices, and sealing them as models. */
#include <qog/draft.h>

#include "lease.h"

#include <stdlib.h>

struct qog_draft {
    qog_lease lease;
    qog_draft_info info;
};

static qog_status request_draft(qog_server *server, const qog_draft_options *options,
                                qog_lease *lease) {
    if (options->model && options->model->server != server)
        return QOG_FAIL(QOG_INVALID, "the draft's model came from another connection; pass "
                                     "qog_model_server(model) as the server");
    Qog__ViewChoice choice = QOG__VIEW_CHOICE__INIT;
    choice.layout = options->layout;
    choice.dtype = options->dtype;
    choice.round = options->round;
    Qog__Draft draft = QOG__DRAFT__INIT;
    draft.pin = options->model ? options->model->pin : 0;
    draft.bits = options->bits;
    draft.view = &choice;
    qog_incoming reply;
    QOG_TRY(qog_lease_prepare(lease, server, QOG_WRITABLE));
    QOG_TRY(qog_server_call(server, &QOG_REQUEST(DRAFT, draft, &draft), NULL, &reply));
    qog_status status = qog_lease_begin(lease, &reply, QOG_WRITABLE);
    qog_incoming_free(&reply);
    return status;
}

qog_status qog_draft_create(qog_server *server, const qog_draft_options *options,
                            qog_draft **draft) {
    qog_draft_options chosen = {0};
    *draft = NULL;
    QOG_TRY(qog_options_read(options, &chosen, sizeof chosen));
    qog_draft *created = malloc(sizeof *created);
    if (!created)
        return QOG_NO_MEMORY();
    qog_lease *lease = &created->lease;
    qog_status status = request_draft(server, &chosen, lease);
    if (status != QOG_OK) {
        free(created);
        return status;
    }
    created->info =
        (qog_draft_info){&lease->geometry, lease->info.offset, lease->info.device, lease->address};
    *draft = created;
    return QOG_OK;
}

const qog_draft_info *qog_draft_describe(const qog_draft *draft) {
    return &draft->info;
}

qog_status qog_draft_seal(qog_draft *draft, const char *name, double constant, qog_model **model) {
    const qog_lease *lease = &draft->lease;
    Qog__Seal seal = QOG__SEAL__INIT;
    seal.lease = lease->id;
    seal.shared = name != NULL;
    if (name)
        seal.name = (char *)name;
    seal.constant = constant;
    qog_incoming reply = {0};
    qog_status status = qog_server_usable(lease->server);
    if (status == QOG_OK && lease->gpu)
        status = qog_gpu_wait(lease->gpu);
    if (status == QOG_OK)
        status = qog_server_call(lease->server, &QOG_REQUEST(SEAL, seal, &seal), NULL, &reply);
    return qog_model_finish(lease->server, status, &reply, model);
}

void qog_draft_release(qog_draft *draft) {
    if (draft)
        qog_lease_end(&draft->lease);
    free(draft);
}
