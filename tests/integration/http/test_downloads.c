/* The matrix is streamed: whole or visibly cut off, in flat memory, and under a lease that ends. */
#include "front.h"

#include <qog/formats.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CURL_PARTIAL_FILE = 18, MIB = 1 << 20 };

static const char large_download[] = "/v1/models/large/matrix?to=npy";

/* As npy it has 8 bytes a cell, and 128 before them. */
static void post_large(int bits) {
    post_model(
        "large",
        qog_test_format("binary x[%d]\nminimize sum(i, j where i <= j) (i + j / 4) * x[i] * x[j]\n",
                        bits));
}

static void assert_same_as_export(const char *model, const char *query, const char *const *flags) {
    reply got = ASK(200, qog_test_format("/v1/models/%s/matrix?%s", model, query));
    qog_test_output wanted = qog_test_succeed(flags);
    assert_int_equal(got.size, wanted.out_size);
    assert_true(memcmp(got.body, wanted.out, got.size) == 0);
    size_t notes = 0;
    for (const char *line = wanted.err; *line; line = strchr(line, '\n') + 1, notes++) {
        bool warning = strncmp(line, "qogctl: warning: ", strlen("qogctl: warning: ")) == 0;
        line += strlen(warning ? "qogctl: warning: " : "qogctl: ");
        QOG_ASSERT_CONTAINS(got.headers,
                            qog_test_format("\r\nQoG-%s: %.*s\r\n", warning ? "Warning" : "Notice",
                                            (int)strcspn(line, "\n"), line));
    }
    assert_int_equal(strstr(got.headers, "QoG-Warning") || strstr(got.headers, "QoG-Notice"),
                     notes > 0);
}

static void every_format_is_what_qogctl_exports(void **state) {
    (void)state;
    post_model("mixed", "spin s[3]\nbinary x[2]\nmaximize s[0] * s[1] + 0.25 * s[2] * x[0] + "
                        "7\nx[0] + x[1] == 1\n");
    for (size_t k = 0; qog_format_at(k); k++) {
        const char *to = qog_format_at(k)->name;
        if (qog_format_at(k)->writes)
            assert_same_as_export("mixed", qog_test_format("to=%s", to),
                                  QOG_LIST("qogctl", "export", "mixed", "--to", to));
    }
    assert_same_as_export("mixed", "dtype=i8&round",
                          QOG_LIST("qogctl", "export", "mixed", "--dtype", "i8", "--round"));
    assert_same_as_export("mixed", "filename=m.mtx",
                          QOG_LIST("qogctl", "export", "mixed", "--to", "mtx"));
    assert_memory_equal(ASK(200, "/v1/models/mixed/matrix?filename=m.mtx.gz").body, "\x1f\x8b", 2);
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/mixed/matrix", "--head").headers,
                        "\r\nQoG-Bits: 5\r\n");
    REFUSED(400, "not a format that can be written", "/v1/models/mixed/matrix?to=gset");
    REFUSED(422, "i8", "/v1/models/mixed/matrix?dtype=i8");
    REFUSED(505, "HTTP/1.1", "/v1/models/mixed/matrix", "--http1.0");
    post_model("vast", "binary x[10000000]\nminimize sum(i, j) x[i] * x[j]\n");
    ASK(422, "/v1/models/vast/matrix?dtype=f64");
}

static void a_long_stream_has_its_warnings_first_or_else_last(void **state) {
    (void)state;
    post_model(
        "long",
        "binary x[450]\nminimize sum(i, j where i < j) (9007199254740993 + i) * x[i] * x[j] + 5\n");
    assert_same_as_export("long", "to=coo", QOG_LIST("qogctl", "export", "long", "--to", "coo"));
    const char *headers = ASK(200, "/v1/models/long/matrix?to=coo").headers;
    QOG_ASSERT_CONTAINS(headers, "Transfer-Encoding: chunked");
    assert_true(strstr(headers, "no place for the offset") < strstr(headers, "\r\n\r\n"));
    assert_same_as_export("long", "to=bqm", QOG_LIST("qogctl", "export", "long", "--to", "bqm"));
    headers = ASK(200, "/v1/models/long/matrix?to=bqm").headers;
    QOG_ASSERT_CONTAINS(headers, "\r\n\r\nQoG-Warning: the bqm format rounds");
}

