/* From syntax to meaning: names, and the polynomial that an expression stands for. */
#ifndef QOG_MODEL_ELABORATE_H
#define QOG_MODEL_ELABORATE_H

#include "checked.h"

typedef struct qog_symbol {
    const char *name;
    qog_place place;
    const char *kind;               /* for messages, such as "a table" */
    qog_named named;                /* a parameter, a size and an index are formulas of rank 0 */
    qog_var *var;                   /* set for a variable, which has no formula */
    qog_axis *axis;                 /* set once it has served as a size */
    bool reported;                  /* a `let` over variables */
    bool automatic;                 /* a parameter whose value is `auto` */
    const qog_axis *runs_along;     /* of an index, if known */
    const struct qog_symbol *outer; /* the index that was bound before this one */
} qog_symbol;

typedef struct qog_elaborator {
    qog_scope *scope;
    qog_checked *model;
    qog_map symbols;
    const qog_symbol *indices; /* the innermost */
    bool saw_variable;         /* even one whose coefficient turned out to be zero */
    qog_query context;         /* all the indices and guards around the expression at hand */
} qog_elaborator;

#define QOG_REJECT(e, place, ...) \
    qog_script_fail((e)->scope, &(e)->model->script, place, QOG_INVALID, __VA_ARGS__)

/* elaborate.c */

const qog_symbol *qog_symbol_find(const qog_elaborator *e, const char *name);

/* Whether it is `auto`, or a parameter with that value. */
bool qog_syntax_is_auto(const qog_elaborator *e, const qog_syntax *node);
qog_symbol *qog_symbol_declare(qog_elaborator *e, const char *name, qog_place place,
                               const char *kind);

qog_poly qog_elaborate(qog_elaborator *e, const qog_syntax *node);

/* `role` completes "a variable cannot be ...". */
qog_expr qog_elaborate_data(qog_elaborator *e, const qog_syntax *node, const char *role);

/* Data with no index, worked out and finite. */
qog_expr qog_elaborate_known(qog_elaborator *e, const qog_syntax *node, const char *role);

/* The subscripts of a name, checked against its shape. */
void qog_elaborate_subscripts(qog_elaborator *e, const qog_syntax *node, const qog_shape *shape,
                              qog_expr *at);

/* Whether `condition` holds anywhere in the context. If so, `shown` is x there, as text. */
bool qog_context_finds(qog_elaborator *e, qog_expr condition, qog_expr x, const char **shown);

/* x as an integer of at most 2^53, or an error if it is not one somewhere in the context. */
qog_expr qog_context_whole(qog_elaborator *e, qog_expr x, qog_place place, const char *what);

/* binders.c */

/* Brings the indices into scope and into the context, and returns their query, which carries
 * them. `uses` are the expressions whose subscripts give an index its range. The caller puts the
 * elaborator's `indices` and `context` back. */
qog_query qog_binders_enter(qog_elaborator *e, const qog_binders *binders,
                            const qog_syntax *const *uses, size_t use_count);

/* functions.c */
qog_expr qog_elaborate_call(qog_elaborator *e, const qog_syntax *node);

/* require.c */

/* Fails, naming the first case, unless the parameters and tables meet a `require` statement. */
void qog_requirement_check(qog_elaborator *e, const qog_statement *statement);

/* constraint.c: `names` has those of the constraints so far. */
void qog_constraint_check(qog_elaborator *e, const qog_statement *statement, qog_map *names);

/* bind.c */

/* The length of an axis, and the size that names it, if one does. */
int64_t qog_axis_measure(qog_elaborator *e, const qog_syntax *length, const qog_axis **axis);

/* Gives a `data` statement's symbol its table, which may be NULL, and declares its new sizes. */
void qog_data_bind(qog_elaborator *e, const qog_statement *statement, qog_table *table,
                   qog_named *named);

/* Once all are bound: warns where a table may go by position, but has to follow shuffled ids. */
void qog_data_doubt_order(qog_checked *model);

#endif
