/* Reducing a finished view to an overview, on its device. */
#include "overview.h"

#include "engine.h"

typedef struct reduction {
    const qog_memory *memory;
    const qog_geometry *geometry;
    qog_overview *overview;
    double *extremes; /* on the host: `low`, then `high` */
} reduction;

static void reduce(qog_scope *s, void *context) {
    const reduction *self = context;
    qog_backend *backend = s->job->backend;
    qog_overview *overview = self->overview;
    int64_t count = overview->side * overview->side;
    int64_t bytes = 2 * count * (int64_t)sizeof(double);
    double *room = qog_buffer_create(s, backend, bytes + (int64_t)sizeof(int64_t))->address;
    qog_tiles tiles = {overview->span, overview->side, room, room + count,
                       (int64_t *)(room + 2 * count)};
    backend->ops->tiles(s, self->memory, self->geometry, &tiles);
    backend->ops->copy(s, self->extremes, room, bytes);
    backend->ops->copy(s, &overview->nonzeros, tiles.nonzeros, sizeof overview->nonzeros);
}

qog_status qog_overview_compute(const qog_job *job, const qog_memory *memory,
                                const qog_geometry *geometry, int64_t most_side, qog_arena *arena,
                                qog_overview *overview) {
    int64_t span = qog_most((geometry->bits + most_side - 1) / most_side, 1);
    int64_t side = (geometry->bits + span - 1) / span;
    double *extremes = qog_arena_allocate(arena, (size_t)(2 * side * side), sizeof *extremes);
    if (!extremes)
        return QOG_NO_MEMORY();
    *overview = (qog_overview){geometry->bits, span, side, 0, extremes, extremes + side * side};
    return qog_scope_call(NULL, job, reduce, &(reduction){memory, geometry, overview, extremes});
}
