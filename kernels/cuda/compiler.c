/* From kernel source to a cubin, by NVRTC, with a cache in the user's private folder. */
#include "compiler.h"

#include "cache.h"
#include "clock.h"
#include "engine.h"
#include "loader.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

enum { OLDEST_ARCHITECTURE = 75, LARGEST_ENTRY = 64 << 20 };
enum { CACHE_BYTES = 256 << 20, WRITES_PER_TRIM = 64 };

/* clang-format off */
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) \
    X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) \
    X(nvrtcGetCUBIN)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name)                                       \
    nvrtc.name = (__typeof__(name) *)dlsym(library, #name); \
    complete &= nvrtc.name != NULL;

static struct {
    NVRTC_FUNCTIONS(DECLARE)
    bool loaded;
    int major, minor;
} nvrtc;

static void load_library(void) {
    void *library = dlopen(QOG_NVRTC_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen(QOG_NVRTC_FOLDER "/" QOG_NVRTC_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    bool complete = true;
    NVRTC_FUNCTIONS(LOOK_UP)
    nvrtc.loaded = complete && nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor) == NVRTC_SUCCESS;
}

qog_status qog_compiler_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!nvrtc.loaded)
        return QOG_FAIL(QOG_LIMIT,
                        "the CUDA compiler library " QOG_NVRTC_NAME
                        " was not found; install it, or add its folder to LD_LIBRARY_PATH");
    return QOG_OK;
}

static uint64_t hash_of(const void *bytes, size_t length) {
    return (uint64_t)length << 32 | crc32_z(0, bytes, length);
}

/* An entry is its key with a NUL, the cubin's hash, and the cubin. A bad one is only a miss. */
static const void *read_entry(qog_scope *s, const char *path, const char *key) {
    size_t header = strlen(key) + 1 + sizeof(uint64_t);
    struct stat status;
    if (stat(path, &status) != 0 || (size_t)status.st_size <= header ||
        status.st_size > LARGEST_ENTRY)
        return NULL;
    size_t size = (size_t)status.st_size - header;
    char *start = QOG_NEW(s, char, header);
    char *cubin = QOG_NEW(s, char, size);
    FILE *file = fopen(path, "rbe");
    bool whole = file && fread(start, header, 1, file) == 1 && fread(cubin, size, 1, file) == 1;
    if (file)
        fclose(file);
    uint64_t hash = hash_of(cubin, size);
    return whole && memcmp(start, key, header - sizeof hash) == 0 &&
                   memcmp(start + header - sizeof hash, &hash, sizeof hash) == 0
               ? cubin
               : NULL;
}

static void write_entry(const char *path, const char *key, const void *cubin, size_t size) {
    uint64_t hash = hash_of(cubin, size);
    const struct iovec parts[] = {
        {(void *)key, strlen(key) + 1}, {&hash, sizeof hash}, {(void *)cubin, size}};
    qog_cache_write(path, parts, QOG_COUNT(parts));
    static atomic_uint writes;
    if (writes++ % WRITES_PER_TRIM == 0)
        qog_cache_trim("*.kernel*", CACHE_BYTES);
}

static void destroy_program(void *program) {
    if (*(nvrtcProgram *)program)
        nvrtc.nvrtcDestroyProgram(program);
}

static void check(qog_scope *s, nvrtcProgram program, nvrtcResult result) {
    if (result == NVRTC_SUCCESS)
        return;
    size_t size = 0;
    if (program)
        nvrtc.nvrtcGetProgramLogSize(program, &size);
    char *log = QOG_NEW(s, char, size + 1);
    if (size)
        nvrtc.nvrtcGetProgramLog(program, log);
    QOG_RAISE(s, QOG_FAILED,
              "NVRTC could not compile the model's kernel (%s: %.*s); use --backend cpu, and "
              "please report this model",
              nvrtc.nvrtcGetErrorString(result), (int)strcspn(log, "\n"), log);
}

static const void *compile(qog_scope *s, const char *source, const char *const *options, int count,
                           size_t *size) {
    double started = qog_clock_seconds();
    nvrtcProgram *program = QOG_NEW(s, nvrtcProgram, 1);
    qog_scope_defer(s, destroy_program, program);
    check(s, NULL, nvrtc.nvrtcCreateProgram(program, source, "qog_kernel.cu", 0, NULL, NULL));
    check(s, *program, nvrtc.nvrtcCompileProgram(*program, count, options));
    check(s, *program, nvrtc.nvrtcGetCUBINSize(*program, size));
    char *cubin = QOG_NEW(s, char, *size);
    check(s, *program, nvrtc.nvrtcGetCUBIN(*program, cubin));
    qog_loader_note_compile(s, started);
    return cubin;
}

/* A `trial` is never run, so from 12.9 on it is not optimised. */
static const void *find_cubin(qog_scope *s, const char *source, int architecture, bool fresh,
                              bool trial) {
    qog_scope_check(s, qog_compiler_load());
    /* No fused multiply-add: every back end then rounds alike. */
    const char *options[] = {qog_scope_print(s, "--gpu-architecture=sm_%d", architecture),
                             "--fmad=false",
                             "--std=c++17",
                             "--disable-warnings",
                             "--minimal",
                             "--Ofast-compile=max"};
    /* `--minimal`, from 12.4 on, saves parsing built-ins that no kernel uses. */
    int version = nvrtc.major * 100 + nvrtc.minor;
    int count = (int)QOG_COUNT(options) - (version < 1204) - (version < 1209 || !trial);
    const char *key = qog_scope_print(s, "NVRTC %d.%d %s %s%s\n%s", nvrtc.major, nvrtc.minor,
                                      options[0], options[1], trial ? " trial" : "", source);
    char path[PATH_MAX];
    bool cached =
        qog_cache_locate(qog_scope_print(s, "%" PRIx64 ".kernel", hash_of(key, strlen(key))), path);
    const void *cubin = cached && !fresh ? read_entry(s, path, key) : NULL;
    if (cubin) {
        qog_cache_touch(path);
        return cubin;
    }
    size_t size = 0;
    cubin = compile(s, source, options, count, &size);
    if (cached)
        write_entry(path, key, cubin, size);
    return cubin;
}

const void *qog_compiler_cubin(qog_scope *s, const char *source, int architecture, bool fresh) {
    return find_cubin(s, source, architecture, fresh, false);
}

void qog_compiler_try(qog_scope *s, const char *source) {
    find_cubin(s, source, OLDEST_ARCHITECTURE, false, true);
}
