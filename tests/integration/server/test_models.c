/* Models: names, versions, tables, reports, the pool and events. */
#include "fixture.h"

#include <pthread.h>
#include <stdio.h>

static void assert_model_is(qog_model *model, int64_t version, double w) {
    assert_int_equal(qog_model_version(model), version);
    qog_view *view = acquire(model, VIEW(.layout = QOG_UPPER));
    assert_pattern(view, w);
    qog_view_release(view);
    qog_model_close(model);
}

static void an_old_version_stays_unchanged_for_its_holders(void **state) {
    (void)state;
    qog_model *first = load_pattern("p", 30, 1), *missing;
    qog_view *held = acquire(first, NULL);
    assert_model_is(reweigh(first, 5, true), 2, 5);
    assert_model_is(reweigh(first, 9, false), 1, 9);
    qog_model_close(first);
    assert_model_is(open_model("p"), 2, 5);
    assert_model_is(open_model("p@1"), 1, 1);
    assert_pattern(held, 1);
    qog_view_release(held);
    QOG_ASSERT_STATUS(qog_model_open(server, "p@1", &missing), QOG_NOT_FOUND);
    QOG_ASSERT_CONTAINS(qog_error_message(), "p@2");
    assert_int_equal(status_now().views, 1);
}

static void dropping_removes_the_name_and_nothing_else(void **state) {
    (void)state;
    qog_model *model = load_pattern("p", 30, 4), *missing;
    QOG_ASSERT_OK(qog_model_drop(server, "p"));
    QOG_ASSERT_STATUS(qog_model_drop(server, "p"), QOG_NOT_FOUND);
    QOG_ASSERT_STATUS(qog_model_open(server, "p@1", &missing), QOG_NOT_FOUND);
    qog_model_close(load_pattern("p", 30, 6));
    assert_model_is(open_model("p@1"), 1, 6);
    assert_model_is(model, 1, 4);
}

static void wrong_names_and_recipes_use_up_nothing(void **state) {
    (void)state;
    static const char *const names[] = {"", "a@b", "a@0", "a@", "two\nlines"};
    qog_model *model, *first = load_pattern("p", 3, 1);
    qog_recipe *recipe = pattern_recipe(3, 1);
    for (size_t k = 0; k < QOG_COUNT(names); k++) {
        QOG_ASSERT_STATUS(qog_model_load(server, recipe, names[k], &model), QOG_INVALID);
        QOG_ASSERT_STATUS(qog_model_open(server, names[k], &model), QOG_INVALID);
    }
    QOG_ASSERT_OK(qog_recipe_set_source(recipe, "binary x[", "cut.qog"));
    QOG_ASSERT_STATUS(qog_model_load(server, recipe, "p", &model), QOG_INVALID);
    QOG_ASSERT_CONTAINS(qog_error_message(), "cut.qog");
    QOG_ASSERT_OK(qog_recipe_set_source(recipe, NULL, NULL));
    QOG_ASSERT_STATUS(qog_model_load(server, recipe, "q", &model), QOG_INVALID);
    QOG_ASSERT_OK(qog_recipe_set_number(recipe, "unheard_of", 1));
    QOG_ASSERT_STATUS(qog_model_set(first, recipe, true, &model), QOG_INVALID);
    qog_recipe_free(recipe);
    assert_int_equal(status_now().models, 1);
    assert_model_is(reweigh(first, 2, true), 2, 2);
    qog_model_close(first);
}

