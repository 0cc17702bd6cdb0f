/* A request's fields, from its query and its body. A field is its bytes, and never a path. */
#ifndef QOG_HTTP_FORM_H
#define QOG_HTTP_FORM_H

#include "arena.h"
#include "options.h"

enum { QOG_MOST_FIELDS = 1024 };

typedef struct qog_field {
    const char *name;
    const char *value; /* followed by a NUL, though it may hold others */
    size_t size;
    const char *filename; /* as the client gave it, or NULL */
    const char *path;     /* what readers call it, once it is offered to them as a file */
} qog_field;

/* All zeros is an empty form. */
typedef struct qog_form {
    qog_arena arena; /* its owner frees it */
    size_t count;
    qog_field fields[QOG_MOST_FIELDS];
} qog_form;

/* The field's strings must outlast the form. */
qog_status qog_form_add(qog_form *form, qog_field field);

/* NULL if there is none. */
qog_field *qog_form_find(qog_form *form, const char *name);

/* Fails for a value that holds a NUL. */
qog_status qog_field_check_text(const qog_field *field);

/* Fills the targets of the options that the form has. A list's words are the form's. */
qog_status qog_form_read(qog_form *form, const qog_option *table);

/* Text that lasts as long as the form, or NULL when memory runs out. */
char *qog_form_print(qog_form *form, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These add fields (form_text.c, multipart.c). They may change `body` and point into it. It must
 * be followed by a NUL. */

/* A name and a value with their %HH escapes, which are copied. `value` may be NULL. */
qog_status qog_form_add_escaped(qog_form *form, const char *name, const char *value);
qog_status qog_form_parse_urlencoded(qog_form *form, char *body, size_t size);
qog_status qog_form_parse_json(qog_form *form, const char *body, size_t size);
qog_status qog_form_parse_multipart(qog_form *form, const char *content_type, char *body,
                                    size_t size);

/* Undoes %HH in place. It fails for %00, which would cut the text short. */
qog_status qog_url_unescape(char *text);

#endif
