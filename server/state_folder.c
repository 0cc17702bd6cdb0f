/* The state folder itself: where it is, its lock, the names in it, and what is wrong with it. */
#include "state.h"

#include "clock.h"
#include "log.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { DIGITS = 16, LOCK_TRIES = 50, LOCK_MICROSECONDS = 10000 };

/* Copies what is safe in any file name. */
static size_t copy_plainly(char *to, size_t room, const char *text) {
    size_t length = 0;
    for (; text[length] && length + 1 < room; length++) {
        to[length] = text[length];
        if (!isalnum((unsigned char)text[length]) && (!length || text[length] != '-'))
            to[length] = '_';
    }
    to[length] = '\0';
    return length;
}

/* The socket's path, by whichever way it was written. */
static uint32_t socket_checksum(const char *socket) {
    char folder[PATH_MAX], real[PATH_MAX];
    const char *slash = strrchr(socket, '/'), *name = slash ? slash + 1 : socket;
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - socket), socket);
    const char *place = realpath(folder, real) ? real : folder;
    uLong checksum = crc32_z(0, (const Bytef *)place, strlen(place) + 1);
    return (uint32_t)crc32_z(checksum, (const Bytef *)name, strlen(name));
}

/* Machines may share a home, so the host is in the name too. */
static qog_status usual_path(const char *socket, char path[PATH_MAX]) {
    const char *base = getenv("XDG_STATE_HOME"), *below = "";
    if (!base || *base != '/') {
        base = getenv("HOME");
        below = "/.local/state";
    }
    if (!base || *base != '/')
        return QOG_FAIL(QOG_FAILED, "there is no home folder for the state; set XDG_STATE_HOME");
    char host[HOST_NAME_MAX + 1] = "", plain[sizeof host];
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    copy_plainly(plain, sizeof plain, host);
    snprintf(path, PATH_MAX, "%s%s/qog/%s-%08" PRIx32, base, below, plain, socket_checksum(socket));
    return QOG_OK;
}

static int sync_at(int folder, const char *path) {
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    /* Some file systems have no way to sync a folder, and say so with EINVAL. */
    int error = fsync(descriptor) && errno != EINVAL ? errno : 0;
    close(descriptor);
    return error;
}

/* Returns the errno value of the first step that should have worked. */
static int make_folders(const char *path) {
    char part[PATH_MAX + 4];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        if (access(part, F_OK) == 0)
            continue;
        if (mkdir(part, 0700) && errno != EEXIST)
            return errno;
        snprintf(part, sizeof part, "%.*s/..", (int)(end - path), path);
        sync_at(AT_FDCWD, part);
    }
    return 0;
}

/* A killed server may let go of its socket a moment before it lets go of this. */
static int take_lock(qog_state *state, int folder) {
    state->lock = openat(folder, "lock", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (state->lock < 0)
        return errno;
    for (int tries = 1; flock(state->lock, LOCK_EX | LOCK_NB); tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return errno;
        usleep(LOCK_MICROSECONDS);
    }
    return 0;
}

static qog_status claim(qog_state *state, const char *path, bool *taken) {
    int error = make_folders(path);
    int folder = error ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!error)
        error = folder < 0 ? errno : take_lock(state, folder);
    if (!error) {
        state->folder = folder;
        state->path = realpath(path, NULL);
        return state->path ? QOG_OK : QOG_NO_MEMORY();
    }
    if (folder >= 0)
        close(folder);
    *taken = error == EWOULDBLOCK;
    if (*taken)
        return QOG_FAIL(QOG_FAILED,
                        "another server keeps its state in %s; stop it, or give another "
                        "--state-dir",
                        path);
    return QOG_FAIL(error == ENOTDIR || error == ENAMETOOLONG ? QOG_INVALID : QOG_FAILED,
                    "cannot keep state in %s: %s; give --state-dir a folder of yours, or none",
                    path, strerror(error));
}

qog_status qog_state_open(qog_store *store, const char *choice, const char *socket) {
    qog_state *state = store->state = malloc(sizeof *state);
    if (!state)
        return QOG_NO_MEMORY();
    *state = (qog_state){.folder = -1, .lock = -1};
    sem_init(&state->turn, 0, 1);
    bool taken = false;
    if (strcmp(choice, "auto") != 0)
        return claim(state, choice, &taken);
    char path[PATH_MAX];
    qog_status status = usual_path(socket, path);
    if (status == QOG_OK)
        status = claim(state, path, &taken);
    if (status == QOG_OK || taken || qog_state_is_kept(store))
        return status;
    /* Nobody asked for this folder, so a home that cannot be written does not stop the server. */
    qog_state_report(store, "models will not outlive this server", "");
    return QOG_OK;
}

