/* The `qog` format: a model in the language, which the server parses. */
#include "fail.h"
#include "format.h"
#include "recoder.h"

static bool is_declaration(qog_span line) {
    qog_span keyword = qog_span_take_word(&line);
    qog_span name = qog_span_take_word(&line);
    if (!name.length || qog_is_digit(*name.text) ||
        !qog_span_is_among(keyword, "param data binary spin integer"))
        return false;
    if (qog_span_take(&line, '[') || qog_span_take(&line, '='))
        return true;
    if (qog_span_is_among(keyword, "integer"))
        return qog_span_is_among(qog_span_take_word(&line), "in");
    return qog_is_among(*keyword.text, "bs") && (!line.length || qog_span_take(&line, '#'));
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_declaration) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

static qog_status read_source(const qog_reading *reading) {
    qog_text source = {0};
    qog_text_append(&source, "", 0);
    while (qog_scan_any_line(reading->scanner)) {
        qog_span line = qog_scan_rest(reading->scanner);
        qog_text_append(&source, line.text, line.length);
        qog_text_append(&source, "\n", 1);
    }
    qog_recode_legacy(&source);
    qog_status status = source.failed ? QOG_NO_MEMORY()
                                      : qog_recipe_set_source(reading->recipe, source.bytes,
                                                              reading->scanner->stream.name);
    qog_text_free(&source);
    return status;
}

const qog_format qog_format_qog = {
    .info = {"qog", "a model in the language", .reads = true},
    .extensions = "qog",
    .probe = probe,
    .read = read_source,
};
