/* Reads a request's body, for qog-http. The first line is its type. */
#include "fuzz.h"
#include "uploads.h"

#include <string.h>
#include <unistd.h>

enum { MOST_UNPACKED = 1 << 16 };

static void check_file(const qog_form *form, const char *path) {
    qog_allowance allowance = {.left = MOST_UNPACKED};
    int descriptor;
    char head[2] = "";
    QOG_FUZZ_REQUIRE(!strchr(path, ':') && *path != '/');
    if (qog_uploads_open(form, path, &allowance, &descriptor) != QOG_OK)
        return;
    QOG_FUZZ_REQUIRE(allowance.left >= 0 && read(descriptor, head, sizeof head) >= 0);
    QOG_FUZZ_REQUIRE(memcmp(head, "\x1f\x8b", sizeof head) != 0);
    close(descriptor);
}

static void check_form(qog_form *form) {
    const char *input, *const *data;
    QOG_FUZZ_REQUIRE(qog_uploads_offer(form, "input", &input) == QOG_OK);
    qog_uploads_offer_tables(form, &data);
    for (size_t k = 0; k < form->count; k++) {
        const qog_field *field = &form->fields[k];
        QOG_FUZZ_REQUIRE(field->value[field->size] == '\0');
        if (field->path)
            check_file(form, field->path);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *type = calloc(size + 1, 1);
    qog_form *form = calloc(1, sizeof *form);
    QOG_FUZZ_REQUIRE(type && form);
    char *line_end = memchr(size ? memcpy(type, bytes, size) : type, '\n', size);
    if (line_end) {
        char *body = line_end + 1;
        size_t length = size - (size_t)(body - type);
        *line_end = '\0';
        qog_status status = *type == 'm'   ? qog_form_parse_multipart(form, type, body, length)
                            : *type == 'j' ? qog_form_parse_json(form, body, length)
                                           : qog_form_parse_urlencoded(form, body, length);
        QOG_FUZZ_REQUIRE(status == QOG_OK || status == QOG_INVALID || status == QOG_LIMIT);
        if (status == QOG_OK)
            check_form(form);
    }
    qog_arena_free(&form->arena);
    free(form);
    free(type);
    return 0;
}
