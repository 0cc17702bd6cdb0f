/* What the suites of qog-bench share: cases, servers, medians and the report. */
#ifndef QOG_BENCH_BENCH_H
#define QOG_BENCH_BENCH_H

#include "baseline.h"
#include "problem.h"

#include "fail.h"

#include <limits.h>

typedef struct bench {
    qog_server *server; /* private, and shared by the cases that need no fresh one */
    const char *backend, *device;
    const baseline *plain;
    bool copied;          /* a device's views are copied to the host, as OpenCL's are */
    struct bench *versus; /* another back end, to set dense builds against; may be NULL */
    int threads;
    int64_t dense_bits;
    int64_t shrink; /* divides the bits of every case, or its time */
    int64_t runs;
    int64_t seed; /* of the searches */
} bench;

typedef struct bench_case {
    const char *name;
    qog_status (*run)(bench *context, const struct bench_case *item, problem *made);
    qog_status (*make)(problem *made, int64_t bits); /* may be NULL */
    qog_layout layout;
    qog_dtype dtype;
    int64_t bits; /* 0 for the back end's usual size */
    bool protect;
    bool fresh;         /* it gets a server of its own */
    bool on_cpu;        /* likewise, with the CPU back end */
    const void *detail; /* for `run` */
} bench_case;

/* Each ends with a row of zeros. */
extern const bench_case build_cases[], handoff_cases[], solve_cases[], rival_cases[],
    exactness_cases[], sweep_cases[], soak_cases[];
extern const bench_case tour_cases[];
extern const bench_case cluster_cases[]; /* only in a build that has qog-cluster */

/* soak_peer.c. In a process that the soak suite started, it does not return. */
void soak_play_peer(int count, char **arguments);

/* sparse.c */
qog_status run_sparse(bench *context, const bench_case *item, problem *made);

/* measure.c */

/* A private server with an empty kernel cache. */
qog_status bench_start_server(const bench *context, qog_server **server);

/* A path in the folder of those caches. */
void bench_path(const char *name, char path[PATH_MAX]);

/* The path of a program that is beside this one. */
qog_status bench_find_program(const char *name, char path[PATH_MAX]);

/* Removes the caches. Call it once the servers have ended. */
void bench_clean_up(void);

qog_status run_case(bench *context, const bench_case *item);
int64_t case_bits(const bench *context, const bench_case *item);
qog_view_options case_options(const bench_case *item);

/* Builds the problem's view and checks it. `options` gains `round` if the type needs it. `first`
 * gets what that build cost, with `seconds` running from the request until the view was mapped. */
qog_status build_and_check(bench *context, problem *made, qog_view_options *options,
                           qog_geometry *geometry, qog_timing *first);

/* One timed run, which may give several spans. */
enum { MOST_SPANS = 6 };
typedef qog_status (*timed_run)(void *context, double *spans);

double sort_for_median(double *values, size_t count);

/* Each span's median after one run to warm up. Slow work gets fewer runs, but at least three. */
qog_status measure(int64_t runs, timed_run run, void *context, double *medians);

/* For `measure`. The spans are those of a view that has to be built, with its kernels cached. */
typedef struct request {
    qog_server *server;
    const qog_recipe *recipe;
    const qog_view_options *options;
} request;
enum { SPAN_REQUEST, SPAN_SERVER, SPAN_DEVICE, SPAN_LOAD };
qog_status time_acquire(void *wanted, double *spans);        /* of a model that is loaded */
qog_status time_acquire_afresh(void *wanted, double *spans); /* with no spare memory to take */
qog_status time_load_and_build(void *wanted, double *spans);

/* Waits until the server has taken back what the last run released. */
qog_status settle(qog_server *server);

/* Notes those spans for a view that was asked for at `start`, and releases it. */
qog_status finish_request(qog_view *view, double start, double *spans);

typedef struct server_facts {
    int64_t pid, compiles;
} server_facts;
qog_status read_facts(qog_server *server, server_facts *facts);

/* A line of /proc/PID/status, such as "VmRSS", in bytes; 0 if there is none. */
int64_t process_bytes(int64_t pid, const char *field);

/* report.c. A figure's key ends with its unit: _seconds, _bytes, _share or _ratio; or has none. */

void report_begin(const bench *context, const qog_server_info *info, bool json);
void report_end(void);
void report_case_begin(const char *suite, const char *name);
void report_case_end(qog_status status);
void report_view(const qog_geometry *geometry, const qog_view_options *options);
void report_figure(const char *key, double value);

/* A figure with its goal, and whether that was met. A miss is counted, but is no failure. */
typedef enum goal { GOAL_AT_LEAST, GOAL_AT_MOST } goal;
void report_goal(const char *key, double value, goal kind, double bound);

/* Says why the case cannot run here, and returns QOG_OK. */
qog_status report_skip(const char *reason);

#endif
