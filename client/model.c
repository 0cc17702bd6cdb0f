/* Model handles, and requests about one model. */
#include "connection.h"

#include "answer.h"
#include "model_algebra.h"

#include <stdlib.h>
#include <string.h>

qog_status qog_model_adopt(qog_server *server, const qog_incoming *reply, qog_model **model) {
    const Qog__Pin *pin = ((const Qog__Reply *)reply->body)->pin;
    if (!pin)
        return QOG_MALFORMED("no pin");
    size_t name_bytes = strlen(pin->name) + 1;
    qog_model *created = model ? malloc(sizeof *created + name_bytes) : NULL;
    if (!created) {
        qog_server_let_go(server, pin->id);
        return model ? QOG_NO_MEMORY() : QOG_OK;
    }
    *created = (qog_model){
        qog_server_retain(server), pin->id, pin->version, pin->bits, (qog_sense)pin->sense,
        .by_version = false};
    memcpy(created->name, pin->name, name_bytes);
    *model = created;
    return QOG_OK;
}

qog_status qog_model_finish(qog_server *server, qog_status status, qog_incoming *reply,
                            qog_model **model) {
    if (model)
        *model = NULL;
    if (status == QOG_OK)
        status = qog_model_adopt(server, reply, model);
    qog_incoming_free(reply);
    return status;
}

qog_status qog_model_send(qog_server *server, const qog_recipe *recipe, const char *name,
                          Qog__Load load, qog_incoming *reply) {
    qog_outgoing parts = {0};
    load.recipe = recipe ? qog_write_recipe(&parts, recipe) : NULL;
    if (name) {
        load.shared = true;
        load.name = (char *)name;
    }
    return qog_server_call(server, &QOG_REQUEST(LOAD, load, &load), &parts, reply);
}

qog_status qog_model_load(qog_server *server, const qog_recipe *recipe, const char *name,
                          qog_model **model) {
    qog_incoming reply;
    qog_status status = qog_model_send(server, recipe, name, (Qog__Load)QOG__LOAD__INIT, &reply);
    return qog_model_finish(server, status, &reply, model);
}

static qog_status send_changes(const qog_model *parent, const qog_recipe *changes, Qog__Load load,
                               qog_model **next) {
    load.parent = parent->pin;
    qog_incoming reply;
    qog_status status = qog_model_send(parent->server, changes, NULL, load, &reply);
    return qog_model_finish(parent->server, status, &reply, next);
}

qog_status qog_model_set(qog_model *model, const qog_recipe *changes, bool shared,
                         qog_model **next) {
    enum { MOST_TRIES = 1000 }; /* each that fails lost to another change, which was made */
    Qog__Load load = QOG__LOAD__INIT;
    load.shared = shared;
    load.if_latest = shared && *model->name && !model->by_version;
    qog_status status = send_changes(model, changes, load, next);
    for (int tries = 1; status == QOG_NOT_FOUND && load.if_latest; tries++) {
        if (tries == MOST_TRIES)
            return QOG_FAIL(QOG_LIMIT,
                            "others changed '%s' %d times while this change was being made; try "
                            "again when they have done",
                            model->name, MOST_TRIES);
        qog_model *latest;
        QOG_TRY(qog_model_open(model->server, model->name, &latest));
        status = send_changes(latest, changes, load, next);
        qog_model_close(latest);
    }
    return status;
}

static Qog__Named named(const char *name) {
    Qog__Named wire = QOG__NAMED__INIT;
    if (name)
        wire.name = (char *)name;
    return wire;
}

qog_status qog_model_open(qog_server *server, const char *name, qog_model **model) {
    Qog__Named wanted = named(name);
    qog_incoming reply;
    qog_status status = qog_server_call(server, &QOG_REQUEST(OPEN, open, &wanted), NULL, &reply);
    QOG_TRY(qog_model_finish(server, status, &reply, model));
    if (model)
        (*model)->by_version = strchr(wanted.name, '@');
    return QOG_OK;
}

qog_status qog_model_drop(qog_server *server, const char *name) {
    Qog__Named wanted = named(name);
    qog_incoming reply;
    qog_status status = qog_server_call(server, &QOG_REQUEST(DROP, drop, &wanted), NULL, &reply);
    qog_incoming_free(&reply);
    return status;
}

void qog_model_close(qog_model *model) {
    if (!model)
        return;
    qog_server_let_go(model->server, model->pin);
    qog_server_close(model->server);
    free(model);
}

const char *qog_model_name(const qog_model *model) {
    return model->name;
}

int64_t qog_model_version(const qog_model *model) {
    return model->version;
}

int64_t qog_model_bits(const qog_model *model) {
    return model->bits;
}

qog_sense qog_model_sense(const qog_model *model) {
    return model->sense;
}

qog_server *qog_model_server(const qog_model *model) {
    return model->server;
}

qog_status qog_model_list_read(qog_server *server, qog_model_list **list) {
    Qog__Empty empty = QOG__EMPTY__INIT;
    void *answer;
    qog_status status =
        qog_server_ask(server, &QOG_REQUEST(LIST, list, &empty), NULL, sizeof **list, &answer);
    if (status == QOG_OK)
        status = qog_read_summaries(qog_answer_frame(answer), answer);
    *list = qog_answer_finish(answer, status);
    return status;
}

