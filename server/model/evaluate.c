/* Evaluating and decoding one solution, from the model and not from its matrix.
 *
 * The variables become tables. Those of a typical solution are mostly zero, so the planner walks
 * their entries, and the work follows the bits that are set. */
#include "checked.h"

enum { VIOLATIONS_LISTED = 16 };

/* One variable's elements, in each way that a term can read them. */
typedef struct decoded {
    qog_table *values, *shifted;
} decoded;

typedef struct evaluation {
    qog_scope *scope;
    qog_checked *model;
    qog_arena *arena;
    qog_result *result;
    qog_map decoded;
    qog_column *bits;
    const qog_values **values;
    const qog_violation **violations;

    const qog_piece *piece; /* the one being walked, */
    qog_exprs outputs;      /* what its rows carry, */
    qog_total total;        /* and its total so far */
} evaluation;

static void *answer(evaluation *v, size_t count, size_t size) {
    void *room = qog_arena_allocate(v->arena, count, size);
    if (!room)
        qog_scope_leave(v->scope, QOG_NO_MEMORY());
    return room;
}

static void report(evaluation *v, const qog_array *array, int64_t count, const qog_value *values,
                   bool real) {
    double *numbers = answer(v, (size_t)count, sizeof *numbers);
    for (int64_t k = 0; k < count; k++)
        numbers[k] = real ? values[k].real + 0.0 : (double)values[k].whole;
    qog_values *entry = answer(v, 1, sizeof *entry);
    *entry = (qog_values){array, count, numbers};
    v->values[v->result->values_count++] = entry;
}

static void decode(evaluation *v, const qog_var *var, const qog_array *array) {
    qog_scope *s = v->scope;
    const qog_shape *shape = &var->shape;
    const uint8_t *bits = v->result->solution + var->first_bit;
    qog_value *shifted = QOG_NEW(s, qog_value, var->size), *values = shifted;
    int64_t *elements = &qog_values_create(s, var->bit_count)->whole,
            *weights = &qog_values_create(s, var->bit_count)->whole;
    qog_var_list_bits(s, var, elements, weights);
    for (int64_t k = 0; k < var->bit_count; k++)
        shifted[elements[k]].whole += bits[k] ? weights[k] : 0;
    decoded *tables = QOG_NEW(s, decoded, 1);
    tables->values = tables->shifted =
        qog_table_derive(s, shape->rank, shape->lengths, var->size, NULL, shifted, false);
    if (var->size && !qog_expr_is(var->low, 0)) {
        bool real;
        values = qog_expr_values(
            s, qog_add(s, var->low, qog_expr_at(s, tables->shifted, shape->indices.items)),
            shape->indices, &real);
        tables->values =
            qog_table_derive(s, shape->rank, shape->lengths, var->size, NULL, values, false);
    }
    qog_map_put(s, &v->decoded, var, tables);
    if (var->kind <= QOG_INTEGER)
        report(v, array, var->size, values, false);
}

static qog_query read_term(evaluation *v, qog_term term) {
    qog_scope *s = v->scope;
    while (term.degree) {
        qog_ref ref = term.refs[0];
        const qog_expr *at = qog_term_at(&term, 0);
        const decoded *tables = qog_map_get(&v->decoded, ref.var);
        qog_expr value =
            ref.reading == QOG_READ_BIT || !tables
                ? qog_expr_load(s, v->bits,
                                qog_var_bit(s, ref.var, at,
                                            tables ? at[ref.var->shape.rank] : qog_whole(s, 0)))
                : qog_expr_at(s, ref.reading == QOG_READ_VALUE ? tables->values : tables->shifted,
                              at);
        term = qog_term_replace(s, term, 0, value);
    }
    return term.q;
}

