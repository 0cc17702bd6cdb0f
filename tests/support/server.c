/* A qogd of the test's own. */
#include "support.h"

#include "clock.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_SECONDS = 60 };

static bool accepts(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool connected = connect(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return connected;
}

static bool has_ended(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static qog_test_output end(qog_test_server *server, int signal) {
    const char *named = getenv("QOG_SOCKET");
    if (named && strcmp(named, server->socket) == 0)
        unsetenv("QOG_SOCKET");
    kill(server->process.pid, signal);
    return qog_test_wait(&server->process);
}

qog_test_server qog_test_server_start(const qog_test_server_options *options) {
    static int serial;
    qog_test_server_options chosen = options ? *options : (qog_test_server_options){0};
    qog_test_server server = {.socket = qog_test_path(qog_test_format("%d.sock", ++serial))};
    const char *arguments[QOG_LIST_ROOM] = {"qogd", "--socket", server.socket, "--backend",
                                            chosen.backend ? chosen.backend : "cpu"};
    /* Tests run side by side, where a thread that spins takes its core from one with work. */
    const char *environment[QOG_LIST_ROOM] = {
        "OMP_WAIT_POLICY=passive",
        qog_test_format("QOG_DEBUG=%s", chosen.debug ? chosen.debug : "poison")};
    qog_test_list_append(arguments, chosen.flags);
    qog_test_list_append(environment, chosen.environment);
    server.process =
        qog_test_spawn((qog_test_command){.arguments = arguments, .environment = environment});
    for (double start = qog_clock_seconds(); !accepts(server.socket); usleep(1000)) {
        if (has_ended(server.process.pid) || qog_clock_seconds() - start > START_SECONDS) {
            qog_test_output output = end(&server, SIGKILL);
            QOG_TEST_FAIL("qogd did not start (status %d): %s", output.status, output.err);
        }
    }
    setenv("QOG_SOCKET", server.socket, 1);
    return server;
}

const char *qog_test_server_stop(qog_test_server *server) {
    if (server->process.pid <= 0)
        return "";
    qog_test_output output = end(server, SIGTERM);
    if (output.status != 0) {
        fputs(output.err, stderr);
        QOG_TEST_FAIL("qogd ended with status %d", output.status);
    }
    return output.err;
}

void qog_test_server_kill(qog_test_server *server) {
    if (server->process.pid > 0)
        end(server, SIGKILL);
}

int qog_test_server_setup(void **state) {
    qog_test_server started = qog_test_server_start(NULL);
    qog_test_server *server = malloc(sizeof *server);
    if (!server)
        return -1;
    *server = started;
    *state = server;
    return 0;
}

int qog_test_server_teardown(void **state) {
    qog_test_server server = *(qog_test_server *)*state;
    free(*state);
    qog_test_server_stop(&server);
    return 0;
}
