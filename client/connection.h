/* The inside of a connection and of a model handle, and one round trip to the server. */
#ifndef QOG_CLIENT_CONNECTION_H
#define QOG_CLIENT_CONNECTION_H

#include "convert.h"
#include "sized.h"

#include <pthread.h>
#include <qog/view.h>
#include <stdatomic.h>
#include <sys/un.h>

/* A socket on which replies arrive. */
typedef struct qog_stream {
    pthread_mutex_t lock;
    atomic_int socket; /* -1 when there is none */
    qog_reader reader;
} qog_stream;

/* A pin or a lease that is yet to be ended. */
typedef struct qog_farewell {
    struct qog_farewell *next;
    uint64_t id;
} qog_farewell;

struct qog_server {
    atomic_long references; /* the user's, and one for each model, view and draft */
    qog_stream requests, events;
    bool forked; /* this process is a child of the one that connected */
    bool started, joinable;
    pid_t child; /* a private server, which closing waits for; else 0 */
    pid_t pid;
    bool has_gpu;
    uint8_t gpu_uuid[16];
    double spin;
    bool (*interrupted)(void *context);
    void *context;
    _Atomic(qog_farewell *) farewells;
    qog_server *next; /* among this process's connections */
};

struct qog_model {
    qog_server *server;
    uint64_t pin;
    int64_t version, bits;
    qog_sense sense;
    bool by_version; /* it was opened as NAME@VERSION */
    char name[];
};

/* It has no socket yet. */
qog_server *qog_server_create(void);
qog_server *qog_server_retain(qog_server *server);

/* A fork between these two waits. Sockets are made and closed between them, so that a child
 * knows of every one that it has to close. */
void qog_forks_hold(void);
void qog_forks_resume(void);

/* Closes the socket, and forgets what had arrived. */
void qog_stream_reset(qog_stream *stream);

/* Waits for a frame up to `seconds`, or for ever if that is negative. A wait that runs out, or that
 * a signal ends if `interruptible`, succeeds and leaves the frame empty. A refusal is returned as
 * its status and message, and stays in the frame. Free the frame in any case. */
qog_status qog_stream_receive(qog_stream *stream, double seconds, bool interruptible,
                              qog_incoming *frame);

qog_status qog_server_usable(const qog_server *server);

/* Why the connection is of no more use, given an errno value. */
qog_status qog_server_gone(int error);

/* Sends the request, whose parts are in `parts`, and frees those. `parts` may be NULL. On failure
 * the reply is empty. */
qog_status qog_server_call(qog_server *server, const Qog__Request *request, qog_outgoing *parts,
                           qog_incoming *reply);

/* The same, with the reply kept in a new answer of `size` bytes. Fill that from its frame, then
 * give the outcome to qog_answer_finish. */
qog_status qog_server_ask(qog_server *server, const Qog__Request *request, qog_outgoing *parts,
                          size_t size, void **answer);

/* Returns the answer; or, after a failure, frees it and returns NULL. */
void *qog_answer_finish(void *answer, qog_status status);

/* Ends a pin or a lease; or, if another request is under way, leaves that to the thread which made
 * it. It calls no callback, and leaves the thread's error message alone. */
void qog_server_let_go(qog_server *server, uint64_t id);

/* A request of one kind: QOG_REQUEST(STOP, stop, &body). */
#define QOG_REQUEST(KIND, member, body)                                         \
    ((Qog__Request){.base = PROTOBUF_C_MESSAGE_INIT(&qog__request__descriptor), \
                    .kind_case = QOG__REQUEST__KIND_##KIND,                     \
                    .member = (body)})

Qog__Recipe *qog_write_recipe(qog_outgoing *frame, const qog_recipe *recipe);

/* Makes a handle for the reply's pin. If that fails, or `model` is NULL, it ends the pin. */
qog_status qog_model_adopt(qog_server *server, const qog_incoming *reply, qog_model **model);

/* Given the outcome of a call that asks for a pin: adopts the pin, and frees the reply. */
qog_status qog_model_finish(qog_server *server, qog_status status, qog_incoming *reply,
                            qog_model **model);

/* Sends a Load of the recipe, with the other fields as they are in `load`. */
qog_status qog_model_send(qog_server *server, const qog_recipe *recipe, const char *name,
                          Qog__Load load, qog_incoming *reply);

#endif
