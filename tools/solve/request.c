/* What the command line asks for. */
#include "request.h"

#include "console.h"
#include "fail.h"
#include "flags.h"
#include "number.h"
#include "search.h"
#include "tour_files.h"

#include <math.h>
#include <string.h>

enum { MOST_POINTS = 10000 };

static void explain(void) {
    puts("\nMethods:");
    for (size_t k = 0; qog_method_at(k); k++)
        printf("  %-10s%s\n", qog_method_at(k)->name, qog_method_at(k)->summary);
    qog_flags_explain_input();
}

static bool read_sweep(const char *text, qog_request *request) {
    char copy[256];
    if (strlen(text) >= sizeof copy)
        return false;
    char *rest = memcpy(copy, text, strlen(text) + 1);
    const char *key = strsep(&rest, "=");
    qog_number numbers[3];
    for (size_t k = 0; k < QOG_COUNT(numbers); k++) {
        if (!rest || !qog_number_parse(strsep(&rest, ":"), &numbers[k]))
            return false;
    }
    if (rest || !*key || strlen(key) >= sizeof request->key || !numbers[2].whole ||
        numbers[2].value < 1 || numbers[2].value > MOST_POINTS)
        return false;
    memcpy(request->key, key, strlen(key) + 1);
    request->from = numbers[0].value;
    request->to = numbers[1].value;
    request->points = (int64_t)numbers[2].value;
    return true;
}

qog_number qog_request_value(const qog_request *request, int64_t point) {
    double along = request->points > 1 ? (double)point / (double)(request->points - 1) : 0;
    double value = request->from * (1 - along) + request->to * along;
    /* Between the ends, 14 digits turn 0.30000000000000004 back into what the user meant. */
    if (along > 0 && along < 1) {
        char text[32];
        bool zero = fabs(value) < 1e-14 * fabs(request->from);
        snprintf(text, sizeof text, "%.14g", zero ? 0 : value);
        qog_number rounded;
        if (qog_number_parse(text, &rounded))
            return rounded;
    }
    return qog_number_from_double(value);
}

qog_status qog_request_apply(const qog_request *request, int64_t point, qog_recipe *recipe) {
    if (!*request->key)
        return QOG_OK;
    return qog_recipe_set_param(recipe, request->key, qog_request_value(request, point).text);
}

static qog_status complete(qog_request *request, const char *sweep, qog_search_flags *search,
                           bool reports) {
    if (!request->operand && !qog_flags.problem)
        return QOG_FAIL(QOG_INVALID, "nothing to solve; give a model's name, a file or --problem");
    if (sweep && !read_sweep(sweep, request))
        return QOG_FAIL(QOG_INVALID,
                        "'%s' is not a sweep; write KEY=FROM:TO:COUNT, with COUNT from 1 to %d",
                        sweep, MOST_POINTS);
    if (request->output && reports)
        qog_flags_check_output(request->output, request->operand);
    if (request->plot && reports)
        qog_flags_check_output(request->plot, request->operand);
    QOG_TRY(qog_search_flags_finish(search));
    request->options = search->options;
    return qog_tour_files_check(request);
}

qog_request qog_request_parse(int argc, char **argv, bool reports) {
    qog_request request = {.points = 1};
    qog_search_flags search;
    qog_search_flags_begin(&search);
    const char *sweep = NULL;
    bool alone; /* the launcher's detection has acted on it */
    const qog_option table[] = {
        {"start", 0, QOG_OPTION_TEXT, &request.start, "best|@FILE",
         "improve on the pool's best solution, or on a file's, which may be a .tour"},
        {"sweep", 0, QOG_OPTION_TEXT, &sweep, "KEY=FROM:TO:COUNT",
         "search at COUNT evenly spaced values of a parameter"},
        {"output", 'o', QOG_OPTION_TEXT, &request.output, "SOLUTION.csv",
         "also write the solutions to this file, or the best tour to a .tour file"},
        {"plot", 0, QOG_OPTION_TEXT, &request.plot, "ROUTE.svg", "draw the best tour"},
        {"no-mpi", 0, QOG_OPTION_FLAG, &alone, NULL, "search alone, even under mpirun or srun"},
        {0}};
    const qog_command command = {
        .name = "qog-solve",
        .operands = "NAME|INPUT",
        .about = "Search for the best solutions of a model that the server has, or of a file.\n"
                 "--set, --data and --sweep change a private copy. Ctrl-C shows the best so far.\n"
                 "Under mpirun or srun, the ranks search an input together.",
        .most = 1,
        .tables = {search.table, table, qog_input_flags, qog_json_flag, qog_socket_flag},
        .more_help = explain};
    const qog_words *operands = qog_command_parse(&command, argc, argv);

    request.operand = operands->count ? operands->words[0] : NULL;
    qog_status status = complete(&request, sweep, &search, reports);
    if (status != QOG_OK)
        qog_console_exit(status);
    return request;
}
