/* Writes a model's algebra as an LP file that CPLEX, Gurobi and dimod all accept. */
#include "lp.h"

#include "fail.h"
#include "listener.h"
#include "lp_outline.h"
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
    qog_term_stream stream;
    qog_lp_outline outline;
    spellings variables, rows;
    size_t column;
    int64_t line;    /* being written; -1 in the objective */
    int64_t passed;  /* terms */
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

/* A whole number is written in full, though a double might not hold it. */
static qog_number number_of(long double value) {
    if (value == floorl(value) && fabsl(value) <= 0x1p65L)
        return qog_number_from_whole((qog_wide)value);
    return qog_number_from_real((double)value);
}

static void put_coefficient(writer *w, long double value, bool alone) {
    put(w, value < 0 ? "-" : "+", true);
    if (fabsl(value) != 1 || alone)
        put(w, number_of(fabsl(value)).text, false);
}

static void put_linear(writer *w, long double value, int64_t variable) {
    put_coefficient(w, value, false);
    put(w, spelling_of(&w->variables, variable), false);
}

static void put_product(writer *w, bool *open, long double value, int64_t first, int64_t second) {
    if (!*open)
        put(w, "+ [", true);
    *open = true;
    put_coefficient(w, value, false);
    put(w, spelling_of(&w->variables, first), false);
    put(w, first == second ? "^ 2" : "*", true);
    if (first != second)
        put(w, spelling_of(&w->variables, second), false);
}

/* The row's next term, or NULL. How many there are is not known, so the progress bar gives half to
 * the objective, by its variables, and half to the constraints. */
static const qog_algebra_term *next_term(writer *w) {
    const qog_algebra_term *term = qog_term_stream_next(&w->stream);
    if (term && ++w->passed % 65536 == 0) {
        double lines = (double)w->outline.line_count;
        double left = 1 - fmax(term->first, 0) / (double)w->outline.variable_names.count;
        double objective = w->line >= 0 ? 1 : term->second < 0 ? 0 : 1 - left * left;
        qog_output_progress(
            w->output, lines == 0 ? objective : (objective + fmax((double)w->line, 0) / lines) / 2);
    }
    return w->output->status == QOG_OK ? term : NULL;
}

/* Opens a row, and gives its constant and the term after that. */
static const qog_algebra_term *open_row(writer *w, int64_t part, int64_t instance,
                                        long double *constant) {
    qog_term_stream_seek(&w->stream, part, instance);
    const qog_algebra_term *term = next_term(w);
    *constant = term && term->first < 0 ? qog_amount_value(term->value) : 0;
    return term && term->first < 0 ? next_term(w) : term;
}

/* Of the square of a line's excess, which is a linear term if the excess is a bit. */
static long double excess_cost(const qog_lp_line *line, qog_sense sense) {
    return qog_amount_value(line->row->weight) * (sense == QOG_MAXIMIZE ? -1 : 1);
}

/* Readers number variables as they meet them, so the objective names every one, in order. */
static void write_objective(writer *w, qog_sense sense) {
    const qog_lp_outline *outline = &w->outline;
    const qog_lp_line *end = outline->lines + outline->line_count;
    long double constant;
    const qog_algebra_term *term = open_row(w, 0, 0, &constant);
    if (w->stream.status != QOG_OK)
        return;
    end_line(w, sense == QOG_MAXIMIZE ? "Maximize\n" : "Minimize\n");
    put(w, "obj:", false);
    for (int64_t variable = 0; variable < w->stream.variable_count; variable++) {
        bool listed = term && term->first == variable && term->second < 0;
        put_linear(w, listed ? qog_amount_value(term->value) : 0, variable);
        term = listed ? next_term(w) : term;
    }
    for (const qog_lp_line *line = outline->lines; line < end; line++)
        if (line->excess >= 0)
            put_linear(w, outline->high[line->excess] == 1 ? excess_cost(line, sense) : 0,
                       line->excess);

    bool open = false;
    for (; term; term = next_term(w))
        put_product(w, &open, 2 * qog_amount_value(term->value), term->first, term->second);
    for (const qog_lp_line *line = outline->lines; line < end; line++)
        if (line->excess >= 0 && outline->high[line->excess] > 1 && line->row->weight.real != 0)
            put_product(w, &open, 2 * excess_cost(line, sense), line->excess, line->excess);
    if (open)
        put(w, "] / 2", false);
    if (constant != 0)
        put_coefficient(w, constant, true);
}

