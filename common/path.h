/* Comparing paths by the files that they name. */
#ifndef QOG_COMMON_PATH_H
#define QOG_COMMON_PATH_H

#include <stdbool.h>

/* Whether writing one would replace the other: both name one regular file, or one that is yet to be
 * made, however they are spelled. */
bool qog_paths_collide(const char *a, const char *b);

#endif
