/* The naive evaluator: it walks the tree, with the variables' values in place. */
#include "puzzle.h"

#include <math.h>
#include <string.h>

/* Decimals in a puzzle differ by far more than this, and their rounding errors by far less. */
static const double NOISE = 1e-9;

static int counter_end(const puzzle *made, const counter *index, int *places) {
    return index->high ? (int)node_value(made, index->high, places) : made->sizes[index->axis] - 1;
}

/* Moves on from counter `depth`, which starts afresh or steps, to the next place that counts. */
static bool loop_seek(const puzzle *made, const loop *over, int *places, int depth, bool afresh) {
    while (depth >= 0) {
        if (depth == over->count) {
            if (!over->where || node_value(made, over->where, places) != 0)
                return true;
            depth--;
            afresh = false;
            continue;
        }
        const counter *index = &over->counters[depth];
        if (afresh)
            places[index->slot] = index->low ? (int)node_value(made, index->low, places) : 0;
        else
            places[index->slot]++;
        afresh = places[index->slot] <= counter_end(made, index, places);
        depth += afresh ? 1 : -1;
    }
    return false;
}

bool loop_first(const puzzle *made, const loop *over, int *places) {
    return loop_seek(made, over, places, 0, true);
}

bool loop_next(const puzzle *made, const loop *over, int *places) {
    return loop_seek(made, over, places, over->count - 1, false);
}

int node_element(const puzzle *made, const node *element, int *places) {
    int first = element->a ? (int)node_value(made, element->a, places) : 0;
    if (!element->b)
        return first;
    return first * made->sizes[element->array->axes[1]] + (int)node_value(made, element->b, places);
}

double array_value(const puzzle *made, const array *item, int element) {
    if (item->role != ROLE_LET)
        return item->values[element];
    int columns = item->rank == 2 ? made->sizes[item->axes[1]] : 1;
    int places[MOST_INDICES] = {element / columns, element % columns};
    return node_value(made, item->body, places);
}

static double reduce(const puzzle *made, const node *tree, int *places) {
    double result = tree->op == OP_SUM ? 0 : NAN;
    for (bool more = loop_first(made, tree->loop, places); more;
         more = loop_next(made, tree->loop, places)) {
        double value = node_value(made, tree->a, places);
        result = tree->op == OP_SUM        ? result + value
                 : tree->op == OP_SMALLEST ? fmin(result, value)
                                           : fmax(result, value);
    }
    return result;
}

static double apply(operation op, double a, double b) {
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUBTRACT: return a - b;
    case OP_MULTIPLY: return a * b;
    case OP_DIVIDE: return a / b;
    case OP_FLOOR_DIVIDE: return floor(a / b);
    case OP_MODULO: return a - b * floor(a / b);
    case OP_POWER: return b == 2 ? a * a : pow(a, b);
    case OP_LESS: return a < b;
    case OP_AT_MOST: return a <= b;
    case OP_GREATER: return a > b;
    case OP_AT_LEAST: return a >= b;
    case OP_EQUAL: return a == b;
    case OP_UNEQUAL: return a != b;
    case OP_NOT: return a == 0;
    case OP_NEGATE: return -a;
    case OP_ABS: return fabs(a);
    case OP_SIGN: return (a > 0) - (a < 0);
    case OP_SQRT: return sqrt(a);
    case OP_FLOOR: return floor(a);
    case OP_CEIL: return ceil(a);
    case OP_ROUND: return round(a);
    case OP_MIN: return fmin(a, b);
    case OP_MAX: return fmax(a, b);
    default: return NAN;
    }
}

double node_value(const puzzle *made, const node *tree, int *places) {
    switch (tree->op) {
    case OP_NUMBER: return tree->number;
    case OP_SIZE: return made->sizes[tree->which];
    case OP_INDEX: return places[tree->which];
    case OP_ELEMENT: return array_value(made, tree->array, node_element(made, tree, places));
    case OP_SUM:
    case OP_SMALLEST:
    case OP_LARGEST: return reduce(made, tree, places);
    default: break;
    }
    double a = node_value(made, tree->a, places);
    switch (tree->op) {
    case OP_IF: return node_value(made, a != 0 ? tree->b : tree->c, places);
    case OP_AND: return a != 0 && node_value(made, tree->b, places) != 0;
    case OP_OR: return a != 0 || node_value(made, tree->b, places) != 0;
    default: return apply(tree->op, a, tree->b ? node_value(made, tree->b, places) : 0);
    }
}

/* How far the instance is outside its bounds, or if negative how far inside. */
static double excess(const puzzle *made, const rule *item, int *places, double left, double right) {
    double above = left - right;
    if (item->low)
        return fmax(above, node_value(made, item->low, places) - left);
    return item->relation == OP_EQUAL ? fabs(above) : item->relation == OP_AT_MOST ? above : -above;
}

/* The most steps that rounding each coefficient, and the bound, can move a linear constraint. */
static double blur_steps(const puzzle *made) {
    double steps = 2;
    for (array *item = NULL; (item = puzzle_next(made, ROLE_VARIABLE, item));)
        for (int element = 0; element < item->count; element++)
            steps += 1 + 2 * (fabs(item->least[element]) + fabs(item->most[element]));
    return steps;
}

static void judge_instance(const puzzle *made, const rule *item, int *places, verdict *found) {
    double left = node_value(made, item->left, places);
    double right = node_value(made, item->right, places);
    double amount = excess(made, item, places, left, right), sides = fabs(left) + fabs(right);
    found->terms += item->square * sides * sides;
    if (item->resolution != 0 && amount > -item->resolution * blur_steps(made))
        found->borderline = true;
    if (amount <= NOISE)
        return;
    double weight = item->weight ? node_value(made, item->weight, places) : item->square;
    if (item->soft) {
        found->objective += (made->maximize ? -1 : 1) * weight * amount * amount;
        found->energy += weight * amount * amount;
        return;
    }
    if (item->squared && weight != 0 && item->resolution == 0)
        found->energy += weight * amount * amount;
    else
        found->costs_more = true;
    if (found->breach_count < MOST_BREACHES) {
        breach *entry = &found->breaches[found->breach_count];
        *entry = (breach){.rule = item, .amount = amount};
        memcpy(entry->places, places, sizeof entry->places);
    }
    found->breach_count++;
}

void puzzle_judge(const puzzle *made, verdict *found) {
    int places[MOST_INDICES] = {0};
    found->objective = made->objective ? node_value(made, made->objective, places) : 0;
    found->energy = made->maximize ? -found->objective : found->objective;
    found->costs_more = found->borderline = false;
    found->terms = 0;
    found->breach_count = 0;
    for (const rule *item = made->rules; item < made->rules + made->rule_count; item++)
        for (bool more = loop_first(made, &item->over, places); more;
             more = loop_next(made, &item->over, places))
            judge_instance(made, item, places, found);
}

/* Counts through the states. After the last it returns false, with every variable at its least. */
static bool next_state(puzzle *made) {
    for (array *item = NULL; (item = puzzle_next(made, ROLE_VARIABLE, item));) {
        for (int element = 0; element < item->count; element++) {
            if (item->fixed[element])
                continue;
            item->values[element] += item->kind == QOG_SPIN ? 2 : 1;
            if (item->values[element] <= item->most[element])
                return true;
            item->values[element] = item->least[element];
        }
    }
    return false;
}

bool puzzle_has_feasible_state(puzzle *made) {
    verdict found;
    for (int ends = 0; ends < 2; ends += !next_state(made)) {
        puzzle_judge(made, &found);
        if (found.breach_count == 0)
            return true;
    }
    return false;
}
