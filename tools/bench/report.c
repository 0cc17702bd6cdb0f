/* Prints each case's figures as they come, for people or as one JSON object. */
#include "bench.h"

#include "console.h"
#include "json.h"
#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LINE_WIDTH = 100 };

static qog_json json;
static int column; /* of the line of figures; 0 before the first */
static int goals, goals_met;

void report_begin(const bench *context, const qog_server_info *info, bool as_json) {
    if (!as_json) {
        printf("QoG %s, %s back end, on ", info->version, info->backend);
        qog_console_write(stdout, info->device);
        if (context->plain == &cpu_baseline)
            printf(" with %d threads", info->threads);
        if (context->versus)
            printf(", versus %s", context->versus->backend);
        printf("\nEach result is checked, then timed: medians of up to %" PRId64 " runs.\n\n",
               context->runs);
        return;
    }
    json.stream = stdout;
    qog_json_open_object(&json, NULL);
    qog_json_string(&json, "version", info->version);
    qog_json_string(&json, "backend", info->backend);
    qog_json_string(&json, "device", info->device);
    if (context->versus)
        qog_json_string(&json, "versus", context->versus->backend);
    qog_json_whole(&json, "threads", info->threads);
    qog_json_whole(&json, "runs", context->runs);
    qog_json_open_array(&json, "cases");
}

void report_end(void) {
    if (json.stream) {
        qog_json_close_array(&json);
        qog_json_whole(&json, "goals", goals);
        qog_json_whole(&json, "goals_met", goals_met);
        qog_json_close_object(&json);
    } else if (goals > 0) {
        printf("\n%d of %d goals were met.\n", goals_met, goals);
    }
}

void report_case_begin(const char *suite, const char *name) {
    column = 0;
    if (json.stream) {
        qog_json_open_object(&json, NULL);
        qog_json_string(&json, "suite", suite);
        qog_json_string(&json, "name", name);
    } else {
        printf("%s/%s", suite, name);
        fflush(stdout);
    }
}

void report_case_end(qog_status status) {
    if (json.stream) {
        qog_json_string(&json, "error", status == QOG_OK ? NULL : qog_error_message());
        qog_json_close_object(&json);
        return;
    }
    if (status != QOG_OK) {
        printf("\n    FAILED: ");
        qog_console_write(stdout, qog_error_message());
    }
    printf("\n");
    fflush(stdout);
}

void report_view(const qog_geometry *geometry, const qog_view_options *options) {
    const char *layout = qog_layout_name(geometry->layout),
               *dtype = qog_dtype_name(geometry->dtype);
    if (!json.stream) {
        printf(": %" PRId64 " bits, %s %s%s%s, %s", geometry->bits, layout, dtype,
               options->round ? ", rounded" : "", options->protect ? ", protected" : "",
               qog_size_format((double)geometry->bytes).text);
        return;
    }
    qog_json_whole(&json, "bits", geometry->bits);
    qog_json_string(&json, "layout", layout);
    qog_json_string(&json, "dtype", dtype);
    qog_json_bool(&json, "round", options->round);
    qog_json_bool(&json, "protect", options->protect);
    qog_json_whole(&json, "bytes", geometry->bytes);
}

/* Writes the value in its unit, and returns how much of the key comes before that unit. */
static size_t spell(const char *key, double value, char *text, size_t room) {
    const char *unit = strrchr(key, '_'), *sign = value < 0 ? "-" : "";
    unit = unit ? unit : "";
    if (strcmp(unit, "_seconds") == 0 && isinf(value)) {
        snprintf(text, room, "never");
    } else if (strcmp(unit, "_seconds") == 0) {
        snprintf(text, room, "%s%s", sign, qog_time_format(fabs(value)).text);
    } else if (strcmp(unit, "_bytes") == 0) {
        snprintf(text, room, "%s%s", sign, qog_size_format(fabs(value)).text);
    } else if (strcmp(unit, "_share") == 0) {
        snprintf(text, room, "%.*f%%", fabs(value) < 0.05 ? 3 : 1, 100 * value);
    } else {
        snprintf(text, room, strcmp(unit, "_ratio") == 0 ? "%.2fx" : "%.10g", value);
        return strlen(key) - (strcmp(unit, "_ratio") == 0 ? strlen(unit) : 0);
    }
    return (size_t)(unit - key);
}

static void print_figure(const char *key, double value, const char *remark) {
    char text[32];
    size_t label = spell(key, value, text, sizeof text);
    int width = (int)(label + strlen(text) + strlen(remark)) + 4;
    if (column == 0 || column + width > LINE_WIDTH)
        column = printf("\n    ") - 1;
    else
        printf(" | ");
    for (size_t at = 0; at < label; at++)
        putchar(key[at] == '_' ? ' ' : key[at]);
    printf(" %s%s", text, remark);
    column += width;
}

void report_figure(const char *key, double value) {
    if (json.stream)
        qog_json_real(&json, key, value);
    else
        print_figure(key, value, "");
}

void report_goal(const char *key, double value, goal kind, double bound) {
    bool met = kind == GOAL_AT_MOST ? value <= bound : value >= bound;
    goals++;
    goals_met += met;
    if (json.stream) {
        qog_json_open_object(&json, key);
        qog_json_real(&json, "value", value);
        qog_json_real(&json, kind == GOAL_AT_MOST ? "at_most" : "at_least", bound);
        qog_json_bool(&json, "met", met);
        qog_json_close_object(&json);
        return;
    }
    char text[32], remark[96];
    spell(key, bound, text, sizeof text);
    snprintf(remark, sizeof remark, " (at %s %s: %s)", kind == GOAL_AT_MOST ? "most" : "least",
             text, met ? "met" : "MISSED");
    print_figure(key, value, remark);
}

qog_status report_skip(const char *reason) {
    if (json.stream) {
        qog_json_string(&json, "skipped", reason);
    } else {
        printf("\n    skipped: ");
        qog_console_write(stdout, reason);
        column = 0;
    }
    return QOG_OK;
}
