/* One client as the gateway sees it: what it holds, and which handler each request goes to. */
#include "session.h"

#include "clock.h"
#include "log.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_HOLDS = 65536, BUSY_REQUESTS = 20 };
static const double BUSY_SECONDS = 0.1;

qog_status qog_session_hold(qog_session *session, qog_stored_model *model, qog_stored_view *view,
                            qog_hold **hold) {
    qog_store *store = &session->gateway->store;
    if (session->hold_count == MOST_HOLDS)
        return QOG_FAIL(
            QOG_LIMIT,
            "this connection has its limit of %d open models, views and drafts; close some",
            MOST_HOLDS);
    qog_hold *created = malloc(sizeof *created);
    if (!created)
        return QOG_NO_MEMORY();
    *created = (qog_hold){.id = ++session->last_hold, .pid = session->pid};
    qog_list_append(&session->holds, &created->in_session);
    session->hold_count++;
    if (view) {
        created->view = qog_store_hold_view(store, view);
        view->leases++;
        store->lease_count++;
        qog_list_append(&store->leases, &created->in_store);
    } else {
        created->model = qog_store_retain(model);
    }
    *hold = created;
    return QOG_OK;
}

void qog_session_let_go(qog_session *session, qog_hold *hold) {
    qog_store *store = &session->gateway->store;
    if (hold->view) {
        qog_link_remove(&hold->in_store);
        store->lease_count--;
        hold->view->leases--;
    }
    qog_store_release_view(store, hold->view);
    qog_store_release(store, hold->model);
    qog_link_remove(&hold->in_session);
    session->hold_count--;
    free(hold);
}

qog_status qog_session_find(qog_session *session, uint64_t id, qog_hold **hold) {
    for (qog_link *link = session->holds.before; link != &session->holds; link = link->before) {
        *hold = QOG_ITEM(link, qog_hold, in_session);
        if ((*hold)->id == id)
            return QOG_OK;
    }
    return QOG_FAIL(QOG_NOT_FOUND,
                    "this connection has no pin or lease %" PRIu64 "; open the model again", id);
}

qog_status qog_session_pinned(qog_session *session, uint64_t pin, qog_stored_model **model) {
    qog_hold *hold;
    QOG_TRY(qog_session_find(session, pin, &hold));
    *model = hold->model;
    return *model ? QOG_OK : QOG_MALFORMED("a lease in place of a pin");
}

static qog_status handle_release(qog_call *call) {
    qog_hold *hold;
    QOG_TRY(qog_session_find(call->session, call->request->release->id, &hold));
    qog_session_let_go(call->session, hold);
    qog_gateway_tidy(call->session->gateway, call->session);
    return QOG_OK;
}

static qog_status handle_stop(qog_call *call) {
    int64_t leases = call->store->lease_count;
    if (leases && !call->request->stop->force)
        return QOG_FAIL(QOG_FAILED,
                        "%" PRId64 " %s held, by %s; wait for %s to end, or stop with --force",
                        leases, leases == 1 ? "lease is" : "leases are",
                        qog_store_holders(call->store).text, leases == 1 ? "it" : "them");
    call->session->outlet->stop(call->session->context);
    return QOG_OK;
}

/* It did its work while it waited for its turn. */
static qog_status handle_cancel(qog_call *call) {
    (void)call;
    return QOG_OK;
}

static qog_status (*const handlers[])(qog_call *call) = {
    [QOG__REQUEST__KIND_STATUS] = qog_handle_status,
    [QOG__REQUEST__KIND_STOP] = handle_stop,
    [QOG__REQUEST__KIND_LOAD] = qog_handle_load,
    [QOG__REQUEST__KIND_OPEN] = qog_handle_open,
    [QOG__REQUEST__KIND_RELEASE] = handle_release,
    [QOG__REQUEST__KIND_DROP] = qog_handle_drop,
    [QOG__REQUEST__KIND_LIST] = qog_handle_list,
    [QOG__REQUEST__KIND_DESCRIBE] = qog_handle_describe,
    [QOG__REQUEST__KIND_STRUCTURE] = qog_handle_structure,
    [QOG__REQUEST__KIND_ALGEBRA] = qog_handle_algebra,
    [QOG__REQUEST__KIND_TERMS] = qog_handle_terms,
    [QOG__REQUEST__KIND_EVALUATE] = qog_handle_evaluate,
    [QOG__REQUEST__KIND_BEST] = qog_handle_best,
    [QOG__REQUEST__KIND_ACQUIRE] = qog_handle_acquire,
    [QOG__REQUEST__KIND_DRAFT] = qog_handle_draft,
    [QOG__REQUEST__KIND_SEAL] = qog_handle_seal,
    [QOG__REQUEST__KIND_WATCH] = qog_handle_watch,
    [QOG__REQUEST__KIND_DENSITY] = qog_handle_density,
    [QOG__REQUEST__KIND_OVERVIEW] = qog_handle_overview,
    [QOG__REQUEST__KIND_CANCEL] = handle_cancel,
};

