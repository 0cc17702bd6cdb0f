/* The server's log: a line on standard error for each event. */
#ifndef QOG_SERVER_LOG_H
#define QOG_SERVER_LOG_H

/* Call these two before any thread starts. */
void qog_log_silence(void);

/* Standard error is the runtime folder's log: from now on, start it afresh whenever it is full. */
void qog_log_bound(void);

void qog_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
