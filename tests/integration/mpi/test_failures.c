/* How a job ends when something goes wrong, and what is not a job. */
#include "jobs.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDLESS QOG_SOLVE, glass, "--method", "sa", "--time", "1000"

static void expect_failure(qog_test_output output, int status, int rank, const char *cause) {
    QOG_ASSERT_CONTAINS(output.err, cause);
    QOG_ASSERT_CONTAINS(output.err, qog_test_format("qog-solve: rank %d on ", rank));
    assert_int_equal(count_of(output.err, "qog-solve: "), 1);
    assert_string_equal(output.out, "");
    assert_int_equal(output.status, status);
}

static void wrong_input_and_usage_are_told_once(void **state) {
    (void)state;
    expect_failure(JOB("-n", "2", QOG_SOLVE, qog_test_path("absent.qubo")), 2, 0, "absent.qubo");
    expect_failure(JOB("-n", "2", QOG_SOLVE, glass, "--tim", "1"), 2, 0, "no option --tim");
    expect_failure(JOB("-n", "2", QOG_SOLVE, glass, "--method", "exact"), 5, 0, "the same states");
    expect_failure(JOB("-n", "2", QOG_SOLVE, "roster"), 5, 0, "give the input");
    expect_failure(JOB("-n", "1", QOG_SOLVE, circle, "--method", "sb", "--sweeps", "1", ":", "-n",
                       "1", QOG_SOLVE, circle, "--sweeps", "1"),
                   2, 0, "use aco on all ranks");
    expect_failure(JOB("-n", "1", ENDLESS, ":", "-n", "1", ENDLESS, "-o", qog_test_path("cut.csv")),
                   2, 1, "-o would do nothing");
}

static void a_rank_that_can_have_no_server_ends_the_job(void **state) {
    (void)state;
    qog_test_server usual = qog_test_server_start(NULL);
    const char *program = qog_test_format("QOG_SERVER_PROGRAM=%s", qog_test_path("absent"));
    expect_failure(JOB("-n", "1", ENDLESS, ":", "-n", "1", VARIABLE, program, ENDLESS, "--socket",
                       qog_test_path("absent.sock")),
                   3, 1, "cannot start");
    qog_test_server_stop(&usual);
}

static void await_solution(qog_server *server) {
    qog_model_list *models;
    qog_model *model;
    QOG_ASSERT_OK(qog_model_list_read(server, &models));
    QOG_ASSERT_OK(qog_model_open(server, models->models[0]->name, &model));
    for (size_t count = 0; count == 0; usleep(1000)) {
        qog_result_list *pool;
        QOG_ASSERT_OK(qog_model_best(model, 1, &pool));
        count = pool->count;
        qog_free(pool);
    }
    qog_model_close(model);
    qog_free(models);
}

/* With one bit, a search has nothing more to submit after its first solution. */
static void a_server_that_is_killed_in_mid_search_ends_the_job(void **state) {
    (void)state;
    qog_test_server usual = qog_test_server_start(NULL);
    qog_test_process job = job_start(QOG_LIST("-n", "1", ENDLESS, "--set", "n=1", ":", "-n", "1",
                                              ENDLESS, "--socket", qog_test_path("absent.sock")),
                                     NULL);
    qog_server *server = join_job();
    qog_server_info *info;
    await_leases(server, 1);
    await_solution(server);
    QOG_ASSERT_OK(qog_server_status(server, &info));
    assert_int_equal(kill((pid_t)info->pid, SIGKILL), 0);
    qog_free(info);
    qog_server_close(server);
    expect_failure(job_wait(&job), 3, 1, "the server has gone away");
    qog_test_server_stop(&usual);
}

/* Among those that hold the job's one view. */
static pid_t find_rank(qog_server *server, int rank) {
    const char *sign = qog_test_format("OMPI_COMM_WORLD_RANK=%d", rank);
    qog_model_list *list;
    QOG_ASSERT_OK(qog_model_list_read(server, &list));
    const qog_view_summary *view = list->models[0]->views[0];
    pid_t found = 0;
    for (int64_t k = 0; k < view->leases; k++) {
        size_t size;
        const char *variables =
            qog_test_read(qog_test_format("/proc/%d/environ", (int)view->holders[k]), &size);
        if (memmem(variables, size, sign, strlen(sign) + 1))
            found = (pid_t)view->holders[k];
    }
    qog_free(list);
    if (found <= 0)
        QOG_TEST_FAIL("rank %d holds no lease", rank);
    return found;
}

