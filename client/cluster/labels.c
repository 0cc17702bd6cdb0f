/* Labels from where the points ended. A few of the points stand for all those beside them, and
 * only those few are compared in pairs. */
#include "run.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

/* In sigmas: how near a point is to the one that stands for it, and two of those in one cluster. */
static const double BESIDE = 0.125, LINKED = 0.5;

typedef struct group {
    int64_t root, size, first; /* `first` is its earliest point */
} group;

static int64_t find_root(group *groups, int64_t at) {
    while (groups[at].root != at)
        at = groups[at].root = groups[groups[at].root].root;
    return at;
}

static void link_centres(const qog_places *points, const qog_cover *cover, group *groups) {
    for (int64_t j = 0; j < cover->count; j++) {
        groups[j].root = j;
        for (int64_t k = 0; k < j; k++) {
            if (qog_squared_distance(qog_place(points, cover->centres[j]),
                                     qog_place(points, cover->centres[k]),
                                     points->dimensions) < LINKED * LINKED)
                groups[find_root(groups, j)].root = find_root(groups, k);
        }
    }
}

static int compare_groups(const void *left, const void *right) {
    const group *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static qog_status number_groups(qog_run *run, const qog_cover *cover, int64_t *labels) {
    size_t count = (size_t)cover->count;
    group *groups = qog_arena_allocate(&run->scratch, count, sizeof *groups);
    int64_t *numbers = qog_arena_allocate(&run->scratch, count, sizeof *numbers);
    int64_t *sizes = qog_arena_allocate(&run->kept, count, sizeof *sizes);
    if (!groups || !numbers || !sizes)
        return QOG_NO_MEMORY();
    link_centres(&run->points, cover, groups);
    for (int64_t i = 0; i < run->points.count; i++) {
        labels[i] = find_root(groups, cover->owners[i]);
        if (groups[labels[i]].size++ == 0)
            groups[labels[i]].first = i;
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    for (size_t k = 0; k < count && groups[k].size; k++) {
        numbers[groups[k].root] = run->report.clusters++;
        sizes[k] = groups[k].size;
    }
    for (int64_t i = 0; i < run->points.count; i++)
        labels[i] = numbers[labels[i]];
    run->report.sizes = sizes;
    return QOG_OK;
}

static void restore_units(const qog_run *run, double *places, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        for (int64_t k = 0; k < run->points.dimensions; k++, places++)
            *places = *places * run->report.sigma + run->middle[k];
    }
}

qog_status qog_labels_assign(qog_run *run) {
    qog_cluster_report *report = &run->report;
    int64_t dimensions = report->dimensions;
    int64_t *labels = qog_arena_allocate(&run->kept, (size_t)report->count, sizeof *labels);
    if (!labels)
        return QOG_NO_MEMORY();
    /* A basis cannot make more wells than it has points, so only moving points need more. */
    qog_cover cover;
    QOG_TRY(qog_cover_find(run, 2 * report->basis + 64, BESIDE, &cover));
    QOG_TRY(number_groups(run, &cover, labels));
    double *centres =
        qog_arena_allocate(&run->kept, (size_t)(report->clusters * dimensions), sizeof *centres);
    if (!centres)
        return QOG_NO_MEMORY();
    for (int64_t i = 0; i < report->count; i++) {
        for (int64_t k = 0; k < dimensions; k++)
            centres[labels[i] * dimensions + k] +=
                qog_place(&run->points, i)[k] / (double)report->sizes[labels[i]];
    }
    restore_units(run, centres, report->clusters);
    restore_units(run, run->points.values, report->count);
    restore_units(run, run->trajectories, report->tracks * (report->frames + 1));
    if (report->tracks)
        memcpy(run->trajectories, run->starts,
               (size_t)(report->tracks * dimensions) * sizeof(double));
    report->labels = labels;
    report->centers = centres;
    report->ends = run->points.values;
    return QOG_OK;
}
