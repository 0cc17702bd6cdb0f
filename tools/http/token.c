/* The bearer token: where it is kept, and whether a request has it. */
#include "token.h"

#include "console.h"
#include "fail.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RANDOM_BYTES = 32, SHORT_BYTES = 16 };

static qog_status locate_usual(char path[PATH_MAX]) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool named = state && *state == '/';
    if ((!named && (!home || *home != '/')) ||
        snprintf(path, PATH_MAX, "%s%s/qog/http-token", named ? state : home,
                 named ? "" : "/.local/state") >= PATH_MAX)
        return QOG_FAIL(QOG_FAILED, "there is no home folder for the token; give --token-file");
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700); /* a failure shows when the file is made */
        *slash = '/';
    }
    return QOG_OK;
}

/* The file gets its name once it is whole. Of two programs that start together, the first wins. */
static qog_status make_token(const char *path) {
    unsigned char bytes[RANDOM_BYTES];
    char text[2 * RANDOM_BYTES + 1], temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int file =
        getrandom(bytes, sizeof bytes, 0) == sizeof bytes ? mkostemp(temporary, O_CLOEXEC) : -1;
    for (size_t k = 0; file >= 0 && k < sizeof bytes; k++)
        snprintf(text + 2 * k, 3, "%02x", bytes[k]);
    text[sizeof text - 1] = '\n';
    bool made = file >= 0 && write(file, text, sizeof text) == sizeof text && fsync(file) == 0 &&
                (link(temporary, path) == 0 || errno == EEXIST);
    qog_status status =
        made ? QOG_OK
             : QOG_FAIL(QOG_FAILED, "cannot make %s: %s; give --token-file", path, strerror(errno));
    if (file >= 0) {
        close(file);
        unlink(temporary);
    }
    return status;
}

/* A file that the user named may be open to others on purpose, as a container's secrets are. */
static qog_status check_privacy(int file, const char *path, bool named) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return QOG_FAIL(QOG_FAILED, "cannot read %s: %s; check the file", path, strerror(errno));
    if (!named && (about.st_uid != geteuid() || (about.st_mode & 077)))
        return QOG_FAIL(QOG_FAILED, "%s is not yours alone; remove it, and a new token is made",
                        path);
    if (S_ISREG(about.st_mode) && (about.st_mode & 006))
        qog_console_note(QOG_WARNING, "every user can open %s; `chmod 600` keeps the token private",
                         path);
    return QOG_OK;
}

static qog_status read_secret(FILE *stream, qog_bearer *bearer) {
    char *secret = bearer->secret;
    size_t size = fread(secret, 1, sizeof bearer->secret - 1, stream);
    if (ferror(stream))
        return QOG_FAIL(QOG_INVALID, "cannot read %s: %s; check the path", bearer->path,
                        strerror(errno));
    size_t length = 0;
    while (secret[length] > ' ' && secret[length] < '\x7f')
        length++;
    if (!length || !feof(stream) || length + strspn(secret + length, " \t\r\n") != size)
        return QOG_FAIL(
            QOG_INVALID,
            "%s does not hold a token; put one word of at most 1,000 ASCII characters in it",
            bearer->path);
    if (length < SHORT_BYTES)
        qog_console_note(
            QOG_WARNING,
            "the token is short enough to be guessed; use %d random characters or more",
            SHORT_BYTES);
    bearer->length = length;
    return QOG_OK;
}

qog_status qog_bearer_load(const char *path, qog_bearer *bearer) {
    *bearer = (qog_bearer){0};
    if (path)
        snprintf(bearer->path, sizeof bearer->path, "%s", path);
    else
        QOG_TRY(locate_usual(bearer->path));
    if (!path && access(bearer->path, F_OK) != 0)
        QOG_TRY(make_token(bearer->path));
    FILE *stream = fopen(bearer->path, "re");
    if (!stream)
        return QOG_FAIL(QOG_INVALID,
                        "cannot open %s: %s; check the path, or leave out --token-file",
                        bearer->path, strerror(errno));
    qog_status status = check_privacy(fileno(stream), bearer->path, path != NULL);
    if (status == QOG_OK)
        status = read_secret(stream, bearer);
    fclose(stream);
    return status;
}

bool qog_bearer_admits(const qog_bearer *bearer, const char *header) {
    static const char scheme[] = "Bearer ";
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return false;
    const char *given = header + strlen(scheme);
    given += strspn(given, " ");
    size_t length = strlen(given);
    while (length && (given[length - 1] == ' ' || given[length - 1] == '\t'))
        length--;
    /* The steps follow the guess alone, and `volatile` keeps a compiler from stopping early. */
    volatile size_t difference = length ^ bearer->length;
    for (size_t k = 0; k < length; k++)
        difference |= (unsigned char)(given[k] ^ bearer->secret[k % sizeof bearer->secret]);
    return difference == 0;
}
