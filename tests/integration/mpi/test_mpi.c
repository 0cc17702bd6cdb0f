/* What ranks find together, and which servers they use. The argument is `cpu` or `cuda`. */
#include "jobs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define SHORT "--method", "sb", "--sweeps", "3", "--replicas", "2"

typedef struct winner {
    int rank;
    double objective;
    const char *solution;
} winner;

/* Of four searches, each alone with the seed that its rank would have. */
static winner find_winner(int seed) {
    winner best = {0};
    for (int rank = 0; rank < 4; rank++) {
        const char *own = qog_test_format("%lld", seed + rank * 4294967296LL);
        json_t *alone =
            qog_test_answer(QOG_RUN("qog-solve", "--json", glass, SHORT, "--seed", own));
        assert_true(qog_test_number(alone, "ranks") == 1);
        if (qog_test_number(alone, "objective") < best.objective)
            best = (winner){rank, qog_test_number(alone, "objective"),
                            qog_test_string(alone, "solution")};
    }
    return best;
}

static void four_ranks_give_the_best_of_their_seeds_from_standard_input(void **state) {
    (void)state;
    int seed = 5;
    winner best = {0};
    while (best.rank == 0 && seed < 15) /* rank 0 would win without the others, too */
        best = find_winner(++seed);
    assert_int_not_equal(best.rank, 0);
    json_t *answer = qog_test_answer(job_run(QOG_LIST("-n", "4", QOG_SOLVE, "-", "--format", "qog",
                                                      SHORT, "--seed", qog_test_format("%d", seed)),
                                             glass));
    assert_string_equal(qog_test_string(answer, "solution"), best.solution);
    assert_string_equal(qog_test_string(answer, "backend"), backend);
    assert_string_equal(qog_test_string(answer, "end"), "complete");
    assert_true(qog_test_number(answer, "objective") == best.objective &&
                qog_test_number(answer, "seed") == seed);
    assert_true(qog_test_number(answer, "ranks") == 4 &&
                qog_test_number(answer, "best_rank") == best.rank);
    assert_true(qog_test_number(answer, "exchanges") == 0);
}

/* Rank 1 has a server of its own, and cannot reach the files that its words name. */
static void only_rank_0_touches_files_and_a_sweep_gives_distinct_solutions(void **state) {
    (void)state;
    qog_test_server usual = qog_test_server_start(&(qog_test_server_options){.backend = backend});
    const char *model = qog_test_write("pick.qog", "param k = 1\ndata gain[n]\nbinary x[n]\n"
                                                   "maximize k * sum(i) gain[i] * x[i]\n");
    const char *gain = qog_test_write("gain.csv", "fruit,gain\napple,4\npear,2\nplum,1\n");
    const char *output = qog_test_path("picks.csv");
    json_t *answers = qog_test_answer(JOB(
        "-n", "1", QOG_SOLVE, model, "--data", qog_test_format("gain=%s", gain), "--sweep",
        "k=1:2:2", "--solutions", "3", "-o", output, ":", "-n", "1", QOG_SOLVE, "absent.qog",
        "--solutions", "3", "-o", "absent/picks.csv", "--socket", qog_test_path("absent.sock")));
    const double objectives[] = {7, 6, 5, 14, 12, 10};
    assert_int_equal(json_array_size(answers), 6);
    for (size_t k = 0; k < 6; k++)
        assert_true(qog_test_number(json_array_get(answers, k), "objective") == objectives[k]);
    assert_int_equal(count_of(qog_test_read(output, NULL), ",plum,"), 6);
    assert_string_equal(QOG_RUN("qogctl", "list", "--json").out, "[]\n");
    qog_test_server_stop(&usual);
}

/* Bifurcation finds no good tour, and annealing has no target, so only an exchange ends this job.
 * On the user's server the ranks have private models, and no pool in common. */
