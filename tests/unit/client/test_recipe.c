/* What a recipe keeps, and what it refuses. */
#include "support.h"

#include "recipe_private.h"

#include <math.h>
#include <qog/server.h>
#include <unistd.h>
#include <zlib.h>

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

static uint8_t *pack(size_t *size) {
    QOG_ASSERT_OK(qog_recipe_pack(recipe, NULL, 0, size));
    uint8_t *bytes = test_malloc(*size + 1);
    QOG_ASSERT_STATUS(qog_recipe_pack(recipe, bytes, *size - 1, size), QOG_INVALID);
    QOG_ASSERT_OK(qog_recipe_pack(recipe, bytes, *size, size));
    return bytes;
}

static void add_one_of_each(void) {
    const int64_t shape[] = {2, 3};
    QOG_ASSERT_OK(qog_recipe_set_param(recipe, "w", "0.07"));
    qog_recipe_set_sense(recipe, QOG_MAXIMIZE);
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "d", 2, shape, QOG_I8, "abcdef"));
    QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "d", 1, QOG_LIST("x", "", "Zürich")));
    QOG_ASSERT_OK(
        qog_recipe_set_sparse(recipe, "s", 2, shape, 1, (int64_t[]){1, 2}, QOG_F64, &(double){.5}));
    QOG_ASSERT_OK(qog_recipe_set_sparse(recipe, "empty", 2, shape, 0, NULL, QOG_F32, NULL));
}

/* With QOG_TEST_FULL_SIZE=1 the large table passes 2 GiB, and the test takes 7 GB. */
static void a_recipe_comes_back_from_its_bytes(void **state) {
    (void)state;
    int64_t count = getenv("QOG_TEST_FULL_SIZE") ? 270000001 : 10001;
    int64_t *values = malloc((size_t)count * sizeof *values);
    if (!values)
        QOG_TEST_FAIL("out of memory");
    for (int64_t k = 0; k < count; k++)
        values[k] = k;
    QOG_ASSERT_OK(qog_recipe_adopt_table(recipe, "large", 1, &count, QOG_I64, values));
    add_one_of_each();
    size_t size;
    uint8_t *bytes = pack(&size);
    qog_recipe_free(recipe);
    QOG_ASSERT_OK(qog_recipe_unpack(memmove(bytes + 1, bytes, size), size, &recipe));
    test_free(bytes);

    assert_string_equal(recipe->source, "binary x");
    assert_true(!recipe->origin && recipe->has_sense && recipe->sense == QOG_MAXIMIZE);
    assert_string_equal(recipe->params[0].value, "0.07");
    assert_int_equal(recipe->table_count, 4);
    const qog_recipe_table *tables = recipe->tables;
    for (int64_t k = 0; k < count; k++)
        if (((const int64_t *)tables[0].values)[k] != k)
            QOG_TEST_FAIL("value %lld changed", (long long)k);
    assert_memory_equal(tables[1].values, "abcdef", 6);
    assert_true(!tables[1].sparse && tables[1].dtype == QOG_I8 && !tables[1].labels[0]);
    assert_string_equal(tables[1].labels[1]->names[2], "Zürich");
    assert_true(tables[2].sparse && tables[2].keys[0] == 5 && *(double *)tables[2].values == .5);
    assert_true(tables[3].sparse && tables[3].count == 0 && tables[3].shape[1] == 3);
}

static void damaged_bytes_are_refused_even_under_a_right_checksum(void **state) {
    (void)state;
    enum { CHECKSUM = 16, SUMMED = 24 };
    add_one_of_each();
    size_t size, refused = 0;
    uint8_t *bytes = pack(&size), *changed = test_malloc(size);
    qog_recipe *read;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        QOG_ASSERT_STATUS(qog_recipe_unpack(bytes, bit / 8, &read), QOG_INVALID);
        memcpy(changed, bytes, size);
        changed[bit / 8] ^= 1 << bit % 8;
        assert_true(qog_recipe_unpack(changed, size, &read) != QOG_OK && !read);
        memcpy(changed + CHECKSUM, &(uint64_t){crc32_z(0, changed + SUMMED, size - SUMMED)}, 8);
        refused += qog_recipe_unpack(changed, size, &read) != QOG_OK;
        for (size_t k = 0; read && k < read->table_count; k++) {
            const qog_recipe_table *table = &read->tables[k];
            if (table->sparse && table->count > 0 && table->rank == 2)
                assert_in_range(table->keys[0], 0, table->shape[0] * table->shape[1] - 1);
        }
        qog_recipe_free(read);
    }
    assert_in_range(refused, size, 7 * size);
    test_free(changed);
    test_free(bytes);
}

static void the_devices_end_with_the_cpu(void **state) {
    (void)state;
    qog_device_list *list;
    QOG_ASSERT_OK(qog_device_list_read(&list));
    const qog_device *last = list->devices[list->count - 1];
    assert_string_equal(last->backend, "cpu");
    assert_true(last->bytes > 0 && *last->name);
    bool has_gpu = strcmp(list->devices[0]->backend, "cuda") == 0;
    assert_int_equal(has_gpu, qog_test_has_gpu());
    assert_int_equal(has_gpu, !*list->reason);
    for (size_t k = 0; strcmp(list->devices[k]->backend, "cuda") == 0; k++)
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
        TEST(a_recipe_comes_back_from_its_bytes),
        TEST(damaged_bytes_are_refused_even_under_a_right_checksum),
        cmocka_unit_test(the_devices_end_with_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
