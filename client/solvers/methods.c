/* The table of methods. */
#include "methods.h"

#include "fail.h"

#include <stdio.h>
#include <strings.h>

static const qog_solver *const solvers[] = {&qog_solver_auto, &qog_solver_sa,    &qog_solver_pt,
                                            &qog_solver_sqa,  &qog_solver_exact, &qog_solver_sb,
                                            &qog_solver_tabu, &qog_solver_aco};

const qog_method *qog_method_at(size_t index) {
    return index < QOG_COUNT(solvers) ? &solvers[index]->method : NULL;
}

qog_status qog_solver_find(const char *name, const qog_solver **solver) {
    char names[256] = "";
    for (size_t k = 0, used = 0; k < QOG_COUNT(solvers); k++) {
        *solver = solvers[k];
        if (!name || strcasecmp(name, solvers[k]->method.name) == 0)
            return QOG_OK;
        const char *before = k == 0 ? "" : k + 1 < QOG_COUNT(solvers) ? ", " : " or ";
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", before,
                                 solvers[k]->method.name);
    }
    return QOG_FAIL(QOG_INVALID, "'%s' is not a method; use %s", name, names);
}
