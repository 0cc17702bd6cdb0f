/* The solve suite: how good the answers of `auto` are, and how soon they come.
 *
 * A search gets nothing but a time and a target, at which it stops. */
#include "instance.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { GRAPHS = 17, GRAPHS_AT_BEST = 13, TRIALS = 7, MOST_COLORS_TEXT = 32 };

static const double DEFAULT_SECONDS = 2;

typedef struct task {
    const char *files; /* a pattern for best_known.tsv */
    double seconds;
    double gap; /* from the best known value, as a share of it */
} task;

/* For tours, where `auto` would send ants, which have a suite of their own. */
static const char through_the_qubo[] = "sa";

static int graphs_tried, graphs_at_best;

static qog_status find_one(const char *file, instance *row) {
    bool found;
    return instance_find(file, 0, row, &found);
}

static qog_solve_options aim(const instance *row, double seconds, double gap) {
    return (qog_solve_options){
        .seconds = seconds, .has_target = true, .target = instance_target(row, gap)};
}

/* The search stops once it is within `stop`, and the goal is to be within the task's gap. */
static qog_status approach(bench *context, const task *asked, double stop, outcome *found) {
    instance row;
    QOG_TRY(find_one(asked->files, &row));
    qog_solve_options options = aim(&row, asked->seconds, stop);
    options.method = strstr(asked->files, ".tsp") ? through_the_qubo : NULL;
    QOG_TRY(search_input(context, instance_input(&row), options, found));
    report_figure("objective", found->objective);
    report_figure("best_known", row.best);
    report_goal("gap_share", instance_gap(&row, found->objective), GOAL_AT_MOST, asked->gap);
    report_figure("found_after_seconds", found->seconds);
    report_figure("allowed_seconds", asked->seconds / (double)context->shrink);
    return QOG_OK;
}

static qog_status run_near(bench *context, const bench_case *item, problem *made) {
    (void)made;
    const task *asked = item->detail;
    outcome found;
    return instance_have_data() ? approach(context, asked, asked->gap, &found) : QOG_OK;
}

static qog_status run_graph(bench *context, const bench_case *item, problem *made) {
    (void)made;
    outcome found;
    if (!instance_have_data())
        return QOG_OK;
    QOG_TRY(approach(context, &(task){item->detail, 10, 0.002}, 0, &found));
    graphs_tried++;
    graphs_at_best += found.reached;
    return QOG_OK;
}

static qog_status run_tally(bench *context, const bench_case *item, problem *made) {
    (void)context, (void)item, (void)made;
    if (graphs_tried < GRAPHS)
        return report_skip("it counts the results of all the cases 'solve/cut-*'");
    report_goal("graphs_at_best_known", graphs_at_best, GOAL_AT_LEAST, GRAPHS_AT_BEST);
    return QOG_OK;
}

static qog_status run_all_best(bench *context, const bench_case *item, problem *made) {
    (void)made;
    const task *asked = item->detail;
    if (!instance_have_data())
        return QOG_OK;
    int count = 0, reached = 0;
    double slowest = 0;
    for (;; count++) {
        instance row;
        bool listed;
        outcome found;
        QOG_TRY(instance_find(asked->files, count, &row, &listed));
        if (!listed)
            break;
        QOG_TRY(search_input(context, instance_input(&row), aim(&row, asked->seconds, 0), &found));
        reached += found.reached;
        slowest = fmax(slowest, found.reached ? found.seconds : INFINITY);
    }
    report_goal("instances_at_best_known", reached, GOAL_AT_LEAST, count);
    report_goal("slowest_seconds", slowest, GOAL_AT_MOST, asked->seconds);
    return QOG_OK;
}

/* A trial may take three times the goal, so that a median which misses it still shows. */
typedef qog_status (*trial)(bench *context, const instance *row, qog_solve_options options,
                            double *seconds);

static qog_status try_library(bench *context, const instance *row, qog_solve_options options,
                              double *seconds) {
    outcome found;
    QOG_TRY(search_input(context, instance_input(row), options, &found));
    *seconds = found.reached ? found.seconds : INFINITY;
    return QOG_OK;
}

