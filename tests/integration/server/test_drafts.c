/* Drafts: writing to them, and sealing them as models. */
#include "fixture.h"

#include <math.h>

static void read_packed(qog_model *model, double *cells, size_t count, const char *offset) {
    qog_view *view = acquire(model, NULL);
    assert_int_equal(qog_view_describe(view)->geometry->shape[0], count);
    assert_string_equal(qog_view_describe(view)->offset.text, offset);
    QOG_ASSERT_OK(qog_view_read(view, 0, count * sizeof *cells, cells));
    qog_view_release(view);
    qog_model_close(model);
}

static void later_writes_do_not_reach_a_sealed_model(void **state) {
    (void)state;
    qog_draft *draft;
    qog_model *first, *second;
    QOG_ASSERT_OK(qog_draft_create(server, DRAFT(.bits = 3, .dtype = QOG_I8), &draft));
    const qog_draft_info *info = qog_draft_describe(draft);
    assert_true(fill_with_ones(info->device, (char *)info->values + 1, 3));
    QOG_ASSERT_OK(qog_draft_seal(draft, "d", 2.5, &first));
    assert_true(fill_with_ones(info->device, info->values, 6));
    QOG_ASSERT_OK(qog_draft_seal(draft, "d", 0, &second));
    assert_int_equal(qog_model_version(second), 2);
    assert_int_equal(status_now().leases, 1);
    qog_draft_release(draft);
    double cells[6];
    read_packed(first, cells, 6, "2.5");
    assert_memory_equal(cells, ((double[]){0, 1, 1, 1, 0, 0}), sizeof cells);
    read_packed(second, cells, 6, "0");
    assert_memory_equal(cells, ((double[]){1, 1, 1, 1, 1, 1}), sizeof cells);
    QOG_ASSERT_OK(qog_model_drop(server, "d"));
    assert_int_equal(status_now().bytes_used, 0);
}

static void both_triangles_of_a_square_draft_count(void **state) {
    (void)state;
    qog_draft *draft;
    qog_model *model;
    QOG_ASSERT_OK(
        qog_draft_create(server, DRAFT(.bits = 2, .layout = QOG_UPPER, .dtype = QOG_I8), &draft));
    const qog_draft_info *info = qog_draft_describe(draft);
    assert_true(fill_with_ones(info->device, info->values, 3));
    QOG_ASSERT_OK(qog_draft_seal(draft, NULL, -1, &model));
    qog_draft_release(draft);
    double cells[3];
    read_packed(model, cells, 3, "-1");
    assert_memory_equal(cells, ((double[]){1, 2, 0}), sizeof cells);
}

static void a_draft_of_a_model_is_a_copy_with_its_offset(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 301};
    for (int k = 0; k < 4; k++) {
        qog_model *model = load_pattern("p", sizes[k / 2], 3), *sealed;
        qog_view *before = acquire(model, VIEW(.layout = (qog_layout)(k % 2), .dtype = QOG_F32));
        qog_draft *draft;
        QOG_ASSERT_OK(qog_draft_create(
            server, DRAFT(.model = model, .layout = (qog_layout)(k % 2), .dtype = QOG_F32),
            &draft));
        qog_model_close(model);
        QOG_ASSERT_OK(qog_draft_seal(draft, "copy", 0, &sealed));
        const qog_draft_info *info = qog_draft_describe(draft);
        assert_true(fill_with_ones(info->device, info->values, 4));
        qog_view *after = acquire(sealed, VIEW(.layout = k % 2 ? QOG_CSR : QOG_SYMMETRIC));
        assert_pattern(after, 3);
        assert_pattern(before, 3);
        qog_view_release(after);
        qog_view_release(before);
        qog_draft_release(draft);
        qog_model_close(sealed);
    }
}

static void wrong_drafts_are_refused(void **state) {
    (void)state;
    qog_draft *draft;
    qog_model *model;
    QOG_ASSERT_STATUS(qog_draft_create(server, DRAFT(.bits = 0), &draft), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_draft_create(server, DRAFT(.bits = 2, .layout = QOG_CSR), &draft),
                      QOG_INVALID);
    QOG_ASSERT_STATUS(qog_draft_create(server, DRAFT(.bits = 2, .dtype = QOG_AUTO), &draft),
                      QOG_INVALID);
    QOG_ASSERT_STATUS(qog_draft_create(server, DRAFT(.bits = 100000000), &draft), QOG_LIMIT);
    QOG_ASSERT_STATUS(qog_draft_create(server, DRAFT(.bits = INT64_MAX), &draft), QOG_LIMIT);
    QOG_ASSERT_OK(qog_draft_create(server, DRAFT(.bits = 2), &draft));
    QOG_ASSERT_STATUS(qog_draft_seal(draft, "a@1", 0, &model), QOG_INVALID);
    QOG_ASSERT_STATUS(qog_draft_seal(draft, "a", NAN, &model), QOG_INVALID);
    qog_draft_release(draft);
    assert_true(status_now().models == 0 && status_now().bytes_used == 0);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(later_writes_do_not_reach_a_sealed_model),
        TEST(both_triangles_of_a_square_draft_count),
        TEST(a_draft_of_a_model_is_a_copy_with_its_offset),
        TEST(wrong_drafts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
