/* A list of labels that can be searched by name. */
#ifndef QOG_FORMATS_NAMES_H
#define QOG_FORMATS_NAMES_H

#include "arena.h"
#include "span.h"
#include "text.h"

#include <qog/error.h>
#include <stdint.h>

/* The arguments for "%.*s": as much of a label as suits a message of one line. */
#define QOG_LABEL(name) QOG_SPAN(qog_span_between(name, strchrnul(name, '\n')))

/* All zeros is an empty list. */
typedef struct qog_names {
    int64_t count;
    const char **names; /* in composed UTF-8 */

    /* Private. */
    int64_t *slots; /* a hash table of positions plus one */
    size_t slot_count;
    qog_arena arena;
    qog_text scratch;
} qog_names;

/* The first position of the name, or -1. */
int64_t qog_names_find(const qog_names *names, const char *name);

/* Adds a file's field at the end, even if the list has it. */
qog_status qog_names_append(qog_names *names, qog_span field);

/* Adds the text, with a suffix if the list has it already. */
qog_status qog_names_append_distinct(qog_names *names, const qog_text *text);

/* Gives the position of a file's field, which is added if it is new. */
qog_status qog_names_intern(qog_names *names, qog_span field, int64_t *position);

/* A name that the list has twice, or NULL. */
const char *qog_names_find_repeat(const qog_names *names);
void qog_names_free(qog_names *names);

#endif