static void write_constraint(writer *w) {
    const qog_lp_line *line = &w->outline.lines[w->line];
    long double constant;
    const qog_algebra_term *term = open_row(w, line->row->part, line->row->instance, &constant);
    end_line(w, "");
    put(w, spelling_of(&w->rows, w->line + 1), false);
    qog_output_char(w->output, ':');
    if (!term && line->excess < 0 && w->outline.variable_names.count)
        put_linear(w, 0, 0);
    for (; term && term->second < 0; term = next_term(w))
        put_linear(w, qog_amount_value(term->value), term->first);
    if (line->excess >= 0)
        put_linear(w, line->comparison, line->excess);
    bool open = false;
    for (; term; term = next_term(w))
        put_product(w, &open, qog_amount_value(term->value), term->first, term->second);
    if (open)
        put(w, "]", false);
    put(w, line->comparison < 0 ? "<=" : line->comparison > 0 ? ">=" : "=", false);
    put(w, number_of(qog_lp_line_bound(line) - constant).text, false);
}

static void write_variables(writer *w) {
    static const char *const headings[] = {"Bounds\n", "Binaries\n", "Generals\n"};
    const qog_lp_outline *outline = &w->outline;
    for (int section = 0; section < 3; section++) {
        for (int64_t k = 0, listed = 0; k < outline->variable_names.count; k++) {
            if ((outline->low[k] == 0 && outline->high[k] == 1) != (section == 1))
                continue;
            if (!listed++)
                end_line(w, headings[section]);
            if (section)
                put(w, spelling_of(&w->variables, k), true);
            else
                qog_output_print(w->output, " %" PRId64 " <= %s <= %" PRId64 "\n", outline->low[k],
                                 spelling_of(&w->variables, k), outline->high[k]);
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

static qog_status write_algebra(writer *w, const qog_algebra *algebra, const qog_writing *writing) {
    QOG_TRY(qog_lp_outline_make(algebra, &w->stream, &w->outline));
    QOG_TRY(spell_names(w, &w->outline.variable_names, &w->variables));
    QOG_TRY(spell_names(w, &w->outline.row_names, &w->rows));
    /* A file that fails loses nothing. But a stream's owner may have to send the notes first. */
    bool early = qog_listener_opens(writing->listener);
    if (early)
        tell_losses(w, writing);
    write_objective(w, writing->info->sense);
    QOG_TRY(w->stream.status);
    end_line(w, "Subject To\n");
    for (w->line = 0; w->line < w->outline.line_count && w->output->status == QOG_OK; w->line++) {
        write_constraint(w);
        QOG_TRY(w->stream.status);
    }
    write_variables(w);
    end_line(w, "End\n");
    if (w->output->status == QOG_OK && !early)
        tell_losses(w, writing);
    return w->output->status;
}

qog_status qog_lp_write(const qog_writing *writing) {
    qog_algebra *algebra;
    QOG_TRY(qog_model_algebra(writing->model, &algebra));
    writer w = {
        .output = writing->output,
        .stream = {.model = writing->model, .variable_count = algebra->variable_names->count},
        .line = -1};
    qog_status status = write_algebra(&w, algebra, writing);
    qog_names_free(&w.variables.taken);
    qog_names_free(&w.rows.taken);
    free(w.variables.names);
    free(w.rows.names);
    qog_lp_outline_free(&w.outline);
    qog_term_stream_close(&w.stream);
    qog_free(algebra);
    return status;
}
