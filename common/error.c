/* Each thread's last error message. */
#include "fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 2048 };

static _Thread_local char message[MESSAGE_BYTES];

const char *qog_error_message(void) {
    return message;
}

void qog_error_set(const char *format, ...) {
    char next[MESSAGE_BYTES]; /* apart from `message`, which may be one of the arguments */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next, sizeof next, format, arguments);
    va_end(arguments);
    memcpy(message, next, strlen(next) + 1);
}

const char *qog_version(void) {
    return QOG_VERSION;
}
