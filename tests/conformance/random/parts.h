/* Drawing the parts of a puzzle. */
#ifndef QOG_CONFORMANCE_PARTS_H
#define QOG_CONFORMANCE_PARTS_H

#include "puzzle.h"

enum { NO_AXIS = -1 };

/* The indices that an expression may use. An index's slot is its place here. */
typedef struct scope {
    int count;
    counter counters[MOST_INDICES];
} scope;

/* C leaves the order of a call's arguments open, so no call has two arguments that draw: a seed
 * must give the same puzzle under every compiler. */
int pick(puzzle *made, int low, int high);
bool chance(puzzle *made, int percent);

const node *number(puzzle *made, double value);
const node *size_of(puzzle *made, int axis);
const node *index_at(puzzle *made, int slot);
const node *combine(puzzle *made, operation op, const node *a, const node *b);
const node *choice(puzzle *made, const node *condition, const node *then, const node *otherwise);
const node *plus(puzzle *made, const node *a, double b);
const node *element_of(puzzle *made, const array *item, const node *a, const node *b);
const node *reduction(puzzle *made, operation op, const loop *over, const node *body);

/* Adds an index over the whole axis to both the loop and the scope. */
const node *add_index(puzzle *made, loop *over, scope *inside, int axis);

/* An array that is not yet in the puzzle's list, and adding it there. */
array *array_create(puzzle *made, role kind, int first_axis, int second_axis);
array *array_add(puzzle *made, array *item);

array *draw_table(puzzle *made, flavor kind, int first_axis, int second_axis);

/* `count` more indices, some with ranges, and at times a condition. */
loop draw_loop(puzzle *made, scope *inside, int count);

const node *draw_element(puzzle *made, const scope *inside, const array *item);
const node *draw_condition(puzzle *made, const scope *inside, int depth);

/* A polynomial in the variables. With `modest`, its coefficients are few steps apart, so that a
 * constraint on it needs few slack bits. */
const node *draw_polynomial(puzzle *made, const scope *inside, int degree, int depth, bool modest);

array *add_variable(puzzle *made, qog_variable_kind kind, int first_axis, int second_axis);
rule *add_rule(puzzle *made, const loop *over, const node *left, operation relation,
               const node *right);

/* families.c: variables, an objective and constraints of a familiar shape. */
void draw_family(puzzle *made);

#endif
