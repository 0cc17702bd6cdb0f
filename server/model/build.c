/* Building a checked model's views. */
#include "checked.h"

#include "clock.h"

#include <qog/view.h>

#include <inttypes.h>

/* The most bits of a dense and of a csr matrix that the host tries to build for a device. */
enum { HOST_DENSE_BITS = 4096, HOST_SPARSE_BITS = 1 << 15 };

typedef struct building {
    qog_checked *model;
    const qog_view_request *request;
    qog_build build;
} building;

static int64_t rows_of(const qog_shape *table) {
    return table->rank ? table->lengths[0] : 1;
}

/* The rows of the whole view, or -1 for a table that the model lacks. */
static int64_t count_rows(const qog_checked *model, const qog_view_request *request) {
    for (size_t k = 0; request->table && k < model->tables.count; k++)
        if (strcmp(model->tables.items[k]->name, request->table) == 0)
            return rows_of(&model->tables.items[k]->shape);
    return request->table ? -1 : model->bits;
}

qog_status qog_checked_settle(const qog_checked *model, qog_view_request *request) {
    bool numbered = request->shard || request->shards;
    if (numbered && request->has_rows)
        return QOG_FAIL(QOG_INVALID, "the view has both rows and a shard's number; give only one");
    int64_t count = numbered || request->has_rows ? count_rows(model, request) : -1;
    if (count < 0) /* the build refuses an unknown table */
        return QOG_OK;
    qog_range rows = request->rows;
    if (numbered)
        QOG_TRY(qog_shard_rows(request->layout, count, request->shard, request->shards, &rows));
    if (rows.first < 0 || rows.first > rows.end || rows.end > count)
        return QOG_FAIL(QOG_INVALID,
                        "the %s has no rows %" PRId64 ":%" PRId64
                        "; give FROM:TO with 0 <= FROM <= TO <= %" PRId64,
                        request->table ? "table" : "matrix", rows.first, rows.end, count);
    bool shard = qog_range_size(rows) < count;
    if (request->dtype == QOG_AUTO && (shard || request->shards > 1))
        return QOG_FAIL(QOG_INVALID, "a shard cannot have the type auto, since other shards might "
                                     "need another; name a type, such as f32 or i16");
    request->has_rows = shard;
    request->rows = shard ? rows : (qog_range){0};
    request->shard = request->shards = 0;
    return QOG_OK;
}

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
        qog_geometry *g = &self->build.geometry;
        g->rank = table->shape.rank;
        memcpy(g->shape, table->shape.lengths, sizeof table->shape.lengths);
        if (g->is_shard && !g->rank)
            QOG_RAISE(s, QOG_INVALID,
                      "table '%s' is one number, and has no shards; ask for all of it", name);
        if (g->is_shard)
            g->shape[0] = qog_range_size(g->rows);
        else
            g->rows.end = rows_of(&table->shape);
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
    qog_geometry *g = &self->build.geometry;
    g->bits = self->model->bits;
    if (!g->is_shard)
        g->rows.end = g->bits;
    qog_build_start(s, &self->build);
    qog_scope_check(s, qog_checked_weigh(s->job, self->model));
    qog_plan plan = qog_checked_plan(s, self->model, g, self->request->round);
    qog_build_matrix(s, &self->build, &plan);
}

static qog_status build(const qog_job *job, qog_checked *model, const qog_view_request *request,
                        qog_use use, qog_built *built) {
    building self = {model,
                     request,
                     {.use = use,
                      .round = request->round,
                      .geometry = {.layout = request->layout,
                                   .dtype = request->dtype,
                                   .rows = request->rows,
                                   .is_shard = request->has_rows}}};
    qog_scope scope = {.parent = &model->scope, .for_shard = request->has_rows};
    qog_status status = qog_scope_run(
        &scope, job, request->layout == QOG_TABLE ? build_table : build_matrix, &self);
    qog_scope_close(&scope);
    if (status != QOG_OK) {
        qog_memory_free(&self.build.memory);
        return status;
    }
    *built = (qog_built){self.build.memory, self.build.geometry, scope.timing,
                         self.build.rounded || scope.approximated};
    return QOG_OK;
}

/* Solvers ask for `auto`, which takes several kernels: a second or more of compiling, where the
 * host writes a small matrix in milliseconds. The bytes are the same. */
static bool suits_host(const qog_checked *model, const qog_view_request *request) {
    return request->dtype == QOG_AUTO && request->layout != QOG_TABLE && !model->needs_device &&
           model->bits <= (request->layout == QOG_CSR ? HOST_SPARSE_BITS : HOST_DENSE_BITS);
}

qog_status qog_checked_build(const qog_job *job, qog_checked *model,
                             const qog_view_request *request, qog_built *built) {
    if (!qog_layout_name(request->layout) || !qog_dtype_name(request->dtype))
        return QOG_FAIL(QOG_LIMIT, "this server does not know that layout or type; update it");
    double started = qog_clock_seconds();
    qog_use use = request->draft     ? QOG_USE_DRAFT
                  : request->protect ? QOG_USE_PROTECTED
                                     : QOG_USE_VIEW;
    qog_job on_host;
    /* Only a draft stays mapped. Whatever stops the host, the device has the last word. */
    if (suits_host(model, request) && qog_job_move_to_host(job, &on_host) &&
        build(&on_host, model, request, QOG_USE_DRAFT, built) == QOG_OK)
        QOG_TRY(qog_memory_move(job->backend, use, &built->memory));
    else
        QOG_TRY(build(job, model, request, use, built));
    built->timing.seconds = qog_clock_seconds() - started;
    return QOG_OK;
}
