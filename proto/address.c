/* Where client and server meet. */
#include "address.h"

#include "fail.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_our_folder(const char *path) {
    struct stat folder;
    return path && path[0] == '/' && strlen(path) < PATH_MAX - NAME_MAX - 8 &&
           stat(path, &folder) == 0 && S_ISDIR(folder.st_mode) && folder.st_uid == geteuid();
}

qog_status qog_runtime_path(const char *name, bool create, qog_path *path) {
    /* `su` and `sudo` can leave another user's folder in the variable. */
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    int length = is_our_folder(runtime)
                     ? snprintf(path->text, sizeof path->text, "%s/qog", runtime)
                     : snprintf(path->text, sizeof path->text, "/tmp/qog-%u", (unsigned)geteuid());
    if (create && mkdir(path->text, 0700) && errno != EEXIST)
        return QOG_FAIL(QOG_FAILED,
                        "cannot make the folder %s: %s; set XDG_RUNTIME_DIR to a folder of yours",
                        path->text, strerror(errno));
    struct stat folder;
    if (lstat(path->text, &folder) == 0 &&
        (!S_ISDIR(folder.st_mode) || folder.st_uid != geteuid() || (folder.st_mode & 077)))
        return QOG_FAIL(QOG_FAILED,
                        "%s is not a folder that only you can enter; remove it, or set "
                        "XDG_RUNTIME_DIR to a folder of yours",
                        path->text);
    snprintf(path->text + length, sizeof path->text - (size_t)length, "/%s", name);
    return QOG_OK;
}

qog_status qog_address_resolve(const char *socket, bool create, struct sockaddr_un *address) {
    qog_path usual;
    if (socket && !*socket)
        return QOG_FAIL(QOG_INVALID, "the socket's path is empty; give one, or leave it out");
    if (!socket)
        socket = getenv("QOG_SOCKET");
    if (!socket || !*socket) {
        QOG_TRY(qog_runtime_path("qogd.sock", create, &usual));
        socket = usual.text;
    }
    size_t length = strlen(socket);
    if (length >= sizeof address->sun_path)
        return QOG_FAIL(QOG_INVALID,
                        "the socket path %s has %zu bytes, and the system allows %zu; give a "
                        "shorter one with --socket or QOG_SOCKET",
                        socket, length, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, socket, length + 1);
    return QOG_OK;
}
