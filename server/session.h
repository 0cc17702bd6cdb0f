/* What the files that answer requests share: the gateway, sessions, and tasks for workers.
 *
 * Everything here runs on the loop with the store's lock held, unless its comment says otherwise.
 */
#ifndef QOG_SERVER_SESSION_H
#define QOG_SERVER_SESSION_H

#include "convert.h"
#include "gateway.h"
#include "store.h"
#include "workers.h"

typedef struct qog_task qog_task;

struct qog_gateway {
    qog_gateway_options options;
    const qog_backend_info *device;
    bool has_gpu;
    pid_t pid;
    uint64_t instance;
    qog_store store;
    qog_workers *builders;
    qog_workers *sweeper; /* apart, so that a release never queues behind builds */
    qog_link tasks, watchers;
    int interruptions; /* requests that have come in during work, since `counting_since` */
    double counting_since;
    int sweeps; /* tasks given to the sweeper */
};

/* Empty on the CPU. */
static inline ProtobufCBinaryData qog_gateway_uuid(const qog_gateway *gateway) {
    return (ProtobufCBinaryData){gateway->has_gpu ? sizeof gateway->device->uuid : 0,
                                 (uint8_t *)gateway->device->uuid};
}

struct qog_session {
    qog_gateway *gateway;
    const qog_outlet *outlet;
    void *context;
    pid_t pid;
    qog_link holds;
    int hold_count, interest_count;
    uint64_t last_hold;
    qog_task *task; /* that it waits for */
    qog_link in_task, in_watchers;
    struct qog_interest *interests;
};

/* A request in hand. Its handler writes the response, or leaves the session waiting for a task. */
typedef struct qog_call {
    qog_session *session;
    qog_store *store;
    qog_incoming *frame;
    const Qog__Request *request;
    qog_response *response;
} qog_call;

typedef struct qog_task_kind {
    /* On a worker, without the lock. If it packs task->response, that is the reply. */
    qog_status (*run)(qog_task *task);
    /* Otherwise this, if there is one, writes the reply for each session that still waits. */
    qog_status (*answer)(qog_task *task, qog_session *session, qog_response *response);
} qog_task_kind;

struct qog_task {
    qog_work work;
    qog_link in_gateway, waiters;
    const qog_task_kind *kind;
    qog_gateway *gateway;
    qog_store *store;
    atomic_bool cancelled;
    qog_job job;
    qog_incoming frame; /* the request, until `run` returns */
    qog_response response;
    qog_status status;
    char *error;

    /* The task holds these until it ends. */
    qog_stored_model *model;
    qog_stored_view *view;
    qog_stored_model *parent; /* if set, `model` takes its name only while this one has it */

    qog_view_request choice; /* its table's name is the task's own */
    bool built;              /* the view is new, and no waiter has been told so yet */
    int64_t record;          /* if not 0, `event` tells of this record of the model's pool */
    qog_event event;

    bool committed;                   /* it is changing the state folder: too late to cancel */
    void (*conclude)(qog_task *task); /* if `run` sets it: called before any answer */
};

/* Takes over the call's request, makes its session wait, and retains `model`, which may be NULL.
 * Fill in the rest, then start it. */
qog_status qog_task_create(qog_call *call, const qog_task_kind *kind, qog_stored_model *model,
                           const qog_view_request *choice, qog_task **task);
void qog_task_start(qog_task *task);

/* Both of those. */
qog_status qog_task_run(qog_call *call, const qog_task_kind *kind, qog_stored_model *model,
                        const qog_view_request *choice);

/* The same, for the version that `pin` holds. */
qog_status qog_task_run_pinned(qog_call *call, const qog_task_kind *kind, uint64_t pin);

void qog_task_join(qog_task *task, qog_session *session);

/* The last to leave cancels the task. */
void qog_task_leave(qog_session *session);

/* On the worker. */
const Qog__Request *qog_task_request(const qog_task *task);
qog_status qog_task_pack(qog_task *task);
qog_status qog_task_check(const qog_task *task); /* fails once it has been cancelled */

/* Has the sweeper free what has been set aside. If there is any, `waiter`, which may be NULL, gets
 * its reply afterwards. */
void qog_gateway_tidy(qog_gateway *gateway, qog_session *waiter);

/* Sends the response, or else the refusal, and frees the response. */
void qog_session_reply(qog_session *session, qog_status status, qog_response *response);

/* Gives the session a pin on `model`, or a lease on `view`. The other is NULL. */
qog_status qog_session_hold(qog_session *session, qog_stored_model *model, qog_stored_view *view,
                            qog_hold **hold);
void qog_session_let_go(qog_session *session, qog_hold *hold);
qog_status qog_session_find(qog_session *session, uint64_t id, qog_hold **hold);
qog_status qog_session_pinned(qog_session *session, uint64_t pin, qog_stored_model **model);

/* request_model.c */
qog_status qog_handle_load(qog_call *call);
qog_status qog_handle_open(qog_call *call);
qog_status qog_handle_drop(qog_call *call);

/* On the worker: makes task->model a new version, not yet published, from the source. */
qog_status qog_task_create_model(qog_task *task, const qog_source *source, const char *name);

/* Fails if task->parent has been replaced or dropped. */
qog_status qog_task_check_parent(const qog_task *task);

/* These change a name in memory, and tell the log and the watchers. */
void qog_task_publish(qog_task *task);
void qog_gateway_drop(qog_gateway *gateway, qog_stored_model *model, int pid);

/* Publishes and pins task->model, and leases task->view unless that is a draft. */
qog_status qog_answer_model(qog_task *task, qog_session *session, qog_response *response);

/* source.c, on the worker: the recipe laid over `parent`, which may be NULL. The source lasts as
 * long as the frame and the parent. Release it even after a failure. */
qog_status qog_source_read(const qog_job *job, qog_incoming *frame, const Qog__Recipe *recipe,
                           const qog_stored_model *parent, qog_source *source);
void qog_source_release(qog_source *source);

/* source_order.c: replaces those of `tables`, which are the source's, that now need labels. */
qog_status qog_source_keep_order(const qog_stored_model *parent, const qog_source *source,
                                 qog_named_table *tables);

/* request_view.c */
qog_status qog_handle_acquire(qog_call *call);
qog_status qog_choice_read(const qog_call *call, const Qog__ViewChoice *wire,
                           qog_view_request *choice);

/* On the worker: these make task->view, for task->choice. The second takes over the memory. */
qog_status qog_task_build(qog_task *task);
qog_status qog_task_keep_view(qog_task *task, qog_built *built);

qog_status qog_answer_view(qog_task *task, qog_session *session, qog_response *response);

/* request_draft.c */
qog_status qog_handle_draft(qog_call *call);
qog_status qog_handle_seal(qog_call *call);

/* request_report.c */
qog_status qog_handle_status(qog_call *call);
qog_status qog_handle_list(qog_call *call);
qog_status qog_handle_describe(qog_call *call);
qog_status qog_handle_structure(qog_call *call);
qog_status qog_handle_density(qog_call *call);
qog_status qog_handle_algebra(qog_call *call);
qog_status qog_handle_terms(qog_call *call);

/* request_overview.c */
qog_status qog_handle_overview(qog_call *call);

/* request_solution.c */
qog_status qog_handle_evaluate(qog_call *call);
qog_status qog_handle_best(qog_call *call);

/* watch.c */
qog_status qog_handle_watch(qog_call *call);
void qog_watch_end(qog_session *session);

/* Tells the watchers of the model, if it has a name. `event` needs no name or version. */
void qog_watch_announce(qog_gateway *gateway, const qog_stored_model *model, qog_event event);

#endif
