/* Who wants to hear of which model, and telling them. */
#include "session.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_INTERESTS = 4096 };

typedef struct qog_interest {
    struct qog_interest *next;
    char name[QOG_NAME_BYTES]; /* "" for all */
    int64_t version;           /* 0 for all */
} interest;

static bool wants(const qog_session *session, const char *name, int64_t version, bool any_version) {
    for (const interest *wish = session->interests; wish; wish = wish->next)
        if ((!*wish->name || strcmp(wish->name, name) == 0) &&
            (!wish->version || wish->version == version || any_version))
            return true;
    return false;
}

static qog_status open_events(qog_call *call) {
    qog_session *session = call->session;
    int descriptor;
    QOG_TRY(session->outlet->open_events(session->context, &descriptor));
    call->response->body.event_file = qog_outgoing_file(&call->response->frame, descriptor, true);
    qog_list_append(&session->gateway->watchers, &session->in_watchers);
    return QOG_OK;
}

qog_status qog_handle_watch(qog_call *call) {
    qog_session *session = call->session;
    interest wish = {.next = session->interests};
    if (!call->request->watch->all)
        QOG_TRY(qog_name_split(call->request->watch->name, wish.name, &wish.version));
    if (wants(session, wish.name, wish.version, false))
        return QOG_OK;
    if (*wish.name && session->interest_count >= MOST_INTERESTS)
        return QOG_FAIL(QOG_LIMIT,
                        "this connection watches its limit of %d names; watch all models instead",
                        MOST_INTERESTS);
    interest *kept = malloc(sizeof *kept);
    if (!kept)
        return QOG_NO_MEMORY();
    qog_status status = session->interests ? QOG_OK : open_events(call);
    if (status != QOG_OK) {
        free(kept);
        return status;
    }
    *kept = wish;
    session->interests = kept;
    session->interest_count++;
    return QOG_OK;
}

void qog_watch_end(qog_session *session) {
    qog_link_remove(&session->in_watchers);
    while (session->interests) {
        interest *wish = session->interests;
        session->interests = wish->next;
        free(wish);
    }
}

void qog_watch_announce(qog_gateway *gateway, const qog_stored_model *model, qog_event event) {
    if (!model->listed || qog_list_empty(&gateway->watchers))
        return;
    event.name = model->name;
    event.version = model->version;
    qog_outgoing frame = {0};
    Qog__Reply reply = QOG__REPLY__INIT;
    reply.event = qog_write_event(&frame.heap, &event);
    bool packed = qog_outgoing_pack(&frame, &reply.base) == QOG_OK;
    QOG_EACH(link, &gateway->watchers) {
        qog_session *session = QOG_ITEM(link, qog_session, in_watchers);
        if (packed && wants(session, model->name, model->version, event.kind == QOG_EVENT_DROP))
            session->outlet->event(session->context, &frame);
    }
    qog_outgoing_free(&frame);
}
