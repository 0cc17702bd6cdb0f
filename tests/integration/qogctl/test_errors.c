/* Starting and stopping, wrong usage and wrong input: a cause, a remedy and the right status. */
#include "ctl.h"

#include <string.h>

static int use_own_socket(void **state) {
    (void)state;
    return setenv("QOG_SOCKET", qog_test_path("own.socket"), 1);
}

static int stop_own_server(void **state) {
    (void)state;
    QOG_RUN("qogctl", "stop", "--force");
    return 0;
}

#define WITHOUT_SERVER(test) cmocka_unit_test_setup_teardown(test, use_own_socket, stop_own_server)

static void start_returns_once_the_server_answers(void **state) {
    (void)state;
    json_t *first = CTL_JSON("start", "--backend", "cpu", "--memory-limit", "64000000");
    assert_string_equal(qog_test_member(first, "bytes_limit"), "64000000");
    qog_test_output again = CTL("--socket", qog_test_path("own.socket"), "start", "--json");
    QOG_ASSERT_CONTAINS(again.err, "already running");
    assert_true(qog_test_number(qog_test_parse(again.out), "pid") == qog_test_number(first, "pid"));
    CTL("stop");
    CTL_REFUSED(3, "qogctl start", "status");
    CTL_REFUSED(2, "abacus", "start", "--backend", "abacus");
}

static void load_starts_a_server_but_not_for_a_wrong_file(void **state) {
    (void)state;
    CTL_REFUSED(2, "m.csv:2: 'x'", "load", qog_test_write("m.csv", "1,2\n3,x\n"));
    CTL_REFUSED(2, "No such file", "build", qog_test_path("absent.qog"));
    CTL_REFUSED(2, "not a layout", "build", "tests/cases/hub.qog", "--layout", "wide");
    CTL_REFUSED(3, "", "list");
    CTL_REFUSED(3, "", "show", "m");
    QOG_ASSERT_CONTAINS(CTL("load", "tests/cases/hub.qog").err, "started a server");
    assert_int_equal(json_array_size(CTL_JSON("list")), 1);
}

static void help_and_devices_need_no_server(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(CTL("--help").out, "\n  export ");
    QOG_ASSERT_CONTAINS(CTL("build", "--help").out, "--dtype T");
    QOG_ASSERT_CONTAINS(CTL("help", "export").out, "-o, --output FILE");
    assert_string_equal(CTL("--version").out, "qogctl " QOG_VERSION "\n");
    json_t *devices = CTL_JSON("devices");
    assert_string_equal(
        qog_test_member(json_array_get(devices, json_array_size(devices) - 1), "backend"),
        "\"cpu\"");
}

static void start_takes_every_flag_of_qogd(void **state) {
    (void)state;
    const char *own = CTL("start", "--help").out, *line = QOG_RUN("qogd", "--help").out;
    int count = 0;
    for (; (line = strstr(line + 1, " --")); count++)
        QOG_ASSERT_CONTAINS(own, qog_test_format("%.*s ", 1 + (int)strcspn(line + 1, " "), line));
    assert_true(count >= 10);
    CTL_REFUSED(2, "give --host-limit", "start", "--host-limit", "much");
}

static void wrong_usage_is_status_2(void **state) {
    (void)state;
    qog_test_refuse(2, "a verb is missing", QOG_LIST("qogctl"));
    CTL_REFUSED(2, "no verb 'bild'", "bild");
    CTL_REFUSED(2, "no option --lay", "build", "--lay", "csr");
    CTL_REFUSED(2, "--name has no value", "load", "m.qog", "--name", "--json");
    CTL_REFUSED(2, "--round takes no value", "build", "--round=no");
    CTL_REFUSED(2, "--instance cannot be '0'", "load", "--instance", "0");
    CTL_REFUSED(2, "less than 2^63", "load", "--instance", "9223372036854775808");
    CTL_REFUSED(2, "an argument is missing", "show");
    CTL_REFUSED(2, "'b' is one argument too many", "show", "a", "b");
    CTL_REFUSED(2, "no built-in problem", "problems", "sudoku");
}

static void a_refusal_leaves_the_server_as_it_was(void **state) {
    (void)state;
    CTL("build", "tests/cases/figure-4-3.conf", "--name", "m");
    const char *before = CTL("list", "--json").out;
    CTL_REFUSED(4, "other", "show", "other");
    CTL_REFUSED(4, "other", "drop", "other");
    CTL_REFUSED(4, "m", "export", "m@9");
    CTL_REFUSED(5, "64 TB", "build", "tests/cases/too-large.conf", "--name", "m");
    CTL_REFUSED(2, "lambda3", "set", "m", "lambda3=1");
    CTL_REFUSED(2, "nothing to change", "set", "m");
    CTL_REFUSED(2, "a sample has 2 bits", "submit", "m", "--bits", "01");
    CTL_REFUSED(2, "give --bits", "eval", "m");
    qog_test_output output =
        QOG_RUN("qogctl", "build", qog_test_write("m.qog", "binary x\nminimize y\n"));
    assert_int_equal(output.status, 2);
    QOG_ASSERT_CONTAINS(output.err, "m.qog:2:10");
    QOG_ASSERT_CONTAINS(output.err, "minimize y\n");
    assert_string_equal(CTL("list", "--json").out, before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITHOUT_SERVER(start_returns_once_the_server_answers),
        WITHOUT_SERVER(load_starts_a_server_but_not_for_a_wrong_file),
        WITHOUT_SERVER(help_and_devices_need_no_server),
        WITHOUT_SERVER(start_takes_every_flag_of_qogd),
        WITHOUT_SERVER(wrong_usage_is_status_2),
        QOG_WITH_SERVER(a_refusal_leaves_the_server_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
