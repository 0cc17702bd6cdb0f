/* A clustering's start and end, and what all its steps use. */
#include "run.h"

#include "clock.h"
#include "fail.h"
#include "formats/listener.h"
#include "number.h"
#include "sized.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

enum { LEAST_POINTS = 3 };
static const double LARGEST_VALUE = 1e100; /* so that sums of squares are finite */

static const char *const stage_names[QOG_STAGES] = {
    "start", "components",      "basis",    "distances", "overlap", "hamiltonian",
    "eigen", "change_of_basis", "position", "evolution", "labels"};

static qog_status check_options(const qog_cluster_options *options) {
    const struct {
        const char *name;
        double value, least;
    } numbers[] = {{"sigma", options->sigma, 1 / LARGEST_VALUE},
                   {"the time step", options->time_step, 1 / LARGEST_VALUE},
                   {"the mass", options->mass, 1 / LARGEST_VALUE},
                   {"components", (double)options->components, 1},
                   {"the basis", (double)options->basis, 2},
                   {"frames", (double)options->frames, 1},
                   {"tracks", (double)options->tracks, 1},
                   {"threads", options->threads, 1}};
    for (size_t k = 0; k < QOG_COUNT(numbers); k++) {
        double value = numbers[k].value;
        if (value != 0 && !(value >= numbers[k].least && value <= LARGEST_VALUE))
            return QOG_FAIL(QOG_INVALID, "%s cannot be %g; give %g or %s", numbers[k].name, value,
                            value > LARGEST_VALUE ? LARGEST_VALUE : numbers[k].least,
                            value > LARGEST_VALUE ? "less" : "more");
    }
    if (options->pca && !options->components)
        return QOG_FAIL(QOG_INVALID, "pca needs a number of components; give one");
    if (options->components == 1 && !options->pca)
        return QOG_FAIL(QOG_INVALID, "one component, scaled to length 1, is only a sign; ask for "
                                     "two or more, or for pca");
    return QOG_OK;
}

static qog_status check_points(const qog_points *points) {
    if (points->count < LEAST_POINTS)
        return QOG_FAIL(QOG_INVALID, "too few points to cluster (%" PRId64 "); give at least %d",
                        points->count, LEAST_POINTS);
    if (points->dimensions < 1 || !points->values)
        return QOG_FAIL(QOG_INVALID, "the points have no coordinates; give at least one column");
    if (points->count > INT32_MAX || points->dimensions > INT32_MAX)
        return QOG_FAIL(QOG_LIMIT, "there are 2^31 points or columns, or more; give fewer");
    for (int64_t k = 0; k < points->count * points->dimensions; k++) {
        if (!(fabs(points->values[k]) <= LARGEST_VALUE))
            return QOG_FAIL(QOG_INVALID,
                            "point %" PRId64 " has %g in column %" PRId64 ", counting from 0; "
                            "give finite numbers of at most %g",
                            k / points->dimensions, points->values[k], k % points->dimensions,
                            LARGEST_VALUE);
    }
    return QOG_OK;
}

static qog_status open_device(qog_run *run) {
    qog_server_info *info;
    QOG_TRY(qog_server_status(run->server, &info));
    run->limit = info->bytes_limit;
    qog_free(info);
    cpu_set_t cores;
    int threads = sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
    QOG_TRY(qog_distances_find_device(run->server, &run->report.device));
    return qog_linear_open(&run->linear, run->report.device,
                           run->options.threads ? run->options.threads : threads);
}

qog_status qog_run_open(qog_server *server, const qog_points *points,
                        const qog_cluster_options *options, qog_run **opened) {
    qog_run *run = *opened = calloc(1, sizeof *run);
    if (!run)
        return QOG_NO_MEMORY();
    run->server = server;
    run->lap = qog_clock_seconds();
    for (int k = 0; k < QOG_STAGES; k++) {
        run->stages[k].name = stage_names[k];
        run->stage_list[k] = &run->stages[k];
    }
    qog_points given = {0};
    QOG_TRY(qog_options_read(points, &given, sizeof given));
    QOG_TRY(qog_options_read(options, &run->options, sizeof run->options));
    QOG_TRY(check_options(&run->options));
    QOG_TRY(check_points(&given));
    QOG_TRY(open_device(run));
    run->points = (qog_places){
        given.count, given.dimensions,
        qog_arena_copy(run->options.components ? &run->scratch : &run->kept, given.values,
                       (size_t)(given.count * given.dimensions), sizeof(double))};
    qog_run_lap(run, QOG_STAGE_START);
    return run->points.values ? QOG_OK : QOG_NO_MEMORY();
}

void qog_run_close(qog_run *run) {
    qog_linear_close(&run->linear);
    qog_arena_free(&run->scratch);
}

void qog_cluster_report_free(qog_cluster_report *report) {
    qog_run *run = (qog_run *)report;
    if (!run)
        return;
    qog_run_close(run);
    qog_arena_free(&run->kept);
    free(run->trajectories);
    free(run);
}

void qog_run_lap(qog_run *run, qog_stage stage) {
    double now = qog_clock_seconds();
    run->stages[stage].seconds += now - run->lap;
    run->report.seconds += now - run->lap;
    run->lap = now;
}

qog_status qog_run_progress(const qog_run *run, double done) {
    return qog_listener_progress(run->options.listener, "clustering", done);
}

qog_status qog_run_check_size(const qog_run *run, double numbers, const char *what,
                              const char *remedy) {
    double bytes = numbers * sizeof(double);
    if (bytes <= (double)run->limit)
        return QOG_OK;
    return QOG_FAIL(QOG_LIMIT,
                    "%s would take %s, which is past the server's memory limit of %s; %s, or "
                    "raise qogd's --memory-limit",
                    what, qog_size_format(bytes).text, qog_size_format((double)run->limit).text,
                    remedy);
}

/* One from each stretch, at a hashed place, since a fixed stride could follow a pattern of rows. */
int64_t qog_sample(int64_t index, int64_t chosen, int64_t count) {
    int64_t from = index * count / chosen, to = (index + 1) * count / chosen;
    uint64_t hash = (uint64_t)index * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
    return from + (int64_t)(hash >> 32) % (to - from);
}
