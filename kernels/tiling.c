/* How a GPU kernel covers a region of cells: the shape of a block, and what most blocks can skip.
 */
#include "tiling.h"

/* A guess needs an operand with this many values, which comes round at most MOST_LAPS times a row.
 */
enum { FEWEST_VALUES = 16, MOST_LAPS = 4 };

enum { SLIVER_COLUMNS = 256 };

static double values_of(const qog_step *step) {
    return (double)(step->expr->high - step->expr->low + 1);
}

/* For each step, about how often it runs through its values along one row. */
static double *count_laps(qog_scope *s, const qog_program *program) {
    double *laps = QOG_NEW(s, double, program->steps.count);
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        if (!(step->uses & QOG_COLUMN))
            continue;
        laps[k] = step->op == QOG_OP_LOAD || step->op == QOG_OP_MIX || step->body ? INFINITY : 1;
        for (int arg = 0; arg < step->count; arg++)
            laps[k] = fmax(laps[k], laps[step->args[arg]]);
        if (step->op == QOG_OP_MODULO)
            laps[k] *= fmax(values_of(qog_step_arg(program, step, 0)) / values_of(step), 1);
    }
    return laps;
}

qog_guesses qog_guesses_make(qog_scope *s, const qog_program *program, const qog_region *region) {
    const double *laps = count_laps(s, program);
    const qog_step *steps = program->steps.items;
    bool triangle =
        steps[program->inputs.items[0]].expr->low == steps[program->inputs.items[1]].expr->low &&
        (region->first_offset >= 0 || region->end_offset <= 1);
    qog_guesses guesses = {0};
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        if (step->uses != QOG_CELL || !qog_op_is_comparison(step->op) || step->on_reals)
            continue;
        bool row_first = qog_step_arg(program, step, 0)->uses == QOG_ROW;
        qog_guess guess = {
            (int)k, step->args[!row_first], step->args[row_first], step->op == QOG_OP_UNEQUAL, true,
            true};
        const qog_step *row = &program->steps.items[guess.row];
        const qog_step *column = &program->steps.items[guess.column];
        if (row->uses != QOG_ROW || column->uses != QOG_COLUMN || laps[guess.column] > MOST_LAPS ||
            values_of(column) < FEWEST_VALUES)
            continue;
        if (step->op == QOG_OP_LESS || step->op == QOG_OP_LESS_EQUAL) {
            /* In a triangle, an order is guessed only between like subscripts of the two bits. */
            if (!triangle || laps[guess.column] > 1 || row->op != QOG_OP_FLOOR_DIVIDE ||
                column->op != QOG_OP_FLOOR_DIVIDE)
                continue;
            guess.if_less = region->first_offset >= 0;
            guess.if_greater = !guess.if_less;
            guess.outcome = guess.if_less == row_first;
        }
        QOG_PUSH(s, &guesses, guess);
    }
    return guesses;
}

/* Which steps are 0 wherever the guesses hold. The kernel's compiler finds at least as many. */
static bool *find_zeros(qog_scope *s, const qog_program *program, const qog_guesses *guesses) {
    bool *zero = QOG_NEW(s, bool, program->steps.count);
    for (size_t k = 0; k < guesses->count; k++)
        zero[guesses->items[k].step] = !guesses->items[k].outcome;
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        const int *args = step->args;
        if (step->op == QOG_OP_CONSTANT)
            zero[k] = !step->value.whole;
        else if (step->op == QOG_OP_SELECT)
            zero[k] = zero[args[2]] && (zero[args[0]] || zero[args[1]]);
        else if (step->op == QOG_OP_AND || (step->op == QOG_OP_MULTIPLY && !step->real))
            zero[k] = zero[args[0]] || zero[args[1]];
        else if (step->op == QOG_OP_OR || step->op == QOG_OP_ADD)
            zero[k] = zero[args[0]] && zero[args[1]];
    }
    return zero;
}

/* What is left to do wherever the guesses hold. */
typedef struct workload {
    int operations[QOG_CELL + 1]; /* by what they depend on */
    bool reads;                   /* each cell reads a table */
} workload;

static workload weigh(qog_scope *s, const qog_program *program, const qog_guesses *guesses) {
    const bool *zero = find_zeros(s, program, guesses);
    bool *needed = QOG_NEW(s, bool, program->steps.count);
    needed[program->outputs[0]] = true;
    workload work = {0};
    for (size_t k = program->steps.count; k-- > 0;) {
        const qog_step *step = &program->steps.items[k];
        if (step->uses == QOG_CELL && (!needed[k] || zero[k]))
            continue;
        for (int arg = 0; arg < step->count; arg++)
            needed[step->args[arg]] = true;
        if (step->op == QOG_OP_ADD && (zero[step->args[0]] || zero[step->args[1]]))
            continue;
        work.reads |= step->uses == QOG_CELL && (step->op == QOG_OP_LOAD || step->body);
        bool waits =
            step->op == QOG_OP_SEARCH || (step->op == QOG_OP_LOAD && step->uses == QOG_COLUMN);
        work.operations[step->uses] += step->body ? 100 : waits ? 4 : 1;
    }
    return work;
}

/* Memory is quickest when it is written in order, which takes wide blocks of few rows. More rows
 * spread the cost of a column's part, which matters more the narrower the type is. */
qog_tiling qog_tiling_choose(qog_scope *s, const qog_program *program, const qog_guesses *guesses,
                             int size, int row_words, int column_words) {
    workload work = weigh(s, program, guesses);
    int load = (2 * work.operations[QOG_CELL] + work.operations[QOG_COLUMN]) * 8 / size;
    int by_size = size == 8 ? 2 : size == 4 ? 4 : size == 2 || load <= 32 ? 8 : 12;
    int by_load = load <= 24 ? 2 : load <= 40 ? 4 : load <= 64 ? 8 : load <= 128 ? 16 : 32;
    qog_tiling tiling = {.threads = size == 8 ? 256 : 128,
                         .rows = by_size > by_load ? by_size : by_load,
                         .alignment = (size == 8 ? 128 : 32) / size};
    /* A tall sliver, such as the columns of a few slack bits, would leave most of a block idle. */
    double height = values_of(&program->steps.items[program->inputs.items[0]]);
    double width = values_of(&program->steps.items[program->inputs.items[1]]);
    int cells = 8; /* of a thread in a row, at least */
    if (width <= SLIVER_COLUMNS && height >= 16 * width) {
        tiling.threads = 32;
        tiling.rows = 8;
        cells = 4;
    }
    /* Where each cell reads a table, neighbouring threads should have nearby cells. */
    tiling.vector = (work.reads && size < 8 ? 8 : 16) / size;
    tiling.stores = tiling.vector < cells ? cells / tiling.vector : 1;
    while (tiling.vector * tiling.stores > 1 && tiling.vector * tiling.stores * column_words > 96)
        *(tiling.stores > 1 ? &tiling.stores : &tiling.vector) /= 2;
    while (tiling.rows > 1 && tiling.rows * (row_words + 8) * 8 > 1 << 15)
        tiling.rows /= 2;
    return tiling;
}
