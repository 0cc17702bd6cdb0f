/* The tokens of an LP file. */
#include "lp.h"

#include "fail.h"

enum { LONGEST_SUBSCRIPT = 255 };

static const struct {
    const char *words;
    qog_lp_section section;
} headings[] = {
    /* Where one starts as another does, the longer comes first. */
    {"minimize multi-objectives", QOG_LP_UNSUPPORTED},
    {"maximize multi-objectives", QOG_LP_UNSUPPORTED},
    {"general constraints", QOG_LP_UNSUPPORTED},
    {"sos", QOG_LP_UNSUPPORTED},
    {"pwl", QOG_LP_UNSUPPORTED},
    {"pwlobj", QOG_LP_UNSUPPORTED},
    {"minimize", QOG_LP_MINIMIZE},
    {"minimise", QOG_LP_MINIMIZE},
    {"minimum", QOG_LP_MINIMIZE},
    {"min", QOG_LP_MINIMIZE},
    {"maximize", QOG_LP_MAXIMIZE},
    {"maximise", QOG_LP_MAXIMIZE},
    {"maximum", QOG_LP_MAXIMIZE},
    {"max", QOG_LP_MAXIMIZE},
    {"subject to", QOG_LP_CONSTRAINTS},
    {"such that", QOG_LP_CONSTRAINTS},
    {"s.t.", QOG_LP_CONSTRAINTS},
    {"st.", QOG_LP_CONSTRAINTS},
    {"st", QOG_LP_CONSTRAINTS},
    {"lazy constraints", QOG_LP_CONSTRAINTS},
    {"user cuts", QOG_LP_CONSTRAINTS},
    {"bounds", QOG_LP_BOUNDS},
    {"bound", QOG_LP_BOUNDS},
    {"binaries", QOG_LP_BINARIES},
    {"binary", QOG_LP_BINARIES},
    {"bin", QOG_LP_BINARIES},
    {"generals", QOG_LP_GENERALS},
    {"general", QOG_LP_GENERALS},
    {"gen", QOG_LP_GENERALS},
    {"integers", QOG_LP_GENERALS},
    {"integer", QOG_LP_GENERALS},
    {"semi-continuous", QOG_LP_SEMIS},
    {"semis", QOG_LP_SEMIS},
    {"semi", QOG_LP_SEMIS},
    {"end", QOG_LP_END}};

/* Signs of more than one byte, typographic ones included. A blank is the kind ' '. */
static const struct {
    const char *text;
    int kind;
} signs[] = {{"<=", '<'},           {"=<", '<'},           {">=", '>'},
             {"=>", '>'},           {"==", '='},           {"->", QOG_LP_ARROW},
             {"\xe2\x89\xa4", '<'}, {"\xe2\x89\xa5", '>'}, {"\xe2\x88\x92", '-'},
             {"\xe2\x80\x93", '-'}, {"\xc2\xa0", ' '}};

/* The length of the sign or blank at `at`, or 0 if there is none. */
static size_t measure_sign(const char *at, const char *end, int *kind) {
    if (qog_is_letter(*at) || qog_is_digit(*at))
        return 0;
    *kind = ' ';
    if ((unsigned char)*at <= ' ')
        return 1;
    for (size_t k = 0; k < QOG_COUNT(signs); k++) {
        size_t length = *signs[k].text == *at ? strlen(signs[k].text) : 0;
        if (length && length <= (size_t)(end - at) && memcmp(at, signs[k].text, length) == 0) {
            *kind = signs[k].kind;
            return length;
        }
    }
    *kind = (unsigned char)*at;
    return qog_is_among(*at, "+-*^[]<>=:\\");
}

static const char *skip_blanks(const char *at, const char *end) {
    int kind;
    for (size_t length; at < end && (length = measure_sign(at, end, &kind)) && kind == ' ';)
        at += length;
    return at;
}

