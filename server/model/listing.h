/* What the outline of a model's algebra and the pages of its terms share. */
#ifndef QOG_MODEL_LISTING_H
#define QOG_MODEL_LISTING_H

#include "checked.h"

/* The elements of the declared arrays, numbered one after another. */
typedef struct qog_numbering {
    qog_map firsts; /* from an array to the number of its first element */
    int64_t count;
    int64_t *low, *high;
} qog_numbering;

qog_numbering qog_checked_number_variables(qog_scope *s, const qog_checked *model);

/* An instance's number: its row-major position among all values of the domain's indices. */
qog_expr qog_demand_instance(qog_scope *s, const qog_demand *demand);

/* For messages. NULL is the objective. */
const char *qog_demand_title(qog_scope *s, const qog_demand *demand);

/* Refuses a value of the demand that is not finite. */
qog_amount qog_demand_amount(qog_scope *s, const qog_demand *demand, long double value);

static inline bool qog_demand_is_soft_equality(const qog_demand *demand) {
    return demand->soft && demand->low == demand->high;
}

#endif
