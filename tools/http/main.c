/* qog-http: an HTTP front for libqog and libqog-solve. */
#include "address.h"
#include "console.h"
#include "fail.h"
#include "flags.h"
#include "json.h"
#include "number.h"
#include "service.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* Keeps each limit within the `unsigned` that libmicrohttpd takes. */
enum { MOST_OF_ANY = 1000000 };

static qog_service service = {
    .idle_limit = 60, .connection_limit = 64, .search_limit = 4, .time_limit = 60};
static const char *address = "127.0.0.1:8642", *token_file, *body_limit = "256M";

static const qog_option table[] = {
    {"listen", 0, QOG_OPTION_TEXT, &address, "HOST:PORT",
     "the address; port 0 takes a free one (default: 127.0.0.1:8642)"},
    {"token-file", 0, QOG_OPTION_TEXT, &token_file, "FILE",
     "holds the bearer token (default: one is made in your state folder)"},
    {"body-limit", 0, QOG_OPTION_TEXT, &body_limit, "SIZE",
     "the most in one request, packed or unpacked (default: 256M)"},
    {"idle-limit", 0, QOG_OPTION_COUNT, &service.idle_limit, "SECONDS",
     "close a connection whose client is silent so long (default: 60)"},
    {"connection-limit", 0, QOG_OPTION_COUNT, &service.connection_limit, "N",
     "connections at once (default: 64)"},
    {"search-limit", 0, QOG_OPTION_COUNT, &service.search_limit, "N",
     "searches at once (default: 4)"},
    {"time-limit", 0, QOG_OPTION_POSITIVE, &service.time_limit, "SECONDS",
     "the most time for one search (default: 60)"},
    {0}};

static const qog_command command = {
    .name = "qog-http",
    .operands = "",
    .about = "Serve the server's models over HTTP.\nEach request needs the header "
             "'Authorization: Bearer TOKEN', and /v1/openapi.json lists the routes.\nIt starts a "
             "server if none runs.",
    .tables = {table, qog_socket_flag, qog_json_flag}};

static qog_status read_limits(void) {
    if (!qog_size_parse(body_limit, &service.body_limit))
        return QOG_FAIL(QOG_INVALID,
                        "'%s' is not a size; give --body-limit one such as 512M or 2GB",
                        body_limit);
    for (const qog_option *option = table; option->name; option++) {
        if (option->kind == QOG_OPTION_COUNT && *(int64_t *)option->target > MOST_OF_ANY)
            return QOG_FAIL(QOG_INVALID, "--%s is too large; give at most %d", option->name,
                            MOST_OF_ANY);
    }
    service.socket = qog_flags.socket;
    return QOG_OK;
}

/* The front outlives its servers, so the lack of one is no reason to stop. */
static qog_status meet_server(void) {
    qog_server *server;
    qog_status status = qog_flags_connect(QOG_START_SHARED, NULL, &server);
    if (status == QOG_OK)
        qog_server_close(server);
    else if (status != QOG_INVALID)
        qog_console_note(QOG_WARNING, "%s", qog_error_message());
    return status == QOG_INVALID ? status : QOG_OK;
}

/* A download takes half a dozen descriptors. */
static void allow_all_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static void announce(const qog_address_text *bound) {
    char url[sizeof bound->text + 8];
    snprintf(url, sizeof url, "http://%s", bound->text);
    if (qog_flags.json) {
        qog_json json = {.stream = stdout};
        qog_json_open_object(&json, NULL);
        qog_json_string(&json, "url", url);
        qog_json_string(&json, "token_file", service.bearer.path);
        qog_json_whole(&json, "pid", getpid());
        qog_json_close_object(&json);
    } else {
        printf("listening on %s, with the token in ", url);
        qog_console_write(stdout, service.bearer.path);
        putchar('\n');
    }
    fflush(stdout);
}

static qog_status serve(void) {
    int listener, number;
    qog_address_text bound;
    QOG_TRY(read_limits());
    QOG_TRY(qog_bearer_load(token_file, &service.bearer));
    QOG_TRY(qog_address_listen(address, &listener, &bound));
    QOG_TRY(meet_server());
    allow_all_files();

    /* Every thread inherits the mask. An export learns of a hang-up from EPIPE. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    QOG_TRY(qog_service_start(&service, listener));
    announce(&bound);
    sigwait(&stops, &number);
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL); /* a second signal does not wait */
    qog_service_stop(&service);
    return QOG_OK;
}

int main(int argc, char **argv) {
    qog_command_parse(&command, argc, argv);
    return qog_console_finish(serve());
}
