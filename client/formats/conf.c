/* The `conf` format: sizes and a template for the costs, as lines of `key: value`. */
#include "allocation.h"
#include "fail.h"
#include "numbers.h"

enum { RESOURCES, JOBS, TYPE, BASE, SEED, LAMBDA1, LAMBDA2, KEY_COUNT };

/* Spellings are matched without their case, spaces and punctuation. */
static const struct {
    const char *name, *spellings;
} keys[KEY_COUNT] = {{"resources",
                      "resources resource resourcesnumber resourcenumber numberofresources "
                      "numresources nresources"},
                     {"jobs", "jobs job jobsnumber jobnumber numberofjobs numjobs njobs njob"},
                     {"type_costs", "typecosts typecost typeofcosts coststype costtype"},
                     {"base_costs", "basecosts basecost"},
                     {"seed", "seed"},
                     {"lambda1", "lambda1"},
                     {"lambda2", "lambda2"}};

/* The cell of bits a = (r, j) and b = (s, k) is at b + n * a - a * (a + 1) / 2 in the triangle. */
#define PLACE                                                                                     \
    "(s * jobs + k + resources * jobs * (r * jobs + j) - (r * jobs + j) * (r * jobs + j + 1) // " \
    "2)"
#define OVER_CELLS(cost)                                                     \
    "param base_costs\n"                                                     \
    "param seed = 0\n"                                                       \
    "minimize sum(r, j, s, k where r * jobs + j <= s * jobs + k)\n    " cost \
    " * x[r, j] * x[s, k]\n"

#define DRAW "random(seed, r * jobs + j, s * jobs + k)"

/* The formula alone tells a whole base from a real one, since --set may change it. */
static const struct {
    const char *name, *objective;
} templates[] = {
    {"uniform", OVER_CELLS("base_costs")},
    {"ascending", OVER_CELLS("(base_costs + " PLACE ")")},
    {"descending", OVER_CELLS("(base_costs - " PLACE ")")},
    {"random", OVER_CELLS("(if base_costs == floor(base_costs) then floor((base_costs + 1) * " DRAW
                          ")\n    else base_costs * " DRAW
                          ")") "require base_costs >= 0 else \"random costs run from 0 to "
                               "base_costs; make it 0 or more\"\n"}};

typedef struct settings {
    bool given[KEY_COUNT];
    size_t kind;
} settings;

static qog_span unquote(qog_span text) {
    text = qog_span_trim(text);
    if (text.length >= 2 && qog_is_among(*text.text, "\"'") &&
        text.text[text.length - 1] == *text.text)
        return qog_span_between(text.text + 1, text.text + text.length - 1);
    return text;
}

/* Returns false if the line has no ':' or '='. */
static bool split(qog_span line, qog_span *key, qog_span *value) {
    const char *end = line.text + line.length;
    const char *sign = line.text;
    while (sign < end && !qog_is_among(*sign, ":="))
        sign++;
    if (sign == end)
        return false;
    const char *stop = sign + 1;
    while (stop < end && !qog_is_among(*stop, "#;") &&
           !(*stop == '/' && stop + 1 < end && stop[1] == '/'))
        stop++;
    *key = qog_span_trim(qog_span_between(line.text, sign));
    *value = qog_span_trim(qog_span_between(sign + 1, stop));
    value->length -= value->length && value->text[value->length - 1] == ',';
    *value = unquote(*value);
    return true;
}

/* KEY_COUNT if there is no such key. */
static int find_key(qog_span key) {
    char plain[32];
    size_t length = 0;
    for (size_t k = 0; k < key.length && length < sizeof plain; k++) {
        if (!qog_is_among(key.text[k], " \t_-.\"'"))
            plain[length++] = key.text[k];
    }
    int found = 0;
    while (found < KEY_COUNT &&
           !qog_span_is_among(qog_span_between(plain, plain + length), keys[found].spellings))
        found++;
    return found;
}

static bool is_setting(qog_span line) {
    qog_span key, value;
    return split(line, &key, &value) && find_key(key) <= BASE && value.length &&
           !memchr(value.text, ' ', value.length);
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_setting) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

static qog_status choose_template(qog_scanner *scanner, qog_span value, settings *found) {
    for (found->kind = 0; found->kind < QOG_COUNT(templates); found->kind++) {
        if (qog_span_is_among(value, templates[found->kind].name))
            return QOG_OK;
    }
    return QOG_SCAN_FAIL(scanner,
                         "'%.*s' is not a type of costs; use uniform, ascending, descending or "
                         "random",
                         QOG_SPAN(value));
}

static qog_status apply(const qog_reading *reading, int key, qog_span value, settings *found) {
    qog_scanner *scanner = reading->scanner;
    const char *name = keys[key].name;
    if (found->given[key])
        return QOG_SCAN_FAIL(scanner, "%s is given twice; remove one of them", name);
    found->given[key] = true;
    if (!value.length)
        return QOG_SCAN_FAIL(scanner, "%s has no value; give it one", name);
    if (key == TYPE)
        return choose_template(scanner, value, found);
    if (key >= LAMBDA1 && qog_span_is_among(value, "auto"))
        return QOG_OK;
    qog_decimal number;
    QOG_TRY(qog_scan_convert(scanner, value, &number));
    if (key <= JOBS && (!number.is_whole || number.whole < 1))
        return QOG_SCAN_FAIL(scanner, "%s is %.*s; it must be a whole number, 1 or more", name,
                             QOG_SPAN(value));
    if (key == SEED && !number.is_whole)
        return QOG_SCAN_FAIL(scanner, "seed is %.*s; it must be a whole number", QOG_SPAN(value));
    return qog_recipe_set_decimal(reading->recipe, name, number);
}

static qog_status read_lines(const qog_reading *reading, settings *found) {
    qog_scanner *scanner = reading->scanner;
    scanner->separator = ' ';
    scanner->comments = "#;%/![{}";
    scanner->mark = 0;
    for (bool begun = false; qog_scan_row(scanner);) {
        qog_span line = qog_span_trim(qog_scan_rest(scanner));
        qog_span key, value;
        if (!split(line, &key, &value)) {
            if (begun)
                return QOG_SCAN_FAIL(scanner, "'%.*s' is not a setting; write 'key: value'",
                                     QOG_SPAN(line));
            qog_scan_note(scanner, QOG_NOTICE, "taking '%.*s' for a title", QOG_SPAN(line));
            continue;
        }
        if (find_key(key) == KEY_COUNT)
            return QOG_SCAN_FAIL(scanner,
                                 "'%.*s' is not a key; use resources, jobs, type_costs, "
                                 "base_costs, seed, lambda1 or lambda2",
                                 QOG_SPAN(key));
        QOG_TRY(apply(reading, find_key(key), value, found));
        begun = true;
    }
    return QOG_OK;
}

static qog_status read_conf(const qog_reading *reading) {
    settings found = {0};
    QOG_TRY(read_lines(reading, &found));
    reading->scanner->line = 0;
    for (int key = 0; key <= BASE; key++) {
        if (!found.given[key])
            return QOG_SCAN_FAIL(reading->scanner, "%s is missing; add a line '%s: ...'",
                                 keys[key].name, keys[key].name);
    }
    return qog_allocation_set_source(reading, templates[found.kind].objective);
}

const qog_format qog_format_conf = {
    .info = {"conf", "resources, jobs and a template for the costs", .reads = true},
    .extensions = "conf",
    .probe = probe,
    .problem = "assignment",
    .read = read_conf,
};
