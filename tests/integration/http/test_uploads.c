/* Files come in the request, in the ways that clients send them, and from nowhere else. */
#include "front.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <zlib.h>

/* Appends a gzip member with `copies` of the bytes, and returns curl's @FILE. */
static const char *pack(const char *name, const char *bytes, size_t size, int copies) {
    gzFile file = gzopen(qog_test_path(name), "ab");
    while (copies-- > 0)
        assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
    return qog_test_format("@%s", qog_test_path(name));
}

static const char *matrix_of(const char *name) {
    return ASK(200, qog_test_format("/v1/models/%s/matrix?to=compact", name)).body;
}

static void input_flags_are_fields(void **state) {
    (void)state;
    ASK(201, "/v1/models?problem=assignment&set=lambda1=10&set=lambda2%3D20", "--data-binary",
        "1,2\n3,4\n");
    assert_string_equal(matrix_of("assignment"), "-9,20,20,0,-8,0,20,-7,20,-6\n");
    ASK(201, "/v1/models?format=orlib&instance=2&name=second", "--data-binary",
        "2\n1 1\n1 1 5\n2 2\n1 1 3\n1 2 4\n");
    assert_string_equal(matrix_of("second"), "-3,-8,0\n");
    ASK(201, "/v1/models", "-F", "problem=qubo", "-F", "data.Q=1,2\n0,3\n", "-F", "maximize=true");
    assert_string_equal(matrix_of("qubo"), "-1,-2,-3\n");
    reply guessed = ASK(201, "/v1/models?filename=cut.txt", "--data-binary", "3 2\n1 2 1\n2 3 1\n");
    QOG_ASSERT_MEMBER(qog_test_parse(guessed.body), "name", "\"cut\"");
    QOG_ASSERT_CONTAINS(guessed.headers, "\r\nQoG-Notice: cut.txt");
    REFUSED(400, "Q/t.csv:2", "/v1/models", "-F", "problem=qubo", "-F",
            "data.Q=1,2,3\n0,,4\n0,0,5\n;filename=t.csv");
    REFUSED(400, "no file to pick from", "/v1/models?problem=qubo&columns.Q=a", "-X", "POST");
    REFUSED(400, "does not name a table", "/v1/models?problem=qubo&data.=1", "-X", "POST");
}

static void a_load_takes_a_form_or_json_and_a_file_of_either_type(void **state) {
    (void)state;
    ASK(201, "/v1/models", "-d", "problem=qubo", "--data-urlencode", "data.Q=1,2\n0,3\n");
    assert_string_equal(matrix_of("qubo"), "1,2,3\n");
    ASK(201, "/v1/models?name=plain", "--data-urlencode", "input=4,5\n0,6\n");
    assert_string_equal(matrix_of("plain"), "4,5,6\n");
    const char *json = "Content-Type: application/json";
    const char *object =
        " {\n \"name\" : \"sent\", \"format\": \"qog\", \"set\": {\"k\": 7}, \"input\": "
        "\"param k\\nbinary x[2]\\nminimize k * x[0] * x[1]\"}";
    ASK(201, "/v1/models", "-H", json, "-d", object);
    assert_string_equal(matrix_of("sent"), "0,7,0\n");
    ASK(201, "/v1/models?name=again", "-H", json, "--data-binary",
        ASK(200, "/v1/models/sent/matrix?to=bqpjson").body);
    assert_string_equal(matrix_of("again"), "0,7,0\n");
    ASK(201, "/v1/models?name=equals", "--data-binary",
        "resources=1\njobs=2\ntype_costs=uniform\nbase_costs=0\nlambda1=1\nlambda2=1\n");
    assert_string_equal(matrix_of("equals"), "-1,2,-1\n");
}

static void a_files_name_in_place_of_its_content_is_explained(void **state) {
    (void)state;
    REFUSED(400, "-F input=@FILE", "/v1/models", "-F", "input=problem.conf");
    REFUSED(400, "-F data.Q=@FILE", "/v1/models", "-F", "problem=qubo", "-F", "data.Q=in/q.csv");
    ASK(201, "/v1/models", "-F", "problem=qubo", "-F", "data.Q=2.e1");
    assert_string_equal(matrix_of("qubo"), "20\n");
    REFUSED(400, "-F start=@FILE", "/v1/models/qubo/solve", "-d", "start=@samples");
    REFUSED(400, "-F bits=@FILE", "/v1/models/qubo/eval", "-d", "bits=@samples.npy");
}

