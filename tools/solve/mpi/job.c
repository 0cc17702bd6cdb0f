/* qog-solve as one rank of several. Every function here that gives a status is a collective, and
 * gives the same one on all ranks, unless it says otherwise. */
#include "job.h"

#include "fail.h"
#include "flags.h"
#include "interrupts.h"
#include "merge.h"
#include "ranks.h"
#include "seat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The name of the model on a server that only this job uses. */
#define JOB_MODEL "job"

typedef struct job {
    qog_request request;
    qog_source source; /* its server is the seat's */
    qog_seat seat;
    qog_exchange exchange;
    bool interrupted;          /* on any rank */
    qog_solve_report **merged; /* on rank 0, for each point; likewise the next */
    qog_tally *tallies;
} job;

/* This rank's own. */
static qog_status check_request(const qog_request *request) {
    if (request->options.method && strcasecmp(request->options.method, "exact") == 0)
        return QOG_FAIL(QOG_LIMIT, "exact would try the same states on every rank; run it without "
                                   "mpirun, or use another method");
    if (qog_here.rank == 0 && !qog_source_may_be_input(request->operand))
        return QOG_FAIL(QOG_LIMIT,
                        "there is no file '%s', and ranks cannot share a model that one server has "
                        "by name; give the input that it was loaded from",
                        request->operand);
    return QOG_OK;
}

/* A flag at the end of `mpirun A : B` is B's alone, where one that only rank 0 reads would be lost.
 * The failure is this rank's own. */
static qog_status check_leading_flags(const qog_request *request) {
    const struct {
        const char *name;
        bool given;
    } flags[] = {{"-o", request->output != NULL},
                 {"--plot", request->plot != NULL},
                 {"--json", qog_flags.json},
                 {"--solutions", request->options.solutions > 1},
                 {"--start", request->start != NULL},
                 {"--sweep", *request->key != '\0'},
                 {"--problem", qog_flags.problem != NULL},
                 {"--format", qog_flags.format != NULL},
                 {"--instance", qog_flags.instance != 0},
                 {"--maximize", qog_flags.maximize},
                 {"--set", qog_flags.settings.count > 0},
                 {"--data", qog_flags.data.count > 0}};
    bool leads[QOG_COUNT(flags)];
    for (size_t k = 0; k < QOG_COUNT(flags); k++)
        leads[k] = flags[k].given;
    qog_ranks->broadcast(leads, sizeof leads);
    for (size_t k = 0; k < QOG_COUNT(flags); k++) {
        if (flags[k].given && !leads[k])
            return QOG_FAIL(QOG_INVALID,
                            "%s would do nothing, since rank 0 reads and reports; give it to rank "
                            "0, before any ':'",
                            flags[k].name);
    }
    return QOG_OK;
}

/* The seed and the sweep are rank 0's. Each rank has the rest of its own command line. */
static qog_status share_request(qog_request *request) {
    qog_ranks_note(check_leading_flags(request));
    qog_request first = *request;
    qog_ranks->broadcast(&first, sizeof first);
    request->options.seed = first.options.seed + ((uint64_t)qog_here.rank << 32);
    memcpy(request->key, first.key, sizeof first.key);
    request->from = first.from;
    request->to = first.to;
    request->points = first.points;
    return qog_ranks_agree(check_request(request));
}

/* Rank 0's own. */
static qog_status read_input(job *self, void **bytes, size_t *size) {
    size_t points = (size_t)self->request.points;
    self->merged = calloc(points, sizeof *self->merged);
    self->tallies = calloc(points, sizeof *self->tallies);
    if (!self->merged || !self->tallies)
        return QOG_NO_MEMORY();
    qog_input_options input = qog_flags_input(self->request.operand);
    qog_input_name(&input, self->source.name, sizeof self->source.name);
    self->source.version = 1;
    QOG_TRY(qog_input_read(&input, &self->source.recipe));
    QOG_TRY(qog_recipe_pack(self->source.recipe, NULL, 0, size));
    *bytes = malloc(*size);
    return *bytes ? qog_recipe_pack(self->source.recipe, *bytes, *size, size) : QOG_NO_MEMORY();
}

static bool loads(const job *self) {
    return self->seat.owner < 0 || self->seat.owner == qog_here.rank;
}

static qog_status share_recipe(job *self) {
    void *bytes = NULL;
    size_t size = 0;
    qog_status status =
        qog_ranks_agree(qog_here.rank == 0 ? read_input(self, &bytes, &size) : QOG_OK);
    if (status == QOG_OK)
        status = qog_ranks_share(&bytes, &size);
    if (status == QOG_OK && qog_here.rank > 0 && loads(self))
        status = qog_recipe_unpack(bytes, size, &self->source.recipe);
    free(bytes);
    return qog_ranks_agree(status);
}

/* This rank's own. The job's server holds the model under a name, so that the ranks on it share
 * one view. The user's server gets no name from us. */
