/* A server on a socket that a service manager holds. This program plays the manager. */
#include "fixture.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

static const char *socket_path(void) {
    return qog_test_path("held.sock");
}

static struct sockaddr_un held_address(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path());
    return address;
}

/* Children inherit it. */
static int hold_socket(int type, bool listening) {
    struct sockaddr_un address = held_address();
    unlink(address.sun_path);
    int held = socket(AF_UNIX, type, 0);
    if (held < 0 || bind(held, (struct sockaddr *)&address, sizeof address) ||
        (listening && listen(held, 8)))
        QOG_TEST_FAIL("cannot hold %s", address.sun_path);
    return held;
}

/* `variables` are for the shell, in which $$ is the server's pid. */
static qog_test_process activate(int held, const char *variables, const char *flag) {
    const char *script =
        qog_test_format("%s exec \"$0\" --backend cpu \"$@\" 3<&%d", variables, held);
    return qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST("/bin/sh", "-c", script, qog_test_program("qogd"), flag)});
}

#define PASSED "LISTEN_PID=$$ LISTEN_FDS=1"

static void the_socket_outlives_each_server_and_keeps_waiting_clients(void **state) {
    (void)state;
    int held = hold_socket(SOCK_STREAM, true);
    for (int round = 0; round < 2; round++) {
        qog_test_process early = qog_test_spawn((qog_test_command){
            .arguments = QOG_LIST("qogctl", "status", "--socket", socket_path())});
        assert_int_equal(poll(&(struct pollfd){.fd = held, .events = POLLIN}, 1, 60000), 1);
        qog_test_process daemon = activate(held, PASSED, NULL);
        const char *status = qog_test_wait(&early).out;
        QOG_ASSERT_CONTAINS(status, qog_test_format("pid %d\n", daemon.pid));
        QOG_ASSERT_CONTAINS(status, socket_path());
        QOG_ASSERT_CONTAINS(QOG_RUN("qogd", "--socket", socket_path()).err, "already runs");
        assert_int_equal(QOG_RUN("qogctl", "stop", "--socket", socket_path()).status, 0);
        assert_int_equal(qog_test_wait(&daemon).status, 0);
    }
    close(held);
}

static void assert_refused(int held, const char *variables, const char *flag, const char *remedy) {
    qog_test_process daemon = activate(held, variables, flag);
    qog_test_output output = qog_test_wait(&daemon);
    close(held);
    QOG_ASSERT_CONTAINS(output.err, remedy);
    assert_int_equal(output.status, QOG_INVALID);
    assert_int_equal(access(socket_path(), F_OK), 0);
}

static void a_wrong_socket_unit_is_refused_with_the_remedy(void **state) {
    (void)state;
    assert_refused(hold_socket(SOCK_SEQPACKET, true), PASSED, NULL, "ListenStream");
    assert_refused(hold_socket(SOCK_STREAM, false), PASSED, NULL, "Accept=no");
    assert_refused(hold_socket(SOCK_STREAM, true), "LISTEN_PID=$$ LISTEN_FDS=2", NULL, "one");
    assert_refused(hold_socket(SOCK_STREAM, true), PASSED,
                   qog_test_format("--socket=%s", qog_test_path("other")), "leave out --socket");
}

static void a_socket_meant_for_another_process_is_ignored(void **state) {
    (void)state;
    int held = hold_socket(SOCK_STREAM, true);
    const char *own = qog_test_path("own.sock");
    qog_test_process daemon =
        activate(held, qog_test_format("LISTEN_PID=%d LISTEN_FDS=1", getpid()),
                 qog_test_format("--socket=%s", own));
    AWAIT(QOG_RUN("qogctl", "stop", "--socket", own).status == 0 || has_ended(daemon.pid));
    assert_int_equal(qog_test_wait(&daemon).status, 0);
    assert_int_equal(access(own, F_OK), -1);
    close(held);
}

static void a_server_leaves_a_socket_that_has_replaced_its_own(void **state) {
    (void)state;
    qog_test_server earlier = qog_test_server_start(NULL);
    int held = hold_socket(SOCK_STREAM, true);
    assert_int_equal(rename(socket_path(), earlier.socket), 0);
    qog_test_server_stop(&earlier);
    assert_int_equal(access(earlier.socket, F_OK), 0);
    close(held);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_socket_outlives_each_server_and_keeps_waiting_clients),
        cmocka_unit_test(a_wrong_socket_unit_is_refused_with_the_remedy),
        cmocka_unit_test(a_socket_meant_for_another_process_is_ignored),
        cmocka_unit_test(a_server_leaves_a_socket_that_has_replaced_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
