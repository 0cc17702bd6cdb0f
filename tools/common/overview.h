/* What there is, as JSON: the server, its models, and the built-in problems. */
#ifndef QOG_TOOLS_OVERVIEW_H
#define QOG_TOOLS_OVERVIEW_H

#include "json.h"

#include <qog/formats.h>

void qog_overview_write_server(qog_json *json, const qog_server_info *info);
void qog_overview_write_models(qog_json *json, const qog_model_list *list);
void qog_overview_write_problem(qog_json *json, const qog_problem *problem);
void qog_overview_write_problems(qog_json *json);

#endif
