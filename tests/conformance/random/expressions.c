/* Drawing expressions: subscripts that stay on their axes, conditions and polynomials. */
#include "parts.h"

#include "fail.h"

static const node *draw_whole(puzzle *made, const scope *inside, int depth);

/* One of the indices, the later ones more often, on that axis unless it is NO_AXIS. */
static const counter *draw_counter(puzzle *made, const scope *inside, int axis) {
    const counter *found = NULL;
    for (int slot = 0; slot < inside->count; slot++)
        if ((axis == NO_AXIS || inside->counters[slot].axis == axis) &&
            (!found || chance(made, 55)))
            found = &inside->counters[slot];
    return found;
}

static int draw_axis(puzzle *made, const scope *inside) {
    const counter *index = draw_counter(made, inside, NO_AXIS);
    return index && chance(made, 90) ? index->axis : pick(made, 0, AXES - 1);
}

/* Anything whole, brought onto the axis. */
static const node *draw_wrapped(puzzle *made, const scope *inside, int axis) {
    const node *index = index_at(made, draw_counter(made, inside, NO_AXIS)->slot);
    const node *other = index_at(made, draw_counter(made, inside, NO_AXIS)->slot);
    switch (pick(made, 0, 5)) {
    case 0: index = combine(made, chance(made, 50) ? OP_ADD : OP_SUBTRACT, index, other); break;
    case 1: index = combine(made, OP_MULTIPLY, number(made, 2), index); break;
    default: index = plus(made, index, pick(made, -2, 3)); break;
    }
    return combine(made, OP_MODULO, index, size_of(made, axis));
}

static const node *draw_subscript(puzzle *made, const scope *inside, int axis) {
    const counter *own = draw_counter(made, inside, axis);
    const counter *any = draw_counter(made, inside, NO_AXIS);
    int way = pick(made, own ? 0 : 70, any ? 99 : 75);
    if (own && way < 70) {
        const node *index = index_at(made, own->slot);
        if (way < 30 && (own->has_next || own->has_previous))
            return plus(made, index, own->has_next ? 1 : -1);
        if (way < 64)
            return index;
        return way < 68 ? combine(made, OP_SUBTRACT, plus(made, size_of(made, axis), -1), index)
                        : combine(made, OP_FLOOR_DIVIDE, index, number(made, 2));
    }
    if (!any || way < 76)
        return way == 75 ? plus(made, size_of(made, axis), -1)
                         : number(made, pick(made, 0, made->sizes[axis] - 1));
    if (way < 91)
        return draw_wrapped(made, inside, axis);
    const array *table = draw_table(made, FLAVOR_POSITION + axis, any->axis, NO_AXIS);
    return element_of(made, table, index_at(made, any->slot), NULL);
}

const node *draw_element(puzzle *made, const scope *inside, const array *item) {
    const node *first = item->rank > 0 ? draw_subscript(made, inside, item->axes[0]) : NULL;
    const node *second = item->rank > 1 ? draw_subscript(made, inside, item->axes[1]) : NULL;
    return element_of(made, item, first, second);
}

static const node *draw_datum(puzzle *made, const scope *inside, flavor kind) {
    int first = inside->count || chance(made, 50) ? draw_axis(made, inside) : NO_AXIS;
    int second = inside->count > 1 && chance(made, 65) ? draw_axis(made, inside) : NO_AXIS;
    return draw_element(made, inside, draw_table(made, kind, first, second));
}

/* The indices of a `let`, which shares none with the expression that uses it. */
static array *begin_let(puzzle *made, const scope *outside, int rank, scope *inside) {
    int first = rank > 0 ? draw_axis(made, outside) : NO_AXIS;
    int second = rank > 1 ? draw_axis(made, outside) : NO_AXIS;
    array *item = array_create(made, ROLE_LET, first, second);
    for (int axis = 0; axis < rank; axis++)
        add_index(made, &item->over, inside, item->axes[axis]);
    return item;
}

static const node *draw_function(puzzle *made, const scope *inside, int depth) {
    const node *a = draw_whole(made, inside, depth - 1);
    switch (pick(made, 0, 5)) {
    case 0: return combine(made, OP_FLOOR_DIVIDE, a, number(made, pick(made, 2, 3)));
    case 1: return combine(made, OP_MODULO, a, number(made, pick(made, 2, 3)));
    case 2:
        a = combine(made, OP_DIVIDE, a, number(made, 2));
        return combine(made, pick(made, OP_FLOOR, OP_ROUND), a, NULL);
    case 3:
        a = combine(made, OP_SQRT, combine(made, OP_ABS, a, NULL), NULL);
        return combine(made, pick(made, OP_FLOOR, OP_ROUND), a, NULL);
    default: return combine(made, pick(made, OP_NEGATE, OP_SIGN), a, NULL);
    }
}

