/* Writes JSON as it goes. JSON libraries stop at 64 bits, and energies are exact to 128.
 *
 * `key` names a member of an object, and is NULL in an array and at the top. A value at the top
 * is written on one line. */
#ifndef QOG_TOOLS_JSON_H
#define QOG_TOOLS_JSON_H

#include <qog/types.h>
#include <stdio.h>

/* Start with {.stream = stdout}. */
typedef struct qog_json {
    FILE *stream;
    int depth;
    bool comma; /* is due before the next value */
} qog_json;

void qog_json_open_object(qog_json *json, const char *key);
void qog_json_close_object(qog_json *json);
void qog_json_open_array(qog_json *json, const char *key);
void qog_json_close_array(qog_json *json);

void qog_json_null(qog_json *json, const char *key);
void qog_json_bool(qog_json *json, const char *key, bool value);
void qog_json_whole(qog_json *json, const char *key, int64_t value);

/* The shortest decimal that reads back, or null if the value is not finite. */
void qog_json_real(qog_json *json, const char *key, double value);
void qog_json_number(qog_json *json, const char *key, const qog_number *value);

/* NULL gives null. Broken UTF-8 gives U+FFFD. */
void qog_json_string(qog_json *json, const char *key, const char *value);

/* A string of 0 and 1. */
void qog_json_bits(qog_json *json, const char *key, const uint8_t *bits, int64_t count);

#endif
