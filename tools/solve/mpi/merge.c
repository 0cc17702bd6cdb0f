/* One report from those of all the ranks. */
#include "merge.h"

#include "fail.h"
#include "ranks.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

typedef struct judge {
    qog_sense sense;
    const qog_account *accounts;
    bool by_clock; /* which a search of a set length must not depend on */
} judge;

/* Of ranks with the same score, the others have most likely taken it up from the earliest. */
static int compare_letters(const void *left, const void *right, void *context) {
    const judge *by = context;
    const qog_letter *a = *(qog_letter *const *)left, *b = *(qog_letter *const *)right;
    int order = qog_result_compare(by->sense, &a->score, &b->score);
    double lag =
        by->accounts[a->rank].report.seconds_to_best - by->accounts[b->rank].report.seconds_to_best;
    if (order == 0 && by->by_clock)
        order = (lag > 0) - (lag < 0);
    return order ? order : a->rank != b->rank ? a->rank - b->rank : (int)(a->place - b->place);
}

static qog_status evaluate(qog_model *model, const qog_letter *letter, qog_verdict *verdict) {
    QOG_TRY(letter->is_tour ? qog_model_evaluate_tour(model, (const int32_t *)letter->solution,
                                                      &verdict->measured)
                            : qog_model_evaluate(model, letter->solution, 1, &verdict->list));
    verdict->result = letter->is_tour ? verdict->measured->results[0] : verdict->list->results[0];
    return QOG_OK;
}

static void free_verdict(qog_verdict *verdict) {
    qog_free(verdict->list);
    qog_solve_report_free(verdict->measured);
}

/* What the other rank said of a solution only chooses which are evaluated. */
static qog_status admit(qog_model *model, const qog_letter *letter, qog_merged *merged) {
    qog_verdict verdict = {0};
    qog_status status = evaluate(model, letter, &verdict);
    bool is_new = status == QOG_OK;
    for (size_t k = 0; is_new && k < merged->report.count; k++)
        is_new = !qog_results_have_same_values(verdict.result, merged->results[k]);
    if (!is_new) {
        free_verdict(&verdict);
        return status;
    }
    qog_sense sense = qog_model_sense(model);
    size_t place = merged->report.count++;
    merged->verdicts[place] = verdict;
    for (; place > 0 && qog_result_compare(sense, verdict.result, merged->results[place - 1]) < 0;
         place--)
        merged->results[place] = merged->results[place - 1];
    merged->results[place] = verdict.result;
    if (place == 0 && letter->is_tour)
        merged->report.tour = verdict.measured->tour;
    return QOG_OK;
}

/* Ranks that have exchanged their best all send it, and it need be evaluated only once. */
static bool is_repeat(const qog_letter *letter, const qog_letter *before) {
    return letter->size == before->size &&
           memcmp(letter->solution, before->solution, letter->size) == 0;
}

static qog_status admit_best(qog_model *model, qog_letter *const *letters, size_t count,
                             size_t room, qog_merged *merged) {
    for (size_t k = 1; k < count; k++) {
        if (letters[k]->is_tour != letters[0]->is_tour)
            return qog_exchange_mismatch(letters[k]);
    }
    merged->verdicts = calloc(room, sizeof *merged->verdicts);
    merged->report.results = merged->results = calloc(room, sizeof *merged->results);
    if (!merged->verdicts || !merged->results)
        return QOG_NO_MEMORY();
    for (size_t k = 0; k < count && merged->report.count < room; k++) {
        if (k == 0 || !is_repeat(letters[k], letters[k - 1]))
            QOG_TRY(admit(model, letters[k], merged));
    }
    return QOG_OK;
}

/* A rank that another has stopped says that it was cancelled, which is not why the job ended. */
static qog_solve_end choose_end(const qog_account *accounts, qog_solve_end finders) {
    bool interrupted = false, late = false;
    for (int rank = 0; rank < qog_here.ranks; rank++) {
        if (accounts[rank].report.end == QOG_SOLVE_TARGET)
            return QOG_SOLVE_TARGET;
        interrupted |= accounts[rank].interrupted;
        late |= accounts[rank].report.end == QOG_SOLVE_TIME;
    }
    return interrupted ? QOG_SOLVE_CANCELLED : late ? QOG_SOLVE_TIME : finders;
}

/* The figures of the search are those of the rank that found the best. */
static void describe(const qog_account *accounts, int finder, qog_merged *merged,
                     qog_tally *tally) {
    qog_solve_report *report = &merged->report;
    *report = accounts[finder].report;
    report->count = 0;
    report->method = memcpy(merged->method, accounts[finder].method, sizeof merged->method);
    report->end = choose_end(accounts, report->end);
    *tally = (qog_tally){.ranks = qog_here.ranks, .best_rank = finder};
    for (int rank = 0; rank < qog_here.ranks; rank++) {
        tally->exchanges += accounts[rank].taken_up;
        if (accounts[rank].report.seconds > report->seconds)
            report->seconds = accounts[rank].report.seconds;
    }
}

static qog_status sort_letters(const qog_exchange *exchange, judge by, qog_letter ***letters,
                               size_t *count) {
    for (const qog_letter *letter = exchange->results; letter; letter = letter->next)
        ++*count;
    if (*count == 0)
        return QOG_FAIL(QOG_FAILED, "the job was interrupted before any search had begun; allow "
                                    "it more time");
    *letters = calloc(*count, sizeof **letters);
    if (!*letters)
        return QOG_NO_MEMORY();
    qog_letter **next = *letters;
    for (qog_letter *letter = exchange->results; letter; letter = letter->next)
        *next++ = letter;
    qsort_r(*letters, *count, sizeof **letters, compare_letters, &by);
    return QOG_OK;
}

qog_status qog_merge(const qog_exchange *exchange, const qog_account *accounts,
                     const qog_solve_options *options, qog_merged **merged, qog_tally *tally) {
    size_t room = options->solutions > 1 ? (size_t)options->solutions : 1, count = 0;
    qog_merged *made = *merged = calloc(1, sizeof *made);
    if (!made)
        return QOG_NO_MEMORY();
    qog_letter **letters;
    judge by = {qog_model_sense(exchange->model), accounts, exchange->shares};
    QOG_TRY(sort_letters(exchange, by, &letters, &count));
    describe(accounts, letters[0]->rank, made, tally);
    made->report.seed = options->seed;
    qog_status status = admit_best(exchange->model, letters, count, room, made);
    free(letters);
    return status;
}

void qog_merged_free(qog_merged *merged) {
    if (!merged)
        return;
    while (merged->report.count > 0)
        free_verdict(&merged->verdicts[--merged->report.count]);
    free(merged->verdicts);
    free(merged->results);
    free(merged);
}
