/* qog-cluster as a user runs it, and its suite in qog-bench. */
#include "answers.h"
#include "clustering.h"

#include <fcntl.h>
#include <png.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *towns(void) {
    return qog_test_write("towns.csv", "name,id,east,kind,=north\n"
                                       "Ayr,1,0,old,0\n"
                                       "=1+1,2,20,old,20\n"
                                       "007,3,1,,0\n"
                                       "\"Bray, Co\",4,21,new,20.5\n"
                                       "Cork,5,0,new,1\n"
                                       "Deal,6,20,new,21\n"
                                       "Ely,7,1,old,1\n");
}

static void it_names_its_columns_and_keeps_row_labels_as_text(void **unused) {
    (void)unused;
    const char *labels = qog_test_path("labels.csv"), *tracks = qog_test_path("tracks.csv");
    qog_test_output output = QOG_RUN("qog-cluster", towns(), "--json", "-o", labels,
                                     "--trajectories", tracks, "--frames", "30");
    json_t *answer = qog_test_answer(output);
    QOG_ASSERT_CONTAINS(output.err, "the coordinates are east, =north\n");
    QOG_ASSERT_CONTAINS(output.err, "leaving out column 2 (id)");
    QOG_ASSERT_MEMBER(answer, "columns", "[\"east\",\"=north\"]");
    QOG_ASSERT_MEMBER(answer, "clusters", "2");
    QOG_ASSERT_MEMBER(answer, "labels", "[0,1,0,1,0,1,0]");
    assert_true(json_number_value(json_object_get(answer, "sigma")) > 0);
    assert_string_equal(qog_test_read(labels, NULL),
                        "point,cluster\nAyr,0\n\"'=1+1\",1\n\"'007\",0\n\"Bray, Co\",1\nCork,0\n"
                        "Deal,1\nEly,0\n");
    const char *text = qog_test_read(tracks, NULL);
    QOG_ASSERT_CONTAINS(text, "point,cluster,frame,east,\"'=north\"\nAyr,0,0,0,0\nAyr,0,1,0.");
    QOG_ASSERT_CONTAINS(text, "\n\"Bray, Co\",1,0,21,20.5\n");
    QOG_ASSERT_CONTAINS(text, "\nEly,0,30,0.");
}

static void with_no_server_it_runs_a_private_one(void **unused) {
    (void)unused;
    const char *socket = qog_test_path("absent.sock");
    qog_test_output output = qog_test_run((qog_test_command){
        QOG_LIST("qog-cluster", "-", "-o", "-", "--socket", socket),
        .input =
            qog_test_write("plain.txt", "0\t0\r\n9\t\t9\r\n0\t1\r\n9\t8\r\n1\t0.5\r\n8\t9\r\n")});
    assert_int_equal(output.status, 0);
    assert_string_equal(output.out, "point,cluster\n0,0\n1,1\n2,0\n3,1\n4,0\n5,1\n");
    assert_int_equal(QOG_RUN("qogctl", "status", "--socket", socket).status, QOG_NO_SERVER);
}

/* The mean x of the pixels that have about this colour, in the large panel. */
static double find_hue(const png_image *image, const uint8_t (*pixels)[3], const uint8_t hue[3]) {
    double sum = 0, count = 0;
    for (uint32_t k = 0; k < image->width * image->height * 3 / 4; k++) {
        bool alike = k % image->width < image->width * 4 / 5;
        for (int channel = 0; channel < 3; channel++)
            alike &= abs(pixels[k][channel] - hue[channel]) < 32;
        sum += alike ? k % image->width : 0;
        count += alike;
    }
    return sum / count;
}

