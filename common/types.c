/* The names and sizes of layouts and element types. */
#include <qog/types.h>

#include "fail.h"
#include "half.h"

#include <strings.h>

static const char *const layouts[] = {"packed", "upper", "symmetric", "csr", "table"};

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {{"f64", 8}, {"f32", 4}, {"f16", 2}, {"i64", 8},
              {"i32", 4}, {"i16", 2}, {"i8", 1},  {"auto", 0}};

const char *qog_layout_name(qog_layout layout) {
    return (size_t)layout < QOG_COUNT(layouts) ? layouts[layout] : NULL;
}

const char *qog_dtype_name(qog_dtype dtype) {
    return (size_t)dtype < QOG_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

size_t qog_dtype_size(qog_dtype dtype) {
    return (size_t)dtype < QOG_COUNT(dtypes) ? dtypes[dtype].size : 0;
}

qog_status qog_layout_parse(const char *name, qog_layout *layout) {
    for (size_t k = 0; k < QOG_COUNT(layouts); k++) {
        if (strcasecmp(name, layouts[k]) == 0) {
            *layout = (qog_layout)k;
            return QOG_OK;
        }
    }
    return QOG_FAIL(QOG_INVALID, "'%s' is not a layout; use packed, upper, symmetric or csr", name);
}

qog_status qog_dtype_parse(const char *name, qog_dtype *dtype) {
    for (size_t k = 0; k < QOG_COUNT(dtypes); k++) {
        if (strcasecmp(name, dtypes[k].name) == 0) {
            *dtype = (qog_dtype)k;
            return QOG_OK;
        }
    }
    return QOG_FAIL(QOG_INVALID,
                    "'%s' is not an element type; use f64, f32, f16, i64, i32, i16, i8 or auto",
                    name);
}

double qog_dtype_read(qog_dtype dtype, const void *array, int64_t index) {
    switch (dtype) {
    case QOG_F64: return ((const double *)array)[index];
    case QOG_F32: return ((const float *)array)[index];
    case QOG_F16: return qog_half_to_double(((const uint16_t *)array)[index]);
    case QOG_I64: return (double)((const int64_t *)array)[index];
    case QOG_I32: return ((const int32_t *)array)[index];
    case QOG_I16: return ((const int16_t *)array)[index];
    case QOG_I8: return ((const int8_t *)array)[index];
    default: return NAN;
    }
}
