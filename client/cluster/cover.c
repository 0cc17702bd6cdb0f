/* Farthest-first traversal, in time that is the points times the centres. */
#include "run.h"

#include "fail.h"
#include "spread.h"

typedef struct traversal {
    const qog_places *points;
    qog_cover *cover;
    double *squared; /* from each point to its owner */
    double *apart;   /* from each centre to the newest, squared */
    int64_t farthest[QOG_MOST_PARTS];
} traversal;

static void offer_newest(void *context, int part, int64_t from, int64_t to) {
    traversal *t = context;
    int32_t newest = (int32_t)t->cover->count - 1, *owners = t->cover->owners;
    const double *centre = qog_place(t->points, t->cover->centres[newest]);
    int64_t farthest = from;
    double longest = 0;
    for (int64_t i = from; i < to; i++) {
        /* A centre that is twice as far from the owner as the point is cannot be nearer. */
        if (t->apart[owners[i]] < 4 * t->squared[i]) {
            double squared =
                qog_squared_distance(qog_place(t->points, i), centre, t->points->dimensions);
            owners[i] = squared < t->squared[i] ? newest : owners[i];
            t->squared[i] = squared < t->squared[i] ? squared : t->squared[i];
        }
        if (t->squared[i] > longest) {
            longest = t->squared[i];
            farthest = i;
        }
    }
    t->farthest[part] = farthest;
}

/* Returns the point that is then the farthest. */
static int64_t add_centre(traversal *t, int64_t point, int threads) {
    const qog_places *points = t->points;
    t->cover->centres[t->cover->count++] = point;
    for (int64_t k = 0; k < t->cover->count; k++)
        t->apart[k] = qog_squared_distance(qog_place(points, t->cover->centres[k]),
                                           qog_place(points, point), points->dimensions);
    int parts = qog_spread(threads, points->count, 1 + points->dimensions / 2, offer_newest, t);
    int64_t farthest = t->farthest[0];
    for (int part = 1; part < parts && t->farthest[part] < points->count; part++) {
        if (t->squared[t->farthest[part]] > t->squared[farthest])
            farthest = t->farthest[part];
    }
    return farthest;
}

qog_status qog_cover_find(qog_run *run, int64_t most, double radius, qog_cover *cover) {
    qog_arena *arena = &run->scratch;
    size_t count = (size_t)run->points.count;
    *cover = (qog_cover){.centres = qog_arena_allocate(arena, (size_t)most, sizeof(int64_t)),
                         .owners = qog_arena_allocate(arena, count, sizeof(int32_t))};
    traversal t = {&run->points, cover, qog_arena_allocate(arena, count, sizeof(double)),
                   .apart = qog_arena_allocate(arena, (size_t)most, sizeof(double))};
    if (!cover->centres || !cover->owners || !t.squared || !t.apart)
        return QOG_NO_MEMORY();
    for (size_t i = 0; i < count; i++)
        t.squared[i] = INFINITY;
    int64_t next = 0;
    do {
        next = add_centre(&t, next, run->linear.threads);
        cover->radius = sqrt(t.squared[next]);
        QOG_TRY(qog_run_progress(run, run->report.frames ? 0.999 : 0));
    } while (cover->count < most && cover->radius > radius);
    return QOG_OK;
}
