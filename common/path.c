/* Comparing paths by the files that they name. */
#include "path.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Describes the file and gives "", or else describes its folder and gives its name there. */
static const char *locate(const char *path, struct stat *found) {
    if (stat(path, found) == 0)
        return S_ISREG(found->st_mode) ? "" : NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, found) == 0 ? name : NULL;
}

bool qog_paths_collide(const char *a, const char *b) {
    struct stat first, second;
    const char *first_name = locate(a, &first), *second_name = locate(b, &second);
    return first_name && second_name && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino && strcmp(first_name, second_name) == 0;
}
