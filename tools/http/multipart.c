/* Splits a whole multipart/form-data body (RFC 7578) into fields, in place.
 *
 * libmicrohttpd's post processor will not do: it loses a name that is not quoted, fails on text
 * after the last boundary, and takes a line that only begins like the boundary for the boundary. */
#include "form.h"

#include "fail.h"

#include <string.h>

enum { MOST_BOUNDARY_BYTES = 200 };

static qog_status malformed(const char *fault) {
    return QOG_FAIL(QOG_INVALID, "the multipart body %s; let a client such as curl -F make it",
                    fault);
}

/* Ends the parameter's value at `text` with a NUL, and returns where the next may begin. A
 * backslash escapes a quote or a backslash. Before anything else it is part of a Windows path. */
static char *end_value(char *text) {
    char *read = text + (*text == '"'), *write = text;
    if (*text == '"') {
        for (; *read && *read != '"'; *write++ = *read++)
            read += read[0] == '\\' && (read[1] == '"' || read[1] == '\\');
    } else {
        write += strcspn(text, "; \t");
    }
    char *next = strchr(read, ';');
    *write = '\0';
    return next ? next + 1 : NULL;
}

/* Finds parameters of a header such as `form-data; name="x"`, which it takes apart. */
static void find_parameters(char *header, const char *const *names, const char **values) {
    char *at = strchr(header, ';');
    while (at && *(at += strspn(at, "; \t"))) {
        const char *name = at;
        size_t length = strcspn(name, "=;");
        at += length;
        if (*at != '=')
            continue;
        for (size_t k = 0; names[k]; k++) {
            if (strlen(names[k]) == length && strncasecmp(name, names[k], length) == 0)
                values[k] = at + 1;
        }
        at = end_value(at + 1);
    }
}

/* What follows the header's name and its colon, or NULL for another header. */
static char *header_value(char *line, const char *name) {
    size_t length = strlen(name);
    if (strncasecmp(line, name, length) != 0 || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " \t");
}

static qog_status read_header(char *line, const char **found) {
    char *disposition = header_value(line, "Content-Disposition");
    const char *encoding = header_value(line, "Content-Transfer-Encoding");
    if (disposition)
        find_parameters(disposition, (const char *const[]){"name", "filename", NULL}, found);
    if (encoding && strcasecmp(encoding, "binary") != 0 && strcasecmp(encoding, "8bit") != 0 &&
        strcasecmp(encoding, "7bit") != 0)
        return malformed("has a part with a Content-Transfer-Encoding");
    return QOG_OK;
}

/* The part's own bytes run from `at` to `end`, where a line break follows. */
static qog_status add_part(qog_form *form, char *at, char *end) {
    const char *found[2] = {NULL, NULL};
    for (bool blank = false; !blank && at <= end;) {
        char *line_end = memmem(at, (size_t)(end + 2 - at), "\r\n", 2);
        blank = line_end == at;
        *line_end = '\0';
        if (strlen(at) != (size_t)(line_end - at))
            return malformed("has a NUL in a part's header");
        QOG_TRY(read_header(at, found));
        at = line_end + 2;
    }
    *end = '\0';
    qog_field field = {found[0], at < end ? at : end, at < end ? (size_t)(end - at) : 0,
                       .filename = found[1]};
    if (!field.name)
        return malformed("has a part with no name");
    if (field.filename && !*field.filename && !field.size)
        return QOG_OK; /* a browser's file chooser that was left empty */
    return qog_form_add(form, field);
}

/* Where the next part begins, if a boundary's line ends at `at`; `end` after the last. Else NULL.
 */
static char *pass_boundary(char *at, char *end) {
    bool last = strncmp(at, "--", 2) == 0;
    at += last ? 2 : 0;
    at += strspn(at, " \t");
    if (last)
        return at == end || *at == '\r' || *at == '\n' ? end : NULL;
    return strncmp(at, "\r\n", 2) == 0 && at + 2 < end ? at + 2 : NULL;
}

/* The next `delimiter` that has its line to itself, or NULL. */
static char *find_boundary(char *at, char *end, const char *delimiter, char **next) {
    size_t length = strlen(delimiter);
    for (; (at = memmem(at, (size_t)(end - at), delimiter, length)); at++) {
        *next = pass_boundary(at + length, end);
        if (*next)
            return at;
    }
    return NULL;
}

qog_status qog_form_parse_multipart(qog_form *form, const char *content_type, char *body,
                                    size_t size) {
    const char *boundary = NULL;
    char *header = qog_arena_string(&form->arena, content_type);
    if (!header)
        return QOG_NO_MEMORY();
    find_parameters(header, (const char *const[]){"boundary", NULL}, &boundary);
    if (!boundary || !*boundary || strlen(boundary) > MOST_BOUNDARY_BYTES)
        return malformed("has no boundary in its Content-Type");
    const char *delimiter = qog_form_print(form, "\r\n--%s", boundary);
    if (!delimiter)
        return QOG_NO_MEMORY();
    char *end = body + size, *part = NULL;
    const char *opening = delimiter + 2; /* the first needs no line break before it */
    if (strncmp(body, opening, strlen(opening)) == 0)
        part = pass_boundary(body + strlen(opening), end);
    if (!part && !find_boundary(body, end, delimiter, &part))
        return malformed("lacks the boundary that its Content-Type names");
    for (char *next; part < end; part = next) {
        char *part_end = find_boundary(part, end, delimiter, &next);
        if (!part_end)
            return malformed("is cut off before its last boundary");
        QOG_TRY(add_part(form, part, part_end));
    }
    return QOG_OK;
}
