/* Variables, and the bits that encode them. */
#include "bits.h"

#include <inttypes.h>
#include <stdlib.h>

static const long double most_bits = 0x1p60L;

int64_t qog_shape_size(const qog_shape *shape) {
    int64_t size = 1;
    for (int k = 0; k < shape->rank; k++)
        size *= shape->lengths[k];
    return size;
}

void qog_shape_index(qog_scope *s, qog_shape *shape) {
    shape->indices = (qog_exprs){0};
    for (int k = 0; k < shape->rank; k++)
        shape->indices = qog_exprs_with(s, shape->indices,
                                        qog_expr_index(s, 0, qog_most(shape->lengths[k], 1) - 1));
}

qog_expr qog_shape_apply(qog_scope *s, const qog_shape *shape, qog_expr formula,
                         const qog_expr *at) {
    return formula->free.count ? qog_expr_rewrite(qog_substitution(s, shape->indices, at), formula)
                               : formula;
}

static int64_t width_of(const qog_var *var, int64_t span) {
    if (span <= 0 || var->kind == QOG_SPIN)
        return span > 0;
    return var->encoding == QOG_LOG      ? qog_bits_for(span + 1)
           : var->encoding == QOG_ONEHOT ? span + 1
                                         : span;
}

static qog_expr lookup(qog_scope *s, const qog_var *var, int64_t count, const int64_t *keys,
                       const qog_value *values) {
    return qog_expr_at(
        s, qog_table_derive(s, var->shape.rank, var->shape.lengths, count, keys, values, false),
        var->shape.indices.items);
}

static int by_element(const void *a, const void *b) {
    const qog_fixed *x = a, *y = b;
    if (x->element != y->element)
        return x->element < y->element ? -1 : 1;
    return (x->place > y->place) - (x->place < y->place);
}

static void sort_fixed(qog_scope *s, const qog_script *script, qog_var *var) {
    qog_fixed *fixed = var->fixed.items;
    qsort(fixed, var->fixed.count, sizeof *fixed, by_element);
    size_t kept = 1;
    for (size_t k = 1; k < var->fixed.count; k++) {
        if (fixed[k].element != fixed[kept - 1].element)
            fixed[kept++] = fixed[k];
        else if (fixed[k].value != fixed[kept - 1].value)
            qog_script_fail(s, script, fixed[k].place, QOG_INVALID,
                            "an element of '%s' is fixed to both %" PRId64 " and %" PRId64
                            "; keep one of them",
                            var->name, fixed[kept - 1].value, fixed[k].value);
    }
    var->fixed.count = kept;
}

/* Folds the fixed elements into `low` and `span`. Returns the formula that is 1 at each. */
static qog_expr apply_fixed(qog_scope *s, qog_var *var) {
    int64_t count = (int64_t)var->fixed.count;
    int64_t *elements = QOG_NEW(s, int64_t, count), *before = QOG_NEW(s, int64_t, count);
    qog_value *values = QOG_NEW(s, qog_value, count), *ones = QOG_NEW(s, qog_value, count);
    for (int64_t k = 0; k < count; k++) {
        elements[k] = var->fixed.items[k].element;
        before[k] = elements[k] - k;
        values[k].whole = var->fixed.items[k].value;
        ones[k].whole = 1;
    }
    var->skipped = qog_column_wrap(s, elements, count, false);
    var->before = qog_column_wrap(s, before, count, false);
    qog_expr is_fixed = lookup(s, var, count, elements, ones);
    qog_expr value = lookup(s, var, count, elements, values);
    var->low = qog_expr_is(var->low, 0) ? value : qog_select(s, is_fixed, value, var->low);
    var->span = qog_select(s, is_fixed, qog_whole(s, 0), var->span);
    return is_fixed;
}

static long double lay_out_ragged(qog_scope *s, qog_var *var) {
    bool real;
    const qog_value *spans = qog_expr_values(s, var->span, var->shape.indices, &real);
    qog_value *widths = qog_values_create(s, var->size), *starts = qog_values_create(s, var->size);
    long double count = 0;
    for (int64_t k = 0; k < var->size; k++) {
        widths[k].whole = width_of(var, spans[k].whole);
        starts[k].whole = (int64_t)fminl(count, most_bits);
        count += widths[k].whole;
        var->widest = qog_most(var->widest, widths[k].whole);
        var->widest_span = qog_most(var->widest_span, spans[k].whole);
    }
    var->span = lookup(s, var, var->size, NULL, spans);
    var->width = lookup(s, var, var->size, NULL, widths);
    var->starts = qog_column_wrap(s, starts, var->size, false);
    return count;
}

