/* Public structs that start with their size, so that they can grow. */
#ifndef QOG_COMMON_SIZED_H
#define QOG_COMMON_SIZED_H

#include <qog/types.h>

/* Copies the user's options, which start with their size, over the zeroed `ours`. A field that
 * is added after a release must start past that release's sizeof, not in its padding, which its
 * callers need not have zeroed. */
qog_status qog_options_read(const void *given, void *ours, size_t size);

#endif
