/* The solve suite's checks that the annealers sample what they should. */
#include "bench.h"
#include "sampling.h"

static const qog_solve_options annealing = {
    .method = "sa", .replicas = 100000, .sweeps = 40, .temperature = 6};
/* Its last sweep ends with a trade at the coldest rung, so no later one hides a wrong rule. */
static const qog_solve_options tempering = {
    .method = "pt", .replicas = 200000, .sweeps = 104, .temperature = 6};
static const qog_solve_options quantum = {.method = "sqa",
                                          .replicas = 8192,
                                          .sweeps = 300,
                                          .trotters = 24,
                                          .temperature = 4,
                                          .transverse_field = 6};

static qog_status run_sampling(bench *context, const bench_case *item, problem *made) {
    (void)made;
    qog_solve_options options = *(const qog_solve_options *)item->detail;
    options.seed = (uint64_t)context->seed;
    options.replicas = options.replicas / context->shrink + 1;
    sampling_fit fit;
    QOG_TRY(sampling_measure(context->server, item->layout, options, &fit));
    report_figure("samples", (double)fit.samples);
    report_figure("energy", fit.energy);
    report_figure("exact_energy", fit.exact_energy);
    report_goal("chi_square", fit.chi_square, GOAL_AT_MOST, SAMPLING_CHI_SQUARE_LIMIT);
    if (options.transverse_field > 0)
        report_figure("classical_chi_square", fit.classical_chi_square);
    return QOG_OK;
}

/* clang-format off */
const bench_case exactness_cases[] = {
    {"boltzmann-sa-sparse", run_sampling, .layout = QOG_CSR,       .detail = &annealing},
    {"boltzmann-sa-dense",  run_sampling, .layout = QOG_SYMMETRIC, .detail = &annealing},
    {"boltzmann-pt-sparse", run_sampling, .layout = QOG_CSR,       .detail = &tempering},
    {"boltzmann-pt-dense",  run_sampling, .layout = QOG_SYMMETRIC, .detail = &tempering},
    {"five-spins-sparse",   run_sampling, .layout = QOG_CSR,       .detail = &quantum},
    {"five-spins-dense",    run_sampling, .layout = QOG_SYMMETRIC, .detail = &quantum},
    {0},
};
/* clang-format on */
