/* The default sigma, from the distances between neighbours in a sample of the points.
 *
 * A point that is much over sigma from its neighbours digs a well of its own. So sigma follows the
 * points at a cluster's thin edge, rather than the typical ones. */
#include "run.h"

#include "fail.h"

#include <stdlib.h>

enum { SAMPLE = 1024, MOST_NEIGHBOURS = 64 /* twice its square root */ };

typedef struct neighbours {
    int count, ranks;
    double distances[MOST_NEIGHBOURS][SAMPLE]; /* by rank; each row is sorted in the end */
} neighbours;

static void keep_if_near(double *nearest, int ranks, double squared) {
    if (!(squared < nearest[ranks - 1]))
        return;
    int at = ranks - 1;
    for (; at > 0 && nearest[at - 1] > squared; at--)
        nearest[at] = nearest[at - 1];
    nearest[at] = squared;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void measure(neighbours *found, const double *const *sample, int64_t dimensions) {
    for (int i = 0; i < found->count; i++) {
        double nearest[MOST_NEIGHBOURS];
        for (int rank = 0; rank < MOST_NEIGHBOURS; rank++)
            nearest[rank] = INFINITY;
        for (int j = 0; j < found->count; j++) {
            if (j != i)
                keep_if_near(nearest, found->ranks,
                             qog_squared_distance(sample[i], sample[j], dimensions));
        }
        for (int rank = 0; rank < found->ranks; rank++)
            found->distances[rank][i] = sqrt(nearest[rank]);
    }
    for (int rank = 0; rank < found->ranks; rank++)
        qsort(found->distances[rank], (size_t)found->count, sizeof(double), compare);
}

/* Of the distances to the kth neighbour, counting from 1. */
static double quantile(const neighbours *found, int k, double share) {
    return found->distances[k - 1][(int)(share * (found->count - 1))];
}

/* Even along a line, twice the neighbours are only twice as far. A greater leap has left the
 * cluster, and the rank falls back well inside it. */
static int choose_rank(const neighbours *found) {
    for (int k = 2; k <= found->ranks; k++) {
        double distance = quantile(found, k, 0.5);
        if (distance > 3.5 * quantile(found, (k + 1) / 2, 0.5) ||
            (k > 4 && distance > 1.6 * quantile(found, k - 1, 0.5)))
            return 2 * k / 3;
    }
    return (found->ranks + 1) / 2;
}

qog_status qog_sigma_estimate(const qog_places *points, const int64_t *distinct, int64_t count,
                              double *sigma) {
    neighbours *found = calloc(1, sizeof *found);
    if (!found)
        return QOG_NO_MEMORY();
    const double *sample[SAMPLE];
    found->count = count < SAMPLE ? (int)count : SAMPLE;
    found->ranks = (int)fmin(found->count - 1, 2 * sqrt(found->count));
    for (int i = 0; i < found->count; i++)
        sample[i] = qog_place(points, distinct[qog_sample(i, found->count, count)]);
    measure(found, sample, points->dimensions);
    int k = choose_rank(found);
    /* The edge is judged from the bulk too, since outliers and tiny clusters have far neighbours.
     */
    double typical = quantile(found, k, 0.5), outer = quantile(found, k, 0.9);
    double edge = fmin(quantile(found, k, 0.98), fmin(2.2 * outer - 1.2 * typical, 5 * typical));
    /* In many dimensions even the nearest neighbour is that far, and so is the next cluster. */
    *sigma = edge - (k > 2 ? 0.4 * quantile(found, 1, 0.5) : 0);
    free(found);
    return QOG_OK;
}