static void a_rank_that_is_killed_ends_the_job_and_its_server(void **state) {
    (void)state;
    skip_if_sanitized();
    qog_test_process job = job_start(QOG_LIST("-n", "2", ENDLESS), NULL);
    qog_server *server = join_job();
    await_leases(server, 2);
    assert_int_equal(kill(find_rank(server, 1), SIGKILL), 0);
    qog_test_output output = job_wait(&job);
    qog_server_close(server);
    QOG_ASSERT_CONTAINS(output.err, "rank 1 ");
    assert_int_equal(output.status, 128 + SIGKILL);
}

static void ctrl_c_ends_the_job_and_its_server(void **state) {
    (void)state;
    skip_if_sanitized();
    qog_test_process job = job_start(QOG_LIST("-n", "2", ENDLESS), NULL);
    qog_server *server = join_job();
    await_leases(server, 2);
    qog_server_close(server);
    assert_int_equal(kill(job.pid, SIGINT), 0);
    assert_int_not_equal(job_wait(&job).status, 0);
}

static void ranks_share_a_view_and_one_that_is_suspended_holds_up_no_news(void **state) {
    (void)state;
    qog_test_process job = job_start(QOG_LIST("-n", "4", ENDLESS), NULL);
    qog_server *server = join_job();
    assert_int_equal(await_leases(server, 4), 1);
    pid_t slow = find_rank(server, 0);
    assert_int_equal(kill(slow, SIGSTOP), 0);
    assert_int_equal(kill(find_rank(server, 2), SIGUSR1), 0);
    await_leases(server, 1);
    qog_server_close(server);
    assert_int_equal(kill(slow, SIGCONT), 0);
    json_t *answer = qog_test_answer(job_wait(&job));
    assert_string_equal(qog_test_string(answer, "end"), "cancelled");
    assert_true(qog_test_number(answer, "objective") < 0);
}

/* In an installation that lacks the module, so that taking a launcher for one shows at once. */
static qog_test_output run_without_mpi(const char *const *variables, const char *flag) {
    const char *library = qog_test_path("libqog.so.0");
    if (stat(library, &(struct stat){0}) != 0)
        QOG_RUN("/bin/cp", qog_test_format("%s/../lib/libqog.so.0", qog_test_program("")), library);
    const char *folder = qog_test_format("LD_LIBRARY_PATH=%s", qog_test_folder());
    const char *words[] = {QOG_SOLVE, glass, "--set", "n=4", flag, NULL};
    return qog_test_run((qog_test_command){
        .arguments = words, .environment = QOG_LIST(folder, variables[0], variables[1])});
}

static void only_a_launcher_of_several_ranks_needs_mpi(void **state) {
    (void)state;
    const char *const jobs[][2] = {{"OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=2"},
                                   {"PMIX_RANK=0", "SLURM_STEP_NUM_TASKS=2"},
                                   {"PMI_RANK=0", "PMI_SIZE=2"}},
                      *const others[][2] = {{"OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=1"},
                                            {"SLURM_PROCID=0", "SLURM_NTASKS=8"},
                                            {"SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=8"}};
    for (size_t k = 0; k < 3; k++) {
        expect_failure(run_without_mpi(jobs[k], NULL), 5, 0, "MPI was not built");
        assert_true(
            qog_test_number(qog_test_answer(run_without_mpi(jobs[k], "--no-mpi")), "ranks") == 1);
        assert_true(qog_test_number(qog_test_answer(run_without_mpi(others[k], NULL)), "ranks") ==
                    1);
    }
    qog_test_output linked = qog_test_run((qog_test_command){
        .arguments = QOG_LIST("qog-solve"), .environment = QOG_LIST("LD_TRACE_LOADED_OBJECTS=1")});
    assert_true(count_of(linked.out, "libqog.so") > 0 && count_of(linked.out, "libmpi") == 0);
}

int test_failures(void) {
    const struct CMUnitTest failures[] = {
        cmocka_unit_test(wrong_input_and_usage_are_told_once),
        cmocka_unit_test(a_rank_that_can_have_no_server_ends_the_job),
        cmocka_unit_test(a_server_that_is_killed_in_mid_search_ends_the_job),
        cmocka_unit_test(a_rank_that_is_killed_ends_the_job_and_its_server),
        cmocka_unit_test(ctrl_c_ends_the_job_and_its_server),
        cmocka_unit_test(ranks_share_a_view_and_one_that_is_suspended_holds_up_no_news),
        cmocka_unit_test(only_a_launcher_of_several_ranks_needs_mpi),
    };
    return cmocka_run_group_tests(failures, NULL, NULL);
}
