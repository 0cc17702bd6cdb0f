/* Checking a model's statements in order, and recording what each declares or demands. */
#include "elaborate.h"

#include <string.h>

enum { MOST_FIXED = 1 << 27 };

typedef struct checker {
    qog_elaborator e;
    const qog_source *source;
    qog_place objective;
    qog_map constraints; /* their names */
} checker;

static void check_param(checker *c, const qog_statement *statement) {
    qog_elaborator *e = &c->e;
    const char *given = NULL;
    for (size_t k = 0; k < c->source->param_count; k++)
        given = strcmp(c->source->params[k].name, statement->name) == 0 ? c->source->params[k].value
                                                                        : given;
    if (!given && !statement->value)
        QOG_REJECT(e, statement->place, "parameter '%s' has no value; give it with --set %s=VALUE",
                   statement->name, statement->name);
    qog_param *param = QOG_NEW(e->scope, qog_param, 1);
    *param =
        (qog_param){statement->name,
                    given ? strcmp(given, "auto") == 0 : qog_syntax_is_auto(e, statement->value),
                    qog_number_from_whole(0)};
    if (given && !param->automatic && !qog_number_parse(given, &param->value))
        QOG_RAISE(e->scope, QOG_INVALID,
                  "'%.60s' is not a value for parameter '%s'; give a decimal number, or auto for a "
                  "weight",
                  given, statement->name);
    if (!given && !param->automatic) {
        qog_expr x = qog_elaborate_known(e, statement->value, "a parameter's value");
        bool whole = x->low == floorl(x->low) && fabsl(x->low) < (x->real ? 0x1p53L : 0x1p63L);
        param->value =
            whole ? qog_number_from_whole((int64_t)x->low) : qog_number_from_real(x->value.real);
    }
    qog_symbol *symbol = qog_symbol_declare(e, statement->name, statement->place, "a parameter");
    qog_total value = param->value.whole ? qog_total_whole(qog_number_whole(&param->value))
                                         : qog_total_real(param->value.value);
    symbol->automatic = param->automatic;
    symbol->named.formula = qog_poly_of(qog_total_expr(e->scope, value));
    QOG_PUSH(e->scope, &e->model->params, param);
}

static void check_size(qog_elaborator *e, const qog_statement *statement, const qog_shape *shape) {
    if (qog_exprs_volume(shape->indices) > 0x1p60)
        qog_script_fail(e->scope, &e->model->script, statement->place, QOG_LIMIT,
                        "'%s' has over 2^60 elements; use fewer", statement->name);
}

static void check_data(checker *c, const qog_statement *statement) {
    qog_table *table = NULL;
    for (size_t k = 0; k < c->source->table_count; k++)
        table = strcmp(c->source->tables[k].name, statement->name) == 0 ? c->source->tables[k].table
                                                                        : table;
    if (table)
        qog_table_hold(c->e.scope, table);
    qog_symbol *symbol = qog_symbol_declare(&c->e, statement->name, statement->place, "a table");
    qog_data_bind(&c->e, statement, table, &symbol->named);
    check_size(&c->e, statement, &symbol->named.shape);
    QOG_PUSH(c->e.scope, &c->e.model->tables, &symbol->named);
}

/* Adds an axis that has an index, which comes into scope. `rest` gives it its range. */
static void add_indexed_axis(qog_elaborator *e, qog_shape *shape, qog_binder binder,
                             const qog_syntax *const *rest, size_t count) {
    qog_query range = qog_binders_enter(e, &(qog_binders){.list = {&binder, 1, 1}}, rest, count);
    qog_expr index = range.indices.items[0];
    if (index->low != 0 || range.guards.count)
        QOG_REJECT(e, binder.place, "an axis runs from 0 to a fixed end; write '%s in 0..LAST'",
                   binder.name);
    shape->lengths[shape->rank] = range.empty ? 0 : qog_index_size(index);
    shape->axes[shape->rank] = e->indices->runs_along;
    const qog_syntax *last = binder.last; /* n - 1 names its axis too */
    if (last && last->kind == QOG_SYNTAX_ADD && qog_syntax_is_name(last->parts.items[0])) {
        const qog_symbol *size = qog_symbol_find(e, last->parts.items[0]->text);
        if (size->axis && size->axis->length == shape->lengths[shape->rank])
            shape->axes[shape->rank] = size->axis;
    }
    shape->indices = qog_exprs_with(e->scope, shape->indices, index);
    shape->rank++;
}

