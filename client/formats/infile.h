/* The bytes of a file or of standard input, unpacked if they are gzipped. */
#ifndef QOG_FORMATS_INFILE_H
#define QOG_FORMATS_INFILE_H

#include <qog/formats.h>

/* How much is read at once. A fuzzer's inputs are short, and should meet a buffer's ends too. */
#ifdef QOG_FUZZ
enum { QOG_CHUNK_BYTES = 64 };
#else
enum { QOG_CHUNK_BYTES = 1 << 17 };
#endif

typedef struct qog_infile {
    const char *name; /* for messages */
    const qog_listener *listener;
    struct gzFile_s *file;
    int64_t length; /* on disk, or 0 if unknown */

    /* The first bytes, which tell encodings and binary formats. Reading starts with them. */
    unsigned char head[64];
    size_t head_length, head_read;
} qog_infile;

/* `path` must outlast the stream. Close the stream even if this fails. */
qog_status qog_infile_open(qog_infile *stream, const char *path, const qog_listener *listener);

/* Gives fewer bytes than `room` only at the end. */
qog_status qog_infile_read(qog_infile *stream, void *bytes, size_t room, size_t *got);
void qog_infile_close(qog_infile *stream);

/* The length of a path without a last ".gz". */
size_t qog_path_length(const char *path);

/* Whether the path's extension, in any case and before any ".gz", is in a list such as "csv tsv".
 */
bool qog_path_has_extension(const char *path, const char *extensions);

#endif
