/* The suite `cluster`: blobs are clustered, checked, and set against the run's own linear algebra
 * and against the CPU. */
#include "bench.h"
#include "blobs.h"

#include <qog/cluster.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOBS = 8, APART = 16, LEAST_POINTS = 128, REDUCED_BASIS = 1024 };
enum { FULL_FRAMES = 100, FRAMES = 25 }; /* fixed, so that every point is evolved in each */
enum { CPU_SHRINK = 8 };                 /* more, for the cases that are sized for a GPU */

/* In the plane the cut-off leaves few states. In 16 dimensions it leaves nearly all. */
static const int64_t plane = 2, space = 16;

typedef struct trial {
    const bench *context;
    blob_shape shape;
    qog_cluster_options options;
    qog_cluster_report *report;
    int64_t idle_bytes, busy_bytes; /* before the call, and after its first frame */
} trial;

static bool is_on_gpu(const bench *context) {
    return context->plain != &cpu_baseline;
}

static int64_t bytes_in_use(const bench *context) {
    return process_bytes(getpid(), "VmRSS") + context->plain->device_bytes_used();
}

static bool watch_memory(void *context, const char *path, double done) {
    (void)path;
    trial *t = context;
    if (done > 0 && !t->busy_bytes)
        t->busy_bytes = bytes_in_use(t->context);
    return true;
}

static trial plan(const bench *context, const bench_case *item, int64_t shrink) {
    int64_t count = item->bits / context->shrink / shrink;
    count = count < LEAST_POINTS ? LEAST_POINTS : count;
    return (trial){context,
                   {count, *(const int64_t *)item->detail, BLOBS, APART, (uint64_t)context->seed},
                   .options = {sizeof(qog_cluster_options), .basis = count}};
}

/* A single frame only warms up the libraries and the server's kernels, so it is not checked. */
static qog_status attempt(trial *t, qog_server *server, int64_t frames) {
    qog_points points;
    qog_cluster_options options = t->options;
    options.frames = frames;
    options.listener = &(qog_listener){sizeof(qog_listener), t, .progress = watch_memory};
    qog_cluster_report_free(t->report);
    t->report = NULL;
    QOG_TRY(blobs_make(t->shape, &points));
    t->busy_bytes = 0;
    t->idle_bytes = bytes_in_use(t->context);
    qog_status status = qog_points_cluster(server, &points, &options, &t->report);
    free((void *)points.values);
    if (status == QOG_OK && frames != 1 && !blobs_are_found(t->shape, t->report->labels))
        return QOG_FAIL(QOG_FAILED, "the clusters are not the blobs; report this fault");
    return status;
}

static qog_status warm_and_attempt(trial *t, qog_server *server, int64_t frames) {
    QOG_TRY(attempt(t, server, 1));
    return attempt(t, server, frames);
}

static void report_sizes(const qog_cluster_report *report) {
    report_figure("points", (double)report->count);
    report_figure("basis", (double)report->basis);
    report_figure("states", (double)report->states);
    report_figure("frames", (double)report->frames);
    report_figure("whole_seconds", report->seconds);
}

static void report_stage(const char *before, const char *stage, const char *unit, double value) {
    char key[64];
    snprintf(key, sizeof key, "%s%s_%s", before, stage, unit);
    report_figure(key, value);
}

/* The goals are for a Hopper GPU, at full size. */
static void report_gpu_goal(const bench *context, const char *key, double value, double most) {
    if (is_on_gpu(context) && context->shrink == 1)
        report_goal(key, value, GOAL_AT_MOST, most);
    else
        report_figure(key, value);
}

