/* What the fuzz targets share. Each is linked with libFuzzer, or with replay.c. */
#ifndef QOG_TESTS_FUZZ_H
#define QOG_TESTS_FUZZ_H

#include <qog/formats.h>
#include <stdio.h>
#include <stdlib.h>

/* libFuzzer's entry point. It aborts when a promise is broken. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define QOG_FUZZ_REQUIRE(condition) ((condition) ? (void)0 : qog_fuzz_abort(#condition))

static inline _Noreturn void qog_fuzz_abort(const char *promise) {
    fprintf(stderr, "broken: %s\nlast message: %s\n", promise, qog_error_message());
    abort();
}

/* For the readers (reading.c). */

/* The path of a file in memory that holds the bytes, until the next call for that slot (0 to 2). */
const char *qog_fuzz_file(int slot, const uint8_t *bytes, size_t size);

/* Returns whether `status` is success. A refusal must blame the input, and say why on one line. */
bool qog_fuzz_check_status(qog_status status);

/* Returns whether the input was read. Its tables must then be sound. */
bool qog_fuzz_read(qog_input_options options);

#endif
