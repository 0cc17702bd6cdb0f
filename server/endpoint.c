/* The socket file, and the lock that makes it one server's. */
#include "endpoint.h"

#include "fail.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PASSED_SOCKET = 3 };

static qog_status unusable(const qog_endpoint *endpoint, int error) {
    return QOG_FAIL(error == ENOENT || error == ENOTDIR ? QOG_INVALID : QOG_FAILED,
                    "cannot listen at %s: %s; give --socket a path in a folder of yours",
                    endpoint->address.sun_path, strerror(error));
}

static qog_status taken(qog_endpoint *endpoint) {
    endpoint->contended = true;
    return QOG_FAIL(QOG_FAILED,
                    "a server already runs at %s; use it, stop it, or give another --socket",
                    endpoint->address.sun_path);
}

static qog_status take_lock(qog_endpoint *endpoint) {
    while (endpoint->lock < 0) {
        int lock = open(endpoint->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (lock < 0)
            return unusable(endpoint, errno);
        if (flock(lock, LOCK_EX | LOCK_NB)) {
            int error = errno;
            close(lock);
            return error == EWOULDBLOCK ? taken(endpoint) : unusable(endpoint, error);
        }
        /* A server that was stopping may have removed the file that we opened. */
        struct stat ours, named;
        if (fstat(lock, &ours) == 0 && lstat(endpoint->lock_path, &named) == 0 &&
            ours.st_ino == named.st_ino)
            endpoint->lock = lock;
        else
            close(lock);
    }
    return QOG_OK;
}

/* Only a socket that refuses connections is known to be left over. */
static qog_status clear_stale(qog_endpoint *endpoint) {
    const char *path = endpoint->address.sun_path;
    struct stat file;
    if (lstat(path, &file))
        return QOG_OK;
    if (!S_ISSOCK(file.st_mode))
        return QOG_FAIL(QOG_INVALID, "%s exists and is not a socket; give --socket another path",
                        path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return unusable(endpoint, errno);
    bool stale = connect(probe, (struct sockaddr *)&endpoint->address, sizeof endpoint->address) &&
                 errno == ECONNREFUSED;
    close(probe);
    if (!stale)
        return taken(endpoint);
    qog_log("removing the socket that an earlier server left at %s", path);
    return unlink(path) ? unusable(endpoint, errno) : QOG_OK;
}

/* A child of an activated process inherits the variables, but not the socket. */
static bool is_activated(void) {
    char ours[24];
    snprintf(ours, sizeof ours, "%d", getpid());
    const char *pid = getenv("LISTEN_PID");
    return pid && strcmp(pid, ours) == 0 && getenv("LISTEN_FDS");
}

static int passed_option(int name) {
    int value = 0;
    socklen_t size = sizeof value;
    return getsockopt(PASSED_SOCKET, SOL_SOCKET, name, &value, &size) ? 0 : value;
}

/* It needs no lock: the socket answers for as long as its manager runs, which keeps others away. */
static qog_status adopt(qog_endpoint *endpoint, const char *socket) {
    const char *count = getenv("LISTEN_FDS"), *path = endpoint->address.sun_path;
    socklen_t size = sizeof endpoint->address;
    if (!count || strcmp(count, "1") != 0 || passed_option(SO_DOMAIN) != AF_UNIX ||
        passed_option(SO_TYPE) != SOCK_STREAM || !passed_option(SO_ACCEPTCONN) ||
        getsockname(PASSED_SOCKET, (struct sockaddr *)&endpoint->address, &size) ||
        size > sizeof endpoint->address || !*path)
        return QOG_FAIL(QOG_INVALID, "LISTEN_FDS does not pass one listening socket file; give the "
                                     "socket unit one ListenStream=PATH, and Accept=no");
    if (socket && strcmp(socket, path) != 0)
        return QOG_FAIL(QOG_INVALID, "the socket unit listens at %s, not at %s; leave out --socket",
                        path, socket);
    if (fcntl(PASSED_SOCKET, F_SETFD, FD_CLOEXEC) || fcntl(PASSED_SOCKET, F_SETFL, O_NONBLOCK))
        return unusable(endpoint, errno);
    endpoint->listener = PASSED_SOCKET;
    return QOG_OK;
}

qog_status qog_endpoint_claim(qog_endpoint *endpoint, const char *socket) {
    if (is_activated())
        return adopt(endpoint, socket);
    QOG_TRY(qog_address_resolve(socket, true, &endpoint->address));
    snprintf(endpoint->lock_path, sizeof endpoint->lock_path, "%s.lock",
             endpoint->address.sun_path);
    QOG_TRY(take_lock(endpoint));
    return clear_stale(endpoint);
}

qog_status qog_endpoint_invent(qog_endpoint *endpoint) {
    unsigned long long draw = (unsigned long long)getpid();
    char name[32];
    qog_path path;
    if (getrandom(&draw, sizeof draw, 0) < 0)
        qog_log("naming the socket after the process: %s", strerror(errno));
    snprintf(name, sizeof name, "%016llx.sock", draw);
    QOG_TRY(qog_runtime_path(name, true, &path));
    return qog_address_resolve(path.text, false, &endpoint->address);
}

static qog_status find_group(const char *name, gid_t *group) {
    const struct group *known = getgrnam(name);
    unsigned long long number = known ? known->gr_gid : strtoull(name, NULL, 10);
    if (!known && (name[strspn(name, "0123456789")] || number >= (gid_t)-1))
        return QOG_FAIL(QOG_INVALID,
                        "there is no group '%s'; give --allow-group one that `id` lists", name);
    *group = (gid_t)number;
    return QOG_OK;
}

qog_status qog_endpoint_allow(qog_endpoint *endpoint, const char *group) {
    if (!group)
        return QOG_OK;
    QOG_TRY(find_group(group, &endpoint->group));
    qog_path own;
    if (qog_runtime_path("", false, &own) == QOG_OK &&
        strncmp(endpoint->address.sun_path, own.text, strlen(own.text)) == 0)
        return QOG_FAIL(QOG_INVALID,
                        "only you can enter %s; with --allow-group, give --socket a path in a "
                        "folder that the group can enter",
                        own.text);
    endpoint->group_name = group;
    qog_log("letting in the members of the group %s", group);
    return QOG_OK;
}

/* By the groups that the process had when it connected, as the system judges a file. */
static bool has_supplementary_group(int socket, gid_t group) {
    socklen_t size = 0;
    getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    gid_t *groups = size ? malloc(size) : NULL;
    bool found = false;
    if (groups && getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t k = 0; k < size / sizeof *groups; k++)
            found |= groups[k] == group;
    free(groups);
    return found;
}

qog_status qog_endpoint_admit(const qog_endpoint *endpoint, int socket, pid_t *pid) {
    struct ucred peer = {.uid = (uid_t)-1, .gid = (gid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    *pid = peer.pid;
    if (peer.uid == geteuid())
        return QOG_OK;
    if (!endpoint->group_name)
        return QOG_FAIL(QOG_NO_SERVER,
                        "this server belongs to user %u, not %u; start your own on another socket, "
                        "or have it started with --allow-group",
                        (unsigned)geteuid(), (unsigned)peer.uid);
    if (peer.gid != endpoint->group && !has_supplementary_group(socket, endpoint->group))
        return QOG_FAIL(QOG_NO_SERVER,
                        "this server is for user %u and the group %s, which user %u is not in; "
                        "join it and log in again, or start your own on another socket",
                        (unsigned)geteuid(), endpoint->group_name, (unsigned)peer.uid);
    qog_log("let in process %d, of user %u", (int)peer.pid, (unsigned)peer.uid);
    return QOG_OK;
}

static ino_t file_at(const qog_endpoint *endpoint) {
    struct stat file;
    return lstat(endpoint->address.sun_path, &file) ? 0 : file.st_ino;
}

qog_status qog_endpoint_listen(qog_endpoint *endpoint) {
    if (endpoint->listener >= 0)
        return QOG_OK;
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return unusable(endpoint, errno);
    if (bind(listener, (struct sockaddr *)&endpoint->address, sizeof endpoint->address)) {
        int error = errno;
        close(listener);
        return unusable(endpoint, error);
    }
    endpoint->listener = listener;
    endpoint->file = file_at(endpoint);
    /* Nobody can connect before `listen`. */
    const char *path = endpoint->address.sun_path;
    if (endpoint->group_name && lchown(path, (uid_t)-1, endpoint->group))
        return QOG_FAIL(QOG_FAILED,
                        "cannot give the socket to the group %s: %s; name one that `id` lists",
                        endpoint->group_name, strerror(errno));
    if (chmod(path, endpoint->group_name ? 0660 : 0600) || listen(listener, SOMAXCONN))
        return unusable(endpoint, errno);
    return QOG_OK;
}

void qog_endpoint_deafen(qog_endpoint *endpoint) {
    if (endpoint->listener < 0)
        return;
    /* A service manager takes the path over without asking. */
    if (endpoint->file && endpoint->file == file_at(endpoint))
        unlink(endpoint->address.sun_path);
    close(endpoint->listener);
    endpoint->listener = -1;
}

void qog_endpoint_close(qog_endpoint *endpoint) {
    qog_endpoint_deafen(endpoint);
    if (endpoint->lock < 0)
        return;
    unlink(endpoint->lock_path);
    close(endpoint->lock);
    endpoint->lock = -1;
}
