/* Numbers as the binary formats store them. */
#ifndef QOG_FORMATS_BINARY_H
#define QOG_FORMATS_BINARY_H

#include "decimal.h"
#include "infile.h"
#include "output.h"

typedef struct qog_element {
    char kind; /* 'b', 'i', 'u' or 'f', as NumPy has them */
    size_t size;
    bool big_endian;
} qog_element;

qog_decimal qog_element_decode(const unsigned char *bytes, qog_element type);

/* Fails if the file ends first. */
qog_status qog_binary_read(qog_infile *stream, void *bytes, size_t size);

/* Fails if the file goes on. `thing` is what it holds, such as "array". */
qog_status qog_binary_end(qog_infile *stream, const char *thing);

/* These write the least significant byte first. */
void qog_binary_write_whole(qog_output *output, int64_t value, size_t size);
void qog_binary_write_real(qog_output *output, double value);

#endif
