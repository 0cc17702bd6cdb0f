/* One request and its reply. */
#ifndef QOG_HTTP_EXCHANGE_H
#define QOG_HTTP_EXCHANGE_H

#include "fail.h"
#include "json.h"
#include "service.h"
#include "uploads.h"

#include <microhttpd.h>
#include <pthread.h>
#include <qog/formats.h>

enum { QOG_MOST_HEADERS = 24 };

typedef struct qog_header {
    const char *name;
    char *value;
} qog_header;

typedef struct qog_exchange {
    qog_service *service;
    struct MHD_Connection *connection;
    int socket;
    double began;
    char line[320]; /* the client, the method and the path, for the log */
    atomic_bool abandoned;

    const struct qog_route *route; /* NULL if there is none */
    char *operand;                 /* what stands for the route's {name} */
    bool chunks;                   /* the client's version of HTTP has them */
    int64_t received, sent;
    qog_text body;
    qog_allowance allowance;
    qog_form form;

    /* A connection of its own, so that requests do not take turns, nothing outlives the request,
     * and a restart of the server needs no recovery. */
    qog_server *server;
    qog_model *model;

    /* For every call that reads a file. It opens only uploads, and turns notes into headers. */
    qog_listener listener;

    /* The reply is `response` if a route makes one, and else what it writes to `json.stream`. */
    unsigned code;
    const char *content_type;
    qog_json json;
    char *reply;
    size_t reply_size;
    struct MHD_Response *response;
    struct qog_download *download;
    bool queued;

    pthread_mutex_t lock; /* of the headers, since an export adds notes from its own thread */
    qog_header headers[QOG_MOST_HEADERS];
    size_t header_count, note_bytes;
} qog_exchange;

/* As QOG_FAIL, for a failure with an HTTP status of its own. */
#define QOG_REFUSE(exchange, status, ...) \
    ((exchange)->code = (status), QOG_FAIL(QOG_INVALID, __VA_ARGS__))

/* NULL when memory runs out. */
qog_exchange *qog_exchange_create(qog_service *service, struct MHD_Connection *connection);
void qog_exchange_free(qog_exchange *exchange);

/* Whether the client has hung up, or the program is closing. Any thread may ask. */
bool qog_exchange_abandoned(qog_exchange *exchange);

/* Sets `server`. */
qog_status qog_exchange_connect(qog_exchange *exchange);

/* Adds a header. Whatever in `value` is not printable ASCII becomes %HH, and so does a % itself. */
void qog_exchange_header(qog_exchange *exchange, const char *name, const char *value);

/* Adds a header whose value is `before`, then `text` as one part of a URL. */
void qog_exchange_header_quoting(qog_exchange *exchange, const char *name, const char *before,
                                 const char *text);

/* Hands the headers that have gathered to `add`, which is MHD's call for headers or for footers. */
void qog_exchange_move_headers(qog_exchange *exchange, struct MHD_Response *response,
                               enum MHD_Result (*add)(struct MHD_Response *, const char *,
                                                      const char *));

/* Replaces the reply with the JSON for this thread's last error. */
void qog_exchange_fail(qog_exchange *exchange, qog_status status);

/* Queues the reply. MHD_NO means that the connection must be closed. */
enum MHD_Result qog_exchange_send(qog_exchange *exchange);

/* Time that goes by while the client waits for us must not count as its own idle time. */
void qog_exchange_set_busy(qog_exchange *exchange, bool busy);

/* One line on standard error, from any thread. */
void qog_http_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
