/* Each route gives what its verb gives, and users' text stays text. */
#include "front.h"

#include <string.h>
#include <unistd.h>

static const char knapsack[] = "data profit[n]\ndata size[n]\nparam capacity = 10\nbinary take[n]\n"
                               "maximize sum(j) profit[j] * take[j]\n"
                               "fits: sum(j) size[j] * take[j] <= capacity\n";

static const char as_json[] = "Content-Type: application/json";

static void post_knapsack(const char *name) {
    const char *items =
        qog_test_write("items.csv", "item,profit,size\nmap,9,4\nrope,6,3\nstove,11,7\ntent,5,3\n");
    ASK(201, "/v1/models", "-F", qog_test_format("input=@%s", qog_test_write("sack.qog", knapsack)),
        "-F", qog_test_format("data.profit=@%s", items), "-F", "columns.profit=profit", "-F",
        qog_test_format("data.size=@%s", items), "-F", "columns.size=size", "-F",
        qog_test_format("name=%s", name));
}

static void the_dissertations_post_and_get_give_its_matrices(void **state) {
    (void)state;
    reply made = ASK(201, "/v1/models", "--data-binary", "@tests/cases/figure-4-18.conf");
    QOG_ASSERT_CONTAINS(made.headers, "\r\nLocation: /v1/models/input%401\r\n");
    QOG_ASSERT_MEMBER(qog_test_parse(made.body), "bits", "4");
    reply whole = ASK(200, "/v1/models/input%401/matrix");
    assert_string_equal(whole.body, "-1,2,1,0\n0,-1,0,1\n0,0,-1,2\n0,0,0,-1\n");
    QOG_ASSERT_CONTAINS(whole.headers, "\r\nContent-Type: text/csv\r\n");
    QOG_ASSERT_CONTAINS(whole.headers, "\r\nQoG-Offset: 2\r\n");
    QOG_ASSERT_CONTAINS(whole.headers,
                        "\r\nQoG-Warning: the whole format has no place for the offset; add 2 ");
    ASK(201, "/v1/models", "-F", "input=@tests/cases/figure-4-3.conf");
    assert_string_equal(ASK(200, "/v1/models/figure-4-3/matrix?to=compact").body, "-1,3,4,2,6,4\n");
}

static void the_json_is_that_of_the_programs(void **state) {
    (void)state;
    post_knapsack("same");
    assert_string_equal(ASK(200, "/v1/models/same?weigh&bits=true").body,
                        CTL("show", "same", "--weigh", "--bits", "--json").out);
    assert_string_equal(ASK(200, "/v1/models").body, CTL("list", "--json").out);
    assert_string_equal(ASK(200, "/v1/status").body, CTL("status", "--json").out);
    assert_string_equal(ASK(200, "/v1/problems").body, CTL("problems", "--json").out);
    assert_string_equal(ASK(200, "/v1/problems/tsp").body, CTL("problems", "tsp", "--json").out);
    assert_string_equal(ASK(200, "/v1/models/same/eval", "-d", "11110000").body,
                        CTL("eval", "same", "--bits", "11110000", "--json").out);
    json_t *ours = ASK_JSON(200, "/v1/models/same/solve", "-d", "method=sa&sweeps=50&seed=3");
    json_t *theirs =
        qog_test_parse(qog_test_succeed(QOG_LIST("qog-solve", "same", "--method", "sa", "--sweeps",
                                                 "50", "--seed", "3", "--json"))
                           .out);
    for (const char *const *key = QOG_LIST("seconds", "seconds_to_best"); *key; key++)
        assert_int_equal(json_object_del(ours, *key) | json_object_del(theirs, *key), 0);
    assert_true(json_equal(ours, theirs));
}

