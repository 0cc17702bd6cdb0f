/* The verbs about solutions: eval, submit and best. */
#include "summary.h"
#include "verbs.h"

#include <inttypes.h>

static const char *bits;
static const qog_option bits_flag[] = {
    {"bits", 0, QOG_OPTION_TEXT, &bits, "0110...|@FILE",
     "one sample, or a file of them: text, CSV or .npy; 0/1 or -1/+1"},
    {0}};

static void print_table(const qog_result_list *list) {
    printf("%-8s %20s %20s  %s\n", "SAMPLE", "OBJECTIVE", "ENERGY", "FEASIBLE");
    for (size_t k = 0; k < list->count; k++) {
        const qog_result *result = list->results[k];
        printf("%-8zu %20s %20s  ", k + 1, result->objective.text, result->energy.text);
        if (result->feasible)
            puts("yes");
        else
            printf("no (%" PRId64 " violated)\n", result->violation_count);
    }
}

/* `several` asks for a list, however short. */
static void report(const qog_model *model, const qog_result_list *list, bool several) {
    if (qog_flags.json)
        qog_result_write_list(&(qog_json){.stream = stdout}, model, list, several);
    else if (several)
        print_table(list);
    else
        qog_result_print(stdout, list->results[0]);
}

typedef qog_status judge(qog_model *, const uint8_t *, size_t, qog_result_list **);

static qog_status judge_samples(qog_model *model, judge *call) {
    if (!bits)
        return QOG_FAIL(QOG_INVALID, "there is no sample; give --bits 0110... or --bits @FILE");
    qog_samples *samples;
    qog_result_list *list;
    QOG_TRY(qog_model_read_samples(model, bits, &qog_console_listener, &samples));
    qog_status status = call(model, samples->rows, samples->count, &list);
    qog_samples_free(samples);
    QOG_TRY(status);
    report(model, list, list->count != 1);
    qog_free(list);
    return QOG_OK;
}

static qog_status run_eval(qog_call *call) {
    return judge_samples(call->model, qog_model_evaluate);
}

const qog_verb qog_verb_eval = {
    {"qogctl eval", "NAME --bits BITS",
     "Decode samples: objective, energy, violations and values.\nThe first character is bit 0.",
     .least = 1, .most = 1, .tables = {bits_flag, qog_socket_flag, qog_json_flag}},
    QOG_NEEDS_MODEL,
    run_eval};

static qog_status run_submit(qog_call *call) {
    return judge_samples(call->model, qog_model_submit);
}

const qog_verb qog_verb_submit = {{"qogctl submit", "NAME --bits BITS",
                                   "Decode samples, and offer them to the model's pool of "
                                   "solutions.\nThe pool keeps the best few, feasible ones first.",
                                   .least = 1, .most = 1,
                                   .tables = {bits_flag, qog_socket_flag, qog_json_flag}},
                                  QOG_NEEDS_MODEL,
                                  run_submit};

static int64_t solutions = 1;
static const qog_option best_flags[] = {
    {"solutions", 0, QOG_OPTION_COUNT, &solutions, "K", "list up to this many, best first"}, {0}};

static qog_status run_best(qog_call *call) {
    qog_result_list *list;
    QOG_TRY(qog_model_best(call->model, (size_t)solutions, &list));
    bool empty = !list->count;
    if (!empty)
        report(call->model, list, solutions > 1);
    qog_free(list);
    if (empty)
        return QOG_FAIL(QOG_FAILED,
                        "%s@%" PRId64 " has no solution yet; run qog-solve, or 'qogctl submit'",
                        qog_model_name(call->model), qog_model_version(call->model));
    return QOG_OK;
}

const qog_verb qog_verb_best = {{"qogctl best", "NAME", "Show the best solution in a model's pool.",
                                 .least = 1, .most = 1,
                                 .tables = {best_flags, qog_socket_flag, qog_json_flag}},
                                QOG_NEEDS_MODEL,
                                run_best};
