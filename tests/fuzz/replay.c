/* Stands in for libFuzzer: gives a target each file of its corpus, whole and cut short. */
#include "fuzz.h"
#include "support.h"

#include <errno.h>
#include <glob.h>
#include <string.h>

enum { CUTS = 8 };

static void no_file_of_the_corpus_breaks_a_promise(void **state) {
    (void)state;
    glob_t found;
    const char *target = program_invocation_short_name + strlen("test_corpus_");
    assert_int_equal(glob(qog_test_format("tests/fuzz/corpus/%s/*", target), 0, NULL, &found), 0);
    for (size_t k = 0; k < found.gl_pathc; k++) {
        size_t size;
        const char *bytes = qog_test_read(found.gl_pathv[k], &size);
        print_message("%s\n", found.gl_pathv[k]);
        for (size_t cut = 1; cut <= CUTS; cut++) {
            size_t length = size * cut / CUTS;
            uint8_t *copy = malloc(length + !length); /* so that ASan sees a read past the end */
            if (!copy)
                QOG_TEST_FAIL("out of memory");
            LLVMFuzzerTestOneInput(memcpy(copy, bytes, length), length);
            free(copy);
        }
    }
    globfree(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_file_of_the_corpus_breaks_a_promise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
