/* One pass over a colony's distances on the CPU: each city's candidates, and whether any distance
 * differs from its reverse. The answers are those of ant_colony.h, whose loops suit a warp but
 * would take a core one cell at a time. */
#include "cpu_ants.h"

#include "cell.h"

#include <math.h>
#include <stdatomic.h>

enum { BAND = 256, STRETCH = 32 };

typedef struct survey {
    const qog_colony *colony;
    atomic_bool lopsided;
} survey;

typedef struct near_list {
    qog_city *cities;
    double *distances;
    int count, room;
} near_list;

/* It goes after its equals. */
static inline void list_if_near(near_list *list, int city, double distance) {
    if (list->count == list->room && !(distance < list->distances[list->room - 1]))
        return;
    int rank = list->count < list->room ? list->count++ : list->room - 1;
    for (; rank > 0 && distance < list->distances[rank - 1]; rank--) {
        list->cities[rank] = list->cities[rank - 1];
        list->distances[rank] = list->distances[rank - 1];
    }
    list->cities[rank] = (qog_city)city;
    list->distances[rank] = distance;
}

/* Whole cells are compared as they are, which fits more of them in a vector. */
QOG_INLINE bool any_below(qog_dtype dtype, const void *cells, int64_t first, double bound) {
    int found = 0;
    int32_t whole = dtype == QOG_I16 || dtype == QOG_I32 ? (int32_t)bound : 0;
#pragma omp simd reduction(| : found)
    for (int k = 0; k < STRETCH; k++)
        found |= dtype == QOG_I16 || dtype == QOG_I32
                     ? QOG_CELL(int32_t, dtype, cells, first + k) < whole
                     : QOG_CELL(double, dtype, cells, first + k) < bound;
    return found;
}

/* Most stretches of a long row have nothing nearer than the list's last. */
QOG_INLINE void list_range(qog_dtype dtype, const qog_colony *colony, int64_t row, int from, int to,
                           near_list *list) {
    for (; from < to; from += STRETCH) {
        if (from + STRETCH <= to && list->count == list->room &&
            !any_below(dtype, colony->distances, row + from, list->distances[list->room - 1]))
            continue;
        for (int city = from; city < from + STRETCH && city < to; city++)
            list_if_near(list, city, QOG_CELL(double, dtype, colony->distances, row + city));
    }
}

QOG_INLINE void list_near(qog_dtype dtype, const qog_colony *colony, int city) {
    int64_t at = (int64_t)city * colony->candidates, row = (int64_t)city * colony->cities;
    near_list list = {colony->near + at, colony->near_distance + at, 0, colony->candidates};
    list_range(dtype, colony, row, city + 1, colony->cities, &list);
    list_range(dtype, colony, row, 0, city, &list);
}

/* Holds the band's rows against its columns, from the diagonal on. A column's cells are each on a
 * page of their own, so a tile of them is first copied row by row. */
QOG_INLINE void mirror(qog_dtype dtype, const qog_colony *colony, int first, int rows,
                       bool *lopsided) {
    int64_t cities = colony->cities, size = (int64_t)qog_dtype_size(dtype);
    _Alignas(64) char tile[STRETCH][(BAND + 8) * sizeof(double)];
    int differs = 0;
    for (int64_t left = first; left < cities && !differs; left += STRETCH) {
        int columns = cities - left < STRETCH ? (int)(cities - left) : STRETCH;
        for (int k = 0; k < columns; k++)
            memcpy(tile[k], (const char *)colony->distances + ((left + k) * cities + first) * size,
                   (size_t)(rows * size));
        for (int row = 0; row < rows; row++) {
            int64_t at = (first + row) * cities + left;
            __builtin_prefetch((const char *)colony->distances + (at + STRETCH + STRETCH) * size, 0,
                               2);
            for (int k = 0; k < columns; k++)
                differs |= QOG_CELL(double, dtype, colony->distances, at + k) !=
                           QOG_CELL(double, dtype, tile[k], row);
        }
    }
    *lopsided = differs;
}

static void survey_band(void *context, int64_t band) {
    survey *work = context;
    const qog_colony colony = *work->colony;
    int first = (int)band * BAND, rows = (int)fmin(BAND, colony.cities - first);
    for (int city = first; city < first + rows; city++)
        WITH_DISTANCES(&colony, list_near, city);
    bool lopsided = false;
    if (!atomic_load(&work->lopsided))
        WITH_DISTANCES(&colony, mirror, first, rows, &lopsided);
    if (lopsided)
        atomic_store(&work->lopsided, true);
}

qog_status qog_cpu_survey_distances(qog_workspace *space, const qog_colony *colony) {
    survey work = {colony, false};
    qog_cpu_share(qog_cpu_threads(space, (double)colony->cities * colony->cities),
                  (colony->cities + BAND - 1) / BAND, survey_band, &work);
    *colony->lopsided = atomic_load(&work.lopsided);
    return QOG_OK;
}
