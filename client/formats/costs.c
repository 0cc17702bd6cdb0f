/* The `costs` format: a row `resources,jobs`, then rows `i,j,cost` for cells of the matrix. */
#include "allocation.h"
#include "fail.h"
#include "numbers.h"

static const char objective[] = "data cost[resources, jobs, resources, jobs]\n"
                                "minimize sum(r, j, s, k) cost[r, j, s, k] * x[r, j] * x[s, k]\n";

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    if (outline.lengths[0] != 2 || (outline.lengths[1] != 3 && outline.lengths[1] != 0))
        return QOG_MATCH_NONE;
    return qog_scan_is_spreadsheet(scanner) ? QOG_MATCH_SHAPE : QOG_MATCH_NONE;
}

static qog_status read_cells(const qog_reading *reading, int64_t resources, int64_t jobs,
                             qog_entries *cells) {
    qog_scanner *scanner = reading->scanner;
    int64_t n = resources * jobs;
    bool like_graph = true; /* a G-set file with commas: from 1, no loops, and `jobs` edges */
    for (bool more = qog_scan_first_entry(scanner, 0); more; more = qog_scan_row(scanner)) {
        int64_t i, j;
        qog_decimal cost;
        QOG_TRY(qog_scan_whole(scanner, "the cell's row", 0, n - 1, &i));
        QOG_TRY(qog_scan_whole(scanner, "the cell's column", 0, n - 1, &j));
        QOG_TRY(qog_scan_number(scanner, "the cost", &cost));
        QOG_TRY(qog_scan_end_row(scanner, "i,j,cost"));
        QOG_TRY(qog_entries_add(cells, i * n + j, cost));
        like_graph &= i != j && i >= 1 && j >= 1 && i <= resources && j <= resources;
    }
    scanner->line = 0;
    if (reading->guessed && like_graph && cells->keys.count == jobs)
        return QOG_SCAN_FAIL(scanner,
                             "it can be read in two ways; give --format costs or --format gset");
    return qog_entries_commit(cells, reading->recipe, "cost", 4,
                              (int64_t[]){resources, jobs, resources, jobs});
}

static qog_status read_costs(const qog_reading *reading) {
    qog_scanner *scanner = reading->scanner;
    int64_t resources, jobs;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the number of resources", 1, QOG_LONGEST_AXIS, &resources));
    QOG_TRY(qog_scan_whole(scanner, "the number of jobs", 1, QOG_LONGEST_AXIS / resources, &jobs));
    QOG_TRY(qog_scan_end_row(scanner, "resources,jobs"));
    QOG_TRY(qog_recipe_set_number(reading->recipe, "resources", (double)resources));
    QOG_TRY(qog_recipe_set_number(reading->recipe, "jobs", (double)jobs));
    QOG_TRY(qog_allocation_set_source(reading, objective));
    qog_entries cells = {0};
    qog_status status = read_cells(reading, resources, jobs, &cells);
    qog_entries_free(&cells);
    return status;
}

const qog_format qog_format_costs = {
    .info = {"costs", "a row resources,jobs, then rows i,j,cost", .reads = true},
    .probe = probe,
    .problem = "assignment",
    .read = read_costs,
};
