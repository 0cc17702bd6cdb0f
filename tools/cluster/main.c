/* qog-cluster: a front for libqog-cluster. */
#include "answer.h"
#include "console.h"
#include "fail.h"
#include "flags.h"
#include "warming.h"

#include <limits.h>
#include <string.h>

static qog_cluster_options options = {.size = sizeof options, .listener = &qog_console_listener};
static qog_cluster_files files = {.size = sizeof files, .listener = &qog_console_listener};
static const char *columns;
static int64_t threads;

static const qog_option table[] = {
    {"sigma", 0, QOG_OPTION_POSITIVE, &options.sigma, "S",
     "larger makes fewer clusters (default: from neighbours)"},
    {"columns", 0, QOG_OPTION_TEXT, &columns, "A,B,...",
     "the coordinates, by name or by number from 1"},
    {"components", 0, QOG_OPTION_COUNT, &options.components, "K",
     "use K columns of the SVD's U, with rows of length 1"},
    {"pca", 0, QOG_OPTION_FLAG, &options.pca, NULL, "make those the principal components instead"},
    {"basis", 0, QOG_OPTION_COUNT, &options.basis, "N",
     "points that span the states (default: up to 1024)"},
    {"frames", 0, QOG_OPTION_COUNT, &options.frames, "N",
     "(default: until the points settle, up to 1000)"},
    {"time-step", 0, QOG_OPTION_POSITIVE, &options.time_step, "T", "of a frame (default: 1)"},
    {"mass", 0, QOG_OPTION_POSITIVE, &options.mass, "M", "(default: 1 / sigma^2)"},
    {"threads", 0, QOG_OPTION_COUNT, &threads, "N", "on the CPU (default: one for each core)"},
    {"output", 'o', QOG_OPTION_TEXT, &files.labels, "LABELS.csv", "write each point's cluster"},
    {"trajectories", 0, QOG_OPTION_TEXT, &files.trajectories, "FILE",
     "write each point's place in each frame, as CSV"},
    {"tracks", 0, QOG_OPTION_COUNT, &options.tracks, "N", "keep the trajectories of only N points"},
    {"plot", 0, QOG_OPTION_TEXT, &files.plot, "FILE", "draw the points gathering, as a PNG"},
    {0}};

static const qog_command command = {
    .name = "qog-cluster",
    .operands = "POINTS",
    .about =
        "Group points by dynamic quantum clustering.\n"
        "POINTS has a row for each: CSV, TSV, columns set apart by blanks, .npy or .mtx.\n"
        "The method is the subject of US patent 10,169,445, whose status has not been checked;\n"
        "-DQOG_CLUSTER=OFF builds QoG without it.",
    .least = 1,
    .most = 1,
    .tables = {table, qog_json_flag, qog_socket_flag}};

/* Returns whether one of them takes standard output. */
static bool check_outputs(const char *input) {
    const char *paths[] = {files.labels, files.trajectories, files.plot};
    bool takes = false;
    if (qog_cluster_files_check(&files) != QOG_OK)
        qog_console_exit(QOG_INVALID);
    for (size_t k = 0; k < QOG_COUNT(paths); k++) {
        if (!paths[k])
            continue;
        qog_flags_check_output(paths[k], input);
        takes |= strcmp(paths[k], "-") == 0;
    }
    return takes;
}

/* The answer is shown even if a file cannot be written, since it may have taken long. */
static qog_status cluster(qog_server *server, const qog_points *points, bool quiet) {
    qog_cluster_report *report;
    QOG_TRY(qog_points_cluster(server, points, &options, &report));
    qog_status status = qog_cluster_write(points, report, &files);
    if (!quiet)
        (qog_flags.json ? qog_answer_write_json : qog_answer_print)(points, report);
    qog_cluster_report_free(report);
    return status;
}

int main(int argc, char **argv) {
    const char *input = qog_command_parse(&command, argc, argv)->words[0];
    bool quiet = check_outputs(input);
    options.threads = threads < INT_MAX ? (int)threads : INT_MAX;
    if (!options.tracks)
        options.tracks = files.trajectories ? INT64_MAX : files.plot ? QOG_CLUSTER_PLOT_TRACKS : 0;
    qog_server *server = NULL;
    qog_points *points = NULL;
    qog_warming_before_input(&server);
    qog_status status = qog_points_read(input, columns, &qog_console_listener, &points);
    if (status == QOG_OK) {
        qog_answer_note_columns(points);
        status = qog_warming_after_input(&server);
    }
    if (status == QOG_OK)
        status = cluster(server, points, quiet);
    int result = qog_console_finish(status); /* before the wait for a private server to end */
    qog_points_free(points);
    qog_server_close(server);
    qog_warming_finish();
    return result;
}
