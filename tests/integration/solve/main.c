/* Runs the solver's integration tests against one server: all groups, or the one that is named. */
#include "solving.h"

static qog_test_server process;

static void the_server_starts(void **unused) {
    (void)unused;
    process = qog_test_server_start(&(qog_test_server_options){.backend = "auto"});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
}

static void no_lease_is_left_and_the_server_stops(void **unused) {
    (void)unused;
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    int64_t leases = info->leases;
    print_message("the back end was %s\n", info->backend);
    qog_free(info);
    qog_server_close(server);
    qog_test_server_stop(&process);
    assert_int_equal(leases, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest first[] = {cmocka_unit_test(the_server_starts)};
    const struct CMUnitTest last[] = {cmocka_unit_test(no_lease_is_left_and_the_server_stops)};
    if (cmocka_run_group_tests(first, NULL, NULL))
        return 1;
    const qog_test_group groups[] = {{"answers", test_answers}, {"constraints", test_constraints},
                                     {"methods", test_methods}, {"samples", test_samples},
                                     {"tours", test_tours},     {"views", test_views},
                                     {"program", test_program}, {0}};
    int failures = qog_test_run_groups(groups, argc > 1 ? argv[1] : NULL);
    return failures + cmocka_run_group_tests(last, NULL, NULL) > 0;
}