static void a_model_is_solved_changed_and_dropped(void **state) {
    (void)state;
    const char *model = "/v1/models/sack", *solve = "/v1/models/sack/solve";
    post_knapsack("sack");
    REFUSED(404, "no solution yet", "/v1/models/sack/best");
    json_t *found = ASK_JSON(200, solve, "-X", "POST");
    QOG_ASSERT_MEMBER(found, "objective", "20");
    QOG_ASSERT_MEMBER(found, "labels", "{\"take\":[[\"map\",\"rope\",\"stove\",\"tent\"]]}");
    QOG_ASSERT_MEMBER(ASK_JSON(200, "/v1/models/sack/best"), "objective", "20");

    found =
        ASK_JSON(200, solve, "-H", as_json, "-d",
                 "{\"set\": {\"capacity\": 7}, \"time\": 20.5, \"solutions\": 2, \"seed\": null}");
    QOG_ASSERT_MEMBER(json_array_get(found, 0), "objective", "15");
    QOG_ASSERT_MEMBER(json_array_get(found, 0), "private", "true");
    QOG_ASSERT_MEMBER(json_array_get(found, 1), "objective", "14");
    QOG_ASSERT_MEMBER(ASK_JSON(200, model), "params", "{\"capacity\":10}");

    QOG_ASSERT_MEMBER(ASK_JSON(200, model, "-X", "PATCH", "-d", "set=capacity=4"), "version", "2");
    QOG_ASSERT_MEMBER(ASK_JSON(200, model, "-X", "PATCH", "-F",
                               "data.profit=item,p\ntent,50\nmap,1\nrope,1\nstove,1\n"),
                      "version", "3");
    reply short_of = ASK(200, solve, "-F", "start=best", "-F", "target=99");
    QOG_ASSERT_MEMBER(qog_test_parse(short_of.body), "objective", "50");
    QOG_ASSERT_CONTAINS(short_of.headers, "\r\nQoG-Notice: the pool has no solution");
    QOG_ASSERT_CONTAINS(short_of.headers, "\r\nQoG-Warning: the target was not reached");
    REFUSED(400, "nothing to change", model, "-X", "PATCH");
    QOG_ASSERT_MEMBER(ASK_JSON(200, model, "-X", "DELETE"), "dropped", "\"sack\"");
    REFUSED(404, "sack", model);
    REFUSED(404, "sack", model, "-X", "DELETE");
}

static void changes_that_come_together_all_count(void **state) {
    (void)state;
    post_model("shared", "param a = 0, b = 0, c = 0, d = 0, e = 0, f = 0\nbinary x\n"
                         "minimize (a + b + c + d + e + f) * x\n");
    call calls[6];
    for (int k = 0; k < 6; k++)
        calls[k] =
            call_begin(the_front.token, QOG_LIST("/v1/models/shared", "-X", "PATCH", "-d",
                                                 qog_test_format("set=%c=%d", 'a' + k, 1 << k)));
    for (int k = 0; k < 6; k++)
        assert_null(strstr(expect(200, call_end(&calls[k])).headers, "QoG-Warning"));
    assert_string_equal(ASK(200, "/v1/models/shared/matrix").body, "63\n");
}

static void samples_come_as_a_body_a_field_or_a_file(void **state) {
    (void)state;
    const char *eval = "/v1/models/three/eval";
    post_model("three", "binary x[3]\nminimize x[0] + 2 * x[1] + 4 * x[2]\n");
    QOG_ASSERT_MEMBER(ASK_JSON(200, eval, "-d", "bits=011"), "energy", "6");
    QOG_ASSERT_MEMBER(ASK_JSON(200, "/v1/models/three/eval?bits=101", "-X", "POST"), "energy", "5");
    QOG_ASSERT_MEMBER(ASK_JSON(200, eval, "-H", as_json, "-d", "{\"bits\": \"110\"}"), "energy",
                      "3");
    QOG_ASSERT_MEMBER(ASK_JSON(200, eval, "-H", as_json, "-d", "[1, 1, 1]"), "energy", "7");
    const char *rows =
        qog_test_format("bits=@%s", qog_test_write("rows.csv", "1,-1,-1\r\n-1,1,-1\r\n"));
    QOG_ASSERT_MEMBER(json_array_get(ASK_JSON(200, "/v1/models/three/submit", "-F", rows), 1),
                      "energy", "2");
    json_t *pool = ASK_JSON(200, "/v1/models/three/best?solutions=5");
    assert_int_equal(json_array_size(pool), 2);
    QOG_ASSERT_MEMBER(json_array_get(pool, 0), "solution", "\"100\"");
    QOG_ASSERT_MEMBER(ASK_JSON(200, "/v1/models/three/solve", "-d",
                               "start=111&method=tabu&sweeps=9&threads=2000000000"),
                      "energy", "0");
    REFUSED(400, "has 2 bits", eval, "-d", "01");
    REFUSED(400, "there is no sample", eval, "-X", "POST");
    REFUSED(400, "has 2 bits", "/v1/models/three/solve", "-d", "start=01");
}

