/* The user's cache folder, whose files may be lost or damaged at any time. */
#include "cache.h"

#include "text.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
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

void qog_cache_touch(const char *path) {
    utimensat(AT_FDCWD, path, NULL, 0);
}

typedef struct entry {
    double used;
    int64_t bytes;
    char name[NAME_MAX + 1];
} entry;

static int newest_first(const void *left, const void *right) {
    double a = ((const entry *)left)->used, b = ((const entry *)right)->used;
    return (a < b) - (a > b);
}

static qog_text list_entries(DIR *folder, const char *pattern) {
    qog_text list = {0};
    for (struct dirent *item; (item = readdir(folder));) {
        struct stat file;
        if (fnmatch(pattern, item->d_name, 0) != 0 ||
            fstatat(dirfd(folder), item->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(file.st_mode))
            continue;
        entry found = {(double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec * 1e-9,
                       file.st_size, ""};
        snprintf(found.name, sizeof found.name, "%s", item->d_name);
        qog_text_append(&list, &found, sizeof found);
    }
    return list;
}

void qog_cache_trim(const char *pattern, int64_t bytes) {
    char path[PATH_MAX];
    DIR *folder = qog_cache_locate("", path) ? opendir(path) : NULL;
    if (!folder)
        return;
    qog_text list = list_entries(folder, pattern);
    entry *entries = (entry *)list.bytes;
    size_t count = list.failed ? 0 : list.length / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    for (size_t k = 0; k < count; k++) {
        bytes -= entries[k].bytes;
        if (bytes < 0)
            unlinkat(dirfd(folder), entries[k].name, 0);
    }
    qog_text_free(&list);
    closedir(folder);
}
