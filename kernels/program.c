/* Putting expressions in order as steps, with conversions spelled out and what does not change in
 * a loop moved out of it. */
#include "program.h"

#include "sort.h"
#include "table_forms.h"

typedef struct builder {
    qog_scope *scope;
    qog_program *program;
    qog_expr index;  /* in a loop's body */
    qog_map done[2]; /* from an expression to its step: as it is, and converted to a real */
    QOG_GROWING(qog_expr) taken;
} builder;

static int add_step(builder *b, qog_step step) {
    for (int k = 0; k < step.count; k++)
        step.uses |= b->program->steps.items[step.args[k]].uses;
    QOG_PUSH(b->scope, &b->program->steps, step);
    return (int)b->program->steps.count - 1;
}

static int remember(builder *b, qog_expr x, bool converted, int step) {
    int *kept = QOG_NEW(b->scope, int, 1);
    *kept = step;
    qog_map_put(b->scope, &b->done[converted], x, kept);
    return step;
}

static int add_input(builder *b, qog_expr x) {
    size_t number = b->program->inputs.count;
    int step = add_step(b, (qog_step){.op = QOG_OP_INDEX,
                                      .real = x->real,
                                      .expr = x,
                                      .uses = number < 2 ? 1U << number : 0});
    QOG_PUSH(b->scope, &b->program->inputs, step);
    QOG_PUSH(b->scope, &b->taken, x);
    return remember(b, x, false, step);
}

static int place(builder *b, qog_expr x, bool as_real);

static int place_loop(builder *b, qog_expr x) {
    builder inner = {.scope = b->scope,
                     .program = QOG_NEW(b->scope, qog_program, 1),
                     .index = x->args[QOG_LOOP_INDEX]};
    add_input(&inner, inner.index);
    inner.program->outputs[inner.program->output_count++] =
        place(&inner, x->args[QOG_LOOP_BODY], x->real);

    qog_step step = {
        .op = x->op, .real = x->real, .on_reals = x->real, .expr = x, .body = inner.program};
    step.count = (int)inner.taken.count + 1;
    step.args = QOG_NEW(b->scope, int, step.count);
    step.args[0] = place(b, x->args[QOG_LOOP_FIRST], false);
    step.args[1] = place(b, x->args[QOG_LOOP_LAST], false);
    for (int k = 2; k < step.count; k++)
        step.args[k] = place(b, inner.taken.items[k - 1], false);
    b->program->work += 4 + x->trips * (inner.program->work + 2);
    b->program->device_only |= inner.program->device_only;
    return add_step(b, step);
}

static int place_operation(builder *b, qog_expr x) {
    qog_step step = {.op = x->op, .real = x->real, .expr = x, .count = x->count};
    step.args = QOG_NEW(b->scope, int, x->count);
    step.on_reals = x->real && !x->object;
    double own_cost = x->cost;
    for (int k = 0; k < x->count; k++) {
        step.on_reals |= x->args[k]->real;
        own_cost -= x->args[k]->cost;
    }
    for (int k = 0; k < x->count; k++)
        step.args[k] = place(b, x->args[k], step.on_reals && !(x->op == QOG_OP_SELECT && k == 0));
    b->program->work +=
        x->op == QOG_OP_SEARCH ? fmin((double)x->column->count, 16) : fmin(fmax(own_cost, 1), 40);
    b->program->device_only |= x->object && !x->column->host;
    return add_step(b, step);
}

static int place_known(builder *b, qog_expr x, bool converted) {
    qog_op op = x->op == QOG_OP_CONSTANT ? QOG_OP_CONSTANT : QOG_OP_PARAMETER;
    qog_value value = converted ? (qog_value){.real = (double)x->value.whole} : x->value;
    return add_step(b,
                    (qog_step){.op = op, .real = x->real || converted, .value = value, .expr = x});
}

static int place(builder *b, qog_expr x, bool as_real) {
    bool converted = as_real && !x->real;
    const int *done = qog_map_get(&b->done[converted], x);
    if (done)
        return *done;
    if (x->known)
        return remember(b, x, converted, place_known(b, x, converted));
    if (converted) {
        qog_step step = {.op = QOG_OP_TO_REAL,
                         .real = true,
                         .expr = x,
                         .count = 1,
                         .args = QOG_NEW(b->scope, int, 1)};
        step.args[0] = place(b, x, false);
        return remember(b, x, true, add_step(b, step));
    }
    if (b->index && !qog_expr_uses(x, b->index))
        return add_input(b, x);
    if (x->op == QOG_OP_INDEX || x->op == QOG_OP_SUM)
        QOG_RAISE(b->scope, QOG_FAILED,
                  "the compiler left an index unplanned; please report this model");
    return remember(b, x, false, qog_op_is_loop(x->op) ? place_loop(b, x) : place_operation(b, x));
}

static qog_expr lower_lookup(qog_rewriter *rewriter, qog_expr x) {
    if (x->op != QOG_OP_AT || x->known)
        return x->known ? x : NULL;
    qog_exprs subscripts = qog_exprs_rewrite(rewriter, (qog_exprs){x->count, x->args});
    return qog_table_lower(rewriter->scope, x->table, subscripts.items,
                           *(qog_cell_kernel *)rewriter->context);
}

const qog_program *qog_program_make(qog_scope *s, qog_exprs inputs, qog_exprs outputs,
                                    double cells) {
    builder b = {.scope = s, .program = QOG_NEW(s, qog_program, 1)};
    for (int k = 0; k < inputs.count; k++)
        add_input(&b, inputs.items[k]);
    qog_cell_kernel kernel = {inputs.count > 1 ? inputs.items[1] : NULL, cells};
    qog_rewriter lowering = {.scope = s, .replace = lower_lookup, .context = &kernel};
    for (int k = 0; k < outputs.count; k++) {
        qog_expr output = outputs.items[k];
        qog_expr lowered = qog_expr_rewrite(&lowering, output);
        if (lowered->real && !output->real)
            lowered = qog_clamp(s, lowered, (int64_t)output->low, (int64_t)output->high);
        b.program->outputs[b.program->output_count++] = place(&b, lowered, output->real);
    }
    b.program->work += outputs.count;
    return b.program;
}
