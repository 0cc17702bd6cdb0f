/* The parts of the `lp` format: tokens, the program that they spell, its recipe, and the writer. */
#ifndef QOG_FORMATS_LP_H
#define QOG_FORMATS_LP_H

#include "format.h"
#include "names.h"

/* Tokens (lp_lex.c) */

typedef enum qog_lp_section {
    QOG_LP_NO_SECTION,
    QOG_LP_MINIMIZE,
    QOG_LP_MAXIMIZE,
    QOG_LP_CONSTRAINTS,
    QOG_LP_BOUNDS,
    QOG_LP_BINARIES,
    QOG_LP_GENERALS,
    QOG_LP_SEMIS,
    QOG_LP_UNSUPPORTED,
    QOG_LP_END
} qog_lp_section;

/* Any other token's kind is its character: + - * ^ / [ ] = and < or > for "at most", "at least". */
enum {
    QOG_LP_NOTHING = 0, /* the file has ended */
    QOG_LP_NUMBER = '0',
    QOG_LP_NAME = 'a',
    QOG_LP_LABEL = ':', /* a name and a colon */
    QOG_LP_ARROW = 'i', /* the -> of an indicator constraint */
    QOG_LP_STRAY = '?'
};

typedef struct qog_lp_token {
    int kind;
    qog_span text; /* until the next token */
    qog_decimal number;
    bool opens_line, indented;

    /* For a name that may be the start of a section's heading: which, and where that ends. */
    qog_lp_section section;
    const char *heading_end;
} qog_lp_token;

qog_lp_token qog_lp_next(qog_scanner *scanner);

/* The section whose heading the text starts with. `*end` is set to the heading's end. */
qog_lp_section qog_lp_heading(qog_span text, const char **end);

/* The program (lp_parse.c) */

typedef struct qog_lp_term {
    int32_t first, second; /* variables; `second` is -1 in a linear term */
    qog_decimal value;
} qog_lp_term;

/* A side that has no bound is infinite. */
typedef struct qog_lp_range {
    qog_decimal low, high;
} qog_lp_range;

typedef struct qog_lp_row {
    int64_t first_term, end_term, line;
    qog_lp_range range;
} qog_lp_row;

typedef struct qog_lp_variable {
    qog_lp_range range;
    bool binary, general;
    int64_t line; /* where it first appears */
} qog_lp_variable;

typedef struct qog_lp_program {
    qog_sense sense;
    qog_decimal constant;
    qog_names variable_names, row_names; /* these also count the two arrays below */
    qog_lp_variable *variables;
    qog_lp_row *rows;
    qog_lp_term *terms; /* the objective's come first */
    int64_t term_count, objective_terms;
} qog_lp_program;

qog_status qog_lp_read(const qog_reading *reading);

/* lp_recipe.c */
qog_status qog_lp_commit(const qog_lp_program *program, const qog_reading *reading);

/* lp_write.c */
qog_status qog_lp_write(const qog_writing *writing);

#endif
