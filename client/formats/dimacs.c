/* The `dimacs` format: a graph as `p edge n m`, then `e i j`, counted from 1. */
#include "fail.h"
#include "format.h"
#include "numbers.h"

static const char kinds[] = "edge edges col clq";

static bool is_header(qog_span line) {
    return qog_span_is_among(qog_span_take_word(&line), "p") &&
           qog_span_is_among(qog_span_take_word(&line), kinds);
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_header) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

static qog_status read_header(qog_scanner *scanner, int64_t *n, int64_t *count) {
    qog_span word;
    if (!qog_scan_row(scanner) || !is_header(qog_scan_rest(scanner)))
        return QOG_SCAN_FAIL(scanner, "the header is missing; start with 'p edge VERTICES EDGES'");
    qog_scan_field(scanner, &word);
    qog_scan_field(scanner, &word);
    QOG_TRY(qog_scan_whole(scanner, "the number of vertices", 1, QOG_LONGEST_AXIS, n));
    QOG_TRY(qog_scan_whole(scanner, "the number of edges", 0, INT64_MAX, count));
    return qog_scan_end_row(scanner, "p edge VERTICES EDGES");
}

static qog_status read_graph(const qog_reading *reading, qog_entries *edges) {
    qog_scanner *scanner = reading->scanner;
    int64_t n, count;
    int64_t listed = 0;
    scanner->separator = ' ';
    scanner->comments = "c#%";
    QOG_TRY(read_header(scanner, &n, &count));
    for (qog_span word; qog_scan_row(scanner) && qog_scan_field(scanner, &word); listed++) {
        int64_t i, j;
        if (!qog_span_is_among(word, "e"))
            return QOG_SCAN_FAIL(scanner,
                                 "a line starts with '%.*s'; only edges, 'e i j', are read",
                                 QOG_SPAN(word));
        QOG_TRY(qog_scan_whole(scanner, "the first vertex", 1, n, &i));
        QOG_TRY(qog_scan_whole(scanner, "the second vertex", 1, n, &j));
        QOG_TRY(qog_scan_end_row(scanner, "e i j"));
        QOG_TRY(qog_entries_add_edge(edges, n, i - 1, j - 1, qog_decimal_from_whole(1)));
    }
    /* Where edges are listed both ways, some headers count lines and some count edges. */
    qog_entries_drop_repeats(edges);
    if (listed != count && edges->keys.count / 2 != count)
        return qog_scan_fail_count(scanner, "edges", count, listed);
    return qog_entries_commit(edges, reading->recipe, reading->table, 2, (int64_t[]){n, n});
}

static qog_status read_dimacs(const qog_reading *reading) {
    qog_entries edges = {0};
    qog_status status = read_graph(reading, &edges);
    qog_entries_free(&edges);
    return status;
}

const qog_format qog_format_dimacs = {
    .info = {"dimacs", "a graph, for the problem that --problem names", .reads = true},
    .extensions = "col clq",
    .probe = probe,
    .content = QOG_HOLDS_GRAPH,
    .read = read_dimacs,
};
