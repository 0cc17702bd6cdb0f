/* The bytes of a file or of standard input, unpacked if they are gzipped. */
#include "infile.h"

#include "fail.h"
#include "listener.h"
#include "span.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static qog_status read_file(qog_infile *stream, void *bytes, size_t room, size_t *got) {
    *got = gzfread(bytes, 1, room, stream->file);
    int error;
    gzerror(stream->file, &error);
    if (error == Z_ERRNO)
        return QOG_FAIL(QOG_FAILED, "cannot read %s: %s; check the file", stream->name,
                        strerror(errno));
    if (error == Z_MEM_ERROR)
        return QOG_NO_MEMORY();
    if (error != Z_OK)
        return QOG_FAIL(QOG_INVALID, "%s: the gzip data is %s; get a whole copy of the file",
                        stream->name, error == Z_BUF_ERROR ? "cut off" : "damaged");
    double done =
        stream->length ? (double)gzoffset(stream->file) / (double)(stream->length + 1) : -1;
    return qog_listener_progress(stream->listener, stream->name, done < 1 ? done : -1);
}

static qog_status open_path(qog_infile *stream, const char *path, int *descriptor) {
    const qog_listener *listener = stream->listener;
    if (qog_listener_opens(listener))
        return listener->open_file(listener->context, path, false, descriptor);
    bool piped = strcmp(path, "-") == 0;
    if (piped)
        stream->name = "standard input";
    *descriptor =
        piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        return QOG_FAIL(QOG_INVALID, "cannot open %s: %s; check the path", stream->name,
                        strerror(errno));
    return QOG_OK;
}

qog_status qog_infile_open(qog_infile *stream, const char *path, const qog_listener *listener) {
    *stream = (qog_infile){.name = path, .listener = listener};
    int descriptor;
    QOG_TRY(open_path(stream, path, &descriptor));
    struct stat about = {0};
    if (fstat(descriptor, &about) == 0 && S_ISDIR(about.st_mode)) {
        close(descriptor);
        return QOG_FAIL(QOG_INVALID, "%s is a folder; name a file in it", stream->name);
    }
    stream->length = S_ISREG(about.st_mode) ? about.st_size : 0;
    stream->file = gzdopen(descriptor, "rb");
    if (!stream->file) {
        close(descriptor);
        return QOG_NO_MEMORY();
    }
    gzbuffer(stream->file, QOG_CHUNK_BYTES / 4);
    return read_file(stream, stream->head, sizeof stream->head, &stream->head_length);
}

qog_status qog_infile_read(qog_infile *stream, void *bytes, size_t room, size_t *got) {
    size_t early = stream->head_length - stream->head_read;
    early = early < room ? early : room;
    memcpy(bytes, stream->head + stream->head_read, early);
    stream->head_read += early;
    qog_status status = read_file(stream, (char *)bytes + early, room - early, got);
    *got += early;
    return status;
}

void qog_infile_close(qog_infile *stream) {
    if (!stream->file)
        return;
    gzclose(stream->file);
    stream->file = NULL;
    qog_listener_progress(stream->listener, stream->name, 1);
}

size_t qog_path_length(const char *path) {
    size_t length = strlen(path);
    return length > 3 && strcasecmp(path + length - 3, ".gz") == 0 ? length - 3 : length;
}

bool qog_path_has_extension(const char *path, const char *extensions) {
    size_t length = qog_path_length(path);
    const char *dot = memrchr(path, '.', length);
    return dot && qog_span_is_among(qog_span_between(dot + 1, path + length), extensions);
}
