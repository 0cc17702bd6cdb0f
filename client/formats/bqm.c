/* The `bqm` format: dimod's binary file, versions 1 and 2.
 *
 * After a JSON header come the offset; for each variable, where its neighbours start and its bias;
 * and each variable's neighbours with their biases, so that every coupling is there twice. Version
 * 1 has the labels in its header, and version 2 in a last section. */
#include "binary.h"
#include "fail.h"
#include "labels.h"
#include "listener.h"
#include "matrix.h"
#include "number.h"
#include "quadratic.h"

#include <inttypes.h>
#include <math.h>

static const char magic[] = "DIMODBQM";
enum { MAGIC_BYTES = 8, LENGTH_BYTES = 4, ALIGNMENT = 64, BATCH = 1024 };

typedef struct archive {
    qog_scanner *scanner;
    qog_quadratic *model;
    json_t *header, *labels;
    qog_element bias, variable, start;
    int64_t couplings;
    qog_numbers starts;
    int64_t row;      /* whose neighbours are being read */
    uint64_t balance; /* 0 if the two copies of each coupling agree */
} archive;

#define DAMAGED(file, part) \
    QOG_SCAN_FAIL((file)->scanner, part " damaged; save the model again with dimod's to_file")

/* Reads a length and that much JSON. Memory grows only as the bytes arrive. */
static qog_status read_json(archive *file, json_t **json) {
    unsigned char bytes[4096];
    qog_text text = {0};
    QOG_TRY(qog_binary_read(&file->scanner->stream, bytes, LENGTH_BYTES));
    size_t left = (size_t)qog_element_decode(bytes, (qog_element){'u', LENGTH_BYTES, false}).whole;
    qog_status status = QOG_OK;
    for (size_t step; left && status == QOG_OK; left -= step) {
        step = left < sizeof bytes ? left : sizeof bytes;
        status = qog_binary_read(&file->scanner->stream, bytes, step);
        qog_text_append(&text, bytes, step);
    }
    if (status == QOG_OK && text.failed)
        status = QOG_NO_MEMORY();
    if (status == QOG_OK && !(*json = json_loadb(text.bytes, text.length, 0, NULL)))
        status = DAMAGED(file, "the header or the labels are");
    qog_text_free(&text);
    return status;
}

static bool parse_element(const char *name, const char *known, qog_element *type) {
    if (!qog_span_is_among(qog_span_of(name), known))
        return false;
    char last = name[strlen(name) - 1];
    *type = (qog_element){qog_to_lower(*name), last == '4' ? 8 : last == '2' ? 4 : 2, false};
    return true;
}

static qog_status read_header(archive *file, int *version) {
    static const char integers[] = "int16 int32 int64 uint16 uint32 uint64";
    unsigned char start[MAGIC_BYTES + 2];
    QOG_TRY(qog_binary_read(&file->scanner->stream, start, sizeof start));
    if (memcmp(start, magic, MAGIC_BYTES) != 0)
        return QOG_SCAN_FAIL(file->scanner, "it is not a binary quadratic model of dimod's; write "
                                            "one with its to_file");
    *version = start[MAGIC_BYTES];
    if (*version != 1 && *version != 2) {
        qog_scan_fail(file->scanner, "version %d is not known; save it with to_file(version=2)",
                      *version);
        return QOG_LIMIT;
    }
    QOG_TRY(read_json(file, &file->header));
    json_int_t n, couplings;
    const char *bias, *variable, *place, *vartype;
    if (json_unpack(file->header, "{s:[II!], s:s, s:s, s:s, s:s}", "shape", &n, &couplings, "dtype",
                    &bias, "itype", &variable, "ntype", &place, "vartype", &vartype) != 0 ||
        !parse_element(bias, "float32 float64", &file->bias) ||
        !parse_element(variable, integers, &file->variable) ||
        !parse_element(place, integers, &file->start) ||
        !qog_span_is_among(qog_span_of(vartype), "binary spin") || n < 0 || n > QOG_LONGEST_AXIS ||
        couplings < 0 || couplings > n * (n - 1) / 2)
        return DAMAGED(file, "the header is");
    file->model->n = n;
    file->model->spin = qog_span_is_among(qog_span_of(vartype), "spin");
    file->couplings = couplings;
    return QOG_OK;
}

