/* Talking to the user: results on standard output, messages and progress on standard error.
 *
 * Whatever may hold a user's text goes through these, which spell out control characters and
 * broken UTF-8, so that none of it can steer a terminal. */
#ifndef QOG_TOOLS_CONSOLE_H
#define QOG_TOOLS_CONSOLE_H

#include <qog/formats.h>
#include <stdio.h>

/* Writes a name or a label, on one line, and returns the number of characters written. A NULL
 * `stream` only counts them. */
int qog_console_write(FILE *stream, const char *text);

/* As qog_console_write, followed by spaces up to `width`. */
void qog_console_pad(FILE *stream, const char *text, int width);

/* One message, after the program's name. */
void qog_console_note(qog_note_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints qog_error_message() unless `status` is QOG_OK, and returns the exit status for main. A
 * failure to write standard output turns success into QOG_FAILED. */
int qog_console_finish(qog_status status);

/* exit(qog_console_finish(status)), with the last error's message or with this one. */
_Noreturn void qog_console_exit(qog_status status);
_Noreturn void qog_console_fail(qog_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Draws a bar, if standard error is a terminal and the work has taken a while. A negative `done`
 * means that the end is unknown, and 1 removes the bar. */
void qog_console_progress(const char *label, double done);

/* Shows libqog's notes and progress in those ways. */
extern const qog_listener qog_console_listener;

/* A span of time for people, such as "1.25 ms". */
typedef struct qog_time_text {
    char text[24];
} qog_time_text;
qog_time_text qog_time_format(double seconds);

#endif
