/* The life of a checked model: making it, weighing it, and building its views. */
#include "checked.h"

#include "clock.h"

#include <stdlib.h>

enum { LONGEST_SOURCE = 16 << 20 };

void qog_checked_add_var(qog_checked *model, qog_var *var) {
    QOG_PUSH(&model->scope, &model->vars, var);
    qog_var_lay_out(&model->scope, &model->script, var, model->bits);
    model->bits += var->bit_count;
}

typedef struct creation {
    qog_checked *model;
    const qog_source *source;
} creation;

static void create(qog_scope *s, void *context) {
    qog_checked *model = ((creation *)context)->model;
    const qog_source *source = ((creation *)context)->source;
    if (strlen(source->text) > LONGEST_SOURCE)
        QOG_RAISE(s, QOG_LIMIT, "the model's source is over 16 MiB; put its numbers in tables");
    model->script.text = qog_scope_print(s, "%s", source->text);
    model->script.origin =
        qog_scope_print(s, "%.256s", source->origin && *source->origin ? source->origin : "model");
    qog_checked_read(model, source);
    qog_vars declared = model->vars; /* only now are all their fixed elements known */
    model->vars = (qog_vars){0};
    for (size_t k = 0; k < declared.count; k++)
        qog_checked_add_var(model, declared.items[k]);
    qog_checked_penalise(model);
    qog_checked_reduce(model);
    qog_checked_publish(model);
}

qog_status qog_checked_create(const qog_job *job, const qog_source *source, qog_checked **model) {
    qog_checked *made = calloc(1, sizeof *made);
    if (!made)
        return QOG_NO_MEMORY();
    pthread_mutex_init(&made->weighing, NULL);
    qog_status status = qog_scope_run(&made->scope, job, create, &(creation){made, source});
    if (status == QOG_OK)
        *model = made;
    else
        qog_checked_free(made);
    return status;
}

void qog_checked_free(qog_checked *model) {
    if (!model)
        return;
    qog_scope_close(&model->scope);
    pthread_mutex_destroy(&model->weighing);
    free(model);
}

static void weigh(qog_scope *s, void *model) {
    qog_checked_publish_weights(model, qog_checked_find_weights(s, model));
}

qog_status qog_checked_weigh(const qog_job *job, qog_checked *model) {
    pthread_mutex_lock(&model->weighing);
    qog_status status = qog_checked_describe(model)->weighed
                            ? QOG_OK
                            : qog_scope_call(&model->scope, job, weigh, model);
    pthread_mutex_unlock(&model->weighing);
    return status;
}

typedef struct judging {
    const qog_checked *model;
    double *density;
} judging;

static void judge(qog_scope *s, void *context) {
    const judging *self = context;
    *self->density = qog_checked_listed_share(s, self->model);
}

qog_status qog_checked_density(const qog_job *job, qog_checked *model, double *density) {
    QOG_TRY(qog_checked_weigh(job, model));
    return qog_scope_call(&model->scope, job, judge, &(judging){model, density});
}

typedef struct building {
    qog_checked *model;
    const qog_view_request *request;
    qog_build build;
} building;

static void build_table(qog_scope *s, void *context) {
    building *self = context;
    const char *name = self->request->table ? self->request->table : "";
    const char *names = "";
    for (size_t k = 0; k < self->model->tables.count; k++) {
        const qog_named *table = self->model->tables.items[k];
        if (strcmp(table->name, name) != 0) {
            names =
                k < 32 ? qog_scope_print(s, "%s%s%s", names, k ? ", " : "", table->name) : names;
            continue;
        }
        self->build.geometry.rank = table->shape.rank;
        memcpy(self->build.geometry.shape, table->shape.lengths, sizeof table->shape.lengths);
        qog_build_start(s, &self->build);
        qog_expr value =
            qog_expr_plan(s, table->formula.data, qog_exprs_volume(table->shape.indices));
        s->approximated |= value->overflowed;
        if (value->overflowed && !self->build.round)
            QOG_RAISE(s, QOG_LIMIT,
                      "table '%s' may overflow 64 bits; scale its data down, or pass --round to "
                      "compute in f64",
                      name);
        qog_build_table(s, &self->build, name, table->shape.indices, value);
        return;
    }
    QOG_RAISE(s, QOG_INVALID, "the model has no table '%.80s'; %s%s", name,
              *names ? "it has " : "ask for its matrix instead", names);
}

static void build_matrix(qog_scope *s, void *context) {
    building *self = context;
    self->build.geometry.bits = self->model->bits;
    qog_build_start(s, &self->build);
    qog_scope_check(s, qog_checked_weigh(s->job, self->model));
    qog_plan plan =
        qog_checked_plan(s, self->model, self->request->layout == QOG_CSR, self->request->round);
    qog_build_matrix(s, &self->build, &plan);
}

qog_status qog_checked_build(const qog_job *job, qog_checked *model,
                             const qog_view_request *request, qog_built *built) {
    if (!qog_layout_name(request->layout) || !qog_dtype_name(request->dtype))
        return QOG_FAIL(QOG_LIMIT, "this server does not know that layout or type; update it");
    double started = qog_clock_seconds();
    building self = {model,
                     request,
                     {.round = request->round,
                      .geometry = {.layout = request->layout, .dtype = request->dtype}}};
    self.build.use = request->draft     ? QOG_USE_DRAFT
                     : request->protect ? QOG_USE_PROTECTED
                                        : QOG_USE_VIEW;
    qog_scope scope = {.parent = &model->scope};
    qog_status status = qog_scope_run(
        &scope, job, request->layout == QOG_TABLE ? build_table : build_matrix, &self);
    qog_scope_close(&scope);
    if (status != QOG_OK) {
        qog_memory_free(&self.build.memory);
        return status;
    }
    *built = (qog_built){self.build.memory, self.build.geometry, scope.timing,
                         self.build.rounded || scope.approximated};
    built->timing.seconds = qog_clock_seconds() - started;
    return QOG_OK;
}
