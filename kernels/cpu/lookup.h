/* Reading a table at a row's base plus each column's offset, across a strip of columns.
 *
 * Subscripts are mostly quotients and remainders of a bit's number. So either the offsets rise by
 * one, or they come round again, or the next row has the same base: little need be read anew. */
#ifndef QOG_KERNELS_CPU_LOOKUP_H
#define QOG_KERNELS_CPU_LOOKUP_H

#include "lanes.h"

typedef struct qog_lookup {
    const qog_column *table;
    const qog_value *offsets;
    bool rising; /* each offset is above the last */
    int period;  /* after which they repeat, or 0 */

    qog_value *line; /* holds what was read at `base`, for the columns first..end-1 */
    int64_t base;
    int first, end;
} qog_lookup;

/* For up to `width` offsets. False when memory runs out. */
bool qog_lookup_create(qog_lookup *lookup, qog_arena *arena, const qog_column *table,
                       const qog_value *offsets, int width);

/* Tells it that there are `count` new offsets. */
void qog_lookup_survey(qog_lookup *lookup, int count);

/* The values for a span of columns, until the next call. */
const qog_value *qog_lookup_read(qog_lookup *lookup, int64_t base, int first, int count);

/* The same for a list of up to a span of them. */
void qog_lookup_read_listed(const qog_lookup *lookup, int64_t base, const int16_t *columns,
                            int count, qog_value *out);

#endif
