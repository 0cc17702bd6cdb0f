/* The soak suite's models, and the check of their cells. */
#include "soak.h"

#include "clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SLOW_BITS = 2000, ENDLESS_LEAST_BYTES = 30000000, PATIENCE_SECONDS = 60 };

#define SOURCE                              \
    "param w = 0\ndata t[n]\nbinary x[n]\n" \
    "minimize sum(i, j where i <= j) (w + t[j]) * ((i + 2 * j) % 5 + 1) * x[i] * x[j]"

static qog_status load(qog_server *server, const char *source, const char *name, int64_t bits,
                       int weight, qog_model **model) {
    int32_t weights[SLOW_BITS];
    for (int64_t k = 0; k < bits; k++)
        weights[k] = weight;
    qog_recipe *recipe;
    QOG_TRY(qog_recipe_create(source, NULL, &recipe));
    qog_status status =
        bits ? qog_recipe_set_table(recipe, "t", 1, &bits, QOG_I32, weights) : QOG_OK;
    if (status == QOG_OK)
        status = qog_model_load(server, recipe, name, model);
    qog_recipe_free(recipe);
    return status;
}

qog_status soak_load(qog_server *server, const char *name, int64_t bits, int weight,
                     qog_model **model) {
    return load(server, SOURCE, name, bits, weight, model);
}

/* Each five values of k add up to nothing. */
qog_status soak_load_slow(const soak *run, int weight, qog_model **model) {
    char source[512];
    snprintf(source, sizeof source,
             "%s + sum(i, j, k in 1..%d where i <= j) ((i * j + k) %% 5 - 2) * x[i] * x[j]", SOURCE,
             run->on_gpu ? 100000 : 5 * (int)run->rounds * run->context->threads);
    return load(run->server, source, NULL, SLOW_BITS, weight, model);
}

qog_status soak_load_endless(const soak *run) {
    char source[256];
    snprintf(
        source, sizeof source,
        "binary x[%d]\nminimize sum(i, j, k in 0..%d where i <= j) sin(i * j + k) * x[i] * x[j]",
        run->on_gpu ? 20000 : 6000, run->on_gpu ? 100000 : 500 * run->context->threads);
    return load(run->server, source, "endless", 0, 0, NULL);
}

qog_status soak_await_building(const soak *run) {
    for (double deadline = qog_clock_seconds() + PATIENCE_SECONDS;
         qog_clock_seconds() < deadline;) {
        qog_server_info info;
        QOG_TRY(soak_read_status(run, &info));
        if (info.bytes_used > ENDLESS_LEAST_BYTES)
            return QOG_OK;
        usleep(1000);
    }
    return QOG_FAIL(QOG_FAILED, "the long build did not start; free some memory");
}

int soak_weight(const qog_view *view) {
    const qog_geometry *geometry = qog_view_describe(view)->geometry;
    int64_t n = geometry->bits, place = geometry->bytes / (int64_t)sizeof(double);
    double *cells = malloc((size_t)geometry->bytes);
    if (!cells)
        return 0;
    double weight = qog_view_read(view, 0, (size_t)geometry->bytes, cells) == QOG_OK ? cells[0] : 0;
    for (int64_t i = n - 1; i >= 0; i--)
        for (int64_t j = n - 1; j >= i; j--)
            if (cells[--place] != weight * (double)((i + 2 * j) % 5 + 1))
                weight = 0;
    free(cells);
    return (int)weight;
}
