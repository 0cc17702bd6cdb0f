/* Writes a file as a stream, and puts it in its place only when it is complete. */
#include "output.h"

#include "fail.h"
#include "infile.h"
#include "listener.h"
#include "number.h"
#include "utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BUFFER_BYTES = 1 << 18, NAME_TRIES = 100 };

static qog_status fail_with_errno(qog_output *output) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    if (output->status == QOG_OK)
        output->status = QOG_FAIL(
            errno == ENOENT || errno == EISDIR || errno == ENOTDIR ? QOG_INVALID : QOG_FAILED,
            "cannot write %s: %s; %s", output->name, strerror(errno),
            full ? "free some space, or write elsewhere" : "check the path");
    return output->status;
}

static char *folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, (size_t)(slash - path) + 1) : strdup("./");
}

/* Gives the new file a name beside the target: by linking it if it is open, else by creating it. */
static bool name_temporary(qog_output *output) {
    static atomic_uint serial;
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    char *folder = folder_of(output->target);
    for (int tries = 0; folder && !output->temporary && tries < NAME_TRIES; tries++) {
        char *name;
        if (asprintf(&name, "%s.qog-%d-%u.part", folder, (int)getpid(), serial++) < 0)
            break;
        int made =
            output->descriptor >= 0
                ? linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW)
                : (output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (made >= 0) {
            output->temporary = name;
            break;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    free(folder);
    return output->temporary;
}

/* Where the file system allows it, the new file has no name until it is complete, so that even a
 * killed process leaves nothing behind. */
static bool create_beside(qog_output *output, const char *path, const struct stat *old) {
    if (old && access(path, W_OK) != 0)
        return false;
    output->target = old ? realpath(path, NULL) : strdup(path); /* a symbolic link stays one */
    char *folder = output->target ? folder_of(output->target) : NULL;
    if (!folder)
        return false;
    if (access("/proc/self/fd", X_OK) == 0)
        output->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(folder);
    if (output->descriptor < 0 && !name_temporary(output))
        return false;
    if (old)
        fchmod(output->descriptor, old->st_mode & 0777); /* some file systems have no modes */
    return true;
}

static bool open_target(qog_output *output, const char *path) {
    struct stat old;
    const qog_listener *listener = output->listener;
    if (qog_listener_opens(listener)) {
        int descriptor;
        output->status =
            listener->open_file(listener->context, path ? path : "-", true, &descriptor);
        output->descriptor = output->status == QOG_OK ? descriptor : -1;
    } else if (!path || strcmp(path, "/dev/stdout") == 0)
        output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (stat(path, &old) != 0)
        return create_beside(output, path, NULL);
    else if (S_ISREG(old.st_mode))
        return create_beside(output, path, &old);
    else
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return output->descriptor >= 0;
}

qog_status qog_output_open(qog_output *output, const char *path, const qog_listener *listener) {
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    *output = (qog_output){
        .name = path ? path : "standard output", .listener = listener, .descriptor = -1};
    output->buffer = malloc(BUFFER_BYTES);
    if (!output->buffer || !open_target(output, path))
        return fail_with_errno(output);
    if (isatty(output->descriptor))
        output->listener = NULL; /* a bar would be drawn over the text */
    if (!path || qog_path_length(path) == strlen(path))
        return QOG_OK;
    int copy = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
    output->packer = copy < 0 ? NULL : gzdopen(copy, "wb1");
    if (output->packer)
        return QOG_OK;
    fail_with_errno(output);
    if (copy >= 0)
        close(copy);
    return output->status;
}

static void flush(qog_output *output) {
    for (size_t done = 0; done < output->filled && output->status == QOG_OK;) {
        const char *bytes = output->buffer + done;
        size_t left = output->filled - done;
        ssize_t wrote = output->packer ? gzwrite(output->packer, bytes, (unsigned)left)
                                       : write(output->descriptor, bytes, left);
        if (wrote > 0)
            done += (size_t)wrote;
        else if (output->packer || errno != EINTR)
            fail_with_errno(output);
    }
    output->filled = 0;
}

qog_status qog_output_close(qog_output *output, qog_status status) {
    if (output->status == QOG_OK)
        output->status = status;
    flush(output);
    if (output->packer && gzclose(output->packer) != Z_OK)
        fail_with_errno(output);
    if (output->status == QOG_OK && output->target &&
        (fsync(output->descriptor) != 0 || !name_temporary(output) ||
         rename(output->temporary, output->target) != 0))
        fail_with_errno(output);
    if (output->status != QOG_OK && output->temporary)
        unlink(output->temporary);
    if (output->descriptor >= 0)
        close(output->descriptor);
    free(output->target);
    free(output->temporary);
    free(output->buffer);
    qog_listener_progress(output->listener, output->name, 1);
    return output->status;
}

void qog_output_char(qog_output *output, char c) {
    if (output->filled == BUFFER_BYTES)
        flush(output);
    output->buffer[output->filled++] = c;
}

void qog_output_bytes(qog_output *output, const void *bytes, size_t size) {
    for (const char *next = bytes; size;) {
        if (output->filled == BUFFER_BYTES)
            flush(output);
        size_t room = BUFFER_BYTES - output->filled;
        size_t step = size < room ? size : room;
        memcpy(output->buffer + output->filled, next, step);
        output->filled += step;
        next += step;
        size -= step;
    }
}

void qog_output_text(qog_output *output, const char *text) {
    qog_output_bytes(output, text, strlen(text));
}

void qog_output_print(qog_output *output, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        fail_with_errno(output);
        return;
    }
    qog_output_bytes(output, text, (size_t)length);
    free(text);
}

/* Writes digits / 10^decimals. */
static void write_fixed(qog_output *output, int64_t digits, int decimals) {
    char text[24];
    char *first = text + sizeof text;
    uint64_t size = digits < 0 ? -(uint64_t)digits : (uint64_t)digits;
    for (int place = 0; size || place <= decimals; place++, size /= 10) {
        if (decimals && place == decimals)
            *--first = '.';
        *--first = (char)('0' + size % 10);
    }
    if (digits < 0)
        *--first = '-';
    qog_output_bytes(output, first, (size_t)(text + sizeof text - first));
}

void qog_output_whole(qog_output *output, int64_t value) {
    write_fixed(output, value, 0);
}

void qog_output_real(qog_output *output, double value) {
    /* Most values have few decimals. One correctly rounded division proves that they read back. */
    double power = 1;
    for (int decimals = 0; decimals <= 4 && fabs(value) * power < 1e15; decimals++) {
        int64_t digits = (int64_t)(value * power + copysign(0.5, value));
        if ((double)digits / power == value) {
            write_fixed(output, digits, decimals);
            return;
        }
        power *= 10;
    }
    qog_number number = qog_number_from_double(value);
    qog_output_bytes(output, number.text, strlen(number.text));
}

/* Whether a spreadsheet would show it as something else: a formula, or a number or a date that it
 * spells in its own way, such as 007, 1e5 or 3-4. A short whole number comes through as it is. */
static bool needs_guard(const char *text) {
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    if (!text[digits])
        return digits > 11 || (digits > 1 && *text == '0');
    return strchr("=+-@", *text) ||
           (strpbrk(text, "0123456789") && !strchr("eE", *text) &&
            !text[strspn(text, "0123456789eE+-.,/:%$() ")]) ||
           strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

void qog_output_label(qog_output *output, const char *text) {
    bool guarded = needs_guard(text);
    bool quoted = guarded || strpbrk(text, ",;\" ");
    qog_output_text(output, guarded ? "\"'" : quoted ? "\"" : "");
    while (*text) {
        uint32_t code;
        size_t length = qog_utf8_decode(text, &code);
        if (!length || qog_utf8_is_control(code))
            qog_output_text(output, "\xef\xbf\xbd");
        else if (code == '"')
            qog_output_text(output, "\"\"");
        else
            qog_output_bytes(output, text, length);
        text += length ? length : 1;
    }
    qog_output_text(output, quoted ? "\"" : "");
}

qog_status qog_output_progress(qog_output *output, double done) {
    if (output->status == QOG_OK && done < 1)
        output->status = qog_listener_progress(output->listener, output->name, done);
    return output->status;
}
