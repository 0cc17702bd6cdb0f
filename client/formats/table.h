/* From files to a recipe's tables. The declarations in the source, and the tables that share an
 * axis, tell what a sheet's columns mean. */
#ifndef QOG_FORMATS_TABLE_H
#define QOG_FORMATS_TABLE_H

#include "sheet.h"

typedef struct qog_table_file {
    qog_array shape; /* as declared; see sheet.h */
    qog_sheet sheet;
    bool keyed;    /* it is rows of key,...,value */
    int first_key; /* 1 if an index column comes before the keys */
} qog_table_file;

typedef struct qog_context {
    qog_recipe *recipe;
    const qog_model_info *model; /* what a recipe of changes is for, or NULL */
    const qog_listener *listener;
    size_t file_count;
    qog_table_file *files;
    qog_arena arena;
} qog_context;

/* What the other tables say of an axis. */
typedef struct qog_axis {
    int64_t length; /* -1 if nothing */
    const qog_labels *labels;
    const char *owner; /* the table, or the parameter, that says it */
    bool firm;         /* false for a model's table, which may itself follow from the new one */
} qog_axis;

/* context.c */

/* The name of the source's first table, or NULL. */
const char *qog_context_first_table(qog_context *context);

/* Fails if the model has no such table. */
qog_status qog_context_declaration(qog_context *context, const char *name, qog_array *declared);
qog_axis qog_context_axis(qog_context *context, const qog_array *declared, int axis);

/* Whether the table is known to be a tour problem's distances, whose diagonal is never used. */
bool qog_context_skips_diagonal(const qog_context *context, const char *name);
void qog_context_free(qog_context *context);

static inline bool qog_declared_square(const qog_array *declared) {
    return declared->rank == 2 && *declared->axes[0] &&
           strcmp(declared->axes[0], declared->axes[1]) == 0;
}

/* Whether a built-in problem's table counts a pair once, though a graph fills both triangles. */
static inline bool qog_table_is_graph(const char *name) {
    return name && (strcmp(name, "edge") == 0 || strcmp(name, "J") == 0);
}

/* table.c */

/* Whether a matrix's header calls its first two columns keys, as `i,j,value` does. */
bool qog_table_names_keys(const qog_table_file *file);

/* Reads FILE[:COLUMN,...]. The table may not be set until qog_tables_commit. */
qog_status qog_tables_add(qog_context *context, const char *name, const char *file);

/* The same, for a scanner that is prepared and that holds a sheet. */
qog_status qog_tables_add_sheet(qog_context *context, const char *name, qog_scanner *scanner,
                                const char *picks);
qog_status qog_tables_commit(qog_context *context);

/* grid.c: makes a dense table of a sheet. */
qog_status qog_grid_commit(qog_table_file *file, qog_context *context);

/* Labels that count from 0 say nothing, unless another table has other numbers on their axis, or
 * the same in another order. Once all grids are committed, this gives them back where that is so.
 */
qog_status qog_grids_finish(qog_context *context);

/* edges.c: for a keyed sheet of a square table, n by n. */
void qog_edges_doubt(const qog_table_file *file, int64_t n);

/* keyed.c: makes sparse tables of all the sheets that are keyed. */
qog_status qog_keyed_commit(qog_context *context);

#endif
