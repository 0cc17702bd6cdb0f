/* Telling a caller's listener of notes and progress. */
#include "listener.h"

#include "fail.h"

#include <stdarg.h>
#include <stdio.h>

#define HAS(listener, field)                                                                      \
    ((listener) && (listener)->size >= offsetof(qog_listener, field) + sizeof(listener)->field && \
     (listener)->field)

void qog_listener_note(const qog_listener *listener, qog_note_kind kind, const char *format, ...) {
    if (!HAS(listener, note))
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    listener->note(listener->context, kind, message);
}

qog_status qog_listener_progress(const qog_listener *listener, const char *path, double done) {
    if (HAS(listener, progress) && !listener->progress(listener->context, path, done) && done < 1)
        return QOG_FAIL(QOG_FAILED, "%s: interrupted; nothing was changed", path);
    return QOG_OK;
}

bool qog_listener_opens(const qog_listener *listener) {
    return HAS(listener, open_file);
}
