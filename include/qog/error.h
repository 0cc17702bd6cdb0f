/* How every call reports failure: a status, and a message with the cause and the remedy. */
#ifndef QOG_ERROR_H
#define QOG_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define QOG_API __attribute__((visibility("default")))

/* The values are also the programs' exit statuses. */
typedef enum qog_status {
    QOG_OK = 0,
    QOG_FAILED = 1,    /* the system or the device failed */
    QOG_INVALID = 2,   /* wrong usage or input */
    QOG_NO_SERVER = 3, /* no server answers, or it went away */
    QOG_NOT_FOUND = 4, /* no such model */
    QOG_LIMIT = 5      /* over a limit, or unsupported */
} qog_status;

/* The message of this thread's last failed call. It lasts until the thread's next failure. */
QOG_API const char *qog_error_message(void);

/* Sets that message, for callbacks and for libraries built on this one. The arguments may
 * include qog_error_message() itself. */
QOG_API void qog_error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The library's version, such as "0.1.0". */
QOG_API const char *qog_version(void);

#ifdef __cplusplus
}
#endif

#endif
