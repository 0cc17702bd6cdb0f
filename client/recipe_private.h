/* The inside of a recipe, for the parts of libqog that fill or send one. */
#ifndef QOG_CLIENT_RECIPE_PRIVATE_H
#define QOG_CLIENT_RECIPE_PRIVATE_H

#include <qog/recipe.h>

#include <string.h>

typedef struct qog_recipe_param {
    char *name;
    char *value; /* a decimal number, or "auto" */
} qog_recipe_param;

typedef struct qog_recipe_table {
    char *name;
    int rank;
    int64_t shape[QOG_MAX_RANK];
    qog_dtype dtype;
    bool sparse;
    int64_t count;       /* of values */
    const int64_t *keys; /* if sparse: row-major positions, in any order; repeated ones add */
    const void *values;
    qog_labels *labels[QOG_MAX_RANK]; /* NULL for an axis without labels */
    bool counted[2]; /* a grid's labels on that axis were 0, 1, 2 and so on, and were left out */

    /* A large array is the read-only mapping of a sealed memfd, so that sending it copies nothing.
     * A small one is on the heap, and has -1 here. */
    int keys_descriptor, values_descriptor;
} qog_recipe_table;

struct qog_recipe {
    char *source; /* NULL in a recipe of changes */
    char *origin; /* may be NULL */
    bool has_sense;
    qog_sense sense;
    size_t param_count;
    qog_recipe_param *params;
    size_t table_count;
    qog_recipe_table *tables;
};

/* Like qog_recipe_set_table and qog_recipe_set_sparse, but these take over arrays that came from
 * malloc, even when they fail. A large array's pages are given back as they move to shared memory,
 * so it is never held twice. `keys` are row-major positions. */
qog_status qog_recipe_adopt_table(qog_recipe *recipe, const char *name, int rank,
                                  const int64_t *shape, qog_dtype dtype, void *values);
qog_status qog_recipe_adopt_sparse(qog_recipe *recipe, const char *name, int rank,
                                   const int64_t *shape, int64_t count, int64_t *keys,
                                   qog_dtype dtype, void *values);

/* The same for two memfds, unsealed, that each hold `count` items and over QOG_INLINE_BYTES. */
qog_status qog_recipe_adopt_filled(qog_recipe *recipe, const char *name, int rank,
                                   const int64_t *shape, int64_t count, int keys, qog_dtype dtype,
                                   int values);

/* These two give NULL when there is no such entry. An entry lasts until the recipe next changes. */
static inline qog_recipe_table *qog_recipe_find_table(const qog_recipe *recipe, const char *name) {
    for (size_t k = 0; k < recipe->table_count; k++)
        if (strcmp(recipe->tables[k].name, name) == 0)
            return &recipe->tables[k];
    return NULL;
}

static inline qog_recipe_param *qog_recipe_find_param(const qog_recipe *recipe, const char *name) {
    for (size_t k = 0; k < recipe->param_count; k++)
        if (strcmp(recipe->params[k].name, name) == 0)
            return &recipe->params[k];
    return NULL;
}

/* Frees what the table holds. */
void qog_recipe_table_clear(qog_recipe_table *table);

#endif