/* A small whole number, from data alone. */
static const node *draw_whole(puzzle *made, const scope *inside, int depth) {
    static const operation joins[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_MIN, OP_MAX};
    scope inner = *inside;
    loop over = {0};
    const node *a, *b;
    switch (pick(made, 0, depth > 0 ? 15 : 7)) {
    case 0:
    case 1: return number(made, pick(made, -2, 3));
    case 2:
        return inside->count ? index_at(made, draw_counter(made, inside, NO_AXIS)->slot)
                             : size_of(made, pick(made, 0, AXES - 1));
    case 3: return draw_datum(made, inside, FLAVOR_MASK);
    case 8:
    case 9:
        a = draw_whole(made, inside, depth - 1);
        b = draw_whole(made, inside, depth - 1);
        return combine(made, joins[pick(made, 0, QOG_COUNT(joins) - 1)], a, b);
    case 10:
    case 11: return draw_function(made, inside, depth);
    case 12:
        a = draw_condition(made, inside, depth - 1);
        b = draw_whole(made, inside, depth - 1);
        return choice(made, a, b, draw_whole(made, inside, depth - 1));
    case 13: return draw_condition(made, inside, depth - 1);
    case 14:
        add_index(made, &over, &inner, pick(made, 0, AXES - 1));
        a = draw_whole(made, &inner, depth - 1);
        return reduction(made, pick(made, OP_SUM, OP_LARGEST), &over, a);
    case 15: {
        inner.count = 0;
        array *item = begin_let(made, inside, pick(made, 0, inside->count ? 2 : 1), &inner);
        item->body = draw_whole(made, &inner, depth - 1);
        return draw_element(made, inside, array_add(made, item));
    }
    default: return draw_datum(made, inside, FLAVOR_SMALL);
    }
}

const node *draw_condition(puzzle *made, const scope *inside, int depth) {
    int way = pick(made, inside->count > 1 ? 0 : 4, depth > 0 ? 12 : 9);
    const node *a, *b;
    if (way >= 10) {
        a = draw_condition(made, inside, depth - 1);
        b = way == 12 ? NULL : draw_condition(made, inside, depth - 1);
        return combine(made, OP_AND + way - 10, a, b);
    }
    if (way < 4) {
        a = index_at(made, pick(made, 0, inside->count - 2));
        b = index_at(made, inside->count - 1);
    } else if (way < 7) {
        a = draw_datum(made, inside, way == 4 ? FLAVOR_SMALL : FLAVOR_MASK);
        return combine(made, chance(made, 70) ? OP_UNEQUAL : OP_EQUAL, a, number(made, 0));
    } else {
        a = draw_whole(made, inside, depth);
        b = draw_whole(made, inside, 0);
    }
    return combine(made, pick(made, OP_LESS, OP_UNEQUAL), a, b);
}

static void add_condition(puzzle *made, loop *over, const node *condition) {
    over->where = over->where ? combine(made, OP_AND, over->where, condition) : condition;
}

/* Narrows the newest index by a range or a guard, so that it may be shifted. */
static void draw_range(puzzle *made, loop *over, scope *inside) {
    counter *index = &over->counters[over->count - 1];
    const node *size = size_of(made, index->axis), *first = number(made, 0);
    const node *last = plus(made, size, -1), *own = index_at(made, index->slot);
    scope before = *inside;
    before.count--;
    const counter *other = draw_counter(made, &before, index->axis);
    int way = pick(made, 0, other ? 6 : 3);
    index->has_next = way == 0 || way == 2;
    index->has_previous = way == 1 || way == 3 || way == 4;
    if (way == 2) {
        add_condition(made, over, combine(made, OP_LESS, plus(made, own, 1), size));
    } else if (way == 3) {
        add_condition(made, over, combine(made, OP_GREATER, own, first));
    } else if (other && way > 3) {
        const node *bound = index_at(made, other->slot);
        index->low = way == 6 ? first : plus(made, bound, way == 4);
        index->high = way == 6 ? bound : last;
    } else {
        index->low = number(made, way);
        index->high = way == 0 ? plus(made, size, -2) : last;
    }
    inside->counters[index->slot] = *index;
}

