/* Gathering frames and their descriptors from a stream, and unpacking their bodies. */
#include "frame.h"

#include "number.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CAPACITY = sizeof(qog_header) + QOG_FRAME_BYTES };

static void gather_files(qog_reader *reader, struct msghdr *message) {
    reader->short_of_files |= (message->msg_flags & MSG_CTRUNC) != 0;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; at < part->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
            int file;
            memcpy(&file, CMSG_DATA(part) + at, sizeof file);
            reader->flooded |= reader->file_count == QOG_FRAME_FILES;
            if (reader->flooded)
                close(file);
            else
                reader->files[reader->file_count++] = file;
        }
    }
}

int qog_reader_fill(qog_reader *reader, int socket, bool wait) {
    if (qog_reader_ready(reader))
        return 0;
    if (!reader->bytes)
        reader->bytes = malloc(CAPACITY);
    if (!reader->bytes)
        return ENOMEM;
    qog_control control;
    struct iovec room = {reader->bytes + reader->size, CAPACITY - reader->size};
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = control.bytes,
                             .msg_controllen = sizeof control.bytes};
    ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
    if (size <= 0)
        return size ? errno : EPIPE;
    gather_files(reader, &message);
    reader->size += (size_t)size;
    return 0;
}

static bool is_sound(const qog_header *header) {
    return memcmp(header->magic, QOG_MAGIC, sizeof header->magic) == 0 &&
           header->protocol == QOG_PROTOCOL && header->files <= QOG_FRAME_FILES &&
           (header->spilled ? header->spilled == 1 && header->files && !header->bytes
                            : header->bytes <= QOG_FRAME_BYTES);
}

bool qog_reader_ready(const qog_reader *reader) {
    qog_header header;
    if (reader->size < sizeof header)
        return false;
    memcpy(&header, reader->bytes, sizeof header);
    return reader->flooded || !is_sound(&header) || reader->size >= sizeof header + header.bytes;
}

bool qog_reader_cancels(const qog_reader *reader) {
    Qog__Empty empty = QOG__EMPTY__INIT;
    Qog__Request request = QOG__REQUEST__INIT;
    request.kind_case = QOG__REQUEST__KIND_CANCEL;
    request.cancel = &empty;
    uint8_t body[16];
    qog_header header;
    if (!qog_reader_ready(reader))
        return false;
    memcpy(&header, reader->bytes, sizeof header);
    size_t size = qog__request__pack(&request, body);
    return header.bytes == size && reader->size >= sizeof header + size &&
           memcmp(reader->bytes + sizeof header, body, size) == 0;
}

static qog_status check(const qog_reader *reader, const qog_header *header, bool is_request) {
    if (memcmp(header->magic, QOG_MAGIC, sizeof header->magic) != 0)
        return QOG_FAIL(QOG_INVALID, "the other end of the socket does not speak QoG's protocol; "
                                     "check the socket's path");
    if (header->protocol != QOG_PROTOCOL)
        return QOG_FAIL(QOG_LIMIT,
                        "the client speaks protocol version %d and the server version %d; restart "
                        "the server from the client's release",
                        is_request ? header->protocol : QOG_PROTOCOL,
                        is_request ? QOG_PROTOCOL : header->protocol);
    if (!is_sound(header))
        return QOG_MALFORMED("a frame that is over the limit of 65536 bytes and 64 descriptors");
    bool is_last = reader->size == sizeof *header + header->bytes;
    if (reader->flooded || (reader->file_count < header->files && !reader->short_of_files) ||
        (reader->file_count > header->files && is_last))
        return QOG_MALFORMED("other descriptors than its header counts");
    return QOG_OK;
}

static qog_status move_files(qog_reader *reader, uint32_t count, qog_incoming *frame) {
    if (!count)
        return QOG_OK;
    frame->files = qog_arena_allocate(&frame->heap.arena, count, sizeof *frame->files);
    frame->mapped = qog_arena_allocate(&frame->heap.arena, count, sizeof *frame->mapped);
    if (!frame->files || !frame->mapped) {
        reader->broken = true;
        return QOG_NO_MEMORY();
    }
    uint32_t arrived = count < reader->file_count ? count : reader->file_count;
    for (uint32_t k = 0; k < count; k++)
        frame->files[k] = k < arrived ? reader->files[k] : -1;
    frame->file_count = count;
    reader->file_count -= arrived;
    memmove(reader->files, reader->files + arrived, reader->file_count * sizeof(int));
    reader->short_of_files = false;
    return QOG_OK;
}

/* protobuf-c may ask for 52 times its input. */
typedef struct budget {
    qog_arena *arena;
    size_t left;
    bool spent, refused;
} budget;

static void *budget_allocate(void *context, size_t size) {
    budget *funds = context;
    size_t cost = size + sizeof(max_align_t);
    funds->spent |= size >= funds->left || cost > funds->left;
    void *room = funds->spent ? NULL : qog_arena_allocate(funds->arena, size, 1);
    funds->left -= room ? cost : 0;
    funds->refused |= !room;
    return room;
}

static void budget_free(void *context, void *room) {
    (void)context;
    (void)room;
}

qog_status qog_incoming_unpack(const ProtobufCMessageDescriptor *type, const void *bytes,
                               size_t size, qog_incoming *frame) {
    if (size > qog_frame_limit(type))
        return QOG_MALFORMED("a body that is over the limit");
    /* A request's bulk is text and arrays. A reply's may be many small results. */
    size_t allowed = (8 << 20) + size * (type == &qog__request__descriptor ? 2 : 64);
    budget funds = {&frame->heap.arena, allowed, false, false};
    ProtobufCAllocator allocator = {budget_allocate, budget_free, &funds};
    frame->body = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (!frame->body && funds.spent)
        return QOG_FAIL(QOG_LIMIT, "a message does not unpack within %s; send fewer parts in one",
                        qog_size_format((double)allowed).text);
    if (!frame->body && funds.refused)
        return QOG_NO_MEMORY();
    return frame->body ? QOG_OK : QOG_MALFORMED("a body that cannot be read");
}

static qog_status unpack_spilled(const ProtobufCMessageDescriptor *type, qog_incoming *frame) {
    int file;
    qog_mapped body;
    QOG_TRY(qog_incoming_take(frame, frame->file_count, &file));
    qog_status status = qog_sealed_map(file, &body);
    close(file);
    QOG_TRY(status);
    status = qog_incoming_unpack(type, body.bytes, body.size, frame);
    qog_sealed_unmap(&body);
    return status;
}

qog_status qog_reader_next(qog_reader *reader, const ProtobufCMessageDescriptor *type,
                           qog_incoming *frame) {
    qog_header header;
    memcpy(&header, reader->bytes, sizeof header);
    *frame = (qog_incoming){0};
    qog_status status = check(reader, &header, type == &qog__request__descriptor);
    reader->broken |= status != QOG_OK;
    QOG_TRY(status);
    status = move_files(reader, header.files, frame);
    if (status == QOG_OK)
        status = header.spilled ? unpack_spilled(type, frame)
                                : qog_incoming_unpack(type, reader->bytes + sizeof header,
                                                      header.bytes, frame);
    reader->size -= sizeof header + header.bytes;
    memmove(reader->bytes, reader->bytes + sizeof header + header.bytes, reader->size);
    if (status != QOG_OK)
        qog_incoming_free(frame);
    return status;
}

void qog_reader_free(qog_reader *reader) {
    for (uint32_t k = 0; k < reader->file_count; k++)
        close(reader->files[k]);
    free(reader->bytes);
    *reader = (qog_reader){0};
}
