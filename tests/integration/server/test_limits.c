/* Past each stated limit the server refuses, names the limit, and goes on serving. */
#include "fixture.h"

#include "line.h"
#include "text.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#define ASSERT_OVER(call, limit)                         \
    do {                                                 \
        QOG_ASSERT_STATUS(call, QOG_LIMIT);              \
        QOG_ASSERT_CONTAINS(qog_error_message(), limit); \
    } while (0)

static qog_line line;

static void dial(void) {
    QOG_ASSERT_OK(qog_line_dial(&line, daemon_under_test.socket));
}

static void assert_serves(void) {
    qog_model *model = load_pattern(NULL, 9, 2);
    qog_view *view = acquire(model, NULL);
    assert_pattern(view, 2);
    qog_view_release(view);
    qog_model_close(model);
}

static qog_status try_source(const char *source, qog_model **model) {
    qog_recipe *recipe;
    QOG_ASSERT_OK(qog_recipe_create(source, NULL, &recipe));
    qog_status status = qog_model_load(server, recipe, NULL, model);
    qog_recipe_free(recipe);
    return status;
}

static qog_status ask_to_load(Qog__Recipe *recipe, qog_outgoing *frame) {
    recipe->has_source = true;
    recipe->source = "data c[n]\nbinary x\nminimize c[0] * x\n";
    QOG_ASSERT_OK(qog_outgoing_pack(frame, &QOG_ASKING(LOAD, load, Load, .recipe = recipe)->base));
    assert_int_equal(qog_outgoing_send(frame, line.socket), 0);
    qog_outgoing_free(frame);
    return qog_line_hear(&line);
}

static void a_table_past_the_host_limit_is_refused_unread(void **state) {
    (void)state;
    start_server(QOG_LIST("--host-limit", "10MB"));
    dial();
    int64_t count = 50000000;
    int file;
    QOG_ASSERT_OK(qog_sealed_create(&file));
    assert_int_equal(ftruncate(file, count), 0);
    QOG_ASSERT_OK(qog_sealed_finish(file));
    off_t first_hole = lseek(file, 0, SEEK_HOLE); /* reading would fill it */
    qog_outgoing frame = {0};
    Qog__Table table = QOG__TABLE__INIT;
    table.name = "c";
    table.n_shape = 1;
    table.shape = &count;
    table.count = count;
    table.dtype = QOG_I8;
    table.values = qog_outgoing_sealed(&frame, NULL, (size_t)count, file);
    Qog__Recipe recipe = QOG__RECIPE__INIT;
    recipe.n_tables = 1;
    recipe.tables = (Qog__Table *[]){&table};
    ASSERT_OVER(ask_to_load(&recipe, &frame), "table 'c' needs 50 MB of host memory");
    QOG_ASSERT_CONTAINS(qog_error_message(), "--host-limit");
    assert_int_equal(lseek(file, 0, SEEK_HOLE), first_hole);
    close(file);
    qog_line_close(&line);
}

static void a_table_counts_once_until_its_last_version_goes(void **state) {
    (void)state;
    start_server(QOG_LIST("--host-limit", "10MB"));
    static const int8_t zeros[6000000];
    qog_recipe *recipe, *no_changes;
    qog_model *first, *second, *other;
    QOG_ASSERT_OK(qog_recipe_create("data c[n]\nbinary x\nminimize c[0] * x\n", NULL, &recipe));
    QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &no_changes));
    QOG_ASSERT_OK(qog_recipe_set_table(recipe, "c", 1, (int64_t[]){sizeof zeros}, QOG_I8, zeros));
    QOG_ASSERT_OK(qog_model_load(server, recipe, NULL, &first));
    QOG_ASSERT_OK(qog_model_set(first, no_changes, false, &second));
    qog_model_close(first);
    ASSERT_OVER(qog_model_load(server, recipe, NULL, &other), "host limit of 10 MB");
    qog_model_close(second);
    qog_model_close(load_recipe(recipe, NULL));
    qog_recipe_free(no_changes);
}

