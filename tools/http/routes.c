/* The table of routes, and finding a request's. */
#include "routes.h"

#include "search.h"

#include <string.h>

extern const char qog_openapi_text[];

static qog_status describe_routes(qog_exchange *exchange) {
    fputs(qog_openapi_text, exchange->json.stream);
    return QOG_OK;
}

#define CHANGES "set data.KEY columns.KEY"

const qog_route qog_routes[] = {
    {"GET", "/healthz", qog_http_health, QOG_ROUTE_ALONE, .open = true},
    {"GET", "/metrics", qog_http_metrics, .need = QOG_ROUTE_ALONE},
    {"GET", "/v1/openapi.json", describe_routes, .need = QOG_ROUTE_ALONE},
    {"GET", "/v1/status", qog_http_status, .need = QOG_ROUTE_SERVER},
    {"GET", "/v1/problems", qog_http_problems, .need = QOG_ROUTE_ALONE},
    {"GET", "/v1/problems/{name}", qog_http_problem, .need = QOG_ROUTE_ALONE},
    {"GET", "/v1/models", qog_http_list, .need = QOG_ROUTE_SERVER},
    {"POST", "/v1/models", qog_http_load, QOG_ROUTE_SERVER,
     "input filename name format problem instance maximize " CHANGES, .raw = "input"},
    {"GET", "/v1/models/{name}", qog_http_show, QOG_ROUTE_MODEL, .fields = "bits weigh"},
    {"PATCH", "/v1/models/{name}", qog_http_set, QOG_ROUTE_SERVER, .fields = CHANGES},
    {"DELETE", "/v1/models/{name}", qog_http_drop, .need = QOG_ROUTE_SERVER},
    {"GET", "/v1/models/{name}/matrix", qog_http_matrix, QOG_ROUTE_MODEL,
     .fields = "to dtype round filename"},
    {"POST", "/v1/models/{name}/eval", qog_http_eval, QOG_ROUTE_MODEL, "bits", .raw = "bits"},
    {"POST", "/v1/models/{name}/submit", qog_http_submit, QOG_ROUTE_MODEL, "bits", .raw = "bits"},
    {"GET", "/v1/models/{name}/best", qog_http_best, QOG_ROUTE_MODEL, .fields = "solutions"},
    {"POST", "/v1/models/{name}/solve", qog_http_solve, QOG_ROUTE_MODEL, "start maximize " CHANGES,
     .searches = true},
    {0}};

_Static_assert(QOG_COUNT(qog_routes) <= QOG_MOST_ROUTES, "the metrics need more room");

/* If the path fits, `operand` and `length` give what stands for the pattern's {name}. */
static bool fits(const char *pattern, const char *path, const char **operand, size_t *length) {
    size_t fixed = strcspn(pattern, "{");
    *length = 0;
    if (!pattern[fixed])
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    *operand = path + fixed;
    *length = strcspn(*operand, "/");
    return *length && strcmp(strchr(pattern, '}') + 1, *operand + *length) == 0;
}

qog_status qog_route_find(qog_exchange *exchange, const char *method, const char *path) {
    char allowed[64] = "";
    for (const qog_route *route = qog_routes; route->method; route++) {
        const char *operand = "";
        size_t length, used = strlen(allowed);
        if (!fits(route->path, path, &operand, &length))
            continue;
        bool gets = strcmp(route->method, "GET") == 0;
        if (strcmp(route->method, method) == 0 || (gets && strcmp(method, "HEAD") == 0)) {
            exchange->route = route;
            exchange->operand = qog_form_print(&exchange->form, "%.*s", (int)length, operand);
            return exchange->operand ? qog_url_unescape(exchange->operand) : QOG_NO_MEMORY();
        }
        snprintf(allowed + used, sizeof allowed - used, "%s%s%s", used ? ", " : "", route->method,
                 gets ? ", HEAD" : "");
    }
    if (!*allowed)
        return QOG_REFUSE(exchange, MHD_HTTP_NOT_FOUND,
                          "there is no route %.200s; /v1/openapi.json lists them", path);
    qog_exchange_header(exchange, MHD_HTTP_HEADER_ALLOW, allowed);
    return QOG_REFUSE(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "%.200s does not take %.20s; use %s",
                      path, method, allowed);
}

void qog_route_list_fields(const qog_route *route, qog_text *names) {
    qog_search_flags search;
    qog_search_flags_begin(&search);
    for (const qog_option *option = search.table; route->searches && option->name; option++)
        qog_text_print(names, " %s", option->name);
    qog_text_print(names, "%s%s", route->fields ? " " : "", route->fields ? route->fields : "");
}

/* A name such as data.KEY stands for all that begin with "data.". */
static bool is_listed(const char *name, const char *names) {
    for (const char *word = names; *word++; word += strcspn(word, " ")) {
        size_t length = strcspn(word, " .");
        if (strncmp(name, word, length) == 0 && name[length] == (word[length] == '.' ? '.' : '\0'))
            return true;
    }
    return false;
}

bool qog_route_opens_with_field(const qog_route *route, const char *text) {
    char name[256], after;
    if (!(sscanf(text, " { \"%255[^\"]\" %c", name, &after) == 2 && after == ':') &&
        !(sscanf(text, "%255[^=& \t\r\n]%c", name, &after) == 2 && after == '='))
        return false;
    qog_text names = {0};
    qog_route_list_fields(route, &names);
    bool listed = names.length && !names.failed && is_listed(name, names.bytes);
    qog_text_free(&names);
    return listed;
}

static qog_status check_fields(const qog_exchange *exchange) {
    qog_text names = {0};
    qog_route_list_fields(exchange->route, &names);
    qog_status status = names.failed ? QOG_NO_MEMORY() : QOG_OK;
    for (size_t k = 0; status == QOG_OK && k < exchange->form.count; k++) {
        const char *name = exchange->form.fields[k].name;
        if (!names.length || !is_listed(name, names.bytes))
            status = QOG_FAIL(QOG_INVALID, "there is no field '%.200s'; this route takes%s", name,
                              names.length ? names.bytes : " none");
    }
    qog_text_free(&names);
    return status;
}

qog_status qog_route_follow(qog_exchange *exchange) {
    const qog_route *route = exchange->route;
    QOG_TRY(check_fields(exchange));
    if (route->need != QOG_ROUTE_ALONE)
        QOG_TRY(qog_exchange_connect(exchange));
    if (route->need == QOG_ROUTE_MODEL)
        QOG_TRY(qog_model_open(exchange->server, exchange->operand, &exchange->model));
    return route->run(exchange);
}
