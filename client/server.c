/* Requests about the server as a whole: status, stopping and events. */
#include "connection.h"

#include "answer.h"
#include "gpu.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STOP_SECONDS = 60, EXIT_MILLISECONDS = 5000 };

/* The UUID came with the greeting. */
static qog_status read_status(const qog_server *server, qog_server_info *info) {
    qog_incoming *frame = qog_answer_frame(info);
    QOG_TRY(qog_read_server(frame, info));
    char uuid[48] = "";
    if (server->has_gpu)
        qog_gpu_print_uuid(server->gpu_uuid, uuid);
    info->uuid = QOG_KEEP(&frame->heap, uuid);
    return frame->heap.status;
}

qog_status qog_server_status(qog_server *server, qog_server_info **info) {
    Qog__Empty empty = QOG__EMPTY__INIT;
    void *answer;
    qog_status status =
        qog_server_ask(server, &QOG_REQUEST(STATUS, status, &empty), NULL, sizeof **info, &answer);
    if (status == QOG_OK)
        status = read_status(server, answer);
    *info = qog_answer_finish(answer, status);
    return status;
}

/* The server holds a stopper's socket until its process ends. */
static qog_status await_hangup(qog_stream *stream) {
    qog_incoming frame;
    pthread_mutex_lock(&stream->lock);
    qog_status status = qog_stream_receive(stream, STOP_SECONDS, false, &frame);
    pthread_mutex_unlock(&stream->lock);
    qog_incoming_free(&frame);
    if (status == QOG_OK)
        return QOG_FAIL(QOG_FAILED, "the server has not stopped after %d s; end it with a signal",
                        STOP_SECONDS);
    return QOG_OK;
}

qog_status qog_server_stop(qog_server *server, bool force) {
    Qog__Stop stop = QOG__STOP__INIT;
    stop.force = force;
    /* The driver may free the device's memory after the socket has closed. */
    struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, server->pid, 0), .events = POLLIN};
    qog_incoming reply;
    qog_status status = qog_server_call(server, &QOG_REQUEST(STOP, stop, &stop), NULL, &reply);
    qog_incoming_free(&reply);
    if (status == QOG_OK)
        status = await_hangup(&server->requests);
    if (status == QOG_OK && process.fd >= 0)
        poll(&process, 1, EXIT_MILLISECONDS);
    if (process.fd >= 0)
        close(process.fd);
    return status;
}

qog_status qog_server_watch(qog_server *server, const char *name) {
    Qog__Watch watch = QOG__WATCH__INIT;
    watch.all = !name;
    watch.name = (char *)(name ? name : "");
    qog_incoming reply;
    QOG_TRY(qog_server_call(server, &QOG_REQUEST(WATCH, watch, &watch), NULL, &reply));
    uint32_t place = ((const Qog__Reply *)reply.body)->event_file;
    int socket = -1;
    qog_status status = place ? qog_incoming_take(&reply, place, &socket) : QOG_OK;
    if (socket >= 0)
        server->events.socket = socket;
    qog_incoming_free(&reply);
    return status;
}

static qog_status await_event(qog_server *server, double seconds, qog_event *event) {
    qog_incoming *frame = qog_answer_frame(event);
    QOG_TRY(qog_server_usable(server));
    if (server->events.socket < 0)
        return QOG_FAIL(QOG_INVALID, "no events were asked for; call qog_server_watch first");
    pthread_mutex_lock(&server->events.lock);
    qog_status status = qog_stream_receive(&server->events, seconds, true, frame);
    pthread_mutex_unlock(&server->events.lock);
    qog_number zero = qog_read_number(NULL);
    *event = (qog_event){.kind = QOG_EVENT_NONE, .name = "", .energy = zero, .objective = zero};
    return status == QOG_OK && frame->body ? qog_read_event(frame, event) : status;
}

qog_status qog_server_next_event(qog_server *server, double seconds, qog_event **event) {
    qog_event *answer = qog_answer_create(sizeof *answer);
    qog_status status = answer ? await_event(server, seconds, answer) : QOG_NO_MEMORY();
    *event = qog_answer_finish(answer, status);
    return status;
}
