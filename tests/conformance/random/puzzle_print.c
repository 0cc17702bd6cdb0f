/* Turns a puzzle into source text and a recipe. */
#include "puzzle.h"

#include "fail.h"
#include "number.h"

/* How tightly an expression holds together. One that is looser than its place gets brackets. */
typedef enum level { LOOSE, EITHER, BOTH, COMPARISON, SUM, PREFIX, PRODUCT, POWER, ATOM } level;

static const struct spelling {
    const char *word;
    level level; /* ATOM for a function */
} spellings[] = {
    [OP_ADD] = {"+", SUM},
    [OP_SUBTRACT] = {"-", SUM},
    [OP_MULTIPLY] = {"*", PRODUCT},
    [OP_DIVIDE] = {"/", PRODUCT},
    [OP_FLOOR_DIVIDE] = {"//", PRODUCT},
    [OP_MODULO] = {"%", PRODUCT},
    [OP_POWER] = {"^", POWER},
    [OP_LESS] = {"<", COMPARISON},
    [OP_AT_MOST] = {"<=", COMPARISON},
    [OP_GREATER] = {">", COMPARISON},
    [OP_AT_LEAST] = {">=", COMPARISON},
    [OP_EQUAL] = {"==", COMPARISON},
    [OP_UNEQUAL] = {"!=", COMPARISON},
    [OP_AND] = {"and", BOTH},
    [OP_OR] = {"or", EITHER},
    [OP_NOT] = {"not ", BOTH},
    [OP_NEGATE] = {"-", PREFIX},
    [OP_ABS] = {"abs", ATOM},
    [OP_SIGN] = {"sign", ATOM},
    [OP_SQRT] = {"sqrt", ATOM},
    [OP_FLOOR] = {"floor", ATOM},
    [OP_CEIL] = {"ceil", ATOM},
    [OP_ROUND] = {"round", ATOM},
    [OP_MIN] = {"min", ATOM},
    [OP_MAX] = {"max", ATOM},
    [OP_IF] = {"if", LOOSE},
    [OP_SUM] = {"sum", PREFIX},
    [OP_SMALLEST] = {"min", PREFIX},
    [OP_LARGEST] = {"max", PREFIX},
};

static const char size_names[AXES] = {'n', 'm', 'k'};
static const char index_names[MOST_INDICES + 1] = "ijlpqrstuvwz";

static void print_node(qog_text *text, const node *tree, level place);

/* Whether the index is a whole subscript somewhere in the tree, which gives it a range. */
static bool subscripts(const node *tree, int slot) {
    if (!tree)
        return false;
    const node *operands[] = {tree->a, tree->b, tree->c, tree->loop ? tree->loop->where : NULL};
    for (size_t at = 0; at < QOG_COUNT(operands); at++) {
        const node *operand = operands[at];
        if (operand && tree->op == OP_ELEMENT && operand->op == OP_INDEX && operand->which == slot)
            return true;
        if (subscripts(operand, slot))
            return true;
    }
    return false;
}

static void print_loop(qog_text *text, const loop *over, const node *body) {
    for (int at = 0; at < over->count; at++) {
        const counter *index = &over->counters[at];
        qog_text_print(text, "%s%c", at ? ", " : "", index_names[index->slot]);
        if (index->low) {
            qog_text_print(text, " in ");
            print_node(text, index->low, SUM);
            qog_text_print(text, "..");
            print_node(text, index->high, SUM);
        } else if (index->spelled ||
                   !(subscripts(body, index->slot) || subscripts(over->where, index->slot))) {
            qog_text_print(text, " in 0..%c-1", size_names[index->axis]);
        }
    }
    if (over->where) {
        qog_text_print(text, " where ");
        print_node(text, over->where, EITHER);
    }
}

static void print_operands(qog_text *text, const node *tree, const char *brackets) {
    if (!tree->a)
        return;
    qog_text_append(text, brackets, 1);
    print_node(text, tree->a, LOOSE);
    if (tree->b) {
        qog_text_print(text, ", ");
        print_node(text, tree->b, LOOSE);
    }
    qog_text_append(text, brackets + 1, 1);
}

