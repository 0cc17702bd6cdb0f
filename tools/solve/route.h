/* A tour as a search's start, and as its output. */
#ifndef QOG_SOLVE_ROUTE_H
#define QOG_SOLVE_ROUTE_H

#include "request.h"
#include "search.h"

#include <qog/tour.h>

/* Refuses outputs that suit no model. */
qog_status qog_route_check(const qog_request *request);

/* Reads [@]FILE, for the caller to free. */
qog_status qog_route_read(qog_model *model, const char *start, int32_t **tour, int64_t *cities);

/* Before a search: refuses a model that cannot give what -o and --plot ask for, and gets what
 * --plot needs. */
qog_status qog_route_prepare(const qog_request *request, qog_model *model, qog_atlas **atlas);

/* Writes the result's tour to the .tour file and the plot that were asked for, if any. */
qog_status qog_route_write(const qog_request *request, const char *name, const qog_atlas *atlas,
                           const qog_result *result);

#endif
