/* The `gset` format: a weighted graph as `n m`, then `i j weight`, counted from 1. */
#include "fail.h"
#include "format.h"
#include "numbers.h"

#include <inttypes.h>

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    if (outline.lengths[0] != 2 || (outline.lengths[1] != 3 && outline.lengths[1] != 0))
        return QOG_MATCH_NONE;
    return qog_scan_is_spreadsheet(scanner) ? QOG_MATCH_POSSIBLE : QOG_MATCH_SHAPE;
}

typedef struct graph {
    int64_t n, listed;
    uint64_t balance; /* 0 if each edge is listed as often one way as the other */
    qog_entries edges;
} graph;

static uint64_t scramble(int64_t key) {
    uint64_t bits = (uint64_t)key * 0x9e3779b97f4a7c15U;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
}

static qog_status read_edge(const qog_reading *reading, graph *found) {
    qog_scanner *scanner = reading->scanner;
    int64_t n = found->n;
    int64_t i, j;
    qog_decimal weight;
    QOG_TRY(qog_scan_whole(scanner, "the first vertex", 1, n, &i));
    QOG_TRY(qog_scan_whole(scanner, "the second vertex", 1, n, &j));
    QOG_TRY(qog_scan_number(scanner, "the weight", &weight));
    QOG_TRY(qog_scan_end_row(scanner, "i j weight"));
    if (i == j && reading->guessed)
        return QOG_SCAN_FAIL(scanner,
                             "the entry '%" PRId64 " %" PRId64 "' suggests a QUBO, not a graph; "
                             "convert it to qbsolv, or give --format gset for a graph with loops",
                             i, j);
    found->listed++;
    found->balance += scramble(i * n + j) - scramble(j * n + i);
    return qog_entries_add_edge(&found->edges, n, i - 1, j - 1, weight);
}

static qog_status read_graph(const qog_reading *reading, graph *found) {
    qog_scanner *scanner = reading->scanner;
    int64_t count;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the number of vertices", 1, QOG_LONGEST_AXIS, &found->n));
    QOG_TRY(qog_scan_whole(scanner, "the number of edges", 0, INT64_MAX, &count));
    QOG_TRY(qog_scan_end_row(scanner, "vertices edges"));
    for (bool more = qog_scan_row_of_numbers(scanner); more; more = qog_scan_row(scanner))
        QOG_TRY(read_edge(reading, found));
    if (found->listed != count)
        return qog_scan_fail_count(scanner, "edges", count, found->listed);
    scanner->line = 0;
    if (!found->balance && found->edges.keys.count > count)
        qog_scan_note(scanner, QOG_WARNING,
                      "each edge is listed in both directions, and the two weights add; list it "
                      "once if they should not");
    if (reading->guessed && !reading->asked)
        qog_scan_note(scanner, QOG_NOTICE, "reading it as a max-cut graph (--format gset)");
    return qog_entries_commit(&found->edges, reading->recipe, reading->table, 2,
                              (int64_t[]){found->n, found->n});
}

static qog_status read_gset(const qog_reading *reading) {
    graph found = {0};
    qog_status status = read_graph(reading, &found);
    qog_entries_free(&found.edges);
    return status;
}

const qog_format qog_format_gset = {
    .info = {"gset", "a graph for max-cut: n m, then i j weight, from 1", .reads = true},
    .probe = probe,
    .content = QOG_HOLDS_GRAPH,
    .problem = "maxcut",
    .read = read_gset,
};
