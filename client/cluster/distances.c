/* Tables of squared distances, which the server builds from a `let` and this process maps. */
#include "run.h"

#include "fail.h"

static const char source[] = "data basis[b, d], point[n, d]\n"
                             "let squared[i, j] = sum(k) (point[i, k] - basis[j, k])^2\n";

static qog_status map(qog_server *server, const qog_places *basis, const double *places,
                      int64_t count, qog_view **view) {
    const qog_view_options options = {
        .size = sizeof options, .layout = QOG_TABLE, .table = "squared", .round = true};
    qog_recipe *recipe;
    qog_model *model = NULL;
    QOG_TRY(qog_recipe_create(source, "distances", &recipe));
    qog_status status = qog_recipe_set_table(
        recipe, "basis", 2, (int64_t[]){basis->count, basis->dimensions}, QOG_F64, basis->values);
    if (status == QOG_OK)
        status = qog_recipe_set_table(recipe, "point", 2, (int64_t[]){count, basis->dimensions},
                                      QOG_F64, places);
    if (status == QOG_OK)
        status = qog_model_build(server, recipe, NULL, &options, &model, view);
    if (status == QOG_OK)
        qog_model_close(model);
    qog_recipe_free(recipe);
    return status;
}

qog_status qog_distances_find_device(qog_server *server, int *device) {
    double origin = 0;
    qog_view *view;
    QOG_TRY(map(server, &(qog_places){1, 1, &origin}, &origin, 1, &view));
    *device = qog_view_describe(view)->device;
    qog_view_release(view);
    return QOG_OK;
}

qog_status qog_distances_map(qog_run *run, const double *places, int64_t count, qog_view **view) {
    QOG_TRY(run->linear.status);
    QOG_TRY(map(run->server, &run->basis, places, count, view));
    qog_linear_count(&run->linear, qog_view_describe(*view)->geometry->bytes);
    qog_run_lap(run, QOG_STAGE_DISTANCES);
    return QOG_OK;
}

void qog_distances_release(qog_run *run, qog_view *view) {
    qog_linear_count(&run->linear, -qog_view_describe(view)->geometry->bytes);
    qog_view_release(view);
    qog_run_lap(run, QOG_STAGE_DISTANCES);
}
