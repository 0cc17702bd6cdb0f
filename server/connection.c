/* One client's socket: frames in and frames out, one request at a time.
 *
 * It polls the socket and does its own reads and writes. A uv_pipe_t would queue replies without
 * bound, keep any descriptor that a peer sends, and send only one with each write. */
#include "daemon.h"

#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A descriptor on its way keeps its memory alive, and counts against a limit that all of the
 * user's processes share. */
enum { MOST_UNREAD = 64 };

typedef struct connection {
    uv_poll_t poll;
    int socket;
    int polled; /* the events asked for */
    pid_t pid;
    qog_daemon *daemon;
    qog_link in_daemon;
    qog_session *session;
    qog_event_stream *events;
    qog_reader reader;
    qog_outgoing reply; /* with bytes while it is being sent */
    bool answering;     /* a request is with the session */
    bool failed;
    int unread; /* replies with descriptors, since the client was last seen to have read all */
} connection;

static void on_ready(uv_poll_t *poll, int status, int events);

static void closed(uv_handle_t *handle) {
    connection *client = handle->data;
    close(client->socket);
    qog_reader_free(&client->reader);
    free(client);
}

static void hang_up(connection *client) {
    qog_daemon *daemon = client->daemon;
    qog_outgoing_free(&client->reply);
    qog_session_close(client->session);
    qog_event_stream_close(client->events);
    qog_link_remove(&client->in_daemon);
    daemon->connection_count--;
    uv_close((uv_handle_t *)&client->poll, closed);
    if (daemon->is_private && client->socket == QOG_STARTER)
        qog_daemon_stop(daemon, "its client has gone");
}

static bool is_done(const connection *client) {
    return client->failed || (client->reader.broken && !client->reply.bytes);
}

/* A client that waits for each reply leaves this at UV_READABLE, at no cost in system calls. */
static void choose_events(connection *client) {
    bool queued = qog_reader_ready(&client->reader);
    int events = client->reply.bytes || is_done(client) ? UV_WRITABLE
                 : !queued                              ? UV_READABLE
                 : client->answering                    ? 0
                                                        : UV_WRITABLE;
    events |= UV_DISCONNECT;
    if (events != client->polled)
        uv_poll_start(&client->poll, events, on_ready);
    client->polled = events;
}

static void flush(connection *client) {
    int error = qog_outgoing_send(&client->reply, client->socket);
    if (error == ETOOMANYREFS)
        qog_log("process %d lost its connection, since clients have left too many descriptors "
                "unread; raise `ulimit -n`",
                (int)client->pid);
    if (error != EAGAIN)
        qog_outgoing_free(&client->reply);
    client->failed |= error && error != EAGAIN;
}

static void send_reply(void *context, qog_outgoing *frame) {
    connection *client = context;
    client->answering = false;
    client->failed |= !frame->bytes;
    client->unread += frame->file_count > 0;
    client->reply = *frame;
    *frame = (qog_outgoing){0};
    flush(client);
    choose_events(client);
}

static qog_status open_events(void *context, int *descriptor) {
    connection *client = context;
    return qog_event_stream_open(&client->daemon->loop, &client->events, descriptor);
}

static void send_event(void *context, const qog_outgoing *frame) {
    qog_event_stream_send(((connection *)context)->events, frame);
}

static void stop(void *context) {
    connection *client = context;
    /* Never closed, so that the client sees the stream end only when this process does. */
    fcntl(client->socket, F_DUPFD_CLOEXEC, 0);
    qog_daemon_stop(client->daemon, "a client asked");
}

static qog_status check_unread(connection *client) {
    int queued = 0;
    if (client->unread && (ioctl(client->socket, SIOCOUTQ, &queued) != 0 || !queued))
        client->unread = 0;
    if (client->unread < MOST_UNREAD)
        return QOG_OK;
    return QOG_FAIL(QOG_LIMIT,
                    "this connection has its limit of %d unread replies with descriptors; read "
                    "every reply, and ask again",
                    MOST_UNREAD);
}

static void take_request(connection *client) {
    qog_incoming request;
    qog_status status = qog_reader_next(&client->reader, &qog__request__descriptor, &request);
    if (status == QOG_OK)
        status = check_unread(client);
    if (status == QOG_OK) {
        client->answering = true;
        qog_session_handle(client->session, &request);
        return;
    }
    qog_incoming_free(&request);
    qog_log("refused a message from process %d: %s", (int)client->pid, qog_error_message());
    qog_outgoing refusal = {0};
    qog_outgoing_refusal(&refusal, status, qog_error_message());
    send_reply(client, &refusal);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    connection *client = poll->data;
    qog_daemon_stay_awake(client->daemon);
    client->failed |= status < 0 || (events & UV_DISCONNECT);
    if (!client->failed && client->reply.bytes)
        flush(client);
    if (!client->failed && (events & UV_READABLE)) {
        int error = qog_reader_fill(&client->reader, client->socket, false);
        client->failed = error && error != EAGAIN && error != EINTR;
    }
    if (!is_done(client) && !client->answering && !client->reply.bytes &&
        qog_reader_ready(&client->reader))
        take_request(client);
    if (!is_done(client) && client->answering && qog_reader_cancels(&client->reader))
        qog_session_cancel(client->session);
    if (is_done(client))
        hang_up(client);
    else
        choose_events(client);
}

bool qog_socket_refuse(int socket, qog_status status, bool contended) {
    Qog__Greeting greeting = QOG__GREETING__INIT;
    greeting.contended = contended;
    Qog__Reply reply = QOG__REPLY__INIT;
    reply.status = status;
    reply.error = (char *)qog_error_message();
    reply.greeting = &greeting;
    qog_outgoing frame = {0};
    bool said =
        qog_outgoing_pack(&frame, &reply.base) == QOG_OK && qog_outgoing_send(&frame, socket) == 0;
    qog_outgoing_free(&frame);
    return said;
}

static qog_status admit(const qog_daemon *daemon, int socket, pid_t *pid) {
    QOG_TRY(qog_endpoint_admit(&daemon->endpoint, socket, pid));
    if (daemon->connection_count >= daemon->connection_limit)
        return QOG_FAIL(QOG_LIMIT,
                        "the server has its limit of %lld connections; close some, or raise its "
                        "`ulimit -n`",
                        (long long)daemon->connection_limit);
    return QOG_OK;
}

void qog_connection_open(qog_daemon *daemon, int socket) {
    static const qog_outlet outlet = {send_reply, open_events, send_event, stop};
    pid_t pid;
    qog_status status = admit(daemon, socket, &pid);
    connection *client = status == QOG_OK ? calloc(1, sizeof *client) : NULL;
    if (!client || uv_poll_init_socket(&daemon->loop, &client->poll, socket)) {
        qog_socket_refuse(socket, status == QOG_OK ? QOG_NO_MEMORY() : status, false);
        qog_log("turned away process %d: %s", (int)pid, qog_error_message());
        close(socket);
        free(client);
        return;
    }
    client->poll.data = client;
    client->socket = socket;
    client->pid = pid;
    client->daemon = daemon;
    qog_list_append(&daemon->connections, &client->in_daemon);
    daemon->connection_count++;
    status = qog_session_open(daemon->gateway, pid, &outlet, client, &client->session);
    if (status != QOG_OK) {
        qog_socket_refuse(socket, status, false);
        hang_up(client);
    }
}

void qog_connections_close(qog_daemon *daemon) {
    QOG_EACH(link, &daemon->connections) {
        hang_up(QOG_ITEM(link, connection, in_daemon));
    }
}
