/* Streams an export to the client.
 *
 * libqog writes and libmicrohttpd reads, so the export has a thread of its own and a pipe joins the
 * two. A full pipe holds the writer back, which keeps memory flat however slow the client is. */
#include "flags.h"
#include "routes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1 << 20,
    PIPE_BYTES = 1 << 19,
    BLOCK_BYTES = 1 << 16,
    GLANCE_MILLISECONDS = 50
};

typedef struct qog_download {
    qog_export_options options;
    qog_listener listener;
    int source, sink; /* the pipe's ends. The thread closes `sink` when it is done */
    pthread_t thread;
    bool running;
    qog_status status;
    char message[2048];

    /* The reply waits for this much, so that an early failure still gets its own status. */
    size_t head_size;
    char head[HEAD_BYTES];
} qog_download;

/* The name only tells the format. */
static qog_status open_pipe(void *context, const char *path, bool to_write, int *descriptor) {
    const qog_exchange *exchange = context;
    *descriptor = to_write ? fcntl(exchange->download->sink, F_DUPFD_CLOEXEC, 0) : -1;
    if (*descriptor < 0)
        return QOG_FAIL(QOG_FAILED, "cannot send %s: %s; try again later", path, strerror(errno));
    return QOG_OK;
}

static void *run_export(void *context) {
    qog_exchange *exchange = context;
    qog_download *download = exchange->download;
    download->status = qog_model_export(exchange->model, &download->options);
    /* A lease ends with its server, and what a GPU's view holds after that is not defined. */
    qog_server_info *info = NULL;
    if (download->status == QOG_OK)
        download->status = qog_server_status(exchange->server, &info);
    qog_free(info);
    snprintf(download->message, sizeof download->message, "%s", qog_error_message());
    close(download->sink);
    return NULL;
}

static qog_status read_options(qog_exchange *exchange, qog_download *download) {
    qog_export_options *options = &download->options;
    const char *dtype = "auto";
    const qog_option table[] = {{"to", .kind = QOG_OPTION_TEXT, .target = &options->format},
                                {"filename", .kind = QOG_OPTION_TEXT, .target = &options->path},
                                {"dtype", .kind = QOG_OPTION_TEXT, .target = &dtype},
                                {"round", .kind = QOG_OPTION_FLAG, .target = &options->round},
                                {0}};
    QOG_TRY(qog_form_read(&exchange->form, table));
    if (options->path && (strpbrk(options->path, "/\\") || strlen(options->path) > NAME_MAX))
        return QOG_FAIL(QOG_INVALID,
                        "filename is only what the download is called; give one of at most %d "
                        "bytes, with no folder",
                        NAME_MAX);
    download->listener = exchange->listener;
    download->listener.open_file = open_pipe;
    options->size = sizeof *options;
    options->listener = &download->listener;
    return qog_dtype_parse(dtype, &options->dtype);
}

static qog_status start(qog_exchange *exchange) {
    qog_download *download = exchange->download;
    int ends[2];
    int error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (!error) {
        fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES); /* a smaller pipe is only slower */
        download->source = ends[0];
        download->sink = ends[1];
        error = pthread_create(&download->thread, NULL, run_export, exchange);
        if (error)
            close(ends[1]);
    }
    download->running = !error;
    if (error)
        return QOG_FAIL(QOG_FAILED, "cannot start the export: %s; try again later",
                        strerror(error));
    return QOG_OK;
}

/* Closing the pipe fails a write that waits on it. */
static void join(qog_download *download) {
    if (download->source >= 0)
        close(download->source);
    if (download->running)
        pthread_join(download->thread, NULL);
    download->source = -1;
    download->running = false;
}

/* Waits for more bytes. It gives none at the end of an export that succeeded. */
static qog_status take(qog_exchange *exchange, char *bytes, size_t room, size_t *got) {
    qog_download *download = exchange->download;
    struct pollfd pipe = {.fd = download->source, .events = POLLIN};
    *got = 0;
    while (download->running) {
        if (qog_exchange_abandoned(exchange))
            return QOG_FAIL(QOG_FAILED, "the download was interrupted; ask again");
        if (poll(&pipe, 1, GLANCE_MILLISECONDS) <= 0)
            continue;
        ssize_t size = read(download->source, bytes, room);
        if (size > 0) {
            *got = (size_t)size;
            return QOG_OK;
        }
        if (size == 0)
            join(download);
        else if (errno != EINTR)
            return QOG_FAIL(QOG_FAILED, "cannot read the export: %s; ask again", strerror(errno));
    }
    return download->status == QOG_OK ? QOG_OK
                                      : QOG_FAIL(download->status, "%s", download->message);
}

