/* Numbers to text and back, the same in every locale. */
#ifndef QOG_COMMON_NUMBER_H
#define QOG_COMMON_NUMBER_H

#include <qog/types.h>

typedef __int128 qog_wide;

qog_number qog_number_from_whole(qog_wide value);
qog_number qog_number_from_real(double value);

/* Whole if the value is, and below 2^63; else real. */
qog_number qog_number_from_double(double value);

/* Reads all of `text` as a finite decimal number. One that is whole and below 2^63, such as
 * "12" or "1e8", is exact. */
bool qog_number_parse(const char *text, qog_number *number);

/* The exact value of a number that is whole. */
qog_wide qog_number_whole(const qog_number *number);

/* Negative, zero or positive, as a is below, equal to or above b. */
int qog_number_compare(const qog_number *a, const qog_number *b);

/* A size for people, such as "3.6 GB". */
typedef struct qog_size_text {
    char text[24];
} qog_size_text;
qog_size_text qog_size_format(double bytes);

/* Reads a size of at least one byte, such as "512M" or "20GB". */
bool qog_size_parse(const char *text, int64_t *size);

#endif
