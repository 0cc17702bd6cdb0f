/* Reads `n m`, then rows `i j value`, into a symmetric table. */
#include "pairs.h"

#include "fail.h"
#include "numbers.h"

#include <inttypes.h>

typedef struct wording {
    const char *size, *count, *header, *first, *second, *value, *row, *thing, *things;
} wording;

static const wording of_graphs = {"the number of vertices",
                                  "the number of edges",
                                  "vertices edges",
                                  "the first vertex",
                                  "the second vertex",
                                  "the weight",
                                  "i j weight",
                                  "edge",
                                  "edges"};
static const wording of_qubos = {"the number of variables",
                                 "the number of entries",
                                 "variables entries",
                                 "the first variable",
                                 "the second variable",
                                 "the value",
                                 "i j value",
                                 "pair",
                                 "entries"};

typedef struct block {
    qog_scanner *scanner;
    const wording *words;
    bool is_graph, refuses_loops, for_data;
    int64_t n, listed, loops;
    uint64_t balance; /* 0 if each pair is listed as often one way as the other */
    qog_entries entries;
} block;

static uint64_t scramble(int64_t key) {
    uint64_t bits = (uint64_t)key * 0x9e3779b97f4a7c15U;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
}

/* A built-in model needs only the upper triangle: there an edge counts once, and a cell of Q stands
 * for its mirror image too. A sorted file then gives sorted keys, which the server uses in place.
 */
static qog_status add_pair(block *found, int64_t i, int64_t j, qog_decimal value) {
    bool doubles = !found->is_graph && i != j;
    if (found->for_data || (doubles && fabs(value.real) >= 0x1p61))
        return qog_entries_add_edge(&found->entries, found->n, i, j, value);
    if (doubles)
        value = value.is_whole ? qog_decimal_from_whole(2 * value.whole)
                               : (qog_decimal){.real = 2 * value.real};
    return qog_entries_add(&found->entries, i < j ? i * found->n + j : j * found->n + i, value);
}

static qog_status read_pair(block *found) {
    qog_scanner *scanner = found->scanner;
    int64_t n = found->n;
    int64_t i, j;
    qog_decimal value;
    QOG_TRY(qog_scan_whole(scanner, found->words->first, 1, n, &i));
    QOG_TRY(qog_scan_whole(scanner, found->words->second, 1, n, &j));
    QOG_TRY(qog_scan_number(scanner, found->words->value, &value));
    QOG_TRY(qog_scan_end_row(scanner, found->words->row));
    if (i == j && found->refuses_loops)
        return QOG_SCAN_FAIL(scanner,
                             "the entry '%" PRId64 " %" PRId64 "' suggests a QUBO, not a graph; "
                             "give --format biqmac to minimise it, --format mqlib to maximise it, "
                             "or --format gset for a graph with loops",
                             i, j);
    found->listed++;
    found->loops += i == j;
    found->balance += scramble(i * n + j) - scramble(j * n + i);
    return add_pair(found, i - 1, j - 1, value);
}

static qog_status read_block(block *found, bool more_follow) {
    qog_scanner *scanner = found->scanner;
    const wording *words = found->words;
    int64_t count;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, words->size, 1, QOG_LONGEST_AXIS, &found->n));
    QOG_TRY(qog_scan_whole(scanner, words->count, 0, INT64_MAX, &count));
    QOG_TRY(qog_scan_end_row(scanner, words->header));
    int64_t most = more_follow ? count : INT64_MAX;
    while (found->listed < most &&
           (found->listed ? qog_scan_row(scanner) : qog_scan_row_of_numbers(scanner)))
        QOG_TRY(read_pair(found));
    return found->listed == count
               ? QOG_OK
               : qog_scan_fail_count(scanner, words->things, count, found->listed);
}

qog_status qog_pairs_read(const qog_reading *reading, qog_pairs_options options) {
    block found = {.scanner = reading->scanner,
                   .words = options.is_graph ? &of_graphs : &of_qubos,
                   .is_graph = options.is_graph,
                   .for_data = reading->for_data,
                   .entries.streams = true,
                   .refuses_loops = options.is_graph && reading->guessed};
    qog_status status = read_block(&found, options.more_follow);
    if (status == QOG_OK && !options.discard) {
        if (!found.balance && found.loops < found.listed)
            qog_scan_note(reading->scanner, QOG_WARNING,
                          "each %s is listed in both directions, and the two add; list it once if "
                          "they should not",
                          found.words->thing);
        status = qog_entries_commit(&found.entries, reading->recipe, reading->table, 2,
                                    (int64_t[]){found.n, found.n});
    }
    qog_entries_free(&found.entries);
    return status;
}