static qog_expr read_poly(evaluation *v, const qog_poly *p) {
    qog_scope *s = v->scope;
    qog_expr *parts = QOG_NEW(s, qog_expr, p->terms.count + 1);
    parts[0] = p->data;
    for (size_t k = 0; k < p->terms.count; k++)
        parts[k + 1] = qog_query_formula(s, read_term(v, p->terms.items[k]));
    for (size_t step = 1; step <= p->terms.count;
         step *= 2) /* in pairs, so that it stays shallow */
        for (size_t k = 0; k + step <= p->terms.count; k += 2 * step)
            parts[k] = qog_add(s, parts[k], parts[k + step]);
    return parts[0];
}

static qog_total total_terms(evaluation *v, const qog_terms *terms) {
    qog_total total = {0};
    for (size_t k = 0; k < terms->count; k++)
        total = qog_total_add(total, qog_query_total(v->scope, read_term(v, terms->items[k])));
    return total;
}

/* Visits the instances where `guard` holds, which carry `amount`, `weight` and then their own. */
static qog_total walk(evaluation *v, qog_query domain, qog_expr guard, qog_expr amount,
                      qog_expr weight, qog_row_visitor *visit) {
    qog_scope *s = v->scope;
    v->outputs = qog_exprs_of(s, 2, (qog_expr[]){amount, weight});
    v->total = qog_total_whole(0);
    domain.factors = (qog_exprs){0};
    domain.carried = qog_exprs_join(s, v->outputs, domain.carried);
    qog_query_guard(s, &domain, guard);
    qog_query_visit(s, domain, visit, v);
    return v->total;
}

static bool add_penalty(void *context, long double one, const long double *row) {
    evaluation *v = context;
    (void)one;
    qog_total penalty = qog_total_of(v->outputs.items[0], row[0]);
    if (v->piece->form == QOG_FORM_SQUARE)
        penalty = qog_total_multiply(penalty, penalty);
    else if (v->piece->form == QOG_FORM_PAIRS)
        penalty = qog_total_halve(
            qog_total_multiply(penalty, qog_total_add(penalty, qog_total_whole(-1))));
    v->total = qog_total_add(
        v->total, qog_total_multiply(penalty, qog_total_of(v->outputs.items[1], row[1])));
    return true;
}

/* From the residuals, not from their squares multiplied out: it is quicker, and nothing cancels. */
static qog_total penalty_of(evaluation *v, const qog_piece *piece) {
    qog_scope *s = v->scope;
    if (piece->reduced)
        return total_terms(v, &piece->terms);
    qog_expr residual = read_poly(v, &piece->residual);
    qog_expr costs = residual;
    if (piece->form == QOG_FORM_PAIRS)
        costs = qog_or(s, qog_less(s, residual, qog_whole(s, 0)),
                       qog_less(s, qog_whole(s, 1), residual));
    return walk(v, piece->domain, costs, residual, qog_query_product(s, &piece->domain),
                add_penalty);
}

static bool add_violation(void *context, long double one, const long double *row) {
    evaluation *v = context;
    (void)one;
    const qog_piece *piece = v->piece;
    qog_result *result = v->result;
    if (piece->judge.soft) {
        qog_total amount = piece->judge_scale == 1 ? qog_total_of(v->outputs.items[0], row[0])
                                                   : qog_total_real(row[0] / piece->judge_scale);
        v->total =
            qog_total_add(v->total, qog_total_multiply(qog_total_multiply(amount, amount),
                                                       qog_total_of(v->outputs.items[1], row[1])));
    } else if (result->violation_count++ < VIOLATIONS_LISTED) {
        qog_violation *violation = answer(v, 1, sizeof *violation);
        *violation = (qog_violation){piece->judge.name, piece->judge.domain.carried.count,
                                     .amount = (double)(row[0] / piece->judge_scale)};
        for (int k = 0; k < violation->rank; k++) {
            const qog_axis *axis = piece->judge.axes[k];
            violation->index[k] = (int64_t)row[2 + k];
            violation->labels[k] =
                axis && axis->labels ? axis->labels->names[violation->index[k]] : NULL;
        }
        v->violations[result->violations_listed++] = violation;
    }
    return true;
}