static const array *draw_variable(puzzle *made) {
    const array *found = puzzle_next(made, ROLE_VARIABLE, NULL);
    int seen = 0;
    for (array *item = NULL; (item = puzzle_next(made, ROLE_VARIABLE, item));) {
        seen += item->count;
        if (pick(made, 1, seen) <= item->count)
            found = item;
    }
    return found;
}

loop draw_loop(puzzle *made, scope *inside, int count) {
    loop over = {0};
    const array *variable = draw_variable(made);
    while (over.count < count) {
        int axis = variable->rank && chance(made, 85)
                       ? variable->axes[inside->count % variable->rank]
                       : pick(made, 0, AXES - 1);
        add_index(made, &over, inside, axis);
        if (chance(made, 22))
            draw_range(made, &over, inside);
    }
    if (count > 0 && chance(made, 30))
        add_condition(made, &over, draw_condition(made, inside, 1));
    return over;
}

static const node *draw_coefficient(puzzle *made, const scope *inside, bool modest) {
    if (made->decimals && chance(made, 50))
        return chance(made, 40) ? number(made, pick(made, -5, 15) / 10.0)
                                : draw_datum(made, inside, FLAVOR_DECIMAL);
    if (!modest && chance(made, 40))
        return draw_datum(made, inside,
                          made->decimals && chance(made, 30) ? FLAVOR_REAL : FLAVOR_COST);
    return draw_whole(made, inside, modest ? 1 : 2);
}

static const node *draw_product(puzzle *made, const scope *inside, int degree, int depth,
                                bool modest) {
    if (degree == 1) {
        const node *variable = draw_element(made, inside, draw_variable(made));
        return chance(made, 8) ? combine(made, OP_SUBTRACT, number(made, 1), variable) : variable;
    }
    if (chance(made, 25)) {
        int exponent = degree == 4 && chance(made, 70) ? 2 : degree;
        const node *base = draw_polynomial(made, inside, degree / exponent, depth, true);
        return combine(made, OP_POWER, plus(made, base, pick(made, -2, 1)), number(made, exponent));
    }
    int share = pick(made, 1, degree - 1);
    const node *a = draw_polynomial(made, inside, share, depth - 1, modest);
    return combine(made, OP_MULTIPLY, a,
                   draw_polynomial(made, inside, degree - share, depth - 1, true));
}

static const node *draw_named(puzzle *made, const scope *inside, int degree, int depth) {
    array *item = NULL;
    while ((item = puzzle_next(made, ROLE_LET, item)) && item->degree != degree)
        continue;
    if (!item || chance(made, 40)) {
        scope inner = {0};
        item = begin_let(made, inside, inside->count && chance(made, 60), &inner);
        item->degree = degree;
        item->body = draw_polynomial(made, &inner, degree, depth - 1, true);
        array_add(made, item);
    }
    return draw_element(made, inside, item);
}

const node *draw_polynomial(puzzle *made, const scope *inside, int degree, int depth, bool modest) {
    int way = depth <= 0 ? pick(made, 75, 99) : pick(made, inside->count < 2 ? -50 : 0, 99);
    const node *a, *b;
    if (way < 15 && inside->count < 4) {
        scope inner = *inside;
        loop over = draw_loop(made, &inner, pick(made, 1, inside->count || degree == 1 ? 2 : 3));
        return reduction(made, OP_SUM, &over,
                         draw_polynomial(made, &inner, degree, depth - 1, modest));
    }
    if (way < 35) {
        a = draw_polynomial(made, inside, degree, depth - 1, modest);
        b = chance(made, 20)
                ? draw_coefficient(made, inside, modest)
                : draw_polynomial(made, inside, pick(made, 1, degree), depth - 1, modest);
        return combine(made, pick(made, OP_ADD, OP_SUBTRACT), a, b);
    }
    if (way < 42) {
        a = draw_condition(made, inside, 1);
        b = draw_polynomial(made, inside, degree, depth - 1, modest);
        return choice(made, a, b,
                      chance(made, 40) ? number(made, pick(made, 0, 1))
                                       : draw_polynomial(made, inside, 1, depth - 1, modest));
    }
    if (way < 48)
        return draw_named(made, inside, degree, depth);
    if (way < 53) {
        a = draw_polynomial(made, inside, degree, depth - 1, modest);
        return way < 51 ? combine(made, OP_NEGATE, a, NULL)
                        : combine(made, OP_DIVIDE, a, number(made, 2));
    }
    a = draw_product(made, inside, degree, depth, modest);
    if (way >= 84)
        return a;
    b = draw_coefficient(made, inside, modest);
    return way < 58 ? combine(made, OP_MULTIPLY, a, b) : combine(made, OP_MULTIPLY, b, a);
}
