/* Making expression nodes: one node for each distinct expression, typed, bounded and folded. */
#include "expr.h"

#include "cpu/lanes.h"
#include "table_forms.h"

#include <string.h>

enum { DEEPEST = 4000, MOST_NODES = 1 << 22 };

static uint32_t hash_of(const struct qog_node *node) {
    uint64_t hash = node->op + (uintptr_t)node->object;
    if (node->op == QOG_OP_CONSTANT)
        hash += (uint64_t)node->value.whole;
    for (int k = 0; k <= node->count; k++) {
        hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15ULL;
        hash += k < node->count ? node->args[k]->id : 0;
    }
    return (uint32_t)(hash >> 32);
}

static bool same(qog_expr x, qog_expr y) {
    if (x->hash != y->hash || x->op != y->op || x->object != y->object || x->count != y->count)
        return false;
    if (x->op == QOG_OP_CONSTANT)
        return x->real == y->real && x->overflowed == y->overflowed &&
               x->value.whole == y->value.whole;
    return memcmp(x->args, y->args, (size_t)x->count * sizeof(qog_expr)) == 0;
}

static qog_expr *slot_of(const qog_scope *s, qog_expr node) {
    for (size_t place = node->hash;; place++) {
        qog_expr *slot = &s->nodes[place & (s->node_capacity - 1)];
        if (!*slot || same(*slot, node))
            return slot;
    }
}

static qog_expr find(const qog_scope *s, struct qog_node *node) {
    node->hash = hash_of(node);
    qog_expr found = NULL;
    for (; s && !found; s = s->parent)
        found = s->node_count ? *slot_of(s, node) : NULL;
    return found;
}

static struct qog_node *keep(qog_scope *s, const struct qog_node *node) {
    if (node->depth > DEEPEST || s->next_id > MOST_NODES)
        QOG_RAISE(s, QOG_LIMIT,
                  "the model's formulas are too long to compile, at over %d operations deep or %d "
                  "in all; put their numbers in tables, and use sums over indices",
                  DEEPEST, MOST_NODES);
    struct qog_node *kept = QOG_NEW(s, struct qog_node, 1);
    *kept = *node;
    kept->id = ++s->next_id;
    return kept;
}

static qog_expr intern(qog_scope *s, const struct qog_node *node) {
    if (2 * s->node_count >= s->node_capacity) {
        qog_expr *old = s->nodes;
        size_t old_capacity = s->node_capacity;
        size_t capacity = old_capacity ? 4 * old_capacity : 512;
        s->nodes = QOG_NEW(s, qog_expr, capacity);
        s->node_capacity = capacity;
        for (size_t k = 0; k < old_capacity; k++)
            if (old[k])
                *slot_of(s, old[k]) = old[k];
    }
    qog_expr kept = keep(s, node);
    s->node_count++;
    return *slot_of(s, kept) = kept;
}

static void set_value(struct qog_node *node, qog_value value) {
    node->known = true;
    node->value = value;
    node->cost = 0;
    node->low = node->high = node->real ? (long double)value.real : (long double)value.whole;
    if (!isfinite(node->low)) {
        node->low = -INFINITY;
        node->high = INFINITY;
    }
}

static qog_expr constant(qog_scope *s, bool real, bool overflowed, qog_value value) {
    struct qog_node node = {.op = QOG_OP_CONSTANT, .real = real, .overflowed = overflowed};
    set_value(&node, value);
    qog_expr found = find(s, &node);
    return found ? found : intern(s, &node);
}

qog_expr qog_whole(qog_scope *s, int64_t value) {
    if (value == INT64_MIN) /* so that every whole number can be negated */
        return qog_expr_overflowed(s, -0x1p63);
    if (value < -1 || value >= QOG_SMALL_WHOLES - 1)
        return constant(s, false, false, (qog_value){.whole = value});
    if (!s->smalls[value + 1])
        s->smalls[value + 1] = constant(s, false, false, (qog_value){.whole = value});
    return s->smalls[value + 1];
}

qog_expr qog_expr_overflowed(qog_scope *s, double value) {
    return constant(s, true, true, (qog_value){.real = value});
}

qog_expr qog_real(qog_scope *s, double value) {
    return constant(s, true, false, (qog_value){.real = value});
}

qog_expr qog_expr_parameter(qog_scope *s, bool real, qog_value value) {
    struct qog_node node = {.op = QOG_OP_PARAMETER, .real = real};
    set_value(&node, value);
    return keep(s, &node);
}

qog_expr qog_expr_index(qog_scope *s, int64_t first, int64_t last) {
    struct qog_node *index =
        keep(s, &(struct qog_node){.op = QOG_OP_INDEX, .low = first, .high = last});
    qog_expr self = index;
    index->free = qog_exprs_of(s, 1, &self);
    return index;
}

