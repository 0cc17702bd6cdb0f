/* Checking a span of values against a view's type, and storing it in that type. */
#ifndef QOG_KERNELS_CPU_NARROW_H
#define QOG_KERNELS_CPU_NARROW_H

#include "lanes.h"

/* What values are: reals, whole numbers, or whole numbers that 32 bits hold. */
typedef enum qog_kind { QOG_KIND_REAL, QOG_KIND_WHOLE, QOG_KIND_SHORT } qog_kind;

void qog_span_store(int dtype, qog_kind kind, const qog_value *values, int count, void *out);

/* The same, with value k going to element places[k]. */
void qog_span_scatter(int dtype, qog_kind kind, const qog_value *values, int count, void *out,
                      const int16_t *places);

/* A quick test that clears most spans: true only if qog_span_check would add no fault. */
bool qog_span_surely_fits(const qog_target *target, bool real, const qog_value *values, int count,
                          const qog_faults *faults);

/* `key` is the first value's cell. */
void qog_span_check(const qog_target *target, bool real, int64_t key, const qog_value *values,
                    int count, qog_faults *faults);

#endif
