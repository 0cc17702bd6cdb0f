/* What the ranks tell each other during one search. */
#include "exchange.h"

#include "clock.h"
#include "fail.h"
#include "interrupts.h"
#include "ranks.h"

#include <qog/tour.h>
#include <stdlib.h>
#include <string.h>

static const double LOOK_SECONDS = 0.01, POST_SECONDS = 0.1, CHECK_SECONDS = 0.5;

static void note(qog_exchange *exchange, qog_status status) {
    qog_ranks_note(status);
    if (exchange->status == QOG_OK)
        exchange->status = status;
}

qog_status qog_exchange_open(qog_exchange *exchange, qog_model *model, bool shares) {
    *exchange = (qog_exchange){.model = model, .shares = shares};
    exchange->untold = calloc((size_t)qog_here.ranks, sizeof *exchange->untold);
    return exchange->untold ? QOG_OK : QOG_NO_MEMORY();
}

void qog_exchange_close(qog_exchange *exchange) {
    for (qog_letter *letter = exchange->results, *next; letter; letter = next) {
        next = letter->next;
        free(letter);
    }
    free(exchange->known);
    free(exchange->untold);
    *exchange = (qog_exchange){0};
}

qog_status qog_exchange_mismatch(const qog_letter *letter) {
    return QOG_FAIL(
        QOG_INVALID,
        "rank %d searches among %s, and another among %s; use aco on all ranks, or on none",
        letter->rank, letter->is_tour ? "tours" : "bits", letter->is_tour ? "bits" : "tours");
}

/* NULL on failure. */
static qog_letter *write_letter(qog_exchange *exchange, qog_letter_kind kind,
                                const qog_result *result, bool is_tour) {
    const qog_values *stops = is_tour ? qog_result_tour(result) : NULL;
    size_t size = stops ? (size_t)stops->count * sizeof(int32_t) : (size_t)result->bits;
    if (size > QOG_MPI_MESSAGE_BYTES) {
        note(exchange, QOG_FAIL(QOG_LIMIT, "a solution of over 2^30 bits cannot be sent to another "
                                           "rank; solve the model without mpirun"));
        return NULL;
    }
    qog_letter *letter = calloc(1, sizeof *letter + size);
    if (!letter) {
        note(exchange, QOG_NO_MEMORY());
        return NULL;
    }
    letter->kind = kind;
    letter->rank = qog_here.rank;
    letter->score.feasible = result->feasible;
    letter->score.objective = result->objective;
    letter->score.energy = result->energy;
    letter->size = size;
    letter->is_tour = is_tour;
    for (int64_t stop = 0; stops && stop < stops->count; stop++)
        ((int32_t *)letter->solution)[stop] = (int32_t)stops->values[stop];
    if (!stops && size > 0)
        memcpy(letter->solution, result->solution, size);
    return letter;
}

/* The module ends the job if there was no memory for the copy. */
static void send_copy(int to, const qog_letter *letter) {
    size_t size = sizeof *letter + letter->size;
    void *copy = malloc(size);
    qog_ranks->send(to, copy ? memcpy(copy, letter, size) : NULL, size);
}

static bool beats(const qog_exchange *exchange, const qog_result *result, const qog_result *rival) {
    return !rival || qog_result_compare(qog_model_sense(exchange->model), result, rival) < 0;
}

static bool is_news(const qog_exchange *exchange, const qog_result *result) {
    return exchange->shares &&
           beats(exchange, result, exchange->known ? &exchange->known->score : NULL);
}

static void learn(qog_exchange *exchange, qog_letter *letter) {
    free(exchange->known);
    exchange->known = letter;
    exchange->unread = letter->rank != qog_here.rank;
    for (int rank = 0; rank < qog_here.ranks; rank++)
        exchange->untold[rank] = !exchange->unread && rank != qog_here.rank;
}

static void file_letter(qog_exchange *exchange, qog_letter *letter) {
    exchange->stopped |= letter->kind == QOG_LETTER_STOP;
    exchange->ended += letter->kind == QOG_LETTER_STOP || letter->kind == QOG_LETTER_DONE;
    if (letter->kind == QOG_LETTER_RESULT) {
        letter->next = exchange->results;
        exchange->results = letter;
    } else if (letter->kind == QOG_LETTER_NEWS && is_news(exchange, &letter->score)) {
        learn(exchange, letter);
    } else {
        free(letter);
    }
}

