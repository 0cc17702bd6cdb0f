/* The rows of tests/cases/expected.tsv. */
#include "ctl.h"

#include "text.h"

#include <stdio.h>
#include <string.h>

typedef struct row {
    char file[64], flags[64], check[16], expected[256];
} row;

static void check_packed(const row *test) {
    const char *path = qog_test_path("packed.txt");
    CTL("export", "case", "--to", "compact", "-o", path);
    assert_string_equal(qog_test_read(path, NULL), qog_test_format("%s\n", test->expected));
}

static void check_energies(const row *test, int n) {
    qog_text states = {0};
    for (int state = 0; state < 1 << n; state++) {
        for (int bit = n - 1; bit >= 0; bit--)
            qog_text_print(&states, "%d%s", state >> bit & 1, bit ? "" : "\n");
    }
    const char *path = qog_test_write("states.txt", states.bytes);
    qog_text_free(&states);
    json_t *results = CTL_JSON("eval", "case", "--bits", qog_test_format("@%s", path));
    assert_int_equal(json_array_size(results), 1 << n);
    char *next = (char *)test->expected;
    for (size_t k = 0; k < json_array_size(results); k++)
        qog_test_assert_near(qog_test_number(json_array_get(results, k), "energy"),
                             strtod(next, &next), test->file);
    assert_string_equal(next, "");
}

static void check_row(row *test) {
    char *rest = test->flags;
    const char *flag = *rest ? strsep(&rest, " ") : NULL;
    const char *const *build =
        QOG_LIST("qogctl", "build", qog_test_format("tests/cases/%s", test->file), "--name", "case",
                 "--json", flag, rest);
    if (strcmp(test->check, "refused") == 0) {
        const char *before = CTL("list", "--json").out;
        qog_test_refuse((int)strtol(test->expected, NULL, 10), "", build);
        assert_string_equal(CTL("list", "--json").out, before);
        return;
    }
    json_t *model = qog_test_parse(qog_test_succeed(build).out);
    if (strcmp(test->check, "packed") == 0)
        check_packed(test);
    else if (strcmp(test->check, "energies") == 0)
        check_energies(test, (int)qog_test_number(model, "bits"));
    else if (strcmp(test->check, "bits") == 0)
        assert_string_equal(qog_test_member(model, "bits"), test->expected);
    else if (strcmp(test->check, "optimum") == 0)
        qog_test_assert_near(qog_test_number(qog_test_ground_state("case"), "objective"),
                             strtod(test->expected, NULL), test->file);
    else
        QOG_TEST_FAIL("'%s' is no check", test->check);
}

static const char *take_field(const char *at, char *field, size_t room) {
    size_t length = strcspn(at, "\t");
    snprintf(field, room, "%.*s", (int)length, at);
    return at + length + 1;
}

static void every_case_gives_its_answer(void **state) {
    (void)state;
    int checked = 0;
    for (const char *at = strchr(qog_test_read("tests/cases/expected.tsv", NULL), '\n');
         at && at[1]; at = strchr(at, '\n')) {
        row test;
        at = take_field(at + 1, test.file, sizeof test.file);
        at = take_field(at, test.flags, sizeof test.flags);
        at = take_field(at, test.check, sizeof test.check);
        at = take_field(at, test.expected, sizeof test.expected);
        check_row(&test);
        checked++;
    }
    assert_true(checked > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(every_case_gives_its_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
