/* Reads an LP file's sections into a program. */
#include "lp.h"

#include "fail.h"
#include "numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Solvers take a bound of this size for none. */
static const double endless = 1e20;

typedef struct parser {
    qog_scanner *scanner;
    qog_lp_token token;
    qog_lp_section section;
    int64_t mentions; /* of variables, so far */
    qog_lp_program program;
} parser;

static void advance(parser *p) {
    p->token = qog_lp_next(p->scanner);
}

static bool take(parser *p, int kind) {
    bool found = p->token.kind == kind;
    if (found)
        advance(p);
    return found;
}

static qog_status expected(parser *p, const char *what) {
    if (p->token.kind == QOG_LP_NOTHING)
        return QOG_SCAN_FAIL(p->scanner, "the file is cut off before its 'End'; get a whole copy");
    if (p->token.kind == QOG_LP_ARROW) {
        qog_scan_fail(p->scanner, "indicator constraints are not supported; write it as a product");
        return QOG_LIMIT;
    }
    return QOG_SCAN_FAIL(p->scanner, "'%.*s' is out of place; expected %s", QOG_SPAN(p->token.text),
                         what);
}

/* Makes room for item number `count`, of an array that grows one at a time. */
static void *grow(void *items, int64_t count, size_t size) {
    return count & (count - 1) ? items : realloc(items, (size_t)(count ? 2 * count : 1) * size);
}

static qog_decimal add(qog_decimal a, qog_decimal b) {
    int64_t sum;
    if (a.is_whole && b.is_whole && !__builtin_add_overflow(a.whole, b.whole, &sum))
        return qog_decimal_from_whole(sum);
    return qog_decimal_from_double(a.real + b.real);
}

/* A heading's word is a variable, such as "bin", if one of that name exists and it is indented. */
static bool at_heading(parser *p) {
    char word[32];
    qog_lp_section section = p->token.section;
    if (section <= QOG_LP_MAXIMIZE)
        return section && !p->section;
    snprintf(word, sizeof word, "%.*s", QOG_SPAN(p->token.text));
    return !p->token.indented || qog_names_find(&p->program.variable_names, word) < 0;
}

static bool at_name(parser *p) {
    return p->token.kind == QOG_LP_NAME && !at_heading(p);
}

static bool at_word(const parser *p, const char *words) {
    return p->token.kind == QOG_LP_NAME && qog_span_is_among(p->token.text, words);
}

static qog_status take_variable(parser *p, int32_t *variable) {
    qog_lp_program *program = &p->program;
    int64_t position, count = program->variable_names.count;
    if (!at_name(p))
        return expected(p, "a variable");
    if (at_word(p, "nan"))
        return QOG_SCAN_FAIL(p->scanner, "'%.*s' is not a finite number; write a plain decimal",
                             QOG_SPAN(p->token.text));
    QOG_TRY(qog_names_intern(&program->variable_names, p->token.text, &position));
    if (position == count) {
        qog_lp_variable *variables =
            count < QOG_LONGEST_AXIS ? grow(program->variables, count, sizeof *variables) : NULL;
        if (!variables)
            return QOG_NO_MEMORY();
        program->variables = variables;
        variables[count] = (qog_lp_variable){{qog_decimal_from_whole(0), {.real = INFINITY}},
                                             .line = p->scanner->line};
    }
    *variable = (int32_t)position;
    p->mentions++;
    advance(p);
    return QOG_OK;
}

static qog_status add_term(qog_lp_program *program, qog_lp_term term) {
    if (term.value.real == 0)
        return QOG_OK;
    qog_lp_term *terms = grow(program->terms, program->term_count, sizeof *terms);
    if (!terms)
        return QOG_NO_MEMORY();
    program->terms = terms;
    terms[program->term_count++] = term;
    return QOG_OK;
}

/* Takes any signs, and returns whether there was one. */
static bool take_signs(parser *p, bool *negative) {
    bool any = false;
    for (; p->token.kind == '+' || p->token.kind == '-'; advance(p), any = true)
        *negative ^= p->token.kind == '-';
    return any;
}

