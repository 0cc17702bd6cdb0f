/* A connection's life, and waiting for its frames. */
#include "connection.h"

#include "clock.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t connections_lock = PTHREAD_MUTEX_INITIALIZER;
static qog_server *connections;

void qog_forks_hold(void) {
    pthread_mutex_lock(&connections_lock);
}

void qog_forks_resume(void) {
    pthread_mutex_unlock(&connections_lock);
}

static void close_socket(qog_stream *stream) {
    int socket = atomic_exchange(&stream->socket, -1);
    if (socket >= 0)
        close(socket);
}

/* A child that kept the socket would keep its parent's leases, and its private server, alive. */
static void disown_connections(void) {
    for (qog_server *server = connections; server; server = server->next) {
        close_socket(&server->requests);
        close_socket(&server->events);
        server->forked = true;
    }
    qog_forks_resume();
}

static void watch_forks(void) {
    pthread_atfork(qog_forks_hold, qog_forks_resume, disown_connections);
}

qog_server *qog_server_create(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    qog_server *server = malloc(sizeof *server);
    if (!server)
        return NULL;
    *server = (qog_server){.references = 1,
                           .requests = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, -1, {0}},
                           .events = {PTHREAD_MUTEX_INITIALIZER, -1, {0}}};
    qog_forks_hold();
    server->next = connections;
    connections = server;
    qog_forks_resume();
    return server;
}

qog_server *qog_server_retain(qog_server *server) {
    atomic_fetch_add(&server->references, 1);
    return server;
}

void qog_stream_reset(qog_stream *stream) {
    qog_forks_hold();
    if (stream->socket >= 0)
        shutdown(stream->socket, SHUT_RDWR); /* a child made by a raw clone has a copy */
    close_socket(stream);
    qog_forks_resume();
    qog_reader_free(&stream->reader);
}

void qog_server_close(qog_server *server) {
    if (!server || atomic_fetch_sub(&server->references, 1) > 1)
        return;
    qog_stream_reset(&server->requests);
    qog_stream_reset(&server->events);
    qog_forks_hold();
    qog_server **link = &connections;
    while (*link != server)
        link = &(*link)->next;
    *link = server->next;
    qog_forks_resume();
    while (server->child && !server->forked && waitpid(server->child, NULL, 0) < 0 &&
           errno == EINTR)
        continue;
    for (qog_farewell *farewell = server->farewells, *next; farewell; farewell = next) {
        next = farewell->next;
        free(farewell);
    }
    free(server);
}

qog_status qog_server_gone(int error) {
    if (error == ENOMEM || error == ENOBUFS)
        return QOG_NO_MEMORY();
    if (error == EPIPE || error == ECONNRESET)
        return QOG_FAIL(QOG_NO_SERVER, "the server has gone away; start it with `qogctl start`, "
                                       "and connect again");
    return QOG_FAIL(QOG_NO_SERVER, "the connection to the server failed: %s; connect again",
                    strerror(error));
}

/* Like qog_reader_fill, but with ETIMEDOUT at the deadline. */
static int fill_by(qog_stream *stream, double deadline) {
    if (isinf(deadline))
        return qog_reader_fill(&stream->reader, stream->socket, true);
    double left = fmax(deadline - qog_clock_seconds(), 0);
    struct pollfd wanted = {.fd = stream->socket, .events = POLLIN};
    int ready = poll(&wanted, 1, (int)ceil(1000 * fmin(left, 3600)));
    if (ready <= 0)
        return ready ? errno : left > 3600 ? 0 : ETIMEDOUT;
    return qog_reader_fill(&stream->reader, stream->socket, false);
}

qog_status qog_stream_receive(qog_stream *stream, double seconds, bool interruptible,
                              qog_incoming *frame) {
    /* poll, unlike recvmsg, ends at a signal even if its handler asks for restarts. */
    double deadline = seconds >= 0    ? qog_clock_seconds() + fmin(seconds, 1e18)
                      : interruptible ? 1e18
                                      : INFINITY;
    *frame = (qog_incoming){0};
    while (!qog_reader_ready(&stream->reader)) {
        int error = fill_by(stream, deadline);
        if (error == ETIMEDOUT || (error == EINTR && interruptible))
            return QOG_OK;
        if (error && error != EINTR && error != EAGAIN) {
            stream->reader.broken = true;
            return qog_server_gone(error);
        }
    }
    QOG_TRY(qog_reader_next(&stream->reader, &qog__reply__descriptor, frame));
    const Qog__Reply *reply = frame->body;
    if (reply->status == QOG_OK)
        return QOG_OK;
    return QOG_FAIL(reply->status <= QOG_LIMIT ? reply->status : QOG_FAILED, "%s", reply->error);
}

qog_status qog_server_usable(const qog_server *server) {
    if (server->forked)
        return QOG_FAIL(QOG_NO_SERVER, "this connection belongs to the process that this one was "
                                       "forked from; connect again after the fork");
    return QOG_OK;
}
