/* The verb that draws a model's matrix. */
#include "verbs.h"

static qog_plot_options options = {.size = sizeof options};
static const qog_option flags[] = {{"output", 'o', QOG_OPTION_TEXT, &options.path, "FILE.png",
                                    "where to write; - for standard output"},
                                   {"pixels", 0, QOG_OPTION_COUNT, &options.pixels, "N",
                                    "the most along the matrix's edge, 64 to 4096 (default: 1024)"},
                                   {0}};

static qog_status run_plot(qog_call *call) {
    if (!options.path)
        return QOG_FAIL(QOG_INVALID, "the picture needs a file; add -o FILE.png");
    return qog_model_plot(call->model, &options);
}

const qog_verb qog_verb_plot = {
    {"qogctl plot", "NAME",
     "Draw a model's matrix as a PNG.\nNegative cells are blue, and positive ones orange. Where a "
     "dot stands for many\ncells, it shows their extremes.",
     .least = 1, .most = 1, .tables = {flags, qog_socket_flag}},
    QOG_NEEDS_MODEL,
    run_plot};