static void models_and_what_they_compute_count_against_the_host_limit(void **state) {
    (void)state;
    start_server(QOG_LIST("--host-limit", "500kB"));
    qog_model *models[500];
    ASSERT_OVER(try_source("integer y[i in 0..999999] in 0..i % 7\nminimize sum(i) y[i]\n", models),
                "an array that the model computes needs 8 MB");
    size_t count = 0;
    while (count < QOG_COUNT(models) &&
           try_source("binary x\nminimize x\n", &models[count]) == QOG_OK)
        count++;
    assert_in_range(count, 2, QOG_COUNT(models) - 1);
    QOG_ASSERT_CONTAINS(qog_error_message(), "host limit of 500 kB");
    while (count)
        qog_model_close(models[--count]);
    assert_serves();
}

static void sources_requests_and_frames_have_a_size(void **state) {
    (void)state;
    enum { SOURCE = 16 << 20, REQUEST = 64 << 20 };
    char *source = calloc(REQUEST + 1, 1);
    if (!source)
        QOG_TEST_FAIL("out of memory");
    ASSERT_OVER(try_source(memset(source, '#', SOURCE + 1), NULL), "over 16 MiB");
    ASSERT_OVER(try_source(memset(source, '#', REQUEST), NULL), "over the limit of 67.1 MB");
    free(source);
    static const qog_header headers[] = {{QOG_MAGIC, QOG_PROTOCOL, .bytes = 65537},
                                         {QOG_MAGIC, QOG_PROTOCOL, .files = 65}};
    for (size_t k = 0; k < QOG_COUNT(headers); k++) {
        dial();
        assert_int_equal(write(line.socket, &headers[k], sizeof *headers), sizeof *headers);
        QOG_ASSERT_STATUS(qog_line_hear(&line), QOG_INVALID);
        QOG_ASSERT_CONTAINS(qog_error_message(), "limit of 65536 bytes and 64 descriptors");
        qog_line_close(&line);
    }
    assert_serves();
}

/* Each is a way to make a tree so deep that walking it would overflow a thread's stack. */
static void no_depth_of_nesting_ends_the_server(void **state) {
    (void)state;
    static const struct {
        const char *before, *after;
        int depth, lets;
    } ways[] = {{"(", ")", 50000, 1},  {"-", "", 50000, 1},     {"1^", "", 50000, 1},
                {"c[", "]", 50000, 1}, {"", "+c[i]", 50000, 1}, {"", "*c[i]", 50000, 1},
                {"sin(", ")", 150, 30}};
    for (size_t way = 0; way < QOG_COUNT(ways); way++) {
        qog_text source = {0};
        qog_text_print(&source, "binary x[3]\nlet c[i in 0..2] = i\nlet d0[i in 0..2] = i\n");
        for (int let = 0, depth = ways[way].depth; let < ways[way].lets; let++) {
            qog_text_print(&source, "let d%d[i in 0..2] = ", let + 1);
            for (int k = 0; k < depth; k++)
                qog_text_print(&source, "%s", ways[way].before);
            qog_text_print(&source, "d%d[i]", let);
            for (int k = 0; k <= depth; k++)
                qog_text_print(&source, "%s", k < depth ? ways[way].after : "\n");
        }
        qog_text_print(&source, "minimize sum(i) d%d[i] * x[i]\n", ways[way].lets);
        ASSERT_OVER(try_source(source.bytes, NULL), " deep");
        qog_text_free(&source);
    }
    assert_serves();
}

static void a_recipe_has_only_so_many_entries(void **state) {
    (void)state;
    static Qog__Setting *settings[16385];
    Qog__Setting setting = QOG__SETTING__INIT;
    for (size_t k = 0; k < QOG_COUNT(settings); k++)
        settings[k] = &setting;
    Qog__Recipe recipe = QOG__RECIPE__INIT;
    recipe.n_params = QOG_COUNT(settings);
    recipe.params = settings;
    dial();
    ASSERT_OVER(ask_to_load(&recipe, &(qog_outgoing){0}), "limit of 16384 parameters and tables");
    qog_line_close(&line);
}

