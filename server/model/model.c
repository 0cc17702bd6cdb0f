/* The life of a checked model: making it and weighing it. */
#include "checked.h"

#include "task.h"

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
    for (size_t k = 0; k < source->table_count; k++)
        model->needs_device |= !source->tables[k].table->values.host;
    qog_checked_read(model, source);
    qog_vars declared = model->vars; /* only now are all their fixed elements known */
    model->vars = (qog_vars){0};
    for (size_t k = 0; k < declared.count; k++)
        qog_checked_add_var(model, declared.items[k]);
    qog_checked_recognise(model);
    qog_checked_penalise(model);
    qog_checked_reduce(model);
    qog_checked_publish(model);
    qog_scope_charge(s, (int64_t)s->arena.bytes, "the model");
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
