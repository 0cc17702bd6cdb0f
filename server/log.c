/* The server's log: a line on standard error for each event. */
#include "log.h"

#include "utf8.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static bool silent;

void qog_log_silence(void) {
    silent = true;
}

/* So that a user's text can neither forge a line nor steer a terminal. */
static void escape(const char *text, char *escaped) {
    while (*text) {
        uint32_t code;
        size_t length = qog_utf8_decode(text, &code);
        if (!length || qog_utf8_is_control(code) || code == '\\')
            escaped += snprintf(escaped, 5, "\\x%02x", (unsigned char)*text++);
        else
            while (length--)
                *escaped++ = *text++;
    }
    *escaped = '\0';
}

void qog_log(const char *format, ...) {
    if (silent)
        return;
    char line[1024], escaped[4 * sizeof line], when[32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    escape(line, escaped);
    time_t now = time(NULL);
    struct tm parts;
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &parts));
    fprintf(stderr, "%s qogd[%d]: %s\n", when, (int)getpid(), escaped);
}
