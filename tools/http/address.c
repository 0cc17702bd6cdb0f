/* The socket that qog-http listens on. */
#include "address.h"

#include "console.h"
#include "fail.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

qog_address_text qog_address_format(const struct sockaddr *address) {
    bool six = address->sa_family == AF_INET6;
    char host[64] = "?", port[8] = "?";
    getnameinfo(address, six ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    qog_address_text shown;
    snprintf(shown.text, sizeof shown.text, six ? "[%s]:%s" : "%s:%s", host, port);
    return shown;
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static qog_status resolve(const char *text, struct addrinfo **found) {
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    int length = colon ? (int)(colon - text) : 0;
    bool bracketed = length > 2 && text[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST] = "127.0.0.1";
    if (colon)
        snprintf(host, sizeof host, "%.*s", length - 2 * bracketed, text + bracketed);
    if (!*host || !*port || port[strspn(port, "0123456789")] ||
        strtol(port, NULL, 10) > UINT16_MAX || (!bracketed && strchr(host, ':')))
        return QOG_FAIL(
            QOG_INVALID,
            "'%s' is not an address; write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080", text);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(host, port, &hints, found);
    if (error)
        return QOG_FAIL(QOG_INVALID,
                        "cannot find the host '%s': %s; give one of this machine's addresses", host,
                        gai_strerror(error));
    return QOG_OK;
}

static qog_status bind_to(const struct addrinfo *address, int *listener, qog_address_text *bound) {
    struct sockaddr_storage own = {0};
    int end = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (end >= 0 && setsockopt(end, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(end, address->ai_addr, address->ai_addrlen) == 0 && listen(end, SOMAXCONN) == 0 &&
        getsockname(end, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0) {
        *listener = end;
        *bound = qog_address_format((struct sockaddr *)&own);
        return QOG_OK;
    }
    const char *cause = strerror(errno);
    if (end >= 0)
        close(end);
    return QOG_FAIL(QOG_FAILED, "cannot listen on %s: %s; give another --listen",
                    qog_address_format(address->ai_addr).text, cause);
}

qog_status qog_address_listen(const char *text, int *listener, qog_address_text *bound) {
    struct addrinfo *found;
    QOG_TRY(resolve(text, &found));
    if (!is_loopback(found->ai_addr))
        qog_console_note(
            QOG_WARNING,
            "%s is not a loopback address, and plain HTTP shows the token and the data to "
            "the network; use an SSH tunnel, or a proxy with TLS",
            text);
    qog_status status = bind_to(found, listener, bound);
    freeaddrinfo(found);
    return status;
}
