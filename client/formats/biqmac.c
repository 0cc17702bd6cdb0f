/* The `biqmac` format: a QUBO to minimise, as one triangle of a symmetric Q. It looks like `gset`,
 * so only its extension or a flag tells it. */
#include "pairs.h"

static qog_status read_biqmac(const qog_reading *reading) {
    return qog_pairs_read(reading, (qog_pairs_options){0});
}

const qog_format qog_format_biqmac = {
    .info = {"biqmac", "a QUBO to minimise: n m, then i j value; pairs count twice", .reads = true},
    .extensions = "sparse",
    .problem = "qubo",
    .read = read_biqmac,
};
