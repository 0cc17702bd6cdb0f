/* Public instances with their best known values, and searches whose answers are checked. */
#include "instance.h"

#include "clock.h"
#include "number.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *data_folder(void) {
    const char *folder = getenv("QOG_DATA_DIR");
    return folder ? folder : "";
}

bool instance_have_data(void) {
    if (!*data_folder())
        report_skip("it needs public benchmark files; set QOG_DATA_DIR to their folder");
    return *data_folder();
}

void instance_path(const char *file, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s", data_folder(), file);
}

/* The columns are file, instance, sense and value. `row` holds the match before this one. */
static bool read_row(char *line, const char *pattern, instance *row) {
    char *columns[4], path[PATH_MAX];
    qog_number best;
    for (size_t k = 0; k < QOG_COUNT(columns); k++)
        columns[k] = strsep(&line, "\t\r\n");
    if (!columns[3] || fnmatch(pattern, columns[0], 0) != 0 || !qog_number_parse(columns[3], &best))
        return false;
    instance_path(columns[0], path);
    row->number = strcmp(path, row->path) == 0 ? row->number + 1 : 1;
    memcpy(row->path, path, sizeof path);
    row->maximize = strcmp(columns[2], "max") == 0;
    row->best = best.value;
    return true;
}

qog_status instance_find(const char *pattern, int index, instance *row, bool *found) {
    char path[PATH_MAX], *line = NULL;
    instance_path("best_known.tsv", path);
    FILE *file = fopen(path, "re");
    if (!file)
        return QOG_FAIL(QOG_INVALID, "cannot read %s (%s); correct or unset QOG_DATA_DIR", path,
                        strerror(errno));
    *row = (instance){0};
    int matches = 0;
    for (size_t room = 0; matches <= index && getline(&line, &room, file) > 0;)
        matches += read_row(line, pattern, row);
    free(line);
    fclose(file);
    *found = matches > index;
    return matches ? QOG_OK : QOG_FAIL(QOG_INVALID, "%s has no row for %s; add one", path, pattern);
}

qog_input_options instance_input(const instance *row) {
    return (qog_input_options){.path = row->path,
                               .instance = row->number > 1 ? row->number : 0,
                               .maximize = row->maximize};
}

qog_status instance_load(const bench *context, qog_input_options input, qog_model **model) {
    qog_recipe *recipe;
    input.size = sizeof input;
    QOG_TRY(qog_input_read(&input, &recipe));
    qog_status status = qog_model_load(context->server, recipe, NULL, model);
    qog_recipe_free(recipe);
    return status;
}

double instance_gap(const instance *row, double objective) {
    return (row->maximize ? row->best - objective : objective - row->best) / fabs(row->best);
}

double instance_target(const instance *row, double gap) {
    return row->best + (row->maximize ? -gap : gap) * fabs(row->best);
}

qog_status evaluate_samples(qog_model *model, const uint8_t *samples, size_t count, double *mean,
                            double *best) {
    qog_result_list *list;
    QOG_TRY(qog_model_evaluate(model, samples, count, &list));
    double sum = 0;
    *best = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        double objective = list->results[k]->feasible ? list->results[k]->objective.value : NAN;
        sum += objective;
        *best = fmax(*best, objective);
    }
    *mean = sum / (double)count;
    qog_free(list);
    return QOG_OK;
}

static qog_status check_answer(qog_model *model, const qog_result *claimed) {
    qog_result_list *list;
    QOG_TRY(qog_model_evaluate(model, claimed->solution, 1, &list));
    const qog_result *actual = list->results[0];
    qog_status status = QOG_OK;
    if (actual->feasible != claimed->feasible ||
        strcmp(actual->objective.text, claimed->objective.text) != 0)
        status = QOG_FAIL(QOG_FAILED, "the search reported %s, but its bits give %s; report this",
                          claimed->objective.text, actual->objective.text);
    qog_free(list);
    return status;
}

qog_status search_model(const bench *context, qog_model *model, qog_solve_options options,
                        outcome *found) {
    qog_solve_report *report;
    options.size = sizeof options;
    options.seed += (uint64_t)context->seed;
    options.seconds /= (double)context->shrink;
    QOG_TRY(qog_model_solve(model, &options, &report));
    const qog_result *best = report->results[0];
    *found = (outcome){.objective = best->feasible ? best->objective.value : NAN,
                       .reached = report->end == QOG_SOLVE_TARGET,
                       .seconds = report->seconds_to_best,
                       .sweeps_per_second =
                           (double)report->replicas * (double)report->sweeps / report->seconds};
    qog_status status = check_answer(model, best);
    qog_solve_report_free(report);
    return status;
}

qog_status search_input(const bench *context, qog_input_options input, qog_solve_options options,
                        outcome *found) {
    qog_model *model;
    double began = qog_clock_seconds();
    QOG_TRY(instance_load(context, input, &model));
    double loading = qog_clock_seconds() - began;
    qog_status status = search_model(context, model, options, found);
    if (status == QOG_OK)
        found->seconds += loading;
    qog_model_close(model);
    return status;
}

static pid_t spawn(const char *const *arguments, int output) {
    posix_spawn_file_actions_t files;
    pid_t pid;
    posix_spawn_file_actions_init(&files);
    bool failed =
        posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) ||
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawnp(&pid, arguments[0], &files, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    return failed ? -1 : pid;
}

int run_program(const char *const *arguments, qog_text *output, double *seconds) {
    int ends[2], status = 0;
    *output = (qog_text){0};
    *seconds = INFINITY;
    double began = qog_clock_seconds();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = spawn(arguments, ends[1]);
    close(ends[1]);
    char bytes[4096];
    for (ssize_t count; (count = read(ends[0], bytes, sizeof bytes)) > 0;) {
        qog_text_append(output, bytes, (size_t)count);
        *seconds = qog_clock_seconds() - began;
    }
    close(ends[0]);
    bool ended = pid > 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status);
    return ended && !output->failed ? WEXITSTATUS(status) : -1;
}
