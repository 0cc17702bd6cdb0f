/* Runs qogctl as a user would, and reads its answers. */
#include "ctl.h"

#include <math.h>
#include <string.h>

enum { MOST_BITS = 22 };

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
