/* Finding qogd and starting it. */
#include "start.h"

#include "address.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLIENT_DESCRIPTOR = 3 };

static bool is_near(const char *file, const char *relative, qog_path *program) {
    if (!file || !realpath(file, program->text))
        return false;
    char *name = strrchr(program->text, '/') + 1;
    size_t room = sizeof program->text - (size_t)(name - program->text);
    return (size_t)snprintf(name, room, "%s", relative) < room && access(program->text, X_OK) == 0;
}

static const char *find_program(qog_path *room) {
    static const char in_library = 0;
    const char *given = getenv("QOG_SERVER_PROGRAM");
    if (given && *given)
        return given;
    Dl_info library = {0};
    dladdr(&in_library, &library);
    bool found = is_near("/proc/self/exe", "qogd", room) ||
                 is_near(library.dli_fname, QOG_LIBRARY_TO_PROGRAMS "/qogd", room) ||
                 is_near(library.dli_fname, "../bin/qogd", room);
    return found ? room->text : "qogd";
}

/* The server gets nothing of ours but its end of the connection, and, if it has no log, standard
 * error. Its own session keeps a Ctrl-C meant for us away from it. Returns an errno value. */
static int spawn(const char *const *arguments, int socket, const char *log, pid_t *pid) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    bool failed =
        posix_spawn_file_actions_adddup2(&files, socket, CLIENT_DESCRIPTOR) ||
        posix_spawn_file_actions_addclosefrom_np(&files, CLIENT_DESCRIPTOR + 1) ||
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
        (log && posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log,
                                                 O_WRONLY | O_CREAT | O_APPEND, 0600));
    int error = failed ? ENOMEM
                       : posix_spawnp(pid, arguments[0], &files, &attributes,
                                      (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int spawn_connected(qog_server *server, const char *const *arguments, const char *log,
                           pid_t *pid) {
    int ends[2];
    qog_forks_hold();
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    if (!error) {
        error = spawn(arguments, ends[1], log, pid);
        server->requests.socket = ends[0];
        close(ends[1]);
    }
    qog_forks_resume();
    return error;
}

qog_status qog_server_spawn(qog_server *server, const char *socket, const char *const *arguments) {
    qog_path room, log;
    if (socket)
        QOG_TRY(qog_runtime_path(QOG_LOG_NAME, true, &log));
    const char *program = find_program(&room);
    const char *kind = socket ? "--detach" : server->joinable ? "--joinable" : "--private";
    const char *ours[] = {program, kind, "--socket", socket};
    size_t our_count = socket ? 4 : 2, count = 0;
    while (arguments && arguments[count])
        count++;
    const char **all = calloc(our_count + count + 1, sizeof *all);
    if (!all)
        return QOG_NO_MEMORY();
    for (size_t k = 0; k < our_count + count; k++)
        all[k] = k < our_count ? ours[k] : arguments[k - our_count];
    pid_t pid = 0;
    int error = spawn_connected(server, all, socket ? log.text : NULL, &pid);
    free(all);
    if (error)
        return QOG_FAIL(QOG_NO_SERVER,
                        "cannot start %s: %s; put qogd on the PATH, or name it in "
                        "QOG_SERVER_PROGRAM",
                        program, strerror(error));
    server->child = pid;
    return QOG_OK;
}
