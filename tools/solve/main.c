/* qog-solve: a front for libqog-solve. */
#include "answer.h"
#include "console.h"
#include "fail.h"
#include "interrupts.h"
#include "mpi/job.h"

#include <stdlib.h>

typedef struct position {
    int64_t point, points;
} position;

static bool show_progress(void *context, const qog_solve_progress *progress) {
    const position *at = context;
    qog_interrupts_catch();
    const qog_result *best = progress->best;
    char label[96];
    snprintf(label, sizeof label, "%s  %s", progress->method,
             !best            ? ""
             : best->feasible ? best->objective.text
                              : "nothing feasible yet");
    qog_console_progress(label, ((double)at->point + 0.999 * progress->done) / (double)at->points);
    return !qog_interrupted();
}

static qog_status solve_point(const qog_request *request, qog_source *source, int64_t point,
                              qog_solve_report **report) {
    qog_model *model;
    QOG_TRY(qog_source_model(source, request, point, &model));
    qog_origin origin;
    qog_status status = qog_source_prepare(source, request, point, model, &origin);
    qog_solve_options options = request->options;
    options.start = origin.bits;
    options.start_tour = origin.tour;
    options.progress = show_progress;
    options.context = &(position){point, request->points};
    if (status == QOG_OK)
        status = qog_model_solve(model, &options, report);
    free(origin.tour);
    free(origin.bits);
    if (model != source->shared)
        qog_model_close(model);
    return status;
}

/* What the points before a failure found is still shown. */
static qog_status solve_points(const qog_request *request, qog_source *source) {
    qog_solve_report **reports = calloc((size_t)request->points, sizeof *reports);
    if (!reports)
        return QOG_NO_MEMORY();
    int64_t count = 0;
    qog_status status = QOG_OK;
    while (count < request->points && !qog_interrupted() &&
           (status = solve_point(request, source, count, &reports[count])) == QOG_OK) {
        qog_answer_warn(request, count, reports[count]);
        count++;
    }
    qog_console_progress("", 1);
    qog_status shown = count > 0 ? qog_answer_show(request, source, reports, NULL, count) : QOG_OK;
    while (count > 0)
        qog_solve_report_free(reports[--count]);
    free(reports);
    return shown != QOG_OK ? shown : status;
}

int main(int argc, char **argv) {
    qog_launch launch = qog_launcher_detect(argc, argv);
    if (launch.ranks > 1)
        return qog_job_run(launch, argc, argv);
    qog_request request = qog_request_parse(argc, argv, true);
    qog_source source;
    qog_status status = qog_source_open(&request, &source);
    if (status == QOG_OK)
        status = solve_points(&request, &source);
    int result = qog_console_finish(status); /* before the wait for a private server to end */
    qog_source_close(&source);
    return result;
}
