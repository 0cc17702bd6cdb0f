/* The socket that qog-http listens on. */
#ifndef QOG_HTTP_ADDRESS_H
#define QOG_HTTP_ADDRESS_H

#include <qog/error.h>
#include <sys/socket.h>

/* Such as "127.0.0.1:80" or "[::1]:80". */
typedef struct qog_address_text {
    char text[80];
} qog_address_text;
qog_address_text qog_address_format(const struct sockaddr *address);

/* Listens on HOST:PORT, [HOST]:PORT, or the loopback address's PORT, and warns of an address that
 * other machines can reach. `bound` has the port that the system chose for 0. */
qog_status qog_address_listen(const char *text, int *listener, qog_address_text *bound);

#endif
