/* Each allocation that the server makes for a request fails in turn. The server runs on a thread
 * here, with its calls to the allocator wrapped by the linker. libuv's and libqog's are not. */
#include "fixture.h"

#include "daemon.h"
#include "log.h"

#include <pthread.h>
#include <signal.h>

/* Under AddressSanitizer an arena allocates each item apart, which makes thousands. */
#ifdef __SANITIZE_ADDRESS__
enum { ALWAYS_TRIED = 12, STRIDE = 17 };
#else
enum { ALWAYS_TRIED = 0, STRIDE = 1 };
#endif

static _Thread_local bool is_client;
static atomic_long countdown, blocks; /* allocations until one fails; those that are not freed */

static bool may_allocate(void) {
    return is_client || --countdown != 0;
}

static void *counted(void *block) {
    blocks += block && !is_client;
    return block;
}

/* NOLINTBEGIN: the linker chooses these names */
#pragma GCC visibility push(default)
#define WRAP(name, parameters, arguments)                                \
    void *__real_##name parameters, *__wrap_##name parameters;           \
    void *__wrap_##name parameters {                                     \
        return may_allocate() ? counted(__real_##name arguments) : NULL; \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))

void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size) {
    void *moved = may_allocate() ? __real_realloc(block, size) : NULL;
    return block ? moved : counted(moved);
}

void __real_free(void *block), __wrap_free(void *block);
void __wrap_free(void *block) {
    blocks -= block && !is_client;
    __real_free(block);
}
#pragma GCC visibility pop
/* NOLINTEND */

static qog_recipe *recipe;
static qog_server *own;
static qog_model *model;
static const uint8_t sample[] = {1, 0, 1, 0, 0}; /* feasible, with the objective 3 + 7 + 4 */

static void make_recipe(void) {
    QOG_ASSERT_OK(
        qog_recipe_create("param most = 2\ndata cost[n], edge[n, n]\nbinary x[n]\n"
                          "minimize sum(i) cost[i] * x[i] + sum(i, j) edge[i, j] * x[i] * x[j]\n"
                          "few: sum(i) x[i] <= most\n",
                          NULL, &recipe));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "cost", 1, (int64_t[]){3}, QOG_I8, "\3\5\7"));
    QOG_ASSERT_OK(qog_recipe_set_labels(recipe, "cost", 0, QOG_LIST("a", "b", "c")));
    QOG_ASSERT_OK(qog_recipe_set_sparse(recipe, "edge", 2, (int64_t[]){3, 3}, 2,
                                        (int64_t[]){1, 2, 0, 2}, QOG_I8, "\11\4"));
}

/* Frees an answer, and gives the status of the call that made it. */
#define ASK(type, call)       \
    type *answer = NULL;      \
    qog_status status = call; \
    qog_free(answer);         \
    return status

static qog_status connect_and_watch(void) {
    qog_server *other;
    QOG_TRY(qog_server_connect(NULL, &other));
    qog_status status = qog_server_watch(other, "p");
    qog_server_close(other);
    return status;
}

static qog_status load(void) {
    return qog_model_load(own, recipe, "p", NULL);
}

static qog_status open_and_drop(void) {
    qog_model *again;
    QOG_TRY(qog_model_open(own, "p", &again));
    qog_model_close(again);
    return qog_model_drop(own, "p");
}

static qog_status report_status(void) {
    ASK(qog_server_info, qog_server_status(own, &answer));
}

static qog_status list(void) {
    ASK(qog_model_list, qog_model_list_read(own, &answer));
}

static qog_status weigh(void) {
    ASK(qog_model_summary, qog_model_describe(model, true, &answer));
}

static qog_status find_structure(void) {
    ASK(qog_structure, qog_model_structure(model, &answer));
}

static qog_status estimate_density(void) {
    return qog_model_estimate_density(model, &(double){0});
}

static qog_status write_algebra(void) {
    return qog_model_export(model, &(qog_export_options){.size = sizeof(qog_export_options),
                                                         .path = qog_test_path("p.lp")});
}

static qog_status survey(void) {
    ASK(qog_overview, qog_model_overview(model, NULL, &answer));
}

static qog_status submit_and_rank(void) {
    qog_result_list *results;
    QOG_TRY(qog_model_submit(model, sample, 1, NULL));
    QOG_TRY(qog_model_best(model, 1, &results));
    assert_true(results->count == 1 && results->results[0]->feasible);
    assert_string_equal(results->results[0]->energy.text, "14");
    qog_free(results);
    return QOG_OK;
}

static qog_status build(const qog_view_options *options) {
    qog_view *view;
    QOG_TRY(qog_view_acquire(model, options, &view));
    qog_view_release(view);
    return QOG_OK;
}

static qog_status build_dense(void) {
    return build(VIEW(.layout = QOG_SYMMETRIC, .dtype = QOG_AUTO));
}