static void the_warnings_of_readers_and_models_reach_the_client(void **state) {
    (void)state;
    const char *table = "data.cost=,Mon,Tue,Wed\nAnn,1,2,3\nBob,4,5,6\nTotal,5,7,9\n";
    const char *total = "\r\nQoG-Warning: cost/data:4: taking the row 'Total' for data";
    QOG_ASSERT_CONTAINS(ASK(201, "/v1/models?name=staff&problem=assignment", "-F", table).headers,
                        total);
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/staff", "-X", "PATCH", "-F", table).headers, total);
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/staff/solve", "-F", table).headers, total);

    const char *idle = "\r\nQoG-Warning: idle.qog:4: constraint 'late' has no instance";
    const char *source = "param k = 5\nbinary x[3]\nminimize x[0]\nlate: for (i where i > k) x[i] "
                         "== 1\n";
    QOG_ASSERT_CONTAINS(ASK(201, "/v1/models?filename=idle.qog", "--data-binary", source).headers,
                        idle);
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/idle").headers, idle);
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/idle/solve", "-X", "POST").headers, idle);
    assert_null(strstr(ASK(200, "/v1/models/idle?set=k=0", "-X", "PATCH").headers, "QoG-Warning"));
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/idle/solve", "-d", "set=k=9").headers, idle);
    QOG_ASSERT_CONTAINS(ASK(200, "/v1/models/idle?set=k=9", "-X", "PATCH").headers, idle);
}

static void multipart_is_read_as_other_clients_write_it(void **state) {
    (void)state;
    const char *type = "Content-Type: Multipart/Form-Data; charset=utf-8; boundary=\"a b\"";
    const char *body =
        "a preamble\r\n--a b \r\n"
        "Content-Type: text/plain\r\ncontent-disposition:form-data; filename=\"C:\\in\\say "
        "\\\"x;y\\\".qog\"; name=input\r\n\r\n"
        "binary x[2]\r\nminimize 5 * y\r\n--a b\r\n"
        "Content-Disposition: form-data; name=\"data.unused\"; filename=\"\"\r\n\r\n\r\n--a b";
    REFUSED(400, "cut off", "/v1/models", "-H", type, "--data-binary", body);
    REFUSED(400, "say \"x;y\".qog:", "/v1/models", "-H", type, "--data-binary",
            qog_test_format("%s--\r\nan epilogue\r\n", body));
    /* The sum goes on in a line that begins like the boundary. */
    const char *alike = "--x\r\nContent-Disposition: form-data; name=input; filename=a.qog\r\n\r\n"
                        "binary x[2]\r\nminimize 5 * x[0] + (\r\n--x[1])\r\n--x--";
    ASK(201, "/v1/models?name=alike", "-H", "Content-Type: multipart/form-data; boundary=x",
        "--data-binary", alike);
    assert_string_equal(matrix_of("alike"), "5,0,1\n");
    REFUSED(400, "no boundary", "/v1/models", "-H", "Content-Type: multipart/form-data", "-d", "x");
    REFUSED(400, "lacks the boundary", "/v1/models", "-H", type, "-d", "x");
    REFUSED(400, "no name", "/v1/models", "-H", type, "--data-binary", "--a b\r\n\r\n1\r\n--a b--");
    REFUSED(400, "Transfer-Encoding", "/v1/models", "-F", "input=1;encoder=base64");
    REFUSED(400, "holds a NUL", "/v1/models", "-F", "input=1", "-F",
            qog_test_format("name=<%s", qog_test_write_bytes("nul", "a\0b", 3)));
}

/* The bait would be a right answer to each request, and the kernel tells if it is so much as
 * opened. */
