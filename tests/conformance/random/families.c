/* Puzzles of the shapes for which a compiler may choose small, local weights, and near misses of
 * them: masked, overlapping or combined groups, where such a weight would be too small. */
#include "parts.h"

#include "fail.h"

static const node *times(puzzle *made, const node *a, const node *b) {
    return combine(made, OP_MULTIPLY, a, b);
}

static const node *is_set(puzzle *made, const node *entry) {
    return combine(made, OP_UNEQUAL, entry, number(made, 0));
}

/* The sum of `variable` over the places where the mask is set, written in one of two ways. */
static const node *masked_sum(puzzle *made, loop *over, const node *mask, const node *variable) {
    if (chance(made, 50))
        return reduction(made, OP_SUM, over, times(made, mask, variable));
    over->where = is_set(made, mask);
    return reduction(made, OP_SUM, over, variable);
}

/* One constraint for each row of x, or for each column. */
static void add_lines(puzzle *made, const array *x, bool columns, operation relation) {
    scope inside = {0};
    loop outer = {0}, inner = {0};
    const node *line = add_index(made, &outer, &inside, x->axes[columns]);
    const node *along = add_index(made, &inner, &inside, x->axes[!columns]);
    const node *i = columns ? along : line, *j = columns ? line : along;
    const node *sum = reduction(made, OP_SUM, &inner, element_of(made, x, i, j));
    if (chance(made, 12)) {
        const array *mask = draw_table(made, FLAVOR_MASK, x->axes[0], x->axes[1]);
        sum = masked_sum(made, &inner, element_of(made, mask, i, j), element_of(made, x, i, j));
    }
    if (chance(made, 8))
        outer.where = draw_condition(made, &(scope){1, {inside.counters[0]}}, 0);
    add_rule(made, &outer, sum, relation, number(made, 1));
}

/* x[i] of a vector, or x[i, j] with one more index over its second axis. */
static const node *second_index(puzzle *made, const array *x, loop *over, scope *inside) {
    return x->rank == 2 ? add_index(made, over, inside, x->axes[1]) : NULL;
}

/* One constraint for each set that a table lists. The sets overlap. */
static void add_sets(puzzle *made, const array *x, operation relation) {
    scope inside = {0};
    loop outer = {0}, inner = {0};
    const node *set = add_index(made, &outer, &inside, 2);
    const node *j = second_index(made, x, &outer, &inside);
    const node *i = add_index(made, &inner, &inside, x->axes[0]);
    const array *member = draw_table(made, chance(made, 90) ? FLAVOR_MASK : FLAVOR_SMALL, 2, 0);
    const node *sum =
        masked_sum(made, &inner, element_of(made, member, set, i), element_of(made, x, i, j));
    add_rule(made, &outer, sum, relation, number(made, chance(made, 90) ? 1 : 2));
}

/* One constraint for each edge of a graph. */
static void add_edges(puzzle *made, const array *x, operation relation) {
    scope inside = {0};
    loop over = {0};
    const node *u = add_index(made, &over, &inside, 0), *v = add_index(made, &over, &inside, 0);
    const node *j = second_index(made, x, &over, &inside);
    over.where = is_set(made, element_of(made, draw_table(made, FLAVOR_MASK, 0, 0), u, v));
    if (chance(made, 85))
        over.where = combine(made, OP_AND, combine(made, OP_LESS, u, v), over.where);
    const node *a = element_of(made, x, u, j), *b = element_of(made, x, v, j);
    if (relation == OP_AT_MOST && chance(made, 30))
        add_rule(made, &over, times(made, a, b), OP_EQUAL, number(made, 0));
    else if (chance(made, 12))
        add_rule(made, &over, a, relation, b);
    else
        add_rule(made, &over, combine(made, OP_ADD, a, b), relation, number(made, 1));
}

static void add_count(puzzle *made, const array *x, operation relation) {
    scope inside = {0};
    loop over = {0};
    const node *i = add_index(made, &over, &inside, 0), *j = second_index(made, x, &over, &inside);
    const node *sum = reduction(made, OP_SUM, &over, element_of(made, x, i, j));
    add_rule(made, &(loop){0}, sum, relation, number(made, pick(made, 1, 3)));
}

/* A cost for each element, and at times one for each pair, as in quadratic assignment. */
static const node *draw_costs(puzzle *made, const array *x) {
    flavor kind = made->decimals ? FLAVOR_DECIMAL : FLAVOR_COST;
    scope inside = {0};
    loop over = {0};
    const node *i = add_index(made, &over, &inside, 0), *j = second_index(made, x, &over, &inside);
    const node *one = element_of(made, x, i, j);
    const array *cost = draw_table(made, kind, 0, x->axes[1]);
    const node *singles =
        reduction(made, OP_SUM, &over, times(made, element_of(made, cost, i, j), one));
    if (chance(made, 40))
        return singles;
    const node *p = add_index(made, &over, &inside, 0), *q = second_index(made, x, &over, &inside);
    const node *factor = element_of(made, draw_table(made, kind, 0, 0), i, p);
    if (q)
        factor =
            times(made, factor,
                  element_of(made, draw_table(made, FLAVOR_COST, x->axes[1], x->axes[1]), j, q));
    const node *pairs = reduction(made, OP_SUM, &over,
                                  times(made, times(made, factor, one), element_of(made, x, p, q)));
    return chance(made, 40) ? pairs : combine(made, OP_ADD, singles, pairs);
}

static operation draw_relation(puzzle *made) {
    static const operation relations[] = {OP_EQUAL, OP_AT_MOST, OP_AT_LEAST};
    return relations[pick(made, 0, 2)];
}

static void add_any_group(puzzle *made, const array *x) {
    static void (*const adders[])(puzzle *, const array *, operation) = {add_sets, add_edges,
                                                                         add_count};
    operation relation = draw_relation(made);
    adders[pick(made, 0, QOG_COUNT(adders) - 1)](made, x, relation);
}

void draw_family(puzzle *made) {
    enum { ONE_HOT, PERMUTATION, MATCHING, COLORING, PACKING, COVERING, ANY };
    int family = pick(made, ONE_HOT, ANY);
    made->sizes[0] = family >= PACKING ? 4 : pick(made, 2, 3);
    made->sizes[1] = pick(made, 2, made->sizes[0] == 2 ? 4 : made->sizes[0] == 3 ? 3 : 2);
    made->sizes[2] = pick(made, 2, 4);
    int second = family == PERMUTATION ? 0 : family < PACKING || chance(made, 15) ? 1 : NO_AXIS;
    const array *x = add_variable(made, QOG_BINARY, 0, second);
    if (family < PACKING)
        add_lines(made, x, false, family == MATCHING ? draw_relation(made) : OP_EQUAL);
    if (family == PERMUTATION || family == MATCHING)
        add_lines(made, x, true, family == MATCHING ? draw_relation(made) : OP_EQUAL);
    if (family == COLORING)
        add_edges(made, x, OP_AT_MOST);
    if (family == PACKING || family == COVERING)
        (chance(made, 50) ? add_sets : add_edges)(made, x,
                                                  family == PACKING ? OP_AT_MOST : OP_AT_LEAST);
    if (family == ANY || chance(made, 15))
        add_any_group(made, x);
    if (chance(made, 10))
        add_variable(made, chance(made, 50) ? QOG_BINARY : QOG_SPIN, NO_AXIS, NO_AXIS);
    made->objective = draw_costs(made, x);
    if (chance(made, 25))
        made->objective =
            combine(made, OP_ADD, made->objective, draw_polynomial(made, &(scope){0}, 2, 2, false));
}
