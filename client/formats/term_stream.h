/* Reads the terms of a model's algebra row by row, holding one page of them at a time.
 *
 * A failure is kept in `status`, and there are then no more terms. */
#ifndef QOG_FORMATS_TERM_STREAM_H
#define QOG_FORMATS_TERM_STREAM_H

#include "model_algebra.h"

/* Set the first two, and zero the rest. */
typedef struct qog_term_stream {
    qog_model *model;
    int64_t variable_count;
    qog_status status;

    /* Private. */
    qog_algebra_page *page;
    qog_algebra_place from; /* the page's */
    int64_t instance, position;
} qog_term_stream;

/* Goes to the start of a row. It is quickest to take rows in their order. */
void qog_term_stream_seek(qog_term_stream *stream, int64_t part, int64_t instance);

/* The row's next term, which lasts until the next call; or NULL. */
const qog_algebra_term *qog_term_stream_next(qog_term_stream *stream);

void qog_term_stream_close(qog_term_stream *stream);

#endif