typedef qog_status record_reader(archive *file, int64_t k, int64_t index, qog_decimal bias);

/* Reads `count` records, each an index and a bias. */
static qog_status read_records(archive *file, qog_element index, int64_t count,
                               record_reader *read) {
    unsigned char bytes[BATCH * 16];
    size_t size = index.size + file->bias.size;
    for (int64_t k = 0; k < count; k++) {
        size_t place = (size_t)(k % BATCH);
        if (!place)
            QOG_TRY(qog_binary_read(&file->scanner->stream, bytes,
                                    (size_t)(count - k < BATCH ? count - k : BATCH) * size));
        qog_decimal number = qog_element_decode(bytes + place * size, index);
        qog_decimal bias = qog_element_decode(bytes + place * size + index.size, file->bias);
        QOG_TRY(read(file, k, number.is_whole ? number.whole : -1, bias));
    }
    return QOG_OK;
}

static qog_status add_term(archive *file, int64_t i, int64_t j, qog_decimal bias) {
    if (!isfinite(bias.real))
        return QOG_SCAN_FAIL(file->scanner,
                             "the bias at (%" PRId64 ", %" PRId64 ") is not a finite number; "
                             "replace it",
                             i, j);
    return qog_quadratic_add(file->model, i, j, bias);
}

static qog_status read_variable(archive *file, int64_t k, int64_t start, qog_decimal bias) {
    if (k ? start < file->starts.items[k - 1].whole || start > 2 * file->couplings : start != 0)
        return DAMAGED(file, "the list of variables is");
    QOG_TRY(qog_numbers_add(&file->starts, qog_decimal_from_whole(start)));
    return add_term(file, k, k, bias);
}

static qog_status read_neighbour(archive *file, int64_t k, int64_t j, qog_decimal bias) {
    int64_t n = file->model->n;
    while (file->row + 1 < n && file->starts.items[file->row + 1].whole <= k)
        file->row++;
    int64_t i = file->row;
    if (j < 0 || j >= n || j == i)
        return DAMAGED(file, "the list of couplings is");
    uint64_t hash;
    memcpy(&hash, &bias.real, sizeof hash);
    hash = (hash ^ hash >> 32 ^ (uint64_t)(i < j ? i * n + j : j * n + i)) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29;
    file->balance += i < j ? hash : -hash;
    return i < j ? add_term(file, i, j, bias) : QOG_OK;
}

static qog_status read_labels(archive *file, int version) {
    json_t *labels = json_object_get(file->header, "variables");
    if (version == 2 && json_is_true(labels)) {
        char name[4];
        QOG_TRY(qog_binary_read(&file->scanner->stream, name, sizeof name));
        if (memcmp(name, "VARS", sizeof name) != 0)
            return DAMAGED(file, "the labels are");
        QOG_TRY(read_json(file, &file->labels));
        labels = file->labels;
    } else if (version == 2) {
        return QOG_OK;
    }
    if (!json_is_array(labels) || (int64_t)json_array_size(labels) != file->model->n)
        return DAMAGED(file, "the labels are");
    QOG_TRY(qog_labels_from_json(labels, &file->model->labels));
    qog_labels_drop_positions(&file->model->labels);
    return QOG_OK;
}

static qog_status read_archive(archive *file, qog_recipe *recipe) {
    int version;
    unsigned char bytes[sizeof(double)];
    QOG_TRY(read_header(file, &version));
    QOG_TRY(qog_binary_read(&file->scanner->stream, bytes, file->bias.size));
    qog_decimal offset = qog_element_decode(bytes, file->bias);
    if (!isfinite(offset.real))
        return QOG_SCAN_FAIL(file->scanner, "the offset is not a finite number; replace it");
    QOG_TRY(qog_recipe_set_decimal(recipe, "offset", offset));
    QOG_TRY(read_records(file, file->start, file->model->n, read_variable));
    QOG_TRY(read_records(file, file->variable, 2 * file->couplings, read_neighbour));
    if (file->balance)
        return DAMAGED(file, "the two copies of a coupling differ, so one is");
    QOG_TRY(read_labels(file, version));
    return qog_binary_end(&file->scanner->stream, "model");
}

