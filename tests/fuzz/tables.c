/* Reads a file as tables of each kind. What follows a form feed is a second table on those axes. */
#include "fuzz.h"

#include "fail.h"

#include <stdio.h>
#include <string.h>

static const char *const uses[][2] = {/* the declarations, and the columns to pick */
                                      {"data t\ndata u[n]\n", ""},
                                      {"data t[n]\ndata u[m, n]\n", ""},
                                      {"data t[n]\ndata u[n]\n", ":2"},
                                      {"data t[n, n]\ndata u[n]\n", ""},
                                      {"data t[rows, days]\ndata u[days]\n", ""},
                                      {"data t[n, 2]\ndata u[n, n]\n", ":cost,1"},
                                      {"data t[a, b, a]\ndata u[a, b]\n", ""}};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const uint8_t *feed = memchr(bytes, '\f', size);
    size_t first = feed ? (size_t)(feed - bytes) : size;
    const char *path = qog_fuzz_file(0, bytes, first);
    char t[64], u[64];
    if (feed)
        snprintf(u, sizeof u, "u=%s", qog_fuzz_file(1, feed + 1, size - first - 1));
    for (size_t k = 0; k < QOG_COUNT(uses); k++) {
        snprintf(t, sizeof t, "t=%s%s", path, uses[k][1]);
        qog_fuzz_read((qog_input_options){
            .path = qog_fuzz_file(2, (const uint8_t *)uses[k][0], strlen(uses[k][0])),
            .format = "qog",
            .data = (const char *[]){t, feed ? u : NULL, NULL}});
    }
    return 0;
}
