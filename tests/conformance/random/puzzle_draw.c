/* Drawing a whole puzzle. Constraints get their bounds from a planted state, which keeps them. */
#include "parts.h"

#include "session.h"

#include <math.h>

static void draw_bounds(puzzle *made, array *item) {
    static const qog_encoding encodings[] = {QOG_LOG, QOG_LOG, QOG_UNARY, QOG_ONEHOT,
                                             QOG_DOMAINWALL};
    item->encoding = encodings[pick(made, 0, QOG_COUNT(encodings) - 1)];
    int widest = item->encoding == QOG_LOG ? 6 : 3, low = pick(made, -3, 2);
    int width = chance(made, 4) ? 0 : pick(made, 1, widest);
    bool each = item->rank > 0 && chance(made, 45);
    array *lows = each && chance(made, 50)
                      ? draw_table(made, FLAVOR_RESERVED, item->axes[0], item->axes[1])
                      : NULL;
    array *highs = each ? draw_table(made, FLAVOR_RESERVED, item->axes[0], item->axes[1]) : NULL;
    for (int element = 0; element < item->count; element++) {
        int least = lows ? pick(made, -3, 2) : low;
        int most = least + (each ? pick(made, 0, widest) : width);
        item->least[element] = least;
        item->most[element] = most;
        item->values[element] = pick(made, least, most);
        if (lows)
            lows->values[element] = least;
        if (highs)
            highs->values[element] = most;
    }
    scope inside = {0};
    const node *places[2] = {NULL, NULL};
    for (int axis = 0; each && axis < item->rank; axis++)
        places[axis] = add_index(made, &item->over, &inside, item->axes[axis]);
    item->low = lows ? element_of(made, lows, places[0], places[1]) : number(made, low);
    item->high = highs ? element_of(made, highs, places[0], places[1]) : number(made, low + width);
}

static int count_bits(const puzzle *made) {
    int bits = 0;
    for (array *item = NULL; (item = puzzle_next(made, ROLE_VARIABLE, item));) {
        for (int element = 0; element < item->count; element++) {
            int width =
                item->kind == QOG_SPIN ? 1 : (int)(item->most[element] - item->least[element]);
            bits += item->encoding == QOG_LOG ? (int)ceil(log2(width + 1))
                                              : width + (item->encoding == QOG_ONEHOT);
        }
    }
    return bits;
}

static void draw_variables(puzzle *made, int most_bits) {
    static const qog_variable_kind kinds[] = {QOG_BINARY, QOG_BINARY,  QOG_BINARY,
                                              QOG_SPIN,   QOG_INTEGER, QOG_INTEGER};
    qog_variable_kind kind = kinds[pick(made, 0, QOG_COUNT(kinds) - 1)];
    bool several = chance(made, 45);
    do {
        made->array_count = 0;
        for (int axis = 0; axis < AXES; axis++)
            made->sizes[axis] = chance(made, 6) ? 1 : pick(made, 2, 4);
        for (int count = 0; count < (several ? pick(made, 2, 3) : 1); count++) {
            int rank = count ? pick(made, 0, 1) : chance(made, 45) ? 2 : 1;
            int first = rank > 0 ? pick(made, 0, 1) : NO_AXIS;
            int second = rank > 1 ? pick(made, 0, 1) : NO_AXIS;
            array *item = add_variable(made, count ? (qog_variable_kind)pick(made, 0, 2) : kind,
                                       first, second);
            if (item->kind == QOG_INTEGER)
                draw_bounds(made, item);
        }
    } while (count_bits(made) > most_bits || count_bits(made) < 2);
}

/* Left out if it would put an element outside its bounds, or contradict an earlier one. */
static void draw_fixing(puzzle *made) {
    array *item = puzzle_next(made, ROLE_VARIABLE, NULL);
    scope inside = {0};
    fixing fix = {.over = draw_loop(made, &inside, chance(made, 40) ? item->rank : 0)};
    if (fix.over.count > 0 && !fix.over.where)
        fix.over.where = draw_condition(made, &inside, 0);
    fix.element = draw_element(made, &inside, item);
    fix.value = item->values[pick(made, 0, item->count - 1)];
    array changed = *item;
    int places[MOST_INDICES] = {0};
    for (bool more = loop_first(made, &fix.over, places); more;
         more = loop_next(made, &fix.over, places)) {
        int element = node_element(made, fix.element, places);
        if (fix.value < item->least[element] || fix.value > item->most[element] ||
            (item->fixed[element] && item->values[element] != fix.value))
            return;
        changed.fixed[element] = true;
        changed.values[element] = fix.value;
    }
    *item = changed;
    made->fixings[made->fixing_count++] = fix;
}

static double tidy(double decimal) {
    return round(decimal * 1e9) / 1e9 + 0.0;
}

/* A bound that the planted state keeps with `room` to spare: above `gap` if `side` is 1, below it
 * if -1, and at it if 0. It is one number if that will do, and otherwise a table. */
