/* Whether a model is exactly the search for a shortest tour, which needs no matrix. The algebra
 * decides, never a name. */
#include "checked.h"

#include <inttypes.h>

static bool same_set(qog_exprs a, qog_exprs b) {
    bool same = a.count == b.count;
    for (int k = 0; same && k < a.count; k++)
        same = qog_exprs_has(b, a.items[k]) && qog_exprs_has(a, b.items[k]);
    return same;
}

/* Whether the query has just those indices, and each runs over the whole of its axis. */
static bool runs_over(const qog_query *q, int count, const qog_expr *indices,
                      const int64_t *lengths) {
    bool does = !q->empty && same_set(q->indices, (qog_exprs){count, indices});
    for (int k = 0; does && k < count; k++)
        does = indices[k]->low == 0 && qog_index_size(indices[k]) == lengths[k];
    return does;
}

/* Whether the demand is a hard one for exactly one set bit along `axis`, at each place on the
 * other. */
static bool picks_one(const qog_demand *demand, const qog_var *x, int axis) {
    if (demand->soft || !demand->low || demand->low != demand->high ||
        !qog_expr_is(demand->low, 1) || demand->domain.guards.count ||
        demand->body.terms.count != 1)
        return false;
    const qog_term *term = &demand->body.terms.items[0];
    if (term->degree != 1 || term->refs[0].var != x || term->q.guards.count ||
        term->q.factors.count)
        return false;
    const qog_expr *at = qog_term_at(term, 0);
    return runs_over(&term->q, 1, &at[axis], &x->shape.lengths[axis]) &&
           runs_over(&demand->domain, 1, &at[1 - axis], &x->shape.lengths[1 - axis]);
}

/* Whether the term's coefficient is table[i, j], at least off the diagonal. */
static bool costs(qog_scope *s, const qog_term *term, const qog_named *table, qog_expr i,
                  qog_expr j) {
    qog_query wanted = {0}, found = term->q;
    qog_query_factor(s, &wanted,
                     qog_shape_apply(s, &table->shape, table->formula.data, (qog_expr[]){i, j}));
    for (int k = 0; k < 2; k++) {
        qog_expr apart = k ? qog_unequal(s, i, j) : qog_unequal(s, j, i);
        wanted.guards = qog_exprs_without(s, wanted.guards, apart);
        found.guards = qog_exprs_without(s, found.guards, apart);
    }
    return !wanted.empty && same_set(wanted.guards, found.guards) &&
           same_set(wanted.factors, found.factors);
}

/* Whether the objective is the sum of table[i, j] * x[t, i] * x[(t + 1) % n, j]. */
static bool adds_steps(qog_scope *s, const qog_poly *objective, const qog_named *table, int64_t n) {
    if (table->shape.rank != 2 || table->shape.lengths[0] != n || table->shape.lengths[1] != n ||
        !qog_expr_within(objective->data, 0, 0))
        return false;
    if (!objective->terms.count)
        return qog_expr_within(table->formula.data, 0, 0);
    const qog_term *term = &objective->terms.items[0];
    if (objective->terms.count != 1 || term->degree != 2 || term->half)
        return false;
    for (int first = 0; first < 2; first++) {
        const qog_expr *here = qog_term_at(term, first), *there = qog_term_at(term, 1 - first);
        if (runs_over(&term->q, 3, (qog_expr[]){here[0], here[1], there[1]},
                      (int64_t[]){n, n, n}) &&
            there[0] == qog_remainder(s, qog_plus(s, here[0], 1), qog_whole(s, n)) &&
            costs(s, term, table, here[1], there[1]))
            return true;
    }
    return false;
}

static const qog_var *only_grid(const qog_checked *model) {
    const qog_var *x = model->vars.count == 1 ? model->vars.items[0] : NULL;
    return x && x->kind == QOG_BINARY && x->shape.rank == 2 ? x : NULL;
}

/* Why the model's feasible states are not just its tours, or NULL. */
static const char *find_obstacle(qog_checked *model) {
    const qog_var *x = only_grid(model);
    if (!x || x->shape.lengths[0] != x->shape.lengths[1])
        return "its variables are not one square binary array, x[stop, city]";
    if (x->shape.lengths[0] < 3)
        return "it has fewer than 3 cities";
    bool picked[2] = {false, false};
    for (size_t k = 0; k < model->demands.count; k++) {
        const qog_demand *demand = &model->demands.items[k];
        int axis = picks_one(demand, x, 0) ? 0 : 1;
        if (!picks_one(demand, x, axis))
            return qog_scope_print(&model->scope, "it has the constraint '%s'", demand->name);
        picked[axis] = true;
    }
    if (!picked[0] || !picked[1])
        return "it does not demand both one city at each stop and one stop for each city";
    for (size_t k = 0; k < x->fixed.count; k++) {
        if (x->fixed.items[k].element != 0 || x->fixed.items[k].value != 1)
            return "it fixes more than that the tour starts at city 0";
    }
    return model->sense == QOG_MAXIMIZE ? "it maximizes" : NULL;
}

