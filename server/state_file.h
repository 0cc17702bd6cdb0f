/* A file of the state folder: a run of tagged, checksummed records (docs/state.md). */
#ifndef QOG_SERVER_STATE_FILE_H
#define QOG_SERVER_STATE_FILE_H

#include "fail.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { QOG_STATE_FORMAT = 1, QOG_STATE_PATH_BYTES = 128 };

/* How reading fails. Any other status says nothing against the file. */
#define QOG_STATE_DAMAGED QOG_INVALID
#define QOG_STATE_NEWER QOG_NOT_FOUND

/* Below the state folder. */
typedef struct qog_state_path {
    char text[QOG_STATE_PATH_BYTES];
} qog_state_path;
qog_state_path qog_state_path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* It remembers its first failure, so one check at the end is enough. */
typedef struct qog_state_writer {
    int descriptor, error;
    uint32_t checksum;
    uint64_t length; /* of the open record */
    size_t used;
    uint8_t buffer[16384];
} qog_state_writer;

/* The first makes or empties the file, and writes its opening record. The second continues one. */
void qog_state_writer_create(qog_state_writer *writer, int folder, const char *path);
void qog_state_writer_extend(qog_state_writer *writer, int folder, const char *path);

/* A record in parts, which must add up to `length`. */
void qog_state_record_open(qog_state_writer *writer, const char *tag, uint64_t length);
void qog_state_record_add(qog_state_writer *writer, const void *bytes, size_t size);
void qog_state_record_close(qog_state_writer *writer);

void qog_state_write(qog_state_writer *writer, const char *tag, const void *bytes, size_t size);
void qog_state_write_text(qog_state_writer *writer, const char *tag, const char *text);
void qog_state_write_whole(qog_state_writer *writer, const char *tag, int64_t value);

/* Returns an errno value. */
int qog_state_writer_close(qog_state_writer *writer, bool sync);

typedef struct qog_state_file {
    qog_state_path path;
    uint8_t *bytes; /* from malloc */
    size_t size, at;
    bool cut; /* the record at `at` runs past the end */
} qog_state_file;

typedef struct qog_state_record {
    char tag[5];
    const uint8_t *bytes; /* aligned to 8 */
    size_t size;
} qog_state_record;

/* Reads all of it, and checks the opening record. Free `bytes` even after a failure. */
qog_status qog_state_file_read(int folder, const char *path, qog_state_file *file);

/* The next record that must be understood. At the file's end its tag is "". */
qog_status qog_state_file_next(qog_state_file *file, qog_state_record *record);

/* The failures for a file that is wrong, and for a record that this release does not know. */
qog_status qog_state_file_damaged(const qog_state_file *file, const char *fault);
qog_status qog_state_file_unknown(const qog_state_file *file, const qog_state_record *record);

bool qog_state_record_is(const qog_state_record *record, const char *tag);

/* These take a value from the front of the record, and return false if there is none. */
bool qog_state_take_text(qog_state_record *record, const char **text);
bool qog_state_take_whole(qog_state_record *record, int64_t *value);

#endif
