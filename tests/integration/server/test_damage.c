/* State folders that are damaged, or that another release wrote. The files here are made from the
 * description in docs/state.md. */
#include "saved.h"

#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

static FILE *writing;

static void put_record(const char *tag, const void *bytes, uint64_t size) {
    uint8_t head[12], body[256] = {0};
    uint64_t padded = (size + 7) / 8 * 8;
    memcpy(head, tag, 4);
    memcpy(head + 4, &size, 8);
    memcpy(body, bytes, size);
    fwrite(&(uint32_t){(uint32_t)crc32(0, head, sizeof head)}, 4, 1, writing);
    fwrite(head, sizeof head, 1, writing);
    fwrite(body, padded, 1, writing);
    fwrite(&(uint64_t){crc32(0, body, (uInt)padded)}, 8, 1, writing);
}

static void put_text(const char *tag, const char *text) {
    put_record(tag, text, strlen(text) + 1);
}

static void open_file(const char *path, int64_t format) {
    writing = fopen(path, "w");
    if (!writing)
        QOG_TEST_FAIL("cannot write %s", path);
    put_record("QoGS", &format, 8);
}

typedef struct version {
    const char *name;
    int64_t number, format;
    const char *source, *extra_tag, *replaces;
} version;

/* Returns its folder's stem. */
static const char *write_version(version made) {
    static int serial;
    const char *stem = qog_test_format("%s-%016x", made.name, ++serial);
    const char *folder = qog_test_format("%s/%s.model", state_folder, stem);
    assert_int_equal(mkdir(folder, 0700), 0);
    open_file(qog_test_format("%s/recipe", folder), made.format ? made.format : 1);
    put_text("NAME", made.name);
    put_record("VERS", &made.number, 8);
    put_text("PREV", made.replaces ? made.replaces : "");
    put_text("TEXT", made.source ? made.source : "binary x[2]\nmaximize x[0] + 2 * x[1]");
    if (made.extra_tag)
        put_text(made.extra_tag, "more");
    put_record("DONE", "", 0);
    fclose(writing);
    return stem;
}

static void overwrite(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    if (!file)
        QOG_TEST_FAIL("cannot write %s", path);
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static void assert_holds(const char *path, const char *bytes, size_t size) {
    size_t found;
    const char *now = qog_test_read(path, &found);
    assert_int_equal(found, size);
    assert_memory_equal(now, bytes, size);
}

/* Model k has its byte k * STEP changed or cut off, so that every field of every record is hit. */
static void assert_every_fault_is_set_aside(const char *file) {
    enum { STEP = 4, MOST = 128 };
    qog_model_close(load_recipe(table_recipe(2, 3), "sound"));
    size_t size, count;
    const char *spoilt[MOST];
    size_t sizes[MOST];
    qog_test_read(saved_path(qog_test_format("sound*/%s", file)), &size);
    for (count = 0; count * STEP < size; count++) {
        assert_in_range(count, 0, MOST - 1);
        qog_model_close(load_recipe(table_recipe(2, 3), qog_test_format("m%04zu", count)));
        const char *path = saved_path(qog_test_format("m%04zu*/%s", count, file));
        char *bytes = (char *)qog_test_read(path, &sizes[count]);
        if (count % 3 == 2)
            sizes[count] = count * STEP;
        else
            bytes[count * STEP] ^= 2;
        overwrite(path, spoilt[count] = bytes, sizes[count]);
    }
    for (int round = 0; round < 2; round++) {
        kill_and_restart();
        qog_model_list *list;
        QOG_ASSERT_OK(qog_model_list_read(server, &list));
        assert_int_equal(list->count, 1);
        qog_free(list);
        assert_restored("sound", 1, 3);
        QOG_ASSERT_CONTAINS(warnings_now(), round ? "by an earlier server" : "is damaged");
        assert_int_equal(count_saved("*.set-aside/*"), 2 * count);
    }
    for (size_t k = 0; k < count; k++)
        assert_holds(saved_path(qog_test_format("m%04zu*.set-aside/%s", k, file)), spoilt[k],
                     sizes[k]);
}

static void a_damaged_recipe_is_set_aside_with_its_tables(void **state) {
    (void)state;
    assert_every_fault_is_set_aside("recipe");
}

static void a_damaged_table_is_set_aside_with_its_recipe(void **state) {
    (void)state;
    assert_every_fault_is_set_aside("table-0");
}

static void a_recipe_that_no_longer_checks_is_reported_and_set_aside(void **state) {
    (void)state;
    write_version((version){.name = "odd", .number = 4, .source = "binary x\nminimize y"});
    write_version((version){.name = "sound", .number = 1});
    kill_and_restart();
    assert_int_equal(status_now().models, 1);
    assert_int_equal(count_saved("odd*.set-aside/recipe"), 1);
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "status").out, "cannot restore odd@4");
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "status", "--json").out, "cannot restore odd@4");
    QOG_ASSERT_CONTAINS(qog_test_server_stop(&daemon_under_test), "set aside as odd-");
}

