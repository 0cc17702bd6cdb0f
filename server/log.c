/* The server's log: a line on standard error for each event. */
#include "log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static bool silent;

void qog_log_silence(void) {
    silent = true;
}

void qog_log(const char *format, ...) {
    if (silent)
        return;
    char line[1024], when[32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *next = line; *next; next++)
        if ((unsigned char)*next < ' ' || *next == '\x7f')
            *next = '?';
    time_t now = time(NULL);
    struct tm parts;
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &parts));
    fprintf(stderr, "%s qogd[%d]: %s\n", when, (int)getpid(), line);
}