static void the_list_is_sorted_and_shows_views(void **state) {
    (void)state;
    qog_model_close(load_pattern("b", 3, 1));
    qog_model *unnamed = load_pattern(NULL, 4, 1), *old = load_pattern("a", 5, 1),
              *latest = load_pattern("a", 6, 1);
    qog_view *view = acquire(latest, VIEW(.dtype = QOG_I8));
    qog_model_list *list;
    QOG_ASSERT_OK(qog_model_list_read(server, &list));
    assert_int_equal(list->count, 2);
    const qog_model_summary *a = list->models[0];
    assert_string_equal(a->name, "a");
    assert_true(a->version == 2 && a->info->bits == 6 && a->info->offset.value == 7);
    assert_true(a->view_count == 1 && a->views[0]->leases == 1 &&
                a->views[0]->geometry->dtype == QOG_I8);
    assert_true(list->models[1]->view_count == 0 && list->models[1]->info->param_count == 2);
    qog_free(list);
    qog_view_release(view);
    qog_model_close(unnamed);
    qog_model_close(old);
    qog_model_close(latest);
}

static double objective_of(qog_model *model, const uint8_t *solution) {
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_evaluate(model, solution, 1, &list));
    double objective = list->results[0]->objective.value;
    qog_free(list);
    return objective;
}

static void a_shared_change_starts_from_the_latest_unless_a_version_is_named(void **state) {
    (void)state;
    qog_model *first = load_pattern("p", 3, 1), *named = open_model("p@1"), *next;
    qog_model_close(load_pattern("p", 4, 1));
    qog_model *made[] = {reweigh(first, 5, true), reweigh(first, 6, false),
                         reweigh(named, 7, true)};
    for (int k = 0; k < 3; k++)
        assert_int_equal(qog_model_bits(made[k]), k ? 3 : 4);
    assert_model_is(made[0], 3, 5);
    assert_model_is(made[1], 1, 6);
    assert_model_is(made[2], 4, 7);
    QOG_ASSERT_OK(qog_model_drop(server, "p"));
    QOG_ASSERT_STATUS(qog_model_set(first, NULL, true, &next), QOG_NOT_FOUND);
    assert_true(!next && status_now().models == 0);
    qog_model_close(first);
    qog_model_close(named);
}

enum { SETTERS = 4, ROUNDS = 10 };

typedef struct setter {
    pthread_t thread;
    int number;
    qog_model *model;
    qog_status status;
} setter;

/* Each change is to a parameter of its own, so one that is lost stays lost. */
static void *set_own_parameters(void *argument) {
    setter *self = argument;
    for (int round = 0; round < ROUNDS && self->status == QOG_OK; round++) {
        char name[16];
        snprintf(name, sizeof name, "p%d", self->number * ROUNDS + round);
        qog_recipe *changes;
        self->status = qog_recipe_create(NULL, NULL, &changes);
        if (self->status == QOG_OK)
            self->status = qog_recipe_set_number(changes, name, 1);
        if (self->status == QOG_OK)
            self->status = qog_model_set(self->model, changes, true, NULL);
        qog_recipe_free(changes);
    }
    return NULL;
}

static void race_to_change_one_model(void) {
    const char *params = "", *sum = "0";
    for (int k = 0; k < SETTERS * ROUNDS; k++) {
        params = qog_test_format("%sparam p%d = 0\n", params, k);
        sum = qog_test_format("%s + p%d", sum, k);
    }
    qog_model_close(
        load_source(qog_test_format("%sbinary x\nminimize x * (%s)", params, sum), "r"));
    setter setters[SETTERS];
    for (int k = 0; k < SETTERS; k++) {
        qog_server *own;
        setters[k] = (setter){.number = k};
        QOG_ASSERT_OK(qog_server_connect(CONNECT(.socket = daemon_under_test.socket), &own));
        QOG_ASSERT_OK(qog_model_open(own, "r", &setters[k].model));
        qog_server_close(own);
    }
    for (int k = 0; k < SETTERS; k++)
        assert_int_equal(pthread_create(&setters[k].thread, NULL, set_own_parameters, &setters[k]),
                         0);
    for (int k = 0; k < SETTERS; k++) {
        pthread_join(setters[k].thread, NULL);
        qog_model_close(setters[k].model);
        assert_int_equal(setters[k].status, QOG_OK);
    }
    qog_model *last = open_model("r");
    assert_int_equal(qog_model_version(last), 1 + SETTERS * ROUNDS);
    assert_int_equal(objective_of(last, (uint8_t[]){1}), SETTERS * ROUNDS);
    qog_model_close(last);
}