static void print_operation(qog_text *text, const node *tree) {
    struct spelling spelling = spellings[tree->op];
    if (tree->loop) {
        qog_text_print(text, "%s(", spelling.word);
        print_loop(text, tree->loop, tree->a);
        qog_text_print(text, ") ");
        print_node(text, tree->a, tree->a->loop ? PREFIX : PRODUCT);
    } else if (tree->op == OP_IF) {
        qog_text_print(text, "if ");
        print_node(text, tree->a, EITHER);
        qog_text_print(text, " then ");
        print_node(text, tree->b, EITHER);
        qog_text_print(text, " else ");
        print_node(text, tree->c, LOOSE);
    } else if (spelling.level == ATOM) {
        qog_text_print(text, "%s", spelling.word);
        print_operands(text, tree, "()");
    } else if (!tree->b) {
        qog_text_print(text, "%s", spelling.word);
        print_node(text, tree->a, POWER);
    } else {
        bool chains = spelling.level != COMPARISON && spelling.level != POWER;
        print_node(text, tree->a, chains ? spelling.level : spelling.level + 1);
        qog_text_print(text, " %s ", spelling.word);
        print_node(text, tree->b, spelling.level + 1);
    }
}

static void print_node(qog_text *text, const node *tree, level place) {
    level own = tree->op > OP_ELEMENT ? spellings[tree->op].level
                : tree->number < 0    ? PREFIX
                                      : ATOM;
    if (own < place)
        qog_text_print(text, "(");
    switch (tree->op) {
    case OP_NUMBER: qog_text_print(text, "%s", qog_number_from_real(tree->number).text); break;
    case OP_SIZE: qog_text_append(text, &size_names[tree->which], 1); break;
    case OP_INDEX: qog_text_append(text, &index_names[tree->which], 1); break;
    case OP_ELEMENT:
        qog_text_print(text, "%s", tree->array->name);
        print_operands(text, tree, "[]");
        break;
    default: print_operation(text, tree); break;
    }
    if (own < place)
        qog_text_print(text, ")");
}

static void print_declared(qog_text *text, const char *word, const array *item) {
    qog_text_print(text, "%s %s%s", word, item->name, item->rank ? "[" : "");
    if (item->over.count)
        print_loop(text, &item->over, item->body);
    for (int axis = 0; axis < item->rank && !item->over.count; axis++)
        qog_text_print(text, "%s%c", axis ? ", " : "", size_names[item->axes[axis]]);
    qog_text_print(text, "%s", item->rank ? "]" : "");
}

static void print_variable(qog_text *text, const array *item) {
    static const char *const kinds[] = {"binary", "spin", "integer"};
    static const char *const encodings[] = {"log", "unary", "onehot", "domainwall"};
    print_declared(text, kinds[item->kind], item);
    if (item->kind == QOG_INTEGER) {
        qog_text_print(text, " in ");
        print_node(text, item->low, SUM);
        qog_text_print(text, "..");
        print_node(text, item->high, SUM);
        if (item->encoding != QOG_LOG || item->number % 2)
            qog_text_print(text, " encoding %s", encodings[item->encoding]);
    }
}

static void print_for(qog_text *text, const loop *over, const node *body) {
    if (over->count == 0)
        return;
    qog_text_print(text, "for (");
    print_loop(text, over, body);
    qog_text_print(text, ") ");
}

static void print_rule(qog_text *text, const rule *item) {
    if (item->name[0])
        qog_text_print(text, "%s: ", item->name);
    print_for(text, &item->over,
              &(node){.op = OP_ADD, .a = item->left, .b = item->right, .c = item->low});
    if (item->low) {
        print_node(text, item->low, SUM);
        qog_text_print(text, " <= ");
    }
    print_node(text, item->left, SUM);
    qog_text_print(text, " %s ", spellings[item->relation].word);
    print_node(text, item->right, SUM);
    if (item->resolution != 0)
        qog_text_print(text, " resolution %g", item->resolution);
    qog_text_print(text, "%s%s", item->soft ? " soft" : "", item->weight ? " weight " : "");
    if (item->weight)
        print_node(text, item->weight, SUM);
    qog_text_print(text, "\n");
}