/* The cities are the corners of a 3 by 4 rectangle, which the start crosses. */
static void an_ant_colony_takes_its_options_and_a_tour(void **state) {
    (void)state;
    const char *solve = "/v1/models/corners/solve?method=aco&stagnation=3";
    post_model("corners", "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
                          "1 0 0\n2 3 0\n3 3 4\n4 0 4\nEOF\n");
    json_t *found = ASK_JSON(200, solve, "-F", "ants=3", "-F", "alpha=0", "-F", "no-local-search=1",
                             "-F", "start=TOUR_SECTION\n1 3 2 4 -1\n");
    QOG_ASSERT_MEMBER(found, "length", "14");
    QOG_ASSERT_MEMBER(found, "ants", "3");
    QOG_ASSERT_MEMBER(found, "alpha", "0");
    QOG_ASSERT_MEMBER(found, "local_search", "false");
    QOG_ASSERT_MEMBER(found, "end", "\"stagnation\"");
    REFUSED(400, "twice", solve, "-F", "start=TOUR_SECTION\n1 3 3 4 -1\n;filename=a.tour");
}

static void a_wrong_request_is_told_why(void **state) {
    (void)state;
    const char *solve = "/v1/models/one/solve";
    post_model("one", "binary x\nminimize x\n");
    REFUSED(404, "no route /v1/model;", "/v1/model");
    REFUSED(404, "no route", "/v1/models/");
    REFUSED(404, "nothing", "/v1/problems/nothing");
    REFUSED(404, "one", "/v1/models/one@7");
    QOG_ASSERT_CONTAINS(REFUSED(405, "does not take PUT", "/v1/models/one", "-X", "PUT").headers,
                        "\r\nAllow: GET, HEAD, PATCH, DELETE\r\n");
    REFUSED(400, "no field 'wiegh'; this route takes bits weigh", "/v1/models/one?wiegh=1");
    REFUSED(400, "no field 'bits.x'", "/v1/models/one?bits.x=1");
    REFUSED(400, "takes none", "/v1/status?a");
    REFUSED(400, "true or false", "/v1/models/one?bits=maybe");
    REFUSED(400, "%00", "/v1/models/one%00x");
    REFUSED(400, "%00", "/v1/models/one/matrix?to=lp%00x");
    REFUSED(400, "given twice", "/v1/models/one/solve?time=1", "-d", "time=1");
    REFUSED(400, "time cannot be '-1'", solve, "-d", "time=-1");
    REFUSED(400, "is empty", solve, "-d", "method=");
    REFUSED(400, "guess", solve, "-d", "method=guess");
    REFUSED(400, "looks like JSON", solve, "-d", "{\"time\": 1}");
    REFUSED(400, "not a JSON object", solve, "-H", as_json, "-d", "{\"time\": ");
    REFUSED(400, "holds a JSON array", solve, "-H", as_json, "-d", "{\"time\": [1]}");
    REFUSED(415, "not a form", solve, "-H", "Content-Type: text/xml", "-d", "<time/>");
    REFUSED(400, "there is no input", "/v1/models", "-X", "POST");
    REFUSED(400, "bad.qog:2", "/v1/models?filename=bad.qog", "--data-binary",
            "binary x\nminimize y\n");
    REFUSED(422, "cannot be read", "/v1/models?filename=a.mps", "-d", "NAME a");
}

