/* The loop: starting, accepting clients, and stopping. */
#include "daemon.h"

#include "clock.h"
#include "log.h"
#include "number.h"
#include "spin.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAUSE_MILLISECONDS = 50, GRACE_MILLISECONDS = 10000 };

static void on_spin(uv_idle_t *spinner) {
    qog_daemon *daemon = spinner->loop->data;
    if (qog_clock_seconds() > daemon->spin_until)
        uv_idle_stop(spinner);
    else
        sched_yield();
}

void qog_daemon_stay_awake(qog_daemon *daemon) {
    if (daemon->spin <= 0)
        return;
    daemon->spin_until = qog_clock_seconds() + daemon->spin;
    uv_idle_start(&daemon->spinner, on_spin);
}

static void on_caller(uv_poll_t *listener, int status, int events);

static void keep_a_spare(qog_daemon *daemon) {
    if (daemon->spare < 0)
        daemon->spare = open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void resume_listening(uv_timer_t *pause) {
    qog_daemon *daemon = pause->loop->data;
    keep_a_spare(daemon);
    uv_poll_start(&daemon->listener, UV_READABLE, on_caller);
}

/* Gives up a descriptor that is kept for the purpose, so that the caller need not wait to hear. */
static void turn_away(qog_daemon *daemon) {
    close(daemon->spare);
    int socket = accept4(daemon->endpoint.listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket >= 0) {
        qog_socket_refuse(socket,
                          QOG_FAIL(QOG_LIMIT, "the server has its limit of open files; close some "
                                              "connections or views, or raise its `ulimit -n`"),
                          false);
        qog_log("turned away a process: %s", qog_error_message());
        close(socket);
    }
    daemon->spare = -1;
}

static void on_caller(uv_poll_t *listener, int status, int events) {
    (void)events;
    qog_daemon *daemon = listener->loop->data;
    int socket = accept4(daemon->endpoint.listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    int error = socket < 0 ? errno : 0;
    if (!error)
        qog_connection_open(daemon, socket);
    if (status == 0 && error == EMFILE && daemon->spare >= 0) {
        turn_away(daemon);
    } else if (status < 0 ||
               (error && error != EAGAIN && error != EINTR && error != ECONNABORTED)) {
        uv_poll_stop(listener);
        uv_timer_start(&daemon->pause, resume_listening, PAUSE_MILLISECONDS, 0);
    }
    keep_a_spare(daemon);
}

/* Without waiting for workers, or calling a device that may not answer. */
static void exit_now(qog_daemon *daemon, int status) {
    qog_endpoint_close(&daemon->endpoint);
    _exit(status);
}

static void on_grace_over(uv_timer_t *grace) {
    qog_log("stopped, with work unfinished");
    exit_now(grace->loop->data, 0);
}

static void begin_stopping(qog_daemon *daemon) {
    daemon->stopping = true;
    qog_log("stopping, because %s", daemon->stop_reason);
    uv_timer_stop(&daemon->pause);
    if (daemon->endpoint.listener >= 0)
        uv_close((uv_handle_t *)&daemon->listener, NULL);
    qog_endpoint_deafen(&daemon->endpoint);
    qog_gateway_abandon(daemon->gateway,
                        QOG_FAIL(QOG_NO_SERVER, "the server is stopping; start it again with "
                                                "`qogctl start`"));
    qog_connections_close(daemon);
    uv_timer_start(&daemon->grace, on_grace_over, GRACE_MILLISECONDS, 0);
}

static void on_wake(uv_async_t *wake) {
    qog_daemon *daemon = wake->loop->data;
    qog_gateway_collect(daemon->gateway);
    qog_daemon_stay_awake(daemon);
    if (qog_backend_lost(daemon->backend)) {
        qog_error_set("the GPU had a fault that ends the server; start it again with `qogctl "
                      "start`");
        qog_log("%s", qog_error_message());
        qog_gateway_abandon(daemon->gateway, QOG_FAILED);
        exit_now(daemon, QOG_FAILED);
    }
    if (daemon->stop_reason && !daemon->stopping)
        begin_stopping(daemon);
    if (daemon->stopping && !qog_gateway_busy(daemon->gateway))
        uv_stop(&daemon->loop);
}

static void wake_loop(void *context) {
    uv_async_send(&((qog_daemon *)context)->wake);
}

static void on_reminder(uv_timer_t *reminder) {
    wake_loop(reminder->loop->data);
}

static void remind_loop(void *context, double seconds) {
    uv_timer_start(&((qog_daemon *)context)->reminder, on_reminder, (uint64_t)(seconds * 1e3) + 1,
                   0);
}

void qog_daemon_stop(qog_daemon *daemon, const char *reason) {
    if (!daemon->stop_reason)
        daemon->stop_reason = reason;
    wake_loop(daemon);
}

static void on_signal(uv_signal_t *handle, int number) {
    qog_daemon_stop(handle->loop->data, number == SIGTERM ? "of SIGTERM" : "of SIGINT");
}

/* Returns a libuv error. */
static int add_handles(qog_daemon *daemon) {
    static const int numbers[QOG_COUNT(daemon->signals)] = {SIGTERM, SIGINT};
    uv_loop_t *loop = &daemon->loop;
    loop->data = daemon;
    uv_timer_init(loop, &daemon->pause);
    uv_timer_init(loop, &daemon->grace);
    uv_timer_init(loop, &daemon->reminder);
    uv_idle_init(loop, &daemon->spinner);
    int error = uv_async_init(loop, &daemon->wake, on_wake);
    for (size_t k = 0; k < QOG_COUNT(numbers) && !error; k++) {
        error = uv_signal_init(loop, &daemon->signals[k]);
        if (!error)
            error = uv_signal_start(&daemon->signals[k], on_signal, numbers[k]);
    }
    return error;
}

static qog_status loop_outcome(int error) {
    return error ? QOG_FAIL(QOG_FAILED, "cannot start the event loop: %s; raise `ulimit -n`",
                            uv_strerror(error))
                 : QOG_OK;
}

static int64_t raise_descriptor_limit(void) {
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return limit.rlim_cur < (1 << 20) ? (int64_t)limit.rlim_cur : 1 << 20;
}

static qog_status open_gateway(qog_daemon *daemon, const qog_daemon_options *options) {
    int64_t descriptors = raise_descriptor_limit();
    qog_backend_options choice = {options->backend, options->device, getenv("QOG_DEBUG")};
    QOG_TRY(qog_backend_open(&choice, &daemon->backend));
    const qog_backend_info *device = qog_backend_describe(daemon->backend);
    qog_backend_limit_host(daemon->backend,
                           options->host_limit ? options->host_limit : device->host_free_bytes / 2);
    daemon->connection_limit = descriptors / 2;
    daemon->spin = qog_spin_seconds(strcmp(device->name, "cuda") == 0);
    qog_gateway_options settings = {.backend = daemon->backend,
                                    .socket = daemon->endpoint.address.sun_path,
                                    .memory_limit = options->memory_limit ? options->memory_limit
                                                                          : device->free_bytes / 2,
                                    .view_limit = descriptors / 4,
                                    .work_limit = options->work_limit,
                                    .spin = daemon->spin,
                                    .wake = wake_loop,
                                    .remind = remind_loop,
                                    .context = daemon};
    qog_log("version %s on %s (%s), with a memory limit of %s", qog_version(), device->name,
            device->device, qog_size_format((double)settings.memory_limit).text);
    if (*device->reason)
        qog_log("not on a GPU: %s", device->reason);
    return qog_gateway_create(&settings, &daemon->gateway);
}

static qog_status start(qog_daemon *daemon, const qog_daemon_options *options) {
    qog_endpoint *endpoint = &daemon->endpoint;
    QOG_TRY(loop_outcome(add_handles(daemon)));
    if (options->is_private && !options->joinable)
        return open_gateway(daemon, options);
    QOG_TRY(options->joinable ? qog_endpoint_invent(endpoint)
                              : qog_endpoint_claim(endpoint, options->socket));
    QOG_TRY(qog_endpoint_allow(endpoint, options->allow_group));
    QOG_TRY(open_gateway(daemon, options));
    QOG_TRY(qog_gateway_restore(daemon->gateway, options->state_dir));
    QOG_TRY(qog_endpoint_listen(endpoint));
    QOG_TRY(
        loop_outcome(uv_poll_init_socket(&daemon->loop, &daemon->listener, endpoint->listener)));
    resume_listening(&daemon->pause);
    /* Do not keep the starter's folder from being unmounted. */
    if (options->detach && endpoint->address.sun_path[0] == '/' && chdir("/"))
        qog_log("cannot leave the starter's folder: %s", strerror(errno));
    qog_log("listening at %s", endpoint->address.sun_path);
    return QOG_OK;
}

static void close_handle(uv_handle_t *handle, void *context) {
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

qog_status qog_daemon_run(const qog_daemon_options *options, bool *contended) {
    qog_daemon daemon = {
        .endpoint = {.lock = -1, .listener = -1}, .spare = -1, .is_private = options->is_private};
    qog_link_init(&daemon.connections);
    QOG_TRY(loop_outcome(uv_loop_init(&daemon.loop)));
    qog_status status = start(&daemon, options);
    if (status == QOG_OK) {
        if (options->is_private || options->detach)
            qog_connection_open(&daemon, QOG_STARTER);
        if (options->is_private && !daemon.connection_count)
            qog_daemon_stop(&daemon, "its client has gone");
        uv_run(&daemon.loop, UV_RUN_DEFAULT);
    }
    qog_gateway_free(daemon.gateway);
    if (daemon.spare >= 0)
        close(daemon.spare);
    *contended = daemon.endpoint.contended;
    qog_endpoint_close(&daemon.endpoint);
    /* Closing the signal handles lets a second SIGTERM kill, with the files gone by now. */
    uv_walk(&daemon.loop, close_handle, NULL);
    uv_run(&daemon.loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon.loop);
    return status;
}