static void a_connection_holds_and_watches_only_so_much(void **state) {
    (void)state;
    enum { HOLDS = 65536, BATCH = 64, WATCHES = 4096 };
    qog_model_close(load_pattern("p", 3, 1));
    dial();
    const Qog__Request *open = QOG_ASKING(OPEN, open, Named, .name = "p");
    for (int k = 0; k < 2 * HOLDS; k++)
        QOG_ASSERT_OK(k / BATCH % 2 ? qog_line_hear(&line) : qog_line_say(&line, open));
    ASSERT_OVER(qog_line_ask(&line, open), "limit of 65536 open models");
    QOG_ASSERT_OK(qog_line_ask(&line, QOG_ASKING(RELEASE, release, Held, .id = HOLDS)));
    QOG_ASSERT_OK(qog_line_ask(&line, open));
    qog_line_close(&line);
    for (int k = 0; k < WATCHES; k++)
        QOG_ASSERT_OK(qog_server_watch(server, qog_test_format("%d", k)));
    ASSERT_OVER(qog_server_watch(server, "p"), "limit of 4096 names");
    QOG_ASSERT_OK(qog_server_watch(server, NULL));
}

static bool sockets_tell_what_is_unread(void) {
    int ends[2], queued = 0;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(write(ends[0], "", 1), 1);
    ioctl(ends[0], SIOCOUTQ, &queued);
    close(ends[0]);
    close(ends[1]);
    return queued > 0;
}

static void descriptors_do_not_pile_up_behind_a_client_that_does_not_read(void **state) {
    (void)state;
    enum { UNREAD = 64 };
    if (!sockets_tell_what_is_unread()) {
        print_message("skipped: this kernel has no SIOCOUTQ for Unix sockets\n");
        skip();
    }
    qog_model_close(load_pattern("p", 3, 1));
    dial();
    int queued = 0;
    QOG_ASSERT_OK(qog_line_say(&line, QOG_ASKING(OPEN, open, Named, .name = "p")));
    QOG_ASSERT_OK(qog_line_hear(&line));
    Qog__ViewChoice choice = QOG__VIEW_CHOICE__INIT;
    choice.protect = true;
    const Qog__Request *request = QOG_ASKING(ACQUIRE, acquire, Acquire, .pin = 1, .view = &choice);
    for (int k = 0; k <= UNREAD; k++) {
        int before = queued;
        QOG_ASSERT_OK(qog_line_say(&line, request));
        AWAIT(ioctl(line.socket, FIONREAD, &queued) == 0 && queued > before);
    }
    assert_int_equal(status_now().leases, UNREAD);
    for (int k = 0; k < UNREAD; k++)
        QOG_ASSERT_OK(qog_line_hear(&line));
    ASSERT_OVER(qog_line_hear(&line), "limit of 64 unread replies");
    for (int k = 0; k <= UNREAD; k++)
        QOG_ASSERT_OK(qog_line_ask(&line, request));
    qog_line_close(&line);
}

static void long_builds_do_not_keep_a_short_one_waiting(void **state) {
    (void)state;
    static qog_line waiters[33];
    daemon_under_test = qog_test_server_start(
        &(qog_test_server_options){.debug = "",
                                   .flags = QOG_LIST("--work-limit", "0"),
                                   .environment = QOG_LIST("OMP_NUM_THREADS=1")});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    Qog__Recipe recipe = QOG__RECIPE__INIT;
    recipe.has_source = true;
    recipe.source = "binary x[3000]\nminimize sum(i, j, k in 0..200 where i <= j) sin(i * j + k) * "
                    "x[i] * x[j]\n";
    Qog__ViewChoice choice = QOG__VIEW_CHOICE__INIT;
    for (size_t k = 0; k < QOG_COUNT(waiters); k++) {
        QOG_ASSERT_OK(qog_line_dial(&waiters[k], daemon_under_test.socket));
        QOG_ASSERT_OK(qog_line_say(
            &waiters[k], QOG_ASKING(LOAD, load, Load, .recipe = &recipe, .view = &choice)));
    }
    status_now(); /* by its answer, all of those have been taken in */
    assert_serves();
    for (size_t k = 0; k < QOG_COUNT(waiters); k++) {
        assert_int_equal(recv(waiters[k].socket, (char[1]){0}, 1, MSG_DONTWAIT), -1);
        qog_line_close(&waiters[k]);
    }
}