static void no_request_opens_a_file_of_the_servers(void **state) {
    (void)state;
    const char *bait = qog_test_write("bait.csv", "1,0\n0,1\n"),
               *at_bait = qog_test_format("@%s", bait);
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    assert_true(inotify_add_watch(watch, bait, IN_ALL_EVENTS) >= 0);
    post_model("pair", "1,2\n0,3\n");
    for (const char *const *text =
             QOG_LIST(bait, at_bait, qog_test_format("Q=%s", bait), "-", "@-");
         *text; text++) {
        const char *const *requests[] = {
            QOG_LIST("/v1/models", "--form-string", qog_test_format("input=%s", *text)),
            QOG_LIST("/v1/models?problem=qubo", "--form-string",
                     qog_test_format("data.Q=%s", *text)),
            QOG_LIST("/v1/models?problem=qubo", "--form-string", qog_test_format("data=%s", *text)),
            QOG_LIST("/v1/models?problem=qubo", "--form-string", qog_test_format("set=%s", *text)),
            QOG_LIST("/v1/models/pair/eval", "--data-raw", *text),
            QOG_LIST("/v1/models/pair/solve", "--form-string", qog_test_format("start=%s", *text))};
        for (size_t k = 0; k < sizeof requests / sizeof *requests; k++)
            expect(400, call_run(the_front.token, requests[k]));
    }
    ASK(400, qog_test_format("/v1/models?problem=qubo&data.Q%%3D%s:=1", bait), "-X", "POST");
    ASK(400, qog_test_format("/v1/models?problem=qubo&data.Q=1&columns.Q=../..%s", bait), "-X",
        "POST");
    ASK(400, qog_test_format("/v1/models?problem=%s", bait), "-X", "POST");
    ASK(400, "/v1/models?format=qog", "--data-binary",
        qog_test_format("data Q[n, n] = \"%s\"\n", bait));
    REFUSED(400, "no folder", qog_test_format("/v1/models/pair/matrix?filename=%s", bait));
    for (const char *const *name = QOG_LIST(bait, "-", "a:b.csv"); *name; name++) {
        ASK(201, qog_test_format("/v1/models?name=own&filename=%s", *name), "--data-binary",
            "7,8\n0,9\n");
        assert_string_equal(matrix_of("own"), "7,8,9\n");
        ASK(200, "/v1/models/own", "-X", "PATCH", "-F",
            qog_test_format("data.Q=4,5\n0,6\n;filename=%s", *name));
        assert_string_equal(matrix_of("own"), "4,5,6\n");
    }
    assert_string_equal(ASK(200, "/v1/models/own/matrix?filename=download.txt").body, "4 5\n0 6\n");
    assert_int_equal(access("download.txt", F_OK), -1);
    char events[4096];
    assert_int_equal(read(watch, events, sizeof events), -1);
    qog_test_read(bait, NULL);
    assert_true(read(watch, events, sizeof events) > 0);
    close(watch);
}

static void gzip_unpacks_within_the_limit_alone(void **state) {
    (void)state;
    const char *coded = "Content-Encoding: gzip";
    use_front(QOG_LIST("--body-limit", "100kB"));
    pack("q.csv.gz", "1,2\n", 4, 1);
    const char *small = pack("q.csv.gz", "0,3\n", 4, 1);
    ASK(201, "/v1/models", "-F", qog_test_format("input=%s", small));
    assert_string_equal(matrix_of("q"), "1,2,3\n");
    const char *form =
        "--x\r\nContent-Disposition: form-data; name=input\r\n\r\n4,5\n0,6\r\n--x--\r\n";
    ASK(201, "/v1/models?name=q", "-H", coded, "-H",
        "Content-Type: multipart/form-data; boundary=x", "--data-binary",
        pack("form.gz", form, strlen(form), 1));
    assert_string_equal(matrix_of("q"), "4,5,6\n");

    const char *fits = pack("fits.gz", "1\n", 2, 30000), *large = pack("large.gz", "1\n", 2, 50001);
    const char *two = "input=data a[n]\ndata b[n]\nbinary x\nminimize x\n";
    REFUSED(413, "input unpacks to more", "/v1/models", "--data-binary", large);
    REFUSED(413, "the body unpacks to more", "/v1/models", "-H", coded, "--data-binary", large);
    ASK(201, "/v1/models?problem=number-partition", "--data-binary", fits);
    REFUSED(413, "b/fits.gz unpacks", "/v1/models", "-F", two, "-F",
            qog_test_format("data.a=%s", fits), "-F", qog_test_format("data.b=%s", fits));
    size_t size;
    const char *packed = qog_test_read(large + 1, &size),
               *twice = pack("twice.gz", packed, size, 1);
    REFUSED(400, "gzipped twice", "/v1/models", "--data-binary", twice);
    REFUSED(413, "unpacks to more", "/v1/models", "-H", coded, "--data-binary", twice);
    REFUSED(400, "cut off", "/v1/models", "--data-binary",
            qog_test_format("@%s", qog_test_write_bytes("cut.gz", packed, 30)));
    REFUSED(400, "damaged", "/v1/models", "-H", coded, "-d", "plain text");
    REFUSED(415, "'br'", "/v1/models", "-H", "Content-Encoding: br", "-d", "x");
}

int test_uploads(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(input_flags_are_fields),
        cmocka_unit_test(a_load_takes_a_form_or_json_and_a_file_of_either_type),
        cmocka_unit_test(a_files_name_in_place_of_its_content_is_explained),
        cmocka_unit_test(the_warnings_of_readers_and_models_reach_the_client),
        cmocka_unit_test(multipart_is_read_as_other_clients_write_it),
        cmocka_unit_test(no_request_opens_a_file_of_the_servers),
        WITH_OWN_FRONT(gzip_unpacks_within_the_limit_alone),
    };
    return cmocka_run_group_tests_name("uploads", tests, NULL, NULL);
}
