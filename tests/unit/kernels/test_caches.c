/* Compiled kernels stay within bounds, in memory and in the cache folder. */
#include "support.h"

#include "cache.h"
#include "fail.h"
#include "shelf.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *keys_of(const qog_shelved *list) {
    return list ? qog_test_format("%s%s", list->key, keys_of(list->next)) : "";
}

static void the_shelf_gives_up_the_oldest_that_nobody_has_borrowed(void **state) {
    (void)state;
    static const char *const keys[] = {"a", "b", "c", "d", "e", "f"};
    qog_shelf shelf = {.lock = PTHREAD_MUTEX_INITIALIZER};
    qog_shelved items[QOG_COUNT(keys)];
    for (size_t k = 0; k < QOG_COUNT(keys); k++) {
        qog_shelf_add(&shelf, &items[k], keys[k]);
        if (k != 2)
            qog_shelf_put_back(&items[k]);
    }
    assert_ptr_equal(qog_shelf_borrow(&shelf, "a"), &items[0]);
    qog_shelf_put_back(&items[0]);
    assert_null(qog_shelf_thin(&shelf, 6));
    assert_string_equal(keys_of(qog_shelf_thin(&shelf, 4)), "bd");
    assert_null(qog_shelf_borrow(&shelf, "b"));
    assert_null(qog_shelf_thin(&shelf, 4));
    qog_shelf_put_back(&items[2]);
    assert_string_equal(keys_of(qog_shelf_thin(&shelf, 0)), "cefa");
}

static void the_folder_loses_the_least_recently_used_of_one_kind(void **state) {
    (void)state;
    static const char *const names[] = {"notes", "a.kernel", "b.kernel", "c.kernel.XYZ",
                                        "d.kernel"};
    char paths[QOG_COUNT(names)][PATH_MAX], left[QOG_COUNT(names) + 1] = "";
    qog_test_folder();
    for (size_t k = 0; k < QOG_COUNT(names); k++) {
        assert_true(qog_cache_locate(names[k], paths[k]));
        qog_cache_write(paths[k], &(struct iovec){"0123456789", 10}, 1);
        struct timespec when = {.tv_sec = 1000 + (time_t)k};
        assert_int_equal(utimensat(AT_FDCWD, paths[k], (struct timespec[]){when, when}, 0), 0);
    }
    qog_cache_touch(paths[1]);
    qog_cache_trim("*.kernel*", 29);
    for (size_t k = 0; k < QOG_COUNT(names); k++)
        if (access(paths[k], F_OK) == 0)
            left[strlen(left)] = *names[k];
    assert_string_equal(left, "nad");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shelf_gives_up_the_oldest_that_nobody_has_borrowed),
        cmocka_unit_test(the_folder_loses_the_least_recently_used_of_one_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
