/* Writes a model's algebra as an LP file that CPLEX, Gurobi and dimod all accept. */
#include "lp.h"

#include "fail.h"
#include "listener.h"
#include "model_algebra.h"
#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A name may have 255 bytes, which leaves room here for a suffix. */
enum { LONGEST_NAME = 230, LINE_BYTES = 78 };

typedef struct spellings {
    qog_names taken;
    const char **names; /* for each of the originals */
} spellings;

typedef struct writer {
    qog_output *output;
    const qog_algebra *algebra;
    spellings variables, rows;
    size_t column;
    int64_t passed;  /* terms, for the progress bar */
    int64_t changed; /* names, and the first of them */
    const char *before, *after;
} writer;

/* Whether a reader could take the name's start for a number or a keyword. */
static bool starts_badly(const char *name) {
    const char *end;
    qog_span whole = qog_span_of(name);
    qog_span start = {name, whole.length < 3 ? whole.length : 3, false};
    return !*name || qog_is_among(*name, "0123456789.,;") ||
           (qog_to_lower(*name) == 'e' && (!name[1] || qog_is_among(name[1], "0123456789eE"))) ||
           qog_span_is_among(start, "inf nan") ||
           qog_span_is_among(whole, "free subject such lazy user") || qog_lp_heading(whole, &end);
}

static void respell(const char *name, qog_text *text) {
    text->length = 0;
    qog_text_print(text, "%s", starts_badly(name) ? "_" : "");
    for (const char *at = name; *at && text->length < LONGEST_NAME; at++) {
        bool kept =
            qog_is_letter(*at) || qog_is_digit(*at) || qog_is_among(*at, "!\"#$%&(),.;?@_'{}~");
        if ((*at & 0xc0) != 0x80) /* one underscore for a character, not for each byte */
            qog_text_append(text, kept ? at : *at == '[' ? "(" : *at == ']' ? ")" : "_", 1);
    }
}

/* Names that need no change are taken first, so that a changed one never displaces them. */
static qog_status spell_names(writer *w, const qog_labels *labels, spellings *spelled) {
    qog_text text = {0};
    spelled->names = calloc((size_t)labels->count + 1, sizeof *spelled->names);
    qog_status status = spelled->names ? QOG_OK : QOG_NO_MEMORY();
    for (int64_t step = 0; step < 2 * labels->count && status == QOG_OK; step++) {
        int64_t k = step % labels->count;
        const char *name = labels->names[k];
        if (spelled->names[k])
            continue;
        respell(name, &text);
        bool kept = !text.failed && strcmp(text.bytes, name) == 0 &&
                    qog_names_find(&spelled->taken, name) < 0;
        if (!kept && step < labels->count)
            continue;
        status = qog_names_append_distinct(&spelled->taken, &text);
        if (status == QOG_OK)
            spelled->names[k] = spelled->taken.names[spelled->taken.count - 1];
        if (!kept && !w->changed++) {
            w->before = name;
            w->after = spelled->names[k];
        }
    }
    qog_text_free(&text);
    return status;
}

static const char *spelling_of(const spellings *spelled, int64_t k) {
    return spelled->names[k] ? spelled->names[k] : "";
}

/* Writes a blank and the word. A long line is broken only before a word that `may_break`. */
static void put(writer *w, const char *word, bool may_break) {
    size_t length = strlen(word);
    if (may_break && w->column > LINE_BYTES - 12) {
        qog_output_text(w->output, "\n  ");
        w->column = 2;
    }
    qog_output_char(w->output, ' ');
    qog_output_bytes(w->output, word, length);
    w->column += length + 1;
}

static void end_line(writer *w, const char *heading) {
    qog_output_text(w->output, w->column ? "\n" : "");
    qog_output_text(w->output, heading);
    w->column = 0;
}

static qog_number number_of(qog_amount amount, int factor) {
    if (amount.real == floor(amount.real) && fabs(amount.real) <= 0x1p64)
        return qog_number_from_whole(((qog_wide)amount.real + amount.rest) * factor);
    return qog_number_from_real(amount.real * factor);
}

static void put_coefficient(writer *w, qog_amount amount, int factor, bool alone) {
    qog_number size = number_of(amount, amount.real < 0 ? -factor : factor);
    put(w, amount.real < 0 ? "-" : "+", true);
    if (size.value != 1 || alone)
        put(w, size.text, false);
}

static void put_linear(writer *w, qog_amount amount, int64_t variable) {
    put_coefficient(w, amount, 1, false);
    put(w, spelling_of(&w->variables, variable), false);
}

static void put_products(writer *w, const qog_algebra_row *row, int factor) {
    bool open = false;
    for (int64_t k = row->first_term; k < row->end_term; k++) {
        const qog_algebra_term *term = &w->algebra->terms[k];
        if (++w->passed % 65536 == 0 &&
            qog_output_progress(w->output, (double)w->passed / (double)w->algebra->term_count) !=
                QOG_OK)
            return;
        if (term->second < 0)
            continue;
        if (!open)
            put(w, "+ [", true);
        open = true;
        put_coefficient(w, term->value, factor, false);
        put(w, spelling_of(&w->variables, term->first), false);
        put(w, term->first == term->second ? "^ 2" : "*", true);
        if (term->first != term->second)
            put(w, spelling_of(&w->variables, term->second), false);
    }
    if (open)
        put(w, factor == 2 ? "] / 2" : "]", false);
}

