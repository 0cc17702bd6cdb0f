/* libmicrohttpd's side: admitting a request, gathering its fields, and clearing up after it. */
#include "address.h"
#include "clock.h"
#include "number.h"
#include "routes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTION_BYTES = 1 << 17, /* for a request's headers, and for each chunk of a download */
    SPARE_BYTES = 1 << 20, /* that a refused body may go past the limit and still be heard out */
    GRACE_SECONDS = 5
};

static const char *header(const qog_exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static int64_t declared_length(const qog_exchange *exchange) {
    const char *length = header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? strtoll(length, NULL, 10) : 0;
}

static bool is_open(const qog_exchange *exchange) {
    return exchange->route && exchange->route->open;
}

static qog_status check_length(qog_exchange *exchange, int64_t length) {
    int64_t limit = is_open(exchange) ? 0 : exchange->service->body_limit;
    if (length <= limit)
        return QOG_OK;
    if (!limit)
        return QOG_FAIL(QOG_INVALID, "this route takes no body; leave it out");
    return QOG_REFUSE(
        exchange, MHD_HTTP_CONTENT_TOO_LARGE,
        "the body is over the limit of %s; send less, or raise qog-http's --body-limit",
        qog_size_format((double)limit).text);
}

/* Without the token, nothing is told: not even which routes there are. */
static qog_status admit(qog_exchange *exchange, const char *method, const char *path) {
    qog_status found = qog_route_find(exchange, method, path);
    const char *credentials = header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!is_open(exchange) && !qog_bearer_admits(&exchange->service->bearer, credentials)) {
        qog_exchange_move_headers(exchange, NULL, NULL);
        qog_exchange_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                            credentials ? "Bearer realm=\"qog\", error=\"invalid_token\""
                                        : "Bearer realm=\"qog\"");
        return QOG_REFUSE(exchange, MHD_HTTP_UNAUTHORIZED,
                          "the token is %s; send the header 'Authorization: Bearer TOKEN', with "
                          "the one in qog-http's token file",
                          credentials ? "wrong" : "missing");
    }
    QOG_TRY(found);
    if (exchange->service->phase != QOG_SERVING)
        return QOG_REFUSE(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                          "qog-http is stopping; ask again later");
    return check_length(exchange, declared_length(exchange));
}

static bool is_refused(const qog_exchange *exchange) {
    return exchange->code >= MHD_HTTP_BAD_REQUEST;
}

/* A client that is cut off while it sends may never see the reply, so a refused body is read and
 * thrown away, unless it is very long or the client has asked before sending it. */
static bool is_worth_reading(const qog_exchange *exchange, int64_t length) {
    return (length - SPARE_BYTES) / 2 <= exchange->service->body_limit;
}

static enum MHD_Result begin(qog_exchange *exchange, const char *path, const char *method,
                             const char *version) {
    const struct sockaddr *client =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    snprintf(exchange->line, sizeof exchange->line, "%s %.20s %.200s",
             qog_address_format(client).text, method, path);
    exchange->chunks = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
    qog_status status = admit(exchange, method, path);
    if (status == QOG_OK)
        return MHD_YES;
    qog_exchange_fail(exchange, status);
    if (header(exchange, MHD_HTTP_HEADER_EXPECT) ||
        !is_worth_reading(exchange, declared_length(exchange)))
        return qog_exchange_send(exchange);
    return MHD_YES;
}

/* libmicrohttpd takes no reply in the middle of a body. */
static enum MHD_Result receive(qog_exchange *exchange, const char *bytes, size_t size) {
    exchange->received += (int64_t)size;
    if (!is_refused(exchange) && check_length(exchange, exchange->received) != QOG_OK) {
        qog_exchange_fail(exchange, QOG_INVALID);
        qog_text_free(&exchange->body);
    }
    if (!is_refused(exchange))
        qog_text_append(&exchange->body, bytes, size);
    return is_worth_reading(exchange, exchange->received) ? MHD_YES : MHD_NO;
}

static qog_status decode_body(qog_exchange *exchange) {
    const char *coding = header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (!coding || strcasecmp(coding, "identity") == 0)
        return QOG_OK;
    if (strcasecmp(coding, "gzip") != 0 && strcasecmp(coding, "x-gzip") != 0)
        return QOG_REFUSE(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                          "the Content-Encoding '%.50s' is unsupported; use gzip, or none", coding);
    qog_text packed = exchange->body;
    exchange->body = (qog_text){0};
    qog_status status = qog_gzip_unpack("the body", packed.bytes, packed.length,
                                        &exchange->allowance, &exchange->body);
    qog_text_free(&packed);
    return status;
}

static bool is_type(const char *content_type, const char *wanted) {
    return content_type && strcspn(content_type, "; \t") == strlen(wanted) &&
           strncasecmp(content_type, wanted, strlen(wanted)) == 0;
}

