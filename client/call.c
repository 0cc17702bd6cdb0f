/* One round trip to the server: taking turns, and giving up when the caller is interrupted. */
#include "connection.h"

#include "answer.h"
#include "clock.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { GLANCE_NANOSECONDS = 50000000, NANOSECONDS = 1000000000, CANCEL_SECONDS = 5 };

static void spin(qog_stream *stream, double seconds) {
    double deadline = qog_clock_seconds() + seconds;
    while (qog_reader_fill(&stream->reader, stream->socket, false) == EAGAIN &&
           qog_clock_seconds() < deadline)
        sched_yield();
}

static qog_status send_frame(qog_stream *stream, qog_outgoing *request) {
    if (stream->reader.broken)
        return qog_server_gone(EPIPE);
    int error = qog_outgoing_send(request, stream->socket);
    if (error == ETOOMANYREFS)
        return QOG_FAIL(QOG_LIMIT, "too many descriptors are on their way between processes; try "
                                   "again, or raise `ulimit -n`");
    /* A server that has hung up may have said why. */
    if (error && error != EPIPE && error != ECONNRESET) {
        stream->reader.broken = request->sent > 0;
        return qog_server_gone(error);
    }
    return QOG_OK;
}

static qog_status send_plain(qog_stream *stream, const Qog__Request *request) {
    qog_outgoing frame = {0};
    qog_status status = qog_outgoing_pack(&frame, &request->base);
    if (status == QOG_OK)
        status = send_frame(stream, &frame);
    qog_outgoing_free(&frame);
    return status;
}

/* Two replies follow: the request's own, which may yet be a success, and that of the cancelling. */
static qog_status cancel(qog_stream *stream, qog_incoming *reply) {
    Qog__Empty empty = QOG__EMPTY__INIT;
    qog_incoming receipt = {0};
    qog_status status = send_plain(stream, &QOG_REQUEST(CANCEL, cancel, &empty));
    if (status == QOG_OK)
        status = qog_stream_receive(stream, CANCEL_SECONDS, false, reply);
    if (reply->body)
        qog_stream_receive(stream, CANCEL_SECONDS, false, &receipt);
    bool in_step = receipt.body != NULL;
    qog_incoming_free(&receipt);
    stream->reader.broken |= !in_step;
    return in_step ? status
                   : QOG_FAIL(QOG_NO_SERVER, "the server did not answer an interruption; see "
                                             "whether it is suspended, and connect again");
}

static qog_status await_reply(qog_server *server, bool interruptible, qog_incoming *reply) {
    qog_stream *stream = &server->requests;
    if (server->spin > 0)
        spin(stream, server->spin);
    if (!interruptible || !server->interrupted)
        return qog_stream_receive(stream, -1, false, reply);
    do {
        QOG_TRY(qog_stream_receive(stream, (double)GLANCE_NANOSECONDS / NANOSECONDS, true, reply));
        if (reply->body)
            return QOG_OK;
    } while (!server->interrupted(server->context));
    return cancel(stream, reply);
}

static void end_hold(qog_server *server, uint64_t id) {
    Qog__Held held = QOG__HELD__INIT;
    held.id = id;
    char *message = strdup(qog_error_message());
    qog_incoming reply = {0};
    qog_status status = send_plain(&server->requests, &QOG_REQUEST(RELEASE, release, &held));
    if (status == QOG_OK)
        status = await_reply(server, false, &reply);
    if (status != QOG_OK && message)
        qog_error_set("%s", message);
    qog_incoming_free(&reply);
    free(message);
}

static void say_farewells(qog_server *server) {
    for (qog_farewell *next = atomic_exchange(&server->farewells, NULL); next;) {
        qog_farewell *farewell = next;
        next = farewell->next;
        end_hold(server, farewell->id);
        free(farewell);
    }
}

static int lock_briefly(pthread_mutex_t *lock) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += GLANCE_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS;
    deadline.tv_nsec %= NANOSECONDS;
    return pthread_mutex_timedlock(lock, &deadline);
}

static qog_status begin_turn(qog_server *server) {
    pthread_mutex_t *lock = &server->requests.lock;
    int error = server->interrupted ? lock_briefly(lock) : pthread_mutex_lock(lock);
    while (error == ETIMEDOUT && server->interrupted && !server->interrupted(server->context))
        error = lock_briefly(lock);
    if (error == EDEADLK)
        return QOG_FAIL(QOG_INVALID, "this thread is waiting for an answer on this connection "
                                     "already; use another connection in a signal handler");
    if (error)
        return QOG_FAIL(QOG_FAILED, "the request was interrupted; ask again");
    say_farewells(server);
    return QOG_OK;
}

/* Whoever finds the connection free says the farewells that were left while it was busy. */
static void tidy(qog_server *server) {
    atomic_thread_fence(memory_order_seq_cst);
    while (server->farewells && pthread_mutex_trylock(&server->requests.lock) == 0) {
        say_farewells(server);
        pthread_mutex_unlock(&server->requests.lock);
        atomic_thread_fence(memory_order_seq_cst);
    }
}

qog_status qog_server_call(qog_server *server, const Qog__Request *request, qog_outgoing *parts,
                           qog_incoming *reply) {
    qog_outgoing plain = {0};
    qog_outgoing *frame = parts ? parts : &plain;
    *reply = (qog_incoming){0};
    qog_status status = qog_server_usable(server);
    if (status == QOG_OK)
        status = qog_outgoing_pack(frame, &request->base);
    if (status == QOG_OK)
        status = begin_turn(server);
    if (status == QOG_OK) {
        status = send_frame(&server->requests, frame);
        if (status == QOG_OK)
            status = await_reply(server, true, reply);
        pthread_mutex_unlock(&server->requests.lock);
        tidy(server);
    }
    qog_outgoing_free(frame);
    if (status != QOG_OK)
        qog_incoming_free(reply);
    return status;
}

qog_status qog_server_ask(qog_server *server, const Qog__Request *request, qog_outgoing *parts,
                          size_t size, void **answer) {
    *answer = qog_answer_create(size);
    if (*answer)
        return qog_server_call(server, request, parts, qog_answer_frame(*answer));
    if (parts)
        qog_outgoing_free(parts);
    return QOG_NO_MEMORY();
}

void *qog_answer_finish(void *answer, qog_status status) {
    if (status != QOG_OK) {
        qog_free(answer);
        return NULL;
    }
    qog_incoming_close(qog_answer_frame(answer));
    return answer;
}

/* A garbage collector may call this with its interpreter's lock held, so it must not wait for
 * another thread's build. Without memory, the hold lasts as long as the connection. */
void qog_server_let_go(qog_server *server, uint64_t id) {
    qog_farewell *farewell = server->forked ? NULL : malloc(sizeof *farewell);
    if (!farewell)
        return;
    *farewell = (qog_farewell){server->farewells, id};
    while (!atomic_compare_exchange_weak(&server->farewells, &farewell->next, farewell))
        continue;
    tidy(server);
}