/* Counts a hard constraint's violations, or returns what a soft one costs. */
static qog_total judge(evaluation *v, const qog_piece *piece) {
    qog_scope *s = v->scope;
    const qog_demand *d = &piece->judge;
    qog_expr body = read_poly(v, &d->body);
    qog_expr below = d->low ? qog_subtract(s, d->low, body) : qog_whole(s, 0);
    qog_expr above = d->high ? qog_subtract(s, body, d->high) : qog_whole(s, 0);
    qog_expr tolerance = piece->tolerance > 0 ? qog_real(s, piece->tolerance) : qog_whole(s, 0);
    qog_expr broken = qog_or(s, qog_less(s, tolerance, below), qog_less(s, tolerance, above));
    return walk(v, d->domain, broken, qog_max(s, below, above),
                d->soft ? d->weight : qog_whole(s, 1), add_violation);
}

static void total_up(evaluation *v) {
    const qog_checked *model = v->model;
    qog_total sign = qog_total_whole(model->sense == QOG_MAXIMIZE ? -1 : 1);
    qog_query constant = {0};
    qog_query_factor(v->scope, &constant, model->objective.data);
    qog_total cost =
        qog_total_multiply(sign, qog_total_add(qog_query_total(v->scope, constant),
                                               total_terms(v, &model->objective.terms)));
    qog_total energy =
        model->pieces.items[0].reduced ? total_terms(v, &model->pieces.items[0].terms) : cost;
    for (size_t k = 1; k < model->pieces.count; k++) {
        v->piece = &model->pieces.items[k];
        energy = qog_total_add(
            energy, qog_total_multiply(model->weights[k].value, penalty_of(v, v->piece)));
        cost = qog_total_add(cost, judge(v, v->piece));
    }
    if (!isfinite((double)energy.value) || !isfinite((double)cost.value))
        QOG_RAISE(v->scope, QOG_INVALID,
                  "the energy is NaN or infinite; look for a division by zero or a function "
                  "outside its domain, and guard it with 'where' or 'if'");
    v->result->energy = qog_total_number(energy);
    v->result->objective = qog_total_number(qog_total_multiply(sign, cost));
    v->result->feasible = !v->result->violation_count;
}

static void report_let(evaluation *v, const qog_named *named) {
    int64_t count = qog_shape_size(&named->shape);
    bool real = false;
    const qog_value *values = count ? qog_expr_values(v->scope, read_poly(v, &named->formula),
                                                      named->shape.indices, &real)
                                    : NULL;
    report(v, &named->array, count, values, real);
}

static void evaluate(qog_scope *s, void *context) {
    evaluation *v = context;
    const qog_checked *model = v->model;
    qog_result *result = v->result;
    v->scope = s;
    result->solution =
        memcpy(answer(v, (size_t)model->bits, 1), model->bits ? (const void *)result->solution : "",
               (size_t)model->bits);
    result->values = v->values =
        answer(v, model->vars.count + model->reports.count, sizeof *v->values);
    result->violations = v->violations = answer(v, VIOLATIONS_LISTED, sizeof *v->violations);
    v->bits = QOG_NEW(s, qog_column, 1);
    *v->bits =
        (qog_column){.dtype = QOG_I8, .count = model->bits, .host = result->solution, .high = 1};
    for (int64_t k = 0; k < model->bits; k++)
        if (result->solution[k] > 1)
            QOG_RAISE(
                s, QOG_INVALID,
                "a solution has a byte that is neither 0 nor 1; give one such byte for each bit");
    for (size_t k = 0; k < model->vars.count; k++)
        decode(v, model->vars.items[k], model->infos[0].variables[k]->array);
    for (size_t k = 0; k < model->reports.count; k++)
        report_let(v, model->reports.items[k]);
    total_up(v);
}

qog_status qog_checked_evaluate(const qog_job *job, qog_checked *model, const uint8_t *solution,
                                qog_arena *arena, qog_result *result) {
    QOG_TRY(qog_checked_weigh(job, model));
    *result = (qog_result){.bits = model->bits, .solution = solution};
    return qog_scope_call(&model->scope, job, evaluate,
                          &(evaluation){.model = model, .arena = arena, .result = result});
}