/* Few clients show trailers, so what is known at the start must not wait for the end. */
static void assert_told_first(const char *request, const char *note) {
    const char *headers = ASK(200, request).headers;
    QOG_ASSERT_CONTAINS(headers, "Transfer-Encoding: chunked");
    QOG_ASSERT_CONTAINS(headers, note);
    assert_true(strstr(headers, note) < strstr(headers, "\r\n\r\n"));
    assert_null(strstr(strstr(headers, note) + 1, note));
}

static void a_long_lp_file_has_its_notes_first_and_no_offset(void **state) {
    (void)state;
    post_model("spins", "spin s[400]\nminimize sum(i, j where i < j) (9007199254741 + i) * s[i] * "
                        "s[j]\n");
    assert_told_first("/v1/models/spins/matrix?filename=a.xlsx", "no format has the extension");
    assert_told_first("/v1/models/spins/matrix?to=lp", "the lp format has no spins");
    post_model("short", "binary x[2]\nminimize x[0] + 5\nx[0] + x[1] == 1 weight 3\n");
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/short/matrix").headers, "\r\nQoG-Offset: 8\r\n");
    for (const char *const *query = QOG_LIST("to=lp", "filename=a.lp", "filename=a.LP.gz"); *query;
         query++)
        assert_null(strstr(ASK(200, qog_test_format("/v1/models/short/matrix?%s", *query)).headers,
                           "QoG-Offset"));
}

static int64_t peak_resident_bytes(void) {
    const char *status =
        qog_test_read(qog_test_format("/proc/%d/status", the_front.process.pid), NULL);
    const char *peak = strstr(status, "VmHWM:");
    if (!peak)
        skip();
    return peak ? 1024 * strtoll(peak + strlen("VmHWM:"), NULL, 10) : 0;
}

static int64_t download_size(void) {
    return strtoll(ASK(200, large_download, "-o", "/dev/null", "-w", "%{size_download}").body, NULL,
                   10);
}

/* The peak counts mapped pages of the view too. */
static void a_large_download_takes_no_more_memory_than_a_small_one(void **state) {
    (void)state;
    int64_t bits = getenv("QOG_TEST_FULL_SIZE") ? 11600 : 3000;
    use_front(NULL);
    post_large(1100);
    assert_int_equal(download_size(), 128 + 8 * 1100 * 1100);
    int64_t before = peak_resident_bytes();
    post_large((int)bits);
    assert_int_equal(download_size(), 128 + 8 * bits * bits);
    int64_t after = peak_resident_bytes();
    print_message("%.0f MB came with a peak of %.1f MB; 10 MB had come with %.1f MB\n",
                  8e-6 * (double)(bits * bits), 1e-6 * (double)after, 1e-6 * (double)before);
    assert_in_range(after - before, 0, 12 * MIB);
}

/* curl, with a download that has stalled since its output is a pipe which nobody reads. */
typedef struct stalled {
    call call;
    FILE *pipe;
} stalled;

static stalled stall_download(void) {
    const char *path = qog_test_path("download.pipe");
    unlink(path);
    assert_int_equal(mkfifo(path, 0600), 0);
    /* A connection that is to close must still be chunked, or its end would look like success. */
    stalled download = {.call = call_begin(the_front.token, QOG_LIST(large_download, "-o", path,
                                                                     "-H", "Connection: close"))};
    download.pipe = fopen(path, "re");
    assert_int_equal(fgetc(download.pipe), 0x93);
    await_leases(1);
    return download;
}

static void drain(stalled *download, size_t bytes) {
    char block[1 << 16];
    for (size_t done = 0, got = 1; done < bytes && got; done += got)
        got = fread(block, 1, sizeof block, download->pipe);
}

static reply finish(stalled *download) {
    drain(download, SIZE_MAX);
    fclose(download->pipe);
    return call_end(&download->call);
}

static void a_client_that_hangs_up_half_way_releases_its_lease(void **state) {
    (void)state;
    use_front(QOG_LIST("--idle-limit", "1000"));
    post_large(4000);
    stalled download = stall_download();
    drain(&download, (size_t)4000 * 4000 * 4);
    await_leases(1);
    kill(download.call.process.pid, SIGKILL);
    finish(&download);
    await_leases(0);
    await_metric("qog_http_requests_aborted_total 1");
}