static void changes_made_at_once_all_count(void **state) {
    (void)state;
    race_to_change_one_model();
}

static void changes_saved_at_once_all_count(void **state) {
    (void)state;
    start_server(QOG_LIST("--state-dir", qog_test_path("raced")));
    race_to_change_one_model();
}

static void large_tables_labels_and_samples_make_the_round_trip(void **state) {
    (void)state;
    enum { N = 20000, ROWS = 5 };
    static double cost[N];
    static int8_t ones[N];
    static int64_t places[N];
    static char texts[N][24];
    static const char *labels[N];
    static uint8_t samples[ROWS][N];
    for (int k = 0; k < N; k++) {
        cost[k] = k;
        ones[k] = 1;
        places[k] = N - 1 - k % 2;
        snprintf(texts[k], sizeof texts[k], "item %d", k);
        labels[k] = texts[k];
    }
    for (int row = 0; row < ROWS; row++)
        samples[row][N - 1 - row] = 1;
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(
        "data cost[n]\ndata fee[n]\nbinary x[n]\nminimize sum(i) (cost[i] + fee[i]) * x[i]\n", NULL,
        &recipe));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "cost", 1, (int64_t[]){N}, QOG_F64, cost));
    QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "cost", 0, labels));
    QOG_ASSERT_OK(qog_recipe_set_sparse(recipe, "fee", 1, (int64_t[]){N}, N, places, QOG_I8, ones));
    qog_model *model = load_recipe(recipe, "big"), *next;
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_evaluate(model, samples[0], ROWS, &list));
    for (int row = 0; row < ROWS; row++) {
        const qog_result *result = list->results[row];
        assert_int_equal(result->objective.value, N - 1 - row + (row < 2 ? N / 2 : 0));
        assert_true(result->values[0]->values[N - 1 - row] == 1);
        assert_memory_equal(result->solution, samples[row], N);
        assert_string_equal(result->values[0]->array->labels[0]->names[N - 1], "item 19999");
    }
    qog_free(list);

    QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &recipe));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "fee", 1, (int64_t[]){N}, QOG_I8, ones));
    QOG_ASSERT_OK(qog_model_set(model, recipe, true, &next));
    qog_recipe_free(recipe);
    qog_model_close(model);
    assert_int_equal(objective_of(next, samples[0]), N);
    qog_model_close(next);
}

static void a_recipe_may_have_more_large_tables_than_a_frame_has_descriptors(void **state) {
    (void)state;
    enum { TABLES = 70, N = 5000 };
    static double values[N];
    qog_recipe *recipe;
    const char *declarations = "binary x\n", *objective = "minimize 0";
    QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &recipe));
    for (int k = 1; k <= TABLES; k++) {
        values[N - 1] = k;
        QOG_ASSERT_OK(qog_recipe_set_table(recipe, qog_test_format("t%d", k), 1, (int64_t[]){N},
                                           QOG_F64, values));
        declarations = qog_test_format("%sdata t%d[n]\n", declarations, k);
        objective = qog_test_format("%s + t%d[n - 1] * x", objective, k);
    }
    QOG_ASSERT_OK(
        qog_recipe_set_source(recipe, qog_test_format("%s%s\n", declarations, objective), NULL));
    qog_model *model = load_recipe(recipe, NULL);
    assert_int_equal(objective_of(model, (uint8_t[]){1}), TABLES * (TABLES + 1) / 2);
    qog_model_close(model);
}

