/* The annealers' samples, and the options that ask for them. */
#include "fail.h"
#include "sampling.h"
#include "solving.h"

#include <math.h>

static sampling_fit fit_of(qog_layout layout, qog_solve_options options) {
    sampling_fit fit;
    options.temperature = options.trotters ? 4 : 6;
    QOG_ASSERT_OK(sampling_measure(server, layout, options, &fit));
    if (!(fit.chi_square < SAMPLING_CHI_SQUARE_LIMIT))
        QOG_TEST_FAIL("%s on %s: chi-square is %g", options.method, qog_layout_name(layout),
                      fit.chi_square);
    return fit;
}

static void a_held_temperature_gives_boltzmann_frequencies(void **unused) {
    (void)unused;
    qog_solve_options options = {.method = "sa", .replicas = 10000, .sweeps = 20};
    assert_int_equal(fit_of(QOG_CSR, options).samples, 10000);
    assert_int_equal(fit_of(QOG_SYMMETRIC, options).samples, 10000);
}

static void trades_leave_the_coldest_rung_at_boltzmann_frequencies(void **unused) {
    (void)unused;
    /* The samples come straight after a trade with the rung above. */
    qog_solve_options options = {.method = "pt", .replicas = 80000, .sweeps = 24};
    assert_int_equal(fit_of(QOG_CSR, options).samples, 10000);
}

static void sqa_agrees_with_exact_diagonalisation_on_five_spins(void **unused) {
    (void)unused;
    qog_solve_options options = {
        .method = "sqa", .replicas = 6000, .sweeps = 150, .trotters = 12, .transverse_field = 6};
    assert_true(fit_of(QOG_CSR, options).classical_chi_square > 4 * SAMPLING_CHI_SQUARE_LIMIT);
    options.replicas = 400;
    assert_true(fit_of(QOG_SYMMETRIC, options).classical_chi_square > SAMPLING_CHI_SQUARE_LIMIT);
}

static void each_replica_has_a_sample_that_the_answer_matches_or_beats(void **unused) {
    (void)unused;
    enum { BITS = 60, REPLICAS = 21 };
    qog_model *model = load(server, NULL, ring_source, BITS);
    const char *const methods[] = {"sa", "pt", "sqa"};
    for (size_t k = 0; k < QOG_COUNT(methods); k++) {
        qog_solve_options options = {.method = methods[k], .replicas = REPLICAS, .sweeps = 60};
        qog_solve_report *plain = solve(model, options);
        assert_true(plain->sample_count == 0 && !plain->samples);
        options.keep_samples = true;
        qog_solve_report *report = solve(model, options);
        assert_memory_equal(report->results[0]->solution, plain->results[0]->solution, BITS);
        assert_int_equal(report->sample_count, REPLICAS);
        assert_memory_not_equal(report->samples, report->samples + BITS, BITS);
        for (int64_t r = 0; r < REPLICAS; r++) {
            int cut = 0;
            for (int bit = 0; bit < BITS; bit++)
                cut +=
                    report->samples[r * BITS + bit] != report->samples[r * BITS + (bit + 1) % BITS];
            assert_in_range(cut, BITS * 3 / 4, (int)report->results[0]->objective.value);
        }
        qog_solve_report_free(plain);
        qog_solve_report_free(report);
    }
    qog_model_close(model);
}

static void options_that_cannot_sample_are_refused(void **unused) {
    (void)unused;
    const struct {
        qog_solve_options options;
        const char *says;
    } refusals[] = {
        {{.method = "sa", .keep_samples = true}, "give sweeps"},
        {{.method = "sa", .temperature = 1}, "give sweeps"},
        {{.method = "tabu", .sweeps = 9, .keep_samples = true}, "sa, pt or sqa"},
        {{.method = "sa", .sweeps = 9, .temperature = -1}, "above 0"},
        {{.method = "pt", .sweeps = 9, .temperature = NAN}, "above 0"},
        {{.method = "sqa", .sweeps = 9, .transverse_field = INFINITY}, "above 0"},
        {{.method = "sa", .sweeps = 9, .transverse_field = 1}, "use sqa"},
        {{.method = "sqa", .trotters = 1}, "even"},
    };
    for (size_t k = 0; k < QOG_COUNT(refusals); k++) {
        qog_solve_options options = refusals[k].options;
        options.size = sizeof options;
        QOG_ASSERT_STATUS(qog_solve_options_check(&options), QOG_INVALID);
        QOG_ASSERT_CONTAINS(qog_error_message(), refusals[k].says);
    }
}

int test_samples(void) {
    const struct CMUnitTest samples[] = {
        cmocka_unit_test(a_held_temperature_gives_boltzmann_frequencies),
        cmocka_unit_test(trades_leave_the_coldest_rung_at_boltzmann_frequencies),
        cmocka_unit_test(sqa_agrees_with_exact_diagonalisation_on_five_spins),
        cmocka_unit_test(each_replica_has_a_sample_that_the_answer_matches_or_beats),
        cmocka_unit_test(options_that_cannot_sample_are_refused),
    };
    return cmocka_run_group_tests(samples, NULL, NULL);
}