static qog_status run_full(bench *context, const bench_case *item, problem *unused) {
    (void)unused;
    trial t = plan(context, item, is_on_gpu(context) ? 1 : CPU_SHRINK);
    qog_status status = warm_and_attempt(&t, context->server, FULL_FRAMES);
    if (status == QOG_OK) {
        const qog_cluster_report *report = t.report;
        report_sizes(report);
        report_figure("bare_eigen_seconds", report->eigen_seconds);
        report_figure("bare_gemm_seconds", report->product_seconds);
        report_gpu_goal(context, "over_bare_ratio",
                        report->seconds / (report->eigen_seconds + report->product_seconds), 3);
    }
    qog_cluster_report_free(t.report);
    return status;
}

static double frame_seconds(const qog_cluster_report *report) {
    for (size_t k = 0; k < report->stage_count; k++) {
        if (strcmp(report->stages[k]->name, "evolution") == 0)
            return report->stages[k]->seconds / (double)report->frames;
    }
    return 0;
}

static qog_status run_reduced(bench *context, const bench_case *item, problem *unused) {
    (void)unused;
    trial t = plan(context, item, is_on_gpu(context) ? 1 : CPU_SHRINK * CPU_SHRINK);
    t.options.basis = context->shrink == 1 ? REDUCED_BASIS : LEAST_POINTS / 2;
    trial half = t;
    half.shape.count /= 2;
    qog_status status = warm_and_attempt(&half, context->server, 1);
    if (status == QOG_OK)
        status = attempt(&t, context->server, FRAMES);
    if (status == QOG_OK) {
        double used = (double)(t.busy_bytes - t.idle_bytes);
        report_sizes(t.report);
        report_gpu_goal(context, "frame_seconds", frame_seconds(t.report), 0.5);
        report_figure("matrices_bytes", (double)t.report->peak_bytes);
        report_figure("memory_bytes", used);
        if (half.busy_bytes > half.idle_bytes) /* a small run may fit in memory that was freed */
            report_gpu_goal(context, "over_half_the_points_ratio",
                            used / (double)(half.busy_bytes - half.idle_bytes), 2);
    }
    qog_cluster_report_free(half.report);
    qog_cluster_report_free(t.report);
    return status;
}

static void report_stages(const qog_cluster_report *ours, const qog_cluster_report *cpu) {
    report_sizes(ours);
    for (size_t k = 0; k < ours->stage_count; k++) {
        const qog_cluster_stage *stage = ours->stages[k];
        if (strcmp(stage->name, "components") == 0)
            continue;
        report_stage("", stage->name, "seconds", stage->seconds);
        if (!cpu)
            continue;
        report_stage("cpu_", stage->name, "seconds", cpu->stages[k]->seconds);
        report_stage("", stage->name, "speedup_ratio", cpu->stages[k]->seconds / stage->seconds);
    }
    if (cpu)
        report_figure("cpu_whole_seconds", cpu->seconds);
}

static qog_status run_stages(bench *context, const bench_case *item, problem *unused) {
    (void)unused;
    trial ours = plan(context, item, is_on_gpu(context) ? 1 : CPU_SHRINK / 2), theirs = ours;
    bench on_cpu = {.backend = "cpu"};
    qog_status status = warm_and_attempt(&ours, context->server, FRAMES);
    if (status == QOG_OK && is_on_gpu(context))
        status = bench_start_server(&on_cpu, &on_cpu.server);
    if (status == QOG_OK && on_cpu.server)
        status = attempt(&theirs, on_cpu.server, FRAMES);
    if (status == QOG_OK)
        report_stages(ours.report, theirs.report);
    qog_server_close(on_cpu.server);
    qog_cluster_report_free(theirs.report);
    qog_cluster_report_free(ours.report);
    return status;
}

const bench_case cluster_cases[] = {
    {"full-2d", run_full, .bits = 8192, .detail = &plane},
    {"full-16d", run_full, .bits = 8192, .detail = &space},
    {"million-2d", run_reduced, .bits = 1000000, .detail = &plane},
    {"million-16d", run_reduced, .bits = 1000000, .detail = &space},
    {"stages", run_stages, .bits = 4096, .detail = &plane},
    {0},
};
