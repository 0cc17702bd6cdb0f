/* The `lp` format of CPLEX, Gurobi, SCIP and dimod: an objective, constraints and bounds. */
#include "lp.h"

static qog_lp_section heading_alone(qog_span line) {
    const char *end;
    line = qog_span_trim(line);
    qog_lp_section section = qog_lp_heading(line, &end);
    return section && end == line.text + line.length ? section : QOG_LP_NO_SECTION;
}

static bool is_opening(qog_span line) {
    qog_lp_section section = heading_alone(line);
    return section && section <= QOG_LP_CONSTRAINTS;
}

/* The language too may have `minimize` alone on a line, but never as the first of its statements.
 */
static qog_match probe(qog_scanner *scanner) {
    qog_hold hold = qog_scan_hold(scanner);
    scanner->at = NULL;
    qog_lp_section first = qog_lp_next(scanner).section;
    qog_scan_rewind(scanner, hold);
    if (!qog_scan_finds(scanner, is_opening))
        return QOG_MATCH_NONE;
    return first && first <= QOG_LP_CONSTRAINTS ? QOG_MATCH_BOTH : QOG_MATCH_POSSIBLE;
}

const qog_format qog_format_lp = {
    .info = {"lp", "CPLEX LP: an objective and constraints over bounded integers", .reads = true,
             .writes = true},
    .extensions = "lp",
    .probe = probe,
    .read = qog_lp_read,
    .algebraic = true,
    .write = qog_lp_write,
};
