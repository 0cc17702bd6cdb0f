/* The `gset` format: a weighted graph as `n m`, then `i j weight`, counted from 1. */
#include "fail.h"
#include "pairs.h"

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    if (outline.lengths[0] != 2 || (outline.lengths[1] != 3 && outline.lengths[1] != 0))
        return QOG_MATCH_NONE;
    if (!qog_scan_is_spreadsheet(scanner))
        return QOG_MATCH_SHAPE;
    return outline.lengths[1] ? QOG_MATCH_POSSIBLE : QOG_MATCH_NONE; /* a lone pair is an edge */
}

static qog_status read_gset(const qog_reading *reading) {
    QOG_TRY(qog_pairs_read(reading, (qog_pairs_options){.is_graph = true}));
    reading->scanner->line = 0;
    if (reading->guessed && !reading->asked)
        qog_scan_note(reading->scanner, QOG_NOTICE,
                      "reading it as a max-cut graph (--format gset); for a QUBO, give --format "
                      "biqmac or --format mqlib");
    return QOG_OK;
}

const qog_format qog_format_gset = {
    .info = {"gset", "a graph for max-cut: n m, then i j weight, from 1", .reads = true},
    .probe = probe,
    .content = QOG_HOLDS_GRAPH,
    .problem = "maxcut",
    .read = read_gset,
};
