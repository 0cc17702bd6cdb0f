/* The routes about solutions: eval, submit, best and solve. */
#include "number.h"
#include "result.h"
#include "routes.h"
#include "search.h"
#include "summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_SECONDS = 2 };

/* The field is always read as a file's content, so an @ in it names nothing. */
static qog_status read_samples(qog_exchange *exchange, const char *field, qog_model *model,
                               qog_samples **samples) {
    const char *path;
    QOG_TRY(qog_uploads_offer(&exchange->form, field, &path));
    if (!path)
        return QOG_FAIL(
            QOG_INVALID,
            "there is no sample; send 0110... or a file of them, as the body or as the field %s",
            field);
    const char *file = qog_form_print(&exchange->form, "@%s", path);
    return file ? qog_model_read_samples(model, file, &exchange->listener, samples)
                : QOG_NO_MEMORY();
}

typedef qog_status judge(qog_model *, const uint8_t *, size_t, qog_result_list **);

static qog_status judge_samples(qog_exchange *exchange, judge *call) {
    qog_samples *samples;
    qog_result_list *list;
    QOG_TRY(read_samples(exchange, "bits", exchange->model, &samples));
    qog_status status = call(exchange->model, samples->rows, samples->count, &list);
    qog_samples_free(samples);
    QOG_TRY(status);
    qog_result_write_list(&exchange->json, exchange->model, list, list->count != 1);
    qog_free(list);
    return QOG_OK;
}

qog_status qog_http_eval(qog_exchange *exchange) {
    return judge_samples(exchange, qog_model_evaluate);
}

qog_status qog_http_submit(qog_exchange *exchange) {
    return judge_samples(exchange, qog_model_submit);
}

qog_status qog_http_best(qog_exchange *exchange) {
    int64_t solutions = 1;
    const qog_option table[] = {{"solutions", .kind = QOG_OPTION_COUNT, .target = &solutions}, {0}};
    QOG_TRY(qog_form_read(&exchange->form, table));
    qog_result_list *list;
    QOG_TRY(qog_model_best(exchange->model, (size_t)solutions, &list));
    bool empty = !list->count;
    qog_result_write_list(&exchange->json, exchange->model, list, solutions > 1);
    qog_free(list);
    if (empty)
        return QOG_FAIL(QOG_NOT_FOUND,
                        "%s@%" PRId64 " has no solution yet; solve it, or submit one",
                        qog_model_name(exchange->model), qog_model_version(exchange->model));
    return QOG_OK;
}

/* Every search is given a time, so that none can run without end. */
static qog_status read_search(qog_exchange *exchange, qog_search_flags *flags) {
    qog_solve_options *options = &flags->options;
    qog_search_flags_begin(flags);
    QOG_TRY(qog_form_read(&exchange->form, flags->table));
    /* OpenMP ends the whole process if it cannot have a thread. */
    int64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
    flags->threads = flags->threads < cores ? flags->threads : cores;
    QOG_TRY(qog_search_flags_finish(flags));
    double limit = exchange->service->time_limit;
    if (options->seconds > limit)
        return QOG_FAIL(QOG_LIMIT,
                        "a search may take at most %s s here; ask for less time, or raise "
                        "qog-http's --time-limit",
                        qog_number_from_double(limit).text);
    bool has_own_end = options->sweeps || options->stagnation ||
                       (options->method && strcasecmp(options->method, "exact") == 0);
    if (options->seconds == 0)
        options->seconds = has_own_end || limit < USUAL_SECONDS ? limit : USUAL_SECONDS;
    return QOG_OK;
}

static qog_status read_start(qog_exchange *exchange, qog_model *model, uint8_t **state,
                             int32_t **tour) {
    const qog_field *start = qog_form_find(&exchange->form, "start");
    if (!start)
        return QOG_OK;
    if (start->size == strlen("best") && strcmp(start->value, "best") == 0)
        return qog_search_start_from_pool(exchange->model, model, &exchange->listener, state);
    if (qog_path_is_tour(start->filename) || strstr(start->value, "TOUR_SECTION")) {
        const char *path;
        int64_t cities;
        QOG_TRY(qog_uploads_offer(&exchange->form, "start", &path));
        return qog_search_start_from_tour(model, path, &exchange->listener, tour, &cities);
    }
    qog_samples *samples;
    QOG_TRY(read_samples(exchange, "start", model, &samples));
    qog_status status = qog_search_start_from_samples(samples, model, state);
    qog_samples_free(samples);
    return status;
}

static bool is_wanted(void *context, const qog_solve_progress *progress) {
    (void)progress;
    qog_exchange *exchange = context;
    return !qog_exchange_abandoned(exchange) && exchange->service->phase == QOG_SERVING;
}

static void write_report(qog_exchange *exchange, const qog_solve_report *report, bool several,
                         bool copied) {
    qog_json *json = &exchange->json;
    if (several)
        qog_json_open_array(json, NULL);
    for (size_t rank = 0; rank < report->count; rank++) {
        qog_json_open_object(json, NULL);
        qog_result_write_members(json, qog_model_name(exchange->model),
                                 qog_model_version(exchange->model), report->results[rank]);
        qog_search_write_members(json, report, rank);
        qog_json_whole(json, "ranks", 1);
        qog_json_bool(json, "private", copied);
        qog_json_close_object(json);
    }
    if (several)
        qog_json_close_array(json);
}

static qog_status search(qog_exchange *exchange, qog_model *model, qog_solve_options options) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_summary_warn(summary, &exchange->listener);
    qog_free(summary);
    uint8_t *start = NULL;
    int32_t *tour = NULL;
    qog_solve_report *report;
    qog_status status = read_start(exchange, model, &start, &tour);
    options.start = start;
    options.start_tour = tour;
    options.progress = is_wanted;
    options.context = exchange;
    if (status == QOG_OK)
        status = qog_model_solve(model, &options, &report);
    free(tour);
    free(start);
    QOG_TRY(status);
    qog_search_warn(&options, report, "", &exchange->listener);
    write_report(exchange, report, options.solutions > 1, model != exchange->model);
    qog_solve_report_free(report);
    return QOG_OK;
}

/* Changes make a private copy, and leave the shared model as it is. */
static qog_status search_model_or_copy(qog_exchange *exchange, const qog_solve_options *options) {
    qog_recipe *changes;
    QOG_TRY(qog_http_read_changes(exchange, &changes));
    if (!changes)
        return search(exchange, exchange->model, *options);
    qog_model *copy;
    qog_status status = qog_model_set(exchange->model, changes, false, &copy);
    qog_recipe_free(changes);
    QOG_TRY(status);
    status = search(exchange, copy, *options);
    qog_model_close(copy);
    return status;
}

static bool take_place(qog_service *service) {
    int running = service->searches;
    while (running < service->search_limit) {
        if (atomic_compare_exchange_weak(&service->searches, &running, running + 1))
            return true;
    }
    return false;
}

qog_status qog_http_solve(qog_exchange *exchange) {
    qog_search_flags flags;
    QOG_TRY(read_search(exchange, &flags));
    if (!take_place(exchange->service))
        return QOG_REFUSE(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                          "as many searches are running as may run at once; ask again later, or "
                          "raise qog-http's --search-limit");
    qog_status status = search_model_or_copy(exchange, &flags.options);
    exchange->service->searches--;
    return status;
}
