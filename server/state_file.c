/* Writing and reading the records of a state file. */
#include "state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "state files are little-endian");

#define OPENING_TAG "QoGS"

typedef struct header {
    uint32_t checksum; /* of the rest, so that a wrong length is not taken for a cut file */
    char tag[4];
    uint64_t length;
} header;

static uint32_t header_checksum(const header *head) {
    return (uint32_t)crc32_z(0, (const Bytef *)head + offsetof(header, tag),
                             sizeof *head - offsetof(header, tag));
}

qog_state_path qog_state_path_format(const char *format, ...) {
    qog_state_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

static void write_all(qog_state_writer *writer, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size && !writer->error;) {
        ssize_t written = write(writer->descriptor, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            writer->error = errno;
    }
}

static void flush(qog_state_writer *writer) {
    write_all(writer, writer->buffer, writer->used);
    writer->used = 0;
}

static void put(qog_state_writer *writer, const void *bytes, size_t size) {
    if (size > sizeof writer->buffer - writer->used)
        flush(writer);
    if (size > sizeof writer->buffer) {
        write_all(writer, bytes, size);
        return;
    }
    memcpy(writer->buffer + writer->used, bytes, size);
    writer->used += size;
}

static void start(qog_state_writer *writer, int folder, const char *path, int flags) {
    writer->descriptor = openat(folder, path, flags | O_WRONLY | O_CLOEXEC | O_NOFOLLOW, 0600);
    writer->error = writer->descriptor < 0 ? errno : 0;
    writer->used = 0;
}

void qog_state_writer_create(qog_state_writer *writer, int folder, const char *path) {
    start(writer, folder, path, O_CREAT | O_TRUNC);
    qog_state_write_whole(writer, OPENING_TAG, QOG_STATE_FORMAT);
}

void qog_state_writer_extend(qog_state_writer *writer, int folder, const char *path) {
    start(writer, folder, path, O_APPEND);
}

void qog_state_record_open(qog_state_writer *writer, const char *tag, uint64_t length) {
    header head = {.length = length};
    memcpy(head.tag, tag, sizeof head.tag);
    head.checksum = header_checksum(&head);
    put(writer, &head, sizeof head);
    writer->checksum = 0;
    writer->length = length;
}

void qog_state_record_add(qog_state_writer *writer, const void *bytes, size_t size) {
    if (!size || writer->error)
        return;
    writer->checksum = (uint32_t)crc32_z(writer->checksum, bytes, size);
    put(writer, bytes, size);
}

void qog_state_record_close(qog_state_writer *writer) {
    qog_state_record_add(writer, &(uint64_t){0}, -writer->length % 8);
    put(writer, &(uint64_t){writer->checksum}, sizeof(uint64_t));
}

void qog_state_write(qog_state_writer *writer, const char *tag, const void *bytes, size_t size) {
    qog_state_record_open(writer, tag, size);
    qog_state_record_add(writer, bytes, size);
    qog_state_record_close(writer);
}

void qog_state_write_text(qog_state_writer *writer, const char *tag, const char *text) {
    qog_state_write(writer, tag, text, strlen(text) + 1);
}

void qog_state_write_whole(qog_state_writer *writer, const char *tag, int64_t value) {
    qog_state_write(writer, tag, &value, sizeof value);
}

int qog_state_writer_close(qog_state_writer *writer, bool sync) {
    flush(writer);
    if (!writer->error && sync && fsync(writer->descriptor))
        writer->error = errno;
    if (writer->descriptor >= 0 && close(writer->descriptor) && !writer->error)
        writer->error = errno;
    return writer->error;
}

qog_status qog_state_file_damaged(const qog_state_file *file, const char *fault) {
    return QOG_FAIL(QOG_STATE_DAMAGED, "%s is damaged: %s", file->path.text, fault);
}

qog_status qog_state_file_unknown(const qog_state_file *file, const qog_state_record *record) {
    return QOG_FAIL(QOG_STATE_NEWER, "%s has a record '%s' from a newer release", file->path.text,
                    record->tag);
}

static qog_status unreadable(const qog_state_file *file, int error) {
    if (error == ENOENT || error == ENOTDIR)
        return qog_state_file_damaged(file, "it is missing");
    return QOG_FAIL(QOG_FAILED, "cannot read %s: %s", file->path.text, strerror(error));
}

/* Not mapped, since a table must not change or vanish with its file. */
static qog_status read_all(int descriptor, qog_state_file *file) {
    struct stat facts;
    if (fstat(descriptor, &facts))
        return unreadable(file, errno);
    if (!S_ISREG(facts.st_mode))
        return qog_state_file_damaged(file, "it is not a file");
    file->bytes = malloc((size_t)facts.st_size + 1);
    if (!file->bytes)
        return QOG_NO_MEMORY();
    while (file->size < (size_t)facts.st_size) {
        ssize_t got =
            read(descriptor, file->bytes + file->size, (size_t)facts.st_size - file->size);
        if (got > 0)
            file->size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return unreadable(file, got ? errno : EIO);
    }
    return QOG_OK;
}

static qog_status take_record(qog_state_file *file, qog_state_record *record) {
    header head = {0};
    uint64_t checksum;
    size_t left = file->size - file->at, frame = sizeof head + sizeof checksum;
    if (left >= sizeof head) {
        memcpy(&head, file->bytes + file->at, sizeof head);
        if (head.checksum != header_checksum(&head))
            return qog_state_file_damaged(file, "a checksum is wrong");
    }
    size_t padded = head.length + -head.length % 8;
    file->cut = head.length > left || frame + padded > left;
    if (file->cut)
        return qog_state_file_damaged(file, "it ends early");
    *record =
        (qog_state_record){.bytes = file->bytes + file->at + sizeof head, .size = head.length};
    memcpy(record->tag, head.tag, sizeof head.tag);
    memcpy(&checksum, record->bytes + padded, sizeof checksum);
    if (checksum != crc32_z(0, record->bytes, padded))
        return qog_state_file_damaged(file, "a checksum is wrong");
    file->at += frame + padded;
    return QOG_OK;
}

qog_status qog_state_file_read(int folder, const char *path, qog_state_file *file) {
    *file = (qog_state_file){.path = qog_state_path_format("%s", path)};
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return unreadable(file, errno);
    qog_status status = read_all(descriptor, file);
    close(descriptor);
    QOG_TRY(status);
    qog_state_record opening = {0};
    int64_t format;
    QOG_TRY(take_record(file, &opening));
    if (!qog_state_record_is(&opening, OPENING_TAG) || !qog_state_take_whole(&opening, &format))
        return qog_state_file_damaged(file, "it is not a state file");
    if (format > QOG_STATE_FORMAT)
        return QOG_FAIL(QOG_STATE_NEWER,
                        "%s has format %" PRId64 ", from a newer release, and this one reads %d",
                        path, format, QOG_STATE_FORMAT);
    return QOG_OK;
}

qog_status qog_state_file_next(qog_state_file *file, qog_state_record *record) {
    do {
        *record = (qog_state_record){0};
        if (file->at < file->size)
            QOG_TRY(take_record(file, record));
    } while (*record->tag >= 'a' && *record->tag <= 'z');
    return QOG_OK;
}

bool qog_state_record_is(const qog_state_record *record, const char *tag) {
    return strcmp(record->tag, tag) == 0;
}

bool qog_state_take_text(qog_state_record *record, const char **text) {
    const uint8_t *end = record->size ? memchr(record->bytes, 0, record->size) : NULL;
    if (!end)
        return false;
    *text = (const char *)record->bytes;
    record->size -= (size_t)(end + 1 - record->bytes);
    record->bytes = end + 1;
    return true;
}

bool qog_state_take_whole(qog_state_record *record, int64_t *value) {
    if (record->size < sizeof *value)
        return false;
    memcpy(value, record->bytes, sizeof *value);
    record->bytes += sizeof *value;
    record->size -= sizeof *value;
    return true;
}