/* Takes a number if there is one; else the coefficient is 1. */
static bool take_coefficient(parser *p, bool negative, qog_decimal *value) {
    bool given = p->token.kind == QOG_LP_NUMBER;
    *value = given ? p->token.number : qog_decimal_from_whole(1);
    *value = negative ? qog_decimal_negate(*value) : *value;
    return take(p, QOG_LP_NUMBER);
}

static qog_status take_two(parser *p, const char *what) {
    if (p->token.kind != QOG_LP_NUMBER || p->token.number.real != 2)
        return expected(p, what);
    advance(p);
    return QOG_OK;
}

static qog_status read_product(parser *p, bool negative, bool halved) {
    qog_lp_term term = {0};
    if (take_coefficient(p, negative, &term.value))
        take(p, '*');
    QOG_TRY(take_variable(p, &term.first));
    term.second = term.first;
    if (take(p, '^'))
        QOG_TRY(take_two(p, "the power 2"));
    else if (take(p, '*') || at_name(p))
        QOG_TRY(take_variable(p, &term.second));
    else
        return expected(p, "'^ 2' or '* variable', since [ ] holds only squares and products");
    if (halved)
        term.value = term.value.is_whole && term.value.whole % 2 == 0
                         ? qog_decimal_from_whole(term.value.whole / 2)
                         : qog_decimal_from_double(term.value.real / 2);
    return add_term(&p->program, term);
}

static qog_status read_bracket(parser *p, bool negative) {
    bool objective = p->section <= QOG_LP_MAXIMIZE;
    for (bool first = true; p->token.kind != ']'; first = false) {
        bool own = negative;
        if (!take_signs(p, &own) && !first)
            return expected(p, "'+', '-' or ']'");
        QOG_TRY(read_product(p, own, objective));
    }
    int64_t line = p->scanner->line;
    advance(p);
    if (p->token.kind != QOG_LP_NOTHING && (p->token.kind == '/') != objective) {
        p->scanner->line = line;
        return QOG_SCAN_FAIL(p->scanner, "%s",
                             objective
                                 ? "the objective's [ ] lacks its '/ 2'; add that, and double "
                                   "the numbers inside if they are not to be halved"
                                 : "only the objective's [ ] is divided; leave out the '/ 2', "
                                   "and halve the numbers inside");
    }
    return take(p, '/') ? take_two(p, "'/ 2'") : QOG_OK;
}

/* Adds the terms to the program, and the numbers that stand alone to `constant`. */
static qog_status read_sum(parser *p, qog_decimal *constant) {
    for (bool first = true;; first = false) {
        bool negative = false;
        bool opens = p->token.kind == QOG_LP_NUMBER || p->token.kind == '[' || at_name(p);
        if (!take_signs(p, &negative) && !(first && opens))
            return QOG_OK;
        qog_lp_term term = {.second = -1};
        if (first && p->section == QOG_LP_CONSTRAINTS && at_word(p, "inf infinity")) {
            *constant = (qog_decimal){.real = negative ? -INFINITY : INFINITY};
            advance(p);
            return QOG_OK;
        }
        if (take(p, '[')) {
            QOG_TRY(read_bracket(p, negative));
        } else if (take_coefficient(p, negative, &term.value) && !take(p, '*') && !at_name(p)) {
            *constant = add(*constant, term.value);
            if (!isfinite(constant->real))
                return QOG_SCAN_FAIL(p->scanner, "the constants' sum is too large; scale it down");
        } else {
            QOG_TRY(take_variable(p, &term.first));
            if (p->token.kind == '*' || p->token.kind == '^')
                return QOG_SCAN_FAIL(p->scanner, "a square or a product stands outside [ ]; put it "
                                                 "inside");
            QOG_TRY(add_term(&p->program, term));
        }
    }
}

static qog_status read_objective(parser *p) {
    take(p, QOG_LP_LABEL);
    QOG_TRY(read_sum(p, &p->program.constant));
    p->program.objective_terms = p->program.term_count;
    return at_heading(p) ? QOG_OK : expected(p, "'+', '-' or a section such as 'Subject To'");
}

static qog_status take_limit(parser *p, qog_decimal *limit) {
    bool negative = false;
    take_signs(p, &negative);
    if (p->token.kind != QOG_LP_NUMBER && !at_word(p, "inf infinity"))
        return expected(p, "a number");
    *limit = p->token.kind == QOG_LP_NUMBER && p->token.number.real < endless
                 ? p->token.number
                 : (qog_decimal){.real = INFINITY};
    *limit = negative ? qog_decimal_negate(*limit) : *limit;
    advance(p);
    return QOG_OK;
}

