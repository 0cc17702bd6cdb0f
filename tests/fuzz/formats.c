/* Gives a file to every reader in the table of formats, or to the one that $QOG_FUZZ_FORMAT names.
 */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = qog_fuzz_file(0, bytes, size);
    const char *only = getenv("QOG_FUZZ_FORMAT");
    bool tried = false;
    const qog_format_info *format;
    for (size_t k = 0; (format = qog_format_at(k)); k++) {
        if (!format->reads || (only && strcmp(only, format->name) != 0))
            continue;
        tried = true;
        if (qog_fuzz_read((qog_input_options){.path = path, .format = format->name}))
            qog_fuzz_read((qog_input_options){.path = path, .format = format->name, .instance = 2});
    }
    QOG_FUZZ_REQUIRE(tried);
    if (!only)
        qog_fuzz_read((qog_input_options){.path = path});
    /* A graph is read only for a problem. */
    qog_fuzz_read((qog_input_options){.path = path, .format = only, .problem = "maxcut"});
    return 0;
}
