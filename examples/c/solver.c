/* A whole solver: steepest descent on a model that the server holds. Usage: example-solver NAME */
#include <qog/qog.h>
#include <stdio.h>
#include <stdlib.h>

static void check(qog_status status) {
    if (status != QOG_OK) {
        fprintf(stderr, "%s\n", qog_error_message());
        exit((int)status);
    }
}

/* `field` is the energy that setting each bit would add. The mapping, at info->values, may be on a
 * GPU, so plain C copies a row at a time; examples/cuda/descend.cu computes on it in place. */
static void descend(const qog_view *view, uint8_t *x, double *field, double *row) {
    const qog_geometry *geometry = qog_view_describe(view)->geometry;
    size_t n = (size_t)geometry->bits;
    check(qog_view_read(view, geometry->h_at, n * sizeof *field, field));
    for (size_t step = 0; step < 10 * n; step++) {
        size_t best = 0;
        for (size_t i = 1; i < n; i++)
            if ((1 - 2 * x[i]) * field[i] < (1 - 2 * x[best]) * field[best])
                best = i;
        if ((1 - 2 * x[best]) * field[best] >= 0)
            return;
        x[best] ^= 1;
        int64_t at = (int64_t)(best * sizeof *row) * geometry->strides[0];
        check(qog_view_read(view, at, n * sizeof *row, row));
        for (size_t i = 0; i < n; i++)
            field[i] += x[best] ? row[i] : -row[i];
    }
}

int main(int count, char **arguments) {
    qog_server *server;
    qog_model *model;
    qog_view *view;
    qog_result_list *list;
    qog_view_options options = {.size = sizeof options, .layout = QOG_SYMMETRIC, .round = true};
    check(qog_server_connect(NULL, &server));
    check(qog_model_open(server, count > 1 ? arguments[1] : "", &model));
    check(qog_view_acquire(model, &options, &view));

    size_t n = (size_t)qog_model_bits(model);
    double *work = calloc(3 * n + 1, sizeof *work);
    if (!work)
        return QOG_LIMIT;
    uint8_t *x = (uint8_t *)(work + 2 * n);
    descend(view, x, work, work + n);
    check(qog_model_submit(model, x, 1, &list));
    printf("objective %s, %s\n", list->results[0]->objective.text,
           list->results[0]->feasible ? "feasible" : "infeasible");

    free(work);
    qog_free(list);
    qog_view_release(view);
    qog_model_close(model);
    qog_server_close(server);
    return 0;
}
