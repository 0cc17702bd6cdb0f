/* The user's cache folder, whose files may be lost or damaged at any time. */
#ifndef QOG_COMMON_CACHE_H
#define QOG_COMMON_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/uio.h>

/* Makes the folder if need be. Compiled code is kept there, so it must be this user's alone.
 * False means that there is no such folder, and so that nothing is cached. */
bool qog_cache_locate(const char *name, char path[PATH_MAX]);

/* Replaces the file with the parts, one after another, or else leaves it as it was. */
void qog_cache_write(const char *path, const struct iovec *parts, int count);

#endif
