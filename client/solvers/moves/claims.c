/* Which of a model's groups and quotas its moves keep. */
#include "claims.h"

#include "fail.h"

/* A grid has a cell for every row and column. It is not worth having if few of them are bits. */
enum { CELLS_PER_BIT = 16 };

static void add_line(qog_claims *claims, int32_t **room, const int64_t *bits, int64_t count,
                     int64_t total, bool exact) {
    qog_line line = {
        .bits = *room, .total = (int32_t)total, .exact = exact, .grid = -1, .next = -1};
    for (int64_t k = 0; k < count; k++) {
        if (claims->row[bits[k]] != QOG_BANNED)
            line.bits[line.size++] = (int32_t)bits[k];
    }
    if (total > 0 && line.size >= total) {
        claims->lines[claims->line_count++] = line;
        *room += line.size;
    }
}

/* In the order of their claim to be rows: exact groups, quotas, and then the other groups. */
static void list_lines(const qog_structure *from, int32_t *room, qog_claims *claims) {
    for (int exact = 1; exact >= 0; exact--) {
        for (int64_t g = 0; g < from->group_count; g++) {
            const int64_t *start = &from->group_start[g];
            if (from->group_exact[g] == exact)
                add_line(claims, &room, from->group_bits + start[0], start[1] - start[0], 1, exact);
        }
        for (int64_t q = 0; exact && q < from->quota_count; q++) {
            const int64_t *start = &from->quota_start[q];
            add_line(claims, &room, from->quota_bits + start[0], start[1] - start[0],
                     from->quota_total[q], true);
        }
    }
}

static void claim_rows(qog_claims *claims) {
    for (int32_t k = 0; k < claims->line_count; k++) {
        qog_line *line = &claims->lines[k];
        line->is_row = true;
        for (int32_t b = 0; b < line->size; b++)
            line->is_row &= claims->row[line->bits[b]] == QOG_UNCLAIMED;
        for (int32_t b = 0; line->is_row && b < line->size; b++)
            claims->row[line->bits[b]] = k;
        line->grid = line->is_row && line->total == 1 ? k : -1;
    }
}

static int32_t find_grid(qog_line *lines, int32_t k) {
    while (lines[k].grid != k)
        k = lines[k].grid = lines[lines[k].grid].grid;
    return k;
}

/* A column meets each of its rows once. `met` has the last line that each row was met by. */
static void claim_column(qog_claims *claims, int32_t k, int32_t *met) {
    qog_line *lines = claims->lines, *line = &lines[k];
    for (int32_t b = 0; b < line->size; b++) {
        int32_t bit = line->bits[b], row = claims->row[bit];
        if (row < 0 || lines[row].total > 1 || claims->column[bit] >= 0 || met[row] == k + 1)
            return;
        met[row] = k + 1;
    }
    line->is_column = true;
    line->grid = claims->row[line->bits[0]];
    for (int32_t b = 0; b < line->size; b++) {
        claims->column[line->bits[b]] = k;
        int32_t ours = find_grid(lines, k), theirs = find_grid(lines, claims->row[line->bits[b]]);
        lines[ours > theirs ? ours : theirs].grid = ours < theirs ? ours : theirs;
    }
}

/* Links each grid's lines in order, from its first row on. */
static void link_grids(qog_claims *claims) {
    qog_line *lines = claims->lines;
    for (int32_t k = claims->line_count - 1; k >= 0; k--) {
        int32_t first = lines[k].grid < 0 ? k : find_grid(lines, k);
        if (first != k) {
            lines[k].grid = first;
            lines[k].next = lines[first].next;
            lines[first].next = k;
        }
    }
}

/* Rows stand alone unless their columns cover them, and one family or the other is exact. Without
 * that the number of set bits must be free to change, which trades cannot do evenly. */
static void judge_grid(qog_claims *claims, int32_t first) {
    qog_line *lines = claims->lines;
    int64_t rows = 0, columns = 0, bits = 0, covered = 0;
    bool rows_exact = true, columns_exact = true;
    for (int32_t k = first; k >= 0; k = lines[k].next) {
        *(lines[k].is_row ? &rows : &columns) += 1;
        *(lines[k].is_row ? &bits : &covered) += lines[k].size;
        *(lines[k].is_row ? &rows_exact : &columns_exact) &= lines[k].exact;
    }
    if (covered == bits && (rows_exact || columns_exact) && rows * columns <= CELLS_PER_BIT * bits)
        return;
    for (int32_t k = first; k >= 0; k = lines[k].next) {
        lines[k].grid = -1;
        lines[k].is_column = false;
    }
}

static bool is_lock(const qog_claims *claims, const qog_line *line) {
    bool crosses = false;
    for (int32_t b = 0; b < line->size; b++) {
        int32_t row = claims->row[line->bits[b]];
        crosses |= row >= 0 && claims->lines[row].total > 1;
    }
    return crosses && line->exact && !line->is_row;
}

qog_status qog_claims_settle(const qog_structure *structure, qog_arena *arena, qog_claims *claims) {
    int64_t groups = structure->group_count, quotas = structure->quota_count;
    int64_t entries = (groups ? structure->group_start[groups] : 0) +
                      (quotas ? structure->quota_start[quotas] : 0);
    size_t bits = (size_t)structure->bits, lines = (size_t)(groups + quotas) + 1;
    *claims = (qog_claims){.lines = qog_arena_allocate(arena, lines, sizeof(qog_line)),
                           .row = qog_arena_allocate(arena, bits, sizeof(int32_t)),
                           .column = qog_arena_allocate(arena, bits, sizeof(int32_t))};
    int32_t *room = qog_arena_allocate(arena, (size_t)entries + 1, sizeof *room);
    int32_t *met = qog_arena_allocate(arena, lines, sizeof *met);
    if (!claims->lines || !claims->row || !claims->column || !room || !met)
        return QOG_NO_MEMORY();
    for (size_t bit = 0; bit < bits; bit++)
        claims->row[bit] = claims->column[bit] = QOG_UNCLAIMED;
    for (int64_t q = 0; q < quotas; q++) {
        for (int64_t k = structure->quota_start[q];
             structure->quota_total[q] == 0 && k < structure->quota_start[q + 1]; k++)
            claims->row[structure->quota_bits[k]] = QOG_BANNED;
    }
    list_lines(structure, room, claims);
    claim_rows(claims);
    for (int32_t k = 0; k < claims->line_count; k++) {
        if (!claims->lines[k].is_row)
            claim_column(claims, k, met);
    }
    link_grids(claims);
    for (int32_t k = 0; k < claims->line_count; k++) {
        if (claims->lines[k].grid == k)
            judge_grid(claims, k);
        claims->locked |= is_lock(claims, &claims->lines[k]);
    }
    return QOG_OK;
}