static void the_plot_shows_each_cluster_in_its_own_colour_and_place(void **unused) {
    (void)unused;
    static const char *const picks[] = {"east", "east,5", "east,5,id"};
    for (size_t k = 0; k < QOG_COUNT(picks); k++) {
        const char *path = qog_test_path("towns.png");
        qog_test_output output =
            QOG_RUN("qog-cluster", towns(), "--plot", path, "--columns", picks[k], "--sigma", "4");
        QOG_ASSERT_CONTAINS(output.out, "clusters    2\n");
        png_image image = {.version = PNG_IMAGE_VERSION};
        assert_true(png_image_begin_read_from_file(&image, path));
        void *pixels = calloc((size_t)image.width * image.height, 3);
        assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
        double blue = find_hue(&image, pixels, (uint8_t[]){0, 110, 190});
        double orange = find_hue(&image, pixels, (uint8_t[]){230, 120, 0});
        free(pixels);
        assert_true((k < 2 ? orange - blue : fabs(orange - blue)) > image.width / 3.0);
    }
}

static void assert_refused(qog_test_output output, const char *part) {
    QOG_ASSERT_CONTAINS(output.err, part);
    assert_int_equal(output.status, QOG_INVALID);
    assert_string_equal(output.out, "");
}

static void bad_input_gets_its_cause_and_leaves_files_alone(void **unused) {
    (void)unused;
    const char *old = qog_test_write("old.csv", "kept");
    assert_refused(
        QOG_RUN("qog-cluster", qog_test_write("gap.csv", "x,y\n1,2\n3,\n5,6\n7,8\n"), "-o", old),
        "gap.csv:3: the cell in column 2 (y) is empty");
    assert_refused(QOG_RUN("qog-cluster", qog_test_write("two.csv", "x,y\n1,2\n3,4\n"), "-o", old),
                   "too few points to cluster (2)");
    assert_string_equal(qog_test_read(old, NULL), "kept");
    assert_refused(QOG_RUN("qog-cluster", old, "-o", old), "is an input");
    assert_refused(QOG_RUN("qog-cluster", towns(), "--plot", "a.svg"), "use .png");
    assert_refused(QOG_RUN("qog-cluster", towns(), "-o", old, "--trajectories", old), "its own");
    assert_refused(QOG_RUN("qog-cluster", towns(), "-o", qog_test_path("new.csv"), "--trajectories",
                           qog_test_path("./new.csv")),
                   "its own");
    const char *pipe = qog_test_path("pipe");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    int reader = open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_refused(QOG_RUN("qog-cluster", towns(), "-o", pipe, "--trajectories", pipe), "its own");
    close(reader);
    assert_refused(QOG_RUN("qog-cluster", towns(), "--columns", "east,kind"), "4 holds text");
}

static void a_plot_is_not_sent_to_a_terminal(void **unused) {
    (void)unused;
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && unlockpt(terminal) == 0);
    assert_refused(QOG_RUN("/bin/sh", "-c", "exec \"$@\" >\"$0\"", ptsname(terminal),
                           qog_test_program("qog-cluster"), towns(), "--plot", "-"),
                   "a terminal cannot show a PNG");
    close(terminal);
}

static void the_benchmarks_pass_their_checks(void **unused) {
    (void)unused;
    json_t *answer = qog_test_answer(QOG_RUN("qog-bench", "cluster", "--shrink", "8000", "--json"));
    json_t *cases = json_object_get(answer, "cases");
    assert_int_equal(json_array_size(cases), 5);
    assert_true(json_real_value(json_object_get(json_array_get(cases, 0), "over_bare_ratio")) > 1);
    assert_true(json_real_value(json_object_get(json_array_get(cases, 2), "frame_seconds")) > 0);
    assert_true(json_real_value(json_object_get(json_array_get(cases, 4), "eigen_seconds")) > 0);
}

int test_program(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_names_its_columns_and_keeps_row_labels_as_text),
        cmocka_unit_test(with_no_server_it_runs_a_private_one),
        cmocka_unit_test(the_plot_shows_each_cluster_in_its_own_colour_and_place),
        cmocka_unit_test(bad_input_gets_its_cause_and_leaves_files_alone),
        cmocka_unit_test(a_plot_is_not_sent_to_a_terminal),
        cmocka_unit_test(the_benchmarks_pass_their_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
