/* A program of a row and a column, taken apart so that the least is left to do in each cell. */
#include "stages.h"

#include "lanes.h"
#include "tiling.h"

/* Where a column's value has fewer, matches are too common to be worth finding. */
enum { FEWEST_VALUES = 32 };

static bool copy_program(qog_arena *arena, qog_program *copy, const qog_program *program) {
    size_t count = program->steps.count;
    *copy = *program;
    copy->steps.items = qog_arena_copy(arena, program->steps.items, count, sizeof(qog_step));
    for (size_t k = 0; copy->steps.items && k < count; k++) {
        qog_step *step = &copy->steps.items[k];
        if (step->uses != QOG_CELL)
            continue;
        step->args = qog_arena_allocate(arena, (size_t)step->count + 1, sizeof *step->args);
        if (!step->args)
            return false;
        memcpy(step->args, program->steps.items[k].args, (size_t)step->count * sizeof *step->args);
    }
    return copy->steps.items != NULL;
}

static void make_constant(qog_step *step, qog_value value) {
    *step =
        (qog_step){.op = QOG_OP_CONSTANT, .real = step->real, .value = value, .expr = step->expr};
}

/* Which of two arguments depends on the column alone while the other does not on it, or -1. */
static int column_side(const qog_program *program, const qog_step *step) {
    unsigned first = qog_step_arg(program, step, 0)->uses;
    unsigned second = qog_step_arg(program, step, 1)->uses;
    return step->uses != QOG_CELL || first == QOG_CELL || second == QOG_CELL ? -1
                                                                             : second == QOG_COLUMN;
}

/* A load from the sum of a column's and a row's value takes the two as its arguments. */
static void split_places(qog_program *program, bool *offsets) {
    for (size_t k = 0; k < program->steps.count; k++) {
        qog_step *step = &program->steps.items[k];
        const qog_step *place = step->op == QOG_OP_LOAD ? qog_step_arg(program, step, 0) : NULL;
        int side = place && place->op == QOG_OP_ADD ? column_side(program, place) : -1;
        if (side < 0)
            continue;
        step->count = 2;
        step->args[0] = place->args[side];
        step->args[1] = place->args[!side];
        offsets[step->args[0]] = true;
    }
}

/* For a match, which argument is the column's. Otherwise -1. */
static int match_side(const qog_program *program, const qog_step *step) {
    if ((step->op != QOG_OP_EQUAL && step->op != QOG_OP_UNEQUAL) || step->on_reals)
        return -1;
    int side = column_side(program, step);
    qog_expr column = side < 0 ? NULL : qog_step_arg(program, step, side)->expr;
    return column && column->high - column->low + 1 >= FEWEST_VALUES ? side : -1;
}

/* The argument that the step is equal to, bit for bit, because one is known. Otherwise -1. */
static int decided_by(const qog_program *program, const qog_step *step) {
    if (step->op == QOG_OP_SELECT) {
        const qog_step *condition = qog_step_arg(program, step, 0);
        const qog_step *then = qog_step_arg(program, step, 1);
        const qog_step *otherwise = qog_step_arg(program, step, 2);
        if (qog_step_is_known(condition))
            return condition->value.whole ? 1 : 2;
        bool known = qog_step_is_known(then) && qog_step_is_known(otherwise);
        return known && then->value.whole == otherwise->value.whole ? 1 : -1;
    }
    bool product = step->op == QOG_OP_AND || step->op == QOG_OP_MULTIPLY;
    bool sum = step->op == QOG_OP_OR || step->op == QOG_OP_ADD;
    for (int k = 0; k < 2 && (product || sum) && !step->real; k++) {
        const qog_step *arg = qog_step_arg(program, step, k);
        if (qog_step_is_known(arg) && arg->value.whole == 0)
            return product ? k : !k;
        if (qog_step_is_known(arg) && arg->value.whole == 1 && step->op != QOG_OP_ADD)
            return product ? !k : k;
    }
    return -1;
}

static void fold(const qog_program *program, qog_step *step) {
    qog_value operands[2] = {0};
    if (step->op > QOG_OP_TO_REAL || step->op == QOG_OP_SELECT)
        return;
    for (int k = 0; k < step->count; k++) {
        if (!qog_step_is_known(qog_step_arg(program, step, k)))
            return;
        operands[k] = qog_step_arg(program, step, k)->value;
    }
    make_constant(step, qog_lanes_fold(step->op, step->on_reals, operands));
}

