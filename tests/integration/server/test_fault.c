/* Faults of the device and the disk, in a qogd with faulty.c linked in. A GPU's is a real one. */
#include "saved.h"

#include "line.h"

static void start_faulty_server(int bad_sync) {
    daemon_under_test.socket = qog_test_path("faulty.sock");
    daemon_under_test.process = qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST(qog_test_companion("qogd_faulty"), "--socket",
                              daemon_under_test.socket, "--state-dir", state_folder),
        .environment = QOG_LIST(qog_test_format("QOG_TEST_BAD_SYNC=%d", bad_sync))});
    AWAIT(qog_server_connect(CONNECT(.socket = daemon_under_test.socket), &server) == QOG_OK);
}

static void a_device_fault_fails_what_waits_and_a_restart_restores_the_models(void **state) {
    (void)state;
    choose_state_folder();
    start_faulty_server(0);
    qog_model *model = load_recipe(table_recipe(30, 2), "p"), *counter = load_counter("c", 5);
    QOG_ASSERT_OK(submit_count(counter, 21));
    assert_restored("p", 1, 2);

    qog_line waiter;
    Qog__ViewChoice slow = QOG__VIEW_CHOICE__INIT;
    slow.layout = QOG_TABLE;
    slow.table = "wait";
    QOG_ASSERT_OK(qog_line_dial(&waiter, daemon_under_test.socket));
    QOG_ASSERT_OK(qog_line_ask(&waiter, QOG_ASKING(OPEN, open, Named, .name = "p")));
    QOG_ASSERT_OK(
        qog_line_say(&waiter, QOG_ASKING(ACQUIRE, acquire, Acquire, .pin = 1, .view = &slow)));
    status_now(); /* by whose answer the server has read that request */

    qog_view *view;
    QOG_ASSERT_STATUS(qog_view_acquire(model, VIEW(.layout = QOG_TABLE, .table = "fault"), &view),
                      QOG_FAILED);
    QOG_ASSERT_CONTAINS(qog_error_message(), "the GPU ");
    QOG_ASSERT_STATUS(qog_line_hear(&waiter), QOG_FAILED);
    QOG_ASSERT_CONTAINS(qog_error_message(), "the GPU had a fault that ends the server");
    qog_line_close(&waiter);
    qog_test_output output = qog_test_wait(&daemon_under_test.process);
    assert_int_equal(output.status, 1);
    QOG_ASSERT_CONTAINS(output.err, "the GPU had a fault");
    assert_int_not_equal(access(daemon_under_test.socket, F_OK), 0);

    QOG_ASSERT_STATUS(qog_view_acquire(model, NULL, &view), QOG_NO_SERVER);
    QOG_ASSERT_CONTAINS(qog_error_message(), "connect again");
    qog_model_close(model);
    qog_model_close(counter);
    qog_server_close(server);
    start_faulty_server(0);
    assert_restored("p", 1, 2);
    assert_string_equal(best_counts("c"), "21");
}

static void assert_refused_and_kept(qog_status status, const char *cause) {
    QOG_ASSERT_STATUS(status, QOG_FAILED);
    QOG_ASSERT_CONTAINS(qog_error_message(), cause);
    assert_restored("p", 1, 2);
    assert_int_equal(count_saved("*"), 2);
    kill_server();
}

/* Those of the table, the recipe, their folder and the state folder. */
static void a_change_is_acknowledged_only_after_all_of_its_syncs(void **state) {
    (void)state;
    choose_state_folder();
    start_faulty_server(0);
    qog_model_close(load_recipe(table_recipe(5, 2), "p"));
    kill_server();
    qog_recipe *recipe = table_recipe(5, 3);
    for (int sync = 1; sync <= 4; sync++) {
        start_faulty_server(sync);
        assert_refused_and_kept(qog_model_load(server, recipe, "p", NULL), "cannot save 'p'");
    }
    start_faulty_server(1);
    assert_refused_and_kept(qog_model_drop(server, "p"), "cannot drop 'p'");
    start_faulty_server(5);
    qog_model_close(load_recipe(recipe, "p"));
    assert_restored("p", 2, 3);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_device_fault_fails_what_waits_and_a_restart_restores_the_models),
        BARE_TEST(a_change_is_acknowledged_only_after_all_of_its_syncs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
