/* Showing what the searches found. */
#ifndef QOG_SOLVE_ANSWER_H
#define QOG_SOLVE_ANSWER_H

#include "source.h"

/* Says where a search fell short of what was asked. */
void qog_answer_warn(const qog_request *request, int64_t point, const qog_solve_report *report);

/* Prints the reports of the first `count` points, and writes the file that -o names. */
qog_status qog_answer_show(const qog_request *request, const qog_source *source,
                           qog_solve_report *const *reports, int64_t count);

#endif
