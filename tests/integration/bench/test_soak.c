/* Each case of the soak suite, cut short, on the GPU if there is one. A case fails by
 * itself on anything wrong or left over; its goals for time and resident memory do not count. */
#include "support.h"

static const char *backend;

static void passes(void **name) {
    qog_test_output output = qog_test_run((qog_test_command){
        .arguments = QOG_LIST("qog-bench", "--backend", backend, "--shrink", "100", *name),
        .environment =
            QOG_LIST("OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive", "QOG_DEBUG=poison")});
    if (output.status != 0)
        QOG_TEST_FAIL("%s%s", output.out, output.err);
    QOG_ASSERT_CONTAINS(output.out, "goals were met");
}

#define CASE(promise, name) \
    { #promise, passes, .initial_state = "soak/" name }

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_client_killed_before_mapping_leaves_nothing, "kill-leasing"),
        CASE(a_client_killed_while_mapped_leaves_nothing, "kill-mapped"),
        CASE(a_client_killed_in_mid_build_leaves_nothing, "kill-building"),
        CASE(readers_keep_their_bytes_through_drops_and_new_weights, "readers"),
        CASE(a_view_mapped_twice_survives_one_close, "map-twice"),
        CASE(a_slow_build_is_whole_when_it_is_mapped, "map-at-once"),
        CASE(stale_and_unknown_ids_harm_nobody, "stale-ids"),
        CASE(tiny_views_show_no_bytes_of_others, "tiny-views"),
        CASE(building_and_dropping_leaves_nothing, "build-and-drop"),
        CASE(clients_that_vanish_leave_nothing, "connect-and-vanish"),
        CASE(nothing_fails_in_a_crowd, "crowd"),
        CASE(acknowledged_models_outlive_killed_servers, "server-kills"),
    };
    backend = qog_test_has_gpu() ? "cuda" : "cpu";
    return cmocka_run_group_tests(tests, NULL, NULL);
}
