/* A test's temporary folder, its files, and strings that need no freeing. */
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct kept {
    struct kept *next;
    char bytes[];
} kept;

/* A failed assertion jumps past any free, so memory stays reachable from here instead. */
static kept *volatile all_kept;
static char folder[64];
static pid_t folder_owner;

static char *keep(size_t size) {
    kept *block = calloc(1, sizeof *block + size + 1);
    if (!block)
        QOG_TEST_FAIL("no memory for %zu bytes", size);
    block->next = all_kept;
    all_kept = block;
    return block->bytes;
}

bool qog_test_contains(const char *text, const char *part) {
    return text && strstr(text, part);
}

const char *qog_test_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *made;
    int length = vasprintf(&made, format, arguments);
    va_end(arguments);
    if (length < 0)
        QOG_TEST_FAIL("cannot format \"%s\"", format);
    char *text = memcpy(keep((size_t)length), made, (size_t)length);
    free(made);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(void) {
    if (getpid() == folder_owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_private(const char *variable, const char *name) {
    const char *path = qog_test_format("%s/%s", folder, name);
    if (mkdir(path, 0700) != 0 || setenv(variable, path, 1) != 0)
        QOG_TEST_FAIL("cannot make %s: %s", path, strerror(errno));
}

const char *qog_test_folder(void) {
    if (folder_owner)
        return folder;
    /* A socket's path holds 107 bytes, so a long $TMPDIR will not do. */
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/' || strlen(parent) > 40)
        parent = "/tmp";
    snprintf(folder, sizeof folder, "%s/qog-test-XXXXXX", parent);
    if (!mkdtemp(folder))
        QOG_TEST_FAIL("cannot make a folder in %s: %s", parent, strerror(errno));
    folder_owner = getpid();
    atexit(remove_folder);
    make_private("XDG_RUNTIME_DIR", "run");
    make_private("XDG_CACHE_HOME", "cache");
    make_private("XDG_STATE_HOME", "state");
    unsetenv("QOG_SOCKET");
    return folder;
}

const char *qog_test_path(const char *name) {
    return qog_test_format("%s/%s", qog_test_folder(), name);
}

const char *qog_test_write_bytes(const char *name, const void *bytes, size_t size) {
    const char *path = qog_test_path(name);
    FILE *file = fopen(path, "wbe");
    if (!file)
        QOG_TEST_FAIL("cannot create %s: %s", path, strerror(errno));
    bool written = size == 0 || fwrite(bytes, size, 1, file) == 1;
    if (fclose(file) != 0 || !written)
        QOG_TEST_FAIL("cannot write %s: %s", path, strerror(errno));
    return path;
}

const char *qog_test_write(const char *name, const char *text) {
    return qog_test_write_bytes(name, text, strlen(text));
}

const char *qog_test_read(const char *path, size_t *size) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        QOG_TEST_FAIL("cannot open %s: %s", path, strerror(errno));
    /* Files under /proc have no size until they are read. */
    char *all = NULL, piece[65536];
    size_t length = 0;
    FILE *gathered = open_memstream(&all, &length);
    for (size_t got; gathered && (got = fread(piece, 1, sizeof piece, file)) > 0;)
        fwrite(piece, 1, got, gathered);
    bool failed = ferror(file) || !gathered || fclose(gathered) != 0;
    fclose(file);
    if (failed)
        QOG_TEST_FAIL("cannot read %s", path);
    char *contents = memcpy(keep(length), all, length);
    free(all);
    if (size)
        *size = length;
    return contents;
}

int qog_test_count_files(int64_t pid) {
    int count = 0;
    DIR *listing = opendir(qog_test_format("/proc/%d/fd", (int)pid));
    if (!listing)
        QOG_TEST_FAIL("cannot list descriptors");
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}
