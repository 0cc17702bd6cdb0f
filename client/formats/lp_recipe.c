/* From an LP file's program to a recipe: a few lines of source, and every number in a table.
 *
 * The compiler chooses a penalty's form, its scale and its weight for a whole constraint of the
 * source. So rows are sorted into families that can share those choices. */
#include "lp.h"

#include "fail.h"
#include "number.h"
#include "numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum sides { EQUAL, AT_MOST, AT_LEAST, RANGE, SIDES } sides;

/* A narrow row allows two neighbouring values, and a pinned one only its extreme. Neither needs
 * slack. */
typedef enum body { LINEAR, NARROW, QUADRATIC, PINNED, BODIES } body;

/* The decimals that a row's numbers have, up to the most that the compiler scales exactly. */
enum { MOST_DECIMALS = 6, REAL = MOST_DECIMALS + 1, PRECISIONS };

typedef struct family {
    sides sides;
    body body;
    int decimals;
    int64_t count;
    qog_entries linear, quadratic;
    qog_numbers low, high;
    qog_names names;
} family;

typedef struct builder {
    const qog_lp_program *program;
    const qog_reading *reading;
    int64_t n;
    qog_text source;
    qog_numbers low, high;
    family objective, families[SIDES * BODIES * PRECISIONS];
} builder;

static qog_status bound_variable(builder *b, int64_t k) {
    qog_scanner *scanner = b->reading->scanner;
    const qog_lp_variable *variable = &b->program->variables[k];
    const char *name = b->program->variable_names.names[k];
    qog_decimal low = variable->range.low, high = variable->range.high;
    scanner->line = variable->line;
    /* Gurobi and Pyomo write the objective's constant as a continuous variable that is fixed. */
    if (!variable->binary && !variable->general && !(low.is_whole && low.real == high.real))
        return QOG_SCAN_FAIL(scanner,
                             "variable '%.*s' is continuous; list it under Binary, or under "
                             "General with bounds",
                             QOG_LABEL(name));
    low = variable->binary && low.real < 0 ? qog_decimal_from_whole(0) : low;
    high = variable->binary && high.real > 1 ? qog_decimal_from_whole(1) : high;
    low = low.is_whole ? low : qog_decimal_from_double(ceil(low.real));
    high = high.is_whole ? high : qog_decimal_from_double(floor(high.real));
    if (!low.is_whole || !high.is_whole)
        return QOG_SCAN_FAIL(scanner,
                             "integer variable '%.*s' is unbounded; give it %s bound under Bounds",
                             QOG_LABEL(name), low.is_whole ? "an upper" : "a lower");
    if (low.whole > high.whole)
        return QOG_SCAN_FAIL(scanner,
                             "variable '%.*s' has no whole value within its bounds; correct them "
                             "(a lower bound is 0 unless it is given)",
                             QOG_LABEL(name));
    QOG_TRY(qog_numbers_add(&b->low, low));
    return qog_numbers_add(&b->high, high);
}

static int count_decimals(double value, int decimals) {
    for (; isfinite(value) && value != floor(value) && decimals < REAL; decimals++) {
        double scaled = fabs(value) * pow(10, decimals);
        if (scaled < 1e11 && fabs(scaled - round(scaled)) <= 1e-14 * scaled)
            break;
    }
    return decimals;
}

static double span_of(const builder *b, int32_t variable) {
    return qog_numbers_get(&b->high, variable).real - qog_numbers_get(&b->low, variable).real;
}

/* A wrong guess at the body costs slack bits, and nothing else. */
static body judge_body(const builder *b, const qog_lp_row *row, sides kind, int decimals) {
    double least = 0, most = 0;
    bool quadratic = false;
    for (int64_t k = row->first_term; k < row->end_term; k++) {
        const qog_lp_term *term = &b->program->terms[k];
        double reach = term->value.real * span_of(b, term->first);
        double base = term->value.real * qog_numbers_get(&b->low, term->first).real;
        if (term->second >= 0) {
            quadratic = true;
            reach *= span_of(b, term->second);
            base = base != 0 || qog_numbers_get(&b->low, term->second).whole ? NAN : 0;
        }
        least += base + fmin(reach, 0);
        most += base + fmax(reach, 0);
    }
    double low = row->range.low.real, high = row->range.high.real;
    if (quadratic)
        return !decimals && (high == least || low == most) ? PINNED : QUADRATIC;
    double gap = (kind == AT_LEAST ? most : floor(high)) - (kind == AT_MOST ? least : ceil(low));
    return !decimals && kind != EQUAL && (gap == 1 || (gap < 1 && kind != RANGE)) ? NARROW : LINEAR;
}

