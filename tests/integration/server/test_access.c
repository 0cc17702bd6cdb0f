/* Who may use the server, from where, and what its administrator gets to see. */
#include "fixture.h"

#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { STRANGER = 65534, GROUP = 4242, CANNOT_SWITCH = 99 };

typedef struct outcome {
    int status;
    const char *message;
} outcome;

/* Runs `act` in a forked child, and gives its status and its error message. */
static outcome in_child(int (*act)(const void *context), const void *context) {
    int ends[2], status;
    char message[1024] = "";
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        status = act(context);
        dprintf(ends[1], "%s", qog_error_message());
        _exit(status);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(read(ends[0], message, sizeof message - 1) >= 0 && WIFEXITED(status));
    close(ends[0]);
    return (outcome){WEXITSTATUS(status), qog_test_format("%s", message)};
}

static int view_p(const void *options) {
    qog_server *own = NULL;
    qog_model *model = NULL;
    qog_view *view = NULL;
    qog_status status = qog_server_connect(NULL, &own);
    if (status == QOG_OK)
        status = qog_model_open(own, "p", &model);
    if (status == QOG_OK)
        status = qog_view_acquire(model, options, &view);
    qog_view_release(view);
    qog_model_close(model);
    qog_server_close(own);
    return (int)status;
}

typedef struct groups {
    gid_t own, supplementary;
} groups;

static int view_as_stranger(const void *context) {
    const groups *ids = context;
    if (setgroups(2, (gid_t[]){GROUP - 1, ids->supplementary}) || setgid(ids->own) ||
        setuid(STRANGER) || access(qog_test_folder(), X_OK))
        return CANNOT_SWITCH;
    return view_p(VIEW(.unmapped = true));
}

static void assert_stranger(groups ids, int status, const char *cause) {
    chmod(qog_test_folder(), 0711);
    outcome got = in_child(view_as_stranger, &ids);
    chmod(qog_test_folder(), 0700);
    if (got.status == CANNOT_SWITCH)
        skip();
    QOG_ASSERT_CONTAINS(got.message, cause);
    assert_int_equal(got.status, status);
}

static void members_of_the_group_are_let_in_and_others_told_why_not(void **state) {
    (void)state;
    if (chown(qog_test_write("probe", ""), STRANGER, GROUP))
        skip();
    start_server(QOG_LIST("--allow-group", qog_test_format("%d", GROUP)));
    qog_model_close(load_pattern("p", 4, 1));
    assert_stranger((groups){GROUP, STRANGER}, QOG_OK, "");
    assert_stranger((groups){STRANGER, GROUP}, QOG_OK, "");
    assert_stranger((groups){STRANGER, STRANGER}, QOG_NO_SERVER, "user 65534 has no permission");
    chmod(daemon_under_test.socket, 0666);
    assert_stranger((groups){STRANGER, STRANGER}, QOG_NO_SERVER,
                    "4242, which user 65534 is not in");
    const char *log = qog_test_server_stop(&daemon_under_test);
    QOG_ASSERT_CONTAINS(log, "of user 65534\n");
    QOG_ASSERT_CONTAINS(log, "turned away process");
}

static void a_group_must_exist_and_be_able_to_reach_the_socket(void **state) {
    (void)state;
    const char *socket = qog_test_path("group.sock");
    qog_test_output output =
        QOG_RUN("qogctl", "start", "--socket", socket, "--allow-group", "no such");
    assert_int_equal(output.status, QOG_INVALID);
    QOG_ASSERT_CONTAINS(output.err, "there is no group 'no such'");
    const struct group *own = getgrgid(getegid());
    const char *name = own ? qog_test_format("%s", own->gr_name) : qog_test_format("%u", getegid());
    output = QOG_RUN("qogd", "--allow-group", name);
    assert_int_equal(output.status, QOG_INVALID);
    QOG_ASSERT_CONTAINS(output.err, "a folder that the group can enter");
    start_server(QOG_LIST("--allow-group", name));
    struct stat file;
    assert_int_equal(stat(daemon_under_test.socket, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0660);
}

static void show_names_the_holder_of_each_lease(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 4, 1);
    qog_test_process peer = spawn_peer("hold", "p");
    await_peer(&peer);
    qog_view *other = acquire(model, VIEW(.layout = QOG_CSR)), *same = acquire(model, NULL);
    const char *shown = QOG_RUN("qogctl", "show", "p").out;
    QOG_ASSERT_CONTAINS(
        shown, qog_test_format("2 leases, held by processes %d, %d\n", peer.pid, getpid()));
    QOG_ASSERT_CONTAINS(shown, qog_test_format("1 lease, held by process %d\n", getpid()));
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "show", "p", "--json").out,
                        qog_test_format("\"holders\": [%d, %d]", peer.pid, getpid()));
    qog_view_release(other);
    qog_view_release(same);
    qog_model_close(model);
    pid_t pid = peer.pid;
    kill_peer(&peer);
    AWAIT(status_now().leases == 0);
    QOG_ASSERT_CONTAINS(qog_test_server_stop(&daemon_under_test),
                        qog_test_format("process %d left while it held 1 lease\n", pid));
}

