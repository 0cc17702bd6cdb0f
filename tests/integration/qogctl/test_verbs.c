/* qogctl's verbs, their JSON keys and their text. */
#include "ctl.h"

#include <qog/qog.h>
#include <string.h>
#include <unistd.h>

#define ASSERT_MEMBER(object, key, text) assert_string_equal(qog_test_member(object, key), text)

static const char *write_model(void) {
    return qog_test_write(
        "pick.qog", "param w = 10\ndata cost[n]\nbinary x[n]\nminimize sum(i) cost[i] * x[i]\n"
                    "one: sum(i) x[i] == 1 weight w\n");
}

static const char *costs(const char *text) {
    return qog_test_format("--data=cost=%s", qog_test_write("cost.csv", text));
}

static void load_pick(void) {
    CTL("load", write_model(), costs("a,3\nb,1\nc,2\n"));
}

static void build_reports_the_view_and_its_times(void **state) {
    (void)state;
    json_t *model = CTL_JSON("build", write_model(), costs("3\n1\n2\n"), "--layout", "upper",
                             "--dtype", "auto");
    ASSERT_MEMBER(model, "name", "\"pick\"");
    ASSERT_MEMBER(model, "version", "1");
    ASSERT_MEMBER(model, "bits", "3");
    ASSERT_MEMBER(model, "sense", "\"minimize\"");
    ASSERT_MEMBER(model, "offset", "10");
    ASSERT_MEMBER(model, "weights", "{\"one\":10}");
    assert_true(qog_test_number(model, "build_seconds") > 0 &&
                qog_test_number(model, "handoff_seconds") > 0);
    assert_int_equal(json_array_size(json_object_get(model, "views")), 1);
    json_t *view = json_array_get(json_object_get(model, "views"), 0);
    ASSERT_MEMBER(view, "layout", "\"upper\"");
    ASSERT_MEMBER(view, "dtype", "\"i8\"");
    ASSERT_MEMBER(view, "leases", "0");
    json_t *status = CTL_JSON("status");
    ASSERT_MEMBER(status, "backend", "\"cpu\"");
    ASSERT_MEMBER(status, "models", "1");
    ASSERT_MEMBER(status, "views", "1");
    ASSERT_MEMBER(status, "leases", "0");
    assert_true(qog_test_number(status, "bytes_used") >= qog_test_number(view, "bytes"));
    assert_true(qog_test_number(status, "bytes_limit") > qog_test_number(status, "bytes_used"));
    const char *text = CTL("build", write_model(), costs("3\n1\n2\n")).out;
    QOG_ASSERT_CONTAINS(text, "pick@2: 3 bits, minimize\n");
    QOG_ASSERT_CONTAINS(text, "packed f64");
    QOG_ASSERT_CONTAINS(text, "\nhandoff ");
}

static void load_builds_nothing_and_drop_removes_the_name(void **state) {
    (void)state;
    load_pick();
    json_t *model = json_array_get(CTL_JSON("list"), 0);
    ASSERT_MEMBER(model, "views", "[]");
    ASSERT_MEMBER(model, "weights", "null");
    QOG_ASSERT_CONTAINS(CTL("list").out, "\npick@1 ");
    QOG_ASSERT_CONTAINS(CTL("show", "pick", "--weigh").out, "weight 10 (given)");
    CTL("drop", "pick");
    assert_string_equal(CTL("list", "--json").out, "[]\n");
}

static void eval_decodes_one_sample_or_many(void **state) {
    (void)state;
    load_pick();
    json_t *result = CTL_JSON("eval", "pick", "--bits", "111");
    ASSERT_MEMBER(result, "energy", "46");
    ASSERT_MEMBER(result, "objective", "6");
    ASSERT_MEMBER(result, "feasible", "false");
    ASSERT_MEMBER(result, "violation_count", "1");
    ASSERT_MEMBER(result, "violations", "[{\"constraint\":\"one\",\"index\":[],\"amount\":2}]");
    ASSERT_MEMBER(result, "values", "{\"x\":[1,1,1]}");
    ASSERT_MEMBER(result, "solution", "\"111\"");
    QOG_ASSERT_CONTAINS(CTL("eval", "pick", "--bits", "101").out, "x = 1 at a, c\n");
    const char *file = qog_test_format("@%s", qog_test_write("s.csv", "-1,1,-1\n1,-1,-1\n"));
    json_t *results = CTL_JSON("eval", "pick", "--bits", file);
    ASSERT_MEMBER(json_array_get(results, 0), "objective", "1");
    ASSERT_MEMBER(json_array_get(results, 1), "objective", "3");
}

