/* What outlives the server, and where it is kept. */
#include "saved.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct stat facts_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts;
}

static void names_come_back_and_their_versions_carry_on(void **state) {
    (void)state;
    qog_model *first = load_recipe(table_recipe(9, 1), "p");
    qog_model_close(reweigh(first, 2.5, true));
    qog_model_close(first);
    qog_model_close(load_pattern("dropped", 4, 1));
    qog_model_close(load_pattern(NULL, 4, 1));
    QOG_ASSERT_OK(qog_model_drop(server, "dropped"));
    kill_and_restart();
    assert_int_equal(status_now().models, 1);
    assert_restored("p", 2, 2.5);
    qog_model *restored = open_model("p@2");
    qog_model_close(reweigh(restored, -3, true));
    qog_model_close(restored);
    qog_model_close(load_pattern("dropped", 4, 5));
    kill_and_restart();
    assert_restored("p", 3, -3);
    assert_restored("dropped", 1, 5);
    assert_string_equal(warnings_now(), "");
    assert_int_equal(count_saved("*"), 3);
    assert_int_equal(facts_of(state_folder).st_mode & 0777, 0700);
}

static void any_name_is_safe(void **state) {
    (void)state;
    const char *longest = qog_test_format("%0255d", 0), *other = qog_test_format("%0255d", 1);
    const char *names[] = {"../up", "/", "..",    ".",     "lock", "-rf *",
                           "a",     "A", "é\xff", longest, other};
    for (size_t k = 0; k < QOG_COUNT(names); k++)
        qog_model_close(load_pattern(names[k], 3, (double)k));
    kill_and_restart();
    for (size_t k = 0; k < QOG_COUNT(names); k++)
        assert_restored(names[k], 1, (double)k);
    assert_int_equal(count_saved("[0-9A-Za-z_]*.model"), QOG_COUNT(names));
    assert_int_equal(count_saved("../*"), 1);
}

static void sparse_tables_keep_their_labels(void **state) {
    (void)state;
    qog_recipe *recipe;
    QOG_ASSERT_OK(
        qog_recipe_create("data e[n, n]\ndata v[n]\ndata none[n, n]\nbinary x[n]\nminimize "
                          "sum(i) v[i] * x[i] + sum(i, j) (e[i, j] + none[i, j]) * x[i] * x[j]",
                          NULL, &recipe));
    int64_t shape[] = {3, 3}, places[] = {1, 2, 0, 1, 1, 2};
    QOG_ASSERT_OK(
        qog_recipe_set_sparse(recipe, "e", 2, shape, 3, places, QOG_F32, (float[]){1, 0.5F, 2}));
    QOG_ASSERT_OK(
        qog_recipe_set_sparse(recipe, "none", 2, shape, 0, places, QOG_F64, (double[]){0}));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "v", 1, shape, QOG_I8, (int8_t[]){30, 20, 10}));
    for (int axis = 0; axis < 2; axis++)
        QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "e", axis, QOG_LIST("ash", "élm", "oak")));
    QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "v", 0, QOG_LIST("oak", "élm", "ash")));
    qog_model_close(load_recipe(recipe, "trees"));
    kill_and_restart();
    qog_model *model = open_model("trees");
    qog_view *view = acquire(model, NULL);
    double cells[6];
    QOG_ASSERT_OK(qog_view_read(view, 0, sizeof cells, cells));
    assert_memory_equal(cells, ((double[]){10, 0.5, 0, 20, 3, 30}), sizeof cells);
    qog_view_release(view);
    qog_model_close(model);
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "eval", "trees", "--bits", "010", "--json").out, "élm");
}

static void a_sealed_draft_comes_back(void **state) {
    (void)state;
    /* Its cells are saved in more than one piece. */
    qog_model *model = load_pattern(NULL, 1500, 3);
    qog_draft *draft;
    QOG_ASSERT_OK(qog_draft_create(server, DRAFT(.model = model), &draft));
    QOG_ASSERT_OK(qog_draft_seal(draft, "sealed", 0, NULL));
    qog_draft_release(draft);
    qog_model_close(model);
    kill_and_restart();
    assert_restored("sealed", 1, 3);
}

