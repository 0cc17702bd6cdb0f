/* The table of formats, and telling which one a file is in. */
#include "format.h"

#include "fail.h"

#include <stdio.h>

static const qog_format *const formats[] = {
    &qog_format_qog,     &qog_format_conf,   &qog_format_costs,  &qog_format_whole,
    &qog_format_compact, &qog_format_qbsolv, &qog_format_npy,    &qog_format_gset,
    &qog_format_qaplib,  &qog_format_dimacs, &qog_format_biqmac, &qog_format_mqlib,
    &qog_format_orlib,   &qog_format_tsplib, &qog_format_cnf,    &qog_format_mknap,
    &qog_format_port,    &qog_format_coo,    &qog_format_bqm,    &qog_format_mtx,
    &qog_format_bqpjson, &qog_format_lp};

/* Many of these look like a format above, and would be misread as it. */
static const char unread_extensions[] = "mps";

const qog_format_info *qog_format_at(size_t index) {
    return index < QOG_COUNT(formats) ? &formats[index]->info : NULL;
}

typedef struct format_list {
    char text[QOG_COUNT(formats) * 16];
} format_list;

static bool serves(const qog_format *format, bool to_write) {
    return to_write ? format->info.writes : format->info.reads;
}

static format_list list_formats(bool to_write) {
    format_list list = {""};
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        size_t used = strlen(list.text);
        if (serves(formats[k], to_write))
            snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                     formats[k]->info.name);
    }
    return list;
}

qog_status qog_format_find(const char *name, bool to_write, const qog_format **format) {
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        *format = formats[k];
        if (qog_span_is_among(qog_span_of(name), formats[k]->info.name) &&
            serves(*format, to_write))
            return QOG_OK;
    }
    return QOG_FAIL(QOG_INVALID, "'%s' is not a format that can be %s; use one of %s", name,
                    to_write ? "written" : "read", list_formats(to_write).text);
}

static bool claims(const qog_format *format, const char *path) {
    return format->extensions && qog_path_has_extension(path, format->extensions);
}

qog_status qog_format_for_output(const char *path, const qog_format **format) {
    bool refused = qog_path_has_extension(path, unread_extensions);
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        *format = formats[k];
        if (claims(*format, path) && serves(*format, true))
            return QOG_OK;
        refused |= claims(*format, path);
    }
    *format = &qog_format_whole;
    if (refused)
        return QOG_FAIL(QOG_LIMIT,
                        "the format that %s stands for cannot be written; name a .csv or .txt "
                        "file, or give --to with one of %s",
                        path, list_formats(true).text);
    return QOG_OK;
}

static const qog_format *find_binary(const qog_infile *stream) {
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        const char *magic = formats[k]->magic;
        if (magic && stream->head_length >= strlen(magic) &&
            memcmp(stream->head, magic, strlen(magic)) == 0)
            return formats[k];
    }
    return NULL;
}

void qog_format_prepare(qog_scanner *scanner) {
    if (!find_binary(&scanner->stream))
        qog_scan_sniff(scanner);
}

qog_match qog_format_look_ahead(qog_scanner *scanner, qog_match (*judge)(qog_scanner *scanner)) {
    qog_hold hold = qog_scan_hold(scanner);
    char separator = scanner->separator;
    const char *comments = scanner->comments;
    qog_scan_expect_numbers(scanner, "#%");
    qog_match match = judge(scanner);
    scanner->separator = separator;
    scanner->comments = comments;
    qog_scan_rewind(scanner, hold);
    return match;
}

qog_status qog_format_guess(qog_scanner *scanner, bool for_graph, qog_guess *guess) {
    const char *path = scanner->stream.name;
    *guess = (qog_guess){.format = find_binary(&scanner->stream)};
    if (guess->format) {
        guess->match = QOG_MATCH_KEYWORD;
        return QOG_OK;
    }
    if (qog_path_has_extension(path, unread_extensions))
        return QOG_FAIL(QOG_LIMIT, "%s: files of this kind cannot be read; convert it to one of %s",
                        path, list_formats(false).text);
    for (size_t k = 0; k < QOG_COUNT(formats); k++) {
        qog_match match = formats[k]->probe ? formats[k]->probe(scanner) : QOG_MATCH_NONE;
        if (for_graph && (match == QOG_MATCH_POSSIBLE || match == QOG_MATCH_SHAPE))
            match = formats[k]->content == QOG_HOLDS_GRAPH ? QOG_MATCH_SHAPE : QOG_MATCH_POSSIBLE;
        if (claims(formats[k], path))
            match = match < QOG_MATCH_KEYWORD ? QOG_MATCH_EXTENSION : QOG_MATCH_BOTH;
        if (match > guess->match)
            *guess = (qog_guess){.format = formats[k], .match = match};
        else if (match == guess->match && guess->format)
            guess->rival = formats[k];
    }
    return scanner->status;
}

qog_status qog_format_confirm(qog_scanner *scanner, const qog_guess *guess) {
    if (guess->rival)
        return QOG_SCAN_FAIL(scanner, "it can be read in two ways; give --format %s or --format %s",
                             guess->format->info.name, guess->rival->info.name);
    if (guess->format)
        return QOG_OK;
    if (!qog_scan_row(scanner))
        return QOG_SCAN_FAIL(scanner, "it is empty; check that it is the right file");
    scanner->line = 0;
    return QOG_SCAN_FAIL(scanner, "its format is not clear; give --format with one of %s",
                         list_formats(false).text);
}
