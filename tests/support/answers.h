/* Reading what the programs answer: their JSON, and their refusals. */
#ifndef QOG_TESTS_ANSWERS_H
#define QOG_TESTS_ANSWERS_H

#include "support.h"

#include <jansson.h>

/* Fails unless the program exits with 0. */
qog_test_output qog_test_succeed(const char *const *arguments);

/* Fails unless the program exits with `status`, prints no result, and ends with one line that has
 * `part`, a cause and a remedy. */
void qog_test_refuse(int status, const char *part, const char *const *arguments);

/* Parses one JSON value, which lasts until the process ends. */
json_t *qog_test_parse(const char *text);

/* The same for what a program printed, which must have exited with 0. */
json_t *qog_test_answer(qog_test_output output);

/* A member, which must exist: as compact JSON such as "[1,2]", as a number, or as a string. */
const char *qog_test_member(const json_t *object, const char *key);
double qog_test_number(const json_t *object, const char *key);
const char *qog_test_string(const json_t *object, const char *key);

#define QOG_ASSERT_MEMBER(object, key, wanted) \
    assert_string_equal(qog_test_member(object, key), wanted)

#endif