static void a_new_weight_does_not_write_the_tables_again(void **state) {
    (void)state;
    qog_model *first = load_recipe(table_recipe(40, 1), "p");
    const char *witness = qog_test_path("witness");
    assert_int_equal(link(saved_path("*/table-0"), witness), 0);
    for (int w = 2; w <= 3; w++)
        qog_model_close(reweigh(first, w, true));
    qog_model_close(first);
    kill_and_restart();
    qog_model *restored = open_model("p@3");
    qog_model_close(reweigh(restored, 4, true));
    assert_int_equal(facts_of(saved_path("*/table-0")).st_ino, facts_of(witness).st_ino);
    QOG_ASSERT_OK(qog_model_drop(server, "p"));
    assert_int_equal(facts_of(witness).st_nlink, 1);
    qog_model_close(reweigh(restored, 5, true));
    qog_model_close(restored);
    kill_and_restart();
    assert_restored("p", 1, 5);
}

static void a_large_model_is_read_when_it_is_first_asked_for(void **state) {
    (void)state;
    static const char *const names[] = {"opened", "listed", "replaced", "dropped"};
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create("data t[n]\nbinary x\nminimize t[5] * x", NULL, &recipe));
    enum { BYTES = 17 << 20 };
    void *zeros = calloc(BYTES, 1);
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "t", 1, (int64_t[]){BYTES / 8}, QOG_F64, zeros));
    free(zeros);
    for (size_t k = 0; k < QOG_COUNT(names); k++)
        QOG_ASSERT_OK(qog_model_load(server, recipe, names[k], NULL));
    qog_model_close(load_recipe(recipe, "spoilt"));
    assert_int_equal(truncate(saved_path("spoilt*/table-0"), BYTES), 0);
    kill_and_restart();
    assert_int_equal(status_now().models, 5);
    assert_string_equal(warnings_now(), "");
    qog_model *model;
    QOG_ASSERT_STATUS(qog_model_open(server, "spoilt", &model), QOG_NOT_FOUND);
    QOG_ASSERT_CONTAINS(qog_error_message(), "table-0 is damaged");
    QOG_ASSERT_CONTAINS(warnings_now(), "cannot restore spoilt@1");
    qog_model_close(open_model("opened"));
    qog_model_close(load_pattern("replaced", 3, 1));
    assert_restored("replaced", 2, 1);
    QOG_ASSERT_OK(qog_model_drop(server, "dropped"));
    qog_model_list *list;
    QOG_ASSERT_OK(qog_model_list_read(server, &list));
    assert_int_equal(list->count, 3);
    assert_string_equal(list->models[0]->name, "listed");
    qog_free(list);
    assert_int_equal(count_saved("*.model"), 3);
}

static void the_best_solutions_come_back(void **state) {
    (void)state;
    qog_model *model = load_counter("c", 11);
    for (uint64_t count = 1; count <= 300; count++)
        QOG_ASSERT_OK(submit_count(model, count));
    struct stat before = facts_of(saved_path("*/solutions"));
    assert_in_range(before.st_size, 1, 150 * 40);
    QOG_ASSERT_OK(submit_count(model, 300));
    QOG_ASSERT_OK(submit_count(model, 284));
    assert_int_equal(facts_of(saved_path("*/solutions")).st_size, before.st_size);
    qog_model_close(model);
    kill_and_restart();
    model = open_model("c");
    QOG_ASSERT_OK(submit_count(model, 1025));
    qog_model_close(model);
    for (int round = 0; round < 2; round++) {
        assert_string_equal(best_counts("c"),
                            "1025 300 299 298 297 296 295 294 293 292 291 290 289 288 287 286");
        kill_and_restart();
    }
    model = open_model("c");
    qog_model_close(load_counter("c", 11));
    QOG_ASSERT_OK(submit_count(model, 2000));
    QOG_ASSERT_CONTAINS(best_counts("c@1"), "2000 1025 300");
    qog_model_close(model);
    kill_and_restart();
    assert_string_equal(best_counts("c"), "");
}

