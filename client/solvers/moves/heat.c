/* The temperature of chains that are annealed, and the price at which they break inequalities.
 *
 * The matrix's cells say little about either, since the largest are penalties that no move pays.
 * So both are steered by what the chains do. The temperature is set so that uphill moves become
 * rarer at a steady pace, and a sample of the costs of moves at local minima gives it a start.
 *
 * The weights of inequalities wall the feasible states in, and the good ones lie along those walls.
 * So chains may cross them, at the price that keeps them inside for a share of the time. */
#include "heat.h"

#include "chain_bits.h"
#include "fail.h"

#include <math.h>
#include <stdlib.h>

/* Moves in a sweep for each slot in play: uphill ones when hot and when cold, and the most that
 * cost nothing. */
static const double HOT_MOVES = 0.25, COLD_MOVES = 0.006, LEVEL_MOVES = 0.5;

/* Factors on those. A path has many moves that differ little. Along a wall the cheapest moves count
 * for more, so the anneal ends colder. */
static const double HOTTER = 8, PATH_SCALE = 10, WALLED_COLD = 0.2;

/* Shares of an anneal: from the top down to the hot end, and at the end to settle the cheapest
 * moves. */
static const double LEAD = 0.15, TAIL = 0.04, TAIL_COOLING = 4;

static const double INSIDE = 0.12; /* the share of the time */

/* How far a logarithm is turned in one stage, for each unit of a miss. */
static const double TEMPERATURE_GAIN = 0.08, PRICE_GAIN = 0.1;

enum { SAMPLED_SWEEPS = 8, LEAST_SAMPLE = 1 << 12, MOST_SAMPLE = 1 << 20 };

/* Costs are counted by their leading bits, in 16 bins to the octave. */
enum { OCTAVES = 64, BINS_PER_OCTAVE = 16, BINS = OCTAVES * BINS_PER_OCTAVE };

typedef struct spectrum {
    double count[BINS], sum[BINS];
    double uphill, level, largest;
} spectrum;

static void count_costs(const double *costs, int64_t count, double noise, spectrum *into) {
    for (int64_t k = 0; k < count; k++)
        into->largest = costs[k] > into->largest ? costs[k] : into->largest;
    for (int64_t k = 0; k < count; k++) {
        into->level += fabs(costs[k]) <= noise;
        if (!(costs[k] > noise))
            continue;
        int exponent;
        double share = costs[k] / into->largest, fraction = frexp(share, &exponent);
        int bin = (1 - exponent) * BINS_PER_OCTAVE + (int)((1 - fraction) * 2 * BINS_PER_OCTAVE);
        bin = bin < BINS ? bin : BINS - 1;
        into->count[bin]++;
        into->sum[bin] += share;
        into->uphill++;
    }
}

/* The temperature at which so many of the sample's uphill moves would be made. */
static double find_temperature(const spectrum *costs, double moves) {
    double low = -OCTAVES, high = 0;
    for (int halving = 0; halving < 12; halving++) {
        double middle = (low + high) / 2, beta = exp2(-middle), made = 0;
        for (int bin = 0; bin < BINS; bin++) {
            double count = costs->count[bin];
            made += count > 0 ? count * exp(-beta * costs->sum[bin] / count) : 0;
        }
        *(made < moves ? &low : &high) = middle;
    }
    return exp2(high) * costs->largest;
}

/* Of bits that are free, those with the rarer value are in play. */
static qog_status count_in_play(qog_chains *chains, double *count) {
    const qog_moveset *set = chains->set;
    QOG_TRY(qog_chains_fetch(chains, 0, false));
    int32_t bits[2] = {0};
    for (int32_t k = 0; k < set->board.slot_count; k++) {
        if (set->slots[k].kind == QOG_SLOT_CHOICE && set->slots[k].values == 2)
            bits[chains->values[k]]++;
    }
    *count = fmax(set->movers - fmax(bits[0], bits[1]), fmax(set->movers / 16.0, 1));
    return QOG_OK;
}

