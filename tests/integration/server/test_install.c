/* An installed tree, used with nothing from the build. */
#include "support.h"

#include <string.h>

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static const char *library_folder(void) {
    return qog_test_format("%s/%s", qog_test_path("usr"), setting("QOG_LIBDIR"));
}

static const char *succeed(qog_test_output output) {
    if (output.status != 0)
        QOG_TEST_FAIL("status %d: %s%s", output.status, output.out, output.err);
    return output.out;
}

static int install(void **state) {
    (void)state;
    succeed(QOG_RUN(setting("QOG_CMAKE"), "--install", setting("QOG_BUILD_DIR"), "--prefix",
                    qog_test_path("usr")));
    return 0;
}

static const char *compile(const char *name) {
    const char *program = qog_test_path(name), *sanitizers = setting("QOG_SANITIZE");
    succeed(QOG_RUN(setting("QOG_CC"), "-std=c11", "-pedantic-errors", "-o", program,
                    qog_test_format("examples/c/%s.c", name), "-I", qog_test_path("usr/include"),
                    "-L", library_folder(), qog_test_format("-Wl,-rpath,%s", library_folder()),
                    "-lqog", *sanitizers ? qog_test_format("-fsanitize=%s", sanitizers) : NULL));
    return program;
}

static void the_c_examples_build_and_find_the_installed_server(void **state) {
    (void)state;
    QOG_ASSERT_CONTAINS(succeed(QOG_RUN(compile("recipe"))), "offset 10\n");
    assert_int_equal(QOG_RUN(compile("solver"), "choice").status, QOG_NO_SERVER);
}

static void the_library_exports_only_its_interface(void **state) {
    (void)state;
    const char *symbols = succeed(QOG_RUN(setting("QOG_NM"), "-D", "--defined-only", "-P",
                                          qog_test_format("%s/libqog.so.0", library_folder())));
    QOG_ASSERT_CONTAINS(symbols, "qog_view_acquire ");
    for (const char *line = symbols; *line; line += strcspn(line, "\n") + 1)
        if (strncmp(line, "qog_", 4) != 0 || line[4] == '_')
            QOG_TEST_FAIL("libqog exports %.*s", (int)strcspn(line, " "), line);
}

int main(void) {
    if (!getenv("QOG_BUILD_DIR")) {
        print_message("skipped: it needs the settings that ctest gives it\n");
        return QOG_TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_c_examples_build_and_find_the_installed_server),
        cmocka_unit_test(the_library_exports_only_its_interface),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
