/* Public structs that start with their size, so that they can grow. */
#ifndef QOG_COMMON_SIZED_H
#define QOG_COMMON_SIZED_H

#include <qog/types.h>

/* Copies the user's options, which start with their size, over the zeroed `ours`. */
qog_status qog_options_read(const void *given, void *ours, size_t size);

#endif
