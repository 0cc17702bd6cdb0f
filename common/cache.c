/* The user's cache folder, whose files may be lost or damaged at any time. */
#include "cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool extend(char path[PATH_MAX], const char *separator, const char *name) {
    size_t used = strlen(path);
    return (size_t)snprintf(path + used, PATH_MAX - used, "%s%s", separator, name) <
           PATH_MAX - used;
}

bool qog_cache_locate(const char *name, char path[PATH_MAX]) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    *path = '\0';
    if (base && *base == '/' ? !extend(path, "", base)
                             : !home || *home != '/' || !extend(path, home, "/.cache"))
        return false;
    mkdir(path, 0700);
    if (!extend(path, "/", "qog"))
        return false;
    mkdir(path, 0700);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 022) &&
           extend(path, "/", name);
}

void qog_cache_write(const char *path, const struct iovec *parts, int count) {
    char temporary[PATH_MAX] = "";
    int descriptor = extend(temporary, path, ".XXXXXX") ? mkostemp(temporary, O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    size_t size = 0;
    for (int k = 0; k < count; k++)
        size += parts[k].iov_len;
    bool whole = writev(descriptor, parts, count) == (ssize_t)size;
    if (close(descriptor) != 0 || !whole || rename(temporary, path) != 0)
        unlink(temporary);
}
