/* Models of any size with seeded data, each beside the matrix that it should give. */
#ifndef QOG_CONFORMANCE_EXAMPLE_H
#define QOG_CONFORMANCE_EXAMPLE_H

#include "arena.h"
#include "oracle.h"

/* About the same number of bits as a vector, as a rectangle and as a square. */
typedef struct extent {
    int64_t length, rows, columns, side;
} extent;

typedef struct example {
    qog_recipe *recipe;
    oracle want;
    uint64_t seed;
    qog_arena arena;
} example;

typedef struct example_kind {
    const char *name;
    void (*make)(example *made, extent size);
    int64_t least_length;
    int64_t most_on_cpu; /* a length, which keeps the run short on few cores */
} example_kind;

extern const example_kind example_kinds[];
extern const size_t example_kind_count;

void example_begin(example *made, int64_t bits, const char *source);
void example_free(example *made);
void example_param(example *made, const char *name, int64_t value);

/* The values in any element type but f16. They last as long as the example. */
const void *example_convert(example *made, const double *values, int64_t count, qog_dtype dtype);

/* For a table of rank 1, pass this as `rows`. */
enum { VECTOR = -1 };

/* Draws a table of multiples of `step`, from low * step to high * step, and adds it to the recipe
 * in one of the element types that hold it. Returns its values, row-major. */
const double *example_table(example *made, const char *name, int64_t rows, int64_t columns,
                            int64_t low, int64_t high, double step);

/* The same for a sparse table of whole numbers. It has about three entries a row, in no order,
 * some repeated, and one full row. */
const double *example_sparse(example *made, const char *name, int64_t rows, int64_t columns,
                             int64_t low, int64_t high);

#endif
