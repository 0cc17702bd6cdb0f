/* Lists the objective's and each demand's terms as they were written. */
#include "checked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An entry is held, sorted, added up into a term and sent: ENTRY_BYTES covers all its copies. */
enum { MOST_ITEMS = 1 << 25, FEW_ENTRIES = 1 << 16, ENTRY_BYTES = 128 };

/* In a constant, both variables are -1. A long double holds every 64-bit integer. */
typedef struct entry {
    int64_t instance;
    int32_t first, second;
    long double value;
} entry;

typedef struct instance {
    int64_t number;
    const char *name;
    long double low, high, weight;
} instance;

typedef QOG_GROWING(const char *) names;

typedef struct lister {
    qog_scope *scope;
    const qog_checked *model;
    qog_algebra_reader *read;
    void *context;

    qog_map firsts; /* from a declared array to the number of its first variable */
    QOG_GROWING(int64_t) low, high;
    names variable_names, row_names;
    QOG_GROWING(qog_algebra_row) rows;
    QOG_GROWING(qog_algebra_term) terms;

    const qog_demand *demand; /* what is being listed; NULL for the objective */
    const qog_term *term;
    QOG_GROWING(entry) entries;
    QOG_GROWING(entry) costs; /* that soft inequalities add to the objective */
    QOG_GROWING(instance) instances;
    int64_t reserved; /* bytes of host memory */
} lister;

static void check_count(lister *l, double count, const char *things) {
    if (count >= MOST_ITEMS)
        QOG_RAISE(
            l->scope, QOG_LIMIT,
            "the model has over 2^25 %s, too many for the lp format; export its matrix instead",
            things);
}

