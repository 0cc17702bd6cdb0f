/* A recipe: model source, named tables and parameter values. It is all that a client sends. */
#ifndef QOG_RECIPE_H
#define QOG_RECIPE_H

#include <qog/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qog_recipe qog_recipe;

/* `origin` names the source in error messages, and may be NULL. A NULL `source` makes a recipe
 * of changes, for qog_model_set. Every setter copies what it is given, and replaces an earlier
 * entry of the same name. */
QOG_API qog_status qog_recipe_create(const char *source, const char *origin, qog_recipe **recipe);
QOG_API void qog_recipe_free(qog_recipe *recipe);

QOG_API qog_status qog_recipe_set_source(qog_recipe *recipe, const char *source,
                                         const char *origin);
QOG_API const char *qog_recipe_source(const qog_recipe *recipe);

/* Gives the objective this sense, whatever the source says. */
QOG_API void qog_recipe_set_sense(qog_recipe *recipe, qog_sense sense);

/* `value` is a decimal number, or "auto" for a weight. */
QOG_API qog_status qog_recipe_set_param(qog_recipe *recipe, const char *name, const char *value);
QOG_API qog_status qog_recipe_set_number(qog_recipe *recipe, const char *name, double value);

/* A dense, row-major table. */
QOG_API qog_status qog_recipe_set_table(qog_recipe *recipe, const char *name, int rank,
                                        const int64_t *shape, qog_dtype dtype, const void *values);

/* A table that is zero but for `count` entries. Entry e is at subscripts[e * rank] onwards, from
 * 0. Entries may come in any order, and repeated ones add. */
QOG_API qog_status qog_recipe_set_sparse(qog_recipe *recipe, const char *name, int rank,
                                         const int64_t *shape, int64_t count,
                                         const int64_t *subscripts, qog_dtype dtype,
                                         const void *values);

/* Names each position along one axis of a table that the recipe already has. Tables that share
 * an axis are matched by label, and results come back with the labels. */
QOG_API qog_status qog_recipe_set_labels(qog_recipe *recipe, const char *table, int axis,
                                         const char *const *names);

/* Turns the whole recipe into bytes, to send to another process or machine. `size` receives their
 * count. With NULL for `bytes`, that is all it does; otherwise `room` must be at least as large. */
QOG_API qog_status qog_recipe_pack(const qog_recipe *recipe, void *bytes, size_t room,
                                   size_t *size);

/* The reverse. The bytes are checked and copied, and need no alignment. */
QOG_API qog_status qog_recipe_unpack(const void *bytes, size_t size, qog_recipe **recipe);

#ifdef __cplusplus
}
#endif

#endif
