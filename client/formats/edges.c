/* Warns where rows of keys for a square table may not mean what they are read as. */
#include "table.h"

#include "listener.h"

/* A list of named edges is all text, so a header with unusual words looks like one more edge. */
static void doubt_first_edge(const qog_table_file *file) {
    const qog_sheet *sheet = &file->sheet;
    if (sheet->header.count || sheet->width != 2 || !sheet->text[0] || !sheet->text[1] ||
        sheet->rows < 2)
        return;
    for (int column = 0; column < 2; column++) {
        if (qog_names_find(&sheet->keys[!column], sheet->keys[column].names[0]) >= 0)
            return;
        for (int64_t row = 1; row < sheet->rows; row++) {
            if (qog_sheet_cell(sheet, row, column).whole == 0)
                return;
        }
    }
    qog_listener_note(sheet->listener, QOG_WARNING,
                      "%s: taking the first row for an edge; if it is a header, make it 'from,to'",
                      sheet->path);
}

/* Many graphs open with their numbers of vertices and edges, which look like an edge too. */
static void doubt_counts(const qog_sheet *sheet) {
    if (sheet->header.count || sheet->width != 2 || sheet->text[0] || sheet->text[1] ||
        sheet->rows < 3 || qog_sheet_cell(sheet, 0, 1).real != (double)(sheet->rows - 1))
        return;
    double vertices = qog_sheet_cell(sheet, 0, 0).real;
    for (int64_t row = 1; row < sheet->rows; row++) {
        if (fmax(qog_sheet_cell(sheet, row, 0).real, qog_sheet_cell(sheet, row, 1).real) > vertices)
            return;
    }
    qog_listener_note(sheet->listener, QOG_WARNING,
                      "%s: taking the first row for an edge; remove it if it counts the vertices "
                      "and the edges",
                      sheet->path);
}

static int64_t count_pairs(const qog_table_file *file) {
    int64_t pairs = 0;
    for (int64_t row = 0; row < file->sheet.rows; row++) {
        qog_number one, other;
        pairs += strcmp(qog_sheet_label(&file->sheet, row, file->first_key, &one),
                        qog_sheet_label(&file->sheet, row, file->first_key + 1, &other)) != 0;
    }
    return pairs;
}

void qog_edges_doubt(const qog_table_file *file, int64_t n) {
    const qog_sheet *sheet = &file->sheet;
    const char *name = file->shape.name;
    doubt_first_edge(file);
    doubt_counts(sheet);
    if (qog_table_is_graph(name) || strcmp(name, "Q") == 0)
        return;
    bool valued = sheet->width > file->first_key + 2;
    if (!valued && !sheet->text[file->first_key] && !qog_table_names_keys(file))
        qog_listener_note(sheet->listener, QOG_WARNING,
                          "%s: reading each row as an edge, which is a 1 in '%s'; add the header "
                          "'from,to' if that is right, or else give the square table",
                          sheet->path, name);
    /* Distances are often listed once for each pair, with or without the diagonal. */
    int64_t triangle = n * (n - 1) / 2;
    if (valued && n > 2 && (sheet->rows == triangle || sheet->rows == triangle + n) &&
        count_pairs(file) == triangle)
        qog_listener_note(sheet->listener, QOG_WARNING,
                          "%s has one row for each pair, so half of '%s' is 0; list both "
                          "directions if it is symmetric",
                          sheet->path, name);
}
