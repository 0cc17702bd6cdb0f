/* The solve suite's comparisons with other annealers: a published table, and dwave-samplers. */
#include "instance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char bench_dwave_script[];

enum { TROTTERS = 16, STEPS = 1000, SAMPLES = 100, TRIALS = 5, NO_PACKAGE = 77 };

typedef struct published {
    const char *file;
    double average;
} published;

static qog_status load_graph(const bench *context, const char *file, char path[PATH_MAX],
                             qog_model **model) {
    instance_path(file, path);
    return instance_load(context, (qog_input_options){.path = path}, model);
}

static qog_status sample_graph(const bench *context, qog_model *model, double average) {
    qog_solve_options options = {.size = sizeof options,
                                 .method = "sqa",
                                 .seed = (uint64_t)context->seed,
                                 .trotters = TROTTERS,
                                 .sweeps = (STEPS + context->shrink - 1) / context->shrink,
                                 .replicas = (SAMPLES + context->shrink - 1) / context->shrink,
                                 .keep_samples = true};
    qog_solve_report *report;
    double mean, best;
    QOG_TRY(qog_model_solve(model, &options, &report));
    qog_status status =
        evaluate_samples(model, report->samples, (size_t)report->sample_count, &mean, &best);
    if (status == QOG_OK) {
        report_goal("average_cut", mean, GOAL_AT_LEAST, average);
        report_figure("best_cut", best);
        report_figure("samples", (double)report->sample_count);
        report_figure("search_seconds", report->seconds);
    }
    qog_solve_report_free(report);
    return status;
}

static qog_status run_paper(bench *context, const bench_case *item, problem *made) {
    (void)made;
    const published *row = item->detail;
    char path[PATH_MAX];
    qog_model *model;
    if (!instance_have_data())
        return QOG_OK;
    QOG_TRY(load_graph(context, row->file, path, &model));
    qog_status status = sample_graph(context, model, row->average);
    qog_model_close(model);
    return status;
}

/* The script prints a line with its seconds and sweeps, and then each anneal's bits. */
static qog_status read_trial(qog_model *model, char *text, outcome *found) {
    char *rest = text;
    found->seconds = strtod(rest, &rest);
    found->sweeps_per_second = strtod(rest, &rest) / found->seconds;
    size_t count = 0, bits = (size_t)qog_model_bits(model);
    for (; *rest; rest++) {
        if (*rest == '0' || *rest == '1')
            text[count++] = (char)(*rest - '0');
    }
    if (count == 0 || count % bits != 0 || !(found->seconds > 0))
        return QOG_FAIL(QOG_FAILED, "dwave-samplers gave no whole samples; check its version");
    return evaluate_samples(model, (uint8_t *)text, count / bits, &(double){0}, &found->objective);
}

static qog_status try_dwave(const bench *context, const char *path, qog_model *model, int trial,
                            outcome *found, bool *missing) {
    const char *python = getenv("QOG_PYTHON");
    char numbers[3][32];
    snprintf(numbers[0], sizeof numbers[0], "%d", context->threads);
    snprintf(numbers[1], sizeof numbers[1], "%g", 1 / (double)context->shrink);
    snprintf(numbers[2], sizeof numbers[2], "%lld", (long long)context->seed + trial);
    qog_text output;
    /* -I keeps the working folder's files from being imported. */
    int ended = run_program((const char *const[]){python && *python ? python : "python3", "-I",
                                                  "-c", bench_dwave_script, path, numbers[0],
                                                  numbers[1], numbers[2], NULL},
                            &output, &(double){0});
    *missing = ended == -1 || ended == NO_PACKAGE;
    qog_status status = QOG_OK;
    if (ended == 0 && output.bytes)
        status = read_trial(model, output.bytes, found);
    else if (!*missing)
        status =
            QOG_FAIL(QOG_FAILED, "dwave-samplers ended with status %d; check its version", ended);
    qog_text_free(&output);
    return status;
}

/* The two take turns, and ours gets the time that theirs has just taken. */
static qog_status compare_annealers(const bench *context, const char *path, qog_model *model) {
    double cuts[2] = {0}, rates[2] = {0};
    int trials = context->runs < TRIALS ? (int)context->runs : TRIALS;
    for (int trial = 0; trial < trials; trial++) {
        outcome found[2] = {0};
        bool missing;
        QOG_TRY(try_dwave(context, path, model, trial, &found[0], &missing));
        if (missing)
            return report_skip("it needs the Python package dwave-samplers; install it, or set "
                               "QOG_PYTHON to a Python that has it");
        qog_solve_options options = {.method = "sa",
                                     .seed = (uint64_t)trial,
                                     .threads = context->threads,
                                     .seconds = found[0].seconds * (double)context->shrink};
        QOG_TRY(search_model(context, model, options, &found[1]));
        for (int side = 0; side < 2; side++) {
            cuts[side] += found[side].objective;
            rates[side] += found[side].sweeps_per_second;
        }
    }
    report_figure("threads", context->threads);
    report_figure("sweeps_per_second", round(rates[1] / trials));
    report_figure("their_sweeps_per_second", round(rates[0] / trials));
    report_goal("speedup_ratio", rates[1] / rates[0], GOAL_AT_LEAST, 4);
    report_goal("average_cut", cuts[1] / trials, GOAL_AT_LEAST, cuts[0] / trials);
    return QOG_OK;
}

static qog_status run_dwave(bench *context, const bench_case *item, problem *made) {
    (void)made;
    char path[PATH_MAX];
    qog_model *model;
    if (!instance_have_data())
        return QOG_OK;
    QOG_TRY(load_graph(context, item->detail, path, &model));
    qog_status status = compare_annealers(context, path, model);
    qog_model_close(model);
    return status;
}

#define GRAPH(name, average) \
    {"sqa-" #name, run_paper, .detail = &(const published){"gset/" #name ".txt", average}},

/* clang-format off */
const bench_case rival_cases[] = {
    PAPERS_GRAPHS(GRAPH)
    {"cpu-dwave", run_dwave, .on_cpu = true, .detail = "gset/G22.txt"},
    {0},
};
/* clang-format on */
