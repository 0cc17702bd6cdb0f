/* The `cnf` format: clauses for MaxSAT, each a list of literals that ends with 0.
 *
 * After `p cnf n m` they all count the same. After `p wcnf n m [top]` each starts with its weight,
 * and one of `top` or more is hard. The newer weighted form has no header, and `h` for that. */
#include "fail.h"
#include "format.h"
#include "numbers.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

static const char hard_part[] = "\n# These clauses must hold.\n"
                                "param penalty = auto\n"
                                "data required[hard_clauses, n]\n"
                                "hard: for (c) sum(v where required[c, v] != 0) (required[c, v] * "
                                "x[v] + (required[c, v] < 0))\n"
                                "    >= 1 weight penalty\n";

static bool is_header(qog_span line) {
    return qog_span_is_among(qog_span_take_word(&line), "p") &&
           qog_span_is_among(qog_span_take_word(&line), "cnf wcnf");
}

static bool is_hard_clause(qog_span line) {
    qog_decimal number;
    if (!qog_span_is_among(qog_span_take_word(&line), "h"))
        return false;
    line = qog_span_trim(line);
    return qog_decimal_take(line.text, line.text + line.length, &number) && line.length > 2 &&
           qog_is_blank(line.text[line.length - 2]) && line.text[line.length - 1] == '0';
}

static qog_match probe(qog_scanner *scanner) {
    if (qog_scan_finds(scanner, is_header))
        return QOG_MATCH_KEYWORD;
    return qog_scan_finds(scanner, is_hard_clause) ? QOG_MATCH_SHAPE : QOG_MATCH_NONE;
}

/* Until n is known, a key is clause << QOG_ROW_SHIFT | variable. */
typedef struct clause_list {
    int64_t count;
    qog_entries literals;
} clause_list;

typedef struct formula {
    qog_scanner *scanner;
    bool has_header, weighted;
    int64_t n, counted, listed;
    qog_decimal top;     /* 0 for none */
    qog_numbers pending; /* the literals of the clause that is being read */
    clause_list soft, hard;
    qog_numbers importance, settled;
    bool any_settled;
} formula;

static qog_status read_header(formula *found) {
    qog_scanner *scanner = found->scanner;
    bool may_lack_one = qog_path_has_extension(scanner->stream.name, "wcnf") ||
                        qog_scan_finds(scanner, is_hard_clause);
    qog_hold hold = qog_scan_hold(scanner);
    found->has_header = qog_scan_row(scanner) && is_header(qog_scan_rest(scanner));
    qog_scan_rewind(scanner, hold);
    found->weighted = true;
    if (!found->has_header && may_lack_one)
        return QOG_OK;
    if (!qog_scan_row(scanner) || !found->has_header)
        return QOG_SCAN_FAIL(scanner,
                             "the header is missing; start with 'p cnf VARIABLES CLAUSES', "
                             "or name the file .wcnf if its clauses start with weights");
    qog_span word;
    qog_scan_field(scanner, &word);
    qog_scan_field(scanner, &word);
    found->weighted = qog_span_is_among(word, "wcnf");
    QOG_TRY(qog_scan_whole(scanner, "the number of variables", 1, QOG_LONGEST_AXIS, &found->n));
    QOG_TRY(qog_scan_whole(scanner, "the number of clauses", 0, INT64_MAX, &found->counted));
    if (found->weighted && scanner->at)
        QOG_TRY(qog_scan_number(scanner, "the weight of a hard clause", &found->top));
    return qog_scan_end_row(scanner, found->weighted ? "p wcnf VARIABLES CLAUSES TOP"
                                                     : "p cnf VARIABLES CLAUSES");
}

static bool reaches(qog_decimal weight, qog_decimal top) {
    return top.real > 0 &&
           (weight.is_whole && top.is_whole ? weight.whole >= top.whole : weight.real >= top.real);
}

static qog_status read_weight(formula *found, qog_decimal *weight, bool *hard) {
    qog_span field;
    qog_scan_field(found->scanner, &field);
    *hard = qog_span_is_among(field, "h");
    if (*hard)
        return QOG_OK;
    QOG_TRY(qog_scan_convert(found->scanner, field, weight));
    if (weight->real < 0)
        return QOG_SCAN_FAIL(found->scanner,
                             "the clause's weight is %.*s; start each clause with one of 0 or more",
                             QOG_SPAN(field));
    *hard = reaches(*weight, found->top);
    return QOG_OK;
}

static qog_status read_literals(formula *found) {
    qog_scanner *scanner = found->scanner;
    int64_t most = found->has_header ? found->n : QOG_LONGEST_AXIS;
    found->pending.count = 0;
    for (int64_t literal;;) {
        if (!scanner->at && !qog_scan_row(scanner))
            return QOG_SCAN_FAIL(scanner, "the last clause does not end; get a whole copy, or end "
                                          "it with 0");
        QOG_TRY(qog_scan_whole(scanner, "a literal", -most, most, &literal));
        if (!literal)
            return QOG_OK;
        found->n = llabs(literal) > found->n ? llabs(literal) : found->n;
        QOG_TRY(qog_numbers_add(&found->pending, qog_decimal_from_whole(literal)));
    }
}

