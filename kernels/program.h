/* Expressions as a list of steps, which the CPU interprets and the emitter prints. */
#ifndef QOG_KERNELS_PROGRAM_H
#define QOG_KERNELS_PROGRAM_H

#include "column.h"

enum { QOG_MOST_OUTPUTS = QOG_MAX_RANK + 4 };

typedef struct qog_program qog_program;

typedef struct qog_step {
    /* QOG_OP_INDEX marks an input, and QOG_OP_CONSTANT or QOG_OP_PARAMETER a known value. */
    qog_op op;
    bool real;       /* the result's type */
    bool on_reals;   /* the operands' type */
    qog_value value; /* if known */
    qog_expr expr;   /* for its bounds and its column */
    unsigned uses;   /* a bit for each of the program's first two inputs that it depends on */
    int count;
    int *
        args; /* earlier steps. A loop has first, last, then its body's inputs from the second on */
    const qog_program *body;
} qog_step;

struct qog_program {
    QOG_GROWING(qog_step) steps;
    QOG_GROWING(int) inputs; /* in a loop's body: its index, then what it takes from outside */
    int output_count;
    int outputs[QOG_MOST_OUTPUTS];
    double work;      /* operations for one run, estimated */
    bool device_only; /* it reads a column that the host does not have */
};

/* The last of `inputs` is the one that varies between neighbouring threads. The outputs have no
 * other free index, and no QOG_OP_SUM. With two inputs, it will run for about that many `cells`. */
const qog_program *qog_program_make(qog_scope *s, qog_exprs inputs, qog_exprs outputs,
                                    double cells);

static inline const qog_step *qog_program_output(const qog_program *program, int k) {
    return &program->steps.items[program->outputs[k]];
}

static inline const qog_step *qog_step_arg(const qog_program *program, const qog_step *step,
                                           int k) {
    return &program->steps.items[step->args[k]];
}

static inline bool qog_step_is_known(const qog_step *step) {
    return step->op == QOG_OP_CONSTANT || step->op == QOG_OP_PARAMETER;
}

/* Whether it is a whole number that 32 bits hold. */
static inline bool qog_step_is_short(const qog_step *step) {
    return !step->real && qog_expr_within(step->expr, -INT32_MAX, INT32_MAX - 1);
}

#endif
