/* The token, the address, and each limit. */
#include "front.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char glass[] =
    "binary x[300]\nminimize sum(i, j where i < j) ((i * j + i) % 7 - 3) * x[i] * x[j]\n";

static void only_the_whole_token_lets_in(void **state) {
    (void)state;
    const char *token = the_front.token;
    const char *const *status = QOG_LIST("/v1/status");
    QOG_ASSERT_CONTAINS(expect_error(401, "missing", call_run(NULL, status)).headers,
                        "\r\nWWW-Authenticate: Bearer realm=\"qog\"\r\n");
    for (const char *const *guess =
             QOG_LIST("", qog_test_format("%.63s", token), qog_test_format("%.63sx", token),
                      qog_test_format("x%s", token + 1), qog_test_format("%s0", token));
         *guess; guess++)
        expect_error(401, "wrong", call_run(*guess, status));
    expect(200, call_run(NULL, QOG_LIST("/v1/status", "-H",
                                        qog_test_format("authorization: bearer  %s", token))));
    expect(401, call_run(NULL, QOG_LIST("/v1/status", "-H",
                                        qog_test_format("Authorization: Basic  %s", token))));
    expect(401, call_run(NULL, QOG_LIST(qog_test_format("/v1/status?access_token=%s", token))));
    expect(401, call_run(NULL, QOG_LIST("/elsewhere")));
    assert_null(
        strstr(expect(401, call_run(NULL, QOG_LIST("/v1/status", "-X", "PUT"))).headers, "Allow"));
    expect(401,
           call_run(NULL, QOG_LIST("/v1/models?name=intruder", "--data-binary", "1,2\n0,3\n")));
    ASK(404, "/v1/models/intruder");
    assert_string_equal(expect(200, call_run(NULL, QOG_LIST("/healthz"))).body, "{\"ok\": true}\n");
    expect_error(400, "takes no body",
                 call_run(NULL, QOG_LIST("/healthz", "-X", "GET", "-d", "a")));
}

