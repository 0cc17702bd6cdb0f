/* What a file format provides. A new one is a file that defines a qog_format, and a row in
 * format.c. */
#ifndef QOG_FORMATS_FORMAT_H
#define QOG_FORMATS_FORMAT_H

#include "output.h"
#include "scanner.h"

#include <qog/view.h>

/* How strongly a file suggests a format. The highest wins, and a tie is an error. */
typedef enum qog_match {
    QOG_MATCH_NONE,
    QOG_MATCH_POSSIBLE,
    QOG_MATCH_SHAPE,     /* its rows have the right lengths */
    QOG_MATCH_EXTENSION, /* it has one of the format's own extensions */
    QOG_MATCH_KEYWORD,   /* it has a line that only this format has, or counts that fit it alone */
    QOG_MATCH_BOTH
} qog_match;

typedef struct qog_reading {
    qog_scanner *scanner;
    qog_recipe *recipe;
    const char *table; /* the name under which a format that holds one table puts it */
    int64_t instance;  /* from 1 */
    bool guessed;      /* no flag named the format */
    bool asked;        /* a flag said what the table is for */
    bool instance_given;
    const char *const *settings; /* each KEY=VALUE, which is applied afterwards; or NULL */
    bool for_data;               /* the table is for --data, and so for a model that may be any */
    bool skips_diagonal;         /* the model never uses the table's diagonal */
} qog_reading;

/* Puts `text` in the place of `old` in the recipe's source, or at its end if `old` is "". */
qog_status qog_reading_edit_source(const qog_reading *reading, const char *old, const char *text);

typedef struct qog_writing {
    qog_model *model;
    const qog_model_info *info;
    struct qog_matrix *matrix; /* NULL for an algebraic format */
    qog_output *output;
    const qog_listener *listener;
    qog_dtype dtype; /* as it was asked for */
} qog_writing;

typedef enum qog_content {
    QOG_HOLDS_MODEL, /* `read` fills the recipe, whose source starts as that of `problem` */
    QOG_HOLDS_TABLE, /* `read` sets one table, so the file also serves --data and any --problem */
    QOG_HOLDS_GRAPH  /* the same, with both triangles filled */
} qog_content;

typedef struct qog_format {
    qog_format_info info;
    const char *extensions; /* a list such as "col clq", of those that mean this format alone */
    const char *magic;      /* the first bytes of a binary format, which has no `probe` */
    qog_match (*probe)(qog_scanner *scanner); /* looks ahead, and rewinds */

    qog_content content;
    const char *problem;       /* the built-in problem that its files are, or NULL */
    const char *other_problem; /* one more that --problem may name, or NULL */
    bool has_instances;
    qog_status (*read)(const qog_reading *reading);

    qog_layout layout; /* of the matrix that `write` is given. For csr it may be symmetric */
    bool algebraic;    /* it holds the model as it was written, and needs no matrix */
    bool keeps_offset, keeps_labels;
    qog_status (*write)(const qog_writing *writing);
} qog_format;

extern const qog_format qog_format_biqmac, qog_format_bqm, qog_format_bqpjson, qog_format_cnf,
    qog_format_compact, qog_format_conf, qog_format_coo, qog_format_costs, qog_format_dimacs,
    qog_format_gset, qog_format_lp, qog_format_mknap, qog_format_mqlib, qog_format_mtx,
    qog_format_npy, qog_format_orlib, qog_format_port, qog_format_qaplib, qog_format_qbsolv,
    qog_format_qog, qog_format_tsplib, qog_format_whole;

/* For a probe: lets `judge` read rows of numbers, and then rewinds. */
qog_match qog_format_look_ahead(qog_scanner *scanner, qog_match (*judge)(qog_scanner *scanner));

/* The format of this name, in any case. */
qog_status qog_format_find(const char *name, bool to_write, const qog_format **format);

/* The format that a path's extension asks to have written. */
qog_status qog_format_for_output(const char *path, const qog_format **format);

/* Readies a new scanner for any reader: it sniffs the text, unless the file is binary. */
void qog_format_prepare(qog_scanner *scanner);

typedef struct qog_guess {
    const qog_format *format; /* NULL if nothing matches */
    const qog_format *rival;  /* one that matches as well, or NULL */
    qog_match match;
} qog_guess;

/* Fails for an extension that belongs to a format which is not read. `for_graph` settles a close
 * call in favour of a graph. */
qog_status qog_format_guess(qog_scanner *scanner, bool for_graph, qog_guess *guess);

/* Fails unless the guess is one format. */
qog_status qog_format_confirm(qog_scanner *scanner, const qog_guess *guess);

#endif