/* Readers number variables as they meet them, so the objective names every one, in order. */
static void write_objective(writer *w, qog_sense sense) {
    const qog_algebra *algebra = w->algebra;
    const qog_algebra_row *row = &algebra->rows[0];
    end_line(w, sense == QOG_MAXIMIZE ? "Maximize\n" : "Minimize\n");
    put(w, "obj:", false);
    for (int64_t variable = 0, k = row->first_term; variable < algebra->variable_names->count;
         variable++) {
        while (k < row->end_term && algebra->terms[k].first < variable)
            k++;
        bool listed = k < row->end_term && algebra->terms[k].first == variable &&
                      algebra->terms[k].second < 0;
        put_linear(w, listed ? algebra->terms[k].value : (qog_amount){0}, variable);
    }
    put_products(w, row, 2);
    if (row->bound.real != 0)
        put_coefficient(w, row->bound, 1, true);
}

static void write_constraint(writer *w, int64_t r) {
    const qog_algebra_row *row = &w->algebra->rows[r];
    end_line(w, "");
    put(w, spelling_of(&w->rows, r), false);
    qog_output_char(w->output, ':');
    for (int64_t k = row->first_term; k < row->end_term; k++) {
        const qog_algebra_term *term = &w->algebra->terms[k];
        if (term->second < 0)
            put_linear(w, term->value, term->first);
    }
    if (row->first_term == row->end_term && w->algebra->variable_names->count)
        put_linear(w, (qog_amount){0}, 0);
    put_products(w, row, 1);
    put(w, row->comparison < 0 ? "<=" : row->comparison > 0 ? ">=" : "=", false);
    put(w, number_of(row->bound, 1).text, false);
}

static void write_variables(writer *w) {
    static const char *const headings[] = {"Bounds\n", "Binaries\n", "Generals\n"};
    const qog_algebra *algebra = w->algebra;
    for (int section = 0; section < 3; section++) {
        for (int64_t k = 0, listed = 0; k < algebra->variable_names->count; k++) {
            if ((algebra->low[k] == 0 && algebra->high[k] == 1) != (section == 1))
                continue;
            if (!listed++)
                end_line(w, headings[section]);
            if (section)
                put(w, spelling_of(&w->variables, k), true);
            else
                qog_output_print(w->output, " %" PRId64 " <= %s <= %" PRId64 "\n", algebra->low[k],
                                 spelling_of(&w->variables, k), algebra->high[k]);
        }
    }
}

static void tell_losses(const writer *w, const qog_writing *writing) {
    const qog_model_info *info = writing->info;
    bool spins = false, soft = false, tuned = false;
    for (size_t k = 0; k < info->variable_count; k++) {
        spins |= info->variables[k]->kind == QOG_SPIN;
        tuned |= info->variables[k]->encoding != QOG_LOG;
    }
    for (size_t k = 0; k < info->constraint_count; k++) {
        soft |= info->constraints[k]->soft;
        tuned |= !info->constraints[k]->soft && strcmp(info->constraints[k]->rule, "given") == 0;
    }
    if (spins)
        qog_listener_note(writing->listener, QOG_NOTICE,
                          "the lp format has no spins; each is a binary variable, 1 for +1 and 0 "
                          "for -1");
    if (soft)
        qog_listener_note(writing->listener, QOG_NOTICE,
                          "the lp format has no soft constraints; their costs are in the "
                          "objective, and an inequality has a variable for its excess");
    if (tuned)
        qog_listener_note(writing->listener, QOG_WARNING,
                          "the lp format has no place for weights or encodings; the constraints "
                          "and the bounds are kept");
    if (w->changed)
        qog_listener_note(writing->listener, QOG_WARNING,
                          "the lp format's rules change %" PRId64 " of the names; '%.*s' is '%s'",
                          w->changed, QOG_LABEL(w->before), w->after);
}

static qog_status write_algebra(writer *w, const qog_writing *writing) {
    QOG_TRY(spell_names(w, w->algebra->variable_names, &w->variables));
    QOG_TRY(spell_names(w, w->algebra->row_names, &w->rows));
    write_objective(w, writing->info->sense);
    end_line(w, "Subject To\n");
    for (int64_t r = 1; r < w->algebra->row_names->count && w->output->status == QOG_OK; r++)
        write_constraint(w, r);
    write_variables(w);
    end_line(w, "End\n");
    if (w->output->status == QOG_OK)
        tell_losses(w, writing);
    return w->output->status;
}

qog_status qog_lp_write(const qog_writing *writing) {
    qog_algebra *algebra;
    QOG_TRY(qog_model_algebra(writing->model, &algebra));
    writer w = {.output = writing->output, .algebra = algebra};
    qog_status status = write_algebra(&w, writing);
    qog_names_free(&w.variables.taken);
    qog_names_free(&w.rows.taken);
    free(w.variables.names);
    free(w.rows.names);
    qog_free(algebra);
    return status;
}
