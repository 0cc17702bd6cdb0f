/* The soak suite's client processes: qog-bench again, taking orders on a socket. */
#include "soak.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char peer_word[] = "--soak-peer";

typedef struct answer {
    qog_status status;
    int weight;
    char message[248];
} answer;

static qog_status obey(qog_server *server, soak_order order, qog_view **view, int *weight) {
    if (order == SOAK_RELEASE) {
        qog_view_release(*view);
        *view = NULL;
    } else if (order != SOAK_READ) {
        qog_model *model;
        QOG_TRY(qog_model_open(server, order == SOAK_BUILD_ENDLESS ? "endless" : "p", &model));
        qog_status status = qog_view_acquire(model, SOAK_VIEW(.unmapped = order != SOAK_MAP), view);
        qog_model_close(model);
        QOG_TRY(status);
    }
    *weight = *view && order != SOAK_LEASE ? soak_weight(*view) : 0;
    return QOG_OK;
}

void soak_play_peer(int count, char **arguments) {
    if (count != 3 || strcmp(arguments[1], peer_word) != 0)
        return;
    qog_server *server;
    qog_view *view = NULL;
    qog_status connected = soak_connect(arguments[2], &server);
    for (soak_order order; read(STDOUT_FILENO, &order, sizeof order) == sizeof order;) {
        answer said = {.status = connected};
        if (connected == QOG_OK)
            said.status = obey(server, order, &view, &said.weight);
        strncpy(said.message, qog_error_message(), sizeof said.message - 1);
        send(STDOUT_FILENO, &said, sizeof said, MSG_NOSIGNAL);
    }
    _exit(0);
}

qog_status soak_peer_start(const soak *run, soak_peer *peer) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return QOG_FAIL(QOG_FAILED, "cannot make a socket: %s; raise `ulimit -n`", strerror(errno));
    peer->socket = ends[0];
    qog_status status = soak_spawn((const char *const[]){"qog-bench", peer_word, run->socket, NULL},
                                   ends[1], &peer->pid);
    close(ends[1]);
    if (status != QOG_OK)
        close(ends[0]);
    return status;
}

void soak_peer_tell(const soak_peer *peer, soak_order order) {
    send(peer->socket, &order, sizeof order, MSG_NOSIGNAL);
}

qog_status soak_peer_hear(const soak_peer *peer, int *weight) {
    answer said;
    if (recv(peer->socket, &said, sizeof said, MSG_WAITALL) != sizeof said)
        return QOG_FAIL(QOG_FAILED, "a client process ended by itself; please report this");
    *weight = said.weight;
    return said.status ? QOG_FAIL(QOG_FAILED, "in a client process: %.247s", said.message) : QOG_OK;
}

void soak_peer_kill(soak_peer *peer) {
    if (peer->pid <= 0)
        return;
    kill(peer->pid, SIGKILL);
    waitpid(peer->pid, NULL, 0);
    close(peer->socket);
    peer->pid = 0;
}
