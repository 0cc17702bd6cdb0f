/* A model's chains on an engine's device. */
#include "rig.h"

#include "slack.h"

static const void *copy_over(rig *self, int k, const void *items, int64_t count, size_t size) {
    if (!items)
        return NULL;
    const qog_chain_engine *engine = qog_chain_engine_of(&self->space);
    QOG_ASSERT_OK(engine->allocate((size_t)(count + 1) * size, &self->arrays[k]));
    QOG_ASSERT_OK(engine->copy(self->arrays[k], items, (size_t)count * size));
    return self->arrays[k];
}

static void place_view(rig *self, qog_layout layout) {
    qog_view *view;
    qog_view_options options = {.size = sizeof options, .layout = layout, .dtype = QOG_AUTO};
    QOG_ASSERT_OK(qog_view_acquire(self->model, &options, &view));
    const qog_view_info *info = qog_view_describe(view);
    const qog_geometry *geometry = info->geometry;
    int64_t bits = geometry->bits, stride = geometry->strides[0];
    int64_t cells = info->row_start ? info->row_start[bits] : bits * stride;
    self->space.matrix = (qog_matrix){
        .bits = bits,
        .dtype = geometry->dtype,
        .values = copy_over(self, 0, info->values, cells, qog_dtype_size(geometry->dtype)),
        .h = copy_over(self, 1, info->h, bits, sizeof(double)),
        .stride = stride,
        .row_start = copy_over(self, 2, info->row_start, bits + 1, sizeof(int64_t)),
        .column = copy_over(self, 3, info->column, cells, sizeof(int32_t))};
    qog_view_release(view);
}

rig *rig_open(qog_server *server, const char *source, const qog_engine *engine, qog_layout layout,
              int count) {
    rig *self = calloc(1, sizeof *self);
    if (!self)
        QOG_TEST_FAIL("out of memory");
    qog_recipe *recipe;
    qog_model_summary *summary;
    qog_landscape landscape;
    QOG_ASSERT_OK(qog_recipe_create(source, "test.qog", &recipe));
    QOG_ASSERT_OK(qog_model_load(server, recipe, NULL, &self->model));
    QOG_ASSERT_OK(qog_model_describe(self->model, true, &summary));
    QOG_ASSERT_OK(qog_model_structure(self->model, &self->structure));
    self->offset = summary->info->offset.value;
    self->space = (qog_workspace){.engine = engine, .threads = 1};
    place_view(self, layout);
    QOG_ASSERT_OK(engine->open(&self->space));
    QOG_ASSERT_OK(qog_landscape_survey(&self->space, &landscape));
    QOG_ASSERT_OK(qog_moveset_create(self->structure, summary->info, &self->set));
    assert_true(self->set.constrained);
    QOG_ASSERT_OK(
        qog_moveset_fit(&self->set, self->structure, summary->info, &self->space, &landscape));
    QOG_ASSERT_OK(qog_chains_open(&self->set, &self->space, count, 1, &self->chains));
    QOG_ASSERT_OK(qog_chains_restart(&self->chains, 1, NULL));
    self->chains.job.level_chance = UINT32_MAX / 2;
    self->chains.job.team = self->chains.job.team ? QOG_LEAST_TEAM : 0;
    qog_landscape_free(&landscape);
    qog_free(summary);
    qog_recipe_free(recipe);
    return self;
}

void rig_close(rig *self) {
    qog_chains_close(&self->chains);
    qog_moveset_free(&self->set);
    for (int k = 0; k < 4; k++)
        qog_chain_engine_of(&self->space)->release(self->arrays[k]);
    self->space.engine->close(&self->space);
    qog_free(self->structure);
    qog_model_close(self->model);
    free(self);
}

void rig_read(rig *self, int chain, bool best, uint8_t *state) {
    QOG_ASSERT_OK(qog_chains_read(&self->chains, chain, best, state));
    qog_slack_settle(self->structure, state);
}
