/* A qog-http of the test's own on a free loopback port, and clients for it. */
#ifndef QOG_TESTS_FRONT_H
#define QOG_TESTS_FRONT_H

#include "../qogctl/ctl.h"

typedef struct front {
    qog_test_process process;
    const char *url, *token, *token_file;
} front;

/* The server that all tests share, and the front that requests go to. */
extern qog_test_server the_server;
extern const char *the_backend;
extern front the_front;

/* For the server that $QOG_SOCKET names. `flags` may be NULL. */
front front_start(const char *const *flags);

/* Sends SIGTERM, fails unless it exits with 0, and returns its log. */
const char *front_stop(front *started);

/* Requests go to a new front until the test's teardown, which is restore_front. */
void use_front(const char *const *flags);
int restore_front(void **state);
#define WITH_OWN_FRONT(test) cmocka_unit_test_teardown(test, restore_front)

typedef struct reply {
    int exit; /* curl's */
    int code; /* of the last response, or 0 */
    const char *headers, *body;
    size_t size;
} reply;

typedef struct call {
    qog_test_process process;
    const char *headers_path;
} call;

/* Starts curl, with the token unless `token` is NULL. `words` are the path, then curl's flags. */
call call_begin(const char *token, const char *const *words);
reply call_end(call *begun);
reply call_run(const char *token, const char *const *words);

/* These fail unless the reply is whole and has that status. */
reply expect(int code, reply got);
#define ASK(code, ...) expect(code, call_run(the_front.token, QOG_LIST(__VA_ARGS__)))
#define ASK_JSON(code, ...) qog_test_parse(ASK(code, __VA_ARGS__).body)

/* The body must also be an error in JSON, with `part`, a cause and a remedy. */
reply expect_error(int code, const char *part, reply got);
#define REFUSED(code, part, ...) \
    expect_error(code, part, call_run(the_front.token, QOG_LIST(__VA_ARGS__)))

/* Loads `source`, in the language or any other format, under the name. */
void post_model(const char *name, const char *source);

/* For what curl will not do: a connection that has sent `text`. */
int raw_open(const char *text);

/* The same, for a request with the token and no body, such as "GET /v1/status". */
int raw_request(const char *line);

/* Reads until `size` bytes have come, or the connection has ended. The text ends with a NUL. */
const char *raw_read(int socket, size_t size, size_t *got);

/* Waits until /metrics has this line. */
void await_metric(const char *line);

/* Waits until the server, which is asked directly, has this many leases. */
void await_leases(int64_t count);

int test_downloads(void);
int test_limits(void);
int test_openapi(void);
int test_routes(void);
int test_uploads(void);

#endif