/* Where something must be chosen at least cost, a cell that was left out is the most tempting. */
static void warn_of_gaps(qog_checked *model, const qog_named *named, bool with_diagonal) {
    qog_expr lookup = named->formula.data;
    int64_t columns = named->shape.lengths[1], cells = named->shape.lengths[0] * columns;
    if (lookup->op != QOG_OP_AT || !lookup->table->sparse || lookup->table->low < 0 ||
        !same_set((qog_exprs){lookup->count, lookup->args}, named->shape.indices))
        return;
    const qog_column *keys = &lookup->table->keys;
    int64_t missing = cells - (with_diagonal ? 0 : columns) - keys->count;
    for (int64_t k = 0; !with_diagonal && k < keys->count; k++)
        missing += ((const int64_t *)keys->host)[k] % (columns + 1) == 0;
    if (missing <= 0)
        return;
    const char *warning = qog_scope_print(
        &model->scope,
        "table '%s' is sparse, and %" PRId64 " of its pairs are not listed, or are 0; choosing one "
        "costs nothing, so list every pair%s, with a large value for any that is not allowed",
        named->name, missing, with_diagonal ? "" : " in both directions");
    QOG_PUSH(&model->scope, &model->warnings, warning);
}

/* Whether all the cells on one side of a square table's diagonal are 0. */
static bool lacks_triangle(const qog_table *table, bool upper) {
    qog_value cell;
    for (int64_t i = 1; i < table->shape[0]; i++)
        for (int64_t j = 0; j < i; j++)
            if (!qog_table_read(table, (int64_t[]){upper ? j : i, upper ? i : j}, &cell) ||
                (table->values.real ? cell.real != 0 : cell.whole != 0))
                return false;
    return true;
}

/* Atlases print each distance once. */
static void warn_of_triangle(qog_checked *model, const qog_named *named) {
    qog_expr lookup = named->formula.data;
    if (lookup->op != QOG_OP_AT || lookup->table->sparse || lookup->table->rank != 2 ||
        lookup->table->shape[0] != lookup->table->shape[1] || lookup->table->shape[0] < 3 ||
        lacks_triangle(lookup->table, true) == lacks_triangle(lookup->table, false))
        return;
    const char *warning = qog_scope_print(
        &model->scope,
        "table '%s' is 0 on one side of its diagonal, so going one way costs nothing; fill in both "
        "directions",
        named->name);
    QOG_PUSH(&model->scope, &model->warnings, warning);
}

/* An assignment adds up table[r, j] * x[r, j], and picks one j for each r. */
static void check_assignment(qog_checked *model) {
    const qog_var *x = only_grid(model);
    const qog_term *term = model->objective.terms.count == 1 ? model->objective.terms.items : NULL;
    bool picks = false;
    for (size_t k = 0; x && k < model->demands.count; k++)
        picks |= picks_one(&model->demands.items[k], x, 1);
    if (!picks || model->sense == QOG_MAXIMIZE || !term || term->degree != 1)
        return;
    const qog_expr *at = qog_term_at(term, 0);
    for (size_t k = 0; k < model->tables.count; k++) {
        const qog_named *table = model->tables.items[k];
        if (table->shape.rank == 2 && runs_over(&term->q, 2, at, table->shape.lengths) &&
            costs(&model->scope, term, table, at[0], at[1])) {
            warn_of_gaps(model, table, true);
            return;
        }
    }
}

void qog_checked_recognise(qog_checked *model) {
    check_assignment(model);
    const qog_var *x = only_grid(model);
    const qog_named *table = NULL;
    for (size_t k = 0; x && x->shape.lengths[0] > 0 && !table && k < model->tables.count; k++) {
        if (adds_steps(&model->scope, &model->objective, model->tables.items[k],
                       x->shape.lengths[0]))
            table = model->tables.items[k];
    }
    if (table && model->sense == QOG_MINIMIZE) {
        warn_of_gaps(model, table, false);
        warn_of_triangle(model, table);
    }
    const char *obstacle = find_obstacle(model);
    if (!obstacle && !table)
        obstacle = "its objective is not the sum of a table's [i, j] times x[t, i] * "
                   "x[(t + 1) % n, j]";
    model->tour_table = obstacle ? "" : table->name;
    model->tour_obstacle = obstacle ? obstacle : "";
}
