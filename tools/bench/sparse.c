/* csr builds: their time and peak memory, and how both grow with ten times the non-zeros. */
#include "bench.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Memory that a build takes and gives back shows only to someone who watches. */
typedef struct watch {
    const baseline *plain;
    int64_t pid, peak;
    atomic_bool done;
} watch;

typedef struct cost {
    qog_geometry geometry;
    double spans[MOST_SPANS];
    double peak_bytes;
} cost;

static int64_t bytes_used(const watch *watcher) {
    int64_t device = watcher->plain->device_bytes_used();
    if (device > 0)
        return device;
    int64_t highest = process_bytes(watcher->pid, "VmHWM");
    return highest ? highest : process_bytes(watcher->pid, "VmRSS");
}

static void *keep_watch(void *context) {
    watch *watcher = context;
    for (bool last = false; !last; usleep(100)) {
        last = atomic_load(&watcher->done);
        int64_t used = bytes_used(watcher);
        watcher->peak = used > watcher->peak ? used : watcher->peak;
    }
    return NULL;
}

/* The peak is over what the server, which is new, held before it loaded the model. */
static qog_status build_watched(bench *context, problem *made, qog_view_options *options,
                                cost *found) {
    server_facts facts;
    QOG_TRY(read_facts(context->server, &facts));
    watch watcher = {.plain = context->plain, .pid = facts.pid};
    int64_t idle = bytes_used(&watcher);
    pthread_t thread;
    if (pthread_create(&thread, NULL, keep_watch, &watcher) != 0)
        return QOG_FAIL(QOG_FAILED, "cannot start a thread; raise the limit on processes");
    qog_timing first;
    qog_status status = build_and_check(context, made, options, &found->geometry, &first);
    atomic_store(&watcher.done, true);
    pthread_join(thread, NULL);
    found->peak_bytes = (double)(watcher.peak - idle);
    return status;
}

static qog_status find_cost(bench context, problem *made, qog_view_options *options, cost *found) {
    QOG_TRY(bench_start_server(&context, &context.server));
    qog_status status = build_watched(&context, made, options, found);
    request wanted = {context.server, made->recipe, options};
    if (status == QOG_OK)
        status = measure(context.runs, time_acquire, &wanted, found->spans);
    qog_server_close(context.server);
    return status;
}

qog_status run_sparse(bench *context, const bench_case *item, problem *made) {
    qog_view_options options = case_options(item);
    /* A tour's non-zeros grow as its bits to the power 3/2, and a graph's as its bits. */
    double fewer = item->make == make_tsp ? pow(10, 2.0 / 3) : 10;
    problem tenth = {0};
    cost small, large;
    qog_status status = item->make(&tenth, (int64_t)((double)case_bits(context, item) / fewer));
    if (status == QOG_OK)
        status = find_cost(*context, &tenth, &options, &small);
    problem_free(&tenth);
    QOG_TRY(status);
    QOG_TRY(find_cost(*context, made, &options, &large));

    report_view(&large.geometry, &options);
    report_figure("nonzeros", (double)large.geometry.shape[0]);
    report_figure("load_seconds", large.spans[SPAN_LOAD]);
    report_figure("server_seconds", large.spans[SPAN_SERVER]);
    report_figure("acquire_seconds", large.spans[SPAN_REQUEST]);
    report_figure("peak_bytes", large.peak_bytes);
    report_figure("smaller_acquire_seconds", small.spans[SPAN_REQUEST]);
    report_figure("smaller_peak_bytes", small.peak_bytes);
    report_figure("nonzeros_ratio",
                  (double)large.geometry.shape[0] / (double)small.geometry.shape[0]);
    report_figure("time_ratio", large.spans[SPAN_REQUEST] / small.spans[SPAN_REQUEST]);
    report_figure("memory_ratio", large.peak_bytes / small.peak_bytes);
    return QOG_OK;
}
