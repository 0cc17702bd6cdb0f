/* Starting and stopping the server, and the files that it keeps. */
#include "fixture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const char *runtime_file(const char *name) {
    return qog_test_format("%s/qog/%s", getenv("XDG_RUNTIME_DIR"), name);
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static void assert_refuses(qog_test_output output, int status, const char *cause) {
    QOG_ASSERT_CONTAINS(output.err, cause);
    assert_int_equal(output.status, status);
    assert_ptr_equal(strchr(output.err, '\n'), output.err + strlen(output.err) - 1);
}

static void a_private_server_ends_with_its_client(void **state) {
    (void)state;
    QOG_ASSERT_STATUS(qog_server_connect(NULL, &server), QOG_NO_SERVER);
    QOG_ASSERT_CONTAINS(qog_error_message(), "qogctl start");
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = QOG_START_FALLBACK), &server));
    assert_true(qog_server_started(server));
    int64_t pid = status_now().pid;
    assert_int_not_equal(getpgid((pid_t)pid), getpgrp());
    qog_server_close(server);
    server = NULL;
    assert_true(has_ended(pid));

    qog_test_process client = spawn_peer("private", NULL);
    pid = await_peer(&client);
    kill_peer(&client);
    AWAIT(has_ended(pid));
    assert_false(exists(runtime_file("")));
}

static void a_joinable_server_outlasts_its_guests_and_ends_with_its_starter(void **state) {
    (void)state;
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = QOG_START_JOINABLE), &server));
    qog_server_info *info;
    qog_server *guest;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.socket = info->socket), &guest));
    qog_server_close(guest);
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.socket = info->socket), &guest));
    assert_int_equal(status_now().pid, info->pid);
    assert_string_equal(info->state_dir, "");
    qog_server_close(server);
    server = NULL;
    assert_true(has_ended(info->pid) && !exists(info->socket));
    qog_server_close(guest);
    qog_free(info);
}

static void a_failed_start_gives_the_reason(void **state) {
    (void)state;
    for (qog_start start = QOG_START_SHARED; start <= QOG_START_PRIVATE; start++) {
        QOG_ASSERT_STATUS(
            qog_server_connect(
                CONNECT(.start = start, .arguments = QOG_LIST("--memory-limit", "lots")), &server),
            QOG_INVALID);
        QOG_ASSERT_CONTAINS(qog_error_message(), "'lots' is not a size");
    }
    QOG_ASSERT_STATUS(
        qog_server_connect(
            CONNECT(.start = QOG_START_SHARED, .socket = qog_test_path("no/such.sock")), &server),
        QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(), "No such file");
    setenv("QOG_SERVER_PROGRAM", qog_test_path("missing"), 1);
    qog_status status = qog_server_connect(CONNECT(.start = QOG_START_PRIVATE), &server);
    unsetenv("QOG_SERVER_PROGRAM");
    assert_int_equal(status, QOG_NO_SERVER);
    QOG_ASSERT_CONTAINS(qog_error_message(), qog_test_path("missing"));
}

static int stop_detached(void **state) {
    if (server || qog_server_connect(NULL, &server) == QOG_OK)
        qog_server_stop(server, true);
    return end_server(state);
}

static void a_full_log_makes_way_for_a_new_one(void **state) {
    (void)state;
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = QOG_START_SHARED), &server));
    for (int round = 1; round <= 2; round++) {
        int full = (4 << 20) + round;
        assert_int_equal(truncate(runtime_file("qogd.log"), full), 0);
        qog_model_close(load_pattern("logged", 5, 1));
        struct stat file;
        assert_true(stat(runtime_file("qogd.log.1"), &file) == 0 && file.st_size == full);
        QOG_ASSERT_CONTAINS(qog_test_read(runtime_file("qogd.log"), NULL), "loaded logged@");
    }
    QOG_ASSERT_OK(qog_model_drop(server, "logged"));
}

static void a_shared_server_is_detached_and_stops_when_asked(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = QOG_START_SHARED), &server));
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0);
    close(ends[0]);
    int64_t pid = status_now().pid;
    assert_true(qog_server_started(server) && getsid((pid_t)pid) != getsid(0));
    assert_int_equal(waitpid((pid_t)pid, NULL, WNOHANG), -1);
    QOG_ASSERT_CONTAINS(qog_test_read(runtime_file("qogd.log"), NULL), "listening at");

    qog_model *model = load_pattern("p", 5, 1);
    qog_view *view = acquire(model, VIEW(.unmapped = true));
    QOG_ASSERT_STATUS(qog_server_stop(server, false), QOG_FAILED);
    QOG_ASSERT_CONTAINS(qog_error_message(), "1 lease is held");
    QOG_ASSERT_OK(qog_server_stop(server, true));
    assert_false(exists(runtime_file("qogd.sock")) || exists(runtime_file("qogd.sock.lock")));
    AWAIT(has_ended(pid));
    qog_view_release(view);
    qog_model_close(model);
}

