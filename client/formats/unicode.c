/* Labels that look alike, though their bytes differ. */
#include "unicode.h"

#include "fail.h"
#include "utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

void qog_unicode_compose(qog_text *text) {
    unsigned char all = 0;
    for (size_t k = 0; k < text->length; k++)
        all |= (unsigned char)text->bytes[k];
    if (all < 0x80 || text->failed)
        return;
    utf8proc_uint8_t *composed;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text->bytes, (utf8proc_ssize_t)text->length,
                     &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    text->failed = length == UTF8PROC_ERROR_NOMEM;
    if (length < 0)
        return;
    text->length = 0;
    qog_text_append(text, composed, (size_t)length);
    free(composed);
}

char *qog_label_fold(const char *label) {
    char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)label);
    if (!folded) /* it is not UTF-8 */
        return strdup(label);
    size_t length = strlen(folded);
    if (length && folded[length - 1] == '.')
        folded[length - 1] = '\0';
    return folded;
}

qog_escaped qog_label_escape(const char *label) {
    qog_escaped escaped = {""};
    for (size_t used = 0; *label && used + sizeof "\\U0010ffff" <= sizeof escaped.text;) {
        uint32_t code;
        size_t length = qog_utf8_decode(label, &code);
        if (code >= ' ' && code < 0x7f)
            escaped.text[used++] = (char)code;
        else
            used += (size_t)snprintf(escaped.text + used, sizeof escaped.text - used,
                                     code > 0xffff ? "\\U%08x" : "\\u%04x", code);
        label += length ? length : 1;
    }
    return escaped;
}

qog_status qog_label_refuse_twin(const char *path, const char *label, const qog_labels *known,
                                 const char *owner) {
    char *wanted = qog_label_fold(label);
    qog_status status = wanted ? QOG_OK : QOG_NO_MEMORY();
    for (int64_t k = 0; wanted && status == QOG_OK && k < known->count; k++) {
        char *folded = qog_label_fold(known->names[k]);
        if (folded && strcmp(folded, wanted) == 0)
            status = QOG_FAIL(QOG_INVALID,
                              "%s has the label '%s', where table '%s' has '%s'; spell it the same "
                              "in both",
                              path, qog_label_escape(label).text, owner,
                              qog_label_escape(known->names[k]).text);
        free(folded);
    }
    free(wanted);
    return status;
}
