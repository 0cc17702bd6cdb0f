/* The inside of a checked model, and the stages that make and use one. */
#ifndef QOG_MODEL_CHECKED_H
#define QOG_MODEL_CHECKED_H

#include "model.h"
#include "plan.h"
#include "poly.h"

/* A table, or a `let` over variables. Its formula is in its shape's indices. */
typedef struct qog_named {
    const char *name;
    qog_shape shape;
    qog_poly formula;
    qog_array array;
} qog_named;

/* A constraint as the user wrote it: low <= body <= high, wherever the domain's guards hold. */
typedef struct qog_demand {
    const char *name;
    qog_place place;
    qog_query domain;                   /* it carries the `for` indices */
    const qog_axis *axes[QOG_MAX_RANK]; /* that each of those runs along, or NULL */
    qog_poly body;
    qog_expr low, high; /* either may be NULL. In an equality they are the same */
    bool soft;
    qog_expr weight; /* NULL if automatic */
    double resolution;
} qog_demand;

typedef enum qog_form {
    QOG_FORM_SQUARE, /* residual^2 */
    QOG_FORM_PAIRS,  /* residual * (residual - 1) / 2 */
    QOG_FORM_LINEAR  /* the residual, which is never negative */
} qog_form;

/* One part of the energy: the objective, or a constraint's penalty before its weight. */
typedef struct qog_piece {
    const char *title; /* for messages */
    qog_terms terms;   /* in shifted variables, of degree 2 at most */
    bool reduced;      /* it has auxiliary bits */

    /* The rest is for constraints. */
    const char *label;
    qog_demand judge; /* on the original data, in units of 1 / judge_scale */
    long double judge_scale;
    double tolerance;
    qog_demand scaled; /* in shifted variables and whole units of 1 / scale; no data in its body */
    long double scale;
    bool tightened; /* its bounds were rounded inwards to whole units */
    qog_form form;
    qog_query domain; /* where the penalty applies; a weight that varies is its factor */
    qog_poly residual;
    const qog_var *slack;
    qog_total weight;  /* if given: for a unit of the terms */
    qog_total largest; /* and the largest, in the user's units */
} qog_piece;

typedef struct qog_weight {
    qog_total value;
    const char *rule;
} qog_weight;

struct qog_checked {
    qog_scope scope; /* holds everything, and is the parent of each later piece of work */
    qog_script script;
    qog_sense sense;
    qog_poly objective; /* as written */
    qog_vars vars;      /* in the order of their bits */
    qog_var *all_bits;  /* one binary array over every bit, for terms that are listed by number */
    int64_t bits;
    bool needs_device; /* a table of its recipe is only there */
    QOG_GROWING(qog_named *) tables;
    QOG_GROWING(qog_named *) reports;
    QOG_GROWING(qog_demand) demands;
    QOG_GROWING(qog_piece) pieces; /* the objective first */
    QOG_GROWING(const qog_param *) params;
    QOG_GROWING(const char *) warnings;
    const char *tour_table, *tour_obstacle; /* as in qog_model_info */

    /* What weighing fills in, once. It ends by switching `info` to the second. */
    pthread_mutex_t weighing;
    qog_weight *weights; /* for each piece */
    qog_constraint *weighed_constraints;
    qog_model_info infos[2];
    _Atomic(const qog_model_info *) info;
};

/* check.c: from source to variables, tables, the objective and demands. */
void qog_checked_read(qog_checked *model, const qog_source *source);

/* tour.c: once the variables are laid out, tells whether the model is a tour problem, and warns of
 * gaps in the costs of a tour or an assignment. */
void qog_checked_recognise(qog_checked *model);

/* penalty.c: gives each demand its pieces, with slack variables where they need them. */
void qog_checked_penalise(qog_checked *model);

/* scale.c: sets the piece's `judge` and `scaled`. Fails if a range must first be split in two. */
bool qog_piece_scale(qog_checked *model, qog_piece *piece, const qog_demand *demand);

/* reduce.c: brings every piece down to degree 2. */
void qog_checked_reduce(qog_checked *model);

/* describe.c */
void qog_checked_publish(qog_checked *model);
void qog_checked_publish_weights(qog_checked *model, qog_total offset);

/* weights.c: fills in `weights`, and returns the offset. */
qog_total qog_checked_find_weights(qog_scope *s, qog_checked *model);

/* lower.c */
qog_plan qog_checked_plan(qog_scope *s, const qog_checked *model, const qog_geometry *view,
                          bool round);
double qog_checked_listed_share(qog_scope *s, const qog_checked *model);

/* Appends a variable, and numbers its bits. */
void qog_checked_add_var(qog_checked *model, qog_var *var);

#endif