static qog_test_output eval_file(const char *text) {
    return CTL("eval", "m", "--bits", qog_test_format("@%s", qog_test_write("s.csv", text)));
}

static void a_samples_columns_are_matched_by_name(void **state) {
    (void)state;
    CTL("load", qog_test_write("m.csv", ",tent,map,axe\ntent,1,0,0\nmap,0,2,0\naxe,0,0,4\n"));
    qog_test_output sorted = eval_file(",axe,map,tent,energy\n0,1,0,0,4\n");
    QOG_ASSERT_CONTAINS(sorted.out, "solution    001\n");
    assert_string_equal(sorted.err, "");
    qog_test_output other = eval_file("axe,map,tarp\n1,0,0\n");
    QOG_ASSERT_CONTAINS(other.out, "solution    100\n");
    QOG_ASSERT_CONTAINS(other.err, "taking its columns in their order");
    CTL("load", qog_test_write("m.qog", "binary b, a[2]\n"));
    QOG_ASSERT_CONTAINS(eval_file("a[0],a[1],b\n1,0,0\n").out, "solution    010\n");
}

static void whole_energies_keep_every_digit(void **state) {
    (void)state;
    CTL("load", qog_test_write("big.csv",
                               "4000000000000000001,4000000000000000001\n0,4000000000000000001\n"));
    QOG_ASSERT_CONTAINS(CTL("eval", "big", "--bits", "11", "--json").out,
                        "\"energy\": 12000000000000000003,");
}

static void show_says_what_each_bit_stands_for(void **state) {
    (void)state;
    CTL("load",
        qog_test_write(
            "m.qog", "data t[n]\nspin s[n]\ninteger k in 0..3\nminimize k + sum(i) t[i] * s[i]\n"),
        qog_test_format("--data=t=%s", qog_test_write("t.csv", "up,1\ndown,2\n")));
    QOG_ASSERT_CONTAINS(CTL("show", "m", "--bits").out,
                        "\n1           s[down] = +1\n2           k += 1\n3           k += 2\n");
    json_t *meaning =
        json_array_get(json_object_get(CTL_JSON("show", "m", "--bits"), "bit_meanings"), 1);
    ASSERT_MEMBER(meaning, "index", "[1]");
    ASSERT_MEMBER(meaning, "labels", "[\"down\"]");
}

static void set_makes_the_next_version_and_a_holder_keeps_the_old(void **state) {
    (void)state;
    load_pick();
    qog_server *server;
    qog_model *held;
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    QOG_ASSERT_OK(qog_model_open(server, "pick", &held));
    ASSERT_MEMBER(CTL_JSON("set", "pick", "w=100"), "version", "2");
    ASSERT_MEMBER(CTL_JSON("set", "pick", costs("a,7\nb,8\nc,9\n")), "version", "3");
    ASSERT_MEMBER(CTL_JSON("eval", "pick", "--bits", "110"), "energy", "115");
    ASSERT_MEMBER(CTL_JSON("eval", "pick@1", "--bits", "110"), "energy", "14");
    qog_model_close(held);
    qog_server_close(server);
}

static void the_pool_keeps_the_best_feasible_first(void **state) {
    (void)state;
    load_pick();
    CTL_REFUSED(1, "no solution yet", "best", "pick");
    CTL("submit", "pick", "--bits",
        qog_test_format("@%s", qog_test_write("s.txt", "000\n100\n001\n")));
    ASSERT_MEMBER(CTL_JSON("best", "pick"), "solution", "\"001\"");
    ASSERT_MEMBER(json_array_get(CTL_JSON("best", "pick", "--solutions", "5"), 2), "feasible",
                  "false");
}

static void watch_announces_versions_and_better_solutions(void **state) {
    (void)state;
    qog_test_process watcher = qog_test_spawn(
        (qog_test_command){.arguments = QOG_LIST("qogctl", "watch", "--json", "--count", "3")});
    for (int tries = 0; tries < 6000 && !strstr(qog_test_read(watcher.err_path, NULL), "watching");
         tries++)
        usleep(10000);
    load_pick();
    CTL("submit", "pick", "--bits", "010");
    CTL("submit", "pick", "--bits", "100");
    CTL("drop", "pick");
    qog_test_output output = qog_test_wait(&watcher);
    assert_int_equal(output.status, 0);
    QOG_ASSERT_CONTAINS(
        output.out, "{\"kind\": \"version\", \"name\": \"pick\", \"version\": 1}\n"
                    "{\"kind\": \"solution\", \"name\": \"pick\", \"version\": 1, \"energy\": 1, "
                    "\"objective\": 1, \"feasible\": true}\n{\"kind\": \"drop\"");
}