static const node *plant_bound(puzzle *made, const loop *over, const node *gap, int side,
                               double room) {
    int first = over->count > 0 ? over->counters[0].axis : NO_AXIS;
    int second = over->count > 1 ? over->counters[1].axis : NO_AXIS;
    array *table = array_create(made, ROLE_DATA, first, second);
    table->flavor = FLAVOR_RESERVED;
    table->sparse = chance(made, 20);
    const node *entry = element_of(made, table, first == NO_AXIS ? NULL : index_at(made, 0),
                                   second == NO_AXIS ? NULL : index_at(made, 1));
    double least = NAN, most = NAN;
    int places[MOST_INDICES] = {0};
    for (bool more = loop_first(made, over, places); more; more = loop_next(made, over, places)) {
        double bound = tidy(node_value(made, gap, places) + side * room);
        table->values[node_element(made, entry, places)] = bound;
        least = fmin(least, bound);
        most = fmax(most, bound);
    }
    if (isnan(most))
        return number(made, 1);
    if (least == most || (side != 0 && chance(made, 50)))
        return number(made, side > 0 ? most : least);
    array_add(made, table);
    return entry;
}

static void draw_weight(puzzle *made, rule *item) {
    item->weight = number(made, chance(made, 25) ? pick(made, 1, 7) / 4.0 : pick(made, 1, 9));
    if (made->decimals && chance(made, 30))
        item->weight = number(made, pick(made, 1, 30) / 10.0);
    if (item->over.count > 0 && chance(made, 30))
        item->weight = combine(made, OP_ADD, item->weight, index_at(made, 0));
}

static double draw_room(puzzle *made) {
    return chance(made, 12) ? 0.5 : chance(made, 50) ? 0 : pick(made, 1, 2);
}

static void draw_rule(puzzle *made, int degree) {
    static const operation relations[] = {OP_AT_LEAST, OP_EQUAL, OP_AT_MOST};
    scope inside = {0};
    loop over = draw_loop(made, &inside, chance(made, 50) ? 0 : chance(made, 75) ? 1 : 2);
    const node *left = draw_polynomial(made, &inside, degree, 2, true), *other = NULL;
    int side = pick(made, -1, 1);
    bool ranged = side > 0 && chance(made, 40), soft = chance(made, 22);
    if (!ranged && chance(made, 20))
        other = draw_polynomial(made, &inside, 1, 1, true);
    const node *gap = other ? combine(made, OP_SUBTRACT, left, other) : left;
    /* A soft constraint may be one that nothing keeps. */
    double room = soft && !ranged && chance(made, 30) ? -1 : draw_room(made);
    const node *right = plant_bound(made, &over, gap, side, room);
    rule *item = add_rule(made, &over, left, relations[side + 1],
                          other ? combine(made, OP_ADD, other, right) : right);
    if (ranged)
        item->low = plant_bound(made, &over, gap, -1, draw_room(made));
    item->soft = soft;
    if (soft)
        draw_weight(made, item);
}

static void draw_real_rule(puzzle *made) {
    const array *x = puzzle_next(made, ROLE_VARIABLE, NULL);
    scope inside = {0};
    loop over = {0};
    const node *i = add_index(made, &over, &inside, x->axes[0]);
    const node *j = x->rank == 2 ? add_index(made, &over, &inside, x->axes[1]) : NULL;
    const array *size = draw_table(made, FLAVOR_REAL, x->axes[0], x->axes[1]);
    const node *sum = reduction(
        made, OP_SUM, &over,
        combine(made, OP_MULTIPLY, element_of(made, size, i, j), element_of(made, x, i, j)));
    int side = chance(made, 50) ? 1 : -1;
    const node *bound = plant_bound(made, &(loop){0}, sum, side, pick(made, 1, 90) / 100.0);
    rule *item = add_rule(made, &(loop){0}, sum, side > 0 ? OP_AT_MOST : OP_AT_LEAST, bound);
    item->resolution = (const double[]){0.02, 0.05, 0.125}[pick(made, 0, 2)];
}

static void draw_general(puzzle *made) {
    int degree = chance(made, 20) ? pick(made, 3, 4) : chance(made, 75) ? 2 : 1;
    int rule_degree = chance(made, 15) ? 2 : 1;
    draw_variables(made, degree > 2 || rule_degree > 1 ? 5 : 8);
    while (made->fixing_count < 2 && chance(made, 20))
        draw_fixing(made);
    for (int terms = chance(made, 4) ? 0 : pick(made, 1, 2); terms > 0; terms--) {
        const node *term = draw_polynomial(made, &(scope){0}, terms == 1 ? degree : 1, 3, false);
        made->objective = made->objective ? combine(made, OP_ADD, made->objective, term) : term;
    }
    for (int rules = rule_degree > 1 || !made->objective ? 1 : pick(made, 0, 2); rules > 0; rules--)
        draw_rule(made, rule_degree);
    if (made->decimals && chance(made, 25))
        draw_real_rule(made);
}

void puzzle_draw(puzzle *made, uint64_t seed) {
    *made = (puzzle){.seed = draw_bits(&seed)};
    do {
        puzzle_free(made);
        *made = (puzzle){.seed = made->seed};
        made->decimals = chance(made, 25);
        for (int axis = 0; axis < AXES; axis++)
            made->size_is_param[axis] = chance(made, 30);
        if (chance(made, 35)) {
            draw_family(made);
            if (chance(made, 25))
                draw_fixing(made);
        } else {
            draw_general(made);
        }
        made->maximize = made->objective && chance(made, 35);
        for (int at = chance(made, 25) ? 0 : MOST_RULES; at < made->rule_count; at++)
            if (!made->rules[at].weight && chance(made, 80))
                draw_weight(made, &made->rules[at]);
    } while (!puzzle_has_feasible_state(made));
}

void puzzle_free(puzzle *made) {
    qog_arena_free(&made->arena);
}
