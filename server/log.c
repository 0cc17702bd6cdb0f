/* The server's log: a line on standard error for each event. */
#include "log.h"

#include "address.h"
#include "utf8.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FULL_BYTES = 4 << 20 };

static bool silent, bounded;
static qog_path current, former;

void qog_log_silence(void) {
    silent = true;
}

void qog_log_bound(void) {
    bounded = qog_runtime_path(QOG_LOG_NAME, false, &current) == QOG_OK &&
              qog_runtime_path(QOG_LOG_NAME ".1", false, &former) == QOG_OK;
}

/* Servers on other sockets share the file, and one of them may have renamed it already. */
static void renew_if_full(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct stat ours, named;
    pthread_mutex_lock(&lock);
    if (fstat(STDERR_FILENO, &ours) == 0 && ours.st_size >= FULL_BYTES) {
        if (stat(current.text, &named) == 0 && named.st_size >= FULL_BYTES)
            rename(current.text, former.text);
        int fresh = open(current.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (fresh >= 0) {
            dup2(fresh, STDERR_FILENO);
            close(fresh);
        }
    }
    pthread_mutex_unlock(&lock);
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
    if (bounded)
        renew_if_full();
    fprintf(stderr, "%s qogd[%d]: %s\n", when, (int)getpid(), escaped);
}
