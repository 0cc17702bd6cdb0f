/* Labels that look alike, though their bytes differ. */
#ifndef QOG_FORMATS_UNICODE_H
#define QOG_FORMATS_UNICODE_H

#include "text.h"

#include <qog/report.h>

/* Puts UTF-8 in its composed form (NFC), so that an accent is spelled in one way. */
void qog_unicode_compose(qog_text *text);

/* What is left without differences of case, width, invisible characters and a last full stop. The
 * caller frees it. It is NULL if memory runs out. */
char *qog_label_fold(const char *label);

/* A label's start, with an escape such as \u200b for each character beyond ASCII. */
typedef struct qog_escaped {
    char text[96];
} qog_escaped;

qog_escaped qog_label_escape(const char *label);

/* For a label that `known`, the labels of table `owner`, lack: fails if they have its look-alike.
 */
qog_status qog_label_refuse_twin(const char *path, const char *label, const qog_labels *known,
                                 const char *owner);

#endif