/* Clients call any body a form by default, and a model's file may be JSON. So where a body may be
 * a file, it is fields only if it begins with one, or as no file of samples can. */
static bool holds_fields(const qog_route *route, const char *type, const char *body) {
    if (!route->raw)
        return true;
    if (strcmp(route->raw, "bits") == 0)
        return body[strspn(body, " \t\r\n")] == '{' || qog_route_opens_with_field(route, body);
    return (is_type(type, "application/json") ||
            is_type(type, "application/x-www-form-urlencoded")) &&
           qog_route_opens_with_field(route, body);
}

static qog_status gather_body(qog_exchange *exchange) {
    qog_form *form = &exchange->form;
    qog_text *body = &exchange->body;
    if (body->failed)
        return QOG_NO_MEMORY();
    if (body->length)
        QOG_TRY(decode_body(exchange));
    if (!body->length)
        return QOG_OK;
    const char *type = header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (is_type(type, "multipart/form-data"))
        return qog_form_parse_multipart(form, type, body->bytes, body->length);
    if (!holds_fields(exchange->route, type, body->bytes))
        return qog_form_add(form,
                            (qog_field){exchange->route->raw, body->bytes, .size = body->length});
    if (is_type(type, "application/json"))
        return qog_form_parse_json(form, body->bytes, body->length);
    if (is_type(type, "application/x-www-form-urlencoded"))
        return qog_form_parse_urlencoded(form, body->bytes, body->length);
    return QOG_REFUSE(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "the body is not a form; send multipart/form-data, "
                      "application/x-www-form-urlencoded or application/json");
}

typedef struct query {
    qog_form *form;
    qog_status status;
} query;

static enum MHD_Result gather_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value) {
    (void)kind;
    query *asked = context;
    asked->status = qog_form_add_escaped(asked->form, name, value);
    return asked->status == QOG_OK ? MHD_YES : MHD_NO;
}

static qog_status answer(qog_exchange *exchange) {
    query asked = {&exchange->form, QOG_OK};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, gather_argument, &asked);
    QOG_TRY(asked.status);
    QOG_TRY(gather_body(exchange));
    return qog_route_follow(exchange);
}

/* It is called for the headers, for each piece of the body, and then once more. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **state) {
    qog_service *service = context;
    qog_exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = qog_exchange_create(service, connection);
        service->requests += exchange != NULL;
        return exchange ? begin(exchange, path, method, version) : MHD_NO;
    }
    size_t taken = *size;
    *size = 0;
    if (taken)
        return receive(exchange, bytes, taken);
    qog_exchange_set_busy(exchange, true);
    qog_status status = is_refused(exchange) ? QOG_OK : answer(exchange);
    if (status != QOG_OK)
        qog_exchange_fail(exchange, status);
    qog_exchange_set_busy(exchange, false);
    return qog_exchange_send(exchange);
}

static void end(void *context, struct MHD_Connection *connection, void **state,
                enum MHD_RequestTerminationCode why) {
    (void)connection;
    qog_service *service = context;
    qog_exchange *exchange = *state;
    *state = NULL;
    if (!exchange)
        return;
    bool completed = why == MHD_REQUEST_TERMINATED_COMPLETED_OK && !exchange->abandoned;
    qog_download_free(exchange);
    double seconds = qog_clock_seconds() - exchange->began;
    char code[12] = "-";
    if (exchange->queued)
        snprintf(code, sizeof code, "%u", exchange->code);
    qog_metrics_count(exchange, seconds, completed);
    qog_http_log("%s %s, %s in %.3f s%s", exchange->line, code,
                 qog_size_format((double)exchange->sent).text, seconds,
                 completed                                       ? ""
                 : why == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED ? ", idle for too long"
                                                                 : ", cut off");
    qog_exchange_free(exchange);
    service->requests--;
}

/* An escaped slash belongs to a model's name, so the path is split before it is unescaped. */
static size_t keep_escapes(void *context, struct MHD_Connection *connection, char *text) {
    (void)context;
    (void)connection;
    return strlen(text);
}

qog_status qog_service_start(qog_service *service, int listener) {
    service->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        handle, service, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, end,
        service, MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)service->connection_limit, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)service->idle_limit, MHD_OPTION_END);
    if (!service->daemon)
        return QOG_FAIL(QOG_FAILED,
                        "libmicrohttpd did not start; check `ulimit -n` and `ulimit -u`");
    return QOG_OK;
}

void qog_service_stop(qog_service *service) {
    service->phase = QOG_DRAINING;
    double deadline = qog_clock_seconds() + GRACE_SECONDS;
    while (service->requests > 0 && qog_clock_seconds() < deadline)
        usleep(10000);
    service->phase = QOG_CLOSING;
    MHD_stop_daemon(service->daemon);
}