static void the_log_tells_of_names_and_escapes_them(void **state) {
    (void)state;
    const char *name = "é\\n\xc2\x9b%s\xff";
    qog_model_close(load_pattern(name, 4, 1));
    QOG_ASSERT_OK(qog_model_drop(server, name));
    const char *log = qog_test_server_stop(&daemon_under_test), *safe = "é\\x5cn\\xc2\\x9b%s\\xff";
    QOG_ASSERT_CONTAINS(
        log, qog_test_format("loaded %s@1, of 4 bits, for process %d\n", safe, getpid()));
    QOG_ASSERT_CONTAINS(log, qog_test_format("dropped %s@1 for process %d\n", safe, getpid()));
}

/* Whether the views are on a GPU, which this process has then started. */
static bool map_once(qog_view_info *info) {
    qog_model *model = load_pattern("p", 4, 1);
    qog_view *view = acquire(model, NULL);
    *info = *qog_view_describe(view);
    qog_view_release(view);
    qog_model_close(model);
    return info->device >= 0;
}

static void a_forked_child_maps_or_is_told_why_it_cannot(void **state) {
    (void)state;
    bool on_gpu = map_once(&(qog_view_info){0});
    outcome got = in_child(view_p, NULL);
    QOG_ASSERT_CONTAINS(got.message, on_gpu ? "forked from one that uses CUDA" : "");
    assert_int_equal(got.status, on_gpu ? QOG_FAILED : QOG_OK);
    assert_int_equal(in_child(view_p, VIEW(.unmapped = true)).status, QOG_OK);
    AWAIT(status_now().leases == 0);
}

static qog_test_output check_seeing(const char *devices) {
    return qog_test_run((qog_test_command){
        .arguments = QOG_LIST(qog_test_companion("test_server_access"), "check", "p"),
        .environment = QOG_LIST(qog_test_format("CUDA_VISIBLE_DEVICES=%s", devices))});
}

static void a_client_that_hides_the_gpu_is_told_so(void **state) {
    (void)state;
    bool on_gpu = map_once(&(qog_view_info){0});
    qog_test_output output = check_seeing("");
    QOG_ASSERT_CONTAINS(output.err, on_gpu ? "check CUDA_VISIBLE_DEVICES" : "");
    assert_string_equal(output.out, on_gpu ? "" : "-1\n");
    AWAIT(status_now().leases == 0);
}

/* With one GPU, this shows only that it may be named by its UUID. */
static void a_client_that_reorders_the_gpus_finds_the_right_one(void **state) {
    (void)state;
    qog_test_need_gpu();
    qog_view_info info;
    assert_true(map_once(&info));
    qog_device_list *list;
    QOG_ASSERT_OK(qog_device_list_read(&list));
    int gpus = 0;
    while (strcmp(list->devices[gpus]->backend, "cuda") == 0)
        gpus++;
    const char *reversed = list->devices[0]->uuid;
    for (int k = 1; k < gpus; k++)
        reversed = qog_test_format("%s,%s", list->devices[k]->uuid, reversed);
    qog_test_output output = check_seeing(reversed);
    qog_free(list);
    assert_string_equal(output.out, qog_test_format("%d\n", gpus - 1 - info.device));
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        BARE_TEST(members_of_the_group_are_let_in_and_others_told_why_not),
        BARE_TEST(a_group_must_exist_and_be_able_to_reach_the_socket),
        TEST(show_names_the_holder_of_each_lease),
        TEST(the_log_tells_of_names_and_escapes_them),
        TEST(a_forked_child_maps_or_is_told_why_it_cannot),
        TEST(a_client_that_hides_the_gpu_is_told_so),
        TEST(a_client_that_reorders_the_gpus_finds_the_right_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