static bool at_comparison(const parser *p) {
    return p->token.kind == '<' || p->token.kind == '>' || p->token.kind == '=';
}

/* `turned` is for a limit that stands on the left. */
static void set_limit(qog_lp_range *range, int comparison, bool turned, qog_decimal limit) {
    if (comparison == '=' || (comparison == '<') != turned)
        range->high = limit;
    if (comparison == '=' || (comparison == '>') != turned)
        range->low = limit;
}

static qog_status add_row(parser *p, qog_lp_row row, qog_decimal constant) {
    qog_lp_program *program = &p->program;
    int64_t count = program->row_names.count - 1;
    qog_lp_row *rows = grow(program->rows, count, sizeof *rows);
    if (!rows)
        return QOG_NO_MEMORY();
    program->rows = rows;
    if (isfinite(row.range.low.real))
        row.range.low = add(row.range.low, qog_decimal_negate(constant));
    if (isfinite(row.range.high.real))
        row.range.high = add(row.range.high, qog_decimal_negate(constant));
    row.end_term = program->term_count;
    rows[count] = row;
    if (row.range.low.real < INFINITY && row.range.high.real > -INFINITY)
        return QOG_OK;
    p->scanner->line = row.line;
    return QOG_SCAN_FAIL(p->scanner,
                         "constraint '%.*s' demands an infinite value; correct its bound",
                         QOG_LABEL(program->row_names.names[count]));
}

/* After a number and a comparison comes either the body of a range, or a number that ends the line.
 */
static qog_status read_range(parser *p, int comparison, qog_lp_row *row, qog_decimal *constant) {
    qog_decimal limit = *constant;
    limit.real = fabs(limit.real) < endless ? limit.real : copysign(INFINITY, limit.real);
    set_limit(&row->range, comparison, true, limit);
    *constant = qog_decimal_from_whole(0);
    QOG_TRY(read_sum(p, constant));
    if (!at_comparison(p) || (p->token.opens_line && row->first_term == p->program.term_count))
        return QOG_OK;
    if (p->token.kind != comparison || comparison == '=')
        return expected(p, "a range such as '1 <= x + y <= 3'");
    advance(p);
    QOG_TRY(take_limit(p, &limit));
    set_limit(&row->range, comparison, false, limit);
    return QOG_OK;
}

static qog_status read_constraint(parser *p) {
    qog_lp_program *program = &p->program;
    qog_lp_row row = {program->term_count, .line = p->scanner->line,
                      .range = {{.real = -INFINITY}, {.real = INFINITY}}};
    char number[24];
    snprintf(number, sizeof number, "c%" PRId64, program->row_names.count + 1);
    QOG_TRY(qog_names_append(&program->row_names,
                             p->token.kind == QOG_LP_LABEL ? p->token.text : qog_span_of(number)));
    take(p, QOG_LP_LABEL);
    qog_decimal limit = {0}, constant = qog_decimal_from_whole(0);
    int64_t mentions = p->mentions;
    bool empty = at_comparison(p);
    QOG_TRY(read_sum(p, &constant));
    int comparison = p->token.kind;
    if (!at_comparison(p))
        return expected(p, "'+', '-', '<=', '>=' or '='");
    advance(p);
    if (!empty && p->mentions == mentions) {
        QOG_TRY(read_range(p, comparison, &row, &constant));
    } else {
        QOG_TRY(take_limit(p, &limit));
        set_limit(&row.range, comparison, false, limit);
    }
    if (!p->token.opens_line && p->token.kind != QOG_LP_LABEL)
        return expected(p, "the end of the line, since a right side is one number");
    return add_row(p, row, constant);
}