/* The build would take the CPU many seconds, but a GPU too few. */
static void a_hang_up_ends_the_wait_for_a_build(void **state) {
    (void)state;
    if (strcmp(the_backend, "cpu") != 0)
        skip();
    use_front(NULL);
    post_model("slow", "binary x[4000]\nminimize sum(i, j, k in 0..999 where i < j) random(i, j, "
                       "k) * x[i] * x[j]\n");
    double builds = qog_test_number(CTL_JSON("status"), "builds");
    int raw = raw_request("GET /v1/models/slow/matrix");
    await_metric("qog_http_requests_in_flight 2");
    close(raw);
    await_metric("qog_http_requests_aborted_total 1");
    QOG_ASSERT_CONTAINS(front_stop(&the_front), "/slow/matrix 499, ");
    assert_true(qog_test_number(CTL_JSON("status"), "builds") == builds);
}

static void a_client_that_stops_reading_loses_its_lease(void **state) {
    (void)state;
    use_front(QOG_LIST("--idle-limit", "1"));
    int raw = raw_request(qog_test_format("GET %s", large_download));
    size_t size;
    QOG_ASSERT_CONTAINS(raw_read(raw, 100, &size), " 200 OK");
    await_metric("qog_http_requests_aborted_total 1");
    await_leases(0);
    QOG_ASSERT_CONTAINS(front_stop(&the_front), "idle for too long");
    close(raw);
}

static void sigterm_cuts_a_download_off_visibly(void **state) {
    (void)state;
    use_front(NULL);
    stalled download = stall_download();
    QOG_ASSERT_CONTAINS(front_stop(&the_front), "cut off");
    await_leases(0);
    assert_int_not_equal(finish(&download).exit, 0);
    QOG_ASSERT_MEMBER(CTL_JSON("drop", "large"), "dropped", "\"large\"");
}

static void the_front_outlives_its_server(void **state) {
    (void)state;
    const char *const *keeping = QOG_LIST("--state-dir", qog_test_path("kept"));
    qog_test_server server =
        qog_test_server_start(&(qog_test_server_options){the_backend, .flags = keeping});
    use_front(NULL);
    post_large(3000);
    stalled download = stall_download();
    qog_test_server_kill(&server);
    reply cut = finish(&download);
    assert_int_equal(cut.code, 200);
    assert_int_equal(cut.exit, CURL_PARTIAL_FILE);

    QOG_ASSERT_CONTAINS(REFUSED(503, "no server answers", "/v1/models").headers,
                        "\r\nRetry-After: 1\r\n");
    assert_null(
        strstr(expect_error(503, "qogd", call_run(NULL, QOG_LIST("/healthz"))).body, ".sock"));
    await_metric("qog_up 0");

    qog_test_server next =
        qog_test_server_start(&(qog_test_server_options){the_backend, .flags = keeping});
    assert_int_equal(rename(next.socket, server.socket), 0);
    QOG_ASSERT_MEMBER(ASK_JSON(200, "/v1/models/large"), "bits", "3000");
    ASK(200, "/healthz");
    post_model("fresh", "1,2\n0,3\n");
    assert_string_equal(ASK(200, "/v1/models/fresh/matrix").body, "1,2\n0,3\n");
    QOG_ASSERT_CONTAINS(front_stop(&the_front), "gone away");
    qog_test_server_stop(&next);
}

int test_downloads(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_what_qogctl_exports),
        cmocka_unit_test(a_long_stream_has_its_warnings_first_or_else_last),
        cmocka_unit_test(a_long_lp_file_has_its_notes_first_and_no_offset),
        WITH_OWN_FRONT(a_large_download_takes_no_more_memory_than_a_small_one),
        WITH_OWN_FRONT(a_client_that_hangs_up_half_way_releases_its_lease),
        WITH_OWN_FRONT(a_hang_up_ends_the_wait_for_a_build),
        WITH_OWN_FRONT(a_client_that_stops_reading_loses_its_lease),
        WITH_OWN_FRONT(sigterm_cuts_a_download_off_visibly),
        WITH_OWN_FRONT(the_front_outlives_its_server),
    };
    return cmocka_run_group_tests_name("downloads", tests, NULL, NULL);
}