void qog_var_lay_out(qog_scope *s, const qog_script *script, qog_var *var, int64_t first_bit) {
    var->size = qog_shape_size(&var->shape);
    var->first_bit = first_bit;
    bool regular = var->span->low == var->span->high || !var->size;
    if (regular) {
        var->widest_span = var->size ? (int64_t)var->span->low : 0;
        var->widest = width_of(var, var->widest_span);
        var->span = qog_whole(s, var->widest_span);
        var->width = qog_whole(s, var->widest);
    }
    if (var->fixed.count) {
        sort_fixed(s, script, var);
        qog_expr is_fixed = apply_fixed(s, var);
        var->width = regular ? qog_select(s, is_fixed, qog_whole(s, 0), var->width) : NULL;
    }
    long double count = regular ? (long double)(var->size - (int64_t)var->fixed.count) * var->widest
                                : lay_out_ragged(s, var);
    if (first_bit + count > most_bits || (var->encoding == QOG_ONEHOT && var->widest > INT32_MAX))
        qog_script_fail(
            s, script, var->place, QOG_LIMIT,
            "'%s' needs %.3Lg bits; use fewer elements, narrower bounds or the log encoding",
            var->name, count);
    var->bit_count = (int64_t)count;
}

qog_expr qog_var_weight(qog_scope *s, const qog_var *var, const qog_expr *at, qog_expr part) {
    if (var->kind == QOG_SPIN)
        return qog_whole(s, 2);
    if (var->encoding != QOG_LOG || var->widest <= 1)
        return var->encoding == QOG_ONEHOT ? part : qog_whole(s, 1);
    /* 1, 2, 4 and so on, and last whatever is left of the span. */
    qog_expr span = var->starts ? qog_shape_apply(s, &var->shape, var->span, at)
                                : qog_whole(s, var->widest_span);
    qog_expr power =
        qog_expr_apply(s, QOG_OP_POWER, qog_whole(s, 2), qog_clamp(s, part, 0, var->widest - 1));
    return qog_clamp(s, qog_min(s, power, qog_plus(s, qog_subtract(s, span, power), 1)), 1,
                     var->widest_span / 2 + 1);
}

qog_expr qog_var_reach(qog_scope *s, const qog_var *var, const qog_expr *at) {
    qog_expr span = var->starts ? qog_shape_apply(s, &var->shape, var->span, at)
                                : qog_whole(s, var->widest_span);
    if (var->encoding != QOG_ONEHOT)
        return span;
    return qog_quotient(s, qog_multiply(s, span, qog_plus(s, span, 1)), qog_whole(s, 2));
}

qog_expr qog_var_bit(qog_scope *s, const qog_var *var, const qog_expr *at, qog_expr part) {
    qog_expr element = qog_expr_flatten(s, var->shape.rank, var->shape.lengths, at);
    qog_expr start;
    if (var->starts) {
        start = qog_expr_load(s, var->starts, element);
    } else {
        element = var->skipped ? qog_subtract(s, element, qog_expr_search(s, var->skipped, element))
                               : element;
        start = qog_multiply(s, element, qog_whole(s, var->widest));
    }
    return qog_plus(s, qog_clamp(s, qog_add(s, start, part), 0, var->bit_count - 1),
                    var->first_bit);
}

void qog_var_owner(qog_scope *s, const qog_var *var, qog_expr bit, qog_expr *at) {
    qog_expr own = qog_clamp(s, qog_plus(s, bit, -var->first_bit), 0, var->bit_count - 1);
    qog_expr element, part;
    if (var->starts) {
        element = qog_plus(s, qog_expr_search(s, var->starts, qog_plus(s, own, 1)), -1);
        part = qog_subtract(s, own, qog_expr_load(s, var->starts, element));
    } else {
        element = qog_quotient(s, own, qog_whole(s, var->widest));
        part = qog_remainder(s, own, qog_whole(s, var->widest));
        if (var->before)
            element = qog_add(s, element, qog_expr_search(s, var->before, qog_plus(s, element, 1)));
    }
    qog_expr_unflatten(s, var->shape.rank, var->shape.lengths,
                       qog_clamp(s, element, 0, var->size - 1), at);
    at[var->shape.rank] = qog_clamp(s, part, 0, var->widest - 1);
}

qog_exprs qog_var_indices(qog_scope *s, const qog_var *var) {
    qog_shape shape = var->shape;
    qog_shape_index(s, &shape);
    return qog_exprs_with(s, shape.indices, qog_expr_index(s, 0, var->widest - 1));
}

void qog_var_list_bits(qog_scope *s, const qog_var *var, int64_t *elements, int64_t *weights) {
    if (!var->bit_count)
        return;
    qog_expr slot = qog_expr_index(s, 0, var->bit_count - 1);
    qog_expr at[QOG_MAX_RANK + 1];
    qog_var_owner(s, var, qog_plus(s, slot, var->first_bit), at);
    qog_expr outputs[] = {qog_expr_flatten(s, var->shape.rank, var->shape.lengths, at),
                          qog_var_weight(s, var, at, at[var->shape.rank])};
    qog_task task = qog_task_make(s, slot, (qog_exprs){2, outputs});
    qog_task_fill(s, &task, 0, task.count, s->job->backend->host, (void *[]){elements, weights});
}
