/* The verbs about models that the server has: list, show, drop and export. */
#include "number.h"
#include "overview.h"
#include "summary.h"
#include "verbs.h"

#include <inttypes.h>

static void print_list(const qog_model_list *list) {
    int width = (int)sizeof "MODEL";
    for (size_t k = 0; k < list->count; k++) {
        int needed = qog_report_version(NULL, list->models[k]->name, list->models[k]->version);
        width = needed > width ? needed : width;
    }
    printf("%-*s %10s  %-8s %6s %10s %7s\n", width, "MODEL", "BITS", "SENSE", "VIEWS", "SIZE",
           "LEASES");
    for (size_t k = 0; k < list->count; k++) {
        const qog_model_summary *model = list->models[k];
        int64_t bytes = 0;
        int64_t leases = 0;
        for (size_t v = 0; v < model->view_count; v++) {
            bytes += model->views[v]->geometry->bytes;
            leases += model->views[v]->leases;
        }
        int used = qog_report_version(stdout, model->name, model->version);
        printf("%*s %10" PRId64 "  %-8s %6zu %10s %7" PRId64 "\n", width - used, "",
               model->info->bits, qog_sense_name(model->info->sense), model->view_count,
               qog_size_format((double)bytes).text, leases);
    }
}

static qog_status run_list(qog_call *call) {
    qog_model_list *list;
    QOG_TRY(qog_model_list_read(call->server, &list));
    if (qog_flags.json) {
        qog_overview_write_models(&(qog_json){.stream = stdout}, list);
    } else if (list->count) {
        print_list(list);
    } else {
        qog_console_note(QOG_NOTICE, "the server has no models; 'qogctl build FILE' makes one");
    }
    qog_free(list);
    return QOG_OK;
}

const qog_verb qog_verb_list = {{"qogctl list", "", "List the latest version of each model.",
                                 .tables = {qog_socket_flag, qog_json_flag}},
                                QOG_NEEDS_SERVER,
                                run_list};

static bool show_bits, weigh;
static const qog_option show_flags[] = {
    {"bits", 0, QOG_OPTION_FLAG, &show_bits, NULL, "list what each bit stands for"},
    {"weigh", 0, QOG_OPTION_FLAG, &weigh, NULL, "work out the weights and the offset now"},
    {0}};

static void show(const qog_model_summary *summary, const qog_structure *structure) {
    qog_summary_warn(summary, &qog_console_listener);
    if (qog_flags.json) {
        qog_json json = {.stream = stdout};
        qog_json_open_object(&json, NULL);
        qog_summary_write_members(&json, summary);
        if (structure)
            qog_bits_write_member(&json, summary->info, structure);
        qog_json_close_object(&json);
    } else if (structure) {
        qog_bits_print(summary->info, structure);
    } else {
        qog_summary_print_head(summary);
        qog_summary_print_parts(summary);
    }
}

static qog_status run_show(qog_call *call) {
    qog_model_summary *summary;
    qog_structure *structure = NULL;
    QOG_TRY(qog_model_describe(call->model, weigh, &summary));
    qog_status status = show_bits ? qog_model_structure(call->model, &structure) : QOG_OK;
    if (status == QOG_OK)
        show(summary, structure);
    qog_free(structure);
    qog_free(summary);
    return status;
}

const qog_verb qog_verb_show = {
    {"qogctl show", "NAME",
     "Show a model's variables, tables, weights and views.\nNAME may be NAME@VERSION.", .least = 1,
     .most = 1, .tables = {show_flags, qog_socket_flag, qog_json_flag}},
    QOG_NEEDS_MODEL,
    run_show};

static qog_status run_drop(qog_call *call) {
    const char *name = call->operands->words[0];
    QOG_TRY(qog_model_drop(call->server, name));
    if (qog_flags.json) {
        qog_json json = {.stream = stdout};
        qog_json_open_object(&json, NULL);
        qog_json_string(&json, "dropped", name);
        qog_json_close_object(&json);
    }
    return QOG_OK;
}

const qog_verb qog_verb_drop = {
    {"qogctl drop", "NAME",
     "Remove a model.\nIts memory is freed once the last solver lets go of it.", .least = 1,
     .most = 1, .tables = {qog_socket_flag, qog_json_flag}},
    QOG_NEEDS_SERVER,
    run_drop};

static qog_export_options export_options = {.size = sizeof export_options,
                                            .listener = &qog_console_listener};
static const char *export_dtype = "auto";
static const qog_option export_flags[] = {
    {"output", 'o', QOG_OPTION_TEXT, &export_options.path, "FILE",
     "where to write (default: standard output)"},
    {"to", 0, QOG_OPTION_TEXT, &export_options.format, "F",
     "the format (default: by extension, else whole)"},
    {"dtype", 0, QOG_OPTION_TEXT, &export_dtype, "T",
     "auto (the default), f64, f32, f16, i64, i32, i16 or i8"},
    {"round", 0, QOG_OPTION_FLAG, &export_options.round, NULL,
     "round cells that the type cannot hold exactly"},
    {0}};

static void list_writers(void) {
    puts("\nFormats (a name that ends in .gz is gzipped):");
    for (size_t k = 0; qog_format_at(k); k++) {
        if (qog_format_at(k)->writes)
            printf("  %-10s%s\n", qog_format_at(k)->name, qog_format_at(k)->summary);
    }
}

static qog_status run_export(qog_call *call) {
    QOG_TRY(qog_dtype_parse(export_dtype, &export_options.dtype));
    return qog_model_export(call->model, &export_options);
}

const qog_verb qog_verb_export = {{"qogctl export", "NAME",
                                   "Write a model's matrix, or with lp its constraints.\nA file is "
                                   "replaced only once the new one is complete.",
                                   .least = 1, .most = 1, .tables = {export_flags, qog_socket_flag},
                                   .more_help = list_writers},
                                  QOG_NEEDS_MODEL,
                                  run_export};
