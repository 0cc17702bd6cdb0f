/* Dynamic quantum clustering, from points to labels. */
#include "run.h"

#include "fail.h"

static qog_status take_steps(qog_run *run) {
    if (run->options.components)
        QOG_TRY(qog_components_take(run));
    qog_run_lap(run, QOG_STAGE_COMPONENTS);
    QOG_TRY(qog_basis_choose(run));
    QOG_TRY(qog_operators_build(run));
    QOG_TRY(qog_operators_diagonalise(run));
    QOG_TRY(qog_evolve(run));
    return qog_labels_assign(run);
}

qog_status qog_points_cluster(qog_server *server, const qog_points *points,
                              const qog_cluster_options *options, qog_cluster_report **report) {
    qog_run *run;
    *report = NULL;
    qog_status status = qog_run_open(server, points, options, &run);
    if (status == QOG_OK) {
        status = take_steps(run);
        qog_run_progress(run, 1);
    }
    if (status != QOG_OK) {
        qog_cluster_report_free((qog_cluster_report *)run);
        return status;
    }
    qog_run_close(run);
    qog_run_lap(run, QOG_STAGE_LABELS);
    *report = &run->report;
    run->report.components = run->options.components;
    run->report.peak_bytes = run->linear.peak_bytes;
    run->report.product_seconds = run->linear.product_seconds;
    run->report.eigen_seconds = run->linear.eigen_seconds;
    run->report.stage_count = QOG_STAGES;
    run->report.stages = run->stage_list;
    return QOG_OK;
}
