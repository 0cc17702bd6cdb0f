/* Telling solutions apart. */
#ifndef QOG_COMMON_VALUES_H
#define QOG_COMMON_VALUES_H

#include <qog/qog.h>
#include <string.h>

/* Of one model. Their bits may still differ, in slack or in how an integer is spelt. */
static inline bool qog_results_have_same_values(const qog_result *a, const qog_result *b) {
    for (size_t k = 0; k < a->values_count; k++) {
        size_t bytes = (size_t)a->values[k]->count * sizeof *a->values[k]->values;
        if (bytes > 0 && memcmp(a->values[k]->values, b->values[k]->values, bytes) != 0)
            return false;
    }
    return true;
}

#endif
