/* A quadratic model over bits or spins, as coo, bqm and bqpjson hold one. */
#ifndef QOG_FORMATS_QUADRATIC_H
#define QOG_FORMATS_QUADRATIC_H

#include "format.h"
#include "names.h"
#include "numbers.h"

/* All zeros is an empty model over bits. */
typedef struct qog_quadratic {
    bool spin;
    int64_t n;        /* terms raise it as they need */
    qog_names labels; /* none, or n of them */
    qog_entries linear, pairs;
} qog_quadratic;

/* With i == j the term is linear. Both are below QOG_LONGEST_AXIS. */
qog_status qog_quadratic_add(qog_quadratic *model, int64_t i, int64_t j, qog_decimal value);

/* Whether --problem says that the variables are spins. */
static inline bool qog_reading_asks_spins(const qog_reading *reading) {
    return reading->asked && strcmp(reading->table, "J") == 0;
}

/* Runs `read` on an empty model, and makes the recipe the problem `qubo` or `ising`. Both have the
 * parameters `offset` and `scale`. */
qog_status qog_quadratic_read(const qog_reading *reading,
                              qog_status (*read)(const qog_reading *, qog_quadratic *));

#endif