/* After a failure the last chunk is left out, by which every client knows that the body is not
 * whole. */
static ssize_t give(void *context, uint64_t position, char *bytes, size_t room) {
    qog_exchange *exchange = context;
    const qog_download *download = exchange->download;
    size_t got = position < download->head_size ? download->head_size - position : 0;
    qog_status status = QOG_OK;
    if (got) {
        got = got < room ? got : room;
        memcpy(bytes, download->head + position, got);
    } else {
        qog_exchange_set_busy(exchange, true);
        status = take(exchange, bytes, room, &got);
        qog_exchange_set_busy(exchange, false);
    }
    exchange->sent += (int64_t)got;
    if (got)
        return (ssize_t)got;
    if (status != QOG_OK) {
        if (!exchange->abandoned)
            qog_http_log("%s: %s", exchange->line, qog_error_message());
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    qog_exchange_move_headers(exchange, exchange->response, MHD_add_response_footer);
    return MHD_CONTENT_READER_END_OF_STREAM;
}

static const char *content_type(const qog_export_options *options) {
    static const char *const types[][2] = {{"whole", "text/csv"},          {"compact", "text/csv"},
                                           {"qbsolv", "text/plain"},       {"coo", "text/plain"},
                                           {"lp", "text/plain"},           {"mtx", "text/plain"},
                                           {"bqpjson", "application/json"}};
    for (size_t k = 0; !options->path && k < QOG_COUNT(types); k++) {
        if (strcasecmp(options->format ? options->format : "whole", types[k][0]) == 0)
            return types[k][1];
    }
    return "application/octet-stream";
}

/* It holds the model's own objective, to which the matrix's offset must not be added. */
static bool is_lp(const qog_export_options *options) {
    if (options->format)
        return strcasecmp(options->format, "lp") == 0;
    return options->path && (qog_path_ends_with(options->path, ".lp") ||
                             qog_path_ends_with(options->path, ".lp.gz"));
}

/* What a program needs beside a bare matrix. By now the export has had the offset worked out. */
static qog_status describe(qog_exchange *exchange) {
    const qog_export_options *options = &exchange->download->options;
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(exchange->model, false, &summary));
    char version[24], bits[24];
    snprintf(version, sizeof version, "%" PRId64, summary->version);
    snprintf(bits, sizeof bits, "%" PRId64, summary->info->bits);
    qog_exchange_header(exchange, "QoG-Model-Version", version);
    qog_exchange_header(exchange, "QoG-Bits", bits);
    if (summary->info->weighed && !is_lp(options))
        qog_exchange_header(exchange, "QoG-Offset", summary->info->offset.text);
    qog_free(summary);
    if (options->path)
        qog_exchange_header_quoting(exchange, MHD_HTTP_HEADER_CONTENT_DISPOSITION,
                                    "attachment; filename*=UTF-8''", options->path);
    exchange->content_type = content_type(options);
    return QOG_OK;
}

qog_status qog_http_matrix(qog_exchange *exchange) {
    if (!exchange->chunks)
        return QOG_REFUSE(exchange, MHD_HTTP_HTTP_VERSION_NOT_SUPPORTED,
                          "in HTTP/1.0 a download that fails would look whole; use HTTP/1.1");
    qog_download *download = exchange->download = calloc(1, sizeof *download);
    if (!download)
        return QOG_NO_MEMORY();
    download->source = -1;
    QOG_TRY(read_options(exchange, download));
    QOG_TRY(start(exchange));
    for (size_t got; download->running && download->head_size < HEAD_BYTES;
         download->head_size += got)
        QOG_TRY(take(exchange, download->head + download->head_size,
                     HEAD_BYTES - download->head_size, &got));
    QOG_TRY(describe(exchange));
    exchange->response = MHD_create_response_from_callback(download->running ? MHD_SIZE_UNKNOWN
                                                                             : download->head_size,
                                                           BLOCK_BYTES, give, exchange, NULL);
    return exchange->response ? QOG_OK : QOG_NO_MEMORY();
}

void qog_download_free(qog_exchange *exchange) {
    if (!exchange->download)
        return;
    exchange->abandoned = true;
    join(exchange->download);
    free(exchange->download);
}
