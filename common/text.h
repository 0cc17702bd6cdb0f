/* A string that grows. */
#ifndef QOG_COMMON_TEXT_H
#define QOG_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty text. Once memory runs out, `failed` is set and appending does nothing,
 * so one check at the end is enough. */
typedef struct qog_text {
    char *bytes; /* ends with a NUL; NULL until something is appended */
    size_t length;
    size_t capacity;
    bool failed;
} qog_text;

void qog_text_append(qog_text *text, const void *bytes, size_t length);
void qog_text_print(qog_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void qog_text_free(qog_text *text);

#endif
