/* The streaming writer: its numbers, and that it replaces a file only with a complete one. */
#include "support.h"

#include "infile.h"
#include "output.h"

#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int count_files(void) {
    int count = 0;
    DIR *folder = opendir(qog_test_folder());
    if (!folder)
        QOG_TEST_FAIL("the folder cannot be listed");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void write_a_megabyte(qog_output *output) {
    for (int k = 0; k < 1 << 17; k++)
        qog_output_bytes(output, "1234567,", 8);
}

static void numbers_are_the_shortest_that_read_back(void **state) {
    (void)state;
    static const double values[] = {-0.0,      -12,  0.1,   -0.0025,   1234.5678,
                                    0.1 + 0.2, 1e-7, 1e300, 0x1p53 + 2};
    qog_output output;
    const char *path = qog_test_path("numbers");
    QOG_ASSERT_OK(qog_output_open(&output, path, NULL));
    for (size_t k = 0; k < sizeof values / sizeof values[0]; k++) {
        qog_output_real(&output, values[k]);
        qog_output_char(&output, ' ');
    }
    qog_output_whole(&output, INT64_MIN);
    QOG_ASSERT_OK(qog_output_close(&output, QOG_OK));
    assert_string_equal(qog_test_read(path, NULL),
                        "0 -12 0.1 -0.0025 1234.5678 0.30000000000000004 1e-07 1e+300 "
                        "9007199254740994 -9223372036854775808");
}

static void a_file_is_replaced_at_the_end_and_keeps_its_mode_and_links(void **state) {
    (void)state;
    const char *path = qog_test_write("kept", "old");
    const char *link = qog_test_path("link");
    assert_int_equal(chmod(path, 0640) | symlink(path, link), 0);
    qog_output output;
    QOG_ASSERT_OK(qog_output_open(&output, link, NULL));
    write_a_megabyte(&output);
    assert_string_equal(qog_test_read(path, NULL), "old");
    QOG_ASSERT_OK(qog_output_close(&output, QOG_OK));
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    assert_int_equal(about.st_size, 1 << 20);
    assert_int_equal(about.st_mode & 0777, 0640);
}

static void a_failed_write_leaves_the_old_file_and_no_other(void **state) {
    (void)state;
    const char *path = qog_test_write("full", "old");
    int files = count_files();
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    qog_output output;
    qog_status status = qog_output_open(&output, path, NULL);
    write_a_megabyte(&output);
    status = qog_output_close(&output, status);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(status, QOG_FAILED);
    QOG_ASSERT_CONTAINS(qog_error_message(), "free some space");
    assert_string_equal(qog_test_read(path, NULL), "old");
    assert_int_equal(count_files(), files);
}

static void a_killed_writer_leaves_the_old_file(void **state) {
    (void)state;
    const char *path = qog_test_write("killed", "old");
    pid_t child = fork();
    if (!child) {
        qog_output output;
        if (qog_output_open(&output, path, NULL) != QOG_OK)
            _exit(1);
        write_a_megabyte(&output);
        raise(SIGKILL);
    }
    int how;
    assert_int_equal(waitpid(child, &how, 0), child);
    assert_true(WIFSIGNALED(how));
    assert_string_equal(qog_test_read(path, NULL), "old");
}

static void a_name_that_ends_in_gz_is_gzipped(void **state) {
    (void)state;
    const char *path = qog_test_path("m.csv.gz");
    qog_output output;
    QOG_ASSERT_OK(qog_output_open(&output, path, NULL));
    qog_output_bytes(&output, "1,2,3\n", 6);
    QOG_ASSERT_OK(qog_output_close(&output, QOG_OK));
    assert_memory_equal(qog_test_read(path, NULL), "\x1f\x8b", 2);
    qog_infile file;
    QOG_ASSERT_OK(qog_infile_open(&file, path, NULL));
    assert_int_equal(file.head_length, 6);
    assert_memory_equal(file.head, "1,2,3\n", 6);
    qog_infile_close(&file);
}

static void a_path_that_leads_nowhere_is_refused(void **state) {
    (void)state;
    qog_output output;
    QOG_ASSERT_STATUS(
        qog_output_close(&output, qog_output_open(&output, qog_test_path("no/m.csv"), NULL)),
        QOG_INVALID);
    QOG_ASSERT_STATUS(qog_output_close(&output, qog_output_open(&output, qog_test_folder(), NULL)),
                      QOG_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_the_shortest_that_read_back),
        cmocka_unit_test(a_file_is_replaced_at_the_end_and_keeps_its_mode_and_links),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_no_other),
        cmocka_unit_test(a_killed_writer_leaves_the_old_file),
        cmocka_unit_test(a_name_that_ends_in_gz_is_gzipped),
        cmocka_unit_test(a_path_that_leads_nowhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
