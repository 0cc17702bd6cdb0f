/* A model's source text: its names, and errors that point into it. */
#include "syntax.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CONTEXT_BYTES = 100 }; /* of a long line, shown on each side of the caret */

typedef struct name {
    const struct name *next; /* with the same hash */
    char text[];
} name;

const char *qog_name_intern(qog_scope *s, qog_map *names, const char *text, size_t length) {
    uintptr_t hash = 0;
    for (size_t k = 0; k < length; k++)
        hash = (hash ^ (unsigned char)text[k]) * 0x100000001b3ULL;
    const void *key = (const void *)(hash | 1); /* NOLINT(performance-no-int-to-ptr): never read */
    const name *first = qog_map_get(names, key);
    for (const name *other = first; other; other = other->next)
        if (strncmp(other->text, text, length) == 0 && !other->text[length])
            return other->text;
    name *added = qog_scope_allocate(s, 1, sizeof *added + length + 1);
    added->next = first;
    memcpy(added->text, text, length);
    qog_map_put(s, names, key, added);
    return added->text;
}

int qog_script_line(const qog_script *script, qog_place place) {
    int line = 1;
    for (const char *c = script->text; c < place; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return line;
}

static bool continues_character(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

static int characters(const char *from, const char *to) {
    int count = 0;
    for (; from < to; from++)
        count += !continues_character(*from);
    return count;
}

void qog_script_fail(qog_scope *s, const qog_script *script, qog_place place, qog_status status,
                     const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *start = place;
    while (start > script->text && start[-1] != '\n' && start[-1] != '\r')
        start--;
    int column = characters(start, place) + 1;
    const char *end = place + strcspn(place, "\r\n");
    start = place - start > CONTEXT_BYTES ? place - CONTEXT_BYTES : start;
    end = end - place > CONTEXT_BYTES ? place + CONTEXT_BYTES : end;
    while (start < place && continues_character(*start))
        start++;
    while (end > place && continues_character(*end))
        end--;
    char *line = qog_scope_print(s, "%.*s", (int)(end - start), start);
    for (char *c = line; *c; c++) /* a tab would move the caret, and an escape the cursor */
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
    QOG_RAISE(s, status, "%s:%d:%d: %s\n    %s\n    %*s^", script->origin,
              qog_script_line(script, place), column, message, line, characters(start, place), "");
}