static void a_rank_takes_up_anothers_best_and_its_target_ends_all(void **state) {
    (void)state;
    qog_test_server usual = qog_test_server_start(&(qog_test_server_options){.backend = backend});
    json_t *answer = qog_test_answer(JOB("-n", "1", QOG_SOLVE, circle, "--method", "sb", "--time",
                                         "1000", "--target", TOUR_LENGTH, ":", "-n", "1", QOG_SOLVE,
                                         circle, "--method", "sa", "--time", "1000"));
    assert_string_equal(qog_test_string(answer, "end"), "target");
    assert_true(qog_test_number(answer, "objective") == strtod(TOUR_LENGTH, NULL));
    assert_true(qog_test_number(answer, "exchanges") >= 1);
    assert_int_equal(json_array_size(json_object_get(answer, "tour")), 70);
    qog_test_server_stop(&usual);
}

/* Ants that walk at random. */
#define BLIND "--method", "aco", "--ants", "2", "--no-local-search", "--alpha", "0", "--beta", "0"

/* Likewise. */
static void a_colony_takes_up_anothers_tour(void **state) {
    (void)state;
    qog_test_server usual = qog_test_server_start(&(qog_test_server_options){.backend = backend});
    const char *file = qog_test_path("best.tour"), *plot = qog_test_path("best.svg");
    json_t *answer = qog_test_answer(JOB("-n", "1", QOG_SOLVE, circle, BLIND, "--time", "1000",
                                         "--target", TOUR_LENGTH, "-o", file, "--plot", plot, ":",
                                         "-n", "1", QOG_SOLVE, circle, "--time", "1000"));
    assert_string_equal(qog_test_string(answer, "end"), "target");
    assert_true(qog_test_number(answer, "length") == strtod(TOUR_LENGTH, NULL));
    assert_true(qog_test_number(answer, "exchanges") >= 1);
    QOG_ASSERT_CONTAINS(qog_test_read(plot, NULL), "length " TOUR_LENGTH);

    /* Only rank 0 reads the start, and only rank 1 has the target. */
    answer = qog_test_answer(JOB("-n", "1", QOG_SOLVE, circle, BLIND, "--sweeps", "1", "--start",
                                 qog_test_format("@%s", file), ":", "-n", "1", QOG_SOLVE, circle,
                                 BLIND, "--sweeps", "1", "--target", TOUR_LENGTH));
    assert_string_equal(qog_test_string(answer, "end"), "target");
    qog_test_server_stop(&usual);
}

static int compare_lengths(const void *a, const void *b) {
    return (int)(*(const double *)a - *(const double *)b);
}

static void colonies_give_the_best_tours_of_their_seeds(void **state) {
    (void)state;
    double lengths[8];
    for (int rank = 0; rank < 4; rank++) {
        const char *seed = qog_test_format("%lld", 5 + rank * 4294967296LL);
        json_t *alone = qog_test_answer(QOG_RUN("qog-solve", "--json", circle, BLIND, "--sweeps",
                                                "3", "--solutions", "2", "--seed", seed));
        for (int k = 0; k < 2; k++)
            lengths[2 * rank + k] = qog_test_number(json_array_get(alone, (size_t)k), "length");
    }
    qsort(lengths, 8, sizeof *lengths, compare_lengths);
    json_t *answers = qog_test_answer(JOB("-n", "4", QOG_SOLVE, circle, BLIND, "--sweeps", "3",
                                          "--solutions", "2", "--seed", "5"));
    for (size_t k = 0; k < 2; k++)
        assert_true(qog_test_number(json_array_get(answers, k), "length") == lengths[k]);
}

/* Only rank 1 has the target, and three sweeps cannot reach it. */
static void every_rank_gets_the_start(void **state) {
    (void)state;
    const char *start = qog_test_path("start.csv");
    json_t *good =
        qog_test_answer(QOG_RUN("qog-solve", "--json", glass, "--set", "n=1000", "--sweeps", "100",
                                "--replicas", "2", "--seed", "1", "-o", start));
    const char *target = qog_test_format("%.0f", qog_test_number(good, "objective"));
    json_t *answer =
        qog_test_answer(JOB("-n", "1", QOG_SOLVE, glass, "--set", "n=1000", SHORT, "--seed", "1",
                            "--start", qog_test_format("@%s", start), ":", "-n", "1", QOG_SOLVE,
                            glass, SHORT, "--target", target));
    assert_string_equal(qog_test_string(answer, "end"), "target");
}

