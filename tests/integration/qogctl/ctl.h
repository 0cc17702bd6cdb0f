/* Runs qogctl as a user would, and reads its answers. */
#ifndef QOG_TESTS_CTL_H
#define QOG_TESTS_CTL_H

#include "answers.h"

#define QOG_WITH_SERVER(test) \
    cmocka_unit_test_setup_teardown(test, qog_test_server_setup, qog_test_server_teardown)

#define CTL(...) qog_test_succeed(QOG_LIST("qogctl", __VA_ARGS__))
#define CTL_JSON(...) qog_test_parse(CTL(__VA_ARGS__, "--json").out)
#define CTL_REFUSED(status, part, ...) \
    qog_test_refuse(status, part, QOG_LIST("qogctl", __VA_ARGS__))

void qog_test_assert_near(double got, double wanted, const char *what);

/* Finds the lowest state of the model's exported matrix by trying them all, checks that it is
 * feasible, and returns what `qogctl eval` says of it. */
json_t *qog_test_ground_state(const char *name);

#endif
