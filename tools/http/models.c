/* The routes about the server and its models. Each gives the JSON of a verb of qogctl. */
#include "overview.h"
#include "routes.h"
#include "summary.h"

#include <inttypes.h>

qog_status qog_http_status(qog_exchange *exchange) {
    qog_server_info *info;
    QOG_TRY(qog_server_status(exchange->server, &info));
    qog_overview_write_server(&exchange->json, info);
    qog_free(info);
    return QOG_OK;
}

qog_status qog_http_problems(qog_exchange *exchange) {
    qog_overview_write_problems(&exchange->json);
    return QOG_OK;
}

qog_status qog_http_problem(qog_exchange *exchange) {
    const qog_problem *problem;
    if (qog_problem_find(exchange->operand, &problem) != QOG_OK)
        return QOG_NOT_FOUND;
    qog_overview_write_problem(&exchange->json, problem);
    return QOG_OK;
}

qog_status qog_http_list(qog_exchange *exchange) {
    qog_model_list *list;
    QOG_TRY(qog_model_list_read(exchange->server, &list));
    qog_overview_write_models(&exchange->json, list);
    qog_free(list);
    return QOG_OK;
}

static qog_status report(qog_exchange *exchange, bool weigh, bool bits) {
    qog_model_summary *summary;
    qog_structure *structure = NULL;
    QOG_TRY(qog_model_describe(exchange->model, weigh, &summary));
    qog_summary_warn(summary, &exchange->listener);
    qog_status status = bits ? qog_model_structure(exchange->model, &structure) : QOG_OK;
    qog_json_open_object(&exchange->json, NULL);
    qog_summary_write_members(&exchange->json, summary);
    if (structure)
        qog_bits_write_member(&exchange->json, summary->info, structure);
    qog_json_close_object(&exchange->json);
    qog_free(structure);
    qog_free(summary);
    return status;
}

static qog_status read_input_flags(qog_exchange *exchange, qog_input_options *input) {
    *input = (qog_input_options){.size = sizeof *input, .listener = &exchange->listener};
    qog_words settings = {0};
    const qog_option table[] = {{"format", .kind = QOG_OPTION_TEXT, .target = &input->format},
                                {"problem", .kind = QOG_OPTION_TEXT, .target = &input->problem},
                                {"instance", .kind = QOG_OPTION_COUNT, .target = &input->instance},
                                {"maximize", .kind = QOG_OPTION_FLAG, .target = &input->maximize},
                                {"set", .kind = QOG_OPTION_LIST, .target = &settings},
                                {0}};
    QOG_TRY(qog_form_read(&exchange->form, table));
    input->settings = settings.words;
    return qog_uploads_offer_tables(&exchange->form, &input->data);
}

/* `stem` is the name for a model that is given none. */
static qog_status read_input(qog_exchange *exchange, const char *filename, char *stem, size_t room,
                             qog_recipe **recipe) {
    qog_input_options input;
    QOG_TRY(read_input_flags(exchange, &input));
    qog_field *file = qog_form_find(&exchange->form, "input");
    if (!file && !input.problem)
        return QOG_FAIL(QOG_INVALID, "there is no input; send a file as the body or as the field "
                                     "input, or give problem and its tables");
    if (file && filename)
        file->filename = filename;
    QOG_TRY(qog_uploads_offer(&exchange->form, "input", &input.path));
    qog_input_options named = input;
    if (file && !file->filename && input.problem)
        named.path = NULL;
    qog_input_name(&named, stem, room);
    return qog_input_read(&input, recipe);
}

/* The address has the version, so that it never leads to somebody else's later model. */
static void locate_model(qog_exchange *exchange) {
    char name[300];
    snprintf(name, sizeof name, "%s@%" PRId64, qog_model_name(exchange->model),
             qog_model_version(exchange->model));
    qog_exchange_header_quoting(exchange, MHD_HTTP_HEADER_LOCATION, "/v1/models/", name);
}

qog_status qog_http_load(qog_exchange *exchange) {
    char stem[256];
    const char *name = stem, *filename = NULL;
    const qog_option table[] = {{"name", .kind = QOG_OPTION_TEXT, .target = &name},
                                {"filename", .kind = QOG_OPTION_TEXT, .target = &filename},
                                {0}};
    QOG_TRY(qog_form_read(&exchange->form, table));
    qog_recipe *recipe;
    QOG_TRY(read_input(exchange, filename, stem, sizeof stem, &recipe));
    qog_status status = qog_model_load(exchange->server, recipe, name, &exchange->model);
    qog_recipe_free(recipe);
    QOG_TRY(status);
    exchange->code = MHD_HTTP_CREATED;
    locate_model(exchange);
    return report(exchange, false, false);
}

qog_status qog_http_show(qog_exchange *exchange) {
    bool weigh = false, bits = false;
    const qog_option table[] = {{"weigh", .kind = QOG_OPTION_FLAG, .target = &weigh},
                                {"bits", .kind = QOG_OPTION_FLAG, .target = &bits},
                                {0}};
    QOG_TRY(qog_form_read(&exchange->form, table));
    return report(exchange, weigh, bits);
}

qog_status qog_http_read_changes(qog_exchange *exchange, qog_recipe **changes) {
    qog_input_options input;
    *changes = NULL;
    QOG_TRY(read_input_flags(exchange, &input));
    if (!input.settings && !input.data && !input.maximize)
        return QOG_OK;
    return qog_input_read_changes(&input, exchange->model, changes);
}

qog_status qog_http_set(qog_exchange *exchange) {
    QOG_TRY(qog_model_open(exchange->server, exchange->operand, &exchange->model));
    qog_recipe *changes;
    QOG_TRY(qog_http_read_changes(exchange, &changes));
    if (!changes)
        return QOG_FAIL(QOG_INVALID,
                        "there is nothing to change; give set=KEY=VALUE, or a table as data.KEY");
    qog_model *next;
    qog_status status = qog_model_set(exchange->model, changes, true, &next);
    qog_recipe_free(changes);
    QOG_TRY(status);
    qog_model_close(exchange->model);
    exchange->model = next;
    return report(exchange, false, false);
}

qog_status qog_http_drop(qog_exchange *exchange) {
    QOG_TRY(qog_model_drop(exchange->server, exchange->operand));
    qog_json_open_object(&exchange->json, NULL);
    qog_json_string(&exchange->json, "dropped", exchange->operand);
    qog_json_close_object(&exchange->json);
    return QOG_OK;
}
