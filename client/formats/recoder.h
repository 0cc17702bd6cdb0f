/* Text from other encodings into UTF-8. */
#ifndef QOG_FORMATS_RECODER_H
#define QOG_FORMATS_RECODER_H

#include "infile.h"
#include "text.h"

typedef struct qog_recoder qog_recoder;

/* Gives a recoder if the stream is UTF-16 or UTF-32, and else NULL. Skips a byte-order mark. */
qog_status qog_recoder_create(qog_infile *stream, qog_recoder **recoder);
void qog_recoder_free(qog_recoder *recoder);

/* `room` is at least 64. Only the end gives no bytes. */
qog_status qog_recoder_read(qog_recoder *recoder, qog_infile *stream, char *bytes, size_t room,
                            size_t *got);

/* Leaves UTF-8 as it is, and takes anything else for Windows-1252, which includes Latin-1. */
void qog_recode_legacy(qog_text *text);

#endif
