/* The `orlib` format: a count, then that many QUBOs to maximise, each as in `mqlib`. */
#include "instances.h"
#include "pairs.h"

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    const int64_t *lengths = outline.lengths;
    return lengths[0] == 1 && lengths[1] == 2 && lengths[2] == 3 ? QOG_MATCH_SHAPE : QOG_MATCH_NONE;
}

static qog_status read_instance(const qog_reading *reading, bool wanted) {
    return qog_pairs_read(reading, (qog_pairs_options){.more_follow = true, .discard = !wanted});
}

static qog_status read_orlib(const qog_reading *reading) {
    qog_recipe_set_sense(reading->recipe, QOG_MAXIMIZE);
    return qog_instances_read(reading, read_instance);
}

const qog_format qog_format_orlib = {
    .info = {"orlib", "several QUBOs to maximise, each as in mqlib", .reads = true},
    .probe = probe,
    .problem = "qubo",
    .has_instances = true,
    .read = read_orlib,
};
