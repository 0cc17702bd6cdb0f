/* Runs the tests of clustering against one server. */
#include "clustering.h"

qog_server *server;
static qog_test_server process;

qog_server *start_on_cpu(const char *limit) {
    qog_server *started;
    qog_connect_options options = {sizeof options, .start = QOG_START_PRIVATE,
                                   .arguments =
                                       QOG_LIST("--backend", "cpu", "--memory-limit", limit)};
    QOG_ASSERT_OK(qog_server_connect(&options, &started));
    return started;
}

static void the_server_starts(void **unused) {
    (void)unused;
    process = qog_test_server_start(
        &(qog_test_server_options){.backend = qog_test_has_gpu() ? "cuda" : "cpu"});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
}

static void the_server_built_the_tables_and_holds_nothing(void **unused) {
    (void)unused;
    qog_server_info *info;
    QOG_ASSERT_OK(qog_server_status(server, &info));
    qog_server_info facts = *info;
    qog_free(info);
    qog_server_close(server);
    qog_test_server_stop(&process);
    assert_true(facts.builds > 0);
    assert_int_equal(facts.leases + facts.views + facts.models, 0);
}

int main(void) {
    const struct CMUnitTest first[] = {cmocka_unit_test(the_server_starts)};
    const struct CMUnitTest last[] = {
        cmocka_unit_test(the_server_built_the_tables_and_holds_nothing)};
    if (cmocka_run_group_tests(first, NULL, NULL))
        return 1;
    int failures = test_physics();
    failures += test_answers();
    failures += test_program();
    return failures + cmocka_run_group_tests(last, NULL, NULL) > 0;
}
