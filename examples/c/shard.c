/* One rank's share of an energy, from a shard that it builds alone. The shares add up to the
 * energy. Usage: example-shard NAME BITS RANK SIZE */
#include <qog/qog.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(qog_status status) {
    if (status != QOG_OK) {
        fprintf(stderr, "%s\n", qog_error_message());
        exit((int)status);
    }
}

/* Packed row i has the columns from i on. The view may be on a GPU, so this copies each row. */
static double add_rows(const qog_view *view, const char *bits, double *row) {
    const qog_geometry *geometry = qog_view_describe(view)->geometry;
    double sum = 0;
    int64_t at = 0;
    for (int64_t i = geometry->rows.first; i < geometry->rows.end; i++) {
        size_t length = (size_t)(geometry->bits - i);
        if (bits[i] == '1')
            check(qog_view_read(view, at, length * sizeof *row, row));
        for (size_t k = 0; k < length && bits[i] == '1'; k++)
            sum += bits[i + (int64_t)k] == '1' ? row[k] : 0;
        at += (int64_t)(length * sizeof *row);
    }
    return sum;
}

int main(int count, char **arguments) {
    if (count != 5) {
        fprintf(stderr, "Usage: example-shard NAME BITS RANK SIZE\n");
        return QOG_INVALID;
    }
    const char *bits = arguments[2];
    qog_view_options options = {.size = sizeof options,
                                .shard = strtoll(arguments[3], NULL, 10),
                                .shards = strtoll(arguments[4], NULL, 10)};
    qog_server *server;
    qog_model *model;
    qog_view *view;
    check(qog_server_connect(NULL, &server));
    check(qog_model_open(server, arguments[1], &model));
    size_t n = (size_t)qog_model_bits(model);
    if (strlen(bits) != n || strspn(bits, "01") != n) {
        fprintf(stderr, "BITS must be %zu zeros and ones\n", n);
        exit(QOG_INVALID);
    }
    check(qog_view_acquire(model, &options, &view));

    double *row = calloc(n + 1, sizeof *row);
    if (!row)
        exit(QOG_LIMIT);
    /* Every shard has the same offset, so only one rank counts it. */
    double offset = options.shard == 0 ? qog_view_describe(view)->offset.value : 0;
    printf("%.17g\n", add_rows(view, bits, row) + offset);

    free(row);
    qog_view_release(view);
    qog_model_close(model);
    qog_server_close(server);
    return 0;
}
