/* The model that the `conf` and `costs` formats share: jobs given to resources. */
#ifndef QOG_FORMATS_ALLOCATION_H
#define QOG_FORMATS_ALLOCATION_H

#include "format.h"

/* Sets the recipe's source to that model, followed by `objective`. */
qog_status qog_allocation_set_source(const qog_reading *reading, const char *objective);

#endif
