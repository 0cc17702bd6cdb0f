/* A qog-http of the test's own on a free loopback port, and clients for it. */
#include "front.h"

#include "clock.h"

#include <netinet/in.h>
#include <qog/server.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60 };

qog_test_server the_server;
const char *the_backend = "cpu";
front the_front;
static front shared_front;

static void pause_until(double deadline, const char *what) {
    if (qog_clock_seconds() > deadline)
        QOG_TEST_FAIL("waited in vain for %s", what);
    usleep(20000);
}

front front_start(const char *const *flags) {
    const char *arguments[QOG_LIST_ROOM] = {"qog-http", "--listen", "127.0.0.1:0", "--json"};
    qog_test_list_append(arguments, flags);
    front started = {.process = qog_test_spawn((qog_test_command){
                         arguments, .environment = QOG_LIST("OMP_WAIT_POLICY=passive")})};
    double deadline = qog_clock_seconds() + PATIENCE_SECONDS;
    const char *line;
    while (!strchr(line = qog_test_read(started.process.out_path, NULL), '\n'))
        pause_until(deadline, qog_test_read(started.process.err_path, NULL));
    json_t *told = qog_test_parse(line);
    started.url = qog_test_string(told, "url");
    started.token_file = qog_test_string(told, "token_file");
    const char *token = qog_test_read(started.token_file, NULL);
    started.token = qog_test_format("%.*s", (int)strcspn(token, "\r\n"), token);
    return started;
}

const char *front_stop(front *started) {
    if (!started->process.pid)
        return "";
    kill(started->process.pid, SIGTERM);
    qog_test_output output = qog_test_wait(&started->process);
    if (output.status != 0)
        QOG_TEST_FAIL("qog-http exited with %d: %s", output.status, output.err);
    return output.err;
}

void use_front(const char *const *flags) {
    shared_front = the_front;
    the_front = front_start(flags);
}

int restore_front(void **state) {
    (void)state;
    front own = shared_front.url ? the_front : (front){0}; /* the test may have failed early */
    the_front = shared_front.url ? shared_front : the_front;
    shared_front = (front){0};
    setenv("QOG_SOCKET", the_server.socket, 1);
    front_stop(&own);
    return 0;
}

call call_begin(const char *token, const char *const *words) {
    static int serial;
    call begun = {.headers_path = qog_test_write(qog_test_format("%d.headers", ++serial), "")};
    const char *arguments[QOG_LIST_ROOM] = {"/usr/bin/env",
                                            "curl",
                                            "-q",
                                            "-sS",
                                            "--noproxy",
                                            "*",
                                            "--globoff",
                                            "-D",
                                            begun.headers_path,
                                            qog_test_format("%s%s", the_front.url, words[0])};
    if (token)
        qog_test_list_append(arguments,
                             QOG_LIST("-H", qog_test_format("Authorization: Bearer %s", token)));
    qog_test_list_append(arguments, words + 1);
    begun.process = qog_test_spawn((qog_test_command){.arguments = arguments});
    return begun;
}

reply call_end(call *begun) {
    qog_test_output output = qog_test_wait(&begun->process);
    reply got = {output.status, 0, qog_test_read(begun->headers_path, NULL), output.out,
                 output.out_size};
    for (const char *line = got.headers; line && *line; line = strstr(line + 1, "\nHTTP/"))
        got.code = (int)strtol(strchr(line, ' '), NULL, 10);
    return got;
}

reply call_run(const char *token, const char *const *words) {
    call begun = call_begin(token, words);
    return call_end(&begun);
}

reply expect(int code, reply got) {
    if (got.exit != 0 || got.code != code)
        QOG_TEST_FAIL("wanted %d, but curl exited with %d after: %s%.500s", code, got.exit,
                      got.headers, got.body);
    return got;
}

reply expect_error(int code, const char *part, reply got) {
    json_t *error = qog_test_parse(expect(code, got).body);
    QOG_ASSERT_CONTAINS(got.headers, "Content-Type: application/json\r\n");
    assert_int_equal(qog_test_number(error, "status"), code);
    QOG_ASSERT_CONTAINS(qog_test_string(error, "error"), part);
    QOG_ASSERT_CONTAINS(qog_test_member(error, "error"), "; ");
    return got;
}

void post_model(const char *name, const char *source) {
    ASK(201, qog_test_format("/v1/models?name=%s", name), "--data-binary", source);
}

int raw_open(const char *text) {
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtol(strrchr(the_front.url, ':') + 1, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int end = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    /* A small window, so that a download which is not read stalls soon. */
    setsockopt(end, SOL_SOCKET, SO_RCVBUF, &(int){1 << 17}, sizeof(int));
    setsockopt(end, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_SECONDS, 0},
               sizeof(struct timeval));
    assert_int_equal(connect(end, (struct sockaddr *)&address, sizeof address), 0);
    send(end, text, strlen(text), MSG_NOSIGNAL); /* the front may have hung up already */
    return end;
}

int raw_request(const char *line) {
    return raw_open(qog_test_format(
        "%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nConnection: close\r\n\r\n", line,
        the_front.token));
}

const char *raw_read(int socket, size_t size, size_t *got) {
    static char *text;
    free(text);
    text = calloc(size + 1, 1);
    if (!text)
        QOG_TEST_FAIL("out of memory");
    double deadline = qog_clock_seconds() + PATIENCE_SECONDS;
    *got = 0;
    for (ssize_t step; *got < size && (step = read(socket, text + *got, size - *got)) > 0;)
        *got += (size_t)step;
    if (qog_clock_seconds() >= deadline)
        QOG_TEST_FAIL("the front neither spoke nor hung up");
    return text;
}

void await_metric(const char *line) {
    double deadline = qog_clock_seconds() + PATIENCE_SECONDS;
    const char *wanted = qog_test_format("\n%s\n", line);
    while (!strstr(call_run(the_front.token, QOG_LIST("/metrics")).body, wanted))
        pause_until(deadline, line);
}

void await_leases(int64_t count) {
    qog_server *server;
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    for (double deadline = qog_clock_seconds() + PATIENCE_SECONDS;;
         pause_until(deadline, "the leases")) {
        qog_server_info *info;
        QOG_ASSERT_OK(qog_server_status(server, &info));
        bool reached = info->leases == count;
        qog_free(info);
        if (reached)
            break;
    }
    qog_server_close(server);
}
