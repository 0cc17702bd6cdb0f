/* Reads inputs with no server, and spells out the recipe for a test to compare. */
#ifndef QOG_TESTS_READING_H
#define QOG_TESTS_READING_H

#include "support.h"

#include <qog/formats.h>

/* Collects the notes that qog_test_notes returns, one a line, and then forgets. */
extern const qog_listener qog_test_listener;
const char *qog_test_notes(void);

/* Parameters, then tables, such as "k=3 cost[Ann|Bo,2]=1 2 3 4". An axis shows its labels or its
 * length. A sparse table is written out in full, after "~" instead of "=". A failure gives its
 * status and message, as "!2 file:1: cause; remedy". */
const char *qog_test_spell(qog_input_options options);

#define READ(...) qog_test_spell((qog_input_options){__VA_ARGS__})

/* Writes the file, and reads it with no flags. */
#define READ_TEXT(name, text) READ(.path = qog_test_write(name, text))

typedef struct qog_test_example {
    const char *name, *text, *wanted;
} qog_test_example;

/* Each file spells as `wanted`; or is refused with status 2, on one line that has `wanted`. */
void qog_test_check_read(const qog_test_example *examples, size_t count);
void qog_test_check_refused(const qog_test_example *examples, size_t count);

#define QOG_EXAMPLES(...)              \
    (qog_test_example[]){__VA_ARGS__}, \
        sizeof((qog_test_example[]){__VA_ARGS__}) / sizeof(qog_test_example)
#define CHECK_READ(...) qog_test_check_read(QOG_EXAMPLES(__VA_ARGS__))
#define CHECK_REFUSED(...) qog_test_check_refused(QOG_EXAMPLES(__VA_ARGS__))

/* A .npy file, version 1, with this dictionary for its header. */
const char *qog_test_write_npy(const char *name, const char *header, const void *bytes,
                               size_t size);

#endif
