/* Writes a file as a stream, and puts it in its place only when it is complete.
 *
 * A failure to write is kept in `status`, and later writes do nothing. */
#ifndef QOG_FORMATS_OUTPUT_H
#define QOG_FORMATS_OUTPUT_H

#include <qog/formats.h>

typedef struct qog_output {
    const char *name; /* for messages */
    const qog_listener *listener;
    qog_status status;

    /* Private. */
    int descriptor;
    struct gzFile_s *packer;
    char *target;    /* what is replaced; NULL when writing straight to a pipe or a device */
    char *temporary; /* the new file's name, while it has one of its own */
    char *buffer;
    size_t filled;
} qog_output;

/* A NULL `path`, or "-", is standard output. A name that ends in .gz is gzipped. Close the output
 * even if this fails. */
qog_status qog_output_open(qog_output *output, const char *path, const qog_listener *listener);

/* Replaces the target if `status` and every write were good, and else leaves it as it was. Returns
 * the first failure. */
qog_status qog_output_close(qog_output *output, qog_status status);

void qog_output_bytes(qog_output *output, const void *bytes, size_t size);
void qog_output_char(qog_output *output, char c);
void qog_output_text(qog_output *output, const char *text);
void qog_output_print(qog_output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void qog_output_whole(qog_output *output, int64_t value);

/* The shortest decimal that reads back as the same double. */
void qog_output_real(qog_output *output, double value);

/* A user's text as a field of CSV. An apostrophe keeps it from becoming a formula, a number or a
 * date. Control characters and broken UTF-8 become U+FFFD, since the file may go to a terminal. */
void qog_output_label(qog_output *output, const char *text);

/* Tells the listener how much is done, and returns `status`. */
qog_status qog_output_progress(qog_output *output, double done);

#endif
