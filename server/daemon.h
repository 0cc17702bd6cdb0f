/* The side of the server that moves bytes: the libuv loop, its listener and its connections. */
#ifndef QOG_SERVER_DAEMON_H
#define QOG_SERVER_DAEMON_H

#include "endpoint.h"
#include "gateway.h"
#include "list.h"
#include "options.h"

#include <uv.h>

typedef struct qog_daemon {
    uv_loop_t loop;
    qog_backend *backend;
    qog_gateway *gateway;
    qog_endpoint endpoint;
    bool is_private;
    qog_link connections;
    int64_t connection_count, connection_limit;

    uv_poll_t listener;
    int spare;        /* a descriptor to close when there is no other to refuse a caller with */
    uv_timer_t pause; /* of the listener, while there are no descriptors */
    uv_signal_t signals[2];
    uv_async_t wake;
    uv_idle_t spinner;
    double spin, spin_until;

    const char *stop_reason; /* once asked to stop */
    bool stopping;
    uv_timer_t grace;
    uv_timer_t reminder; /* for the gateway */
} qog_daemon;

/* Serves until it is told to stop. On failure nothing has been said to the starter. */
qog_status qog_daemon_run(const qog_daemon_options *options, bool *contended);

/* Stops soon, from the top of the loop. */
void qog_daemon_stop(qog_daemon *daemon, const char *reason);

/* Something has happened, so more is likely to. */
void qog_daemon_stay_awake(qog_daemon *daemon);

/* Takes over the socket, and greets the client or turns it away. */
void qog_connection_open(qog_daemon *daemon, int socket);
void qog_connections_close(qog_daemon *daemon);

/* Says this thread's error message on a socket that has had no greeting, if it can at once. */
bool qog_socket_refuse(int socket, qog_status status, bool contended);

/* A client's stream of events, with a bounded queue. */
typedef struct qog_event_stream qog_event_stream;
qog_status qog_event_stream_open(uv_loop_t *loop, qog_event_stream **stream, int *other_end);
void qog_event_stream_send(qog_event_stream *stream, const qog_outgoing *frame);
void qog_event_stream_close(qog_event_stream *stream); /* NULL is allowed */

#endif
