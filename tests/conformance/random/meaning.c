/* Holds what the server made of a puzzle against the naive evaluator, state by state. */
#include "meaning.h"

#include "landscape.h"
#include "session.h"

#include <math.h>
#include <string.h>

/* Past this many bits, each state is evaluated with its best added bits and with random ones. */
enum { EXHAUSTIVE_BITS = 11, MOST_OWN_BITS = 12 };

#define WRONG(...) QOG_FAIL(QOG_FAILED, __VA_ARGS__)

typedef struct trial {
    puzzle *made;
    const qog_structure *structure;
    landscape land;
    int own_bits;
    int first_bit[MOST_ARRAYS][MOST_ELEMENTS + 1];
    verdict found;

    double best_safe;  /* the least energy of the states that are feasible beyond doubt */
    double best_kept;  /* the matrix's least among feasible states */
    double best_other; /* and among the others */
} trial;

static bool near(double a, double b, double noise) {
    return fabs(a - b) <= noise + 1e-12 * fabs(b);
}

/* The bits of a log encoding must reach each whole number in the range, and no other. */
static bool spans(const int64_t *weights, int count, int width) {
    uint64_t reached = 1;
    for (int bit = 0; bit < count; bit++) {
        if (weights[bit] < 1 || weights[bit] > width)
            return false;
        reached |= reached << weights[bit];
    }
    return reached == (2ULL << width) - 1 && (count == 0 || 1 << (count - 1) <= width);
}

static bool has_right_bits(const trial *run, const array *item, int element, int first, int count) {
    int width = (int)(item->most[element] - item->least[element]);
    if (item->fixed[element] || item->kind != QOG_INTEGER)
        return count == !item->fixed[element];
    if (item->encoding == QOG_LOG)
        return spans(run->structure->bit_weight + first, count, width);
    return count == width + (item->encoding == QOG_ONEHOT) || (width == 0 && count == 0);
}

/* Bits are numbered in order of declaration, row-major, and the added ones come last. */
static qog_status number_bits(trial *run, const qog_model_info *info) {
    size_t listed = 0;
    int bit = 0;
    for (array *item = NULL; (item = puzzle_next(run->made, ROLE_VARIABLE, item)); listed++) {
        const qog_variable *told = listed < info->variable_count ? info->variables[listed] : NULL;
        if (!told || strcmp(told->array->name, item->name) != 0 || told->kind != item->kind ||
            told->first_bit != bit)
            return WRONG("%s is not described rightly", item->name);
        int *first = run->first_bit[item->number];
        for (int element = 0; element < item->count; element++) {
            first[element] = bit;
            while (bit < told->first_bit + told->bit_count &&
                   run->structure->bit_element[bit] == element)
                bit++;
            if (!has_right_bits(run, item, element, first[element], bit - first[element]))
                return WRONG("element %d of %s has the wrong bits", element, item->name);
        }
        first[item->count] = bit;
    }
    run->own_bits = bit;
    return bit <= MOST_OWN_BITS ? QOG_OK : WRONG("the variables take %d bits", bit);
}

static void learn_penalties(puzzle *made, const qog_model_info *info) {
    for (rule *item = made->rules; item < made->rules + made->rule_count; item++) {
        for (size_t at = 0; item->name[0] && at < info->constraint_count; at++) {
            const qog_constraint *told = info->constraints[at];
            if (strcmp(told->name, item->name) != 0)
                continue;
            item->squared = strcmp(told->form, "square") == 0;
            item->square = told->varies ? 0 : told->weight.value;
        }
    }
}

/* Returns false if the bits are no word of the encoding. */
static bool decode_element(const trial *run, array *item, int element, const uint8_t *sample) {
    int first = run->first_bit[item->number][element];
    int count = run->first_bit[item->number][element + 1] - first, ones = 0, last = -1;
    double above = 0;
    for (int bit = 0; bit < count; bit++) {
        if (!sample[first + bit])
            continue;
        ones++;
        last = bit;
        above += item->kind == QOG_INTEGER ? (double)run->structure->bit_weight[first + bit]
                                           : item->most[element] - item->least[element];
    }
    above = item->encoding == QOG_LOG ? above : item->encoding == QOG_ONEHOT ? last : ones;
    if (!item->fixed[element])
        item->values[element] = item->least[element] + (count ? above : 0);
    if (count == 0)
        return true;
    return item->encoding == QOG_ONEHOT ? ones == 1
                                        : item->encoding != QOG_DOMAINWALL || last == ones - 1;
}

