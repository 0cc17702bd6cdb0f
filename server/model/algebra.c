/* The outline of a model's algebra: its variables and its constraints' instances, with names. */
#include "listing.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ITEMS = 1 << 25 };

typedef struct named_row {
    qog_algebra_row row;
    const char *name;
} named_row;

typedef struct lister {
    qog_scope *scope;
    const qog_checked *model;
    qog_algebra_reader *read;
    void *context;
    int64_t part; /* that is being listed */
    QOG_GROWING(named_row) rows;
} lister;

static void check_count(qog_scope *s, double count, const char *things) {
    if (count >= MOST_ITEMS)
        QOG_RAISE(
            s, QOG_LIMIT,
            "the model has over 2^25 %s, too many for the lp format; export its matrix instead",
            things);
}

const char *qog_demand_title(qog_scope *s, const qog_demand *demand) {
    return demand ? qog_scope_print(s, "constraint '%s'", demand->name) : "the objective";
}

qog_amount qog_demand_amount(qog_scope *s, const qog_demand *demand, long double value) {
    double real = (double)value;
    if (!isfinite(2 * real)) /* the objective's products are written doubled */
        QOG_RAISE(s, QOG_INVALID,
                  "%s has a NaN or infinite number; look for a division by zero or a function "
                  "outside its domain",
                  qog_demand_title(s, demand));
    return (qog_amount){real, fabs(real) <= 0x1p64 ? (int64_t)(value - real) : 0};
}

qog_expr qog_demand_instance(qog_scope *s, const qog_demand *demand) {
    qog_exprs indices = demand->domain.indices;
    if (qog_exprs_volume(indices) >= 0x1p62)
        check_count(s, INFINITY, "constraints");
    qog_expr number = qog_whole(s, 0);
    for (int k = 0; k < indices.count; k++) {
        qog_expr index = indices.items[k];
        number = qog_add(s, qog_multiply(s, number, qog_whole(s, qog_index_size(index))),
                         qog_plus(s, index, -(int64_t)index->low));
    }
    return number;
}

static bool is_declared(const qog_var *var) {
    return var->kind <= QOG_INTEGER;
}

static void number_elements(qog_scope *s, const qog_var *var, qog_numbering *numbering) {
    int64_t *first = QOG_NEW(s, int64_t, 1);
    *first = numbering->count;
    qog_map_put(s, &numbering->firsts, var, first);
    if (!var->size)
        return;
    bool real;
    const qog_value *lows = qog_expr_values(s, var->low, var->shape.indices, &real);
    const qog_value *spans = qog_expr_values(s, var->span, var->shape.indices, &real);
    for (int64_t element = 0; element < var->size; element++) {
        int64_t low = lows[element].whole, high = low + spans[element].whole;
        numbering->low[numbering->count] = var->kind == QOG_SPIN ? low > 0 : low;
        numbering->high[numbering->count++] = var->kind == QOG_SPIN ? high > 0 : high;
    }
}

qog_numbering qog_checked_number_variables(qog_scope *s, const qog_checked *model) {
    double count = 0;
    for (size_t k = 0; k < model->vars.count; k++)
        count += is_declared(model->vars.items[k]) ? (double)model->vars.items[k]->size : 0;
    check_count(s, count, "variables");
    qog_numbering numbering = {.low = &qog_values_create(s, (int64_t)count + 1)->whole,
                               .high = &qog_values_create(s, (int64_t)count + 1)->whole};
    for (size_t k = 0; k < model->vars.count; k++)
        if (is_declared(model->vars.items[k]))
            number_elements(s, model->vars.items[k], &numbering);
    return numbering;
}

/* A label stands alone if it can mean nothing else: its axis is the only one, and no other array or
 * constraint has it. */
static bool labels_stand_alone(const qog_checked *model, const qog_axis *const *axes, int rank) {
    int uses = 0;
    if (rank != 1 || !axes[0] || !axes[0]->labels)
        return false;
    for (size_t k = 0; k < model->vars.count; k++)
        uses +=
            model->vars.items[k]->shape.rank == 1 && model->vars.items[k]->shape.axes[0] == *axes;
    for (size_t k = 0; k < model->demands.count; k++)
        uses += model->demands.items[k].domain.carried.count == 1 &&
                model->demands.items[k].axes[0] == *axes;
    return uses == 1;
}

static const char *name_element(qog_scope *s, const char *name, const qog_axis *const *axes,
                                int rank, const int64_t *index) {
    for (int k = 0; k < rank; k++) {
        const char *before = k ? "," : "(", *after = k == rank - 1 ? ")" : "";
        name = axes[k] && axes[k]->labels
                   ? qog_scope_print(s, "%s%s%s%s", name, before, axes[k]->labels->names[index[k]],
                                     after)
                   : qog_scope_print(s, "%s%s%" PRId64 "%s", name, before, index[k], after);
    }
    return name;
}