static void check_let(checker *c, const qog_statement *statement) {
    qog_elaborator *e = &c->e;
    qog_named named = {.name = statement->name};
    const qog_syntax *uses[] = {statement->binders.where, statement->value};
    for (size_t k = 0; k < statement->binders.list.count; k++)
        add_indexed_axis(e, &named.shape, statement->binders.list.items[k], uses, 2);
    check_size(e, statement, &named.shape);
    qog_query where =
        qog_binders_enter(e, &(qog_binders){.where = statement->binders.where}, NULL, 0);
    e->saw_variable = false;
    named.formula = qog_poly_sum(e->scope, qog_elaborate(e, statement->value), where);
    qog_symbol *symbol = qog_symbol_declare(e, statement->name, statement->place, "a 'let'");
    symbol->named = named;
    symbol->reported = e->saw_variable;
    if (symbol->reported)
        QOG_PUSH(e->scope, &e->model->reports, &symbol->named);
    else
        QOG_PUSH(e->scope, &e->model->tables, &symbol->named);
}

static void add_variable_axis(qog_elaborator *e, const qog_statement *statement, qog_shape *shape,
                              qog_binder binder) {
    bool unknown = binder.length && qog_syntax_is_name(binder.length) &&
                   !qog_symbol_find(e, binder.length->text);
    if (unknown && !statement->high)
        QOG_REJECT(
            e, binder.place,
            "size '%s' is not declared; declare a table with that axis, or a parameter, above",
            binder.length->text);
    if (binder.length && !unknown) {
        int64_t length = shape->lengths[shape->rank] =
            qog_axis_measure(e, binder.length, &shape->axes[shape->rank]);
        shape->indices = qog_exprs_with(e->scope, shape->indices,
                                        qog_expr_index(e->scope, 0, qog_most(length, 1) - 1));
        shape->rank++;
        return;
    }
    binder.name = unknown ? binder.length->text : binder.name;
    add_indexed_axis(e, shape, binder, (const qog_syntax *[]){statement->low, statement->high}, 2);
}

static void check_variable(checker *c, const qog_statement *statement) {
    qog_elaborator *e = &c->e;
    qog_scope *s = e->scope;
    qog_var *var = QOG_NEW(s, qog_var, 1);
    bool spin = statement->variable == QOG_SPIN;
    *var = (qog_var){.name = statement->name,
                     .place = statement->place,
                     .kind = statement->variable,
                     .encoding = statement->encoding,
                     .low = qog_whole(s, spin ? -1 : 0),
                     .span = qog_whole(s, spin ? 2 : 1)};
    for (size_t k = 0; k < statement->binders.list.count; k++)
        add_variable_axis(e, statement, &var->shape, statement->binders.list.items[k]);
    check_size(e, statement, &var->shape);
    if (statement->high) {
        var->low = qog_context_whole(e, qog_elaborate_data(e, statement->low, "a bound"),
                                     statement->low->place, "this bound");
        qog_expr high = qog_context_whole(e, qog_elaborate_data(e, statement->high, "a bound"),
                                          statement->high->place, "this bound");
        var->span = qog_subtract(s, high, var->low);
        const char *shown;
        if (qog_context_finds(e, qog_less(s, high, var->low), high, &shown))
            QOG_REJECT(e, statement->high->place,
                       "this upper bound is %s, which is below the lower one; correct the bounds",
                       shown);
    }
    qog_symbol_declare(e, statement->name, statement->place, "a variable")->var = var;
    QOG_PUSH(s, &e->model->vars, var);
}

static void check_objective(checker *c, const qog_statement *statement) {
    if (c->objective)
        QOG_REJECT(&c->e, statement->place,
                   "the model already has an objective, on line %d; add the two together",
                   qog_script_line(&c->e.model->script, c->objective));
    c->objective = statement->place;
    c->e.model->sense = statement->sense;
    c->e.model->objective = qog_elaborate(&c->e, statement->value);
}

static void check_constraint(checker *c, const qog_statement *statement) {
    qog_constraint_check(&c->e, statement, &c->constraints);
}

typedef struct fixing {
    qog_scope *scope;
    qog_var *var;
    qog_place place;
} fixing;

static bool add_fixed(void *context, long double one, const long double *row) {
    fixing *self = context;
    (void)one;
    if (self->var->fixed.count == MOST_FIXED)
        QOG_RAISE(self->scope, QOG_LIMIT,
                  "over 2^27 elements of '%s' are fixed; declare only those that are free",
                  self->var->name);
    QOG_PUSH(self->scope, &self->var->fixed,
             ((qog_fixed){(int64_t)row[0], (int64_t)row[1], self->place}));
    return true;
}

