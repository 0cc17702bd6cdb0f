/* From a formula and an array to a mapped matrix. With no server running, it uses a private one. */
#include <qog/qog.h>
#include <stdio.h>

static const char source[] = "data cost[n]\n"
                             "binary x[n]\n"
                             "minimize sum(i) cost[i] * x[i]\n"
                             "one: sum(i) x[i] == 1 weight 10\n";

enum { N = 3 };

int main(void) {
    const double cost[N] = {3, 1, 2};
    qog_connect_options connect = {.size = sizeof connect, .start = QOG_START_FALLBACK};
    qog_view_options options = {.size = sizeof options, .layout = QOG_UPPER, .dtype = QOG_I32};
    qog_recipe *recipe = NULL;
    qog_server *server = NULL;
    qog_model *model = NULL;
    qog_view *view = NULL;
    int32_t q[N][N];

    qog_status status = qog_recipe_create(source, "choice.qog", &recipe);
    if (status == QOG_OK)
        status = qog_recipe_set_table(recipe, "cost", 1, (int64_t[]){N}, QOG_F64, cost);
    if (status == QOG_OK)
        status = qog_server_connect(&connect, &server);
    if (status == QOG_OK)
        status = qog_model_build(server, recipe, "choice", &options, &model, &view);
    if (status == QOG_OK)
        status = qog_view_read(view, 0, sizeof q, q);
    if (status == QOG_OK) {
        for (int i = 0; i < N; i++)
            printf("%3d %3d %3d\n", q[i][0], q[i][1], q[i][2]);
        printf("offset %s\n", qog_view_describe(view)->offset.text);
    } else {
        fprintf(stderr, "%s\n", qog_error_message());
    }

    qog_view_release(view);
    qog_model_close(model);
    qog_server_close(server);
    qog_recipe_free(recipe);
    return (int)status;
}