static void a_token_is_made_once_and_kept_private(void **state) {
    (void)state;
    struct stat about;
    assert_int_equal(stat(the_front.token_file, &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
    assert_int_equal(strspn(the_front.token, "0123456789abcdef"), 64);
    front again = front_start(NULL);
    assert_string_equal(again.token, the_front.token);
    front_stop(&again);
    chmod(again.token_file, 0644);
    qog_test_refuse(1, "not yours alone", QOG_LIST("qog-http", "--listen", "0"));
    unlink(again.token_file);
    again = front_start(NULL);
    assert_string_not_equal(again.token, the_front.token);
    front_stop(&again);
}

static void a_token_may_be_given(void **state) {
    (void)state;
    const char *usual = the_front.token, *file = qog_test_write("token", "short\r\n");
    chmod(file, 0644);
    use_front(QOG_LIST("--token-file", file));
    expect(200, call_run("short", QOG_LIST("/v1/status")));
    expect(401, call_run(usual, QOG_LIST("/v1/status")));
    const char *log = front_stop(&the_front);
    QOG_ASSERT_CONTAINS(log, "every user can open");
    QOG_ASSERT_CONTAINS(log, "short enough to be guessed");
    chmod(file, 0600);
    for (const char *const *text = QOG_LIST("", "\n", "two words\n"); *text; text++)
        qog_test_refuse(
            2, "does not hold a token",
            QOG_LIST("qog-http", "--listen", "0", "--token-file", qog_test_write("token", *text)));
    qog_test_refuse(2, "cannot open",
                    QOG_LIST("qog-http", "--listen", "0", "--token-file", qog_test_path("absent")));
}

/* The port is the shared front's, so nothing here comes to listen beyond loopback. */
static void an_address_beyond_loopback_is_warned_of(void **state) {
    (void)state;
    const char *port = strrchr(the_front.url, ':') + 1;
    qog_test_refuse(1, qog_test_format("cannot listen on 127.0.0.1:%s", port),
                    QOG_LIST("qog-http", "--listen", port));
    QOG_ASSERT_CONTAINS(QOG_RUN("qog-http", "--listen", qog_test_format("0.0.0.0:%s", port)).err,
                        "plain HTTP shows the token");
    for (const char *const *text = QOG_LIST("127.0.0.1", ":80", "127.0.0.1:65536", "::1:80"); *text;
         text++)
        qog_test_refuse(2, "not an address", QOG_LIST("qog-http", "--listen", *text));
    qog_test_refuse(2, "not a size", QOG_LIST("qog-http", "--body-limit", "lots"));
    qog_test_refuse(2, "too large", QOG_LIST("qog-http", "--idle-limit", "4294967296"));
}

static void a_body_over_the_limit_is_refused_however_it_comes(void **state) {
    (void)state;
    use_front(QOG_LIST("--body-limit", "50kB"));
    const char *fits = qog_test_format("1,2\n0,3%49993s", ""),
               *over = qog_test_format("%s\n", fits);
    for (const char *const *way =
             QOG_LIST("Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked");
         *way; way++) {
        ASK(201, "/v1/models", "-H", *way, "--data-binary", fits);
        assert_null(strstr(
            REFUSED(413, "limit of 50 kB", "/v1/models", "-H", *way, "--data-binary", over).headers,
            "100 Continue"));
    }
    int raw = raw_open(qog_test_format("POST /v1/models HTTP/1.1\r\nAuthorization: Bearer "
                                       "%s\r\nContent-Length: 99999999999\r\n\r\n",
                                       the_front.token));
    size_t size;
    QOG_ASSERT_CONTAINS(raw_read(raw, 4096, &size), "\"status\": 413");
    close(raw);
    assert_int_not_equal(
        call_run(the_front.token, QOG_LIST("/v1/models", "-X", "POST", "-T", "/dev/zero")).exit, 0);
    const char *fields = "set=a=1&";
    for (int doublings = 0; doublings < 10; doublings++)
        fields = qog_test_format("%s%s", fields, fields);
    REFUSED(422, "more than 1024 fields", "/v1/models/input/solve?time=1", "-d", fields);
}

static void connections_over_the_limit_are_closed(void **state) {
    (void)state;
    const char *request = "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n";
    use_front(QOG_LIST("--connection-limit", "2"));
    int held[2];
    size_t size;
    for (int k = 0; k < 2; k++)
        assert_string_equal(raw_read(held[k] = raw_open(request), 12, &size), "HTTP/1.1 200");
    assert_int_equal(call_run(NULL, QOG_LIST("/healthz", "--max-time", "1")).code, 0);
    close(held[0]);
    close(held[1]);
    await_metric("qog_up 1");
}

static void only_the_clients_silence_is_idle_time(void **state) {
    (void)state;
    post_model("glass", glass);
    use_front(QOG_LIST("--idle-limit", "1"));
    int silent[] = {raw_open(""), raw_open("GET /v1/sta"),
                    raw_open("POST /v1/models HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf")};
    json_t *found = ASK_JSON(200, "/v1/models/glass/solve", "-d", "time=1.5&threads=1");
    QOG_ASSERT_MEMBER(found, "end", "\"time\"");
    for (int k = 0; k < 3; k++) {
        size_t size;
        assert_string_equal(raw_read(silent[k], 100, &size), "");
        close(silent[k]);
    }
}

static void a_search_keeps_within_the_time_limit(void **state) {
    (void)state;
    use_front(QOG_LIST("--time-limit", "0.1"));
    REFUSED(422, "at most 0.1 s", "/v1/models/glass/solve", "-d", "time=0.2");
    QOG_ASSERT_MEMBER(ASK_JSON(200, "/v1/models/glass/solve", "-d", "sweeps=1000000000"), "end",
                      "\"time\"");
}

/* Each search would outlast the test's patience. */
static void a_search_ends_at_a_hang_up_and_reports_at_sigterm(void **state) {
    (void)state;
    const char *solve = "/v1/models/glass/solve?time=900&threads=1";
    use_front(QOG_LIST("--time-limit", "900", "--search-limit", "2"));
    int raw[] = {raw_request(qog_test_format("POST %s", solve)),
                 raw_request(qog_test_format("POST %s", solve))};
    await_metric("qog_http_searches 2");
    await_leases(2);
    QOG_ASSERT_CONTAINS(REFUSED(429, "--search-limit", solve, "-X", "POST").headers,
                        "\r\nRetry-After: ");
    close(raw[0]);
    close(raw[1]);
    await_metric("qog_http_searches 0");
    await_leases(0);

    call searching = call_begin(the_front.token, QOG_LIST(solve, "-X", "POST"));
    await_leases(1);
    front_stop(&the_front);
    QOG_ASSERT_MEMBER(qog_test_parse(expect(200, call_end(&searching)).body), "end",
                      "\"cancelled\"");
}

int test_limits(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_whole_token_lets_in),
        cmocka_unit_test(a_token_is_made_once_and_kept_private),
        WITH_OWN_FRONT(a_token_may_be_given),
        cmocka_unit_test(an_address_beyond_loopback_is_warned_of),
        WITH_OWN_FRONT(a_body_over_the_limit_is_refused_however_it_comes),
        WITH_OWN_FRONT(connections_over_the_limit_are_closed),
        WITH_OWN_FRONT(only_the_clients_silence_is_idle_time),
        WITH_OWN_FRONT(a_search_keeps_within_the_time_limit),
        WITH_OWN_FRONT(a_search_ends_at_a_hang_up_and_reports_at_sigterm),
    };
    return cmocka_run_group_tests_name("limits", tests, NULL, NULL);
}