qog_lp_section qog_lp_heading(qog_span text, const char **end) {
    const char *stop = text.text + text.length;
    for (size_t k = 0; k < QOG_COUNT(headings); k++) {
        const char *at = text.text, *word = headings[k].words;
        for (; *word && at < stop; word++) {
            const char *after =
                *word == ' ' ? skip_blanks(at, stop) : at + (qog_to_lower(*at) == *word);
            if (after == at)
                break;
            at = after;
        }
        if (!*word && (at == stop || *at == '\\' || skip_blanks(at, stop) > at)) {
            *end = at;
            return headings[k].section;
        }
    }
    return QOG_LP_NO_SECTION;
}

/* Gurobi's x[0,-1] is one name. Returns the end of such a subscript, or NULL. */
static const char *skip_subscript(const char *at, const char *end) {
    char opening = *at, closing = opening == '[' ? ']' : ')';
    end = end - at > LONGEST_SUBSCRIPT ? at + LONGEST_SUBSCRIPT : end;
    for (int depth = 0; at < end && (unsigned char)*at > ' '; at++) {
        depth += (*at == opening) - (*at == closing);
        if (!depth)
            return at + 1;
    }
    return NULL;
}

static const char *skip_name(const char *at, const char *end) {
    int kind;
    while (at < end) {
        const char *after = *at == '[' || *at == '(' ? skip_subscript(at, end) : NULL;
        if (!after && measure_sign(at, end, &kind))
            break;
        at = after ? after : at + 1;
    }
    return at;
}

/* At the start of a line, anything up to a colon is a label, as in "1:" and "job-3:". */
static const char *skip_label(const char *at, const char *end) {
    while (at < end && (unsigned char)*at > ' ' && !qog_is_among(*at, ":\\<>=")) {
        const char *after = *at == '[' || *at == '(' ? skip_subscript(at, end) : NULL;
        at = after ? after : at + 1;
    }
    return at;
}

static bool take_label(qog_scanner *scanner, qog_lp_token *token, const char *stop) {
    const char *colon = skip_blanks(stop, scanner->end);
    if (stop == scanner->at || colon == scanner->end || *colon != ':')
        return false;
    token->kind = QOG_LP_LABEL;
    token->text = qog_span_between(scanner->at, stop);
    scanner->at = colon + 1;
    return true;
}

static qog_lp_token take_token(qog_scanner *scanner, qog_lp_token token) {
    const char *at = scanner->at, *end = scanner->end, *stop;
    if (token.opens_line && take_label(scanner, &token, skip_label(at, end)))
        return token;
    size_t length = measure_sign(at, end, &token.kind);
    if (length || *at == '/') {
        stop = at + (length ? length : 1);
        token.kind = *at == ':' ? QOG_LP_STRAY : token.kind;
    } else if (qog_is_digit(*at) || qog_is_among(*at, ".,;")) {
        stop = qog_decimal_take(at, end, &token.number);
        bool plain = stop && (stop == end || !qog_is_among(*stop, ".,"));
        token.kind = plain ? QOG_LP_NUMBER : QOG_LP_STRAY;
        stop = plain ? stop : skip_name(stop ? stop : at, end);
    } else {
        stop = skip_name(at, end);
        if (take_label(scanner, &token, stop))
            return token;
        token.kind = QOG_LP_NAME;
        if (token.opens_line)
            token.section = qog_lp_heading(qog_span_between(at, end), &token.heading_end);
    }
    token.text = qog_span_between(at, stop);
    scanner->at = stop;
    return token;
}

qog_lp_token qog_lp_next(qog_scanner *scanner) {
    qog_lp_token token = {.text = qog_span_of("")};
    for (;; token.opens_line = true) {
        const char *at = scanner->at ? skip_blanks(scanner->at, scanner->end) : NULL;
        if (at && at < scanner->end && *at != '\\') {
            token.indented = at > scanner->at;
            scanner->at = at;
            return take_token(scanner, token);
        }
        if (!qog_scan_any_line(scanner))
            return token;
    }
}
