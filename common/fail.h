/* Returning and passing on a status with its message. */
#ifndef QOG_COMMON_FAIL_H
#define QOG_COMMON_FAIL_H

#include <qog/error.h>

/* `return QOG_FAIL(QOG_INVALID, "cause; remedy")`. A message is one line with no full stop. */
#define QOG_FAIL(status, ...) (qog_error_set(__VA_ARGS__), (qog_status)(status))

#define QOG_NO_MEMORY() QOG_FAIL(QOG_LIMIT, "out of host memory; free some, or use a smaller model")

/* Returns from the calling function if `call` fails. Use it only where nothing needs undoing. */
#define QOG_TRY(call)                  \
    do {                               \
        qog_status qog_tried = (call); \
        if (qog_tried != QOG_OK)       \
            return qog_tried;          \
    } while (0)

#define QOG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