void qog_state_close(qog_store *store) {
    qog_state *state = store->state;
    if (!state)
        return;
    QOG_EACH(link, &store->models) {
        qog_state_pool_sync(state, QOG_ITEM(link, qog_stored_model, in_store));
    }
    if (state->folder >= 0)
        close(state->folder);
    if (state->lock >= 0)
        close(state->lock);
    while (state->warning_count)
        free(state->warnings[--state->warning_count]);
    sem_destroy(&state->turn);
    free(state->path);
    free(state);
    store->state = NULL;
}

void qog_state_await_turn(qog_state *state) {
    while (sem_wait(&state->turn))
        continue;
}

void qog_state_new_stem(const char *name, char stem[QOG_STEM_BYTES]) {
    uint64_t number;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) < 0)
        number = (uint64_t)(qog_clock_seconds() * 1e9);
    size_t length = copy_plainly(stem, QOG_STEM_BYTES - DIGITS - 1, name);
    snprintf(stem + length, QOG_STEM_BYTES - length, "-%016" PRIx64, number);
}

bool qog_state_split(const char *entry, const char *ending, char stem[QOG_STEM_BYTES]) {
    size_t length = strcspn(entry, ".");
    if (length <= DIGITS || length >= QOG_STEM_BYTES || strcmp(entry + length, ending) != 0 ||
        entry[length - DIGITS - 1] != '-' ||
        strspn(entry + length - DIGITS, "0123456789abcdef") != DIGITS)
        return false;
    snprintf(stem, QOG_STEM_BYTES, "%.*s", (int)length, entry);
    return true;
}

int qog_state_rename(const qog_state *state, const char *stem, const char *from, const char *to) {
    return renameat(state->folder, qog_state_path_format("%s%s", stem, from).text, state->folder,
                    qog_state_path_format("%s%s", stem, to).text)
               ? errno
               : 0;
}

int qog_state_sync(const qog_state *state, const char *path) {
    return sync_at(state->folder, path);
}

void qog_state_remove(const qog_state *state, const char *stem) {
    qog_state_path path = qog_state_path_format("%s" QOG_STATE_SCRAP, stem);
    int folder = openat(state->folder, path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (folder < 0)
        return;
    DIR *entries = fdopendir(folder);
    if (!entries) {
        close(folder);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));)
        unlinkat(folder, entry->d_name, 0);
    closedir(entries);
    unlinkat(state->folder, path.text, AT_REMOVEDIR);
}

void qog_state_report(qog_store *store, const char *outcome, const char *path) {
    qog_state *state = store->state;
    char line[1024];
    snprintf(line, sizeof line, "%.800s; %s%s", qog_error_message(), outcome, path);
    qog_log("%s", line);
    pthread_mutex_lock(&store->lock);
    if (state->warning_count < QOG_STATE_WARNINGS) {
        char *kept = strdup(state->warning_count + 1 < QOG_STATE_WARNINGS
                                ? line
                                : "there are more warnings; see the server's log");
        state->warnings[state->warning_count] = kept;
        state->warning_count += kept != NULL;
    }
    pthread_mutex_unlock(&store->lock);
}

void qog_state_reject(qog_store *store, const char *stem, qog_status status) {
    bool moved = status == QOG_STATE_DAMAGED &&
                 !qog_state_rename(store->state, stem, QOG_STATE_LIVE, QOG_STATE_ASIDE);
    if (moved)
        qog_state_report(store, "set aside as ",
                         qog_state_path_format("%s" QOG_STATE_ASIDE, stem).text);
    else
        qog_state_report(store,
                         "left alone: ", qog_state_path_format("%s" QOG_STATE_LIVE, stem).text);
}

qog_status qog_state_failure(const qog_state *state, const char *action, const char *name,
                             int error) {
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    qog_error_set("cannot %s '%s' in %s: %s; %s, or start the server with another --state-dir",
                  action, name, state->path, strerror(error),
                  full ? "make room there" : "repair that folder");
    qog_log("%s", qog_error_message());
    return QOG_FAILED;
}
