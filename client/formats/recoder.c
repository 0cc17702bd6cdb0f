/* Text from other encodings into UTF-8. */
#include "recoder.h"

#include "fail.h"
#include "utf8.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

struct qog_recoder {
    iconv_t conversion;
    const char *encoding;
    size_t waiting;
    char input[32768];
};

static bool is_open(iconv_t conversion) {
    return (intptr_t)conversion != -1;
}

/* NULL for UTF-8. */
static const char *find_encoding(qog_infile *stream) {
    static const struct {
        const char *mark;
        size_t length;
        const char *encoding;
    } marks[] = {{"\xef\xbb\xbf", 3, NULL},
                 {"\xff\xfe\0\0", 4, "UTF-32LE"},
                 {"\0\0\xfe\xff", 4, "UTF-32BE"},
                 {"\xff\xfe", 2, "UTF-16LE"},
                 {"\xfe\xff", 2, "UTF-16BE"}};
    for (size_t k = 0; k < QOG_COUNT(marks); k++) {
        if (stream->head_length >= marks[k].length &&
            memcmp(stream->head, marks[k].mark, marks[k].length) == 0) {
            stream->head_read = marks[k].length;
            return marks[k].encoding;
        }
    }
    size_t zeros[2] = {0, 0}; /* without a mark, UTF-16 shows as a zero beside each character */
    for (size_t k = 0; k < stream->head_length; k++)
        zeros[k % 2] += !stream->head[k];
    if ((zeros[0] && zeros[1]) || zeros[0] + zeros[1] <= stream->head_length / 4)
        return NULL;
    return zeros[0] ? "UTF-16BE" : "UTF-16LE";
}

qog_status qog_recoder_create(qog_infile *stream, qog_recoder **recoder) {
    *recoder = NULL;
    const char *encoding = find_encoding(stream);
    if (!encoding)
        return QOG_OK;
    iconv_t conversion = iconv_open("UTF-8", encoding);
    if (!is_open(conversion))
        return QOG_FAIL(QOG_LIMIT,
                        "%s is in %s, which this system cannot convert; save it as UTF-8",
                        stream->name, encoding);
    *recoder = malloc(sizeof **recoder);
    if (!*recoder) {
        iconv_close(conversion);
        return QOG_NO_MEMORY();
    }
    **recoder = (qog_recoder){.conversion = conversion, .encoding = encoding};
    return QOG_OK;
}

void qog_recoder_free(qog_recoder *recoder) {
    if (recoder)
        iconv_close(recoder->conversion);
    free(recoder);
}

qog_status qog_recoder_read(qog_recoder *recoder, qog_infile *stream, char *bytes, size_t room,
                            size_t *got) {
    size_t more;
    QOG_TRY(qog_infile_read(stream, recoder->input + recoder->waiting,
                            sizeof recoder->input - recoder->waiting, &more));
    recoder->waiting += more;
    char *in = recoder->input;
    char *out = bytes;
    iconv(recoder->conversion, &in, &recoder->waiting, &out, &room);
    memmove(recoder->input, in, recoder->waiting);
    *got = (size_t)(out - bytes);
    if (!*got && recoder->waiting)
        return QOG_FAIL(QOG_INVALID, "%s: its %s text is damaged or cut off; save it again",
                        stream->name, recoder->encoding);
    return QOG_OK;
}

static bool is_utf8(const char *text) {
    uint32_t code;
    for (size_t length = 1; *text && length; text += length)
        length = qog_utf8_decode(text, &code);
    return !*text;
}

void qog_recode_legacy(qog_text *text) {
    if (text->failed || !text->bytes || is_utf8(text->bytes))
        return;
    iconv_t conversion = iconv_open("UTF-8", "CP1252");
    qog_text recoded = {0};
    for (size_t k = 0; k < text->length; k++) {
        char character[4];
        char *in = text->bytes + k;
        char *out = character;
        size_t left = 1;
        size_t room = sizeof character;
        if (is_open(conversion) && iconv(conversion, &in, &left, &out, &room) != (size_t)-1)
            qog_text_append(&recoded, character, sizeof character - room);
        else
            qog_text_print(&recoded, "%s", "\xef\xbf\xbd");
    }
    if (is_open(conversion))
        iconv_close(conversion);
    qog_text_free(text);
    *text = recoded;
}
