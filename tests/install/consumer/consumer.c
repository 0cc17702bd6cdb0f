/* A user's program: it prints the best objective of the model in a file. */
#include <qog/formats.h>
#include <qog/qog.h>
#include <qog/solve.h>
#include <stdio.h>

int main(int count, char **arguments) {
    qog_input_options input = {.size = sizeof input, .path = arguments[count - 1]};
    qog_connect_options connection = {.size = sizeof connection, .start = QOG_START_PRIVATE};
    qog_recipe *recipe = NULL;
    qog_server *server = NULL;
    qog_model *model = NULL;
    qog_solve_report *report = NULL;
    bool failed = qog_input_read(&input, &recipe) || qog_server_connect(&connection, &server) ||
                  qog_model_load(server, recipe, NULL, &model) ||
                  qog_model_solve(model, NULL, &report);
    puts(failed ? qog_error_message() : report->results[0]->objective.text);
    qog_solve_report_free(report);
    qog_model_close(model);
    qog_server_close(server);
    qog_recipe_free(recipe);
    return failed;
}
