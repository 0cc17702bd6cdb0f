/* The example models, run through a shell as they are written. */
#include "ctl.h"

#include "fail.h"

#include <glob.h>
#include <string.h>

static qog_test_output run_in(const char *folder, const char *command) {
    const char *solve = qog_test_program("qog-solve");
    const char *path =
        qog_test_format("%.*s:%s", (int)(strrchr(solve, '/') - solve), solve, getenv("PATH"));
    return qog_test_succeed(QOG_LIST("/bin/sh", "-c", "cd \"$1\" && PATH=$2 && eval \"$3\"", "sh",
                                     folder, path, command));
}

/* The command in a model's opening comment, which may go on after a backslash. */
static const char *find_command(const char *model) {
    const char *at = strstr(qog_test_read(model, NULL), "#     qog-solve ");
    const char *command = "";
    for (bool more = at; more;) {
        int length = (int)strcspn(at, "\\\n");
        command = qog_test_format("%s%.*s", command, length - 1, at + 1);
        more = at[length] == '\\';
        at += length + 2;
    }
    return command;
}

/* Each optimum was found by enumerating the problem's own choices, with no QUBO. */
static void every_example_reaches_its_optimum(void **state) {
    (void)state;
    static const char *const optima[][2] = {
        {"and-gate", "-10"},   {"bin-packing", "3"}, {"canada", "9"},
        {"features", "1.445"}, {"job-shop", "15"},   {"portfolio", "0.115"},
        {"roster", "46"},      {"teams", "84"},      {"route", "99.83748212797705"}};
    glob_t found;
    assert_int_equal(glob("examples/models/*.qog", 0, NULL, &found), 0);
    size_t models = found.gl_pathc;
    globfree(&found);
    assert_int_equal(models, QOG_COUNT(optima));
    for (size_t k = 0; k < QOG_COUNT(optima); k++) {
        const char *command = find_command(qog_test_format("examples/models/%s.qog", optima[k][0]));
        command =
            qog_test_format("%s --json --seed 1 --time 60 --target %s", command, optima[k][1]);
        json_t *result = qog_test_parse(run_in("examples/models", command).out);
        assert_string_equal(qog_test_member(result, "feasible"), "true");
        qog_test_assert_near(qog_test_number(result, "objective"), strtod(optima[k][1], NULL),
                             optima[k][0]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(every_example_reaches_its_optimum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