/* Bounds take no notice of conditions, so even where this is wrong every load is in its table. */
static void assume_no_match(qog_program *usual, const qog_program *exact, int *stand_in) {
    for (int k = 0; k < (int)usual->steps.count; k++) {
        qog_step *step = &usual->steps.items[k];
        stand_in[k] = k;
        if (step->uses != QOG_CELL)
            continue;
        for (int arg = 0; arg < step->count; arg++)
            step->args[arg] = stand_in[step->args[arg]];
        int arg = decided_by(usual, step);
        if (match_side(exact, &exact->steps.items[k]) >= 0)
            make_constant(step, (qog_value){step->op == QOG_OP_UNEQUAL});
        else if (arg >= 0)
            stand_in[k] = step->args[arg];
        else
            fold(usual, step);
    }
    usual->outputs[0] = stand_in[usual->outputs[0]];
}

/* Adds to `needed` all that those steps need, and leaves the rest with nothing to do. */
static void prune(qog_program *program, bool *needed) {
    for (size_t k = program->steps.count; k-- > 0;) {
        qog_step *step = &program->steps.items[k];
        if (!needed[k] && step->op != QOG_OP_INDEX)
            make_constant(step, step->value);
        for (int arg = 0; arg < step->count; arg++)
            needed[step->args[arg]] = true;
    }
}

static void list_values(qog_stages *stages, int *places) {
    const qog_program *exact = &stages->exact;
    int count = (int)exact->steps.count;
    stages->kept[exact->outputs[0]] = true;
    for (const qog_step *step = exact->steps.items; step < exact->steps.items + count; step++)
        for (int arg = 0; arg < step->count && step->uses == QOG_CELL; arg++)
            stages->kept[step->args[arg]] = true;
    for (int k = 0; k < count; k++) {
        const qog_step *step = &exact->steps.items[k];
        stages->kept[k] &= step->uses != QOG_CELL && !qog_step_is_known(step);
        if (stages->kept[k] && step->uses != QOG_COLUMN)
            stages->row_values[places[k] = stages->row_count++] = k;
    }
    stages->column_values = stages->row_values + stages->row_count;
    for (int k = 0; k < count; k++)
        if (stages->kept[k] && exact->steps.items[k].uses == QOG_COLUMN)
            stages->column_values[places[k] = stages->column_count++] = k;
    for (const qog_step *step = exact->steps.items; step < exact->steps.items + count; step++) {
        int side = match_side(exact, step);
        if (side >= 0)
            stages->matches[stages->match_count++] =
                (qog_match){places[step->args[!side]], places[step->args[side]]};
    }
}

static void keep_to_edge(qog_program *edge, int input, const int *values, int count, bool *needed) {
    memset(needed, 0, edge->steps.count * sizeof *needed);
    for (int k = 0; k < count; k++)
        needed[values[k]] = true;
    prune(edge, needed);
    edge->inputs.items += input;
    edge->inputs.count = 1;
    edge->output_count = 0;
}

static void keep_to_cells(qog_program *cells, const qog_stages *stages, bool *needed) {
    int count = stages->row_count + stages->column_count;
    cells->inputs.items = stages->row_values;
    cells->inputs.count = (size_t)count;
    for (int k = 0; k < count; k++) {
        qog_step *step = &cells->steps.items[stages->row_values[k]];
        *step = (qog_step){.op = QOG_OP_INDEX, .real = step->real, .expr = step->expr};
    }
    memset(needed, 0, cells->steps.count * sizeof *needed);
    needed[cells->outputs[0]] = true;
    prune(cells, needed);
}

const qog_stages *qog_stages_make(qog_arena *arena, const qog_program *program) {
    size_t count = program->steps.count;
    qog_stages *stages = qog_arena_allocate(arena, 1, sizeof *stages);
    bool *marks = qog_arena_allocate(arena, 3 * count, sizeof *marks);
    int *numbers = qog_arena_allocate(arena, 2 * count, sizeof *numbers);
    qog_match *matches = qog_arena_allocate(arena, count, sizeof *matches);
    if (!stages || !marks || !numbers || !matches)
        return NULL;
    *stages = (qog_stages){.kept = marks + count,
                           .offsets = marks + 2 * count,
                           .row_values = numbers + count,
                           .matches = matches};
    if (!copy_program(arena, &stages->rows, program) ||
        !copy_program(arena, &stages->columns, program) ||
        !copy_program(arena, &stages->exact, program))
        return NULL;
    split_places(&stages->exact, stages->offsets);
    if (!copy_program(arena, &stages->usual, &stages->exact))
        return NULL;
    assume_no_match(&stages->usual, &stages->exact, numbers);
    list_values(stages, numbers);
    keep_to_edge(&stages->rows, 0, stages->row_values, stages->row_count, marks);
    keep_to_edge(&stages->columns, 1, stages->column_values, stages->column_count, marks);
    keep_to_cells(&stages->exact, stages, marks);
    keep_to_cells(&stages->usual, stages, marks);
    return stages;
}
