/* The tours suite: how short the ant colony's tours are, and how soon they come.
 *
 * A search gets nothing but a time, and the optimum as its target. */
#include "instance.h"

#include "clock.h"

#include <math.h>
#include <qog/tour.h>

typedef struct task {
    const char *file;
    double seconds;
    double goal; /* the gap from the optimum, as a share of it; or tours a second */
    bool plain;  /* without local search */
} task;

typedef struct watch {
    double began, near_length, near_seconds;
    double first_seconds; /* of the search, when its first iteration had ended */
} watch;

static bool note_progress(void *context, const qog_solve_progress *progress) {
    watch *seen = context;
    seen->first_seconds = fmin(seen->first_seconds, progress->seconds);
    if (progress->best->objective.value <= seen->near_length)
        seen->near_seconds = fmin(seen->near_seconds, qog_clock_seconds() - seen->began);
    return true;
}

/* Reads the tour's cells through a view, one by one, and holds their sum against its length. */
static qog_status check_tour(qog_model *model, const qog_solve_report *report) {
    qog_view_options options = {
        .size = sizeof options, .layout = QOG_TABLE, .dtype = report->dtype, .table = "distance"};
    qog_view *view;
    QOG_TRY(qog_view_acquire(model, &options, &view));
    int64_t n = report->cities, size = (int64_t)qog_dtype_size(report->dtype), cell;
    double length = 0;
    qog_status status = qog_tour_check(report->tour, n);
    for (int64_t stop = 0; stop < n && status == QOG_OK; stop++) {
        int64_t place = report->tour[stop] * n + report->tour[(stop + 1) % n];
        status = qog_view_read(view, place * size, (size_t)size, &cell);
        length += status == QOG_OK ? qog_dtype_read(report->dtype, &cell, 0) : 0;
    }
    qog_view_release(view);
    if (status == QOG_OK && length != report->results[0]->objective.value)
        return QOG_FAIL(QOG_FAILED,
                        "the search reported %s, but its tour is %.17g long; report this",
                        report->results[0]->objective.text, length);
    return status;
}

static void report_search(const task *asked, const instance *row, const watch *seen,
                          const qog_solve_report *report, double loading) {
    double length = report->results[0]->objective.value;
    double rate = (double)report->ants * (double)(report->sweeps - 1) /
                  (report->seconds - seen->first_seconds);
    report_figure("length", length);
    if (asked->plain) {
        report_figure("gap_share", instance_gap(row, length));
        report_goal("tours_per_second", rate, GOAL_AT_LEAST, asked->goal);
    } else {
        report_goal("gap_share", instance_gap(row, length), GOAL_AT_MOST, asked->goal);
        report_goal("within_goal_seconds", seen->near_seconds, GOAL_AT_MOST, asked->seconds);
        report_figure("tours_per_second", report->sweeps > 1 ? rate : 0);
    }
    report_figure("first_tour_seconds", loading + seen->first_seconds);
    report_figure("found_after_seconds", loading + report->seconds_to_best);
    report_figure("ants", (double)report->ants);
}

static qog_status run_tour(bench *context, const bench_case *item, problem *made) {
    (void)made;
    const task *asked = item->detail;
    instance row;
    bool listed;
    if (!instance_have_data())
        return QOG_OK;
    QOG_TRY(instance_find(asked->file, 0, &row, &listed));
    watch seen = {qog_clock_seconds(), instance_target(&row, asked->goal), INFINITY, INFINITY};
    qog_model *model;
    QOG_TRY(instance_load(context, instance_input(&row), &model));
    double loading = qog_clock_seconds() - seen.began;
    qog_solve_options options = {.size = sizeof options,
                                 .seconds = asked->seconds / (double)context->shrink,
                                 .has_target = true,
                                 .target = row.best,
                                 .seed = (uint64_t)context->seed,
                                 .progress = note_progress,
                                 .context = &seen,
                                 .no_local_search = asked->plain};
    qog_solve_report *report;
    qog_status status = qog_model_solve(model, &options, &report);
    if (status == QOG_OK) {
        /* The callback hears nothing of the batch that meets the target. */
        seen.first_seconds = fmin(seen.first_seconds, report->seconds_to_best);
        if (report->end == QOG_SOLVE_TARGET)
            seen.near_seconds = fmin(seen.near_seconds, loading + report->seconds_to_best);
        report_search(asked, &row, &seen, report, loading);
        status = check_tour(model, report);
    }
    qog_solve_report_free(report);
    qog_model_close(model);
    return status;
}

#define TASK(file, ...) run_tour, .detail = (&(const task){"tsplib/" file, __VA_ARGS__})

const bench_case tour_cases[] = {
    {"eil51", TASK("eil51.tsp", 2, 0, false)},
    {"d198", TASK("d198.tsp", 2, 0, false)},
    {"pcb442", TASK("pcb442.tsp", 5, 0.003, false)},
    {"rat783", TASK("rat783.tsp", 5, 0.003, false)},
    {"pr2392", TASK("pr2392.tsp", 15, 0.01, false)},
    {"fnl4461", TASK("fnl4461.tsp", 15, 0.01, false)},
    {"pla7397", TASK("pla7397.tsp", 15, 0.01, false)},
    {"d15112", TASK("d15112.tsp", 15, 0.01, false)},
    {"ftv170", TASK("ftv170.atsp", 5, 0.01, false)},
    {"plain-pr1002", TASK("pr1002.tsp", 3, 2e6, true)},
    {"cpu-pcb442", TASK("pcb442.tsp", 10, 0.01, false), .on_cpu = true},
    {"cpu-pr2392", TASK("pr2392.tsp", 10, 0.03, false), .on_cpu = true},
    {0},
};
