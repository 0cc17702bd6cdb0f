/* A bare connection to a server, for saying what libqog never would. */
#include "line.h"

#include "address.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static qog_status outcome(int error) {
    return error ? QOG_FAIL(QOG_NO_SERVER, "the server is out of reach (%s); see its log",
                            strerror(error))
                 : QOG_OK;
}

qog_status qog_line_connect(qog_line *line, const char *path) {
    struct sockaddr_un address;
    *line = (qog_line){.socket = -1};
    QOG_TRY(qog_address_resolve(path, false, &address));
    line->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool failed =
        line->socket < 0 || connect(line->socket, (struct sockaddr *)&address, sizeof address);
    return outcome(failed ? errno : 0);
}

qog_status qog_line_dial(qog_line *line, const char *path) {
    QOG_TRY(qog_line_connect(line, path));
    return qog_line_hear(line);
}

qog_status qog_line_hear(qog_line *line) {
    line->reply = NULL;
    qog_incoming_free(&line->frame);
    while (!qog_reader_ready(&line->reader)) {
        int error = qog_reader_fill(&line->reader, line->socket, true);
        QOG_TRY(outcome(error == EINTR ? 0 : error));
    }
    QOG_TRY(qog_reader_next(&line->reader, &qog__reply__descriptor, &line->frame));
    line->reply = line->frame.body;
    return line->reply->status ? QOG_FAIL((qog_status)line->reply->status, "%s", line->reply->error)
                               : QOG_OK;
}

qog_status qog_line_say(qog_line *line, const Qog__Request *request) {
    qog_outgoing frame = {0};
    qog_status status = qog_outgoing_pack(&frame, &request->base);
    if (status == QOG_OK)
        status = outcome(qog_outgoing_send(&frame, line->socket));
    qog_outgoing_free(&frame);
    return status;
}

qog_status qog_line_ask(qog_line *line, const Qog__Request *request) {
    QOG_TRY(qog_line_say(line, request));
    return qog_line_hear(line);
}

void qog_line_close(qog_line *line) {
    qog_incoming_free(&line->frame);
    qog_reader_free(&line->reader);
    if (line->socket >= 0)
        close(line->socket);
    *line = (qog_line){.socket = -1};
}
