/* Public structs that start with their size, so that they can grow. */
#include "sized.h"

#include "fail.h"

#include <string.h>

qog_status qog_options_read(const void *given, void *ours, size_t size) {
    size_t given_size;
    if (!given)
        return QOG_OK;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > 4096)
        return QOG_FAIL(QOG_INVALID, "the options do not say their size; zero them, then set "
                                     "`size` to their sizeof");
    for (size_t at = size; at < given_size; at++)
        if (((const char *)given)[at])
            return QOG_FAIL(QOG_LIMIT, "an option is newer than libqog " QOG_VERSION
                                       "; leave it zero, or install a later release");
    memcpy(ours, given, given_size < size ? given_size : size);
    return QOG_OK;
}
