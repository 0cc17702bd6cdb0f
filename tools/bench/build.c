/* The build suite: how fast matrices are written, against a plain fill of the same bytes. */
#include "bench.h"

#include "clock.h"

#include <math.h>
#include <string.h>

/* Of CUDA's speed, for the same kernels under OpenCL. */
static const double OPENCL_GOAL = 0.7;

typedef struct plain_run {
    const baseline *plain;
    int way;
    assignment problem;
} plain_run;

static qog_status time_fill(void *context, double *spans) {
    const plain_run *run = context;
    return run->plain->fill(run->way, spans);
}

static qog_status time_dissertation(void *context, double *spans) {
    const plain_run *run = context;
    return run->plain->clear_then_add(&run->problem, spans);
}

static qog_status measure_fills(const bench *context, double *best) {
    *best = INFINITY;
    for (plain_run run = {.plain = context->plain}; run.way < context->plain->fills; run.way++) {
        double spans[MOST_SPANS];
        QOG_TRY(measure(context->runs, time_fill, &run, spans));
        *best = fmin(*best, spans[0]);
    }
    return QOG_OK;
}

static qog_status measure_dissertation(const bench *context, const problem *made,
                                       const qog_geometry *geometry, double *seconds) {
    plain_run run = {.plain = context->plain,
                     .problem = {(int)made->rows, (int)made->columns, made->weights[0],
                                 made->weights[1], made->a}};
    double spans[MOST_SPANS];
    QOG_TRY(time_dissertation(&run, spans));
    QOG_TRY(verify_rows(made, &(readable){.geometry = geometry, .read = context->plain->read}));
    QOG_TRY(measure(context->runs, time_dissertation, &run, spans));
    *seconds = spans[0];
    return QOG_OK;
}

static qog_status compare_backends(bench *context, problem *made, qog_view_options *options) {
    qog_geometry geometry;
    qog_timing first;
    double own[MOST_SPANS], other[MOST_SPANS];
    request wanted = {context->server, made->recipe, options};
    QOG_TRY(measure(context->runs, time_acquire, &wanted, own));
    QOG_TRY(build_and_check(context->versus, made, options, &geometry, &first));
    wanted.server = context->versus->server;
    QOG_TRY(measure(context->runs, time_acquire, &wanted, other));

    double share = other[SPAN_DEVICE] / own[SPAN_DEVICE];
    report_figure("device_seconds", own[SPAN_DEVICE]);
    report_figure("versus_device_seconds", other[SPAN_DEVICE]);
    bool timed =
        own[SPAN_DEVICE] > 0 && other[SPAN_DEVICE] > 0; /* a small view may need no kernel */
    if (timed && context->copied && strcmp(context->versus->backend, "cuda") == 0)
        report_goal("versus_speed_share", share, GOAL_AT_LEAST, OPENCL_GOAL);
    else if (timed)
        report_figure("versus_speed_share", share);
    report_figure("acquire_seconds", own[SPAN_REQUEST]);
    report_figure("versus_acquire_seconds", other[SPAN_REQUEST]);
    return QOG_OK;
}

