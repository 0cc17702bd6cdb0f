/* One request and its reply. */
#include "exchange.h"

#include "clock.h"
#include "console.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Proxies allow a reply about 4 KiB of headers. */
enum { NOTE_BYTES = 3000, MOST_NOTES = 16, CLIENT_HUNG_UP = 499 };

void qog_http_log(const char *format, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = strchr(line, '\n'); at; at = strchr(at, '\n'))
        *at = at[1] ? ' ' : '\0';
    pthread_mutex_lock(&lock);
    qog_console_note(QOG_NOTICE, "%s", line);
    pthread_mutex_unlock(&lock);
}

static bool is_printable(unsigned char c) {
    return c >= ' ' && c < 0x7f && c != '%';
}

static bool is_plain_in_url(unsigned char c) {
    return (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || strchr("-._~", c);
}

/* For the caller to free, or NULL. */
static char *escape(const char *before, const char *text, bool (*is_kept)(unsigned char)) {
    qog_text escaped = {0};
    qog_text_print(&escaped, "%s", before);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        qog_text_print(&escaped, is_kept(*at) ? "%c" : "%%%02X", *at);
    if (escaped.failed)
        qog_text_free(&escaped);
    return escaped.bytes;
}

/* Takes over `value`. */
static void keep_header(qog_exchange *exchange, const char *name, char *value) {
    pthread_mutex_lock(&exchange->lock);
    if (value && exchange->header_count < QOG_MOST_HEADERS)
        exchange->headers[exchange->header_count++] = (qog_header){name, value};
    else
        free(value);
    pthread_mutex_unlock(&exchange->lock);
}

void qog_exchange_header(qog_exchange *exchange, const char *name, const char *value) {
    keep_header(exchange, name, escape("", value, is_printable));
}

void qog_exchange_header_quoting(qog_exchange *exchange, const char *name, const char *before,
                                 const char *text) {
    keep_header(exchange, name, escape(before, text, is_plain_in_url));
}

void qog_exchange_move_headers(qog_exchange *exchange, struct MHD_Response *response,
                               enum MHD_Result (*add)(struct MHD_Response *, const char *,
                                                      const char *)) {
    pthread_mutex_lock(&exchange->lock);
    for (size_t k = 0; k < exchange->header_count; k++) {
        if (response)
            add(response, exchange->headers[k].name, exchange->headers[k].value);
        free(exchange->headers[k].value);
    }
    exchange->header_count = 0;
    pthread_mutex_unlock(&exchange->lock);
}

static void hear_note(void *context, qog_note_kind kind, const char *message) {
    qog_exchange *exchange = context;
    if (exchange->note_bytes > NOTE_BYTES)
        return;
    char *value = escape("", message, is_printable);
    size_t length = value ? strlen(value) : 0, least = NOTE_BYTES / MOST_NOTES;
    exchange->note_bytes += length > least ? length : least;
    if (exchange->note_bytes <= NOTE_BYTES) {
        keep_header(exchange, kind == QOG_WARNING ? "QoG-Warning" : "QoG-Notice", value);
    } else {
        free(value);
        qog_exchange_header(exchange, "QoG-Warning",
                            "more notes are left out; qogctl shows them all");
    }
}

bool qog_exchange_abandoned(qog_exchange *exchange) {
    struct pollfd client = {.fd = exchange->socket, .events = POLLRDHUP};
    if (!exchange->abandoned &&
        (exchange->service->phase == QOG_CLOSING || poll(&client, 1, 0) > 0))
        exchange->abandoned = true;
    return exchange->abandoned;
}

static bool is_interrupted(void *context) {
    return qog_exchange_abandoned(context);
}

static bool hear_progress(void *context, const char *path, double done) {
    (void)path;
    (void)done;
    return !qog_exchange_abandoned(context);
}

static qog_status open_upload(void *context, const char *path, bool to_write, int *descriptor) {
    qog_exchange *exchange = context;
    if (to_write)
        return QOG_FAIL(QOG_FAILED, "this request writes no file; report this as a bug");
    return qog_uploads_open(&exchange->form, path, &exchange->allowance, descriptor);
}

qog_exchange *qog_exchange_create(qog_service *service, struct MHD_Connection *connection) {
    qog_exchange *exchange = calloc(1, sizeof *exchange);
    FILE *stream = exchange ? open_memstream(&exchange->reply, &exchange->reply_size) : NULL;
    if (!stream) {
        free(exchange);
        return NULL;
    }
    exchange->service = service;
    exchange->connection = connection;
    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->began = qog_clock_seconds();
    exchange->allowance.left = service->body_limit;
    exchange->listener =
        (qog_listener){sizeof(qog_listener), exchange, hear_note, hear_progress, open_upload};
    exchange->code = MHD_HTTP_OK;
    exchange->content_type = "application/json";
    exchange->json.stream = stream;
    pthread_mutex_init(&exchange->lock, NULL);
    return exchange;
}

void qog_exchange_free(qog_exchange *exchange) {
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    qog_model_close(exchange->model);
    qog_server_close(exchange->server);
    qog_exchange_move_headers(exchange, NULL, NULL);
    pthread_mutex_destroy(&exchange->lock);
    if (exchange->json.stream)
        fclose(exchange->json.stream);
    free(exchange->reply);
    qog_arena_free(&exchange->form.arena);
    qog_text_free(&exchange->body);
    free(exchange);
}

qog_status qog_exchange_connect(qog_exchange *exchange) {
    qog_connect_options options = {.size = sizeof options,
                                   .socket = exchange->service->socket,
                                   .interrupted = is_interrupted,
                                   .context = exchange};
    return qog_server_connect(&options, &exchange->server);
}

static unsigned choose_code(const qog_exchange *exchange, qog_status status) {
    if (exchange->code >= MHD_HTTP_BAD_REQUEST)
        return exchange->code;
    if (exchange->allowance.exceeded)
        return MHD_HTTP_CONTENT_TOO_LARGE;
    if (exchange->abandoned)
        return exchange->service->phase == QOG_CLOSING ? MHD_HTTP_SERVICE_UNAVAILABLE
                                                       : CLIENT_HUNG_UP;
    return status == QOG_INVALID     ? MHD_HTTP_BAD_REQUEST
           : status == QOG_NOT_FOUND ? MHD_HTTP_NOT_FOUND
           : status == QOG_LIMIT     ? MHD_HTTP_UNPROCESSABLE_CONTENT
           : status == QOG_NO_SERVER ? MHD_HTTP_SERVICE_UNAVAILABLE
                                     : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

void qog_exchange_fail(qog_exchange *exchange, qog_status status) {
    unsigned code = exchange->code = choose_code(exchange, status);
    if (code == MHD_HTTP_INTERNAL_SERVER_ERROR)
        qog_http_log("%s: %s", exchange->line, qog_error_message());
    if (code == MHD_HTTP_SERVICE_UNAVAILABLE || code == MHD_HTTP_TOO_MANY_REQUESTS)
        qog_exchange_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    exchange->content_type = "application/json";
    qog_json *json = &exchange->json;
    *json = (qog_json){.stream = json->stream};
    rewind(json->stream); /* a memory stream ends where it was last written */
    qog_json_open_object(json, NULL);
    qog_json_string(json, "error", qog_error_message());
    qog_json_whole(json, "status", code);
    qog_json_close_object(json);
}

static struct MHD_Response *take_reply(qog_exchange *exchange) {
    bool whole = !ferror(exchange->json.stream);
    whole &= fclose(exchange->json.stream) == 0;
    exchange->json.stream = NULL;
    if (!whole || !exchange->reply)
        return NULL;
    struct MHD_Response *response = MHD_create_response_from_buffer(
        exchange->reply_size, exchange->reply, MHD_RESPMEM_MUST_FREE);
    if (response)
        exchange->reply = NULL;
    exchange->sent = (int64_t)exchange->reply_size;
    return response;
}

enum MHD_Result qog_exchange_send(qog_exchange *exchange) {
    if (!exchange->response)
        exchange->response = take_reply(exchange);
    struct MHD_Response *response = exchange->response;
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    qog_exchange_move_headers(exchange, response, MHD_add_response_header);
    exchange->queued = true;
    return MHD_queue_response(exchange->connection, exchange->code, response);
}

/* libmicrohttpd starts its clock afresh when a timeout of 0 is replaced. */
void qog_exchange_set_busy(qog_exchange *exchange, bool busy) {
    MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              busy ? 0U : (unsigned)exchange->service->idle_limit);
}
