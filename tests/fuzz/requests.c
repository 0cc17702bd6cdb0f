/* Sends frames through a socket to a new gateway on the CPU, and reads each reply as a client does.
 *
 * An input is a series of records: a byte of flags, two bytes of length, and that many bytes. */
#include "fuzz.h"

#include "clock.h"
#include "engine.h"
#include "log.h"
#include "session.h"

#include <fcntl.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

enum {
    RAW = 1,      /* the bytes go as they are, instead of as the body of a frame */
    SEALED = 2,   /* with a memfd that holds the 64-bit numbers 0, 1, 0, 1 and so on */
    UNSEALED = 4, /* with an empty memfd */
    SPILLED = 8,  /* the bytes go in a memfd */
    CANCEL = 16   /* do not wait for the work */
};
enum { MEMORY_LIMIT = 4 << 20, HOST_LIMIT = 8 << 20, NUMBERS = 16, MOST_FILES = 64 };

typedef struct rig {
    int ends[2];
    qog_gateway *gateway;
    qog_session *session;
    qog_reader reader;
    sem_t woken;
    int replies;
} rig;

static void read_as_client(const qog_outgoing *frame) {
    qog_header header;
    memcpy(&header, frame->bytes, sizeof header);
    if (header.spilled)
        return;
    Qog__Reply *reply = qog__reply__unpack(NULL, header.bytes, frame->bytes + sizeof header);
    QOG_FUZZ_REQUIRE(reply && reply->status <= QOG_LIMIT && !reply->status == !*reply->error);
    QOG_FUZZ_REQUIRE(!reply->token || (reply->token->file == 1 && header.files == 1));
    qog__reply__free_unpacked(reply, NULL);
}

static void take_reply(void *context, qog_outgoing *frame) {
    QOG_FUZZ_REQUIRE(frame->bytes);
    read_as_client(frame);
    qog_outgoing_free(frame);
    ((rig *)context)->replies++;
}

static qog_status open_events(void *context, int *descriptor) {
    *descriptor = dup(((rig *)context)->ends[0]);
    return QOG_OK;
}

static void take_event(void *context, const qog_outgoing *frame) {
    (void)context;
    read_as_client(frame);
}

static void stay(void *context) {
    (void)context;
}

static void wake(void *context) {
    sem_post(&((rig *)context)->woken);
}

static void start(rig *b) {
    static const qog_outlet outlet = {take_reply, open_events, take_event, stay};
    qog_gateway_options options = {.socket = "",
                                   .memory_limit = MEMORY_LIMIT,
                                   .view_limit = 4,
                                   .work_limit = 0.002,
                                   .wake = wake,
                                   .context = b};
    qog_log_silence();
    sem_init(&b->woken, 0, 0);
    QOG_FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, b->ends) == 0);
    QOG_FUZZ_REQUIRE(qog_backend_open(&(qog_backend_options){.name = "cpu"}, &options.backend) ==
                     QOG_OK);
    qog_backend_limit_host(options.backend, HOST_LIMIT);
    QOG_FUZZ_REQUIRE(qog_gateway_create(&options, &b->gateway) == QOG_OK);
    QOG_FUZZ_REQUIRE(qog_session_open(b->gateway, 1, &outlet, b, &b->session) == QOG_OK);
}

static void attach(qog_outgoing *frame, const void *bytes, size_t size, bool sealed) {
    int file;
    QOG_FUZZ_REQUIRE(qog_sealed_create(&file) == QOG_OK &&
                     qog_sealed_append(file, bytes, size) == QOG_OK);
    QOG_FUZZ_REQUIRE(!sealed || qog_sealed_finish(file) == QOG_OK);
    qog_outgoing_file(frame, file, true);
}

static void send_record(const rig *b, unsigned flags, const uint8_t *bytes, size_t size) {
    static const int64_t numbers[NUMBERS] = {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1};
    qog_outgoing frame = {.bytes = malloc(sizeof(qog_header) + size)};
    QOG_FUZZ_REQUIRE(frame.bytes);
    if (flags & SEALED)
        attach(&frame, numbers, sizeof numbers, true);
    if (flags & UNSEALED)
        attach(&frame, NULL, 0, false);
    if (flags & SPILLED)
        attach(&frame, bytes, size, true);
    qog_header header = {QOG_MAGIC, QOG_PROTOCOL, (uint8_t)frame.file_count, !!(flags & SPILLED),
                         flags & SPILLED ? 0 : (uint32_t)size};
    size_t before = flags & RAW ? 0 : sizeof header;
    memcpy(frame.bytes, &header, before);
    memcpy(frame.bytes + before, bytes, size);
    frame.size = before + (flags & RAW ? size : header.bytes);
    QOG_FUZZ_REQUIRE(qog_outgoing_send(&frame, b->ends[0]) == 0);
    qog_outgoing_free(&frame);
}

/* Work that lasts is cancelled, and must then end. */
static void finish_work(rig *b, double patience) {
    double deadline = qog_clock_seconds() + patience;
    while (qog_gateway_busy(b->gateway)) {
        if (b->session && qog_clock_seconds() >= deadline)
            qog_session_cancel(b->session);
        sem_timedwait(&b->woken, &(struct timespec){.tv_sec = time(NULL) + 1});
        qog_gateway_collect(b->gateway);
    }
}

static void answer_all(rig *b, bool cancelling) {
    while (!b->reader.broken && qog_reader_fill(&b->reader, b->ends[1], false) == 0) {
        qog_incoming request;
        if (!qog_reader_ready(&b->reader))
            continue;
        cancelling |= qog_reader_cancels(&b->reader);
        if (qog_reader_next(&b->reader, &qog__request__descriptor, &request) != QOG_OK)
            continue;
        b->replies = 0;
        qog_session_handle(b->session, &request);
        finish_work(b, cancelling ? 0 : 0.5);
        QOG_FUZZ_REQUIRE(b->replies == 1);
    }
}

static void finish(rig *b) {
    qog_session_close(b->session);
    b->session = NULL;
    finish_work(b, 0);
    const qog_store *store = &b->gateway->store;
    QOG_FUZZ_REQUIRE(!store->lease_count && !store->bytes_held);
    QOG_FUZZ_REQUIRE(store->name_count ||
                     (!store->bytes_used && !b->gateway->options.backend->host_bytes));
    qog_gateway_free(b->gateway);
    qog_reader_free(&b->reader);
    close(b->ends[0]);
    close(b->ends[1]);
    sem_destroy(&b->woken);
}

static int count_files(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < MOST_FILES; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int files = count_files();
    rig b = {0};
    start(&b);
    for (size_t at = 0; at + 3 <= size && !b.reader.broken;) {
        unsigned flags = bytes[at];
        size_t length = bytes[at + 1] | (size_t)bytes[at + 2] << 8;
        at += 3;
        length = length < size - at ? length : size - at;
        send_record(&b, flags, bytes + at, length);
        answer_all(&b, flags & CANCEL);
        at += length;
    }
    finish(&b);
    QOG_FUZZ_REQUIRE(count_files() == files);
    return 0;
}