static qog_status run_dense(bench *context, const bench_case *item, problem *made) {
    qog_view_options options = case_options(item);
    qog_geometry geometry;
    qog_timing first;
    QOG_TRY(build_and_check(context, made, &options, &geometry, &first));
    report_view(&geometry, &options);
    if (context->versus)
        return compare_backends(context, made, &options);

    double fill = NAN, dissertation = NAN, acquired[MOST_SPANS], built[MOST_SPANS];
    QOG_TRY(context->plain->reserve(geometry.bytes, context->threads));
    qog_status status = measure_fills(context, &fill);
    if (status == QOG_OK && item->make == make_assignment && item->layout == QOG_PACKED &&
        item->dtype == QOG_F64 && !item->protect)
        status = measure_dissertation(context, made, &geometry, &dissertation);
    QOG_TRY(context->plain->reserve(0, context->threads));
    QOG_TRY(status);
    request wanted = {context->server, made->recipe, &options};
    QOG_TRY(measure(context->runs, time_acquire, &wanted, acquired));
    QOG_TRY(measure(context->runs, time_load_and_build, &wanted, built));

    /* Where views are copied, the fill is the host's, and the kernels alone are no match for it. */
    double writing = acquired[context->copied ? SPAN_SERVER : SPAN_DEVICE];
    report_figure("device_seconds", acquired[SPAN_DEVICE]);
    report_figure("fill_seconds", fill);
    report_figure("fill_speed_share", fill / writing);
    if (!isnan(dissertation)) {
        report_figure("dissertation_seconds", dissertation);
        report_figure("speedup_ratio", dissertation / writing);
    }
    report_figure("server_seconds", acquired[SPAN_SERVER]);
    report_figure("acquire_seconds", acquired[SPAN_REQUEST]);
    if (context->plain != &cpu_baseline) {
        double afresh[MOST_SPANS];
        QOG_TRY(measure(context->runs, time_acquire_afresh, &wanted, afresh));
        report_figure("fresh_device_seconds", afresh[SPAN_DEVICE]);
        report_figure("fresh_acquire_seconds", afresh[SPAN_REQUEST]);
    }
    report_figure("load_and_build_seconds", built[SPAN_REQUEST]);
    report_figure("over_fill_seconds", built[SPAN_REQUEST] - fill);
    if (first.compiles > 0) {
        report_figure("compiles", first.compiles);
        report_figure("compile_seconds", first.compile_seconds);
    }
    return QOG_OK;
}

/* A new server's first build. This process has its GPU context already. */
static qog_status run_cold(bench *context, const bench_case *item, problem *made) {
    qog_view_options options = case_options(item);
    qog_geometry geometry;
    qog_timing first;
    bench fresh = *context;
    double start = qog_clock_seconds();
    QOG_TRY(bench_start_server(context, &fresh.server));
    double started = qog_clock_seconds() - start;
    qog_status status = build_and_check(&fresh, made, &options, &geometry, &first);
    qog_server_close(fresh.server);
    QOG_TRY(status);
    report_view(&geometry, &options);
    report_figure("server_start_seconds", started);
    report_figure("load_and_build_seconds", first.seconds);
    report_figure("compiles", first.compiles);
    report_figure("compile_seconds", first.compile_seconds);
    return QOG_OK;
}

typedef struct reweighing {
    problem *made;
    const qog_view_options *options;
    qog_model *model;
    double weight;
    bool checked;
} reweighing;

static qog_status time_reweighing(void *context, double *spans) {
    reweighing *run = context;
    qog_recipe *changes;
    qog_model *next = NULL;
    qog_view *view = NULL;
    QOG_TRY(settle(qog_model_server(run->model)));
    QOG_TRY(qog_recipe_create(NULL, NULL, &changes));
    qog_status status = qog_recipe_set_number(changes, "penalty", ++run->weight);
    double start = qog_clock_seconds();
    if (status == QOG_OK)
        status = qog_model_set(run->model, changes, true, &next);
    if (status == QOG_OK)
        status = qog_view_acquire(next, run->options, &view);
    /* The first run is the one that warms up, so checking there costs no timing. */
    if (status == QOG_OK && !run->checked)
        status = verify_view(run->made, next, view, run->options->round);
    if (status == QOG_OK && !run->checked && run->made->weights[0] != run->weight)
        status = QOG_FAIL(QOG_FAILED, "the new weight was not used; it was not timed");
    run->checked = true;
    if (status == QOG_OK)
        status = finish_request(view, start, spans);
    else
        qog_view_release(view);
    if (next) {
        qog_model_close(run->model);
        run->model = next;
    }
    qog_recipe_free(changes);
    return status;
}

