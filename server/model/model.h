/* The compiler as the server sees it: from a recipe to a checked model, and from that to memory,
 * structure and evaluated solutions.
 *
 * A checked model is immutable. Several threads may use one at a time. Every call that takes a
 * job may run for long, and so belongs off the loop. */
#ifndef QOG_MODEL_MODEL_H
#define QOG_MODEL_MODEL_H

#include "algebra.h"
#include "arena.h"
#include "backend.h"
#include "table.h"

typedef struct qog_checked qog_checked;

typedef struct qog_named_param {
    const char *name;
    const char *value; /* a decimal number, or "auto" */
} qog_named_param;

typedef struct qog_named_table {
    const char *name;
    qog_table *table;
} qog_named_table;

typedef struct qog_source {
    const char *text;
    const char *origin; /* the file name for error messages */
    bool has_sense;     /* override the objective's sense */
    qog_sense sense;
    size_t param_count;
    const qog_named_param *params;
    size_t table_count;
    const qog_named_table *tables;
} qog_source;

/* Parses and checks the recipe, and numbers its bits. The model keeps its own copies of the
 * strings and its own references to the tables. A parameter or table that the source does not
 * declare is an error. */
qog_status qog_checked_create(const qog_job *job, const qog_source *source, qog_checked **model);

/* NULL is allowed. */
void qog_checked_free(qog_checked *model);

/* It never blocks. The answer lasts as long as the model; a later call gives another once the
 * model has been weighed. */
const qog_model_info *qog_checked_describe(const qog_checked *model);

/* Computes the weights and the offset, once. Building a matrix and evaluating do so too. */
qog_status qog_checked_weigh(const qog_job *job, qog_checked *model);

typedef struct qog_view_request {
    qog_layout layout;
    qog_dtype dtype;
    bool round;
    bool protect;      /* has no effect on the CPU, whose views are always sealed */
    bool draft;        /* leave the memory writable */
    const char *table; /* with QOG_TABLE */
    bool has_rows;
    qog_range rows;
    int64_t shard, shards; /* another way to give the rows, unless both are 0 */
} qog_view_request;

/* Checks the request's rows, and turns a shard's number into rows. Afterwards it has rows only if
 * they are not all of them, so that requests for the same view are equal. It never blocks. */
qog_status qog_checked_settle(const qog_checked *model, qog_view_request *request);

typedef struct qog_built {
    qog_memory memory; /* the caller frees it */
    qog_geometry geometry;
    qog_timing timing;
    bool rounded; /* false proves that a request without `round` gives the same bytes */
} qog_built;

/* Reserves and allocates the view, and writes it. On success it is ready to be shared. A request
 * for a shard must have been settled. */
qog_status qog_checked_build(const qog_job *job, qog_checked *model,
                             const qog_view_request *request, qog_built *built);

/* As qog_model_estimate_density; and whether csr is then cheaper to build than a dense layout. */
qog_status qog_checked_density(const qog_job *job, qog_checked *model, double *density);
bool qog_density_prefers_lists(double density);

/* The answers of these two are in `arena`, but point to the model's names and labels. `solution`
 * has a byte, 0 or 1, for each bit. */
qog_status qog_checked_evaluate(const qog_job *job, qog_checked *model, const uint8_t *solution,
                                qog_arena *arena, qog_result *result);
qog_status qog_checked_structure(const qog_job *job, qog_checked *model, qog_arena *arena,
                                 qog_structure *structure);

/* Shows `read` the outline of the model's algebra, which lasts only for that call. */
typedef qog_status qog_algebra_reader(void *context, const qog_algebra *algebra);
qog_status qog_checked_algebra(const qog_job *job, const qog_checked *model,
                               qog_algebra_reader *read, void *context);

/* The same for a page of its terms. It fails for a degree past two. */
typedef qog_status qog_page_reader(void *context, const qog_algebra_page *page);
qog_status qog_checked_terms(const qog_job *job, const qog_checked *model, qog_algebra_place from,
                             qog_page_reader *read, void *context);

#endif
