/* Telling a caller's listener, which may be NULL, of notes and progress. */
#ifndef QOG_FORMATS_LISTENER_H
#define QOG_FORMATS_LISTENER_H

#include <qog/formats.h>

void qog_listener_note(const qog_listener *listener, qog_note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails if the listener gives up. */
qog_status qog_listener_progress(const qog_listener *listener, const char *path, double done);

/* Whether it stands in for the file system. */
bool qog_listener_opens(const qog_listener *listener);

#endif
