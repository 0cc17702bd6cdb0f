/* Temperatures for an anneal, from the model's own coefficients.
 *
 * The sizes of the coefficients alone mislead: under penalties nothing moves at the objective's
 * scale, and among real numbers the smallest is arbitrary. What a flip costs at a local minimum
 * does tell. From those costs follows how many flips a sweep would make there at any temperature.
 * Most of the anneal lies between where a good share of the state flips and where hardly any of it
 * does. A quick start from higher melts the stiffest bits, and a quick end settles the softest. */
#include "schedule.h"

#include <math.h>

/* Flips in a sweep, for each bit that has the rarer value, at the two ends of the main stretch. */
static const double HOT_FLIPS = 0.3, COLD_FLIPS = 1e-3;

/* How much faster the start and the end cool. */
static const double HASTE = 8;

/* Costs are counted in bins, by how many eighths of an octave they lie below the largest. */
enum { BINS_PER_OCTAVE = 8, BINS = 64 * BINS_PER_OCTAVE };

typedef struct spectrum {
    double count[BINS];
    double uphill; /* of all bins */
    int last;      /* that is not empty */
} spectrum;

static double bin_cost(int bin) {
    return exp2(-(double)bin / BINS_PER_OCTAVE);
}

/* The temperature, over the largest cost, at which a sweep makes so many uphill flips. */
static double find_temperature(const spectrum *costs, double flips) {
    double low = log2(bin_cost(costs->last) / 32), high = 0;
    for (int halving = 0; halving < 14; halving++) {
        double middle = (low + high) / 2, beta = exp2(-middle), made = 0;
        for (int bin = 0; bin <= costs->last; bin++)
            made += costs->count[bin] > 0 ? costs->count[bin] * exp(-bin_cost(bin) * beta) : 0;
        *(made < flips ? &low : &high) = middle;
    }
    return exp2(high);
}

static double uphill_cost(const qog_landscape *landscape, const uint8_t *state, const double *field,
                          int64_t bit) {
    double cost = state[bit] ? -field[bit] : field[bit];
    return cost > landscape->noise[bit] ? cost : 0;
}

static qog_schedule join_knots(const double *relative, double scale) {
    qog_schedule schedule = {0};
    for (int k = 0; k < QOG_SCHEDULE_KNOTS; k++)
        schedule.temperature[k] = relative[k] * scale;
    for (int k = 1; k < QOG_SCHEDULE_KNOTS; k++) {
        double length = log(relative[k - 1] / relative[k]);
        schedule.progress[k] = schedule.progress[k - 1] + (k == 2 ? length + 0.1 : length / HASTE);
    }
    for (int k = 1; k < QOG_SCHEDULE_KNOTS; k++)
        schedule.progress[k] /= schedule.progress[QOG_SCHEDULE_KNOTS - 1];
    return schedule;
}

qog_schedule qog_schedule_derive(const qog_landscape *landscape, const uint8_t *state,
                                 const double *field) {
    double largest = 0, set = 0;
    for (int64_t bit = 0; bit < landscape->bits; bit++) {
        largest = fmax(largest, uphill_cost(landscape, state, field, bit));
        set += state[bit];
    }
    if (largest == 0) /* a plateau says nothing */
        return join_knots((const double[]){1, 0.5, 0.02, 0.001}, landscape->spread);

    spectrum costs = {0};
    for (int64_t bit = 0; bit < landscape->bits; bit++) {
        double cost = uphill_cost(landscape, state, field, bit);
        if (cost == 0)
            continue;
        int bin = (int)fmin(0.5 + BINS_PER_OCTAVE * log2(largest / cost), BINS - 1);
        costs.count[bin]++;
        costs.uphill++;
        costs.last = bin > costs.last ? bin : costs.last;
    }
    double rarer = fmax(fmin(fmin(set, (double)landscape->bits - set), costs.uphill), 1);
    double hot = find_temperature(&costs, HOT_FLIPS * rarer);
    double cold = find_temperature(&costs, COLD_FLIPS * rarer);
    double top = fmax(hot, fmax(0.25, fmin(0.25 * landscape->spread / largest, 0x1p64)));
    double bottom = fmin(cold / 2, bin_cost(costs.last) / 4);
    return join_knots((const double[]){top, hot, cold, bottom}, largest);
}

double qog_schedule_temperature(const qog_schedule *schedule, double progress) {
    int k = 1;
    while (k + 1 < QOG_SCHEDULE_KNOTS && progress >= schedule->progress[k])
        k++;
    double along = fmin((progress - schedule->progress[k - 1]) /
                            (schedule->progress[k] - schedule->progress[k - 1]),
                        1);
    return pow(schedule->temperature[k - 1], 1 - along) * pow(schedule->temperature[k], along);
}