static void racing_starters_end_up_with_one_server(void **state) {
    (void)state;
    qog_test_process starters[4];
    for (size_t k = 0; k < QOG_COUNT(starters); k++)
        starters[k] = spawn_peer("start", NULL);
    int winners = 0;
    for (size_t k = 0; k < QOG_COUNT(starters); k++) {
        winners += await_peer(&starters[k]) > 0;
        assert_int_equal(llabs(await_peer(&starters[k])), llabs(await_peer(&starters[0])));
    }
    for (size_t k = 0; k < QOG_COUNT(starters); k++)
        assert_int_equal(qog_test_wait(&starters[k]).status, 0);
    assert_int_equal(winners, 1);
}

static void the_socket_is_private_and_has_one_server(void **state) {
    (void)state;
    const char *socket = daemon_under_test.socket;
    struct stat file;
    assert_int_equal(stat(socket, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    assert_refuses(QOG_RUN("qogd"), QOG_FAILED, "already runs");
    assert_int_equal(status_now().pid, daemon_under_test.process.pid);
    qog_test_server_stop(&daemon_under_test);
    assert_false(exists(socket) || exists(qog_test_format("%s.lock", socket)));
}

static void a_stale_socket_is_replaced(void **state) {
    (void)state;
    qog_server_close(server);
    qog_test_server_kill(&daemon_under_test);
    assert_true(exists(daemon_under_test.socket));
    setenv("QOG_SOCKET", daemon_under_test.socket, 1);
    daemon_under_test.process = qog_test_spawn((qog_test_command){.arguments = QOG_LIST("qogd")});
    AWAIT(qog_server_connect(NULL, &server) == QOG_OK);
    assert_int_equal(status_now().pid, daemon_under_test.process.pid);
}

static void unusable_paths_and_flags_are_refused_in_one_line(void **state) {
    (void)state;
    const char *long_path = qog_test_path(qog_test_format("%0110d", 0));
    assert_refuses(QOG_RUN("qogd", "--socket", long_path), QOG_INVALID, "shorter");
    QOG_ASSERT_STATUS(qog_server_connect(CONNECT(.socket = long_path), &server), QOG_INVALID);
    const char *file = qog_test_write("notes.txt", "precious");
    assert_refuses(QOG_RUN("qogd", "--socket", file), QOG_INVALID, "not a socket");
    assert_string_equal(qog_test_read(file, NULL), "precious");
    assert_false(exists(qog_test_path("notes.txt.lock")));
    QOG_ASSERT_CONTAINS(QOG_RUN("qogd", "--state-dir", file).err, "cannot keep state");
    QOG_ASSERT_CONTAINS(QOG_RUN("qogd", "--help").out, "--memory-limit SIZE");
    QOG_ASSERT_CONTAINS(QOG_RUN("qogd", "--version").out, qog_version());

    mkdir(runtime_file(""), 0700);
    chmod(runtime_file(""), 0755);
    qog_test_output output = QOG_RUN("qogd");
    chmod(runtime_file(""), 0700);
    assert_refuses(output, QOG_FAILED, "only you can enter");
}

static void polling_threads_give_the_same_answers(void **state) {
    (void)state;
    setenv("QOG_SPIN", "500", 1);
    start_server(NULL);
    unsetenv("QOG_SPIN");
    for (int round = 1; round <= 10; round++) {
        qog_model *model = load_pattern("p", 20, round);
        qog_view *view = acquire(model, NULL);
        assert_pattern(view, round);
        qog_view_release(view);
        qog_model_close(model);
        usleep(100 * (unsigned)round);
    }
}

static void another_user_is_turned_away_whatever_the_mode(void **state) {
    (void)state;
    if (geteuid() != 0)
        skip();
    chmod(qog_test_folder(), 0711);
    chmod(daemon_under_test.socket, 0666);
    qog_server *theirs = NULL;
    bool switched = seteuid(65534) == 0;
    qog_status status = qog_server_connect(NULL, &theirs);
    assert_int_equal(seteuid(0), 0);
    chmod(qog_test_folder(), 0700);
    qog_server_close(theirs);
    if (!switched || strstr(qog_error_message(), "cannot reach"))
        skip();
    assert_int_equal(status, QOG_NO_SERVER);
    QOG_ASSERT_CONTAINS(qog_error_message(), "belongs to user 0, not 65534");
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_private_server_ends_with_its_client),
        BARE_TEST(a_joinable_server_outlasts_its_guests_and_ends_with_its_starter),
        BARE_TEST(a_failed_start_gives_the_reason),
        cmocka_unit_test_teardown(a_shared_server_is_detached_and_stops_when_asked, stop_detached),
        cmocka_unit_test_teardown(a_full_log_makes_way_for_a_new_one, stop_detached),
        cmocka_unit_test_teardown(racing_starters_end_up_with_one_server, stop_detached),
        TEST(the_socket_is_private_and_has_one_server),
        TEST(a_stale_socket_is_replaced),
        BARE_TEST(unusable_paths_and_flags_are_refused_in_one_line),
        BARE_TEST(polling_threads_give_the_same_answers),
        TEST(another_user_is_turned_away_whatever_the_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