static qog_exprs unite(qog_scope *s, qog_exprs a, qog_exprs b) {
    int fresh = 0;
    for (int k = 0; k < b.count; k++)
        fresh += !qog_exprs_has(a, b.items[k]);
    if (!fresh || a.count + fresh == b.count)
        return fresh ? b : a;
    qog_expr *items = QOG_NEW(s, qog_expr, a.count + fresh);
    for (int i = 0, j = 0, k = 0; k < a.count + fresh; k++) {
        bool from_a = j == b.count || (i < a.count && a.items[i]->id <= b.items[j]->id);
        items[k] = from_a ? a.items[i++] : b.items[j];
        j += j < b.count && b.items[j] == items[k];
    }
    return (qog_exprs){a.count + fresh, items};
}

static void inherit(qog_scope *s, struct qog_node *node) {
    bool costly = (node->op > QOG_OP_SQRT && qog_op_is_real(node->op)) || node->op == QOG_OP_POWER;
    node->cost = costly ? 40 : node->op == QOG_OP_SQRT || node->op == QOG_OP_MIX ? 6 : 1;
    for (int k = 0; k < node->count; k++) {
        qog_expr arg = node->args[k];
        bool body = qog_op_is_loop(node->op) && k == QOG_LOOP_BODY;
        node->cost += body ? (arg->cost + 1) * node->trips : arg->cost;
        node->depth = arg->depth >= node->depth ? arg->depth + 1 : node->depth;
        node->free = unite(s, node->free, arg->free);
    }
    if (qog_op_is_loop(node->op))
        node->free = qog_exprs_without(s, node->free, node->args[QOG_LOOP_INDEX]);
}

static bool fold_lookup(const struct qog_node *node, qog_value *value) {
    int64_t subscripts[QOG_MAX_RANK] = {0};
    for (int k = 0; k < node->count; k++)
        subscripts[k] = node->args[k]->value.whole;
    if (node->op == QOG_OP_AT)
        return qog_table_read(node->table, subscripts, value);
    if (!node->column->host)
        return false;
    if (node->op == QOG_OP_LOAD)
        *value = qog_column_read(node->column, subscripts[0]);
    else
        value->whole = qog_search(node->column->host, node->column->count, subscripts[0]);
    return true;
}

static bool fold(const struct qog_node *node, qog_value *value) {
    if (qog_op_is_loop(node->op))
        return false;
    bool on_reals = node->real;
    for (int k = 0; k < node->count; k++) {
        if (!node->args[k]->known)
            return false;
        on_reals |= node->args[k]->real;
    }
    if (node->object)
        return fold_lookup(node, value);
    qog_value operands[3] = {0};
    for (int k = 0; k < node->count; k++) {
        operands[k] = node->args[k]->value;
        if (on_reals && !node->args[k]->real)
            operands[k].real = (double)operands[k].whole;
    }
    *value = qog_lanes_fold(node->op, on_reals, operands);
    return true;
}

static qog_expr finish(qog_scope *s, struct qog_node *node) {
    qog_expr found = find(s, node);
    if (found)
        return found;
    inherit(s, node);
    qog_node_bound(node);
    qog_value value;
    if (!fold(node, &value))
        return intern(s, node);
    /* What comes from a parameter or a table keeps its form, so that it stays an argument. So does
     * what has overflowed, so that a total can do it again in 128 bits. */
    bool literal = !node->object && !node->overflowed;
    for (int k = 0; k < node->count; k++)
        literal &= node->args[k]->op == QOG_OP_CONSTANT;
    if (literal)
        return constant(s, node->real, false, value);
    set_value(node, value);
    return intern(s, node);
}

qog_expr qog_expr_make(qog_scope *s, qog_op op, void *object, int count, const qog_expr *args) {
    struct qog_node node = {.op = op, .object = object, .count = count};
    for (int k = 0; k < count; k++)
        node.args[k] = args[k];
    return finish(s, &node);
}

qog_expr qog_expr_loop(qog_scope *s, qog_op op, qog_expr index, qog_expr first, qog_expr last,
                       qog_expr body, double trips) {
    bool adds = op == QOG_OP_SUM || op == QOG_OP_LOOP_ADD;
    if (adds && (qog_expr_is(body, 0) || last->high < first->low))
        return qog_whole(s, 0);
    if (!adds && !qog_expr_uses(body, index))
        return body;
    struct qog_node node = {
        .op = op, .trips = trips, .count = 4, .args = {index, first, last, body}};
    return finish(s, &node);
}
