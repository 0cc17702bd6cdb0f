/* The tokenizer's lines, and its messages. */
#include "scanner.h"

#include "fail.h"
#include "listener.h"
#include "recoder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

qog_status qog_scan_open(qog_scanner *scanner, const char *path, const qog_listener *listener) {
    *scanner = (qog_scanner){.separator = ' ', .comments = "", .next_line = 1};
    scanner->status = qog_infile_open(&scanner->stream, path, listener);
    return scanner->status;
}

qog_status qog_scan_open_text(qog_scanner *scanner, const char *name, const char *text) {
    *scanner = (qog_scanner){.stream.name = name, .separator = ' ', .comments = "", .ended = true};
    scanner->filled = strlen(text);
    scanner->buffer = calloc(scanner->filled + QOG_SCAN_SLACK, 1);
    if (!scanner->buffer)
        return QOG_NO_MEMORY();
    memcpy(scanner->buffer, text, scanner->filled);
    return QOG_OK;
}

qog_status qog_scan_close(qog_scanner *scanner, qog_status status) {
    qog_infile_close(&scanner->stream);
    qog_recoder_free(scanner->recoder);
    free(scanner->buffer);
    return scanner->status != QOG_OK ? scanner->status : status;
}

/* Turns CR LF and a lone CR into LF, and returns the new length. */
static size_t mend_line_ends(qog_scanner *scanner, char *bytes, size_t length) {
    if (!scanner->after_return && !memchr(bytes, '\r', length))
        return length;
    size_t kept = 0;
    bool after_return = scanner->after_return;
    for (size_t k = 0; k < length; k++) {
        char c = bytes[k];
        if (c != '\n' || !after_return)
            bytes[kept++] = (char)(c == '\r' ? '\n' : c);
        after_return = c == '\r';
    }
    scanner->after_return = after_return;
    return kept;
}

static qog_status make_room(qog_scanner *scanner) {
    if (!scanner->held && scanner->next) {
        scanner->filled -= scanner->next;
        memmove(scanner->buffer, scanner->buffer + scanner->next, scanner->filled);
        scanner->next = 0;
    }
    if (scanner->capacity - scanner->filled >= QOG_CHUNK_BYTES)
        return QOG_OK;
    size_t capacity = 2 * scanner->filled + QOG_CHUNK_BYTES;
    char *buffer = realloc(scanner->buffer, capacity + QOG_SCAN_SLACK);
    if (!buffer)
        return QOG_NO_MEMORY();
    scanner->buffer = buffer;
    scanner->capacity = capacity;
    return QOG_OK;
}

static qog_status read_more(qog_scanner *scanner) {
    qog_infile *stream = &scanner->stream;
    if (!scanner->started)
        QOG_TRY(qog_recoder_create(stream, &scanner->recoder));
    scanner->started = true;
    QOG_TRY(make_room(scanner));
    char *bytes = scanner->buffer + scanner->filled;
    size_t got;
    QOG_TRY(scanner->recoder
                ? qog_recoder_read(scanner->recoder, stream, bytes, QOG_CHUNK_BYTES, &got)
                : qog_infile_read(stream, bytes, QOG_CHUNK_BYTES, &got));
    if (memchr(bytes, '\0', got))
        return QOG_FAIL(QOG_INVALID, "%s is not text; %s", stream->name,
                        memcmp(stream->head, "PK\3\4", 4) == 0
                            ? "save a workbook as CSV, or unpack an archive"
                            : "check that it is the right file, and undamaged");
    scanner->ended = !got;
    scanner->filled += mend_line_ends(scanner, bytes, got);
    memset(scanner->buffer + scanner->filled, 0, QOG_SCAN_SLACK);
    return QOG_OK;
}

/* Takes the line that starts at `next`, and whose end is not among its first `searched` bytes. */
static bool take_line(qog_scanner *scanner, size_t searched) {
    const char *newline = NULL;
    while (scanner->status == QOG_OK) {
        size_t left = scanner->filled - scanner->next;
        if (left > searched)
            newline = memchr(scanner->buffer + scanner->next + searched, '\n', left - searched);
        if (newline || scanner->ended)
            break;
        searched = left;
        scanner->status = read_more(scanner);
    }
    scanner->at = NULL;
    if (scanner->status != QOG_OK || scanner->next == scanner->filled)
        return false;
    scanner->at = scanner->buffer + scanner->next;
    scanner->end = newline ? newline : scanner->buffer + scanner->filled;
    scanner->next = (size_t)(scanner->end - scanner->buffer) + (newline != NULL);
    return true;
}

bool qog_scan_any_line(qog_scanner *scanner) {
    size_t left = scanner->status == QOG_OK ? scanner->filled - scanner->next : 0;
    const char *newline = left ? memchr(scanner->buffer + scanner->next, '\n', left) : NULL;
    if (newline) {
        scanner->at = scanner->buffer + scanner->next;
        scanner->end = newline;
        scanner->next = (size_t)(newline + 1 - scanner->buffer);
    } else if (!take_line(scanner, left)) {
        return false;
    }
    scanner->line = scanner->next_line++;
    return true;
}

bool qog_scan_extend_line(qog_scanner *scanner) {
    size_t length = (size_t)(scanner->end - scanner->at);
    size_t start = (size_t)(scanner->at - scanner->buffer);
    size_t searched = scanner->next - start;
    scanner->next = start;
    scanner->next_line++;
    return take_line(scanner, searched) && (size_t)(scanner->end - scanner->at) > length;
}

qog_hold qog_scan_hold(qog_scanner *scanner) {
    qog_hold hold = {scanner->next, scanner->next_line, scanner->held};
    scanner->held = true;
    return hold;
}

void qog_scan_rewind(qog_scanner *scanner, qog_hold hold) {
    scanner->next = hold.next;
    scanner->next_line = hold.next_line;
    scanner->line = hold.next_line ? hold.next_line - 1 : 0;
    scanner->held = hold.held;
    scanner->at = NULL;
}

typedef struct located {
    char text[1536];
} located;

__attribute__((format(printf, 2, 0))) static located locate(const qog_scanner *scanner,
                                                            const char *format, va_list arguments) {
    located message;
    char line[24] = "";
    if (scanner->line > 0)
        snprintf(line, sizeof line, ":%" PRId64, scanner->line);
    size_t used = (size_t)snprintf(message.text, sizeof message.text,
                                   "%.1000s%s: ", scanner->stream.name, line);
    vsnprintf(message.text + used, sizeof message.text - used, format, arguments);
    for (char *at = strchr(message.text, '\n'); at; at = strchr(at, '\n'))
        *at = ' '; /* from a quoted cell */
    return message;
}

void qog_scan_fail(const qog_scanner *scanner, const char *format, ...) {
    if (scanner->status != QOG_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    qog_error_set("%s", locate(scanner, format, arguments).text);
    va_end(arguments);
}

void qog_scan_note(const qog_scanner *scanner, qog_note_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    qog_listener_note(scanner->stream.listener, kind, "%s",
                      locate(scanner, format, arguments).text);
    va_end(arguments);
}
