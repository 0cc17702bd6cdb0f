/* Private servers, checked builds, medians and memory readings. */
#include "bench.h"

#include "clock.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_RUNS = 3, MOST_RUNS = 1000, OUTLAST_SPARES_MICROSECONDS = 120000 };
static const double PATIENCE_SECONDS = 0.5;

static char caches[PATH_MAX - 32];

static qog_status use_empty_cache(void) {
    static int serial;
    if (!caches[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(caches, sizeof caches, "%s/qog-bench-XXXXXX", parent && *parent ? parent : "/tmp");
        if (!mkdtemp(caches)) {
            qog_error_set("cannot make %s (%s); set TMPDIR to a folder that you can write", caches,
                          strerror(errno));
            caches[0] = '\0';
            return QOG_FAILED;
        }
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%d", caches, ++serial);
    /* NVRTC has a cache of its own, which would hide what a first compile costs. */
    if (mkdir(folder, 0700) != 0 || setenv("XDG_CACHE_HOME", folder, 1) != 0 ||
        setenv("CUDA_CACHE_PATH", folder, 1) != 0)
        return QOG_FAIL(QOG_FAILED, "cannot make %s (%s); free some room", folder, strerror(errno));
    return QOG_OK;
}

qog_status bench_start_server(const bench *context, qog_server **server) {
    QOG_TRY(use_empty_cache());
    const char *arguments[] = {"--backend", context->backend, context->device ? "--device" : NULL,
                               context->device, NULL};
    qog_connect_options options = {
        .size = sizeof options, .start = QOG_START_PRIVATE, .arguments = arguments};
    return qog_server_connect(&options, server);
}

void bench_path(const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%.30s", caches, name);
}

qog_status bench_find_program(const char *name, char path[PATH_MAX]) {
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 32);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return QOG_FAIL(QOG_FAILED, "cannot find %s beside qog-bench; mount /proc", name);
    snprintf(slash, 32, "/%s", name);
    return QOG_OK;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void bench_clean_up(void) {
    if (caches[0])
        nftw(caches, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int64_t case_bits(const bench *context, const bench_case *item) {
    int64_t bits = (item->bits ? item->bits : context->dense_bits) / context->shrink;
    return bits < 16 ? 16 : bits;
}

qog_view_options case_options(const bench_case *item) {
    return (qog_view_options){.size = sizeof(qog_view_options),
                              .layout = item->layout,
                              .dtype = item->dtype,
                              .protect = item->protect};
}

qog_status build_and_check(bench *context, problem *made, qog_view_options *options,
                           qog_geometry *geometry, qog_timing *first) {
    qog_model *model;
    qog_view *view;
    double start = qog_clock_seconds();
    qog_status status =
        qog_model_build(context->server, made->recipe, NULL, options, &model, &view);
    if (status == QOG_LIMIT && !options->round) {
        options->round = true;
        return build_and_check(context, made, options, geometry, first);
    }
    QOG_TRY(status);
    const qog_view_info *info = qog_view_describe(view);
    *first = *info->timing;
    first->seconds = qog_clock_seconds() - start;
    *geometry = *info->geometry;
    status = verify_view(made, model, view, options->round);
    qog_view_release(view);
    qog_model_close(model);
    return status;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double sort_for_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

qog_status measure(int64_t runs, timed_run run, void *context, double *medians) {
    static double seen[MOST_SPANS][MOST_RUNS];
    double spans[MOST_SPANS] = {0};
    QOG_TRY(run(context, spans));
    size_t count = 0;
    double start = qog_clock_seconds();
    do {
        QOG_TRY(run(context, spans));
        for (int span = 0; span < MOST_SPANS; span++)
            seen[span][count] = spans[span];
        count++;
    } while ((int64_t)count < runs && count < MOST_RUNS &&
             (count < LEAST_RUNS || qog_clock_seconds() - start < PATIENCE_SECONDS));
    for (int span = 0; span < MOST_SPANS; span++)
        medians[span] = sort_for_median(seen[span], count);
    return QOG_OK;
}

qog_status finish_request(qog_view *view, double start, double *spans) {
    spans[SPAN_REQUEST] = qog_clock_seconds() - start;
    const qog_view_info *info = qog_view_describe(view);
    spans[SPAN_SERVER] = info->timing->seconds;
    spans[SPAN_DEVICE] = info->timing->device_seconds;
    bool built = info->built;
    qog_view_release(view);
    return built ? QOG_OK
                 : QOG_FAIL(QOG_FAILED, "the server found a view that it should have had to build; "
                                        "it was not timed");
}

qog_status settle(qog_server *server) {
    server_facts facts;
    return read_facts(server, &facts);
}

qog_status time_acquire(void *wanted, double *spans) {
    const request *asked = wanted;
    qog_model *model;
    qog_view *view;
    QOG_TRY(settle(asked->server));
    double start = qog_clock_seconds();
    QOG_TRY(qog_model_load(asked->server, asked->recipe, NULL, &model));
    spans[SPAN_LOAD] = qog_clock_seconds() - start;
    start = qog_clock_seconds();
    qog_status status = qog_view_acquire(model, asked->options, &view);
    if (status == QOG_OK)
        status = finish_request(view, start, spans);
    qog_model_close(model);
    return status;
}

qog_status time_acquire_afresh(void *wanted, double *spans) {
    usleep(OUTLAST_SPARES_MICROSECONDS);
    return time_acquire(wanted, spans);
}

qog_status time_load_and_build(void *wanted, double *spans) {
    const request *asked = wanted;
    qog_model *model;
    qog_view *view;
    QOG_TRY(settle(asked->server));
    double start = qog_clock_seconds();
    QOG_TRY(qog_model_build(asked->server, asked->recipe, NULL, asked->options, &model, &view));
    qog_status status = finish_request(view, start, spans);
    qog_model_close(model);
    return status;
}

int64_t process_bytes(int64_t pid, const char *field) {
    char text[128];
    snprintf(text, sizeof text, "/proc/%" PRId64 "/status", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    int64_t bytes = 0;
    size_t length = strlen(field);
    while (fgets(text, sizeof text, file))
        if (strncmp(text, field, length) == 0 && text[length] == ':')
            bytes = 1024 * strtoll(text + length + 1, NULL, 10);
    fclose(file);
    return bytes;
}

qog_status read_facts(qog_server *server, server_facts *facts) {
    qog_server_info *info;
    QOG_TRY(qog_server_status(server, &info));
    *facts = (server_facts){.pid = info->pid, .compiles = info->compiles};
    qog_free(info);
    return QOG_OK;
}

qog_status run_case(bench *context, const bench_case *item) {
    bench own = *context;
    problem made = {0};
    if (item->on_cpu) {
        own.backend = "cpu";
        own.device = NULL;
    }
    if (item->fresh || item->on_cpu)
        QOG_TRY(bench_start_server(&own, &own.server));
    qog_status status = item->make ? item->make(&made, case_bits(context, item)) : QOG_OK;
    if (status == QOG_OK)
        status = item->run(&own, item, &made);
    problem_free(&made);
    if (item->fresh || item->on_cpu)
        qog_server_close(own.server);
    return status;
}
