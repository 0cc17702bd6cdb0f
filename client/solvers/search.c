/* A search in progress: what the driver does for every method. */
#include "search.h"

#include "ants/aco.h"
#include "clock.h"
#include "fail.h"
#include "metropolis.h"
#include "number.h"
#include "slack.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How long a stopped search may spend on bringing its last states to rest. */
static const double GRACE_SECONDS = 0.05;

/* Between visits to the pool, unless the server is slow to answer. */
static const double VISIT_SECONDS = 0.1;

static qog_status read_variables(qog_search *search) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(search->model, false, &summary));
    bool has_slack = false;
    for (size_t k = 0; k < summary->info->variable_count; k++) {
        const qog_variable *variable = summary->info->variables[k];
        has_slack |= variable->kind == QOG_SLACK && variable->bit_count > 0;
        search->has_aliases |= variable->kind == QOG_INTEGER;
        if (variable->kind != QOG_SLACK && variable->kind != QOG_AUXILIARY)
            search->declared_bits += variable->bit_count;
    }
    qog_free(summary);
    return has_slack ? qog_model_structure(search->model, &search->structure) : QOG_OK;
}

static qog_status submit_start(qog_search *search) {
    uint8_t *state = malloc((size_t)search->bits + 1);
    if (!state)
        return QOG_NO_MEMORY();
    memcpy(state, search->options.start, (size_t)search->bits);
    qog_status status = qog_search_submit(search, state);
    free(state);
    return status;
}

qog_status qog_search_open(qog_model *model, const qog_solve_options *options, qog_search *search) {
    *search =
        (qog_search){.options = *options,
                     .bits = qog_model_bits(model),
                     .report = {.method = options->method, .seed = options->seed, .device = -1},
                     .model = model,
                     .started = qog_clock_seconds(),
                     .stopped = INFINITY,
                     .next_visit = INFINITY};
    search->deadline = options->seconds > 0 ? search->started + options->seconds : INFINITY;
    search->finish = search->deadline;
    QOG_TRY(qog_shortlist_create(qog_model_sense(model), (size_t)options->solutions,
                                 &search->shortlist));
    QOG_TRY(read_variables(search));
    /* What the pool holds already is left alone, unless the caller gives it as the start. */
    if (*qog_model_name(model) && options->sweeps == 0 && options->seconds > 0) {
        QOG_TRY(qog_model_best(model, 1, &search->seen));
        search->next_visit = search->started;
    }
    return QOG_OK;
}

static qog_status open_workspace(qog_search *search) {
    const qog_view_info *info = qog_view_describe(search->view);
    const qog_geometry *geometry = info->geometry;
    search->report.layout = geometry->layout;
    search->report.dtype = geometry->dtype;
    search->report.device = info->device;
    search->space = (qog_workspace){.engine = &qog_cpu_engine,
                                    .matrix = {.bits = search->bits,
                                               .dtype = geometry->dtype,
                                               .values = info->values,
                                               .h = info->h,
                                               .stride = geometry->strides[0],
                                               .row_start = info->row_start,
                                               .column = info->column},
                                    .device = info->device,
                                    .threads = search->options.threads};
    if (info->device >= 0) {
#ifdef QOG_HAVE_CUDA
        search->space.engine = &qog_cuda_engine;
#else
        return QOG_FAIL(QOG_LIMIT,
                        "the matrix is on a GPU, and this solver was built without CUDA; "
                        "use a server with --backend cpu");
#endif
    }
    QOG_TRY(search->space.engine->open(&search->space));
    search->opened = true;
    return QOG_OK;
}

/* Tells whether less than that was left. */
static bool allow_half_the_time(qog_search *search) {
    double soonest = qog_clock_seconds() + search->options.seconds / 2;
    bool late = search->finish < soonest;
    if (late)
        search->deadline = search->finish = soonest;
    return late;
}

qog_status qog_search_map(qog_search *search, qog_view_need need) {
    if (search->options.start)
        QOG_TRY(submit_start(search));
    QOG_TRY(qog_view_choose(search->model, need, &search->view, &search->report.rounded));
    QOG_TRY(open_workspace(search));
    if (need == QOG_NEED_ROWS) {
        QOG_TRY(qog_landscape_survey(&search->space, &search->landscape));
        QOG_TRY(qog_descent_create(&search->space, &search->landscape, search->structure,
                                   &search->descent));
        if (search->options.start)
            QOG_TRY(qog_search_offer(search, search->options.start));
    }
    allow_half_the_time(search);
    return QOG_OK;
}

