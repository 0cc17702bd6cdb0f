/* The inside of a table, and the other forms of it that kernels read. Each form is made when it is
 * first asked for, costs work in proportion to the table, and stays with it. */
#ifndef QOG_KERNELS_TABLE_FORMS_H
#define QOG_KERNELS_TABLE_FORMS_H

#include "column.h"
#include "table.h"

enum { QOG_FORM_KEYS, QOG_FORM_ENTRIES, QOG_FORM_DENSE, QOG_FORM_TRANSPOSED, QOG_FORMS };

struct qog_table {
    atomic_int references;
    int rank;
    int64_t shape[QOG_MAX_RANK];
    int64_t size; /* the product of the shape */
    qog_column values;
    qog_column keys;       /* if sparse: strictly increasing */
    long double low, high; /* over all elements, the absent ones too */
    int64_t nonzeros;
    bool sparse;
    const qog_labels *labels[QOG_MAX_RANK];
    qog_backend *payer;
    int64_t paid;

    pthread_mutex_t lock; /* over all that follows, and the columns' device copies */
    qog_column forms[QOG_FORMS];
    qog_arena arena;
    enum { QOG_UNTESTED, QOG_IS_SYMMETRIC, QOG_IS_ASYMMETRIC } symmetry;
    void (*release)(void *context);
    void *context;
};

/* A table that the compiler has computed, and that lasts as long as the scope. The arrays are
 * borrowed, and values need not be finite. `keys` is NULL for a dense one. */
qog_table *qog_table_derive(qog_scope *s, int rank, const int64_t *shape, int64_t count,
                            const int64_t *keys, const qog_value *values, bool real);

/* Keeps a reference until the scope closes. */
void qog_table_hold(qog_scope *s, qog_table *table);

/* The same elements under another shape of the same size. The table must outlast the scope. */
qog_table *qog_table_reshape(qog_scope *s, qog_table *table, int rank, const int64_t *shape);

/* The table with each position p of `axis` moved to order[p]. */
qog_table *qog_table_reorder(qog_scope *s, qog_table *table, int axis, const int64_t *order);

/* Subscripts are clamped. Fails if the table is only on the device. */
bool qog_table_read(const qog_table *table, const int64_t *subscripts, qog_value *value);

/* For a table of rank 2. One that is only on the device is taken not to be. */
bool qog_table_is_symmetric(qog_table *table);

/* Whether a dense form of it is about as cheap as it is. */
bool qog_table_spreads(const qog_table *table);

/* Whether one on the device is, beside a kernel that reads it for that many cells. */
bool qog_table_spreads_for(const qog_table *table, double cells);

/* Whether walking its entries is quicker than walking its elements. */
bool qog_table_is_thin(const qog_table *table);
void qog_table_entries(qog_scope *s, qog_table *table, qog_column **keys, qog_column **values);

/* A kernel over cells: the index of its column, and how many cells it computes. */
typedef struct qog_cell_kernel {
    qog_expr column; /* NULL in any other kernel */
    double cells;
} qog_cell_kernel;

/* A QOG_OP_AT as loads. For a kernel over cells, the table is laid out so that neighbouring columns
 * read neighbouring memory. */
qog_expr qog_table_lower(qog_scope *s, qog_table *table, const qog_expr *subscripts,
                         qog_cell_kernel kernel);

#endif