/* It finds no server, and so starts its own. */
static qog_status try_program(bench *context, const instance *row, qog_solve_options options,
                              double *seconds) {
    char program[PATH_MAX], absent[PATH_MAX], flags[3][64];
    QOG_TRY(bench_find_program("qog-solve", program));
    bench_path("absent", absent);
    snprintf(flags[0], sizeof flags[0], "--target=%.17g", options.target);
    snprintf(flags[1], sizeof flags[1], "--seed=%lld", (long long)options.seed + context->seed);
    snprintf(flags[2], sizeof flags[2], "--time=%g", options.seconds / (double)context->shrink);
    qog_text output;
    int status = run_program((const char *const[]){program, row->path, flags[0], flags[1], flags[2],
                                                   "--socket", absent, NULL},
                             &output, seconds);
    if (!output.bytes || !strstr(output.bytes, "target reached"))
        *seconds = INFINITY;
    qog_text_free(&output);
    return status == 0 ? QOG_OK
                       : QOG_FAIL(QOG_FAILED, "%s ended with status %d; run it on %s to see why",
                                  program, status, row->path);
}

static qog_status take_median(bench *context, const task *asked, trial run) {
    instance row;
    QOG_TRY(find_one(asked->files, &row));
    qog_solve_options options = aim(&row, 3 * asked->seconds, 0);
    double times[TRIALS];
    size_t count = context->runs < TRIALS ? (size_t)context->runs : TRIALS;
    for (options.seed = 0; options.seed < count; options.seed++)
        QOG_TRY(run(context, &row, options, &times[options.seed]));
    report_goal("median_seconds", sort_for_median(times, count), GOAL_AT_MOST, asked->seconds);
    report_figure("fastest_seconds", times[0]);
    report_figure("slowest_seconds", times[count - 1]);
    return QOG_OK;
}

static qog_status run_soon(bench *context, const bench_case *item, problem *made) {
    (void)made;
    return instance_have_data() ? take_median(context, item->detail, try_library) : QOG_OK;
}

static qog_status run_cold(bench *context, const bench_case *item, problem *made) {
    (void)made;
    if (strcmp(context->backend, "auto") != 0 || context->device)
        return report_skip("qog-solve's own server takes neither --backend nor --device");
    return instance_have_data() ? take_median(context, item->detail, try_program) : QOG_OK;
}

static qog_status run_coloring(bench *context, const bench_case *item, problem *made) {
    (void)made;
    const task *asked = item->detail;
    instance row;
    outcome found;
    char colors[MOST_COLORS_TEXT];
    if (!instance_have_data())
        return QOG_OK;
    QOG_TRY(find_one(asked->files, &row));
    snprintf(colors, sizeof colors, "colors=%g", row.best);
    qog_input_options input = {
        .path = row.path, .problem = "coloring", .settings = (const char *const[]){colors, NULL}};
    QOG_TRY(search_input(context, input,
                         (qog_solve_options){.seconds = asked->seconds, .has_target = true},
                         &found));
    report_figure("colors", row.best);
    report_goal("found_after_seconds", found.reached ? found.seconds : INFINITY, GOAL_AT_MOST,
                asked->seconds);
    return QOG_OK;
}

/* The one built-in problem whose table no public file holds. */
static qog_status load_numbers(const bench *context, const qog_problem *kind, qog_model **model) {
    double numbers[100];
    for (size_t k = 0; k < QOG_COUNT(numbers); k++)
        numbers[k] = (double)((k + 1) * (k + 1) * 7919 % 10007);
    qog_recipe *recipe;
    QOG_TRY(qog_recipe_create(kind->source, kind->name, &recipe));
    qog_status status =
        qog_recipe_set_table(recipe, "number", 1, &(int64_t){QOG_COUNT(numbers)}, QOG_F64, numbers);
    if (status == QOG_OK)
        status = qog_model_load(context->server, recipe, NULL, model);
    qog_recipe_free(recipe);
    return status;
}

