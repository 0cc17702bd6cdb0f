/* Streams a packed view as delimited text, for the `whole` and `compact` formats. */
#ifndef QOG_FORMATS_TRIANGLE_H
#define QOG_FORMATS_TRIANGLE_H

#include "format.h"

/* With `square`, n lines that have zeros below the diagonal; else the packed vector on one line. */
qog_status qog_triangle_write(const qog_writing *writing, bool square);

#endif