qog_status qog_heat_measure(qog_chains *chains, qog_heat *heat) {
    const qog_moveset *set = chains->set;
    double in_play, sweep = (double)set->sweep;
    QOG_TRY(count_in_play(chains, &in_play));
    double wanted = fmin(fmax(SAMPLED_SWEEPS * sweep, LEAST_SAMPLE), MOST_SAMPLE);
    int64_t each = (int64_t)ceil(wanted / chains->job.count), count = each * chains->job.count;
    double *costs = malloc((size_t)count * sizeof *costs);
    chains->job.price = 0; /* which leaves the walls out of the costs */
    qog_status status = costs ? qog_chains_sample(chains, each, costs) : QOG_NO_MEMORY();
    spectrum found = {0};
    for (int64_t k = 0; status == QOG_OK && set->board.walled && k < count; k++)
        costs[k] = fabs(costs[k]);
    if (status == QOG_OK)
        count_costs(costs, count, set->board.noise, &found);
    free(costs);

    double visits = (double)count * in_play / sweep, scale = set->board.near ? PATH_SCALE : 1;
    double unit = fmin(scale * visits, (found.uphill + 1) / 4);
    double level_chance = fmin(LEVEL_MOVES * visits / (found.level + 1), 1);
    *heat = (qog_heat){1, 1, 1, unit / (double)count,
                       .level_chance = (uint32_t)(UINT32_MAX * level_chance)};
    if (found.uphill > 0) {
        heat->guess = find_temperature(&found, HOT_MOVES * unit / 2);
        heat->price = find_temperature(&found, found.uphill / 2);
        if (set->board.walled) /* which hid how few of those moves are open */
            heat->guess = sqrt(heat->guess * heat->price);
        heat->top = fmax(heat->guess, found.largest / 2);
    }
    return status;
}

static void set_temperature(qog_heat *heat, double temperature, qog_chains *chains) {
    heat->temperature = temperature;
    qog_chains_set_temperature(chains, temperature);
}

void qog_heat_begin(qog_heat *heat, qog_heat_start start, qog_chains *chains) {
    heat->lead = start == QOG_HEAT_TOP && !chains->set->board.walled ? LEAD : 0;
    heat->first_rate = heat->unit * HOT_MOVES;
    heat->last_rate = heat->unit * COLD_MOVES * (chains->set->board.walled ? WALLED_COLD : 1);
    if (start == QOG_HEAT_WARM)
        heat->first_rate = sqrt(heat->first_rate * heat->last_rate);
    else if (start != QOG_HEAT_HOT)
        heat->first_rate *= HOTTER;
    heat->progress = 0;
    heat->hot = heat->cold = heat->guess * (start == QOG_HEAT_WARM  ? 0.25
                                            : start == QOG_HEAT_HOT ? 1
                                                                    : 2);
    set_temperature(heat, heat->lead > 0 ? heat->top : heat->hot, chains);
    chains->job.level_chance = heat->level_chance;
    chains->job.price = heat->price;
}

/* Takes the chains' tallies, and clears them. */
static qog_tally collect(qog_chains *chains) {
    qog_tally sum = {0};
    for (int32_t k = 0; k < chains->job.count; k++) {
        qog_tally *tally = &chains->chains[k].tally;
        sum.proposals += tally->proposals;
        sum.climbs += tally->climbs;
        sum.inside += tally->inside;
        *tally = (qog_tally){0};
    }
    return sum;
}

/* `haste` is 1 for a stage. */
static void steer_price(const qog_tally *tally, double haste, qog_chains *chains) {
    double inside = (double)tally->inside / fmax((double)tally->proposals, 1);
    double price = chains->job.price * exp(haste * PRICE_GAIN * fmax(1 - inside / INSIDE, -2));
    chains->job.price = fmin(fmax(price, 0x1p-500), 0x1p500);
}

void qog_heat_hold(qog_chains *chains) {
    qog_tally tally = collect(chains);
    steer_price(&tally, 1, chains);
}

void qog_heat_steer(qog_heat *heat, double progress, qog_chains *chains) {
    qog_tally tally = collect(chains);
    double step = progress - heat->progress, haste = fmin(step * QOG_HEAT_STAGES, 2);
    heat->progress = progress;
    if (progress < heat->lead) {
        set_temperature(heat, heat->top * pow(heat->hot / heat->top, progress / heat->lead),
                        chains);
        return;
    }
    steer_price(&tally, haste, chains);
    if (progress > 1 - TAIL) {
        set_temperature(heat, heat->temperature * pow(TAIL_COOLING, -step / TAIL), chains);
        return;
    }
    double along = (progress - heat->lead) / (1 - TAIL - heat->lead);
    double wanted =
        (double)tally.proposals * heat->first_rate * pow(heat->last_rate / heat->first_rate, along);
    double miss = fmin(fmax(log((wanted + 1) / ((double)tally.climbs + 1)), -2), 2);
    set_temperature(heat, fmin(heat->temperature * exp(haste * TEMPERATURE_GAIN * miss), heat->top),
                    chains);
    heat->cold = heat->temperature;
    heat->hot = along < 0.1 ? heat->temperature : heat->hot;
}