/* A single cell here takes minutes. */
static void a_build_is_cancelled_in_the_middle_of_a_cell(void **state) {
    (void)state;
    daemon_under_test =
        qog_test_server_start(&(qog_test_server_options){.flags = QOG_LIST("--work-limit", "0")});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    qog_model_close(load_source("binary x[3]\nminimize sum(i, j, k in 0..999999, m in 0..999999 "
                                "where i < j) sin(i * k + j * m) * x[i] * x[j]\n",
                                "slow"));
    qog_test_process waiter = spawn_peer("hold", "slow");
    AWAIT(status_now().bytes_used > 0);
    usleep(100000);
    kill_peer(&waiter);
    AWAIT(status_now().bytes_used == 0);
}

static void kernels_that_were_unloaded_come_back(void **state) {
    (void)state;
    qog_test_need_gpu();
    daemon_under_test = qog_test_server_start(
        &(qog_test_server_options){.backend = "cuda", .debug = "poison,offload,forget"});
    QOG_ASSERT_OK(qog_server_connect(NULL, &server));
    for (int round = 1; round < 5; round++) {
        qog_model *model = load_pattern(NULL, 40, round);
        qog_view *view = acquire(model, VIEW(.layout = round % 2 ? QOG_PACKED : QOG_CSR));
        assert_pattern(view, round);
        qog_view_release(view);
        qog_model_close(model);
    }
}

static void callers_hear_when_connections_or_descriptors_run_out(void **state) {
    (void)state;
    enum { FILES = 80 };
    daemon_under_test.socket = qog_test_path("few.sock");
    setenv("QOG_SOCKET", daemon_under_test.socket, 1);
    daemon_under_test.process = qog_test_spawn((qog_test_command){
        .arguments = QOG_LIST("/bin/sh", "-c", "ulimit -n 80 && exec \"$0\" --backend cpu",
                              qog_test_program("qogd"))});
    AWAIT(qog_server_connect(NULL, &server) == QOG_OK);
    int usual_files = qog_test_count_files(daemon_under_test.process.pid);
    qog_server *others[FILES / 2], *refused;
    for (int k = 1; k < FILES / 2; k++)
        QOG_ASSERT_OK(qog_server_connect(NULL, &others[k]));
    ASSERT_OVER(qog_server_connect(NULL, &refused), "limit of 40 connections");
    for (int k = 1; k < FILES / 2; k++)
        qog_server_close(others[k]);
    AWAIT(qog_test_count_files(daemon_under_test.process.pid) <= usual_files);
    dial();
    qog_status status = QOG_OK;
    for (int k = 0; k < FILES && status == QOG_OK; k++)
        status = qog_line_ask(&line, QOG_ASKING(DRAFT, draft, Draft, .bits = 2));
    ASSERT_OVER(status, "`ulimit -n`");
    for (int k = 0; k < 2; k++)
        ASSERT_OVER(qog_server_connect(NULL, &refused), "limit of open files");
    qog_line_close(&line);
    AWAIT(status_now().bytes_used == 0);
    QOG_ASSERT_OK(qog_server_connect(NULL, &others[0]));
    qog_server_close(others[0]);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_table_past_the_host_limit_is_refused_unread),
        BARE_TEST(a_table_counts_once_until_its_last_version_goes),
        BARE_TEST(models_and_what_they_compute_count_against_the_host_limit),
        TEST(sources_requests_and_frames_have_a_size),
        TEST(no_depth_of_nesting_ends_the_server),
        TEST(a_recipe_has_only_so_many_entries),
        TEST(a_connection_holds_and_watches_only_so_much),
        TEST(descriptors_do_not_pile_up_behind_a_client_that_does_not_read),
        BARE_TEST(long_builds_do_not_keep_a_short_one_waiting),
        BARE_TEST(a_build_is_cancelled_in_the_middle_of_a_cell),
        BARE_TEST(kernels_that_were_unloaded_come_back),
        BARE_TEST(callers_hear_when_connections_or_descriptors_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