static void limit_file_size(rlim_t bytes) {
    struct rlimit limit = {bytes, RLIM_INFINITY};
    assert_int_equal(prlimit(daemon_under_test.process.pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void a_full_disk_fails_the_request_and_keeps_the_old_state(void **state) {
    (void)state;
    qog_model_close(load_recipe(table_recipe(5, 2), "p"));
    qog_model *counter = load_counter("c", 8);
    QOG_ASSERT_OK(submit_count(counter, 5));
    limit_file_size((rlim_t)facts_of(saved_path("*/solutions")).st_size + 20);
    qog_recipe *recipes[] = {table_recipe(50, 3), pattern_recipe(5, 3)};
    for (size_t k = 0; k < QOG_COUNT(recipes); k++) {
        QOG_ASSERT_STATUS(qog_model_load(server, recipes[k], "p", NULL), QOG_FAILED);
        QOG_ASSERT_CONTAINS(qog_error_message(), "cannot save 'p'");
        QOG_ASSERT_CONTAINS(qog_error_message(), "make room");
        QOG_ASSERT_STATUS(qog_model_load(server, recipes[k], "new", NULL), QOG_FAILED);
        qog_recipe_free(recipes[k]);
    }
    QOG_ASSERT_STATUS(submit_count(counter, 6), QOG_FAILED);
    QOG_ASSERT_STATUS(submit_count(counter, 7), QOG_FAILED);
    qog_model_close(counter);
    limit_file_size(RLIM_INFINITY);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(status_now().models, 2);
        assert_int_equal(count_saved("*") + count_saved("*/*.tmp"), 3);
        assert_restored("p", 1, 2);
        assert_string_equal(best_counts("c"), "5");
        kill_and_restart();
    }
    counter = open_model("c");
    QOG_ASSERT_OK(submit_count(counter, 8));
    qog_model_close(counter);
    kill_and_restart();
    assert_string_equal(best_counts("c"), "8 5");
    assert_string_equal(warnings_now(), "");
}

enum { RACERS = 4, LAPS = 8, LOADS = RACERS * LAPS };

typedef struct racer {
    qog_recipe *recipe;
    int64_t versions[LAPS];
} racer;

static void *race(void *argument) {
    racer *self = argument;
    qog_server *own;
    if (qog_server_connect(NULL, &own) != QOG_OK)
        return NULL;
    qog_model *model;
    for (int lap = 0; lap < LAPS && qog_model_load(own, self->recipe, "p", &model) == QOG_OK;
         lap++) {
        self->versions[lap] = qog_model_version(model);
        qog_model_close(model);
    }
    qog_server_close(own);
    return NULL;
}

static void racing_loads_leave_the_disk_and_the_memory_agreeing(void **state) {
    (void)state;
    racer racers[RACERS];
    pthread_t threads[RACERS];
    for (int k = 0; k < RACERS; k++)
        racers[k] = (racer){.recipe = table_recipe(10 + 30 * k, k + 1)};
    for (int k = 0; k < RACERS; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, race, &racers[k]), 0);
    int owner[LOADS + 1] = {0};
    for (int k = 0; k < RACERS; k++)
        pthread_join(threads[k], NULL);
    for (int k = 0; k < LOADS; k++) {
        int64_t version = racers[k / LAPS].versions[k % LAPS];
        assert_in_range(version, 1, LOADS);
        assert_int_equal(owner[version], 0);
        owner[version] = k / LAPS + 1;
    }
    for (int k = 0; k < RACERS; k++)
        qog_recipe_free(racers[k].recipe);
    for (int round = 0; round < 2; round++) {
        assert_restored("p", LOADS, owner[LOADS]);
        assert_int_equal(count_saved("*"), 2);
        kill_and_restart();
    }
}

static void a_folder_has_one_server(void **state) {
    (void)state;
    const char *socket = qog_test_path("second.sock");
    qog_test_output output =
        QOG_RUN("qogd", "--backend", "cpu", "--socket", socket, "--state-dir", state_folder);
    assert_int_equal(output.status, QOG_FAILED);
    QOG_ASSERT_CONTAINS(output.err, "another server keeps its state in");
    assert_int_not_equal(access(socket, F_OK), 0);
}

/* Starts a server as a client does, loads the name if there is one, and stops it again. Returns
 * how many models it had at first. */
static int64_t visit(qog_start start, const char *socket, const char *flag, const char *name) {
    QOG_ASSERT_OK(qog_server_connect(CONNECT(.start = start, .socket = qog_test_path(socket),
                                             .arguments = QOG_LIST("--backend", "cpu", flag)),
                                     &server));
    int64_t models = status_now().models;
    if (name)
        qog_model_close(load_pattern(name, 3, 1));
    QOG_ASSERT_OK(qog_server_stop(server, true));
    qog_server_close(server);
    server = NULL;
    return models;
}

static int stop_detached(void **state) {
    if (server)
        qog_server_stop(server, true);
    return end_server(state);
}

static void a_started_server_has_a_folder_for_its_socket(void **state) {
    (void)state;
    state_folder = getenv("XDG_STATE_HOME");
    visit(QOG_START_PRIVATE, "a.sock", NULL, "p");
    visit(QOG_START_SHARED, "a.sock", "--state-dir=none", "p");
    start_server(NULL);
    qog_model_close(load_pattern("p", 3, 1));
    end_server(NULL);
    assert_int_equal(count_saved("*"), 0);
    assert_int_equal(visit(QOG_START_SHARED, "a.sock", NULL, "p"), 0);
    assert_int_equal(visit(QOG_START_SHARED, "b.sock", NULL, NULL), 0);
    assert_int_equal(visit(QOG_START_SHARED, "run/../a.sock", NULL, NULL), 1);
    assert_int_equal(count_saved("qog/*"), 2);
}

static void a_home_that_cannot_be_written_is_reported(void **state) {
    (void)state;
    qog_test_output output = qog_test_run((qog_test_command){
        .arguments = QOG_LIST("qogctl", "load", qog_test_write("p.qog", "binary x\nminimize x")),
        .environment = QOG_LIST(qog_test_format("XDG_STATE_HOME=%s", qog_test_write("file", "")))});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    assert_int_equal(output.status, 0);
    QOG_ASSERT_CONTAINS(output.err, "the state folder needs attention");
    QOG_ASSERT_CONTAINS(warnings_now(), "models will not outlive this server");
    QOG_ASSERT_CONTAINS(QOG_RUN("qogctl", "status").out, "not kept");
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        SAVING_TEST(names_come_back_and_their_versions_carry_on),
        SAVING_TEST(any_name_is_safe),
        SAVING_TEST(sparse_tables_keep_their_labels),
        SAVING_TEST(a_sealed_draft_comes_back),
        SAVING_TEST(a_new_weight_does_not_write_the_tables_again),
        SAVING_TEST(a_large_model_is_read_when_it_is_first_asked_for),
        SAVING_TEST(the_best_solutions_come_back),
        SAVING_TEST(a_full_disk_fails_the_request_and_keeps_the_old_state),
        SAVING_TEST(racing_loads_leave_the_disk_and_the_memory_agreeing),
        SAVING_TEST(a_folder_has_one_server),
        cmocka_unit_test_teardown(a_started_server_has_a_folder_for_its_socket, stop_detached),
        cmocka_unit_test_teardown(a_home_that_cannot_be_written_is_reported, stop_detached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
