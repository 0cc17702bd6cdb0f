/* The `whole` format: n rows of n values, which mean x'Qx. Rows and columns may have labels. */
#include "fail.h"
#include "table.h"
#include "triangle.h"

static qog_match probe(qog_scanner *scanner) {
    qog_outline outline = qog_scan_outline(scanner);
    if (outline.lengths[0] > 1 && outline.lengths[1] == outline.lengths[0])
        return QOG_MATCH_SHAPE;
    bool ragged = outline.lengths[0] == 2 && outline.lengths[1] != 1; /* left to costs and gset */
    return outline.has_number && !ragged ? QOG_MATCH_POSSIBLE : QOG_MATCH_NONE;
}

static qog_status read_whole(const qog_reading *reading) {
    qog_table_file file = {.shape = {.name = reading->table, .rank = 2, .axes = {"n", "n"}}};
    qog_status status = qog_sheet_read(reading->scanner, NULL, &file.shape, false, &file.sheet);
    qog_context context = {.recipe = reading->recipe};
    if (status == QOG_OK && reading->guessed && file.sheet.width == 3 &&
        qog_table_names_keys(&file))
        status =
            QOG_FAIL(QOG_INVALID,
                     "%s has the header of a list of cells; give --problem qubo to read it so, "
                     "or --format whole if it is a matrix",
                     file.sheet.path);
    if (status == QOG_OK)
        status = qog_grid_commit(&file, &context);
    if (status == QOG_OK)
        status = qog_grids_finish(&context);
    qog_context_free(&context);
    qog_sheet_free(&file.sheet);
    return status;
}

static qog_status write_whole(const qog_writing *writing) {
    return qog_triangle_write(writing, true);
}

const qog_format qog_format_whole = {
    .info = {"whole", "n rows of n values, meaning x'Qx", .reads = true, .writes = true},
    .probe = probe,
    .problem = "qubo",
    .read = read_whole,
    .layout = QOG_PACKED,
    .write = write_whole,
};
