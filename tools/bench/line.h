/* A bare connection to a server, for saying what libqog never would. */
#ifndef QOG_BENCH_LINE_H
#define QOG_BENCH_LINE_H

#include "frame.h"

typedef struct qog_line {
    int socket;
    qog_reader reader;
    qog_incoming frame;
    const Qog__Reply *reply; /* the last one heard; NULL once the server has hung up */
} qog_line;

/* Close the line even after a failure. */
qog_status qog_line_connect(qog_line *line, const char *path);

/* The same, and hears the greeting. */
qog_status qog_line_dial(qog_line *line, const char *path);

/* Waits for a reply, and returns its status with its message. */
qog_status qog_line_hear(qog_line *line);

qog_status qog_line_say(qog_line *line, const Qog__Request *request);
qog_status qog_line_ask(qog_line *line, const Qog__Request *request);
void qog_line_close(qog_line *line);

/* QOG_ASKING(RELEASE, release, Held, .id = 1) */
#define QOG_ASKING(KIND, field, Type, ...)                                       \
    (&(Qog__Request){.base = PROTOBUF_C_MESSAGE_INIT(&qog__request__descriptor), \
                     .kind_case = QOG__REQUEST__KIND_##KIND,                     \
                     .field = &(Qog__##Type){                                    \
                         .base = PROTOBUF_C_MESSAGE_INIT(qog_line_type(#field)), __VA_ARGS__}})

static inline const ProtobufCMessageDescriptor *qog_line_type(const char *field) {
    return protobuf_c_message_descriptor_get_field_by_name(&qog__request__descriptor, field)
        ->descriptor;
}

#endif