static void stop_is_refused_while_a_lease_is_held(void **state) {
    load_pick();
    qog_server *server;
    qog_model *model;
    qog_view *view;
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    QOG_ASSERT_OK(qog_model_open(server, "pick", &model));
    QOG_ASSERT_OK(qog_view_acquire(model, NULL, &view));
    assert_int_not_equal(QOG_RUN("qogctl", "stop").status, 0);
    ASSERT_MEMBER(CTL_JSON("status"), "leases", "1");
    CTL("stop", "--force");
    assert_int_equal(qog_test_wait(&((qog_test_server *)*state)->process).status, 0);
    qog_view_release(view);
    qog_model_close(model);
    qog_server_close(server);
}

static void labels_cannot_steer_a_terminal_or_break_json(void **state) {
    (void)state;
    CTL("load", write_model(), costs("\"\x1b[2J\"\"\\\",1\n\"b\nc\",2\n"));
    QOG_ASSERT_CONTAINS(CTL("eval", "pick", "--bits", "11").out, "at \\x1b[2J\"\\, b\\x0ac\n");
    ASSERT_MEMBER(CTL_JSON("eval", "pick", "--bits", "11"), "labels",
                  "{\"x\":[[\"\\u001B[2J\\\"\\\\\",\"b\\nc\"]]}");
    CTL_REFUSED(2, "\\x1b[2J", "load", "\x1b[2J");
}

static void build_makes_a_shard_and_export_is_still_whole(void **state) {
    (void)state;
    const char *path = qog_test_write("cut.qog", "binary x[4]\nminimize sum(i) (i + 1) * x[i]\n");
    json_t *built = CTL_JSON("build", path, "--shard", "1/2");
    ASSERT_MEMBER(built, "rows", "[2,4]");
    ASSERT_MEMBER(built, "bytes", "24");
    ASSERT_MEMBER(CTL_JSON("build", path), "rows", "null");
    QOG_ASSERT_CONTAINS(CTL("build", path, "--rows", "1:3").out, "packed f64, rows 1:3, 40 ");
    QOG_ASSERT_CONTAINS(CTL("show", "cut").out, "packed f64, rows 1:3,");
    QOG_ASSERT_CONTAINS(CTL("show", "cut", "--json").out, "\"rows\": [1, 3]");
    QOG_ASSERT_CONTAINS(CTL("export", "cut", "--to", "coo").out, "0 0 1\n1 1 2\n2 2 3\n3 3 4\n");
    CTL_REFUSED(2, "TO <= 4", "build", path, "--rows", "2:5");
    CTL_REFUSED(2, "FROM:TO", "build", path, "--rows", "2:");
    CTL_REFUSED(2, "I/K", "build", path, "--shard", "1/2x");
    CTL_REFUSED(2, "0 shards", "build", path, "--shard", "0/0");
    CTL_REFUSED(2, "only one", "build", path, "--shard", "0/2", "--rows", "0:1");
    ASSERT_MEMBER(CTL_JSON("show", "cut"), "version", "3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QOG_WITH_SERVER(build_reports_the_view_and_its_times),
        QOG_WITH_SERVER(build_makes_a_shard_and_export_is_still_whole),
        QOG_WITH_SERVER(load_builds_nothing_and_drop_removes_the_name),
        QOG_WITH_SERVER(eval_decodes_one_sample_or_many),
        QOG_WITH_SERVER(a_samples_columns_are_matched_by_name),
        QOG_WITH_SERVER(whole_energies_keep_every_digit),
        QOG_WITH_SERVER(show_says_what_each_bit_stands_for),
        QOG_WITH_SERVER(set_makes_the_next_version_and_a_holder_keeps_the_old),
        QOG_WITH_SERVER(the_pool_keeps_the_best_feasible_first),
        QOG_WITH_SERVER(watch_announces_versions_and_better_solutions),
        QOG_WITH_SERVER(stop_is_refused_while_a_lease_is_held),
        QOG_WITH_SERVER(labels_cannot_steer_a_terminal_or_break_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
