/* The `mqlib` format: a QUBO to maximise, as one triangle of a symmetric Q. It looks like `gset`,
 * so only a flag tells it. */
#include "pairs.h"

static qog_status read_mqlib(const qog_reading *reading) {
    qog_recipe_set_sense(reading->recipe, QOG_MAXIMIZE);
    return qog_pairs_read(reading, (qog_pairs_options){0});
}

const qog_format qog_format_mqlib = {
    .info = {"mqlib", "a QUBO to maximise: n m, then i j value; pairs count twice", .reads = true},
    .problem = "qubo",
    .read = read_mqlib,
};
