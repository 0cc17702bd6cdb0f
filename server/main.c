/* qogd, the QoG server. */
#include "daemon.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Else the log could end up in a client's socket. */
static void fill_standard_descriptors(void) {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static bool has_starter(const qog_daemon_options *options) {
    struct stat file;
    return (options->is_private || options->detach) && fstat(QOG_STARTER, &file) == 0 &&
           S_ISSOCK(file.st_mode) && fcntl(QOG_STARTER, F_SETFD, FD_CLOEXEC) == 0;
}

/* The starter collects our parent, and so is never left with a zombie. */
static qog_status detach(void) {
    pid_t child = fork();
    if (child > 0)
        _exit(0);
    return child ? QOG_FAIL(QOG_FAILED, "cannot fork: %s; raise `ulimit -u`", strerror(errno))
                 : QOG_OK;
}

static qog_status run(const qog_daemon_options *options, bool *contended) {
    if (options->help || options->version) {
        if (options->help)
            qog_daemon_options_help(stdout);
        else
            printf("qogd %s\n", qog_version());
        return QOG_OK;
    }
    if ((options->is_private || options->detach) && !has_starter(options))
        return QOG_FAIL(QOG_INVALID,
                        "--private, --joinable and --detach are for libqog; use `qogctl start`");
    if (options->is_private) {
        qog_log_silence();
    } else if (options->detach) {
        QOG_TRY(detach());
        qog_log_bound();
    }
    return qog_daemon_run(options, contended);
}

/* A warm build's host work is a few hundred kilobytes of arrays. Giving those back to the system
 * each time would cost more in page faults than computing them does. */
static void keep_small_allocations(void) {
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

int main(int count, char **arguments) {
    keep_small_allocations();
    fill_standard_descriptors();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    qog_daemon_options options;
    bool contended = false;
    qog_status status = qog_daemon_options_parse(count, arguments, &options);
    bool started = has_starter(&options);
    if (status == QOG_OK)
        status = run(&options, &contended);
    if (status != QOG_OK && !(started && qog_socket_refuse(QOG_STARTER, status, contended)))
        fprintf(stderr, "qogd: %s\n", qog_error_message());
    return (int)status;
}