static qog_status load_problem(const bench *context, const qog_problem *kind, qog_model **model) {
    static const struct sample {
        const char *problem, *file;
        const char *table; /* that the file fills, if it does not describe the problem */
        int64_t instance;
    } samples[] = {{NULL, "dimacs/le450_5a.col", NULL, 0}, /* for every other problem */
                   {"assignment", "dimacs/DSJC125.1.col", "cost", 0},
                   {"set-cover", "dimacs/le450_5a.col", "covers", 0},
                   {"ising", "gset/G1.txt", "J", 0},
                   {"qap", "qaplib/tai50a.dat", NULL, 0},
                   {"tsp", "tsplib/kroA100.tsp", NULL, 0},
                   {"coloring", "dimacs/myciel3.col", NULL, 0},
                   {"knapsack", "orlib/mknap1.txt", NULL, 7},
                   {"portfolio", "orlib/port1.txt", NULL, 0},
                   {"maxsat", "dimacs/uf50-01.cnf", NULL, 0},
                   {"qubo", "orlib/bqp250.txt", NULL, 1}};
    if (strcmp(kind->name, "number-partition") == 0)
        return load_numbers(context, kind, model);
    const struct sample *chosen = samples;
    for (size_t k = 1; k < QOG_COUNT(samples); k++)
        chosen = strcmp(kind->name, samples[k].problem) == 0 ? &samples[k] : chosen;
    char path[PATH_MAX], table[PATH_MAX + 16];
    instance_path(chosen->file, path);
    snprintf(table, sizeof table, "%s=%s", chosen->table ? chosen->table : "", path);
    const char *const data[] = {table, NULL};
    return instance_load(context,
                         (qog_input_options){.path = chosen->table ? NULL : path,
                                             .problem = kind->name,
                                             .instance = chosen->instance,
                                             .data = chosen->table ? data : NULL},
                         model);
}

/* A search never gives up a feasible solution, so each stops at its first. */
static qog_status run_feasible(bench *context, const bench_case *item, problem *made) {
    (void)item, (void)made;
    if (!instance_have_data())
        return QOG_OK;
    size_t count = 0, feasible = 0;
    for (const qog_problem *kind; (kind = qog_problem_at(count)); count++) {
        qog_model *model;
        outcome found;
        QOG_TRY(load_problem(context, kind, &model));
        qog_solve_options options = {.seconds = DEFAULT_SECONDS, .has_target = true};
        options.target = qog_model_sense(model) == QOG_MAXIMIZE ? -1e300 : 1e300;
        options.method = strcmp(kind->name, "tsp") == 0 ? through_the_qubo : NULL;
        qog_status status = search_model(context, model, options, &found);
        qog_model_close(model);
        QOG_TRY(status);
        char key[64];
        snprintf(key, sizeof key, "%s_seconds", kind->name);
        report_figure(key, found.reached ? found.seconds : INFINITY);
        feasible += found.reached;
    }
    report_goal("feasible", (double)feasible, GOAL_AT_LEAST, (double)count);
    return QOG_OK;
}

#define TASK(...) .detail = (&(const task){__VA_ARGS__})
#define GRAPH(name, average) {"cut-" #name, run_graph, .detail = "gset/" #name ".txt"},

/* clang-format off */
const bench_case solve_cases[] = {
    PAPERS_GRAPHS(GRAPH)
    {"cut-tally", .run = run_tally},
    {"large-G55", run_near, TASK("gset/G55.txt", 10, 0.002)},
    {"large-G81", run_near, TASK("gset/G81.txt", 10, 0.005)},
    {"soon-G22", run_soon, TASK("gset/G22.txt", 1, 0)},
    {"cold-G22", run_cold, TASK("gset/G22.txt", 1, 0)},
    {"orlib-bqp", run_all_best, TASK("orlib/bqp*", 1, 0)},
    {"orlib-biqmac", run_all_best, TASK("orlib/biqmac/*", 1, 0)},
    {"qap-nug30", run_near, TASK("qaplib/nug30.dat", 2, 0)},
    {"qap-tai20a", run_near, TASK("qaplib/tai20a.dat", 2, 0)},
    {"qap-tai100a", run_near, TASK("qaplib/tai100a.dat", 10, 0.02)},
    {"tsp-berlin52", run_near, TASK("tsplib/berlin52.tsp", 10, 0.01)},
    {"knapsack-mknap1", run_all_best, TASK("orlib/mknap1.txt", 10, 0)},
    {"coloring-le450_5a", run_coloring, TASK("dimacs/le450_5a.col", 10, 0)},
    {"feasible", .run = run_feasible},
    {"cpu-nug20", run_near, .on_cpu = true, TASK("qaplib/nug20.dat", 5, 0)},
    {0},
};
/* clang-format on */