static bool decode(const trial *run, const uint8_t *sample) {
    bool valid = true;
    for (array *item = NULL; (item = puzzle_next(run->made, ROLE_VARIABLE, item));)
        for (int element = 0; element < item->count; element++)
            valid &= decode_element(run, item, element, sample);
    return valid;
}

static qog_status check_values(const puzzle *made, const qog_result *result) {
    size_t listed = 0;
    for (role kind = ROLE_VARIABLE; kind <= ROLE_LET; kind++) {
        for (array *item = NULL; (item = puzzle_next(made, kind, item));) {
            if (kind == ROLE_LET && item->degree == 0)
                continue;
            const qog_values *told =
                listed < result->values_count ? result->values[listed++] : NULL;
            if (!told || strcmp(told->array->name, item->name) != 0 || told->count != item->count)
                return WRONG("the values of %s are missing", item->name);
            for (int element = 0; element < item->count; element++)
                if (!near(told->values[element], array_value(made, item, element), 1e-9))
                    return WRONG("element %d of %s is decoded as %g, not %g", element, item->name,
                                 told->values[element], array_value(made, item, element));
        }
    }
    return listed == result->values_count ? QOG_OK : WRONG("there are values of no variable");
}

static bool is_breach(const verdict *found, const qog_violation *told) {
    for (int at = 0; at < found->breach_count && at < MOST_BREACHES; at++) {
        const breach *entry = &found->breaches[at];
        bool same = (!entry->rule->name[0] || strcmp(entry->rule->name, told->constraint) == 0) &&
                    told->rank == entry->rule->over.count &&
                    near(told->amount, entry->amount, 1e-9);
        for (int axis = 0; same && axis < told->rank; axis++)
            same = told->index[axis] == entry->places[axis];
        if (same)
            return true;
    }
    return false;
}

/* What rounding may do to the energy of the state that was judged. */
static double noise_at(const trial *run, bool valid) {
    return run->land.noise + (valid && run->made->decimals ? ROUNDING * run->found.terms : 0);
}

static qog_status check_result(const trial *run, bool valid, const uint8_t *sample,
                               const qog_result *result) {
    const verdict *found = &run->found;
    double energy = landscape_energy(&run->land, sample);
    if (!near(result->energy.value, energy, noise_at(run, valid)))
        return WRONG("the server evaluates the energy as %s, and the matrix gives %.17g",
                     result->energy.text, energy);
    if (result->feasible != (valid && found->breach_count == 0))
        return WRONG("the server calls it %sfeasible", result->feasible ? "" : "in");
    if (!valid)
        return QOG_OK;
    if (!near(result->objective.value, found->objective, 1e-9))
        return WRONG("the objective is %s, not %.17g", result->objective.text, found->objective);
    if (result->violation_count != found->breach_count ||
        (result->violations_listed == 0) != result->feasible)
        return WRONG("%d violations are counted and %zu listed, of %d",
                     (int)result->violation_count, result->violations_listed, found->breach_count);
    for (size_t at = 0; at < result->violations_listed; at++)
        if (!is_breach(found, result->violations[at]))
            return WRONG("%s is not violated by %g at the index given",
                         result->violations[at]->constraint, result->violations[at]->amount);
    return check_values(run->made, result);
}

static qog_status check_least_energy(trial *run, bool valid, double least) {
    const verdict *found = &run->found;
    bool feasible = valid && found->breach_count == 0;
    double *best = feasible ? &run->best_kept : &run->best_other;
    *best = fmin(*best, least);
    if (!valid)
        return QOG_OK;
    if (feasible && !found->borderline)
        run->best_safe = fmin(run->best_safe, found->energy);
    bool same = near(least, found->energy, noise_at(run, valid)),
         more = !same && least > found->energy;
    if (found->costs_more ? more : same || (more && found->borderline))
        return QOG_OK;
    return WRONG("at its best added bits the matrix gives %.17g, and should give %s%.17g", least,
                 found->costs_more ? "more than " : "", found->energy);
}

static qog_status at_sample(qog_status status, const uint8_t *sample, int bits) {
    char text[MOST_BITS + 1] = "";
    for (int bit = 0; bit < bits; bit++)
        text[bit] = sample[bit] ? '1' : '0';
    return QOG_FAIL(status, "at %s: %s", text, qog_error_message());
}