static void read_letters(qog_exchange *exchange) {
    for (qog_letter *letter; (letter = qog_ranks->receive());)
        file_letter(exchange, letter);
}

static void tell_news(qog_exchange *exchange, const qog_solve_progress *progress) {
    const qog_result *best = progress->best;
    if (best && is_news(exchange, best)) {
        qog_letter *letter = write_letter(exchange, QOG_LETTER_NEWS, best, progress->cities > 0);
        if (letter)
            learn(exchange, letter);
    }
    for (int rank = 0; rank < qog_here.ranks; rank++) {
        if (exchange->untold[rank] && !qog_ranks->is_busy(rank)) {
            send_copy(rank, exchange->known);
            exchange->untold[rank] = false;
        }
    }
}

static qog_status suggest(const qog_solve_progress *progress, const qog_letter *letter) {
    if (letter->is_tour != (progress->cities > 0))
        return qog_exchange_mismatch(letter);
    return letter->is_tour ? qog_solve_suggest_tour(progress, (const int32_t *)letter->solution)
                           : qog_solve_suggest(progress, letter->solution);
}

static void take_up_news(qog_exchange *exchange, const qog_solve_progress *progress) {
    if (exchange->unread && beats(exchange, &exchange->known->score, progress->best)) {
        note(exchange, suggest(progress, exchange->known));
        exchange->taken_up++;
    }
    exchange->unread = false;
}

/* A search keeps its mapping, so until it has something to submit it would not miss its server. */
static void check_server(qog_exchange *exchange) {
    qog_server_info *info;
    note(exchange, qog_server_status(qog_model_server(exchange->model), &info));
    qog_free(info);
}

/* Whether it is time, in which case the next time is set. */
static bool is_due(double *moment, double interval) {
    double now = qog_clock_seconds();
    if (now < *moment)
        return false;
    *moment = now + interval;
    return true;
}

bool qog_exchange_progress(void *context, const qog_solve_progress *progress) {
    qog_exchange *exchange = context;
    exchange->begun = true;
    if (is_due(&exchange->next_look, LOOK_SECONDS)) {
        read_letters(exchange);
        take_up_news(exchange, progress);
    }
    if (is_due(&exchange->next_post, POST_SECONDS))
        tell_news(exchange, progress);
    if (is_due(&exchange->next_check, CHECK_SECONDS))
        check_server(exchange);
    return !exchange->stopped && exchange->status == QOG_OK && !qog_interrupted();
}

/* Only a build is given up. After that, requests carry solutions that would be lost. */
bool qog_exchange_gives_up(void *context) {
    qog_exchange *exchange = context;
    if (!exchange->model || exchange->begun)
        return false;
    read_letters(exchange);
    return exchange->stopped || qog_interrupted();
}

static void send_results(qog_exchange *exchange, const qog_solve_report *report) {
    for (size_t place = 0; place < report->count; place++) {
        const qog_result *result = report->results[place];
        qog_letter *letter = write_letter(exchange, QOG_LETTER_RESULT, result, report->cities > 0);
        if (!letter)
            return;
        letter->place = (int64_t)place;
        if (qog_here.rank == 0)
            file_letter(exchange, letter);
        else
            qog_ranks->send(0, letter, sizeof *letter + letter->size);
    }
}

void qog_exchange_finish(qog_exchange *exchange, const qog_solve_report *report) {
    exchange->begun = true;
    if (report)
        send_results(exchange, report);
    bool stops = !report || report->end == QOG_SOLVE_TARGET || exchange->status != QOG_OK ||
                 qog_interrupted();
    qog_letter last = {.kind = stops ? QOG_LETTER_STOP : QOG_LETTER_DONE};
    for (int rank = 0; rank < qog_here.ranks; rank++) {
        if (rank != qog_here.rank)
            send_copy(rank, &last);
    }
    /* MPI matches one rank's letters in order, so none can follow the last of each. */
    for (read_letters(exchange); exchange->ended + 1 < qog_here.ranks || !qog_ranks->is_idle();
         read_letters(exchange))
        qog_ranks_pause();
}