static qog_status read_only_summary(qog_model_summary *summary) {
    qog_model_list list;
    QOG_TRY(qog_read_summaries(qog_answer_frame(summary), &list));
    if (list.count != 1)
        return QOG_MALFORMED("no summary");
    *summary = *list.models[0];
    return QOG_OK;
}

qog_status qog_model_describe(qog_model *model, bool weigh, qog_model_summary **summary) {
    Qog__Describe describe = QOG__DESCRIBE__INIT;
    describe.pin = model->pin;
    describe.weigh = weigh;
    void *answer;
    qog_status status = qog_server_ask(model->server, &QOG_REQUEST(DESCRIBE, describe, &describe),
                                       NULL, sizeof **summary, &answer);
    if (status == QOG_OK)
        status = read_only_summary(answer);
    *summary = qog_answer_finish(answer, status);
    return status;
}

qog_status qog_model_estimate_density(qog_model *model, double *density) {
    Qog__Held held = QOG__HELD__INIT;
    held.id = model->pin;
    void *answer;
    qog_status status =
        qog_server_ask(model->server, &QOG_REQUEST(DENSITY, density, &held), NULL, 0, &answer);
    *density = status == QOG_OK ? ((const Qog__Reply *)qog_answer_frame(answer)->body)->density : 0;
    qog_free(answer);
    return status;
}

qog_status qog_model_structure(qog_model *model, qog_structure **structure) {
    Qog__Held held = QOG__HELD__INIT;
    held.id = model->pin;
    void *answer;
    qog_status status = qog_server_ask(model->server, &QOG_REQUEST(STRUCTURE, structure, &held),
                                       NULL, sizeof **structure, &answer);
    if (status == QOG_OK)
        status = qog_read_structure(qog_answer_frame(answer), answer);
    *structure = qog_answer_finish(answer, status);
    return status;
}

qog_status qog_model_algebra(qog_model *model, qog_algebra **algebra) {
    Qog__Held held = QOG__HELD__INIT;
    held.id = model->pin;
    void *answer;
    qog_status status = qog_server_ask(model->server, &QOG_REQUEST(ALGEBRA, algebra, &held), NULL,
                                       sizeof **algebra, &answer);
    if (status == QOG_OK)
        status = qog_read_algebra(qog_answer_frame(answer), answer);
    *algebra = qog_answer_finish(answer, status);
    return status;
}

qog_status qog_model_terms(qog_model *model, qog_algebra_place from, qog_algebra_page **page) {
    Qog__Place place = qog_write_place(from);
    Qog__TermsChoice choice = QOG__TERMS_CHOICE__INIT;
    choice.pin = model->pin;
    choice.from = &place;
    void *answer;
    qog_status status = qog_server_ask(model->server, &QOG_REQUEST(TERMS, terms, &choice), NULL,
                                       sizeof **page, &answer);
    if (status == QOG_OK)
        status = qog_read_terms(qog_answer_frame(answer), answer);
    *page = qog_answer_finish(answer, status);
    return status;
}

/* `results` may be NULL. */
static qog_status ask_results(qog_server *server, const Qog__Request *request, qog_outgoing *parts,
                              qog_result_list **results) {
    void *answer;
    qog_status status = qog_server_ask(server, request, parts, sizeof **results, &answer);
    if (status == QOG_OK && results)
        status = qog_read_results(qog_answer_frame(answer), answer);
    if (results)
        *results = qog_answer_finish(answer, status);
    else
        qog_free(answer);
    return status;
}

static qog_status send_samples(qog_model *model, const uint8_t *samples, size_t count, bool submit,
                               qog_result_list **results) {
    size_t bytes;
    if (results)
        *results = NULL;
    if (__builtin_mul_overflow(count, (size_t)model->bits, &bytes) || (bytes && !samples))
        return QOG_FAIL(QOG_INVALID, "the samples are missing; give %zu rows of %lld bytes", count,
                        (long long)model->bits);
    qog_outgoing parts = {0};
    Qog__Evaluate evaluate = QOG__EVALUATE__INIT;
    evaluate.pin = model->pin;
    evaluate.count = count;
    evaluate.samples = qog_outgoing_blob(&parts, samples, bytes);
    evaluate.submit = submit;
    evaluate.quiet = !results;
    return ask_results(model->server, &QOG_REQUEST(EVALUATE, evaluate, &evaluate), &parts, results);
}

qog_status qog_model_evaluate(qog_model *model, const uint8_t *samples, size_t count,
                              qog_result_list **results) {
    return send_samples(model, samples, count, false, results);
}

qog_status qog_model_submit(qog_model *model, const uint8_t *samples, size_t count,
                            qog_result_list **results) {
    return send_samples(model, samples, count, true, results);
}

qog_status qog_model_best(qog_model *model, size_t count, qog_result_list **results) {
    Qog__Best best = QOG__BEST__INIT;
    best.pin = model->pin;
    best.count = count;
    return ask_results(model->server, &QOG_REQUEST(BEST, best, &best), NULL, results);
}
