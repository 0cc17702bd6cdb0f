/* A model: a checked recipe under a name. A handle pins one version, which never changes. */
#ifndef QOG_MODEL_H
#define QOG_MODEL_H

#include <qog/recipe.h>
#include <qog/server.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qog_model qog_model;

typedef struct qog_view_summary {
    const qog_geometry *geometry;
    const char *table; /* its name, or "" for the matrix */
    qog_sharing sharing;
    int64_t leases;
    const qog_timing *timing;
    const int64_t *holders; /* for each lease, the process that holds it */
} qog_view_summary;

typedef struct qog_model_summary {
    const char *name; /* "" for a private model */
    int64_t version;  /* from 1 */
    const qog_model_info *info;
    size_t view_count;
    const qog_view_summary *const *views;
} qog_model_summary;

typedef struct qog_model_list {
    size_t count;
    const qog_model_summary *const *models; /* each name's latest version, sorted by name */
} qog_model_list;

typedef struct qog_result_list {
    size_t count;
    const qog_result *const *results;
} qog_result_list;

/* Makes the recipe the next version of `name`. A NULL name makes a private model, which lives
 * as long as its handle and its views. No matrix is built. `model` may be NULL. */
QOG_API qog_status qog_model_load(qog_server *server, const qog_recipe *recipe, const char *name,
                                  qog_model **model);

/* `name` is NAME, for the latest version, or NAME@VERSION. */
QOG_API qog_status qog_model_open(qog_server *server, const char *name, qog_model **model);
QOG_API void qog_model_close(qog_model *model);

/* Applies the parameters and tables of `changes`. Unless `shared`, that makes a private model from
 * this version. Otherwise it makes the name's next version from its latest, so that nobody else's
 * change is lost; or from this one, if it was opened as NAME@VERSION. `next` may be NULL. */
QOG_API qog_status qog_model_set(qog_model *model, const qog_recipe *changes, bool shared,
                                 qog_model **next);

/* Removes the name. Handles and views that are open keep working. */
QOG_API qog_status qog_model_drop(qog_server *server, const char *name);

QOG_API const char *qog_model_name(const qog_model *model);
QOG_API int64_t qog_model_version(const qog_model *model);
QOG_API int64_t qog_model_bits(const qog_model *model);
QOG_API qog_sense qog_model_sense(const qog_model *model);
QOG_API qog_server *qog_model_server(const qog_model *model);

/* The share of the pairs of bits that are coupled, from 0 to 1, estimated with no matrix. It errs
 * upwards where terms overlap or cancel, or have conditions that only evaluation can settle. */
QOG_API qog_status qog_model_estimate_density(qog_model *model, double *density);

/* Free the answers of all the calls below with qog_free. */

QOG_API qog_status qog_model_list_read(qog_server *server, qog_model_list **list);

/* With `weigh`, the weights and the offset are computed if nothing has needed them yet. */
QOG_API qog_status qog_model_describe(qog_model *model, bool weigh, qog_model_summary **summary);
QOG_API qog_status qog_model_structure(qog_model *model, qog_structure **structure);

/* `samples` holds `count` rows, each with a byte, 0 or 1, for every bit. */
QOG_API qog_status qog_model_evaluate(qog_model *model, const uint8_t *samples, size_t count,
                                      qog_result_list **results);

/* Evaluates the samples and offers them to the version's pool, which keeps the best few,
 * feasible ones first. `results` may be NULL. */
QOG_API qog_status qog_model_submit(qog_model *model, const uint8_t *samples, size_t count,
                                    qog_result_list **results);

/* Up to `count` of the pool's solutions, best first. An empty pool gives an empty list. */
QOG_API qog_status qog_model_best(qog_model *model, size_t count, qog_result_list **results);

#ifdef __cplusplus
}
#endif

#endif
