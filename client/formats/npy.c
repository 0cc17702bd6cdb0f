/* The `npy` format: one NumPy array of booleans, integers or reals, in any order of bytes or axes.
 */
#include "npy.h"

#include "fail.h"
#include "format.h"
#include "half.h"

#include <inttypes.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";

typedef struct element {
    char kind; /* 'b', 'i', 'u' or 'f' */
    size_t size;
    bool big_endian;
} element;

bool qog_npy_starts(const qog_infile *stream) {
    return stream->head_length >= strlen(magic) && memcmp(stream->head, magic, strlen(magic)) == 0;
}

static qog_status read_exactly(qog_infile *stream, void *bytes, size_t size) {
    size_t got;
    QOG_TRY(qog_infile_read(stream, bytes, size, &got));
    if (got < size)
        return QOG_FAIL(QOG_INVALID, "%s: the array is cut off; get a whole copy", stream->name);
    return QOG_OK;
}

static uint64_t load(const unsigned char *bytes, size_t size, bool big_endian) {
    uint64_t bits = 0;
    for (size_t k = 0; k < size; k++)
        bits = bits << 8 | bytes[big_endian ? k : size - 1 - k];
    return bits;
}

/* What follows `key` and its colon in the header, which is a Python dictionary. */
static const char *find_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_element(const char *text, element *type) {
    if (!qog_is_among(text[0], "'\"") || !qog_is_among(text[1], "<>|=") ||
        !qog_is_among(text[2], "biuf") || !qog_is_among(text[3], "1248") || text[4] != text[0])
        return false;
    *type = (element){text[2], (size_t)(text[3] - '0'), text[1] == '>'};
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

static qog_decimal decode(const unsigned char *bytes, element type) {
    uint64_t bits = load(bytes, type.size, type.big_endian);
    uint64_t sign = 1ULL << (8 * type.size - 1);
    if (type.kind == 'i')
        return qog_decimal_from_whole((int64_t)((bits ^ sign) - sign));
    if (type.kind != 'f')
        return bits <= INT64_MAX ? qog_decimal_from_whole((int64_t)bits)
                                 : qog_decimal_from_double((double)bits);
    union {
        uint64_t bits;
        double real;
    } wide = {bits};
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    return qog_decimal_from_double(type.size == 8   ? wide.real
                                   : type.size == 4 ? narrow.real
                                                    : qog_half_to_double((uint16_t)bits));
}

static qog_status read_cells(qog_infile *stream, element type, int64_t count, qog_numbers *cells) {
    enum { BATCH = 2048 };
    unsigned char bytes[BATCH * sizeof(double)];
    while (cells->count < count) {
        size_t batch = count - cells->count < BATCH ? (size_t)(count - cells->count) : BATCH;
        QOG_TRY(read_exactly(stream, bytes, batch * type.size));
        for (size_t k = 0; k < batch; k++) {
            qog_decimal number = decode(bytes + k * type.size, type);
            if (!isfinite(number.real))
                return QOG_FAIL(QOG_INVALID,
                                "%s: element %" PRId64 " is not a finite number; replace it",
                                stream->name, cells->count);
            QOG_TRY(qog_numbers_add(cells, number));
        }
    }
    size_t more;
    QOG_TRY(qog_infile_read(stream, bytes, 1, &more));
    if (more)
        return QOG_FAIL(QOG_INVALID, "%s: more follows the array; save one array to a file",
                        stream->name);
    return QOG_OK;
}

static qog_status read_header(qog_infile *stream, char *header, size_t room) {
    unsigned char start[12];
    if (!qog_npy_starts(stream))
        return QOG_FAIL(QOG_INVALID, "%s is not a NumPy array; write it with numpy.save",
                        stream->name);
    QOG_TRY(read_exactly(stream, start, 8));
    size_t width = start[6] == 1 ? 2 : 4; /* of the header's length, by version */
    QOG_TRY(read_exactly(stream, start + 8, width));
    size_t length = load(start + 8, width, false);
    if (length >= room)
        return QOG_FAIL(QOG_INVALID, "%s: the header is too long; save a plain array of numbers",
                        stream->name);
    header[length] = '\0';
    return read_exactly(stream, header, length);
}

qog_status qog_npy_read(qog_infile *stream, qog_npy *array) {
    char header[4096];
    element type;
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
    QOG_TRY(read_cells(stream, type, count, &array->cells));
    if (*find_value(header, "fortran_order") != 'T')
        return QOG_OK;
    int64_t stored[QOG_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++)
        stored[axis] = array->shape[array->rank - 1 - axis];
    return qog_numbers_transpose(&array->cells, array->rank, stored);
}

static qog_status read_npy(const qog_reading *reading) {
    qog_npy array;
    qog_status status = qog_npy_read(&reading->scanner->stream, &array);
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

const qog_format qog_format_npy = {
    .info = {"npy", "a NumPy array; a square one means x'Qx", .reads = true},
    .extensions = "npy",
    .magic = magic,
    .content = QOG_HOLDS_TABLE,
    .problem = "qubo",
    .read = read_npy,
};
