/* /healthz, and /metrics in Prometheus' text format. */
#include "number.h"
#include "routes.h"
#include "utf8.h"

#include <inttypes.h>

enum { LEAST_CODE = 200, CODES = 400 };

static const double bounds[] = {0.001, 0.01, 0.1, 1, 10, 100};

typedef struct tally {
    int64_t count, by_code[CODES], within[QOG_COUNT(bounds)];
    double seconds;
} tally;

/* A route's tally is at its place in the table, and that of requests with none is at the table's
 * end. So no label comes from a request. */
static struct {
    pthread_mutex_t lock;
    tally routes[QOG_MOST_ROUTES];
    int64_t aborted, received, sent;
} counts = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t count_routes(void) {
    size_t count = 0;
    while (qog_routes[count].method)
        count++;
    return count;
}

void qog_metrics_count(const qog_exchange *exchange, double seconds, bool completed) {
    tally *route =
        &counts.routes[exchange->route ? (size_t)(exchange->route - qog_routes) : count_routes()];
    pthread_mutex_lock(&counts.lock);
    counts.aborted += !completed;
    counts.received += exchange->received;
    counts.sent += exchange->sent;
    if (exchange->queued) {
        route->count++;
        route->by_code[exchange->code - LEAST_CODE]++;
        route->seconds += seconds;
        for (size_t k = 0; k < QOG_COUNT(bounds); k++)
            route->within[k] += seconds <= bounds[k];
    }
    pthread_mutex_unlock(&counts.lock);
}

static qog_status ask_server(qog_exchange *exchange, qog_server_info **info) {
    *info = NULL;
    QOG_TRY(qog_exchange_connect(exchange));
    return qog_server_status(exchange->server, info);
}

/* Anybody may ask, so the reason, which names the socket, is left out. */
qog_status qog_http_health(qog_exchange *exchange) {
    qog_server_info *info;
    if (ask_server(exchange, &info) != QOG_OK)
        return QOG_FAIL(QOG_NO_SERVER, "qogd does not answer; /v1/status says why");
    qog_free(info);
    qog_json_open_object(&exchange->json, NULL);
    qog_json_bool(&exchange->json, "ok", true);
    qog_json_close_object(&exchange->json);
    return QOG_OK;
}

