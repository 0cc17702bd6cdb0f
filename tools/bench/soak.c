/* The soak suite: its cases, and the server that each of them gets. */
#include "soak.h"

#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30, GLANCE_MICROSECONDS = 500 };

qog_status soak_spawn(const char *const *arguments, int output, pid_t *pid) {
    char program[PATH_MAX];
    QOG_TRY(bench_find_program(arguments[0], program));
    *pid = fork();
    if (*pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execv(program, (char *const *)arguments);
        _exit(127);
    }
    return *pid > 0 ? QOG_OK
                    : QOG_FAIL(QOG_FAILED, "cannot fork: %s; raise `ulimit -u`", strerror(errno));
}

static int open_log(int flags) {
    char path[PATH_MAX];
    bench_path("soak.log", path);
    return open(path, flags | O_CLOEXEC, 0600);
}

qog_status soak_spawn_server(soak *run) {
    char state[PATH_MAX];
    bench_path("state", state);
    const char *device = run->context->device;
    const char *arguments[] = {"qogd",
                               "--socket",
                               run->socket,
                               "--work-limit=0",
                               "--backend",
                               run->on_gpu ? "cuda" : "cpu",
                               run->keeps_state        ? "--state-dir"
                               : device && run->on_gpu ? "--device"
                                                       : NULL,
                               run->keeps_state ? state : device,
                               NULL};
    int log = open_log(O_WRONLY | O_CREAT | O_TRUNC);
    qog_status status = soak_spawn(arguments, log, &run->pid);
    close(log);
    return status;
}

qog_status soak_connect(const char *socket, qog_server **server) {
    return qog_server_connect(
        &(qog_connect_options){.size = sizeof(qog_connect_options), .socket = socket}, server);
}

qog_status soak_start_server(soak *run) {
    QOG_TRY(soak_spawn_server(run));
    double deadline = qog_clock_seconds() + PATIENCE_SECONDS;
    for (siginfo_t end = {0};; usleep(GLANCE_MICROSECONDS)) {
        qog_status status = soak_connect(run->socket, &run->server);
        waitid(P_PID, (id_t)run->pid, &end, WEXITED | WNOHANG | WNOWAIT);
        if (status != QOG_NO_SERVER || end.si_pid || qog_clock_seconds() > deadline)
            return status;
    }
}

/* Returns its wait status. */
static int end_server(soak *run, int signal) {
    int ending = 0;
    qog_server_close(run->server);
    if (run->pid > 0 && kill(run->pid, signal) == 0)
        waitpid(run->pid, &ending, 0);
    run->server = NULL;
    run->pid = 0;
    return ending;
}

static qog_status stop_server(soak *run, int signal) {
    int ending = end_server(run, signal);
    if (ending == 0 || (signal == SIGKILL && WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL))
        return QOG_OK;
    char text[4096];
    int log = open_log(O_RDONLY);
    for (ssize_t size; (size = read(log, text, sizeof text)) > 0;)
        fwrite(text, 1, (size_t)size, stderr);
    close(log);
    return QOG_FAIL(QOG_FAILED, "the server did not end well; see its log, on standard error");
}

qog_status soak_kill_server(soak *run) {
    return stop_server(run, SIGKILL);
}

void soak_let_go(soak *run) {
    for (int k = 0; k < SOAK_VIEWS; k++) {
        qog_view_release(run->views[k]);
        run->views[k] = NULL;
    }
    qog_model_close(run->model);
    run->model = NULL;
}

qog_status soak_read_status(const soak *run, qog_server_info *info) {
    qog_server_info *read;
    QOG_TRY(qog_server_status(run->server, &read));
    *info = (qog_server_info){.models = read->models,
                              .views = read->views,
                              .leases = read->leases,
                              .bytes_used = read->bytes_used,
                              .builds = read->builds};
    qog_free(read);
    return QOG_OK;
}

qog_status soak_await_empty(const soak *run, qog_server_info *info) {
    for (double deadline = qog_clock_seconds() + PATIENCE_SECONDS;; usleep(GLANCE_MICROSECONDS)) {
        QOG_TRY(soak_read_status(run, info));
        if ((!info->leases && !info->bytes_used) || qog_clock_seconds() > deadline)
            return QOG_OK;
    }
}

qog_status soak_want_none(const char *key, int64_t count) {
    report_goal(key, (double)count, GOAL_AT_MOST, 0);
    return count > 0 ? QOG_FAIL(QOG_FAILED, "%s should be 0; please report this", key) : QOG_OK;
}

qog_status soak_finish_empty(const soak *run) {
    qog_server_info info;
    QOG_TRY(soak_await_empty(run, &info));
    QOG_TRY(soak_want_none("leases_left", info.leases));
    return soak_want_none("memory_left_bytes", info.bytes_used);
}

typedef struct scenario {
    soak_play *play;
    int64_t rounds;
    bool keeps_state;
} scenario;

static qog_status run_scenario(bench *context, const bench_case *item, problem *made) {
    (void)made;
    const scenario *chosen = item->detail;
    soak run = {.context = context,
                .rounds = (chosen->rounds + context->shrink - 1) / context->shrink,
                .on_gpu = context->plain != &cpu_baseline && !chosen->keeps_state,
                .keeps_state = chosen->keeps_state,
                .line.socket = -1};
    bench_path("soak", run.socket);
    report_figure("rounds", (double)run.rounds);
    double start = qog_clock_seconds();
    qog_status status = soak_start_server(&run);
    if (status == QOG_OK)
        status = chosen->play(&run);
    for (int k = 0; k < SOAK_PEERS; k++)
        soak_peer_kill(&run.peers[k]);
    qog_line_close(&run.line);
    soak_let_go(&run);
    QOG_TRY(stop_server(&run, SIGTERM));
    report_figure("whole_seconds", qog_clock_seconds() - start);
    return status;
}

#define SCENARIO(title, ...)                                                \
    {                                                                       \
        .name = (title), .run = run_scenario, .detail = &(const scenario) { \
            .play = __VA_ARGS__                                             \
        }                                                                   \
    }

const bench_case soak_cases[] = {
    SCENARIO("kill-leasing", soak_kill_leasing, .rounds = 100),
    SCENARIO("kill-mapped", soak_kill_mapped, .rounds = 10),
    SCENARIO("kill-building", soak_kill_building, .rounds = 10),
    SCENARIO("readers", soak_change_under_readers, .rounds = 200),
    SCENARIO("map-twice", soak_map_twice, .rounds = 200),
    SCENARIO("map-at-once", soak_map_at_once, .rounds = 10),
    SCENARIO("stale-ids", soak_use_stale_ids, .rounds = 3),
    SCENARIO("tiny-views", soak_keep_tiny_views, .rounds = 5),
    SCENARIO("build-and-drop", soak_build_and_drop, .rounds = 10000),
    SCENARIO("connect-and-vanish", soak_connect_and_vanish, .rounds = 10000),
    SCENARIO("crowd", soak_serve_crowd, .rounds = 12),
    SCENARIO("server-kills", soak_kill_server_often, .rounds = 200, .keeps_state = true),
    {0},
};