static void print_declarations(const puzzle *made, qog_text *text) {
    bool in_data[AXES] = {false};
    for (array *item = NULL; (item = puzzle_next(made, ROLE_DATA, item));)
        for (int axis = 0; axis < item->rank; axis++)
            in_data[item->axes[axis]] = true;
    for (int axis = 0; axis < AXES; axis++)
        if (made->size_is_param[axis] || !in_data[axis])
            qog_text_print(text, "param %c = %d\n", size_names[axis], made->sizes[axis]);
    for (role next = ROLE_PARAM; next <= ROLE_LET; next++) {
        for (array *item = NULL; (item = puzzle_next(made, next, item));) {
            if (next == ROLE_VARIABLE)
                print_variable(text, item);
            else
                print_declared(text, (const char *[]){"param", "data", "", "let"}[next], item);
            if (next == ROLE_PARAM || next == ROLE_LET) {
                qog_text_print(text, " = ");
                print_node(text, item->body ? item->body : &(node){.number = item->values[0]},
                           LOOSE);
            }
            qog_text_print(text, "\n");
        }
    }
}

void puzzle_print_source(const puzzle *made, qog_text *text) {
    print_declarations(made, text);
    if (made->objective) {
        qog_text_print(text, "%s ", made->maximize ? "maximize" : "minimize");
        print_node(text, made->objective, LOOSE);
        qog_text_print(text, "\n");
    }
    for (int at = 0; at < made->rule_count; at++)
        print_rule(text, &made->rules[at]);
    for (const fixing *item = made->fixings; item < made->fixings + made->fixing_count; item++) {
        qog_text_print(text, "fix ");
        print_for(text, &item->over, item->element);
        print_node(text, item->element, ATOM);
        qog_text_print(text, " = %g\n", item->value);
    }
}

void puzzle_print_tables(const puzzle *made, qog_text *text) {
    for (array *item = NULL; (item = puzzle_next(made, ROLE_DATA, item));) {
        int columns = made->sizes[item->axes[item->rank - 1]];
        qog_text_print(text, "# %s, %s:", item->name, item->sparse ? "sparse" : "dense");
        for (int element = 0; element < item->count; element++)
            qog_text_print(text, "%s %s", element && element % columns == 0 ? ";" : "",
                           qog_number_from_real(item->values[element]).text);
        qog_text_print(text, "\n");
    }
}

static qog_status add_table(const puzzle *made, const array *item, qog_recipe *recipe) {
    int64_t shape[2] = {made->sizes[item->axes[0]], 1}, places[2 * MOST_ELEMENTS], count = 0;
    if (item->rank == 2)
        shape[1] = made->sizes[item->axes[1]];
    if (!item->sparse)
        return qog_recipe_set_table(recipe, item->name, item->rank, shape, QOG_F64, item->values);
    double values[MOST_ELEMENTS];
    /* Backwards, and with some of the zeros listed. */
    for (int element = item->count - 1; element >= 0; element--) {
        if (item->values[element] == 0 && element % 5 != 2)
            continue;
        places[count * item->rank + 1] = element % shape[1];
        places[count * item->rank] = element / shape[1];
        values[count++] = item->values[element];
    }
    return qog_recipe_set_sparse(recipe, item->name, item->rank, shape, count, places, QOG_F64,
                                 values);
}

qog_status puzzle_recipe(const puzzle *made, qog_recipe **recipe) {
    qog_text source = {0};
    puzzle_print_source(made, &source);
    *recipe = NULL;
    qog_status status =
        source.failed ? QOG_NO_MEMORY() : qog_recipe_create(source.bytes, "puzzle.qog", recipe);
    qog_text_free(&source);
    for (array *item = NULL; status == QOG_OK && (item = puzzle_next(made, ROLE_DATA, item));)
        status = add_table(made, item, *recipe);
    return status;
}