static void declare(FILE *stream, const char *name, const char *type, const char *help) {
    fprintf(stream, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

static void write_value(FILE *stream, const char *name, const char *type, const char *help,
                        int64_t value) {
    declare(stream, name, type, help);
    fprintf(stream, "%s %" PRId64 "\n", name, value);
}

/* One byte that is not UTF-8 would spoil the whole scrape, so it is spelled out, as controls are.
 */
static void write_label(FILE *stream, const char *before, const char *text) {
    fprintf(stream, "%s=\"", before);
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t code;
        length = qog_utf8_decode(text, &code);
        if (!length)
            fprintf(stream, "\\\\x%02x", (unsigned char)*text);
        else if (qog_utf8_is_control(code))
            fprintf(stream, "\\\\u%04x", code);
        else
            fprintf(stream, "%s%.*s", code == '"' || code == '\\' ? "\\" : "", (int)length, text);
    }
    fputc('"', stream);
}

static void write_server(FILE *stream, const qog_server_info *info) {
    declare(stream, "qog_server_info", "gauge", "The server's release, back end and device");
    write_label(stream, "qog_server_info{version", info->version);
    write_label(stream, ",backend", info->backend);
    write_label(stream, ",device", info->device);
    fputs("} 1\n", stream);
    write_value(stream, "qog_models", "gauge", "Models that the server holds", info->models);
    write_value(stream, "qog_views", "gauge", "Views that are built", info->views);
    write_value(stream, "qog_leases", "gauge", "Leases on views", info->leases);
    write_value(stream, "qog_memory_used_bytes", "gauge", "Memory that views take",
                info->bytes_used);
    write_value(stream, "qog_memory_limit_bytes", "gauge", "Memory that views may take",
                info->bytes_limit);
    write_value(stream, "qog_builds_total", "counter", "Views built", info->builds);
    write_value(stream, "qog_compiles_total", "counter", "Kernels compiled", info->compiles);
    write_value(stream, "qog_warnings", "gauge", "Warnings about the state folder",
                (int64_t)info->warning_count);
}

static void write_models(FILE *stream, const qog_model_list *list) {
    declare(stream, "qog_model_bits", "gauge", "Bits of each name's latest version");
    for (size_t k = 0; k < list->count; k++) {
        write_label(stream, "qog_model_bits{model", list->models[k]->name);
        fprintf(stream, "} %" PRId64 "\n", list->models[k]->info->bits);
    }
}

/* Leaves the braces open. */
static void begin_series(FILE *stream, const char *name, const qog_route *route) {
    fprintf(stream, "qog_http_%s{method=\"%s\",route=\"%s\"", name,
            route->method ? route->method : "other", route->path ? route->path : "other");
}

static void write_durations(FILE *stream, const qog_route *route, const tally *seen) {
    for (size_t k = 0; k <= QOG_COUNT(bounds); k++) {
        bool last = k == QOG_COUNT(bounds);
        begin_series(stream, "request_duration_seconds_bucket", route);
        fprintf(stream, ",le=\"%s\"} %" PRId64 "\n",
                last ? "+Inf" : qog_number_from_double(bounds[k]).text,
                last ? seen->count : seen->within[k]);
    }
    begin_series(stream, "request_duration_seconds_sum", route);
    fprintf(stream, "} %s\n", qog_number_from_double(seen->seconds).text);
    begin_series(stream, "request_duration_seconds_count", route);
    fprintf(stream, "} %" PRId64 "\n", seen->count);
}

static void write_requests(FILE *stream) {
    size_t routes = count_routes() + 1;
    declare(stream, "qog_http_requests_total", "counter", "Requests that were answered");
    for (size_t r = 0; r < routes; r++) {
        for (int k = 0; k < CODES; k++) {
            if (!counts.routes[r].by_code[k])
                continue;
            begin_series(stream, "requests_total", &qog_routes[r]);
            fprintf(stream, ",code=\"%d\"} %" PRId64 "\n", LEAST_CODE + k,
                    counts.routes[r].by_code[k]);
        }
    }
    declare(stream, "qog_http_request_duration_seconds", "histogram",
            "From a request's headers to the end of its reply");
    for (size_t r = 0; r < routes; r++) {
        if (counts.routes[r].count)
            write_durations(stream, &qog_routes[r], &counts.routes[r]);
    }
    write_value(stream, "qog_http_requests_aborted_total", "counter",
                "Requests that ended before their reply was whole", counts.aborted);
    write_value(stream, "qog_http_received_bytes_total", "counter",
                "Bytes in the bodies of requests", counts.received);
    write_value(stream, "qog_http_sent_bytes_total", "counter", "Bytes in the bodies of replies",
                counts.sent);
}

/* It succeeds with no server too, which is when it is most wanted. */
qog_status qog_http_metrics(qog_exchange *exchange) {
    FILE *stream = exchange->json.stream;
    qog_server_info *info;
    qog_model_list *list = NULL;
    bool up = ask_server(exchange, &info) == QOG_OK;
    write_value(stream, "qog_up", "gauge", "Whether qogd answers", up);
    if (up)
        write_server(stream, info);
    if (up && qog_model_list_read(exchange->server, &list) == QOG_OK)
        write_models(stream, list);
    qog_free(list);
    qog_free(info);
    write_value(stream, "qog_http_requests_in_flight", "gauge", "Requests under way, with this one",
                exchange->service->requests);
    write_value(stream, "qog_http_searches", "gauge", "Searches under way",
                exchange->service->searches);
    pthread_mutex_lock(&counts.lock);
    write_requests(stream);
    pthread_mutex_unlock(&counts.lock);
    exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return QOG_OK;
}