static const char *title_of(lister *l) {
    return l->demand ? qog_scope_print(l->scope, "constraint '%s'", l->demand->name)
                     : "the objective";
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

static void list_variables(lister *l, const qog_var *var) {
    qog_scope *s = l->scope;
    const qog_shape *shape = &var->shape;
    int64_t *first = QOG_NEW(s, int64_t, 1);
    *first = (int64_t)l->low.count;
    qog_map_put(s, &l->firsts, var, first);
    check_count(l, (double)*first + (double)var->size, "variables");
    if (!var->size)
        return;
    bool real, alone = labels_stand_alone(l->model, shape->axes, shape->rank);
    const qog_value *lows = qog_expr_values(s, var->low, shape->indices, &real);
    const qog_value *spans = qog_expr_values(s, var->span, shape->indices, &real);
    for (int64_t element = 0; element < var->size; element++) {
        int64_t index[QOG_MAX_RANK] = {0};
        for (int64_t k = shape->rank - 1, rest = element; k >= 0; rest /= shape->lengths[k--])
            index[k] = rest % shape->lengths[k];
        int64_t low = lows[element].whole, high = low + spans[element].whole;
        QOG_PUSH(s, &l->low, var->kind == QOG_SPIN ? low > 0 : low);
        QOG_PUSH(s, &l->high, var->kind == QOG_SPIN ? high > 0 : high);
        QOG_PUSH(s, &l->variable_names,
                 alone ? shape->axes[0]->labels->names[element]
                       : name_element(s, var->name, shape->axes, shape->rank, index));
    }
}

/* Multiplies `product` by the term's variables from k on. */
static void expand(lister *l, entry product, const long double *variables, int k) {
    if (k == l->term->degree) {
        check_count(l, (double)(l->entries.count + l->terms.count), "terms");
        QOG_PUSH(l->scope, &l->entries, product);
        return;
    }
    int32_t next = (int32_t)variables[k];
    int64_t low = l->low.items[next], high = l->high.items[next];
    if (l->term->refs[k].var->kind == QOG_SPIN) {
        expand(l, (entry){product.instance, product.first, product.second, -product.value},
               variables, k + 1);
        product.value *= 2;
    }
    if (low == high && l->term->degree > 2) {
        product.value *= (long double)low;
    } else if (low >= 0 && high <= 1 && (next == product.first || next == product.second)) {
        /* A bit is its own square. */
    } else if (product.second >= 0) {
        QOG_RAISE(l->scope, QOG_LIMIT,
                  "%s multiplies three or more variables, which the lp format cannot hold; export "
                  "the matrix instead, as with --to bqm",
                  title_of(l));
    } else {
        product.second = product.first < 0 ? -1 : next > product.first ? next : product.first;
        product.first = product.first < 0 || next < product.first ? next : product.first;
    }
    if (product.value != 0)
        expand(l, product, variables, k + 1);
}

static bool add_entry(void *context, long double value, const long double *row) {
    expand(context, (entry){(int64_t)row[0], -1, -1, value}, row + 1, 0);
    return true;
}

/* Counts the large terms' entries before any is listed, so that a refusal costs no memory. */
static void make_room(lister *l, const qog_terms *terms) {
    qog_scope *s = l->scope;
    double count = 0;
    for (size_t t = 0; t < terms->count; t++) {
        qog_query q = terms->items[t].q;
        if (qog_query_estimate(s, q, 1).size < FEW_ENTRIES)
            continue;
        qog_exprs factors = q.factors;
        q.factors = (qog_exprs){0};
        for (int k = 0; k < factors.count; k++)
            qog_query_guard(s, &q, factors.items[k]);
        int spins = 0; /* each doubles the entries */
        for (int k = 0; k < terms->items[t].degree; k++)
            spins += terms->items[t].refs[k].var->kind == QOG_SPIN;
        count += ldexp((double)qog_query_total(s, q).value, (int)qog_least(spins, 2));
        check_count(l, count + (double)(l->entries.count + l->terms.count), "terms");
    }
    if (count == 0)
        return;
    int64_t bytes = (int64_t)count * ENTRY_BYTES;
    qog_scope_check(s, qog_backend_reserve(s->job->backend->host, bytes, "the model's terms"));
    l->reserved += bytes;
    size_t wanted = l->entries.count + (size_t)count + FEW_ENTRIES;
    if (wanted <= l->entries.capacity)
        return;
    entry *larger = QOG_NEW(s, entry, wanted);
    if (l->entries.count)
        memcpy(larger, l->entries.items, l->entries.count * sizeof *larger);
    l->entries.items = larger;
    l->entries.capacity = wanted;
}

/* Adds the entries of a polynomial that is summed `over` something, each under `number`. */
static void list_entries(lister *l, qog_poly poly, qog_query over, qog_expr number) {
    qog_scope *s = l->scope;
    qog_terms terms = {0};
    qog_terms_add(s, &terms, poly, over);
    make_room(l, &terms);
    for (size_t t = 0; t < terms.count; t++) {
        const qog_term *term = l->term = &terms.items[t];
        qog_query q = term->q;
        q.carried = qog_exprs_of(s, 1, &number);
        for (int k = 0; k < term->degree; k++) {
            const qog_shape *shape = &term->refs[k].var->shape;
            const int64_t *first = qog_map_get(&l->firsts, term->refs[k].var);
            qog_expr element =
                qog_expr_flatten(s, shape->rank, shape->lengths, qog_term_at(term, k));
            element = qog_clamp(s, element, 0, qog_most(qog_shape_size(shape), 1) - 1);
            q.carried = qog_exprs_with(s, q.carried, qog_plus(s, element, *first));
            q.empty |= !qog_shape_size(shape);
        }
        if (!q.empty)
            qog_query_visit(s, q, add_entry, l);
    }
    l->term = NULL;
}

static int by_place(const void *a, const void *b) {
    const entry *x = a, *y = b;
    if (x->instance != y->instance)
        return x->instance < y->instance ? -1 : 1;
    return x->first != y->first ? x->first - y->first : x->second - y->second;
}

static int by_number(const void *a, const void *b) {
    const instance *x = a, *y = b;
    return (x->number > y->number) - (x->number < y->number);
}

static qog_amount amount_of(lister *l, long double value) {
    double real = (double)value;
    if (!isfinite(2 * real)) /* the objective's products are written doubled */
        QOG_RAISE(l->scope, QOG_INVALID,
                  "%s has a NaN or infinite number; look for a division by zero or a function "
                  "outside its domain",
                  title_of(l));
    return (qog_amount){real, fabs(real) <= 0x1p64 ? (int64_t)(value - real) : 0};
}

/* Moves an instance's entries, which start at `*next`, to the terms. Returns their constant. */
static long double gather_terms(lister *l, int64_t number, size_t *next) {
    long double constant = 0;
    while (*next < l->entries.count && l->entries.items[*next].instance == number) {
        entry sum = l->entries.items[(*next)++];
        while (*next < l->entries.count && by_place(&sum, &l->entries.items[*next]) == 0)
            sum.value += l->entries.items[(*next)++].value;
        if (sum.first < 0)
            constant = sum.value;
        else if (sum.value != 0)
            QOG_PUSH(l->scope, &l->terms,
                     ((qog_algebra_term){sum.first, sum.second, amount_of(l, sum.value)}));
    }
    return constant;
}

static void sort_entries(lister *l) {
    if (l->entries.count)
        qsort(l->entries.items, l->entries.count, sizeof *l->entries.items, by_place);
}

static void add_row(lister *l, const char *name, size_t first, int comparison, long double bound) {
    QOG_PUSH(l->scope, &l->row_names, name);
    QOG_PUSH(l->scope, &l->rows,
             ((qog_algebra_row){(int64_t)first, (int64_t)l->terms.count, comparison,
                                amount_of(l, bound)}));
}

static bool is_soft_equality(const qog_demand *demand) {
    return demand->soft && demand->low == demand->high;
}

/* A soft equality costs weight * (body - bound)^2, which is one more polynomial. */
static void list_soft(lister *l, const qog_demand *demand) {
    qog_scope *s = l->scope;
    qog_poly cost = qog_poly_square(s, (qog_poly){qog_negate(s, demand->low), demand->body.terms});
    qog_expr weight =
        l->model->sense == QOG_MAXIMIZE ? qog_negate(s, demand->weight) : demand->weight;
    list_entries(l, qog_poly_scale(s, cost, weight), demand->domain, qog_whole(s, 0));
}

/* It comes last, since it prices the variables that soft inequalities add. */
static void list_objective(lister *l) {
    l->demand = NULL;
    l->entries.count = 0;
    for (size_t k = 0; k < l->costs.count; k++)
        QOG_PUSH(l->scope, &l->entries, l->costs.items[k]);
    list_entries(l, l->model->objective, (qog_query){0}, qog_whole(l->scope, 0));
    for (size_t k = 0; k < l->model->demands.count; k++) {
        l->demand = &l->model->demands.items[k];
        if (is_soft_equality(l->demand) && !l->demand->domain.empty)
            list_soft(l, l->demand);
    }
    l->demand = NULL;
    sort_entries(l);
    int64_t first = (int64_t)l->terms.count;
    qog_amount constant = amount_of(l, gather_terms(l, 0, &(size_t){0}));
    l->rows.items[0] = (qog_algebra_row){first, (int64_t)l->terms.count, 0, constant};
}

static bool add_instance(void *context, long double one, const long double *row) {
    lister *l = context;
    const qog_demand *demand = l->demand;
    int rank = demand->domain.carried.count;
    int64_t index[QOG_MAX_RANK] = {0};
    (void)one;
    for (int k = 0; k < rank; k++)
        index[k] = (int64_t)row[3 + k];
    check_count(l, (double)(l->instances.count + l->rows.count), "constraints");
    const char *name = labels_stand_alone(l->model, demand->axes, rank)
                           ? demand->axes[0]->labels->names[index[0]]
                           : name_element(l->scope, demand->name, demand->axes, rank, index);
    QOG_PUSH(l->scope, &l->instances,
             ((instance){(int64_t)row[0], name, row[1], row[2], demand->soft ? row[3 + rank] : 0}));
    return true;
}

/* Lists the demand's instances and its entries, both in the order of the instances' numbers. */
static void list_instances(lister *l, const qog_demand *demand) {
    qog_scope *s = l->scope;
    qog_query domain = demand->domain;
    qog_expr zero = qog_whole(s, 0), number = zero;
    if (qog_exprs_volume(domain.indices) >= 0x1p62)
        check_count(l, INFINITY, "constraints");
    for (int k = 0; k < domain.indices.count; k++) {
        qog_expr index = domain.indices.items[k];
        number = qog_add(s, qog_multiply(s, number, qog_whole(s, qog_index_size(index))),
                         qog_plus(s, index, -(int64_t)index->low));
    }
    l->entries.count = l->instances.count = 0;
    list_entries(l, demand->body, domain, number);
    sort_entries(l);
    qog_expr first[] = {number, demand->low ? demand->low : zero,
                        demand->high ? demand->high : zero};
    domain.carried = qog_exprs_join(s, qog_exprs_of(s, 3, first), domain.carried);
    if (demand->soft)
        domain.carried = qog_exprs_with(s, domain.carried, demand->weight);
    qog_query_visit(s, domain, add_instance, l);
    if (l->instances.count)
        qsort(l->instances.items, l->instances.count, sizeof *l->instances.items, by_number);
}

/* How far the terms from `first` on can lie past the bound, or NaN unless all is whole. */
static long double find_excess(const lister *l, size_t first, int comparison, long double bound) {
    long double excess = bound == floorl(bound) ? comparison * bound : NAN;
    for (size_t k = first; k < l->terms.count; k++) {
        const qog_algebra_term *term = &l->terms.items[k];
        long double value = (long double)term->value.real + term->value.rest, most = -INFINITY;
        for (int corner = 0; corner < 4; corner++) {
            long double x = (corner & 1 ? l->high.items : l->low.items)[term->first];
            if (term->second >= 0)
                x *= (corner & 2 ? l->high.items : l->low.items)[term->second];
            most = fmaxl(most, -comparison * value * x);
        }
        excess += value == floorl(value) ? most : NAN;
    }
    return excess;
}

/* One side of a soft inequality gets terms of its own, and a variable that takes up its violation
 * and costs the weight times its square. */
static void add_soft_side(lister *l, const char *name, size_t first, size_t end, int comparison,
                          long double bound, long double weight) {
    qog_scope *s = l->scope;
    size_t own = end == l->terms.count ? first : l->terms.count;
    for (size_t k = first; k < end && own != first; k++) {
        qog_algebra_term term = l->terms.items[k];
        QOG_PUSH(s, &l->terms, term);
    }
    long double excess = find_excess(l, own, comparison, bound);
    if (!(excess < 0x1p62L))
        QOG_RAISE(s, QOG_LIMIT,
                  "%s is a soft inequality whose numbers are not whole, which the lp format cannot "
                  "hold; scale it, or export the matrix instead, as with --to bqm",
                  title_of(l));
    if (excess > 0) {
        int32_t added = (int32_t)l->low.count;
        QOG_PUSH(s, &l->low, 0);
        QOG_PUSH(s, &l->high, (int64_t)excess);
        QOG_PUSH(s, &l->variable_names, qog_scope_print(s, "%s.excess", name));
        QOG_PUSH(s, &l->terms, ((qog_algebra_term){added, -1, {comparison, 0}}));
        QOG_PUSH(s, &l->costs,
                 ((entry){0, added, excess > 1 ? added : -1,
                          l->model->sense == QOG_MAXIMIZE ? -weight : weight}));
    }
    add_row(l, name, own, comparison, bound);
}

static void list_demand(lister *l, const qog_demand *demand) {
    l->demand = demand;
    list_instances(l, demand);
    for (size_t k = 0, next = 0; k < l->instances.count; k++) {
        const instance *row = &l->instances.items[k];
        size_t first = l->terms.count;
        long double constant = gather_terms(l, row->number, &next);
        size_t end = l->terms.count;
        bool both = demand->low && demand->high;
        if (both && row->low == row->high && !demand->soft) {
            add_row(l, row->name, first, 0, row->low - constant);
            continue;
        }
        for (int side = demand->low ? 1 : -1; side >= (demand->high ? -1 : 1); side -= 2) {
            long double bound = (side > 0 ? row->low : row->high) - constant;
            const char *name =
                both ? qog_scope_print(l->scope, "%s.%s", row->name, side > 0 ? "low" : "high")
                     : row->name;
            if (demand->soft)
                add_soft_side(l, name, first, end, side, bound, row->weight);
            else
                add_row(l, name, first, side, bound);
        }
    }
}

static void list_algebra(qog_scope *s, void *context) {
    lister *l = context;
    const qog_checked *model = l->model;
    l->scope = s;
    for (size_t k = 0; k < model->vars.count; k++)
        if (model->vars.items[k]->kind <= QOG_INTEGER)
            list_variables(l, model->vars.items[k]);
    add_row(l, "obj", 0, 0, 0);
    for (size_t k = 0; k < model->demands.count; k++)
        if (!is_soft_equality(&model->demands.items[k]) && !model->demands.items[k].domain.empty)
            list_demand(l, &model->demands.items[k]);
    list_objective(l);
    qog_labels variables = {(int64_t)l->variable_names.count, l->variable_names.items};
    qog_labels rows = {(int64_t)l->row_names.count, l->row_names.items};
    qog_scope_check(s,
                    l->read(l->context, &(qog_algebra){&variables, &rows, l->low.items,
                                                       l->high.items, l->rows.items,
                                                       (int64_t)l->terms.count, l->terms.items}));
}

qog_status qog_checked_algebra(const qog_job *job, const qog_checked *model,
                               qog_algebra_reader *read, void *context) {
    lister l = {.model = model, .read = read, .context = context};
    qog_status status = qog_scope_call(&model->scope, job, list_algebra, &l);
    if (l.reserved)
        qog_backend_unreserve(job->backend->host, l.reserved);
    return status;
}
