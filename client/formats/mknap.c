/* The `mknap` format: a count, then that many knapsack problems. Each is `n m optimum`, then n
 * profits, m rows of n sizes and m capacities, wrapped anywhere. */
#include "fail.h"
#include "instances.h"
#include "numbers.h"

enum { MOST_LOOKED = 1 << 20 }; /* numbers that a probe may keep in memory */

static bool is_size(qog_decimal number) {
    return number.is_whole && number.whole >= 1 && number.whole <= QOG_LONGEST_AXIS;
}

/* A QAP starts with one number too, so this sees whether the first instance ends where it should,
 * and whether the file has just the numbers of a QAP. */
static qog_match judge(qog_scanner *scanner) {
    qog_decimal row[QOG_GLANCED];
    if (qog_scan_glance(scanner, row) != 1 || !is_size(row[0]))
        return QOG_MATCH_NONE;
    int64_t count = row[0].whole;
    if (qog_scan_glance(scanner, row) != 3 || !is_size(row[0]) || !is_size(row[1]))
        return QOG_MATCH_NONE;
    int64_t first = 3 + row[0].whole * (row[1].whole + 1) + row[1].whole;
    int64_t in_qap = 2 * count * count;
    int64_t seen = 3;
    bool fits = false;
    for (int64_t length = 1; length && seen < MOST_LOOKED && (seen <= first || seen <= in_qap);
         seen += length) {
        length = qog_scan_glance(scanner, row);
        fits |= seen == first && length == (count > 1 ? 3 : 0);
    }
    if (fits)
        return seen == in_qap ? QOG_MATCH_SHAPE : QOG_MATCH_KEYWORD;
    return seen == in_qap || count == 3 ? QOG_MATCH_NONE : QOG_MATCH_SHAPE;
}

static qog_match probe(qog_scanner *scanner) {
    return qog_format_look_ahead(scanner, judge);
}

static qog_status read_instance(const qog_reading *reading, bool wanted) {
    qog_scanner *scanner = reading->scanner;
    int64_t n, m;
    qog_decimal optimum;
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the number of items", 1, QOG_LONGEST_AXIS, &n));
    QOG_TRY(qog_scan_whole(scanner, "the number of capacities", 1, QOG_LONGEST_AXIS, &m));
    QOG_TRY(qog_scan_number(scanner, "the optimum, or 0 for an unknown one,", &optimum));
    qog_recipe *recipe = wanted ? reading->recipe : NULL;
    QOG_TRY(qog_table_read_wrapped(scanner, recipe, "profit", 1, &n));
    QOG_TRY(qog_table_read_wrapped(scanner, recipe, "size", 2, (int64_t[]){m, n}));
    QOG_TRY(qog_table_read_wrapped(scanner, recipe, "capacity", 1, &m));
    qog_span field;
    if (qog_scan_field(scanner, &field))
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' follows the capacities; correct the instance's counts",
                             QOG_SPAN(field));
    return QOG_OK;
}

static qog_status read_mknap(const qog_reading *reading) {
    return qog_instances_read(reading, read_instance);
}

const qog_format qog_format_mknap = {
    .info = {"mknap", "OR-Library's knapsacks with several capacities", .reads = true},
    .probe = probe,
    .problem = "knapsack",
    .has_instances = true,
    .read = read_mknap,
};