static void the_structure_and_the_weights_are_reported(void **state) {
    (void)state;
    qog_model *model =
        load_source("binary x[2, 3]\nmaximize sum(i, j) (j + 1) * x[i, j]\none: for (i) sum(j) "
                    "x[i, j] == 1\nfits: sum(i, j) (j + 2) * x[i, j] <= 7 weight 50\n",
                    "m");
    assert_int_equal(qog_model_sense(model), QOG_MAXIMIZE);
    qog_structure *structure;
    QOG_ASSERT_OK(qog_model_structure(model, &structure));
    assert_true(structure->bits == qog_model_bits(model) && structure->bit_element[5] == 5);
    assert_true(structure->group_count == 2 && structure->group_start[2] == 6 &&
                structure->group_exact[1]);
    assert_true(structure->slack_count == 1 && structure->slack_first_bit[0] == 6 &&
                structure->slack_start[1] == 6);
    qog_free(structure);
    qog_model_summary *summary;
    QOG_ASSERT_OK(qog_model_describe(model, true, &summary));
    assert_true(summary->info->weighed && summary->info->constraint_count == 2);
    assert_string_equal(summary->info->constraints[1]->name, "fits");
    assert_string_equal(summary->info->constraints[1]->weight.text, "50");
    assert_int_equal(summary->info->variables[1]->kind, QOG_SLACK);
    qog_free(summary);
    qog_model_close(model);
}

static void counts_other_than_one_are_listed_as_quotas(void **state) {
    (void)state;
    qog_model *model = load_source("binary x[4]\nspin s[6]\nbinary y[3]\n"
                                   "sum(i) x[i] == 3\nsum(i) s[i] == -2\nsum(i) y[i] == 1\n"
                                   "sum(i) i * x[i] <= 4\nfix y[1] = 1\n",
                                   "m");
    qog_structure *found;
    QOG_ASSERT_OK(qog_model_structure(model, &found));
    assert_true(found->group_count == 0 && found->quota_count == 3);
    const int64_t starts[] = {0, 4, 10, 12}, totals[] = {3, 2, 0};
    assert_memory_equal(found->quota_start, starts, sizeof starts);
    assert_memory_equal(found->quota_total, totals, sizeof totals);
    for (int bit = 0; bit < 12; bit++)
        assert_int_equal(found->quota_bits[bit], bit);
    assert_true(found->slack_count == 1 && found->slack_constraint[0] == 3);
    qog_free(found);
    qog_model_close(model);
}

static const char choice[] = "binary x[3]\nmaximize sum(i) (i + 1) * x[i]\none: sum(i) x[i] == 1\n";

static void the_pool_ranks_distinct_solutions(void **state) {
    (void)state;
    qog_model *model = load_source(choice, "c");
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_best(model, 5, &list));
    assert_int_equal(list->count, 0);
    qog_free(list);
    const uint8_t samples[] = {1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0}, wrong[] = {0, 1, 0, 0, 2, 0};
    QOG_ASSERT_OK(qog_model_submit(model, samples, 4, NULL));
    QOG_ASSERT_STATUS(qog_model_submit(model, wrong, 2, &list), QOG_INVALID);
    assert_int_equal(objective_of(model, wrong), 2);
    QOG_ASSERT_OK(qog_model_best(model, 5, &list));
    assert_int_equal(list->count, 3);
    assert_true(list->results[0]->objective.value == 3 && list->results[1]->objective.value == 1);
    assert_true(list->results[2]->objective.value == 6 && !list->results[2]->feasible);
    assert_string_equal(list->results[2]->violations[0]->constraint, "one");
    assert_memory_equal(list->results[0]->solution, samples + 6, 3);
    qog_free(list);
    qog_model_close(model);
}

static void the_pool_prefers_the_infeasible_solution_that_is_nearest(void **state) {
    (void)state;
    qog_model *model = load_source(choice, "c");
    qog_result_list *list;
    QOG_ASSERT_OK(qog_model_submit(model, (uint8_t[]){1, 1, 1, 0, 1, 1}, 2, NULL));
    QOG_ASSERT_OK(qog_model_best(model, 2, &list));
    assert_true(list->results[0]->objective.value == 5 && list->results[1]->objective.value == 6);
    assert_true(list->results[0]->energy.value < list->results[1]->energy.value);
    qog_free(list);
    qog_model_close(model);
}

