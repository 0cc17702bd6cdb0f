/* Enumeration on the CPU: threads take runs of cubes. */
#include "cpu_engine.h"
#include "number.h"

#define NUMBER double
#define TYPED(name) name##_real
#include "cube.h"

#define NUMBER qog_wide
#define TYPED(name) name##_wide
#include "cube.h"

enum { TASK_CUBES = 64 };

typedef struct enumeration {
    const qog_cubes *cubes;
    int64_t first, count;
    void *minima;
} enumeration;

QOG_VECTORISED static void minimize_some(void *context, int64_t task) {
    const enumeration *work = context;
    for (int64_t k = task * TASK_CUBES; k < (task + 1) * TASK_CUBES && k < work->count; k++) {
        if (work->cubes->wide)
            ((qog_wide *)work->minima)[k] = qog_cube_minimize_wide(work->cubes, work->first + k);
        else
            ((double *)work->minima)[k] = qog_cube_minimize_real(work->cubes, work->first + k);
    }
}

qog_status qog_cpu_minimize_cubes(qog_workspace *space, const qog_cubes *cubes, int64_t first,
                                  int64_t count, void *minima) {
    enumeration work = {cubes, first, count, minima};
    qog_cpu_share(space->threads, (count + TASK_CUBES - 1) / TASK_CUBES, minimize_some, &work);
    return QOG_OK;
}
