/* A client's stream of events, with a bounded queue. */
#include "daemon.h"

#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUEUE_BYTES = 1 << 20 };

struct qog_event_stream {
    uv_poll_t poll;
    int socket;
    qog_text queue;
    size_t sent;
    bool behind; /* events are being dropped, until the queue has emptied */
};

static void flush(uv_poll_t *poll, int status, int events) {
    (void)events;
    qog_event_stream *stream = poll->data;
    qog_text *queue = &stream->queue;
    ssize_t sent = status < 0 || !queue->length ? 0
                                                : send(stream->socket, queue->bytes + stream->sent,
                                                       queue->length - stream->sent, MSG_NOSIGNAL);
    stream->sent += sent > 0 ? (size_t)sent : 0;
    bool open = sent > 0 || (sent < 0 && (errno == EAGAIN || errno == EINTR));
    if (open && stream->sent < queue->length) {
        uv_poll_start(poll, UV_WRITABLE, flush);
        return;
    }
    uv_poll_stop(poll);
    qog_text_free(queue);
    stream->sent = 0;
    stream->behind = false;
}

qog_status qog_event_stream_open(uv_loop_t *loop, qog_event_stream **stream, int *other_end) {
    int ends[2];
    qog_event_stream *created = calloc(1, sizeof *created);
    if (!created)
        return QOG_NO_MEMORY();
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    if (!error && uv_poll_init_socket(loop, &created->poll, ends[0])) {
        close(ends[0]);
        close(ends[1]);
        error = ENOMEM;
    }
    if (error) {
        free(created);
        return QOG_FAIL(QOG_LIMIT,
                        "the server cannot open a stream of events: %s; raise its "
                        "`ulimit -n`",
                        strerror(error));
    }
    created->poll.data = created;
    created->socket = ends[0];
    *other_end = ends[1];
    *stream = created;
    return QOG_OK;
}

void qog_event_stream_send(qog_event_stream *stream, const qog_outgoing *frame) {
    if (stream->behind)
        return;
    bool waiting = stream->queue.length > 0;
    qog_outgoing notice = {0};
    stream->behind = stream->queue.length > QUEUE_BYTES;
    if (stream->behind) {
        qog_outgoing_refusal(&notice, QOG_LIMIT,
                             "this watcher fell behind, and events were dropped; read them sooner");
        frame = &notice;
    }
    qog_text_append(&stream->queue, frame->bytes, frame->size);
    qog_outgoing_free(&notice);
    if (!waiting)
        flush(&stream->poll, 0, UV_WRITABLE);
}

static void closed(uv_handle_t *handle) {
    qog_event_stream *stream = handle->data;
    close(stream->socket);
    qog_text_free(&stream->queue);
    free(stream);
}

void qog_event_stream_close(qog_event_stream *stream) {
    if (stream)
        uv_close((uv_handle_t *)&stream->poll, closed);
}