static void expect_event(qog_event_kind kind, int64_t version, double objective) {
    qog_event *event;
    QOG_ASSERT_OK(qog_server_next_event(server, 0, &event));
    assert_int_equal(event->kind, kind);
    assert_string_equal(event->name, kind ? "c" : "");
    assert_true(event->version == version && event->objective.value == objective);
    qog_free(event);
}

static void a_watcher_hears_of_versions_records_and_drops(void **state) {
    (void)state;
    qog_event *event;
    QOG_ASSERT_STATUS(qog_server_next_event(server, 0, &event), QOG_INVALID);
    QOG_ASSERT_OK(qog_server_watch(server, "c"));
    qog_model_close(load_source(choice, "other"));
    qog_model_close(load_source(choice, "c"));
    qog_model *model = load_source(choice, "c");
    QOG_ASSERT_OK(qog_model_submit(model, (uint8_t[]){0, 1, 0}, 1, NULL));
    QOG_ASSERT_OK(qog_model_submit(model, (uint8_t[]){1, 0, 0}, 1, NULL));
    QOG_ASSERT_OK(qog_model_submit(model, (uint8_t[]){0, 0, 1}, 1, NULL));
    QOG_ASSERT_OK(qog_model_drop(server, "c"));
    expect_event(QOG_EVENT_VERSION, 1, 0);
    expect_event(QOG_EVENT_VERSION, 2, 0);
    expect_event(QOG_EVENT_SOLUTION, 2, 2);
    expect_event(QOG_EVENT_SOLUTION, 2, 3);
    expect_event(QOG_EVENT_DROP, 2, 0);
    expect_event(QOG_EVENT_NONE, 0, 0);
    qog_model_close(model);
    qog_test_server_stop(&daemon_under_test);
    QOG_ASSERT_STATUS(qog_server_next_event(server, -1, &event), QOG_NO_SERVER);
}

static void a_watcher_that_falls_behind_is_told(void **state) {
    (void)state;
    char name[256] = "";
    memset(name, 'n', sizeof name - 1);
    QOG_ASSERT_OK(qog_server_watch(server, NULL));
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create("binary x\nminimize x\n", NULL, &recipe));
    for (int k = 0; k < 5000; k++)
        QOG_ASSERT_OK(qog_model_load(server, recipe, name, NULL));
    qog_recipe_free(recipe);
    qog_event *event;
    int64_t heard = 0;
    qog_status status;
    while ((status = qog_server_next_event(server, 30, &event)) == QOG_OK) {
        assert_int_equal(event->version, ++heard);
        qog_free(event);
    }
    assert_true(status == QOG_LIMIT && heard > 1000);
    QOG_ASSERT_CONTAINS(qog_error_message(), "fell behind");
    qog_model_close(load_source(choice, "c"));
    expect_event(QOG_EVENT_VERSION, 1, 0);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        TEST(an_old_version_stays_unchanged_for_its_holders),
        TEST(dropping_removes_the_name_and_nothing_else),
        TEST(wrong_names_and_recipes_use_up_nothing),
        TEST(the_list_is_sorted_and_shows_views),
        TEST(a_shared_change_starts_from_the_latest_unless_a_version_is_named),
        TEST(changes_made_at_once_all_count),
        BARE_TEST(changes_saved_at_once_all_count),
        TEST(large_tables_labels_and_samples_make_the_round_trip),
        TEST(a_recipe_may_have_more_large_tables_than_a_frame_has_descriptors),
        TEST(the_structure_and_the_weights_are_reported),
        TEST(counts_other_than_one_are_listed_as_quotas),
        TEST(the_pool_ranks_distinct_solutions),
        TEST(the_pool_prefers_the_infeasible_solution_that_is_nearest),
        TEST(a_watcher_hears_of_versions_records_and_drops),
        TEST(a_watcher_that_falls_behind_is_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