void qog_session_reply(qog_session *session, qog_status status, qog_response *response) {
    qog_outgoing *frame = &response->frame;
    if (status != QOG_OK)
        qog_outgoing_refusal(frame, status, qog_error_message());
    else if (!frame->bytes && qog_outgoing_pack(frame, &response->body.base) != QOG_OK)
        qog_outgoing_free(frame); /* a refusal would say that nothing had changed, so hang up */
    session->outlet->reply(session->context, frame);
}

/* While a build has every core, the loop and its clients wait milliseconds for their turns. */
static void keep_up_with_requests(qog_gateway *gateway) {
    if (!qog_gateway_busy(gateway) || ++gateway->interruptions < BUSY_REQUESTS)
        return;
    double now = qog_clock_seconds();
    if (now - gateway->counting_since < BUSY_SECONDS)
        qog_backend_spare_core(gateway->options.backend, now + BUSY_SECONDS);
    gateway->interruptions = 0;
    gateway->counting_since = now;
}

void qog_session_handle(qog_session *session, qog_incoming *request) {
    qog_store *store = &session->gateway->store;
    qog_response response;
    qog_response_init(&response);
    qog_call call = {session, store, request, request->body, &response};
    size_t kind = call.request->kind_case;
    keep_up_with_requests(session->gateway);
    pthread_mutex_lock(&store->lock);
    qog_status status = kind < QOG_COUNT(handlers) && handlers[kind]
                            ? handlers[kind](&call)
                            : QOG_FAIL(QOG_LIMIT, "qogd " QOG_VERSION " does not know this "
                                                  "request; restart it from the client's release");
    if (!session->task)
        qog_session_reply(session, status, &response);
    qog_gateway_tidy(session->gateway, NULL);
    pthread_mutex_unlock(&store->lock);
    qog_incoming_free(request);
}

void qog_session_cancel(qog_session *session) {
    qog_store *store = &session->gateway->store;
    pthread_mutex_lock(&store->lock);
    if (session->task && !session->task->committed) {
        qog_response response;
        qog_response_init(&response);
        qog_task_leave(session);
        qog_session_reply(session, QOG_FAIL(QOG_FAILED, "the request was interrupted; ask again"),
                          &response);
    }
    pthread_mutex_unlock(&store->lock);
}

qog_status qog_session_open(qog_gateway *gateway, pid_t pid, const qog_outlet *outlet,
                            void *context, qog_session **session) {
    qog_session *created = malloc(sizeof *created);
    if (!created)
        return QOG_NO_MEMORY();
    *created = (qog_session){.gateway = gateway, .outlet = outlet, .context = context, .pid = pid};
    qog_link_init(&created->holds);
    qog_link_init(&created->in_watchers);
    *session = created;

    Qog__Greeting greeting = QOG__GREETING__INIT;
    greeting.pid = gateway->pid;
    greeting.instance = gateway->instance;
    greeting.gpu_uuid = qog_gateway_uuid(gateway);
    qog_response response;
    qog_response_init(&response);
    response.body.greeting = &greeting;
    qog_session_reply(created, QOG_OK, &response);
    return QOG_OK;
}

void qog_session_close(qog_session *session) {
    if (!session)
        return;
    qog_gateway *gateway = session->gateway;
    pthread_mutex_lock(&gateway->store.lock);
    qog_task_leave(session);
    qog_watch_end(session);
    int64_t leases = gateway->store.lease_count;
    QOG_EACH(link, &session->holds) {
        qog_hold *hold = QOG_ITEM(link, qog_hold, in_session);
        if (hold->view)
            hold->view->abandoned = true;
        qog_session_let_go(session, hold);
    }
    leases -= gateway->store.lease_count;
    if (leases)
        qog_log("process %d left while it held %" PRId64 " lease%s", (int)session->pid, leases,
                leases == 1 ? "" : "s");
    qog_gateway_tidy(gateway, NULL);
    pthread_mutex_unlock(&gateway->store.lock);
    free(session);
}
