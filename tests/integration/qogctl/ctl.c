/* Runs qogctl as a user would, and reads its answers. */
#include "ctl.h"

#include <math.h>
#include <string.h>

enum { MOST_BITS = 22 };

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

void qog_test_assert_near(double got, double wanted, const char *what) {
    if (!(fabs(got - wanted) <= 1e-9))
        QOG_TEST_FAIL("%s is %.17g, not %.17g", what, got, wanted);
}

/* Gives bits from `first` on every value. `field` is what setting each would add. */
static void search(int n, double cells[][MOST_BITS], int first, uint32_t state, double energy,
                   const double *field, double *lowest, uint32_t *best) {
    if (energy < *lowest) {
        *lowest = energy;
        *best = state;
    }
    for (int i = first; i < n; i++) {
        double next[MOST_BITS];
        for (int j = i + 1; j < n; j++)
            next[j] = field[j] + cells[i][j];
        search(n, cells, i + 1, state | 1U << i, energy + field[i], next, lowest, best);
    }
}

json_t *qog_test_ground_state(const char *name) {
    double cells[MOST_BITS][MOST_BITS];
    double field[MOST_BITS];
    const char *text = CTL("export", name).out;
    int n = 0;
    for (const char *at = text; *at; at++)
        n += *at == '\n';
    if (n < 1 || n > MOST_BITS)
        QOG_TEST_FAIL("%s has %d bits", name, n);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            char *end;
            cells[i][j] = strtod(text, &end);
            text = end + 1;
        }
        field[i] = cells[i][i];
    }
    double lowest = INFINITY;
    uint32_t best = 0;
    search(n, cells, 0, 0, 0, field, &lowest, &best);
    char bits[MOST_BITS + 1] = "";
    for (int i = 0; i < n; i++)
        bits[i] = best >> i & 1 ? '1' : '0';
    json_t *result = CTL_JSON("eval", name, "--bits", bits);
    if (!json_is_true(json_object_get(result, "feasible")))
        QOG_TEST_FAIL("the lowest state of %s, %s, is infeasible", name, bits);
    return result;
}
