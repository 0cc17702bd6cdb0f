/* A tour as a search's output: a .tour file, and a plot. */
#ifndef QOG_SOLVE_TOUR_FILES_H
#define QOG_SOLVE_TOUR_FILES_H

#include "request.h"
#include "search.h"

#include <qog/tour.h>

/* Refuses outputs that suit no model. */
qog_status qog_tour_files_check(const qog_request *request);

/* Before a search: refuses a model that cannot give what -o and --plot ask for, and gets what
 * --plot needs. */
qog_status qog_tour_files_prepare(const qog_request *request, qog_model *model, qog_atlas **atlas);

/* Writes the result's tour to the .tour file and the plot that were asked for, if any. */
qog_status qog_tour_files_write(const qog_request *request, const char *name,
                                const qog_atlas *atlas, const qog_result *result);

#endif