static int compare_variables(const void *a, const void *b) {
    int64_t left = llabs(((const qog_item *)a)->whole);
    int64_t right = llabs(((const qog_item *)b)->whole);
    return (left > right) - (left < right);
}

/* Sorts the clause, and returns whether it has some variable and its negation. */
static bool is_tautology(qog_numbers *clause) {
    if (clause->count > 1)
        qsort(clause->items, (size_t)clause->count, sizeof *clause->items, compare_variables);
    for (int64_t k = 1; k < clause->count; k++) {
        if (clause->items[k].whole == -clause->items[k - 1].whole)
            return true;
    }
    return false;
}

static qog_status add_clause(clause_list *list, const qog_numbers *sorted) {
    if (list->count == QOG_LONGEST_AXIS)
        return QOG_FAIL(QOG_LIMIT, "there are 2^31 clauses or more; use a smaller formula");
    for (int64_t k = 0; k < sorted->count; k++) {
        int64_t literal = sorted->items[k].whole;
        if (!k || literal != sorted->items[k - 1].whole)
            QOG_TRY(qog_entries_add(&list->literals,
                                    list->count << QOG_ROW_SHIFT | (llabs(literal) - 1),
                                    qog_decimal_from_whole(literal > 0 ? 1 : -1)));
    }
    list->count++;
    return QOG_OK;
}

static qog_status read_clause(formula *found) {
    qog_decimal weight = qog_decimal_from_whole(1);
    bool hard = false;
    if (found->weighted)
        QOG_TRY(read_weight(found, &weight, &hard));
    QOG_TRY(read_literals(found));
    found->listed++;
    bool tautology = is_tautology(&found->pending);
    if (hard)
        return tautology ? QOG_OK : add_clause(&found->hard, &found->pending);
    bool settled = tautology || weight.real == 0;
    found->any_settled |= settled;
    if (settled)
        found->pending.count = 0;
    QOG_TRY(qog_numbers_add(&found->importance, weight));
    QOG_TRY(qog_numbers_add(&found->settled, qog_decimal_from_whole(settled)));
    return add_clause(&found->soft, &found->pending);
}

static qog_status commit_list(const qog_reading *reading, clause_list *list, const char *name,
                              int64_t n) {
    QOG_TRY(qog_entries_set_width(&list->literals, n));
    return qog_entries_commit(&list->literals, reading->recipe, name, 2,
                              (int64_t[]){list->count, n});
}

static qog_status commit(const qog_reading *reading, formula *found) {
    qog_recipe *recipe = reading->recipe;
    QOG_TRY(commit_list(reading, &found->soft, "literal", found->n));
    if (found->weighted)
        QOG_TRY(
            qog_numbers_commit(&found->importance, recipe, "importance", 1, &found->soft.count));
    if (found->any_settled)
        QOG_TRY(qog_numbers_commit(&found->settled, recipe, "settled", 1, &found->soft.count));
    if (!found->hard.count)
        return QOG_OK;
    QOG_TRY(qog_reading_edit_source(reading, "", hard_part));
    return commit_list(reading, &found->hard, "required", found->n);
}

static qog_status read_formula(const qog_reading *reading, formula *found) {
    qog_scanner *scanner = reading->scanner;
    scanner->separator = ' ';
    scanner->comments = "c#%";
    QOG_TRY(read_header(found));
    scanner->comments = "c#";
    /* SATLIB's files end with the lines % and 0, and that 0 is no empty clause. */
    for (bool closed = false; scanner->at || qog_scan_row(scanner);) {
        qog_span rest = qog_span_trim(qog_scan_rest(scanner));
        bool remark = qog_span_take(&rest, '%');
        closed |= remark && !rest.length;
        if (remark || (closed && qog_span_is_among(rest, "0")))
            scanner->at = NULL;
        else
            QOG_TRY(read_clause(found));
    }
    if (found->has_header && found->listed != found->counted)
        return qog_scan_fail_count(scanner, "clauses", found->counted, found->listed);
    if (!found->n)
        return QOG_SCAN_FAIL(scanner, "it has no variable; check that it is the right file");
    return commit(reading, found);
}

static qog_status read_cnf(const qog_reading *reading) {
    formula found = {
        .scanner = reading->scanner, .soft.literals.streams = true, .hard.literals.streams = true};
    qog_status status = read_formula(reading, &found);
    qog_numbers_free(&found.pending);
    qog_entries_free(&found.soft.literals);
    qog_entries_free(&found.hard.literals);
    qog_numbers_free(&found.importance);
    qog_numbers_free(&found.settled);
    return status;
}

const qog_format qog_format_cnf = {
    .info = {"cnf", "clauses for MaxSAT, with or without weights", .reads = true},
    .extensions = "cnf wcnf",
    .probe = probe,
    .problem = "maxsat",
    .read = read_cnf,
};
