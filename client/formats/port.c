/* The `port` format: n, then `mean deviation` for each asset, then `i j correlation` for each pair
 * of one triangle, counted from 1. */
#include "fail.h"
#include "format.h"
#include "numbers.h"
#include "recipe_private.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static qog_match judge(qog_scanner *scanner) {
    enum { LOOKED_ASSETS = 64 };
    qog_decimal row[QOG_GLANCED];
    if (qog_scan_glance(scanner, row) != 1 || !row[0].is_whole)
        return QOG_MATCH_NONE;
    int64_t n = row[0].whole;
    int64_t assets = 0;
    int64_t length;
    bool fractions = false;
    for (; (length = qog_scan_glance(scanner, row)) == 2 && assets < LOOKED_ASSETS; assets++)
        fractions |= !row[0].is_whole || !row[1].is_whole;
    if (assets == n && length == 3) /* one asset in whole numbers looks like `orlib` */
        return n > 1 || fractions ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
    return fractions && n > 2 ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE; /* not a QAP of size 2 */
}

static qog_match probe(qog_scanner *scanner) {
    return qog_format_look_ahead(scanner, judge);
}

typedef struct market {
    int64_t n;
    qog_numbers means, deviations;
    qog_entries covariances; /* of the upper triangle */
} market;

static qog_status read_asset(qog_scanner *scanner, market *found) {
    qog_decimal mean, deviation;
    QOG_TRY(qog_scan_number(scanner, "the mean return", &mean));
    QOG_TRY(qog_scan_number(scanner, "the standard deviation", &deviation));
    QOG_TRY(qog_scan_end_row(scanner, "mean deviation"));
    if (deviation.real < 0 || deviation.real > 1e150)
        return QOG_SCAN_FAIL(scanner, "the standard deviation is %g; it must be from 0 to 1e150",
                             deviation.real);
    QOG_TRY(qog_numbers_add(&found->means, mean));
    return qog_numbers_add(&found->deviations, deviation);
}

static qog_status read_correlation(qog_scanner *scanner, market *found) {
    int64_t i, j;
    qog_decimal correlation;
    QOG_TRY(qog_scan_whole(scanner, "the first asset", 1, found->n, &i));
    QOG_TRY(qog_scan_whole(scanner, "the second asset", 1, found->n, &j));
    QOG_TRY(qog_scan_number(scanner, "the correlation", &correlation));
    QOG_TRY(qog_scan_end_row(scanner, "i j correlation"));
    const double slack = 1e-6; /* for a file whose writer rounded */
    if (fabs(correlation.real) > 1 + slack || (i == j && correlation.real < 1 - slack))
        return QOG_SCAN_FAIL(scanner,
                             "%g is no correlation of assets %" PRId64 " and %" PRId64 "; give "
                             "covariances with --problem portfolio and --data",
                             correlation.real, i, j);
    int64_t low = (i < j ? i : j) - 1;
    int64_t high = (i < j ? j : i) - 1;
    double covariance = correlation.real * qog_numbers_get(&found->deviations, low).real *
                        qog_numbers_get(&found->deviations, high).real;
    return qog_entries_add(&found->covariances, low * found->n + high,
                           qog_decimal_from_double(covariance));
}

static qog_status commit_covariances(const qog_reading *reading, const market *found) {
    int64_t n = found->n;
    double *cells = malloc((size_t)(n * n) * sizeof *cells);
    if (!cells)
        return QOG_NO_MEMORY();
    for (int64_t cell = 0; cell < n * n; cell++)
        cells[cell] = NAN;
    for (int64_t k = 0; k < found->covariances.keys.count; k++) {
        int64_t key = found->covariances.keys.items[k].whole;
        if (!isnan(cells[key])) {
            free(cells);
            reading->scanner->line = 0;
            return QOG_SCAN_FAIL(reading->scanner,
                                 "assets %" PRId64 " and %" PRId64
                                 " have two correlations; list each pair once",
                                 key / n + 1, key % n + 1);
        }
        cells[key] = cells[key % n * n + key / n] =
            qog_numbers_get(&found->covariances.values, k).real;
    }
    return qog_recipe_adopt_table(reading->recipe, "cov", 2, (int64_t[]){n, n}, QOG_F64, cells);
}

static qog_status read_market(const qog_reading *reading, market *found) {
    qog_scanner *scanner = reading->scanner;
    qog_scan_expect_numbers(scanner, "#%");
    qog_scan_row_of_numbers(scanner);
    QOG_TRY(qog_scan_whole(scanner, "the number of assets", 1, QOG_LONGEST_AXIS, &found->n));
    QOG_TRY(qog_scan_end_row(scanner, "assets"));
    int64_t n = found->n;
    while (found->means.count < n) {
        if (!qog_scan_row_of_numbers(scanner))
            return qog_scan_fail_count(scanner, "assets", n, found->means.count);
        QOG_TRY(read_asset(scanner, found));
    }
    for (bool more = qog_scan_row_of_numbers(scanner); more; more = qog_scan_row(scanner))
        QOG_TRY(read_correlation(scanner, found));
    if (found->covariances.keys.count != n * (n + 1) / 2)
        return QOG_SCAN_FAIL(scanner,
                             "%" PRId64 " assets have %" PRId64
                             " correlations, but the file has %" PRId64
                             "; get a whole copy, with one triangle and the diagonal",
                             n, n * (n + 1) / 2, found->covariances.keys.count);
    QOG_TRY(commit_covariances(reading, found));
    return qog_numbers_commit(&found->means, reading->recipe, "mu", 1, &n);
}

static qog_status read_port(const qog_reading *reading) {
    market found = {0};
    qog_status status = read_market(reading, &found);
    qog_numbers_free(&found.means);
    qog_numbers_free(&found.deviations);
    qog_entries_free(&found.covariances);
    return status;
}

const qog_format qog_format_port = {
    .info = {"port", "OR-Library's portfolios: means, deviations, correlations", .reads = true},
    .probe = probe,
    .problem = "portfolio",
    .read = read_port,
};
