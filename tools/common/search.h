/* What the fronts for libqog-solve share: the options of a search, its start, and its report. */
#ifndef QOG_TOOLS_SEARCH_H
#define QOG_TOOLS_SEARCH_H

#include "json.h"
#include "options.h"

#include <qog/formats.h>
#include <qog/solve.h>

/* `table` points into the struct, which therefore must not move. */
typedef struct qog_search_flags {
    qog_option table[32];
    qog_solve_options options;
    int64_t seed, threads;
} qog_search_flags;

void qog_search_flags_begin(qog_search_flags *flags);

/* Once the table has been parsed, completes and checks `options`. */
qog_status qog_search_flags_finish(qog_search_flags *flags);

/* A state of `model` to start from, for the caller to free: the best in the pool of `pooled`, or
 * the best of the samples. A pool that has none leaves `state` as it was. */
qog_status qog_search_start_from_pool(qog_model *pooled, qog_model *model,
                                      const qog_listener *listener, uint8_t **state);
qog_status qog_search_start_from_samples(const qog_samples *samples, qog_model *model,
                                         uint8_t **state);

/* Whether the path, which may be NULL, ends in .tour or .tour.gz. */
bool qog_path_is_tour(const char *path);

/* The side of the model's first variable. It fails unless that is square, as a tour's is. */
qog_status qog_search_count_cities(qog_model *model, int64_t *cities);

/* A .tour file's tour, which the caller frees even if this fails. */
qog_status qog_search_start_from_tour(qog_model *model, const char *path,
                                      const qog_listener *listener, int32_t **tour,
                                      int64_t *cities);

/* Says where a search fell short of what was asked. Each message begins with `at`. */
void qog_search_warn(const qog_solve_options *options, const qog_solve_report *report,
                     const char *at, const qog_listener *listener);

/* Adds to the open object of the report's result `rank`. */
void qog_search_write_members(qog_json *json, const qog_solve_report *report, size_t rank);

#endif
