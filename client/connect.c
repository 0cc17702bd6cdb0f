/* Reaching a server: the one on the socket, or one started for the purpose. */
#include "start.h"

#include "address.h"
#include "clock.h"
#include "spin.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GREETING_SECONDS = 30, START_SECONDS = 120, RETRY_MICROSECONDS = 20000 };

typedef enum silence {
    SPOKE,     /* with a greeting or a refusal */
    ABSENT,    /* nobody listens, or the server ended without a word */
    CONTENDED, /* the server that we started lost the socket to another */
    LATE
} silence;

static qog_status await_greeting(qog_server *server, int seconds, silence *heard) {
    qog_incoming frame;
    qog_status status = qog_stream_receive(&server->requests, seconds, false, &frame);
    const Qog__Reply *reply = frame.body;
    const Qog__Greeting *greeting = reply ? reply->greeting : NULL;
    *heard = greeting && greeting->contended     ? CONTENDED
             : !reply && status == QOG_NO_SERVER ? ABSENT
             : !reply && status == QOG_OK        ? LATE
                                                 : SPOKE;
    if (*heard == LATE) {
        status = QOG_FAIL(QOG_NO_SERVER,
                          "the server did not answer within %d s; see whether it is suspended, or "
                          "start another on a different socket",
                          seconds);
    } else if (status == QOG_OK && !greeting) {
        status = QOG_MALFORMED("no greeting");
    } else if (status == QOG_OK) {
        server->pid = (pid_t)greeting->pid;
        server->has_gpu = greeting->gpu_uuid.len == sizeof server->gpu_uuid;
        if (server->has_gpu)
            memcpy(server->gpu_uuid, greeting->gpu_uuid.data, sizeof server->gpu_uuid);
        server->spin = qog_spin_seconds(server->has_gpu);
    }
    qog_incoming_free(&frame);
    return status;
}

static qog_status dial(qog_server *server, const struct sockaddr_un *address, silence *heard) {
    qog_stream_reset(&server->requests);
    qog_forks_hold();
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int error = end < 0 ? errno : 0;
    server->requests.socket = end;
    qog_forks_resume();
    *heard = SPOKE;
    if (end < 0)
        return QOG_FAIL(QOG_FAILED, "cannot make a socket: %s; close some files", strerror(error));
    do
        error = connect(end, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
    while (error == EINTR);
    if (!error)
        return await_greeting(server, GREETING_SECONDS, heard);
    *heard = ABSENT;
    if (error == ENOENT || error == ECONNREFUSED)
        return QOG_FAIL(QOG_NO_SERVER, "no server answers at %s; start one with `qogctl start`",
                        address->sun_path);
    if (error == EACCES)
        return QOG_FAIL(QOG_NO_SERVER,
                        "user %u has no permission for the socket %s; use one of your own, or ask "
                        "its owner for --allow-group and a folder that you can enter",
                        (unsigned)geteuid(), address->sun_path);
    return QOG_FAIL(QOG_NO_SERVER, "cannot reach a server at %s: %s; use a socket of your own",
                    address->sun_path, strerror(error));
}

static qog_status start(qog_server *server, const char *socket, const char *const *arguments,
                        silence *heard) {
    qog_stream_reset(&server->requests);
    *heard = SPOKE;
    QOG_TRY(qog_server_spawn(server, socket, arguments));
    qog_status status = await_greeting(server, START_SECONDS, heard);
    server->started = status == QOG_OK;
    if (*heard == LATE)
        kill(server->child, SIGKILL);
    /* Our child has left a shared server to a child of its own. */
    while (socket && waitpid(server->child, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (socket)
        server->child = 0;
    qog_path log;
    if (*heard != ABSENT)
        return status;
    if (!socket || qog_runtime_path(QOG_LOG_NAME, false, &log) != QOG_OK)
        return QOG_FAIL(QOG_FAILED, "qogd ended before it answered; run it by hand to see why");
    return QOG_FAIL(QOG_FAILED, "qogd ended before it answered; see %s", log.text);
}

/* Of several starters one wins. The others wait for its server, or for a stopping one to go. */
static qog_status start_shared(qog_server *server, const struct sockaddr_un *address,
                               const char *const *arguments) {
    double deadline = qog_clock_seconds() + GREETING_SECONDS;
    for (;;) {
        silence heard;
        qog_status status = start(server, address->sun_path, arguments, &heard);
        if (heard != CONTENDED || qog_clock_seconds() > deadline)
            return status;
        for (int round = 0; round < 10; round++) {
            usleep(RETRY_MICROSECONDS);
            status = dial(server, address, &heard);
            if (heard != ABSENT)
                return status;
        }
    }
}

/* A socket among qogd's flags is the one that it will listen on. */
static const char *chosen_socket(const qog_connect_options *options) {
    const char *socket = options->socket;
    for (const char *const *flag = options->arguments; flag && *flag; flag++) {
        if (strcmp(*flag, "--socket") == 0 && flag[1])
            socket = flag[1];
        else if (strncmp(*flag, "--socket=", strlen("--socket=")) == 0)
            socket = *flag + strlen("--socket=");
    }
    return socket;
}

static qog_status reach(qog_server *server, const qog_connect_options *options) {
    silence heard;
    struct sockaddr_un address;
    server->joinable = options->start == QOG_START_JOINABLE;
    if (options->start == QOG_START_PRIVATE || server->joinable)
        return start(server, NULL, options->arguments, &heard);
    QOG_TRY(qog_address_resolve(chosen_socket(options), false, &address));
    qog_status status = dial(server, &address, &heard);
    if (heard != ABSENT || options->start == QOG_START_NEVER)
        return status;
    return options->start == QOG_START_SHARED ? start_shared(server, &address, options->arguments)
                                              : start(server, NULL, options->arguments, &heard);
}

qog_status qog_server_connect(const qog_connect_options *options, qog_server **server) {
    qog_connect_options chosen = {0};
    *server = NULL;
    QOG_TRY(qog_options_read(options, &chosen, sizeof chosen));
    if ((unsigned)chosen.start > QOG_START_JOINABLE)
        return QOG_FAIL(QOG_INVALID, "%d is not a way to start a server; use a qog_start value",
                        (int)chosen.start);
    qog_server *created = qog_server_create();
    if (!created)
        return QOG_NO_MEMORY();
    created->interrupted = chosen.interrupted;
    created->context = chosen.context;
    qog_status status = reach(created, &chosen);
    if (status == QOG_OK)
        *server = created;
    else
        qog_server_close(created);
    return status;
}

bool qog_server_started(const qog_server *server) {
    return server->started;
}
