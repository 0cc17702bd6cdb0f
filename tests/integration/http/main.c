/* qog-http, driven by curl. `test_http cuda` gives it a server on the GPU, and a word after that
 * names one group. */
#include "front.h"

#include <string.h>

static void the_front_starts(void **state) {
    (void)state;
    the_server = qog_test_server_start(&(qog_test_server_options){.backend = the_backend});
    the_front = front_start(NULL);
    QOG_ASSERT_MEMBER(ASK_JSON(200, "/v1/status"), "backend",
                      qog_test_format("\"%s\"", the_backend));
}

static void nothing_is_left_and_the_log_is_plain_text(void **state) {
    (void)state;
    await_leases(0);
    await_metric("qog_http_requests_in_flight 1");
    const char *log = front_stop(&the_front);
    QOG_ASSERT_CONTAINS(log, " GET /v1/status 200, ");
    assert_null(strstr(log, the_front.token));
    assert_null(strpbrk(log, "\033\r"));
    for (const char *line = log; *line; line = strchr(line, '\n') + 1)
        assert_memory_equal(line, "qog-http: 127.0.0.1:", strlen("qog-http: 127.0.0.1:"));
    qog_test_server_stop(&the_server);
}

int main(int argc, char **argv) {
    if (argc > 1)
        the_backend = argv[1];
    if (strcmp(the_backend, "cuda") == 0 && !qog_test_has_gpu())
        return QOG_TEST_SKIPPED;
    const struct CMUnitTest first[] = {cmocka_unit_test(the_front_starts)};
    const struct CMUnitTest last[] = {cmocka_unit_test(nothing_is_left_and_the_log_is_plain_text)};
    if (cmocka_run_group_tests(first, NULL, NULL))
        return 1;
    const qog_test_group groups[] = {{"routes", test_routes},       {"uploads", test_uploads},
                                     {"downloads", test_downloads}, {"limits", test_limits},
                                     {"openapi", test_openapi},     {0}};
    int failures = qog_test_run_groups(groups, argc > 2 ? argv[2] : NULL);
    return failures + cmocka_run_group_tests(last, NULL, NULL) > 0;
}