static qog_status load_model(job *self, int64_t point, qog_model **model) {
    QOG_TRY(qog_request_apply(&self->request, point, self->source.recipe));
    return qog_model_load(self->seat.server, self->source.recipe,
                          self->seat.owner < 0 ? NULL : JOB_MODEL, model);
}

static qog_status open_model(job *self, int64_t point, qog_model **model) {
    QOG_TRY(qog_ranks_agree(loads(self) ? load_model(self, point, model) : QOG_OK));
    return qog_ranks_agree(*model ? QOG_OK : qog_model_open(self->seat.server, JOB_MODEL, model));
}

static qog_status share_origin(job *self, int64_t point, qog_model *model, qog_origin *origin) {
    if (qog_here.rank == 0)
        qog_ranks_note(qog_source_prepare(&self->source, &self->request, point, model, origin));
    void *bits = origin->bits, *tour = origin->tour;
    qog_status status = qog_ranks_share(&bits, &(size_t){(size_t)qog_model_bits(model)});
    if (status == QOG_OK)
        status = qog_ranks_share(&tour, &(size_t){(size_t)origin->cities * sizeof(int32_t)});
    origin->bits = bits;
    origin->tour = tour;
    return status;
}

/* This rank's own search. A failure is noted for the next agreement. */
static qog_account search(job *self, qog_model *model, const qog_origin *origin) {
    qog_exchange *exchange = &self->exchange;
    qog_solve_options options = self->request.options;
    options.start = origin->bits;
    options.start_tour = origin->tour;
    options.threads = options.threads ? options.threads : self->seat.threads;
    options.progress = qog_exchange_progress;
    options.context = exchange;
    qog_interrupts_catch();
    qog_solve_report *report;
    qog_status status = qog_model_solve(model, &options, &report);
    bool given_up = !exchange->begun && (exchange->stopped || qog_interrupted());
    qog_ranks_note(given_up ? QOG_OK : status);
    qog_exchange_finish(exchange, report);
    qog_account account = {.taken_up = exchange->taken_up, .interrupted = qog_interrupted()};
    if (report) {
        account.report = *report;
        snprintf(account.method, sizeof account.method, "%s", report->method);
    }
    qog_solve_report_free(report);
    return account;
}

static qog_status search_together(job *self, int64_t point, qog_model *model,
                                  const qog_origin *origin) {
    const qog_solve_options *options = &self->request.options;
    QOG_TRY(qog_ranks_agree(qog_exchange_open(&self->exchange, model, options->sweeps == 0)));
    qog_account account = search(self, model, origin);
    void *gathered;
    qog_status status = qog_ranks_gather(&account, sizeof account, &gathered);
    const qog_account *accounts = gathered;
    for (int rank = 0; status == QOG_OK && rank < qog_here.ranks; rank++)
        self->interrupted |= accounts[rank].interrupted;
    if (status == QOG_OK && qog_here.rank == 0) {
        qog_merged *merged;
        status = qog_merge(&self->exchange, accounts, options, &merged, &self->tallies[point]);
        self->merged[point] = (qog_solve_report *)merged;
    }
    free(gathered);
    return qog_ranks_agree(status);
}

static qog_status solve_point(job *self, int64_t point) {
    qog_model *model = NULL;
    qog_origin origin = {0};
    qog_status status = open_model(self, point, &model);
    if (status == QOG_OK)
        status = share_origin(self, point, model, &origin);
    if (status == QOG_OK)
        status = search_together(self, point, model, &origin);
    qog_exchange_close(&self->exchange);
    free(origin.bits);
    free(origin.tour);
    qog_model_close(model);
    return status;
}

/* What the points before a failure found is still shown. A failure to show it is rank 0's own. */
static qog_status solve_points(job *self) {
    int64_t count = 0;
    qog_status status = QOG_OK;
    while (count < self->request.points && !self->interrupted &&
           (status = solve_point(self, count)) == QOG_OK) {
        if (qog_here.rank == 0)
            qog_answer_warn(&self->request, count, self->merged[count]);
        count++;
    }
    if (qog_here.rank > 0 || count == 0)
        return status;
    qog_status shown = qog_ranks_conclude(
        qog_answer_show(&self->request, &self->source, self->merged, self->tallies, count));
    return shown != QOG_OK ? shown : status;
}

int qog_job_run(qog_launch launch, int argc, char **argv) {
    job self = {.request = qog_ranks_start(launch, argc, argv)};
    qog_connect_options usual = {.size = sizeof usual,
                                 .socket = qog_flags.socket,
                                 .interrupted = qog_exchange_gives_up,
                                 .context = &self.exchange};
    qog_status status = share_request(&self.request);
    if (status == QOG_OK)
        status = qog_seat_take(usual, &self.seat);
    if (status == QOG_OK)
        status = share_recipe(&self);
    if (status == QOG_OK)
        status = solve_points(&self);
    for (int64_t point = 0; self.merged && point < self.request.points; point++)
        qog_merged_free((qog_merged *)self.merged[point]);
    free(self.merged);
    free(self.tallies);
    qog_source_close(&self.source);
    qog_seat_close(&self.seat);
    return qog_ranks_finish(status);
}
