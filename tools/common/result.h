/* Shows a solution in the user's own variables, as text or as JSON. */
#ifndef QOG_TOOLS_RESULT_H
#define QOG_TOOLS_RESULT_H

#include "json.h"

#include <qog/model.h>

/* Lines of a report are a word in a column of this width, then the value. */
enum { QOG_REPORT_COLUMN = 12 };

/* The objective, the energy, the violations and the values. Long arrays are cut short. */
void qog_result_print(FILE *stream, const qog_result *result);

/* Adds to an open object: name, version, energy, objective, feasible, violation_count, violations,
 * values, labels and solution. */
void qog_result_write_members(qog_json *json, const char *name, int64_t version,
                              const qog_result *result);

/* An object for each result, and with `several` an array around them. */
void qog_result_write_list(qog_json *json, const qog_model *model, const qog_result_list *list,
                           bool several);

/* The subscripts of the row-major `element` of the array's first `rank` axes. */
void qog_array_locate(const qog_array *array, int rank, int64_t element, int64_t *index);

/* The same element's name, such as x[Ann, 3]. */
void qog_array_print_element(FILE *stream, const qog_array *array, int rank, int64_t element);

#endif
