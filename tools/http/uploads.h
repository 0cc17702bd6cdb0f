/* Offers a request's fields to libqog's readers as files in memory. They can open no others. */
#ifndef QOG_HTTP_UPLOADS_H
#define QOG_HTTP_UPLOADS_H

#include "form.h"
#include "text.h"

#include <stdint.h>

/* How much gzip may still unpack. */
typedef struct qog_allowance {
    int64_t left;
    bool exceeded;
} qog_allowance;

qog_status qog_gzip_unpack(const char *name, const char *bytes, size_t size,
                           qog_allowance *allowance, qog_text *plain);

/* Gives the field a path: the last part of its file's name, which tells its format, or else its own
 * name. `path` is NULL if the form has no such field. */
qog_status qog_uploads_offer(qog_form *form, const char *name, const char **path);

/* The fields data.KEY and columns.KEY, as qog_input_options takes them, or NULL for none. */
qog_status qog_uploads_offer_tables(qog_form *form, const char *const **data);

/* A descriptor for the unpacked bytes of the field with that path. */
qog_status qog_uploads_open(const qog_form *form, const char *path, qog_allowance *allowance,
                            int *descriptor);

#endif
