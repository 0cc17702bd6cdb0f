/* Putting a frame together and sending it. */
#include "frame.h"

#include "number.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TINY_BYTES = 512, /* not worth a system call, however full the body is */
    OWN_FILES = 2     /* places kept free for the annex and for a spilled body */
};

uint32_t qog_outgoing_file(qog_outgoing *frame, int descriptor, bool owned) {
    if (frame->file_count == QOG_FRAME_FILES) {
        if (owned)
            close(descriptor);
        qog_heap_note(&frame->heap, QOG_MALFORMED("too many descriptors"));
        return 0;
    }
    frame->owned |= (uint64_t)owned << frame->file_count;
    frame->files[frame->file_count] = descriptor;
    return ++frame->file_count;
}

static qog_status add_memfd(qog_outgoing *frame, uint32_t *place) {
    int descriptor;
    QOG_TRY(qog_sealed_create(&descriptor));
    *place = qog_outgoing_file(frame, descriptor, true);
    return *place ? QOG_OK : QOG_INVALID;
}

static qog_status add_to_annex(qog_outgoing *frame, const void *bytes, size_t size,
                               Qog__Blob *blob) {
    static const char zeros[8];
    if (!frame->annex)
        QOG_TRY(add_memfd(frame, &frame->annex));
    size_t padding = -frame->annex_bytes % sizeof zeros;
    QOG_TRY(qog_sealed_append(frame->files[frame->annex - 1], zeros, padding));
    QOG_TRY(qog_sealed_append(frame->files[frame->annex - 1], bytes, size));
    blob->file = frame->annex;
    blob->at = frame->annex_bytes + padding;
    blob->size = size;
    frame->annex_bytes = blob->at + size;
    return QOG_OK;
}

Qog__Blob *qog_outgoing_blob(qog_outgoing *frame, const void *bytes, size_t size) {
    Qog__Blob blob = QOG__BLOB__INIT;
    if (size <= TINY_BYTES || frame->inline_bytes + size <= QOG_INLINE_BYTES * 3 / 2) {
        blob.data = (ProtobufCBinaryData){size, qog_heap_copy(&frame->heap, bytes, size, 1)};
        frame->inline_bytes += size;
    } else if (frame->heap.status == QOG_OK) {
        qog_heap_note(&frame->heap, add_to_annex(frame, bytes, size, &blob));
    }
    return QOG_KEEP(&frame->heap, blob);
}

Qog__Blob *qog_outgoing_sealed(qog_outgoing *frame, const void *bytes, size_t size,
                               int descriptor) {
    if (descriptor < 0 || frame->file_count >= QOG_FRAME_FILES - OWN_FILES)
        return qog_outgoing_blob(frame, bytes, size);
    Qog__Blob blob = QOG__BLOB__INIT;
    blob.file = qog_outgoing_file(frame, descriptor, false);
    blob.size = size;
    return QOG_KEEP(&frame->heap, blob);
}

Qog__Labels *qog_outgoing_labels(qog_outgoing *frame, const qog_labels *labels) {
    qog_text names = {0};
    for (int64_t k = 0; k < labels->count; k++)
        qog_text_append(&names, labels->names[k], strlen(labels->names[k]) + 1);
    if (names.failed)
        qog_heap_note(&frame->heap, QOG_NO_MEMORY());
    Qog__Labels wire = QOG__LABELS__INIT;
    wire.count = labels->count;
    wire.names = qog_outgoing_blob(frame, names.bytes, names.length);
    qog_text_free(&names);
    return QOG_KEEP(&frame->heap, wire);
}

static qog_status spill(qog_outgoing *frame, const ProtobufCMessage *body, size_t size) {
    uint32_t place;
    QOG_TRY(add_memfd(frame, &place));
    uint8_t *bytes = malloc(size);
    if (!bytes)
        return QOG_NO_MEMORY();
    protobuf_c_message_pack(body, bytes);
    qog_status status = qog_sealed_append(frame->files[place - 1], bytes, size);
    free(bytes);
    return status == QOG_OK ? qog_sealed_finish(frame->files[place - 1]) : status;
}

qog_status qog_outgoing_pack(qog_outgoing *frame, const ProtobufCMessage *body) {
    QOG_TRY(frame->heap.status);
    size_t size = protobuf_c_message_get_packed_size(body);
    size_t limit = qog_frame_limit(body->descriptor);
    if (size > limit)
        return QOG_FAIL(QOG_LIMIT, "a message of %s is over the limit of %s; %s",
                        qog_size_format((double)size).text, qog_size_format((double)limit).text,
                        limit == QOG_REQUEST_BYTES ? "move numbers from the source into tables"
                                                   : "ask for fewer results at a time");
    if (frame->annex)
        QOG_TRY(qog_sealed_finish(frame->files[frame->annex - 1]));
    bool spilled = size > QOG_FRAME_BYTES;
    if (spilled)
        QOG_TRY(spill(frame, body, size));
    qog_header header = {QOG_MAGIC, QOG_PROTOCOL, (uint8_t)frame->file_count, spilled,
                         spilled ? 0 : (uint32_t)size};
    uint8_t *bytes = malloc(sizeof header + header.bytes);
    if (!bytes)
        return QOG_NO_MEMORY();
    memcpy(bytes, &header, sizeof header);
    if (!spilled)
        protobuf_c_message_pack(body, bytes + sizeof header);
    qog_arena_free(&frame->heap.arena);
    frame->bytes = bytes;
    frame->size = sizeof header + header.bytes;
    return QOG_OK;
}

qog_status qog_outgoing_refusal(qog_outgoing *frame, qog_status status, const char *message) {
    Qog__Reply reply = QOG__REPLY__INIT;
    reply.status = status;
    reply.error = (char *)message;
    qog_outgoing_free(frame);
    return qog_outgoing_pack(frame, &reply.base);
}

int qog_outgoing_send(qog_outgoing *frame, int socket) {
    while (frame->sent < frame->size) {
        qog_control control = {.bytes = {0}};
        struct iovec rest = {frame->bytes + frame->sent, frame->size - frame->sent};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        size_t file_bytes = frame->file_count * sizeof(int);
        if (file_bytes && !frame->sent) {
            message.msg_control = control.bytes;
            message.msg_controllen = CMSG_SPACE(file_bytes);
            struct cmsghdr *files = (struct cmsghdr *)control.bytes;
            files->cmsg_level = SOL_SOCKET;
            files->cmsg_type = SCM_RIGHTS;
            files->cmsg_len = CMSG_LEN(file_bytes);
            memcpy(CMSG_DATA(files), frame->files, file_bytes);
        }
        ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return errno;
        frame->sent += sent > 0 ? (size_t)sent : 0;
    }
    return 0;
}

void qog_outgoing_free(qog_outgoing *frame) {
    for (uint32_t k = 0; k < frame->file_count; k++)
        if (frame->owned >> k & 1)
            close(frame->files[k]);
    qog_arena_free(&frame->heap.arena);
    free(frame->bytes);
    *frame = (qog_outgoing){0};
}
