/* Runs qogctl as a user would, and reads its answers. */
#ifndef QOG_TESTS_CTL_H
#define QOG_TESTS_CTL_H

#include "support.h"

#include <jansson.h>

#define QOG_WITH_SERVER(test) \
    cmocka_unit_test_setup_teardown(test, qog_test_server_setup, qog_test_server_teardown)

/* Fails unless the program exits with 0. */
qog_test_output qog_test_succeed(const char *const *arguments);

/* Parses JSON, which lasts until the process ends. */
json_t *qog_test_parse(const char *text);

/* Fails unless the program exits with `status`, prints no result, and ends with one line that has
 * `part`, a cause and a remedy. */
void qog_test_refuse(int status, const char *part, const char *const *arguments);

#define CTL(...) qog_test_succeed(QOG_LIST("qogctl", __VA_ARGS__))
#define CTL_JSON(...) qog_test_parse(CTL(__VA_ARGS__, "--json").out)
#define CTL_REFUSED(status, part, ...) \
    qog_test_refuse(status, part, QOG_LIST("qogctl", __VA_ARGS__))

/* A member as compact JSON, such as "[1,2]". It must exist. */
const char *qog_test_member(const json_t *object, const char *key);
double qog_test_number(const json_t *object, const char *key);
void qog_test_assert_near(double got, double wanted, const char *what);

/* Finds the lowest state of the model's exported matrix by trying them all, checks that it is
 * feasible, and returns what `qogctl eval` says of it. */
json_t *qog_test_ground_state(const char *name);

#endif