static void users_text_stays_text(void **state) {
    (void)state;
    const char *quoted = "a%2Fb%20%22c%5C%3F%25%C3%A9";
    reply made = ASK(201, qog_test_format("/v1/models?name=%s", quoted), "--data-binary",
                     "binary x[2]\nminimize x[1]\n");
    QOG_ASSERT_MEMBER(qog_test_parse(made.body), "name", "\"a/b \\\"c\\\\?%\u00e9\"");
    QOG_ASSERT_CONTAINS(made.headers,
                        qog_test_format("\r\nLocation: /v1/models/%s%%401\r\n", quoted));
    QOG_ASSERT_MEMBER(ASK_JSON(200, qog_test_format("/v1/models/%s", quoted)), "bits", "2");
    post_model("broken%FF", "binary x\nminimize x\n");
    const char *metrics = ASK(200, "/metrics").body;
    QOG_ASSERT_CONTAINS(metrics, "\nqog_model_bits{model=\"a/b \\\"c\\\\?%\u00e9\"} 2\n");
    QOG_ASSERT_CONTAINS(metrics, "\nqog_model_bits{model=\"broken\\\\xff\"} 1\n");

    reply named =
        ASK(200,
            qog_test_format("/v1/models/%s/matrix?filename=q%%0D%%0AX-Own:%%201%%25.what", quoted));
    assert_null(strstr(named.headers, "\nX-Own"));
    QOG_ASSERT_CONTAINS(named.headers, "filename*=UTF-8''q%0D%0AX-Own%3A%201%25.what\r\n");
    QOG_ASSERT_CONTAINS(named.headers, "the extension of q%0D%0AX-Own: 1%25.what, so");

    /* The last test looks for this in the log. */
    int raw = raw_request("GET /\033[2J%0Aforged");
    size_t size;
    QOG_ASSERT_CONTAINS(raw_read(raw, 4096, &size), "no route /\\u001b[2J%0Aforged;");
    close(raw);
}

static void metrics_count_what_happened(void **state) {
    (void)state;
    use_front(NULL);
    post_model("counted", "binary x[7]\nminimize x[1]\n");
    REFUSED(404, "absent", "/v1/models/absent");
    REFUSED(404, "absent", "/v1/models/absent");
    REFUSED(404, "no route", "/elsewhere");
    await_metric("qog_http_requests_in_flight 1");
    reply got = ASK(200, "/metrics");
    QOG_ASSERT_CONTAINS(got.headers, "Content-Type: text/plain; version=0.0.4");
    const char *models = qog_test_member(CTL_JSON("status"), "models");
    for (const char *const *line = QOG_LIST(
             "# TYPE qog_up gauge\nqog_up 1", qog_test_format("qog_models %s", models),
             "qog_http_requests_total{method=\"POST\",route=\"/v1/models\",code=\"201\"} 1",
             "qog_http_requests_total{method=\"GET\",route=\"/v1/models/{name}\",code=\"404\"} 2",
             "qog_http_requests_total{method=\"other\",route=\"other\",code=\"404\"} 1",
             ("qog_http_request_duration_seconds_bucket{method=\"GET\",route=\"/v1/models/"
              "{name}\",le=\"100\"} 2"),
             "qog_http_received_bytes_total 26");
         *line; line++)
        QOG_ASSERT_CONTAINS(got.body, qog_test_format("\n%s\n", *line));
}

int test_routes(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dissertations_post_and_get_give_its_matrices),
        cmocka_unit_test(the_json_is_that_of_the_programs),
        cmocka_unit_test(a_model_is_solved_changed_and_dropped),
        cmocka_unit_test(changes_that_come_together_all_count),
        cmocka_unit_test(samples_come_as_a_body_a_field_or_a_file),
        cmocka_unit_test(an_ant_colony_takes_its_options_and_a_tour),
        cmocka_unit_test(a_wrong_request_is_told_why),
        cmocka_unit_test(users_text_stays_text),
        WITH_OWN_FRONT(metrics_count_what_happened),
    };
    return cmocka_run_group_tests_name("routes", tests, NULL, NULL);
}
