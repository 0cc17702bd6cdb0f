/* A string that grows. */
#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(qog_text *text, size_t more) {
    if (text->failed || more < text->capacity - text->length)
        return !text->failed;
    size_t capacity = 2 * (text->length + more) + 256;
    char *bytes = realloc(text->bytes, capacity);
    if (!bytes) {
        text->failed = true;
        return false;
    }
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void qog_text_append(qog_text *text, const void *bytes, size_t length) {
    if (!make_room(text, length))
        return;
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void qog_text_print(qog_text *text, const char *format, ...) {
    size_t wanted = 128;
    while (make_room(text, wanted)) {
        size_t room = text->capacity - text->length;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(text->bytes + text->length, room, format, arguments);
        va_end(arguments);
        if (length >= 0 && (size_t)length < room) {
            text->length += (size_t)length;
            return;
        }
        text->bytes[text->length] = '\0';
        text->failed = length < 0;
        wanted = (size_t)length;
    }
}

void qog_text_free(qog_text *text) {
    free(text->bytes);
    *text = (qog_text){0};
}
