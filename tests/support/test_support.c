/* The support library notices what it promises to notice. */
#include "support.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void a_program_gets_its_input_and_environment_and_its_output_is_kept(void **state) {
    (void)state;
    qog_test_output output = qog_test_run((qog_test_command){
        .arguments = QOG_LIST("/bin/sh", "-c", "cat; echo \"$A,${HOME-unset}\" >&2; exit 4"),
        .environment = QOG_LIST("A=first", "HOME", "A=last"),
        .input = qog_test_write_bytes("input", "a\0b", 3),
    });
    assert_int_equal(output.status, 4);
    assert_int_equal(output.out_size, 3);
    assert_memory_equal(output.out, "a\0b", 3);
    assert_string_equal(output.err, "last,unset\n");
    assert_int_equal(QOG_RUN("/bin/sh", "-c", "kill -TERM $$").status, 128 + SIGTERM);
}

static void programs_see_only_private_folders(void **state) {
    (void)state;
    const char *folder = qog_test_folder();
    assert_string_equal(
        QOG_RUN("/bin/sh", "-c", "echo $XDG_RUNTIME_DIR $XDG_CACHE_HOME $QOG_SOCKET").out,
        qog_test_format("%s/run %s/cache\n", folder, folder));
}

static void run_a_program_with_a_report(void **state) {
    (void)state;
    QOG_RUN("/bin/sh", "-c", "echo 'ERROR: AddressSanitizer: planted' >&2");
}

static void a_sanitizers_report_fails_the_test(void **state) {
    (void)state;
    /* Through a shell, since the inner run repeats the report on its standard error. */
    const char *self = qog_test_format("/proc/%d/exe", getpid());
    qog_test_output output = QOG_RUN("/bin/sh", "-c", "\"$0\" report 2>&1", self);
    assert_int_equal(output.status, 1);
    QOG_ASSERT_CONTAINS(output.out, "has a sanitizer's report");
}

static void a_required_gpu_is_never_skipped(void **state) {
    (void)state;
    const char *const *arguments = QOG_LIST(qog_test_format("/proc/%d/exe", getpid()), "gpu");
    qog_test_command command = {.arguments = arguments};
    command.environment = QOG_LIST("CUDA_VISIBLE_DEVICES=", "QOG_REQUIRE_GPU");
    assert_int_equal(qog_test_run(command).status, QOG_TEST_SKIPPED);
    command.environment = QOG_LIST("CUDA_VISIBLE_DEVICES=", "QOG_REQUIRE_GPU=1");
    assert_int_equal(qog_test_run(command).status, 1);
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "gpu") == 0)
        return qog_test_has_gpu() ? 0 : QOG_TEST_SKIPPED;
    const struct CMUnitTest inner[] = {cmocka_unit_test(run_a_program_with_a_report)};
    if (count > 1)
        return cmocka_run_group_tests(inner, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_gets_its_input_and_environment_and_its_output_is_kept),
        cmocka_unit_test(programs_see_only_private_folders),
        cmocka_unit_test(a_sanitizers_report_fails_the_test),
        cmocka_unit_test(a_required_gpu_is_never_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