static void what_a_newer_release_wrote_is_named_and_left_alone(void **state) {
    (void)state;
    const char *stem = write_version((version){.name = "new", .number = 7, .format = 2});
    write_version((version){.name = "needy", .number = 1, .extra_tag = "MORE"});
    write_version((version){.name = "noted", .number = 1, .extra_tag = "more"});
    const char *path = saved_path("new*/recipe");
    size_t size;
    const char *bytes = qog_test_read(path, &size);
    const char *table = qog_test_format("%s/%s.model/table-0", state_folder, stem);
    overwrite(table, "cells", 5);
    kill_and_restart();
    assert_int_equal(status_now().models, 1);
    qog_model_close(open_model("noted"));
    QOG_ASSERT_CONTAINS(warnings_now(), qog_test_format("%s.model/recipe has format 2", stem));
    QOG_ASSERT_CONTAINS(warnings_now(), "'MORE' from a newer release");
    qog_model_close(load_pattern("new", 3, 1));
    QOG_ASSERT_OK(qog_model_drop(server, "new"));
    kill_and_restart();
    assert_int_equal(count_saved("*.model"), 3);
    assert_holds(path, bytes, size);
    assert_holds(table, "cells", 5);
}

static void only_what_a_killed_server_left_is_removed(void **state) {
    (void)state;
    const char *former = write_version((version){.name = "a", .number = 1});
    write_version((version){.name = "a", .number = 2, .replaces = former});
    const char *half = write_version((version){.name = "half", .number = 1});
    rename(saved_path("half*"), qog_test_format("%s/%s.tmp", state_folder, half));
    write_version((version){.name = "twice", .number = 3});
    const char *copy = write_version((version){.name = "twice", .number = 2});
    mkdir(qog_test_format("%s/notes.tmp", state_folder), 0700);
    overwrite(qog_test_format("%s/notes.tmp/mine", state_folder), "", 0);
    kill_and_restart();
    qog_model_close(open_model("a@2"));
    qog_model_close(open_model("twice@3"));
    assert_int_equal(count_saved("a-*") + count_saved("half*"), 1);
    assert_int_equal(count_saved(qog_test_format("%s.set-aside/recipe", copy)), 1);
    assert_int_equal(count_saved("notes.tmp/mine"), 1);
}

static void stored_solutions_are_evaluated_and_ranked_again(void **state) {
    (void)state;
    const char *stem = write_version((version){.name = "c", .number = 1});
    open_file(qog_test_format("%s/%s.model/solutions", state_folder, stem), 1);
    for (int k = 0; k < 4; k++)
        put_record("SOLN", (uint8_t[9]){2, [8] = (uint8_t) "\1\3\1\2"[k]}, 9);
    fclose(writing);
    kill_and_restart();
    assert_string_equal(best_counts("c"), "3 2 1");
}

static void damaged_solutions_cost_neither_the_model_nor_the_earlier_ones(void **state) {
    (void)state;
    qog_model *model = load_counter("c", 8);
    for (uint64_t count = 1; count <= 3; count++)
        QOG_ASSERT_OK(submit_count(model, count));
    qog_model_close(model);
    const char *path = saved_path("*/solutions");
    size_t size;
    char *bytes = (char *)qog_test_read(path, &size);
    bytes[size - 16] ^= 64;
    overwrite(path, bytes, size);
    for (int round = 0; round < 2; round++) {
        kill_and_restart();
        assert_string_equal(best_counts("c"), "2 1");
        QOG_ASSERT_CONTAINS(warnings_now(), round ? "earlier server" : "solutions is damaged");
    }
    QOG_ASSERT_OK(qog_model_drop(server, "c"));
    assert_holds(saved_path("*.set-aside"), bytes, size);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        SAVING_TEST(a_damaged_recipe_is_set_aside_with_its_tables),
        SAVING_TEST(a_damaged_table_is_set_aside_with_its_recipe),
        SAVING_TEST(a_recipe_that_no_longer_checks_is_reported_and_set_aside),
        SAVING_TEST(what_a_newer_release_wrote_is_named_and_left_alone),
        SAVING_TEST(only_what_a_killed_server_left_is_removed),
        SAVING_TEST(stored_solutions_are_evaluated_and_ranked_again),
        SAVING_TEST(damaged_solutions_cost_neither_the_model_nor_the_earlier_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
