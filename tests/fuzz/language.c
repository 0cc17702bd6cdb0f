/* Compiles source on the CPU. A small model is also built, and its matrix held against evaluation.
 *
 * Each `data` line with no default gets a table with axes of length 3, which is sparse if its name
 * starts with 'e' or 's'. */
#include "fuzz.h"

#include "fail.h"
#include "model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MEMORY_LIMIT = 32 << 20, MOST_BITS = 64, MOST_TABLES = 8, SIDE = 3, CELLS = 81 };

static _Atomic int64_t reserved;

static qog_status reserve(void *context, int64_t bytes, const char *what) {
    (void)context;
    if (bytes > MEMORY_LIMIT - reserved)
        return QOG_FAIL(QOG_LIMIT, "%s is over the limit; use a smaller model", what);
    reserved += bytes;
    return QOG_OK;
}

static void release(void *context, int64_t bytes) {
    (void)context;
    reserved -= bytes;
}

static qog_backend *open_backend(void) {
    static qog_backend *backend;
    if (!backend) {
        qog_backend_options options = {.name = "cpu", .debug = "poison"};
        QOG_FUZZ_REQUIRE(qog_backend_open(&options, &backend) == QOG_OK);
        qog_backend_set_ledger(backend, (qog_ledger){.reserve = reserve, .release = release});
    }
    return backend;
}

/* Unlike a reader's, the compiler's message may show a line of source. */
static bool succeeds(qog_status status) {
    QOG_FUZZ_REQUIRE(status == QOG_OK || status == QOG_INVALID || status == QOG_LIMIT);
    QOG_FUZZ_REQUIRE(status == QOG_OK || *qog_error_message());
    return status == QOG_OK;
}

static qog_table *make_table(const char *name, int rank) {
    int64_t keys[CELLS], values[CELLS];
    qog_table_spec spec = {.name = name, .rank = rank, .dtype = QOG_I64, .values = values};
    spec.sparse = *name == 'e' || *name == 's';
    spec.keys = spec.sparse ? keys : NULL;
    int64_t cells = 1;
    for (int axis = 0; axis < rank; axis++)
        cells *= spec.shape[axis] = SIDE;
    for (int64_t cell = 0; cell < cells; cell++) {
        keys[spec.count] = cell;
        values[spec.count] = (cell * cell + cell / 2 + *name) % SIDE;
        spec.count += !spec.sparse || values[spec.count];
    }
    qog_table *table;
    QOG_FUZZ_REQUIRE(qog_table_create(&spec, &table) == QOG_OK);
    return table;
}

static size_t make_tables(const char *text, qog_named_table *tables) {
    size_t count = 0;
    for (const char *at = text; count < MOST_TABLES && (at = strstr(at, "data ")); at++) {
        const char *name = at + strlen("data ");
        size_t length = strcspn(name, "[ \n");
        const char *end = name + strcspn(name, "=#\n");
        int rank = name[length] == '[';
        for (const char *c = name; c < end; c++)
            rank += *c == ',' && rank < 4;
        if ((at > text && at[-1] != '\n') || *end == '=')
            continue;
        tables[count].name = strndup(name, length);
        QOG_FUZZ_REQUIRE(tables[count].name);
        tables[count].table = make_table(tables[count].name, rank);
        count++;
    }
    return count;
}

/* Whole numbers are exact, so the matrix and the evaluator must agree on them. */
static void check_energy(const qog_built *built, const qog_model_info *info, const uint8_t *bits,
                         const qog_result *result) {
    size_t bytes = (size_t)built->memory.bytes;
    const int32_t *cells = mmap(NULL, bytes, PROT_READ, MAP_SHARED, built->memory.descriptor, 0);
    QOG_FUZZ_REQUIRE(cells != MAP_FAILED);
    double energy = info->offset.value;
    for (int64_t i = 0, cell = 0; i < info->bits; i++) {
        for (int64_t j = i; j < info->bits; j++, cell++)
            energy += bits[i] && bits[j] ? cells[cell] : 0;
    }
    munmap((void *)cells, bytes);
    if (info->offset.whole && result->energy.whole && fabs(info->offset.value) < 0x1p40)
        QOG_FUZZ_REQUIRE(energy == result->energy.value);
}

static void exercise(const qog_job *job, qog_checked *model, size_t salt) {
    uint8_t bits[MOST_BITS];
    for (size_t k = 0; k < MOST_BITS; k++)
        bits[k] = (uint8_t)((salt * 0x9e3779b97f4a7c15U) >> k & 1);
    qog_arena arena = {0};
    qog_result result;
    qog_structure structure;
    succeeds(qog_checked_structure(job, model, &arena, &structure));
    bool evaluated = succeeds(qog_checked_evaluate(job, model, bits, &arena, &result));
    static const qog_view_request requests[] = {{.layout = QOG_PACKED, .dtype = QOG_I32},
                                                {.layout = QOG_CSR, .dtype = QOG_F64}};
    for (size_t k = 0; k < QOG_COUNT(requests); k++) {
        qog_built built;
        if (!succeeds(qog_checked_build(job, model, &requests[k], &built)))
            continue;
        if (evaluated && requests[k].layout == QOG_PACKED)
            check_energy(&built, qog_checked_describe(model), bits, &result);
        qog_memory_free(&built.memory);
    }
    qog_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = size ? strndup((const char *)bytes, size) : strdup("");
    QOG_FUZZ_REQUIRE(text);
    qog_job job = {.backend = open_backend(), .work_limit = 0.002};
    qog_named_table tables[MOST_TABLES];
    qog_source source = {.text = text, .origin = "input", .tables = tables};
    source.table_count = make_tables(text, tables);
    qog_checked *model;
    qog_error_set("%s", "");
    if (succeeds(qog_checked_create(&job, &source, &model))) {
        if (qog_checked_describe(model)->bits <= MOST_BITS)
            exercise(&job, model, size);
        qog_checked_free(model);
    }
    for (size_t k = 0; k < source.table_count; k++) {
        qog_table_release(tables[k].table);
        free((char *)tables[k].name);
    }
    free(text);
    QOG_FUZZ_REQUIRE(reserved == 0);
    return 0;
}
