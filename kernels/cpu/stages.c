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
        step->args = qog_arena_copy(arena, step->args, (size_t)step->count, sizeof *step->args);
        if (!step->args)
            return false;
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

/* For a load from the sum of a row's value and a column's, which is the column's. Otherwise -1. */
static int lookup_side(const qog_program *program, const qog_step *step) {
    const qog_step *place = step->op == QOG_OP_LOAD ? qog_step_arg(program, step, 0) : NULL;
    return place && place->op == QOG_OP_ADD ? column_side(program, place) : -1;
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
        if (!needed[k])
            make_constant(step, step->value);
        for (int arg = 0; arg < step->count; arg++)
            needed[step->args[arg]] = true;
    }
}

static void list_values(qog_stages *stages, const qog_program *program, int *places) {
    int count = (int)program->steps.count;
    stages->kept[program->outputs[0]] = true;
    for (const qog_step *step = program->steps.items; step < program->steps.items + count; step++)
        for (int arg = 0; arg < step->count && step->uses == QOG_CELL; arg++)
            stages->kept[step->args[arg]] = true;
    for (int k = 0; k < count; k++) {
        const qog_step *step = &program->steps.items[k];
        stages->kept[k] &= step->uses != QOG_CELL && !qog_step_is_known(step);
        if (stages->kept[k] && step->uses != QOG_COLUMN)
            stages->row_values[places[k] = stages->row_count++] = k;
    }
    stages->column_values = stages->row_values + stages->row_count;
    for (int k = 0; k < count; k++)
        if (stages->kept[k] && program->steps.items[k].uses == QOG_COLUMN)
            stages->column_values[places[k] = stages->column_count++] = k;
}

static qog_meeting meeting_at(int step, const qog_step *pair, int side, const int *places) {
    return (qog_meeting){step, places[pair->args[!side]], places[pair->args[side]]};
}

static void list_meetings(qog_stages *stages, const qog_program *program, const int *places) {
    for (int k = 0; k < (int)program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        int side = match_side(program, step);
        if (side >= 0)
            stages->matches[stages->match_count++] = meeting_at(k, step, side, places);
        side = lookup_side(program, step);
        if (side >= 0) {
            stages->column_values[stages->column_count + stages->lookup_count] = k;
            stages->lookups[stages->lookup_count++] =
                meeting_at(k, qog_step_arg(program, step, 0), side, places);
        }
    }
}

static void keep_to_edge(qog_program *edge, int input, const int *values, int count, bool *needed) {
    memset(needed, 0, edge->steps.count * sizeof *needed);
    for (int k = 0; k < count; k++)
        needed[values[k]] = true;
    needed[edge->inputs.items[input]] = true;
    prune(edge, needed);
    edge->inputs.items += input;
    edge->inputs.count = 1;
    edge->output_count = 0;
}

static void keep_to_cells(qog_program *cells, const qog_stages *stages, bool *needed) {
    int count = stages->row_count + stages->column_count + stages->lookup_count;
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
    bool *marks = qog_arena_allocate(arena, 2 * count, sizeof *marks);
    int *numbers = qog_arena_allocate(arena, 2 * count, sizeof *numbers);
    qog_meeting *meetings = qog_arena_allocate(arena, 2 * count, sizeof *meetings);
    if (!stages || !marks || !numbers || !meetings)
        return NULL;
    *stages = (qog_stages){.kept = marks + count,
                           .row_values = numbers + count,
                           .lookups = meetings,
                           .matches = meetings + count};
    qog_program *copies[] = {&stages->rows, &stages->columns, &stages->exact, &stages->usual};
    for (size_t k = 0; k < QOG_COUNT(copies); k++)
        if (!copy_program(arena, copies[k], program))
            return NULL;
    assume_no_match(&stages->usual, program, numbers);
    list_values(stages, program, numbers);
    list_meetings(stages, program, numbers);
    keep_to_edge(&stages->rows, 0, stages->row_values, stages->row_count, marks);
    keep_to_edge(&stages->columns, 1, stages->column_values, stages->column_count, marks);
    keep_to_cells(&stages->exact, stages, marks);
    keep_to_cells(&stages->usual, stages, marks);
    return stages;
}