static qog_status build_csr(void) {
    return build(VIEW(.layout = QOG_CSR));
}

static qog_status build_table(void) {
    return build(VIEW(.layout = QOG_TABLE, .table = "edge"));
}

static qog_status draft_and_seal(void) {
    qog_draft *draft;
    QOG_TRY(qog_draft_create(own, DRAFT(.bits = 3), &draft));
    qog_status status = qog_draft_seal(draft, "p", 1, NULL);
    qog_draft_release(draft);
    return status;
}

static void visit(void) {
    QOG_ASSERT_OK(qog_server_connect(NULL, &own));
    QOG_ASSERT_OK(qog_server_watch(own, NULL));
    QOG_ASSERT_OK(qog_model_load(own, recipe, "p", &model));
}

static long usual_blocks;
static int usual_files;

static void leave(void) {
    qog_model_close(model);
    qog_server_close(own);
    qog_model_drop(server, "p");
    /* A request gives the server its chance to finish any freeing that it had no memory for. */
    for (double start = qog_clock_seconds(); status_now().bytes_used || blocks > usual_blocks ||
                                             qog_test_count_files(getpid()) > usual_files;
         usleep(50))
        if (qog_clock_seconds() - start > 30)
            QOG_TEST_FAIL("%ld blocks and %d descriptors are left", blocks - usual_blocks,
                          qog_test_count_files(getpid()) - usual_files);
}

typedef struct step {
    qog_status (*take)(void);
} step;

/* Returns whether the step came to that allocation. */
static bool fail_allocation(const step *chosen, long number, long *refusals) {
    visit();
    countdown = number;
    qog_status status = chosen->take();
    bool reached = atomic_exchange(&countdown, 0) <= 0;
    if (!reached)
        QOG_ASSERT_OK(status);
    if (status != QOG_OK && status != QOG_NO_SERVER) {
        QOG_ASSERT_CONTAINS(qog_error_message(), "memory");
        QOG_ASSERT_OK(chosen->take());
    }
    *refusals += status != QOG_OK;
    leave();
    return reached;
}

static void every_allocation_may_fail(void **chosen) {
    long tried = 0, refusals = 0, stride = getenv("QOG_TEST_FULL_SIZE") ? 1 : STRIDE;
    for (long number = 1; fail_allocation(*chosen, number, &refusals); tried++)
        number += number < ALWAYS_TRIED ? 1 : stride;
    print_message("%ld allocations failed, and %ld requests\n", tried, refusals);
    assert_true(refusals > 0);
}

static void *serve(void *chosen) {
    bool contended;
    return qog_daemon_run(chosen, &contended) == QOG_OK ? chosen : NULL;
}

#define STEP(name)                                                        \
    {                                                                     \
        "every_allocation_may_fail_in_" #name, every_allocation_may_fail, \
            .initial_state = &(step) {                                    \
            name                                                          \
        }                                                                 \
    }

static qog_daemon_options options = {.backend = "cpu"};
static pthread_t server_thread;

static void start_thread(const char *state_dir) {
    options.state_dir = state_dir;
    assert_int_equal(pthread_create(&server_thread, NULL, serve, &options), 0);
    AWAIT(qog_server_connect(NULL, &server) == QOG_OK);
    status_now();
    usual_blocks = blocks;
    usual_files = qog_test_count_files(getpid());
}

static bool ends_well(void) {
    void *outcome;
    qog_server_close(server);
    kill(getpid(), SIGTERM);
    pthread_join(server_thread, &outcome);
    return outcome && blocks <= 0; /* it also frees what libc has allocated for it */
}

int main(void) {
    const struct CMUnitTest in_memory[] = {STEP(connect_and_watch),
                                           STEP(load),
                                           STEP(open_and_drop),
                                           STEP(report_status),
                                           STEP(list),
                                           STEP(weigh),
                                           STEP(find_structure),
                                           STEP(estimate_density),
                                           STEP(write_algebra),
                                           STEP(survey),
                                           STEP(submit_and_rank),
                                           STEP(build_dense),
                                           STEP(build_csr),
                                           STEP(build_table),
                                           STEP(draft_and_seal)};
    const struct CMUnitTest with_a_state_folder[] = {STEP(open_and_drop), STEP(submit_and_rank),
                                                     STEP(draft_and_seal)};
    is_client = true;
    blocks = 0; /* the CUDA runtime has made some before main */
    qog_log_silence();
    options.socket = qog_test_path("s");
    setenv("QOG_SOCKET", options.socket, 1);
    make_recipe();
    start_thread(NULL);
    if (cmocka_run_group_tests(in_memory, NULL, NULL) || !ends_well())
        return 1;
    start_thread(qog_test_path("kept"));
    int failed = cmocka_run_group_tests(with_a_state_folder, NULL, NULL);
    qog_recipe_free(recipe);
    return failed || !ends_well();
}
