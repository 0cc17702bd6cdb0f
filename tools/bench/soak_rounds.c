/* Soak cases of many rounds, over which memory and descriptors must stay flat. */
#include "soak.h"

#include "clock.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

enum { STRETCHES = 50, GROWTH_BYTES = 1000000, PATIENCE_SECONDS = 30, SMALL_BITS = 40 };

typedef qog_status one_round(soak *run, int number);

static int64_t count_files(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", (int)pid);
    DIR *folder = opendir(path);
    int64_t count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

typedef struct usage {
    int64_t server_bytes, client_bytes, device_bytes, server_files, client_files;
} usage;

/* Once the server has caught up with the clients that have left. */
static qog_status read_usage(soak *run, int64_t usual_files, usage *now) {
    qog_server_info info;
    QOG_TRY(qog_line_dial(&run->line, run->socket)); /* callers are taken in order */
    qog_line_close(&run->line);
    QOG_TRY(soak_await_empty(run, &info));
    QOG_TRY(soak_read_status(run, &info));
    double deadline = qog_clock_seconds() + PATIENCE_SECONDS;
    while (count_files(run->pid) > usual_files && qog_clock_seconds() < deadline)
        usleep(1000);
    *now = (usage){process_bytes(run->pid, "VmRSS"), process_bytes(getpid(), "VmRSS"),
                   run->context->plain->device_bytes_used(), count_files(run->pid),
                   count_files(getpid())};
    return QOG_OK;
}

/* Other programs change the device's figure too, but a leak shows in most stretches. */
static qog_status play_stretches(soak *run, one_round *play, double *device_growth) {
    double growths[STRETCHES];
    for (int stretch = 0, round = 0; stretch < STRETCHES; stretch++) {
        int64_t before = run->context->plain->device_bytes_used();
        for (; round < run->rounds * (stretch + 1) / STRETCHES; round++)
            QOG_TRY(play(run, round));
        growths[stretch] = (double)(run->context->plain->device_bytes_used() - before);
    }
    *device_growth = sort_for_median(growths, STRETCHES) * STRETCHES;
    return QOG_OK;
}

static qog_status stay_flat(soak *run, one_round *play) {
    usage before, after;
    double device_growth;
    for (int round = 0; round < run->rounds / 10 + 16; round++)
        QOG_TRY(play(run, round));
    QOG_TRY(read_usage(run, INT64_MAX, &before));
    QOG_TRY(play_stretches(run, play, &device_growth));
    QOG_TRY(read_usage(run, before.server_files, &after));
    report_goal("server_growth_bytes", (double)(after.server_bytes - before.server_bytes),
                GOAL_AT_MOST, GROWTH_BYTES);
    report_goal("client_growth_bytes", (double)(after.client_bytes - before.client_bytes),
                GOAL_AT_MOST, GROWTH_BYTES);
    if (run->on_gpu) {
        report_figure("device_growth_bytes", (double)(after.device_bytes - before.device_bytes));
        report_goal("steady_device_growth_bytes", device_growth, GOAL_AT_MOST, 0);
    }
    QOG_TRY(soak_want_none("server_descriptors_gained", after.server_files - before.server_files));
    QOG_TRY(soak_want_none("client_descriptors_gained", after.client_files - before.client_files));
    return soak_finish_empty(run);
}

static qog_status build_and_drop(soak *run, int number) {
    QOG_TRY(soak_load(run->server, "p", SMALL_BITS, number % 100 + 1, &run->model));
    QOG_TRY(qog_view_acquire(run->model, SOAK_VIEW(.protect = number % 4 == 0), &run->views[0]));
    QOG_TRY(qog_model_drop(run->server, "p"));
    bool right = soak_weight(run->views[0]) == number % 100 + 1;
    soak_let_go(run);
    return right ? QOG_OK : QOG_FAIL(QOG_FAILED, "a view has a wrong cell; please report this");
}

qog_status soak_build_and_drop(soak *run) {
    return stay_flat(run, build_and_drop);
}

/* A header and a descriptor, with none of the body that it promises. */
static qog_status say_half(qog_line *line) {
    qog_outgoing frame = {0};
    qog_outgoing_file(&frame, STDERR_FILENO, false);
    qog_status status =
        qog_outgoing_pack(&frame, &QOG_ASKING(OPEN, open, Named, .name = "p")->base);
    frame.size = status == QOG_OK ? sizeof(qog_header) : 0;
    qog_outgoing_send(&frame, line->socket);
    qog_outgoing_free(&frame);
    return status;
}

static qog_status get_partway(qog_line *line, int way) {
    Qog__Recipe recipe = QOG__RECIPE__INIT;
    recipe.has_source = true;
    recipe.source = "binary x[4]\nminimize sum(i, j) (i + j) * x[i] * x[j]";
    Qog__ViewChoice choice = QOG__VIEW_CHOICE__INIT;
    const Qog__Request *load = QOG_ASKING(LOAD, load, Load, .recipe = &recipe, .view = &choice);
    switch (way) {
    case 0: return say_half(line);
    case 1: return qog_line_say(line, load);
    case 2: return qog_line_ask(line, load);
    case 3: return qog_line_ask(line, QOG_ASKING(DRAFT, draft, Draft, .bits = 4));
    case 4: return qog_line_ask(line, QOG_ASKING(WATCH, watch, Watch, .all = true));
    case 5: return qog_line_say(line, QOG_ASKING(WATCH, watch, Watch, .name = "p"));
    default: return QOG_OK;
    }
}

static qog_status connect_and_vanish(soak *run, int number) {
    enum { WAYS = 8 };
    QOG_TRY(qog_line_connect(&run->line, run->socket));
    if (number % WAYS < WAYS - 1)
        QOG_TRY(qog_line_hear(&run->line));
    QOG_TRY(get_partway(&run->line, number % WAYS));
    qog_line_close(&run->line);
    return QOG_OK;
}

qog_status soak_connect_and_vanish(soak *run) {
    return stay_flat(run, connect_and_vanish);
}
