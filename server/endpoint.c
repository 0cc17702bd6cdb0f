/* The socket file, and the lock that makes it one server's. */
#include "endpoint.h"

#include "fail.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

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

qog_status qog_endpoint_lock(qog_endpoint *endpoint, const char *socket) {
    QOG_TRY(qog_address_resolve(socket, true, &endpoint->address));
    snprintf(endpoint->lock_path, sizeof endpoint->lock_path, "%s.lock",
             endpoint->address.sun_path);
    QOG_TRY(take_lock(endpoint));
    return clear_stale(endpoint);
}

qog_status qog_endpoint_listen(qog_endpoint *endpoint) {
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return unusable(endpoint, errno);
    if (bind(listener, (struct sockaddr *)&endpoint->address, sizeof endpoint->address)) {
        int error = errno;
        close(listener);
        return unusable(endpoint, error);
    }
    endpoint->listener = listener;
    /* Nobody can connect before `listen`. */
    if (chmod(endpoint->address.sun_path, 0600) || listen(listener, SOMAXCONN))
        return unusable(endpoint, errno);
    return QOG_OK;
}

void qog_endpoint_deafen(qog_endpoint *endpoint) {
    if (endpoint->listener < 0)
        return;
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
