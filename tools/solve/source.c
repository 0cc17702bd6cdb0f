/* Where the models to solve come from: a name on the server, or an input. */
#include "source.h"

#include "console.h"
#include "fail.h"
#include "flags.h"
#include "search.h"
#include "summary.h"
#include "tour_files.h"
#include "warming.h"

#include <string.h>
#include <sys/stat.h>

static bool is_input(const char *operand) {
    struct stat found;
    return !operand || qog_flags.format || qog_flags.problem || qog_flags.instance ||
           strcmp(operand, "-") == 0 || strchr(operand, '/') ||
           (stat(operand, &found) == 0 && !S_ISDIR(found.st_mode));
}

bool qog_source_may_be_input(const char *operand) {
    return is_input(operand) || (strchr(operand, '.') && !strchr(operand, '@'));
}

static qog_status open_input(const qog_input_options *input, qog_source *source) {
    qog_input_name(input, source->name, sizeof source->name);
    source->version = 1;
    qog_warming_before_input(&source->server);
    QOG_TRY(qog_input_read(input, &source->recipe));
    return qog_warming_after_input(&source->server);
}

static qog_status open_name(const char *name, qog_source *source) {
    QOG_TRY(qog_flags_connect(QOG_START_NEVER, NULL, &source->server));
    QOG_TRY(qog_model_open(source->server, name, &source->shared));
    qog_warming_begin(source->server);
    snprintf(source->name, sizeof source->name, "%s", qog_model_name(source->shared));
    source->version = qog_model_version(source->shared);
    return QOG_OK;
}

qog_status qog_source_open(const qog_request *request, qog_source *source) {
    *source = (qog_source){0};
    qog_input_options input = qog_flags_input(request->operand);
    if (is_input(request->operand))
        return open_input(&input, source);
    qog_status status = open_name(request->operand, source);
    /* A word with an extension that names no model was meant as a file, so say that it is missing.
     */
    if (status != QOG_OK && qog_source_may_be_input(request->operand))
        return open_input(&input, source);
    QOG_TRY(status);
    input.path = NULL;
    if (input.settings || input.data || input.maximize)
        return qog_input_read_changes(&input, source->shared, &source->recipe);
    return *request->key ? qog_recipe_create(NULL, NULL, &source->recipe) : QOG_OK;
}

void qog_source_close(qog_source *source) {
    qog_atlas_free(source->atlas);
    qog_recipe_free(source->recipe);
    qog_model_close(source->shared);
    qog_server_close(source->server);
    qog_warming_finish();
}

qog_status qog_source_model(qog_source *source, const qog_request *request, int64_t point,
                            qog_model **model) {
    if (!source->recipe) {
        *model = source->shared;
        return QOG_OK;
    }
    QOG_TRY(qog_request_apply(request, point, source->recipe));
    return source->shared ? qog_model_set(source->shared, source->recipe, false, model)
                          : qog_model_load(source->server, source->recipe, NULL, model);
}

static qog_status inspect(qog_source *source, const qog_request *request, qog_model *model) {
    qog_model_summary *summary;
    QOG_TRY(qog_model_describe(model, false, &summary));
    qog_summary_warn(summary, &qog_console_listener);
    qog_free(summary);
    return qog_tour_files_prepare(request, model, &source->atlas);
}

static qog_status read_start(const qog_source *source, const char *start, qog_model *model,
                             uint8_t **state) {
    *state = NULL;
    /* A private copy has an empty pool, so it starts from that of the model which it copies. */
    if (strcmp(start, "best") == 0)
        return qog_search_start_from_pool(source->shared ? source->shared : model, model,
                                          &qog_console_listener, state);
    if (*start != '@' && *start != '0' && *start != '1')
        return QOG_FAIL(QOG_INVALID, "'%s' is not a start; give best, or @FILE", start);
    qog_samples *samples;
    QOG_TRY(qog_model_read_samples(model, start, &qog_console_listener, &samples));
    qog_status status = qog_search_start_from_samples(samples, model, state);
    qog_samples_free(samples);
    return status;
}

qog_status qog_source_prepare(qog_source *source, const qog_request *request, int64_t point,
                              qog_model *model, qog_origin *origin) {
    *origin = (qog_origin){0};
    if (point == 0)
        QOG_TRY(inspect(source, request, model));
    if (qog_path_is_tour(request->start))
        return qog_search_start_from_tour(model, request->start + (*request->start == '@'),
                                          &qog_console_listener, &origin->tour, &origin->cities);
    return request->start ? read_start(source, request->start, model, &origin->bits) : QOG_OK;
}
