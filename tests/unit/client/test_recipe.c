/* What a recipe keeps, and what it refuses. */
#include "support.h"

#include "recipe_private.h"

#include <math.h>
#include <qog/server.h>
#include <unistd.h>

static qog_recipe *recipe;

static int create(void **state) {
    (void)state;
    return (int)qog_recipe_create("binary x", NULL, &recipe);
}

static int destroy(void **state) {
    (void)state;
    qog_recipe_free(recipe);
    return 0;
}

static void a_parameter_is_replaced_and_stays_exact(void **state) {
    (void)state;
    QOG_ASSERT_OK(qog_recipe_set_param(recipe, "w", "auto"));
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "q", 0.07));
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "w", 0x1p62));
    QOG_ASSERT_STATUS(qog_recipe_set_param(recipe, "w", "1,5"), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_recipe_set_number(recipe, "w", NAN), QOG_INVALID);
    assert_int_equal(recipe->param_count, 2);
    assert_string_equal(recipe->params[0].value, "4611686018427387904");
    assert_string_equal(recipe->params[1].value, "0.07");
}

static void a_table_is_copied_and_a_large_one_sealed(void **state) {
    (void)state;
    static int32_t values[100000];
    for (int64_t count = 10; count <= 100000; count *= 10000) {
        values[count - 1] = 7;
        QOG_ASSERT_OK(qog_recipe_set_table(recipe, "t", 1, &count, QOG_I32, values));
        values[count - 1] = 8;
        assert_int_equal(recipe->table_count, 1);
        assert_int_equal(((const int32_t *)recipe->tables->values)[count - 1], 7);
        assert_int_equal(recipe->tables->values_descriptor >= 0, count > 10);
    }
    assert_int_equal(pwrite(recipe->tables->values_descriptor, "x", 1, 0), -1);
}

static void an_adopted_table_keeps_every_value(void **state) {
    (void)state;
    int64_t count = 1500001;
    int64_t *values = malloc((size_t)count * sizeof *values);
    if (!values)
        QOG_TEST_FAIL("out of memory");
    for (int64_t k = 0; k < count; k++)
        values[k] = k + 1;
    QOG_ASSERT_OK(qog_recipe_adopt_table(recipe, "t", 1, &count, QOG_I64, values));
    for (int64_t k = 0; k < count; k++)
        if (((const int64_t *)recipe->tables->values)[k] != k + 1)
            QOG_TEST_FAIL("value %lld changed", (long long)k);
}

static void a_wrong_table_is_refused_and_the_old_one_stays(void **state) {
    (void)state;
    const int64_t shape[] = {100000, 100000}, vast[] = {INT64_MAX, 2};
    const double value = 1;
    QOG_ASSERT_OK(
        qog_recipe_set_sparse(recipe, "t", 2, shape, 1, (int64_t[]){99999, 3}, QOG_F64, &value));
    QOG_ASSERT_STATUS(
        qog_recipe_set_sparse(recipe, "t", 2, shape, 1, (int64_t[]){0, 100000}, QOG_F64, &value),
        QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(), "subscript 100000 on axis 1");
    QOG_ASSERT_STATUS(qog_recipe_set_table(recipe, "t", 2, vast, QOG_F64, &value), QOG_LIMIT);
    QOG_ASSERT_STATUS(qog_recipe_set_table(recipe, "t", 0, NULL, QOG_AUTO, &value), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_recipe_set_table(recipe, "t", 9, shape, QOG_F64, &value), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_recipe_set_labels(recipe, "t", 2, QOG_LIST("a")), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_recipe_set_labels(recipe, "t", 0, QOG_LIST("a")), QOG_INVALID);
    assert_int_equal(recipe->tables->keys[0], 9999900003);
}

static void the_devices_end_with_the_cpu(void **state) {
    (void)state;
    qog_device_list *list;
    QOG_ASSERT_OK(qog_device_list_read(&list));
    const qog_device *last = list->devices[list->count - 1];
    assert_string_equal(last->backend, "cpu");
    assert_true(last->bytes > 0 && *last->name);
    assert_int_equal(list->count > 1, qog_test_has_gpu());
    assert_int_equal(list->count > 1, !*list->reason);
    for (size_t k = 0; k + 1 < list->count; k++)
        assert_true(strlen(list->devices[k]->uuid) == 40 && list->devices[k]->major >= 7);
    qog_free(list);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create, destroy)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_parameter_is_replaced_and_stays_exact),
        TEST(a_table_is_copied_and_a_large_one_sealed),
        TEST(an_adopted_table_keeps_every_value),
        TEST(a_wrong_table_is_refused_and_the_old_one_stays),
        cmocka_unit_test(the_devices_end_with_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
