/* The server's log: a line on standard error for each event. */
#ifndef QOG_SERVER_LOG_H
#define QOG_SERVER_LOG_H

/* Call it before any thread starts. */
void qog_log_silence(void);

void qog_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
