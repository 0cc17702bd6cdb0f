/* The user's cache folder, whose files may be lost or damaged at any time. */
#ifndef QOG_COMMON_CACHE_H
#define QOG_COMMON_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* Makes the folder if need be. Compiled code is kept there, so it must be this user's alone.
 * False means that there is no such folder, and so that nothing is cached. */
bool qog_cache_locate(const char *name, char path[PATH_MAX]);

/* Replaces the file with the parts, one after another, or else leaves it as it was. */
void qog_cache_write(const char *path, const struct iovec *parts, int count);

/* Marks the file as used just now. */
void qog_cache_touch(const char *path);

/* Deletes files whose names match the pattern, least recently used first, until those take no more
 * than `bytes`. A process that is reading one is not disturbed. */
void qog_cache_trim(const char *pattern, int64_t bytes);

#endif
