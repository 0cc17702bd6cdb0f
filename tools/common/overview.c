/* What there is, as JSON: the server, its models, and the built-in problems. */
#include "overview.h"

#include "summary.h"

void qog_overview_write_server(qog_json *json, const qog_server_info *info) {
    qog_json_open_object(json, NULL);
    qog_json_string(json, "backend", info->backend);
    qog_json_string(json, "device", info->device);
    qog_json_string(json, "reason", *info->reason ? info->reason : NULL);
    qog_json_whole(json, "pid", info->pid);
    qog_json_string(json, "version", info->version);
    qog_json_string(json, "socket", info->socket);
    qog_json_whole(json, "models", info->models);
    qog_json_whole(json, "views", info->views);
    qog_json_whole(json, "leases", info->leases);
    qog_json_whole(json, "bytes_used", info->bytes_used);
    qog_json_whole(json, "bytes_limit", info->bytes_limit);
    qog_json_whole(json, "builds", info->builds);
    qog_json_whole(json, "compiles", info->compiles);
    qog_json_whole(json, "threads", info->threads);
    qog_json_string(json, "uuid", *info->uuid ? info->uuid : NULL);
    qog_json_string(json, "state_dir", *info->state_dir ? info->state_dir : NULL);
    qog_json_open_array(json, "warnings");
    for (size_t k = 0; k < info->warning_count; k++)
        qog_json_string(json, NULL, info->warnings[k]);
    qog_json_close_array(json);
    qog_json_close_object(json);
}

void qog_overview_write_models(qog_json *json, const qog_model_list *list) {
    qog_json_open_array(json, NULL);
    for (size_t k = 0; k < list->count; k++) {
        qog_json_open_object(json, NULL);
        qog_summary_write_members(json, list->models[k]);
        qog_json_close_object(json);
    }
    qog_json_close_array(json);
}

void qog_overview_write_problem(qog_json *json, const qog_problem *problem) {
    qog_json_open_object(json, NULL);
    qog_json_string(json, "name", problem->name);
    qog_json_string(json, "summary", problem->summary);
    qog_json_string(json, "source", problem->source);
    qog_json_close_object(json);
}

void qog_overview_write_problems(qog_json *json) {
    qog_json_open_array(json, NULL);
    for (size_t k = 0; qog_problem_at(k); k++)
        qog_overview_write_problem(json, qog_problem_at(k));
    qog_json_close_array(json);
}
