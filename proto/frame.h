/* Frames: a header, a protobuf body, and descriptors that travel with the first byte. */
#ifndef QOG_PROTO_FRAME_H
#define QOG_PROTO_FRAME_H

#include "heap.h"
#include "qog.pb-c.h"
#include "sealed.h"

#include <qog/report.h>
#include <sys/socket.h>

enum {
    QOG_PROTOCOL = 1,
    QOG_FRAME_BYTES = 65536, /* a longer body goes in a sealed memfd, as the last descriptor */
    QOG_FRAME_FILES = 64,
    QOG_REQUEST_BYTES = 64 << 20, /* of a body; arrays in memfds do not count */
    QOG_REPLY_BYTES = 1 << 30
};

#define QOG_MAGIC "QoG\n"

/* In the machine's own byte order. Every protocol version starts with `magic` and `protocol`. */
typedef struct qog_header {
    char magic[4];
    uint16_t protocol;
    uint8_t files;
    uint8_t spilled; /* 1 if the body is in a memfd, and `bytes` is 0 */
    uint32_t bytes;
} qog_header;

/* A frame that is being put together or sent. All zeros is an empty one. A failure on the way is
 * remembered, and reported by qog_outgoing_pack. */
typedef struct qog_outgoing {
    qog_heap heap; /* for the body's parts */
    int files[QOG_FRAME_FILES];
    uint32_t file_count;
    uint64_t owned; /* a bit for each of `files` */
    uint32_t annex; /* the place, from 1, of the memfd that gathers large arrays */
    size_t annex_bytes, inline_bytes;
    uint8_t *bytes; /* once packed */
    size_t size, sent;
} qog_outgoing;

/* Returns the descriptor's place, from 1. Unless `owned`, it must stay open until it is sent. */
uint32_t qog_outgoing_file(qog_outgoing *frame, int descriptor, bool owned);

/* Copies the array, into the body or the annex. */
Qog__Blob *qog_outgoing_blob(qog_outgoing *frame, const void *bytes, size_t size);

/* For an array that is all of the sealed memfd `descriptor`, if that is not -1. */
Qog__Blob *qog_outgoing_sealed(qog_outgoing *frame, const void *bytes, size_t size, int descriptor);

Qog__Labels *qog_outgoing_labels(qog_outgoing *frame, const qog_labels *labels);

/* `body` is a Request or a Reply. Afterwards nothing that it points to is needed. */
qog_status qog_outgoing_pack(qog_outgoing *frame, const ProtobufCMessage *body);

/* Replaces the frame by a packed Reply that reports a failure. */
qog_status qog_outgoing_refusal(qog_outgoing *frame, qog_status status, const char *message);

/* Sends what is left. Returns 0 once all has gone, or an errno value such as EAGAIN. */
int qog_outgoing_send(qog_outgoing *frame, int socket);

/* Leaves the frame empty. */
void qog_outgoing_free(qog_outgoing *frame);

/* A frame that has arrived. All zeros is an empty one. It may be moved by assignment. */
typedef struct qog_incoming {
    qog_heap heap;
    void *body; /* in `heap` */
    uint32_t file_count;
    int *files;         /* -1 once taken, or if this process had no room for it */
    qog_mapped *mapped; /* for each of `files`, once a blob has needed it */
} qog_incoming;

/* Fills in the body, within a budget of memory. */
qog_status qog_incoming_unpack(const ProtobufCMessageDescriptor *type, const void *bytes,
                               size_t size, qog_incoming *frame);

/* The descriptor at `place`, from 1, which the caller then owns. */
qog_status qog_incoming_take(qog_incoming *frame, uint32_t place, int *descriptor);

static inline size_t qog_blob_size(const Qog__Blob *blob) {
    return !blob ? 0 : blob->file ? blob->size : blob->data.len;
}

/* The blob's contents, which must be `count` items. They last as long as the frame. On failure,
 * which `heap` remembers, it returns NULL. */
const void *qog_incoming_blob(qog_incoming *frame, const Qog__Blob *blob, int64_t count,
                              size_t size);

/* The same for contents that outlive the frame: they last until qog_kept_free. */
typedef struct qog_kept {
    const void *bytes;
    qog_mapped mapped;
} qog_kept;
qog_status qog_incoming_keep(qog_incoming *frame, const Qog__Blob *blob, int64_t count, size_t size,
                             qog_kept *kept);
void qog_kept_free(qog_kept *kept);

const qog_labels *qog_incoming_labels(qog_incoming *frame, const Qog__Labels *labels);

/* The failure for a frame that breaks the protocol. */
#define QOG_MALFORMED(fault) \
    QOG_FAIL(QOG_INVALID, "a message has %s; use libqog and qogd from one release", fault)

/* Closes the descriptors, and keeps what has been read from them. */
void qog_incoming_close(qog_incoming *frame);

/* Leaves the frame empty. */
void qog_incoming_free(qog_incoming *frame);

/* Gathers frames from a stream. All zeros is a new one. */
typedef struct qog_reader {
    uint8_t *bytes;
    size_t size;
    int files[QOG_FRAME_FILES];
    uint32_t file_count;
    bool short_of_files; /* the kernel dropped descriptors that this process had no room for */
    bool flooded;        /* more came than one frame may have */
    bool broken;         /* there is no telling where the next frame starts */
} qog_reader;

/* Reads once, unless a frame is ready. Returns 0, or an errno value: EPIPE at the stream's end. */
int qog_reader_fill(qog_reader *reader, int socket, bool wait);

/* Whether qog_reader_next has a frame or a failure to give. */
bool qog_reader_ready(const qog_reader *reader);

/* Whether the next frame is ready, and asks to cancel. */
bool qog_reader_cancels(const qog_reader *reader);

/* `type` describes a Request or a Reply. On failure the frame is empty, and unless the reader is
 * now `broken` the next one can be read. */
qog_status qog_reader_next(qog_reader *reader, const ProtobufCMessageDescriptor *type,
                           qog_incoming *frame);

void qog_reader_free(qog_reader *reader);

/* The most that a body of this type may take. */
static inline size_t qog_frame_limit(const ProtobufCMessageDescriptor *type) {
    return type == &qog__request__descriptor ? QOG_REQUEST_BYTES : QOG_REPLY_BYTES;
}

/* Room for a frame's descriptors in sendmsg and recvmsg. */
typedef union qog_control {
    size_t alignment;
    char bytes[CMSG_SPACE(QOG_FRAME_FILES * sizeof(int))];
} qog_control;

#endif