/* The servers' program notes its flags, and runs on the CPU whatever they say. */
static const char *servers_started_by(const char *const *words) {
    const char *log = qog_test_write("started", "");
    const char *program = qog_test_write(
        "qogd", qog_test_format("#!/bin/sh\necho \"$OMPI_COMM_WORLD_RANK $*\" >>'%s'\n"
                                "exec '%s' \"$1\" --backend cpu\n",
                                log, qog_test_program("qogd")));
    assert_int_equal(chmod(program, 0700), 0);
    setenv("QOG_SERVER_PROGRAM", program, 1);
    qog_test_output output = job_run(words, NULL);
    unsetenv("QOG_SERVER_PROGRAM");
    assert_true(qog_test_number(qog_test_answer(output), "ranks") == 4);
    return qog_test_read(log, NULL);
}

static void ranks_take_the_gpus_in_turn_and_each_gpu_gets_one_server(void **state) {
    (void)state;
    skip_if_sanitized();
    const char *started = servers_started_by(
        QOG_LIST("-n", "4", VARIABLE, "VISIBLE_GPUS=both", QOG_SOLVE, glass, SHORT));
    QOG_ASSERT_CONTAINS(started, "0 --joinable --backend cuda --device GPU-aaaa\n");
    QOG_ASSERT_CONTAINS(started, "1 --joinable --backend cuda --device GPU-bbbb\n");
    assert_int_equal(count_of(started, "\n"), 2);
}

/* Ranks 0 and 1 see only the second GPU, as their first, and the user's server is on that one. */
static void a_running_server_is_matched_by_uuid(void **state) {
    (void)state;
    skip_if_sanitized();
    qog_test_server usual = qog_test_server_start(NULL);
    const char *started = servers_started_by(
        QOG_LIST("-n", "2", VARIABLE, "VISIBLE_GPUS=second", VARIABLE, "SERVERS_GPU=GPU-bbbb",
                 QOG_SOLVE, glass, SHORT, ":", "-n", "2", VARIABLE, "VISIBLE_GPUS=both", VARIABLE,
                 "SERVERS_GPU=GPU-bbbb", QOG_SOLVE, glass, SHORT));
    assert_string_equal(started, "2 --joinable --backend cuda --device GPU-aaaa\n");
    qog_test_server_stop(&usual);
}

static void the_servers_uuid_is_that_of_its_device(void **state) {
    (void)state;
    qog_connect_options options = {.size = sizeof options, .start = QOG_START_PRIVATE};
    qog_server *server;
    qog_server_info *info;
    qog_device_list *list;
    QOG_ASSERT_OK(qog_server_connect(&options, &server));
    QOG_ASSERT_OK(qog_server_status(server, &info));
    QOG_ASSERT_OK(qog_device_list_read(&list));
    bool on_gpu = strcmp(info->backend, "cuda") == 0;
    assert_string_equal(info->uuid, on_gpu ? list->devices[0]->uuid : "");
    qog_free(list);
    qog_free(info);
    qog_server_close(server);
}

int main(int argc, char **argv) {
    backend = argc > 1 ? argv[1] : backend;
    bool on_gpu = strcmp(backend, "cuda") == 0;
    if ((on_gpu && !qog_test_has_gpu()) || !jobs_prepare())
        return QOG_TEST_SKIPPED;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(four_ranks_give_the_best_of_their_seeds_from_standard_input),
        cmocka_unit_test(only_rank_0_touches_files_and_a_sweep_gives_distinct_solutions),
        cmocka_unit_test(a_rank_takes_up_anothers_best_and_its_target_ends_all),
        cmocka_unit_test(a_colony_takes_up_anothers_tour),
        cmocka_unit_test(colonies_give_the_best_tours_of_their_seeds),
        cmocka_unit_test(the_servers_uuid_is_that_of_its_device),
    };
    const struct CMUnitTest on_cpu[] = {
        cmocka_unit_test(every_rank_gets_the_start),
        cmocka_unit_test(ranks_take_the_gpus_in_turn_and_each_gpu_gets_one_server),
        cmocka_unit_test(a_running_server_is_matched_by_uuid),
    };
    int failures = cmocka_run_group_tests(anywhere, NULL, NULL);
    if (!on_gpu)
        failures += cmocka_run_group_tests(on_cpu, NULL, NULL) + test_failures();
    return failures > 0;
}