static qog_status read_model(const qog_reading *reading, qog_quadratic *model) {
    archive file = {.scanner = reading->scanner, .model = model};
    qog_status status = read_archive(&file, reading->recipe);
    json_decref(file.header);
    json_decref(file.labels);
    qog_numbers_free(&file.starts);
    return status;
}

static qog_status read_bqm(const qog_reading *reading) {
    return qog_quadratic_read(reading, read_model);
}

/* Writes a length and the text, padded so that they end a block with the `before` bytes. */
static qog_status write_json(qog_output *output, size_t before, qog_text *text) {
    while (!text->failed && (before + LENGTH_BYTES + text->length) % ALIGNMENT)
        qog_text_append(text, " ", 1);
    if (text->failed)
        return QOG_NO_MEMORY();
    if (text->length > UINT32_MAX)
        return QOG_FAIL(QOG_LIMIT, "the labels are too long for the bqm format; write coo instead");
    qog_binary_write_whole(output, (int64_t)text->length, LENGTH_BYTES);
    qog_output_bytes(output, text->bytes, text->length);
    text->length = 0;
    return output->status;
}

static void write_biases(const qog_writing *writing) {
    qog_output *output = writing->output;
    qog_matrix *matrix = writing->matrix;
    const qog_number *offset = &qog_view_describe(matrix->view)->offset;
    bool rounded =
        offset->whole && fabs(offset->value) > 0x1p52 &&
        (offset->value >= 0x1p127 || (qog_wide)offset->value != qog_number_whole(offset));
    qog_binary_write_real(output, offset->value);
    for (int64_t i = 0, start = 0; i < matrix->n; start += qog_matrix_degree(matrix, i++)) {
        qog_binary_write_whole(output, start, sizeof(int64_t));
        qog_binary_write_real(output, qog_matrix_diagonal(matrix, i).real);
    }
    for (int64_t i = 0, j; qog_matrix_row(matrix, i, 0); i++) {
        qog_matrix_progress(matrix, i);
        for (qog_decimal bias; qog_matrix_next(matrix, &j, &bias);) {
            qog_binary_write_whole(output, j, sizeof(int32_t));
            qog_binary_write_real(output, bias.real);
            rounded |= bias.is_whole && (qog_wide)bias.real != bias.whole;
        }
    }
    if (rounded)
        qog_listener_note(writing->listener, QOG_WARNING,
                          "the bqm format rounds whole numbers past 2^53; qbsolv keeps them");
}

static qog_status write_sections(const qog_writing *writing, qog_names *labels, qog_text *text) {
    qog_output *output = writing->output;
    QOG_TRY(qog_labels_of_bits(writing, labels));
    qog_text_print(text,
                   "{\"dtype\": \"float64\", \"itype\": \"int32\", \"ntype\": \"int64\", "
                   "\"shape\": [%" PRId64 ", %" PRId64 "], \"type\": \"BinaryQuadraticModel\", "
                   "\"variables\": %s, \"vartype\": \"BINARY\"}\n",
                   writing->matrix->n, qog_matrix_couplings(writing->matrix),
                   labels->count ? "true" : "false");
    qog_output_text(output, magic);
    qog_binary_write_whole(output, 2, 2); /* the version: 2, then 0 */
    QOG_TRY(write_json(output, MAGIC_BYTES + 2, text));
    write_biases(writing);
    if (!labels->count)
        return output->status;
    qog_output_text(output, "VARS");
    QOG_TRY(qog_labels_to_json(labels, text));
    return write_json(output, strlen("VARS"), text);
}

static qog_status write_bqm(const qog_writing *writing) {
    qog_names labels = {0};
    qog_text text = {0};
    qog_status status = write_sections(writing, &labels, &text);
    qog_names_free(&labels);
    qog_text_free(&text);
    return status;
}

const qog_format qog_format_bqm = {
    .info = {"bqm", "dimod's binary file, with labels and offset", .reads = true, .writes = true},
    .extensions = "bqm",
    .magic = magic,
    .problem = "qubo",
    .other_problem = "ising",
    .read = read_bqm,
    .layout = QOG_CSR,
    .keeps_offset = true,
    .keeps_labels = true,
    .write = write_bqm,
};
