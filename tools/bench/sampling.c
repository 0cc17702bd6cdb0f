/* The annealers' samples of five spins, against the exact thermal state. */
#include "sampling.h"

#include "fail.h"

#include <math.h>
#include <qog/qog.h>

enum { SPINS = 5, STATES = 1 << SPINS, JACOBI_PASSES = 12 };

static const char SOURCE[] = "spin s[5]\n"
                             "minimize sum(i, j where i < j) ((3 * i + j * j) % 5 - 2) * s[i] * "
                             "s[j] + sum(i) (i - 2) * s[i]\n";

static void rotate(double *first, double *second, double angle) {
    double turned = cos(angle) * *first - sin(angle) * *second;
    *second = sin(angle) * *first + cos(angle) * *second;
    *first = turned;
}

/* Jacobi's method. The eigenvalues end on the diagonal, and `vectors` starts as the identity. */
static void diagonalise(double matrix[STATES][STATES], double vectors[STATES][STATES]) {
    for (int turn = 0; turn < JACOBI_PASSES * STATES * STATES; turn++) {
        int p = turn / STATES % STATES, q = turn % STATES;
        if (p >= q || matrix[p][q] == 0)
            continue;
        double gap = matrix[q][q] - matrix[p][p];
        double angle = gap == 0 ? M_PI / 4 : atan(2 * matrix[p][q] / gap) / 2;
        for (int k = 0; k < STATES; k++) {
            rotate(&matrix[k][p], &matrix[k][q], angle);
            rotate(&vectors[k][p], &vectors[k][q], angle);
        }
        for (int k = 0; k < STATES; k++)
            rotate(&matrix[p][k], &matrix[q][k], angle);
    }
}

/* The diagonal of exp(-H / T) / Z, for H = E - field * (the sum of sigma_x). */
static void find_chances(const double *energy, double temperature, double field, double *chance) {
    double matrix[STATES][STATES] = {{0}}, vectors[STATES][STATES] = {{0}}, total = 0;
    for (int state = 0; state < STATES; state++) {
        matrix[state][state] = energy[state];
        vectors[state][state] = 1;
        for (int spin = 0; spin < SPINS; spin++)
            matrix[state][state ^ 1 << spin] = -field;
    }
    diagonalise(matrix, vectors);
    for (int state = 0; state < STATES; state++) {
        chance[state] = 0;
        for (int k = 0; k < STATES; k++)
            chance[state] += pow(vectors[state][k], 2) * exp(-matrix[k][k] / temperature);
        total += chance[state];
    }
    for (int state = 0; state < STATES; state++)
        chance[state] /= total;
}

static qog_status read_energies(qog_model *model, double *energy) {
    uint8_t states[STATES * SPINS];
    for (int at = 0; at < STATES * SPINS; at++)
        states[at] = at / SPINS >> at % SPINS & 1;
    qog_result_list *list;
    QOG_TRY(qog_model_evaluate(model, states, STATES, &list));
    for (int state = 0; state < STATES; state++)
        energy[state] = list->results[state]->energy.value;
    qog_free(list);
    return QOG_OK;
}

static qog_status count_samples(qog_model *model, const qog_solve_options *options, double *seen,
                                int64_t *samples) {
    qog_solve_report *report;
    QOG_TRY(qog_model_solve(model, options, &report));
    *samples = report->sample_count;
    for (int64_t k = 0; k < report->sample_count; k++) {
        int state = 0;
        for (int spin = 0; spin < SPINS; spin++)
            state |= report->samples[k * SPINS + spin] << spin;
        seen[state]++;
    }
    qog_solve_report_free(report);
    return QOG_OK;
}

static qog_status fit_samples(qog_model *model, qog_layout layout, const qog_solve_options *options,
                              sampling_fit *fit) {
    /* A search uses the view that a model has. */
    qog_view *view;
    QOG_TRY(qog_view_acquire(
        model,
        &(qog_view_options){.size = sizeof(qog_view_options), .layout = layout, .dtype = QOG_AUTO},
        &view));
    qog_view_release(view);
    double energy[STATES], seen[STATES] = {0}, exact[STATES], classical[STATES];
    QOG_TRY(read_energies(model, energy));
    QOG_TRY(count_samples(model, options, seen, &fit->samples));
    find_chances(energy, options->temperature, options->transverse_field, exact);
    find_chances(energy, options->temperature, 0, classical);
    double samples = (double)fit->samples;
    for (int state = 0; state < STATES; state++) {
        double share = seen[state] / samples;
        fit->chi_square += samples * pow(share - exact[state], 2) / exact[state];
        fit->classical_chi_square += samples * pow(share - classical[state], 2) / classical[state];
        fit->energy += share * energy[state];
        fit->exact_energy += exact[state] * energy[state];
    }
    return QOG_OK;
}

qog_status sampling_measure(qog_server *server, qog_layout layout, qog_solve_options options,
                            sampling_fit *fit) {
    *fit = (sampling_fit){0};
    options.size = sizeof options;
    options.keep_samples = true;
    qog_recipe *recipe;
    qog_model *model;
    QOG_TRY(qog_recipe_create(SOURCE, "five spins", &recipe));
    qog_status status = qog_model_load(server, recipe, NULL, &model);
    qog_recipe_free(recipe);
    QOG_TRY(status);
    status = fit_samples(model, layout, &options, fit);
    qog_model_close(model);
    return status;
}
