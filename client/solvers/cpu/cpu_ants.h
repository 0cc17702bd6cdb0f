/* What the parts of the CPU's ant colony share. */
#ifndef QOG_SOLVERS_CPU_ANTS_H
#define QOG_SOLVERS_CPU_ANTS_H

#include "ants.h"
#include "cpu_engine.h"

/* The types that TSPLIB's distances take get code of their own. */
#define WITH_DISTANCES(colony, function, ...)               \
    do {                                                    \
        if ((colony)->dtype == QOG_I16)                     \
            function(QOG_I16, colony, __VA_ARGS__);         \
        else if ((colony)->dtype == QOG_I32)                \
            function(QOG_I32, colony, __VA_ARGS__);         \
        else                                                \
            function((colony)->dtype, colony, __VA_ARGS__); \
    } while (0)

qog_status qog_cpu_survey_distances(qog_workspace *space, const qog_colony *colony);

#endif