static bool is_set(const qog_reading *reading, const char *start) {
    for (const char *const *pair = reading->settings; pair && *pair; pair++) {
        if (strncmp(*pair, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

static qog_status check_real(const builder *b, int64_t r, sides kind) {
    if (is_set(b->reading, kind == EQUAL ? "penalty=" : "resolution="))
        return QOG_OK;
    b->reading->scanner->line = b->program->rows[r].line;
    return QOG_SCAN_FAIL(
        b->reading->scanner, "constraint '%.*s' has numbers with more than %d decimals%s",
        QOG_LABEL(b->program->row_names.names[r]), MOST_DECIMALS,
        kind == EQUAL ? ", so no weight is sure to keep it; give one with --set penalty=WEIGHT"
                      : "; give the smallest difference that matters, as in --set "
                        "resolution=1e-4");
}

static qog_status add_terms(const builder *b, family *to, int64_t first, int64_t end) {
    for (int64_t k = first; k < end; k++) {
        const qog_lp_term *term = &b->program->terms[k];
        int64_t key = to->count * b->n + term->first;
        if (term->second < 0) {
            QOG_TRY(qog_entries_add(&to->linear, key, term->value));
        } else if ((double)(to->count + 1) * (double)b->n * (double)b->n < 0x1p60) {
            QOG_TRY(qog_entries_add(&to->quadratic, key * b->n + term->second, term->value));
        } else {
            return QOG_FAIL(
                QOG_LIMIT, "%s: there are too many quadratic rows for so many variables; use fewer",
                b->reading->scanner->stream.name);
        }
    }
    to->count++;
    return QOG_OK;
}

static qog_status sort_row(builder *b, int64_t r) {
    const qog_lp_row *row = &b->program->rows[r];
    qog_decimal low = row->range.low, high = row->range.high;
    if (isinf(low.real) && isinf(high.real))
        return QOG_OK;
    bool equal = low.real == high.real && (!low.is_whole || low.whole == high.whole);
    sides kind = isinf(low.real) ? AT_MOST : isinf(high.real) ? AT_LEAST : equal ? EQUAL : RANGE;
    int decimals = equal ? count_decimals(low.real, 0) : 0;
    for (int64_t k = row->first_term; k < row->end_term; k++)
        decimals = count_decimals(b->program->terms[k].value.real, decimals);
    if (decimals == REAL)
        QOG_TRY(check_real(b, r, kind));
    body shape = judge_body(b, row, kind, decimals);
    family *to = &b->families[(kind * BODIES + shape) * PRECISIONS + decimals];
    to->sides = kind;
    to->body = shape;
    to->decimals = decimals;
    if (kind == AT_LEAST || kind == RANGE)
        QOG_TRY(qog_numbers_add(&to->low, low));
    if (kind != AT_LEAST)
        QOG_TRY(qog_numbers_add(&to->high, high));
    QOG_TRY(qog_names_append(&to->names, qog_span_of(b->program->row_names.names[r])));
    return add_terms(b, to, row->first_term, row->end_term);
}

typedef struct identifier {
    char text[64];
} identifier;

static identifier name_of(const family *rows, const char *suffix) {
    static const char *const sides_names[] = {"equal", "at_most", "at_least", "range"};
    static const char *const body_names[] = {"", "_narrow", "_quadratic", "_pinned"};
    static const char *const precision_names[] = {"",    "_d1", "_d2", "_d3",
                                                  "_d4", "_d5", "_d6", "_real"};
    identifier name;
    snprintf(name.text, sizeof name.text, "%s%s%s%s", sides_names[rows->sides],
             body_names[rows->body], precision_names[rows->decimals], suffix);
    return name;
}

static qog_status commit_side(builder *b, family *rows, qog_numbers *side, const char *suffix) {
    identifier name = name_of(rows, suffix);
    if (!side->count)
        return QOG_OK;
    qog_text_print(&b->source, "data %s[%s]\n", name.text, name_of(rows, "_rows").text);
    return qog_numbers_commit(side, b->reading->recipe, name.text, 1, &rows->count);
}

static qog_status commit_family(builder *b, family *rows) {
    qog_recipe *recipe = b->reading->recipe;
    qog_text *source = &b->source;
    identifier name = name_of(rows, ""), linear = name_of(rows, "_A"), square = name_of(rows, "_Q");
    int64_t shape[] = {rows->count, b->n, b->n};
    bool quadratic = rows->body >= QUADRATIC;
    qog_text_print(source, "\ndata %s[%s_rows, n]\n", linear.text, name.text);
    QOG_TRY(qog_entries_commit(&rows->linear, recipe, linear.text, 2, shape));
    QOG_TRY(qog_recipe_set_labels(recipe, linear.text, 0, rows->names.names));
    if (quadratic) {
        qog_text_print(source, "data %s[%s_rows, n, n]\n", square.text, name.text);
        QOG_TRY(qog_entries_commit(&rows->quadratic, recipe, square.text, 3, shape));
    }
    QOG_TRY(commit_side(b, rows, &rows->low, "_low"));
    QOG_TRY(commit_side(b, rows, &rows->high, "_high"));
    qog_text_print(source, "%s: for (r) ", name.text);
    if (rows->sides == RANGE)
        qog_text_print(source, "%s_low[r] <= ", name.text);
    qog_text_print(source, "sum(j) %s[r, j] * x[j]", linear.text);
    if (quadratic)
        qog_text_print(source, " + sum(i, j) %s[r, i, j] * x[i] * x[j]", square.text);
    const char *comparison = rows->sides == EQUAL ? "==" : rows->sides == AT_LEAST ? ">=" : "<=";
    qog_text_print(source, " %s %s_%s[r] weight penalty%s\n", comparison, name.text,
                   rows->sides == AT_LEAST ? "low" : "high",
                   rows->decimals == REAL && rows->sides != EQUAL ? " resolution resolution" : "");
    return QOG_OK;
}

static qog_status commit_variables(builder *b) {
    bool binary = true;
    for (int64_t k = 0; k < b->n; k++)
        binary &= qog_numbers_get(&b->low, k).whole == 0 && qog_numbers_get(&b->high, k).whole == 1;
    qog_text_print(&b->source, "%s",
                   binary ? "binary x[n]\n"
                          : "data lower[n]\ndata upper[n]\n"
                            "integer x[j in 0..n-1] in lower[j]..upper[j]\n");
    if (binary)
        return QOG_OK;
    QOG_TRY(qog_numbers_commit(&b->low, b->reading->recipe, "lower", 1, &b->n));
    return qog_numbers_commit(&b->high, b->reading->recipe, "upper", 1, &b->n);
}

static qog_status commit_objective(builder *b) {
    const qog_lp_program *program = b->program;
    qog_recipe *recipe = b->reading->recipe;
    int64_t shape[] = {b->n, b->n};
    QOG_TRY(add_terms(b, &b->objective, 0, program->objective_terms));
    bool quadratic = b->objective.quadratic.keys.count;
    qog_text_print(&b->source,
                   "param penalty = auto\nparam resolution = 0\nparam offset = 0\n"
                   "data cost[n]\n%s",
                   quadratic ? "data Q[n, n]\n" : "");
    QOG_TRY(commit_variables(b));
    qog_text_print(&b->source, "\n%s offset + sum(j) cost[j] * x[j]%s\n",
                   program->sense == QOG_MAXIMIZE ? "maximize" : "minimize",
                   quadratic ? " + sum(i, j) Q[i, j] * x[i] * x[j]" : "");
    QOG_TRY(qog_recipe_set_decimal(recipe, "offset", program->constant));
    QOG_TRY(qog_entries_commit(&b->objective.linear, recipe, "cost", 1, shape));
    QOG_TRY(qog_recipe_set_labels(recipe, "cost", 0, program->variable_names.names));
    return quadratic ? qog_entries_commit(&b->objective.quadratic, recipe, "Q", 2, shape) : QOG_OK;
}

static qog_status build(builder *b) {
    for (int64_t k = 0; k < b->n; k++)
        QOG_TRY(bound_variable(b, k));
    for (int64_t r = 0; r < b->program->row_names.count; r++)
        QOG_TRY(sort_row(b, r));
    QOG_TRY(commit_objective(b));
    for (size_t k = 0; k < QOG_COUNT(b->families); k++) {
        if (b->families[k].count)
            QOG_TRY(commit_family(b, &b->families[k]));
    }
    return b->source.failed ? QOG_NO_MEMORY()
                            : qog_recipe_set_source(b->reading->recipe, b->source.bytes, "<lp>");
}

static void free_family(family *rows) {
    qog_entries_free(&rows->linear);
    qog_entries_free(&rows->quadratic);
    qog_numbers_free(&rows->low);
    qog_numbers_free(&rows->high);
    qog_names_free(&rows->names);
}

qog_status qog_lp_commit(const qog_lp_program *program, const qog_reading *reading) {
    builder b = {program, reading, .n = program->variable_names.count};
    qog_status status = build(&b);
    for (size_t k = 0; k < QOG_COUNT(b.families); k++)
        free_family(&b.families[k]);
    free_family(&b.objective);
    qog_numbers_free(&b.low);
    qog_numbers_free(&b.high);
    qog_text_free(&b.source);
    return status;
}