qog_status qog_search_map_table(qog_search *search, const char *table) {
    qog_view_options options = {
        .size = sizeof options, .layout = QOG_TABLE, .dtype = QOG_AUTO, .table = table};
    QOG_TRY(qog_view_acquire(search->model, &options, &search->view));
    QOG_TRY(open_workspace(search));
    allow_half_the_time(search);
    return QOG_OK;
}

void qog_search_close(qog_search *search) {
    qog_descent_free(&search->descent);
    qog_landscape_free(&search->landscape);
    if (search->opened)
        search->space.engine->close(&search->space);
    qog_view_release(search->view);
    free(search->samples);
    free(search->suggested);
    qog_free(search->structure);
    qog_free(search->seen);
    qog_shortlist_free(&search->shortlist);
}

static void stop(qog_search *search, qog_solve_end end) {
    /* A state that is handed in as time runs out may still meet the target. */
    if (!isfinite(search->stopped) || search->report.end == QOG_SOLVE_TIME)
        search->report.end = end;
    search->stopped = fmin(search->stopped, qog_clock_seconds());
}

/* A real objective is a rounded sum, so it may fall just short of the decimal that it stands for.
 */
static bool meets_target(const qog_search *search, const qog_result *result) {
    if (!search->options.has_target || !result->feasible)
        return false;
    int better = search->shortlist.sense == QOG_MAXIMIZE ? 1 : -1;
    double target = search->options.target;
    qog_number needed = qog_number_from_double(
        result->objective.whole ? target : target - better * 1e-12 * fabs(target));
    return better * qog_number_compare(&result->objective, &needed) >= 0;
}

/* Notes the state, and tells whether it was submitted not long ago. */
static bool is_repeat(qog_search *search, const uint8_t *state) {
    uint64_t hash = 1;
    for (int64_t bit = 0; bit < search->bits; bit++) {
        uint64_t code =
            (uint64_t)qog_word_draw(1, (uint32_t)bit, 1) << 32 | qog_word_draw(1, (uint32_t)bit, 2);
        hash += state[bit] * code;
    }
    uint64_t *slot = &search->submitted[hash % QOG_SEARCH_MEMORY];
    bool repeat = *slot == hash;
    *slot = hash;
    return repeat;
}

bool qog_search_enter(qog_search *search, qog_result_list *answer, double estimate) {
    const qog_result *result = answer->results[0];
    if (search->shortlist.count == 0 || qog_number_compare(&result->energy, &search->lowest) < 0)
        search->lowest = result->energy;
    if (meets_target(search, result))
        stop(search, QOG_SOLVE_TARGET);
    bool best = qog_shortlist_add(&search->shortlist, answer, estimate);
    if (best)
        search->report.seconds_to_best = qog_clock_seconds() - search->started;
    return best;
}

static qog_status submit(qog_search *search, const uint8_t *state, double estimate) {
    if (search->touring)
        return qog_aco_suggest_bits(search, state);
    if (is_repeat(search, state))
        return QOG_OK;
    qog_result_list *answer;
    QOG_TRY(qog_model_submit(search->model, state, 1, &answer));
    qog_search_enter(search, answer, estimate);
    return QOG_OK;
}

qog_status qog_search_submit(qog_search *search, uint8_t *state) {
    qog_slack_settle(search->structure, state);
    return submit(search, state, NAN);
}

qog_status qog_search_offer(qog_search *search, const uint8_t *state) {
    qog_descent *descent = &search->descent;
    const qog_shortlist *list = &search->shortlist;
    QOG_TRY(qog_descent_run(descent, state, qog_search_last_moment(search)));
    search->lowest_offer = fmin(search->lowest_offer, descent->energy);
    if (qog_shortlist_settled(list) && !search->report.rounded &&
        descent->energy - 2 * descent->noise >= list->entries[list->count - 1].estimate)
        return QOG_OK;
    return submit(search, descent->state, descent->energy);
}

/* Energy is a poor guide where annealed slack is seldom right, where cells are rounded, and where
 * weights are too weak to keep the lowest state feasible. */
bool qog_search_wants_more(const qog_search *search) {
    const qog_shortlist *list = &search->shortlist;
    return search->structure || search->report.rounded || !qog_shortlist_settled(list) ||
           qog_number_compare(&search->lowest, &qog_shortlist_at(list, 0)->energy) < 0;
}

static bool beats(const qog_search *search, const qog_result *result, const qog_result *rival) {
    return !rival || qog_result_compare(search->shortlist.sense, result, rival) < 0;
}

