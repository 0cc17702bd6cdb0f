/* The side of the server that answers requests, as the side that moves bytes sees it.
 *
 * Call all of this from the loop's thread. No call here blocks, or touches the device. */
#ifndef QOG_SERVER_GATEWAY_H
#define QOG_SERVER_GATEWAY_H

#include "backend.h"
#include "frame.h"

typedef struct qog_gateway qog_gateway;
typedef struct qog_session qog_session;

typedef struct qog_gateway_options {
    qog_backend *backend;
    const char *socket; /* for reports */
    int64_t memory_limit, view_limit;
    double work_limit, spin;
    void (*wake)(void *context); /* from any thread: qog_gateway_collect has something to do */
    void (*remind)(void *context, double seconds); /* it will have by then */
    void *context;
} qog_gateway_options;

/* Takes over the back end, even if it fails. */
qog_status qog_gateway_create(const qog_gateway_options *options, qog_gateway **gateway);

/* Before the first session: opens the state folder, which is a path, "auto", or NULL for none, and
 * takes up the models in it. It waits for the disk. */
qog_status qog_gateway_restore(qog_gateway *gateway, const char *choice);

/* Answers the requests whose work has ended. */
void qog_gateway_collect(qog_gateway *gateway);

/* Fails every request that is waiting, with this thread's error message. */
void qog_gateway_abandon(qog_gateway *gateway, qog_status status);

bool qog_gateway_busy(const qog_gateway *gateway);

/* It must have no session, and not be busy. This alone waits for the device. NULL is allowed. */
void qog_gateway_free(qog_gateway *gateway);

/* How a session reaches its client. None of these may call back into the gateway. */
typedef struct qog_outlet {
    /* Takes over the frame. One with no bytes means that no reply could be made: hang up. */
    void (*reply)(void *context, qog_outgoing *frame);

    /* Opens the stream of events, and gives the client's end of it. */
    qog_status (*open_events)(void *context, int *descriptor);
    void (*event)(void *context, const qog_outgoing *frame);

    /* Stop the server, after the reply. */
    void (*stop)(void *context);
} qog_outlet;

/* Its first reply, given at once, is the greeting. */
qog_status qog_session_open(qog_gateway *gateway, pid_t pid, const qog_outlet *outlet,
                            void *context, qog_session **session);

/* Takes over the request. One reply follows, now or later. Give no other request until that has
 * been sent, since it may borrow a descriptor from a lease. */
void qog_session_handle(qog_session *session, qog_incoming *request);

/* Fails the request that it waits for, if any, and ends work that no other session waits for. */
void qog_session_cancel(qog_session *session);

/* Ends its pins and leases, and any work that only it waits for. NULL is allowed. */
void qog_session_close(qog_session *session);

#endif
