/* Which bit each column of a file of samples holds, as its header tells. */
#ifndef QOG_FORMATS_COLUMNS_H
#define QOG_FORMATS_COLUMNS_H

#include "names.h"

#include <qog/formats.h>

/* Whether the headings are 0 to n - 1, or 1 to n, in some order. Unless `bare`, each number may
 * stand in the same text, as in x[2]. If so, `places` has each one's rank. */
bool qog_columns_are_numbered(const qog_names *headings, bool bare, int64_t *places);

/* Puts the columns of `count` rows, a byte a bit, in the order of the bits: by the model's names
 * for them, or else by their numbers. `model` may be NULL. */
qog_status qog_columns_reorder(const qog_names *headings, qog_model *model, const char *path,
                               const qog_listener *listener, char *rows, size_t count);

#endif