static qog_status read_bound(parser *p) {
    qog_decimal limit = {0};
    int32_t variable = 0;
    int before = 0;
    if (p->token.kind != QOG_LP_NAME || at_word(p, "inf infinity")) {
        QOG_TRY(take_limit(p, &limit));
        before = p->token.kind;
        if (!at_comparison(p))
            return expected(p, "'<=', '>=' or '='");
        advance(p);
    }
    QOG_TRY(take_variable(p, &variable));
    qog_lp_range *range = &p->program.variables[variable].range;
    int after = p->token.kind;
    if (before)
        set_limit(range, before, true, limit);
    if (!before && at_word(p, "free")) {
        *range = (qog_lp_range){{.real = -INFINITY}, {.real = INFINITY}};
        advance(p);
    } else if (at_comparison(p) && (!before || before == after)) {
        advance(p);
        QOG_TRY(take_limit(p, &limit));
        set_limit(range, after, false, limit);
    } else if (!before) {
        return expected(p, "'<=', '>=', '=' or 'free'");
    }
    return QOG_OK;
}

static qog_status read_listed(parser *p) {
    int32_t variable = 0;
    if (p->section == QOG_LP_SEMIS)
        return QOG_SCAN_FAIL(p->scanner,
                             "'%.*s' is semi-continuous; use only binary and bounded integer "
                             "variables",
                             QOG_SPAN(p->token.text));
    QOG_TRY(take_variable(p, &variable));
    p->program.variables[variable].binary |= p->section == QOG_LP_BINARIES;
    p->program.variables[variable].general |= p->section == QOG_LP_GENERALS;
    return QOG_OK;
}

static qog_status read_section(parser *p) {
    qog_span heading = qog_span_between(p->token.text.text, p->token.heading_end);
    p->section = p->token.section;
    p->scanner->at = p->token.heading_end;
    int64_t line = p->scanner->line;
    char name[64];
    snprintf(name, sizeof name, "%.*s", QOG_SPAN(heading));
    advance(p);
    if (p->section == QOG_LP_MAXIMIZE)
        p->program.sense = QOG_MAXIMIZE;
    if (p->section <= QOG_LP_MAXIMIZE)
        return read_objective(p);
    if (p->section == QOG_LP_UNSUPPORTED && !at_heading(p)) {
        p->scanner->line = line;
        qog_scan_fail(p->scanner,
                      "the section '%s' is not supported; write it as plain constraints", name);
        return QOG_LIMIT;
    }
    while (!at_heading(p)) {
        if (p->token.kind == QOG_LP_NOTHING)
            return expected(p, "");
        QOG_TRY(p->section == QOG_LP_CONSTRAINTS ? read_constraint(p)
                : p->section == QOG_LP_BOUNDS    ? read_bound(p)
                                                 : read_listed(p));
    }
    return QOG_OK;
}

/* A title is passed over only if an objective follows, since it could else be the objective. */
static qog_status find_first_section(parser *p) {
    int64_t title = 0;
    for (p->scanner->at = NULL, advance(p); !at_heading(p); p->scanner->at = NULL, advance(p)) {
        title = title ? title : p->scanner->line;
        if (p->token.kind == QOG_LP_NOTHING)
            break;
    }
    if (p->token.section && (!title || p->token.section <= QOG_LP_MAXIMIZE))
        return QOG_OK;
    p->scanner->line = title;
    return QOG_SCAN_FAIL(p->scanner,
                         "there is no line 'Minimize' or 'Maximize'; start with one, as "
                         "CPLEX does (lp_solve's own dialect is not read)");
}

static qog_status read_sections(parser *p) {
    QOG_TRY(find_first_section(p));
    while (p->token.section != QOG_LP_END)
        QOG_TRY(read_section(p));
    advance(p);
    if (p->token.kind != QOG_LP_NOTHING && !p->token.opens_line)
        return expected(p, "nothing after 'End'");
    if (p->token.kind != QOG_LP_NOTHING && *p->token.text.text != '`')
        qog_scan_note(p->scanner, QOG_WARNING, "what follows 'End' is not read");
    while (qog_scan_any_line(p->scanner)) /* gzip's check comes last */
        continue;
    return QOG_OK;
}

qog_status qog_lp_read(const qog_reading *reading) {
    parser p = {.scanner = reading->scanner, .program.constant.is_whole = true};
    qog_status status = read_sections(&p);
    if (status == QOG_OK)
        status = qog_lp_commit(&p.program, reading);
    qog_names_free(&p.program.variable_names);
    qog_names_free(&p.program.row_names);
    free(p.program.variables);
    free(p.program.rows);
    free(p.program.terms);
    return status;
}
