/* Guards that pick what a sparse table lacks, and whether a term can do without them. */
#include "gather.h"

bool qog_guard_is_absence(qog_expr guard) {
    for (int side = 0; side < 2 && guard->op == QOG_OP_EQUAL; side++) {
        qog_expr lookup = guard->args[side];
        if (lookup->op == QOG_OP_AT && qog_expr_is(guard->args[1 - side], 0))
            return lookup->table->sparse && !qog_table_spreads(lookup->table);
    }
    return false;
}

static bool is_inside(const qog_expr *subscripts, int rank, const int64_t *lengths) {
    bool inside = true;
    for (int axis = 0; axis < rank; axis++)
        inside &= qog_expr_within(subscripts[axis], 0, lengths[axis] - 1);
    return inside;
}

static qog_expr note_hazard(qog_rewriter *rewriter, qog_expr x) {
    bool *safe = rewriter->context;
    *safe &= qog_expr_is_finite(x) &&
             (x->op != QOG_OP_AT || is_inside(x->args, x->table->rank, x->table->shape));
    return *safe ? NULL : x;
}

/* Off its axis, a cell's formula reads the nearest element, while a walk over entries finds none.
 */
bool qog_term_needs_no_guard(qog_scope *s, const qog_term *term) {
    bool safe = true;
    for (int k = 0; k < 2; k++) {
        const qog_shape *shape = &term->refs[k].var->shape;
        safe &= is_inside(qog_term_at(term, k), shape->rank, shape->lengths);
    }
    qog_exprs_rewrite(
        &(qog_rewriter){.scope = s, .replace = note_hazard, .context = &safe},
        qog_exprs_join(s, qog_exprs_join(s, term->q.guards, term->q.factors), term->q.carried));
    return safe;
}