/* Returns the place after the last name. */
static const char **name_variables(const lister *l, const qog_var *var, const char **names) {
    const qog_shape *shape = &var->shape;
    bool alone = labels_stand_alone(l->model, shape->axes, shape->rank);
    for (int64_t element = 0; element < var->size; element++) {
        int64_t index[QOG_MAX_RANK] = {0};
        for (int64_t k = shape->rank - 1, rest = element; k >= 0; rest /= shape->lengths[k--])
            index[k] = rest % shape->lengths[k];
        *names++ = alone ? shape->axes[0]->labels->names[element]
                         : name_element(l->scope, var->name, shape->axes, shape->rank, index);
    }
    return names;
}

/* `carried` holds the instance's number, its bounds, its `for` indices and a soft one's weight. */
static bool add_row(void *context, long double one, const long double *carried) {
    lister *l = context;
    qog_scope *s = l->scope;
    const qog_demand *demand = &l->model->demands.items[l->part - 1];
    int rank = demand->domain.carried.count;
    int64_t index[QOG_MAX_RANK] = {0};
    (void)one;
    for (int k = 0; k < rank; k++)
        index[k] = (int64_t)carried[3 + k];
    check_count(s, (double)l->rows.count, "constraints");
    named_row added = {{l->part, (int64_t)carried[0], demand->low != NULL, demand->high != NULL,
                        demand->soft, qog_demand_amount(s, demand, carried[1]),
                        qog_demand_amount(s, demand, carried[2]),
                        qog_demand_amount(s, demand, demand->soft ? carried[3 + rank] : 0)},
                       labels_stand_alone(l->model, demand->axes, rank)
                           ? demand->axes[0]->labels->names[index[0]]
                           : name_element(s, demand->name, demand->axes, rank, index)};
    QOG_PUSH(s, &l->rows, added);
    return true;
}

static int by_instance(const void *a, const void *b) {
    int64_t x = ((const named_row *)a)->row.instance, y = ((const named_row *)b)->row.instance;
    return (x > y) - (x < y);
}

static void list_rows(lister *l, const qog_demand *demand) {
    qog_scope *s = l->scope;
    qog_query domain = demand->domain;
    qog_expr zero = qog_whole(s, 0);
    qog_expr first[] = {qog_demand_instance(s, demand), demand->low ? demand->low : zero,
                        demand->high ? demand->high : zero};
    domain.carried = qog_exprs_join(s, qog_exprs_of(s, 3, first), domain.carried);
    if (demand->soft)
        domain.carried = qog_exprs_with(s, domain.carried, demand->weight);
    size_t before = l->rows.count;
    qog_query_visit(s, domain, add_row, l);
    if (l->rows.count > before)
        qsort(l->rows.items + before, l->rows.count - before, sizeof *l->rows.items, by_instance);
}

static void list_outline(qog_scope *s, void *context) {
    lister *l = context;
    const qog_checked *model = l->model;
    l->scope = s;
    s->on_host = true;
    qog_numbering numbering = qog_checked_number_variables(s, model);
    const char **variable_names = QOG_NEW(s, const char *, numbering.count);
    const char **next = variable_names;
    for (size_t k = 0; k < model->vars.count; k++)
        if (is_declared(model->vars.items[k]))
            next = name_variables(l, model->vars.items[k], next);

    for (l->part = 1; l->part <= (int64_t)model->demands.count; l->part++) {
        const qog_demand *demand = &model->demands.items[l->part - 1];
        if (!qog_demand_is_soft_equality(demand) && !demand->domain.empty)
            list_rows(l, demand);
    }
    qog_algebra_row *rows = QOG_NEW(s, qog_algebra_row, l->rows.count);
    const char **row_names = QOG_NEW(s, const char *, l->rows.count);
    for (size_t k = 0; k < l->rows.count; k++) {
        rows[k] = l->rows.items[k].row;
        row_names[k] = l->rows.items[k].name;
    }
    qog_algebra algebra = {&(qog_labels){numbering.count, variable_names},
                           &(qog_labels){(int64_t)l->rows.count, row_names}, numbering.low,
                           numbering.high, rows};
    qog_scope_check(s, l->read(l->context, &algebra));
}

qog_status qog_checked_algebra(const qog_job *job, const qog_checked *model,
                               qog_algebra_reader *read, void *context) {
    lister l = {.model = model, .read = read, .context = context};
    return qog_scope_call(&model->scope, job, list_outline, &l);
}