static qog_status take_up(qog_search *search) {
    qog_result_list *pool, *before = search->seen;
    QOG_TRY(qog_model_best(search->model, 1, &pool));
    const qog_result *best = pool->count ? pool->results[0] : NULL;
    bool news = best && beats(search, best, before->count ? before->results[0] : NULL) &&
                beats(search, best, qog_shortlist_at(&search->shortlist, 0));
    qog_free(before);
    search->seen = pool;
    search->adopted |= news;
    return news ? submit(search, best->solution, NAN) : QOG_OK;
}

/* A search can do without the pool, and a server that is gone shows at the next submission. */
static void visit_pool(qog_search *search) {
    double began = qog_clock_seconds();
    bool answered = take_up(search) == QOG_OK;
    double now = qog_clock_seconds();
    search->next_visit = answered ? now + fmax(VISIT_SECONDS, 50 * (now - began)) : INFINITY;
}

/* They wait for the callback to return, since taking one up frees the best that it was shown. */
qog_status qog_solve_suggest(const qog_solve_progress *progress, const uint8_t *bits) {
    if (!progress || !progress->search || !bits)
        return QOG_FAIL(QOG_INVALID, "qog_solve_suggest needs the progress that the callback of a "
                                     "search over bits was given, and the bits");
    qog_search *search = progress->search;
    size_t size = (size_t)search->bits;
    for (size_t bit = 0; bit < size; bit++) {
        if (bits[bit] > 1)
            return QOG_FAIL(QOG_INVALID, "bit %zu of the suggestion is %d; give only 0 and 1", bit,
                            bits[bit]);
    }
    uint8_t *grown = realloc(search->suggested, (search->suggested_count + 1) * size + 1);
    if (!grown)
        return QOG_NO_MEMORY();
    search->suggested = grown;
    memcpy(grown + search->suggested_count++ * size, bits, size);
    return QOG_OK;
}

/* As with the pool, a server that is gone shows at the search's own next submission. */
static void take_up_suggestions(qog_search *search) {
    double found_before = search->report.seconds_to_best;
    for (size_t k = 0; k < search->suggested_count; k++) {
        if (qog_search_submit(search, search->suggested + k * (size_t)search->bits) != QOG_OK)
            break;
    }
    search->adopted |= search->report.seconds_to_best != found_before;
    search->suggested_count = 0;
}

bool qog_search_continue(qog_search *search, double done) {
    if (qog_clock_seconds() >= search->next_visit && !isfinite(search->stopped))
        visit_pool(search);
    double now = qog_clock_seconds(), seconds = now - search->started;
    done = fmin(fmax(done, seconds / (search->finish - search->started)), 1);
    search->done = fmax(search->done, done);
    qog_solve_progress progress = {.method = search->report.method,
                                   .seconds = seconds,
                                   .done = search->done,
                                   .best = qog_shortlist_at(&search->shortlist, 0),
                                   .search = search,
                                   .cities = search->report.cities,
                                   .tour = search->report.tour};
    bool cancelled = !isfinite(search->stopped) && search->options.progress &&
                     !search->options.progress(search->options.context, &progress);
    take_up_suggestions(search);
    if (cancelled)
        stop(search, QOG_SOLVE_CANCELLED);
    if (now >= search->deadline)
        stop(search, QOG_SOLVE_TIME);
    return !isfinite(search->stopped);
}

double qog_search_last_moment(const qog_search *search) {
    return fmin(search->deadline, search->stopped) + GRACE_SECONDS;
}

bool qog_search_allot(qog_search *search, double seconds) {
    double now = qog_clock_seconds();
    qog_solve_end end = search->report.end;
    if (end == QOG_SOLVE_TARGET || end == QOG_SOLVE_CANCELLED || now >= search->finish)
        return false;
    search->deadline = fmin(now + seconds, search->finish);
    search->stopped = INFINITY;
    return true;
}

void qog_search_note_ready(qog_search *search) {
    if (!search->ready && allow_half_the_time(search))
        qog_search_allot(search, INFINITY);
    search->ready = true;
}

uint32_t qog_search_key(qog_search *search) {
    uint64_t seed = search->options.seed, count = search->keys_drawn++;
    philox4x32_ctr_t counter = {{(uint32_t)count, (uint32_t)(count >> 32)}};
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    return philox4x32(counter, key).v[0];
}

const uint8_t *qog_search_origin(qog_search *search) {
    bool given = search->options.start || search->adopted;
    search->adopted = false;
    return given ? qog_shortlist_at(&search->shortlist, 0)->solution : NULL;
}
