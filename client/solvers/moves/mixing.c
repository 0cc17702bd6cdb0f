/* What chains do together between runs. */
#include "mixing.h"

#include "chain_bits.h"
#include "fail.h"
#include "resample.h"

#include <math.h>
#include <stdlib.h>

/* The energy that its moves go by. */
static double felt_energy(const qog_chains *chains, int32_t k) {
    const qog_chain *chain = &chains->chains[k];
    return qog_breach_charge(&chain->breach, chain->energy, chains->job.price);
}

qog_status qog_chains_resample(qog_chains *chains, double cooling, uint32_t key, int32_t *parents) {
    int32_t count = chains->job.count;
    double *energies = malloc((size_t)count * sizeof *energies);
    if (!energies)
        return QOG_NO_MEMORY();
    for (int32_t k = 0; k < count; k++)
        energies[k] = felt_energy(chains, k);
    qog_resample(count, energies, cooling, key * 0x1p-32, parents);
    free(energies);
    return qog_chains_inherit(chains, parents);
}

/* The first place of a ladder, or past the last one, their number. */
static int32_t find_ladder(int32_t count, int32_t ladder) {
    int32_t ladders = count < QOG_LADDER_RUNGS ? 1 : count / QOG_LADDER_RUNGS;
    return (int32_t)((int64_t)count * ladder / ladders);
}

void qog_chains_line_up(qog_chains *chains, double hot, double cold, int32_t *rungs) {
    int32_t count = chains->job.count;
    for (int32_t ladder = 0, first = 0, end; first < count; first = end) {
        end = find_ladder(count, ++ladder);
        for (int32_t k = first; k < end; k++) {
            double along = end - first > 1 ? (double)(k - first) / (end - first - 1) : 0.5;
            chains->chains[k].temperature = hot * pow(cold / hot, along);
            rungs[k] = k;
        }
    }
}

void qog_chains_exchange(qog_chains *chains, uint32_t key, int32_t *rungs) {
    int32_t count = chains->job.count;
    for (int32_t ladder = 0, first = 0, end; first < count; first = end) {
        end = find_ladder(count, ++ladder);
        for (int32_t k = first; k + 1 < end; k++) {
            qog_chain *hot = &chains->chains[rungs[k]], *cold = &chains->chains[rungs[k + 1]];
            double temperature = hot->temperature;
            double gain = (1 / cold->temperature - 1 / temperature) *
                          (felt_energy(chains, rungs[k + 1]) - felt_energy(chains, rungs[k]));
            if (qog_draw_at(key, k).chance * 0x1p-32 >= exp(gain))
                continue;
            hot->temperature = cold->temperature;
            cold->temperature = temperature;
            int32_t chain = rungs[k];
            rungs[k] = rungs[k + 1];
            rungs[k + 1] = chain;
        }
    }
}
