/* Running the build's programs, with their output captured. */
#include "support.h"

#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 300, CANNOT_RUN = 127 };

/* This program is BUILD/test/NAME. */
static const char *in_build(const char *folder, const char *name) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        QOG_TEST_FAIL("cannot find this program: %s", strerror(errno));
    return qog_test_format("%s/%s/%s", dirname(dirname(self)), folder, name);
}

const char *qog_test_program(const char *name) {
    return strchr(name, '/') ? name : in_build("bin", name);
}

const char *qog_test_companion(const char *name) {
    return in_build("test", name);
}

static size_t list_length(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

void qog_test_list_append(const char *list[static QOG_LIST_ROOM], const char *const *more) {
    size_t count = list_length(list), added = list_length(more);
    if (count + added >= QOG_LIST_ROOM)
        QOG_TEST_FAIL("a list holds at most %d strings", QOG_LIST_ROOM - 1);
    for (size_t k = 0; k < added; k++)
        list[count + k] = more[k];
}

static bool names_key(const char *const *list, const char *entry) {
    size_t key = strcspn(entry, "=");
    for (; list && *list; list++)
        if (strcspn(*list, "=") == key && strncmp(*list, entry, key) == 0)
            return true;
    return false;
}

/* The last change to a key wins. The caller frees the array. */
static const char **changed_environment(const char *const *changes) {
    size_t room = list_length((const char *const *)environ) + list_length(changes) + 1, count = 0;
    const char **merged = calloc(room, sizeof *merged);
    if (!merged)
        QOG_TEST_FAIL("no memory for an environment");
    for (char **entry = environ; *entry; entry++)
        if (!names_key(changes, *entry))
            merged[count++] = *entry;
    for (; changes && *changes; changes++)
        if (strchr(*changes, '=') && !names_key(changes + 1, *changes))
            merged[count++] = *changes;
    return merged;
}

static bool redirect(int descriptor, const char *path, int flags) {
    int opened = open(path, flags, 0600);
    return opened == descriptor ||
           (opened >= 0 && dup2(opened, descriptor) >= 0 && close(opened) == 0);
}

qog_test_process qog_test_spawn(qog_test_command command) {
    static int serial;
    qog_test_process process = {.name = qog_test_program(command.arguments[0])};
    if (access(process.name, X_OK) != 0)
        QOG_TEST_FAIL("cannot run %s: %s", process.name, strerror(errno));
    pid_t parent = getpid();
    process.out_path = qog_test_write(qog_test_format(".out-%d-%d", parent, ++serial), "");
    process.err_path = qog_test_write(qog_test_format(".err-%d-%d", parent, serial), "");
    const char **environment = changed_environment(command.environment);
    process.pid = fork();
    if (process.pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
            redirect(STDIN_FILENO, command.input ? command.input : "/dev/null", O_RDONLY) &&
            redirect(STDOUT_FILENO, process.out_path, O_WRONLY | O_APPEND) &&
            redirect(STDERR_FILENO, process.err_path, O_WRONLY | O_APPEND))
            execve(process.name, (char *const *)command.arguments, (char *const *)environment);
        _exit(CANNOT_RUN);
    }
    free(environment);
    if (process.pid < 0)
        QOG_TEST_FAIL("cannot start %s: %s", process.name, strerror(errno));
    return process;
}

/* Returns false if the process had to be killed. */
static bool reap(pid_t pid, int *status) {
    double start = qog_clock_seconds();
    for (;;) {
        pid_t ended = waitpid(pid, status, WNOHANG);
        if (ended == pid)
            return true;
        if (ended < 0 && errno != EINTR)
            QOG_TEST_FAIL("cannot wait for process %d: %s", pid, strerror(errno));
        double waited = qog_clock_seconds() - start;
        if (waited > PATIENCE_SECONDS) {
            kill(pid, SIGKILL);
            waitpid(pid, status, 0);
            return false;
        }
        usleep(waited < 0.1 ? 500 : 5000);
    }
}

qog_test_output qog_test_wait(qog_test_process *process) {
    pid_t pid = process->pid;
    if (pid <= 0)
        QOG_TEST_FAIL("this process has been waited for already");
    process->pid = 0;
    int status = 0;
    bool ended = reap(pid, &status);
    qog_test_output output = {
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .err = qog_test_read(process->err_path, NULL),
    };
    output.out = qog_test_read(process->out_path, &output.out_size);
    /* A sanitizer exits with 1, like an ordinary failure, so only its words give it away. */
    if (!ended || strstr(output.err, "Sanitizer:") || strstr(output.err, ": runtime error: ")) {
        fputs(output.err, stderr);
        QOG_TEST_FAIL("%s %s", process->name, ended ? "has a sanitizer's report" : "hung");
    }
    return output;
}

qog_test_output qog_test_run(qog_test_command command) {
    qog_test_process process = qog_test_spawn(command);
    return qog_test_wait(&process);
}
