/* Whole-number expressions as linear forms, for deciding comparisons and solving for indices. */
#include "expr.h"

static const long double largest = 0x1p61L;

static bool add_atom(qog_linear *form, qog_expr atom, int64_t coefficient) {
    int k = 0;
    while (k < form->count && form->atoms[k] != atom)
        k++;
    if (k == QOG_LINEAR_ATOMS)
        return false;
    if (k == form->count) {
        form->atoms[form->count] = atom;
        form->coefficients[form->count++] = 0;
    }
    form->coefficients[k] += coefficient;
    if (fabsl((long double)form->coefficients[k]) > largest)
        return false;
    if (!form->coefficients[k]) {
        form->count--;
        form->atoms[k] = form->atoms[form->count];
        form->coefficients[k] = form->coefficients[form->count];
    }
    return true;
}

/* `budget` stops a walk over shared parts from taking exponential time. */
static bool gather(qog_linear *form, qog_expr x, int64_t scale, int *budget) {
    if (x->real || --*budget < 0 ||
        qog_higher(qog_expr_magnitude(x), 1) * fabsl((long double)scale) > largest)
        return false;
    if (x->known) {
        form->constant += scale * x->value.whole;
        return fabsl((long double)form->constant) <= largest;
    }
    if (x->op == QOG_OP_ADD || x->op == QOG_OP_SUBTRACT)
        return gather(form, x->args[0], scale, budget) &&
               gather(form, x->args[1], x->op == QOG_OP_ADD ? scale : -scale, budget);
    for (int k = 0; k < 2 && x->op == QOG_OP_MULTIPLY; k++) {
        int64_t scaled;
        if (x->args[k]->known)
            return !__builtin_mul_overflow(scale, x->args[k]->value.whole, &scaled) &&
                   gather(form, x->args[1 - k], scaled, budget);
    }
    return add_atom(form, x, scale);
}

bool qog_linear_difference(qog_expr x, qog_expr y, qog_linear *form) {
    int budget = 64;
    form->constant = 0;
    form->count = 0;
    if (!gather(form, x, 1, &budget) || !gather(form, y, -1, &budget))
        return false;
    long double size = fabsl((long double)form->constant);
    for (int k = 0; k < form->count; k++)
        size += fabsl((long double)form->coefficients[k]) * qog_expr_magnitude(form->atoms[k]);
    return size <= largest;
}

void qog_linear_bounds(const qog_linear *form, long double *low, long double *high) {
    *low = *high = form->constant;
    for (int k = 0; k < form->count; k++) {
        long double coefficient = form->coefficients[k];
        *low += coefficient * (coefficient > 0 ? form->atoms[k]->low : form->atoms[k]->high);
        *high += coefficient * (coefficient > 0 ? form->atoms[k]->high : form->atoms[k]->low);
    }
}

qog_expr qog_linear_expr(qog_scope *s, const qog_linear *form, int skip, int64_t sign) {
    qog_expr added = qog_whole(s, sign * form->constant);
    qog_expr taken = qog_whole(s, 0);
    for (int k = 0; k < form->count; k++) {
        int64_t coefficient = sign * form->coefficients[k];
        qog_expr *side = coefficient > 0 ? &added : &taken;
        qog_expr size = qog_whole(s, coefficient > 0 ? coefficient : -coefficient);
        if (k != skip)
            *side = qog_add(s, *side, qog_multiply(s, form->atoms[k], size));
    }
    return qog_subtract(s, added, taken);
}
