/* Launch shapes: timed once, remembered, and never taken from a damaged cache. */
#include "fail.h"
#include "shapes.h"
#include "support.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const qog_workspace space = {.device = -1, .threads = 1};
static int runs, quickest;

/* Sleeping can only take longer than asked, and the quickest does not sleep. */
static qog_status run(void *context, int shape) {
    runs++;
    if (context)
        return QOG_FAIL(QOG_FAILED, "the device is gone; try again");
    if (shape != quickest)
        usleep(3000);
    return QOG_OK;
}

static qog_shape_choice choice_for(const char *kernel, int64_t size) {
    static const int shapes[] = {32, 64, 128};
    return (qog_shape_choice){kernel, {size}, shapes, QOG_COUNT(shapes), run, NULL};
}

static void expect_pick(const qog_workspace *on, qog_shape_choice choice, int wanted, bool timed) {
    int shape;
    runs = 0;
    QOG_ASSERT_OK(qog_shape_pick(on, &choice, &shape));
    assert_int_equal(shape, wanted);
    assert_int_equal(runs > 0, timed);
}

static void use_cache(const char *name) {
    assert_int_equal(setenv("XDG_CACHE_HOME", qog_test_path(name), 1), 0);
}

static void the_fastest_is_remembered_by_device_kernel_and_size(void **unused) {
    (void)unused;
    use_cache("kept");
    quickest = 64;
    expect_pick(&space, choice_for("one", 1024), 64, true);
    quickest = 128;
    expect_pick(&space, choice_for("one", 2047), 64, false);
    expect_pick(&space, choice_for("one", 2048), 128, true);
    expect_pick(&space, choice_for("two", 1024), 128, true);
    expect_pick(&(qog_workspace){.device = -1, .threads = 2}, choice_for("one", 1024), 128, true);
    qog_shape_choice others = choice_for("one", 1024);
    others.shapes = (const int[]){64, 128, 256};
    expect_pick(&space, others, 128, true);
}

static void a_damaged_entry_is_a_miss_and_is_replaced(void **unused) {
    (void)unused;
    use_cache("damaged");
    quickest = 128;
    expect_pick(&space, choice_for("one", 5), 128, true);
    glob_t found;
    assert_int_equal(glob(qog_test_path("damaged/qog/*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    const char *name = qog_test_format("%s", strstr(found.gl_pathv[0], "damaged/qog/"));
    globfree(&found);
    const char *whole = qog_test_read(qog_test_path(name), NULL);
    int key = (int)(strlen(whole) - strlen("128\n"));
    for (const char *const *entry = QOG_LIST("", "32\n", qog_test_format("%.*s12", key, whole),
                                             qog_test_format("%.*s96\n", key, whole),
                                             qog_test_format("%s%9999d", whole, 1));
         *entry; entry++) {
        qog_test_write(name, *entry);
        expect_pick(&space, choice_for("one", 5), 128, true);
        assert_string_equal(qog_test_read(qog_test_path(name), NULL), whole);
    }
}

static void a_cache_that_cannot_be_used_only_costs_a_timing(void **unused) {
    (void)unused;
    qog_test_write("file", "");
    assert_int_equal(mkdir(qog_test_path("open"), 0700), 0);
    assert_int_equal(mkdir(qog_test_path("open/qog"), 0700), 0);
    assert_int_equal(chmod(qog_test_path("open/qog"), 0777), 0);
    for (const char *const *name = QOG_LIST("file", "open"); *name; name++) {
        use_cache(*name);
        for (quickest = 32; quickest <= 64; quickest *= 2)
            expect_pick(&space, choice_for("one", 5), quickest, true);
    }
}

static void a_failed_run_is_passed_on_and_not_remembered(void **unused) {
    (void)unused;
    use_cache("failed");
    qog_shape_choice failing = choice_for("one", 5);
    failing.context = &failing;
    QOG_ASSERT_STATUS(qog_shape_pick(&space, &failing, &(int){0}), QOG_FAILED);
    quickest = 64;
    expect_pick(&space, choice_for("one", 5), 64, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_is_remembered_by_device_kernel_and_size),
        cmocka_unit_test(a_damaged_entry_is_a_miss_and_is_replaced),
        cmocka_unit_test(a_cache_that_cannot_be_used_only_costs_a_timing),
        cmocka_unit_test(a_failed_run_is_passed_on_and_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
