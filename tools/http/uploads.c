/* Offers a request's fields to libqog's readers as files in memory. */
#include "uploads.h"

#include "fail.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

enum { MOST_NAME_BYTES = 200, GZIP_WINDOW = 16 + MAX_WBITS };

static bool is_gzip(const char *bytes, size_t size) {
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* Returns zlib's last word, which is Z_OK if the allowance or the memory ran out. */
static int inflate_all(z_stream *stream, const char *end, qog_allowance *allowance,
                       qog_text *plain) {
    int result = Z_OK;
    while (result == Z_OK && !allowance->exceeded && !plain->failed) {
        Bytef block[1 << 16];
        size_t left = (size_t)(end - (const char *)stream->next_in);
        stream->avail_in = left < UINT_MAX ? (uInt)left : UINT_MAX;
        stream->next_out = block;
        stream->avail_out = sizeof block;
        result = inflate(stream, Z_NO_FLUSH);
        size_t made = sizeof block - stream->avail_out;
        allowance->left -= (int64_t)made;
        allowance->exceeded = allowance->left < 0;
        qog_text_append(plain, block, made);
        const char *rest = (const char *)stream->next_in;
        if (result == Z_STREAM_END && is_gzip(rest, (size_t)(end - rest)))
            result = inflateReset(stream); /* a file may have several members */
    }
    return result;
}

qog_status qog_gzip_unpack(const char *name, const char *bytes, size_t size,
                           qog_allowance *allowance, qog_text *plain) {
    z_stream stream = {.next_in = (const Bytef *)bytes};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return QOG_NO_MEMORY();
    int result = inflate_all(&stream, bytes + size, allowance, plain);
    inflateEnd(&stream);
    if (allowance->exceeded)
        return QOG_FAIL(QOG_LIMIT,
                        "%s unpacks to more than a request may hold; send less, or raise "
                        "qog-http's --body-limit",
                        name);
    if (plain->failed || result == Z_MEM_ERROR)
        return QOG_NO_MEMORY();
    if (result != Z_STREAM_END)
        return QOG_FAIL(QOG_INVALID, "%s: the gzip data is %s; send a whole copy", name,
                        result == Z_BUF_ERROR ? "cut off" : "damaged");
    return QOG_OK;
}

/* With no slash, so that a table's path is never another field's; and with no colon, which would
 * begin a list of columns. */
static char *plain_name(qog_form *form, const char *filename, const char *otherwise) {
    const char *start = filename ? filename : "";
    for (const char *slash; (slash = strpbrk(start, "/\\"));)
        start = slash + 1;
    size_t length = strlen(start);
    start += length > MOST_NAME_BYTES ? length - MOST_NAME_BYTES : 0;
    while (length > MOST_NAME_BYTES && (*start & 0xc0) == 0x80)
        start++;
    char *name = qog_arena_string(&form->arena, *start ? start : otherwise);
    for (char *at = name; at && *at; at++) {
        if (*at == ':' || (unsigned char)*at < ' ')
            *at = '_';
    }
    return name;
}

qog_status qog_uploads_offer(qog_form *form, const char *name, const char **path) {
    qog_field *field = qog_form_find(form, name);
    *path = NULL;
    if (!field)
        return QOG_OK;
    *path = field->path = plain_name(form, field->filename, name);
    return *path ? QOG_OK : QOG_NO_MEMORY();
}

static const char *key_after(const qog_field *field, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(field->name, prefix, length) == 0 ? field->name + length : NULL;
}

static qog_field *find_keyed(qog_form *form, const char *prefix, const char *key) {
    for (size_t k = 0; k < form->count; k++) {
        const char *own = key_after(&form->fields[k], prefix);
        if (own && strcmp(own, key) == 0)
            return &form->fields[k];
    }
    return NULL;
}

static qog_status offer_table(qog_form *form, qog_field *field, const char *key,
                              const char **pair) {
    if (!*key || strpbrk(key, "=:/") || strlen(key) > MOST_NAME_BYTES)
        return QOG_FAIL(QOG_INVALID, "'%.200s' does not name a table; write data.KEY", field->name);
    const qog_field *columns = find_keyed(form, "columns.", key);
    if (columns)
        QOG_TRY(qog_field_check_text(columns));
    const char *name = plain_name(form, field->filename, "data");
    field->path = name ? qog_form_print(form, "%s/%s", key, name) : NULL;
    *pair = field->path
                ? qog_form_print(form, "%s=%s:%s", key, field->path, columns ? columns->value : "")
                : NULL;
    return *pair ? QOG_OK : QOG_NO_MEMORY();
}

qog_status qog_uploads_offer_tables(qog_form *form, const char *const **data) {
    const char **pairs = qog_arena_allocate(&form->arena, form->count + 1, sizeof *pairs);
    if (!pairs)
        return QOG_NO_MEMORY();
    size_t count = 0;
    for (size_t k = 0; k < form->count; k++) {
        qog_field *field = &form->fields[k];
        const char *table = key_after(field, "data."), *picked = key_after(field, "columns.");
        if (table)
            QOG_TRY(offer_table(form, field, table, &pairs[count++]));
        if (picked && !find_keyed(form, "data.", picked))
            return QOG_FAIL(QOG_INVALID, "'%.200s' has no file to pick from; give data.%.200s too",
                            field->name, picked);
    }
    *data = count ? pairs : NULL;
    return QOG_OK;
}

static qog_status make_file(const char *bytes, size_t size, int *descriptor) {
    int file = memfd_create("qog-upload", MFD_CLOEXEC);
    size_t done = 0;
    for (ssize_t step = 1; file >= 0 && done < size && step > 0;
         done += step > 0 ? (size_t)step : 0)
        step = pwrite(file, bytes + done, size - done, (off_t)done);
    *descriptor = file;
    if (file >= 0 && done == size)
        return QOG_OK;
    qog_error_set("cannot hold the upload in memory: %s; try again later", strerror(errno));
    if (file >= 0)
        close(file);
    return QOG_FAILED;
}

/* One word that begins with @, or ends in an extension, is no model, table or sample. */
static bool is_only_a_name(const qog_field *field) {
    const char *text = field->value;
    if (field->filename || field->size > PATH_MAX || strcspn(text, " ,;\t\r\n") != field->size)
        return false;
    const char *dot = strrchr(text, '.');
    return *text == '@' ||
           (dot && isalpha((unsigned char)dot[1]) && isalpha((unsigned char)dot[2]));
}

qog_status qog_uploads_open(const qog_form *form, const char *path, qog_allowance *allowance,
                            int *descriptor) {
    const qog_field *field = form->fields, *end = field + form->count;
    while (field < end && !(field->path && strcmp(field->path, path) == 0))
        field++;
    if (field == end)
        return QOG_FAIL(QOG_INVALID, "%.200s is not part of the request; send it as a field", path);
    if (is_only_a_name(field))
        return QOG_FAIL(QOG_INVALID,
                        "the field '%.200s' holds '%.200s', but no request can name a file; send "
                        "its content, as curl does with -F %.200s=@FILE",
                        field->name, field->value, field->name);
    if (!is_gzip(field->value, field->size))
        return make_file(field->value, field->size, descriptor);
    qog_text plain = {0};
    qog_status status = qog_gzip_unpack(path, field->value, field->size, allowance, &plain);
    /* The reader would unpack that layer itself, with no bound. */
    if (status == QOG_OK && is_gzip(plain.bytes, plain.length))
        status = QOG_FAIL(QOG_INVALID, "%s is gzipped twice; send it gzipped once", path);
    if (status == QOG_OK)
        status = make_file(plain.bytes, plain.length, descriptor);
    qog_text_free(&plain);
    return status;
}
