/* Reads samples of a few lengths, from a file and from an argument. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void read_samples(const char *text, int64_t bits) {
    qog_samples *samples;
    qog_error_set("%s", "");
    if (!qog_fuzz_check_status(qog_samples_read(text, bits, NULL, &samples)))
        return;
    QOG_FUZZ_REQUIRE(samples->count >= 1 && samples->bits == bits);
    for (size_t k = 0; k < samples->count * (size_t)bits; k++)
        QOG_FUZZ_REQUIRE(samples->rows[k] <= 1);
    qog_samples_free(samples);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char file[64];
    snprintf(file, sizeof file, "@%s", qog_fuzz_file(0, bytes, size));
    char *argument = size ? strndup((const char *)bytes, size) : strdup("");
    QOG_FUZZ_REQUIRE(argument);
    for (int64_t bits = 0; bits <= 4; bits++) {
        read_samples(file, bits);
        if (*argument != '@') /* which would name any file at all */
            read_samples(argument, bits);
    }
    free(argument);
    return 0;
}
