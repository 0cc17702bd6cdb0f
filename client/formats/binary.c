/* Numbers as the binary formats store them. */
#include "binary.h"

#include "fail.h"
#include "half.h"

#include <endian.h>

qog_decimal qog_element_decode(const unsigned char *bytes, qog_element type) {
    uint64_t bits = 0;
    for (size_t k = 0; k < type.size; k++)
        bits = bits << 8 | bytes[type.big_endian ? k : type.size - 1 - k];
    uint64_t sign = 1ULL << ((8 * type.size - 1) & 63);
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

qog_status qog_binary_read(qog_infile *stream, void *bytes, size_t size) {
    size_t got;
    QOG_TRY(qog_infile_read(stream, bytes, size, &got));
    if (got < size)
        return QOG_FAIL(QOG_INVALID, "%s: the file is cut off; get a whole copy", stream->name);
    return QOG_OK;
}

qog_status qog_binary_end(qog_infile *stream, const char *thing) {
    char byte;
    size_t more;
    QOG_TRY(qog_infile_read(stream, &byte, 1, &more));
    if (more)
        return QOG_FAIL(QOG_INVALID, "%s: more follows the %s; save one %s to a file", stream->name,
                        thing, thing);
    return QOG_OK;
}

void qog_binary_write_whole(qog_output *output, int64_t value, size_t size) {
    uint64_t bytes = htole64((uint64_t)value);
    qog_output_bytes(output, &bytes, size);
}

void qog_binary_write_real(qog_output *output, double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    qog_binary_write_whole(output, bits, sizeof bits);
}
