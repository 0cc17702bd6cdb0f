/* How long a thread that expects a message polls for it before it sleeps. */
#ifndef QOG_COMMON_SPIN_H
#define QOG_COMMON_SPIN_H

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

/* Waking a thread can take a tenth of a GPU build, and a request wakes four. So with a GPU, and
 * cores to spare, they poll for about as long as a large warm build takes. On the CPU those cores
 * do the building. */
static inline double qog_spin_seconds(bool gpu) {
    const char *given = getenv("QOG_SPIN");
    if (given && *given)
        return 1e-6 * (double)strtol(given, NULL, 10);
    cpu_set_t cores;
    bool few = sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < 4;
    return gpu && !few ? 3e-3 : 0;
}

#endif
