/* Reading what the programs answer: their JSON, and their refusals. */
#include "answers.h"

#include <string.h>

qog_test_output qog_test_succeed(const char *const *arguments) {
    qog_test_output output = qog_test_run((qog_test_command){.arguments = arguments});
    if (output.status != 0)
        QOG_TEST_FAIL("%s %s exited with %d: %s", arguments[0], arguments[1], output.status,
                      output.err);
    return output;
}

json_t *qog_test_parse(const char *text) {
    static json_t *kept;
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!value)
        QOG_TEST_FAIL("%s, in: %s", error.text, text);
    kept = kept ? kept : json_array();
    json_array_append_new(kept, value);
    return value;
}

json_t *qog_test_answer(qog_test_output output) {
    if (output.status != 0)
        QOG_TEST_FAIL("exit status %d: %s%s", output.status, output.out, output.err);
    return qog_test_parse(output.out);
}

void qog_test_refuse(int status, const char *part, const char *const *arguments) {
    qog_test_output output = qog_test_run((qog_test_command){.arguments = arguments});
    const char *newline = strchr(output.err, '\n');
    if (output.status != status || *output.out || !strstr(output.err, part) ||
        !strstr(output.err, "; ") || !newline || newline[1])
        QOG_TEST_FAIL("wanted status %d and one line with \"%s\", but got %d: %s%s", status, part,
                      output.status, output.out, output.err);
}

const char *qog_test_member(const json_t *object, const char *key) {
    char *text = json_dumps(json_object_get(object, key),
                            JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(12));
    if (!text)
        QOG_TEST_FAIL("the key %s is missing", key);
    const char *kept = qog_test_format("%s", text);
    free(text);
    return kept;
}

double qog_test_number(const json_t *object, const char *key) {
    if (!json_is_number(json_object_get(object, key)))
        QOG_TEST_FAIL("%s is %s, not a number", key, qog_test_member(object, key));
    return json_number_value(json_object_get(object, key));
}

const char *qog_test_string(const json_t *object, const char *key) {
    if (!json_is_string(json_object_get(object, key)))
        QOG_TEST_FAIL("%s is %s, not a string", key, qog_test_member(object, key));
    return json_string_value(json_object_get(object, key));
}
