/* The `npy` format: one NumPy array of booleans, integers or reals, in any order of bytes or axes.
 */
#include "npy.h"

#include "binary.h"
#include "fail.h"
#include "matrix.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";

bool qog_npy_starts(const qog_infile *stream) {
    return stream->head_length >= strlen(magic) && memcmp(stream->head, magic, strlen(magic)) == 0;
}

/* What follows `key` and its colon in the header, which is a Python dictionary. */
static const char *find_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_element(const char *text, qog_element *type) {
    if (!qog_is_among(text[0], "'\"") || !qog_is_among(text[1], "<>|=") ||
        !qog_is_among(text[2], "biuf") || !qog_is_among(text[3], "1248") || text[4] != text[0])
        return false;
    *type = (qog_element){text[2], (size_t)(text[3] - '0'), text[1] == '>'};
    return type->kind != 'f' || type->size > 1;
}

static bool parse_shape(const char *text, qog_npy *array, int64_t *count) {
    *count = 1;
    if (*text != '(')
        return false;
    for (text += 1 + strspn(text + 1, " "); qog_is_digit(*text); text += strspn(text, "L, ")) {
        char *end;
        int64_t length = strtoll(text, &end, 10);
        if (array->rank == QOG_MAX_RANK || __builtin_mul_overflow(*count, length, count))
            return false;
        array->shape[array->rank++] = length;
        text = end;
    }
    return *text == ')';
}

/* Unless `gap_stride` is 0, each multiple of it is a place where NaN or an infinity reads as 0. */
static qog_status read_cells(qog_infile *stream, qog_element type, int64_t count,
                             int64_t gap_stride, qog_numbers *cells) {
    enum { BATCH = 2048 };
    unsigned char bytes[BATCH * sizeof(double)];
    while (cells->count < count) {
        size_t batch = count - cells->count < BATCH ? (size_t)(count - cells->count) : BATCH;
        QOG_TRY(qog_binary_read(stream, bytes, batch * type.size));
        for (size_t k = 0; k < batch; k++) {
            qog_decimal number = qog_element_decode(bytes + k * type.size, type);
            if (!isfinite(number.real) && gap_stride && cells->count % gap_stride == 0)
                number = qog_decimal_from_whole(0);
            if (!isfinite(number.real))
                return QOG_FAIL(QOG_INVALID,
                                "%s: element %" PRId64 " is not a finite number; replace it",
                                stream->name, cells->count);
            QOG_TRY(qog_numbers_add(cells, number));
        }
    }
    return qog_binary_end(stream, "array");
}

static qog_status read_header(qog_infile *stream, char *header, size_t room) {
    unsigned char start[12];
    if (!qog_npy_starts(stream))
        return QOG_FAIL(QOG_INVALID, "%s is not a NumPy array; write it with numpy.save",
                        stream->name);
    QOG_TRY(qog_binary_read(stream, start, 8));
    if (start[6] < 1 || start[6] > 3)
        return QOG_FAIL(QOG_INVALID, "%s: version %d is not known; save it again with numpy.save",
                        stream->name, start[6]);
    size_t width = start[6] == 1 ? 2 : 4; /* of the header's length, by version */
    QOG_TRY(qog_binary_read(stream, start + 8, width));
    size_t length = (size_t)qog_element_decode(start + 8, (qog_element){'u', width, false}).whole;
    if (length >= room)
        return QOG_FAIL(QOG_INVALID, "%s: the header is too long; save a plain array of numbers",
                        stream->name);
    header[length] = '\0';
    return qog_binary_read(stream, header, length);
}

qog_status qog_npy_read(qog_infile *stream, bool skips_diagonal, qog_npy *array) {
    char header[4096];
    qog_element type;
    int64_t count;
    *array = (qog_npy){0};
    QOG_TRY(read_header(stream, header, sizeof header));
    if (!parse_element(find_value(header, "descr"), &type))
        return QOG_FAIL(QOG_INVALID,
                        "%s: the array is not of booleans, integers or reals; save it with "
                        "astype(float)",
                        stream->name);
    if (!parse_shape(find_value(header, "shape"), array, &count))
        return QOG_FAIL(QOG_INVALID, "%s: the shape is damaged or has over %d axes; save it again",
                        stream->name, QOG_MAX_RANK);
    bool has_gaps = skips_diagonal && array->rank == 2 && array->shape[0] == array->shape[1];
    QOG_TRY(read_cells(stream, type, count, has_gaps ? array->shape[0] + 1 : 0, &array->cells));
    if (*find_value(header, "fortran_order") != 'T')
        return QOG_OK;
    int64_t stored[QOG_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++)
        stored[axis] = array->shape[array->rank - 1 - axis];
    return qog_numbers_transpose(&array->cells, array->rank, stored);
}

static qog_status read_npy(const qog_reading *reading) {
    qog_npy array;
    qog_status status = qog_npy_read(&reading->scanner->stream, reading->skips_diagonal, &array);
    if (status == QOG_OK && !reading->asked &&
        (array.rank != 2 || array.shape[0] != array.shape[1]))
        status = QOG_SCAN_FAIL(reading->scanner, "the array is not a square matrix, so it is no "
                                                 "QUBO; give --problem to say what it is");
    if (status == QOG_OK)
        status = qog_numbers_commit(&array.cells, reading->recipe, reading->table, array.rank,
                                    array.shape);
    qog_numbers_free(&array.cells);
    return status;
}

static void write_header(qog_output *output, qog_dtype dtype, bool big_endian, int64_t n) {
    enum { HEADER_BYTES = 118 }; /* with the 10 before it, a multiple of 64 */
    char header[HEADER_BYTES];
    snprintf(header, sizeof header,
             "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
             big_endian ? '>' : '<', *qog_dtype_name(dtype), qog_dtype_size(dtype), n, n);
    qog_output_text(output, magic);
    qog_binary_write_whole(output, 1, 2); /* the version: 1, then 0 */
    qog_binary_write_whole(output, HEADER_BYTES, 2);
    qog_output_print(output, "%-*s\n", HEADER_BYTES - 1, header);
}

/* Unless a narrow type was asked for, cells are widened: NumPy's x @ Q @ x would overflow in one.
 */
static qog_status write_npy(const qog_writing *writing) {
    qog_output *output = writing->output;
    qog_matrix *matrix = writing->matrix;
    qog_dtype dtype = matrix->geometry->dtype;
    bool widened = writing->dtype == QOG_AUTO && dtype != QOG_I64;
    dtype = widened ? QOG_F64 : dtype;
    size_t size = qog_dtype_size(dtype);
    write_header(output, dtype, !widened && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, matrix->n);
    for (int64_t i = 0, next = 0; i < matrix->n && output->status == QOG_OK; i++) {
        qog_matrix_progress(matrix, i);
        for (int64_t j = 0; j < matrix->n; j++) {
            if (j < i)
                qog_binary_write_whole(output, 0, size);
            else if (widened)
                qog_binary_write_real(output, qog_matrix_value(matrix, next++).real);
            else
                qog_output_bytes(output, qog_matrix_bytes(matrix, next++), size);
        }
    }
    return output->status;
}

const qog_format qog_format_npy = {
    .info = {"npy", "a NumPy array; a square one means x'Qx", .reads = true, .writes = true},
    .extensions = "npy",
    .magic = magic,
    .content = QOG_HOLDS_TABLE,
    .problem = "qubo",
    .read = read_npy,
    .layout = QOG_PACKED,
    .write = write_npy,
};
