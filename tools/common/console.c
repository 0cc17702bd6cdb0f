/* Talking to the user: results on standard output, messages and progress on standard error. */
#include "console.h"

#include "clock.h"
#include "fail.h"
#include "utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 2048 };

static struct {
    double next_draw; /* 0 when no work is under way */
    bool visible;
} bar;

/* A compiler's message shows a line of source with a caret under it, so it keeps its layout. */
static int write_safely(FILE *stream, const char *text, bool keep_layout) {
    int width = 0;
    while (*text) {
        uint32_t code;
        size_t length = qog_utf8_decode(text, &code);
        char shown[12] = "";
        if (length &&
            (!qog_utf8_is_control(code) || (keep_layout && (code == '\n' || code == '\t')))) {
            memcpy(shown, text, length);
            width++;
        } else if (length > 1) {
            width += snprintf(shown, sizeof shown, "\\u%04x", code);
        } else {
            width += snprintf(shown, sizeof shown, "\\x%02x", (unsigned char)*text);
        }
        if (stream)
            fputs(shown, stream);
        text += length ? length : 1;
    }
    return width;
}

int qog_console_write(FILE *stream, const char *text) {
    return write_safely(stream, text, false);
}

void qog_console_pad(FILE *stream, const char *text, int width) {
    for (int used = qog_console_write(stream, text); used < width; used++)
        fputc(' ', stream);
}

static void remove_bar(void) {
    if (bar.visible)
        fputs("\r\033[K", stderr);
    bar.visible = false;
}

/* The message is put together first, so that those of two programs do not interleave. */
static void say(const char *kind, const char *message) {
    remove_bar();
    char *line = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&line, &length);
    FILE *stream = memory ? memory : stderr;
    fprintf(stream, "%s: %s", program_invocation_short_name, kind);
    write_safely(stream, message, true);
    fputc('\n', stream);
    if (memory && fclose(memory) == 0)
        fwrite(line, 1, length, stderr);
    free(line);
}

void qog_console_note(qog_note_kind kind, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say(kind == QOG_WARNING ? "warning: " : "", message);
}

int qog_console_finish(qog_status status) {
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == QOG_OK)
        status = QOG_FAIL(QOG_FAILED, "cannot write standard output: %s; check where it leads",
                          strerror(errno));
    if (status != QOG_OK)
        say("", qog_error_message());
    return (int)status;
}

void qog_console_exit(qog_status status) {
    exit(qog_console_finish(status));
}

void qog_console_fail(qog_status status, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    qog_console_exit(QOG_FAIL(status, "%s", message));
}

void qog_console_progress(const char *label, double done) {
    enum { WIDTH = 24, LABEL_BYTES = 48 };
    if (done >= 1) {
        remove_bar();
        bar.next_draw = 0;
        return;
    }
    double now = qog_clock_seconds();
    if (bar.next_draw == 0)
        bar.next_draw = now + 0.4;
    if (now < bar.next_draw || !isatty(STDERR_FILENO))
        return;
    bar.next_draw = now + 0.1;
    bar.visible = true;
    char cells[WIDTH + 1] = "";
    for (int k = 0; k < WIDTH; k++)
        cells[k] = (done < 0 ? k == (int64_t)(now * 10) % WIDTH : k < done * WIDTH) ? '#' : '.';
    fprintf(stderr, "\r[%s] ", cells);
    if (done >= 0)
        fprintf(stderr, "%2d%% ", (int)(100 * done));
    size_t length = strlen(label); /* a line that wraps could not be drawn over */
    qog_console_write(stderr, length > LABEL_BYTES ? label + length - LABEL_BYTES : label);
    fputs("\033[K", stderr);
}

static void hear_note(void *context, qog_note_kind kind, const char *message) {
    (void)context;
    qog_console_note(kind, "%s", message);
}

static bool hear_progress(void *context, const char *path, double done) {
    (void)context;
    qog_console_progress(path, done);
    return true;
}

const qog_listener qog_console_listener = {
    .size = sizeof(qog_listener), .note = hear_note, .progress = hear_progress};

qog_time_text qog_time_format(double seconds) {
    qog_time_text time;
    if (seconds < 0.9995)
        snprintf(time.text, sizeof time.text, seconds < 1e-4 ? "%.3f ms" : "%.3g ms",
                 seconds * 1e3);
    else
        snprintf(time.text, sizeof time.text, seconds < 100 ? "%.3g s" : "%.0f s", seconds);
    return time;
}