static void check_fix(checker *c, const qog_statement *statement) {
    qog_elaborator *e = &c->e;
    qog_scope *s = e->scope;
    const qog_syntax *target = statement->target;
    const qog_symbol *symbol =
        target->kind == QOG_SYNTAX_NAME ? qog_symbol_find(e, target->text) : NULL;
    if (!symbol || !symbol->var)
        QOG_REJECT(e, target->place,
                   "only a variable can be fixed; expected one that is declared above");
    qog_var *var = symbol->var;
    qog_query rows = qog_binders_enter(e, &statement->binders,
                                       (const qog_syntax *[]){target, statement->value}, 2);
    qog_expr at[QOG_MAX_RANK] = {0};
    qog_elaborate_subscripts(e, target, &var->shape, at);
    qog_expr value = qog_context_whole(e, qog_elaborate_data(e, statement->value, "a fixed value"),
                                       statement->value->place, "this value");
    qog_expr above = qog_subtract(s, value, qog_shape_apply(s, &var->shape, var->low, at));
    qog_expr allowed =
        qog_and(s, qog_at_most(s, qog_whole(s, 0), above),
                qog_at_most(s, above, qog_shape_apply(s, &var->shape, var->span, at)));
    const char *shown;
    if (qog_context_finds(e,
                          qog_not(s, var->kind == QOG_SPIN ? qog_and(s, allowed, value) : allowed),
                          value, &shown))
        QOG_REJECT(e, statement->value->place, "'%s' cannot take the value %s; expected %s",
                   var->name, shown,
                   var->kind == QOG_SPIN     ? "-1 or 1"
                   : var->kind == QOG_BINARY ? "0 or 1"
                                             : "one within its bounds");
    rows.carried = qog_exprs_of(
        s, 2, (qog_expr[]){qog_expr_flatten(s, var->shape.rank, var->shape.lengths, at), value});
    qog_query_visit(s, rows, add_fixed, &(fixing){s, var, statement->place});
}

static void check_require(checker *c, const qog_statement *statement) {
    qog_requirement_check(&c->e, statement);
}

/* Fails unless a statement of that kind declares the name. */
static void check_declared(qog_scope *s, const qog_statements *statements, qog_statement_kind kind,
                           const char *name) {
    const char *noun = kind == QOG_STATEMENT_PARAM ? "parameter" : "table";
    const char *names = NULL;
    for (size_t k = 0; k < statements->count; k++) {
        const qog_statement *other = &statements->items[k];
        if (other->kind > QOG_STATEMENT_DATA || strcmp(other->name, name) != 0)
            continue;
        if (other->kind == kind)
            return;
        QOG_RAISE(s, QOG_INVALID,
                  kind == QOG_STATEMENT_PARAM
                      ? "'%.80s' is a table, not a parameter; give it with --data %.80s=FILE"
                      : "'%.80s' is a parameter, not a table; give it with --set %.80s=VALUE",
                  name, name);
    }
    for (size_t k = 0; k < statements->count && (!names || strlen(names) < 400); k++)
        if (statements->items[k].kind == kind)
            names = qog_scope_print(s, "%s%s%s", names ? names : "", names ? ", " : "",
                                    statements->items[k].name);
    QOG_RAISE(s, QOG_INVALID, "the model has no %s '%.80s'; %s%s", noun, name,
              names ? "it has " : "leave it out", names ? names : "");
}

void qog_checked_read(qog_checked *model, const qog_source *source) {
    static void (*const checks[])(checker *, const qog_statement *) = {
        [QOG_STATEMENT_PARAM] = check_param,
        [QOG_STATEMENT_DATA] = check_data,
        [QOG_STATEMENT_LET] = check_let,
        [QOG_STATEMENT_VARIABLE] = check_variable,
        [QOG_STATEMENT_OBJECTIVE] = check_objective,
        [QOG_STATEMENT_CONSTRAINT] = check_constraint,
        [QOG_STATEMENT_FIX] = check_fix,
        [QOG_STATEMENT_REQUIRE] = check_require};
    qog_scope *s = &model->scope;
    checker c = {.e = {.scope = s, .model = model}, .source = source};
    qog_statements statements = qog_script_parse(s, &model->script);
    if (!statements.count)
        QOG_REJECT(&c.e, model->script.text,
                   "the model is empty; declare a variable, as in 'binary x[3]'");
    for (size_t k = 0; k < source->param_count; k++)
        check_declared(s, &statements, QOG_STATEMENT_PARAM, source->params[k].name);
    for (size_t k = 0; k < source->table_count; k++)
        check_declared(s, &statements, QOG_STATEMENT_DATA, source->tables[k].name);
    model->objective = qog_poly_of(qog_whole(s, 0));
    for (size_t k = 0; k < statements.count; k++) {
        qog_scope_poll(s);
        checks[statements.items[k].kind](&c, &statements.items[k]);
        c.e.indices = NULL;
        c.e.context = (qog_query){0};
    }
    qog_data_doubt_order(model);
    model->sense = source->has_sense ? source->sense : model->sense;
}
