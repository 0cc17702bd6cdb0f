/* Files in memory, and the promises that every reader makes. */
#include "fuzz.h"

#include "recipe_private.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const char *qog_fuzz_file(int slot, const uint8_t *bytes, size_t size) {
    static int descriptors[3];
    static char paths[3][32];
    if (!*paths[slot]) {
        descriptors[slot] = memfd_create("input", MFD_CLOEXEC);
        snprintf(paths[slot], sizeof paths[slot], "/proc/self/fd/%d", descriptors[slot]);
    }
    QOG_FUZZ_REQUIRE(pwrite(descriptors[slot], bytes, size, 0) == (ssize_t)size);
    QOG_FUZZ_REQUIRE(ftruncate(descriptors[slot], (off_t)size) == 0);
    return paths[slot];
}

bool qog_fuzz_check_status(qog_status status) {
    if (status == QOG_OK)
        return true;
    QOG_FUZZ_REQUIRE(status == QOG_INVALID || status == QOG_LIMIT);
    QOG_FUZZ_REQUIRE(*qog_error_message() && !strchr(qog_error_message(), '\n'));
    return false;
}

static void check_table(const qog_recipe_table *table) {
    int64_t cells = 1;
    for (int axis = 0; axis < table->rank; axis++) {
        cells *= table->shape[axis];
        const qog_labels *labels = table->labels[axis];
        QOG_FUZZ_REQUIRE(!labels || labels->count == table->shape[axis]);
    }
    QOG_FUZZ_REQUIRE(table->sparse || table->count == cells);
    for (int64_t k = 0; k < table->count; k++) {
        QOG_FUZZ_REQUIRE(!table->sparse || (table->keys[k] >= 0 && table->keys[k] < cells));
        QOG_FUZZ_REQUIRE(isfinite(qog_dtype_read(table->dtype, table->values, k)));
    }
}

static void hear(void *context, qog_note_kind kind, const char *message) {
    (void)context;
    (void)kind;
    QOG_FUZZ_REQUIRE(*message && !strchr(message, '\n'));
}

bool qog_fuzz_read(qog_input_options options) {
    static const qog_listener listener = {.size = sizeof listener, .note = hear};
    options.size = sizeof options;
    options.listener = &listener;
    qog_recipe *recipe;
    qog_error_set("%s", "");
    if (!qog_fuzz_check_status(qog_input_read(&options, &recipe)))
        return false;
    QOG_FUZZ_REQUIRE(recipe->source);
    for (size_t k = 0; k < recipe->table_count; k++)
        check_table(&recipe->tables[k]);
    qog_recipe_free(recipe);
    return true;
}