/* From automatic weights to one given weight after another. */
static qog_status run_reweigh(bench *context, const bench_case *item, problem *made) {
    qog_view_options options = case_options(item);
    qog_geometry geometry;
    qog_timing first;
    QOG_TRY(build_and_check(context, made, &options, &geometry, &first));
    report_view(&geometry, &options);
    double built[MOST_SPANS], changed[MOST_SPANS];
    request wanted = {context->server, made->recipe, &options};
    QOG_TRY(measure(context->runs, time_load_and_build, &wanted, built));

    server_facts before, after;
    reweighing run = {.made = made, .options = &options, .weight = made->weights[0]};
    QOG_TRY(read_facts(context->server, &before));
    QOG_TRY(qog_model_load(context->server, made->recipe, item->name, &run.model));
    qog_status status = measure(context->runs, time_reweighing, &run, changed);
    qog_model_close(run.model);
    QOG_TRY(status);
    QOG_TRY(qog_model_drop(context->server, item->name));
    QOG_TRY(read_facts(context->server, &after));
    report_figure("compiles", (double)(after.compiles - before.compiles));
    report_figure("set_and_acquire_seconds", changed[SPAN_REQUEST]);
    report_figure("load_and_build_seconds", built[SPAN_REQUEST]);
    return QOG_OK;
}

#define DENSE(label, maker, arrangement, type) \
    { .name = (label), .run = run_dense, .make = (maker), .layout = (arrangement), .dtype = (type) }
#define WIDE_AND_NARROW(label, maker) \
    DENSE(label "-f64", maker, QOG_PACKED, QOG_F64), DENSE(label "-f32", maker, QOG_PACKED, QOG_F32)

const bench_case build_cases[] = {
    WIDE_AND_NARROW("assignment", make_assignment),
    DENSE("assignment-f16", make_assignment, QOG_PACKED, QOG_F16),
    DENSE("assignment-i32", make_assignment, QOG_PACKED, QOG_I32),
    DENSE("assignment-i8", make_assignment, QOG_PACKED, QOG_I8),
    DENSE("assignment-auto", make_assignment, QOG_PACKED, QOG_AUTO),
    DENSE("assignment-upper", make_assignment, QOG_UPPER, QOG_F64),
    DENSE("assignment-symmetric", make_assignment, QOG_SYMMETRIC, QOG_F32),
    {.name = "assignment-protected", .run = run_dense, .make = make_assignment, .protect = true},
    {.name = "assignment-small", .run = run_dense, .make = make_assignment, .bits = 1000},
    {.name = "cold", .run = run_cold, .make = make_assignment},
    WIDE_AND_NARROW("tsp", make_tsp),
    WIDE_AND_NARROW("coloring", make_coloring),
    WIDE_AND_NARROW("coloring-crowded", make_coloring_crowded),
    WIDE_AND_NARROW("qap", make_qap),
    WIDE_AND_NARROW("qap-asymmetric", make_qap_asymmetric),
    WIDE_AND_NARROW("knapsack", make_knapsack),
    WIDE_AND_NARROW("number-partition", make_number_partition),
    WIDE_AND_NARROW("graph-partition", make_graph_partition),
    WIDE_AND_NARROW("maxcut", make_maxcut),
    WIDE_AND_NARROW("clique", make_clique),
    DENSE("portfolio-f32", make_portfolio, QOG_PACKED, QOG_F32),
    DENSE("tsp-i16", make_tsp, QOG_PACKED, QOG_I16),
    DENSE("coloring-i8", make_coloring, QOG_PACKED, QOG_I8),
    DENSE("maxcut-i8", make_maxcut, QOG_PACKED, QOG_I8),
    DENSE("clique-i8", make_clique, QOG_PACKED, QOG_I8),
    DENSE("copy-tsp", make_tsp_copy, QOG_PACKED, QOG_F64),
    DENSE("copy-qap", make_qap_copy, QOG_PACKED, QOG_F64),
    {.name = "reweigh-tsp", .run = run_reweigh, .make = make_tsp},
    {.name = "reweigh-qap", .run = run_reweigh, .make = make_qap},
    {.name = "csr-tsp", .run = run_sparse, .make = make_tsp, .layout = QOG_CSR, .bits = 90000},
    {.name = "csr-maxcut",
     .run = run_sparse,
     .make = make_maxcut,
     .layout = QOG_CSR,
     .bits = 1000000},
    {0},
};
