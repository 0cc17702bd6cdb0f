/* What tests share: temporary files, programs, private servers and visible skips.
 *
 * A call that cannot do its job fails the running test. Make the calls from the main thread. */
#ifndef QOG_TESTS_SUPPORT_H
#define QOG_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <qog/error.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/types.h>

/* fail_msg, in a form that compilers and analysers know not to return. */
#define QOG_TEST_FAIL(...)     \
    do {                       \
        fail_msg(__VA_ARGS__); \
        abort();               \
    } while (0)

/* Fails, showing libqog's message, unless the call gives that status. */
#define QOG_ASSERT_STATUS(call, wanted)                                                \
    do {                                                                               \
        qog_status qog_given = (call);                                                 \
        if (qog_given != (wanted))                                                     \
            QOG_TEST_FAIL("%s gave status %d, not %d: %s", #call, qog_given, (wanted), \
                          qog_given ? qog_error_message() : "no error");               \
    } while (0)
#define QOG_ASSERT_OK(call) QOG_ASSERT_STATUS(call, QOG_OK)

#define QOG_ASSERT_CONTAINS(text, part)                                   \
    do {                                                                  \
        const char *qog_whole = (text), *qog_part = (part);               \
        if (!qog_test_contains(qog_whole, qog_part))                      \
            QOG_TEST_FAIL("expected \"%s\" in: %s", qog_part, qog_whole); \
    } while (0)
bool qog_test_contains(const char *text, const char *part);

/* A list of strings that ends with NULL, for arguments, flags and environments. */
#define QOG_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For one that is put together in an array of zeros. `more` may be NULL. */
enum { QOG_LIST_ROOM = 64 };
void qog_test_list_append(const char *list[static QOG_LIST_ROOM], const char *const *more);

/* Files. Every string that this library returns lasts until the process ends. */

const char *qog_test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* This process's own folder, which is removed when it exits. The first call also points
 * XDG_RUNTIME_DIR, XDG_CACHE_HOME and XDG_STATE_HOME into it and unsets QOG_SOCKET, so that
 * nothing reaches the user's own server or files. Starting a program makes that call. */
const char *qog_test_folder(void);
const char *qog_test_path(const char *name);

/* These write the file `name` in that folder, and return its path. */
const char *qog_test_write(const char *name, const char *text);
const char *qog_test_write_bytes(const char *name, const void *bytes, size_t size);

/* The file's contents, followed by a NUL. `size` may be NULL. */
const char *qog_test_read(const char *path, size_t *size);

/* The entries of a process's folder of descriptors. Only differences between counts mean much. */
int qog_test_count_files(int64_t pid);

/* Programs. */

/* The path of a program in the build's bin folder. A name with a slash is returned as it is. */
const char *qog_test_program(const char *name);

/* The path of a file that is built for the tests alone, beside them. */
const char *qog_test_companion(const char *name);

typedef struct qog_test_command {
    const char *const *arguments;   /* the program, as for qog_test_program, comes first */
    const char *const *environment; /* "KEY=VALUE" sets and "KEY" unsets; may be NULL */
    const char *input;              /* the file for standard input; NULL gives an empty one */
} qog_test_command;

typedef struct qog_test_process {
    pid_t pid; /* 0 once it has been waited for */
    const char *name, *out_path, *err_path;
} qog_test_process;

typedef struct qog_test_output {
    int status; /* the exit status, or 128 plus the signal that ended it */
    const char *out, *err;
    size_t out_size;
} qog_test_output;

/* The program is killed if this process ends first. */
qog_test_process qog_test_spawn(qog_test_command command);

/* Fails on a sanitizer's report, and on a program that takes more than five minutes. */
qog_test_output qog_test_wait(qog_test_process *process);

qog_test_output qog_test_run(qog_test_command command);

/* QOG_RUN("qogctl", "status", "--json") */
#define QOG_RUN(...) qog_test_run((qog_test_command){.arguments = QOG_LIST(__VA_ARGS__)})

/* Servers. */

typedef struct qog_test_server_options {
    const char *backend;            /* NULL: "cpu" */
    const char *debug;              /* $QOG_DEBUG; NULL: "poison" */
    const char *const *flags;       /* more of qogd's flags; may be NULL */
    const char *const *environment; /* as in qog_test_command */
} qog_test_server_options;

typedef struct qog_test_server {
    const char *socket;
    qog_test_process process;
} qog_test_server;

/* Returns once a new qogd accepts connections, with $QOG_SOCKET naming it. `options` may be NULL.
 * The servers of one test program share a kernel cache. */
qog_test_server qog_test_server_start(const qog_test_server_options *options);

/* Sends SIGTERM, and fails unless the server exits with 0 and no sanitizer's report. Returns its
 * log. Does nothing to a server that qog_test_wait or qog_test_server_kill has seen end. */
const char *qog_test_server_stop(qog_test_server *server);
void qog_test_server_kill(qog_test_server *server);

/* cmocka fixtures: a CPU server, with a qog_test_server in *state. cmocka counts a failure in a
 * test's teardown, but not in a group's, so use them with cmocka_unit_test_setup_teardown. */
int qog_test_server_setup(void **state);
int qog_test_server_teardown(void **state);

/* Groups. A test may build on the ones before it in its group, but on no other group. */

typedef struct qog_test_group {
    const char *name;
    int (*run)(void);
} qog_test_group;

/* The list ends with {0}. Runs the group named `only`, or all if it is NULL, and counts failures.
 */
int qog_test_run_groups(const qog_test_group *groups, const char *only);

/* Skips. */

/* What `main` returns so that ctest lists the whole program as skipped. */
#define QOG_TEST_SKIPPED 77

/* Whether this build can use a GPU here; if not, it says why. With QOG_REQUIRE_GPU=1 a missing GPU
 * ends the program as failed. It starts the driver, so a child forked later cannot use CUDA. */
bool qog_test_has_gpu(void);
bool qog_test_has_opencl(void);

/* Whether $QOG_DATA_DIR names a folder; if not, it says so. */
bool qog_test_has_data(void);

/* These skip the running test when the answer above is no. */
void qog_test_need_gpu(void);
const char *qog_test_data(const char *name); /* the path of a file under $QOG_DATA_DIR */

#endif
