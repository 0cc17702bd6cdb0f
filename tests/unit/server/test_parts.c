/* The parts of the server that stand alone: flags, the pool and the workers. */
#include "support.h"

#include "fail.h"
#include "number.h"
#include "options.h"
#include "pool.h"
#include "workers.h"

#include <semaphore.h>

static qog_daemon_options parsed;

static qog_status parse(const char *flag, const char *value) {
    char *arguments[] = {"qogd", (char *)flag, (char *)value};
    return qog_daemon_options_parse(value ? 3 : 2, arguments, &parsed);
}

static void sizes_are_read_as_people_write_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t bytes; /* 0 if it is refused */
    } cases[] = {{"4096", 4096},
                 {"2k", 2048},
                 {"512M", 512 << 20},
                 {"1.5GiB", 3 << 29},
                 {"2 MB", 2000000},
                 {"1e9", 1000000000},
                 {"0", 0},
                 {"-1G", 0},
                 {"G", 0},
                 {"3Gb/s", 0},
                 {"1e30", 0},
                 {"", 0}};
    for (size_t k = 0; k < QOG_COUNT(cases); k++) {
        QOG_ASSERT_STATUS(parse("--memory-limit", cases[k].text),
                          cases[k].bytes ? QOG_OK : QOG_INVALID);
        assert_int_equal(parsed.memory_limit, cases[k].bytes);
    }
}

static void wrong_flags_and_unsupported_ones_differ(void **state) {
    (void)state;
    QOG_ASSERT_OK(parse("--device=1", NULL));
    assert_string_equal(parsed.device, "1");
    assert_true(parsed.work_limit == 60);
    QOG_ASSERT_OK(parse("--work-limit", "0.5"));
    assert_true(parsed.work_limit == 0.5);
    QOG_ASSERT_STATUS(parse("--work-limit", "soon"), QOG_INVALID);
    QOG_ASSERT_STATUS(parse("--socket", NULL), QOG_INVALID);
    QOG_ASSERT_STATUS(parse("--sock", "a"), QOG_INVALID);
    QOG_ASSERT_STATUS(parse("--backend", "metal"), QOG_INVALID);
    QOG_ASSERT_OK(parse("--backend", "opencl"));
    QOG_ASSERT_STATUS(parse("--state-dir", ""), QOG_INVALID);
    QOG_ASSERT_STATUS(parse("--state-dir=state", "--private"), QOG_INVALID);
}

static qog_pool pool;

/* Each solution has one byte of the user's own, and one of slack. */
static void start_pool(qog_sense sense) {
    const qog_variable own = {.kind = QOG_BINARY, .bit_count = 1};
    const qog_variable slack = {.kind = QOG_SLACK, .first_bit = 1, .bit_count = 1};
    qog_pool_init(&pool, &(qog_model_info){.sense = sense,
                                           .variable_count = 2,
                                           .variables = (const qog_variable *[]){&own, &slack}});
}

static int64_t offer(int own, int slack, bool feasible, qog_wide objective) {
    qog_pool_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        QOG_TEST_FAIL("out of memory");
    const uint8_t solution[] = {(uint8_t)own, (uint8_t)slack};
    entry->result = (qog_result){.energy = qog_number_from_whole(slack),
                                 .objective = qog_number_from_whole(objective),
                                 .feasible = feasible,
                                 .solution = qog_arena_copy(&entry->arena, solution, 2, 1)};
    return qog_pool_offer(&pool, entry);
}

static void the_pool_keeps_the_best_few_in_either_sense(void **state) {
    (void)state;
    for (int maximize = 0; maximize < 2; maximize++) {
        start_pool(maximize ? QOG_MAXIMIZE : QOG_MINIMIZE);
        /* These objectives are all one double. */
        for (int k = 0; k < 101; k++)
            offer(k * 37 % 101, 0, true, ((qog_wide)1 << 70) + k * 37 % 101);
        assert_int_equal(pool.count, QOG_POOL_SIZE);
        for (int k = 0; k < QOG_POOL_SIZE; k++)
            assert_int_equal(pool.entries[k]->result.solution[0], maximize ? 100 - k : k);
        qog_pool_clear(&pool);
    }
}

static void the_pool_puts_feasible_first_and_keeps_no_twins(void **state) {
    (void)state;
    start_pool(QOG_MINIMIZE);
    assert_int_equal(offer(1, 0, false, -100), 1);
    assert_int_equal(offer(2, 5, true, 7), 2);
    assert_int_equal(offer(2, 3, true, 7), 0);
    assert_int_equal(offer(2, 4, true, 7), 0);
    assert_int_equal(pool.count, 2);
    assert_memory_equal(pool.entries[0]->result.solution, "\2\3", 2);
    qog_pool_clear(&pool);
}

static sem_t gate, finished;

static void wait_at_gate(qog_work *work) {
    (void)work;
    sem_wait(&gate);
}

static void pass(qog_work *work) {
    (void)work;
}

static void note_finish(void *context) {
    sem_post(context);
}

static void short_work_overtakes_long_and_the_rest_queues(void **state) {
    (void)state;
    qog_workers *workers;
    qog_work slow = {.run = wait_at_gate}, quick[50];
    QOG_ASSERT_OK(
        qog_workers_create((qog_workers_options){2, 1e-4, note_finish, &finished, 0, 0}, &workers));
    qog_workers_give(workers, &slow);
    for (size_t k = 0; k < QOG_COUNT(quick); k++) {
        quick[k] = (qog_work){.run = pass};
        qog_workers_give(workers, &quick[k]);
    }
    for (size_t k = 0; k < QOG_COUNT(quick); k++) {
        sem_wait(&finished);
        assert_ptr_equal(qog_workers_take(workers), &quick[k]);
    }
    assert_null(qog_workers_take(workers));
    sem_post(&gate);
    sem_wait(&finished);
    assert_ptr_equal(qog_workers_take(workers), &slow);
    qog_workers_free(workers);
}

static void old_work_makes_way_until_every_thread_has_some(void **state) {
    (void)state;
    qog_workers *workers;
    qog_work slow[3], quick = {.run = pass}, extra = {.run = pass};
    QOG_ASSERT_OK(
        qog_workers_create((qog_workers_options){3, 0, note_finish, &finished, 1, 0.01}, &workers));
    for (int k = 0; k < 3; k++) {
        slow[k] = (qog_work){.run = wait_at_gate};
        qog_workers_give(workers, &slow[k]);
        if (!k)
            continue;
        qog_workers_give(workers, k == 1 ? &quick : &extra);
        sem_wait(&finished);
        assert_ptr_equal(qog_workers_take(workers), k == 1 ? &quick : &extra);
    }
    assert_true(!quick.refused && extra.refused);
    for (int k = 0; k < 3; k++) {
        sem_post(&gate);
        sem_wait(&finished);
        assert_false(qog_workers_take(workers)->refused);
    }
    qog_workers_free(workers);
}

int main(void) {
    sem_init(&gate, 0, 0);
    sem_init(&finished, 0, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(wrong_flags_and_unsupported_ones_differ),
        cmocka_unit_test(the_pool_keeps_the_best_few_in_either_sense),
        cmocka_unit_test(the_pool_puts_feasible_first_and_keeps_no_twins),
        cmocka_unit_test(short_work_overtakes_long_and_the_rest_queues),
        cmocka_unit_test(old_work_makes_way_until_every_thread_has_some),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