/* Lists `each` samples for every state of the declared variables' bits. */
static void list_samples(trial *run, int each, uint8_t *samples) {
    const landscape *land = &run->land;
    for (int state = 0; state < 1 << land->own_bits; state++) {
        for (int variant = 0; variant < each; variant++, samples += land->bits) {
            int string = state | variant << land->own_bits;
            for (int bit = 0; bit < land->bits; bit++)
                samples[bit] = land->bits <= EXHAUSTIVE_BITS || bit < land->own_bits
                                   ? string >> bit & 1
                                   : draw_bits(&run->made->seed) & 1;
            if (land->bits > EXHAUSTIVE_BITS && variant == 0)
                landscape_settle(land, samples);
        }
    }
}

static qog_status check_state(trial *run, int each, const uint8_t *samples,
                              const qog_result *const *results) {
    const landscape *land = &run->land;
    bool valid = decode(run, samples);
    if (valid)
        puzzle_judge(run->made, &run->found);
    double least = INFINITY;
    for (int variant = 0; variant < each; variant++) {
        const uint8_t *sample = samples + (ptrdiff_t)variant * land->bits;
        least = fmin(least, landscape_energy(land, sample));
        if (check_result(run, valid, sample, results[variant]) != QOG_OK)
            return at_sample(QOG_FAILED, sample, land->bits);
    }
    if (check_least_energy(run, valid, least) != QOG_OK)
        return at_sample(QOG_FAILED, samples, land->own_bits);
    return QOG_OK;
}

static qog_status check_states(trial *run, qog_model *model, tally *done) {
    const landscape *land = &run->land;
    int each = land->bits <= EXHAUSTIVE_BITS ? 1 << (land->bits - land->own_bits) : 2;
    int64_t count = (int64_t)each << land->own_bits;
    uint8_t *samples = allocate(count * land->bits, 1);
    list_samples(run, each, samples);
    qog_result_list *list = NULL;
    qog_status status = qog_model_evaluate(model, samples, (size_t)count, &list);
    if (status == QOG_OK && list->count != (size_t)count)
        status = WRONG("%zu results came back", list->count);
    for (int64_t first = 0; status == QOG_OK && first < count; first += each)
        status = check_state(run, each, samples + first * land->bits, list->results + first);
    qog_free(list);
    free(samples);
    done->searched++;
    done->exhaustive += land->bits <= EXHAUSTIVE_BITS;
    done->strings += count;
    return status;
}

/* A feasible state's least energy is its objective, as checked above. So the matrix's lowest
 * energy is the constrained optimum if every other state lies higher. */
static qog_status check_optimum(const trial *run, tally *done) {
    for (int at = 0; at < run->made->rule_count; at++)
        if (run->made->rules[at].weight && !run->made->rules[at].soft)
            return QOG_OK;
    if (isinf(run->best_safe) || isinf(run->best_other))
        return QOG_OK;
    done->optima++;
    if (run->best_other > run->best_kept + run->land.noise)
        return QOG_OK;
    return WRONG("an automatic weight is too small: an infeasible state has energy %.17g, and the "
                 "optimum %.17g",
                 run->best_other, run->best_kept);
}

qog_status meaning_check(puzzle *made, qog_model *model, const snapshot *matrix, tally *done) {
    trial run = {
        .made = made, .best_safe = INFINITY, .best_kept = INFINITY, .best_other = INFINITY};
    qog_model_summary *summary = NULL;
    qog_structure *structure = NULL;
    qog_status status = qog_model_describe(model, true, &summary);
    if (status == QOG_OK)
        status = qog_model_structure(model, &structure);
    if (status == QOG_OK) {
        run.structure = structure;
        learn_penalties(made, summary->info);
        status = number_bits(&run, summary->info);
    }
    if (status == QOG_OK && landscape_create(&run.land, matrix, run.own_bits)) {
        /* Terms of a weight's size are rounded even if they cancel, and so leave no large cell. */
        for (size_t k = 0; made->decimals && k < summary->info->constraint_count; k++)
            run.land.noise += ROUNDING * summary->info->constraints[k]->weight.value;
        status = check_states(&run, model, done);
        if (status == QOG_OK)
            status = check_optimum(&run, done);
    }
    qog_free(summary);
    qog_free(structure);
    return status;
}
