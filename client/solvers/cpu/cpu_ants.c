/* The ant colony on the CPU: threads share out each iteration's ants. */
#include "cpu_ants.h"

#include "ant_colony.h"
#include "fail.h"
#include "number.h"

#include <stdlib.h>

enum { LEAST_ANTS = 32, ANTS_PER_THREAD = 8 };

static qog_status suggest(qog_workspace *space, const qog_colony *colony, int32_t *ants,
                          bool *needs_rooms) {
    (void)colony;
    *ants = (int32_t)fmax(LEAST_ANTS, ANTS_PER_THREAD * space->threads);
    *needs_rooms = true;
    return QOG_OK;
}

static qog_status allocate(const qog_colony *colony, size_t bytes, void **memory) {
    if (qog_cpu_allocate_replicas(colony->ants, (double)bytes, memory) == QOG_OK)
        return QOG_OK;
    return QOG_FAIL(QOG_LIMIT, "%d ants need %s of host memory; use fewer ants", colony->ants,
                    qog_size_format((double)bytes).text);
}

static qog_status copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return QOG_OK;
}

static void run_ant(void *context, int64_t number) {
    const qog_colony colony = *(const qog_colony *)context;
    WITH_DISTANCES(&colony, qog_ant_run, (int)number,
                   colony.rooms + (size_t)number * qog_ant_room(&colony));
}

static void update(const qog_colony *shared) {
    const qog_colony colony = *shared;
    const qog_colony_state state = *colony.state;
    for (int place = 0; place < colony.cities; place++)
        qog_colony_update(colony.dtype, &colony, &state, place);
}

static qog_status iterate(qog_workspace *space, const qog_colony *colony, int count) {
    /* An ant takes about as long as this many of an annealer's visits. */
    double visits = colony->focus ? 1e4 + colony->cities : 50.0 * colony->cities;
    if (count == 0)
        update(colony);
    for (int k = 0; k < count; k++) {
        qog_cpu_share(qog_cpu_threads(space, visits * colony->ants), colony->ants, run_ant,
                      (void *)colony);
        qog_colony_judge(colony);
        update(colony);
    }
    return QOG_OK;
}

static qog_status gather(qog_workspace *space, const qog_colony *colony, const int64_t *places,
                         void *cells) {
    (void)space;
    size_t size = qog_dtype_size(colony->dtype);
    for (size_t k = 0; k < (size_t)colony->cities; k++)
        memcpy((char *)cells + k * size, (const char *)colony->distances + (size_t)places[k] * size,
               size);
    return QOG_OK;
}

const qog_ant_ops qog_cpu_ants = {suggest, allocate, free, copy, qog_cpu_survey_distances,
                                  iterate, gather};
