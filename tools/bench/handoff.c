/* The handoff suite: what it costs another process to get a view that is already built. */
#include "bench.h"

#include "clock.h"

#include <unistd.h>

enum { ACQUIRE, BARE_MAP, LEASE_ALONE, RELEASE };

/* These runs take microseconds, so there can be more of them. */
enum { MORE_RUNS = 10 };

typedef struct handoff {
    const baseline *plain;
    qog_model *model;
    qog_view_options options;
    const qog_view *bare; /* unmapped, and shared by cudaIpcMemHandle */
} handoff;

static qog_status time_lease(const handoff *run, bool unmapped, double *taking, double *ending) {
    qog_view_options options = run->options;
    options.unmapped = unmapped;
    qog_view *view;
    double start = qog_clock_seconds();
    QOG_TRY(qog_view_acquire(run->model, &options, &view));
    *taking = qog_clock_seconds() - start;
    bool built = qog_view_describe(view)->built;
    start = qog_clock_seconds();
    qog_view_release(view);
    *ending = qog_clock_seconds() - start;
    return built ? QOG_FAIL(QOG_FAILED, "a leased view was built again; it was not timed") : QOG_OK;
}

/* The kinds take turns, so that drift in the machine touches them alike. */
static qog_status time_handoff(void *context, double *spans) {
    const handoff *run = context;
    QOG_TRY(time_lease(run, true, &spans[LEASE_ALONE], &spans[RELEASE]));
    QOG_TRY(time_lease(run, false, &spans[ACQUIRE], &spans[RELEASE]));
    return run->plain->map(qog_view_describe(run->bare), &spans[BARE_MAP]);
}

static qog_status check_mapping(const handoff *run, problem *made) {
    qog_view *view;
    QOG_TRY(qog_view_acquire(run->model, &run->options, &view));
    report_view(qog_view_describe(view)->geometry, &run->options);
    qog_status status = verify_view(made, run->model, view, false);
    qog_view_release(view);
    return status;
}

/* Unmapped leases keep the views built. A mapping would make later ones in this process free. */
static qog_status run_handoff(bench *context, const bench_case *item, problem *made) {
    handoff run = {.plain = context->plain, .options = case_options(item)};
    qog_view_options held = run.options;
    qog_view *kept, *bare = NULL;
    held.unmapped = true;
    QOG_TRY(qog_model_build(context->server, made->recipe, NULL, &held, &run.model, &kept));
    held.protect = false;
    double spans[MOST_SPANS];
    qog_status status = qog_view_acquire(run.model, &held, &bare);
    run.bare = bare;
    if (status == QOG_OK)
        status = check_mapping(&run, made);
    if (status == QOG_OK)
        status = measure(context->runs * MORE_RUNS, time_handoff, &run, spans);
    qog_view_release(bare);
    qog_view_release(kept);
    qog_model_close(run.model);
    QOG_TRY(status);
    report_figure("acquire_seconds", spans[ACQUIRE]);
    report_figure("bare_map_seconds", spans[BARE_MAP]);
    report_figure("over_bare_map_seconds", spans[ACQUIRE] - spans[BARE_MAP]);
    report_figure("lease_alone_seconds", spans[LEASE_ALONE]);
    report_figure("release_seconds", spans[RELEASE]);
    return QOG_OK;
}

typedef struct footprint {
    qog_geometry geometry;
    double server, client;
} footprint;

/* What both processes have resident while the view is mapped, and has been checked. */
static qog_status find_footprint(bench *context, const bench_case *item, problem *made,
                                 footprint *found) {
    qog_view_options options = case_options(item);
    server_facts facts;
    qog_model *model;
    qog_view *view;
    QOG_TRY(read_facts(context->server, &facts));
    QOG_TRY(qog_model_build(context->server, made->recipe, NULL, &options, &model, &view));
    qog_status status = verify_view(made, model, view, false);
    found->geometry = *qog_view_describe(view)->geometry;
    found->server = (double)process_bytes(facts.pid, "VmRSS");
    found->client = (double)process_bytes(getpid(), "VmRSS");
    qog_view_release(view);
    qog_model_close(model);
    return status;
}

/* From a view with a hundredth of the cells, which loads all that building needs, to the whole. */
static qog_status run_memory(bench *context, const bench_case *item, problem *made) {
    problem smaller = {0};
    footprint before, after;
    qog_status status = item->make(&smaller, case_bits(context, item) / 10);
    if (status == QOG_OK)
        status = find_footprint(context, item, &smaller, &before);
    problem_free(&smaller);
    QOG_TRY(status);
    QOG_TRY(find_footprint(context, item, made, &after));
    qog_view_options options = case_options(item);
    report_view(&after.geometry, &options);
    report_figure("server_resident_bytes", after.server);
    report_figure("client_resident_bytes", after.client);
    report_figure("view_growth_bytes", (double)(after.geometry.bytes - before.geometry.bytes));
    report_figure("server_growth_bytes", after.server - before.server);
    report_figure("client_growth_bytes", after.client - before.client);
    return QOG_OK;
}

const bench_case handoff_cases[] = {
    {.name = "large", .run = run_handoff, .make = make_assignment},
    {.name = "small", .run = run_handoff, .make = make_assignment, .bits = 1000},
    {.name = "protected", .run = run_handoff, .make = make_assignment, .protect = true},
    {.name = "memory", .run = run_memory, .make = make_assignment, .fresh = true},
    {0},
};
