/* Checking a constraint, and recording it as one or two demands. */
#include "elaborate.h"

#include <string.h>

/* Records low <= body <= high. The body's data goes over to the bounds. */
static void add_demand(qog_elaborator *e, qog_demand demand, qog_poly body, qog_expr low,
                       qog_expr high) {
    demand.low = low ? qog_subtract(e->scope, low, body.data) : NULL;
    demand.high = high ? qog_subtract(e->scope, high, body.data) : NULL;
    demand.body = (qog_poly){qog_whole(e->scope, 0), body.terms};
    QOG_PUSH(e->scope, &e->model->demands, demand);
}

static void add_comparison(qog_elaborator *e, qog_demand demand, const qog_syntax *node,
                           qog_poly left, qog_poly right) {
    qog_scope *s = e->scope;
    /* Variables that are all on the right keep their sign, so that both spellings are one form. */
    bool turned = !left.terms.count;
    qog_poly body = qog_poly_of(qog_whole(s, 0));
    qog_poly other = turned ? left : right;
    qog_poly_add(s, &body, turned ? right : left);
    qog_poly_add(s, &body,
                 qog_poly_scale(s, (qog_poly){qog_whole(s, 0), other.terms}, qog_whole(s, -1)));
    bool equal = node->op == QOG_OP_EQUAL;
    bool below = node->reversed == turned;
    add_demand(e, demand, body, equal || !below ? other.data : NULL,
               equal || below ? other.data : NULL);
}

static void add_comparisons(qog_elaborator *e, qog_demand demand, const qog_syntax *chain) {
    const qog_syntax *const *links = chain->parts.items;
    qog_poly sides[3];
    sides[0] = qog_elaborate(e, links[0]->parts.items[0]);
    for (size_t k = 0; k < chain->parts.count; k++) {
        if (links[k]->op != QOG_OP_EQUAL && links[k]->op != QOG_OP_LESS_EQUAL)
            QOG_REJECT(e, links[k]->place,
                       "a constraint cannot use '%s'; expected '==', '<=' or '>='", links[k]->text);
        if (k > 1 ||
            (k && (links[k]->op == QOG_OP_EQUAL || strcmp(links[k]->text, links[0]->text) != 0)))
            QOG_REJECT(e, links[k]->place,
                       "this is one comparison too many; expected 'LOW <= expression <= HIGH'");
        sides[k + 1] = qog_elaborate(e, links[k]->parts.items[1]);
    }
    int low = links[0]->reversed ? 2 : 0;
    if (chain->parts.count == 2 && !sides[0].terms.count && !sides[2].terms.count) {
        add_demand(e, demand, sides[1], sides[low].data, sides[2 - low].data);
        return;
    }
    for (size_t k = 0; k < chain->parts.count; k++)
        add_comparison(e, demand, links[k], sides[k], sides[k + 1]);
}

static qog_expr check_weight(qog_elaborator *e, const qog_statement *statement) {
    qog_scope *s = e->scope;
    const qog_syntax *node = statement->weight;
    if (!node || qog_syntax_is_auto(e, node)) {
        if (statement->soft)
            QOG_REJECT(
                e, statement->place,
                "a soft constraint has no automatic weight; give its price, as in 'soft weight 2'");
        return NULL;
    }
    qog_expr weight = qog_elaborate_data(e, node, "a weight");
    weight = weight->free.count ? weight : qog_expr_plan(s, weight, 1);
    qog_expr sound = qog_and(s, qog_at_most(s, qog_whole(s, 0), weight),
                             qog_less(s, weight, qog_real(s, INFINITY)));
    const char *shown;
    if (qog_context_finds(e,
                          qog_not(s, qog_expr_within(weight, 0, 1e300L) ? qog_whole(s, 1) : sound),
                          weight, &shown))
        QOG_REJECT(e, node->place, "this weight is %s; it must be a number that is not negative",
                   shown);
    return weight;
}

void qog_constraint_check(qog_elaborator *e, const qog_statement *statement, qog_map *names) {
    qog_scope *s = e->scope;
    int line = qog_script_line(&e->model->script, statement->place);
    qog_demand demand = {.name = statement->name ? statement->name
                                                 : qog_scope_print(s, "line_%d", line),
                         .place = statement->place,
                         .soft = statement->soft};
    if (qog_map_get(names, demand.name))
        QOG_REJECT(e, statement->place, "another constraint is named '%s'; choose another name",
                   demand.name);
    qog_map_put(s, names, demand.name, statement);
    demand.domain = qog_binders_enter(
        e, &statement->binders, (const qog_syntax *[]){statement->value, statement->weight}, 2);
    const qog_symbol *index = e->indices;
    for (size_t k = statement->binders.list.count; k-- > 0; index = index->outer)
        if (k < QOG_MAX_RANK)
            demand.axes[k] = index->runs_along;
    demand.weight = check_weight(e, statement);
    if (statement->resolution) {
        demand.resolution =
            (double)qog_elaborate_known(e, statement->resolution, "a resolution")->low;
        if (demand.resolution <= 0)
            QOG_REJECT(
                e, statement->resolution->place,
                "a resolution must be above zero; give the smallest difference that matters");
    }
    if (!qog_query_has_rows(s, demand.domain)) {
        const char *warning = qog_scope_print(
            s, "%s:%d: constraint '%s' has no instance; check its ranges and its 'where'",
            e->model->script.origin, line, demand.name);
        QOG_PUSH(s, &e->model->warnings, warning);
        demand.domain.empty = true;
    }
    add_comparisons(e, demand, statement->value);
}
