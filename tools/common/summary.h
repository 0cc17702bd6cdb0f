/* Shows what the server knows of a model, as text or as JSON. */
#ifndef QOG_TOOLS_SUMMARY_H
#define QOG_TOOLS_SUMMARY_H

#include "result.h"

#include <qog/formats.h>
#include <qog/model.h>

/* One line of a report: `word` in its column, then the text, in which no user's text may be. */
void qog_report_line(const char *word, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* NAME@VERSION. Returns the number of characters, which a NULL `stream` only counts. */
int qog_report_version(FILE *stream, const char *name, int64_t version);

const char *qog_sense_name(qog_sense sense);
const char *qog_kind_name(qog_variable_kind kind);

/* The name, the bits and the offset. */
void qog_summary_print_head(const qog_model_summary *summary);

/* Variables, tables, parameters, constraints and views. */
void qog_summary_print_parts(const qog_model_summary *summary);

/* Passes on the model's own warnings. */
void qog_summary_warn(const qog_model_summary *summary, const qog_listener *listener);

/* Adds to an open object. */
void qog_summary_write_members(qog_json *json, const qog_model_summary *summary);

/* What each bit stands for (bits.c). The second adds `bit_meanings` to an open object. */
void qog_bits_print(const qog_model_info *info, const qog_structure *structure);
void qog_bits_write_member(qog_json *json, const qog_model_info *info,
                           const qog_structure *structure);

typedef struct qog_rows_text {
    char text[48];
} qog_rows_text;

/* A shard's rows, as ", rows FROM:TO" or as a JSON member. A whole view gives "", or null. */
qog_rows_text qog_summary_rows(const qog_geometry *geometry);
void qog_summary_write_rows(qog_json *json, const qog_geometry *geometry);

#endif
