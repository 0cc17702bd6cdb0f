/* Writes JSON as it goes. */
#include "json.h"

#include "number.h"
#include "utf8.h"

#include <math.h>

/* Beyond what JSON demands, this escapes whatever could steer a terminal. */
static void write_string(FILE *stream, const char *text) {
    fputc('"', stream);
    while (*text) {
        uint32_t code;
        size_t length = qog_utf8_decode(text, &code);
        if (!length)
            fputs("\\ufffd", stream);
        else if (code == '"' || code == '\\')
            fprintf(stream, "\\%c", *text);
        else if (qog_utf8_is_control(code))
            fprintf(stream, "\\u%04x", code);
        else
            fwrite(text, 1, length, stream);
        text += length ? length : 1;
    }
    fputc('"', stream);
}

static void begin_value(qog_json *json, const char *key) {
    if (json->comma)
        fputs(", ", json->stream);
    if (key) {
        write_string(json->stream, key);
        fputs(": ", json->stream);
    }
}

static void end_value(qog_json *json, const char *last) {
    fputs(last, json->stream);
    json->comma = json->depth > 0;
    if (!json->depth)
        fputc('\n', json->stream);
}

static void write_word(qog_json *json, const char *key, const char *word) {
    begin_value(json, key);
    end_value(json, word);
}

static void open_bracket(qog_json *json, const char *key, char bracket) {
    begin_value(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->comma = false;
}

void qog_json_open_object(qog_json *json, const char *key) {
    open_bracket(json, key, '{');
}

void qog_json_close_object(qog_json *json) {
    json->depth--;
    end_value(json, "}");
}

void qog_json_open_array(qog_json *json, const char *key) {
    open_bracket(json, key, '[');
}

void qog_json_close_array(qog_json *json) {
    json->depth--;
    end_value(json, "]");
}

void qog_json_null(qog_json *json, const char *key) {
    write_word(json, key, "null");
}

void qog_json_bool(qog_json *json, const char *key, bool value) {
    write_word(json, key, value ? "true" : "false");
}

void qog_json_whole(qog_json *json, const char *key, int64_t value) {
    write_word(json, key, qog_number_from_whole(value).text);
}

void qog_json_real(qog_json *json, const char *key, double value) {
    qog_number number = qog_number_from_double(value);
    qog_json_number(json, key, &number);
}

void qog_json_number(qog_json *json, const char *key, const qog_number *value) {
    write_word(json, key, isfinite(value->value) ? value->text : "null");
}

void qog_json_string(qog_json *json, const char *key, const char *value) {
    begin_value(json, key);
    if (value)
        write_string(json->stream, value);
    end_value(json, value ? "" : "null");
}

void qog_json_bits(qog_json *json, const char *key, const uint8_t *bits, int64_t count) {
    begin_value(json, key);
    fputc('"', json->stream);
    for (int64_t b = 0; b < count; b++)
        fputc(bits[b] ? '1' : '0', json->stream);
    end_value(json, "\"");
}
