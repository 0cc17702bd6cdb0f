/* Making the nodes, loops and arrays of a puzzle. */
#include "parts.h"

#include "session.h"

#include <math.h>
#include <stdio.h>

int pick(puzzle *made, int low, int high) {
    return (int)draw_between(&made->seed, low, high);
}

bool chance(puzzle *made, int percent) {
    return pick(made, 0, 99) < percent;
}

static void *keep(puzzle *made, const void *item, size_t size) {
    void *copy = qog_arena_copy(&made->arena, item, 1, size);
    if (!copy)
        QOG_TEST_FAIL("no memory for a puzzle");
    return copy;
}

static const node *keep_node(puzzle *made, node tree) {
    return keep(made, &tree, sizeof tree);
}

const node *number(puzzle *made, double value) {
    return keep_node(made, (node){.op = OP_NUMBER, .number = value + 0.0});
}

const node *size_of(puzzle *made, int axis) {
    return keep_node(made, (node){.op = OP_SIZE, .which = axis});
}

const node *index_at(puzzle *made, int slot) {
    return keep_node(made, (node){.op = OP_INDEX, .which = slot});
}

const node *combine(puzzle *made, operation op, const node *a, const node *b) {
    return keep_node(made, (node){.op = op, .a = a, .b = b});
}

const node *choice(puzzle *made, const node *condition, const node *then, const node *otherwise) {
    return keep_node(made, (node){.op = OP_IF, .a = condition, .b = then, .c = otherwise});
}

const node *plus(puzzle *made, const node *a, double b) {
    return b == 0 ? a : combine(made, b < 0 ? OP_SUBTRACT : OP_ADD, a, number(made, fabs(b)));
}

const node *element_of(puzzle *made, const array *item, const node *a, const node *b) {
    return keep_node(made, (node){.op = OP_ELEMENT, .array = item, .a = a, .b = b});
}

const node *reduction(puzzle *made, operation op, const loop *over, const node *body) {
    return keep_node(made, (node){.op = op, .loop = keep(made, over, sizeof *over), .a = body});
}

const node *add_index(puzzle *made, loop *over, scope *inside, int axis) {
    assert_true(inside->count < MOST_INDICES);
    counter index = {.slot = inside->count, .axis = axis, .spelled = chance(made, 10)};
    over->counters[over->count++] = inside->counters[inside->count++] = index;
    return index_at(made, index.slot);
}

array *array_create(puzzle *made, role kind, int first_axis, int second_axis) {
    array item = {.role = kind, .axes = {first_axis, second_axis}, .count = 1};
    for (; item.rank < 2 && item.axes[item.rank] != NO_AXIS; item.rank++)
        item.count *= made->sizes[item.axes[item.rank]];
    return keep(made, &item, sizeof item);
}

array *array_add(puzzle *made, array *item) {
    assert_true(made->array_count < MOST_ARRAYS);
    item->number = made->array_count;
    snprintf(item->name, sizeof item->name, "%c%d", "adxe"[item->role], (uint8_t)item -> number);
    return made->arrays[made->array_count++] = item;
}

static double draw_value(puzzle *made, flavor kind, int style) {
    switch (kind) {
    case FLAVOR_MASK: return chance(made, 60);
    case FLAVOR_SMALL: return pick(made, style % 2 ? -2 : 0, 3);
    case FLAVOR_COST:
        if (style >= 4 && chance(made, 20))
            return pick(made, style % 2 ? -90 : 0, 90);
        return pick(made, style % 2 ? -9 : 0, 9);
    case FLAVOR_DECIMAL: return pick(made, style % 2 ? -4 : 0, 7) / (style == 5 ? 100.0 : 10.0);
    case FLAVOR_REAL: return pick(made, style % 2 ? -999 : 0, 999) * M_SQRT2 / 1000;
    case FLAVOR_RESERVED: return 0;
    default: return pick(made, 0, made->sizes[kind - FLAVOR_POSITION] - 1);
    }
}

array *draw_table(puzzle *made, flavor kind, int first_axis, int second_axis) {
    for (array *old = NULL; kind != FLAVOR_RESERVED && (old = puzzle_next(made, ROLE_DATA, old));)
        if (old->flavor == kind && old->axes[0] == first_axis && old->axes[1] == second_axis &&
            chance(made, 50))
            return old;
    array *item =
        array_create(made, first_axis == NO_AXIS ? ROLE_PARAM : ROLE_DATA, first_axis, second_axis);
    item->flavor = kind;
    item->sparse = item->rank > 0 && chance(made, 40);
    int style = pick(made, 0, 5);
    /* The compiler has shortcuts for a table of one sign, so some have no positive value. */
    bool negated = kind >= FLAVOR_SMALL && kind <= FLAVOR_REAL && chance(made, 25);
    for (int element = 0; element < item->count; element++) {
        double value = item->sparse && chance(made, 30) ? 0 : draw_value(made, kind, style);
        item->values[element] = negated ? 0 - value : value;
    }
    return array_add(made, item);
}

array *add_variable(puzzle *made, qog_variable_kind kind, int first_axis, int second_axis) {
    array *item = array_create(made, ROLE_VARIABLE, first_axis, second_axis);
    item->kind = kind;
    for (int element = 0; element < item->count; element++) {
        item->least[element] = kind == QOG_SPIN ? -1 : 0;
        item->most[element] = 1;
        item->values[element] = chance(made, 50) ? 1 : item->least[element];
    }
    return array_add(made, item);
}

rule *add_rule(puzzle *made, const loop *over, const node *left, operation relation,
               const node *right) {
    assert_true(made->rule_count < MOST_RULES);
    rule *item = &made->rules[made->rule_count++];
    *item = (rule){.over = *over, .left = left, .relation = relation, .right = right};
    if (chance(made, 90))
        snprintf(item->name, sizeof item->name, "c%d", (uint8_t)made->rule_count);
    return item;
}
