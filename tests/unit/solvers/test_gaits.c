/* The settings that simulated bifurcation takes from a matrix. */
#include "fail.h"
#include "gaits.h"
#include "qubo.h"

#include <math.h>

enum { BITS = 40, REPLICAS = 9 };

/* At the walls, the pull on a bit has to be a multiple of its field, linear term and all, or the
 * oscillators would come to rest in another model's minima. */
static void the_pull_at_the_walls_follows_the_fields(void **unused) {
    (void)unused;
    const double units[] = {1, 0x1p-600, 0x1p600};
    for (size_t k = 0; k < QOG_COUNT(units); k++) {
        qog_test_qubo qubo =
            qog_test_qubo_random((qog_test_shape){BITS, BITS, 0.5, 50, units[k]}, 1);
        qog_test_qubo_place(&qubo, &qog_cpu_engine, k % 2, QOG_F64);
        qog_gaits gaits;
        QOG_ASSERT_OK(qog_gaits_create(&qubo.space, REPLICAS, 1, &gaits));
        uint8_t state[BITS];
        for (int bit = 0; bit < BITS; bit++)
            state[bit] = qog_test_uniform(k, (uint64_t)bit) < 0.5;
        for (int bit = 0; bit < BITS; bit++) {
            double product = 0, gain = gaits.drives[bit].gain * gaits.levels;
            for (int64_t at = qubo.row_start[bit]; at < qubo.row_start[bit + 1]; at++)
                product += qubo.coupling[at] * (state[qubo.column[at]] ? 1 : -1);
            double pull = gain * product + gaits.drives[bit].bias;
            assert_true(gain * units[k] > 1e-3 && gain * units[k] < 1e-2);
            assert_true(fabs(pull - 2 * gain * qog_test_qubo_field(&qubo, state, bit)) < 1e-12);
        }
        qog_gaits_free(&gaits);
        qog_test_qubo_free(&qubo);
    }
}

static void replicas_start_in_all_three_forms(void **unused) {
    (void)unused;
    qog_test_qubo qubo = qog_test_qubo_random((qog_test_shape){BITS, BITS, 0.5, 50, 1}, 1);
    qog_test_qubo_place(&qubo, &qog_cpu_engine, true, QOG_I8);
    qog_gaits gaits;
    QOG_ASSERT_OK(qog_gaits_create(&qubo.space, REPLICAS, 1, &gaits));
    int discrete = 0, generalised = 0;
    for (int replica = 0; replica < REPLICAS; replica++) {
        discrete += gaits.gaits[replica].discrete == 1;
        generalised += gaits.gaits[replica].chaos > 0;
    }
    assert_int_equal(discrete, REPLICAS / 3);
    assert_int_equal(generalised, REPLICAS / 3);
    qog_gaits_free(&gaits);
    qog_test_qubo_free(&qubo);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pull_at_the_walls_follows_the_fields),
        cmocka_unit_test(replicas_start_in_all_three_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
